/* Finding and checking the files of a journal. */
#include "base/files.h"
#include "journal/format/block.h"
#include "journal/read/reader.h"
#include "journal/write/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* A ring that cannot be seen costs memory with no file to show for it. */
enum { MAX_UNSEEN_RINGS = 1024, HEADER_TRIES = 200 };

static int open_to_read(const char *path)
{
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

/* A device has no size, and so counts as empty. */
static bool read_whole(const char *path, struct buffer *bytes)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    errno = EFBIG;
    return !status.st_size || (status.st_size <= MAX_WHOLE_FILE_BYTES && read_file(path, bytes));
}

static bool is_sound(const struct ring_header *header)
{
    uint64_t segment = header->segment_bytes;
    return segment && segment <= MAX_SEGMENT_BYTES && segment % sizeof(struct slot) == 0 &&
           header->tail % segment == 0 && header->head % sizeof(struct slot) == 0 &&
           header->head < UINT64_C(1) << 62 && header->tail <= header->head &&
           header->head - header->tail <= RING_SEGMENTS * segment &&
           header->poll_count <= MAX_POLL_SITES && header->last_poll < MAX_POLL_SITES &&
           header->ring_count <= MAX_RINGS;
}

/* What holds only while no writer is at work. */
static bool is_sound_at_rest(const struct ring_header *header)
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

/* Each poll of a run has a new time, but the run stays the same. */
static bool show_the_same(const struct ring_header *a, const struct ring_header *b)
{
    uint64_t kept = a->intent_count < MAX_INTENTS ? a->intent_count : MAX_INTENTS;
    return a->head == b->head && a->poll_count == b->poll_count && a->call.head == b->call.head &&
           (a->poll_count || (a->call_position == b->call_position && a->call.a == b->call.a)) &&
           a->intent_count == b->intent_count &&
           !memcmp(a->intents, b->intents, kept * sizeof *a->intents);
}

/* The writer takes no lock, so two reads must agree. Every poll first clears its intents. */
static void steady_header(int fd, struct ring_view *ring)
{
    struct ring_header again;
    ring->blurred = true;
    for (int tries = 0; tries < HEADER_TRIES && read_at(fd, &again, sizeof again, 0); tries++) {
        if (!is_sound(&again))
            continue;
        ring->blurred = !show_the_same(&ring->header, &again);
        ring->header = again;
        if (!ring->blurred && (again.intent_count || !again.poll_count))
            return;
    }
}

/* Takes over the path. A ring that is absent, or that was being made, is no error. */
static bool try_ring(struct journal *journal, struct ring_view *ring, char *path,
                     enum ring_source source, struct error *error)
{
    int fd = ring->source == RING_UNSEEN ? open_to_read(path) : -1;
    if (fd < 0) {
        free(path);
        return true;
    }
    const struct ring_header *header = &ring->header;
    bool whole = read_at(fd, &ring->header, sizeof *header, 0);
    bool changing = journal->alive && source == RING_ITSELF;
    if (whole && changing)
        steady_header(fd, ring);
    off_t size = lseek(fd, 0, SEEK_END);
    close(fd);
    if (size == 0 || (whole ? !header->mark.version && !header->head : changing)) {
        free(path);
        *ring = (struct ring_view){.source = RING_UNSEEN};
        return true;
    }
    ring->path = path;
    if (!whole)
        return fail(error, "%s is cut short", path);
    if (!check_mark(&header->mark, RING_MARK, path, error))
        return false;
    bool at_rest = source == RING_ITSELF && !changing;
    if (!is_sound(header) || (at_rest && !is_sound_at_rest(header)))
        return fail(error, "%s is damaged", path);
    if (source == RING_ITSELF &&
        (uint64_t)size < RING_HEADER_BYTES + RING_SEGMENTS * header->segment_bytes)
        return fail(error, "%s is cut short", path);
    ring->source = source;
    return true;
}

