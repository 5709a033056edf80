/* A listener is a thread that does nothing but await messages, for most of the run, beside a thread
 * that works. Its waiting holds up nothing, and its idleness wastes no core. */
#include "analysis/model.h"

/* A listener spends at most one part in this many on anything else. */
enum { LIFE_PER_WORK = 10 };

static bool awaits_message(const struct analysis *analysis, const struct traced_call *call)
{
    enum wait_kind kind = call->wait_kind;
    return kind == WAIT_LATE_SENDER ||
           (kind == WAIT_NONE && (scoped_site_of(analysis, call)->kind == CLASS_COMPLETION ||
                                  has_trait(analysis, call, TRAIT_RECEIVES | TRAIT_PROBES)));
}

struct thread_life {
    int64_t ns, awaiting_ns; /* from its first call to its last, without gaps */
};

static struct thread_life life_of(const struct analysis *analysis, uint32_t thread)
{
    call_id first = first_call(thread), end = end_call(analysis, thread);
    struct thread_life life = {0};
    for (call_id id = first; id < end; id++) {
        const struct traced_call *call = call_at(analysis, id);
        int64_t ns = call->end_ns - call->begin_ns;
        life.ns += (id + 1 == end ? call->end_ns : 0) - (id == first ? call->begin_ns : 0);
        if (call->scoped_site == GAP_SCOPED_SITE || has_trait(analysis, call, TRAIT_INITIALIZES))
            life.ns -= ns;
        else if (awaits_message(analysis, call))
            life.awaiting_ns += ns;
    }
    return life;
}

static void find_on_rank(struct analysis *analysis, const struct trace_rank *rank)
{
    struct analysed_thread *facts = analysis->threads + rank->first_thread;
    struct thread_life *lives = allocate(rank->thread_count, sizeof *lives);
    int64_t longest_ns = 0;
    for (uint32_t i = 0; i < rank->thread_count; i++) {
        lives[i] = life_of(analysis, rank->first_thread + i);
        RAISE(longest_ns, lives[i].ns);
    }
    bool has_worker = false;
    for (uint32_t i = 0; i < rank->thread_count; i++) {
        bool lasts = lives[i].ns > longest_ns / 2;
        facts[i].listens =
            lasts && lives[i].ns - lives[i].awaiting_ns < lives[i].ns / LIFE_PER_WORK;
        has_worker |= lasts && !facts[i].listens;
    }
    for (uint32_t i = 0; i < rank->thread_count; i++) {
        facts[i].listens &= has_worker;
        analysis->caveats.listeners += facts[i].listens;
    }
    free(lives);
}

void find_listeners(struct analysis *analysis)
{
    const struct trace_rank *ranks = analysis->trace->ranks.items;
    for (uint32_t rank = analysis->own_ranks.first; rank < analysis->own_ranks.end; rank++)
        if (ranks[rank].thread_count > 1)
            find_on_rank(analysis, &ranks[rank]);
}
