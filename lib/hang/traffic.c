/* Reads through the journals of the ranks that are waited for, and of those that wait. */
#include "hang/traffic.h"

#include "journal/format/message_end.h"
#include "report/progress.h"

enum { TRAITS_KNOWN = 1 << 30, RECENT_CHANNELS = 64, WILDCARD_FORMS = 4 };

/* Which of the job's balances a message on a channel counts in. */
struct channel_balances {
    struct envelope envelope;
    enum direction direction;
    uint32_t comm;
    bool used;
    int64_t *balances[WILDCARD_FORMS];
};

/* Calls that leave the journal short of the truth. */
enum omission {
    UNTRACED_MESSAGE, /* its count stays in the rank's memory until the next traced post */
    UNLISTED_COLLECTIVE,
    CONSTRUCTION, /* its number is not recorded */
    OMISSIONS,
    ALL_OMISSIONS = (1 << OMISSIONS) - 1
};

struct traffic_counter {
    struct job_status *job;
    uint32_t rank;
    struct journal *journal;
    struct rank_traffic *traffic;
    struct timescale scale;
    struct slot call;               /* the latest */
    unsigned traits[MAX_FUNCTIONS]; /* each has TRAITS_KNOWN once it was looked up */
    struct map halves; /* from a receive's id to the one of its two slots that was seen */
    ARRAY(struct intent *) sends;
    uint64_t oldest_send;
    struct channel_balances recent[RECENT_CHANNELS];
    /* When these last happened, in ticks after the rank's birth, or -1. */
    int64_t event, bracket, post, last_spill, omissions[OMISSIONS];
    unsigned undated_omissions; /* as bits: they happened before the ring's next event */
    bool forgot, finalize_is_traced;
};

static int64_t moment_of(const struct traffic_counter *self, uint64_t ticks)
{
    return ticks_between(self->journal->definitions.process.born.ticks, ticks);
}

static int64_t time_of(const struct traffic_counter *self, int64_t moment)
{
    return timescale_ns(&self->scale, self->journal->definitions.process.born.ticks + moment);
}

static struct channel_balances *look_up(struct traffic_counter *self, struct envelope envelope,
                                        enum direction direction)
{
    struct channel_balances *recent =
        &self->recent[(envelope.comm + 2 * (envelope.peer + 5 * (uint32_t)envelope.tag) +
                       direction) %
                      RECENT_CHANNELS];
    if (recent->used && recent->direction == direction &&
        !memcmp(&recent->envelope, &envelope, sizeof envelope))
        return recent;
    const struct comm_definition *comm = comm_defined(&self->journal->definitions, envelope.comm);
    const uint32_t *index = comm ? map_find(&self->job->comm_indexes, &comm->name) : NULL;
    *recent = (struct channel_balances){envelope, direction, index ? *index : NO_INDEX, true, {0}};
    for (int form = 0; index && form < WILDCARD_FORMS; form++) {
        int32_t own = (int32_t)self->rank, from = direction == SENDING ? own : envelope.peer;
        struct world_channel channel = {*index, form & 1 ? PEER_ANY : from,
                                        direction == SENDING ? envelope.peer : own,
                                        form & 2 ? TAG_ANY : envelope.tag};
        recent->balances[form] = map_find(&self->job->balances, &channel);
    }
    return recent;
}

static void count_message(struct traffic_counter *self, const struct message_end *message)
{
    struct channel_balances *recent = look_up(self, message->envelope, message->direction);
    for (int form = 0; form < WILDCARD_FORMS; form++)
        if (recent->balances[form])
            *recent->balances[form] =
                (int64_t)((uint64_t)*recent->balances[form] +
                          (message->direction == SENDING ? message->count : -message->count));
    if (message->direction == RECEIVING || message->first_place / 2 < self->oldest_send)
        return;
    ARRAY_EACH (send, &self->sends)
        if (message->first_place > 2 * (*send)->id && (*send)->comm == recent->comm &&
            (*send)->peer == message->envelope.peer && (*send)->tag == message->envelope.tag)
            (*send)->later_sends += message->count;
}

static void count_collective(struct traffic_counter *self, const struct slot *slot)
{
    struct envelope envelope = part_envelope(slot);
    uint32_t comm = look_up(self, (struct envelope){envelope.comm, PEER_NONE, 0}, SENDING)->comm;
    struct last_collective *last =
        comm == NO_INDEX ? NULL : map_at(&self->traffic->collectives, &comm, NULL);
    if (last && part_id(slot) > last->number)
        *last = (struct last_collective){part_id(slot), envelope.peer, envelope.tag,
                                         time_of(self, self->event), .call = self->call};
}

