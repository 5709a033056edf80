#include "hpct/text_source.h"

#include "base/files.h"
#include "base/map.h"
#include "base/units.h"
#include "hpct/text_files.h"
#include "hpct/text_reader.h"
#include "run/folder.h"
#include "run/operand.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

enum { MAX_FILE_BYTES = 256 << 20, TASK_TABLE_ROUNDING_NS = 11000000 };

struct text_rank {
    struct text_profile file; /* from the table of tasks alone if `path` is NULL */
    char *path;
    struct stat status;
};

struct text_job {
    struct profile_job job;
    struct text_names names;
    struct map ranks;        /* of struct text_rank, by number */
    const char *count_path;  /* of a file that states job.rank_count */
    char *job_name;          /* what precedes the rank in the files' names */
    const char *passed_over; /* a file that only PeekPerf reads */
    bool omits_io_time;
};

/* The rank that ends mpi_profile.R, mpi_profile.JOB.R or mpi_profile_WORLD_R, and the size of
 * what precedes its dot or underscore. */
static uint32_t rank_in_name(const char *name, size_t *stem_size)
{
    size_t end = strlen(name);
    if (end > 4 && strcmp(name + end - 4, ".txt") == 0)
        end -= 4;
    size_t start = end;
    while (start && isdigit((unsigned char)name[start - 1]))
        start--;
    if (start == end || end - start > 9 || !start || !strchr("._", name[start - 1]))
        return TEXT_UNKNOWN;
    *stem_size = start - 1;
    return strtoul(name + start, NULL, 10);
}

static bool not_one_job(const char *path, const char *other_path, const char *why,
                        struct error *error)
{
    return fail(error, "%s and %s are not of one job: %s; name the files of one job", other_path,
                path, why);
}

static bool parse_file(struct text_job *text, struct text_rank *rank, struct error *error)
{
    const char *path = rank->path;
    if (stat(path, &rank->status) != 0)
        return fail(error, "cannot open %s: %m", path);
    if (!S_ISREG(rank->status.st_mode) || rank->status.st_size > MAX_FILE_BYTES)
        return fail(error, "%s is not an MPI profile: it is not a regular file of up to 256 MiB",
                    path);
    struct buffer contents = {0};
    bool good = read_file(path, &contents) || fail(error, "cannot read %s: %m", path);
    buffer_append(&contents, "", 1);
    good = good && text_profile_parse(contents.bytes, contents.size - 1, path, &text->names,
                                      &rank->file, error);
    buffer_free(&contents);
    return good;
}

static bool identify(struct text_job *text, struct text_rank *rank, struct error *error)
{
    const char *name = basename(rank->path);
    size_t stem_size;
    uint32_t named_rank = rank_in_name(name, &stem_size), *number = &rank->file.rank.rank;
    if (*number == TEXT_UNKNOWN)
        *number = named_rank;
    if (*number == TEXT_UNKNOWN)
        return fail(error, "%s does not say which rank it is of; end its name in .RANK",
                    rank->path);
    if (named_rank == TEXT_UNKNOWN)
        return true;
    char *job_name = format_text("%.*s", (int)stem_size, name);
    if (!text->job_name) {
        text->job_name = job_name;
        return true;
    }
    bool same = strcmp(text->job_name, job_name) == 0 ||
                not_one_job(job_name, text->job_name, "the files' names differ", error);
    free(job_name);
    return same;
}

static void free_rank(struct text_rank *rank)
{
    text_profile_free(&rank->file);
    free(rank->path);
}

static bool add_file(struct text_job *text, const char *path, struct error *error)
{
    struct text_rank rank = {.path = copy_text(path)};
    bool good = parse_file(text, &rank, error) && identify(text, &rank, error);
    const struct text_rank *twin = good ? map_find(&text->ranks, &rank.file.rank.rank) : NULL;
    if (twin &&
        (twin->status.st_ino != rank.status.st_ino || twin->status.st_dev != rank.status.st_dev))
        good = not_one_job(path, twin->path, "they are of the same rank", error);
    if (!good || twin) {
        free_rank(&rank);
        return good;
    }
    *(struct text_rank *)map_at(&text->ranks, &rank.file.rank.rank, NULL) = rank;
    text->omits_io_time |= rank.file.omits_io_time;
    if (rank.file.rank_count == TEXT_UNKNOWN)
        return true;
    if (text->count_path && text->job.rank_count != rank.file.rank_count)
        return not_one_job(path, text->count_path, "their numbers of ranks differ", error);
    text->count_path = rank.path;
    text->job.rank_count = rank.file.rank_count;
    return true;
}

