/* Finds the very messages that lie unreceived at ranks that are stuck or dead in a receive.
 *
 * Messages on a channel arrive in order. So if a rank has received 5 of 7, the 6th and the 7th in
 * the sender's journal lie there. The receivers' journals are read first, and then the senders'. */
#include "hang/traffic.h"

#include "journal/format/message_end.h"

/* A program that never repeats a tag has a channel for each message. Past this, none is named. */
enum { MAX_CHANNELS = 1 << 18 };

struct backlog {
    uint64_t received, sent;
    ARRAY(struct sent_message) oldest; /* of the unreceived ones; a call may take MAX_INTENTS */
};

struct inbox {
    uint32_t rank, comm;
};

struct backlog_search {
    struct job_status *job;
    struct map inboxes;  /* to the ARRAY(uint32_t) of the numbers of its backlogs */
    struct map backlogs; /* from a world_channel */
    bool *reads[2];      /* by enum direction and rank */

    /* The journal that is being read. */
    uint32_t rank;
    enum direction direction;
    struct journal *journal;
    struct slot call;
    uint64_t sends;
};

typedef ARRAY(uint32_t) backlog_list;

static bool may_have_overflowed(const struct rank_status *rank, const struct intent *intent)
{
    return !rank->alive && intent->kind != SLOT_PROBED && intent->bytes >= 0 &&
           intent->match != UNSERVED;
}

static bool is_in_cycle(const struct job_status *job, uint32_t rank)
{
    return rank_list_contains(&job->deadlocks.ranks, rank) ||
           rank_list_contains(&job->possible_deadlocks.ranks, rank);
}

static bool is_of_interest(const struct job_status *job, uint32_t rank,
                           const struct thread_status *thread, const struct intent *intent)
{
    return is_examined(job, thread) && is_receive(intent->kind) && has_channel(job, intent) &&
           is_counted(&job->ranks[rank]) && !job->ranks[rank].moved &&
           (may_have_overflowed(&job->ranks[rank], intent) ||
            (intent->match == UNSERVED && is_in_cycle(job, rank)));
}

static void want_senders(struct backlog_search *self, const struct members *members)
{
    for (int32_t i = 0; i < members->count; i++)
        if ((uint32_t)members_at(members, i) < self->job->size)
            self->reads[SENDING][members_at(members, i)] = true;
}

static void find_inboxes(struct backlog_search *self)
{
    const struct job_status *job = self->job;
    bool *has_wildcard = allocate(job->comms.count, sizeof *has_wildcard);
    for (uint32_t rank = 0; rank < job->size; rank++)
        ARRAY_EACH (thread, &job->ranks[rank].threads)
            ARRAY_EACH (intent, &thread->intents) {
                if (!is_of_interest(job, rank, thread, intent))
                    continue;
                map_at(&self->inboxes, &(struct inbox){rank, intent->comm}, NULL);
                self->reads[RECEIVING][rank] = true;
                *(intent->peer >= 0 ? &self->reads[SENDING][intent->peer]
                                    : &has_wildcard[intent->comm]) = true;
            }
    for (size_t i = 0; i < job->comms.count; i++)
        if (has_wildcard[i]) {
            want_senders(self, &job->comms.items[i].local);
            want_senders(self, &job->comms.items[i].remote);
        }
    free(has_wildcard);
}

/* NULL if the message is for no inbox. */
static struct backlog *backlog_for(struct backlog_search *self, struct envelope envelope)
{
    const struct comm_definition *comm = comm_defined(&self->journal->definitions, envelope.comm);
    const uint32_t *index = comm ? map_find(&self->job->comm_indexes, &comm->name) : NULL;
    if (!index || envelope.peer < 0 || envelope.tag < 0 || self->backlogs.count > MAX_CHANNELS)
        return NULL;
    int32_t own = (int32_t)self->rank;
    struct world_channel channel =
        self->direction == SENDING
            ? (struct world_channel){*index, own, envelope.peer, envelope.tag}
            : (struct world_channel){*index, envelope.peer, own, envelope.tag};
    backlog_list *inbox = map_find(&self->inboxes, &(struct inbox){channel.to, channel.comm});
    if (!inbox)
        return NULL;
    bool added;
    struct backlog *backlog = map_at(&self->backlogs, &channel, &added);
    if (added)
        *ARRAY_PUSH(inbox) = map_number(&self->backlogs, backlog);
    return backlog;
}

