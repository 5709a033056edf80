/* Finds the requests that lack a half. Each half toggles the request's id in a set, so those that
 * have both leave it again. */
#pragma once

#include "finish/survey/surveyor.h"

/* Returns `is_whole` for uses_add_part. */
ALWAYS_INLINE bool requests_add(struct survey *survey, const struct slot *slot,
                                const struct slot *end)
{
    if (opens_or_settles_receive(slot))
        id_set_toggle(&survey->open_receives, part_id(slot));
    if (slot_scope(slot) != SCOPE_TRACE)
        return false;
    switch (slot_kind(slot)) {
    case SLOT_SEND:
    case SLOT_RECV:
    case SLOT_COLLECTIVE:
    case SLOT_EPOCH:
    case SLOT_VOLUME:
    case SLOT_RECV_UNPAIRED:
    case SLOT_PROBED:
    case SLOT_MEETING:
        return true;
    case SLOT_ICOLLECTIVE:
    case SLOT_COLLECTIVE_DONE:
        return decode_part(slot, end).has_transfer &&
               id_set_toggle(&survey->half_traced, decode_part(slot, end).request);
    default:
        return id_set_toggle(&survey->half_traced, part_id(slot));
    }
}
