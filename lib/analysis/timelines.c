/* Each thread's timeline: its events become calls, with each polling loop folded into one. */
#include "analysis/polling.h"
#include "analysis/postings.h"
#include "analysis/replay.h"
#include "analysis/site_table.h"
#include "trace/outline.h"
#include "workers/workers.h"

#define MAX_SCOPED_SITES ((1U << SCOPED_SITE_BITS) - 8)

/* Fewer than these, in passing, say nothing about a call site. */
enum { POLLS_OF_A_LOOP = 8 };

/* Unsuccessful polls so far. They are the call before the current one, which is as long as the
 * time inside them until the loop proves to be a wait. */
struct loop {
    bool is_running;
    uint32_t scope, depth; /* of the innermost region that holds all of it */
    uint64_t polls;
    int64_t inside_ns, idle_ns, work_ns, end_ns;
    struct call_site last, main; /* the latter has the most polls */
    uint64_t main_polls;
    bool is_unsettled; /* `main` has neither succeeded nor been polled again, nor given up */
};

struct loader {
    struct wait_inquiry *inquiry;
    struct analysis *analysis;
    struct postings postings;
    struct replay_recorder replay;
    struct site_table sites;
    bool is_selected;
    ARRAY(uint32_t) open_scopes;
    ARRAY(struct call_site) open_calls;
    bool has_records; /* the current call */
    struct end blank;
    struct list records;      /* of the same; they are handed in when its end is known */
    int64_t back_ns;          /* when the thread's last preemption ended */
    bool has_unseen_requests; /* the rank began some whose completion leaves no record */
    uint32_t rank, thread;
    struct loop loop;
    struct error *error;
};

static uint32_t current_scope(const struct loader *loader)
{
    size_t depth = loader->open_scopes.count;
    return depth ? loader->open_scopes.items[depth - 1] : OUTERMOST_SCOPE;
}

/* What a thread does inside a barrier, such as a task, is not waiting for the other threads. */
static void count_thread_waits(struct loader *loader, const struct span *span)
{
    struct analysis *analysis = loader->analysis;
    const struct trace_region *regions = analysis->trace->regions.items;
    uint32_t outer = analysis->scopes.items[current_scope(loader)].region;
    int sign = regions[span->region].awaits_threads -
               (outer != TRACE_NONE && regions[outer].awaits_threads);
    if (sign && !loader->open_calls.count)
        analysis->threads[loader->thread].awaits_threads_ns +=
            sign * selected_ns(&analysis->options.selection, span->begin_ns, span->end_ns);
}

static void leave_scope(struct loader *loader, const struct span *span)
{
    struct analysis *analysis = loader->analysis;
    uint32_t scope = current_scope(loader);
    loader->open_scopes.count--;
    if (loader->is_selected && scope != current_scope(loader)) {
        int64_t *elapsed_ns = &analysis->scopes.items[scope].elapsed_ns;
        int64_t ns = selected_ns(&analysis->options.selection, span->begin_ns, span->end_ns);
        /* load_ranks refuses a trace in which this could overflow, but only afterwards. */
        (void)__builtin_add_overflow(*elapsed_ns, ns, elapsed_ns);
    }
    if (loader->open_scopes.count < loader->loop.depth) {
        loader->loop.depth = loader->open_scopes.count;
        loader->loop.scope = current_scope(loader);
    }
}

static void note_region(struct loader *loader, int64_t ns)
{
    struct analysis *analysis = loader->analysis;
    moments_set_region(&analysis->threads[loader->thread].moments, ns,
                       analysis->scopes.items[current_scope(loader)].region);
}

static void on_sample(void *context, const struct sample *sample)
{
    struct loader *loader = context;
    if (loader->replay.is_on)
        replay_keep_sample(&loader->replay, sample);
    moments_add_sample(&loader->analysis->threads[loader->thread].moments, sample);
    if (sample->kind == SAMPLE_PREEMPTED)
        loader->back_ns = sample->end_ns;
}

