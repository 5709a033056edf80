#include "record/python_plan.h"

#include "base/map.h"
#include "record/objects.h"
#include "record/python_frames.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <pthread.h>

struct object_role {
    const struct python *python; /* if the object holds a known interpreter */
    bool is_plumbing;
    bool is_embedder; /* a program or library that has the interpreter among its own code */
};

struct native_path {
    ARRAY(struct path_node) nodes; /* innermost first */
    ARRAY(struct object_role) roles;
    const uintptr_t *stack_pointers;
    const struct python *python;
    bool is_cut;
};

/* The loader is never asked under this lock: a library's constructor may call MPI. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map roles = MAP_OF(uint32_t, struct object_role);
static struct map plans = MAP_OF(uint32_t, struct python_plan *);

static bool recall(const struct map *map, uint32_t key, void *value)
{
    pthread_mutex_lock(&lock);
    const void *known = map_find(map, &key);
    if (known)
        memcpy(value, known, map->value_size);
    pthread_mutex_unlock(&lock);
    return known;
}

/* Threads that race each keep their own, equal value. */
static void remember(struct map *map, uint32_t key, const void *value)
{
    pthread_mutex_lock(&lock);
    memcpy(map_at(map, &key, NULL), value, map->value_size);
    pthread_mutex_unlock(&lock);
}

/* The launcher, the standard library's modules, and the bindings, which only pass a call on. */
static bool is_named_as_plumbing(const char *path)
{
    return !fnmatch("python[23].*", basename(path), 0) || !fnmatch("*/lib-dynload/*", path, 0) ||
           !fnmatch("libffi.so*", basename(path), 0) || !fnmatch("*/mpi4py/MPI.*", path, 0);
}

static bool is_named_as_python(const char *path)
{
    const char *name = basename(path);
    return !strcmp(name, "python") || !fnmatch("python[23]*", name, 0) ||
           !fnmatch("libpython[23]*", name, 0);
}

static struct object_role role_of(const struct code_object *object)
{
    struct object_role role = {0};
    if (!object || recall(&roles, object->id, &role))
        return role;
    struct images images = images_loaded();
    const struct dl_phdr_info *image = image_with_code(&images, (const void *)object->code_begin);
    role.python = image ? python_in(image) : NULL;
    role.is_plumbing = role.python || is_named_as_plumbing(object->definition.file.path);
    role.is_embedder = role.python && !is_named_as_python(object->definition.file.path);
    ARRAY_FREE(&images.list);
    remember(&roles, object->id, &role);
    return role;
}

static const struct code_object *object_of(const struct path_node *node)
{
    return object_numbered(node->address >> 32);
}

/* Inside the call. */
static uintptr_t address_of(const struct path_node *node)
{
    return object_of(node)->code_begin + (uint32_t)node->address - 1;
}

/* Nothing tells an embedder's functions from the interpreter's static ones. So all its frames stay
 * but those of Python's interface, and those that call a binding. `callee` may be NULL. */
static bool is_interpreters(const struct path_node *node, const struct object_role *callee)
{
    Dl_info symbol;
    if (callee && callee->is_plumbing && !callee->python)
        return true;
    return dladdr((const void *)address_of(node), &symbol) && symbol.dli_sname &&
           (!fnmatch("Py[A-Z_]*", symbol.dli_sname, 0) || !fnmatch("_Py*", symbol.dli_sname, 0));
}

static struct native_path read_path(uint32_t path, const uintptr_t *stack_pointers)
{
    struct native_path native = {.stack_pointers = stack_pointers};
    while (path != NO_PATH) {
        struct path_node node = path_node_of(path);
        path = node.caller;
        native.is_cut = node.kind == PATH_CUT;
        if (native.is_cut)
            break;
        struct object_role role = role_of(object_of(&node));
        if (!native.python)
            native.python = role.python;
        size_t count = native.roles.count;
        if (role.is_embedder &&
            !is_interpreters(&node, count ? &native.roles.items[count - 1] : NULL))
            role = (struct object_role){0};
        *ARRAY_PUSH(&native.nodes) = node;
        *ARRAY_PUSH(&native.roles) = role;
    }
    return native;
}

struct interpreter_frames {
    uint32_t all, evaluators;
};

