#include "analysis/postings.h"

enum { ENDS_PER_FLUSH = 512 };
enum { TAG_OF_POST, TAG_OF_COMPLETE };

struct completion {
    struct record record;
    uint32_t call;
};

struct postings postings_start(struct matcher *matcher, uint32_t rank)
{
    return (struct postings){
        .matcher = matcher,
        .rank = rank,
        .has_threads = matcher->analysis->trace->ranks.items[rank].thread_count > 1,
        .requests = MAP_OF(uint64_t, size_t),
        .early = MAP_OF(uint64_t, struct completion),
        .locks = MAP_OF(uint32_t[2], struct epoch),
    };
}

/* Hands in the ends before the first open one, so that memory does not grow with the rank. */
static void flush(struct postings *postings)
{
    struct end *ends = postings->ends.items;
    size_t ready = 0;
    while (ready < postings->ends.count && !ends[ready].is_open)
        matcher_add(postings->matcher, postings->rank, &ends[ready++]);
    postings->handed_in += ready;
    postings->ends.count -= ready;
    if (ready)
        memmove(ends, ends + ready, postings->ends.count * sizeof *ends);
    postings->next_flush = 2 * postings->ends.count + ENDS_PER_FLUSH;
}

static void describe(struct end *end, enum end_type type, const struct record *record)
{
    end->type = type;
    end->context = record->context;
    end->peer = record->peer;
    end->tag = record->tag;
    end->operation = record->operation;
    end->bytes = record->bytes;
}

static struct end *add_end(struct postings *postings, enum end_type type,
                           const struct record *record, uint32_t call)
{
    if (postings->ends.count >= postings->next_flush && !postings->has_threads)
        flush(postings);
    struct end *end = ARRAY_PUSH(&postings->ends);
    describe(end, type, record);
    end->calls = (struct end_calls){call, call};
    return end;
}

static void complete(struct end *end, const struct record *record, uint32_t call)
{
    end->is_open = false;
    end->calls.done = call;
    if (record->type == RECORD_RECEIVE_DONE)
        describe(end, END_RECEIVE, record);
    else if (record->type == RECORD_COLLECTIVE_DONE)
        describe(end, END_COLLECTIVE, record);
    else if (record->type == RECORD_CANCELLED)
        end->type = END_CANCELLED;
}

/* Forgets an open request and gives its end, or NULL if there is none with this id. */
static struct end *take_request(struct postings *postings, uint64_t id)
{
    struct request_slot *slot = &postings->slots[id % REQUEST_SLOTS];
    size_t position = 0;
    if (slot->position && slot->id == id) {
        position = slot->position;
        slot->position = 0;
    } else if (postings->requests.count) {
        const size_t *found = map_find(&postings->requests, &id);
        position = found ? *found : 0;
        map_remove(&postings->requests, &id);
    }
    return position ? &postings->ends.items[position - 1 - postings->handed_in] : NULL;
}

static void open_request(struct postings *postings, const struct record *record, uint32_t call)
{
    struct end *end =
        add_end(postings, record->type == RECORD_SEND_POSTED ? END_SEND : END_LOST, record, call);
    const struct completion *early = map_find(&postings->early, &record->request);
    if (early) {
        complete(end, &early->record, early->call);
        map_remove(&postings->early, &record->request);
        return;
    }
    end->is_open = true;
    end->calls.done = TRACE_NONE;
    /* EZTrace uses an id again without having completed it. */
    struct end *abandoned = take_request(postings, record->request);
    if (abandoned)
        abandoned->is_open = false;
    struct request_slot *slot = &postings->slots[record->request % REQUEST_SLOTS];
    if (slot->position)
        *(size_t *)map_at(&postings->requests, &slot->id, NULL) = slot->position;
    *slot = (struct request_slot){record->request, postings->handed_in + postings->ends.count};
}

static void complete_unposted(struct postings *postings, const struct record *record, uint32_t call)
{
    if (record->type == RECORD_RECEIVE_DONE || record->type == RECORD_COLLECTIVE_DONE)
        complete(add_end(postings, END_LOST, record, call), record, call);
    else if (record->type == RECORD_SEND_DONE)
        mark_partner_unknown(postings->matcher->analysis, call);
}