/* 1 gives the thread's last call so far. */
static call_id recent_call(const struct loader *loader, int back)
{
    const struct analysis *analysis = loader->analysis;
    return first_call(loader->thread) - back +
           (call_id)(analysis->calls->count - analysis->threads[loader->thread].first_index);
}

static inline struct traced_call *last_call(const struct loader *loader)
{
    return list_change(loader->analysis->calls, loader->analysis->calls->count - 1);
}

/* Describes the last call, which has ended. */
static const struct end *blank_end(struct loader *loader)
{
    const struct analysis *analysis = loader->analysis;
    const struct traced_call *call = last_call(loader);
    struct end *end = &loader->blank;
    bool was_away = call->begin_ns < loader->back_ns && loader->back_ns <= call->end_ns;
    struct call_ref ref = {recent_call(loader, 1), call->begin_ns, call->end_ns,
                           analysis->call_sites.items[scoped_site_of(analysis, call)->call_site]};
    end->posted = ref;
    end->done = ref;
    end->away_ns = was_away ? loader->back_ns - call->begin_ns : 0;
    end->is_resumed = call->is_resumed;
    return end;
}

static void hand_in_records(struct loader *loader, const struct end *call)
{
    LIST_EACH (struct record, record, &loader->records)
        postings_add_record(&loader->postings, record, call);
    loader->records.count = 0;
}

static void begin_call(struct loader *loader, uint32_t scoped_site, int64_t begin_ns)
{
    *(struct traced_call *)list_push(loader->analysis->calls) =
        (struct traced_call){.begin_ns = begin_ns, .end_ns = begin_ns, .scoped_site = scoped_site};
    loader->has_records = false;
}

/* Ends a loop that succeeded at a time. If it was waiting, its call lasts until then, and any work
 * between its polls is taken to have come first. */
static bool end_loop_in_success(struct loader *loader, call_id id, struct call_site at,
                                int64_t success_ns)
{
    struct analysis *analysis = loader->analysis;
    struct traced_call *call = change_call(analysis, id);
    struct loop *loop = &loader->loop;
    struct polling_loop figures = {loop->polls,     loop->end_ns - call->begin_ns,
                                   loop->inside_ns, loop->idle_ns,
                                   loop->work_ns,   success_ns - loop->end_ns};
    LOWER(figures.work_ns, figures.ns - figures.inside_ns);
    LOWER(figures.idle_ns, figures.ns - figures.inside_ns - figures.work_ns);
    struct polling_verdict verdict = judge_polling(&figures, analysis->options.poll_gap_ns);
    loop->is_running = false;
    add_saturating(&analysis->caveats.between_polls_ns, verdict.asleep_ns);
    add_saturating(&analysis->caveats.work_or_sleep_ns, verdict.work_or_sleep_ns);
    if (!memcmp(&at, &loop->main, sizeof at)) {
        loop->is_unsettled = false;
        count_loop(loader->inquiry, at, false);
    }
    if (verdict.spins && verdict.waiting_ns)
        *(struct spin *)list_push(&loader->inquiry->spins) =
            (struct spin){id, loop->main, verdict.waiting_ns - loop->inside_ns};
    call->partner_unknown = verdict.may_have_waited;
    if (!verdict.waiting_ns)
        return false;
    call->begin_ns = success_ns - verdict.waiting_ns;
    call->end_ns = success_ns;
    call->scoped_site = scoped_site_for(&loader->sites, at, loop->scope);
    return true;
}

/* The current call has done something, so it ends any loop before it, and may take that over. */
static void mark_success(struct loader *loader)
{
    struct analysis *analysis = loader->analysis;
    loader->has_records = true;
    if (!loader->loop.is_running)
        return;
    const struct traced_call *call = last_call(loader);
    const struct scoped_site *scoped_site = scoped_site_of(analysis, call);
    if (scoped_site->traits & TRAIT_POLLS &&
        end_loop_in_success(loader, recent_call(loader, 2),
                            analysis->call_sites.items[scoped_site->call_site], call->begin_ns))
        analysis->calls->count--;
    loader->loop.is_running = false;
}

