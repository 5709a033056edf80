/* A job's status in words. The caller frees the texts, which are safe to print. */
#pragma once

#include "hang/job.h"
#include "report/json.h"

struct row_options {
    bool all;        /* a row for each thread, and all that it waits for */
    rank_list ranks; /* empty for all */
};

/* The table of threads, with an object for each row. *more counts the rows left out. */
json_t *thread_rows(const struct job_status *job, const struct row_options *options, size_t *more);
/* An array of lines. It does not repeat what ending_text says. */
json_t *verdict_lines(const struct job_status *job);
/* The same, such as "ranks 2-3: running in solve (app.c:12)". `wanted` is empty for all ranks. */
json_t *outside_lines(const struct job_status *job, const rank_list *wanted);
/* Null unless samples show where it runs outside MPI. */
json_t *running_site_json(const struct job_status *job, const struct thread_status *thread);
/* One sentence, without a capital or a full stop. Only for a job that has an ending. */
char *ending_text(const struct job_status *job);
char *mismatch_text(const struct job_status *job, const struct mismatch *mismatch);
char *stray_message_text(const struct job_status *job, const struct stray_message *stray);

void append_words(struct buffer *text, const char *format, ...) PRINTF_LIKE(2);
/* Gives up the buffer's bytes as a text. */
char *finish_words(struct buffer *text);

/* The call, or what the thread does instead. */
char *activity_text(const struct rank_status *rank, const struct thread_status *thread);
/* The user's own line, or else the site. */
char *site_text(const struct job_status *job, uint32_t site);
/* Empty if the path has nothing but its site. */
char *path_text(const struct job_status *job, uint32_t site);
/* "MPI_Send at app.c:12", or "MPI_Allreduce in VecNorm at app.c:9" */
char *call_text(const struct job_status *job, const char *function, uint32_t site);
char *comm_text(const struct job_status *job, uint32_t comm);
/* "destination 7 of 3 ranks" */
char *bad_argument_text(const struct bad_argument *bad);
/* A line for each of the first things that the thread waits for. If `relative`, a peer reads
 * "rank+1". */
char *waits_text(const struct job_status *job, uint32_t rank, const struct thread_status *thread,
                 bool relative, size_t max_lines);

json_t *ranks_json(const rank_list *ranks);
/* These give null for NO_INDEX. */
json_t *site_json(const struct job_status *job, uint32_t site);
json_t *caller_json(const struct job_status *job, uint32_t site);
json_t *path_json(const struct job_status *job, uint32_t site);

/* Negative if unknown. */
static inline int64_t duration_ns(const struct thread_status *thread)
{
    return thread->since_ns ? thread->seen_ns - thread->since_ns : -1;
}
