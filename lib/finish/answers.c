/* Rank 0 numbers everything that the job refers to. The order does not depend on who reported
 * first. */
#include "finish/root.h"

#include "sites/resolver.h"

const char *root_keep(struct root_work *root, const char *text)
{
    return names_text(&root->texts, names_add_text(&root->texts, text));
}

void root_note(struct root_work *root, struct note note)
{
    *ARRAY_PUSH(&root->profile.notes) = root_keep(root, note.text);
    free(note.text);
}

typedef ARRAY(uint32_t) entry_list;

static int by_key(const void *left, const void *right, void *context)
{
    const struct catalog *catalog = context;
    struct cursor a = catalog_key(catalog, *(const uint32_t *)left),
                  b = catalog_key(catalog, *(const uint32_t *)right);
    int order = memcmp(a.next, b.next, a.left < b.left ? a.left : b.left);
    return order ? order : ORDER(a.left, b.left);
}

static entry_list entries_of(struct catalog *catalog, enum entry_kind kind)
{
    entry_list list = {0};
    for (uint32_t i = 0; i < catalog->entries.count; i++)
        if (catalog_kind(catalog, i) == kind)
            *ARRAY_PUSH(&list) = i;
    if (list.count)
        qsort_r(list.items, list.count, sizeof *list.items, by_key, catalog);
    return list;
}

static bool is_used(const struct rank_work *rank, uint32_t index, enum use how)
{
    if (how == USE_PROFILE && !(rank->job->flags & JOB_STARTED))
        how |= USE_PROVISIONAL;
    return rank->catalog.entries.items[index].value.bytes[0] & how;
}

static void answer_with(struct rank_work *rank, uint32_t index, uint32_t first, uint32_t second)
{
    buffer_put_number(&rank->catalog.entries.items[index].answer, first);
    buffer_put_number(&rank->catalog.entries.items[index].answer, second);
}

static void answer_names(struct rank_work *rank, enum entry_kind kind)
{
    struct root_work *root = rank->job->root;
    entry_list list = entries_of(&rank->catalog, kind);
    ARRAY_EACH (index, &list) {
        struct cursor key = catalog_key(&rank->catalog, *index);
        const char *name = root_keep(root, cursor_text(&key));
        answer_with(rank, *index,
                    kind == ENTRY_FUNCTION ? root->profile.functions.count
                                           : root->profile.regions.count,
                    root->regions.count);
        if (is_used(rank, *index, USE_PROFILE) && kind == ENTRY_FUNCTION)
            *ARRAY_PUSH(&root->profile.functions) = name;
        else if (is_used(rank, *index, USE_PROFILE))
            *ARRAY_PUSH(&root->profile.regions) = name;
        if (is_used(rank, *index, USE_TRACE))
            *ARRAY_PUSH(&root->regions) = (struct archive_region){name, kind, cursor_number(&key)};
    }
    ARRAY_FREE(&list);
}

/* The texts are kept once, so equal sites have equal pointers. */
struct site_key {
    const char *file, *function;
    uint64_t line;
};

static uint32_t number_site(struct map *numbers, struct frame site, bool *added)
{
    return map_number(
        numbers, map_at(numbers, &(struct site_key){site.file, site.function, site.line}, added));
}

/* Fills sites[i] for the catalog's entries[i]. */
static void resolve_sites(struct rank_work *rank, const uint32_t *entries, size_t count,
                          struct frame *sites)
{
    struct root_work *root = rank->job->root;
    struct resolver resolver = {0};
    /* The keys are distinct, so they are numbered in order. */
    for (size_t i = 0; i < count; i++)
        resolver_add(&resolver, catalog_key(&rank->catalog, entries[i]));
    for (size_t i = 0; i < count; i++) {
        struct frame site = resolver_frame(&resolver, i);
        sites[i] =
            (struct frame){root_keep(root, site.file), root_keep(root, site.function), site.line};
    }
    ARRAY_EACH (note, &resolver.notes.list)
        root_note(root, note_copy(note));
    /* With the right file back in place, `mpitrace recover` can find the lines yet. */
    if (resolver.lacks_files)
        rank->job->own_flags |= JOB_KEEP_JOURNAL;
    resolver_free(&resolver);
}