static void add_to_loop(struct loader *loader, const struct span *span, bool is_poll)
{
    struct loop *loop = &loader->loop;
    if (loop->is_running)
        loader->analysis->calls->count--;
    else
        *loop = (struct loop){
            .is_running = true, .scope = current_scope(loader), .depth = loader->open_scopes.count};
    struct traced_call *call = last_call(loader);
    int64_t length_ns = span->end_ns - call->begin_ns, inside_ns = loop->inside_ns + span->calls_ns;
    loop->inside_ns = inside_ns < length_ns ? inside_ns : length_ns;
    loop->end_ns = span->end_ns;
    add_saturating(&loop->idle_ns, span->idle_ns);
    add_saturating(&loop->work_ns, span->work_ns);
    call->end_ns = call->begin_ns + loop->inside_ns;
    if (is_poll) {
        loop->polls += span->calls;
        loop->last = (struct call_site){span->region, span->site};
        loop->is_unsettled = loop->polls >= POLLS_OF_A_LOOP;
        if (span->calls > loop->main_polls) {
            loop->main = loop->last;
            loop->main_polls = span->calls;
        }
    }
}

/* Other tracers do not say whether MPI_Iprobe succeeded: one that a receive follows did. */
static void end_foreign_probe_loop(struct loader *loader, const struct span *receive)
{
    struct analysis *analysis = loader->analysis;
    struct loop *loop = &loader->loop;
    if (analysis->trace->regions.items[loop->last.region].traits & TRAIT_PROBES &&
        end_loop_in_success(loader, recent_call(loader, 1), loop->last, loop->end_ns))
        postings_add_probe(&loader->postings, receive, blank_end(loader));
}

static void on_enter(void *context, const struct span *span)
{
    struct loader *loader = context;
    const struct trace *trace = loader->analysis->trace;
    const struct trace_region *region = &trace->regions.items[span->region];
    if (region->kind == CLASS_NOT_MPI) {
        uint32_t scope = scope_inside(&loader->sites, current_scope(loader), span->region);
        *ARRAY_PUSH(&loader->open_scopes) = scope;
        note_region(loader, span->begin_ns);
    }
    if (!region_is_mpi(region))
        return;
    if (loader->open_calls.count) {
        last_call(loader)->end_ns = span->begin_ns;
        loader->loop.is_running = false;
        hand_in_records(loader, blank_end(loader));
    }
    if (loader->loop.is_running && region->traits & TRAIT_RECEIVES && !trace->is_ours)
        end_foreign_probe_loop(loader, span);
    if (loader->loop.is_unsettled && !(region->traits & (TRAIT_POLLS | TRAIT_TRIVIAL))) {
        loader->loop.is_unsettled = false;
        count_loop(loader->inquiry, loader->loop.main, true);
    }
    struct call_site at = {span->region, span->site};
    if (!loader->loop.is_running && !memcmp(&at, &loader->loop.main, sizeof at))
        loader->loop.is_unsettled = false;
    *ARRAY_PUSH(&loader->open_calls) = at;
    begin_call(loader, scoped_site_for(&loader->sites, at, current_scope(loader)), span->begin_ns);
}

static void on_record(void *context, const struct record *record)
{
    struct loader *loader = context;
    if (loader->replay.is_on)
        replay_keep_record(&loader->replay, record);
    if (!loader->open_calls.count) {
        /* It has no call to give it a time. Leaving it out may shift later pairs. */
        loader->analysis->caveats.unpaired++;
        loader->analysis->caveats.unmatched++;
        return;
    }
    mark_success(loader);
    /* Score-P gives MPI_Init and MPI_Finalize the records of collectives. */
    if (record->type != RECORD_COLLECTIVE ||
        !has_trait(loader->analysis, last_call(loader), TRAIT_INITIALIZES | TRAIT_FINALIZES))
        *(struct record *)list_push(&loader->records) = *record;
}

