/* The records inside a call. What has no partner in the archive becomes attributes of the Leave. */
#include "finish/otf2/lookups.h"
#include "finish/pairing/pairing.h"

#include "base/archive_names.h"
static_assert((int)OP_CREATE == OTF2_COLLECTIVE_OP_CREATE_HANDLE &&
                  (int)OP_DESTROY == OTF2_COLLECTIVE_OP_DESTROY_HANDLE,
              "enum operation follows OTF2's order");

static void at_entry(struct event_writer *self, enum event_type type,
                     const struct event_fields *event)
{
    encoder_put(self->encoder, self->now_ns, type, event);
}

static void at_exit(struct event_writer *self, enum event_type type,
                    const struct event_fields *event)
{
    encoder_put(self->encoder, advance_to(self, self->call.end_ns), type, event);
}

static bool is_collective(const struct decoded_part *part)
{
    return kind_is(part->kind, KIND_COLLECTIVE) || part->kind == SLOT_COLLECTIVE_DONE;
}

/* The first such part of a call is described. */
static void describe_part(struct event_writer *self, const struct decoded_part *part,
                          bool is_message)
{
    if (self->call.has_details)
        return;
    self->call.has_details = true;
    if (is_message) {
        encoder_attach(self->encoder, AT_PEER, peer_in_comm(self, part));
        encoder_attach(self->encoder, AT_TAG, part->envelope.tag < 0 ? -1 : part->envelope.tag);
    }
    if (part->bytes != UNKNOWN_BYTES && !is_collective(part))
        self->call.bytes += part->bytes;
    if (self->comm.definition && self->comm.reference->comm != NO_REFERENCE)
        encoder_attach(self->encoder, AT_COMMUNICATOR, self->comm.reference->comm);
}

/* Only the side whose threads overlapped gives up a bridge's name, so the other finds no partners.
 */
static bool may_be_on_confused_bridge(const struct event_writer *self)
{
    return self->rank->job->rounds.flags & JOB_CONFUSED_BRIDGES &&
           (!self->comm.definition || self->comm.definition->remote.count);
}

static enum pairing_result result_of(struct event_writer *self, const struct decoded_part *part)
{
    if (part->kind == SLOT_RECV_UNPAIRED)
        return END_UNPAIRED;
    if (LIKELY(self->has_only_whole_pairs && self->comm.definition))
        return END_PAIRED;
    enum pairing_result result =
        self->comm.definition ? pairing_result_of(self->rank->pairing, part->id) : END_UNPAIRED;
    if (result == END_UNPAIRED && may_be_on_confused_bridge(self))
        return END_AMBIGUOUS;
    bool lacks_half = kind_is(part->kind, KIND_RECEIVE_REQUEST) && is_half_traced(self, part->id);
    return lacks_half && result != END_LOST ? END_UNPAIRED : result;
}

/* Counts each message end once: at its post, or for a receive at its completion if that is here. */
static void leave_unpaired(struct event_writer *self, struct decoded_part part,
                           enum pairing_result result)
{
    enum slot_kind kind = part.kind;
    if (kind == SLOT_SEND_DONE || kind == SLOT_SEND_CANCELLED || kind == SLOT_RECV_CANCELLED)
        return;
    describe_part(self, &part, true);
    if (kind == SLOT_IRECV && !is_half_traced(self, part.id))
        return;
    ++*(result == END_AMBIGUOUS ? &self->call.ambiguous : &self->call.unpaired);
    self->call.lost += result == END_LOST;
    self->counts->ambiguous_messages += result == END_AMBIGUOUS;
    self->counts->outside_messages += result == END_UNPAIRED;
}

static void write_message(struct event_writer *self, const struct decoded_part *part)
{
    if (part->envelope.peer == PEER_NONE)
        return;
    enum pairing_result result = result_of(self, part);
    if (part->envelope.tag < TAG_ANY) {
        self->call.epoch_unpaired |= result != END_PAIRED;
        return;
    }
    if (result != END_PAIRED) {
        leave_unpaired(self, *part, result);
        return;
    }
    enum slot_kind kind = part->kind;
    struct event_fields event = {.handle = self->comm.reference->comm,
                                 .tag = part->envelope.tag,
                                 .bytes = part->bytes,
                                 .id = part->id};
    if (kind_is(kind, KIND_SEND)) {
        self->counts->paired_messages++;
        event.peer = peer_in_comm(self, part);
        at_entry(self,
                 kind == SLOT_SEND || is_half_traced(self, part->id) ? EVT_MPI_SEND : EVT_MPI_ISEND,
                 &event);
    } else if (kind == SLOT_RECV || kind == SLOT_RECV_DONE) {
        event.peer = peer_in_comm(self, part);
        if (kind == SLOT_RECV_DONE && part->bytes == UNKNOWN_BYTES)
            event.bytes = pairing_learned_size(self->rank->pairing, part->id);
        at_exit(self, kind == SLOT_RECV ? EVT_MPI_RECV : EVT_MPI_IRECV, &event);
    } else if (kind == SLOT_IRECV) {
        at_exit(self, EVT_MPI_IRECV_REQUEST, &event);
    } else if (!is_half_traced(self, part->id)) {
        self->counts->paired_messages -= kind == SLOT_SEND_CANCELLED;
        at_exit(self, kind == SLOT_SEND_DONE ? EVT_MPI_ISEND_COMPLETE : EVT_MPI_CANCELLED, &event);
    }
}

