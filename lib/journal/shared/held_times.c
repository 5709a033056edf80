#include "journal/shared/held_times.h"

#include "journal/shared/mailbox.h"

void held_times_settle(struct held_times *times, uint64_t until_ticks, bool is_held)
{
    struct held_stretch *last = &times->stretches[(times->count - 1) % MOST_HELD_TIMES];
    if (is_held && times->count && last->end_ticks == times->settled_ticks) {
        SHARED_STORE(last->end_ticks, until_ticks);
    } else if (is_held) {
        times->stretches[times->count % MOST_HELD_TIMES] =
            (struct held_stretch){times->settled_ticks, until_ticks};
        SHARED_STORE(times->count, times->count + 1);
    }
    SHARED_STORE(times->settled_ticks, until_ticks);
}

bool time_is_settled(const struct held_times *times, uint64_t ticks)
{
    uint64_t settled_ticks = SHARED_LOAD(times->settled_ticks);
    return !settled_ticks || ticks_between(ticks, settled_ticks) >= 0;
}

bool time_may_be_held(const struct held_times *times, uint64_t from_ticks, uint64_t to_ticks)
{
    uint64_t count = SHARED_LOAD(times->count);
    /* The oldest entry is left alone, since the rank may be replacing it. */
    for (uint64_t age = 1; age <= count && age < MOST_HELD_TIMES; age++) {
        const struct held_stretch *stretch = &times->stretches[(count - age) % MOST_HELD_TIMES];
        if (ticks_between(stretch->begin_ticks, to_ticks) >= 0)
            return ticks_between(from_ticks, SHARED_LOAD(stretch->end_ticks)) >= 0;
    }
    return count >= MOST_HELD_TIMES || !SHARED_LOAD(times->settled_ticks);
}
