/* What a rank got from its machine while it was recorded.
 *
 * An *MPI thread* makes MPI calls. A *worker* is another thread of the program that used a
 * hundredth of a core or more. The threads that MPI_Init starts are neither. */
#pragma once

#include "base/rank_list.h"

#include <stddef.h>

enum { MOST_CORES = 1024, CORE_WORDS = MOST_CORES / 64 };

struct core_set {
    uint64_t words[CORE_WORDS];
};

/* All zeros if nothing is known. Journals store this layout. */
struct rank_usage {
    uint64_t measured_ns; /* the recorded time that the next eight figures cover */
    uint64_t cpu_ns;      /* of the whole process */
    uint64_t mpi_threads, mpi_cpu_ns, descheduled_ns, preemptions;
    uint64_t workers, worker_cpu_ns, worker_descheduled_ns;
    uint64_t peak_bytes; /* resident, since the process began */
    /* What the samples in the archive lack: their number, and the time for which they do not tell
     * when a thread was off the CPU. */
    uint64_t lost_samples, unfollowed_ns;
    struct core_set cores; /* that any of the program's threads may run on */
};

enum { USAGE_FIGURES = offsetof(struct rank_usage, cores) / sizeof(uint64_t) };

/* The numbers before the cores, in order, as an archive names them. */
extern const char *const usage_figure_names[USAGE_FIGURES];
uint64_t usage_figure(const struct rank_usage *usage, size_t index);
void usage_set_figure(struct rank_usage *usage, size_t index, uint64_t value);

void usage_encode(const struct rank_usage *usage, struct buffer *encoded);
struct rank_usage usage_decode(struct cursor *cursor);

unsigned core_count(const struct core_set *cores);
/* "0-3,8", which the caller frees. */
char *cores_format(const struct core_set *cores, size_t max_ranges);
/* Empty if the text is no such list. */
struct core_set cores_parse(const char *text);

/* These shares are not finite if they are unknown. */
/* Of the MPI threads' time: ready to run, but without a core. */
double usage_descheduled_share(const struct rank_usage *usage);
/* Of the time of the MPI threads and the workers: running or ready to. A thread that spins is busy.
 */
double usage_busy_share(const struct rank_usage *usage);
/* The same of the workers alone. */
double usage_worker_busy_share(const struct rank_usage *usage);
