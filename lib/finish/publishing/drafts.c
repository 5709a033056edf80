#include "finish/publishing/drafts.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/hash.h"
#include "finish/publishing/results.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

#define JOB_DRAFT "draft"
#define DRAFT_PREFIX JOB_DRAFT "-"
#define REMOVED_PREFIX DRAFT_PREFIX "removed-"
#define TURN_FOLDER "%s/publishing"

/* A turn takes a few renames and syncs. */
enum { TURN_SECONDS = 10, MAX_WAIT_SECONDS = 120, PAUSE_MICROSECONDS = 50000, MAX_FAILURES = 3 };

static uint64_t random_number(void)
{
    uint64_t number = 0;
    (void)!getrandom(&number, sizeof number, GRND_NONBLOCK);
    return number ^ (uint64_t)clock_wall_ns();
}

static char *node_prefix(void)
{
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    return format_text(DRAFT_PREFIX "%016" PRIx64 "-", hash_text(clock_identity(), host));
}

char *new_draft_name(void)
{
    SCOPED char *prefix = node_prefix();
    return format_text("%s%016" PRIx64, prefix, random_number());
}

char *draft_folder_for(const struct finishing *finishing)
{
    const char *name = finishing->own ? JOB_DRAFT : finishing->draft_name;
    return format_text("%s/%s/%s", finishing->folder, name, name);
}

static char *parent_of(const char *path)
{
    return format_text("%.*s", (int)(strrchr(path, '/') - path), path);
}

/* By way of another name, so that its finisher can never publish a part of it. */
static void discard(const char *folder, const char *path)
{
    SCOPED char *removed = format_text("%s/" REMOVED_PREFIX "%016" PRIx64, folder, random_number());
    if (rename(path, removed) == 0)
        remove_tree(removed);
    else if (errno == ENOSPC || errno == EDQUOT)
        remove_tree(path);
}

void remove_draft(const struct finishing *finishing, const char *draft_folder)
{
    SCOPED char *outer = parent_of(draft_folder);
    discard(finishing->folder, draft_folder);
    rmdir(outer);
}

static bool is_abandoned(const struct finishing *finishing, const char *name)
{
    SCOPED char *prefix = node_prefix();
    if (!strcmp(name, JOB_DRAFT))
        return !finishing->job_may_live;
    return has_prefix(name, REMOVED_PREFIX) ||
           (finishing->alone_on_node && has_prefix(name, prefix));
}

/* NULL means all of them. */
static void remove_drafts(const char *folder, const struct finishing *abandoned_for)
{
    struct names entries = {0};
    list_folder(folder, &entries);
    for (uint32_t i = 0; i < entries.list.count; i++) {
        const char *name = names_text(&entries, i);
        SCOPED char *path = format_text("%s/%s", folder, name);
        if ((!strcmp(name, JOB_DRAFT) || has_prefix(name, DRAFT_PREFIX)) &&
            (!abandoned_for || is_abandoned(abandoned_for, name)))
            discard(folder, path);
    }
    names_free(&entries);
}

void remove_abandoned_drafts(const struct finishing *finishing)
{
    remove_drafts(finishing->folder, finishing);
}

/* The name of the draft whose turn it is, or NULL. */
static char *holder_of(const char *turn_folder)
{
    struct names entries = {0};
    list_folder(turn_folder, &entries);
    char *name = entries.list.count ? copy_text(names_text(&entries, 0)) : NULL;
    names_free(&entries);
    return name;
}

void remove_all_drafts(const char *folder)
{
    remove_drafts(folder, NULL);
    SCOPED char *turn_folder = format_text(TURN_FOLDER, folder), *holder = holder_of(turn_folder);
    SCOPED char *draft = holder ? format_text("%s/%s", turn_folder, holder) : NULL;
    if (draft && results_are_moved(draft))
        discard(folder, draft);
    rmdir(turn_folder);
}

/* `own_path` is the name that this finisher's draft has in a turn. */
static bool complete_turn_of(const char *folder, const char *holder, const char *own_path)
{
    SCOPED char *path = format_text(TURN_FOLDER "/%s", folder, holder);
    if (rename(path, own_path) != 0)
        return errno == ENOENT;
    if (results_move(own_path, folder) == MOVE_FAILED)
        return false;
    discard(folder, own_path);
    return true;
}

char *take_turn(const struct finishing *finishing, const char *draft_folder)
{
    const char *folder = finishing->folder;
    SCOPED char *outer = parent_of(draft_folder), *turn_folder = format_text(TURN_FOLDER, folder),
                *own_path = format_text("%s/%s", turn_folder, basename(draft_folder)),
                *awaited = NULL;
    int64_t begin_ns = clock_monotonic_ns(), awaited_since_ns = 0;
    /* File systems differ in the errno for a folder that is in the way, so any failure counts. */
    for (int failures = 0; rename(outer, turn_folder) != 0; usleep(PAUSE_MICROSECONDS)) {
        int cause = errno;
        int64_t now_ns = clock_monotonic_ns();
        SCOPED char *holder = holder_of(turn_folder);
        failures = holder ? 0 : failures + 1;
        if (cause == ENOENT || failures == MAX_FAILURES ||
            now_ns - begin_ns > MAX_WAIT_SECONDS * NS_PER_SECOND) {
            errno = cause;
            return NULL;
        }
        if (!holder) {
            rmdir(turn_folder);
            continue;
        }
        if (!awaited || strcmp(awaited, holder) != 0) {
            free(awaited);
            awaited = copy_text(holder);
            awaited_since_ns = now_ns;
        }
        if ((is_abandoned(finishing, holder) ||
             now_ns - awaited_since_ns > TURN_SECONDS * NS_PER_SECOND) &&
            !complete_turn_of(folder, holder, own_path))
            return NULL;
    }
    return copy_text(own_path);
}
