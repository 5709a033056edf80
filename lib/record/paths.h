/* The rank's tree of call paths. A path is the number of its innermost node. Thread-safe, and only
 * for use after MPI_Init has begun to record. */
#pragma once

#include "journal/format/definitions.h"
#include "journal/format/slot.h"

enum { MAX_PATH_DEPTH = 256, MAX_PATH_NODES = 1 << 16 };

/* The number of a node, which is defined in the journal if it is new. Its texts are copied.
 * Once the tree is full, a new frame is put below a cut in place of its caller. */
uint32_t path_add(struct path_node node);
/* Adds nodes, given innermost first, inside a path. Their own callers are ignored. */
uint32_t path_extend(uint32_t path, const struct path_node *added, size_t length);
/* It takes no lock. The texts last as long as the process. */
struct path_node path_node_of(uint32_t path);

static inline uint64_t path_site(uint32_t path)
{
    return (uint64_t)OBJECT_PATH << 32 | path;
}

/* The same for all of a slot's sites that have one innermost frame. */
uint64_t site_frame_key(uint64_t site);

/* From then on, a new stack gets only the frames that TRACEBACK_LEVEL needs. */
bool paths_are_full(void);

/* An interpreter's way to put its own frames on a path. Both functions run in the calling thread,
 * perhaps on a small stack, with no lock of the tracer held. They must keep errno. */
struct path_completer {
    /* Runs when a thread has unwound a stack. Returns NULL if the interpreter is not on it, or else
     * something that lasts as long as the process. One native path may come many times.
     * There is a stack pointer for each of its frames, innermost first; 0 if it is unknown. */
    void *(*prepare)(uint32_t native_path, const uintptr_t *stack_pointers, bool in_signal_handler);
    /* Runs for each recorded call from such a stack, and returns the call's path. */
    uint32_t (*complete)(void *prepared);
};

/* Set before the gate is switched on, or all NULL. */
extern struct path_completer path_completer;
