#include "finish/otf2/plain_calls.h"

#include "finish/otf2/lookups.h"
#include "finish/pairing/pairing.h"

/* More than the events of any one slot take, with the Leave after them. */
enum { MOST_SLOT_BYTES = 128 };

/* A call is written on trial, and counts only once all its parts have proved to be plain. */
struct trial {
    struct event_file file;
    uint64_t end_ns, sends;
};

ALWAYS_INLINE void at_entry(struct trial *trial, enum event_type type, struct event_fields fields)
{
    event_file_put_in_room(&trial->file,
                           &(struct event){trial->file.last_ns, type, &fields, NULL, 0});
}

ALWAYS_INLINE void at_exit(struct trial *trial, enum event_type type, struct event_fields fields)
{
    event_file_put_in_room(&trial->file, &(struct event){trial->end_ns, type, &fields, NULL, 0});
}

static bool has_partner_and_both_halves(struct event_writer *self, uint64_t id)
{
    return pairing_result_of(self->rank->pairing, id) == END_PAIRED && !is_half_traced(self, id);
}

/* Returns false if the archive lacks the communicator. */
static __attribute__((noinline)) bool learn_channel(struct event_writer *self,
                                                    const struct slot *slot, enum event_type type,
                                                    struct known_channel *channel)
{
    struct decoded_part part = decode_part(slot, slot + 1);
    select_comm(self, part.envelope.comm);
    if (!self->comm.definition)
        return false;
    struct event_fields fields = {.handle = self->comm.reference->comm,
                                  .peer = peer_in_comm(self, &part)};
    *channel = (struct known_channel){
        slot->a, type, event_encode((struct event){.type = type, .fields = &fields})};
    return true;
}

ALWAYS_INLINE bool try_message(struct event_writer *self, struct trial *trial,
                               const struct slot *slot, enum event_type type)
{
    struct envelope envelope = part_envelope(slot);
    struct event_fields fields = {
        .tag = envelope.tag, .bytes = part_bytes(slot), .id = part_id(slot)};
    if (UNLIKELY(envelope.peer == PEER_NONE))
        return true;
    if (UNLIKELY(envelope.tag < TAG_ANY) ||
        (type == EVT_MPI_IRECV && UNLIKELY(fields.bytes == UNKNOWN_BYTES)))
        return false;
    struct known_channel *channel = &self->channels[(slot->a + type) * HASH_MULTIPLIER >> 57];
    if ((UNLIKELY(channel->comm_and_peer != slot->a) || UNLIKELY(channel->type != type)) &&
        !learn_channel(self, slot, type, channel))
        return false;
    if (UNLIKELY(!self->has_only_whole_pairs) && !has_partner_and_both_halves(self, fields.id))
        return false;
    bool is_send = type == EVT_MPI_SEND || type == EVT_MPI_ISEND;
    trial->sends += is_send;
    if (type == EVT_MPI_ISEND_COMPLETE || type == EVT_MPI_IRECV_REQUEST)
        at_exit(trial, type, fields);
    else
        event_file_put_message(&trial->file, is_send ? trial->file.last_ns : trial->end_ns,
                               &channel->record, type, &fields);
    return true;
}

ALWAYS_INLINE bool try_collective(struct event_writer *self, struct trial *trial,
                                  const struct slot *slot)
{
    struct decoded_part part = decode_part(slot, slot + 1);
    select_comm(self, part.envelope.comm);
    if (!self->comm.definition || is_on(self, COMM_FILE) || is_on(self, COMM_WINDOW) ||
        !rank_list_contains(&self->comm.reference->collectives, part.id))
        return false;
    uint64_t peers = comm_peers(self->comm.definition)->count;
    struct event_fields fields = {.handle = self->comm.reference->comm,
                                  .peer = root_of(self, &part),
                                  .tag = part.envelope.tag,
                                  .bytes = peers * part.bytes,
                                  .received_bytes = peers * part.bytes};
    at_entry(trial, EVT_COLLECTIVE_BEGIN, fields);
    at_exit(trial, EVT_COLLECTIVE_END, fields);
    return peers;
}

ALWAYS_INLINE bool try_part(struct event_writer *self, struct trial *trial, const struct slot *slot)
{
    if (UNLIKELY(!event_file_has_room(&trial->file, MOST_SLOT_BYTES)))
        return false;
    switch (slot->head & 255) {
    case TRACED_KIND(SLOT_SEND):
        return try_message(self, trial, slot, EVT_MPI_SEND);
    case TRACED_KIND(SLOT_ISEND):
        return try_message(self, trial, slot, EVT_MPI_ISEND);
    case TRACED_KIND(SLOT_RECV):
        return try_message(self, trial, slot, EVT_MPI_RECV);
    case TRACED_KIND(SLOT_IRECV):
        return try_message(self, trial, slot, EVT_MPI_IRECV_REQUEST);
    case TRACED_KIND(SLOT_SEND_DONE):
        return try_message(self, trial, slot, EVT_MPI_ISEND_COMPLETE);
    case TRACED_KIND(SLOT_RECV_DONE):
        return try_message(self, trial, slot, EVT_MPI_IRECV);
    case TRACED_KIND(SLOT_COLLECTIVE):
        return try_collective(self, trial, slot);
    default:
        return slot_is(slot, KIND_PROFILE_ONLY);
    }
}

/* Returns the slot of the next call, or NULL. */
ALWAYS_INLINE const struct slot *try_call(struct event_writer *self, struct trial *trial,
                                          const struct slot *slot, const struct slot *end)
{
    uint64_t begin_ns = ns_of(self, event_begin(slot));
    trial->end_ns = ns_of(self, event_end(slot));
    RAISE(begin_ns, trial->file.last_ns);
    RAISE(trial->end_ns, begin_ns);
    if (UNLIKELY(self->samples.due_ns < trial->end_ns) ||
        UNLIKELY(!event_file_has_room(&trial->file, MOST_SLOT_BYTES)) ||
        UNLIKELY(event_function(slot) == self->finalize_function))
        return NULL;
    const struct known_head *known = known_head(self, slot);
    event_file_put_encoded(&trial->file, begin_ns, &known->enter);
    while (++slot < end && (slot->head & 255) != TRACED_KIND(SLOT_CALL))
        if (!try_part(self, trial, slot))
            return NULL;
    at_exit(trial, EVT_LEAVE, (struct event_fields){.handle = known->region});
    /* More of its parts may follow the end. */
    return slot < end ? slot : NULL;
}

const struct slot *write_plain_calls(struct event_writer *self, const struct slot *slot,
                                     const struct slot *end)
{
    struct event_file *file = &self->encoder->file;
    if (!self->in_bracket || self->new_step || !encoder_is_plain(self->encoder) ||
        file->last_ns != self->now_ns)
        return slot;
    struct trial trial = {.file = *file};
    for (const struct slot *next; (next = try_call(self, &trial, slot, end)); slot = next) {
        file->next = trial.file.next;
        file->events = trial.file.events;
        self->now_ns = file->last_ns = trial.file.last_ns;
        self->counts->traced_calls++;
        self->counts->paired_messages += trial.sends;
        trial.sends = 0;
    }
    return slot;
}