/* Adds the files whose names are the prefix, a dot or underscore, perhaps more, and a rank. Returns
 * their number. */
static int add_folder(struct text_job *text, const char *folder, const char *prefix,
                      struct error *error)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, versionsort), found = 0;
    if (count < 0) {
        fail(error, "cannot open %s: %m", folder);
        return 0;
    }
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (!failed(error) && strncmp(name, prefix, strlen(prefix)) == 0 &&
            strspn(name + strlen(prefix), "._") &&
            rank_in_name(name, &(size_t){0}) != TEXT_UNKNOWN) {
            SCOPED char *path = format_text("%s/%s", folder, name);
            found += add_file(text, path, error);
        }
        free(entries[i]);
    }
    free(entries);
    return found;
}

static bool is_peekperf_file(const char *path)
{
    const char *extension = strrchr(path, '.');
    return extension && strcmp(extension, ".viz") == 0;
}

static void add_path(struct text_job *text, const char *path, struct error *error)
{
    struct stat status;
    if (is_folder(path)) {
        if (!add_folder(text, path, PROFILE_TEXT_STEM, error))
            fail(error, "%s holds neither " PROFILE_FILE " nor " PROFILE_TEXT_PREFIX "N files",
                 path);
    } else if (is_peekperf_file(path)) {
        /* A pattern such as mpi_profile* matches them too. */
        text->passed_over = path;
    } else if (lstat(path, &status) == 0 || errno != ENOENT) {
        add_file(text, path, error);
    } else {
        const char *name = basename(path);
        SCOPED char *folder =
            name > path ? format_text("%.*s", (int)(name - path), path) : copy_text(".");
        if (!is_folder(folder) || !add_folder(text, folder, name, error))
            fail(error, "cannot open %s: %s", path, strerror(ENOENT));
    }
}

/* HPCT overwrites only the files of its own notable ranks, so those of earlier runs linger. */
static bool add_tasks(struct text_job *text, struct error *error)
{
    const struct text_rank *found = map_find(&text->ranks, &(uint32_t){0});
    if (!found)
        return true;
    struct text_rank first = *found;
    ARRAY_EACH (task, &first.file.tasks) {
        bool is_new;
        struct text_rank *rank = map_at(&text->ranks, &task->rank, &is_new);
        struct profile_rank *times = &rank->file.rank;
        if (is_new)
            *times = (struct profile_rank){
                .rank = task->rank, .mpi_ns = task->mpi_ns, .elapsed_ns = task->elapsed_ns};
        else if (!rank->path)
            return fail(error, "%s lists task %" PRIu32 " twice", first.path, task->rank);
        else if (task->rank &&
                 llabs((int64_t)times->mpi_ns - (int64_t)task->mpi_ns) > TASK_TABLE_ROUNDING_NS)
            return not_one_job(rank->path, first.path, "their communication times differ", error);
        times->host = task->host == TEXT_UNKNOWN ? "" : names_text(&text->names.hosts, task->host);
    }
    return true;
}

/* The table of tasks has too few digits to sort them by, but three lines name these exactly. */
static void take_notable_ranks(struct text_job *text, struct profile_source *source)
{
    const struct text_rank *first = map_find(&text->ranks, &(uint32_t){0});
    for (int which = 0; first && which < NOTABLE_RANKS; which++) {
        const struct text_task *task = &first->file.notable[which];
        struct text_rank *rank =
            first->file.states_notable[which] ? map_find(&text->ranks, &task->rank) : NULL;
        if (rank && !rank->path)
            rank->file.rank.mpi_ns = task->mpi_ns;
        source->notable[which] = rank ? &rank->file.rank : NULL;
    }
}

