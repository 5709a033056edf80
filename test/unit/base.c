#include "base/buffer.h"
#include "base/helper.h"
#include "base/map.h"
#include "base/names.h"
#include "unit.h"

#include <sys/wait.h>

START_TEST(a_map_finds_what_is_left_after_removals)
{
    struct map map = MAP_OF(uint64_t, uint64_t);
    for (uint64_t key = 0; key < 10000; key++)
        *(uint64_t *)map_at(&map, &key, NULL) = key * 3;
    for (uint64_t key = 0; key < 10000; key += 2)
        map_remove(&map, &key);
    ck_assert_uint_eq(map.count, 5000);
    for (uint64_t key = 0; key < 10000; key++) {
        const uint64_t *value = map_find(&map, &key);
        ck_assert(key % 2 ? value && *value == key * 3 : !value);
    }
    map_free(&map);
}

START_TEST(equal_names_share_an_index)
{
    struct names names = {0};
    ck_assert_uint_eq(names_add_text(&names, "send"), 0);
    ck_assert_uint_eq(names_add_text(&names, ""), 1);
    ck_assert_uint_eq(names_add_text(&names, "send"), 0);
    ck_assert_str_eq(names_text(&names, 0), "send");
    ck_assert_uint_eq(names_find(&names, "recv", 4), NAMES_NONE);
    names_free(&names);
}

START_TEST(reading_past_the_end_fails_and_yields_nothing)
{
    struct buffer buffer = {0};
    buffer_put_number(&buffer, UINT64_MAX);
    buffer_put_text(&buffer, "text");
    struct cursor cursor = cursor_on(buffer.bytes, buffer.size - 1);
    ck_assert_uint_eq(cursor_number(&cursor), UINT64_MAX);
    ck_assert(!cursor.failed);
    ck_assert_str_eq(cursor_text(&cursor), "");
    ck_assert(cursor.failed);
    buffer_free(&buffer);
}

/* More than a thread's default stack, out of which it is taken. */
static _Thread_local volatile char thread_locals[16 << 20];

START_TEST(a_helper_starts_from_a_program_with_large_thread_local_data)
{
    struct helper helper;
    thread_locals[0] = 1;
    ck_assert(helper_start(&helper, (char *[]){"/bin/sh", "-c", "exit 3", NULL}));
    ck_assert_int_eq(WEXITSTATUS(helper_end(&helper, 60000)), 3);
}

RUN_TESTS(a_map_finds_what_is_left_after_removals, equal_names_share_an_index,
          reading_past_the_end_fails_and_yields_nothing,
          a_helper_starts_from_a_program_with_large_thread_local_data)
