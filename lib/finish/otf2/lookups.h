/* What a slot's times, site and envelope are in the archive. */
#pragma once

#include "base/hash.h"
#include "finish/otf2/event_writer.h"

static inline uint64_t ns_of(const struct event_writer *self, uint64_t ticks)
{
    return timeline_ns(&self->timeline, ticks);
}

ALWAYS_INLINE const struct known_head *known_head(struct event_writer *self,
                                                  const struct slot *slot)
{
    struct known_head *known = &self->heads[slot->head * HASH_MULTIPLIER >> 56];
    if (UNLIKELY(known->head != slot->head))
        *known = look_up_head(self, slot);
    return known;
}

ALWAYS_INLINE void select_comm(struct event_writer *self, uint32_t id)
{
    if (UNLIKELY(self->comm.id != id)) {
        const struct comm_reference *reference = reference_to_comm(self->rank, id);
        self->comm = (struct known_comm){
            id, reference ? comm_defined(&self->journal->definitions, id) : NULL, reference};
    }
}

static inline bool is_on(const struct event_writer *self, enum comm_kind kind)
{
    return self->comm.definition && self->comm.definition->kind == kind;
}

/* The peer's rank in the communicator; -1 for any, or if unknown. */
ALWAYS_INLINE int32_t peer_in_comm(const struct event_writer *self, const struct decoded_part *part)
{
    int32_t peer = part->envelope.peer;
    if (peer >= PEER_FOREIGN_BASE)
        return peer - PEER_FOREIGN_BASE;
    if (!self->comm.definition)
        return -1;
    int32_t rank = members_find(comm_peers(self->comm.definition), peer);
    return rank >= 0 && has_world_ranks(self->rank->job, self->comm.definition) ? peer : rank;
}

ALWAYS_INLINE bool is_half_traced(struct event_writer *self, uint64_t id)
{
    return id_set_has(&self->rank->survey->half_traced, id);
}

ALWAYS_INLINE uint32_t root_of(const struct event_writer *self, const struct decoded_part *part)
{
    const struct comm_definition *comm = self->comm.definition;
    int32_t root = part->envelope.peer;
    if (has_world_ranks(self->rank->job, comm) && root >= 0 && root < comm->remote.count)
        return members_at(&comm->remote, root);
    return root >= 0           ? (uint32_t)root
           : root == PEER_ROOT ? OTF2_COLLECTIVE_ROOT_SELF
           : root == PEER_ANY  ? OTF2_COLLECTIVE_ROOT_THIS_GROUP
                               : OTF2_COLLECTIVE_ROOT_NONE;
}
