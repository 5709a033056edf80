#include "tools/view/contents.h"

enum { MOST_MATRIX_CELLS = 1 << 18 };

enum { SPAN_PEER, SPAN_TAG, SPAN_COMMUNICATOR, SPAN_UNPAIRED, SPAN_AMBIGUOUS, SPAN_PATH };
enum { WAIT_CALL_END, WAIT_CAUSE_THREAD, WAIT_CAUSE_SITE, WAIT_CAUSE_END };

#define INTERVAL(member) offsetof(struct interval, member)
#define ARROW(member) offsetof(struct arrow, member)

static const struct packed_column no_columns[] = {{0}};

static const struct packed_column span_columns[] = {
    {"depth", INTERVAL(variant)},
    {"unfinished", INTERVAL(unfinished)},
    {"bytes", INTERVAL(bytes)},
    {"peer", INTERVAL(details[SPAN_PEER])},
    {"tag", INTERVAL(details[SPAN_TAG])},
    {"communicator", INTERVAL(details[SPAN_COMMUNICATOR])},
    {"unpaired", INTERVAL(details[SPAN_UNPAIRED])},
    {"ambiguous", INTERVAL(details[SPAN_AMBIGUOUS])},
    {"path", INTERVAL(details[SPAN_PATH])},
    {0},
};

static const struct packed_column wait_columns[] = {
    {"kind", INTERVAL(variant)},
    {"callEnd", INTERVAL(details[WAIT_CALL_END])},
    {"causeThread", INTERVAL(details[WAIT_CAUSE_THREAD])},
    {"causeSite", INTERVAL(details[WAIT_CAUSE_SITE])},
    {"causeEnd", INTERVAL(details[WAIT_CAUSE_END])},
    {0},
};

static const struct packed_column arrow_columns[] = {
    {"left", ARROW(left_ns)},
    {"bytes", ARROW(bytes)},
    {"tag", ARROW(tag)},
    {"communicator", ARROW(communicator)},
    {"sendThread", ARROW(send.thread)},
    {"sendSite", ARROW(send.site)},
    {"sendEnd", ARROW(send.end_ns)},
    {"postThread", ARROW(post.thread)},
    {"postSite", ARROW(post.site)},
    {"postEnd", ARROW(post.end_ns)},
    {"recvThread", ARROW(recv.thread)},
    {"recvSite", ARROW(recv.site)},
    {"recvEnd", ARROW(recv.end_ns)},
    {0},
};

static const struct packed_column matrix_columns[] = {
    {"from", offsetof(struct matrix_cell, from)},
    {"to", offsetof(struct matrix_cell, to)},
    {"messages", offsetof(struct matrix_cell, messages)},
    {"bytes", offsetof(struct matrix_cell, bytes)},
    {0},
};

static struct site_total *site_of(struct contents *contents, struct call_site at)
{
    bool added;
    at.site = group_of(contents->trace->groups, at.site);
    struct site_total *site = map_at(&contents->sites, &at, &added);
    if (added)
        site->number = (int64_t)contents->sites.count - 1;
    return site;
}

int64_t contents_site_number(struct contents *contents, struct call_site at)
{
    return site_of(contents, at)->number;
}

static bool has_thread(const struct contents *contents, uint32_t thread)
{
    return selects_rank(contents->selection, contents->trace->threads.items[thread].rank);
}

static int64_t index_or_none(uint32_t index)
{
    return index == TRACE_NONE ? -1 : (int64_t)index;
}

static struct interval interval_of(uint32_t thread, int64_t begin_ns, int64_t end_ns)
{
    return (struct interval){
        .thread = thread, .begin_ns = begin_ns, .length_ns = end_ns - begin_ns, .count = 1};
}

struct thread_reading {
    struct contents *contents;
    uint32_t thread;
};

