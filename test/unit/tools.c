#include "base/rank_list.h"
#include "base/safe_text.h"
#include "base/units.h"
#include "report/table.h"
#include "unit.h"

static void assert_and_free(char *text, const char *expected)
{
    ck_assert_str_eq(text, expected);
    free(text);
}

START_TEST(a_rank_list_is_sorted_and_merged)
{
    rank_list list = {0};
    ck_assert(rank_list_parse(&list, " 64, 8 - 15 ,0-3 4-9,70,010,", &(struct error){0}));
    assert_and_free(rank_list_format(&list, 9), "0-15,64,70");
    assert_and_free(rank_list_format(&list, 1), "0-15 and 2 more");
    for (uint32_t rank = 0; rank < 80; rank++)
        ck_assert(rank_list_contains(&list, rank) == (rank < 16 || rank == 64 || rank == 70));
    ARRAY_FREE(&list);
}

START_TEST(a_bad_rank_list_adds_nothing)
{
    const char *texts[] = {"", "-1", "1,5-3", "1-", "1,x", "2.5", "1-2-3", "4294967296", "0x10"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        rank_list list = {0};
        ck_assert_msg(!rank_list_parse(&list, texts[i], &(struct error){0}), "%s", texts[i]);
        ck_assert_uint_eq(list.count, 0);
    }
}

START_TEST(units_adapt)
{
    const struct {
        struct figure figure;
        const char *text;
    } cases[] = {
        {format_ns(2100), "2.10 us"},
        {format_ns(999999), "1.00 ms"},
        {format_ns(-12), "-12 ns"},
        {format_seconds(4000), "4000 s"},
        {format_bytes(8), "8 B"},
        {format_bytes(1536), "1.50 KiB"},
        {format_count(-123456), "-123,456"},
        {format_count(8448), "8,448"},
        {format_percent(1e-6), "<0.1%"},
        {format_percent(0.125), "12.5%"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ck_assert_str_eq(cases[i].figure.text, cases[i].text);
}

START_TEST(times_take_units)
{
    int64_t ns;
    struct error error = {0};
    ck_assert(parse_time_ns("1.5", &ns, &error) && ns == 1500000000);
    ck_assert(parse_time_ns(" 20 MS ", &ns, &error) && ns == 20000000);
    ck_assert(parse_time_ns("86400.000000001s", &ns, &error) && ns == 86400000000001);
    const char *bad[] = {"", "ms", "-1", "1,5", "3 ms x", "nan", "inf", "1e30"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        ck_assert_msg(!parse_time_ns(bad[i], &ns, &error), "%s", bad[i]);
}

START_TEST(text_keeps_letters_and_loses_control)
{
    assert_and_free(printable_text("\u00e9\033[2J\xff\xc2\x9b"), "\u00e9\\x1b[2J\\xff\\xc2\\x9b");
    assert_and_free(valid_text("\n\xed\xa0\x80\xf4\x90\x80\x80\xc3"),
                    "\n\\xed\\xa0\\x80\\xf4\\x90\\x80\\x80\\xc3");
    ck_assert_uint_eq(text_width("\u6f22e\u0301"), 3);
}

START_TEST(a_table_has_three_forms)
{
    static const struct column columns[] = {{"Name", "name", COLUMN_TEXT, false},
                                            {"Time", "seconds", COLUMN_SECONDS, false},
                                            {NULL, "calls", COLUMN_COUNT, false},
                                            {"Site", "site", COLUMN_SITE, false},
                                            {0}};
    struct table table = {.columns = columns};
    table_text(&table, "=\"\u00e9\"");
    table_real(&table, 2e-6);
    table_integer(&table, 1234);
    table_site(&table, &(struct frame){"/a,b/late.c", "\xff", 24, 0});
    for (int i = 0; i < 4; i++)
        table_integer_if(&table, false, 0);
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    table_print(&table, out, 1);
    table_print_csv(&table, out);
    json_t *json = table_json(&table);
    json_dumpf(json_array_get(json, 0), out, JSON_STYLE | JSON_COMPACT);
    fclose(out);
    assert_and_free(text,
                    "Name     Time  Site\n"
                    "=\"\u00e9\"  2.00 us  late.c:24\n"
                    "... and 1 more\n"
                    "name,seconds,calls,site_file,site_line,site_function\n"
                    "\"'=\"\"\u00e9\"\"\",0.000002000,1234,\"/a,b/late.c\",24,\\xff\n"
                    ",,,,,\n"
                    "{\"name\":\"=\\\"\\u00E9\\\"\",\"seconds\":2e-6,\"calls\":1234,"
                    "\"site\":{\"file\":\"/a,b/late.c\",\"line\":24,\"function\":\"\\\\xff\"}}");
    json_decref(json);
    table_free(&table);
}

RUN_TESTS(a_rank_list_is_sorted_and_merged, a_bad_rank_list_adds_nothing, units_adapt,
          times_take_units, text_keeps_letters_and_loses_control, a_table_has_three_forms)
