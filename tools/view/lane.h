/* Intervals on threads, in bounded memory. Up to a limit each is kept as it is. Past it, the short
 * ones that begin in the same slice of time on one thread and path are merged, and the slices widen
 * until few enough are left. Counts and times still add up to those of all that were added. */
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "tools/view/columns.h"

enum { INTERVAL_DETAILS = 7 };

struct interval {
    /* These five are its key, by which an enclosing interval comes before those inside it. */
    int64_t thread, begin_ns, variant, length_ns, order;
    int64_t path, other; /* only those that agree in these, the thread and the variant are merged */
    int64_t idle_ns;     /* of the length, between the calls */
    int64_t count, amount; /* merging adds them up */
    int64_t unfinished;    /* never merged */
    int64_t merged;
    int64_t details[INTERVAL_DETAILS]; /* all -1 once merged */
};

struct view_lane {
    uint64_t limit;
    int64_t begin_ns, end_ns; /* what sticks out of this range is never merged */
    int64_t slice_ns;         /* 0 while nothing is merged */
    /* If the widest slice leaves too many, intervals merge whatever their `other`, which becomes -1
     * where it differs. */
    bool may_forget_other, forgets_other;
    uint64_t added, count;
    struct sorted_list intervals;
    struct map open; /* the latest of them, which others may still join */
};

static inline struct interval interval_of(uint32_t thread, int64_t begin_ns, int64_t end_ns)
{
    return (struct interval){
        .thread = thread, .begin_ns = begin_ns, .length_ns = end_ns - begin_ns, .count = 1};
}

#define INTERVAL(member) offsetof(struct interval, member)

struct view_lane lane_start(uint64_t limit, int64_t begin_ns, int64_t end_ns);
void lane_add(struct view_lane *lane, const struct interval *interval);
/* Merges by slices of this length, which is no less than the present one, or longer if need be. */
void lane_set_slice(struct view_lane *lane, int64_t slice_ns);
/* Empties the lane. By thread and beginning it packs the columns that all lanes have, then these,
 * which may be NULL. */
json_t *lane_pack(struct view_lane *lane, const struct packed_column *more_columns);
void lane_free(struct view_lane *lane);
