/* Runs a computation on all ranks of an exchange, one phase after another. In a round of a phase,
 * each rank takes a step on its own data and receives what the others send it. A rank that fails
 * goes on to the end of every round, so that no other waits for it in vain. */
#pragma once

#include "base/error.h"
#include "exchange/exchange.h"

/* The last two take one round for each level of a tree whose root is rank 0. */
enum phase_kind { ON_EVERY_RANK, ON_RANK_ZERO, UP_THE_TREE, DOWN_THE_TREE };

/* The flag that stops all further work. The other bits are the user's. */
enum { ROUNDS_BROKEN = 1 };

/* A rank's step, or its receipt of one message. */
struct round_task {
    void *context;
    uint32_t rank, from;
    struct cursor *message; /* NULL for the step */
};

/* Set the first three fields and zero the rest. */
struct rounds {
    struct exchange *exchange;
    const char *purpose; /* as in "ran out of memory while finishing" */
    void (*show_progress)(const char *activity, uint64_t done, uint64_t total); /* or NULL */
    uint32_t own_flags;     /* raised in this process */
    uint32_t flags;         /* raised in any process, up to the end of the last round */
    uint32_t stride;        /* of the tree's current level */
    struct error breakdown; /* why this process raised ROUNDS_BROKEN */
};

/* All processes call it. `run` is given each struct round_task. `activity` may be NULL. */
void rounds_run_phase(struct rounds *rounds, enum phase_kind kind, const char *activity,
                      void (*run)(void *task), void *context);
/* The rank's parent at the tree's current level, or itself if it has none there. */
uint32_t rounds_parent(const struct rounds *rounds, uint32_t rank);
