/* What limits an analysis, in sentences and in JSON. */
#ifndef MPITRACE_TOOLS_TRACE_CAVEATS_H
#define MPITRACE_TOOLS_TRACE_CAVEATS_H

#include "analysis/analysis.h"
#include "report/json.h"

/* As lines that begin "Note:" on stdout, or for reports that have no room for them, on stderr. */
void print_caveats(const struct trace *trace, const struct caveats *caveats, bool on_stderr);
/* Adds "clocks", "missing" and "notes" to a report. */
void add_caveats_json(json_t *report, const struct trace *trace, const struct caveats *caveats);

#endif
