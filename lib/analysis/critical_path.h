#pragma once

#include "analysis/model.h"

/* A stay of the critical path on one thread. It may span gaps, which are no part of the path. */
struct path_leg {
    call_id address;
    int64_t minus_end_ns, begin_ns;
};

/* All workers call it. Each gets the legs of its own threads, which it frees. */
struct sorted_list find_critical_path(const struct analysis *analysis);
