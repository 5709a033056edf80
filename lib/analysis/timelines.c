/* Each thread's timeline: its events become calls, with each polling loop folded into one. */
#include "analysis/polling.h"
#include "analysis/postings.h"

/* Past these, the numbers of calls, sites and messages would not fit their fields. */
#define MAX_CALLS (UINT32_MAX - 8)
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
    struct analysis *analysis;
    struct postings postings;
    struct map call_sites;
    struct memo scoped_sites, scopes;
    bool is_selected;
    ARRAY(uint32_t) open_scopes;
    ARRAY(struct call_site) open_calls;
    bool has_records;    /* the current call */
    bool posts_transfer; /* the same, on a file; then this is its request */
    uint64_t transfer[2];
    struct map transfers;     /* from the rank's open requests on files to their meeting parts */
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

static uint32_t scoped_site_for(struct loader *loader, struct call_site at, uint32_t scope)
{
    struct analysis *analysis = loader->analysis;
    bool is_new;
    uint32_t *scoped_site = memo_at(&loader->scoped_sites, at.region, at.site, scope, 0, &is_new);
    if (is_new) {
        uint32_t *call_site = map_at(&loader->call_sites, &at, &is_new);
        if (is_new) {
            *call_site = analysis->call_sites.count;
            *ARRAY_PUSH(&analysis->call_sites) = at;
        }
        const struct trace_region *region = &analysis->trace->regions.items[at.region];
        *scoped_site = analysis->scoped_sites.count;
        *ARRAY_PUSH(&analysis->scoped_sites) =
            (struct scoped_site){*call_site, scope, region->traits, region->kind};
    }
    return *scoped_site;
}

static void enter_scope(struct loader *loader, uint32_t region)
{
    struct analysis *analysis = loader->analysis;
    uint32_t parent = current_scope(loader), outer = parent;
    bool is_new;
    uint32_t *scope = memo_at(&loader->scopes, parent, region, 0, 0, &is_new);
    if (is_new) {
        while (outer != OUTERMOST_SCOPE && analysis->scopes.items[outer].region != region)
            outer = analysis->scopes.items[outer].parent;
        *scope = outer == OUTERMOST_SCOPE ? analysis->scopes.count : parent;
        if (outer == OUTERMOST_SCOPE)
            *ARRAY_PUSH(&analysis->scopes) =
                (struct region_scope){.parent = parent, .region = region};
    }
    *ARRAY_PUSH(&loader->open_scopes) = *scope;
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
        analysis->roles[loader->thread].awaits_threads_ns +=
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
    moments_set_region(&analysis->moments[loader->thread], ns,
                       analysis->scopes.items[current_scope(loader)].region);
}

static void on_sample(void *context, const struct sample *sample)
{
    struct loader *loader = context;
    moments_add_sample(&loader->analysis->moments[loader->thread], sample);
}

static struct traced_call *last_call(const struct loader *loader)
{
    return &loader->analysis->calls.items[loader->analysis->calls.count - 1];
}

static void begin_call(struct loader *loader, uint32_t scoped_site, int64_t begin_ns)
{
    *ARRAY_PUSH(&loader->analysis->calls) =
        (struct traced_call){.begin_ns = begin_ns, .end_ns = begin_ns, .scoped_site = scoped_site};
    loader->has_records = false;
}

static void add_saturating(int64_t *sum_ns, int64_t ns)
{
    *sum_ns = *sum_ns + ns < TIME_LIMIT_NS ? *sum_ns + ns : TIME_LIMIT_NS;
}

/* Ends a loop that succeeded at a time. If it was waiting, its call lasts until then, and any work
 * between its polls is taken to have come first. */
static bool end_loop_in_success(struct loader *loader, struct traced_call *call,
                                struct call_site at, int64_t success_ns)
{
    struct analysis *analysis = loader->analysis;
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
        count_loop(analysis, at, false);
    }
    if (verdict.spins && verdict.waiting_ns)
        *ARRAY_PUSH(&analysis->spins) = (struct spin){call - analysis->calls.items, loop->main,
                                                      verdict.waiting_ns - loop->inside_ns};
    call->partner_unknown = verdict.may_have_waited;
    if (!verdict.waiting_ns)
        return false;
    call->begin_ns = success_ns - verdict.waiting_ns;
    call->end_ns = success_ns;
    call->scoped_site = scoped_site_for(loader, at, loop->scope);
    return true;
}

