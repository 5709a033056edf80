#include "tools/trace/input.h"

#include "base/units.h"
#include "report/progress.h"
#include "tools/common/output.h"

#include <limits.h>

/* Each worker has about the same part to read. */
static void show_reading(void *context, uint64_t done, uint64_t total)
{
    workers_show_progress(context, done * worker_count(), total);
}

/* Only one looks for the run, so that all read the same, and any remark is made once. */
static struct trace *open_trace(const char *operand, struct error *error)
{
    char anchor[PATH_MAX] = "";
    if (is_first_worker()) {
        SCOPED char *found = find_run_archive(operand, error);
        snprintf(anchor, sizeof anchor, "%s", found ?: "");
    }
    workers_share(anchor, sizeof anchor);
    struct trace *trace = *anchor ? trace_open(anchor, error) : NULL;
    if (workers_agree(error))
        return trace;
    trace_close(trace);
    return NULL;
}

void try_work_on_trace(const char *operand, const struct grouping *grouping,
                       const struct run_part *part, trace_work *work, void *options,
                       struct error *error)
{
    struct trace *trace = open_trace(operand, error);
    if (trace) {
        trace->progress = show_reading;
        trace->progress_context = "reading the trace";
        struct call_groups groups =
            groups_make(trace->sites.items, trace->sites.count, &trace->links, grouping);
        trace->groups = &groups;
        start_workers(trace);
        if (!part || part_settle(part, trace, error))
            work(trace, options, error);
        groups_free(&groups);
    }
    workers_dismiss();
    trace_close(trace);
}

void work_on_trace(const char *operand, struct grouping *grouping, const struct run_part *part,
                   trace_work *work, void *options)
{
    struct error error = {0};
    try_work_on_trace(operand, grouping, part, work, options, &error);
    if (failed(&error))
        exit_with(&error);
    finish_grouping(grouping);
}

bool check_selected_times(const struct trace *trace, const struct selection *selection,
                          struct error *error)
{
    struct selection recorded = recorded_range(trace);
    int64_t first_ns = recorded.from_ns, last_ns = recorded.to_ns;
    return first_ns > last_ns || selected_ns(selection, first_ns, last_ns) ||
           fail(error, "nothing was recorded at those times: %s runs from %s to %s", trace->path,
                format_ns(first_ns).text, format_ns(last_ns).text);
}

struct analysis *analyse_selection(struct trace *trace, const struct analysis_options *options,
                                   struct error *error)
{
    if (!selection_check(&options->selection, trace, error))
        return NULL;
    struct analysis *analysis = analysis_run(trace, options, error);
    progress_clear();
    if (!analysis || check_selected_times(trace, &options->selection, error))
        return analysis;
    analysis_free(analysis);
    return NULL;
}
