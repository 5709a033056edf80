/* Brings to the run folder what is otherwise only in memory or on the node. */
#include "base/files.h"
#include "journal/write/writer.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* Frees the path. */
static bool exists(char *path)
{
    bool found = access(path, F_OK) == 0;
    free(path);
    return found;
}

/* Under the writer's lock, the slots from tail to head stay as they are. */
bool writer_copy_ring(const struct ring *ring)
{
    const struct journal_options *options = &ring->writer->options;
    struct ring_header header = *ring->header;
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    header.anchor = clock_anchor();
    header.copied_wall_ns = clock_wall_ns();
    if (ring->spooled > header.tail)
        header.tail = ring->spooled;
    char *path = format_text(RING_COPY_FILE, options->folder, options->rank, ring->index);
    char *draft = format_text("%s.new", path);
    int fd = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    bool whole = fd >= 0 && write_at(fd, &header, sizeof header, 0);
    for (uint64_t at = header.tail; whole && at < header.head; at += header.segment_bytes) {
        const char *slots = (const char *)ring_slot_at(ring->header, at);
        uint64_t size =
            header.head - at < header.segment_bytes ? header.head - at : header.segment_bytes;
        whole = write_at(fd, slots, size, slots - (const char *)ring->header);
    }
    whole = fd >= 0 && close(fd) == 0 && whole && rename(draft, path) == 0;
    if (!whole)
        unlink(draft);
    free(draft);
    free(path);
    return whole;
}

bool journal_copy_rings(struct journal_writer *writer)
{
    struct writer_guard guard = writer_enter(writer);
    const struct journal_options *options = &writer->options;
    bool whole = writer->spool_fd >= 0;
    ARRAY_EACH (ring, &writer->rings)
        if (writer->spool_fd >= 0 &&
            !exists(format_text(RING_FILE, options->folder, options->rank, (*ring)->index)))
            whole &= writer_copy_ring(*ring);
    writer_leave(&guard);
    return whole;
}

/* A spool that was deleted can still be read through its descriptor. */
static bool restore_spool(struct journal_writer *writer)
{
    const struct journal_options *options = &writer->options;
    int fd = writer_create_spool(options);
    bool whole = fd >= 0;
    char piece[8192];
    for (uint64_t at = sizeof(struct file_mark); whole && at < writer->spool_bytes;
         at += sizeof piece) {
        size_t size =
            writer->spool_bytes - at < sizeof piece ? writer->spool_bytes - at : sizeof piece;
        whole = read_at(writer->spool_fd, piece, size, at) && write_at(fd, piece, size, at);
    }
    int unwanted = whole ? writer->spool_fd : fd;
    if (unwanted >= 0)
        close(unwanted);
    if (whole) {
        writer->spool_fd = fd;
        writer_close_residue(writer);
    } else if (fd >= 0) {
        char *path = format_text(SPOOL_FILE, options->folder, options->rank);
        unlink(path);
        free(path);
    }
    return whole;
}

static bool save_definitions(struct journal_writer *writer)
{
    const struct journal_options *options = &writer->options;
    if (writer->definitions_fd >= 0 &&
        exists(format_text(DEFINITIONS_FILE, options->folder, options->rank)))
        return true;
    struct buffer all = {0};
    bool saved = writer_read_definitions(writer, &all) && writer_store_definitions(writer, &all);
    buffer_free(&all);
    return saved;
}

bool journal_save(struct journal_writer *writer)
{
    struct writer_guard guard = writer_enter(writer);
    const struct journal_options *options = &writer->options;
    bool whole =
        options->folder && ((writer->spool_fd >= 0 &&
                             exists(format_text(SPOOL_FILE, options->folder, options->rank))) ||
                            (make_folders(options->folder) && restore_spool(writer)));
    if (whole) {
        whole &= !writer->dropping || writer_save_residue(writer);
        whole &= save_definitions(writer);
        whole &= journal_copy_rings(writer);
    }
    writer_leave(&guard);
    return whole;
}