static bool add_ring(struct journal *journal, const char *folder, struct error *error)
{
    const struct process *process = &journal->definitions.process;
    uint32_t index = journal->rings.count;
    struct ring_view *ring = ARRAY_PUSH(&journal->rings);
    ring->source = RING_UNSEEN;
    const char *ring_folder = process->ring_folder[0] ? process->ring_folder : folder;
    return try_ring(journal, ring, format_text(RING_FILE, ring_folder, process->rank, index),
                    RING_ITSELF, error) &&
           try_ring(journal, ring, format_text(RING_COPY_FILE, folder, process->rank, index),
                    RING_COPY, error);
}

static bool have_rings(struct journal *journal, const char *folder, uint64_t count,
                       struct error *error)
{
    size_t unseen = 0;
    for (size_t i = 0; journal->rings.count < count; i++) {
        if (i == journal->rings.count && !add_ring(journal, folder, error))
            return false;
        unseen += journal->rings.items[i].source == RING_UNSEEN;
        if (unseen > MAX_UNSEEN_RINGS)
            return fail(error,
                        "the journal of rank %u in %s is damaged: it tells of more than %d rings "
                        "that are not there",
                        journal->definitions.process.rank, folder, MAX_UNSEEN_RINGS);
    }
    return true;
}

/* The count in ring 0 may be older than the last ring, or damaged. */
static bool find_rings(struct journal *journal, const char *folder, struct error *error)
{
    if (!add_ring(journal, folder, error) ||
        !have_rings(journal, folder, journal->rings.items[0].header.ring_count, error))
        return false;
    do {
        if (!add_ring(journal, folder, error))
            return false;
    } while (journal->rings.items[journal->rings.count - 1].source != RING_UNSEEN);
    journal->rings.count--;
    return true;
}

static bool check_spool_mark(const struct journal *journal, struct error *error)
{
    struct file_mark mark;
    if (!read_at(journal->spool_fd, &mark, sizeof mark, 0))
        return fail(error, "%s is cut short", journal->spool_path);
    return check_mark(&mark, SPOOL_MARK, journal->spool_path, error);
}

/* Finds where the whole blocks end. A kill can cut the last one, and then the ring still has it. */
static bool scan_spool(struct journal *journal, const char *folder, struct error *error)
{
    struct stat status;
    if (fstat(journal->spool_fd, &status) != 0)
        return fail(error, "cannot read %s: %m", journal->spool_path);
    struct block_header block;
    for (journal->spool_bytes = sizeof(struct file_mark);
         read_at(journal->spool_fd, &block, sizeof block, journal->spool_bytes);) {
        uint64_t end = journal->spool_bytes + sizeof block + block.packed_bytes;
        if (!block_is_plausible(&block) || block.ring >= MAX_RINGS || block.to <= block.from ||
            block.to - block.from > MAX_SEGMENT_BYTES ||
            block.slot_count * sizeof(struct slot) > 4 * (block.to - block.from))
            return fail(error, "%s is damaged", journal->spool_path);
        if (end > (uint64_t)status.st_size)
            break;
        if (!have_rings(journal, folder, block.ring + 1, error))
            return false;
        struct ring_view *ring = &journal->rings.items[block.ring];
        if (block.from != ring->spooled)
            return fail(error, "%s is damaged", journal->spool_path);
        ring->spooled = block.to;
        journal->spool_bytes = end;
    }
    return true;
}

static bool take_residue(struct journal *journal, const char *folder, const struct slot *slots,
                         size_t loss_count, size_t slot_count, struct error *error)
{
    if (!have_rings(journal, folder, loss_count, error))
        return false;
    for (size_t i = 0; i < slot_count; i++)
        if (i < loss_count)
            journal->rings.items[i].loss =
                (struct ring_loss){slots[i].head, slots[i].a, slots[i].b};
        else
            slots_add(&journal->residue, slots[i]);
    return true;
}

