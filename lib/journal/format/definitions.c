#include "journal/format/definitions.h"

#include "base/hash.h"
#include "journal/format/layout.h"

static struct buffer record_of(enum definition_kind kind, const uint64_t *numbers, size_t count)
{
    struct buffer record = {0};
    buffer_put_number(&record, kind);
    for (size_t i = 0; i < count; i++)
        buffer_put_number(&record, numbers[i]);
    return record;
}

#define RECORD_OF(kind, ...)                                                                       \
    record_of(kind, (uint64_t[]){__VA_ARGS__}, COUNT_OF(((uint64_t[]){__VA_ARGS__})))

static uint64_t number_below(struct cursor *cursor, uint64_t limit)
{
    uint64_t number = cursor_number(cursor);
    if (number < limit)
        return number;
    cursor_fail(cursor);
    return 0;
}

struct buffer define_process(const struct process *process)
{
    struct buffer record = RECORD_OF(
        DEFINE_PROCESS, process->world_size, process->rank, process->pid, process->clock_identity,
        process->born.ticks, process->born.ns, process->joined.ticks, process->joined.ns,
        process->traceback_level, process->standalone, process->send_pattern, process->threaded);
    buffer_put_text(&record, process->host);
    buffer_put_text(&record, process->program);
    buffer_put_text(&record, ""); /* the ring folder */
    buffer_put_text(&record, process->text_ranks);
    return record;
}

static void read_process(struct definitions *definitions, struct cursor *cursor)
{
    struct process *process = &definitions->process;
    if (process->world_size)
        cursor_fail(cursor);
    process->world_size = number_below(cursor, MAX_RANKS + 1);
    process->rank = number_below(cursor, process->world_size);
    process->pid = cursor_number(cursor);
    process->clock_identity = cursor_number(cursor);
    process->born.ticks = cursor_number(cursor);
    process->born.ns = number_below(cursor, INT64_MAX / 2);
    process->joined.ticks = cursor_number(cursor);
    process->joined.ns = number_below(cursor, INT64_MAX / 2);
    process->traceback_level = number_below(cursor, MAX_STACK_DEPTH);
    process->standalone = cursor_number(cursor);
    process->send_pattern = cursor_number(cursor);
    process->threaded = cursor_number(cursor);
    process->host = cursor_text(cursor);
    process->program = cursor_text(cursor);
    process->ring_folder = cursor_text(cursor);
    process->text_ranks = cursor_text(cursor);
}

struct buffer define_functions(const struct function_definition *functions, size_t count)
{
    struct buffer record = RECORD_OF(DEFINE_FUNCTIONS, count);
    for (size_t i = 0; i < count; i++) {
        buffer_put_text(&record, functions[i].name);
        buffer_put_number(&record, functions[i].role);
    }
    return record;
}

static void read_functions(struct definitions *definitions, struct cursor *cursor)
{
    definitions->functions.count = 0;
    for (size_t left = number_below(cursor, MAX_FUNCTIONS + 1); left; left--) {
        struct function_definition *function = ARRAY_PUSH(&definitions->functions);
        function->name = cursor_text(cursor);
        function->role = number_below(cursor, ROLES);
    }
}

struct buffer define_object(uint32_t id, const struct object_definition *object)
{
    struct buffer record = RECORD_OF(DEFINE_OBJECT, id, object->link_address);
    code_file_encode(&object->file, &record);
    return record;
}

static void read_object(struct definitions *definitions, struct cursor *cursor)
{
    uint32_t id = cursor_number(cursor);
    struct object_definition *object = map_at(&definitions->objects, &id, NULL);
    object->link_address = cursor_number(cursor);
    object->file = code_file_decode(cursor);
}

struct buffer define_comm(const struct comm_definition *comm)
{
    struct buffer record =
        RECORD_OF(DEFINE_COMM, comm->id, comm->depth, comm->name, comm->parent_name, comm->kind,
                  comm->access_mode, comm->labelled_by_program);
    members_encode(&comm->local, &record);
    members_encode(&comm->remote, &record);
    buffer_put_text(&record, comm->label);
    return record;
}

struct comm_definition comm_definition_decode(struct cursor *cursor, uint32_t world_size)
{
    struct comm_definition comm;
    comm.id = cursor_number(cursor);
    comm.depth = cursor_number(cursor);
    comm.name = cursor_number(cursor);
    comm.parent_name = cursor_number(cursor);
    comm.kind = number_below(cursor, COMM_GROUP + 1);
    comm.access_mode = number_below(cursor, 3);
    comm.labelled_by_program = cursor_number(cursor);
    comm.local = members_decode(cursor, world_size);
    comm.remote = members_decode(cursor, world_size);
    comm.label = cursor_text(cursor);
    return comm;
}

void comm_definition_free(struct comm_definition *comm)
{
    members_free(&comm->local);
    members_free(&comm->remote);
}

static void read_comm(struct definitions *definitions, struct cursor *cursor)
{
    struct comm_definition comm = comm_definition_decode(cursor, definitions->process.world_size);
    struct comm_definition *kept = map_at(&definitions->comms, &comm.id, NULL);
    comm_definition_free(kept);
    *kept = comm;
}