/* Whether a call without records may yet have waited for someone. In our archives such a
 * point-to-point call had MPI_PROC_NULL or a null request. */
static bool hides_partner(const struct loader *loader, const struct trace_region *region)
{
    const struct trace *trace = loader->analysis->trace;
    return region->kind == CLASS_COLLECTIVE || region->traits & TRAIT_CONSTRUCTS ||
           (region->kind == CLASS_COMPLETION && loader->has_unseen_requests) ||
           region->traits &
               (TRAIT_WIN_START | TRAIT_WIN_COMPLETE | TRAIT_WIN_WAIT | TRAIT_WIN_SYNC) ||
           (!trace->is_ours &&
            (region->kind == CLASS_POINT_TO_POINT || region->kind == CLASS_COMPLETION));
}

static void note_special_call(struct loader *loader, const struct trace_region *region,
                              call_id call)
{
    struct rank_edges *edges = &loader->analysis->edges[loader->rank];
    if (region->traits & TRAIT_INITIALIZES)
        edges->init = call;
    if (region->traits & TRAIT_FINALIZES)
        edges->finalize = call;
    loader->has_unseen_requests |= region->kind == CLASS_OTHER && region->traits & TRAIT_POSTS;
}

static void close_call(struct loader *loader, const struct span *span,
                       const struct trace_region *region)
{
    struct analysis *analysis = loader->analysis;
    bool has_records = loader->has_records;
    bool lacks_partner = span->unpaired || span->ambiguous || span->unfinished;
    bool is_poll = region->traits & TRAIT_POLLS;
    bool found_message = region->traits & TRAIT_PROBES && !has_records && !lacks_partner &&
                         (!is_poll || span->peer != TRACE_NONE);
    bool is_whole = last_call(loader)->begin_ns == span->begin_ns && !loader->open_calls.count;
    if (!has_records && !lacks_partner && !found_message && is_whole &&
        (is_poll || (loader->loop.is_running && region->traits & TRAIT_TRIVIAL))) {
        add_to_loop(loader, span, is_poll);
        return;
    }
    mark_success(loader);
    last_call(loader)->end_ns = span->end_ns;
    const struct end *call = blank_end(loader);
    hand_in_records(loader, call);
    if (found_message)
        postings_add_probe(&loader->postings, span, call);
    else if (span->meeting_communicator != TRACE_NONE)
        postings_add_meeting(&loader->postings, span, call);
    else if (lacks_partner || region->traits & TRAIT_MEETS ||
             (!has_records && hides_partner(loader, region)))
        mark_partner_unknown(analysis, call->done.id);
    loader->postings.posts_transfer = false;
    note_special_call(loader, region, call->done.id);
    analysis->caveats.bare_calls += !analysis->trace->is_ours && !has_records &&
                                    region->kind == CLASS_POINT_TO_POINT &&
                                    !(region->traits & (TRAIT_IMMEDIATE | TRAIT_PROBES));
    analysis->caveats.unpaired += span->unpaired;
    analysis->caveats.lost += span->lost < span->unpaired ? span->lost : span->unpaired;
    analysis->caveats.ambiguous += span->ambiguous;
    analysis->caveats.unfinished_calls += span->unfinished;
}

static bool on_leave(void *context, const struct span *span)
{
    struct loader *loader = context;
    struct analysis *analysis = loader->analysis;
    const struct trace_region *region =
        span->region == TRACE_NONE ? NULL : &analysis->trace->regions.items[span->region];
    if (loader->replay.is_on)
        replay_keep_span(&loader->replay, span);
    if (!region && !loader->open_calls.count) {
        loader->loop.is_running = false;
        begin_call(loader, GAP_SCOPED_SITE, span->begin_ns);
        last_call(loader)->end_ns = span->end_ns;
    } else if (region && region->kind == CLASS_NOT_MPI) {
        leave_scope(loader, span);
        note_region(loader, span->end_ns);
        count_thread_waits(loader, span);
    } else if (region && region_is_mpi(region)) {
        size_t depth = --loader->open_calls.count;
        close_call(loader, span, region);
        count_thread_waits(loader, span);
        if (depth) {
            begin_call(loader,
                       scoped_site_for(&loader->sites, loader->open_calls.items[depth - 1],
                                       current_scope(loader)),
                       span->end_ns);
            last_call(loader)->is_resumed = true;
        }
    }
    return analysis->scoped_sites.count < MAX_SCOPED_SITES ||
           fail(loader->error, "%s has too many call sites and nests of regions",
                analysis->trace->path);
}

