/* The two forms of a status. */
#pragma once

#include "hang/findings.h"
#include "hang/words.h"

/* `state` follows the program and its size in the first line. */
void print_status_text(const json_t *findings, const char *state);
/* The findings may be NULL, and the job may have no ranks. */
void print_status_json(const json_t *findings, const struct job_status *job, const char *state,
                       const rank_list *wanted);
