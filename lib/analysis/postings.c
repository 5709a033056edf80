/* Most ends are mailed as soon as they are complete, since their place in the order of posting is
 * known by then. The others wait in sorted lists, so that memory does not grow with the rank. */
#include "analysis/postings.h"

enum { TAG_OF_POST, TAG_OF_COMPLETE };
/* Before an end is mailed, its key begins with these. */
enum { KEY_REQUEST = KEY_ADDRESS, KEY_TIME = KEY_SERIES };

struct postings postings_start(struct wait_inquiry *inquiry)
{
    return (struct postings){
        .inquiry = inquiry,
        .slots = allocate(REQUEST_SLOTS, sizeof(struct request_slot)),
        .halves = SORTED_LIST_OF(struct end, END_KEY_WORDS),
        .deferred = SORTED_LIST_OF(struct end, END_KEY_WORDS),
        .part_counts = MEMO_OF(int64_t),
        .locks = MAP_OF(uint32_t[2], struct epoch),
        .transfers = MAP_OF(uint64_t[2], struct end),
    };
}

void postings_free(struct postings *postings)
{
    free(postings->slots);
}

void postings_begin_rank(struct postings *postings, uint32_t rank)
{
    postings->rank = rank;
    postings->next_order = 0;
    postings->has_threads = postings->inquiry->analysis->trace->ranks.items[rank].thread_count > 1;
    postings->defers[OF_MESSAGES] = postings->defers[OF_COLLECTIVES] = postings->has_threads;
}

/* Times order what different threads did. */
static void set_aside(const struct postings *postings, struct sorted_list *list,
                      const struct end *end, uint64_t request, int64_t ns)
{
    struct end *kept = sorted_push(list);
    *kept = *end;
    kept->key[KEY_REQUEST] = (int64_t)request;
    kept->key[KEY_TIME] = postings->has_threads ? ns : 0;
}

static void hand_in(struct postings *postings, const struct end *end)
{
    if (postings->defers[end->type == END_COLLECTIVE ? OF_COLLECTIVES : OF_MESSAGES])
        set_aside(postings, &postings->deferred, end, 0, end->posted.begin_ns);
    else
        mail_end(postings, end);
}

static struct end *describe(struct postings *postings, struct end *end, enum end_type type,
                            const struct record *record, const struct end *call)
{
    *end = *call;
    end->key[KEY_ORDER] = postings->next_order++;
    end->type = type;
    end->context = record->context;
    end->peer = record->peer;
    end->tag = record->tag;
    end->operation = record->operation;
    end->bytes = record->bytes;
    return end;
}

static void add_end(struct postings *postings, enum end_type type, const struct record *record,
                    const struct end *call)
{
    struct end end;
    hand_in(postings, describe(postings, &end, type, record, call));
}

/* Only its completion tells what a receive or a collective was. */
static void complete(struct end *end, const struct end *completion)
{
    end->done = completion->done;
    end->away_ns = completion->away_ns;
    if (completion->type == END_SEND)
        return;
    end->type = completion->type;
    end->context = completion->context;
    end->peer = completion->peer;
    end->tag = completion->tag;
    end->operation = completion->operation;
    end->bytes = completion->bytes;
}

static void vacate(struct postings *postings, struct request_slot *slot)
{
    set_aside(postings, &postings->halves, &slot->end, slot->id, slot->end.posted.begin_ns);
    slot->is_taken = false;
    postings->taken_slots--;
}

static void open_request(struct postings *postings, const struct record *record,
                         const struct end *call)
{
    struct request_slot *slot = &postings->slots[record->request % REQUEST_SLOTS];
    if (slot->is_taken)
        vacate(postings, slot);
    describe(postings, &slot->end, record->type == RECORD_SEND_POSTED ? END_SEND : END_LOST, record,
             call);
    slot->end.done.id = NO_CALL;
    slot->id = record->request;
    slot->is_taken = true;
    postings->taken_slots++;
}

static void close_request(struct postings *postings, enum end_type type,
                          const struct record *record, const struct end *call)
{
    struct request_slot *slot = &postings->slots[record->request % REQUEST_SLOTS];
    struct end completion;
    describe(postings, &completion, type, record, call)->completes = true;
    if (!slot->is_taken || slot->id != record->request ||
        slot->end.posted.begin_ns > call->done.end_ns) {
        set_aside(postings, &postings->halves, &completion, record->request, call->done.end_ns);
        return;
    }
    complete(&slot->end, &completion);
    hand_in(postings, &slot->end);
    slot->is_taken = false;
    postings->taken_slots--;
}

