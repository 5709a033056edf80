#include "finish/publishing/worth.h"

#include "profile/reader.h"
#include "run/folder.h"

#include <unistd.h>

/* After another node has replaced a file, this one may see the old size for a second. */
enum { STALE_SIZE_SECONDS = 2 };

static bool read_worth(const char *folder, struct worth *worth)
{
    SCOPED char *path = format_text("%s/" PROFILE_FILE, folder);
    struct error error = {0};
    struct profile_reader *reader = profile_open(path, &error);
    const struct profile_job *job = reader ? profile_job(reader) : NULL;
    struct worth sums = *worth;
    for (uint32_t i = 0; job && i < job->rank_count; i++) {
        const struct profile_rank *rank = profile_read_rank(reader, i, &error);
        if (!rank)
            break;
        if (sums.has_archive) {
            sums.reached_calls += rank->traced_calls + rank->dropped_calls;
            sums.traced_calls += rank->traced_calls;
        }
        ARRAY_EACH (row, &rank->rows) {
            uint64_t calls = row->kind == ROW_CALL ? row->calls : 0;
            sums.profiled_calls += calls;
            sums.calls_with_lines += job->sites.items[row->site].line ? calls : 0;
        }
    }
    profile_release(reader);
    if (!failed(&error))
        *worth = sums;
    return !failed(&error);
}

struct worth worth_of(const char *folder)
{
    struct worth worth = {.has_archive = folder_has(folder, ARCHIVE_ANCHOR)};
    if (folder_has(folder, PROFILE_FILE) && !read_worth(folder, &worth)) {
        sleep(STALE_SIZE_SECONDS);
        read_worth(folder, &worth);
    }
    return worth;
}

bool is_poorer(const struct worth *a, const struct worth *b)
{
    return (ORDER(a->has_archive, b->has_archive)
                ?: ORDER(a->reached_calls, b->reached_calls)
                ?: ORDER(a->traced_calls, b->traced_calls)
                ?: ORDER(a->profiled_calls, b->profiled_calls)
                ?: ORDER(a->calls_with_lines, b->calls_with_lines)) < 0;
}
