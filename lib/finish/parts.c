/* The records inside a call. What has no partner in the archive becomes attributes of the Leave. */
#include "finish/event_writer.h"

static_assert((int)OP_CREATE == OTF2_COLLECTIVE_OP_CREATE_HANDLE &&
                  (int)OP_DESTROY == OTF2_COLLECTIVE_OP_DESTROY_HANDLE,
              "enum operation follows OTF2's order");

/* A part, decoded. */
struct part {
    enum slot_kind kind;
    struct envelope envelope;
    uint64_t id, bytes;
    const struct slot *transfer;
    struct known_comm comm;
};

static struct known_comm comm_numbered(struct event_writer *self, uint32_t id)
{
    if (self->comm.id != id) {
        const struct comm_usage *usage = map_find(&self->rank->comms, &id);
        self->comm = (struct known_comm){
            id, usage ? comm_defined(&self->journal->definitions, id) : NULL, usage};
    }
    return self->comm;
}

static struct part decode(struct event_writer *self, const struct slot *slot,
                          const struct slot *end)
{
    struct envelope envelope = part_envelope(slot);
    return (struct part){slot_kind(slot),
                         envelope,
                         part_id(slot),
                         part_bytes(slot),
                         slot_companion(slot, end, SLOT_TRANSFER),
                         comm_numbered(self, envelope.comm)};
}

static bool is_on(const struct part *part, enum comm_kind kind)
{
    return part->comm.definition && part->comm.definition->kind == kind;
}

/* The peer's rank in the communicator; -1 for any, or if unknown. */
static int32_t peer_in_comm(const struct part *part)
{
    int32_t peer = part->envelope.peer;
    if (peer >= PEER_FOREIGN_BASE)
        return peer - PEER_FOREIGN_BASE;
    return part->comm.definition ? members_find(comm_peers(part->comm.definition), peer) : -1;
}

static uint64_t at_entry(const struct event_writer *self)
{
    return self->now_ns;
}

static uint64_t at_exit(struct event_writer *self)
{
    return advance_to(self, self->call.end_ns);
}

static bool is_lone(struct event_writer *self, uint64_t id)
{
    return id_set_has(&self->rank->lone, id);
}

/* The first such part of a call is described. */
static void describe_part(struct event_writer *self, const struct part *part, bool is_message)
{
    if (self->call.has_details)
        return;
    self->call.has_details = true;
    if (is_message) {
        OTF2_AttributeList_AddInt64(self->attributes, AT_PEER, peer_in_comm(part));
        OTF2_AttributeList_AddInt64(self->attributes, AT_TAG,
                                    part->envelope.tag < 0 ? -1 : part->envelope.tag);
    }
    if (part->bytes != UNKNOWN_BYTES)
        OTF2_AttributeList_AddUint64(self->attributes, AT_BYTES, part->bytes);
    if (part->comm.definition && part->comm.usage->comm != NO_REFERENCE)
        OTF2_AttributeList_AddCommRef(self->attributes, AT_COMMUNICATOR, part->comm.usage->comm);
}

enum verdict { PAIRED, UNPAIRED, AMBIGUOUS };

static enum verdict verdict_on(struct event_writer *self, const struct part *part)
{
    struct rank_work *rank = self->rank;
    bool is_receive_request = part->kind == SLOT_IRECV || part->kind == SLOT_RECV_DONE ||
                              part->kind == SLOT_RECV_CANCELLED;
    if (!part->comm.definition || part->kind == SLOT_RECV_UNPAIRED ||
        id_set_has(&rank->unpaired, part->id) || (is_receive_request && is_lone(self, part->id)))
        return UNPAIRED;
    return id_set_has(&rank->ambiguous, part->id) ? AMBIGUOUS : PAIRED;
}

