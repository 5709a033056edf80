#include "keeper/snapshot.h"

#include "journal/format/block.h"
#include "journal/format/packing.h"
#include "journal/store/processes.h"
#include "keeper/watch/watcher.h"

#include <time.h>

enum {
    READ_TRIES = 200,
    TRIES_PER_PAUSE = 20,
    /* A small last piece is written again with what follows it, which bounds their number. */
    PIECES_PER_SEGMENT = 32,
    SMALL_DEFINITIONS_BYTES = 2048,
    SMALL_SAMPLES_BYTES = 4096
};

struct snapshot {
    struct clientele *clientele;
    struct client *client;
    struct buffer *batch;
};

struct state_piece batch_add(struct buffer *batch, struct state_piece piece, const void *bytes)
{
    piece.checksum = hash_bytes(0, bytes, piece.size);
    piece.offset = IN_BATCH | batch->size;
    buffer_append(batch, bytes, piece.size);
    return piece;
}

/* A piece that the state has already is not written again. */
static void add_piece(const struct snapshot *self, struct state_piece piece, const void *bytes)
{
    piece = batch_add(self->batch, piece, bytes);
    ARRAY_EACH (old, &self->client->saved.pieces)
        if (old->checksum == piece.checksum && old->size == piece.size &&
            !memcmp(old, &piece, offsetof(struct state_piece, offset))) {
            self->batch->size -= piece.size;
            piece = *old;
            break;
        }
    *ARRAY_PUSH(&self->client->draft.pieces) = piece;
}

/* Where the new bytes of a growing run begin, given that it now ends at `to`. */
static uint64_t resume_at(const struct client *client, enum piece_kind kind, uint32_t ring,
                          uint64_t to, uint64_t small_bytes)
{
    uint64_t from = 0;
    ARRAY_EACH (old, &client->saved.pieces)
        if (old->kind == kind && old->ring == ring)
            from = old->to < to && old->to - old->from < small_bytes ? old->from : old->to;
    return from;
}

static void keep_pieces(struct client *client, enum piece_kind kind, uint32_t ring, uint64_t from,
                        uint64_t to)
{
    ARRAY_EACH (old, &client->saved.pieces)
        if (old->kind == kind && old->ring == ring && old->to > from && old->to <= to)
            *ARRAY_PUSH(&client->draft.pieces) = *old;
}

/* Each poll of a run has a new time, but the run stays the same. */
static bool show_the_same(const struct ring_header *a, const struct ring_header *b)
{
    return a->head == b->head && a->poll_count == b->poll_count && a->call.head == b->call.head &&
           (a->poll_count || (a->call_position == b->call_position && a->call.a == b->call.a)) &&
           a->intent_count == b->intent_count &&
           !memcmp(a->intents, b->intents, ring_kept_intents(a) * sizeof *a->intents);
}

/* The rank takes no lock, so two reads must agree. Returns the kind of piece that the header makes,
 * or 0 if no read was sound. */
static enum piece_kind read_header(const struct ring_header *live, struct ring_header *header)
{
    enum piece_kind kind = 0;
    for (int tries = 1; tries <= READ_TRIES; tries++) {
        struct ring_header again = *live;
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        if (!ring_is_sound(&again))
            continue;
        kind = kind && show_the_same(header, &again) ? PIECE_HEADER : PIECE_TORN_HEADER;
        *header = again;
        if (kind == PIECE_HEADER && (again.intent_count || !again.poll_count))
            break;
        /* Every poll first clears its intents, and we may have taken the rank's processor then. */
        if (kind == PIECE_HEADER && tries % TRIES_PER_PAUSE == 0)
            nanosleep(&(struct timespec){.tv_nsec = 1}, NULL);
    }
    return kind;
}

static void add_header(const struct snapshot *self, enum piece_kind kind, uint32_t index,
                       const struct ring_header *header)
{
    size_t size = sizeof *header;
    while (size && !((const char *)header)[size - 1])
        size--;
    add_piece(self, (struct state_piece){.kind = kind, .ring = index, .size = size}, header);
}

