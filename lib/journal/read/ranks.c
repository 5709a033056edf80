#include "journal/read/versions.h"
#include "journal/store/node.h"

enum { SPARSE_JOB_RANKS = 16384, MAX_RANKS_PER_JOURNAL = 256 };

const struct journal_version *version_in(const char *folder)
{
    return list_nodes(folder, false)->nodes.count ? &version2 : &version1;
}

static int by_number(const void *a, const void *b)
{
    return ORDER(*(const uint32_t *)a, *(const uint32_t *)b);
}

bool journal_list(const char *folder, struct journal_ranks *ranks, struct error *error)
{
    list_nodes(folder, true);
    bool listed = version_in(folder)->list(folder, ranks, error);
    ARRAY_SORT(&ranks->list, by_number);
    return listed;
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

bool journal_is_vacant(const char *run_folder, uint32_t rank)
{
    SCOPED char *folder = journal_folder_in(run_folder);
    return !node_of_rank(list_nodes(folder, true), rank) && journal_folder_exists(run_folder);
}

bool journal_exists(const char *folder, uint32_t rank)
{
    return version_in(folder)->exists(folder, rank);
}

bool journal_is_starting(const char *folder, uint32_t rank)
{
    return version_in(folder)->is_starting(folder, rank);
}

char *journal_node(const char *folder, uint32_t rank)
{
    if (!folder)
        return own_node_name();
    const char *node = node_of_rank(list_nodes(folder, false), rank);
    return node ? copy_text(node) : NULL;
}
