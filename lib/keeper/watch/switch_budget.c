#include "keeper/watch/switch_budget.h"

#include "journal/shared/mailbox.h"
#include "keeper/watch/threads.h"

enum { SWITCHES_PER_PERIOD = 10, MOST_NS_PER_SWITCH = 1000000, MOST_CREDIT = 5000 };
enum { SLOTS_PER_SWITCH = 2 };

/* The pause doubles each time, so a thread that storms now and then is seldom caught in it. */
#define FIRST_PAUSE_NS (NS_PER_SECOND / 8)
#define LONGEST_PAUSE_NS (64 * NS_PER_SECOND)

void switch_budget_start(struct switch_budget *budget, int pid, int thread_id, uint64_t period_ns,
                         int64_t now_ns)
{
    *budget = (struct switch_budget){.pid = pid,
                                     .thread_id = thread_id,
                                     .ns_per_switch = period_ns / SWITCHES_PER_PERIOD + 1,
                                     .credit = MOST_CREDIT,
                                     .last_ns = now_ns,
                                     .pause_ns = FIRST_PAUSE_NS,
                                     .switches = thread_times(pid, thread_id).switches};
    LOWER(budget->ns_per_switch, MOST_NS_PER_SWITCH);
}

bool is_in_call_since(const struct ring_header *ring, uint64_t ticks)
{
    return SHARED_LOAD(ring->call_position) == SHARED_LOAD(ring->head) &&
           ticks_between(event_begin(&ring->call), ticks) >= 0;
}

/* Whether the thread made few calls since `from`, and was in one at that time. */
static bool waited_in_mpi(const struct ring_header *ring, uint64_t from, uint64_t most_slots,
                          uint64_t ticks)
{
    uint64_t head = SHARED_LOAD(ring->head);
    if ((head - from) / sizeof(struct slot) > most_slots)
        return false;
    if (ring->poll_count || is_in_call_since(ring, ticks))
        return true;
    for (; from < head; from += sizeof(struct slot)) {
        const struct slot *slot = ring_slot_at(ring, from);
        if (slot_is(slot, KIND_CALL) && ticks_between(event_begin(slot), ticks) >= 0 &&
            ticks_between(ticks, event_end(slot)) >= 0)
            return true;
    }
    return false;
}

bool switch_budget_allows(struct switch_budget *budget, const struct switch_round *round)
{
    uint64_t allowed = (round->now_ns - budget->last_ns) / budget->ns_per_switch + 1,
             total = budget->switches + round->switches;
    if (!round->has_all_switches) {
        uint64_t counted = thread_times(budget->pid, budget->thread_id).switches;
        RAISE(total, counted);
    }
    uint64_t used = total - budget->switches;
    if (used > allowed && round->ring &&
        waited_in_mpi(round->ring, budget->ring_head, SLOTS_PER_SWITCH * allowed,
                      round->last_switch_ticks))
        used = allowed;
    budget->switches = total;
    budget->last_ns = round->now_ns;
    budget->ring_head = round->ring ? SHARED_LOAD(round->ring->head) : 0;
    if (!round->was_sampled)
        return used <= allowed && round->now_ns >= budget->paused_until_ns;
    budget->credit += (int64_t)allowed - (int64_t)used;
    LOWER(budget->credit, MOST_CREDIT);
    if (budget->credit >= 0)
        return true;
    budget->credit = 0;
    budget->paused_until_ns = round->now_ns + budget->pause_ns;
    budget->pause_ns *= budget->pause_ns < LONGEST_PAUSE_NS ? 2 : 1;
    return false;
}
