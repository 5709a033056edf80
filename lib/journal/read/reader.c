/* Going through the slots of an open journal. */
#include "journal/format/block.h"
#include "journal/read/versions.h"

struct spooled_block {
    uint64_t position, size;
};

struct ring_blocks {
    ARRAY(struct spooled_block) list;
};

struct reading {
    struct journal *journal;
    slot_visitor *visit;
    void *context;
    struct error *error;
    struct slots slots;
    struct buffer block;
    struct ring_blocks *blocks_of; /* by ring */
    bool after_gap;
    struct sieve_state sieve;
    uint32_t known_comm, known_object; /* the last ones found among the definitions */
};

static void visit_one(struct reading *reading, struct slot slot)
{
    reading->visit(&slot, &slot + 1, reading->context);
}

static void visit_kept(const struct slot *slots, const struct slot *end, void *context)
{
    const struct reading *reading = context;
    reading->visit(slots, end, reading->context);
}

/* What was traced still counts on its channel, and once more in the profile. */
static void visit_as_untraced(const struct slot *slots, const struct slot *end, void *reading)
{
    struct slot *copy = allocate(2 * (end - slots), sizeof *copy), *next = copy;
    for (const struct slot *slot = slots; slot < end; slot++)
        *next++ =
            slot_scope(slot) == SCOPE_TRACE ? slot_as(*slot, slot_kind(slot), SCOPE_NONE) : *slot;
    for (const struct slot *slot = slots; slot < end; slot++)
        if (slot_scope(slot) == SCOPE_TRACE)
            *next++ = slot_as(*slot, slot_kind(slot), SCOPE_PROFILE);
    visit_kept(copy, next, reading);
    free(copy);
}

/* Parts whose call was dropped. A call's parts lie together, so the first event ends them. */
static const struct slot *visit_orphans(struct reading *reading, const struct slot *slots,
                                        const struct slot *end)
{
    const struct slot *event = slots;
    while (event < end && !slot_is(event, KIND_EVENT | KIND_BOUNDARY))
        event++;
    reading->after_gap = event == end;
    visit_as_untraced(slots, event, reading);
    return event;
}

static void visit_slots(struct reading *reading, const struct slot *slots, size_t count)
{
    const struct slot *end = slots + count;
    struct step_sieve sieve = {reading->journal->kept_steps, visit_kept, visit_as_untraced, reading,
                               &reading->sieve};
    if (reading->after_gap)
        slots = visit_orphans(reading, slots, end);
    if (sieve.wanted)
        sieve_slots(&sieve, slots, end);
    else
        visit_kept(slots, end, reading);
}

/* A spool may have told of fewer forgotten channels than the residue does. */
static void visit_forgotten(struct reading *reading)
{
    const struct slot *forgotten = journal_forgotten_slot(reading->journal);
    if (forgotten)
        visit_one(reading, *forgotten);
}

/* With slow steps a block takes the residue along, and a kill may come before that is emptied. */
static bool residue_is_in_spool(const struct journal *journal)
{
    ARRAY_EACH (ring, &journal->rings)
        if (journal->definitions.steps.only_slow && ring->spooled > ring->loss.to)
            return true;
    return false;
}

static bool is_defined(struct reading *reading, const struct slot *slot)
{
    const struct definitions *definitions = &reading->journal->definitions;
    /* A request may outlive its communicator, whose definition is then not always kept. */
    if (slot_is(slot, KIND_LIVE_COMM) && slot_scope(slot) == SCOPE_TRACE) {
        uint32_t comm = part_envelope(slot).comm;
        if (comm && comm != reading->known_comm && !comm_defined(definitions, comm))
            return false;
        reading->known_comm = comm;
    } else if (slot_is(slot, KIND_EVENT)) {
        uint64_t site = event_site(slot);
        uint32_t object = site >> 32, region = event_region(slot);
        if (region && !map_find(&definitions->regions, &region))
            return false;
        if (object == OBJECT_PATH)
            return path_defined(definitions, site);
        if (object >= OBJECT_STACK)
            return map_find(&definitions->sites, &(uint32_t){site});
        if (object && object != reading->known_object && !map_find(&definitions->objects, &object))
            return false;
        reading->known_object = object;
    }
    return true;
}

