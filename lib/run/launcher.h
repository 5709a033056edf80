/* What can be known of a job from its launcher, without MPI. */
#pragma once

#include <stdbool.h>

enum { NO_RANK = -1 };

/* This process's rank, or NO_RANK if no launcher has started it. */
long launched_rank(void);

/* For a line that one process of the job should say. */
static inline bool is_first_process(void)
{
    return launched_rank() <= 0;
}

/* Whether a launcher has started `mpitrace COMMAND ARGUMENTS` itself, as several ranks. A program
 * such as time may stand between, but not a script or a rank that has other work: its fellows might
 * never run the command. */
bool launched_in_parallel(const char *command, char **arguments);

/* Whether another MPI job has started this one. */
bool launched_by_spawn(void);

/* Lets the ranks of this node see that this one has the tracer, even if it is linked statically. */
void show_tracer_to_neighbours(void);
/* A rank of this job and node that has loaded MPI but not the tracer, or NO_RANK. */
long neighbour_without_tracer(void);
