/* Two runs side by side. */
#pragma once

#include "summary/summary.h"

enum { BEFORE, AFTER, SIDES };

/* One function, or one function at one call site. Texts and sites belong to the sources. */
struct change {
    const char *name;
    struct total figures[SIDES];
    const struct frame
        *site[SIDES]; /* the leading frame; NULL where a side lacks it, and for a function */
    bool exceeds;     /* the threshold */
};

typedef ARRAY(struct change) change_list;

/* In no particular order. The caller frees these with ARRAY_FREE. */
change_list match_functions(const struct summary summaries[SIDES]);
change_list match_sites(const struct summary summaries[SIDES]);
