/* Making a journal's files and rings. */
#include "journal/write/state.h"

#include "journal/write/budget.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

struct writer_guard writer_enter(struct journal_writer *writer)
{
    struct writer_guard guard = {guard_begin(), writer};
    pthread_mutex_lock(&writer->lock);
    return guard;
}

void writer_leave(struct writer_guard *guard)
{
    pthread_mutex_unlock(&guard->writer->lock);
    guard_end(&guard->guard);
}

void writer_start_dropping(struct journal_writer *writer)
{
    if (!writer->dropping)
        writer->spooled_definitions = writer->definitions_bytes;
    writer->dropping = true;
}

void writer_disk_failed(struct journal_writer *writer)
{
    if (writer->dropping)
        return;
    writer_start_dropping(writer);
    journal_note(writer, NOTE(NOTE_JOURNAL_UNWRITABLE, writer->options.folder));
}

void writer_set_unsaved(struct journal_writer *writer, enum unsaved what, bool unsaved)
{
    unsigned before = writer->unsaved;
    writer->unsaved = unsaved ? before | what : before & ~what;
    if (writer->unsaved != before)
        ARRAY_EACH (ring, &writer->rings)
            (*ring)->header->lossy = writer->unsaved;
}

/* So that a disk that others fill later still takes what makes the rings readable. Where the file
 * system cannot do it, the journal goes without. */
void writer_reserve_ahead(const struct journal_writer *writer, int fd, uint64_t size_bytes)
{
    fallocate(fd, FALLOC_FL_KEEP_SIZE, size_bytes, budget_reserve_bytes(&writer->options));
}

struct journal_file writer_file(const struct journal_writer *writer, enum journal_file_kind kind,
                                uint32_t index)
{
    const struct journal_options *options = &writer->options;
    bool apart = kind == FILE_RING && options->ring_folder;
    return (struct journal_file){apart ? options->ring_folder : options->folder, kind,
                                 options->rank, index};
}

struct journal_writer *journal_create(const struct journal_options *options,
                                      const struct process *process)
{
    struct journal_writer *writer = allocate(1, sizeof *writer);
    *writer = (struct journal_writer){.options = *options,
                                      .lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP,
                                      .spool_fd = -1,
                                      .spool_bytes = sizeof(struct file_mark),
                                      .definitions_fd = -1,
                                      .definitions_bytes = sizeof(struct file_mark),
                                      .freed_comms = MAP_OF(uint32_t, bool),
                                      .residue_fds = {-1, -1}};
    residue_start(&writer->residue, budget_channels(options));
    struct writer_guard guard = writer_enter(writer);
    const char *folder = options->folder;
    if (folder &&
        (writer->spool_fd = store_create(writer_file(writer, FILE_SPOOL, 0), SPOOL_MARK)) >= 0)
        writer->definitions_fd =
            store_create(writer_file(writer, FILE_EARLY_DEFINITIONS, 0), DEFINITIONS_MARK);
    int cause = errno;
    bool in_memory = writer->definitions_fd < 0;
    if (in_memory)
        buffer_append(&writer->definitions, &DEFINITIONS_MARK, sizeof(struct file_mark));
    journal_define(writer, define_process(process));
    errno = cause;
    if (in_memory && folder)
        writer_disk_failed(writer);
    if (in_memory || options->keep_last)
        writer_start_dropping(writer);
    writer_leave(&guard);
    return writer;
}

/* Each rank has a ring folder of its own, and the note is to be the same for all. */
static void note_unmapped_ring(struct journal_writer *writer, const char *folder)
{
    if (!writer->options.ring_folder && errno != EMFILE && errno != ENFILE && errno != ENOMEM)
        writer_disk_failed(writer);
    else if (!writer->has_unmapped_ring)
        journal_note(writer, NOTE(NOTE_RING_IN_MEMORY, (int)(basename(folder) - folder), folder));
    writer->has_unmapped_ring = true;
}

static void *map_ring(struct journal_writer *writer, uint32_t index, size_t size)
{
    if (writer->spool_fd >= 0 && !writer->options.rings_in_memory) {
        struct journal_file file = writer_file(writer, FILE_RING, index);
        void *memory = store_create_mapped(file, size);
        if (memory)
            return memory;
        note_unmapped_ring(writer, file.folder);
    }
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

/* One rename makes the journal exist, so a kill during the set-up leaves a whole one or none. */
static void show_to_readers(struct journal_writer *writer)
{
    if (writer->definitions_fd < 0)
        return;
    if (!store_rename(writer_file(writer, FILE_EARLY_DEFINITIONS, 0),
                      writer_file(writer, FILE_DEFINITIONS, 0)))
        writer_disk_failed(writer);
    /* A cluster's file system is spared two more files for each rank. */
    for (unsigned turn = 0; turn < 2 && !writer->options.ring_folder; turn++)
        writer_open_residue(writer, turn);
}

struct ring *journal_add_ring(struct journal_writer *writer)
{
    struct writer_guard guard = writer_enter(writer);
    uint64_t segment_bytes = budget_segment_bytes(writer);
    if (writer->options.keep_last && !writer->has_small_ring &&
        2 * RING_SEGMENTS * segment_bytes < writer->options.ring_bytes) {
        writer->has_small_ring = true;
        journal_note(writer, NOTE(NOTE_RING_OVER_BUDGET));
    }
    struct ring *ring = allocate(1, sizeof *ring);
    ring->writer = writer;
    ring->index = writer->rings.count;
    ring->header = map_ring(writer, ring->index, RING_HEADER_BYTES + RING_SEGMENTS * segment_bytes);
    if (!ring->header) {
        journal_note(writer, NOTE(NOTE_RING_WITHOUT_MEMORY));
        segment_bytes = MIN_SEGMENT_SLOTS * sizeof(struct slot);
        ring->header = allocate(RING_HEADER_BYTES + RING_SEGMENTS * segment_bytes, 1);
    }
    *ring->header = (struct ring_header){.segment_bytes = segment_bytes,
                                         .call_position = NO_POSITION,
                                         .polls_position = NO_POSITION,
                                         .lossy = writer->unsaved,
                                         .anchor = clock_anchor()};
    __atomic_thread_fence(__ATOMIC_RELEASE);
    ring->header->mark = RING_MARK;
    ring->cursor = ring_slot_at(ring->header, 0);
    ring->segment_end = ring->cursor + segment_bytes / sizeof(struct slot);
    ring->position_bias = -(uintptr_t)ring->cursor;
    *ARRAY_PUSH(&writer->rings) = ring;
    __atomic_store_n(&writer->rings.items[0]->header->ring_count, writer->rings.count,
                     __ATOMIC_RELEASE);
    writer->rings_bytes += RING_HEADER_BYTES + RING_SEGMENTS * segment_bytes;
    if (ring->index == 0)
        show_to_readers(writer);
    writer_leave(&guard);
    return ring;
}

void journal_release(struct journal_writer *writer)
{
    journal_stop_watcher(writer);
    struct writer_guard guard = writer_enter(writer);
    writer_close_residue(writer);
    close_if_open(&writer->spool_fd);
    close_if_open(&writer->definitions_fd);
    writer->options.folder = NULL;
    writer->dropping = true;
    writer_leave(&guard);
}

bool journal_is_dropping(const struct journal_writer *writer)
{
    return __atomic_load_n(&writer->dropping, __ATOMIC_RELAXED);
}

bool journal_has_files(const struct journal_writer *writer)
{
    return writer->spool_fd >= 0;
}
