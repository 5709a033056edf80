#include "tools/view/lane.h"

/* An aggregate is for finding one's way, so it may be smaller than the most detailed file. */
enum { AGGREGATE_DIVISOR = 2, MOST_SLICES = 1 << 16, MOST_OPEN = 1 << 14 };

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

struct view_lane lane_start(uint64_t limit, int64_t begin_ns, int64_t end_ns)
{
    return (struct view_lane){limit, begin_ns, end_ns,
                              .intervals = SORTED_LIST_OF(struct interval, 5),
                              .open = MAP_OF(struct slice_key, struct interval)};
}

static void close_all(struct view_lane *lane)
{
    for (size_t i = 0; i < lane->open.count; i++)
        memcpy(sorted_push(&lane->intervals), map_value(&lane->open, i), sizeof(struct interval));
    map_free(&lane->open);
}

static bool may_merge(const struct view_lane *lane, const struct interval *interval)
{
    return lane->slice_ns && !interval->unfinished && interval->begin_ns >= lane->begin_ns &&
           interval->begin_ns + interval->length_ns <= lane->end_ns &&
           (interval->merged || interval->length_ns <= lane->slice_ns);
}

static void absorb(struct view_lane *lane, const struct interval *interval, int64_t order)
{
    bool is_new = true;
    if (lane->open.count == MOST_OPEN)
        close_all(lane);
    struct interval *kept =
        !may_merge(lane, interval)
            ? sorted_push(&lane->intervals)
            : map_at(&lane->open,
                     &(struct slice_key){interval->thread, interval->path, interval->variant,
                                         lane->forgets_other ? -1 : interval->other,
                                         interval->begin_ns / lane->slice_ns},
                     &is_new);
    if (!is_new) {
        merge(kept, interval);
        return;
    }
    *kept = *interval;
    kept->order = order;
    lane->count++;
}

void lane_set_slice(struct view_lane *lane, int64_t slice_ns)
{
    close_all(lane);
    struct sorted_list finer = lane->intervals;
    lane->intervals = SORTED_LIST_OF(struct interval, finer.shape.key_words);
    lane->slice_ns = slice_ns;
    lane->count = 0;
    SORTED_EACH (struct interval, interval, &finer, NULL)
        absorb(lane, interval, interval->order);
    sorted_free(&finer);
}

void lane_add(struct view_lane *lane, const struct interval *interval)
{
    absorb(lane, interval, (int64_t)lane->added++);
    int64_t range_ns = lane->end_ns - lane->begin_ns;
    while (lane->count > lane->limit / (lane->slice_ns ? AGGREGATE_DIVISOR : 1) &&
           lane->slice_ns <= range_ns)
        lane_set_slice(lane, lane->slice_ns ? 2 * lane->slice_ns : range_ns / MOST_SLICES + 1);
    if (lane->count > lane->limit && lane->may_forget_other && !lane->forgets_other) {
        lane->forgets_other = true;
        lane_set_slice(lane, lane->slice_ns);
    }
}

json_t *lane_pack(struct view_lane *lane, const struct packed_column *more_columns)
{
    static const struct packed_column columns[] = {
        {"thread", INTERVAL(thread)},  {"path", INTERVAL(path)},
        {"begin", INTERVAL(begin_ns)}, {"length", INTERVAL(length_ns)},
        {"idle", INTERVAL(idle_ns)},   {"count", INTERVAL(count)},
        {"merged", INTERVAL(merged)},  {0}};
    /* Those that came far apart have not met yet. */
    if (lane->count > lane->limit)
        lane_set_slice(lane, lane->slice_ns);
    close_all(lane);
    return pack_sorted(&lane->intervals, columns, more_columns, INTERVAL(path));
}

void lane_free(struct view_lane *lane)
{
    sorted_free(&lane->intervals);
    map_free(&lane->open);
}
