/* Brings to the run folder what is otherwise only in memory or on the node. */
#include "base/files.h"
#include "journal/write/state.h"

static bool is_in_run_folder(const struct journal_writer *writer, enum journal_file_kind kind,
                             uint32_t index)
{
    return store_size((struct journal_file){writer->options.folder, kind, writer->options.rank,
                                            index}) >= 0;
}

/* Under the writer's lock, the slots from tail to head stay as they are. */
bool writer_copy_ring(const struct ring *ring)
{
    struct ring_header header = *ring->header;
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    header.anchor = clock_anchor();
    header.copied_wall_ns = clock_wall_ns();
    RAISE(header.tail, ring->spooled);
    struct draft copy;
    store_begin_draft(writer_file(ring->writer, FILE_RING_COPY, ring->index), &copy);
    draft_check(&copy, write_at(copy.fd, &header, sizeof header, 0));
    for (uint64_t at = header.tail; !failed(&copy.error) && at < header.head;
         at += header.segment_bytes) {
        const char *slots = (const char *)ring_slot_at(ring->header, at);
        uint64_t size =
            header.head - at < header.segment_bytes ? header.head - at : header.segment_bytes;
        draft_check(&copy, write_at(copy.fd, slots, size, slots - (const char *)ring->header));
    }
    return draft_finish(&copy, NULL);
}

bool journal_copy_rings(struct journal_writer *writer)
{
    struct writer_guard guard = writer_enter(writer);
    bool whole = writer->spool_fd >= 0;
    ARRAY_EACH (ring, &writer->rings)
        if (writer->spool_fd >= 0 && !is_in_run_folder(writer, FILE_RING, (*ring)->index))
            whole &= writer_copy_ring(*ring);
    writer_leave(&guard);
    return whole;
}

/* A spool that was deleted can still be read through its descriptor. */
static bool restore_spool(struct journal_writer *writer)
{
    struct journal_file spool = writer_file(writer, FILE_SPOOL, 0);
    int fd = store_create(spool, SPOOL_MARK);
    if (fd < 0)
        return false;
    bool whole = true;
    char piece[8192];
    for (uint64_t at = sizeof(struct file_mark); whole && at < writer->spool_bytes;
         at += sizeof piece) {
        size_t size =
            writer->spool_bytes - at < sizeof piece ? writer->spool_bytes - at : sizeof piece;
        whole = read_at(writer->spool_fd, piece, size, at) && write_at(fd, piece, size, at);
    }
    close_if_open(whole ? &writer->spool_fd : &fd);
    if (whole) {
        writer->spool_fd = fd;
        writer_close_residue(writer);
    } else {
        store_remove(spool);
    }
    return whole;
}

static bool save_definitions(struct journal_writer *writer)
{
    if (writer->definitions_fd >= 0 && is_in_run_folder(writer, FILE_DEFINITIONS, 0))
        return true;
    struct buffer all = {0};
    bool saved = writer_read_definitions(writer, &all) && writer_store_definitions(writer, &all);
    buffer_free(&all);
    return saved;
}

bool journal_save(struct journal_writer *writer)
{
    struct writer_guard guard = writer_enter(writer);
    bool whole = writer->options.folder &&
                 ((writer->spool_fd >= 0 && is_in_run_folder(writer, FILE_SPOOL, 0)) ||
                  (make_folders(writer->options.folder) && restore_spool(writer)));
    if (whole) {
        whole &= !writer->dropping || writer_save_residue(writer);
        whole &= save_definitions(writer);
        whole &= journal_copy_rings(writer);
    }
    writer_leave(&guard);
    return whole;
}