/* A definitions file that is cut between two records looks whole, until a slot needs the rest. */
static bool visit_stored(struct reading *reading, size_t count, const char *path)
{
    const struct journal *journal = reading->journal;
    const struct ring_view *first = &journal->rings.items[0];
    /* A copy may be older than a flight recorder's definitions, which forget communicators. */
    bool checkable = !journal->own && !journal->alive &&
                     !(first->header.lossy & UNSAVED_DEFINITIONS) && first->source != RING_UNSEEN &&
                     (first->source == RING_ITSELF || !first->loss.to);
    for (size_t i = 0; checkable && i < count; i++)
        if (!is_defined(reading, &reading->slots.list.items[i])) {
            fail(reading->error,
                 "%s refers to something that %s lacks: one of them is damaged or cut short", path,
                 basename(journal->definitions_path));
            return false;
        }
    visit_slots(reading, reading->slots.list.items, count);
    return true;
}

/* One pass over the spool's headers serves all rings. */
static bool list_blocks(struct reading *reading)
{
    const struct journal *journal = reading->journal;
    struct block_header header;
    for (uint64_t at = 0; at < journal->spool_bytes; at += sizeof header + header.packed_bytes) {
        if (!spool_read(&journal->spool, &header, sizeof header, at, reading->error))
            return false;
        if (!block_is_plausible(&header))
            return fail(reading->error, "%s is damaged", journal->spool.path);
        if (header.ring < journal->rings.count)
            *ARRAY_PUSH(&reading->blocks_of[header.ring].list) =
                (struct spooled_block){at, sizeof header + header.packed_bytes};
    }
    return true;
}

static bool read_spool(struct reading *reading, uint32_t ring)
{
    const struct spool *spool = &reading->journal->spool;
    struct buffer *block = &reading->block;
    struct block_header header;
    ARRAY_EACH (spooled, &reading->blocks_of[ring].list) {
        block_make_room(block, spooled->size);
        block->size = spooled->size;
        if (!spool_read(spool, block->bytes, block->size, spooled->position, reading->error))
            return false;
        if (!block_unpack(block, reading->journal->unpack, &header, &reading->slots))
            return fail(reading->error, "%s is damaged", spool->path);
        if (!visit_stored(reading, header.slot_count, spool->path))
            return false;
    }
    return true;
}

/* A ring has no checksum, since the hot path would pay for it. Padding only fills a segment up, so
 * zeros anywhere else are damage, as from a stray store of the program's. */
static bool looks_like_slots(const struct slot *slots, size_t count, bool ends_segment,
                             size_t functions)
{
    while (ends_segment && count && !memcmp(&slots[count - 1], &(struct slot){0}, sizeof *slots))
        count--;
    for (size_t i = 0; i < count; i++)
        if (!slot_is(&slots[i], KIND_ANY) || slot_is(&slots[i], KIND_NEVER_STORED | KIND_PADDING) ||
            (slot_is(&slots[i], KIND_CALL) && event_function(&slots[i]) >= functions))
            return false;
    return true;
}

static bool read_stored_run(struct reading *reading, const struct ring_view *ring, uint64_t from)
{
    struct journal *journal = reading->journal;
    const struct slots *slots = &reading->slots;
    if (!journal->version->load_slots(journal, ring, from, &reading->slots, reading->error))
        return false;
    journal->incomplete |= !slots->list.count;
    if (!looks_like_slots(slots->list.items, slots->list.count,
                          ring_run_end(&ring->header, from) % ring->header.segment_bytes == 0,
                          journal->definitions.functions.count))
        return fail(reading->error, "%s is damaged", ring->path);
    return visit_stored(reading, slots->list.count, ring->path);
}

static bool read_segments(struct reading *reading, const struct ring_view *ring, uint64_t from)
{
    for (uint64_t at = from, to; at < ring->header.head; at = to) {
        to = ring_run_end(&ring->header, at);
        if (ring->memory)
            visit_slots(reading, ring_slot_at(ring->memory, at), (to - at) / sizeof(struct slot));
        else if (!read_stored_run(reading, ring, at))
            return false;
    }
    return true;
}

/* A receive's intent has the size of its buffer, which is not that of a message. */
static struct slot part_for_intent(const struct slot *intent, enum scope scope)
{
    struct envelope envelope = part_envelope(intent);
    if (slot_is(intent, KIND_COLLECTIVE) || slot_kind(intent) == SLOT_IO)
        return part_slot(SLOT_PROBED, scope, 0, (struct envelope){envelope.comm, PEER_NONE, 0}, 0);
    bool has_size = slot_is(intent, KIND_SEND) && size_in_intent(intent) >= 0;
    return part_slot(SLOT_PROBED, scope, part_id(intent), envelope,
                     has_size ? (uint64_t)size_in_intent(intent) : UNKNOWN_BYTES);
}

