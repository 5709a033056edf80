/* An OTF2 archive, ours or another tracer's: its definitions, and each thread's calls as a stream.
 * Times are nanoseconds from the archive's start. Ranks are those of MPI_COMM_WORLD. Texts are as
 * the archive has them, so they may hold any byte. */
#pragma once

#include "base/array.h"
#include "base/error.h"
#include "calls/traits.h"
#include "machine/usage.h"
#include "sites/paths.h"

#include <stdint.h>

/* In place of an index, a rank or a tag. */
#define TRACE_NONE UINT32_MAX

struct trace_region {
    const char *name;
    enum function_class kind;
    unsigned traits;     /* of enum trait */
    bool awaits_threads; /* an OpenMP barrier or the like, in another tracer's archive */
    bool is_library;     /* a function whose name or file shows that it is not the user's */
};

struct trace_thread {
    uint32_t rank, number; /* number 0 is the rank's first thread */
    uint64_t event_count;  /* 0 if it was not traced */
    /* The recorded range. Other tracers do not state it: there it is known once the thread is read.
     */
    int64_t begin_ns, end_ns;
    uint64_t dropped_calls;
    int64_t dropped_until_ns;
    bool is_sampled;
    uint64_t lost_samples;
    int64_t shift_ns; /* what analysis_run added to its clock; later reads include it */
};

static inline bool thread_was_traced(const struct trace_thread *thread)
{
    return thread->event_count || thread->end_ns > thread->begin_ns;
}

struct trace_rank {
    const char *host;
    uint32_t first_thread, thread_count;
    uint32_t clock; /* equal for ranks that are known to share a clock; below the number of ranks */
    struct rank_usage usage;
};

struct trace_communicator {
    const char *name;   /* may be "" */
    uint32_t groups[2]; /* the second is TRACE_NONE but for an inter-communicator */
};

struct trace {
    char *path; /* of the anchor file */
    const char *creator;
    bool is_ours, recovered;
    /* The WHERE of TRACE_STEPS or TRACE_SLOW_STEPS, or NULL. With one, spans mark the steps. */
    const char *step_place;
    bool has_only_slow_steps;
    /* A collective's bytes are those of one block, as in the profile, and belong to the call that
     * begins it. Otherwise they are those to or from all members, in the call that completes it. */
    bool has_block_sizes;
    int64_t clock_error_ns;     /* the tracer's bound between nodes, or -1 if it gave none */
    int64_t date_s;             /* of its start, in seconds since 1970, or 0 if it gave none */
    int64_t sample_period_ns;   /* 0 if no thread is sampled */
    const char *why_no_samples; /* a sentence, if some or all traced threads are not; else NULL */
    uint64_t event_count;
    ARRAY(struct trace_rank) ranks;
    ARRAY(struct trace_thread) threads; /* by rank, then number */
    ARRAY(struct trace_region) regions;
    frame_list sites; /* site 0 stands for an unknown one */
    struct path_links links;
    ARRAY(struct trace_communicator) communicators;
    const struct call_groups *groups; /* how a report groups the sites; set by whoever opens it */
    /* If set, it is called now and then while events are read, with those read so far. */
    void (*progress)(void *context, uint64_t done, uint64_t total);
    void *progress_context;
    struct trace_reader *reader;
};

/* Reads the definitions, given the anchor file. The caller closes the
 * trace, which owns every text. Returns NULL with the reason in *error. */
struct trace *trace_open(const char *path, struct error *error);
void trace_close(struct trace *trace);

bool has_several_clocks(const struct trace *trace);
/* A span's `file`, from its `file_name`. */
const char *file_named(const struct trace *trace, uint32_t file_name);

static inline bool region_is_mpi(const struct trace_region *region)
{
    return region->kind >= CLASS_POINT_TO_POINT;
}

/* One visit to a region, or a gap in the recording. */
struct span {
    int64_t begin_ns, end_ns;
    uint32_t region; /* TRACE_NONE for a gap */
    uint32_t site;
    uint32_t depth;           /* how many spans enclose it */
    uint64_t calls;           /* 1, or the length of a run of unsuccessful polls */
    int64_t calls_ns;         /* the time inside those */
    int64_t idle_ns, work_ns; /* of the long pauses between them */
    bool unfinished;
    uint64_t unpaired, ambiguous; /* messages and collectives that have no records */
    uint64_t lost;                /* of the unpaired, messages that were not received */
    /* Of its first message, collective (the peer is the root) or transfer; else TRACE_NONE. */
    uint32_t peer, tag, communicator;
    uint64_t bytes;         /* of all of them */
    uint64_t implied_bytes; /* the part of those that implied_block_bytes gave */
    const char *file;       /* that it opens, reads, writes or closes; else NULL */
    uint32_t file_name;     /* the same as a number, which holds in other processes too */
    /* Of a collective call that has no collective record: its members, or TRACE_NONE, and the
     * number that it has on each of them. */
    uint32_t meeting_communicator;
    uint64_t meeting;
    uint64_t step; /* the number of the step in which it is its thread's first span, or 0 */
};

/* Streams one thread's spans in the order in which they end, in constant memory. Returns false if
 * the events are cut or damaged, with the reason in *error, or if `visit` returned false. */
bool trace_read_spans(struct trace *trace, uint32_t thread,
                      bool (*visit)(void *context, const struct span *span), void *context,
                      struct error *error);
