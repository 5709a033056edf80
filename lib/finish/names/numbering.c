/* Rank 0 numbers everything that the job refers to. The order does not depend on who reported
 * first. */
#include "finish/names/numbering.h"

#include "finish/names/timeline.h"
#include "finish/survey/survey.h"
#include "sites/resolver.h"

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

static bool is_used(const struct finishing_rank *rank, uint32_t index, enum use how)
{
    if (how == USE_PROFILE && !(rank->job->rounds.flags & JOB_STARTED))
        how |= USE_PROVISIONAL;
    return rank->catalog->entries.items[index].value.bytes[0] & how;
}

static void answer_with(struct finishing_rank *rank, uint32_t index, uint32_t first,
                        uint32_t second)
{
    buffer_put_number(&rank->catalog->entries.items[index].answer, first);
    buffer_put_number(&rank->catalog->entries.items[index].answer, second);
}

static void answer_names(struct finishing_rank *rank, struct numbering *numbering,
                         enum entry_kind kind)
{
    entry_list list = entries_of(rank->catalog, kind);
    ARRAY_EACH (index, &list) {
        struct cursor key = catalog_key(rank->catalog, *index);
        const char *name = names_keep(&numbering->texts, cursor_text(&key));
        answer_with(rank, *index,
                    kind == ENTRY_FUNCTION ? numbering->profile.functions.count
                                           : numbering->profile.regions.count,
                    numbering->regions.count);
        if (is_used(rank, *index, USE_PROFILE) && kind == ENTRY_FUNCTION)
            *ARRAY_PUSH(&numbering->profile.functions) = name;
        else if (is_used(rank, *index, USE_PROFILE))
            *ARRAY_PUSH(&numbering->profile.regions) = name;
        if (is_used(rank, *index, USE_TRACE))
            *ARRAY_PUSH(&numbering->regions) =
                (struct archive_region){name, kind, cursor_number(&key)};
    }
    ARRAY_FREE(&list);
}

/* Gives the frames on the paths of one use new numbers in the same order, and others NO_CALLER. */
static uint32_t *number_frames(const struct finishing_rank *rank, const entry_list *entries,
                               struct resolver *resolver, enum use how)
{
    size_t count = resolver->tree.frames.count;
    uint32_t *numbers = allocate(count, sizeof *numbers), next = 0;
    for (size_t i = 0; i < entries->count; i++)
        if (is_used(rank, entries->items[i], how))
            for (uint32_t at = resolver_site(resolver, i); at != NO_CALLER && !numbers[at];
                 at = resolver->tree.links.list.items[at].caller)
                numbers[at] = true;
    for (size_t i = 0; i < count; i++)
        numbers[i] = numbers[i] ? next++ : NO_CALLER;
    return numbers;
}

static void copy_frames(struct names *texts, const struct resolver *resolver,
                        const uint32_t *numbers, frame_list *sites, struct path_links *links)
{
    for (size_t i = 0; i < resolver->tree.frames.count; i++) {
        if (numbers[i] == NO_CALLER)
            continue;
        struct frame site = resolver->tree.frames.items[i];
        site.file = names_keep(texts, site.file);
        site.function = names_keep(texts, site.function);
        *ARRAY_PUSH(sites) = site;
        struct path_link link = resolver->tree.links.list.items[i];
        link.object = names_keep(texts, link.object);
        link.caller = link.caller == NO_CALLER ? NO_CALLER : numbers[link.caller];
        if (resolver->has_paths)
            *ARRAY_PUSH(&links->list) = link;
    }
}

static bool is_sample(const struct finishing_rank *rank, uint32_t index)
{
    return site_key_decode(catalog_key(rank->catalog, index)).is_sample;
}

static void answer_sites(struct finishing_rank *rank, struct numbering *numbering)
{
    entry_list all = entries_of(rank->catalog, ENTRY_SITE);
    struct resolver resolver = {0};
    /* The keys are distinct, so the resolver numbers them in order. */
    ARRAY_EACH (index, &all)
        resolver_add(&resolver, catalog_key(rank->catalog, *index));
    /* Calls come first, so that their numbers do not depend on chance. */
    for (int samples = 0; samples <= 1; samples++)
        for (size_t i = 0; i < all.count; i++)
            if (is_used(rank, all.items[i], USE_PROFILE) || is_used(rank, all.items[i], USE_TRACE))
                if (is_sample(rank, all.items[i]) == samples)
                    resolver_site(&resolver, i);
    resolver_conclude(&resolver);
    uint32_t *in_profile = number_frames(rank, &all, &resolver, USE_PROFILE);
    uint32_t *in_archive = number_frames(rank, &all, &resolver, USE_TRACE);
    copy_frames(&numbering->texts, &resolver, in_profile, &numbering->profile.sites,
                &numbering->profile.links);
    copy_frames(&numbering->texts, &resolver, in_archive, &numbering->sites, &numbering->links);
    for (size_t i = 0; i < all.count; i++) {
        uint32_t index = all.items[i];
        answer_with(rank, index,
                    is_used(rank, index, USE_PROFILE) ? in_profile[resolver_site(&resolver, i)] : 0,
                    is_used(rank, index, USE_TRACE) ? in_archive[resolver_site(&resolver, i)] : 0);
        if (is_sample(rank, index))
            rank_list_append(&numbering->sampled_sites, in_archive[resolver_site(&resolver, i)]);
    }
    rank_list_tidy(&numbering->sampled_sites);
    notes_add_all(&rank->job->notes, &resolver.notes);
    /* With the right file back in place, `mpitrace recover` can find the lines yet. */
    if (resolver.lacks_files)
        rank->job->rounds.own_flags |= JOB_KEEP_JOURNAL;
    resolver_free(&resolver);
    free(in_profile);
    free(in_archive);
    ARRAY_FREE(&all);
}

