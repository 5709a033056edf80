#include "tools/view/lane.h"

/* An aggregate is for finding one's way, so it may be smaller than the most detailed file. */
enum { AGGREGATE_DIVISOR = 2, MOST_SLICES = 1 << 16 };

struct slice_key {
    int64_t thread, path, variant, other, slice;
};

static void merge(struct interval *into, const struct interval *other)
{
    int64_t busy_ns = into->length_ns - into->idle_ns + other->length_ns - other->idle_ns;
    int64_t end_ns = into->begin_ns + into->length_ns;
    RAISE(end_ns, other->begin_ns + other->length_ns);
    LOWER(into->begin_ns, other->begin_ns);
    into->length_ns = end_ns - into->begin_ns;
    into->idle_ns = into->length_ns - busy_ns;
    into->count += other->count;
    into->amount += other->amount;
    into->merged = true;
    into->other = into->other == other->other ? into->other : -1;
    for (size_t detail = 0; detail < INTERVAL_DETAILS; detail++)
        into->details[detail] = -1;
}

/* Merges it into one of the first `kept` intervals, or records that it will be the next of them. */
static bool absorb(struct view_lane *lane, const struct interval *interval, size_t kept)
{
    if (interval->unfinished || interval->begin_ns < lane->begin_ns ||
        interval->begin_ns + interval->length_ns > lane->end_ns ||
        (!interval->merged && interval->length_ns > lane->slice_ns))
        return false;
    struct slice_key key = {interval->thread, interval->path, interval->variant,
                            lane->forgets_other ? -1 : interval->other,
                            interval->begin_ns / lane->slice_ns};
    bool added;
    size_t *index = map_at(&lane->slices, &key, &added);
    if (added)
        *index = kept;
    else
        merge(&lane->intervals.items[*index], interval);
    return !added;
}

void lane_set_slice(struct view_lane *lane, int64_t slice_ns)
{
    lane->slice_ns = slice_ns;
    map_free(&lane->slices);
    lane->slices = (struct map)MAP_OF(struct slice_key, size_t);
    size_t kept = 0;
    ARRAY_EACH (interval, &lane->intervals)
        if (!absorb(lane, interval, kept))
            lane->intervals.items[kept++] = *interval;
    lane->intervals.count = kept;
}

void lane_add(struct view_lane *lane, const struct interval *interval)
{
    lane->added++;
    if (lane->slice_ns && absorb(lane, interval, lane->intervals.count))
        return;
    *ARRAY_PUSH(&lane->intervals) = *interval;
    int64_t range_ns = lane->end_ns - lane->begin_ns;
    while (lane->intervals.count > lane->limit / (lane->slice_ns ? AGGREGATE_DIVISOR : 1) &&
           lane->slice_ns <= range_ns)
        lane_set_slice(lane, lane->slice_ns ? 2 * lane->slice_ns : range_ns / MOST_SLICES + 1);
    if (lane->intervals.count > lane->limit && lane->may_forget_other && !lane->forgets_other) {
        lane->forgets_other = true;
        lane_set_slice(lane, lane->slice_ns);
    }
}

/* An enclosing interval comes before those inside it. */
static int by_thread_and_time(const void *first, const void *second)
{
    const struct interval *a = first, *b = second;
    return ORDER(a->thread, b->thread) ?: ORDER(a->begin_ns, b->begin_ns) ?: ORDER(a->variant, b->variant) ?: ORDER(a->length_ns, b->length_ns);
}

json_t *lane_pack(struct view_lane *lane, const struct packed_column *more_columns)
{
    static const struct packed_column columns[] = {
        {"thread", INTERVAL(thread)},  {"path", INTERVAL(path)},
        {"begin", INTERVAL(begin_ns)}, {"length", INTERVAL(length_ns)},
        {"idle", INTERVAL(idle_ns)},   {"count", INTERVAL(count)},
        {"merged", INTERVAL(merged)},  {0}};
    ARRAY_SORT(&lane->intervals, by_thread_and_time);
    json_t *table = PACK_ARRAY(&lane->intervals, columns);
    if (more_columns)
        pack_by_path(table, lane->intervals.items, lane->intervals.count, sizeof(struct interval),
                     more_columns, INTERVAL(path));
    return table;
}

void lane_free(struct view_lane *lane)
{
    ARRAY_FREE(&lane->intervals);
    map_free(&lane->slices);
}
