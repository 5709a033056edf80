/* A job's status in words and as JSON. The caller frees the texts. */
#pragma once

#include "hang/job.h"
#include "report/json.h"

struct text_options {
    bool all;        /* a row for each thread, and all that it waits for */
    rank_list ranks; /* empty for all */
};

void print_threads(const struct job_status *job, const struct text_options *options);
void print_verdict(const struct job_status *job);
void print_status_json(const struct job_status *job, const char *state, const rank_list *wanted);

/* The call, or what the thread does instead. */
char *activity_text(const struct rank_status *rank, const struct thread_status *thread);
char *site_text(const struct job_status *job, const struct thread_status *thread);
char *comm_text(const struct job_status *job, uint32_t comm);
/* A line for each of the first things that the thread waits for. If `relative`, a peer reads
 * "rank+1". */
char *waits_text(const struct job_status *job, uint32_t rank, const struct thread_status *thread,
                 bool relative, size_t max_lines);

/* Negative if unknown. */
static inline int64_t duration_ns(const struct thread_status *thread)
{
    return thread->since_ns ? thread->seen_ns - thread->since_ns : -1;
}
