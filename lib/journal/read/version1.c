/* Reads the journals of version 1, in which each rank had files of its own. */
#include "base/files.h"
#include "base/hash.h"
#include "journal/format/block.h"
#include "journal/read/versions.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFINITIONS_NAME "%s/%u.definitions"
#define SPOOL_NAME "%s/%u.spool"
#define RESIDUE_NAME "%s/%u.residue%u"
#define RING_NAME "%s/%u.ring%u"
#define COPY_NAME "%s/%u.copy%u"

#define MARK_BYTES ((off_t)sizeof(struct file_mark))

/* Never blocks, whatever lies under the name. */
static int open_to_read(const char *path)
{
    return open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

/* A device counts as empty. -1 with the cause in errno. */
static off_t size_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_size : -1;
}

static bool read_whole(const char *path, struct buffer *bytes)
{
    off_t size = size_of(path);
    if (size <= 0)
        return size == 0;
    errno = EFBIG;
    return size <= MAX_WHOLE_FILE_BYTES && read_file(path, bytes);
}

static bool list(const char *folder, struct journal_ranks *ranks, struct error *error)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return fail(error, "cannot read %s: %m", folder);
    for (const struct dirent *entry; (entry = readdir(entries));) {
        const char *name = entry->d_name;
        char *rest;
        unsigned long rank = strtoul(name, &rest, 10);
        if (isdigit((unsigned char)name[0]) && (name[0] != '0' || rest == name + 1) &&
            rank < MAX_RANKS && !strcmp(rest, strchr(DEFINITIONS_NAME, '.')))
            *ARRAY_PUSH(&ranks->list) = rank;
    }
    closedir(entries);
    return true;
}

static bool exists(const char *folder, uint32_t rank)
{
    SCOPED char *definitions = format_text(DEFINITIONS_NAME, folder, rank),
                *spool = format_text(SPOOL_NAME, folder, rank);
    return size_of(definitions) >= 0 || errno != ENOENT || size_of(spool) > MARK_BYTES;
}

static bool is_starting(const char *folder, uint32_t rank)
{
    SCOPED char *path = format_text(DEFINITIONS_NAME, folder, rank),
                *spool = format_text(SPOOL_NAME, folder, rank),
                *ring = format_text(RING_NAME, folder, rank, 0),
                *copy = format_text(COPY_NAME, folder, rank, 0);
    struct buffer bytes = {0};
    struct definitions definitions;
    bool readable = read_whole(path, &bytes);
    definitions_decode(&definitions, bytes, path, &(struct error){0});
    bool starting = readable && definitions.starting;
    definitions_free(&definitions);
    return starting && size_of(spool) <= MARK_BYTES && size_of(ring) <= MARK_BYTES &&
           size_of(copy) <= MARK_BYTES;
}

/* A running rank held a lock on its spool. */
static struct rank_life life(const char *folder, uint32_t rank)
{
    SCOPED char *spool = format_text(SPOOL_NAME, folder, rank);
    int fd = open_to_read(spool);
    struct flock lock = {.l_type = F_RDLCK};
    bool alive = fd >= 0 && fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close_if_open(&fd);
    return (struct rank_life){.liveness = alive ? RANK_ALIVE : RANK_DEAD,
                              .exit_code = NO_EXIT_CODE};
}

/* A ring that is absent, or that was being made, is no error. */
static bool try_ring(const struct journal *journal, struct ring_view *ring, const char *path,
                     enum ring_source source, struct error *error)
{
    int fd = ring->source == RING_UNSEEN ? open_to_read(path) : -1;
    if (fd < 0)
        return true;
    const struct ring_header *header = &ring->header;
    bool whole = read_at(fd, &ring->header, sizeof *header, 0);
    off_t size = lseek(fd, 0, SEEK_END);
    close(fd);
    if (size == 0 || (whole && !header->mark.version && !header->head)) {
        *ring = (struct ring_view){.source = RING_UNSEEN};
        return true;
    }
    if (!whole)
        return fail(error, "%s is cut short", path);
    if (!check_mark(&header->mark, RING_MARK, path, error))
        return false;
    bool at_rest = source == RING_ITSELF && !journal->alive;
    if (!ring_is_sound(header) || (at_rest && !ring_is_sound_at_rest(header)))
        return fail(error, "%s is damaged", path);
    if (source == RING_ITSELF &&
        (uint64_t)size < RING_HEADER_BYTES + RING_SEGMENTS * header->segment_bytes)
        return fail(error, "%s is cut short", path);
    ring->path = copy_text(path);
    ring->source = source;
    ring->spill_ticks = header->anchor.ticks;
    return true;
}

