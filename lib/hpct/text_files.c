#include "hpct/text_files.h"

#include "base/draft.h"
#include "base/names.h"
#include "base/safe_text.h"
#include "groups/groups.h"
#include "profile/reader.h"
#include "profile/totals.h"
#include "run/folder.h"

#include <inttypes.h>

#define RULE "-----------------------------------------------------------------\n"
enum { TOP_SITES = 50 };

typedef ARRAY(struct profile_rank) task_list;

/* What one pass over all ranks yields. */
struct overview {
    const struct profile_job *job;
    struct totals functions, sites;
    struct names hosts;
    struct call_groups by_site;    /* HPCT knows no paths */
    task_list tasks, sorted_tasks; /* without rows, and without absent ranks */
};

static void print_name(struct draft *file, int width, const char *name)
{
    SCOPED char *printable = printable_text(name);
    draft_print(file, "%-*s", width, printable);
}

static total_list calls_of(const struct profile_rank *rank, unsigned grouping,
                           const struct profile_job *job)
{
    struct totals totals = TOTALS(grouping);
    totals_add(&totals, rank);
    total_list list = totals_list(&totals, ROW_CALL, ORDER_BY_NAME, job);
    map_free(&totals.map);
    return list;
}

static void print_routines(struct draft *file, const struct profile_rank *rank,
                           const struct profile_job *job)
{
    static const char *const endings[] = {
        [ENDING_FINALIZED] = "",
        [ENDING_CUT_SHORT] = " (it ended without MPI_Finalize)",
        [ENDING_ABSENT] = " (it left no data)",
    };
    draft_print(file, "Data for MPI rank %" PRIu32 " of %" PRIu32 ":%s%s\n", rank->rank,
                job->rank_count, endings[rank->ending],
                rank->rank ? "" : " (the calls of all tasks are further down)");
    draft_print(file,
                RULE "MPI Routine                  #calls     avg. bytes      time(sec)\n" RULE);
    total_list functions = calls_of(rank, BY_FUNCTION, job);
    ARRAY_EACH (function, &functions) {
        print_name(file, 22, total_name(function, job));
        draft_print(file, " %12" PRIu64 "    %11.1f   %12.3f\n", function->calls,
                    average_bytes(function), in_seconds(function->ns));
    }
    ARRAY_FREE(&functions);
    draft_print(file, RULE "total communication time = %.3f seconds.\n", in_seconds(rank->mpi_ns));
    draft_print(file, "total elapsed time       = %.3f seconds.\n", in_seconds(rank->elapsed_ns));
}

static void print_sizes(struct draft *file, const struct profile_rank *rank,
                        const struct profile_job *job)
{
    draft_print(file, "\n" RULE "Message size distributions:\n\n");
    total_list bins = calls_of(rank, BY_FUNCTION | BY_BIN, job);
    const struct total *previous = NULL;
    ARRAY_EACH (bin, &bins) {
        /* Calls without a size get a line where others have one, so that the lines add up. */
        bool more_follow =
            bin + 1 < bins.items + bins.count && bin[1].key.function == bin->key.function;
        if (!bin->calls || (bin->key.bin == PROFILE_NO_SIZE && !bin->bytes && !more_follow))
            continue;
        if (!previous || previous->key.function != bin->key.function) {
            draft_print(file, "%s", previous ? "\n" : "");
            print_name(file, 22, total_name(bin, job));
            draft_print(file, "    #calls    avg. bytes      time(sec)\n");
        }
        draft_print(file, "%20s%12" PRIu64 "   %11.1f   %12.3f\n", "", bin->calls,
                    average_bytes(bin), in_seconds(bin->ns));
        previous = bin;
    }
    draft_print(file, "%s", previous ? "\n" : "");
    ARRAY_FREE(&bins);
}

static void print_site(struct draft *file, const struct frame *site)
{
    draft_print(file, "  ");
    print_name(file, 0, *site->file ? site->file : "?");
    if (site->line)
        draft_print(file, ":%" PRIu32, site->line);
    if (site->last_line)
        draft_print(file, "-%" PRIu32, site->last_line);
    draft_print(file, "%s", *site->function ? " in " : "");
    print_name(file, 0, site->function);
}