static void answer_sites(struct rank_work *rank)
{
    struct root_work *root = rank->job->root;
    entry_list all = entries_of(&rank->catalog, ENTRY_SITE), used = {0};
    ARRAY_EACH (index, &all)
        if (is_used(rank, *index, USE_PROFILE) || is_used(rank, *index, USE_TRACE))
            *ARRAY_PUSH(&used) = *index;
    struct frame *sites = allocate(used.count, sizeof *sites);
    resolve_sites(rank, used.items, used.count, sites);
    struct map in_profile = MAP_OF(struct site_key, bool), in_archive = in_profile;
    for (size_t i = 0; i < used.count; i++) {
        bool new_in_profile = false, new_in_archive = false;
        uint32_t index = used.items[i];
        uint32_t first = is_used(rank, index, USE_PROFILE)
                             ? number_site(&in_profile, sites[i], &new_in_profile)
                             : 0;
        uint32_t second = is_used(rank, index, USE_TRACE)
                              ? number_site(&in_archive, sites[i], &new_in_archive)
                              : 0;
        answer_with(rank, index, first, second);
        if (new_in_profile)
            *ARRAY_PUSH(&root->profile.sites) = sites[i];
        if (new_in_archive)
            *ARRAY_PUSH(&root->sites) = sites[i];
    }
    map_free(&in_profile);
    map_free(&in_archive);
    free(sites);
    ARRAY_FREE(&all);
    ARRAY_FREE(&used);
}

/* Parents come before their children, and siblings roughly in the order made. */
static int by_depth(const void *left, const void *right)
{
    const struct comm_definition *a = &((const struct archive_comm *)left)->definition;
    const struct comm_definition *b = &((const struct archive_comm *)right)->definition;
    return a->depth != b->depth ? ORDER(a->depth, b->depth)
           : a->id != b->id     ? ORDER(a->id, b->id)
                                : ORDER(a->name, b->name);
}

static void collect_comms(struct rank_work *rank)
{
    struct root_work *root = rank->job->root;
    bool has_world = false;
    for (uint32_t i = 0; i < rank->catalog.entries.count; i++) {
        if (catalog_kind(&rank->catalog, i) != ENTRY_COMM)
            continue;
        struct comm_value value =
            comm_value_decode(cursor_over(&rank->catalog.entries.items[i].value));
        ARRAY_FREE(&value.collectives.list);
        cursor_number(&value.definition);
        struct comm_definition definition =
            comm_definition_decode(&value.definition, rank->job->size);
        definition.label = root_keep(root, definition.label);
        has_world |= definition.name == WORLD_NAME;
        *ARRAY_PUSH(&root->comms) = (struct archive_comm){definition, .entry = i};
    }
    /* Readers expect it, used or not. */
    if (!has_world)
        *ARRAY_PUSH(&root->comms) =
            (struct archive_comm){{.name = WORLD_NAME,
                                   .local = {.count = (int32_t)rank->job->size, .stride = 1},
                                   .label = "MPI_COMM_WORLD"},
                                  .entry = NO_REFERENCE};
    ARRAY_SORT(&root->comms, by_depth);
}

/* Group 0 lists the locations, and the groups of epochs follow it. */
static void answer_comms(struct rank_work *rank)
{
    uint32_t counts[COMM_GROUP + 1] = {[COMM_GROUP] = 1}, comm_count = 0;
    collect_comms(rank);
    ARRAY_EACH (comm, &rank->job->root->comms) {
        const struct comm_definition *definition = &comm->definition;
        comm->comm = definition->kind == COMM_GROUP ? NO_REFERENCE : comm_count++;
        comm->of_its_kind = counts[definition->kind]++;
        if (comm->entry == NO_REFERENCE)
            continue;
        struct entry *entry = &rank->catalog.entries.items[comm->entry];
        struct comm_value value = comm_value_decode(cursor_over(&entry->value));
        if (value.holders != (uint64_t)definition->local.count + definition->remote.count)
            value.collectives.list.count = 0;
        comm->creation_recorded = ranges_contain(&value.collectives, 1);
        answer_with(rank, comm->entry, comm->comm, comm->of_its_kind);
        ranges_encode(&value.collectives, &entry->answer);
        ARRAY_FREE(&value.collectives.list);
        buffer_free(&entry->value);
    }
}

