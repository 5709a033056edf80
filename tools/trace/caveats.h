/* What limits an analysis, as notes and in JSON. */
#pragma once

#include "analysis/report.h"
#include "report/note_forms.h"

/* The caller frees them. */
struct notes caveat_notes(const struct trace *trace, const struct caveats *caveats);
/* Adds "clocks", "missing" and "notes" to a report. */
/* Those that concern only the split of time. */
void add_wait_notes(struct notes *notes, const struct trace *trace, const struct caveats *caveats,
                    const struct wait_report *report);
void add_caveats_json(json_t *report, const struct caveats *caveats, const struct notes *notes);
