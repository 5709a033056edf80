/* Two runs side by side. */
#pragma once

#include "summary/summary.h"

enum { BEFORE, AFTER, SIDES };

/* One function or region, or one function at one call site. Texts and sites belong to the sources.
 */
struct change {
    const char *name;
    struct total figures[SIDES];
    const struct frame
        *site[SIDES]; /* the leading frame; NULL where a side lacks it, and for a function */
    bool is_launch;   /* MPI_Init or MPI_Finalize, which measure the launcher */
    bool exceeds;     /* the threshold */
};

typedef ARRAY(struct change) change_list;

/* In no particular order. The caller frees these with ARRAY_FREE. */
change_list match_names(const struct summary summaries[SIDES], enum profile_row_kind kind);
change_list match_sites(const struct summary summaries[SIDES]);
