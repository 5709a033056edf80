/* What status has found, as one JSON object that needs no journal to be shown. `recover` keeps it
 * in the run folder; docs/status-format.md describes that file. Results are new references. */
#pragma once

#include "base/error.h"
#include "report/json.h"
#include "run/folder.h"

struct job_status;
struct row_options;

json_t *findings_of(const struct job_status *job, const struct row_options *options);

/* Examines the journal of a job that has ended, and keeps the findings if the job died, unless the
 * folder has fuller ones. It says how the job ended. A damaged journal is left for finishing to
 * report; with `salvage`, its rank is left out. */
void findings_keep(const char *folder, bool salvage);

bool findings_write(const char *folder, json_t *findings, struct error *error);
/* NULL if the run folder has none. A file that cannot be used is reported on stderr. */
json_t *findings_read(const char *folder);
/* Whether the first rest on more of the journal, or on as much with more source lines. */
bool findings_are_fuller(const json_t *findings, const json_t *others);

/* "" if the object has no such text. */
const char *text_at(const json_t *object, const char *key);

/* {rank, kind, site, text} of the run that this file lies in, or JSON's null. */
json_t *ending_beside(const char *path);
/* A paragraph on stdout, with an empty line after it. Nothing for null. */
void print_ending(const json_t *ending);
