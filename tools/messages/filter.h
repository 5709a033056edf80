/* Which messages a report covers. A message must pass every test that is given. */
#pragma once

#include "analysis/analysis.h"
#include "tools/common/grouping.h"

struct filter {
    struct selection selection; /* either end's rank, and the time of sending */
    rank_list senders, receivers, tags;
    const char *communicator;    /* a name or a number */
    const char *line;            /* "FILE" or "FILE:LINE", on the path of either end */
    bool *communicators, *sites; /* those that the last two mean; NULL for all */
};

option_parser option_tags; /* rank_list */

/* Looks the names up in the trace. Fails if one of them matches nothing. */
bool filter_prepare(struct filter *filter, const struct trace *trace, struct error *error);
bool filter_passes(const struct filter *filter, const struct message *message);
void filter_free(struct filter *filter);