static bool add_ring(struct journal *journal, struct error *error)
{
    const char *ring_folder = journal->definitions.process.ring_folder;
    uint32_t index = journal->rings.count;
    struct ring_view *ring = ARRAY_PUSH(&journal->rings);
    SCOPED char *itself = format_text(RING_NAME, ring_folder[0] ? ring_folder : journal->folder,
                                      journal->rank, index),
                *copy = format_text(COPY_NAME, journal->folder, journal->rank, index);
    ring->source = RING_UNSEEN;
    return try_ring(journal, ring, itself, RING_ITSELF, error) &&
           try_ring(journal, ring, copy, RING_COPY, error);
}

/* The count in ring 0 may be older than the last ring, or damaged. */
static bool find_rings(struct journal *journal, struct error *error)
{
    if (!add_ring(journal, error) ||
        !journal_have_rings(journal, journal->rings.items[0].header.ring_count, error))
        return false;
    do {
        if (!add_ring(journal, error))
            return false;
    } while (journal->rings.items[journal->rings.count - 1].source != RING_UNSEEN);
    journal->rings.count--;
    return true;
}

static bool open_spool(struct journal *journal, struct error *error)
{
    struct spool *spool = &journal->spool;
    struct file_mark mark;
    if (!read_at(spool->fd, &mark, sizeof mark, 0) || size_of(spool->path) < MARK_BYTES)
        return fail(error, "%s is cut short", spool->path);
    journal->spool_size = size_of(spool->path);
    spool->stored_bytes = journal->spool_size - sizeof mark;
    *ARRAY_PUSH(&spool->stretches) = (struct spool_stretch){0, spool->stored_bytes, sizeof mark};
    return check_mark(&mark, FILE_MARK("mpt spool"), spool->path, error);
}

static bool unpack(const unsigned char *packed, size_t size, struct slot *slots, size_t count)
{
    enum { CONTEXT_BITS = 7 };
    struct {
        struct slot last;
        uint64_t head_step, a_step;
    } predictions[1 << CONTEXT_BITS] = {0}, *prediction;
    const unsigned char *next = packed;
    uint64_t context = 0;
    for (struct slot *slot = slots; slot < slots + count; slot++) {
        if (next >= packed + size)
            return false;
        unsigned control = *next++;
        struct slot missed = take_packed_words(&next, control);
        prediction = &predictions[context * HASH_MULTIPLIER >> (64 - CONTEXT_BITS)];
        prediction->last.head += prediction->head_step ^= missed.head;
        prediction->last.a += prediction->a_step ^= missed.a;
        prediction->last.b ^= missed.b;
        *slot = prediction->last;
        context = slot_kind(slot) < SLOT_RECEIVED ? slot->head : context + 1;
    }
    return next == packed + size;
}

/* False unless the file holds a whole, sound block. */
static bool read_residue_file(const char *path, struct block_header *header, struct slots *slots,
                              struct error *error)
{
    struct file_mark mark;
    struct buffer block = {0};
    int fd = open_to_read(path);
    bool sound = fd >= 0 && read_at(fd, &mark, sizeof mark, 0) &&
                 read_at(fd, header, sizeof *header, sizeof mark) &&
                 check_mark(&mark, FILE_MARK("mpt residue"), path, error) &&
                 block_is_plausible(header) &&
                 header->slot_count <= MAX_WHOLE_FILE_BYTES / sizeof(struct slot) &&
                 (off_t)(sizeof mark + sizeof *header + header->packed_bytes) <= size_of(path);
    if (sound) {
        block_make_room(&block, sizeof *header + header->packed_bytes);
        block.size = sizeof *header + header->packed_bytes;
        sound = read_at(fd, block.bytes, block.size, sizeof mark) &&
                block_unpack(&block, unpack, header, slots);
    }
    close_if_open(&fd);
    buffer_free(&block);
    return sound;
}