static void add_handshakes(struct postings *postings, const struct record *record,
                           const struct end *call)
{
    const struct analysis *analysis = postings->inquiry->analysis;
    unsigned traits = traits_at(analysis, call->posted.at);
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

static void track_lock(struct postings *postings, const struct record *record, call_id call)
{
    uint32_t target[] = {record->context, record->peer};
    struct epoch *held = map_find(&postings->locks, target);
    if (record->type == RECORD_LOCK) {
        *(struct epoch *)map_at(&postings->locks, target, NULL) =
            (struct epoch){call, NO_CALL, record->context, record->peer, record->is_exclusive};
    } else if (held) {
        held->done = call;
        *(struct epoch *)list_push(&postings->inquiry->epochs) = *held;
        map_remove(&postings->locks, target);
    }
}

static void follow_transfer(struct postings *postings, const struct record *record,
                            const struct end *call)
{
    uint64_t request[] = {record->context, record->request};
    struct end *part = map_find(&postings->transfers, request);
    if (part) {
        if (record->type == RECORD_FILE_DONE)
            complete(part,
                     &(struct end){.type = END_SEND, .done = call->done, .away_ns = call->away_ns});
        mail_end(postings, part);
        map_remove(&postings->transfers, request);
    }
    if (record->type == RECORD_FILE_POSTED) {
        postings->posts_transfer = true;
        memcpy(postings->transfer, request, sizeof request);
    }
}

void postings_add_record(struct postings *postings, const struct record *record,
                         const struct end *call)
{
    /* Later collectives cannot be numbered until it is known which communicator this one had. */
    postings->defers[OF_COLLECTIVES] |=
        record->type == RECORD_COLLECTIVE_POSTED || record->type == RECORD_COLLECTIVE_DONE;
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
        close_request(postings, END_SEND, record, call);
        break;
    case RECORD_RECEIVE_DONE:
        close_request(postings, END_RECEIVE, record, call);
        break;
    case RECORD_COLLECTIVE_DONE:
        close_request(postings, END_COLLECTIVE, record, call);
        break;
    case RECORD_CANCELLED:
        close_request(postings, END_CANCELLED, record, call);
        break;
    case RECORD_GROUP_SYNC:
        add_handshakes(postings, record, call);
        break;
    case RECORD_LOCK:
    case RECORD_UNLOCK:
        track_lock(postings, record, call->posted.id);
        break;
    case RECORD_FILE_POSTED:
    case RECORD_FILE_DONE:
        follow_transfer(postings, record, call);
        break;
    case RECORD_TRANSFER:
        break;
    }
}

void postings_add_probe(struct postings *postings, const struct span *found, const struct end *call)
{
    bool is_known =
        found->communicator != TRACE_NONE && found->peer != TRACE_NONE && found->tag != TRACE_NONE;
    struct record record = {.context = is_known ? found->communicator : TRACE_NONE,
                            .peer = found->peer,
                            .tag = found->tag};
    postings->defers[OF_MESSAGES] |= !is_known;
    add_end(postings, END_PROBE, &record, call);
}

void postings_add_meeting(struct postings *postings, const struct span *span,
                          const struct end *call)
{
    struct end part = *call;
    part.type = END_MEETING;
    part.context = span->meeting_communicator;
    part.key[KEY_SERIES] = (int64_t)span->meeting;
    if (postings->posts_transfer)
        *(struct end *)map_at(&postings->transfers, postings->transfer, NULL) = part;
    else
        mail_end(postings, &part);
}

/* A request's halves are neighbours in the list. EZTrace uses an id again without having completed
 * it, and a request that was posted outside the archive has only its second half. */
static void join_halves(struct postings *postings)
{
    struct end open = {.type = END_CANCELLED};
    bool is_open = false;
    SORTED_EACH (struct end, half, &postings->halves, NULL) {
        bool is_second =
            is_open && half->completes && half->key[KEY_REQUEST] == open.key[KEY_REQUEST];
        if (is_second)
            complete(&open, half);
        if (is_open)
            hand_in(postings, &open);
        is_open = !half->completes;
        if (is_open)
            open = *half;
        else if (!is_second && half->type == END_SEND)
            mark_partner_unknown(postings->inquiry->analysis, half->done.id);
        else if (!is_second)
            hand_in(postings, half);
    }
    if (is_open)
        hand_in(postings, &open);
    sorted_free(&postings->halves);
}

/* A probe whose message is not known is taken to have found the rank's next. */
static void mail_deferred(struct postings *postings)
{
    struct list probes = LIST_OF(struct end);
    SORTED_EACH (struct end, deferred, &postings->deferred, NULL) {
        struct end end = *deferred;
        if (postings->has_threads)
            end.key[KEY_ORDER] = postings->next_order++;
        if (end.type == END_PROBE && end.context == TRACE_NONE) {
            *(struct end *)list_push(&probes) = end;
            continue;
        }
        for (; end.type == END_RECEIVE && probes.count; probes.count--) {
            struct end *probe = list_change(&probes, probes.count - 1);
            probe->context = end.context;
            probe->peer = end.peer;
            probe->tag = end.tag;
            mail_end(postings, probe);
        }
        mail_end(postings, &end);
    }
    LIST_EACH (struct end, probe, &probes)
        mark_partner_unknown(postings->inquiry->analysis, probe->posted.id);
    list_free(&probes);
    sorted_free(&postings->deferred);
}

void postings_end_rank(struct postings *postings)
{
    for (struct request_slot *slot = postings->slots; postings->taken_slots; slot++)
        if (slot->is_taken)
            vacate(postings, slot);
    join_halves(postings);
    mail_deferred(postings);
    for (size_t i = 0; i < postings->transfers.count; i++)
        mail_end(postings, map_value(&postings->transfers, i));
    memo_free(&postings->part_counts);
    map_free(&postings->transfers);
    map_free(&postings->locks);
}
