/* The formats of `mpitrace export`. Only Perfetto's needs an analysis, and so the workers. */
#pragma once

#include "analysis/analysis.h"

#include <stdio.h>

struct export_job {
    struct trace *trace;
    const struct selection *selection;
    const struct analysis *analysis; /* with events; NULL for a format without messages */
    FILE *out;                       /* NULL on all workers but the first */
};

#define PERFETTO_SIGNATURE "{\"otherData\":{\"writer\":\"mpitrace export\"},"
#define CSV_SIGNATURE "rank,thread,begin_s,"
#define FOLDED_SIGNATURE "*;MPI+([A-Za-z0-9_]) +([0-9])"

/* These fail if the archive is damaged. A failed write is left in the stream's error flag. */
bool write_perfetto(const struct export_job *job, struct error *error);
bool write_csv(const struct export_job *job, struct error *error);
bool write_folded(const struct export_job *job, struct error *error);

/* Gives `visit` every selected span, thread by thread, until a write fails. */
bool each_selected_span(const struct export_job *job,
                        void (*visit)(void *context, uint32_t thread, const struct span *span),
                        void *context, struct error *error);
/* "gap", "region", "marker", or the kind of MPI function. */
const char *kind_of_span(const struct trace *trace, const struct span *span);
/* Frees a list of texts, of which some may be NULL. */
void free_texts(char **texts, size_t count);
