/* The journal folder as a whole: which ranks are in it, and which of them still run. */
#include "journal/read/reader.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

enum { SPARSE_JOB_RANKS = 16384, MAX_RANKS_PER_JOURNAL = 256 };

bool journal_is_alive(const char *folder, uint32_t rank)
{
    char *path = format_text(SPOOL_FILE, folder, rank);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    free(path);
    struct flock lock = {.l_type = F_RDLCK};
    bool alive = fd >= 0 && fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    if (fd >= 0)
        close(fd);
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
    for (const struct dirent *entry; (entry = readdir(entries));) {
        char *rest;
        unsigned long rank = strtoul(entry->d_name, &rest, 10);
        bool plain = isdigit((unsigned char)entry->d_name[0]) &&
                     (entry->d_name[0] != '0' || rest == entry->d_name + 1);
        if (plain && rank < MAX_RANKS && !strcmp(rest, ".definitions"))
            *ARRAY_PUSH(&ranks->list) = rank;
    }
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

void journal_remove_rings(const char *ring_folder, uint32_t rank)
{
    bool removed = true;
    for (uint32_t index = 0; removed; index++) {
        char *path = format_text(RING_FILE, ring_folder, rank, index);
        removed = unlink(path) == 0;
        free(path);
    }
    rmdir(ring_folder);
}
