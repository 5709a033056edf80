/* What the page holds of a trace: the selected calls, waits and messages, and their totals. */
#pragma once

#include "analysis/analysis.h"
#include "groups/groups.h"
#include "tools/view/lane.h"

struct site_total {
    int64_t number;
    int64_t calls, ns, wait_ns, bytes;
};

/* One end of a message. Its call's end is counted from the time that the message left. */
struct arrow_end {
    int64_t thread, site, end_ns;
};

struct arrow {
    int64_t left_ns, bytes, tag, communicator;
    struct arrow_end send, post, recv;
};

struct matrix_cell {
    int64_t from, to, messages, bytes;
};

struct contents {
    struct trace *trace;
    const struct selection *selection;
    int64_t begin_ns, end_ns; /* the recorded range, cut to the selection */
    struct map sites;         /* struct call_site to struct site_total, numbered for the page */
    struct view_lane spans, waits, gaps, path;
    uint64_t message_count, arrow_count; /* sent in the range, and under way in it */
    ARRAY(struct arrow) arrows;          /* none if there are more than the limit */
    uint32_t matrix_block;               /* how many ranks share a row or a column */
    struct map matrix;                   /* first ranks of two blocks to struct matrix_cell */
};

/* `limit` bounds each list (see lane.h). The caller frees the contents, also after a failure. */
bool contents_gather(struct contents *contents, struct trace *trace,
                     const struct analysis *analysis, const struct selection *selection,
                     uint64_t limit, struct error *error);
/* Adds the site if it is new. */
int64_t contents_site_number(struct contents *contents, struct call_site at);
/* Sets the tables "spans", "waits", "gaps", "path", "messages" and "matrix" of a JSON object. */
void contents_pack(struct contents *contents, json_t *tables);
void contents_free(struct contents *contents);
