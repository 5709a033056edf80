#include "record/python_nodes.h"

#include "base/hash.h"
#include "base/map.h"
#include "base/stack.h"
#include "record/python_code.h"

#include <errno.h>
#include <fnmatch.h>
#include <pthread.h>

enum { MAX_KEPT_BYTES = 8 << 20, RECENT_BITS = 9 };

struct step {
    const void *added; /* a code object, or nodes */
    uint32_t caller;
    int instruction;
};

/* We hold no reference, so other code may come to have the same address. An entry therefore has a
 * copy of all that its node was made from. */
struct known_step {
    struct step step;
    uint32_t path;
    struct python_code code;
    size_t used_line_bytes;
    const char *file; /* the tree's text, which has one address; NULL if there is no such node */
    unsigned char copies[];
};

struct python_nodes {
    struct map steps;
    size_t kept_bytes;
    const struct known_step *recent[1 << RECENT_BITS]; /* quicker than the map */
    struct python_frame frames[MAX_PATH_DEPTH];
};

static pthread_key_t key;

static void forget_steps(struct python_nodes *nodes)
{
    for (size_t i = 0; i < nodes->steps.count; i++)
        free(*(void **)map_value(&nodes->steps, i));
    map_free(&nodes->steps);
    memset(nodes->recent, 0, sizeof nodes->recent);
    nodes->kept_bytes = 0;
}

static void free_nodes(void *nodes)
{
    forget_steps(nodes);
    free(nodes);
}

static void make_key(void)
{
    pthread_key_create(&key, free_nodes);
}

struct python_nodes *python_nodes(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_key);
    struct python_nodes *nodes = pthread_getspecific(key);
    if (!nodes) {
        int saved_errno = errno;
        nodes = allocate(1, sizeof *nodes);
        nodes->steps = (struct map)MAP_OF(struct step, struct known_step *);
        pthread_setspecific(key, nodes);
        errno = saved_errno;
    }
    return nodes;
}

struct python_frame *python_scratch(struct python_nodes *nodes)
{
    return nodes->frames;
}

static inline const struct known_step **recent_place(struct python_nodes *nodes, struct step step)
{
    uint64_t sum = (uintptr_t)step.added + ((uint64_t)step.caller << 16) + step.instruction;
    return &nodes->recent[sum * HASH_MULTIPLIER >> (64 - RECENT_BITS)];
}

static inline const struct known_step *find(struct python_nodes *nodes, struct step step)
{
    const struct known_step **recent = recent_place(nodes, step);
    if (*recent && !memcmp(&(*recent)->step, &step, sizeof step))
        return *recent;
    const struct known_step **known = map_find(&nodes->steps, &step);
    return known ? *recent = *known : NULL;
}

static struct known_step *keep(struct python_nodes *nodes, struct step step, size_t copied_bytes)
{
    if (nodes->kept_bytes > MAX_KEPT_BYTES)
        forget_steps(nodes);
    struct known_step *known = allocate(1, sizeof *known + copied_bytes);
    nodes->kept_bytes += sizeof *known + copied_bytes;
    known->step = step;
    struct known_step **place = map_at(&nodes->steps, &step, NULL);
    free(*place);
    *recent_place(nodes, step) = *place = known;
    return known;
}

struct new_step {
    struct python_nodes *nodes;
    struct step step;
    const struct python *python;
    size_t node_count;
    const struct known_step *known;
};

/* Tracebacks hide the import system too. A frame with no line at all is the interpreter's own. */
static bool is_left_out(const char *file, int line)
{
    return line <= 0 || !fnmatch("<frozen importlib.*>", file, 0) ||
           !fnmatch("*/mpitrace/__init__.py", file, 0);
}

static unsigned char *move_text(struct python_text *text, size_t size_bytes, unsigned char *to)
{
    text->bytes = memcpy(to, text->bytes, size_bytes);
    return to + size_bytes;
}

static void learn_frame(void *context)
{
    struct new_step *unknown = context;
    struct python_code code = python_code_at(unknown->python, unknown->step.added);
    size_t used_bytes;
    int line = python_line(unknown->python, &code, unknown->step.instruction, &used_bytes);
    SCOPED char *file = python_encode(code.file);
    SCOPED char *function = python_encode(code.name);
    struct path_node node = {.caller = unknown->step.caller,
                             .kind = PATH_LINE,
                             .file = file,
                             .function = function,
                             .line = line};
    bool is_shown = !is_left_out(file, line);
    uint32_t path = is_shown ? path_add(node) : node.caller;

    struct known_step *known = keep(unknown->nodes, unknown->step,
                                    code.file.size_bytes + code.name.size_bytes + used_bytes);
    unsigned char *next = move_text(&code.file, code.file.size_bytes, known->copies);
    next = move_text(&code.name, code.name.size_bytes, next);
    move_text(&code.lines, used_bytes, next);
    known->code = code;
    known->used_line_bytes = used_bytes;
    known->file = is_shown ? path_node_of(path).file : NULL;
    known->path = path;
    unknown->known = known;
}

static inline bool begin_alike(struct python_text a, struct python_text b, size_t compared_bytes)
{
    return a.size_bytes == b.size_bytes && a.width == b.width &&
           !memcmp(a.bytes, b.bytes, compared_bytes);
}

/* A file name that has just been compared, for a frame further out. */
struct checked_file {
    const char *object, *text;
};

static inline bool still_holds(const struct known_step *known, const struct python *python,
                               const char *code, struct checked_file checked)
{
    const struct python_offsets *at = &python->at;
    const char *file = PYTHON_FIELD(char *, code, at->code_file);
    const char *name = PYTHON_FIELD(char *, code, at->code_name);
    const char *lines = PYTHON_FIELD(char *, code, at->code_lines);
    const struct python_code *copy = &known->code;
    return PYTHON_FIELD(int, code, at->code_first_line) == copy->first_line &&
           ((file == checked.object && known->file && known->file == checked.text) ||
            begin_alike(python_str(python, file), copy->file, copy->file.size_bytes)) &&
           begin_alike(python_str(python, name), copy->name, copy->name.size_bytes) &&
           begin_alike(python_bytes(python, lines), copy->lines, known->used_line_bytes);
}

uint32_t python_add_frames(struct python_nodes *nodes, uint32_t caller, const struct python *python,
                           const struct python_frame *frames, size_t count)
{
    struct checked_file checked = {"", NULL};
    while (count--) {
        const char *code = frames[count].code;
        struct step step = {code, caller, frames[count].instruction};
        const struct known_step *known = find(nodes, step);
        if (!known || !still_holds(known, python, code, checked)) {
            struct new_step unknown = {nodes, step, .python = python};
            with_room_on_stack(learn_frame, &unknown);
            known = unknown.known;
        }
        checked =
            (struct checked_file){PYTHON_FIELD(char *, code, python->at.code_file), known->file};
        caller = known->path;
    }
    return caller;
}

static void learn_nodes(void *context)
{
    struct new_step *unknown = context;
    struct known_step *known = keep(unknown->nodes, unknown->step, 0);
    known->path = path_extend(unknown->step.caller, unknown->step.added, unknown->node_count);
    unknown->known = known;
}

uint32_t python_add_nodes(struct python_nodes *nodes, uint32_t caller,
                          const struct path_node *added, size_t count)
{
    /* No instruction has this number, so a freed code object at that address is not mistaken. */
    struct step step = {added, caller, INT32_MIN};
    const struct known_step *known = find(nodes, step);
    if (known)
        return known->path;
    struct new_step unknown = {nodes, step, .node_count = count};
    with_room_on_stack(learn_nodes, &unknown);
    return unknown.known->path;
}
