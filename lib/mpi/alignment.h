/* Ties each node's ticks to one time for the job. Ranks that share a clock get the same answer. */
#pragma once

#include "mpi/job.h"

/* Collective. A standalone rank goes by its wall clock. */
struct alignment first_alignment(struct job *job);
struct alignment next_alignment(const struct job *job);