static struct interpreter_frames count_inside(const struct native_path *native, size_t index)
{
    struct interpreter_frames count = {0};
    struct code_span evaluator = native->python->evaluator;
    for (size_t i = 0; i < index; i++) {
        const struct path_node *node = &native->nodes.items[i];
        if (native->roles.items[i].python != native->python)
            continue;
        count.all++;
        count.evaluators += address_of(node) - evaluator.begin < evaluator.size_bytes;
    }
    return count;
}

static uint32_t count_activations(struct python_walk walk)
{
    for (struct python_frame frame; python_walk_frames(&walk, &frame, 1);)
        continue;
    return walk.activation;
}

enum { ALL_ACTIVATIONS = INT32_MAX, UNKNOWN_PLACE = -1 };

static int activations_inside(const struct native_path *native, size_t index,
                              struct python_walk walk)
{
    struct interpreter_frames inside = count_inside(native, index),
                              total = count_inside(native, native->nodes.count);
    if (!inside.all)
        return 0;
    if (inside.all == total.all && !native->is_cut)
        return ALL_ACTIVATIONS;
    if (python_locates_activations(native->python))
        return (int)python_activations_below(walk, native->stack_pointers[index]);
    /* A compiler may move parts of the evaluator out of its symbol. Then some are not counted. */
    return count_activations(walk) == total.evaluators ? (int)inside.evaluators : UNKNOWN_PLACE;
}

static struct python_plan *make_plan(const struct native_path *native, struct python_walk walk)
{
    struct python_plan *plan = allocate(1, sizeof *plan);
    *plan = (struct python_plan){
        .python = native->python, .is_cut = native->is_cut, .most_frames = SIZE_MAX};
    size_t count = native->nodes.count;
    /* The thread's state lacks the frames of other interpreters, and of other greenlets. */
    plan->is_cut |= count_inside(native, count).evaluators > count_activations(walk);
    for (size_t first = 0, end; first < count; first = end + 1) {
        /* The interpreter never calls MPI. That is a built-in extension, or at exit a tail call. */
        end = first + (first == 0 && native->roles.items[0].python && walk.frame);
        bool is_only_libc = end == first;
        for (; end < count && !native->roles.items[end].is_plumbing; end++) {
            const struct code_object *object = object_of(&native->nodes.items[end]);
            is_only_libc &= object && object->is_libc;
        }
        if (is_only_libc)
            continue;
        int inside = activations_inside(native, first, walk);
        if (inside == UNKNOWN_PLACE) {
            /* At least so many Python frames lie further in. */
            plan->most_frames = count_inside(native, first).evaluators;
            plan->is_cut = true;
            break;
        }
        struct path_node *nodes = allocate(end - first, sizeof *nodes);
        memcpy(nodes, &native->nodes.items[first], (end - first) * sizeof *nodes);
        *ARRAY_PUSH(&plan->stretches) = (struct native_stretch){nodes, end - first, inside};
        plan->kept_count += end - first;
    }
    return plan;
}

/* mpi4py and petsc4py finalize after the last frame has gone. One node stands for the interpreter.
 */
static uint32_t path_at_exit(const struct python_plan *plan)
{
    uint32_t path = NO_PATH;
    const struct native_stretch *stretches = plan->stretches.items;
    size_t count = plan->stretches.count;
    for (; count && stretches[count - 1].activations_inside == ALL_ACTIVATIONS; count--)
        path = path_extend(path, stretches[count - 1].nodes, stretches[count - 1].count);
    path = path_add((struct path_node){path, PATH_LINE, .file = "<Python's exit>", .function = ""});
    while (count--)
        path = path_extend(path, stretches[count].nodes, stretches[count].count);
    return path;
}

const struct python_plan *python_plan_for(uint32_t native_path, const uintptr_t *stack_pointers)
{
    struct python_plan *plan = NULL;
    if (recall(&plans, native_path, &plan))
        return plan;
    struct native_path native = read_path(native_path, stack_pointers);
    struct frame_copy copy;
    struct python_walk walk =
        native.python ? python_walk_begin(native.python, &copy) : (struct python_walk){0};
    if (walk.frame) {
        plan = make_plan(&native, walk);
        plan->without_frames = native_path;
    } else if (native.python && !native.is_cut && python_runs_exit(native.python)) {
        plan = make_plan(&native, walk);
        plan->without_frames = path_at_exit(plan);
    }
    if (plan)
        remember(&plans, native_path, &plan);
    ARRAY_FREE(&native.nodes);
    ARRAY_FREE(&native.roles);
    return plan;
}