/* Counts each message end once: at its post, or for a receive at its completion if that is here. */
static void leave_unpaired(struct event_writer *self, const struct part *part, enum verdict verdict)
{
    enum slot_kind kind = part->kind;
    if (kind == SLOT_SEND_DONE || kind == SLOT_SEND_CANCELLED || kind == SLOT_RECV_CANCELLED)
        return;
    describe_part(self, part, true);
    if (kind == SLOT_IRECV && !is_lone(self, part->id))
        return;
    struct profile_rank *figures = &self->rank->figures;
    ++*(verdict == AMBIGUOUS ? &self->call.ambiguous : &self->call.unpaired);
    ++*(verdict == AMBIGUOUS ? &figures->ambiguous_messages : &figures->outside_messages);
}

static void write_message(struct event_writer *self, const struct part *part)
{
    if (part->envelope.peer == PEER_NONE)
        return;
    enum verdict verdict = verdict_on(self, part);
    if (part->envelope.tag < TAG_ANY) {
        self->call.epoch_unpaired |= verdict != PAIRED;
        return;
    }
    if (verdict != PAIRED) {
        leave_unpaired(self, part, verdict);
        return;
    }
    OTF2_EvtWriter *events = self->events;
    OTF2_CommRef comm = part->comm.usage->comm;
    uint32_t tag = part->envelope.tag;
    self->rank->figures.paired_messages += part->kind == SLOT_SEND || part->kind == SLOT_ISEND;
    if (part->kind == SLOT_SEND || (part->kind == SLOT_ISEND && is_lone(self, part->id))) {
        OTF2_EvtWriter_MpiSend(events, NULL, at_entry(self), peer_in_comm(part), comm, tag,
                               part->bytes);
    } else if (part->kind == SLOT_ISEND) {
        OTF2_EvtWriter_MpiIsend(events, NULL, at_entry(self), peer_in_comm(part), comm, tag,
                                part->bytes, part->id);
    } else if (part->kind == SLOT_RECV) {
        OTF2_EvtWriter_MpiRecv(events, NULL, at_exit(self), peer_in_comm(part), comm, tag,
                               part->bytes);
    } else if (part->kind == SLOT_IRECV) {
        OTF2_EvtWriter_MpiIrecvRequest(events, NULL, at_exit(self), part->id);
    } else if (part->kind == SLOT_RECV_DONE) {
        const uint64_t *learned =
            part->bytes == UNKNOWN_BYTES ? map_find(&self->rank->learned_sizes, &part->id) : NULL;
        OTF2_EvtWriter_MpiIrecv(events, NULL, at_exit(self), peer_in_comm(part), comm, tag,
                                learned ? *learned : part->bytes, part->id);
    } else if (is_lone(self, part->id)) {
        return;
    } else if (part->kind == SLOT_SEND_DONE) {
        OTF2_EvtWriter_MpiIsendComplete(events, NULL, at_exit(self), part->id);
    } else {
        self->rank->figures.paired_messages -= part->kind == SLOT_SEND_CANCELLED;
        OTF2_EvtWriter_MpiRequestCancelled(events, NULL, at_exit(self), part->id);
    }
}

static uint32_t root_of(const struct part *part)
{
    int32_t root = part->envelope.peer;
    return root >= 0           ? (uint32_t)root
           : root == PEER_ROOT ? OTF2_COLLECTIVE_ROOT_SELF
           : root == PEER_ANY  ? OTF2_COLLECTIVE_ROOT_THIS_GROUP
                               : OTF2_COLLECTIVE_ROOT_NONE;
}

static void write_file_collective(struct event_writer *self, const struct part *part)
{
    OTF2_IoHandleRef handle = part->comm.usage->of_its_kind;
    if (part->envelope.tag == OP_CREATE)
        OTF2_EvtWriter_IoCreateHandle(self->events, NULL, at_exit(self), handle,
                                      part->comm.definition->access_mode,
                                      OTF2_IO_CREATION_FLAG_NONE, OTF2_IO_STATUS_FLAG_NONE);
    else
        OTF2_EvtWriter_IoDestroyHandle(self->events, NULL, at_exit(self), handle);
}

