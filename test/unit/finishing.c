#include "base/hash.h"
#include "base/rank_list.h"
#include "finish/id_set.h"
#include "finish/pairing/sorter.h"
#include "unit.h"

enum { ENDS = 5000 };

static struct sorted_end scattered_end(uint64_t number)
{
    uint64_t hash = hash_mix(1, number);
    return (struct sorted_end){
        .channel = {(int32_t)(hash >> 8 & 3) - 1, hash % 3, hash >> 62 << 62},
        .first = number * 7919 % ENDS,
        .id = number};
}

static void check_sorted(struct sorter *sorter)
{
    struct id_set seen = {0};
    struct sorted_end previous = {0}, end;
    for (sorter_rewind(sorter); sorter_next(sorter, &end); previous = end) {
        int order = compare_channels(&previous.channel, &end.channel);
        ck_assert(!seen.count || order < 0 || (order == 0 && previous.first < end.first));
        ck_assert_uint_eq(end.first, scattered_end(end.id).first);
        ck_assert(!id_set_toggle(&seen, end.id));
    }
    ck_assert_uint_eq(seen.count, ENDS);
    id_set_free(&seen);
}

START_TEST(sorters_that_share_a_file_each_give_all_their_ends_in_order)
{
    struct scratch scratch = {".", -1, 0};
    struct error error = {0};
    struct sorter sorters[] = {
        {.most_in_memory = 7}, {.most_in_memory = 1000}, {.most_in_memory = ENDS}};
    for (uint64_t number = 0; number < ENDS; number++)
        for (size_t i = 0; i < COUNT_OF(sorters); i++) {
            sorters[i].scratch = &scratch;
            sorters[i].error = &error;
            sorter_add(&sorters[i], scattered_end(number));
            ck_assert_uint_le(sorters[i].memory.count, sorters[i].most_in_memory);
        }
    for (size_t i = 0; i < COUNT_OF(sorters); i++) {
        check_sorted(&sorters[i]);
        sorter_rest(&sorters[i]);
        check_sorted(&sorters[i]);
        sorter_free(&sorters[i]);
    }
    ck_assert_str_eq(error.text, "");
    scratch_close(&scratch);
}

START_TEST(a_sorter_names_the_folder_that_it_cannot_write)
{
    struct scratch scratch = {"missing", -1, 0};
    struct error error = {0};
    struct sorter sorter = {.scratch = &scratch, .error = &error, .most_in_memory = 1};
    sorter_add(&sorter, scattered_end(0));
    sorter_add(&sorter, scattered_end(1));
    ck_assert_str_eq(error.text, "cannot write in missing: No such file or directory");
    sorter_free(&sorter);
}

START_TEST(an_id_set_holds_no_memory_for_ids_that_have_left)
{
    struct id_set set = {0};
    id_set_add(&set, 5);
    id_set_add(&set, 5);
    for (uint64_t id = 100; id < 1000000; id += 50) {
        id_set_toggle(&set, id);
        id_set_toggle(&set, id + 50);
        id_set_toggle(&set, id);
        id_set_toggle(&set, id + 50);
    }
    ck_assert_uint_eq(set.count, 1);
    ck_assert_uint_le(set.pages.count, 2);
    ck_assert(id_set_has(&set, 5) && !id_set_has(&set, 100) && !id_set_has(&set, 5 + 4096));
    id_set_add(&set, 5 + 4096);
    ck_assert(id_set_has(&set, 5 + 4096));
    id_set_free(&set);
}

START_TEST(ranges_keep_what_both_have)
{
    rank_list odd_tens = {0}, backwards = {0};
    for (uint64_t number = 0; number < 100; number++) {
        if (number / 10 % 2)
            rank_list_append(&odd_tens, number);
        if (number > 24)
            rank_list_append(&backwards, 99 - number);
    }
    rank_list_tidy(&backwards);
    ck_assert_uint_eq(backwards.count, 1);
    rank_list_intersect(&odd_tens, &backwards);
    for (uint64_t number = 0; number < 100; number++)
        ck_assert(rank_list_contains(&odd_tens, number) == (number / 10 % 2 && number < 75));
    ARRAY_FREE(&odd_tens);
    ARRAY_FREE(&backwards);
}

RUN_TESTS(sorters_that_share_a_file_each_give_all_their_ends_in_order,
          a_sorter_names_the_folder_that_it_cannot_write,
          an_id_set_holds_no_memory_for_ids_that_have_left, ranges_keep_what_both_have)