/* `call` is NULL for messages that were only counted. */
static void add_sends(struct backlog_search *self, struct envelope envelope, int64_t count,
                      const struct slot *call, int64_t bytes)
{
    struct backlog *backlog = count > 0 ? backlog_for(self, envelope) : NULL;
    if (!backlog)
        return;
    backlog->sent += count;
    /* The journal has the sends of several threads in no common order. */
    if (self->journal->rings.count > 1)
        call = NULL;
    while (backlog->received + backlog->oldest.count < backlog->sent &&
           backlog->oldest.count < MAX_INTENTS)
        *ARRAY_PUSH(&backlog->oldest) = (struct sent_message){
            .from = self->rank,
            .tag = envelope.tag,
            .site = call ? job_add_site(self->job, &self->journal->definitions, call) : NO_INDEX,
            .bytes = call ? bytes : -1,
            .ns = call ? timescale_ns(&self->job->ranks[self->rank].scale, event_begin(call)) : 0,
            .order = self->sends};
    self->sends++;
}

static void count_slots(const struct slot *slots, const struct slot *end, void *context)
{
    struct backlog_search *self = context;
    for (const struct slot *slot = slots; slot < end; slot++) {
        struct message_end message;
        struct backlog *backlog;
        if (slot_is(slot, KIND_CALL))
            self->call = *slot;
        else if (!message_end_of(slot, end, &message) || message.direction != self->direction)
            continue;
        else if (self->direction == SENDING)
            add_sends(self, message.envelope, message.count, message.id ? &self->call : NULL,
                      (int64_t)message.bytes);
        else if ((backlog = backlog_for(self, message.envelope)))
            backlog->received += message.count;
    }
}

/* A post reaches the ring only when its call ends. */
static void count_sends_in_progress(struct backlog_search *self)
{
    ARRAY_EACH (thread, &self->job->ranks[self->rank].threads) {
        const struct ring_header *header = &self->journal->rings.items[thread->ring].header;
        for (uint64_t i = 0; thread->intents.count && i < ring_kept_intents(header); i++) {
            const struct slot *intent = &header->intents[i];
            if (thread->activity == IN_CALL && is_send(slot_kind(intent)) &&
                (slot_kind(intent) == SLOT_SEND || (thread->traits & TRAIT_POSTS)))
                add_sends(self, part_envelope(intent), 1, &header->call, size_in_intent(intent));
        }
    }
}

/* Returns whether the rank is still where it was. */
static bool read_ends(struct backlog_search *self)
{
    const struct rank_status *rank = &self->job->ranks[self->rank];
    struct error error = {0};
    self->journal = journal_open(self->job->journal_folder, self->rank, &error);
    bool sound = self->journal && journal_read(self->journal, count_slots, self, &error) &&
                 !has_moved(rank, self->journal);
    if (sound && self->direction == SENDING)
        count_sends_in_progress(self);
    journal_close(self->journal);
    return sound;
}

/* Returns whether the backlogs can be trusted. */
static bool read_backlogs(struct backlog_search *self)
{
    const enum direction directions[] = {RECEIVING, SENDING};
    for (size_t i = 0; i < COUNT_OF(directions); i++) {
        self->direction = directions[i];
        for (self->rank = 0; self->rank < self->job->size; self->rank++) {
            const struct rank_status *rank = &self->job->ranks[self->rank];
            bool *reads = &self->reads[self->direction][self->rank];
            /* Which send was cancelled is not known from the counts. */
            *reads = *reads && is_counted(rank) &&
                     !(self->direction == SENDING && rank->traffic->cancels_sends);
            if (*reads && !read_ends(self))
                return false;
        }
    }
    return self->backlogs.count <= MAX_CHANNELS;
}

static const backlog_list *backlogs_at(const struct backlog_search *self, uint32_t rank,
                                       const struct intent *intent)
{
    return map_find(&self->inboxes, &(struct inbox){rank, intent->comm});
}

/* A receive takes the oldest message that fits its envelope, of any one sender. So it overflows
 * for certain only if that of each sender is too large. */
