#include "tools/view/contents.h"

static const struct packed_column span_columns[] = {
    {"depth", INTERVAL(variant)},
    {"unfinished", INTERVAL(unfinished)},
    {"bytes", INTERVAL(amount)},
    {"peer", INTERVAL(details[SPAN_PEER])},
    {"tag", INTERVAL(details[SPAN_TAG])},
    {"communicator", INTERVAL(details[SPAN_COMMUNICATOR])},
    {"unpaired", INTERVAL(details[SPAN_UNPAIRED])},
    {"lost", INTERVAL(details[SPAN_LOST])},
    {"ambiguous", INTERVAL(details[SPAN_AMBIGUOUS])},
    {"transfers", INTERVAL(details[SPAN_TRANSFERS])},
    {0},
};

static const struct packed_column wait_columns[] = {
    {"kind", INTERVAL(variant)},
    {"latePath", INTERVAL(other)},
    {"callEnd", INTERVAL(details[WAIT_CALL_END])},
    {"lateThread", INTERVAL(details[WAIT_LATE_THREAD])},
    {"lateEnd", INTERVAL(details[WAIT_LATE_END])},
    {0},
};

static const struct packed_column cost_columns[] = {
    {"cause", INTERVAL(variant)},
    {"rank", INTERVAL(other)},
    {"ns", INTERVAL(amount)},
    {"callEnd", INTERVAL(details[WAIT_CALL_END])},
    {0},
};

static const struct packed_column step_columns[] = {
    {"number", INTERVAL(details[STEP_NUMBER])},
    {"partial", INTERVAL(unfinished)},
    {0},
};

static const struct packed_column sample_columns[] = {
    {"kind", INTERVAL(variant)},
    {"ns", INTERVAL(amount)},
    {0},
};

static bool add_span(void *context, uint32_t thread, const struct span *span, int64_t transfers)
{
    struct contents *contents = context;
    struct interval interval = interval_of(thread, span->begin_ns, span->end_ns);
    interval.details[SPAN_TRANSFERS] = transfers;
    if (span->region == TRACE_NONE) {
        lane_add(&contents->gaps, &interval);
        return true;
    }
    if (span->calls > 1 && span->calls_ns < interval.length_ns)
        interval.idle_ns = interval.length_ns - span->calls_ns;
    if (span->unfinished && span->communicator != TRACE_NONE)
        rank_list_add(&contents->stuck_communicators, span->communicator, span->communicator);
    interval.count = (int64_t)span->calls;
    interval.amount = (int64_t)span->bytes;
    interval.path = catalog_path(&contents->catalog, (struct call_site){span->region, span->site});
    interval.variant = span->depth;
    interval.unfinished = span->unfinished;
    interval.details[SPAN_PEER] = index_or_none(span->peer);
    interval.details[SPAN_TAG] = index_or_none(span->tag);
    interval.details[SPAN_COMMUNICATOR] = index_or_none(span->communicator);
    interval.details[SPAN_UNPAIRED] = (int64_t)span->unpaired;
    interval.details[SPAN_LOST] = (int64_t)span->lost;
    interval.details[SPAN_AMBIGUOUS] = (int64_t)span->ambiguous;
    lane_add(&contents->spans, &interval);
    return true;
}

static void add_sample(void *context, uint32_t thread, const struct sample *sample,
                       int64_t begin_ns)
{
    struct contents *contents = context;
    struct interval interval = interval_of(thread, begin_ns, sample->end_ns);
    interval.path = catalog_frame(&contents->catalog, sample->site);
    interval.variant = sample->kind;
    interval.amount = sample->ns;
    lane_add(&contents->samples, &interval);
}

/* The kind is WAIT_NONE for the part that is start-up. */
static void add_wait_part(struct contents *contents, const struct wait *wait, enum wait_kind kind,
                          int64_t begin_ns, int64_t end_ns)
{
    if (!selected_ns(contents->selection, begin_ns, end_ns))
        return;
    const struct call_view *late = kind == WAIT_UNCLASSIFIED ? &wait->call : &wait->cause;
    struct interval interval = interval_of(wait->call.thread, begin_ns, end_ns);
    interval.path = catalog_path(&contents->catalog, wait->call.at);
    interval.variant = kind;
    interval.other = catalog_path(&contents->catalog, late->at);
    interval.details[WAIT_CALL_END] = wait->call.end_ns - begin_ns;
    interval.details[WAIT_LATE_THREAD] = late->thread;
    interval.details[WAIT_LATE_END] = late->end_ns - begin_ns;
    lane_add(&contents->waits, &interval);
}