/* Packs what is new straight from the ring, and then looks whether the rank has overwritten it. */
static void add_slots(const struct snapshot *self, uint32_t index, const struct ring_header *live,
                      const struct ring_header *header, uint64_t wanted_from)
{
    static struct buffer packed;
    struct rank_image *draft = &self->client->draft;
    uint64_t segment = header->segment_bytes;
    uint64_t from =
        resume_at(self->client, PIECE_SLOTS, index, header->head, segment / PIECES_PER_SEGMENT);
    RAISE(wanted_from, header->tail);
    RAISE(from, wanted_from);
    size_t earlier_pieces = draft->pieces.count;
    keep_pieces(self->client, PIECE_SLOTS, index, wanted_from, from);
    for (uint64_t at = from, to; at < header->head; at = to) {
        to = ring_run_end(header, at);
        size_t count = (to - at) / sizeof(struct slot);
        const void *slots = (const char *)live + RING_HEADER_BYTES + at % (RING_SEGMENTS * segment);
        block_make_room(&packed, most_packed_bytes(count));
        size_t size = pack_slots(slots, count, (unsigned char *)packed.bytes);
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        if (SHARED_LOAD(live->tail) > at)
            draft->pieces.count = earlier_pieces;
        else
            add_piece(self, (struct state_piece){PIECE_SLOTS, index, at, to, .size = size},
                      packed.bytes);
    }
}

/* A ring that is not shared, or that the program has damaged, is left out. */
static void add_ring(const struct snapshot *self, uint32_t index)
{
    const struct shared_ring *shared = &self->client->mailbox->rings[index];
    uint64_t wanted_from = SHARED_LOAD(shared->wanted_from);
    const struct ring_header *live =
        client_memory(self->clientele, self->client, shared->place, RING_HEADER_BYTES);
    struct ring_header header;
    enum piece_kind kind = live ? read_header(live, &header) : 0;
    if (!kind || !client_memory(self->clientele, self->client, shared->place,
                                RING_HEADER_BYTES + RING_SEGMENTS * header.segment_bytes))
        return;
    add_header(self, kind, index, &header);
    add_slots(self, index, live, &header, wanted_from - wanted_from % sizeof(struct slot));
}

struct mirror_reading {
    uint64_t version, from, size;
    struct buffer bytes; /* those after `from` */
};

static bool copy_mirror(const struct snapshot *self, enum mirror_kind kind,
                        struct mirror_reading *copy)
{
    const struct mirror *mirror = &self->client->mailbox->mirrors[kind];
    for (int tries = 0; tries < READ_TRIES; tries++) {
        copy->version = SHARED_LOAD(mirror->version);
        copy->from = copy->size = copy->bytes.size = 0;
        if (!copy->version)
            return true;
        copy->size = SHARED_LOAD(mirror->copies[copy->version % 2].size);
        if (kind == MIRROR_DEFINITIONS && copy->version == self->client->saved.definitions_version)
            copy->from = resume_at(self->client, PIECE_DEFINITIONS, 0, copy->size,
                                   SMALL_DEFINITIONS_BYTES + copy->size / PIECES_PER_SEGMENT);
        const char *bytes = client_memory(self->clientele, self->client,
                                          mirror->copies[copy->version % 2].place, copy->size);
        if (!bytes || copy->from > copy->size)
            continue;
        buffer_append(&copy->bytes, bytes + copy->from, copy->size - copy->from);
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        if (copy->version == SHARED_LOAD(mirror->version))
            return true;
    }
    return false;
}

static void begin_entry(const struct snapshot *self)
{
    struct client *client = self->client;
    const struct mailbox *mailbox = client->mailbox;
    const struct mirror *definitions = &mailbox->mirrors[MIRROR_DEFINITIONS];
    struct client_end end = client_end(self->clientele, client);
    if (SHARED_LOAD(mailbox->release))
        end = (struct client_end){true, node_time_now(), NO_WAIT_STATUS};
    if (end.seen)
        watcher_await_end(self->clientele, client);
    bool stopped = !end.seen && process_facts(client->process).state == PROCESS_STOPPED;
    client->draft.pieces.count = 0;
    client->draft.definitions_version = SHARED_LOAD(definitions->version);
    client->draft.definitions_bytes =
        SHARED_LOAD(definitions->copies[client->draft.definitions_version % 2].size);
    client->draft.entry =
        (struct state_entry){.rank = mailbox->rank,
                             .flags = (end.seen ? ENTRY_ENDED : 0) | (stopped ? ENTRY_STOPPED : 0) |
                                      (mailbox->counts_cycles ? ENTRY_COUNTS_CYCLES : 0),
                             .mailbox_id = client->mailbox_id,
                             .wait_status = end.seen ? end.wait_status : NO_WAIT_STATUS,
                             .ring_count = SHARED_LOAD(mailbox->ring_count),
                             .process = client->process,
                             .seen = end.time};
}