static void visit_open_ends(struct reading *reading, const struct ring_view *ring)
{
    const struct ring_header *header = &ring->header;
    const struct slot *polls = (const struct slot *)header->polls;
    if (ring_view_in_polls(ring))
        visit_slots(reading, polls, 2 * header->poll_count);
    if (ring_view_in_call(ring)) {
        enum scope scope = slot_scope(&header->call);
        struct slot slots[] = {slot_as(header->call, SLOT_CALL_UNFINISHED, scope),
                               part_for_intent(header->intents, scope)};
        bool has_part = header->intent_count && slot_is(header->intents, KIND_PART);
        /* One that callbacks interrupted is in the ring already, and is simply never left. */
        if (slot_kind(&header->call) != SLOT_CALL_LEAVE)
            reading->visit(slots, slots + 1 + has_part, reading->context);
    }
}

static bool read_ring(struct reading *reading, uint32_t index)
{
    struct journal *journal = reading->journal;
    const struct ring_view *ring = &journal->rings.items[index];
    const struct ring_header *header = &ring->header;
    reading->after_gap = false;
    reading->sieve = (struct sieve_state){0};
    if (!read_spool(reading, index))
        return false;
    visit_forgotten(reading);
    reading->sieve.step = header->tail_step;
    uint64_t from = ring->loss.to > ring->spooled ? ring->loss.to : ring->spooled;
    bool lost = header->tail > from;
    /* The residue also takes counts that were never in a ring. */
    bool unsaved = (header->lossy & UNSAVED_RESIDUE) && !journal->own;
    if (lost && !unsaved && !journal->alive)
        return fail(reading->error,
                    "%s is cut short, or the residue beside it is missing: %s has moved on further",
                    journal->spool.path, ring->path);
    if (ring->source != RING_UNSEEN && from % header->segment_bytes)
        return fail(reading->error, "%s is damaged", ring->path);
    journal->incomplete |= lost || unsaved;
    if (lost || unsaved || from > ring->spooled) {
        visit_one(reading, plain_slot(SLOT_GAP, SCOPE_NONE, 0, ring->loss.calls,
                                      lost ? header->thread : ring->loss.thread));
        reading->after_gap = true;
        reading->sieve.keeping = false;
    }
    if (ring->source != RING_UNSEEN && !read_segments(reading, ring, lost ? header->tail : from))
        return false;
    visit_open_ends(reading, ring);
    /* A thread that is idle from a kept step on must not seem to be traced in all later ones. */
    if (reading->sieve.keeping && !header->thread_ended &&
        reading->sieve.step < journal->rings.items[0].header.last_step)
        visit_one(reading, step_slot(STEPS_LEFT_OUT, 0, 0));
    visit_one(reading, plain_slot(SLOT_THREAD, SCOPE_NONE, 0,
                                  header->head >= from ? header->bracket_end_ticks : 0, NO_THREAD));
    return true;
}

bool journal_read(struct journal *journal, slot_visitor *visit, void *context, struct error *error)
{
    struct reading reading = {
        .journal = journal, .visit = visit, .context = context, .error = error};
    if (residue_is_in_spool(journal))
        visit_forgotten(&reading);
    else if (journal->residue.list.count)
        visit(journal->residue.list.items,
              journal->residue.list.items + journal->residue.list.count, context);
    reading.blocks_of = allocate(journal->rings.count, sizeof *reading.blocks_of);
    bool sound = list_blocks(&reading);
    for (size_t i = 0; i < journal->rings.count; i++) {
        sound = sound && read_ring(&reading, i);
        ARRAY_FREE(&reading.blocks_of[i].list);
    }
    free(reading.blocks_of);
    ARRAY_FREE(&reading.slots.list);
    buffer_free(&reading.block);
    return sound;
}

bool journal_read_recent(struct journal *journal, const struct ring_view *ring, uint64_t bytes,
                         slot_visitor *visit, void *context, struct error *error)
{
    struct reading reading = {
        .journal = journal, .visit = visit, .context = context, .error = error};
    const struct ring_header *header = &ring->header;
    bytes -= bytes % sizeof(struct slot);
    bool sound =
        ring->source == RING_UNSEEN ||
        read_segments(&reading, ring,
                      header->head - header->tail > bytes ? header->head - bytes : header->tail);
    ARRAY_FREE(&reading.slots.list);
    buffer_free(&reading.block);
    return sound;
}

struct clock_readings journal_clock_readings(const struct journal *journal)
{
    const struct definitions *definitions = &journal->definitions;
    struct anchor born = definitions->process.born, latest = definitions->process.joined;
    ARRAY_EACH (ring, &journal->rings)
        if (ring->header.anchor.ns > latest.ns)
            latest = ring->header.anchor;
    return (struct clock_readings){
        .first = definitions->alignments.items[0],
        .last = definitions->alignments.items[definitions->alignments.count - 1],
        .baseline = {latest.ticks - born.ticks, latest.ns - born.ns}};
}
