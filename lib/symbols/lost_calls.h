/* gcc merges calls with the same arguments, and gives the result the line of one of them:
 *
 *     if (rank == 0)       MPI_Barrier(comm);    the one instruction has this line
 *     else if (rank == 5)  work();
 *     else                 MPI_Barrier(comm);    and this line has no code
 *
 * The program is then the same as if the last branch had never been written, so only the source
 * shows that a call was lost. */
#pragma once

#include "symbols/located_call.h"

/* Widens the lines to hold the calls that may have been merged into this one. */
struct line_range with_lost_calls(const struct located_call *call, time_t built,
                                  struct line_range lines);
