/* A job's profile: what its file holds. */
#pragma once

#include "base/array.h"
#include "machine/usage.h"
#include "profile/extremes.h"
#include "sites/paths.h"

#include <stdint.h>

/* Bin 0 holds calls that have no size, bin 1 those of 0 bytes, and bin b > 1 those of
 * 2^(b-2) to 2^(b-1) - 1 bytes. A row of bin 0 may still have bytes, as MPI_Startall's do. */
enum { PROFILE_NO_SIZE = 0, PROFILE_BINS = 64 };

static inline unsigned profile_bin(uint64_t bytes)
{
    unsigned bin = bytes ? 65 - __builtin_clzll(bytes) : 1;
    return bin < PROFILE_BINS ? bin : PROFILE_BINS - 1;
}

typedef ARRAY(const char *) profile_texts;

/* What all ranks share. Rows refer to these lists by index. */
struct profile_job {
    const char *program;
    uint32_t rank_count;
    int64_t start_ns; /* wall clock, since 1970 */
    bool recovered;   /* made by `mpitrace recover` */
    profile_texts functions;
    profile_texts regions; /* index 0 is "", outside any named region */
    frame_list sites;
    struct path_links links;
    profile_texts notes; /* whole sentences on what is missing and why */
};

/* Frees the lists, not the texts. */
static inline void profile_job_free(struct profile_job *job)
{
    ARRAY_FREE(&job->functions);
    ARRAY_FREE(&job->regions);
    ARRAY_FREE(&job->sites);
    ARRAY_FREE(&job->links.list);
    ARRAY_FREE(&job->notes);
}

enum profile_row_kind {
    ROW_CALL,   /* calls of an MPI function, inside the innermost named region `region` */
    ROW_REGION, /* visits to the region `region`; ns includes nested regions and calls */
    ROW_MARKER  /* markers whose name is `region` */
};

/* Rows that agree in all but their figures add up. */
struct profile_row {
    uint32_t function, site, region;
    uint8_t kind, bin;
    bool throttled; /* profiled, but left out of the trace by TRACE_THROTTLE */
    uint64_t calls, bytes, ns;
    struct extremes extremes; /* of one whole call or visit; they hold for a site, not for a bin */
};

enum file_operation { FILE_READ, FILE_WRITE, FILE_OTHER, FILE_OPERATIONS };

/* A rank's operations of one kind and size on a file of MPI-IO. A transfer that does not block
 * lasts until it is completed. Time in which several were pending counts once. */
struct profile_file_row {
    const char *name; /* empty for all files that have none, or came after too many others */
    uint8_t operation, bin;
    uint64_t count, bytes, ns;
};

/* Point-to-point messages sent to one rank of MPI_COMM_WORLD. */
struct profile_peer {
    uint32_t rank;
    uint64_t messages, bytes;
};

enum profile_ending {
    ENDING_FINALIZED,
    ENDING_CUT_SHORT, /* killed, aborted or ended without MPI_Finalize */
    ENDING_ABSENT     /* left no journal: it ran without the library, or its files are lost */
};

struct profile_rank {
    uint32_t rank, threads;
    uint32_t concurrent_threads; /* the most at a time that call MPI */
    uint8_t ending;
    const char *host;
    uint64_t elapsed_ns;       /* with the gate open */
    uint64_t mpi_ns;           /* in MPI, over all threads; a call nested in another counts once */
    uint64_t traced_calls;     /* in the archive */
    uint64_t dropped_calls;    /* profiled, but overwritten in the ring */
    uint64_t unfinished_calls; /* entered and never left */
    uint64_t paired_messages;  /* sends whose receive is in the archive too */
    uint64_t outside_messages; /* sends and receives whose other end is not in the archive */
    uint64_t ambiguous_messages; /* sends and receives whose order on their channel is unknown */
    struct rank_usage usage;
    ARRAY(struct profile_row) rows;
    ARRAY(struct profile_peer) peers;
    ARRAY(struct profile_file_row) files;
};