struct comm_place {
    uint32_t depth, id, entry;
    uint64_t name;
};

typedef ARRAY(struct comm_place) comm_order;

/* Parents come before their children, and siblings roughly in the order made. */
static int by_depth(const void *left, const void *right)
{
    const struct comm_place *a = left, *b = right;
    return ORDER(a->depth, b->depth) ?: ORDER(a->id, b->id) ?: ORDER(a->name, b->name);
}

static struct comm_definition definition_in(struct cursor record, uint32_t job_size)
{
    cursor_number(&record);
    return comm_definition_decode(&record, job_size);
}

/* Readers expect it, used or not. */
static void add_world(struct finishing_rank *rank)
{
    struct buffer key = {0}, value = {0},
                  record = define_comm(&(struct comm_definition){
                      .name = WORLD_NAME,
                      .local = {.count = (int32_t)rank->job->size, .stride = 1},
                      .label = "MPI_COMM_WORLD"});
    buffer_put_number(&key, ENTRY_COMM);
    buffer_put_number(&key, WORLD_NAME);
    comm_value_encode(&(struct comm_value){.definition = cursor_over(&record)}, &value);
    if (names_find(&rank->catalog->keys, key.bytes, key.size) == NAMES_NONE)
        catalog_add(rank->catalog, cursor_over(&key), cursor_over(&value));
    buffer_free(&key);
    buffer_free(&value);
    buffer_free(&record);
}

static comm_order order_comms(struct finishing_rank *rank)
{
    comm_order order = {0};
    for (uint32_t i = 0; i < rank->catalog->entries.count; i++) {
        if (catalog_kind(rank->catalog, i) != ENTRY_COMM)
            continue;
        struct comm_value value =
            comm_value_decode(cursor_over(&rank->catalog->entries.items[i].value));
        struct comm_definition comm = definition_in(value.definition, rank->job->size);
        *ARRAY_PUSH(&order) = (struct comm_place){comm.depth, comm.id, i, comm.name};
        ARRAY_FREE(&value.collectives);
        comm_definition_free(&comm);
    }
    ARRAY_SORT(&order, by_depth);
    return order;
}

/* Leaves those that every member has in its trace, under a number that they agree on. */
static void keep_shared_collectives(struct finishing_rank *rank, struct comm_value *value,
                                    uint64_t members)
{
    rank_list *shared = &value->collectives;
    if (value->holders != members)
        shared->count = 0;
    uint64_t first_unsure = first_out_of_step(&value->counts, members);
    if (!shared->count || shared->items[shared->count - 1].last < first_unsure)
        return;
    rank_list sure = {0};
    if (first_unsure > 1)
        rank_list_add(&sure, 1, first_unsure - 1);
    rank_list_intersect(shared, &sure);
    ARRAY_FREE(&sure);
    notes_add(&rank->job->notes, NOTE(NOTE_COLLECTIVES_OUT_OF_STEP));
}

/* Group 0 lists the locations, and the groups of epochs follow it. */
static void answer_comms(struct finishing_rank *rank, struct numbering *numbering)
{
    uint32_t counts[COMM_GROUP + 1] = {[COMM_GROUP] = 1}, comm_count = 0;
    add_world(rank);
    comm_order order = order_comms(rank);
    ARRAY_EACH (place, &order) {
        struct catalog_entry *entry = &rank->catalog->entries.items[place->entry];
        struct comm_value value = comm_value_decode(cursor_over(&entry->value));
        struct comm_definition definition = definition_in(value.definition, rank->job->size);
        uint64_t members = (uint64_t)definition.local.count + definition.remote.count;
        uint32_t comm = definition.kind == COMM_GROUP ? NO_REFERENCE : comm_count++,
                 of_its_kind = counts[definition.kind]++;
        keep_shared_collectives(rank, &value, members);
        answer_with(rank, place->entry, comm, of_its_kind);
        rank_list_encode(&value.collectives, &entry->answer);
        buffer_put_bytes(&numbering->comms, value.definition.next, value.definition.left);
        buffer_put_number(&numbering->comms, comm);
        buffer_put_number(&numbering->comms, of_its_kind);
        buffer_put_number(&numbering->comms, rank_list_contains(&value.collectives, 1));
        comm_definition_free(&definition);
        ARRAY_FREE(&value.collectives);
        buffer_free(&entry->value);
    }
    ARRAY_FREE(&order);
}

