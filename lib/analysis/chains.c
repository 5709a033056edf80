/* The waits that lie between a finding and its origin, found among those that were blamed. */
#include "analysis/findings.h"

/* How many of a late thread's calls are searched for the next wait of a chain. */
enum { CALLS_SEARCHED = 256 };

struct chain_wait {
    call_id call, cause;
    int64_t begin_ns, end_ns;
    struct chain_link link;
};

struct list index_waits(struct comparisons *comparisons)
{
    struct sorted_list by_call = SORTED_LIST_OF(struct chain_wait, 1);
    struct list waits = LIST_OF(struct chain_wait);
    LIST_EACH (struct blamed_wait, blamed, &comparisons->waits) {
        const struct call_view *call = &blamed->wait.call;
        *(struct chain_wait *)sorted_push(&by_call) =
            (struct chain_wait){blamed->call, blamed->cause, call->begin_ns, blamed->end_ns,
                                (struct chain_link){call->rank, blamed->wait.kind, call->at}};
    }
    SORTED_EACH (struct chain_wait, wait, &by_call, NULL)
        *(struct chain_wait *)list_push(&waits) = *wait;
    sorted_free(&by_call);
    return waits;
}

/* The late thread's longest wait during this one, or else its last before; or one of NO_CALL. */
static struct chain_wait wait_behind(struct list *waits, const struct chain_wait *waiter)
{
    struct chain_wait longest = {.call = NO_CALL};
    for (uint64_t i = list_search(waits, 0, waits->count, waiter->cause - 1); i--;) {
        const struct chain_wait *wait = list_at(waits, i);
        if (waiter->cause - wait->call > CALLS_SEARCHED ||
            (longest.call != NO_CALL && wait->end_ns <= waiter->begin_ns))
            break;
        if (wait->end_ns - wait->begin_ns > longest.end_ns - longest.begin_ns)
            longest = *wait;
    }
    return longest;
}

void follow_chain(const struct analysis *analysis, struct list *waits, call_id call,
                  struct finding *finding)
{
    struct chain_wait wait =
        *(const struct chain_wait *)list_at(waits, list_search(waits, 0, waits->count, call - 1));
    while (rank_of_call(analysis, wait.cause) != finding->origin_rank) {
        wait = wait_behind(waits, &wait);
        if (wait.call == NO_CALL || finding->chain.count == analysis->trace->threads.count) {
            ARRAY_FREE(&finding->chain);
            return;
        }
        *ARRAY_PUSH(&finding->chain) = wait.link;
    }
}