/* The current call has done something, so it ends any loop before it, and may take that over. */
static void mark_success(struct loader *loader)
{
    struct analysis *analysis = loader->analysis;
    loader->has_records = true;
    struct traced_call *call = last_call(loader);
    const struct scoped_site *scoped_site = &analysis->scoped_sites.items[call->scoped_site];
    if (!loader->loop.is_running)
        return;
    if (scoped_site->traits & TRAIT_POLLS &&
        end_loop_in_success(loader, call - 1, analysis->call_sites.items[scoped_site->call_site],
                            call->begin_ns))
        analysis->calls.count--;
    loader->loop.is_running = false;
}

static void add_to_loop(struct loader *loader, const struct span *span, bool is_poll)
{
    struct loop *loop = &loader->loop;
    if (loop->is_running)
        loader->analysis->calls.count--;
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
        end_loop_in_success(loader, last_call(loader), loop->last, loop->end_ns))
        postings_add_probe(&loader->postings, receive, analysis->calls.count - 1);
}

static void on_enter(void *context, const struct span *span)
{
    struct loader *loader = context;
    const struct trace *trace = loader->analysis->trace;
    const struct trace_region *region = &trace->regions.items[span->region];
    if (region->kind == CLASS_NOT_MPI) {
        enter_scope(loader, span->region);
        note_region(loader, span->begin_ns);
    }
    if (!region_is_mpi(region))
        return;
    if (loader->open_calls.count) {
        last_call(loader)->end_ns = span->begin_ns;
        loader->loop.is_running = false;
    }
    if (loader->loop.is_running && region->traits & TRAIT_RECEIVES && !trace->is_ours)
        end_foreign_probe_loop(loader, span);
    if (loader->loop.is_unsettled && !(region->traits & (TRAIT_POLLS | TRAIT_TRIVIAL))) {
        loader->loop.is_unsettled = false;
        count_loop(loader->analysis, loader->loop.main, true);
    }
    struct call_site at = {span->region, span->site};
    if (!loader->loop.is_running && !memcmp(&at, &loader->loop.main, sizeof at))
        loader->loop.is_unsettled = false;
    *ARRAY_PUSH(&loader->open_calls) = at;
    begin_call(loader, scoped_site_for(loader, at, current_scope(loader)), span->begin_ns);
}

static void follow_transfer(struct loader *loader, const struct record *record, uint32_t call)
{
    uint64_t request[] = {record->context, record->request};
    const uint32_t *part = map_find(&loader->transfers, request);
    if (record->type == RECORD_FILE_POSTED) {
        loader->posts_transfer = true;
        memcpy(loader->transfer, request, sizeof request);
    } else if (part) {
        loader->analysis->meeting_parts.items[*part].calls.done = call;
        map_remove(&loader->transfers, request);
    }
}

