#include "hpct/text_reader.h"

#include "base/map.h"

#include <ctype.h>
#include <math.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define LARGEST_FIGURE 9e18
enum { MAX_WORDS = 16, NO_COLUMN = MAX_WORDS };

struct figures {
    uint64_t calls, bytes, ns;
};

/* A routine's row, and the part of it that the size distribution has explained so far. */
struct routine {
    uint32_t function;
    struct figures stated, binned;
};

struct parser {
    const char *name;
    struct text_names *names;
    struct text_profile *profile;
    struct error *error;
    bool (*section)(struct parser *parser); /* takes the next line that is not blank */
    size_t line_number, word_count;
    char *words[MAX_WORDS];
    unsigned rules;
    bool has_mpi_time, has_elapsed_time;
    struct map routines;   /* by function */
    struct routine *sized; /* whose distribution is being read */
    size_t task_columns, host_column, mpi_column, elapsed_column;
    size_t task_tables, tasks_in_table;
};

static bool unexpected(const struct parser *parser, const char *expected)
{
    return fail(parser->error, "%s:%zu: expected %s; the file is cut or damaged", parser->name,
                parser->line_number, expected);
}

/* Whether the line's first words are those of the pattern, in which * is any word. */
static bool starts_with(const struct parser *parser, const char *pattern)
{
    for (size_t i = 0; *pattern; i++, pattern += strspn(pattern, " ")) {
        size_t size = strcspn(pattern, " ");
        if (i >= parser->word_count ||
            (*pattern != '*' &&
             (strncmp(parser->words[i], pattern, size) != 0 || parser->words[i][size])))
            return false;
        pattern += size;
    }
    return true;
}

static bool is_rule(const struct parser *parser)
{
    return parser->word_count == 1 && !parser->words[0][strspn(parser->words[0], "-")];
}

static bool parse_count(const char *word, const char *ending, uint64_t limit, uint64_t *count)
{
    char *end;
    *count = strtoull(word, &end, 10);
    return isdigit((unsigned char)*word) && strcmp(end, ending) == 0 && *count <= limit;
}

/* IBM's libraries print in the program's locale, so the decimal mark may be a comma. They never
 * group digits. */
static bool parse_scaled(char *word, double scale, uint64_t *value)
{
    char *end, *comma = strchr(word, ',');
    if (comma)
        *comma = '.';
    double scaled = strtod(word, &end) * scale;
    if (!isdigit((unsigned char)*word) || *end || !(scaled <= LARGEST_FIGURE))
        return false;
    *value = llround(scaled);
    return true;
}

/* Calls, average bytes and seconds, which must end the line. */
static bool parse_figures(struct parser *parser, size_t first, struct figures *figures)
{
    char **words = parser->words + first;
    return parser->word_count == first + 3 &&
           parse_count(words[0], "", INT64_MAX, &figures->calls) &&
           parse_scaled(words[1], (double)figures->calls, &figures->bytes) &&
           parse_scaled(words[2], 1e9, &figures->ns);
}

static bool in_tasks(struct parser *parser);

static size_t column_named(const struct parser *parser, const char *name, const char *other_name)
{
    for (size_t i = 0; i < parser->word_count; i++)
        if (strcmp(parser->words[i], name) == 0 || strcmp(parser->words[i], other_name) == 0)
            return i;
    return NO_COLUMN;
}

static bool second_profile(const struct parser *parser)
{
    return fail(parser->error, "%s:%zu: a second profile begins here; give each a file of its own",
                parser->name, parser->line_number);
}

static void read_notable_rank(struct parser *parser)
{
    static const char *const words[NOTABLE_RANKS] = {"minimum", "median", "maximum"};
    for (int which = 0; which < NOTABLE_RANKS; which++) {
        struct text_task *task = &parser->profile->notable[which];
        uint64_t rank;
        if (strcmp(parser->words[0], words[which]) == 0 &&
            parse_count(parser->words[8], "", INT32_MAX, &rank) &&
            parse_scaled(parser->words[4], 1e9, &task->mpi_ns)) {
            task->rank = rank;
            parser->profile->states_notable[which] = true;
        }
    }
}

