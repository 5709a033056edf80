#include "settings/settings.h"

#include "calls/functions.h"
#include "unit.h"

static struct settings settings;

static bool accepts(const char *name, const char *value)
{
    clearenv();
    setenv(name, value, 1);
    return settings_read_environment(&settings, NULL);
}

START_TEST(switches_take_every_form)
{
    const char *words[][2] = {
        {"no", "yes"}, {"N", "y"}, {"False", "TRUE"}, {" off\r\n", "\tOn "}, {"0", "1"}};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        for (int on = 0; on < 2; on++)
            ck_assert(accepts("TRACE_KEEP_LAST", words[i][on]) &&
                      settings.keep_last == (on ? YES : NO));
    ck_assert(accepts("TRACE_KEEP_LAST", " ") && settings.keep_last == UNSET);
}

START_TEST(amounts_take_units)
{
    static const struct {
        const char *name, *text;
        const uint64_t *field;
        uint64_t value;
    } amounts[] = {{"TRACE_BUFFER_SIZE", "4800000", &settings.buffer_bytes, 4800000},
                   {"TRACE_BUFFER_SIZE", "64k", &settings.buffer_bytes, 65536},
                   {"TRACE_BUFFER_SIZE", " 1.5 MB ", &settings.buffer_bytes, 3 << 19},
                   {"TRACE_MAX_SIZE", "8G", &settings.max_bytes, UINT64_C(8) << 30},
                   {"MAX_TRACE_EVENTS", "2M", &settings.max_events, 2000000},
                   {"MAX_TRACE_EVENTS", "1e5", &settings.max_events, 100000},
                   {"MAX_TRACE_RANK", "010", &settings.rank_limit, 10},
                   {"TRACE_THROTTLE", "0", &settings.throttle, 0},
                   {"TRACE_THROTTLE", "", &settings.throttle, 100000},
                   {"TRACE_THROTTLE", "4.35K", &settings.throttle, 4350},
                   {"TRACE_BEGIN_TIME", "4.1", &settings.begin_ns, 4100000000},
                   {"TRACE_BEGIN_TIME", "500us", &settings.begin_ns, 500000},
                   {"TRACE_BEGIN_TIME", "1e-1\tH", &settings.begin_ns, 360000000000},
                   {"TRACE_BEGIN_TIME", "20ms", &settings.begin_ns, 20000000},
                   {"TRACE_END_TIME", "2 min", &settings.end_ns, 120000000000}};
    for (size_t i = 0; i < COUNT_OF(amounts); i++) {
        ck_assert_msg(accepts(amounts[i].name, amounts[i].text), "%s", amounts[i].text);
        ck_assert_uint_eq(*amounts[i].field, amounts[i].value);
    }
}

START_TEST(a_bad_value_leaves_the_default)
{
    static const char *const bad[][2] = {
        {"TRACE_ALL_EVENTS", "yess"},    {"TRACE_BUFFER_SIZE", "0"},
        {"TRACE_BUFFER_SIZE", "5G"},     {"TRACE_BUFFER_SIZE", "1Q"},
        {"TRACE_MAX_SIZE", "1e30"},      {"MAX_TRACE_RANK", "-1"},
        {"MAX_TRACE_RANK", "2.5"},       {"TRACE_THROTTLE", "nan"},
        {"TRACE_BEGIN_TIME", "inf"},     {"TRACE_BEGIN_TIME", "1,5"},
        {"TRACEBACK_LEVEL", "33"},       {"TRACE_RANKS", "1,x"},
        {"TRACE_STEPS", "MPI_Send"},     {"TRACE_STEPS", "MPI_Send:0-3"},
        {"TRACE_STEPS", "MPI_Send:5-4"}, {"TRACE_STEPS", "a.c:1-:3"},
        {"TRACE_STEPS", "a.c:12"},       {"TRACE_STEPS", "f:-"},
        {"TRACE_STEPS", "a.so+0xg:1"},   {"TRACE_STEPS", ":3"},
        {"TRACE_STEPS", ":1:3"},         {"TRACE_DISABLE_LIST", "MPI_Send,MPI_Sned"}};
    ck_assert(accepts("TRACE_DIR", ""));
    struct buffer defaults = {0};
    buffer_append(&defaults, &settings, sizeof settings);
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        ck_assert_msg(!accepts(bad[i][0], bad[i][1]), "%s", bad[i][1]);
        ck_assert_mem_eq(&settings, defaults.bytes, sizeof settings);
    }
    buffer_free(&defaults);
}

