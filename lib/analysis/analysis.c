/* Runs the steps. */
#include "analysis/dependencies.h"
#include "analysis/polling.h"
#include "analysis/replay.h"
#include "workers/sums.h"
#include "workers/workers.h"

const struct wait_name wait_names[WAIT_KIND_COUNT] = {
    [WAIT_NONE] = {"none", "no wait"},
    [WAIT_LATE_SENDER] = {"late_sender", "late sender"},
    [WAIT_LATE_RECEIVER] = {"late_receiver", "late receiver"},
    [WAIT_BARRIER] = {"barrier", "barrier"},
    [WAIT_ALL_TO_ALL] = {"all_to_all", "all-to-all"},
    [WAIT_LATE_ROOT] = {"late_root", "late root"},
    [WAIT_EARLY_ROOT] = {"early_root", "early root"},
    [WAIT_SCAN] = {"scan", "scan"},
    [WAIT_ONE_SIDED] = {"one_sided", "one-sided"},
    [WAIT_FILE] = {"file", "collective I/O"},
    [WAIT_FINALIZE] = {"finalize", "idle at the end"},
    [WAIT_UNCLASSIFIED] = {"unclassified", "unclassified"},
};

static void divide_ranks(struct analysis *analysis)
{
    const struct trace *trace = analysis->trace;
    uint32_t *ends = block_ends(trace);
    analysis->own_ranks = own_ranks_of(trace);
    analysis->own_threads = threads_of_ranks(trace, analysis->own_ranks);
    analysis->addresses = allocate(worker_count(), sizeof *analysis->addresses);
    for (uint32_t worker = 0; worker < worker_count(); worker++)
        analysis->addresses[worker] =
            first_call(threads_of_ranks(trace, (struct index_range){0, ends[worker]}).end);
    free(ends);
}

void share_thread_facts(struct analysis *analysis)
{
    struct trace *trace = analysis->trace;
    struct index_range own = analysis->own_threads;
    share_parts(trace->threads.items, trace->threads.count, sizeof *trace->threads.items, own.first,
                own.end);
    share_parts(analysis->threads, trace->threads.count, sizeof *analysis->threads, own.first,
                own.end);
    for (size_t i = 0; i < trace->threads.count; i++)
        analysis->threads[i].moments.all = analysis->moments;
}

#define COPY_OF(value) memcpy(allocate(1, sizeof(value)), &(value), sizeof(value))

static struct wait_inquiry start_inquiry(struct trace *trace,
                                         const struct analysis_options *options)
{
    struct analysis *analysis = allocate(1, sizeof *analysis);
    *analysis =
        (struct analysis){trace,
                          *options,
                          .call_site_numbers = MEMO_OF(uint32_t),
                          .threads = allocate(trace->threads.count, sizeof *analysis->threads),
                          .edges = allocate(trace->ranks.count, sizeof *analysis->edges),
                          .calls = COPY_OF(LIST_OF(struct traced_call)),
                          .moments = COPY_OF(LIST_OF(struct moment))};
    divide_ranks(analysis);
    analysis->sends = COPY_OF(ANALYSIS_MAIL(analysis, struct end, END_KEY_WORDS));
    struct sorted_list events = replay_list();
    analysis->events = COPY_OF(events);
    analysis->receives = COPY_OF(*analysis->sends);
    return (struct wait_inquiry){analysis,
                                 .parts = ANALYSIS_MAIL(analysis, struct end, KEY_ORDER),
                                 .epochs = LIST_OF(struct epoch),
                                 .spins = LIST_OF(struct spin),
                                 .loop_scores = MAP_OF(struct call_site, int64_t),
                                 .series_limits = MAP_OF(uint32_t, int64_t[2]),
                                 .unsynchronised = MAP_OF(struct call_site, char),
                                 .eager_limits = allocate(trace->ranks.count, sizeof(uint16_t[2])),
                                 .dependencies = ANALYSIS_MAIL(analysis, struct dependency, 1),
                                 .candidates = candidate_mail(analysis),
                                 .partners = partner_mail(analysis)};
}

static void end_inquiry(struct wait_inquiry *inquiry)
{
    sorted_free(&inquiry->parts);
    list_free(&inquiry->epochs);
    list_free(&inquiry->spins);
    map_free(&inquiry->loop_scores);
    map_free(&inquiry->series_limits);
    map_free(&inquiry->unsynchronised);
    free(inquiry->eager_limits);
}