static bool load_thread(struct loader *loader, uint32_t index)
{
    struct analysis *analysis = loader->analysis;
    struct analysed_thread *facts = &analysis->threads[index];
    struct event_visitor visitor = {.enter = on_enter,
                                    .leave = on_leave,
                                    .record = on_record,
                                    .sample = on_sample,
                                    .context = loader};
    replay_begin_thread(&loader->replay, index);
    loader->thread = index;
    loader->loop = (struct loop){0};
    loader->back_ns = INT64_MIN;
    facts->first_index = analysis->calls->count;
    facts->moments = (struct moment_list){analysis->moments, analysis->moments->count, 0};
    bool read = read_and_outline(analysis->trace, index, &visitor, loader->error);
    facts->call_count = analysis->calls->count - facts->first_index;
    analysis->caveats.dropped_calls += analysis->trace->threads.items[index].dropped_calls;
    return read;
}

static bool load_rank(struct loader *loader, uint32_t rank)
{
    struct analysis *analysis = loader->analysis;
    const struct trace_rank *threads = &analysis->trace->ranks.items[rank];
    bool read = true, is_traced = false;
    postings_begin_rank(&loader->postings, rank);
    loader->rank = rank;
    loader->has_unseen_requests = false;
    analysis->edges[rank] = (struct rank_edges){NO_CALL, NO_CALL, INT64_MIN};
    loader->is_selected = selects_rank(&analysis->options.selection, rank);
    for (uint32_t i = threads->first_thread;
         read && i < threads->first_thread + threads->thread_count; i++) {
        read = load_thread(loader, i);
        is_traced |= thread_was_traced(&analysis->trace->threads.items[i]);
    }
    analysis->caveats.untraced_ranks += !is_traced;
    postings_end_rank(&loader->postings);
    return read;
}

static bool check_total_time(const struct trace *trace, struct error *error)
{
    int64_t total_ns = 0;
    ARRAY_EACH (thread, &trace->threads) {
        total_ns += thread->end_ns - thread->begin_ns;
        if (total_ns >= TIME_LIMIT_NS)
            return fail_damaged(error, trace->path, "its threads run for over 70 years together");
    }
    return true;
}

bool load_ranks(struct wait_inquiry *inquiry, struct error *error)
{
    struct analysis *analysis = inquiry->analysis;
    struct loader loader = {.inquiry = inquiry,
                            .analysis = analysis,
                            .postings = postings_start(inquiry),
                            .replay = replay_recorder_for(analysis),
                            .sites = site_table_start(analysis),
                            .records = LIST_OF(struct record),
                            .error = error};
    for (uint32_t rank = analysis->own_ranks.first;
         rank < analysis->own_ranks.end && load_rank(&loader, rank);)
        rank++;
    postings_free(&loader.postings);
    site_table_free(&loader.sites);
    list_free(&loader.records);
    ARRAY_FREE(&loader.open_scopes);
    ARRAY_FREE(&loader.open_calls);
    if (!workers_agree(error))
        return false;
    number_call_sites(analysis);
    share_thread_facts(analysis);
    sorted_deliver(analysis->sends);
    sorted_deliver(analysis->receives);
    sorted_deliver(&inquiry->parts);
    inquiry->loaded = analysis->caveats;
    return check_total_time(analysis->trace, error);
}
