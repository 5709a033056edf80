#include "mpi/job.h"

#include "base/installation.h"
#include "base/safe_text.h"
#include "hpct/ignored_settings.h"
#include "hpct/text_files.h"
#include "journal/store/disk.h"
#include "journal/store/folder.h"
#include "journal/store/node.h"
#include "mpi/alignment.h"
#include "mpi/roll_call.h"
#include "run/links.h"
#include "run/new_folder.h"

#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>

#define DEFAULT_MAX_BYTES (UINT64_C(100) << 30)

static void complain(const char *problem)
{
    say("%s; using the default", problem);
}

static void broadcast(const struct job *job, struct buffer *bytes)
{
    if (job->comm == MPI_COMM_NULL)
        return;
    int size = (int)bytes->size;
    PMPI_Bcast(&size, 1, MPI_INT, 0, job->comm);
    bytes->bytes = reallocate(bytes->bytes, size, 1);
    bytes->size = bytes->capacity = size;
    PMPI_Bcast(bytes->bytes, size, MPI_BYTE, 0, job->comm);
}

static void decode_settings(const struct buffer *encoded, bool aloud)
{
    struct cursor cursor = cursor_on(encoded->bytes, encoded->size);
    settings_decode(&recorder.settings, &cursor, aloud ? complain : NULL);
    if (aloud)
        settings_name_ignored();
}

/* Rank 0's values hold for the job, since launchers do not always forward the environment. */
static void agree_on_settings(struct job *job, struct buffer *encoded)
{
    settings_encode_environment(encoded);
    decode_settings(encoded, false);
    if (recorder.settings.standalone == YES)
        return;
    job->comm = roll_call();
    broadcast(job, encoded);
    decode_settings(encoded, false);
}

/* Returns the job's disk budget. */
static uint64_t agree_on_folder(struct job *job, bool spawned)
{
    const struct settings *settings = &recorder.settings;
    struct buffer decision = {0};
    if (job->rank == 0 || job->comm == MPI_COMM_NULL) {
        struct error error = {0};
        struct run_folder made = job->comm == MPI_COMM_NULL
                                     ? meet_in_run_folder(settings->dir, job->rank, &error)
                                     : make_run_folder(settings->dir, &error);
        if (!made.path) {
            say("%s; the program runs untraced (set TRACE_DIR)", error.text);
            if (!spawned)
                link_no_run(settings->dir, PROFILE_TEXT_PREFIX);
        } else if (made.is_new && !spawned) {
            link_latest_run(made.path);
            unlink_text_profiles(made.path);
        }
        job->made_folder = made.is_new;
        job->meeting_link = made.meeting_link;
        uint64_t quarter = made.path ? disk_room(made.path) / 4 : 0;
        buffer_put_number(&decision, settings->max_bytes           ? settings->max_bytes
                                     : quarter < DEFAULT_MAX_BYTES ? quarter
                                                                   : DEFAULT_MAX_BYTES);
        buffer_put_text(&decision, made.path ? made.path : "");
        free(made.path);
    }
    broadcast(job, &decision);
    struct cursor cursor = cursor_on(decision.bytes, decision.size);
    uint64_t budget_bytes = cursor_number(&cursor);
    const char *path = cursor_text(&cursor);
    if (path[0]) {
        job->folder = copy_text(path);
        job->shown_folder = shell_word(settings->dir ? path : basename(path));
    }
    buffer_free(&decision);
    return budget_bytes;
}

