#include "record/python_nodes.h"

#include "base/hash.h"
#include "base/map.h"
#include "base/stack.h"
#include "record/python_code.h"

#include <errno.h>
#include <fnmatch.h>
#include <pthread.h>

enum { MAX_KEPT_BYTES = 8 << 20, RECENT_BITS = 9, SHORT_LINES_BYTES = 64 };

struct code_word {
    const uint64_t *address;
    uint64_t value;
};

struct python_step {
    const void *added; /* a code object, or nodes */
    uint32_t caller;
    int instruction;
};

/* We hold no reference, so other code may come to have the same address. An entry therefore has a
 * copy of all that its node was made from. */
struct known_step {
    struct python_step step;
    uint32_t path;
    const char *file; /* the tree's text, which has one address; NULL if there is no such node */
    struct python_text file_copy, lines_copy; /* the latter only if it is too long for words */
    const void *lines;
    /* Each is safe to read if those before it are as they were. The last one always differs. */
    const struct code_word *end;
    struct code_word words[];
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
        nodes->steps = (struct map)MAP_OF(struct python_step, struct known_step *);
        pthread_setspecific(key, nodes);
        errno = saved_errno;
    }
    return nodes;
}

struct python_frame *python_scratch(struct python_nodes *nodes)
{
    return nodes->frames;
}

static inline const struct known_step **recent_place(struct python_nodes *nodes,
                                                     struct python_step step)
{
    uint64_t sum = (uintptr_t)step.added + ((uint64_t)step.caller << 16) + step.instruction;
    return &nodes->recent[sum * HASH_MULTIPLIER >> (64 - RECENT_BITS)];
}

static inline const struct known_step *find(struct python_nodes *nodes, struct python_step step)
{
    const struct known_step **recent = recent_place(nodes, step);
    if (*recent && !memcmp(&(*recent)->step, &step, sizeof step))
        return *recent;
    const struct known_step **known = map_find(&nodes->steps, &step);
    return known ? *recent = *known : NULL;
}

static struct known_step *keep(struct python_nodes *nodes, struct python_step step,
                               size_t copied_bytes)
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
    struct python_step step;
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

static unsigned char *move_text(struct python_text *text, unsigned char *to)
{
    text->bytes = memcpy(to, text->bytes, text->size_bytes);
    return to + text->size_bytes;
}

static struct code_word *add_words(struct code_word *next, const void *bytes, size_t size_bytes)
{
    const uint64_t *word = (const uint64_t *)((uintptr_t)bytes & -sizeof *word);
    for (; (const char *)word < (const char *)bytes + size_bytes; word++)
        *next++ = (struct code_word){word, *word};
    return next;
}

static struct known_step *keep_frame(const struct new_step *unknown, struct python_code code,
                                     size_t used_line_bytes)
{
    static const uint64_t zero;
    const void *fields[MAX_CODE_FIELDS];
    size_t field_count = python_code_fields(unknown->python, unknown->step.added, fields);
    size_t short_bytes = used_line_bytes <= SHORT_LINES_BYTES ? used_line_bytes : 0;
    /* Each of the two texts may begin and end inside a word. */
    size_t most_words = field_count + (code.name.size_bytes + short_bytes) / sizeof zero + 5;
    code.lines.size_bytes = used_line_bytes - short_bytes;
    struct known_step *known =
        keep(unknown->nodes, unknown->step,
             most_words * sizeof(struct code_word) + code.file.size_bytes + code.lines.size_bytes);
    struct code_word *next = known->words;
    for (size_t i = 0; i < field_count; i++)
        next = add_words(next, fields[i], 1);
    next = add_words(next, code.name.bytes, code.name.size_bytes);
    next = add_words(next, code.lines.bytes, short_bytes);
    *next = (struct code_word){&zero, 1};
    known->end = next;
    known->lines = code.lines.bytes;
    known->file_copy = code.file;
    known->lines_copy = code.lines;
    move_text(&known->lines_copy, move_text(&known->file_copy, (unsigned char *)(next + 1)));
    return known;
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

    struct known_step *known = keep_frame(unknown, code, used_bytes);
    known->file = is_shown ? path_node_of(path).file : NULL;
    known->path = path;
    unknown->known = known;
}

static inline bool are_alike(struct python_text a, struct python_text b)
{
    return a.size_bytes == b.size_bytes && a.width == b.width &&
           !memcmp(a.bytes, b.bytes, a.size_bytes);
}

/* A file name that has just been compared, for a frame further out. */
struct checked_file {
    const char *object, *text;
};

static inline bool still_holds(const struct known_step *known, const struct python *python,
                               const char *file, struct checked_file checked)
{
    const struct code_word *word = known->words;
#pragma GCC unroll 4
    while (*word->address == word->value)
        word++;
    const struct python_text *lines = &known->lines_copy;
    return word == known->end &&
           (!lines->size_bytes || !memcmp(known->lines, lines->bytes, lines->size_bytes)) &&
           ((file == checked.object && known->file && known->file == checked.text) ||
            are_alike(python_str(python, file), known->file_copy));
}

uint32_t python_add_frames(struct python_nodes *nodes, uint32_t caller, const struct python *python,
                           const struct python_frame *frames, size_t count)
{
    struct checked_file checked = {"", NULL};
    while (count--) {
        const char *code = frames[count].code;
        const char *file = PYTHON_FIELD(char *, code, python->at.code_file);
        struct python_step step = {code, caller, frames[count].instruction};
        const struct known_step *known = find(nodes, step);
        if (!known || !still_holds(known, python, file, checked)) {
            struct new_step unknown = {nodes, step, .python = python};
            with_room_on_stack(learn_frame, &unknown);
            known = unknown.known;
        }
        checked = (struct checked_file){file, known->file};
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
    struct python_step step = {added, caller, INT32_MIN};
    const struct known_step *known = find(nodes, step);
    if (known)
        return known->path;
    struct new_step unknown = {nodes, step, .node_count = count};
    with_room_on_stack(learn_nodes, &unknown);
    return unknown.known->path;
}