static void on_record(void *context, const struct record *record)
{
    struct loader *loader = context;
    if (!loader->open_calls.count) {
        /* It has no call to give it a time. Leaving it out may shift later pairs. */
        loader->analysis->caveats.unpaired++;
        loader->analysis->caveats.unmatched++;
        return;
    }
    mark_success(loader);
    uint32_t call = loader->analysis->calls.count - 1;
    /* Score-P gives MPI_Init and MPI_Finalize the records of collectives. */
    if (record->type == RECORD_COLLECTIVE &&
        has_trait(loader->analysis, call, TRAIT_INITIALIZES | TRAIT_FINALIZES))
        return;
    if (record->type == RECORD_FILE_POSTED || record->type == RECORD_FILE_DONE)
        follow_transfer(loader, record, call);
    else
        postings_add_record(&loader->postings, record, call);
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

static void add_meeting(struct loader *loader, const struct span *span, uint32_t call)
{
    uint32_t part = add_meeting_part(loader->analysis, span, call);
    if (loader->posts_transfer)
        *(uint32_t *)map_at(&loader->transfers, loader->transfer, NULL) = part;
}

static void note_special_call(struct loader *loader, const struct trace_region *region,
                              uint32_t call)
{
    struct rank_edges *edges = &loader->analysis->edges[loader->rank];
    if (region->traits & TRAIT_INITIALIZES)
        edges->init = call;
    if (region->traits & TRAIT_FINALIZES)
        edges->finalize = call;
    loader->has_unseen_requests |= region->kind == CLASS_OTHER && region->traits & TRAIT_POSTS;
}

static void end_call(struct loader *loader, const struct span *span,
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
    uint32_t call = analysis->calls.count - 1;
    last_call(loader)->end_ns = span->end_ns;
    if (found_message)
        postings_add_probe(&loader->postings, span, call);
    else if (span->meeting_communicator != TRACE_NONE || region->traits & TRAIT_MEETS)
        add_meeting(loader, span, call);
    else if (lacks_partner || (!has_records && hides_partner(loader, region)))
        mark_partner_unknown(analysis, call);
    loader->posts_transfer = false;
    note_special_call(loader, region, call);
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
        end_call(loader, span, region);
        count_thread_waits(loader, span);
        if (depth) {
            begin_call(
                loader,
                scoped_site_for(loader, loader->open_calls.items[depth - 1], current_scope(loader)),
                span->end_ns);
            last_call(loader)->is_resumed = true;
        }
    }
    if (analysis->calls.count < MAX_CALLS && analysis->messages.count < MAX_CALLS / 2 &&
        analysis->scoped_sites.count < MAX_SCOPED_SITES)
        return true;
    return fail(loader->error,
                "%s is too large: the limits are 4 billion calls and 2 billion messages",
                analysis->trace->path);
}

static bool load_rank(struct loader *loader, struct matcher *matcher, uint32_t rank)
{
    struct analysis *analysis = loader->analysis;
    struct trace *trace = analysis->trace;
    const struct trace_rank *threads = &trace->ranks.items[rank];
    struct event_visitor visitor = {.enter = on_enter,
                                    .leave = on_leave,
                                    .record = on_record,
                                    .sample = on_sample,
                                    .context = loader};
    bool read = true, is_traced = false;
    loader->postings = postings_start(matcher, rank);
    loader->rank = rank;
    loader->has_unseen_requests = false;
    analysis->edges[rank] = (struct rank_edges){TRACE_NONE, TRACE_NONE};
    loader->is_selected = selects_rank(&analysis->options.selection, rank);
    for (uint32_t i = 0; read && i < threads->thread_count; i++) {
        uint32_t index = threads->first_thread + i;
        const struct trace_thread *thread = &trace->threads.items[index];
        loader->thread = index;
        loader->loop = (struct loop){0};
        read = read_events(trace, index, &visitor, loader->error);
        analysis->first_calls[index + 1] = analysis->calls.count;
        analysis->caveats.dropped_calls += thread->dropped_calls;
        is_traced |= thread_was_traced(thread);
    }
    analysis->caveats.untraced_ranks += !is_traced;
    postings_finish(&loader->postings);
    map_free(&loader->transfers);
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

bool load_ranks(struct analysis *analysis, struct error *error)
{
    struct loader loader = {.analysis = analysis,
                            .call_sites = MAP_OF(struct call_site, uint32_t),
                            .scoped_sites = MEMO_OF(uint32_t),
                            .scopes = MEMO_OF(uint32_t),
                            .transfers = MAP_OF(uint64_t[2], uint32_t),
                            .error = error};
    *ARRAY_PUSH(&analysis->call_sites) = (struct call_site){.region = TRACE_NONE};
    *ARRAY_PUSH(&analysis->scoped_sites) = (struct scoped_site){.call_site = EDGE_SITE};
    *ARRAY_PUSH(&analysis->scopes) = (struct region_scope){.region = TRACE_NONE};
    struct matcher matcher = matcher_start(analysis);
    bool read = true;
    for (uint32_t rank = 0; read && rank < analysis->trace->ranks.count; rank++)
        read = load_rank(&loader, &matcher, rank);
    matcher_finish(&matcher);
    map_free(&loader.call_sites);
    memo_free(&loader.scoped_sites);
    memo_free(&loader.scopes);
    ARRAY_FREE(&loader.open_scopes);
    ARRAY_FREE(&loader.open_calls);
    return read && check_total_time(analysis->trace, error);
}
