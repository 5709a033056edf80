/* What the page holds of a trace: the selected calls, waits and messages. The page adds them up
 * itself, for whatever is in view. */
#pragma once

#include "tools/view/arrows.h"
#include "tools/view/lane.h"

/* What the details of an interval are, in each lane. A cost has the first of a wait's. */
enum {
    SPAN_PEER,
    SPAN_TAG,
    SPAN_COMMUNICATOR,
    SPAN_UNPAIRED,
    SPAN_LOST,
    SPAN_AMBIGUOUS,
    SPAN_TRANSFERS
};
enum { WAIT_CALL_END, WAIT_LATE_THREAD, WAIT_LATE_END };
enum { STEP_NUMBER };

struct contents {
    struct trace *trace;
    const struct analysis *analysis;
    const struct selection *selection;
    int64_t begin_ns, end_ns; /* the recorded range, cut to the selection */
    struct view_catalog catalog;
    struct view_lane spans, waits, samples, gaps, critical_path;
    struct view_lane restated;     /* the times that the analysis counts; see is_restated */
    struct view_lane costs, steps; /* causes.h and steps.h fill these */
    struct arrows arrows;
    rank_list stuck_communicators; /* those of calls that never returned */
};

/* `limit` bounds each list (see lane.h). All workers call it, and the first gets the contents,
 * which the caller frees. */
void contents_gather(struct contents *contents, struct trace *trace,
                     const struct analysis *analysis, const struct selection *selection,
                     uint64_t limit);
/* Sets a table for each lane, and those of the arrows. */
void contents_pack(struct contents *contents, json_t *tables);
void contents_free(struct contents *contents);