static bool add_span(void *context, const struct span *span)
{
    const struct thread_reading *reading = context;
    struct contents *contents = reading->contents;
    if (!selection_touches(contents->selection, span->begin_ns, span->end_ns))
        return true;
    struct interval interval = interval_of(reading->thread, span->begin_ns, span->end_ns);
    if (span->region == TRACE_NONE) {
        lane_add(&contents->gaps, &interval);
        return true;
    }
    struct site_total *site = site_of(contents, (struct call_site){span->region, span->site});
    int64_t inside_ns = selected_ns(contents->selection, span->begin_ns, span->end_ns);
    if (span->calls > 1 && span->calls_ns < interval.length_ns) {
        interval.idle_ns = interval.length_ns - span->calls_ns;
        inside_ns = (int64_t)((double)inside_ns / interval.length_ns * span->calls_ns);
    }
    site->calls += interval.count = (int64_t)span->calls;
    site->bytes += interval.bytes = (int64_t)span->bytes;
    site->ns += inside_ns;
    interval.site = site->number;
    interval.variant = span->depth;
    interval.unfinished = span->unfinished;
    interval.details[SPAN_PEER] = index_or_none(span->peer);
    interval.details[SPAN_TAG] = index_or_none(span->tag);
    interval.details[SPAN_COMMUNICATOR] = index_or_none(span->communicator);
    interval.details[SPAN_UNPAIRED] = (int64_t)span->unpaired;
    interval.details[SPAN_AMBIGUOUS] = (int64_t)span->ambiguous;
    interval.details[SPAN_PATH] = span->site;
    lane_add(&contents->spans, &interval);
    return true;
}

static void add_wait(void *context, const struct wait *wait)
{
    struct contents *contents = context;
    int64_t begin_ns = wait->call.begin_ns;
    struct interval interval = interval_of(wait->call.thread, begin_ns, wait->end_ns);
    struct site_total *site = site_of(contents, wait->call.at);
    if (wait->kind != WAIT_UNCLASSIFIED)
        site->wait_ns += selected_ns(contents->selection, begin_ns, wait->end_ns);
    interval.site = site->number;
    interval.variant = wait->kind;
    interval.details[WAIT_CALL_END] = wait->call.end_ns - begin_ns;
    interval.details[WAIT_CAUSE_THREAD] = wait->cause.thread;
    interval.details[WAIT_CAUSE_SITE] = contents_site_number(contents, wait->cause.at);
    interval.details[WAIT_CAUSE_END] = wait->cause.end_ns - begin_ns;
    lane_add(&contents->waits, &interval);
}

static void add_path_segment(void *context, const struct path_segment *segment)
{
    struct contents *contents = context;
    struct interval interval = interval_of(segment->thread, segment->begin_ns, segment->end_ns);
    if (has_thread(contents, segment->thread))
        lane_add(&contents->path, &interval);
}

static void add_to_matrix(struct contents *contents, struct matrix_cell traffic)
{
    int64_t block = contents->matrix_block;
    int64_t key[2] = {traffic.from / block * block, traffic.to / block * block};
    struct matrix_cell *cell = map_at(&contents->matrix, key, NULL);
    *cell = (struct matrix_cell){key[0], key[1], cell->messages + traffic.messages,
                                 cell->bytes + traffic.bytes};
}

static void double_matrix_block(struct contents *contents)
{
    struct map fine = contents->matrix;
    contents->matrix = (struct map)MAP_OF(int64_t[2], struct matrix_cell);
    contents->matrix_block *= 2;
    for (size_t number = 0; number < fine.count; number++)
        add_to_matrix(contents, *(struct matrix_cell *)map_value(&fine, number));
    map_free(&fine);
}

static struct arrow_end arrow_end(struct contents *contents, const struct call_view *call,
                                  int64_t left_ns)
{
    return (struct arrow_end){call->thread, contents_site_number(contents, call->at),
                              call->end_ns - left_ns};
}

