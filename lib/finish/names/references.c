/* Puts what a rank refers to into its catalog, in terms that mean the same on every rank, and takes
 * the answers back. */
#include "finish/names/references.h"

#include "journal/format/site_keys.h"

struct asked_comm {
    uint32_t id, entry;
};

struct references {
    struct map uses, comms;     /* with the survey's keys, to a reference and a comm_reference */
    struct buffer comm_entries; /* keys and values that are not yet in the catalog */
    ARRAY(struct asked_comm) asked_comms;
    uint32_t node_entry;
    struct timeline timeline;
    bool is_first_on_node;
};

static struct buffer key_of(enum entry_kind kind)
{
    struct buffer key = {0};
    buffer_put_number(&key, kind);
    return key;
}

/* Frees the key. */
static uint32_t add(struct finishing_rank *rank, struct buffer key, const void *value, size_t size)
{
    uint32_t index = catalog_add(rank->catalog, cursor_over(&key), cursor_on(value, size));
    buffer_free(&key);
    return index;
}

/* A frame that is only a caller has no use of its own. */
static uint32_t add_site_key(void *rank, struct cursor site)
{
    struct buffer key = key_of(ENTRY_SITE);
    buffer_append(&key, site.next, site.left);
    return add(rank, key, &(uint8_t){0}, 1);
}

static void describe_use(struct finishing_rank *rank, const struct journal_samples *samples,
                         struct site_describer *sites, size_t index)
{
    const struct definitions *definitions = sites->definitions;
    const uint8_t *how = map_value(&rank->survey->uses, index);
    const uint64_t *used = map_key(&rank->survey->uses, index);
    enum entry_kind kind = *used >> 56;
    uint64_t number = *used - use_key(kind, 0);
    struct reference *reference = map_at(&rank->references->uses, used, NULL);
    if (kind == ENTRY_SITE) {
        reference->entry = number & SAMPLED_SITE
                               ? describe_sampled_site(sites, samples->files.items,
                                                       samples->files.count, number - SAMPLED_SITE)
                               : describe_site(sites, number);
        rank->catalog->entries.items[reference->entry].value.bytes[0] |= (char)*how;
        return;
    }
    struct buffer key = key_of(kind);
    if (kind == ENTRY_FUNCTION) {
        bool defined = number < definitions->functions.count;
        buffer_put_text(&key,
                        defined ? definitions->functions.items[number].name : "MPI_(unknown)");
        buffer_put_number(&key, defined ? definitions->functions.items[number].role : ROLE_OTHER);
    } else {
        const char **name = map_find(&definitions->regions, &(uint32_t){number});
        buffer_put_text(&key, name ? *name : "(unknown)");
    }
    reference->entry = add(rank, key, how, 1);
}

static void describe_comm(struct finishing_rank *rank, const struct definitions *definitions,
                          size_t index)
{
    const uint32_t *id = map_key(&rank->survey->comms, index);
    const rank_list *collectives = map_value(&rank->survey->comms, index);
    const struct comm_definition *comm = comm_defined(definitions, *id);
    struct buffer key = key_of(ENTRY_COMM), record = define_comm(comm), value = {0};
    buffer_put_number(&key, comm->name);
    /* Names are each rank's own, so the lowest rank that gave one is heard. */
    uint64_t precedence = (uint64_t)!comm->labelled_by_program << 32 | rank->rank;
    const struct collective_count *count = map_find(&rank->survey->collective_counts, id);
    struct member_counts counts = member_counts_of(count ? *count : (struct collective_count){0});
    comm_value_encode(
        &(struct comm_value){1, *collectives, counts, precedence, cursor_over(&record)}, &value);
    ARRAY_PUSH(&rank->references->asked_comms)->id = *id;
    buffer_put_bytes(&rank->references->comm_entries, key.bytes, key.size);
    buffer_put_bytes(&rank->references->comm_entries, value.bytes, value.size);
    buffer_free(&key);
    buffer_free(&record);
    buffer_free(&value);
}

static void describe_node(struct finishing_rank *rank, const struct journal *journal)
{
    const struct survey *survey = rank->survey;
    struct node_value node = {rank->rank, journal_clock_readings(journal), survey->has_events,
                              survey->first_ticks, survey->last_ticks};
    struct buffer key = key_of(ENTRY_NODE);
    buffer_put_number(&key, survey->clock_identity);
    rank->references->node_entry = add(rank, key, &node, sizeof node);
}