static const struct profile_rank *read_rank(void *state, uint32_t number, struct error *error)
{
    (void)error;
    struct text_rank *rank = map_find(&((struct text_job *)state)->ranks, &number);
    return &rank->file.rank;
}

static bool list_ranks(struct text_job *text, struct profile_source *source, struct error *error)
{
    for (size_t i = 0; i < text->ranks.count; i++) {
        const struct text_rank *rank = map_value(&text->ranks, i);
        uint32_t number = rank->file.rank.rank;
        rank_list_add(&source->ranks, number, number);
        if (rank->path && rank->file.rank.ending != ENDING_ABSENT)
            rank_list_add(&source->with_calls, number, number);
        if (number < text->job.rank_count)
            continue;
        if (text->count_path)
            return fail(error, "%s is of a job of %" PRIu32 " ranks, but %s has rank %" PRIu32,
                        text->count_path, text->job.rank_count,
                        rank->path ? rank->path : "its table", number);
        text->job.rank_count = number + 1;
    }
    return true;
}

static void note_coverage(struct profile_source *source)
{
    struct notes *notes = &source->coverage;
    uint64_t rank_count = source->job->rank_count, with_calls = rank_list_size(&source->with_calls);
    struct ranks_phrase ranks = format_ranks(&source->with_calls, NAMED_RANGES);
    struct figure some = format_count(with_calls), all = format_count(rank_count);
    if (!source->rank_count_is_known)
        notes_add(notes, NOTE(NOTE_TEXTS_LACK_RANK_COUNT, ranks.text));
    else if (with_calls < rank_list_size(&source->ranks))
        notes_add(notes, NOTE(NOTE_TEXTS_LACK_CALLS, some.text, all.text, ranks.text));
    else if (with_calls < rank_count)
        notes_add(notes, NOTE(NOTE_TEXTS_LACK_RANKS, some.text, all.text, ranks.text));
    SCOPED char *folder =
        is_folder(source->path) ? NULL : find_run_folder(source->path, &(struct error){0});
    if (folder && with_calls < rank_count && folder_has(folder, PROFILE_FILE))
        notes_add(notes, NOTE(NOTE_TEXTS_BESIDE_PROFILE, folder));
}

static void release(void *state)
{
    struct text_job *text = state;
    for (size_t i = 0; i < text->ranks.count; i++)
        free_rank(map_value(&text->ranks, i));
    map_free(&text->ranks);
    names_free(&text->names.functions);
    names_free(&text->names.hosts);
    profile_job_free(&text->job);
    free(text->job_name);
    free(text);
}

static const struct source_format text_format = {.name = "text",
                                                 .has_bytes = true,
                                                 .rounding_ns = 1000000,
                                                 .read_rank = read_rank,
                                                 .release = release};

bool text_source_open(struct profile_source *source, char *const *paths, struct error *error)
{
    struct text_job *text = allocate(1, sizeof *text);
    *text = (struct text_job){.job.program = "", .ranks = MAP_OF(uint32_t, struct text_rank)};
    *source = (struct profile_source){.format = &text_format,
                                      .path = format_text("%s%s", paths[0], paths[1] ? " ..." : ""),
                                      .job = &text->job,
                                      .state = text};
    for (; *paths && !failed(error); paths++)
        add_path(text, *paths, error);
    if (!text->ranks.count && text->passed_over)
        fail(error, "%s is for PeekPerf; name the text profile beside it", text->passed_over);
    ARRAY_EACH (function, &text->names.functions.list)
        *ARRAY_PUSH(&text->job.functions) = function->bytes;
    *ARRAY_PUSH(&text->job.regions) = "";
    *ARRAY_PUSH(&text->job.sites) = UNKNOWN_FRAME;
    source->rank_count_is_known = text->count_path;
    if (failed(error) || !add_tasks(text, error) || !list_ranks(text, source, error))
        return false;
    take_notable_ranks(text, source);
    note_coverage(source);
    if (text->omits_io_time)
        notes_add(&source->notes, NOTE(NOTE_TEXTS_OMIT_IO));
    return true;
}