/* IBM's profiles by communicator and by call stack, and our tables of the job, are passed over. */
static bool after_sizes(struct parser *parser)
{
    if (starts_with(parser, "Data for MPI rank") || starts_with(parser, "total elapsed time ="))
        return second_profile(parser);
    if (starts_with(parser, "* communication time = * sec for task *"))
        read_notable_rank(parser);
    if (!starts_with(parser, "taskid"))
        return true;
    parser->task_columns = parser->word_count;
    parser->host_column = column_named(parser, "host", "hostname");
    parser->mpi_column = column_named(parser, "total_comm(sec)", "comm(s)");
    parser->elapsed_column = column_named(parser, "elapsed(sec)", "elapsed(s)");
    parser->task_tables++;
    parser->tasks_in_table = 0;
    parser->section = in_tasks;
    return parser->mpi_column != NO_COLUMN || unexpected(parser, "a column of communication times");
}

static bool in_tasks(struct parser *parser)
{
    char **words = parser->words;
    if (!isdigit((unsigned char)*words[0])) {
        parser->section = after_sizes;
        return after_sizes(parser);
    }
    struct text_task task = {.host = TEXT_UNKNOWN};
    uint64_t rank;
    if (parser->word_count != parser->task_columns ||
        !parse_count(words[0], "", INT32_MAX, &rank) ||
        !parse_scaled(words[parser->mpi_column], 1e9, &task.mpi_ns) ||
        (parser->elapsed_column != NO_COLUMN &&
         !parse_scaled(words[parser->elapsed_column], 1e9, &task.elapsed_ns)))
        return unexpected(parser, "a task and its times");
    task.rank = rank;
    if (parser->host_column != NO_COLUMN)
        task.host = names_add_text(&parser->names->hosts, words[parser->host_column]);
    parser->tasks_in_table++;
    /* A second table is the first one sorted. */
    if (parser->task_tables == 1)
        *ARRAY_PUSH(&parser->profile->tasks) = task;
    return true;
}

static void add_row(struct parser *parser, struct routine *routine, unsigned bin,
                    struct figures figures)
{
    *ARRAY_PUSH(&parser->profile->rank.rows) = (struct profile_row){.function = routine->function,
                                                                    .bin = bin,
                                                                    .calls = figures.calls,
                                                                    .bytes = figures.bytes,
                                                                    .ns = figures.ns};
    routine->binned.calls += figures.calls;
    routine->binned.bytes += figures.bytes;
    routine->binned.ns += figures.ns;
}

static bool in_sizes(struct parser *parser)
{
    if (is_rule(parser) || starts_with(parser, "Data for MPI rank")) {
        parser->section = after_sizes;
        return after_sizes(parser);
    }
    if (starts_with(parser, "* #calls")) {
        const char *name = parser->words[0];
        uint32_t function = names_find(&parser->names->functions, name, strlen(name));
        parser->sized = map_find(&parser->routines, &function);
        return parser->sized || unexpected(parser, "a routine of the first table");
    }
    struct routine *routine = parser->sized;
    struct figures figures;
    if (!routine || !parse_figures(parser, 0, &figures) || !figures.calls ||
        figures.calls > routine->stated.calls - routine->binned.calls)
        return unexpected(parser, "some of a routine's calls, their average bytes and their time");
    /* Times are rounded to milliseconds, so those of the bins can exceed the routine's. */
    LOWER(figures.ns, routine->stated.ns - routine->binned.ns);
    add_row(parser, routine, profile_bin(figures.bytes / figures.calls), figures);
    return true;
}

static bool in_totals(struct parser *parser)
{
    struct profile_rank *rank = &parser->profile->rank;
    if (starts_with(parser, "total communication time = *"))
        return (parser->has_mpi_time = parse_scaled(parser->words[4], 1e9, &rank->mpi_ns)) ||
               unexpected(parser, "seconds");
    /* With several brackets, IBM's total includes the gaps and the exclusive time follows it. */
    if (starts_with(parser, "total elapsed time = *") ||
        starts_with(parser, "exclusive elapsed time = *"))
        return (parser->has_elapsed_time =
                    parse_scaled(parser->words[4], 1e9, &rank->elapsed_ns)) ||
               unexpected(parser, "seconds");
    if (starts_with(parser, "total MPI-IO time"))
        parser->profile->omits_io_time = true;
    if (!starts_with(parser, "Message size distributions:"))
        return true;
    parser->section = in_sizes;
    return (parser->has_mpi_time && parser->has_elapsed_time) ||
           unexpected(parser, "the total communication and elapsed times before this line");
}

static bool in_routines(struct parser *parser)
{
    if (is_rule(parser)) {
        if (++parser->rules == 2)
            parser->section = in_totals;
        return true;
    }
    struct routine routine = {0};
    if (!parse_figures(parser, 1, &routine.stated))
        return unexpected(parser, "a routine, its calls, their average bytes and their time");
    routine.function = names_add_text(&parser->names->functions, parser->words[0]);
    bool is_new;
    *(struct routine *)map_at(&parser->routines, &routine.function, &is_new) = routine;
    return is_new || unexpected(parser, "each routine once");
}