static void count_part(struct traffic_counter *self, const struct slot *slot,
                       const struct slot *end)
{
    enum slot_kind kind = slot_kind(slot);
    struct message_end message;
    if (message_end_of(slot, end, &message))
        count_message(self, &message);
    if (opens_or_settles_receive(slot)) {
        bool first;
        *(struct slot *)map_at(&self->halves, &(uint64_t){part_id(slot)}, &first) = *slot;
        if (!first)
            map_remove(&self->halves, &(uint64_t){part_id(slot)});
    }
    if (is_collective(kind))
        count_collective(self, slot);
    if (slot_scope(slot) == SCOPE_TRACE && kind_is(kind, KIND_SEND | KIND_RECEIVE))
        RAISE(self->post, self->event);
    self->traffic->cancels_sends |= kind == SLOT_SEND_CANCELLED;
    self->forgot |= kind == SLOT_FORGOTTEN;
}

static void date_omissions(struct traffic_counter *self, unsigned omissions, int64_t moment)
{
    for (int omission = 0; omissions && omission < OMISSIONS; omission++)
        if (omissions & 1u << omission)
            RAISE(self->omissions[omission], moment);
}

/* A job uses few of the functions, and a lookup searches a table. */
static unsigned traits_of_call(struct traffic_counter *self, const struct slot *call)
{
    const struct definitions *definitions = &self->journal->definitions;
    unsigned function = event_function(call);
    if (!self->traits[function] && function < definitions->functions.count)
        self->traits[function] =
            TRAITS_KNOWN | traits_of_function(definitions->functions.items[function].name).traits;
    return self->traits[function];
}

/* Returns the omissions that a call, or a sum of calls, leaves. */
static unsigned count_call(struct traffic_counter *self, const struct slot *slot)
{
    const struct definitions *definitions = &self->journal->definitions;
    unsigned function = event_function(slot);
    if (function >= definitions->functions.count)
        return 0;
    enum function_role role = definitions->functions.items[function].role;
    unsigned traits = traits_of_call(self, slot);
    bool traced = slot_scope(slot) == SCOPE_TRACE;
    bool messages =
        role == ROLE_POINT_TO_POINT || role == ROLE_ANY_REQUEST || role == ROLE_ONE_SIDED;
    self->traffic->cancels |= (traits & TRAIT_CANCELS) != 0;
    self->finalize_is_traced |= (traits & TRAIT_FINALIZES) && traced;
    return (messages && !traced) << UNTRACED_MESSAGE |
           (slot_kind(slot) == SLOT_TALLY && role != ROLE_LOCAL) << UNLISTED_COLLECTIVE |
           ((traits & TRAIT_CONSTRUCTS) != 0) << CONSTRUCTION;
}

static void count_slots(const struct slot *slots, const struct slot *end, void *context)
{
    struct traffic_counter *self = context;
    for (const struct slot *slot = slots; slot < end; slot++) {
        enum slot_kind kind = slot_kind(slot);
        if (slot_is(slot, KIND_PART)) {
            count_part(self, slot, end);
        } else if (kind_is(kind, KIND_RETURNED)) {
            self->call = *slot;
            self->event = moment_of(self, event_begin(slot));
            date_omissions(self, self->undated_omissions, self->event);
            date_omissions(self, count_call(self, slot),
                           self->event + (int64_t)event_duration(slot));
            self->undated_omissions = 0;
        } else if (slot_sums_calls(slot)) {
            self->undated_omissions |= count_call(self, slot);
        } else if (kind == SLOT_GAP) {
            self->call = (struct slot){0};
            self->undated_omissions = ALL_OMISSIONS;
        } else if (kind == SLOT_BRACKET) {
            RAISE(self->bracket, moment_of(self, decode_boundary(slot).begin_ticks));
        } else if (kind == SLOT_THREAD && decode_boundary(slot).thread == NO_THREAD) {
            date_omissions(self, self->undated_omissions, self->last_spill);
            self->undated_omissions = 0;
        }
    }
}

static void add_pending(struct traffic_counter *self, const struct slot *slot, uint64_t id)
{
    struct envelope envelope = part_envelope(slot);
    uint32_t comm = look_up(self, envelope, RECEIVING)->comm;
    if (comm != NO_INDEX)
        *ARRAY_PUSH(&self->traffic->receives) =
            (struct pending_receive){{comm, envelope.peer, (int32_t)self->rank, envelope.tag}, id};
}