static void write_collective(struct event_writer *self, const struct part *part,
                             const struct slot *slot)
{
    if (!part->comm.definition || !ranges_contain(&part->comm.usage->collectives, part->id)) {
        describe_part(self, part, false);
        self->call.unpaired++;
        return;
    }
    OTF2_EvtWriter *events = self->events;
    uint64_t usual = comm_peers(part->comm.definition)->count * part->bytes;
    uint64_t sent = part->transfer ? part->transfer->a : usual,
             received = part->transfer ? part->transfer->b : usual;
    uint64_t request = part->transfer ? part_id(part->transfer) : 0;
    if (is_on(part, COMM_FILE)) {
        write_file_collective(self, part);
    } else if (is_on(part, COMM_WINDOW)) {
        OTF2_EvtWriter_RmaCollectiveBegin(events, NULL, at_entry(self));
        self->call.window_collective = *slot;
        self->call.window = part->comm.usage->of_its_kind;
    } else if (part->kind == SLOT_COLLECTIVE) {
        OTF2_EvtWriter_MpiCollectiveBegin(events, NULL, at_entry(self));
        OTF2_EvtWriter_MpiCollectiveEnd(events, NULL, at_exit(self), part->envelope.tag,
                                        part->comm.usage->comm, root_of(part), sent, received);
    } else if (part->kind == SLOT_ICOLLECTIVE) {
        OTF2_EvtWriter_NonBlockingCollectiveRequest(events, NULL, at_entry(self), request);
    } else {
        OTF2_EvtWriter_NonBlockingCollectiveComplete(events, NULL, at_exit(self),
                                                     part->envelope.tag, part->comm.usage->comm,
                                                     root_of(part), sent, received, request);
    }
}

static void end_window_collective(struct event_writer *self)
{
    const struct slot *slot = &self->call.window_collective;
    struct part part = decode(self, slot, slot + 1);
    OTF2_RmaWinRef window = self->call.window;
    if (part.envelope.tag == OP_CREATE)
        OTF2_EvtWriter_RmaWinCreate(self->events, NULL, at_exit(self), window);
    else if (part.envelope.tag == OP_DESTROY)
        OTF2_EvtWriter_RmaWinDestroy(self->events, NULL, at_exit(self), window);
    OTF2_RmaSyncLevel level = OTF2_RMA_SYNC_LEVEL_PROCESS |
                              (part.envelope.tag == OP_BARRIER ? OTF2_RMA_SYNC_LEVEL_MEMORY : 0);
    OTF2_EvtWriter_RmaCollectiveEnd(self->events, NULL, at_exit(self), part.envelope.tag, level,
                                    window, OTF2_COLLECTIVE_ROOT_NONE, 0, 0);
}

static void write_access(struct event_writer *self, const struct part *part, OTF2_RmaWinRef window,
                         uint32_t target)
{
    static const OTF2_RmaAtomicType atomics[] = {
        [RMA_ACCUMULATE] = OTF2_RMA_ATOMIC_TYPE_ACCUMULATE,
        [RMA_GET_ACCUMULATE] = OTF2_RMA_ATOMIC_TYPE_FETCH_AND_ACCUMULATE,
        [RMA_COMPARE_AND_SWAP] = OTF2_RMA_ATOMIC_TYPE_COMPARE_AND_SWAP};
    uint32_t operation = part->envelope.tag;
    if (operation == RMA_PUT)
        OTF2_EvtWriter_RmaPut(self->events, NULL, at_entry(self), window, target, part->bytes,
                              part->id);
    else if (operation == RMA_GET)
        OTF2_EvtWriter_RmaGet(self->events, NULL, at_entry(self), window, target, part->bytes,
                              part->id);
    else if (operation < COUNT_OF(atomics) && part->transfer)
        OTF2_EvtWriter_RmaAtomic(self->events, NULL, at_entry(self), window, target,
                                 atomics[operation], part->transfer->a, part->transfer->b,
                                 part->id);
    if (is_lone(self, part->id))
        OTF2_EvtWriter_RmaOpCompleteBlocking(self->events, NULL, at_exit(self), window, part->id);
}

