#include "settings/steps.h"

#include "base/units.h"
#include "calls/functions.h"
#include "calls/traits.h"
#include "settings/types.h"

#include <ctype.h>
#include <strings.h>

#define STEPS_EXAMPLES                                                                             \
    "use MPI_Allreduce:100-110, solver.f90:212:100-110 or exchange:100-, counting from 1"
#define SLOW_STEPS_EXAMPLES                                                                        \
    "use MPI_Allreduce, solver.f90:212:100ms or exchange:2.5x; a limit needs its unit"

static void cut_at(const char *text, char *end)
{
    while (end > text && end[-1] == ' ')
        end--;
    *end = '\0';
}

static bool read_range_end(const char *text, uint64_t if_blank, uint64_t *number)
{
    *number = if_blank;
    return !text[strspn(text, " ")] || read_positive_count(text, number);
}

/* Cuts ":N", ":N-M", ":N-" or ":-M" off the end of a text. */
static bool cut_range(char *text, uint64_t *first, uint64_t *last)
{
    char *colon = strrchr(text, ':');
    if (!colon || !strpbrk(colon, "0123456789"))
        return false;
    cut_at(text, colon);
    char *dash = strchr(colon + 1, '-');
    if (dash)
        *dash = '\0';
    return read_range_end(colon + 1, 1, first) &&
           read_range_end(dash ? dash + 1 : colon + 1, NO_LAST_STEP, last) && *first <= *last;
}

/* Of "solve (solver.c:12)", only what is in brackets. */
static char *without_function(char *site)
{
    char *bracket = NULL, *end = site + strlen(site);
    for (char *found = site; (found = strstr(found, " (")); found++)
        bracket = found;
    if (!bracket || end[-1] != ')')
        return site;
    end[-1] = '\0';
    return bracket + strlen(" (");
}

/* Leaves the name of the file, object or function in `site`. */
static bool read_site(char *site, struct steps *steps)
{
    char *colon = strrchr(site, ':'), *plus = strrchr(site, '+'), *end;
    if (plus && !strncmp(plus, "+0x", strlen("+0x"))) {
        steps->mark = STEPS_BY_ADDRESS;
        steps->address = strtoull(plus + 1, &end, 16);
        *plus = '\0';
        return steps->address && !*end;
    }
    if (colon && (colon == site || colon[-1] != ':')) {
        steps->mark = STEPS_BY_LINES;
        return cut_range(site, &steps->line, &steps->last_line) && steps->last_line <= UINT32_MAX;
    }
    /* In "solver.f90:212" the visits are missing. */
    steps->mark = STEPS_BY_CALLER;
    return !strpbrk(site, "./");
}

static bool read_place(const char *where, struct steps *steps)
{
    SCOPED char *parts = copy_text(where);
    char *name = parts;
    if (!strncmp(where, REGION_PREFIX, strlen(REGION_PREFIX))) {
        steps->mark = STEPS_BY_REGION;
        name += strlen(REGION_PREFIX);
    } else if (!read_site(name = without_function(parts), steps)) {
        return false;
    }
    if (!name[0])
        return false;
    steps->place = copy_text(where);
    steps->name = copy_text(name);
    return true;
}

unsigned function_named(const char *word)
{
    unsigned function = 0;
    while (function < function_count && !names_function(word, function))
        function++;
    return function;
}

bool is_heeded(unsigned function)
{
    return function_table[function].role != ROLE_LOCAL &&
           !(traits_of_function(function_table[function].name).traits & TRAIT_POLLS);
}