static void find_overflow(const struct backlog_search *self, uint32_t rank,
                          struct thread_status *thread, const struct intent *intent)
{
    struct world_channel wanted = channel_of(rank, intent);
    struct map firsts = MAP_OF(uint32_t, struct sent_message);
    bool certain = true;
    ARRAY_EACH (number, backlogs_at(self, rank, intent)) {
        struct world_channel channel = *(struct world_channel *)map_key(&self->backlogs, *number);
        const struct backlog *backlog = map_value(&self->backlogs, *number);
        if (!channels_overlap(channel, wanted) || !backlog->oldest.count)
            continue;
        struct takers earlier =
            takers_before(self->job, channel, intent->id ? intent->id : NEWEST_ID);
        certain &= !earlier.others;
        if ((uint64_t)earlier.same >= backlog->oldest.count) {
            certain &= backlog->oldest.count < MAX_INTENTS;
            continue;
        }
        const struct sent_message *message = &backlog->oldest.items[earlier.same];
        bool added;
        struct sent_message *first = map_at(&firsts, &message->from, &added);
        certain &= message->bytes >= 0;
        if (added || message->order < first->order)
            *first = *message;
    }
    for (size_t i = 0; i < firsts.count; i++)
        certain &= ((struct sent_message *)map_value(&firsts, i))->bytes > intent->bytes;
    if (certain && firsts.count && !thread->overflow.happened)
        thread->overflow =
            (struct overflow){true, intent->bytes, *(struct sent_message *)map_value(&firsts, 0)};
    map_free(&firsts);
}

/* Of the messages that only their tag keeps from the receive, the newest of the first sender. */
static bool find_stray(struct backlog_search *self, uint32_t rank,
                       const struct thread_status *thread, const struct intent *intent)
{
    struct stray_message stray = {.rank = rank, .thread = thread, .receive = intent};
    ARRAY_EACH (number, backlogs_at(self, rank, intent)) {
        struct world_channel channel = *(struct world_channel *)map_key(&self->backlogs, *number);
        const struct backlog *backlog = map_value(&self->backlogs, *number);
        if (!backlog->oldest.count || channel.tag == intent->tag ||
            (intent->peer != PEER_ANY && intent->peer != channel.from))
            continue;
        struct takers takers = takers_before(self->job, channel, UINT64_MAX);
        uint64_t taken = takers.same + takers.others;
        if (taken >= backlog->oldest.count)
            continue;
        const struct sent_message *message = &backlog->oldest.items[taken];
        if (!stray.count ||
            (message->from == stray.message.from && message->order > stray.message.order))
            stray.message = *message;
        stray.count += backlog->sent - backlog->received - taken;
    }
    if (stray.count)
        *ARRAY_PUSH(&self->job->strays) = stray;
    return stray.count;
}

static void judge_receives(struct backlog_search *self, uint32_t rank, struct thread_status *thread)
{
    bool has_stray = false;
    ARRAY_EACH (intent, &thread->intents) {
        if (!is_of_interest(self->job, rank, thread, intent))
            continue;
        if (intent->match != UNSERVED)
            find_overflow(self, rank, thread, intent);
        else if (!has_stray)
            has_stray = find_stray(self, rank, thread, intent);
    }
}

void find_unreceived(struct job_status *job)
{
    struct backlog_search self = {
        .job = job,
        .inboxes = MAP_OF(struct inbox, backlog_list),
        .backlogs = MAP_OF(struct world_channel, struct backlog),
        .reads = {allocate(job->size, sizeof(bool)), allocate(job->size, sizeof(bool))}};
    find_inboxes(&self);
    if (read_backlogs(&self))
        for (uint32_t rank = 0; rank < job->size; rank++)
            ARRAY_EACH (thread, &job->ranks[rank].threads)
                judge_receives(&self, rank, thread);
    for (size_t i = 0; i < self.inboxes.count; i++)
        ARRAY_FREE((backlog_list *)map_value(&self.inboxes, i));
    for (size_t i = 0; i < self.backlogs.count; i++)
        ARRAY_FREE(&((struct backlog *)map_value(&self.backlogs, i))->oldest);
    map_free(&self.inboxes);
    map_free(&self.backlogs);
    free(self.reads[SENDING]);
    free(self.reads[RECEIVING]);
}