static void take_notes(struct rank_work *rank)
{
    entry_list list = entries_of(&rank->catalog, ENTRY_NOTE);
    ARRAY_EACH (index, &list) {
        struct cursor key = catalog_key(&rank->catalog, *index);
        const struct note_value *note =
            (struct note_value *)rank->catalog.entries.items[*index].value.bytes;
        if (note->ranks == rank->job->size)
            root_note(rank->job->root, NOTE(NOTE_STORED, cursor_text(&key)));
        else if (note->ranks == 1)
            root_note(rank->job->root,
                      NOTE(NOTE_ON_ONE_RANK, note->lowest_rank, cursor_text(&key)));
        else
            root_note(rank->job->root, NOTE(NOTE_ON_SOME_RANKS, note->lowest_rank, note->ranks - 1,
                                            cursor_text(&key)));
    }
    ARRAY_FREE(&list);
}

static void take_job(struct rank_work *rank)
{
    struct root_work *root = rank->job->root;
    uint32_t index = names_find(&rank->catalog.keys, &(char){ENTRY_JOB}, 1);
    struct cursor value = index == NAMES_NONE
                              ? cursor_on("", 0)
                              : cursor_over(&rank->catalog.entries.items[index].value);
    cursor_number(&value);
    root->send_pattern = cursor_number(&value);
    root->with_text = cursor_number(&value);
    root->profile.program = root_keep(root, cursor_text(&value));
    root->profile.rank_count = rank->job->size;
    root->profile.recovered = !rank->job->finishing->own;
    rank_list_parse(&root->text_ranks, cursor_text(&value), &(struct error){0});
}

/* Threads are reckoned with through JOB_LARGE_FILES. */
static bool definitions_may_be_large(const struct job_work *job)
{
    enum { BYTES_EACH = 128, SMALL_BYTES = 200 << 10 };
    const struct root_work *root = job->root;
    uint64_t bytes =
        ((uint64_t)job->size + root->texts.list.count + root->sites.count) * BYTES_EACH;
    ARRAY_EACH (text, &root->texts.list)
        bytes += text->size;
    ARRAY_EACH (comm, &root->comms)
        bytes += BYTES_EACH +
                 4 * ((uint64_t)comm->definition.local.count + comm->definition.remote.count);
    return bytes > SMALL_BYTES || (job->flags & JOB_LARGE_FILES);
}

void answer_entries(struct rank_work *rank)
{
    *ARRAY_PUSH(&rank->job->root->profile.regions) = "";
    take_job(rank);
    take_notes(rank);
    answer_names(rank, ENTRY_FUNCTION);
    answer_names(rank, ENTRY_REGION);
    answer_names(rank, ENTRY_MARKER);
    answer_sites(rank);
    answer_comms(rank);
    answer_nodes(rank);
    if (definitions_may_be_large(rank->job))
        rank->job->own_flags |= JOB_LARGE_DEFINITIONS;
}

void root_free(struct root_work *root)
{
    if (!root)
        return;
    ARRAY_EACH (comm, &root->comms)
        comm_definition_free(&comm->definition);
    names_free(&root->texts);
    names_free(&root->nodes);
    ARRAY_FREE(&root->profile.functions);
    ARRAY_FREE(&root->profile.regions);
    ARRAY_FREE(&root->profile.sites);
    ARRAY_FREE(&root->profile.notes);
    ARRAY_FREE(&root->text_ranks);
    ARRAY_FREE(&root->regions);
    ARRAY_FREE(&root->sites);
    ARRAY_FREE(&root->comms);
    ARRAY_FREE(&root->locations);
    free(root->ranks);
    free(root);
}
