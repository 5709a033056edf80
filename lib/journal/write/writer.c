/* Starting and ending a journal, and making its rings. */
#include "journal/write/state.h"

#include "journal/write/budget.h"

enum { FIRST_MIRRORS_BYTES = 1 << 20, PREPARED_SEGMENT_BYTES = 128 << 10 };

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
        writer->spooled_definitions = writer->definitions.size;
    writer->dropping = true;
    SHARED_STORE(writer->link.mailbox->watch.most_logged_bytes, 0);
}

void writer_set_unsaved(struct journal_writer *writer, enum unsaved what, bool unsaved)
{
    unsigned before = writer->unsaved;
    writer->unsaved = unsaved ? before | what : before & ~what;
    if (writer->unsaved != before)
        ARRAY_EACH (ring, &writer->rings)
            (*ring)->header->lossy = writer->unsaved;
}

struct journal_writer *journal_create(const struct journal_options *options,
                                      const struct process *process)
{
    struct journal_writer *writer = allocate(1, sizeof *writer);
    *writer = (struct journal_writer){.options = *options,
                                      .lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP,
                                      .freed_comms = MAP_OF(uint32_t, bool)};
    residue_start(&writer->residue, budget_channels(options));
    struct writer_guard guard = writer_enter(writer);
    struct keeper_link *link = &writer->link;
    link_create(link, options->rank, budget_outbox_bytes(options),
                RING_SEGMENTS * budget_segment_bytes(writer) + FIRST_MIRRORS_BYTES);
    struct mirror *mirrors = link->mailbox->mirrors;
    writer->definitions = (struct mirror_writer){link, .shared = &mirrors[MIRROR_DEFINITIONS]};
    writer->shown_residue = (struct mirror_writer){link, .shared = &mirrors[MIRROR_RESIDUE]};
    mirror_append(&writer->definitions, &DEFINITIONS_MARK, sizeof(struct file_mark));
    journal_define(writer, define_process(process));
    link->mailbox->reserve_bytes = budget_reserve_bytes(writer);
    writer_start_watch(writer);
    link_connect(link, options->keeper);
    link_await_watcher(link);
    if (link->failure)
        journal_note(writer,
                     NOTE(NOTE_NO_KEEPER, options->keeper.program, strerror(link->failure)));
    writer->spooled_definitions = writer->definitions.size;
    if (options->keep_last)
        writer_start_dropping(writer);
    writer_leave(&guard);
    return writer;
}

static struct allotment ring_memory(struct journal_writer *writer, uint64_t *segment_bytes)
{
    size_t size = RING_HEADER_BYTES + RING_SEGMENTS * *segment_bytes;
    struct allotment allotment = link_allot(&writer->link, size);
    if (allotment.memory)
        return allotment;
    struct shared_area area = area_create_private(size);
    if (area.memory) {
        if (!writer->link.failure)
            journal_note(writer, NOTE(NOTE_RING_NOT_SHARED));
        return (struct allotment){.memory = area.memory};
    }
    journal_note(writer, NOTE(NOTE_RING_WITHOUT_MEMORY));
    *segment_bytes = MIN_SEGMENT_SLOTS * sizeof(struct slot);
    size = RING_HEADER_BYTES + RING_SEGMENTS * *segment_bytes;
    allotment = link_allot(&writer->link, size);
    return allotment.memory ? allotment : (struct allotment){.memory = allocate(size, 1)};
}

static void show_to_keeper(struct journal_writer *writer, struct shared_place place)
{
    struct mailbox *mailbox = writer->link.mailbox;
    bool fits = mailbox->ring_count < MAX_RINGS;
    writer->has_private_ring |= !fits || !is_shared(place);
    if (!fits)
        return;
    mailbox->rings[mailbox->ring_count].place = place;
    SHARED_STORE(mailbox->ring_count, mailbox->ring_count + 1);
    SHARED_STORE(mailbox->reserve_bytes, budget_reserve_bytes(writer));
}

struct ring *journal_add_ring(struct journal_writer *writer)
{
    struct writer_guard guard = writer_enter(writer);
    uint64_t segment_bytes = budget_segment_bytes(writer);
    if ((writer->options.keep_last || writer->options.only_slow_steps) &&
        2 * RING_SEGMENTS * segment_bytes < writer->options.ring_bytes)
        journal_note(writer, NOTE(NOTE_RING_OVER_BUDGET));
    struct allotment allotment = ring_memory(writer, &segment_bytes);
    struct ring *ring = allocate(1, sizeof *ring);
    ring->writer = writer;
    ring->index = writer->rings.count;
    ring->header = allotment.memory;
    *ring->header = (struct ring_header){.mark = RING_MARK,
                                         .segment_bytes = segment_bytes,
                                         .call_position = NO_POSITION,
                                         .polls_position = NO_POSITION,
                                         .lossy = writer->unsaved,
                                         .anchor = clock_anchor()};
    ring->cursor = ring_slot_at(ring->header, 0);
    ring->segment_end = ring->cursor + segment_bytes / sizeof(struct slot);
    ring->position_bias = -(uintptr_t)ring->cursor;
    /* The first ring is made in MPI_Init, where page faults disturb no measurement. */
    if (!ring->index)
        memset(ring->cursor, 0,
               RING_SEGMENTS * (segment_bytes < PREPARED_SEGMENT_BYTES ? segment_bytes
                                                                       : PREPARED_SEGMENT_BYTES));
    *ARRAY_PUSH(&writer->rings) = ring;
    writer->rings_bytes += RING_HEADER_BYTES + RING_SEGMENTS * segment_bytes;
    show_to_keeper(writer, allotment.place);
    writer_leave(&guard);
    return ring;
}

bool journal_save(struct journal_writer *writer)
{
    struct writer_guard guard = writer_enter(writer);
    bool whole = link_save(&writer->link) && !writer->unsaved && !writer->has_private_ring;
    writer_leave(&guard);
    return whole;
}

static void release(struct journal_writer *writer, enum journal_release how)
{
    struct writer_guard guard = writer_enter(writer);
    link_release(&writer->link, how);
    writer_start_dropping(writer);
    writer_leave(&guard);
}

void journal_release(struct journal_writer *writer)
{
    release(writer, RELEASED_TO_SAVE);
}

void journal_discard(struct journal_writer *writer)
{
    release(writer, RELEASED_AS_SPENT);
}

bool journal_is_dropping(const struct journal_writer *writer)
{
    return __atomic_load_n(&writer->dropping, __ATOMIC_RELAXED);
}

bool journal_has_files(const struct journal_writer *writer)
{
    return SHARED_LOAD(writer->link.mailbox->ever_saved);
}

bool journal_departs_first(struct journal_writer *writer, bool otherwise)
{
    enum departure_order order = link_depart(&writer->link);
    return order == DEPARTS_FIRST || (order != DEPARTS_LATER && otherwise);
}

int journal_keeper_failure(const struct journal_writer *writer)
{
    return writer->link.failure;
}
