/* All that the generated wrappers use. */
#pragma once

#include "mpi/collectives.h"
#include "mpi/completion.h"
#include "mpi/constructors.h"
#include "mpi/file_io.h"
#include "mpi/lifecycle.h"
#include "mpi/meetings.h"
#include "mpi/one_sided.h"
#include "mpi/other_tools.h"
#include "mpi/p2p.h"
#include "mpi/persistent.h"

#define HOT __attribute__((flatten))

/* Deprecated functions are wrapped like any other. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
