#include "exchange/rounds.h"

#include "base/memory.h"

enum { TREE_RADIX = 16 };

struct running_phase {
    struct rounds *rounds;
    void (*run)(void *task);
    void *context;
};

static void lack_memory(void *context, uint32_t rank)
{
    struct rounds *rounds = ((const struct running_phase *)context)->rounds;
    fail(&rounds->breakdown, "rank %u ran out of memory while %s", rank, rounds->purpose);
    rounds->own_flags |= ROUNDS_BROKEN;
}

static void run_task(void *context, uint32_t from, uint32_t rank, struct cursor *message)
{
    const struct running_phase *phase = context;
    if (!(phase->rounds->own_flags & ROUNDS_BROKEN) &&
        !with_memory(phase->run, &(struct round_task){phase->context, rank, from, message}))
        lack_memory(context, rank);
}

static void run_round(struct running_phase phase, uint32_t rank_count, const char *activity)
{
    struct rounds *rounds = phase.rounds;
    struct exchange *exchange = rounds->exchange;
    if (rounds->flags & ROUNDS_BROKEN)
        return;
    exchange->receive = run_task;
    exchange->lose = lack_memory;
    exchange->context = &phase;
    for (uint32_t i = 0; i < rank_count; i++) {
        if (activity && rounds->show_progress)
            rounds->show_progress(activity, i, rank_count);
        run_task(&phase, 0, exchange->first_rank + i, NULL);
    }
    rounds->flags |= exchange->end_round(exchange, rounds->own_flags);
    exchange->context = NULL;
}

void rounds_run_phase(struct rounds *rounds, enum phase_kind kind, const char *activity,
                      void (*run)(void *task), void *context)
{
    const struct exchange *exchange = rounds->exchange;
    struct running_phase phase = {rounds, run, context};
    uint32_t count = kind == ON_RANK_ZERO ? exchange->first_rank == 0 : exchange->rank_count;
    if (kind == ON_EVERY_RANK || kind == ON_RANK_ZERO)
        run_round(phase, count, activity);
    for (rounds->stride = 1; rounds->stride < exchange->size; rounds->stride *= TREE_RADIX)
        if (kind == UP_THE_TREE)
            run_round(phase, count, activity);
    while (kind == DOWN_THE_TREE && (rounds->stride /= TREE_RADIX))
        run_round(phase, count, activity);
}

/* At each level, the ranks that are multiples of the stride report to the next coarser multiple. */
uint32_t rounds_parent(const struct rounds *rounds, uint32_t rank)
{
    return rank % rounds->stride ? rank : rank - rank % (rounds->stride * TREE_RADIX);
}