START_TEST(steps_name_a_function_or_a_line)
{
    ck_assert(accepts("TRACE_STEPS", "mpi_allreduce : 100 - 110"));
    ck_assert_str_eq(function_table[settings.steps.function].name, "MPI_Allreduce");
    ck_assert(!settings.steps.place && settings.steps.first == 100 && settings.steps.last == 110);
    ck_assert(accepts("TRACE_STEPS", "my-src/solver.f90:212:7"));
    ck_assert_str_eq(settings.steps.name, "my-src/solver.f90");
    ck_assert(settings.steps.line == 212 && settings.steps.first == 7 && settings.steps.last == 7);
    ck_assert(accepts("TRACE_STEPS", "solve (a.f90:17-19):-4"));
    ck_assert_str_eq(settings.steps.name, "a.f90");
    ck_assert(settings.steps.line == 17 && settings.steps.last_line == 19);
    ck_assert(settings.steps.first == 1 && settings.steps.last == 4);
    ck_assert(accepts("TRACE_STEPS", "Comm::reverse (libc++.so.0+0x2b0cab):5-"));
    ck_assert_str_eq(settings.steps.name, "libc++.so.0");
    ck_assert(settings.steps.address == 0x2b0cab && settings.steps.last == NO_LAST_STEP);
    ck_assert(accepts("TRACE_STEPS", "Comm::operator():5"));
    ck_assert_str_eq(settings.steps.name, "Comm::operator()");
    ck_assert(settings.steps.mark == STEPS_BY_CALLER);
}

START_TEST(a_disabled_function_takes_its_large_count_form_along_and_nothing_else)
{
    ck_assert(accepts("TRACE_DISABLE_LIST", "send,"));
    for (unsigned id = 0; id < function_count; id++) {
        const char *name = function_table[id].name;
        ck_assert(settings.disabled[id] ==
                  (!strcmp(name, "MPI_Send") || !strcmp(name, "MPI_Send_c")));
    }
    free(settings.disabled);
}

START_TEST(rank_limits_combine)
{
    ck_assert(accepts("TRACE_ALL_TASKS", "") && settings_trace_rank(&settings, 100000));
    ck_assert(accepts("TRACE_ALL_TASKS", "no"));
    ck_assert(settings_trace_rank(&settings, 255) && !settings_trace_rank(&settings, 256));
    setenv("TRACE_MIN_RANK", "300", 1);
    setenv("MAX_TRACE_RANK", "302", 1);
    ck_assert(settings_read_environment(&settings, NULL));
    for (uint32_t rank = 0; rank < 400; rank++)
        ck_assert(settings_trace_rank(&settings, rank) == (rank == 300 || rank == 301));
    setenv("TRACE_ALL_TASKS", "yes", 1);
    ck_assert(settings_read_environment(&settings, NULL) && settings_trace_rank(&settings, 0));
    setenv("TRACE_MAX_RANK", "299", 1);
    ck_assert(!settings_read_environment(&settings, NULL));
}

RUN_TESTS(switches_take_every_form, amounts_take_units, a_bad_value_leaves_the_default,
          steps_name_a_function_or_a_line,
          a_disabled_function_takes_its_large_count_form_along_and_nothing_else,
          rank_limits_combine)
