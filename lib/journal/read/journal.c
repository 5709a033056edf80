/* Finding and checking the files of a journal. */
#include "base/files.h"
#include "journal/format/block.h"
#include "journal/read/reader.h"

#include <sys/stat.h>
#include <unistd.h>

/* A ring that cannot be seen costs memory with no file to show for it. */
enum { MAX_UNSEEN_RINGS = 1024, HEADER_TRIES = 200 };

struct journal_file journal_file_of(const struct journal *journal, enum journal_file_kind kind,
                                    uint32_t index)
{
    const char *ring_folder = journal->definitions.process.ring_folder;
    return (struct journal_file){kind == FILE_RING && ring_folder[0] ? ring_folder
                                                                     : journal->folder,
                                 kind, journal->rank, index};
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
    return a->head == b->head && a->poll_count == b->poll_count && a->call.head == b->call.head &&
           (a->poll_count || (a->call_position == b->call_position && a->call.a == b->call.a)) &&
           a->intent_count == b->intent_count &&
           !memcmp(a->intents, b->intents, ring_kept_intents(a) * sizeof *a->intents);
}

/* The writer takes no lock, so two reads must agree. Every poll first clears its intents. */
static void steady_header(int fd, struct ring_view *ring)
{
    struct ring_header again;
    ring->torn = true;
    for (int tries = 0; tries < HEADER_TRIES && read_at(fd, &again, sizeof again, 0); tries++) {
        if (!is_sound(&again))
            continue;
        ring->torn = !show_the_same(&ring->header, &again);
        ring->header = again;
        if (!ring->torn && (again.intent_count || !again.poll_count))
            return;
    }
}

