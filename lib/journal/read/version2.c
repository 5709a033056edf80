/* Reads a rank out of its node's state and log. */
#include "journal/format/block.h"
#include "journal/format/packing.h"
#include "journal/read/versions.h"
#include "journal/store/node.h"

static bool list(const char *folder, struct journal_ranks *ranks, struct error *error)
{
    const struct node_list *nodes = list_nodes(folder, false);
    if (failed(&nodes->refusal))
        return fail(error, "%s", nodes->refusal.text);
    uint32_t first_missing = 0;
    ARRAY_EACH (home, &nodes->homes) {
        *ARRAY_PUSH(&ranks->list) = home->rank;
        first_missing += home->rank == first_missing;
    }
    if (failed(&nodes->damage))
        *ARRAY_PUSH(&ranks->list) = first_missing;
    return true;
}

static bool is_starting(const char *folder, uint32_t rank)
{
    struct node_state state;
    const struct state_entry *entry = open_state_of(&state, folder, rank, &(struct error){0});
    bool starting = entry && !entry->ring_count;
    node_state_close(&state);
    return starting;
}

static bool exists(const char *folder, uint32_t rank)
{
    const struct node_list *nodes = list_nodes(folder, false);
    return node_of_rank(nodes, rank) ? !is_starting(folder, rank) : failed(&nodes->damage);
}

static struct rank_life life(const char *folder, uint32_t rank)
{
    struct node_state state;
    const struct state_entry *entry = open_state_of(&state, folder, rank, &(struct error){0});
    struct rank_life found =
        entry ? life_in_state(&state, entry) : (struct rank_life){.exit_code = NO_EXIT_CODE};
    node_state_close(&state);
    return found;
}

static bool add_ring(struct journal *journal, struct error *error)
{
    (void)error;
    ARRAY_PUSH(&journal->rings)->source = RING_UNSEEN;
    return true;
}

struct opening {
    struct journal *journal;
    const struct state_entry *entry;
    bool whole;
    struct buffer definitions, residue;
    struct sample_receipt sample_receipt;
    struct error *error;
};

static bool is_damaged(const struct journal *journal, struct error *error)
{
    return fail(error, "%s is damaged", journal->state_path);
}

static bool load(const struct journal *journal, const struct state_piece *piece,
                 struct buffer *bytes, struct error *error)
{
    return piece_read(journal->state_fd, journal->state_path, piece, bytes, error);
}

static bool take_header(struct opening *self, const struct state_piece *piece)
{
    struct journal *journal = self->journal;
    if (piece->size > sizeof(struct ring_header) || piece->ring >= self->entry->ring_count)
        return is_damaged(journal, self->error);
    if (!journal_have_rings(journal, piece->ring + 1, self->error))
        return false;
    struct ring_view *ring = &journal->rings.items[piece->ring];
    struct buffer bytes = {0};
    bool sound = load(journal, piece, &bytes, self->error);
    if (sound)
        memcpy(&ring->header, bytes.bytes, bytes.size);
    buffer_free(&bytes);
    if (!sound || ring->path || !ring_is_sound(&ring->header))
        return is_damaged(journal, self->error);
    ring->path = copy_text(journal->state_path);
    ring->source = RING_COPY;
    ring->torn = piece->kind == PIECE_TORN_HEADER;
    ring->spill_ticks = ring->header.anchor.ticks;
    ring->header.tail = ring->header.head;
    return true;
}

/* They follow their ring's header, in order. The tail becomes the start of the first. */
static bool take_slots(struct opening *self, const struct state_piece *piece)
{
    struct journal *journal = self->journal;
    struct ring_view *ring =
        piece->ring < journal->rings.count ? &journal->rings.items[piece->ring] : NULL;
    if (!ring || ring->source == RING_UNSEEN || piece->from >= piece->to ||
        piece->from % sizeof(struct slot) || piece->to % sizeof(struct slot) ||
        piece->from > ring->header.head || piece->to > ring_run_end(&ring->header, piece->from) ||
        (piece->to - piece->from) / sizeof(struct slot) > piece->size ||
        (ring->pieces.count && ring->pieces.items[ring->pieces.count - 1].piece.to != piece->from))
        return is_damaged(journal, self->error);
    LOWER(ring->header.tail, piece->from);
    struct stored_slots *stored = ARRAY_PUSH(&ring->pieces);
    stored->piece = *piece;
    /* A keeper that runs on would soon put other pieces there. */
    return !self->whole || load(journal, piece, &stored->packed, self->error);
}