/* Two files took turns, and one may be half written. If both are bad, journal_read finds the gap.
 */
static bool read_residue(struct journal *journal, struct error *error)
{
    struct block_header blocks[2];
    struct slots slots[2] = {0};
    int best = -1;
    for (int turn = 0; turn < 2; turn++) {
        SCOPED char *path = format_text(RESIDUE_NAME, journal->folder, journal->rank, turn);
        if (read_residue_file(path, &blocks[turn], &slots[turn], error) &&
            (best < 0 || blocks[turn].to > blocks[best].to))
            best = turn;
    }
    bool sound = !failed(error) && (best < 0 || journal_take_residue(journal, &slots[best],
                                                                     blocks[best].ring, error));
    ARRAY_FREE(&slots[0].list);
    ARRAY_FREE(&slots[1].list);
    return sound;
}

static bool read_definitions(struct journal *journal, struct error *error)
{
    struct buffer bytes = {0};
    if (read_whole(journal->definitions_path, &bytes))
        return journal_take_definitions(journal, bytes, error);
    fail(error, "cannot read %s: %m", journal->definitions_path);
    buffer_free(&bytes);
    return false;
}

static struct journal *open_rank(const char *folder, uint32_t rank, bool whole, struct error *error)
{
    struct journal *journal = journal_new(folder, rank);
    journal->version = &version1;
    journal->unpack = unpack;
    journal->life = life(folder, rank);
    journal->alive = journal->life.liveness == RANK_ALIVE;
    journal->definitions_path = format_text(DEFINITIONS_NAME, folder, rank);
    journal->spool.path = format_text(SPOOL_NAME, folder, rank);
    if ((journal->spool.fd = open_to_read(journal->spool.path)) < 0)
        fail(error, "cannot read %s: %m", journal->spool.path);
    else if (read_definitions(journal, error) && open_spool(journal, error) &&
             find_rings(journal, error) &&
             (!whole || (journal_scan_spool(journal, error) && read_residue(journal, error) &&
                         journal_check_heads(journal, error))))
        return journal;
    journal_close(journal);
    return NULL;
}

static bool load_slots(struct journal *journal, const struct ring_view *ring, uint64_t from,
                       struct slots *slots, struct error *error)
{
    const struct ring_header *header = &ring->header;
    uint64_t size = ring_run_end(header, from) - from, tail = 0;
    off_t offset = RING_HEADER_BYTES + from % (RING_SEGMENTS * header->segment_bytes);
    if (offset + (off_t)size > size_of(ring->path))
        return fail(error, "%s is cut short", ring->path);
    slots_resize(slots, size / sizeof(struct slot));
    int fd = open_to_read(ring->path);
    bool sound = (fd >= 0 && read_at(fd, slots->list.items, size, offset) &&
                  read_at(fd, &tail, sizeof tail, offsetof(struct ring_header, tail))) ||
                 fail(error, "cannot read %s: %m", ring->path);
    close_if_open(&fd);
    if (journal->alive && tail > from)
        slots->list.count = 0;
    return sound;
}

const struct journal_version version1 = {list,      exists,   is_starting, life,
                                         open_rank, add_ring, load_slots};

void journal_remove_rings(const char *ring_folder, uint32_t rank)
{
    for (uint32_t index = 0;; index++) {
        SCOPED char *path = format_text(RING_NAME, ring_folder, rank, index);
        if (unlink(path) != 0)
            break;
    }
    rmdir(ring_folder);
}