/* A ring that is absent, or that was being made, is no error. */
static bool try_ring(struct journal *journal, uint32_t index, enum ring_source source,
                     struct error *error)
{
    struct ring_view *ring = &journal->rings.items[index];
    struct journal_file file = journal_file_of(journal, ring_file_kind(source), index);
    int fd = ring->source == RING_UNSEEN ? store_open_to_read(file) : -1;
    if (fd < 0)
        return true;
    const struct ring_header *header = &ring->header;
    bool whole = read_at(fd, &ring->header, sizeof *header, 0);
    bool changing = journal->alive && source == RING_ITSELF;
    if (whole && changing)
        steady_header(fd, ring);
    off_t size = lseek(fd, 0, SEEK_END);
    close(fd);
    if (size == 0 || (whole ? !header->mark.version && !header->head : changing)) {
        *ring = (struct ring_view){.source = RING_UNSEEN};
        return true;
    }
    const char *path = ring->path = store_path(file);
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

static bool add_ring(struct journal *journal, struct error *error)
{
    uint32_t index = journal->rings.count;
    ARRAY_PUSH(&journal->rings)->source = RING_UNSEEN;
    return try_ring(journal, index, RING_ITSELF, error) &&
           try_ring(journal, index, RING_COPY, error);
}

static bool have_rings(struct journal *journal, uint64_t count, struct error *error)
{
    size_t unseen = 0;
    for (size_t i = 0; journal->rings.count < count; i++) {
        if (i == journal->rings.count && !add_ring(journal, error))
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

/* The count in ring 0 may be older than the last ring, or damaged. */
static bool find_rings(struct journal *journal, struct error *error)
{
    if (!add_ring(journal, error) ||
        !have_rings(journal, journal->rings.items[0].header.ring_count, error))
        return false;
    do {
        if (!add_ring(journal, error))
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
static bool scan_spool(struct journal *journal, struct error *error)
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
        if (!have_rings(journal, block.ring + 1, error))
            return false;
        struct ring_view *ring = &journal->rings.items[block.ring];
        if (block.from != ring->spooled)
            return fail(error, "%s is damaged", journal->spool_path);
        ring->spooled = block.to;
        journal->spool_bytes = end;
    }
    return true;
}

static bool take_residue(struct journal *journal, const struct slot *slots, size_t loss_count,
                         size_t slot_count, struct error *error)
{
    if (!have_rings(journal, loss_count, error))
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
static bool read_residue_file(struct journal_file file, struct block_header *block,
                              struct slots *slots, struct error *error)
{
    struct file_mark mark;
    struct buffer scratch = {0};
    int fd = store_open_to_read(file);
    if (fd < 0)
        return false;
    SCOPED char *path = store_path(file);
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
static bool read_residue(struct journal *journal, struct error *error)
{
    struct block_header blocks[2];
    struct slots slots[2] = {0};
    int best = -1;
    for (int turn = 0; turn < 2; turn++)
        if (read_residue_file(journal_file_of(journal, FILE_RESIDUE, turn), &blocks[turn],
                              &slots[turn], error) &&
            (best < 0 || blocks[turn].to > blocks[best].to))
            best = turn;
    bool sound = !failed(error) &&
                 (best < 0 || take_residue(journal, slots[best].list.items, blocks[best].ring,
                                           blocks[best].slot_count, error));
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

static bool read_definitions(struct definitions *definitions, struct journal_file file,
                             struct error *error)
{
    SCOPED char *path = store_path(file);
    struct buffer bytes = {0};
    if (!store_read(file, &bytes)) {
        fail(error, "cannot read %s: %m", path);
        buffer_free(&bytes);
    } else if (definitions_decode(definitions, bytes, path, error) &&
               definitions->process.rank != file.rank) {
        fail(error, "%s belongs to rank %u", path, definitions->process.rank);
    }
    return !failed(error);
}

/* Definitions are written before the slots that use them, so they must be read after those. */
static bool catch_up_definitions(struct journal *journal, struct error *error)
{
    struct definitions *definitions = &journal->definitions;
    struct journal_file file = journal_file_of(journal, FILE_DEFINITIONS, 0);
    off_t size = store_size(file);
    if (size < 0 || (size_t)size == definitions->bytes.size)
        return true;
    definitions_free(definitions);
    return read_definitions(definitions, file, error);
}

bool journal_is_starting(const char *folder, uint32_t rank)
{
    static const enum journal_file_kind with_slots[] = {FILE_SPOOL, FILE_RING, FILE_RING_COPY};
    struct definitions definitions = {0};
    read_definitions(&definitions, (struct journal_file){folder, FILE_DEFINITIONS, rank, 0},
                     &(struct error){0});
    bool starting = definitions.starting;
    definitions_free(&definitions);
    for (size_t i = 0; starting && i < COUNT_OF(with_slots); i++)
        starting = store_size((struct journal_file){folder, with_slots[i], rank, 0}) <=
                   (off_t)sizeof(struct file_mark);
    return starting;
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

static struct journal *open_files(const char *folder, uint32_t rank, bool whole,
                                  struct error *error)
{
    struct journal *journal = allocate(1, sizeof *journal);
    journal->alive = journal_is_alive(folder, rank);
    journal->folder = copy_text(folder);
    journal->rank = rank;
    struct journal_file spool = journal_file_of(journal, FILE_SPOOL, 0);
    journal->spool_path = store_path(spool);
    journal->spool_fd = store_open_to_read(spool);
    if (journal->spool_fd < 0)
        fail(error, "cannot read %s: %m", journal->spool_path);
    else if (read_definitions(&journal->definitions, journal_file_of(journal, FILE_DEFINITIONS, 0),
                              error) &&
             check_spool_mark(journal, error) && find_rings(journal, error) &&
             (!whole || (scan_spool(journal, error) && read_residue(journal, error) &&
                         check_heads(journal, error))) &&
             catch_up_definitions(journal, error))
        journal->alive |= has_heartbeat(journal);
    journal->life = (struct rank_life){.liveness = journal->alive ? RANK_ALIVE : RANK_DEAD,
                                       .exit_code = NO_EXIT_CODE};
    journal->spool_size = store_size(spool);
    if (!failed(error))
        return journal;
    journal_close(journal);
    return NULL;
}

struct journal *journal_open(const char *folder, uint32_t rank, struct error *error)
{
    return open_files(folder, rank, true, error);
}

struct journal *journal_peek(const char *folder, uint32_t rank, struct error *error)
{
    return open_files(folder, rank, false, error);
}

void journal_close(struct journal *journal)
{
    if (!journal)
        return;
    if (!journal->own)
        close_if_open(&journal->spool_fd);
    ARRAY_EACH (ring, &journal->rings)
        free(ring->path);
    ARRAY_FREE(&journal->rings);
    ARRAY_FREE(&journal->residue.list);
    definitions_free(&journal->definitions);
    free(journal->spool_path);
    free(journal->folder);
    free(journal);
}
