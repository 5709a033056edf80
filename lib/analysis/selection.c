#include "analysis/selection.h"

bool selection_check(const struct selection *selection, const struct trace *trace,
                     struct error *error)
{
    if (selection->from_ns >= selection->to_ns)
        return fail(error, "the range of time ends before it begins");
    return check_ranks_exist(&selection->ranks, trace, error);
}

bool check_ranks_exist(const rank_list *ranks, const struct trace *trace, struct error *error)
{
    ARRAY_EACH (range, ranks)
        if (range->last >= trace->ranks.count)
            return fail(error, "there is no rank %u in %s: the last is %zu", (uint32_t)range->last,
                        trace->path, trace->ranks.count - 1);
    return true;
}

struct selection recorded_range(const struct trace *trace)
{
    struct selection range = {.from_ns = INT64_MAX, .to_ns = INT64_MIN};
    ARRAY_EACH (thread, &trace->threads)
        if (thread->begin_ns < thread->end_ns) {
            LOWER(range.from_ns, thread->begin_ns);
            RAISE(range.to_ns, thread->end_ns);
        }
    return range;
}
