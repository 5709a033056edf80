/* What happens to a ring's full segment: it is spooled, or dropped when its turn comes again. */
#include "base/reserve.h"
#include "journal/format/block.h"
#include "journal/write/budget.h"

/* Absorbing a slot a second time costs about as much as showing this many. */
enum { LARGE_RESIDUE_FACTOR = 8 };

/* Replaces the slots that only the profile needs by their sums. */
static struct slots condense(const struct slot *slots, const struct slot *end)
{
    struct slots kept = {0};
    struct tallies tallies = NO_TALLIES;
    for (const struct slot *slot = slots; slot < end;)
        if ((slot = tallies_fold_untraced(&tallies, slot, end)) < end)
            slots_add(&kept, *slot++);
    tallies_encode(&tallies, &kept);
    tallies_free(&tallies);
    return kept;
}

static size_t used_slots(const struct ring *ring, const struct slot *slots)
{
    size_t count = ring->segment_end - slots;
    while (count && slot_kind(&slots[count - 1]) == SLOT_PADDING)
        count--;
    return count;
}

struct packing {
    const struct ring *ring;
    const struct slot *slots;
    size_t count;
    uint64_t to;
};

/* Makes the writer's block. */
static void pack(void *context)
{
    const struct packing *self = context;
    const struct ring *ring = self->ring;
    bool condenses = ring->profile_slots || ring->writer->options.only_slow_steps;
    struct slots condensed = {0};
    if (condenses)
        condensed = condense(self->slots, self->slots + self->count);
    struct block_header block = {.ring = ring->index,
                                 .slot_count = condenses ? condensed.list.count : self->count,
                                 .from = ring->spooled,
                                 .to = self->to};
    block_make(&ring->writer->block, block, condenses ? condensed.list.items : self->slots);
    ARRAY_FREE(&condensed.list);
}

/* Gives the reason if the writer's block is refused, and else a note without text. */
static struct note spool_block(struct journal_writer *writer)
{
    const struct block_header *block = (const struct block_header *)writer->block.bytes;
    const struct keeper_contact *keeper = &writer->options.keeper;
    uint64_t size = sizeof *block + block->slot_count * sizeof(struct slot);
    struct note refusal = budget_refusal(writer, size);
    if (refusal.text)
        return refusal;
    switch (link_spool(&writer->link, writer->block.bytes, writer->block.size)) {
    case OUTBOX_UNWRITABLE:
        return NOTE(NOTE_JOURNAL_UNWRITABLE, keeper->folder);
    case OUTBOX_STALLED:
        return NOTE(NOTE_KEEPER_STALLED, keeper->folder);
    case OUTBOX_UNATTENDED:
        return NOTE(NOTE_SPOOL_UNATTENDED);
    case OUTBOX_TOOK_IT:
        writer->unpacked_bytes += size;
    }
    return refusal;
}

/* The state goes on holding the last call, so that status finds it without the log. */
static void move_wanted_from(const struct ring *ring, uint64_t from, size_t count)
{
    const struct slot *slots = ring_slot_at(ring->header, from);
    while (count && !slot_is(&slots[count - 1], KIND_CALL))
        count--;
    if (count && ring->index < MAX_RINGS)
        SHARED_STORE(ring->writer->link.mailbox->rings[ring->index].wanted_from,
                     from + (count - 1) * sizeof *slots);
}

bool ring_spool(struct ring *ring, const struct slot *slots, size_t count, uint64_t to)
{
    /* A segment may be far larger than the reserve. */
    if (!with_memory(pack, &(struct packing){ring, slots, count, to})) {
        reserve_report_shortage();
        return false;
    }
    if ((ring->writer->untold_refusal = spool_block(ring->writer)).text)
        return false;
    ring->spooled = to;
    return true;
}

static void spool_newest_segment(struct ring *ring)
{
    struct journal_writer *writer = ring->writer;
    uint64_t from = ring->spooled;
    const struct slot *slots = ring_slot_at(ring->header, from);
    size_t count = used_slots(ring, slots);
    if (!ring_spool(ring, slots, count, ring_position(ring))) {
        writer_start_dropping(writer);
        return;
    }
    move_wanted_from(ring, from, count);
    residue_loss(&writer->residue, ring->index)->thread = ring->header->thread;
}

