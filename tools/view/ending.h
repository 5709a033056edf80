/* What the page needs to explain a job that died. */
#pragma once

#include "base/rank_list.h"
#include "trace/trace.h"

#include <jansson.h>

/* Sets the run's "ending" and "cycles", as status found them, and the "members" of these
 * communicators. */
void add_ending(json_t *run, const struct trace *trace, const rank_list *communicators);
