/* From a command's operand to an analysed archive. */
#pragma once

#include "analysis/analysis.h"
#include "run/operand.h"
#include "tools/common/grouping.h"
#include "tools/trace/part.h"
#include "tools/trace/workers.h"
#include "workers/workers.h"

#define ARCHIVE_HELP RUN_FOLDER_HELP " Another tracer's folder or\n.otf2 file will also do."

/* The struct command of a tool whose one operand is an archive. */
#define TRACE_COMMAND(command_name, option_table, command_purpose)                                 \
    {                                                                                              \
        .name = (command_name), .operands = "[FOLDER]", .purpose = (command_purpose),              \
        .epilogue = ARCHIVE_HELP, .options = (option_table), .max_operands = 1,                    \
        .is_parallel = true                                                                        \
    }

typedef void trace_work(struct trace *trace, void *options, struct error *error);

/* Opens the archive that find_run_archive finds, groups its sites, settles any part, has all
 * workers do the work, and finishes the grouping. Only the first returns. Exits with its reason if
 * anything fails. */
void work_on_trace(const char *operand, struct grouping *grouping, const struct run_part *part,
                   trace_work *work, void *options);
/* The same for one of several traces: it leaves the grouping, and a failure, to the caller. */
void try_work_on_trace(const char *operand, const struct grouping *grouping,
                       const struct run_part *part, trace_work *work, void *options,
                       struct error *error);

/* Rows of an option table, for tools that write out a part of the trace. */
// clang-format off
#define SELECTION_OPTIONS(part)                                                                    \
    {"ranks", "LIST", option_ranks, &(part)->selection->ranks, "only these, such as 0-15,64", 'r'},      \
    PART_OPTIONS(part)
// clang-format on

/* Fails if the selection's times miss the trace, whose threads have been read. */
bool check_selected_times(const struct trace *trace, const struct selection *selection,
                          struct error *error);

/* As analysis_run, but also fails if the selection misses the trace, and clears the progress. */
struct analysis *analyse_selection(struct trace *trace, const struct analysis_options *options,
                                   struct error *error);
