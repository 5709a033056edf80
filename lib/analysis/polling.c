#include "analysis/polling.h"

#include "workers/sums.h"

enum {
    LEAST_PIECE_OF_WORK_NS = 10000,
    IDLE_PER_WORK = 4,   /* less work than this among sleeps is a misreading of the CPU time */
    IDLE_PER_BRIEF = 16, /* what a loop that sleeps may spend on its own upkeep */
    LOOP_PER_NOTABLE = 10,
    UPKEEP_NS = 150, /* between two polls of a bare loop, with the tracer's own time */
    SUCCESSES_PER_GIVING_UP = 4,
};

struct polling_verdict judge_polling(const struct polling_loop *loop, int64_t poll_gap_ns)
{
    int64_t whole_ns = loop->ns + loop->last_pause_ns, between_ns = whole_ns - loop->inside_ns;
    if (loop->polls > 1 && (uint64_t)between_ns / loop->polls < (uint64_t)poll_gap_ns)
        return (struct polling_verdict){whole_ns, .asleep_ns = between_ns};
    int64_t idle_ns = loop->idle_ns, work_ns = loop->work_ns;
    int64_t brief_ns = loop->ns - loop->inside_ns - idle_ns - work_ns;
    /* The last pause was not measured, so it is taken to be like most of the others. */
    bool sleeps = idle_ns > work_ns + brief_ns;
    *(sleeps ? &idle_ns : work_ns > brief_ns ? &work_ns : &brief_ns) += loop->last_pause_ns;
    bool works_throughout = loop->polls && work_ns > idle_ns / IDLE_PER_WORK &&
                            (uint64_t)work_ns / loop->polls >= LEAST_PIECE_OF_WORK_NS;
    bool is_tight = brief_ns <= loop->inside_ns + idle_ns / IDLE_PER_BRIEF ||
                    (uint64_t)brief_ns / UPKEEP_NS < loop->polls;
    bool is_asleep = sleeps && idle_ns > loop->inside_ns;
    if (is_tight && !works_throughout)
        return (struct polling_verdict){whole_ns - work_ns, .asleep_ns = is_asleep ? idle_ns : 0,
                                        .spins = !is_asleep};
    return (struct polling_verdict){
        .may_have_waited = !works_throughout && loop->inside_ns > whole_ns / LOOP_PER_NOTABLE,
        .work_or_sleep_ns = loop->polls > 1 && !loop->idle_ns && !loop->work_ns ? between_ns : 0};
}

void count_loop(struct wait_inquiry *inquiry, struct call_site at, bool was_given_up)
{
    *(int64_t *)map_at(&inquiry->loop_scores, &at, NULL) +=
        was_given_up ? -SUCCESSES_PER_GIVING_UP : 1;
}

void doubt_spins(struct wait_inquiry *inquiry)
{
    sum_on_first(&inquiry->loop_scores, NULL);
    share_map(&inquiry->loop_scores);
    LIST_EACH (struct spin, spin, &inquiry->spins) {
        const int64_t *score = map_find(&inquiry->loop_scores, &spin->at);
        if (!score || *score >= 0)
            continue;
        set_wait(inquiry->analysis, spin->call, WAIT_NONE, NULL);
        struct traced_call *call = change_call(inquiry->analysis, spin->call);
        call->begin_ns += spin->between_ns;
        call->partner_unknown = true;
    }
}