static void write_epoch(struct event_writer *self, const struct part *part, OTF2_RmaWinRef window)
{
    struct known_comm group = comm_numbered(self, part->envelope.peer);
    if (self->call.epoch_unpaired || !group.definition || group.definition->kind != COMM_GROUP) {
        describe_part(self, part, false);
        self->call.unpaired++;
        return;
    }
    OTF2_RmaSyncLevel level = part->envelope.tag == TAG_EPOCH_OPEN
                                  ? OTF2_RMA_SYNC_LEVEL_NONE
                                  : OTF2_RMA_SYNC_LEVEL_PROCESS | OTF2_RMA_SYNC_LEVEL_MEMORY;
    OTF2_EvtWriter_RmaGroupSync(self->events, NULL, at_exit(self), level, window,
                                group.usage->of_its_kind);
}

static void write_one_sided(struct event_writer *self, const struct part *part)
{
    if (!is_on(part, COMM_WINDOW))
        return;
    OTF2_RmaWinRef window = part->comm.usage->of_its_kind;
    uint32_t target = peer_in_comm(part); /* OTF2 too takes all ones for all targets */
    if (part->kind == SLOT_RMA)
        write_access(self, part, window, target);
    else if (part->kind == SLOT_EPOCH)
        write_epoch(self, part, window);
    else if (is_lone(self, part->id))
        return;
    else if (part->kind == SLOT_RMA_DONE)
        OTF2_EvtWriter_RmaOpCompleteNonBlocking(self->events, NULL, at_exit(self), window,
                                                part->id);
    else if (part->kind == SLOT_LOCK)
        OTF2_EvtWriter_RmaRequestLock(self->events, NULL, at_entry(self), window, target, part->id,
                                      part->envelope.tag ? OTF2_LOCK_EXCLUSIVE : OTF2_LOCK_SHARED);
    else
        OTF2_EvtWriter_RmaReleaseLock(self->events, NULL, at_exit(self), window, target, part->id);
}

static void write_transfer(struct event_writer *self, const struct part *part)
{
    if (!is_on(part, COMM_FILE) || is_lone(self, part->id)) {
        describe_part(self, part, false);
        return;
    }
    OTF2_IoHandleRef handle = part->comm.usage->of_its_kind;
    int flags = part->envelope.tag;
    if (part->kind == SLOT_IO_DONE) {
        OTF2_EvtWriter_IoOperationComplete(self->events, NULL, at_exit(self), handle, part->bytes,
                                           part->id);
        return;
    }
    OTF2_EvtWriter_IoOperationBegin(
        self->events, NULL, at_entry(self), handle,
        flags & IO_WRITE ? OTF2_IO_OPERATION_MODE_WRITE : OTF2_IO_OPERATION_MODE_READ,
        (flags & IO_COLLECTIVE ? OTF2_IO_OPERATION_FLAG_COLLECTIVE : 0) |
            (flags & IO_NON_BLOCKING ? OTF2_IO_OPERATION_FLAG_NON_BLOCKING : 0),
        part->bytes, part->id);
    if (flags & IO_NON_BLOCKING)
        OTF2_EvtWriter_IoOperationIssued(self->events, NULL, at_exit(self), handle, part->id);
}

void write_part(struct event_writer *self, const struct slot *slot, const struct slot *end)
{
    struct part part = decode(self, slot, end);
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
        write_collective(self, &part, slot);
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
    default:
        break;
    }
}

void finish_parts(struct event_writer *self)
{
    if (self->call.window_collective.head)
        end_window_collective(self);
    if (self->call.unpaired)
        OTF2_AttributeList_AddUint64(self->attributes, AT_UNPAIRED, self->call.unpaired);
    if (self->call.ambiguous)
        OTF2_AttributeList_AddUint64(self->attributes, AT_AMBIGUOUS, self->call.ambiguous);
}
