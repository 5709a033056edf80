#include "journal/format/packing.h"
#include "base/hash.h"
#include "unit.h"

enum { COUNT = 3000 };

static struct slot slots[COUNT], unpacked[COUNT];
static unsigned char packed[COUNT * (2 + sizeof(struct slot)) + PACKING_SLACK];

static size_t round_trip(void)
{
    size_t size = pack_slots(slots, COUNT, packed);
    ck_assert_uint_le(size, most_packed_bytes(COUNT));
    ck_assert(unpack_slots(packed, size, unpacked, COUNT));
    ck_assert_mem_eq(slots, unpacked, sizeof slots);
    return size;
}

START_TEST(words_of_every_size_come_back)
{
    for (uint64_t i = 0; i < COUNT; i++)
        slots[i] = (struct slot){hash_mix(1, i) >> i % 64, hash_mix(2, i) >> i / 7 % 64,
                                 hash_mix(3, i) >> i / 3 % 64};
    size_t size = round_trip();
    ck_assert(!unpack_slots(packed, size - 1, unpacked, COUNT));
    ck_assert(!unpack_slots(packed, size, unpacked, COUNT - 1));
}

START_TEST(a_loop_shrinks_to_a_fifth)
{
    for (uint64_t i = 0; i < COUNT; i += 2) {
        slots[i] = event_slot(SLOT_CALL, SCOPE_TRACE, 2, 0x1234, 0, 500 * i + hash_mix(1, i) % 100,
                              hash_mix(2, i) % 200);
        slots[i + 1] = part_slot(SLOT_SEND, SCOPE_TRACE, i, (struct envelope){1, 3, 7}, 4096);
    }
    ck_assert_uint_lt(round_trip(), sizeof slots / 5);
}

START_TEST(call_sites_of_one_loop_do_not_disturb_each_other)
{
    enum { SITES = 20 };
    for (uint64_t i = 0; i < COUNT; i += 3) {
        uint64_t site = i / 3 % SITES;
        struct envelope envelope = {1, (int32_t)site, 7};
        slots[i] = event_slot(SLOT_CALL, SCOPE_TRACE, site % 7, (uint64_t)OBJECT_PATH << 32 | site,
                              0, 10 * i, hash_mix(2, i) % 20);
        slots[i + 1] = part_slot(SLOT_SEND, SCOPE_TRACE, i, envelope, site << 20);
        slots[i + 2] = part_slot(SLOT_RECV, SCOPE_TRACE, i + 1, envelope, site << 10);
    }
    ck_assert_uint_lt(round_trip(), sizeof slots / 5);
}

RUN_TESTS(words_of_every_size_come_back, call_sites_of_one_loop_do_not_disturb_each_other,
          a_loop_shrinks_to_a_fifth)