/* False unless the file holds a whole, sound block. */
static bool read_residue_file(const char *path, struct block_header *block, struct slots *slots,
                              struct error *error)
{
    struct file_mark mark;
    struct buffer scratch = {0};
    int fd = open_to_read(path);
    if (fd < 0)
        return false;
    bool sound =
        read_at(fd, &mark, sizeof mark, 0) && read_at(fd, block, sizeof *block, sizeof mark) &&
        check_mark(&mark, RESIDUE_MARK, path, error) && block_is_plausible(block) &&
        block->ring <= block->slot_count && block->ring <= MAX_RINGS &&
        block->slot_count <= MAX_WHOLE_FILE_BYTES / sizeof(struct slot) &&
        (off_t)(sizeof mark + sizeof *block + block->packed_bytes) <= lseek(fd, 0, SEEK_END) &&
        block_read(fd, sizeof mark, block, &scratch, slots) == BLOCK_SOUND;
    close(fd);
    buffer_free(&scratch);
    return sound;
}

/* One of the two files may be half written. If both are bad, journal_read finds the gap. */
static bool read_residue(struct journal *journal, const char *folder, struct error *error)
{
    struct block_header blocks[2];
    struct slots slots[2] = {0};
    int best = -1;
    for (int turn = 0; turn < 2; turn++) {
        char *path = format_text(RESIDUE_FILE, folder, journal->definitions.process.rank, turn);
        if (read_residue_file(path, &blocks[turn], &slots[turn], error) &&
            (best < 0 || blocks[turn].to > blocks[best].to))
            best = turn;
        free(path);
    }
    bool sound = !failed(error) &&
                 (best < 0 || take_residue(journal, folder, slots[best].list.items,
                                           blocks[best].ring, blocks[best].slot_count, error));
    ARRAY_FREE(&slots[0].list);
    ARRAY_FREE(&slots[1].list);
    return sound;
}

/* Locks do not cross nodes on every file system, but a fresh copy from another node is a sign too.
 */
static bool has_heartbeat(const struct journal *journal)
{
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    const struct ring_view *ring = &journal->rings.items[0];
    return ring->source == RING_COPY && !(journal->definitions.ending & ENDED_IN_FINALIZE) &&
           strcmp(host, journal->definitions.process.host) != 0 &&
           ring->header.copied_wall_ns > clock_wall_ns() - 3 * HEARTBEAT_SECONDS * NS_PER_SECOND;
}

static bool read_definitions(struct definitions *definitions, const char *folder, uint32_t rank,
                             struct error *error)
{
    char *path = format_text(DEFINITIONS_FILE, folder, rank);
    struct buffer bytes = {0};
    if (!read_whole(path, &bytes)) {
        fail(error, "cannot read %s: %m", path);
        buffer_free(&bytes);
    } else if (definitions_decode(definitions, bytes, path, error) &&
               definitions->process.rank != rank) {
        fail(error, "%s belongs to rank %u", path, definitions->process.rank);
    }
    free(path);
    return !failed(error);
}

/* Definitions are written before the slots that use them, so they must be read after those. */
static bool catch_up_definitions(struct journal *journal, const char *folder, struct error *error)
{
    struct definitions *definitions = &journal->definitions;
    uint32_t rank = definitions->process.rank;
    char *path = format_text(DEFINITIONS_FILE, folder, rank);
    struct stat status;
    bool changed = stat(path, &status) == 0 && (size_t)status.st_size != definitions->bytes.size;
    free(path);
    if (!changed)
        return true;
    definitions_free(definitions);
    return read_definitions(definitions, folder, rank, error);
}