static void write_collective(struct event_writer *self, const struct decoded_part *part)
{
    const struct comm_reference *comm = self->comm.reference;
    /* The records give the bytes to and from all members, and the profile those of one block. */
    self->call.bytes += part->kind == SLOT_COLLECTIVE_DONE ? 0 : part->bytes;
    if (!self->comm.definition || !rank_list_contains(&comm->collectives, part->id)) {
        describe_part(self, part, false);
        self->call.unpaired++;
        return;
    }
    uint64_t peers = comm_peers(self->comm.definition)->count, usual = peers * part->bytes;
    struct event_fields event = {.handle = comm->comm,
                                 .peer = root_of(self, part),
                                 .tag = part->envelope.tag,
                                 .bytes = part->has_transfer ? part->sent_bytes : usual,
                                 .received_bytes =
                                     part->has_transfer ? part->received_bytes : usual,
                                 .id = part->request};
    if (is_on(self, COMM_FILE)) {
        event.handle = comm->of_its_kind;
        event.tag = self->comm.definition->access_mode;
        at_exit(self, part->envelope.tag == OP_CREATE ? EVT_IO_CREATE : EVT_IO_DESTROY, &event);
    } else if (is_on(self, COMM_WINDOW)) {
        at_entry(self, EVT_RMA_COLLECTIVE_BEGIN, &event);
        self->call.in_window_collective = true;
        self->call.window = comm->of_its_kind;
        self->call.window_operation = event.tag;
    } else if (part->kind == SLOT_COLLECTIVE) {
        at_entry(self, EVT_COLLECTIVE_BEGIN, &event);
        at_exit(self, EVT_COLLECTIVE_END, &event);
        /* The usual case spares a division. */
        self->call.implied_bytes =
            !part->has_transfer && peers
                ? part->bytes
                : implied_block_bytes(event.bytes, event.received_bytes, peers);
    } else if (part->kind == SLOT_ICOLLECTIVE) {
        at_entry(self, EVT_COLLECTIVE_REQUEST, &event);
    } else {
        at_exit(self, EVT_COLLECTIVE_COMPLETE, &event);
    }
}

static void end_window_collective(struct event_writer *self)
{
    struct event_fields event = {.handle = self->call.window,
                                 .peer = OTF2_COLLECTIVE_ROOT_NONE,
                                 .tag = self->call.window_operation};
    if (event.tag == OP_CREATE || event.tag == OP_DESTROY)
        at_exit(self, event.tag == OP_CREATE ? EVT_RMA_CREATE : EVT_RMA_DESTROY, &event);
    event.flags =
        OTF2_RMA_SYNC_LEVEL_PROCESS | (event.tag == OP_BARRIER ? OTF2_RMA_SYNC_LEVEL_MEMORY : 0);
    at_exit(self, EVT_RMA_COLLECTIVE_END, &event);
}

static void write_access(struct event_writer *self, const struct decoded_part *part,
                         struct event_fields event)
{
    static const OTF2_RmaAtomicType atomics[] = {
        [RMA_ACCUMULATE] = OTF2_RMA_ATOMIC_TYPE_ACCUMULATE,
        [RMA_GET_ACCUMULATE] = OTF2_RMA_ATOMIC_TYPE_FETCH_AND_ACCUMULATE,
        [RMA_COMPARE_AND_SWAP] = OTF2_RMA_ATOMIC_TYPE_COMPARE_AND_SWAP};
    uint32_t operation = part->envelope.tag;
    if (operation == RMA_PUT || operation == RMA_GET) {
        at_entry(self, operation == RMA_PUT ? EVT_RMA_PUT : EVT_RMA_GET, &event);
    } else if (operation < COUNT_OF(atomics) && part->has_transfer) {
        event.tag = atomics[operation];
        event.bytes = part->sent_bytes;
        event.received_bytes = part->received_bytes;
        at_entry(self, EVT_RMA_ATOMIC, &event);
    }
    if (is_half_traced(self, part->id))
        at_exit(self, EVT_RMA_COMPLETE_BLOCKING, &event);
}

static void write_epoch(struct event_writer *self, const struct decoded_part *part,
                        struct event_fields event)
{
    const struct comm_reference *group = reference_to_comm(self->rank, part->envelope.peer);
    if (self->call.epoch_unpaired || !group ||
        comm_defined(&self->journal->definitions, part->envelope.peer)->kind != COMM_GROUP) {
        describe_part(self, part, false);
        self->call.unpaired++;
        return;
    }
    event.peer = group->of_its_kind;
    if (part->envelope.tag != TAG_EPOCH_OPEN)
        event.flags = OTF2_RMA_SYNC_LEVEL_PROCESS | OTF2_RMA_SYNC_LEVEL_MEMORY;
    at_exit(self, EVT_RMA_GROUP_SYNC, &event);
}

