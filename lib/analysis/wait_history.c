#include "analysis/wait_history.h"

#include "base/hash.h"
#include "workers/workers.h"

/* Very many threads keep fewer each, so that the histories stay within about 45 MiB. */
enum { MOST_KEPT_WAITS = 32, LEAST_KEPT_WAITS = 4, KEPT_WAITS_IN_ALL = 1 << 19 };

static int by_suspect(const void *left, const void *right)
{
    const struct charge *a = left, *b = right;
    return ORDER(a->suspect, b->suspect);
}

static int largest_first(const void *left, const void *right)
{
    const struct charge *a = left, *b = right;
    return ORDER(b->ns, a->ns) ?: by_suspect(a, b);
}

void scale_charges(charge_list *charges, int64_t ns)
{
    ARRAY_SORT(charges, by_suspect);
    struct dealer dealer = {.ns = ns};
    size_t kept = 0;
    for (size_t i = 0; i < charges->count;) {
        struct charge sum = {.suspect = charges->items[i].suspect};
        for (; i < charges->count && charges->items[i].suspect == sum.suspect; i++)
            sum.ns += charges->items[i].ns;
        if (sum.ns > 0) {
            charges->items[kept++] = sum;
            dealer.weight += sum.ns;
        }
    }
    charges->count = kept;
    ARRAY_SORT(charges, largest_first);
    ARRAY_EACH (charge, charges)
        charge->ns = deal(&dealer, charge->ns);
}

/* The smallest charges all go to one of their suspects, drawn in proportion to its charge. Over
 * many waits each thus gets its due, whereas dropping them would favour the large. */
static void keep_charges(struct past_wait *wait, const charge_list *charges)
{
    int64_t rest_ns = 0;
    for (size_t i = 0; i < charges->count; i++)
        if (i < KEPT_CHARGES - 1)
            wait->charges[i] = charges->items[i];
        else
            rest_ns += charges->items[i].ns;
    if (!rest_ns)
        return;
    int64_t lot_ns = (int64_t)(hash_mix(wait->begin_ns, wait->end_ns) % (uint64_t)rest_ns);
    const struct charge *drawn = &charges->items[KEPT_CHARGES - 1];
    for (; lot_ns >= drawn->ns; drawn++)
        lot_ns -= drawn->ns;
    wait->charges[KEPT_CHARGES - 1] = (struct charge){drawn->suspect, rest_ns};
}

static void fold_older_half(wait_history *history)
{
    size_t half = history->count / 2;
    struct past_wait *waits = history->items, *last = &waits[half];
    struct past_wait folded = {waits->begin_ns, last->end_ns, .cause = NO_CALL};
    charge_list charges = {0};
    history_charges(history, folded.begin_ns, folded.end_ns, 1, &charges);
    int64_t ns = 0;
    ARRAY_EACH (charge, &charges)
        ns += charge->ns;
    scale_charges(&charges, ns);
    keep_charges(&folded, &charges);
    ARRAY_FREE(&charges);
    *last = folded;
    history->count -= half;
    memmove(waits, last, history->count * sizeof *waits);
}

wait_history *histories_new(const struct analysis *analysis)
{
    return is_first_worker() ? allocate(analysis->trace->threads.count, sizeof(wait_history))
                             : NULL;
}

void histories_free(const struct analysis *analysis, wait_history *histories)
{
    for (size_t thread = 0; histories && thread < analysis->trace->threads.count; thread++)
        ARRAY_FREE(&histories[thread]);
    free(histories);
}

void history_add(const struct analysis *analysis, wait_history *histories,
                 const struct blamed_wait *wait, const charge_list *charges)
{
    wait_history *history = &histories[thread_of(wait->call)];
    if (history->count == MOST_KEPT_WAITS ||
        (history->count >= LEAST_KEPT_WAITS && history->count == history->capacity &&
         2 * history->count * analysis->trace->threads.count > KEPT_WAITS_IN_ALL))
        fold_older_half(history);
    struct past_wait past = {wait->begin_ns, wait->end_ns, .cause = wait->cause};
    keep_charges(&past, charges);
    *ARRAY_PUSH(history) = past;
}

int64_t last_meeting_ns(const wait_history *histories, uint32_t thread, uint32_t other,
                        int64_t until_ns)
{
    const wait_history *ours = &histories[thread], *theirs = &histories[other];
    static const struct past_wait none = {.end_ns = INT64_MIN, .cause = NO_CALL};
    for (size_t i = ours->count, k = theirs->count; i || k;) {
        const struct past_wait *a = i ? &ours->items[i - 1] : &none;
        const struct past_wait *b = k ? &theirs->items[k - 1] : &none;
        bool is_ours = a->end_ns >= b->end_ns;
        bool is_common = i && k && a->cause == b->cause && a->cause != NO_CALL;
        bool is_mutual = is_ours ? thread_of(a->cause) == other : thread_of(b->cause) == thread;
        int64_t end_ns = is_ours ? a->end_ns : b->end_ns;
        if ((is_common || is_mutual) && end_ns <= until_ns)
            return end_ns;
        --*(is_ours ? &i : &k);
    }
    return INT64_MIN;
}

void history_charges(const wait_history *history, int64_t from_ns, int64_t to_ns, int sign,
                     charge_list *charges)
{
    struct selection range = {.from_ns = from_ns, .to_ns = to_ns};
    ARRAY_EACH (wait, history) {
        int64_t overlap_ns = selected_ns(&range, wait->begin_ns, wait->end_ns);
        for (size_t i = 0; overlap_ns && i < KEPT_CHARGES; i++) {
            struct dealer dealer = {wait->charges[i].ns, wait->end_ns - wait->begin_ns};
            if (dealer.ns)
                *ARRAY_PUSH(charges) =
                    (struct charge){wait->charges[i].suspect, sign * deal(&dealer, overlap_ns)};
        }
    }
}
