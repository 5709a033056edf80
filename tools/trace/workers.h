/* How much of the machine a command that reads an archive uses. */
#pragma once

#include "tools/common/options.h"
#include "trace/trace.h"

option_parser option_jobs, option_memory; /* they need no target */

/* Rows of an option table. */
// clang-format off
#define WORKER_OPTIONS                                                                             \
    {"jobs", "N", option_jobs, NULL, "processes to use without a launcher (one a core, up to 8)",  \
     'j'},                                                                                         \
    {"memory", "SIZE", option_memory, NULL, "for records, before they go to $TMPDIR (160M)", 0}
// clang-format on

/* Unless a launcher has started the workers, forks as many as the trace is worth. They share the
 * memory. */
void start_workers(const struct trace *trace);
