/* Opening and closing a journal, as far as its version does not matter. */
#include "base/files.h"
#include "journal/format/block.h"
#include "journal/read/versions.h"

/* A ring that cannot be seen costs memory with no bytes on the disk to show for it. */
enum { MAX_UNSEEN_RINGS = 1024 };

struct journal *journal_new(const char *folder, uint32_t rank)
{
    struct journal *journal = allocate(1, sizeof *journal);
    *journal = (struct journal){.folder = folder ? copy_text(folder) : NULL,
                                .rank = rank,
                                .unpack = unpack_slots,
                                .spool.fd = -1,
                                .samples.blocks.fd = -1,
                                .state_fd = -1};
    return journal;
}

bool journal_have_rings(struct journal *journal, uint64_t count, struct error *error)
{
    size_t unseen = 0;
    for (size_t i = 0; journal->rings.count < count; i++) {
        if (i == journal->rings.count && !journal->version->add_ring(journal, error))
            return false;
        unseen += journal->rings.items[i].source == RING_UNSEEN;
        if (unseen > MAX_UNSEEN_RINGS)
            return fail(error,
                        "the journal of rank %u in %s is damaged: it tells of more than %d rings "
                        "that are not there",
                        journal->rank, journal->folder, MAX_UNSEEN_RINGS);
    }
    return true;
}

bool journal_take_definitions(struct journal *journal, struct buffer bytes, struct error *error)
{
    const struct process *process = &journal->definitions.process;
    return definitions_decode(&journal->definitions, bytes, journal->definitions_path, error) &&
           (process->rank == journal->rank ||
            fail(error, "%s belongs to rank %u", journal->definitions_path, process->rank));
}

bool journal_scan_spool(struct journal *journal, struct error *error)
{
    const struct spool *spool = &journal->spool;
    struct block_header block;
    while (journal->spool_bytes + sizeof block <= spool_size(spool)) {
        if (!spool_read(spool, &block, sizeof block, journal->spool_bytes, error))
            return false;
        uint64_t end = journal->spool_bytes + sizeof block + block.packed_bytes;
        if (!block_is_plausible(&block) || block.ring >= MAX_RINGS || block.to <= block.from)
            return fail(error, "%s is damaged", spool->path);
        if (end > spool_size(spool))
            break;
        if (!journal_have_rings(journal, block.ring + 1, error))
            return false;
        struct ring_view *ring = &journal->rings.items[block.ring];
        if (block.from != ring->spooled)
            return fail(error, "%s is damaged", spool->path);
        ring->spooled = block.to;
        journal->spool_bytes = end;
    }
    return true;
}

const struct slot *journal_forgotten_slot(const struct journal *journal)
{
    const struct slots *residue = &journal->residue;
    const struct slot *last =
        residue->list.count ? &residue->list.items[residue->list.count - 1] : NULL;
    return last && slot_kind(last) == SLOT_FORGOTTEN ? last : NULL;
}

bool journal_take_residue(struct journal *journal, const struct slots *slots, size_t ring_count,
                          struct error *error)
{
    if (ring_count > slots->list.count || ring_count > MAX_RINGS)
        return fail(error, "the residue of rank %u in %s is damaged", journal->rank,
                    journal->folder);
    if (!journal_have_rings(journal, ring_count, error))
        return false;
    /* Each block tells of all that was forgotten until then. */
    if (journal_forgotten_slot(journal))
        journal->residue.list.count--;
    for (size_t i = 0; i < slots->list.count; i++) {
        struct slot slot = slots->list.items[i];
        if (i < ring_count)
            journal->rings.items[i].loss = (struct ring_loss){slot.head, slot.a, slot.b};
        else
            slots_add(&journal->residue, slot);
    }
    return true;
}

bool journal_check_heads(const struct journal *journal, struct error *error)
{
    ARRAY_EACH (ring, &journal->rings)
        if (!journal->alive && ring->source == RING_ITSELF &&
            (ring->header.head < ring->spooled || ring->header.head < ring->loss.to))
            return fail(error, "%s is damaged, or older than the spool", ring->path);
    return true;
}

struct journal *journal_open(const char *folder, uint32_t rank, struct error *error)
{
    return version_in(folder)->open(folder, rank, true, error);
}

struct journal *journal_peek(const char *folder, uint32_t rank, struct error *error)
{
    return version_in(folder)->open(folder, rank, false, error);
}

void journal_close(struct journal *journal)
{
    if (!journal)
        return;
    ARRAY_EACH (ring, &journal->rings) {
        ARRAY_EACH (stored, &ring->pieces)
            buffer_free(&stored->packed);
        ARRAY_FREE(&ring->pieces);
        free(ring->path);
    }
    ARRAY_FREE(&journal->rings);
    ARRAY_FREE(&journal->residue.list);
    definitions_free(&journal->definitions);
    spool_close(&journal->spool);
    samples_free(&journal->samples);
    close_if_open(&journal->state_fd);
    free(journal->state_path);
    free(journal->definitions_path);
    free(journal->folder);
    free(journal);
}
