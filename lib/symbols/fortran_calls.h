/* gfortran 12 gives no line of its own to a CALL with an intent(out) scalar and no constant or
 * expression among its arguments, such as `call MPI_Wait(request, status, ierror)` under `use mpi`.
 * The call takes a line from what encloses it:
 *
 *     the procedure       its heading
 *     IF, DO WHILE        that statement
 *     DO, SELECT CASE     the last statement inside
 */
#pragma once

#include "symbols/located_call.h"

/* Returns false if the call's line is its own. Else *lines hold the call, and are narrowed to the
 * CALL statements among them if the source can be read. `is_traced` says that it calls the tracer.
 */
bool find_borrowed_line(const struct located_call *call, time_t built, bool is_traced,
                        struct line_range *lines);
