/* Finds the call site whose visits TRACE_STEPS counts. */
#pragma once

#include "settings/settings.h"

/* Not for steps by an MPI function. One thread at a time. */
bool is_step_site(const struct steps *steps, uintptr_t return_address);
