#include "base/hash.h"
#include "lists/gathered.h"
#include "lists/list.h"
#include "unit.h"
#include "workers/workers.h"

enum { COUNT = 30000, TINY_BUDGET = 1 << 16, WORKERS = 3 };

struct item {
    int64_t key[2];
    uint64_t check;
};

/* Keys of every width and sign. No two are equal. */
static struct item item_of(uint64_t number)
{
    int64_t first = (int64_t)hash_mix(1, number % 500) >> number % 64;
    return (struct item){{first, -(int64_t)number}, hash_mix(2, number)};
}

static void check_next(const struct item *item, struct item *before, uint64_t *count)
{
    struct item expected = item_of(-item->key[1]);
    ck_assert_mem_eq(item, &expected, sizeof *item);
    ck_assert(!(*count)++ || key_precedes(before, item, 2));
    *before = *item;
}

START_TEST(a_list_keeps_changes_and_finds_keys_from_any_place)
{
    set_memory_budget(TINY_BUDGET);
    struct list list = LIST_OF(struct item);
    for (int64_t i = 0; i < COUNT; i++)
        *(struct item *)list_push(&list) = (struct item){{i / 3 * 2, 0}, hash_mix(2, i)};
    for (int64_t i = 0; i < 1000; i++)
        ((struct item *)list_change(&list, i * 7919 % COUNT))->key[1]++;
    int64_t changes = 0;
    uint64_t index = 0;
    LIST_EACH (struct item, item, &list) {
        ck_assert_uint_eq(item->check, hash_mix(2, index++));
        changes += item->key[1];
    }
    ck_assert_int_eq(changes, 1000);
    ck_assert_uint_gt(list.space.size_in_file, 0);
    for (int64_t i = 0; i < 300; i++) {
        int64_t key = i * i * 31 % (COUNT / 3 * 2);
        ck_assert_uint_eq(list_search(&list, 0, COUNT, key), (key / 2 + 1) * 3);
    }
    ck_assert_uint_eq(list_search(&list, 10, 20, -1), 10);
    ck_assert_uint_eq(list_search(&list, 10, 20, COUNT), 20);
    ck_assert_uint_eq(list_search(&list, 0, 0, 5), 0);
    list_free(&list);
}

START_TEST(mail_arrives_in_order_and_is_gathered_whole)
{
    static const int64_t range_ends[WORKERS] = {-1000, 1000, INT64_MAX};
    set_memory_budget(TINY_BUDGET);
    workers_fork(WORKERS);
    struct sorted_list mail = MAIL_OF(struct item, 2, range_ends);
    for (uint64_t i = worker_number(); i < COUNT; i += WORKERS)
        *(struct item *)sorted_push(&mail) = item_of(i);
    sorted_deliver(&mail);
    struct item before;
    uint64_t count = 0, own_count = 0;
    GATHERED_EACH (struct item, item, &mail, NULL) {
        check_next(item, &before, &count);
        own_count += item->key[0] < range_ends[0];
    }
    workers_dismiss();
    ck_assert_uint_eq(count, COUNT);
    count = 0;
    SORTED_EACH (struct item, item, &mail, NULL)
        check_next(item, &before, &count);
    ck_assert_uint_eq(count, own_count);
    sorted_free(&mail);
}

RUN_TESTS(a_list_keeps_changes_and_finds_keys_from_any_place,
          mail_arrives_in_order_and_is_gathered_whole)
