/* What the ranks agree on at the start: settings, the run folder and their clocks. */
#pragma once

#include "mpi/binding.h"

struct job {
    uint32_t rank, size;
    MPI_Comm comm;               /* the tracer's own; MPI_COMM_NULL if standalone */
    int64_t wall_offset_ns;      /* from rank 0's monotonic clock to the job's common time */
    char *folder, *shown_folder; /* absolute; as the user would type it */
    char *meeting_link;
    bool made_folder;
};

/* Fills recorder.settings. Collective unless standalone. Returns NULL on all ranks, after a
 * message, if there is no run folder. */
struct journal_writer *job_join(struct job *job);
/* Collective. Adds an alignment to the journal; a standalone job has only its first. */
void job_align_clocks(struct job *job, struct journal_writer *journal);
/* Inside MPI_Finalize, and after it. */
void job_leave(struct job *job, struct journal_writer *journal);
void job_forget(struct job *job);
