/* An optimiser may merge calls that differ only in their arguments. The line table then gives the
 * line of one of them, or 0. */
#pragma once

#include "symbols/located_call.h"

/* Calls with the same arguments leave no such sign; see lost_calls.h. */
bool is_merged(const struct located_call *call);