/* Each row starts with a word of its own, so that no script takes it for one of rank 0's. */
static void print_job_table(struct draft *file, const struct totals *totals,
                            const struct profile_job *job)
{
    bool of_sites = totals->grouping & BY_SITE;
    draft_print(file, "%s\n\n     %-22s %12s %13s %14s %7s%s\n",
                of_sites ? "Top call sites of all tasks:" : "Calls of all tasks:", "routine",
                "calls", "bytes/call", "seconds", "tasks", of_sites ? "  call site" : "");
    total_list list = totals_list(totals, ROW_CALL, ORDER_BY_TIME, job);
    ARRAY_EACH (total, &list) {
        if (of_sites && total == list.items + TOP_SITES) {
            draft_print(file, "and %zu more, which `mpitrace summary --top 0` lists\n",
                        list.count - TOP_SITES);
            break;
        }
        draft_print(file, "%-5s", of_sites ? "site" : "all");
        print_name(file, 22, total_name(total, job));
        draft_print(file, " %12" PRIu64 " %13.1f %14.6f %7" PRIu32, total->calls,
                    average_bytes(total), in_seconds(total->ns), total->ranks);
        if (of_sites)
            print_site(file, &job->sites.items[total->key.site]);
        draft_print(file, "\n");
    }
    draft_print(file, "\n");
    ARRAY_FREE(&list);
}

static void print_tasks(struct draft *file, const task_list *tasks)
{
    draft_print(file, "taskid  %-20s %14s %17s\n", "host", "elapsed(sec)", "total_comm(sec)");
    ARRAY_EACH (task, tasks)
        draft_print(file, "%6" PRIu32 "  %-20s %14.3f %17.3f\n", task->rank, task->host,
                    in_seconds(task->elapsed_ns), in_seconds(task->mpi_ns));
}

static const struct profile_rank *notable_task(const struct overview *overview, int which)
{
    size_t count = overview->sorted_tasks.count;
    return count ? &overview->sorted_tasks.items[notable_index(which, count)] : NULL;
}

/* The additions come first, so that the sorted tasks end the file, as in HPCT's. */
static void print_overview(struct draft *file, const struct overview *overview)
{
    draft_print(file, RULE);
    print_job_table(file, &overview->functions, overview->job);
    print_job_table(file, &overview->sites, overview->job);
    ARRAY_EACH (note, &overview->job->notes) {
        draft_print(file, "Note: ");
        print_name(file, 0, *note);
        draft_print(file, "\n\n");
    }
    draft_print(file, RULE "\nCommunication summary for all tasks:\n\n");
    static const char *const words[] = {"minimum", "median ", "maximum"};
    for (int which = 0; which < NOTABLE_RANKS; which++) {
        const struct profile_rank *task = notable_task(overview, which);
        if (task)
            draft_print(file, "  %s communication time = %.3f sec for task %" PRIu32 "\n",
                        words[which], in_seconds(task->mpi_ns), task->rank);
    }
    draft_print(file, "\n");
    print_tasks(file, &overview->tasks);
    draft_print(file, "\nMPI tasks sorted by communication time:\n");
    print_tasks(file, &overview->sorted_tasks);
}

/* One word, so that the columns after it stay where scripts look for them. */
static const char *host_column(struct names *hosts, const char *host)
{
    SCOPED char *word = printable_text(*host ? host : "-");
    for (char *blank = word; (blank = strchr(blank, ' '));)
        *blank = '_';
    uint32_t index = names_add_text(hosts, word);
    return names_text(hosts, index);
}

static void add_by_site(struct overview *overview, const struct profile_rank *rank)
{
    struct profile_rank merged = {.rank = rank->rank};
    ARRAY_EACH (row, &rank->rows) {
        struct profile_row *copy = ARRAY_PUSH(&merged.rows);
        *copy = *row;
        copy->site = group_of(&overview->by_site, row->site);
    }
    totals_add(&overview->sites, &merged);
    ARRAY_FREE(&merged.rows);
}

static bool survey(struct profile_reader *reader, struct overview *overview, struct error *error)
{
    for (uint32_t i = 0; i < overview->job->rank_count; i++) {
        const struct profile_rank *rank = profile_read_rank(reader, i, error);
        if (!rank)
            return false;
        if (rank->ending == ENDING_ABSENT)
            continue;
        totals_add(&overview->functions, rank);
        add_by_site(overview, rank);
        struct profile_rank task = {.rank = i,
                                    .host = host_column(&overview->hosts, rank->host),
                                    .elapsed_ns = rank->elapsed_ns,
                                    .mpi_ns = rank->mpi_ns};
        *ARRAY_PUSH(&overview->tasks) = task;
        *ARRAY_PUSH(&overview->sorted_tasks) = task;
    }
    ARRAY_SORT(&overview->sorted_tasks, compare_mpi_time);
    return true;
}