static void add_caveats(void *total, const void *part)
{
    struct caveats *sum = total;
    const struct caveats *more = part;
    sum->messages += more->messages;
    sum->corrected_messages += more->corrected_messages;
    RAISE(sum->largest_reversal_ns, more->largest_reversal_ns);
    sum->unpaired += more->unpaired;
    sum->ambiguous += more->ambiguous;
    sum->unmatched += more->unmatched;
    sum->lost += more->lost;
    sum->bare_calls += more->bare_calls;
    sum->unfinished_calls += more->unfinished_calls;
    sum->dropped_calls += more->dropped_calls;
    sum->dropped_pairs += more->dropped_pairs;
    sum->listeners += more->listeners;
    add_saturating(&sum->between_polls_ns, more->between_polls_ns);
    add_saturating(&sum->work_or_sleep_ns, more->work_or_sleep_ns);
    sum->untraced_ranks += more->untraced_ranks;
}

static void find_all_waits(struct wait_inquiry *inquiry)
{
    struct analysis *analysis = inquiry->analysis;
    find_one_sided_dependencies(inquiry);
    find_waits(inquiry);
    find_stalls(inquiry);
    doubt_spins(inquiry);
    find_edges(analysis);
    find_listeners(analysis);
    find_functions(analysis);
    find_thread_waits(analysis);
    share_thread_facts(analysis);
}

/* Regions are cut to the selection as they are read, so that must be done by the new clocks. */
static bool load_aligned(struct wait_inquiry *inquiry, struct error *error)
{
    struct trace *trace = inquiry->analysis->trace;
    struct analysis_options options = inquiry->analysis->options;
    bool is_cut = options.selection.from_ns != INT64_MIN || options.selection.to_ns != INT64_MAX;
    if (!load_ranks(inquiry, error))
        return false;
    if (!has_several_clocks(trace) || !align_clocks(inquiry) || !is_cut || options.without_waits ||
        options.with_events || !workers_end_round(inquiry->analysis->scopes.count > 1))
        return true;
    struct caveats with_clocks = inquiry->loaded;
    end_inquiry(inquiry);
    analysis_free(inquiry->analysis);
    *inquiry = start_inquiry(trace, &options);
    bool loaded = load_ranks(inquiry, error);
    inquiry->loaded = with_clocks;
    return loaded;
}

struct analysis *analysis_run(struct trace *trace, const struct analysis_options *options,
                              struct error *error)
{
    if (trace->threads.count > MAX_THREADS) {
        fail(error, "%s has more than %d threads", trace->path, MAX_THREADS);
        return NULL;
    }
    struct wait_inquiry inquiry = start_inquiry(trace, options);
    bool loaded = load_aligned(&inquiry, error);
    struct analysis *analysis = inquiry.analysis;
    if (!loaded) {
        end_inquiry(&inquiry);
        analysis_free(analysis);
        return NULL;
    }
    pair_ends(&inquiry);
    sorted_free(&inquiry.parts);
    if (!options->with_messages) {
        sorted_free(analysis->sends);
        sorted_free(analysis->receives);
    }
    if (!options->without_waits)
        find_all_waits(&inquiry);
    end_inquiry(&inquiry);
    sum_everywhere(&analysis->caveats, 1, sizeof analysis->caveats, add_caveats);
    if (!has_several_clocks(trace))
        analysis->caveats.clock_error_ns = analysis->caveats.largest_reversal_ns;
    return analysis;
}

void analysis_free(struct analysis *analysis)
{
    if (!analysis)
        return;
    list_free(analysis->calls);
    list_free(analysis->moments);
    sorted_free(analysis->sends);
    sorted_free(analysis->receives);
    sorted_free(analysis->events);
    void *blocks[] = {analysis->events,  analysis->calls,    analysis->moments,
                      analysis->sends,   analysis->receives, analysis->addresses,
                      analysis->threads, analysis->edges,    analysis->functions};
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        free(blocks[i]);
    memo_free(&analysis->call_site_numbers);
    ARRAY_FREE(&analysis->call_sites);
    ARRAY_FREE(&analysis->scoped_sites);
    ARRAY_FREE(&analysis->scopes);
    free(analysis);
}

const struct caveats *analysis_caveats(const struct analysis *analysis)
{
    return &analysis->caveats;
}