static struct journal_options journal_options_for(const struct job *job, uint64_t budget_bytes)
{
    const struct settings *settings = &recorder.settings;
    struct journal_options options = {.keeper = {installed_program("mpitrace-keeper"),
                                                 journal_folder_in(job->folder), own_node_name()},
                                      .rank = job->rank,
                                      .ring_bytes = settings_ring_bytes(settings),
                                      .keep_last = settings->keep_last == YES,
                                      .only_slow_steps = settings_keep_only_slow_steps(settings),
                                      .threads_before_init = recorder.threads_before_init};
    if (settings->sample_rate && settings_trace_rank(settings, job->rank))
        options.sample_period_ns = NS_PER_SECOND / settings->sample_rate;
    for (uint32_t rank = 0; rank < job->size; rank++)
        options.traced_ranks += settings_trace_rank(settings, rank);
    /* Ranks that are only profiled write little: they share an eighth of the budget. */
    uint64_t untraced = job->size - options.traced_ranks,
             for_untraced = untraced ? budget_bytes / 8 : 0;
    options.traced_ranks = options.traced_ranks ? options.traced_ranks : 1;
    options.share_bytes = settings_trace_rank(settings, job->rank)
                              ? (budget_bytes - for_untraced) / options.traced_ranks
                              : for_untraced / (untraced ? untraced : 1);
    if (options.share_bytes < LEAST_SHARE_BYTES && settings->max_bytes)
        recorder_note(NOTE(NOTE_BUDGET_TOO_SMALL, LEAST_SHARE_BYTES >> 10));
    if (options.share_bytes < LEAST_SHARE_BYTES)
        options.share_bytes = LEAST_SHARE_BYTES;
    /* No single file gets more than two thirds of a share. */
    struct rlimit file_size;
    options.share_is_file_limit = getrlimit(RLIMIT_FSIZE, &file_size) == 0 &&
                                  file_size.rlim_cur < options.share_bytes / 3 * 2;
    if (options.share_is_file_limit)
        options.share_bytes = file_size.rlim_cur / 2 * 3;
    return options;
}

static struct journal_writer *open_journal(const struct job *job, uint64_t budget_bytes)
{
    const struct settings *settings = &recorder.settings;
    struct journal_options options = journal_options_for(job, budget_bytes);
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    bool all = settings->output_all_ranks == YES || settings->save_all_tasks == YES;
    SCOPED char *text_ranks =
        all ? format_text("0-%u", job->size - 1) : rank_list_format(&settings->save_list, SIZE_MAX);
    int thread_level;
    PMPI_Query_thread(&thread_level);
    struct process process = {.rank = job->rank,
                              .world_size = job->size,
                              .pid = getpid(),
                              .host = host,
                              .program = program_invocation_short_name,
                              .clock_identity = clock_identity(),
                              .born = recorder.born,
                              .joined = clock_anchor(),
                              .traceback_level = settings->traceback_level,
                              .standalone = job->comm == MPI_COMM_NULL,
                              .send_pattern = settings->send_pattern == YES,
                              .threaded = thread_level == MPI_THREAD_MULTIPLE,
                              .text_ranks = text_ranks};
    struct journal_writer *journal = journal_create(&options, &process);
    journal_define(journal, define_functions(function_table, function_count));
    /* At once, since a crash would take the closing lines with it. */
    int failure = journal_keeper_failure(journal);
    if (failure && (journal_claim_first_word(options.keeper.folder, "no-keeper") ||
                    (errno != EEXIST && job->made_folder)))
        say("rank %u has no keeper (%s), so a crash would lose its calls; see man mpitrace-keeper",
            job->rank, strerror(failure));
    return journal;
}

struct journal_writer *job_join(struct job *job)
{
    int rank, size;
    MPI_Comm parent;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &size);
    PMPI_Comm_get_parent(&parent);
    *job = (struct job){.rank = rank, .size = size, .comm = MPI_COMM_NULL};
    struct buffer settings = {0};
    agree_on_settings(job, &settings);
    uint64_t budget_bytes = agree_on_folder(job, parent != MPI_COMM_NULL);
    if (job->made_folder)
        decode_settings(&settings, true);
    buffer_free(&settings);
    if (!job->folder)
        return NULL;
    if (recorder.settings.cycle_counter == NO) {
        clock_choose(false);
        recorder.born.ticks = recorder.born.ns;
    }
    struct journal_writer *journal = open_journal(job, budget_bytes);
    journal_define(journal, define_alignment(first_alignment(job)));
    return journal;
}

void job_align_clocks(struct job *job, struct journal_writer *journal)
{
    if (job->comm != MPI_COMM_NULL)
        journal_define(journal, define_alignment(next_alignment(job)));
}

void job_leave(struct job *job, struct journal_writer *journal)
{
    journal_release(journal);
    if (job->comm != MPI_COMM_NULL)
        PMPI_Comm_free(&job->comm);
}

/* MPI_Finalize waits for all ranks, so by now each has found the folder. */
void job_forget(struct job *job)
{
    if (job->meeting_link)
        unlink(job->meeting_link);
    free(job->meeting_link);
    job->meeting_link = NULL;
}
