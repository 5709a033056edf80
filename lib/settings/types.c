#include "settings/types.h"

#include "base/units.h"
#include "calls/functions.h"

#include <strings.h>

#define MAX_RING_BYTES (UINT64_C(4) << 30)

static bool parse_switch(const char *text, void *target, struct error *error)
{
    static const char *const words[] = {"no",   "yes", "n",  "y", "false",
                                        "true", "off", "on", "0", "1"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (!strcasecmp(text, words[i])) {
            *(enum choice_of_three *)target = i % 2 ? YES : NO;
            return true;
        }
    return fail(error, "use yes or no (also y/n, true/false, on/off, 1/0)");
}

/* A fraction needs a unit: 1.5K is an amount, and 1.5 is none. */
static bool read_amount(const char *text, const struct unit_suffix *units, uint64_t most,
                        void *target)
{
    double amount;
    uint64_t factor;
    if (!parse_amount(text, units, &amount, &factor) || amount > (double)most ||
        (factor == 1 && amount != (double)(uint64_t)amount))
        return false;
    /* 4.35 times 1000 is a little under 4350. */
    *(uint64_t *)target = (uint64_t)(amount + 0.5);
    return true;
}

static const struct unit_suffix count_units[] = {{"", 1}, {"K", 1e3}, {"M", 1e6}, {"G", 1e9}, {0}};
static const struct unit_suffix size_units[] = {
    {"", 1},         {"B", 1},       {"K", 0x1p10},   {"KB", 0x1p10},  {"KiB", 0x1p10},
    {"M", 0x1p20},   {"MB", 0x1p20}, {"MiB", 0x1p20}, {"G", 0x1p30},   {"GB", 0x1p30},
    {"GiB", 0x1p30}, {"T", 0x1p40},  {"TB", 0x1p40},  {"TiB", 0x1p40}, {0}};

static bool parse_number(const char *text, void *target, struct error *error)
{
    return read_amount(text, count_units, INT64_MAX / 2, target) ||
           fail(error, "use a whole number, 0 or more");
}

static bool parse_level(const char *text, void *target, struct error *error)
{
    return read_amount(text, count_units, MAX_TRACEBACK_LEVEL, target) ||
           fail(error, "use a whole number from 0 to %d", MAX_TRACEBACK_LEVEL);
}

static bool parse_rate(const char *text, void *target, struct error *error)
{
    enum { MOST_SAMPLES_A_SECOND = 10000 };
    return read_amount(text, count_units, MOST_SAMPLES_A_SECOND, target) ||
           fail(error, "use a whole number from 0 to %d", MOST_SAMPLES_A_SECOND);
}

static bool read_positive(const char *text, const struct unit_suffix *units, uint64_t most,
                          void *target)
{
    uint64_t amount;
    if (!read_amount(text, units, most, &amount) || !amount)
        return false;
    *(uint64_t *)target = amount;
    return true;
}

bool read_positive_count(const char *text, uint64_t *count)
{
    return read_positive(text, count_units, INT64_MAX / 2, count);
}

static bool parse_call_count(const char *text, void *target, struct error *error)
{
    return read_positive(text, count_units, MAX_RING_BYTES / BYTES_PER_CALL, target) ||
           fail(error, "use a number of calls from 1 to 76M, such as 30000 or 2M");
}

static bool parse_size(const char *text, void *target, struct error *error)
{
    return read_positive(text, size_units, INT64_MAX / 2, target) ||
           fail(error, "use a size in bytes above 0, with K, M, G or T if you like, such as 500M");
}

static bool parse_ring_size(const char *text, void *target, struct error *error)
{
    return read_positive(text, size_units, MAX_RING_BYTES, target) ||
           fail(error, "use a size above 0 and up to 4G, in bytes or with K, M or G, such as 64K");
}

static bool parse_seconds(const char *text, void *target, struct error *error)
{
    int64_t ns;
    if (!parse_time_ns(text, &ns, error))
        return false;
    /* It must still fit when counted in processor cycles. */
    if (ns > INT64_MAX / 16)
        return fail(error, "use a time of 18 years at most");
    *(uint64_t *)target = ns;
    return true;
}

static bool parse_folder(const char *text, void *target, struct error *error)
{
    (void)error;
    /* A quoted value or a batch directive keeps the tilde that a shell would have expanded. */
    const char *home = getenv("HOME");
    bool in_home = home && text[0] == '~' && (text[1] == '/' || !text[1]);
    *(char **)target = format_text("%s%s", in_home ? home : "", text + in_home);
    return true;
}

static bool parse_ranks(const char *text, void *target, struct error *error)
{
    return rank_list_parse(target, text, error);
}

bool names_function(const char *word, unsigned function)
{
    const char *name = function_table[function].name;
    return !strcasecmp(word, name) || !strcasecmp(word, name + strlen("MPI_"));
}

static bool names_large_count_form(const char *word, unsigned function)
{
    SCOPED char *name = format_text("%s_c", word);
    return names_function(name, function);
}

static bool parse_functions(const char *text, void *target, struct error *error)
{
    bool *chosen = allocate(function_count, sizeof *chosen), known = true;
    char *words = copy_text(text), *rest = words, *word;
    while (known && (word = strtok_r(rest, ",;: \t\r\n", &rest))) {
        known = false;
        for (unsigned function = 0; function < function_count; function++)
            if (names_function(word, function) || names_large_count_form(word, function) ||
                !strcasecmp(word, function_groups[function]))
                known = chosen[function] = true;
        if (!known)
            fail(error,
                 "%s is neither a recorded MPI function nor one of the groups p2p, poll, "
                 "collective, "
                 "comm, rma, io, environment and local",
                 word);
    }
    free(words);
    if (known)
        *(bool **)target = chosen;
    else
        free(chosen);
    return known;
}

const struct setting_type switch_type = {NULL, parse_switch};
const struct setting_type number_type = {"N", parse_number};
const struct setting_type level_type = {"N", parse_level};
const struct setting_type rate_type = {"N", parse_rate};
const struct setting_type call_count_type = {"N", parse_call_count};
const struct setting_type size_type = {"SIZE", parse_size};
const struct setting_type ring_size_type = {"SIZE", parse_ring_size};
const struct setting_type seconds_type = {"SECONDS", parse_seconds};
const struct setting_type folder_type = {"FOLDER", parse_folder};
const struct setting_type ranks_type = {"RANKS", parse_ranks};
const struct setting_type functions_type = {"LIST", parse_functions};
