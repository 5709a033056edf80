#include "record/python.h"

#include "base/stack.h"
#include "record/gate.h"
#include "record/python_nodes.h"
#include "record/python_plan.h"
#include "record/sites.h"
#include "record/stacks.h"

#include <errno.h>

struct preparation {
    uint32_t native_path;
    const uintptr_t *stack_pointers;
    const struct python_plan *plan;
};

static void run_preparation(void *context)
{
    struct preparation *preparation = context;
    preparation->plan = python_plan_for(preparation->native_path, preparation->stack_pointers);
}

/* A signal may have interrupted the interpreter halfway through a change to its frames. */
static void *prepare(uint32_t native_path, const uintptr_t *stack_pointers, bool in_signal_handler)
{
    struct preparation preparation = {native_path, stack_pointers, NULL};
    if (!in_signal_handler)
        with_room_on_stack(run_preparation, &preparation);
    return (void *)preparation.plan;
}

static void note_depth(void *context)
{
    (void)context;
    recorder_note(NOTE(NOTE_PATH_TOO_DEEP, MAX_PATH_DEPTH));
}

static uint32_t cut_root(struct python_nodes *nodes, bool is_too_deep)
{
    static const struct path_node cut = {.kind = PATH_CUT};
    static bool told;
    if (is_too_deep && !__atomic_load_n(&told, __ATOMIC_RELAXED) &&
        !__atomic_exchange_n(&told, true, __ATOMIC_RELAXED))
        with_room_on_stack(note_depth, NULL);
    return python_add_nodes(nodes, NO_PATH, &cut, 1);
}

static uint32_t complete(void *prepared)
{
    const struct python_plan *plan = prepared;
    struct python_nodes *nodes = python_nodes();
    struct python_frame *frames = python_scratch(nodes);
    struct frame_copy copy;
    struct python_walk walk = python_walk_begin(plan->python, &copy);
    size_t count = python_walk_frames(&walk, frames, MAX_PATH_DEPTH - plan->kept_count);
    bool is_too_deep = walk.frame && count < plan->most_frames;
    LOWER(count, plan->most_frames);
    if (!count)
        return plan->without_frames;
    uint32_t root = plan->is_cut || is_too_deep ? cut_root(nodes, is_too_deep) : NO_PATH;
    uint32_t path = root, outermost = frames[count - 1].activation;
    for (size_t i = plan->stretches.count; i--;) {
        const struct native_stretch *stretch = &plan->stretches.items[i];
        size_t end = count;
        while (count && frames[count - 1].activation >= stretch->activations_inside)
            count--;
        path = python_add_frames(nodes, path, plan->python, frames + count, end - count);
        if (!is_too_deep || stretch->activations_inside <= outermost)
            path = python_add_nodes(nodes, path, stretch->nodes, stretch->count);
    }
    path = python_add_frames(nodes, path, plan->python, frames, count);
    return path == root ? plan->without_frames : path;
}

void python_start(void)
{
    path_completer = (struct path_completer){prepare, complete};
}

static uint32_t scripts_path(uintptr_t return_address)
{
    /* TRACEBACK_LEVEL would move a site that has a path. */
    if (!(gate_read() & GATE_SCOPE) || !paths_are_recorded() || recorder.settings.traceback_level ||
        !stacks_prepare())
        return NO_PATH;
    uint32_t path = (uint32_t)site_on_path(NOT_AN_MPI_FUNCTION, return_address);
    return path_node_of(path).kind == PATH_LINE ? path : NO_PATH;
}

uint64_t python_site(const char *file, int line, const char *function, uintptr_t return_address)
{
    int saved_errno = errno;
    uint32_t path = scripts_path(return_address);
    if (path && function)
        path = path_add(
            (struct path_node){path, PATH_LINE, .file = file, .function = function, .line = line});
    uint64_t site = path ? (uint64_t)OBJECT_PATH << 32 | path : site_at_line(file, line);
    errno = saved_errno;
    return site;
}
