/* A thread's outline is its spans with only their times, region, site, calls and step. If the trace
 * keeps outlines, a thread's first reading leaves one on scratch, which is much quicker to read. */
#pragma once

#include "trace/events.h"

void trace_keep_outlines(struct trace *trace);
/* As read_events, and keeps the outline if it is wanted. */
bool read_and_outline(struct trace *trace, uint32_t thread, const struct event_visitor *visitor,
                      struct error *error);
/* The same, for a visitor that needs no more than the outline. */
bool read_outline(struct trace *trace, uint32_t thread, const struct event_visitor *visitor,
                  struct error *error);
/* All workers call it. The first gets whatever outlines the others have of these ranks. */
void gather_outlines(struct trace *trace, const uint32_t *ranks, size_t count);

struct outlines;
void outlines_free(struct outlines *outlines);