static void add_message(void *context, const struct message *message)
{
    struct contents *contents = context;
    int64_t left_ns = message->send.begin_ns;
    if (!selection_touches(contents->selection, left_ns, message->arrival_ns) ||
        !(has_thread(contents, message->send.thread) || has_thread(contents, message->recv.thread)))
        return;
    /* Totals go by the time of sending, as those of `mpitrace messages` do. */
    if (left_ns >= contents->selection->from_ns && left_ns < contents->selection->to_ns) {
        contents->message_count++;
        add_to_matrix(contents, (struct matrix_cell){message->send.rank, message->recv.rank, 1,
                                                     (int64_t)message->bytes});
    }
    while (contents->matrix.count > MOST_MATRIX_CELLS)
        double_matrix_block(contents);
    if (++contents->arrow_count > contents->spans.limit) {
        ARRAY_FREE(&contents->arrows);
        return;
    }
    struct arrow *arrow = ARRAY_PUSH(&contents->arrows);
    *arrow = (struct arrow){left_ns, (int64_t)message->bytes, message->tag,
                            index_or_none(message->communicator),
                            .send = arrow_end(contents, &message->send, left_ns)};
    arrow->post = arrow_end(contents, &message->posted, left_ns);
    arrow->recv = arrow_end(contents, &message->recv, left_ns);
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

bool contents_gather(struct contents *contents, struct trace *trace,
                     const struct analysis *analysis, const struct selection *selection,
                     uint64_t limit, struct error *error)
{
    *contents = (struct contents){.trace = trace,
                                  .selection = selection,
                                  .sites = MAP_OF(struct call_site, struct site_total),
                                  .matrix_block = 1,
                                  .matrix = MAP_OF(int64_t[2], struct matrix_cell)};
    find_range(contents);
    contents->spans = contents->waits = contents->gaps = contents->path =
        (struct view_lane){.limit = limit, .range_ns = contents->end_ns - contents->begin_ns};
    for (uint32_t thread = 0; thread < trace->threads.count; thread++) {
        struct thread_reading reading = {contents, thread};
        if (has_thread(contents, thread) &&
            !trace_read_spans(trace, thread, add_span, &reading, error))
            return false;
    }
    /* Waits are drawn out of their calls' time, so they must be spread over the same slices. */
    lane_set_slice(&contents->waits, contents->spans.slice_ns);
    analysis_each_wait(analysis, add_wait, contents);
    analysis_each_path_segment(analysis, add_path_segment, contents);
    analysis_each_message(analysis, add_message, contents);
    return true;
}

static int by_departure(const void *first, const void *second)
{
    const struct arrow *a = first, *b = second;
    return ORDER(a->left_ns, b->left_ns);
}

void contents_pack(struct contents *contents, json_t *tables)
{
    json_object_set_new(tables, "spans", lane_pack(&contents->spans, span_columns));
    json_object_set_new(tables, "waits", lane_pack(&contents->waits, wait_columns));
    json_object_set_new(tables, "gaps", lane_pack(&contents->gaps, no_columns));
    json_object_set_new(tables, "path", lane_pack(&contents->path, no_columns));
    ARRAY_SORT(&contents->arrows, by_departure);
    json_object_set_new(tables, "messages", PACK_ARRAY(&contents->arrows, arrow_columns));
    ARRAY(struct matrix_cell) cells = {0};
    for (size_t number = 0; number < contents->matrix.count; number++)
        *ARRAY_PUSH(&cells) = *(struct matrix_cell *)map_value(&contents->matrix, number);
    json_object_set_new(tables, "matrix", PACK_ARRAY(&cells, matrix_columns));
    ARRAY_FREE(&cells);
}

void contents_free(struct contents *contents)
{
    map_free(&contents->sites);
    lane_free(&contents->spans);
    lane_free(&contents->waits);
    lane_free(&contents->gaps);
    lane_free(&contents->path);
    ARRAY_FREE(&contents->arrows);
    map_free(&contents->matrix);
}
