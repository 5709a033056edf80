/* A listener is a thread that does nothing but await messages, for most of the run, beside a thread
 * that works. Its waiting holds up nothing, and its idleness wastes no core. */
#include "analysis/model.h"

/* A listener spends at most one part in this many on anything else. */
enum { LIFE_PER_WORK = 10 };

static bool awaits_message(const struct analysis *analysis, uint32_t index)
{
    enum wait_kind kind = analysis->calls.items[index].wait_kind;
    return kind == WAIT_LATE_SENDER ||
           (kind == WAIT_NONE && (scoped_site_of(analysis, index)->kind == CLASS_COMPLETION ||
                                  has_trait(analysis, index, TRAIT_RECEIVES | TRAIT_PROBES)));
}

struct thread_life {
    int64_t ns, awaiting_ns; /* from its first call to its last, without gaps */
};

static struct thread_life life_of(const struct analysis *analysis, uint32_t thread)
{
    const struct traced_call *calls = analysis->calls.items;
    uint32_t first = analysis->first_calls[thread], end = analysis->first_calls[thread + 1];
    struct thread_life life = {first < end ? calls[end - 1].end_ns - calls[first].begin_ns : 0, 0};
    for (uint32_t i = first; i < end; i++) {
        int64_t ns = calls[i].end_ns - calls[i].begin_ns;
        if (calls[i].scoped_site == GAP_SCOPED_SITE || has_trait(analysis, i, TRAIT_INITIALIZES))
            life.ns -= ns;
        else if (awaits_message(analysis, i))
            life.awaiting_ns += ns;
    }
    return life;
}

static void find_on_rank(struct analysis *analysis, const struct trace_rank *rank)
{
    struct thread_role *roles = analysis->roles + rank->first_thread;
    struct thread_life *lives = allocate(rank->thread_count, sizeof *lives);
    int64_t longest_ns = 0;
    for (uint32_t i = 0; i < rank->thread_count; i++) {
        lives[i] = life_of(analysis, rank->first_thread + i);
        RAISE(longest_ns, lives[i].ns);
    }
    bool has_worker = false;
    for (uint32_t i = 0; i < rank->thread_count; i++) {
        bool lasts = lives[i].ns > longest_ns / 2;
        roles[i].listens =
            lasts && lives[i].ns - lives[i].awaiting_ns < lives[i].ns / LIFE_PER_WORK;
        has_worker |= lasts && !roles[i].listens;
    }
    for (uint32_t i = 0; i < rank->thread_count; i++) {
        roles[i].listens &= has_worker;
        analysis->caveats.listeners += roles[i].listens;
    }
    free(lives);
}

void find_listeners(struct analysis *analysis)
{
    ARRAY_EACH (rank, &analysis->trace->ranks)
        if (rank->thread_count > 1)
            find_on_rank(analysis, rank);
}
