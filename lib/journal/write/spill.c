/* What happens to a ring's full segment: it is spooled, or dropped when its turn comes again. */
#include "base/files.h"
#include "journal/format/block.h"
#include "journal/write/budget.h"

#include <errno.h>
#include <unistd.h>

static bool write_block(struct journal_writer *writer, int fd, off_t offset,
                        struct block_header header, const struct slot *slots)
{
    block_make(&writer->block, header, slots);
    return write_at(fd, writer->block.bytes, writer->block.size, offset);
}

/* Replaces the slots that only the profile needs by their sums. */
static struct slots condense(const struct slot *slots, const struct slot *end)
{
    struct slots kept = {0};
    struct tallies tallies = NO_TALLIES;
    for (const struct slot *slot = slots, *run = slots; slot <= end; slot++) {
        if (slot < end &&
            (slot_scope(slot) == SCOPE_PROFILE || slot_scope(slot) == SCOPE_PROVISIONAL))
            continue;
        tallies_fold(&tallies, run, slot);
        run = slot + 1;
        if (slot < end)
            slots_add(&kept, *slot);
    }
    tallies_encode(&tallies, &kept);
    tallies_free(&tallies);
    return kept;
}

static void spool_segment(struct ring *ring)
{
    struct journal_writer *writer = ring->writer;
    const struct slot *slots = ring_slot_at(ring->header, ring->spooled);
    struct block_header block = {.ring = ring->index,
                                 .slot_count = ring->segment_end - slots,
                                 .from = ring->spooled,
                                 .to = ring_position(ring)};
    /* A flush pads most of a segment, which must not count against the disk budget. */
    while (block.slot_count && slot_kind(&slots[block.slot_count - 1]) == SLOT_PADDING)
        block.slot_count--;
    struct slots condensed = {0};
    if (ring->profile_slots) {
        condensed = condense(slots, slots + block.slot_count);
        slots = condensed.list.items;
        block.slot_count = condensed.list.count;
    }
    uint64_t size = sizeof block + block.slot_count * sizeof *slots;
    if ((writer->untold_refusal = budget_refusal(writer, size)).text) {
        writer_start_dropping(writer);
    } else if (write_block(writer, writer->spool_fd, writer->spool_bytes, block, slots)) {
        writer->spool_bytes += writer->block.size;
        writer->unpacked_bytes += size;
        ring->spooled = block.to;
    } else {
        int cause = errno;
        /* Should this fail too, readers take the remnant for a write that a kill cut short. */
        (void)!ftruncate(writer->spool_fd, writer->spool_bytes);
        errno = cause;
        writer_disk_failed(writer);
    }
    ARRAY_FREE(&condensed.list);
}

void writer_open_residue(struct journal_writer *writer, unsigned turn)
{
    writer->residue_fds[turn] = store_open_to_write(writer_file(writer, FILE_RESIDUE, turn));
    if (writer->residue_fds[turn] >= 0)
        writer_reserve_ahead(writer, writer->residue_fds[turn], 0);
}

void writer_close_residue(struct journal_writer *writer)
{
    for (unsigned turn = 0; turn < 2; turn++)
        close_if_open(&writer->residue_fds[turn]);
    writer->residue_generation = 0;
}

/* Two files take turns, so that one of them is whole at every moment. */
bool writer_save_residue(struct journal_writer *writer)
{
    if (writer->spool_fd < 0)
        return false;
    unsigned turn = (writer->residue_generation + 1) % 2;
    const int *fd = &writer->residue_fds[turn];
    if (*fd < 0)
        writer_open_residue(writer, turn);
    struct slots encoded = {0};
    ARRAY_EACH (loss, &writer->residue.losses)
        slots_add(&encoded, (struct slot){loss->to, loss->calls, loss->thread});
    residue_encode(&writer->residue, &encoded);
    struct block_header block = {.ring = writer->residue.losses.count,
                                 .slot_count = encoded.list.count,
                                 .to = writer->residue_generation + 1};
    bool saved = *fd >= 0 &&
                 (writer->residue_generation > 1 ||
                  write_at(*fd, &RESIDUE_MARK, sizeof(struct file_mark), 0)) &&
                 write_block(writer, *fd, sizeof(struct file_mark), block, encoded.list.items);
    writer->residue_generation += saved;
    writer_set_unsaved(writer, UNSAVED_RESIDUE, !saved);
    ARRAY_FREE(&encoded.list);
    return saved;
}

static void drop_oldest_segment(struct ring *ring)
{
    struct journal_writer *writer = ring->writer;
    struct ring_header *header = ring->header;
    const struct slot *slots = ring_slot_at(header, header->tail);
    const struct slot *end = slots + header->segment_bytes / sizeof *slots;
    struct ring_loss *loss = residue_loss(&writer->residue, ring->index);
    if (header->tail >= ring->spooled) {
        residue_absorb(&writer->residue, loss, slots, end);
        loss->to = header->tail + header->segment_bytes;
        if (loss->calls && writer->untold_refusal.text) {
            journal_note(writer, writer->untold_refusal);
            writer->untold_refusal.text = NULL;
        }
        writer_save_residue(writer);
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
    if (!writer->dropping) {
        spool_segment(ring);
        if (!writer->dropping)
            residue_loss(&writer->residue, ring->index)->thread = header->thread;
    }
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
        writer_save_residue(writer);
    }
    writer_leave(&guard);
    return dropping;
}