static bool take_watch(struct opening *self, const struct state_piece *piece)
{
    struct journal_samples *samples = &self->journal->samples;
    struct buffer bytes = {0};
    struct stored_watch stored;
    bool sound = load(self->journal, piece, &bytes, self->error);
    struct cursor rest = cursor_over(&bytes);
    cursor_read(&rest, &stored, sizeof stored);
    samples->report = stored.report;
    self->sample_receipt = stored.receipt;
    buffer_append(&samples->latest_blocks, rest.next, rest.left);
    buffer_free(&bytes);
    return sound && (!rest.failed || is_damaged(self->journal, self->error));
}

/* They follow the receipt, and the first may begin with blocks that the log has. */
static bool take_samples(struct opening *self, const struct state_piece *piece)
{
    struct buffer bytes = {0};
    uint64_t passed = self->sample_receipt.passed,
             skipped = passed > piece->from ? passed - piece->from : 0;
    bool sound = load(self->journal, piece, &bytes, self->error);
    if (sound && skipped < bytes.size)
        buffer_append(&self->journal->samples.blocks.backlog, bytes.bytes + skipped,
                      bytes.size - skipped);
    buffer_free(&bytes);
    return sound;
}

static bool take_piece(struct opening *self, const struct state_piece *piece)
{
    struct journal *journal = self->journal;
    switch (piece->kind) {
    case PIECE_DEFINITIONS:
        return piece->from == self->definitions.size
                   ? load(journal, piece, &self->definitions, self->error)
                   : is_damaged(journal, self->error);
    case PIECE_RESIDUE:
        return !self->whole || load(journal, piece, &self->residue, self->error);
    case PIECE_BACKLOG:
        journal->spool_size += piece->size;
        return !self->whole || load(journal, piece, &journal->spool.backlog, self->error);
    case PIECE_HEADER:
    case PIECE_TORN_HEADER:
        return take_header(self, piece);
    case PIECE_SLOTS:
        return take_slots(self, piece);
    case PIECE_WATCH:
        return take_watch(self, piece);
    case PIECE_SAMPLES:
        return !self->whole || take_samples(self, piece);
    case PIECE_SAMPLED_FILES:
        return load(journal, piece, &journal->samples.file_bytes, self->error);
    default:
        return is_damaged(journal, self->error);
    }
}

static bool take_pieces(struct opening *self)
{
    struct buffer index = {0};
    bool sound = load(self->journal, &self->entry->index, &index, self->error);
    for (struct cursor cursor = cursor_over(&index); sound && cursor.left;) {
        struct state_piece piece;
        cursor_read(&cursor, &piece, sizeof piece);
        sound = take_piece(self, &piece);
    }
    buffer_free(&index);
    return sound && journal_have_rings(self->journal, self->entry->ring_count, self->error);
}

static bool settle_rings(const struct opening *self)
{
    struct journal *journal = self->journal;
    bool finalized = journal->definitions.ending & ENDED_IN_FINALIZE;
    ARRAY_EACH (ring, &journal->rings) {
        if (ring->source == RING_UNSEEN)
            continue;
        if ((ring->pieces.count &&
             ring->pieces.items[ring->pieces.count - 1].piece.to != ring->header.head) ||
            (journal->life.end_seen && !finalized && !ring_is_sound_at_rest(&ring->header)))
            return is_damaged(journal, self->error);
        if (journal->life.end_seen || (finalized && (self->entry->flags & ENTRY_SETTLED)))
            ring->source = RING_ITSELF;
        /* After recording has stopped, the time no longer belongs to the run. */
        if (!finalized && journal->life.seen.ns > ring->header.anchor.ns)
            ring->header.anchor = journal->life.seen;
    }
    return true;
}

static bool find_in_log(struct spool *spool, uint32_t owner, struct log_receipt logged,
                        struct error *error)
{
    if (logged.spool_bytes && (spool->fd = open_afresh(spool->path)) < 0)
        return fail(error, "cannot read %s: %m", spool->path);
    return spool_find_chunks(spool, owner, logged, error);
}

static bool open_spool(const struct opening *self)
{
    struct journal *journal = self->journal;
    struct spool *spool = &journal->spool;
    journal->samples.blocks.path = copy_text(spool->path);
    return find_in_log(spool, journal->rank, self->entry->logged, self->error) &&
           find_in_log(&journal->samples.blocks, SAMPLES_OF_RANK | journal->rank,
                       self->sample_receipt.logged, self->error) &&
           journal_scan_spool(journal, self->error) &&
           (journal->spool_bytes == spool_size(spool) ||
            fail(self->error, "%s is damaged", spool->path));
}