/* Then another try would read no more. */
static bool is_at_rest(const struct client *client)
{
    return client->draft.entry.flags & ENTRY_ENDED;
}

bool snapshot_begin(struct clientele *clientele, struct client *client, struct buffer *batch)
{
    const struct snapshot self = {clientele, client, batch};
    begin_entry(&self);
    LOWER(client->draft.entry.ring_count, MAX_RINGS);
    for (uint32_t i = 0; i < client->draft.entry.ring_count; i++)
        add_ring(&self, i);
    struct mirror_reading residue = {0};
    bool whole = copy_mirror(&self, MIRROR_RESIDUE, &residue) || is_at_rest(client);
    if (residue.bytes.size)
        add_piece(&self, (struct state_piece){.kind = PIECE_RESIDUE, .size = residue.bytes.size},
                  residue.bytes.bytes);
    buffer_free(&residue.bytes);
    return whole;
}

static void add_backlog(const struct snapshot *self, uint64_t from)
{
    struct buffer backlog = {0};
    uint64_t to = SHARED_LOAD(self->client->mailbox->spool_bytes);
    if (to - from <= outbox_capacity(self->client->mailbox))
        outbox_get(self->client->mailbox, from, to, &backlog);
    if (backlog.size)
        add_piece(self, (struct state_piece){PIECE_BACKLOG, 0, from, to, .size = backlog.size},
                  backlog.bytes);
    buffer_free(&backlog);
}

static void add_watch(const struct snapshot *self, struct sample_receipt receipt)
{
    struct buffer bytes = {0};
    pthread_mutex_lock(&self->clientele->lock);
    struct stored_watch stored = {self->client->mailbox->watch.report, receipt};
    buffer_append(&bytes, &stored, sizeof stored);
    buffer_append(&bytes, self->client->latest_samples.bytes, self->client->latest_samples.size);
    pthread_mutex_unlock(&self->clientele->lock);
    add_piece(self, (struct state_piece){.kind = PIECE_WATCH, .size = bytes.size}, bytes.bytes);
    buffer_free(&bytes);
}

/* What the log lacks, and then the files, each of which is listed before its first sample. */
static void add_samples(const struct snapshot *self, uint64_t wanted_from)
{
    const struct watch *watch = &self->client->mailbox->watch;
    uint64_t tail = SHARED_LOAD(watch->tail),
             from = resume_at(self->client, PIECE_SAMPLES, 0, SHARED_LOAD(watch->head),
                              SMALL_SAMPLES_BYTES);
    RAISE(wanted_from, tail);
    keep_pieces(self->client, PIECE_SAMPLES, 0, wanted_from, from);
    struct buffer blocks = {0};
    from = box_get(watch, from > wanted_from ? from : wanted_from, &blocks);
    if (blocks.size)
        add_piece(
            self,
            (struct state_piece){PIECE_SAMPLES, 0, from, from + blocks.size, .size = blocks.size},
            blocks.bytes);
    buffer_free(&blocks);
    uint64_t files_bytes = watch_files_bytes(watch);
    if (files_bytes)
        add_piece(self, (struct state_piece){.kind = PIECE_SAMPLED_FILES, .size = files_bytes},
                  watch->files);
}

bool snapshot_end(struct clientele *clientele, struct client *client, bool with_backlog,
                  struct buffer *batch)
{
    const struct snapshot self = {clientele, client, batch};
    struct rank_image *draft = &client->draft;
    struct rank_receipt receipt = mailbox_receipt(client->mailbox);
    draft->entry.logged = receipt.spool;
    add_watch(&self, receipt.samples);
    add_samples(&self, receipt.samples.passed);
    if (with_backlog)
        add_backlog(&self, draft->entry.logged.spool_bytes);
    struct mirror_reading copy = {0};
    bool whole = copy_mirror(&self, MIRROR_DEFINITIONS, &copy) || is_at_rest(client);
    if (copy.version == draft->definitions_version && copy.size == draft->definitions_bytes)
        draft->entry.flags |= ENTRY_SETTLED;
    draft->definitions_version = copy.version;
    keep_pieces(client, PIECE_DEFINITIONS, 0, 0, copy.from);
    if (whole && copy.bytes.size)
        add_piece(&self,
                  (struct state_piece){PIECE_DEFINITIONS, 0, copy.from, copy.size,
                                       .size = copy.bytes.size},
                  copy.bytes.bytes);
    buffer_free(&copy.bytes);
    return whole;
}
