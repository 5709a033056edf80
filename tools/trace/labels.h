/* A trace's calls and ranks in words, in tables and in JSON. */
#pragma once

#include "analysis/report.h"
#include "base/clock.h"
#include "base/units.h"
#include "report/sections.h"

/* NULL for TRACE_NONE. */
const char *region_name(const struct trace *trace, uint32_t region);
/* Whether the call has a file or an object to be named by. */
bool has_place(const struct trace *trace, struct call_site at);
/* Printable: the leading frame, as "late.c:24"; without a call site "MPI_Recv in solve" or
 * "MPI_Recv"; "?" for no call. The caller frees it. */
char *call_label(const struct trace *trace, struct call_site at);
/* Printable: "between late.c:21 and late.c:22", or "inside late.c:21". The caller frees it. */
char *stretch_label(const struct trace *trace, const struct stretch *stretch);
/* Printable: "chemistry (app.c:22)", "region halo", "the code between app.c:3 and app.c:9",
 * "time inside MPI_Send at app.c:9", "being descheduled". The caller frees it. */
char *activity_label(const struct trace *trace, const struct activity *what);
/* The name of a region or of a library's function does not say where in the program it was, so this
 * does: "mostly between app.c:3 and app.c:9". NULL for any other activity. The caller frees it. */
char *activity_place(const struct trace *trace, const struct activity *what);
/* A function's chief line or an MPI call's site; else NULL. */
const struct frame *activity_site(const struct trace *trace, const struct activity *what);
/* For JSON: "function", "code", "asleep", "descheduled", "mpi", "waiting" or "unknown". */
const char *activity_key(const struct activity *what);
/* The caller frees it. */
rank_list ranks_among(const struct rank_times *times);
/* The few that have nearly all of the time, if there are such; else all. They share the list. */
struct rank_times chief_ranks(const struct rank_times *times, int64_t total_ns);
/* "rank 1", or "ranks 0-3", or "ranks 0-3 (mostly 2)", or "rank 7 (and a little on 90 more)". The
 * caller frees it. */
char *ranks_label(const struct rank_times *times, int64_t total_ns);
/* Adds two cells, for the columns of CALL_COLUMNS. */
void table_call(struct table *table, const struct trace *trace, struct call_site at);
/* Adds the cell that stands for those two in text. `paths` are those of its row, or NULL for one
 * call. */
void table_call_label(struct table *table, const struct trace *trace, struct call_site at,
                      const path_shares *paths);
/* Adds two cells, for the columns of PATH_COLUMNS. */
void table_call_path(struct table *table, const struct trace *trace, struct call_site at);

/* The MPI function and its site, for CSV and JSON only. */
#define CALL_COLUMNS(call_key, site_key)                                                           \
    {.key = (call_key), .kind = COLUMN_TEXT},                                                      \
    {                                                                                              \
        .key = (site_key), .kind = COLUMN_SITE                                                     \
    }

/* A call's caller and path, likewise. */
// clang-format off
#define PATH_COLUMNS(prefix)                                                                       \
    {.key = prefix "caller", .kind = COLUMN_SITE}, {.key = prefix "path", .kind = COLUMN_PATH}
// clang-format on

/* "4 ranks in PATH", and what is selected of them. */
void print_trace_title(const struct trace *trace, const struct selection *selection);