static void describe_job(struct finishing_rank *rank, const struct definitions *definitions)
{
    const struct process *process = &definitions->process;
    struct buffer value = {0};
    buffer_put_number(&value, rank->rank);
    buffer_put_number(&value, process->send_pattern);
    buffer_put_number(&value, !(definitions->ending & ENDED_WITHOUT_TEXT));
    buffer_put_text(&value, process->program);
    buffer_put_text(&value, process->text_ranks);
    buffer_put_text(&value, definitions->steps.where ?: "");
    buffer_put_number(&value, definitions->steps.only_slow);
    add(rank, key_of(ENTRY_JOB), value.bytes, value.size);
    buffer_free(&value);
}

void references_start(struct finishing_rank *rank, const struct journal *journal)
{
    rank->catalog = allocate(1, sizeof *rank->catalog);
    rank->references = allocate(1, sizeof *rank->references);
    *rank->references = (struct references){.uses = MAP_OF(uint64_t, struct reference),
                                            .comms = MAP_OF(uint32_t, struct comm_reference)};
    ARRAY_EACH (note, &rank->survey->notes.list) {
        struct buffer key = key_of(ENTRY_NOTE);
        buffer_put_text(&key, note->text);
        add(rank, key, &(struct note_value){rank->rank, 1}, sizeof(struct note_value));
    }
    if (!journal)
        return;
    struct site_describer sites = SITE_DESCRIBER(&journal->definitions, add_site_key, rank);
    for (size_t i = 0; i < rank->survey->uses.count; i++)
        describe_use(rank, &journal->samples, &sites, i);
    site_describer_free(&sites);
    for (size_t i = 0; i < rank->survey->comms.count; i++)
        describe_comm(rank, &journal->definitions, i);
    describe_node(rank, journal);
    describe_job(rank, &journal->definitions);
}

void references_add_comms(struct finishing_rank *rank)
{
    struct cursor entries = cursor_over(&rank->references->comm_entries);
    ARRAY_EACH (comm, &rank->references->asked_comms) {
        struct cursor key = cursor_bytes(&entries), value = cursor_bytes(&entries);
        comm->entry = catalog_add(rank->catalog, key, value);
    }
    buffer_free(&rank->references->comm_entries);
}

static struct cursor answer_to(const struct finishing_rank *rank, uint32_t entry)
{
    return cursor_over(&rank->catalog->entries.items[entry].answer);
}

void take_answers(struct finishing_rank *rank)
{
    for (size_t i = 0; i < rank->references->uses.count; i++) {
        struct reference *reference = map_value(&rank->references->uses, i);
        struct cursor answer = answer_to(rank, reference->entry);
        reference->in_profile = cursor_number(&answer);
        reference->in_archive = cursor_number(&answer);
    }
    ARRAY_EACH (comm, &rank->references->asked_comms) {
        struct comm_reference *reference = map_at(&rank->references->comms, &comm->id, NULL);
        struct cursor answer = answer_to(rank, comm->entry);
        reference->comm = cursor_number(&answer);
        reference->of_its_kind = cursor_number(&answer);
        reference->collectives = rank_list_decode(&answer);
    }
    if (rank->survey->present) {
        struct cursor answer = answer_to(rank, rank->references->node_entry);
        cursor_read(&answer, &rank->references->timeline, sizeof rank->references->timeline);
        rank->references->is_first_on_node = cursor_number(&answer) == rank->rank;
    }
    ARRAY_FREE(&rank->references->asked_comms);
    catalog_free(rank->catalog);
}

void references_free(struct finishing_rank *rank)
{
    struct references *references = rank->references;
    if (references) {
        for (size_t i = 0; i < references->comms.count; i++)
            ARRAY_FREE(&((struct comm_reference *)map_value(&references->comms, i))->collectives);
        buffer_free(&references->comm_entries);
        ARRAY_FREE(&references->asked_comms);
        map_free(&references->uses);
        map_free(&references->comms);
        catalog_free(rank->catalog);
    }
    free(references);
    free(rank->catalog);
}

struct reference reference_to(const struct finishing_rank *rank, enum entry_kind kind,
                              uint64_t number)
{
    const struct reference *found =
        map_find(&rank->references->uses, &(uint64_t){use_key(kind, number)});
    return found ? *found : (struct reference){NO_REFERENCE, NO_REFERENCE, NO_REFERENCE};
}

const struct comm_reference *reference_to_comm(const struct finishing_rank *rank, uint32_t id)
{
    return map_find(&rank->references->comms, &id);
}

const struct timeline *rank_timeline(const struct finishing_rank *rank)
{
    return &rank->references->timeline;
}

bool is_first_on_node(const struct finishing_rank *rank)
{
    return rank->references->is_first_on_node;
}