struct buffer define_region(uint32_t id, const char *name)
{
    struct buffer record = RECORD_OF(DEFINE_REGION, id);
    buffer_put_text(&record, name);
    return record;
}

static void read_region(struct definitions *definitions, struct cursor *cursor)
{
    uint32_t id = cursor_number(cursor);
    *(const char **)map_at(&definitions->regions, &id, NULL) = cursor_text(cursor);
}

struct buffer define_site(uint32_t id, const struct site_definition *site)
{
    struct buffer record = RECORD_OF(DEFINE_SITE, id, site->line, site->depth);
    for (uint32_t i = 0; i < site->depth; i++)
        buffer_put_number(&record, site->stack[i]);
    buffer_put_text(&record, site->file);
    return record;
}

static void read_site(struct definitions *definitions, struct cursor *cursor)
{
    uint32_t id = cursor_number(cursor);
    struct site_definition *site = map_at(&definitions->sites, &id, NULL);
    site->line = cursor_number(cursor);
    site->depth = number_below(cursor, MAX_STACK_DEPTH + 1);
    site->stack = reallocate(site->stack, site->depth, sizeof *site->stack);
    for (uint32_t i = 0; i < site->depth; i++)
        site->stack[i] = cursor_number(cursor);
    site->file = cursor_text(cursor);
}

void define_path(uint32_t id, const struct path_node *node, struct buffer *record)
{
    const uint64_t numbers[] = {DEFINE_PATH, id, node->caller, node->kind};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        buffer_put_number(record, numbers[i]);
    if (node->kind == PATH_NATIVE)
        buffer_put_number(record, node->address);
    if (node->kind == PATH_LINE) {
        buffer_put_number(record, node->line);
        buffer_put_text(record, node->file);
        buffer_put_text(record, node->function);
    }
}

static void read_path(struct definitions *definitions, struct cursor *cursor)
{
    uint32_t id = cursor_number(cursor);
    struct path_node node = {.caller = number_below(cursor, id)};
    node.kind = number_below(cursor, PATH_NODE_KINDS);
    if (node.kind == PATH_NATIVE)
        node.address = cursor_number(cursor);
    if (node.kind == PATH_LINE) {
        node.line = cursor_number(cursor);
        node.file = cursor_text(cursor);
        node.function = cursor_text(cursor);
    }
    if (node.caller && (node.kind == PATH_CUT || !path_defined(definitions, node.caller)))
        cursor_fail(cursor);
    *(struct path_node *)map_at(&definitions->paths, &id, NULL) = node;
}

struct buffer define_alignment(struct alignment alignment)
{
    return RECORD_OF(DEFINE_ALIGNMENT, alignment.anchor.ticks, alignment.anchor.ns,
                     alignment.error_ns + 1);
}

static void read_alignment(struct definitions *definitions, struct cursor *cursor)
{
    struct alignment *alignment = ARRAY_PUSH(&definitions->alignments);
    alignment->anchor.ticks = cursor_number(cursor);
    alignment->anchor.ns = number_below(cursor, INT64_MAX / 2);
    alignment->error_ns = (int64_t)number_below(cursor, INT64_MAX / 2) - 1;
}

static struct buffer record_of_text(enum definition_kind kind, const char *text)
{
    struct buffer record = record_of(kind, NULL, 0);
    buffer_put_text(&record, text);
    return record;
}

struct buffer define_next_file(const char *name)
{
    return record_of_text(DEFINE_FILE, name);
}

static void read_file_name(struct definitions *definitions, struct cursor *cursor)
{
    *ARRAY_PUSH(&definitions->files) = cursor_text(cursor);
}

struct buffer define_note(const char *text)
{
    return record_of_text(DEFINE_NOTE, text);
}

static void read_note(struct definitions *definitions, struct cursor *cursor)
{
    notes_add(&definitions->notes, NOTE(NOTE_STORED, cursor_text(cursor)));
}

struct buffer define_ending(unsigned flags)
{
    return RECORD_OF(DEFINE_ENDING, flags);
}

static void read_ending(struct definitions *definitions, struct cursor *cursor)
{
    definitions->ending = cursor_number(cursor);
}

struct buffer define_departure(struct departure departure)
{
    return RECORD_OF(DEFINE_DEPARTURE, departure.kind, (uint32_t)departure.code, departure.ticks);
}

static void read_departure(struct definitions *definitions, struct cursor *cursor)
{
    struct departure departure = {.kind = number_below(cursor, DEPARTURE_KINDS)};
    departure.code = (int32_t)cursor_number(cursor);
    departure.ticks = cursor_number(cursor);
    if (!definitions->departure.kind)
        definitions->departure = departure;
}

struct buffer define_steps(struct step_definition steps)
{
    struct buffer record = RECORD_OF(DEFINE_STEPS, steps.only_slow);
    buffer_put_text(&record, steps.where);
    return record;
}

static void read_steps(struct definitions *definitions, struct cursor *cursor)
{
    definitions->steps.only_slow = cursor_number(cursor);
    definitions->steps.where = cursor_text(cursor);
}

