/* What threads did between two times, and what one of them did more of than another.
 *
 * The time of each stretch between two MPI calls, in each region and off the CPU is exact. Samples
 * only divide a stretch's time among its functions. */
#pragma once

#include "analysis/analysis.h"

enum activity_kind {
    ACTIVITY_UNKNOWN,  /* not recorded, or unclassified */
    ACTIVITY_FUNCTION, /* found by samples */
    ACTIVITY_CODE,     /* a stretch, or the part of it in a region, that samples do not divide */
    ACTIVITY_ASLEEP,   /* outside MPI */
    ACTIVITY_DESCHEDULED,
    ACTIVITY_MPI, /* inside the call `stretch.from`, and not waiting */
    ACTIVITY_WAITING,
};

/* The code between two MPI calls, or if `in_call` the call `from` itself. A region of TRACE_NONE
 * is the edge of the recording. */
struct stretch {
    struct call_site from, to;
    uint32_t in_call;
    double paths_share; /* of its row, that lay between just these two paths */
};

struct activity {
    enum activity_kind kind;
    uint32_t region;        /* the innermost named one, or TRACE_NONE */
    uint32_t site;          /* a function's chief line, or an MPI call's site; else 0 */
    struct stretch stretch; /* where most of it was */
};

/* A function's figure from fewer samples than this is rough, and reports say so. */
enum { FEW_SAMPLES = 30 };

struct activity_time {
    struct activity what;
    int64_t ns;
    uint64_t samples; /* that fell in the function */
};

/* Longest first. The caller frees it. */
typedef ARRAY(struct activity_time) activity_times;

/* A sum over any intervals of any of a worker's own threads. The analysis must outlive it. */
struct activities;

struct activities *activities_new(const struct analysis *analysis);
void activities_free(struct activities *activities);
/* Takes time in proportion to the calls and samples between the two times. */
void activities_add(struct activities *activities, uint32_t thread, int64_t from_ns, int64_t to_ns);
/* All of a thread that the analysis counts as the run. */
void activities_add_selected(struct activities *activities, uint32_t thread);

/* The times add up to those that were added. */
activity_times activities_list(const struct activities *activities);
/* Where `slow` spent more than `usual` did, which is a sum over `repetitions` like intervals. A
 * function is named only if the difference is beyond the samples' noise. */
activity_times activities_excess(const struct activities *slow, const struct activities *usual,
                                 uint32_t repetitions);