static void add_analysed_call(void *context, const struct wait *wait, bool partner_unknown)
{
    struct contents *contents = context;
    const struct call_view *call = &wait->call;
    struct thread_part part = analysis_thread_part(contents->analysis, call->thread);
    if (is_restated(&contents->trace->regions.items[call->at.region])) {
        struct interval interval = interval_of(call->thread, call->begin_ns, call->end_ns);
        interval.path = catalog_path(&contents->catalog, call->at);
        lane_add(&contents->restated, &interval);
    }
    int64_t started_ns = call->begin_ns;
    RAISE(started_ns, part.waits_from_ns);
    LOWER(started_ns, wait->end_ns);
    add_wait_part(contents, wait, WAIT_NONE, call->begin_ns, started_ns);
    if (part.listens)
        return;
    add_wait_part(contents, wait, wait->kind, started_ns, wait->end_ns);
    if (partner_unknown)
        add_wait_part(contents, wait, WAIT_UNCLASSIFIED, wait->end_ns, call->end_ns);
}

static bool has_thread(const struct contents *contents, uint32_t thread)
{
    return selects_rank(contents->selection, contents->trace->threads.items[thread].rank);
}

static void add_path_segment(void *context, const struct path_segment *segment)
{
    struct contents *contents = context;
    struct interval interval = interval_of(segment->thread, segment->begin_ns, segment->end_ns);
    if (has_thread(contents, segment->thread))
        lane_add(&contents->critical_path, &interval);
}

static void find_range(struct contents *contents)
{
    int64_t begin_ns = INT64_MAX, end_ns = INT64_MIN;
    ARRAY_EACH (thread, &contents->trace->threads) {
        if (!thread_was_traced(thread) || !selects_rank(contents->selection, thread->rank))
            continue;
        LOWER(begin_ns, thread->begin_ns);
        RAISE(end_ns, thread->end_ns);
    }
    if (begin_ns <= end_ns) {
        const struct selection *selection = contents->selection;
        contents->begin_ns = selection->from_ns > begin_ns ? selection->from_ns : begin_ns;
        contents->end_ns = contents->begin_ns + selected_ns(selection, begin_ns, end_ns);
    }
}

void contents_gather(struct contents *contents, struct trace *trace,
                     const struct analysis *analysis, const struct selection *selection,
                     uint64_t limit)
{
    *contents = (struct contents){trace, analysis, selection, .catalog = catalog_start(trace)};
    find_range(contents);
    contents->arrows = arrows_start(&contents->catalog, selection, limit);
    struct view_lane empty = lane_start(limit, contents->begin_ns, contents->end_ns);
    contents->spans = contents->waits = contents->restated = contents->samples = empty;
    contents->gaps = contents->critical_path = contents->costs = contents->steps = empty;
    /* Any rank may cause a cost on any other, which no slice of time would bound. */
    contents->costs.may_forget_other = true;
    analysis_replay(analysis, &(struct replay_visitor){add_span, add_sample, contents});
    /* Waits are drawn out of their calls' time, so they must be spread over the same slices. */
    if (contents->spans.slice_ns)
        lane_set_slice(&contents->waits, contents->spans.slice_ns);
    analysis_each_call(analysis, RESTATED_TRAITS, add_analysed_call, contents);
    analysis_each_path_segment(analysis, add_path_segment, contents);
    analysis_each_message(analysis, arrows_add, &contents->arrows);
}

void contents_pack(struct contents *contents, json_t *tables)
{
    json_object_set_new(tables, "spans", lane_pack(&contents->spans, span_columns));
    json_object_set_new(tables, "waits", lane_pack(&contents->waits, wait_columns));
    json_object_set_new(tables, "restated", lane_pack(&contents->restated, NULL));
    json_object_set_new(tables, "samples", lane_pack(&contents->samples, sample_columns));
    json_object_set_new(tables, "gaps", lane_pack(&contents->gaps, NULL));
    json_object_set_new(tables, "criticalPath", lane_pack(&contents->critical_path, NULL));
    json_object_set_new(tables, "costs", lane_pack(&contents->costs, cost_columns));
    json_object_set_new(tables, "steps", lane_pack(&contents->steps, step_columns));
    arrows_pack(&contents->arrows, tables);
}

void contents_free(struct contents *contents)
{
    catalog_free(&contents->catalog);
    lane_free(&contents->spans);
    lane_free(&contents->waits);
    lane_free(&contents->restated);
    lane_free(&contents->samples);
    lane_free(&contents->gaps);
    lane_free(&contents->critical_path);
    lane_free(&contents->costs);
    lane_free(&contents->steps);
    arrows_free(&contents->arrows);
    ARRAY_FREE(&contents->stuck_communicators);
}
