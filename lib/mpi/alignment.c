#include "mpi/alignment.h"

#include "base/map.h"
#include "mpi/mpi_exchange.h"

enum { ROUND_TRIPS = 24, ALIGNMENT_TAG = 101 };

/* From this node's monotonic clock to the job's time. */
struct offset {
    int64_t ns, error_ns;
};

/* The ranks that share a clock form a node, and the first of them is its leader. They are lists and
 * not communicators: one that only some ranks got would leave MPI's state uneven, and the program's
 * own constructors would then take paths in MPI that are rarely run, and that hang. */
static struct {
    ARRAY(int) leaders, followers; /* the latter only on a leader */
    int own;                       /* this node's place among the leaders */
} nodes;

static void receive(void *bytes, int size, int source, MPI_Comm comm)
{
    MPI_Request request;
    PMPI_Irecv(bytes, size, MPI_BYTE, source, ALIGNMENT_TAG, comm, &request);
    wait_politely(&request);
}

static void answer(int asker, struct offset own, MPI_Comm comm)
{
    for (int i = 0; i < ROUND_TRIPS; i++) {
        receive(NULL, 0, asker, comm);
        struct offset now = {clock_monotonic_ns() + own.ns, own.error_ns};
        PMPI_Send(&now, sizeof now, MPI_BYTE, asker, ALIGNMENT_TAG, comm);
    }
}

/* The answer was given during the round trip, so half of the shortest one bounds the error. */
static struct offset ask(int teller, MPI_Comm comm, struct anchor *moment)
{
    struct offset best = {0, INT64_MAX}, told;
    for (int i = 0; i < ROUND_TRIPS; i++) {
        struct anchor anchor = clock_anchor();
        int64_t asked_ns = clock_monotonic_ns();
        PMPI_Send(NULL, 0, MPI_BYTE, teller, ALIGNMENT_TAG, comm);
        receive(&told, sizeof told, teller, comm);
        int64_t half_ns = (clock_monotonic_ns() - asked_ns + 1) / 2;
        if (told.error_ns + half_ns < best.error_ns) {
            best = (struct offset){told.ns - (asked_ns + half_ns), told.error_ns + half_ns};
            *moment = anchor;
        }
    }
    return best;
}

/* Along a binomial tree, so that it takes a logarithmic number of steps. Clocks drift, so the
 * anchor is from the very round trip that gave the offset. */
static struct alignment align_with_leaders(const struct job *job)
{
    int node = nodes.own, count = (int)nodes.leaders.count;
    struct offset offset = {job->wall_offset_ns, 0};
    struct anchor moment = clock_anchor();
    for (int step = 1; step < count; step *= 2)
        if (node < step && node + step < count)
            answer(nodes.leaders.items[node + step], offset, job->comm);
        else if (node >= step && node < 2 * step)
            offset = ask(nodes.leaders.items[node - step], job->comm, &moment);
    return (struct alignment){{moment.ticks, moment.ns + offset.ns}, offset.error_ns};
}

struct alignment next_alignment(const struct job *job)
{
    struct alignment alignment = {0};
    MPI_Request request;
    /* Ranks reach MPI_Finalize at different times, and a leader's answers must not wait for that.
     */
    PMPI_Ibarrier(job->comm, &request);
    wait_politely(&request);
    int leader = nodes.leaders.items[nodes.own];
    if (leader != (int)job->rank) {
        receive(&alignment, sizeof alignment, leader, job->comm);
        return alignment;
    }
    alignment = align_with_leaders(job);
    ARRAY_EACH (follower, &nodes.followers)
        PMPI_Send(&alignment, sizeof alignment, MPI_BYTE, *follower, ALIGNMENT_TAG, job->comm);
    return alignment;
}

static void find_nodes(const struct job *job)
{
    uint64_t own = clock_identity(), *clocks = allocate(job->size, sizeof *clocks);
    PMPI_Allgather(&own, 1, MPI_UINT64_T, clocks, 1, MPI_UINT64_T, job->comm);
    struct map seen = MAP_OF(uint64_t, bool);
    for (uint32_t rank = 0; rank < job->size; rank++) {
        bool leads;
        map_at(&seen, &clocks[rank], &leads);
        if (leads && clocks[rank] == own)
            nodes.own = (int)nodes.leaders.count;
        if (leads)
            *ARRAY_PUSH(&nodes.leaders) = (int)rank;
        else if (clocks[rank] == own && nodes.leaders.items[nodes.own] == (int)job->rank)
            *ARRAY_PUSH(&nodes.followers) = (int)rank;
    }
    map_free(&seen);
    free(clocks);
}

struct alignment first_alignment(struct job *job)
{
    struct anchor anchor = clock_anchor();
    job->wall_offset_ns = clock_wall_ns() - anchor.ns;
    if (job->comm == MPI_COMM_NULL)
        return (struct alignment){{anchor.ticks, anchor.ns + job->wall_offset_ns}, -1};
    find_nodes(job);
    return next_alignment(job);
}
