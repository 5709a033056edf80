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
