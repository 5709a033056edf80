/* Finds the call site whose visits TRACE_STEPS counts. Not for steps by an MPI function.
 * One thread at a time. */
#pragma once

#include "record/objects.h"
#include "settings/settings.h"
#include "sites/symbols.h"

/* Whether the place that the user named makes this MPI call itself. */
bool is_step_site(const struct steps *steps, uintptr_t return_address);

/* The return address is a link-time one. */
bool steps_name_address(const struct steps *steps, const struct code_object *object,
                        uint64_t return_address);
/* False only if it is a single line, and the object has no code for it. */
bool steps_may_be_in(const struct steps *steps, const struct code_object *object);