bool steps_parse_place(const char *text, struct steps *steps, const char *examples,
                       struct error *error)
{
    steps->counts_entries = !strncmp(text, ENTRY_PREFIX, strlen(ENTRY_PREFIX));
    const char *where = text + (steps->counts_entries ? strlen(ENTRY_PREFIX) : 0);
    steps->function = function_named(where);
    if (steps->function == function_count && !strncmp(where, "MPI_", strlen("MPI_")) &&
        !strpbrk(where, ".:("))
        return fail(error, "%s is no recorded MPI function; %s", where, examples);
    if (steps->function == function_count && !read_place(where, steps))
        return fail(error, "%s", examples);
    steps->counts_entries &= steps->mark != STEPS_BY_REGION;
    steps->where = format_text("%s%s", steps->counts_entries ? ENTRY_PREFIX : "",
                               steps->place ?: function_table[steps->function].name);
    return true;
}

static bool parse_steps(const char *text, void *target, struct error *error)
{
    struct steps steps = {0};
    SCOPED char *where = copy_text(text);
    if (!cut_range(where, &steps.first, &steps.last))
        return fail(error, STEPS_EXAMPLES);
    if (!steps_parse_place(where, &steps, STEPS_EXAMPLES, error))
        return false;
    *(struct steps *)target = steps;
    return true;
}

bool slow_limit_parse(const char *text, struct slow_limit *limit, struct error *error)
{
    static const struct unit_suffix multiple[] = {{"x", 1}, {0}};
    double factor = 0;
    int64_t ns = 0;
    if (parse_amount(text, multiple, &factor, &(uint64_t){0})
            ? factor <= 1
            : !parse_time_ns(text, &ns, &(struct error){0}) || !ns)
        return fail(error, "the limit is a time above 0, such as 100ms, or a multiple of the "
                           "usual step above 1, such as 3x");
    *limit = (struct slow_limit){ns, factor};
    return true;
}

/* A number alone is a line. */
static bool looks_like_limit(const char *text)
{
    text += strspn(text, " ");
    return text[0] && strchr("0123456789.-", text[0]) && isalpha((uint8_t)text[strlen(text) - 1]);
}

static bool parse_slow_steps(const char *text, void *target, struct error *error)
{
    struct slow_steps slow = {.steps.last = NO_LAST_STEP, .limit.factor = DEFAULT_SLOW_FACTOR};
    SCOPED char *where = copy_text(text);
    char *colon = strrchr(where, ':');
    if (colon && looks_like_limit(colon + 1)) {
        if (!slow_limit_parse(colon + 1, &slow.limit, error))
            return false;
        cut_at(where, colon);
    }
    /* Otherwise MPI_Allreduce:100 would be a line of the file MPI_Allreduce. */
    colon = strrchr(where, ':');
    if (colon && isdigit((uint8_t)colon[1]) && !memchr(where, '.', colon - where) &&
        strncmp(where, REGION_PREFIX, strlen(REGION_PREFIX)) != 0)
        return fail(error, SLOW_STEPS_EXAMPLES);
    if (!steps_parse_place(where, &slow.steps, SLOW_STEPS_EXAMPLES, error))
        return false;
    *(struct slow_steps *)target = slow;
    return true;
}

const struct setting_type steps_type = {"STEPS", parse_steps};
const struct setting_type slow_steps_type = {"WHERE[:LIMIT]", parse_slow_steps};

bool ends_in_parts(const char *whole, const char *end, char separator)
{
    size_t whole_size = strlen(whole), size = strlen(end);
    return size <= whole_size && !strcasecmp(whole + whole_size - size, end) &&
           (size == whole_size || whole[whole_size - size - 1] == separator);
}

bool steps_name_frame(const struct steps *steps, const struct frame *frame)
{
    if (steps->mark == STEPS_BY_CALLER)
        return ends_in_parts(frame->function, steps->name, ':');
    return steps->mark == STEPS_BY_LINES && frame->line == steps->line &&
           (frame->last_line ?: frame->line) == steps->last_line &&
           ends_in_parts(frame->file, steps->name, '/');
}

bool steps_name_region(const struct steps *steps, const char *name)
{
    return steps->mark == STEPS_BY_REGION   ? !strcmp(name, steps->name)
           : steps->mark == STEPS_BY_CALLER ? !steps->counts_entries && !strcmp(name, steps->place)
                                            : false;
}
