/* What made the others wait. A wait is charged to what the late thread did more of than the waiting
 * one since they last met, and the part that was itself waiting to the causes of that. */
#pragma once

#include "analysis/activity.h"

struct rank_time {
    uint32_t rank;
    int64_t ns;
};

struct rank_times {
    ARRAY(struct rank_time) list; /* longest first */
};

/* The part of a cause's cost that was spent in one row of waits. */
struct effect {
    enum wait_kind kind;
    struct call_site at;
    rank_list ranks; /* that waited */
    int64_t ns;
};

/* One activity, on all the ranks on which it cost something. */
struct cause {
    struct activity_time cost; /* the selected waiting, on all ranks and through chains */
    struct rank_times ranks;
    rank_list peers;              /* other ranks that took as long over it, but never came last */
    ARRAY(struct effect) effects; /* longest first */
};

typedef ARRAY(struct cause) cause_list; /* costliest first */

void cause_list_free(cause_list *list);

/* The costs and the unexplained part add up to the waiting. */
struct causes {
    cause_list list;
    int64_t unexplained_ns;
    int64_t estimated_ns; /* of the waiting: in short waits, of which some stand for all */
};

/* Gets each share of each selected wait, in order of the waits' ends. `cause` is an index into the
 * list of causes, or TRACE_NONE for the unexplained part, and `rank` is where that was. The shares
 * add up to each cause's cost, and to each wait's selected time unless that is estimated. */
typedef void cause_visitor(void *context, const struct wait *wait, uint32_t cause, uint32_t rank,
                           int64_t ns);
