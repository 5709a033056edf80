/* Puts what a rank refers to into its catalog, in terms that mean the same on every rank, and takes
 * the answers back. */
#include "finish/work.h"

static struct buffer key_of(enum entry_kind kind)
{
    struct buffer key = {0};
    buffer_put_number(&key, kind);
    return key;
}

/* Frees the key. */
static uint32_t add(struct rank_work *rank, struct buffer key, const void *value, size_t size)
{
    uint32_t index = catalog_add(&rank->catalog, cursor_over(&key), cursor_on(value, size));
    buffer_free(&key);
    return index;
}

void describe_note(struct rank_work *rank, struct note note)
{
    struct buffer key = key_of(ENTRY_NOTE);
    buffer_put_text(&key, note.text);
    free(note.text);
    if (names_find(&rank->catalog.keys, key.bytes, key.size) == NAMES_NONE)
        add(rank, key, &(struct note_value){rank->rank, 1}, sizeof(struct note_value));
    else
        buffer_free(&key);
}

static void describe_usage(struct rank_work *rank, const struct definitions *definitions,
                           size_t index)
{
    uint64_t number = *(uint64_t *)map_key(&rank->usages, index);
    enum entry_kind kind = number >> 56;
    number -= usage_key(kind, 0);
    struct buffer key = key_of(kind);
    if (kind == ENTRY_FUNCTION) {
        bool defined = number < definitions->functions.count;
        buffer_put_text(&key,
                        defined ? definitions->functions.items[number].name : "MPI_(unknown)");
        buffer_put_number(&key, defined ? definitions->functions.items[number].role : ROLE_OTHER);
    } else if (kind == ENTRY_SITE) {
        site_key_of(definitions, number, &key);
    } else {
        const char **name = map_find(&definitions->regions, &(uint32_t){number});
        buffer_put_text(&key, name ? *name : "(unknown)");
    }
    struct usage *usage = map_value(&rank->usages, index);
    usage->entry = add(rank, key, &usage->uses, 1);
}

static void describe_comm(struct rank_work *rank, const struct comm_definition *comm,
                          struct comm_usage *usage)
{
    struct buffer key = key_of(ENTRY_COMM), record = define_comm(comm), value = {0};
    buffer_put_number(&key, comm->name);
    ranges_tidy(&usage->collectives);
    /* Names are each rank's own, so the lowest rank that gave one is heard. */
    uint64_t precedence = (uint64_t)!comm->labelled_by_program << 32 | rank->rank;
    comm_value_encode(&(struct comm_value){1, usage->collectives, precedence, cursor_over(&record)},
                      &value);
    ARRAY_FREE(&usage->collectives.list);
    usage->entry = add(rank, key, value.bytes, value.size);
    buffer_free(&record);
    buffer_free(&value);
}

static void describe_node(struct rank_work *rank, const struct journal *journal)
{
    const struct definitions *definitions = &journal->definitions;
    struct anchor born = definitions->process.born;
    struct node_value node = {.lowest_rank = rank->rank,
                              .first = definitions->alignments.items[0],
                              .last =
                                  definitions->alignments.items[definitions->alignments.count - 1],
                              .has_events = rank->has_events,
                              .first_ticks = rank->first_ticks,
                              .last_ticks = rank->last_ticks};
    struct anchor latest = definitions->process.joined;
    ARRAY_EACH (ring, &journal->rings)
        if (ring->header.anchor.ns > latest.ns)
            latest = ring->header.anchor;
    node.baseline = (struct anchor){latest.ticks - born.ticks, latest.ns - born.ns};
    struct buffer key = key_of(ENTRY_NODE);
    buffer_put_number(&key, definitions->process.clock_identity);
    rank->node_entry = add(rank, key, &node, sizeof node);
}

static void describe_job(struct rank_work *rank, const struct definitions *definitions)
{
    const struct process *process = &definitions->process;
    struct buffer value = {0};
    buffer_put_number(&value, rank->rank);
    buffer_put_number(&value, process->send_pattern);
    buffer_put_number(&value, !(definitions->ending & ENDED_WITHOUT_TEXT));
    buffer_put_text(&value, process->program);
    buffer_put_text(&value, process->text_ranks);
    add(rank, key_of(ENTRY_JOB), value.bytes, value.size);
    buffer_free(&value);
}

void describe(struct rank_work *rank, struct journal *journal)
{
    const struct definitions *definitions = &journal->definitions;
    for (size_t i = 0; i < rank->usages.count; i++)
        describe_usage(rank, definitions, i);
    for (size_t i = 0; i < rank->comms.count; i++)
        describe_comm(rank, comm_defined(definitions, *(uint32_t *)map_key(&rank->comms, i)),
                      map_value(&rank->comms, i));
    bool fault_is_told = !rank->can_write || (rank->job->flags & JOB_FOLDER_REMADE);
    ARRAY_EACH (note, &definitions->notes.list)
        if (!fault_is_told || note->code != NOTE_JOURNAL_UNWRITABLE)
            describe_note(rank, note_copy(note));
    describe_node(rank, journal);
    describe_job(rank, definitions);
}

static struct cursor answer_to(const struct rank_work *rank, uint32_t entry)
{
    return cursor_over(&rank->catalog.entries.items[entry].answer);
}

void take_answers(struct rank_work *rank)
{
    for (size_t i = 0; i < rank->usages.count; i++) {
        struct usage *usage = map_value(&rank->usages, i);
        struct cursor answer = answer_to(rank, usage->entry);
        usage->in_profile = cursor_number(&answer);
        usage->in_archive = cursor_number(&answer);
    }
    for (size_t i = 0; i < rank->comms.count; i++) {
        struct comm_usage *usage = map_value(&rank->comms, i);
        struct cursor answer = answer_to(rank, usage->entry);
        usage->comm = cursor_number(&answer);
        usage->of_its_kind = cursor_number(&answer);
        usage->collectives = ranges_decode(&answer);
    }
    if (rank->present) {
        struct cursor answer = answer_to(rank, rank->node_entry);
        cursor_read(&answer, &rank->timeline, sizeof rank->timeline);
    }
    catalog_free(&rank->catalog);
}