/* A post reaches the ring only when its call ends. */
static void count_call_in_progress(struct traffic_counter *self, const struct ring_view *ring)
{
    const struct ring_header *header = &ring->header;
    if (!ring_view_in_call(ring) || ring->torn)
        return;
    unsigned traits = traits_of_call(self, &header->call);
    self->call = header->call;
    self->event = moment_of(self, event_begin(&header->call));
    for (uint64_t i = 0; i < ring_kept_intents(header); i++) {
        const struct slot *intent = &header->intents[i];
        enum slot_kind kind = slot_kind(intent);
        bool posts = !(traits & TRAIT_POLLS) &&
                     (kind == SLOT_SEND || kind == SLOT_RECV || (traits & TRAIT_POSTS));
        uint64_t id = part_id(intent) ? part_id(intent) : NEWEST_ID;
        if (kind == SLOT_COLLECTIVE && part_envelope(intent).tag != OP_UNRECORDED)
            count_collective(self, intent);
        if (posts && is_send(kind))
            count_message(self, &(struct message_end){part_envelope(intent), SENDING, 2 * id,
                                                      2 * id, 1, id, 0});
        else if (posts && is_receive(kind))
            add_pending(self, intent, id);
        if (posts && part_id(intent) && !is_collective(kind))
            RAISE(self->post, self->event);
    }
}

static void start_counter(struct traffic_counter *self, const struct rank_status *rank)
{
    self->scale = rank->scale;
    self->halves = (struct map)MAP_OF(uint64_t, struct slot);
    self->oldest_send = NEWEST_ID;
    self->bracket = self->post = -1;
    for (int omission = 0; omission < OMISSIONS; omission++)
        self->omissions[omission] = -1;
    ARRAY_EACH (ring, &self->journal->rings)
        if (ring->source != RING_UNSEEN)
            RAISE(self->last_spill, moment_of(self, ring->spill_ticks));
    ARRAY_EACH (thread, &rank->threads)
        ARRAY_EACH (intent, &thread->intents)
            if (intent->kind == SLOT_ISEND && intent->id) {
                *ARRAY_PUSH(&self->sends) = intent;
                LOWER(self->oldest_send, intent->id);
            }
}

/* Decides what the journal can vouch for. */
static void judge_counts(struct traffic_counter *self, struct rank_status *rank, bool read_whole)
{
    struct rank_traffic *traffic = self->traffic;
    const struct gate_state *gate = &self->journal->rings.items[0].header.gate;
    bool seen = !self->journal->incomplete,
         was_traced = rank->finalized && self->finalize_is_traced;
    ARRAY_EACH (ring, &self->journal->rings)
        seen &= ring->source != RING_UNSEEN && ring->header.head >= ring->spooled && !ring->torn;
    int64_t opened = was_traced ? self->bracket : moment_of(self, gate->since_ticks);
    /* What was done before the gate opened has left no slot either. */
    date_omissions(self, opened > 0 ? ALL_OMISSIONS : 0, opened);
    bool open = was_traced || (!rank->finalized && gate->scope != SCOPE_NONE);
    rank->count_gap = !read_whole    ? JOURNAL_TOO_LARGE
                      : !seen        ? NEWEST_CALLS_UNSEEN
                      : self->forgot ? COUNTS_FORGOTTEN
                      : !open || (!was_traced && gate->scope != SCOPE_TRACE) ||
                              self->post < self->omissions[UNTRACED_MESSAGE]
                          ? COUNTS_OUTSIDE_TRACE
                          : NO_BLIND_SPOT;
    int64_t *known_ns[OMISSIONS] = {[UNLISTED_COLLECTIVE] = &traffic->collectives_known_ns,
                                    [CONSTRUCTION] = &traffic->constructed_ns};
    for (int omission = UNLISTED_COLLECTIVE; omission < OMISSIONS; omission++)
        *known_ns[omission] = !open || !seen ? INT64_MAX
                              : self->omissions[omission] < 0
                                  ? INT64_MIN
                                  : time_of(self, self->omissions[omission]);
    for (size_t i = 0; i < self->halves.count; i++) {
        const struct slot *half = map_value(&self->halves, i);
        if (slot_kind(half) == SLOT_IRECV)
            add_pending(self, half, part_id(half));
    }
}

static void read_recent(struct traffic_counter *self, uint64_t bytes, struct error *error)
{
    ARRAY_EACH (ring, &self->journal->rings) {
        self->undated_omissions = ALL_OMISSIONS;
        journal_read_recent(self->journal, ring, bytes / self->journal->rings.count, count_slots,
                            self, error);
        date_omissions(self, self->undated_omissions, self->last_spill);
    }
}

bool has_moved(const struct rank_status *rank, const struct journal *journal)
{
    ARRAY_EACH (thread, &rank->threads)
        if (thread->ring >= journal->rings.count ||
            journal->rings.items[thread->ring].header.head != thread->head ||
            (thread->activity != UNSEEN &&
             journal->rings.items[thread->ring].spooled > thread->head))
            return true;
    return false;
}

