/* An analysis summed up: where the time went, the ranked waits and the critical path.
 * Calls are grouped as the trace's groups say. A row has the sites of the paths with most of its
 * time. */
#pragma once

#include "analysis/causes.h"
#include "groups/groups.h"

/* elapsed = outside MPI + mpi, and mpi = wait + unclassified + listening + the rest of MPI. */
struct time_split {
    int64_t elapsed_ns, mpi_ns, wait_ns, listening_ns;
    int64_t awaits_threads_ns;        /* a part of the time outside MPI */
    int64_t startup_ns;               /* no part of elapsed */
    int64_t kind_ns[WAIT_KIND_COUNT]; /* wait_ns is their sum without WAIT_UNCLASSIFIED */
};

struct rank_total {
    uint32_t rank;
    uint32_t
        threads; /* the most at a time that called MPI; each counts for the rank's whole time */
    uint32_t listeners; /* among them */
    struct time_split time;
};

/* With the regions inside it, summed over the selected ranks. */
struct region_total {
    uint32_t region;
    struct time_split time;
};

struct chain_link {
    uint32_t rank;
    enum wait_kind kind;
    struct call_site at;
};

/* All waits of one kind at one site for one other site. */
struct finding {
    enum wait_kind kind; /* never WAIT_UNCLASSIFIED */
    struct call_site at, cause;
    path_shares paths, cause_paths;
    int64_t ns;
    uint64_t count;
    struct rank_times ranks, cause_ranks;
    struct wait longest; /* the one to jump to */
    /* The rank and activity that are charged with most of this time. */
    uint32_t origin_rank;
    struct activity origin;
    double origin_share;
    ARRAY(struct chain_link) chain; /* the waits in between, the late rank's first */
};

struct unclassified_site {
    struct call_site at;
    path_shares paths;
    int64_t ns;
    uint64_t count;
};

struct path_stretch {
    uint32_t rank;
    struct stretch stretch;
    int64_t ns;
};

/* Each list but `ranks` has the longest first. */
struct wait_report {
    struct time_split total;
    ARRAY(struct rank_total) ranks; /* those selected and traced, in order */
    ARRAY(struct region_total) regions;
    struct causes causes;
    ARRAY(struct finding) findings;
    ARRAY(struct unclassified_site) unclassified;
    int64_t path_ns;
    struct rank_times path_ranks;
    ARRAY(struct path_stretch) path_stretches;
    cause_list path_activities; /* with their time on the path for a cost */
    /* POP's, from 0 to 1; NaN if no time was spent outside MPI. */
    double parallel_efficiency, load_balance, communication_efficiency;
    double thread_efficiency; /* below 1 if threads that do not call MPI were idle */
};

/* All workers call it, and the first one's report is the true one. The caller frees the report,
 * which does not refer to the analysis. */
struct wait_report *wait_report_make(const struct analysis *analysis);
/* The same, and visits the waits before it returns. */
struct wait_report *wait_report_make_visiting(const struct analysis *analysis, cause_visitor *visit,
                                              void *context);
void wait_report_free(struct wait_report *report);