static bool take_residue(const struct opening *self)
{
    struct block_header header;
    struct slots slots = {0};
    bool sound = true;
    for (size_t at = 0; sound && at < self->residue.size;) {
        struct buffer block = {.bytes = self->residue.bytes + at, .size = self->residue.size - at};
        if (block.size >= sizeof header) {
            memcpy(&header, block.bytes, sizeof header);
            LOWER(block.size, sizeof header + header.packed_bytes);
        }
        sound = block_unpack(&block, unpack_slots, &header, &slots)
                    ? journal_take_residue(self->journal, &slots, header.ring, self->error)
                    : is_damaged(self->journal, self->error);
        at += block.size;
    }
    ARRAY_FREE(&slots.list);
    return sound;
}

static bool read_entry(struct opening *self)
{
    struct journal *journal = self->journal;
    if (!self->entry->ring_count)
        return fail(self->error, "in %s, rank %u has not got through MPI_Init", journal->folder,
                    journal->rank);
    journal->spool_size = self->entry->logged.spool_bytes;
    if (!take_pieces(self)) {
        buffer_free(&self->definitions);
        return false;
    }
    samples_list_files(&journal->samples);
    return journal_take_definitions(journal, self->definitions, self->error) &&
           settle_rings(self) &&
           (!self->whole ||
            (open_spool(self) && take_residue(self) && journal_check_heads(journal, self->error)));
}

static struct journal *open_once(const char *folder, uint32_t rank, bool whole, bool *may_change,
                                 struct error *error)
{
    struct node_state state;
    struct opening self = {
        .entry = open_state_of(&state, folder, rank, error), .whole = whole, .error = error};
    struct journal *journal = self.journal = journal_new(folder, rank);
    journal->version = &version2;
    if (self.entry) {
        journal->life = life_in_state(&state, self.entry);
        journal->alive = journal->life.liveness == RANK_ALIVE;
        journal->state_fd = state.fd;
        state.fd = -1;
        journal->state_path = copy_text(state.path);
        journal->definitions_path = copy_text(state.path);
        journal->spool.path =
            node_path(folder, node_of_rank(list_nodes(folder, false), rank), NODE_LOG);
        read_entry(&self);
    }
    /* A network file system may also show a new root before what it leads to. */
    *may_change = self.entry && self.entry->ring_count;
    buffer_free(&self.residue);
    node_state_close(&state);
    if (!failed(error))
        return journal;
    journal_close(journal);
    return NULL;
}

static struct journal *open_rank(const char *folder, uint32_t rank, bool whole, struct error *error)
{
    for (int tries = 0;; tries++) {
        struct error attempt = {0};
        bool may_change;
        struct journal *journal = open_once(folder, rank, whole, &may_change, &attempt);
        if (journal)
            return journal;
        if (!may_change || !pause_before_retry(tries)) {
            fail(error, "%s", attempt.text);
            return NULL;
        }
    }
}

/* Fills in those of the piece's slots that lie from `from` on. */
static bool unpack_piece(const struct journal *journal, const struct stored_slots *stored,
                         uint64_t from, struct slot *slots, struct error *error)
{
    const struct state_piece *piece = &stored->piece;
    struct buffer loaded = {0};
    if (!stored->packed.bytes && !load(journal, piece, &loaded, error)) {
        buffer_free(&loaded);
        return false;
    }
    size_t count = (piece->to - piece->from) / sizeof *slots,
           skipped = from > piece->from ? (from - piece->from) / sizeof *slots : 0;
    struct slot *all = allocate(count, sizeof *all);
    const char *packed = stored->packed.bytes ?: loaded.bytes;
    bool sound = unpack_slots((const unsigned char *)packed, piece->size, all, count);
    memcpy(slots + (skipped ? 0 : (piece->from - from) / sizeof *slots), all + skipped,
           (count - skipped) * sizeof *slots);
    free(all);
    buffer_free(&loaded);
    return sound || is_damaged(journal, error);
}

static bool load_slots(struct journal *journal, const struct ring_view *ring, uint64_t from,
                       struct slots *slots, struct error *error)
{
    uint64_t to = ring_run_end(&ring->header, from);
    struct error own = {0};
    slots_resize(slots, (to - from) / sizeof(struct slot));
    ARRAY_EACH (stored, &ring->pieces)
        if (stored->piece.to > from && stored->piece.to <= to &&
            !unpack_piece(journal, stored, from, slots->list.items, &own)) {
            slots->list.count = 0;
            return (!journal->life.end_seen && !stored->packed.bytes) ||
                   fail(error, "%s", own.text);
        }
    return true;
}

const struct journal_version version2 = {list,      exists,   is_starting, life,
                                         open_rank, add_ring, load_slots};