static bool is_refused(const struct rank_status *rank, uint32_t ring)
{
    ARRAY_EACH (thread, &rank->threads)
        if (thread->ring == ring)
            return thread->bad_argument.found;
    return false;
}

static void name_collectives(struct traffic_counter *self)
{
    const struct definitions *definitions = &self->journal->definitions;
    for (size_t i = 0; i < self->traffic->collectives.count; i++) {
        struct last_collective *last = map_value(&self->traffic->collectives, i);
        unsigned function = event_function(&last->call);
        if (!last->call.head || function >= definitions->functions.count)
            continue;
        last->function = names_keep(&self->job->texts, definitions->functions.items[function].name);
        last->site = job_add_site(self->job, definitions, &last->call);
    }
}

/* Reads only the newest slots of a journal that is larger than that. */
static void read_rank_traffic(struct job_status *job, uint32_t number, uint64_t max_bytes,
                              struct error *error)
{
    struct rank_status *rank = &job->ranks[number];
    bool whole = rank->spool_bytes <= max_bytes;
    struct journal *journal =
        (whole ? journal_open : journal_peek)(job->journal_folder, number, error);
    if (!journal)
        return;
    rank->traffic = allocate(1, sizeof *rank->traffic);
    rank->traffic->collectives = (struct map)MAP_OF(uint32_t, struct last_collective);
    struct traffic_counter counter = {
        .job = job, .rank = number, .journal = journal, .traffic = rank->traffic};
    start_counter(&counter, rank);
    if (whole)
        journal_read(journal, count_slots, &counter, error);
    else
        read_recent(&counter, max_bytes, error);
    for (uint32_t ring = 0; ring < journal->rings.count; ring++)
        if (!is_refused(rank, ring))
            count_call_in_progress(&counter, &journal->rings.items[ring]);
    rank->moved |= has_moved(rank, journal);
    name_collectives(&counter);
    judge_counts(&counter, rank, whole);
    if (failed(error))
        rank->count_gap = NEWEST_CALLS_UNSEEN;
    map_free(&counter.halves);
    ARRAY_FREE(&counter.sends);
    journal_close(journal);
}

static void want_members(bool *wanted, const struct job_status *job, const struct members *members)
{
    for (int32_t i = 0; i < members->count; i++)
        if ((uint32_t)members_at(members, i) < job->size)
            wanted[members_at(members, i)] = true;
}

static void find_wanted(struct job_status *job, bool *wanted)
{
    bool *wanted_comms = allocate(job->comms.count, sizeof *wanted_comms);
    for (uint32_t rank = 0; rank < job->size; rank++)
        ARRAY_EACH (thread, &job->ranks[rank].threads)
            for (size_t i = 0; is_examined(job, thread) && i < thread->intents.count; i++) {
                const struct intent *intent = &thread->intents.items[i];
                struct world_channel channel = channel_of(rank, intent);
                bool message = has_channel(job, intent);
                if (message) {
                    map_at(&job->balances, &channel, NULL);
                    wanted[rank] = true;
                }
                if (message && intent->peer >= 0)
                    wanted[intent->peer] = true;
                else if (message || (is_collective(intent->kind) && intent->comm != NO_INDEX))
                    wanted_comms[intent->comm] = true;
            }
    for (size_t i = 0; i < job->comms.count; i++)
        if (wanted_comms[i]) {
            want_members(wanted, job, &job->comms.items[i].local);
            want_members(wanted, job, &job->comms.items[i].remote);
        }
    free(wanted_comms);
}

bool read_traffic(struct job_status *job, struct error *error)
{
    bool *wanted = allocate(job->size, sizeof *wanted);
    find_wanted(job, wanted);
    uint64_t count = 0, bytes = 0, limit = job->options.max_read_bytes;
    for (uint32_t rank = 0; rank < job->size; rank++) {
        count += wanted[rank];
        bytes += wanted[rank] ? job->ranks[rank].spool_bytes : 0;
    }
    for (uint32_t rank = 0, done = 0; rank < job->size && !failed(error); rank++) {
        if (!wanted[rank] || !job->ranks[rank].has_journal)
            continue;
        progress_show("counting messages", done++, count);
        read_rank_traffic(job, rank, bytes <= limit ? limit : limit / count,
                          job->options.salvage ? &(struct error){0} : error);
    }
    progress_clear();
    free(wanted);
    return !failed(error);
}

void traffic_free(struct rank_traffic *traffic)
{
    if (!traffic)
        return;
    ARRAY_FREE(&traffic->receives);
    map_free(&traffic->collectives);
    free(traffic);
}
