#include "base/hash.h"
#include "journal/format/tally.h"
#include "unit.h"

enum { CALLS = 40000, SITES = 300 };

static unsigned choose(unsigned choices)
{
    static uint64_t draws;
    return hash_mix(1, ++draws) % choices;
}

/* Mostly 0, so that a site's calls repeat. */
static unsigned vary(unsigned choices)
{
    return choose(8) ? 0 : choose(choices);
}

static void add_random_call(struct slots *slots, uint64_t site)
{
    static const enum slot_kind kinds[] = {SLOT_SEND,      SLOT_ISEND,          SLOT_RECV,
                                           SLOT_IRECV,     SLOT_COLLECTIVE,     SLOT_RMA,
                                           SLOT_RECV_DONE, SLOT_SEND_CANCELLED, SLOT_PADDING};
    static const uint64_t sizes[] = {8, 9, 0, 4096, (UINT64_C(1) << 32) + 8};
    static const int tags[] = {1,         OP_BARRIER, TAG_ANY, TAG_EPOCH_OPEN, OP_CREATE - 1,
                               OP_CREATE, 999};
    enum scope scope = SCOPE_TRACE - vary(3);
    struct slot call = event_slot(vary(2) ? SLOT_CALL_THROTTLED : SLOT_CALL, scope, site % 5, site,
                                  vary(3) * 128, choose(1000), choose(50));
    slots_add(slots, call);
    for (unsigned parts = 1 + vary(3); parts--;) {
        struct envelope envelope = {1, 1 - (int)vary(4), tags[vary(COUNT_OF(tags))]};
        slots_add(slots,
                  part_slot(kinds[(site + vary(9)) % COUNT_OF(kinds)], vary(2) ? SCOPE_NONE : scope,
                            choose(1000), envelope, sizes[vary(COUNT_OF(sizes))]));
    }
    if (site % 3 == 0)
        slots_add(slots, event_slot(SLOT_RECEIVED, scope, 1, site, event_region(&call),
                                    sizes[vary(COUNT_OF(sizes))], choose(50)));
}

START_TEST(many_calls_at_once_give_the_sums_of_one_at_a_time)
{
    struct slots slots = {0}, sums = {0}, expected = {0};
    struct tallies together = NO_TALLIES, apart = NO_TALLIES;
    for (int i = 0; i < CALLS; i++) {
        size_t first = slots.list.count;
        add_random_call(&slots, choose(1 + i * SITES / CALLS));
        tallies_fold(&apart, slots.list.items + first, slots.list.items + slots.list.count);
    }
    tallies_fold(&together, slots.list.items, slots.list.items + slots.list.count);
    ck_assert(together.repeats && !apart.repeats);
    tallies_encode(&together, &sums);
    tallies_encode(&apart, &expected);
    ck_assert_uint_gt(expected.list.count, SITES);
    ck_assert_uint_eq(sums.list.count, expected.list.count);
    ck_assert(!memcmp(sums.list.items, expected.list.items, sums.list.count * sizeof(struct slot)));
    tallies_free(&together);
    tallies_free(&apart);
    ARRAY_FREE(&slots.list);
    ARRAY_FREE(&sums.list);
    ARRAY_FREE(&expected.list);
}

RUN_TESTS(many_calls_at_once_give_the_sums_of_one_at_a_time)
