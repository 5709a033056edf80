#include "journal/store/folder.h"

#include "base/files.h"
#include "journal/store/disk.h"
#include "journal/store/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define LIVE_FOLDER "%s/journal"
#define RETIRED_FOLDER "%s/.spent-journal"

enum { SPARSE_JOB_RANKS = 16384, MAX_RANKS_PER_JOURNAL = 256 };

char *journal_folder_in(const char *run_folder)
{
    return format_text(LIVE_FOLDER, run_folder);
}

bool journal_folder_exists(const char *run_folder)
{
    SCOPED char *folder = journal_folder_in(run_folder);
    return access(folder, F_OK) == 0;
}

bool journal_folder_make(const char *run_folder)
{
    SCOPED char *folder = journal_folder_in(run_folder);
    return mkdir(folder, 0777) == 0;
}

bool journal_folder_retire(const char *run_folder)
{
    SCOPED char *folder = journal_folder_in(run_folder),
                *retired = format_text(RETIRED_FOLDER, run_folder);
    return rename(folder, retired) == 0 || errno == ENOENT;
}

void journal_remove_retired_rank(const char *run_folder, uint32_t rank)
{
    SCOPED char *retired = format_text(RETIRED_FOLDER, run_folder);
    store_remove((struct journal_file){retired, FILE_SPOOL, rank, 0});
}

void journal_remove_retired_folder(const char *run_folder)
{
    SCOPED char *retired = format_text(RETIRED_FOLDER, run_folder);
    remove_tree(retired);
}

bool journal_claim_first_word(const char *run_folder)
{
    /* No allocation, since a signal handler may get here by way of exit(). */
    static char path[PATH_MAX];
    snprintf(path, sizeof path, LIVE_FOLDER "/told", run_folder);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd >= 0)
        close(fd);
    return fd >= 0;
}

bool journal_is_vacant(const char *run_folder, uint32_t rank)
{
    SCOPED char *folder = journal_folder_in(run_folder);
    bool taken = store_size((struct journal_file){folder, FILE_SPOOL, rank, 0}) >= 0;
    return !taken && journal_folder_exists(run_folder);
}

bool journal_exists(const char *folder, uint32_t rank)
{
    return store_size((struct journal_file){folder, FILE_DEFINITIONS, rank, 0}) >= 0 ||
           errno != ENOENT ||
           store_size((struct journal_file){folder, FILE_SPOOL, rank, 0}) >
               (off_t)sizeof(struct file_mark);
}

bool journal_is_alive(const char *folder, uint32_t rank)
{
    int fd = store_open_to_read((struct journal_file){folder, FILE_SPOOL, rank, 0});
    struct flock lock = {.l_type = F_RDLCK};
    bool alive = fd >= 0 && fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close_if_open(&fd);
    return alive;
}

static int by_number(const void *a, const void *b)
{
    return ORDER(*(const uint32_t *)a, *(const uint32_t *)b);
}

bool journal_list(const char *folder, struct journal_ranks *ranks, struct error *error)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return fail(error, "cannot read %s: %m", folder);
    uint32_t rank;
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (store_names_definitions(entry->d_name, &rank))
            *ARRAY_PUSH(&ranks->list) = rank;
    closedir(entries);
    ARRAY_SORT(&ranks->list, by_number);
    return true;
}

bool journal_check_job(const char *folder, const struct journal_ranks *ranks, uint32_t world_size,
                       struct error *error)
{
    size_t count = ranks->list.count;
    uint32_t last = ranks->list.items[count - 1];
    if (last >= world_size)
        return fail(error, "%s holds a journal of rank %u, but the job had %u ranks", folder, last,
                    world_size);
    if (world_size > SPARSE_JOB_RANKS && world_size / MAX_RANKS_PER_JOURNAL > count)
        return fail(error,
                    "%s holds the journals of only %zu of %u ranks; past %d ranks, at least one in "
                    "%d must have one",
                    folder, count, world_size, SPARSE_JOB_RANKS, MAX_RANKS_PER_JOURNAL);
    return true;
}

char *journal_make_ring_folder(const char *parent)
{
    char *absolute = make_folders(parent) ? realpath(parent, NULL) : NULL;
    if (!absolute)
        return NULL;
    char *folder = format_text("%s/mpitrace-rings-XXXXXX", absolute);
    bool safe = disk_is_safe_to_map(absolute);
    free(absolute);
    errno = ENODEV;
    if (safe && mkdtemp(folder))
        return folder;
    free(folder);
    return NULL;
}

void journal_remove_rings(const char *ring_folder, uint32_t rank)
{
    struct journal_file ring = {ring_folder, FILE_RING, rank, 0};
    while (store_remove(ring))
        ring.index++;
    rmdir(ring_folder);
}