static bool in_heading(struct parser *parser)
{
    if (starts_with(parser, "MPI Routine #calls avg. bytes time(sec)"))
        parser->section = in_routines;
    if (!starts_with(parser, "Data for MPI rank * of *"))
        return true;
    uint64_t rank, count;
    if (!parse_count(parser->words[4], "", INT32_MAX, &rank) ||
        !(parse_count(parser->words[6], ":", INT32_MAX, &count) ||
          parse_count(parser->words[6], "", INT32_MAX, &count)) ||
        rank >= count)
        return unexpected(parser, "a rank and the number of ranks");
    parser->profile->rank.rank = rank;
    parser->profile->rank_count = count;
    if (starts_with(parser, "* * * * * * * (it left no"))
        parser->profile->rank.ending = ENDING_ABSENT;
    if (starts_with(parser, "* * * * * * * (it ended without"))
        parser->profile->rank.ending = ENDING_CUT_SHORT;
    return true;
}

static bool is_cut(const struct parser *parser, const char *where)
{
    return fail(parser->error, "%s is cut short: it ends %s", parser->name, where);
}

static bool finish(struct parser *parser)
{
    struct text_profile *profile = parser->profile;
    if (parser->section == in_heading)
        return fail(parser->error, "%s is not an MPI profile: it has no table of MPI routines",
                    parser->name);
    if (parser->section == in_routines || parser->section == in_totals)
        return is_cut(parser, "before its message sizes");
    for (size_t i = 0; i < parser->routines.count; i++) {
        struct routine *routine = map_value(&parser->routines, i);
        struct figures rest = {routine->stated.calls - routine->binned.calls, 0,
                               routine->stated.ns - routine->binned.ns};
        if (rest.calls && routine->stated.bytes && parser->section == in_sizes)
            return is_cut(parser, "within its message sizes");
        /* Averages have one decimal. Within that rounding, the bins' are the more precise. */
        if (routine->stated.bytes > routine->binned.bytes + routine->binned.calls / 10)
            rest.bytes = routine->stated.bytes - routine->binned.bytes;
        add_row(parser, routine, PROFILE_NO_SIZE, rest);
    }
    size_t expected_tasks = parser->task_tables == 1 && profile->rank_count != TEXT_UNKNOWN
                                ? profile->rank_count
                                : profile->tasks.count;
    if (parser->tasks_in_table < expected_tasks)
        return is_cut(parser, "within its table of tasks");
    if (profile->rank.rank == TEXT_UNKNOWN && profile->tasks.count)
        profile->rank.rank = 0;
    if (profile->rank_count == TEXT_UNKNOWN && profile->tasks.count)
        profile->rank_count = profile->tasks.count;
    return true;
}

/* Splits the next line into words, and returns the line after it. */
static char *split_line(struct parser *parser, char *line)
{
    char *end = line + strcspn(line, "\r\n");
    char *next = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
    *end = '\0';
    parser->line_number++;
    parser->word_count = 0;
    for (char *word; parser->word_count < MAX_WORDS && (word = strsep(&line, " \t\f"));)
        if (*word)
            parser->words[parser->word_count++] = word;
    return next;
}

bool text_profile_parse(char *text, size_t size, const char *name, struct text_names *names,
                        struct text_profile *profile, struct error *error)
{
    *profile = (struct text_profile){.rank = {.rank = TEXT_UNKNOWN, .host = ""},
                                     .rank_count = TEXT_UNKNOWN};
    if (strlen(text) != size)
        return fail(error, "%s is not an MPI profile: it is not text in ASCII or UTF-8", name);
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        text += strlen(BYTE_ORDER_MARK);
    struct parser parser = {.name = name,
                            .names = names,
                            .profile = profile,
                            .error = error,
                            .section = in_heading,
                            .routines = MAP_OF(uint32_t, struct routine)};
    bool good = true;
    while (good && *text) {
        text = split_line(&parser, text);
        good = !parser.word_count || parser.section(&parser);
    }
    good = good && finish(&parser);
    map_free(&parser.routines);
    return good;
}

void text_profile_free(struct text_profile *profile)
{
    ARRAY_FREE(&profile->rank.rows);
    ARRAY_FREE(&profile->tasks);
}