/* A residue that is far larger than what it takes at a time is shown by additions, and whole again
 * when those have grown to half its size. So the work stays in proportion to the calls. */
static void plan_next_showing(struct journal_writer *writer, size_t shown_slots)
{
    struct residue *residue = &writer->residue;
    bool large = shown_slots > LARGE_RESIDUE_FACTOR * residue->absorbed_slots;
    if (residue->addition)
        writer->room_for_additions -= (int64_t)shown_slots;
    else
        writer->room_for_additions = large ? (int64_t)shown_slots / 2 : 0;
    residue->absorbed_slots = 0;
    if (writer->room_for_additions > 0)
        residue_begin_addition(residue);
    else
        residue_end_addition(residue);
}

static void show_residue(struct journal_writer *writer)
{
    const struct residue *residue = &writer->residue;
    struct slots encoded = {0};
    ARRAY_EACH (loss, &residue->losses)
        slots_add(&encoded, (struct slot){loss->to, loss->calls, loss->thread});
    residue_encode(residue->addition ? residue->addition : residue, &encoded);
    struct block_header block = {.ring = residue->losses.count, .slot_count = encoded.list.count};
    block_make(&writer->block, block, encoded.list.items);
    bool shown = (residue->addition ? mirror_append : mirror_replace)(
        &writer->shown_residue, writer->block.bytes, writer->block.size);
    writer_set_unsaved(writer, UNSAVED_RESIDUE, !shown);
    plan_next_showing(writer, encoded.list.count);
    ARRAY_FREE(&encoded.list);
}

static void drop_oldest_segment(struct ring *ring)
{
    struct journal_writer *writer = ring->writer;
    struct ring_header *header = ring->header;
    const struct slot *slots = ring_slot_at(header, header->tail);
    const struct slot *end = slots + header->segment_bytes / sizeof *slots;
    struct ring_loss *loss = residue_loss(&writer->residue, ring->index);
    if (header->tail >= ring->spooled) {
        if (writer->options.only_slow_steps)
            ring_sift_oldest_segment(ring, loss);
        else
            residue_absorb(&writer->residue, loss, slots, end);
        loss->to = header->tail + header->segment_bytes;
        if (loss->calls && writer->untold_refusal.text) {
            journal_note(writer, writer->untold_refusal);
            writer->untold_refusal.text = NULL;
        }
        show_residue(writer);
    }
    __atomic_store_n(&header->tail, header->tail + header->segment_bytes, __ATOMIC_SEQ_CST);
}

void ring_next_segment(struct ring *ring)
{
    struct journal_writer *writer = ring->writer;
    struct ring_header *header = ring->header;
    struct writer_guard guard = writer_enter(writer);
    /* With nothing new to commit, a call in progress stays in progress. */
    bool in_call = header->call_position == ring_position(ring);
    while (ring->cursor < ring->segment_end)
        *ring->cursor++ = (struct slot){0};
    ring_commit(ring);
    if (in_call)
        header->call_position = header->head;
    header->anchor = clock_anchor();
    writer_tally_running(ring);
    if (!writer->dropping && !writer->options.only_slow_steps)
        spool_newest_segment(ring);
    if (header->head - header->tail == RING_SEGMENTS * header->segment_bytes)
        drop_oldest_segment(ring);
    ring->profile_slots = false;
    ring->cursor = ring_slot_at(header, header->head);
    ring->segment_end = ring->cursor + header->segment_bytes / sizeof(struct slot);
    ring->position_bias = header->head - (uintptr_t)ring->cursor;
    writer_leave(&guard);
}

bool journal_absorb(struct journal_writer *writer, const struct slot *slots, size_t count)
{
    struct writer_guard guard = writer_enter(writer);
    bool dropping = writer->dropping;
    if (dropping) {
        residue_absorb(&writer->residue, NULL, slots, slots + count);
        show_residue(writer);
    }
    writer_leave(&guard);
    return dropping;
}