static void write_one_sided(struct event_writer *self, const struct decoded_part *part)
{
    if (!is_on(self, COMM_WINDOW))
        return;
    /* OTF2 too takes a peer of all ones for all targets. */
    struct event_fields event = {.handle = self->comm.reference->of_its_kind,
                                 .peer = peer_in_comm(self, part),
                                 .tag = part->envelope.tag ? OTF2_LOCK_EXCLUSIVE : OTF2_LOCK_SHARED,
                                 .bytes = part->bytes,
                                 .id = part->id};
    if (part->kind == SLOT_RMA)
        write_access(self, part, event);
    else if (part->kind == SLOT_EPOCH)
        write_epoch(self, part, event);
    else if (is_half_traced(self, part->id))
        return;
    else if (part->kind == SLOT_LOCK)
        at_entry(self, EVT_RMA_LOCK, &event);
    else
        at_exit(self, part->kind == SLOT_RMA_DONE ? EVT_RMA_COMPLETE : EVT_RMA_UNLOCK, &event);
}

static void write_transfer(struct event_writer *self, const struct decoded_part *part)
{
    if (!is_on(self, COMM_FILE) || is_half_traced(self, part->id)) {
        describe_part(self, part, false);
        return;
    }
    int flags = part->envelope.tag;
    struct event_fields event = {
        .handle = self->comm.reference->of_its_kind,
        .tag = flags & IO_WRITE ? OTF2_IO_OPERATION_MODE_WRITE : OTF2_IO_OPERATION_MODE_READ,
        .flags = (flags & IO_COLLECTIVE ? OTF2_IO_OPERATION_FLAG_COLLECTIVE : 0) |
                 (flags & IO_NON_BLOCKING ? OTF2_IO_OPERATION_FLAG_NON_BLOCKING : 0),
        .bytes = part->bytes,
        .id = part->id};
    if (part->kind == SLOT_IO_DONE) {
        at_exit(self, EVT_IO_COMPLETE, &event);
        return;
    }
    at_entry(self, EVT_IO_BEGIN, &event);
    if (flags & IO_NON_BLOCKING)
        at_exit(self, EVT_IO_ISSUED, &event);
}

static void write_meeting(struct event_writer *self, const struct decoded_part *part)
{
    if (!self->comm.definition || self->comm.reference->comm == NO_REFERENCE)
        return;
    encoder_attach(self->encoder, AT_MEETING, part->id);
    encoder_attach(self->encoder, AT_MEETING_COMMUNICATOR, self->comm.reference->comm);
}

static void write_part(struct event_writer *self, const struct slot *slot, const struct slot *end)
{
    struct decoded_part part = decode_part(slot, end);
    select_comm(self, part.envelope.comm);
    switch (part.kind) {
    case SLOT_SEND:
    case SLOT_ISEND:
    case SLOT_RECV:
    case SLOT_IRECV:
    case SLOT_SEND_DONE:
    case SLOT_RECV_DONE:
    case SLOT_SEND_CANCELLED:
    case SLOT_RECV_CANCELLED:
    case SLOT_RECV_UNPAIRED:
        write_message(self, &part);
        break;
    case SLOT_PROBED:
        describe_part(self, &part, part.envelope.peer != PEER_NONE);
        break;
    case SLOT_COLLECTIVE:
    case SLOT_ICOLLECTIVE:
    case SLOT_COLLECTIVE_DONE:
        write_collective(self, &part);
        break;
    case SLOT_RMA:
    case SLOT_RMA_DONE:
    case SLOT_LOCK:
    case SLOT_UNLOCK:
    case SLOT_EPOCH:
        write_one_sided(self, &part);
        break;
    case SLOT_IO:
    case SLOT_IO_DONE:
        write_transfer(self, &part);
        break;
    case SLOT_MEETING:
        write_meeting(self, &part);
        break;
    default:
        break;
    }
}

const struct slot *write_parts(struct event_writer *self, const struct slot *slot,
                               const struct slot *end)
{
    for (; slot < end && !slot_is(slot, KIND_EVENT | KIND_BOUNDARY); slot++)
        if (slot_scope(slot) == SCOPE_TRACE && slot_is(slot, KIND_PART))
            write_part(self, slot, end);
    return slot;
}

void finish_parts(struct event_writer *self)
{
    if (self->call.in_window_collective)
        end_window_collective(self);
    if (self->call.bytes != self->call.implied_bytes)
        encoder_attach(self->encoder, AT_BYTES, self->call.bytes);
    if (self->call.unpaired)
        encoder_attach(self->encoder, AT_UNPAIRED, self->call.unpaired);
    if (self->call.lost)
        encoder_attach(self->encoder, AT_LOST, self->call.lost);
    if (self->call.ambiguous)
        encoder_attach(self->encoder, AT_AMBIGUOUS, self->call.ambiguous);
}