bool journal_is_unborn(const char *folder, uint32_t rank)
{
    struct definitions definitions = {0};
    read_definitions(&definitions, folder, rank, &(struct error){0});
    bool unborn = definitions.unborn;
    definitions_free(&definitions);
    char *paths[] = {format_text(SPOOL_FILE, folder, rank), format_text(RING_FILE, folder, rank, 0),
                     format_text(RING_COPY_FILE, folder, rank, 0)};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        struct stat status;
        unborn &=
            stat(paths[i], &status) != 0 || (size_t)status.st_size <= sizeof(struct file_mark);
        free(paths[i]);
    }
    return unborn;
}

/* Nothing leaves a ring before it was in it. */
static bool check_heads(const struct journal *journal, struct error *error)
{
    ARRAY_EACH (ring, &journal->rings)
        if (!journal->alive && ring->source == RING_ITSELF &&
            (ring->header.head < ring->spooled || ring->header.head < ring->loss.to))
            return fail(error, "%s is damaged, or older than the spool", ring->path);
    return true;
}

static struct journal *closed_on_error(struct journal *journal, const struct error *error)
{
    if (!failed(error))
        return journal;
    journal_close(journal);
    return NULL;
}

static struct journal *open_files(const char *folder, uint32_t rank, bool whole,
                                  struct error *error)
{
    struct journal *journal = allocate(1, sizeof *journal);
    journal->alive = journal_is_alive(folder, rank);
    journal->spool_path = format_text(SPOOL_FILE, folder, rank);
    journal->spool_fd = open_to_read(journal->spool_path);
    if (journal->spool_fd < 0)
        fail(error, "cannot read %s: %m", journal->spool_path);
    else if (read_definitions(&journal->definitions, folder, rank, error) &&
             check_spool_mark(journal, error) && find_rings(journal, folder, error) &&
             (!whole || (scan_spool(journal, folder, error) &&
                         read_residue(journal, folder, error) && check_heads(journal, error))) &&
             catch_up_definitions(journal, folder, error))
        journal->alive |= has_heartbeat(journal);
    return closed_on_error(journal, error);
}

struct journal *journal_open(const char *folder, uint32_t rank, struct error *error)
{
    return open_files(folder, rank, true, error);
}

struct journal *journal_peek(const char *folder, uint32_t rank, struct error *error)
{
    return open_files(folder, rank, false, error);
}

struct journal *journal_open_own(struct journal_writer *writer, struct error *error)
{
    struct writer_guard guard = writer_enter(writer);
    struct journal *journal = allocate(1, sizeof *journal);
    journal->own = true;
    journal->spool_path = copy_text("the rank's spool");
    journal->spool_fd = writer->spool_fd;
    journal->spool_bytes = writer->spool_bytes;
    struct buffer bytes = {0};
    if (!writer_read_definitions(writer, &bytes))
        fail(error, "cannot read back the rank's definitions: %m");
    definitions_decode(&journal->definitions, bytes, "the rank's definitions file", error);
    notes_free(&journal->definitions.notes);
    notes_add_all(&journal->definitions.notes, &writer->notes);
    ARRAY_EACH (ring, &writer->rings)
        *ARRAY_PUSH(&journal->rings) = (struct ring_view){
            .header = *(*ring)->header, .memory = (*ring)->header, .spooled = (*ring)->spooled};
    if (!journal->rings.count)
        ARRAY_PUSH(&journal->rings)->source = RING_UNSEEN;
    struct slots residue = {0};
    residue_encode(&writer->residue, &residue);
    take_residue(journal, NULL, residue.list.items, writer->residue.losses.count,
                 residue.list.count, error);
    ARRAY_FREE(&residue.list);
    writer_leave(&guard);
    return closed_on_error(journal, error);
}

void journal_close(struct journal *journal)
{
    if (!journal)
        return;
    if (!journal->own && journal->spool_fd >= 0)
        close(journal->spool_fd);
    ARRAY_EACH (ring, &journal->rings)
        free(ring->path);
    ARRAY_FREE(&journal->rings);
    ARRAY_FREE(&journal->residue.list);
    definitions_free(&journal->definitions);
    free(journal->spool_path);
    free(journal);
}
