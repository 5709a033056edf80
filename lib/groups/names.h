/* Function names that fit in a report. */
#pragma once

/* Without parameters and template arguments: "app::Grid::exchange" for
 * "app::Grid<double>::exchange(int) const". The caller frees it. */
char *brief_function(const char *function);