static bool is_notable(const struct overview *overview, uint32_t rank)
{
    for (int which = 0; which < NOTABLE_RANKS; which++) {
        const struct profile_rank *task = notable_task(overview, which);
        if (task && task->rank == rank)
            return true;
    }
    return rank == 0;
}

static bool write_text(const char *folder, const struct profile_rank *rank,
                       const struct overview *overview, struct error *error)
{
    SCOPED char *path = format_text("%s/" PROFILE_TEXT_PREFIX "%" PRIu32, folder, rank->rank);
    struct draft file;
    draft_begin(&file, path);
    print_routines(&file, rank, overview->job);
    print_sizes(&file, rank, overview->job);
    if (rank->rank == 0)
        print_overview(&file, overview);
    return draft_finish(&file, error);
}

static struct profile_reader *profile_open_in(const char *folder, struct error *error)
{
    SCOPED char *path = format_text("%s/" PROFILE_FILE, folder);
    return profile_open(path, error);
}

bool profile_write_texts(const char *folder, bool (*also_wanted)(uint32_t rank, void *context),
                         void *context, struct error *error)
{
    struct profile_reader *reader = profile_open_in(folder, error);
    if (!reader)
        return false;
    struct overview overview = {.job = profile_job(reader),
                                .functions = TOTALS(BY_FUNCTION),
                                .sites = TOTALS(BY_FUNCTION | BY_SITE)};
    overview.by_site = groups_make(overview.job->sites.items, overview.job->sites.count,
                                   &overview.job->links, &(struct grouping){.by = GROUP_BY_SITE});
    bool done = survey(reader, &overview, error);
    for (uint32_t i = 0; done && i < overview.job->rank_count; i++) {
        if (is_notable(&overview, i) || (also_wanted && also_wanted(i, context))) {
            const struct profile_rank *rank = profile_read_rank(reader, i, error);
            done = rank && write_text(folder, rank, &overview, error);
        }
    }
    map_free(&overview.functions.map);
    map_free(&overview.sites.map);
    groups_free(&overview.by_site);
    names_free(&overview.hosts);
    ARRAY_FREE(&overview.tasks);
    ARRAY_FREE(&overview.sorted_tasks);
    profile_release(reader);
    return done;
}

static int by_rank(const void *a, const void *b)
{
    return ORDER(((const struct profile_peer *)a)->rank, ((const struct profile_peer *)b)->rank);
}

static void print_peers(struct draft *file, const struct profile_rank *rank)
{
    ARRAY(struct profile_peer) peers = {0};
    ARRAY_EACH (peer, &rank->peers)
        *ARRAY_PUSH(&peers) = *peer;
    ARRAY_SORT(&peers, by_rank);
    ARRAY_EACH (peer, &peers) {
        if (peer + 1 < peers.items + peers.count && peer[1].rank == peer->rank) {
            peer[1].messages += peer->messages;
            peer[1].bytes += peer->bytes;
        } else {
            draft_print(file, "%" PRIu32 ",%" PRIu32 ",%" PRIu64 ",%" PRIu64 "\n", rank->rank,
                        peer->rank, peer->messages, peer->bytes);
        }
    }
    ARRAY_FREE(&peers);
}

bool profile_write_send_matrix(const char *folder, struct error *error)
{
    struct profile_reader *reader = profile_open_in(folder, error);
    if (!reader)
        return false;
    SCOPED char *path = format_text("%s/" SEND_MATRIX_FILE, folder);
    struct draft file;
    draft_begin(&file, path);
    draft_print(&file, "from,to,messages,bytes\n");
    for (uint32_t i = 0; i < profile_job(reader)->rank_count && !failed(&file.error); i++) {
        const struct profile_rank *rank = profile_read_rank(reader, i, &file.error);
        if (rank)
            print_peers(&file, rank);
    }
    profile_release(reader);
    return draft_finish(&file, error);
}