struct buffer define_judged_step(struct judged_step step)
{
    return RECORD_OF(DEFINE_JUDGED_STEP, step.number, step.ns, step.verdict, step.first_whole_step);
}

static void read_judged_step(struct definitions *definitions, struct cursor *cursor)
{
    struct judged_step *step = ARRAY_PUSH(&definitions->judged_steps);
    step->number = number_below(cursor, STEPS_LEFT_OUT - HELD_NEIGHBOURS);
    step->ns = cursor_number(cursor);
    step->verdict = number_below(cursor, STEP_VERDICTS);
    step->first_whole_step = cursor_number(cursor);
}

/* The size has a check of its own, or a damaged size would pass for a cut file. */
struct record_prefix {
    uint32_t size, size_check, checksum;
};

static_assert(sizeof(struct record_prefix) == DEFINITION_FRAME_BYTES, "it is stored");

void definition_frame(const struct buffer *record, struct buffer *framed)
{
    struct record_prefix prefix = {record->size, ~record->size,
                                   hash_bytes(0, record->bytes, record->size)};
    buffer_append(framed, &prefix, sizeof prefix);
    buffer_append(framed, record->bytes, record->size);
}

enum frame_state definition_unframe(struct cursor *file, struct cursor *record)
{
    struct record_prefix prefix;
    if (file->left < sizeof prefix)
        return file->left ? FRAME_CUT : FRAME_END;
    cursor_read(file, &prefix, sizeof prefix);
    if (prefix.size != ~prefix.size_check)
        return FRAME_DAMAGED;
    if (prefix.size > file->left)
        return FRAME_CUT;
    *record = cursor_on(file->next, prefix.size);
    *file = cursor_on(file->next + prefix.size, file->left - prefix.size);
    return (uint32_t)hash_bytes(0, record->next, prefix.size) == prefix.checksum ? FRAME_WHOLE
                                                                                 : FRAME_DAMAGED;
}

bool definitions_decode(struct definitions *definitions, struct buffer bytes, const char *path,
                        struct error *error)
{
    static void (*const readers[])(struct definitions *, struct cursor *) = {
        [DEFINE_PROCESS] = read_process,     [DEFINE_FUNCTIONS] = read_functions,
        [DEFINE_OBJECT] = read_object,       [DEFINE_COMM] = read_comm,
        [DEFINE_REGION] = read_region,       [DEFINE_SITE] = read_site,
        [DEFINE_ALIGNMENT] = read_alignment, [DEFINE_NOTE] = read_note,
        [DEFINE_ENDING] = read_ending,       [DEFINE_DEPARTURE] = read_departure,
        [DEFINE_STEPS] = read_steps,         [DEFINE_JUDGED_STEP] = read_judged_step,
        [DEFINE_FILE] = read_file_name,      [DEFINE_PATH] = read_path};
    *definitions = (struct definitions){.objects = MAP_OF(uint32_t, struct object_definition),
                                        .comms = MAP_OF(uint32_t, struct comm_definition),
                                        .sites = MAP_OF(uint32_t, struct site_definition),
                                        .regions = MAP_OF(uint32_t, const char *),
                                        .paths = MAP_OF(uint32_t, struct path_node),
                                        .bytes = bytes};
    struct cursor file = cursor_on(bytes.bytes, bytes.size), record;
    struct file_mark mark;
    cursor_read(&file, &mark, sizeof mark);
    definitions->starting = file.failed;
    if (definitions->starting)
        return fail(error, "%s is cut short", path);
    if (!check_mark(&mark, DEFINITIONS_MARK, path, error))
        return false;
    /* A kill can cut the last record. Nothing refers to it yet, since definitions come first. */
    enum frame_state state;
    while ((state = definition_unframe(&file, &record)) == FRAME_WHOLE) {
        uint64_t kind = number_below(&record, COUNT_OF(readers));
        if (kind)
            readers[kind](definitions, &record);
        if (!kind || record.failed || !definitions->process.world_size)
            return fail(error, "%s is damaged", path);
    }
    if (state == FRAME_DAMAGED)
        return fail(error, "%s is damaged", path);
    definitions->starting = !definitions->functions.count || !definitions->alignments.count;
    return !definitions->starting || fail(error, "%s is cut short", path);
}

void definitions_free(struct definitions *definitions)
{
    for (size_t i = 0; i < definitions->comms.count; i++)
        comm_definition_free(map_value(&definitions->comms, i));
    for (size_t i = 0; i < definitions->sites.count; i++)
        free(((struct site_definition *)map_value(&definitions->sites, i))->stack);
    map_free(&definitions->objects);
    map_free(&definitions->comms);
    map_free(&definitions->sites);
    map_free(&definitions->regions);
    map_free(&definitions->paths);
    ARRAY_FREE(&definitions->functions);
    ARRAY_FREE(&definitions->files);
    ARRAY_FREE(&definitions->judged_steps);
    ARRAY_FREE(&definitions->alignments);
    notes_free(&definitions->notes);
    buffer_free(&definitions->bytes);
}