static void close_request(struct postings *postings, const struct record *record, uint32_t call)
{
    struct end *end = take_request(postings, record->request);
    if (end) {
        complete(end, record, call);
    } else if (postings->has_threads && !map_find(&postings->early, &record->request)) {
        *(struct completion *)map_at(&postings->early, &record->request, NULL) =
            (struct completion){*record, call};
    } else {
        complete_unposted(postings, record, call);
    }
}

static void add_handshakes(struct postings *postings, const struct record *record, uint32_t call)
{
    const struct analysis *analysis = postings->matcher->analysis;
    unsigned traits = scoped_site_of(analysis, call)->traits;
    bool signals = traits & (TRAIT_WIN_POST | TRAIT_WIN_COMPLETE);
    if (!signals && !(traits & (TRAIT_WIN_START | TRAIT_WIN_WAIT)))
        return;
    struct record one = *record;
    one.tag = traits & (TRAIT_WIN_POST | TRAIT_WIN_START) ? TAG_OF_POST : TAG_OF_COMPLETE;
    ARRAY_EACH (rank, &analysis->trace->reader->group_list.items[record->peer].ranks) {
        one.peer = *rank;
        add_end(postings, signals ? END_SIGNAL : END_AWAIT, &one, call);
    }
}

static void track_lock(struct postings *postings, const struct record *record, uint32_t call)
{
    uint32_t target[] = {record->context, record->peer};
    struct epoch *held = map_find(&postings->locks, target);
    if (record->type == RECORD_LOCK) {
        *(struct epoch *)map_at(&postings->locks, target, NULL) =
            (struct epoch){record->context, record->peer, postings->rank, .calls.posted = call,
                           .is_exclusive = record->is_exclusive};
    } else if (held) {
        held->calls.done = call;
        *ARRAY_PUSH(&postings->matcher->analysis->epochs) = *held;
        map_remove(&postings->locks, target);
    }
}

void postings_add_record(struct postings *postings, const struct record *record, uint32_t call)
{
    switch (record->type) {
    case RECORD_SEND:
        add_end(postings, END_SEND, record, call);
        break;
    case RECORD_RECEIVE:
        add_end(postings, END_RECEIVE, record, call);
        break;
    case RECORD_COLLECTIVE:
        add_end(postings, END_COLLECTIVE, record, call);
        break;
    case RECORD_SEND_POSTED:
    case RECORD_RECEIVE_POSTED:
    case RECORD_COLLECTIVE_POSTED:
        open_request(postings, record, call);
        break;
    case RECORD_SEND_DONE:
    case RECORD_RECEIVE_DONE:
    case RECORD_COLLECTIVE_DONE:
    case RECORD_CANCELLED:
        close_request(postings, record, call);
        break;
    case RECORD_GROUP_SYNC:
        add_handshakes(postings, record, call);
        break;
    case RECORD_LOCK:
    case RECORD_UNLOCK:
        track_lock(postings, record, call);
        break;
    case RECORD_TRANSFER:
    case RECORD_FILE_POSTED:
    case RECORD_FILE_DONE:
        break;
    }
}

void postings_add_probe(struct postings *postings, const struct span *found, uint32_t call)
{
    bool is_known = found->peer != TRACE_NONE && found->tag != TRACE_NONE;
    struct record record = {.context = is_known ? found->communicator : TRACE_NONE,
                            .peer = found->peer,
                            .tag = found->tag};
    add_end(postings, END_PROBE, &record, call);
}

static int by_time_posted(const void *left, const void *right, void *context)
{
    const struct postings *postings = context;
    const struct traced_call *calls = postings->matcher->analysis->calls.items;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int64_t a_ns = calls[postings->ends.items[a].calls.posted].begin_ns;
    int64_t b_ns = calls[postings->ends.items[b].calls.posted].begin_ns;
    return a_ns != b_ns ? ORDER(a_ns, b_ns) : ORDER(a, b);
}

void postings_finish(struct postings *postings)
{
    for (size_t i = 0; i < postings->early.count; i++) {
        const struct completion *early = map_value(&postings->early, i);
        complete_unposted(postings, &early->record, early->call);
    }
    size_t count = postings->ends.count;
    uint32_t *order = allocate(count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    if (postings->has_threads)
        qsort_r(order, count, sizeof *order, by_time_posted, postings);
    for (size_t i = 0; i < count; i++)
        matcher_add(postings->matcher, postings->rank, &postings->ends.items[order[i]]);
    free(order);
    ARRAY_FREE(&postings->ends);
    map_free(&postings->requests);
    map_free(&postings->early);
    map_free(&postings->locks);
}
