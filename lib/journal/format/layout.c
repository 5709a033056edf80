#include "journal/format/layout.h"

#include <string.h>

bool check_mark(const struct file_mark *found, struct file_mark wanted, const char *path,
                struct error *error)
{
    if (memcmp(found->magic, wanted.magic, sizeof wanted.magic) != 0 || !found->version)
        return fail(error, "%s is not a file of an mpitrace journal", path);
    if (found->version > wanted.version)
        return fail(error,
                    "%s has journal version %u and needs a newer mpitrace; this one reads %u", path,
                    found->version, wanted.version);
    return true;
}

bool ring_is_sound(const struct ring_header *header)
{
    uint64_t segment = header->segment_bytes;
    return segment && segment <= MAX_SEGMENT_BYTES && segment % sizeof(struct slot) == 0 &&
           header->tail % segment == 0 && header->head % sizeof(struct slot) == 0 &&
           header->head < UINT64_C(1) << 62 && header->tail <= header->head &&
           header->head - header->tail <= RING_SEGMENTS * segment &&
           header->poll_count <= MAX_POLL_SITES && header->last_poll < MAX_POLL_SITES &&
           header->ring_count <= MAX_RINGS;
}

bool ring_is_sound_at_rest(const struct ring_header *header)
{
    if (header->call_position > header->head && header->call_position != NO_POSITION)
        return false;
    for (uint64_t i = 0; i < header->poll_count; i++)
        if (slot_kind(&header->polls[i][0]) != SLOT_POLLS ||
            slot_kind(&header->polls[i][1]) != SLOT_FIGURES)
            return false;
    enum slot_kind kind = slot_kind(&header->call);
    return header->gate.scope <= SCOPE_TRACE &&
           (header->call_position != header->head || kind == SLOT_CALL || kind == SLOT_CALL_LEAVE ||
            kind == SLOT_CALL_THROTTLED);
}

struct gate_state gate_advanced_to(struct gate_state gate, uint64_t ticks)
{
    if (ticks < gate.since_ticks)
        return gate;
    if (gate.scope == SCOPE_PROVISIONAL)
        gate.provisional_ticks += ticks - gate.since_ticks;
    else if (gate.scope != SCOPE_NONE)
        gate.recorded_ticks += ticks - gate.since_ticks;
    gate.since_ticks = ticks;
    return gate;
}
