#include "record/python_frames.h"

#include "record/python_code.h"

#include <errno.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static bool is_main_thread(void)
{
    static _Thread_local enum { NOT_ASKED, IS_MAIN, IS_OTHER } known;
    if (!known)
        known = syscall(SYS_gettid) == getpid() ? IS_MAIN : IS_OTHER;
    return known == IS_MAIN;
}

bool python_runs_exit(const struct python *python)
{
    return !python->is_initialized() && is_main_thread();
}

/* Python's shutdown first ceases to be initialized, and then frees the states of daemon threads
 * while they run. The main thread goes on to run destructors, which may call MPI. */
static bool may_have_lost_state(const struct python *python)
{
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    return !python->is_initialized() && !is_main_thread();
}

/* The kernel makes the copy, since the frame's page may be gone. Where that is forbidden, we do. */
static const char *copy_frame(const struct python *python, const char *frame,
                              struct frame_copy *copy)
{
    int saved_errno = errno;
    size_t size = python->at.frame_instruction + sizeof(int);
    ssize_t copied = process_vm_readv(getpid(), &(struct iovec){copy, size}, 1,
                                      &(struct iovec){(void *)frame, size}, 1, 0);
    if (copied < 0 && errno != EFAULT)
        memcpy(copy, frame, copied = (ssize_t)size);
    errno = saved_errno;
    return (size_t)copied == size && !may_have_lost_state(python) ? (const char *)copy : NULL;
}

struct python_walk python_walk_begin(const struct python *python, struct frame_copy *copy)
{
    const struct python_offsets *at = &python->at;
    struct python_walk walk = {.python = python};
    const char *thread = may_have_lost_state(python) ? NULL : python->own_thread_state();
    if (!thread)
        return walk;
    const char *first =
        PYTHON_FIELD(char *, thread, at->thread_cframe ? at->thread_cframe : at->current_frame);
    if (may_have_lost_state(python))
        return walk;
    walk.cframe = at->thread_cframe ? first : NULL;
    walk.frame = walk.cframe ? PYTHON_FIELD(char *, first, at->current_frame) : first;
    if (walk.frame && python->frees_running_frames && !is_main_thread())
        walk.frame = copy_frame(python, walk.frame, copy);
    return walk;
}

/* If the walk has come to the end of an activation, passes that and returns an address in its C
 * frame. Otherwise NULL. */
static inline const char *leave_activation(struct python_walk *walk)
{
    enum { FIRST_OWNER_ON_C_STACK = 3 };
    const struct python_offsets *at = &walk->python->at;
    const char *mark = NULL;
    if (at->frame_owner) {
        /* Since 3.12, each activation begins with a frame on the C stack that runs no code. */
        if (walk->frame && walk->frame[at->frame_owner] >= FIRST_OWNER_ON_C_STACK) {
            mark = walk->frame;
            walk->frame = PYTHON_FIELD(char *, mark, at->frame_previous);
        }
    } else if (walk->cframe) {
        const char *outer = PYTHON_FIELD(char *, walk->cframe, at->cframe_previous);
        if (outer && PYTHON_FIELD(char *, outer, at->current_frame) == walk->frame) {
            mark = walk->cframe;
            walk->cframe = outer;
        }
    }
    walk->activation += mark != NULL;
    return mark;
}

static inline int instruction_of(const struct python_offsets *at, const char *frame,
                                 const char *code)
{
    if (!at->code_bytecode)
        return PYTHON_FIELD(int, frame, at->frame_instruction);
    const char *bytecode = code + at->code_bytecode;
    if (at->code_copies) {
        /* Another thread may replace the array by a longer one. Python frees the old one only once
         * all threads that hold its lock have moved on, and this thread may not hold it. */
        const char *const *copies = PYTHON_FIELD(const char **, code, at->code_copies);
        int index = PYTHON_FIELD(int, frame, at->frame_copy_index);
        while (index) {
            bytecode = __atomic_load_n(&copies[1 + index], __ATOMIC_ACQUIRE);
            const char *const *now =
                __atomic_load_n((const char **const *)(code + at->code_copies), __ATOMIC_ACQUIRE);
            if (now == copies)
                break;
            copies = now;
        }
    }
    return (int)((PYTHON_FIELD(char *, frame, at->frame_instruction) - bytecode) / 2);
}

size_t python_walk_frames(struct python_walk *begun, struct python_frame *restrict frames,
                          size_t room)
{
    /* Since 3.14, the low bits of a reference on the stack are flags. */
    const uintptr_t flags = 3;
    struct python_walk walk = *begun; /* so that it stays in registers */
    const struct python_offsets *at = &walk.python->at;
    size_t count = 0;
    for (;;) {
        while (leave_activation(&walk))
            continue;
        const char *frame = walk.frame;
        if (!frame || count == room)
            break;
        const char *code = (const char *)(PYTHON_FIELD(uintptr_t, frame, at->frame_code) & ~flags);
        frames[count++] =
            (struct python_frame){code, instruction_of(at, frame, code), walk.activation};
        walk.frame = PYTHON_FIELD(char *, frame, at->frame_previous);
        walk.activation += !python_locates_activations(walk.python);
    }
    *begun = walk;
    return count;
}

uint32_t python_activations_below(struct python_walk walk, uintptr_t stack_address)
{
    for (;;) {
        const char *mark = leave_activation(&walk);
        if ((uintptr_t)mark >= stack_address)
            return walk.activation - 1;
        if (!mark && !walk.frame)
            return walk.activation;
        if (!mark)
            walk.frame = PYTHON_FIELD(char *, walk.frame, walk.python->at.frame_previous);
    }
}