bool next_archive_comm(const struct finishing_job *job, struct archive_comm *comm)
{
    const struct buffer *all = &job->numbering->comms;
    struct cursor rest = cursor_on(all->bytes + comm->end, all->size - comm->end);
    comm_definition_free(&comm->definition);
    if (!rest.left)
        return false;
    comm->definition = definition_in(cursor_bytes(&rest), job->size);
    comm->comm = cursor_number(&rest);
    comm->of_its_kind = cursor_number(&rest);
    comm->creation_recorded = cursor_number(&rest);
    comm->end = all->size - rest.left;
    return true;
}

static void take_notes(struct finishing_rank *rank)
{
    entry_list list = entries_of(rank->catalog, ENTRY_NOTE);
    ARRAY_EACH (index, &list) {
        struct cursor key = catalog_key(rank->catalog, *index);
        const struct note_value *note =
            (struct note_value *)rank->catalog->entries.items[*index].value.bytes;
        if (note->ranks == rank->job->size)
            notes_add(&rank->job->notes, NOTE(NOTE_STORED, cursor_text(&key)));
        else if (note->ranks == 1)
            notes_add(&rank->job->notes,
                      NOTE(NOTE_ON_ONE_RANK, note->lowest_rank, cursor_text(&key)));
        else
            notes_add(&rank->job->notes, NOTE(NOTE_ON_SOME_RANKS, note->lowest_rank,
                                              note->ranks - 1, cursor_text(&key)));
    }
    ARRAY_FREE(&list);
}

static void take_job(struct finishing_rank *rank, struct numbering *numbering)
{
    uint32_t index = names_find(&rank->catalog->keys, &(char){ENTRY_JOB}, 1);
    struct cursor value = index == NAMES_NONE
                              ? cursor_on("", 0)
                              : cursor_over(&rank->catalog->entries.items[index].value);
    cursor_number(&value);
    numbering->send_pattern = cursor_number(&value);
    numbering->with_text = cursor_number(&value);
    numbering->profile.program = names_keep(&numbering->texts, cursor_text(&value));
    numbering->profile.rank_count = rank->job->size;
    numbering->profile.recovered = !rank->job->finishing->own;
    rank_list_parse(&numbering->text_ranks, cursor_text(&value), &(struct error){0});
    numbering->steps.where = names_keep(&numbering->texts, cursor_text(&value));
    numbering->steps.only_slow = cursor_number(&value);
}

/* Threads are reckoned with through JOB_LARGE_FILES. */
static bool definitions_may_be_large(const struct finishing_job *job)
{
    enum { BYTES_EACH = 128, SMALL_BYTES = 200 << 10 };
    const struct numbering *numbering = job->numbering;
    uint64_t bytes =
        (3 * (uint64_t)job->size + numbering->texts.list.count + numbering->sites.count) *
        BYTES_EACH;
    ARRAY_EACH (text, &numbering->texts.list)
        bytes += text->size;
    EACH_ARCHIVE_COMM (comm, job)
        bytes += BYTES_EACH + strlen(comm->definition.label) +
                 4 * ((uint64_t)comm->definition.local.count + comm->definition.remote.count);
    return bytes > SMALL_BYTES || (job->rounds.flags & JOB_LARGE_FILES);
}

void answer_entries(struct finishing_rank *rank)
{
    struct numbering *numbering = allocate(1, sizeof *numbering);
    rank->job->numbering = numbering;
    *ARRAY_PUSH(&numbering->profile.regions) = "";
    take_job(rank, numbering);
    const char *program = basename(numbering->profile.program);
    *ARRAY_PUSH(&numbering->regions) =
        (struct archive_region){.name = *program ? program : "program", .kind = ENTRY_JOB};
    take_notes(rank);
    answer_names(rank, numbering, ENTRY_FUNCTION);
    answer_names(rank, numbering, ENTRY_REGION);
    answer_names(rank, numbering, ENTRY_MARKER);
    answer_sites(rank, numbering);
    answer_comms(rank, numbering);
    answer_nodes(rank->catalog, numbering);
    if (definitions_may_be_large(rank->job))
        rank->job->rounds.own_flags |= JOB_LARGE_DEFINITIONS;
}

void numbering_free(const struct numbering *finished)
{
    struct numbering *numbering = (struct numbering *)finished;
    if (!numbering)
        return;
    names_free(&numbering->texts);
    profile_job_free(&numbering->profile);
    ARRAY_FREE(&numbering->text_ranks);
    ARRAY_FREE(&numbering->regions);
    ARRAY_FREE(&numbering->sites);
    ARRAY_FREE(&numbering->sampled_sites);
    ARRAY_FREE(&numbering->links.list);
    buffer_free(&numbering->comms);
    free(numbering);
}
