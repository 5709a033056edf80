/* The exact part of an activity: a thread's time by place, and the samples that fell in each. */
#pragma once

#include "analysis/activity.h"
#include "analysis/model.h"
#include "lists/gathered.h"

#include <math.h>

/* One kind of activity in one region and stretch. Only samples make it a function. */
struct place {
    uint32_t kind, region;
    struct stretch_key stretch;
};

#define UNKNOWN_PLACE ((struct place){ACTIVITY_UNKNOWN, TRACE_NONE, {EDGE_SITE, TRACE_NONE}})

struct place_time {
    int64_t ns;
    uint32_t last_sample; /* counted from 1 */
};

struct place_sample {
    uint32_t site, previous; /* of the same place, counted from 1 */
    uint64_t count;
};

struct activities {
    const struct analysis *analysis;
    struct memo places; /* from a place to its place_time */
    ARRAY(struct place_sample) samples;
    struct map sample_numbers; /* from the number of a place, and a site */
    uint64_t calls;            /* that were walked */
    bool skips_gaps;
};

void activities_clear(struct activities *activities);

static inline struct place_time *time_at(struct activities *activities, struct place place)
{
    bool is_new;
    return memo_at(&activities->places, place.kind, place.region, place.stretch.from,
                   place.stretch.to, &is_new);
}

/* Activities travel to the first worker in pieces: a place's time, or its samples at one site. */
struct activity_piece {
    int64_t file, part, index;
    int64_t ns;
    struct place place;
    uint64_t samples, site;
};

#define ACTIVITY_PIECES SORTED_LIST_OF(struct activity_piece, 3)

/* Adds them to a list of pieces, under two numbers. */
void activities_file(const struct activities *activities, struct sorted_list *pieces, int64_t file,
                     int64_t part);
/* Replaces them by the pieces that come next, as far as those have these numbers. */
void activities_fetch(struct activities *activities, struct gathering *pieces, int64_t file,
                      int64_t part);

struct place_excess {
    struct place place;
    int64_t ns;
    /* Its time, and the time to compare that with: of the same place, or else of one that stands
     * in for it. They point into the two activities, and `usual` may be NULL. */
    const struct place_time *slow, *usual;
};

typedef ARRAY(struct place_excess) excess_list;

/* The places where `slow` spent more. The caller frees the list. */
excess_list find_excess(const struct activities *slow, const struct activities *usual,
                        uint32_t repetitions);

/* Time to be dealt out in proportion to weights, with none lost to rounding. */
struct dealer {
    int64_t ns;
    int64_t weight; /* of all that have yet to take their part */
};

static inline int64_t deal(struct dealer *dealer, int64_t weight)
{
    int64_t ns = weight < dealer->weight
                     ? llround((double)dealer->ns * ((double)weight / (double)dealer->weight))
                     : dealer->ns;
    LOWER(ns, dealer->ns);
    dealer->ns -= ns;
    dealer->weight -= weight;
    return ns;
}
