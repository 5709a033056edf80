/* TRACE_STEPS at a line or function that is further out on a call's path, or in Python. */
#pragma once

#include "settings/settings.h"

/* Whether the call begins a visit to that place. One thread at a time. */
bool begins_step_on_path(const struct steps *steps, unsigned function, uintptr_t return_address,
                         uint32_t path);
enum place_relation relation_of_path(const struct steps *steps, uint32_t path);
/* False once the place has been found on a path, unless the address is in the same object. */
bool steps_may_be_beside(uintptr_t return_address);
