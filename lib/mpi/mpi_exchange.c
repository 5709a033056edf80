/* A round ends without anyone knowing how many messages to expect: sends are synchronous, and a rank
 * whose sends are all done joins a non-blocking reduction while it goes on receiving. */
#include "mpi/mpi_exchange.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/reserve.h"

#include <dlfcn.h>
#include <sched.h>
#include <time.h>

enum { MAX_IN_FLIGHT = 64, MAX_BYTES_IN_FLIGHT = 1 << 20, SPIN_NS = 2000000, NAP_NS = 200000 };
enum { SILENCE_NS = 50000000 };

struct mpi_exchange {
    struct exchange exchange;
    MPI_Comm comm;
    int tag; /* alternates, since a fast rank may be a round ahead */
    int in_flight;
    size_t bytes_in_flight;
    MPI_Request requests[MAX_IN_FLIGHT];
    struct buffer messages[MAX_IN_FLIGHT];
};

/* Soon it sleeps, so that a rank with real work to do has the core. */
static void rest(int64_t *idle_since_ns)
{
    int64_t now_ns = clock_monotonic_ns();
    if (!*idle_since_ns)
        *idle_since_ns = now_ns;
    if (now_ns - *idle_since_ns < SPIN_NS)
        sched_yield();
    else
        nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
}

void wait_politely(MPI_Request *request)
{
    int64_t idle_since_ns = 0;
    for (int done; PMPI_Test(request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done;)
        rest(&idle_since_ns);
}

static bool receive_one(struct mpi_exchange *self)
{
    int waiting, size;
    MPI_Status status;
    PMPI_Iprobe(MPI_ANY_SOURCE, self->tag, self->comm, &waiting, &status);
    if (!waiting)
        return false;
    PMPI_Get_count(&status, MPI_BYTE, &size);
    SCOPED char *bytes = try_allocate(size, 1);
    if (!bytes) {
        /* It is still received, though truncated, so that its sender goes on. */
        PMPI_Comm_set_errhandler(self->comm, MPI_ERRORS_RETURN);
        PMPI_Recv(&(char){0}, 1, MPI_BYTE, status.MPI_SOURCE, self->tag, self->comm, &status);
        self->exchange.lose(self->exchange.context, self->exchange.first_rank);
        return true;
    }
    MPI_Request request;
    PMPI_Irecv(bytes, size, MPI_BYTE, status.MPI_SOURCE, self->tag, self->comm, &request);
    wait_politely(&request);
    exchange_deliver(&self->exchange, status.MPI_SOURCE, self->exchange.first_rank, bytes, size);
    return true;
}

static void progress(struct mpi_exchange *self, int64_t *idle_since_ns)
{
    int index, done = false;
    if (self->in_flight)
        PMPI_Testany(self->in_flight, self->requests, &index, &done, MPI_STATUS_IGNORE);
    if (done) {
        self->bytes_in_flight -= self->messages[index].size;
        buffer_free(&self->messages[index]);
        self->requests[index] = self->requests[--self->in_flight];
        self->messages[index] = self->messages[self->in_flight];
    }
    if (receive_one(self) || done)
        *idle_since_ns = 0;
    else
        rest(idle_since_ns);
}

static void send_message(struct exchange *exchange, uint32_t from, uint32_t to,
                         struct buffer message)
{
    struct mpi_exchange *self = (struct mpi_exchange *)exchange;
    (void)from;
    for (int64_t idle_since_ns = 0;
         self->in_flight == MAX_IN_FLIGHT || self->bytes_in_flight > MAX_BYTES_IN_FLIGHT;)
        progress(self, &idle_since_ns);
    reserve_share();
    PMPI_Issend(message.bytes, (int)message.size, MPI_BYTE, (int)to, self->tag, self->comm,
                &self->requests[self->in_flight]);
    self->messages[self->in_flight++] = message;
    self->bytes_in_flight += message.size;
}

/* A failure to take in the last messages shows at the end of the next round. */
static uint32_t end_round(struct exchange *exchange, uint32_t flags)
{
    struct mpi_exchange *self = (struct mpi_exchange *)exchange;
    int64_t idle_since_ns = 0;
    while (self->in_flight)
        progress(self, &idle_since_ns);
    MPI_Request request;
    uint32_t all_flags;
    reserve_share();
    PMPI_Iallreduce(&flags, &all_flags, 1, MPI_UINT32_T, MPI_BOR, self->comm, &request);
    for (int done; PMPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done;)
        progress(self, &idle_since_ns);
    self->tag = !self->tag;
    return all_flags;
}

struct exchange *mpi_exchange_create(MPI_Comm comm)
{
    int rank, size;
    PMPI_Comm_rank(comm, &rank);
    PMPI_Comm_size(comm, &size);
    struct mpi_exchange *self = allocate(1, sizeof *self);
    self->exchange = (struct exchange){.size = size,
                                       .first_rank = rank,
                                       .rank_count = 1,
                                       .send = send_message,
                                       .end_round = end_round};
    self->comm = comm;
    return &self->exchange;
}

void mpi_exchange_free(struct exchange *exchange)
{
    free(exchange);
}

/* MPICH 4.0 over UCX and TCP closes a connection by a request that the peer must answer, and a rank
 * stops answering once it has had its own answers. So a rank that is still in our last reduction,
 * and answers there before it has asked, would wait for ever. No message can show that all have
 * left, since waiting for it would be answering. A pause that outlasts their spread does. */
void fall_silent(MPI_Comm comm)
{
#ifdef OPEN_MPI
    (void)comm;
#else
    int size;
    PMPI_Comm_size(comm, &size);
    struct timespec left = {.tv_nsec = SILENCE_NS};
    if (size > 1 && dlsym(RTLD_DEFAULT, "ucp_worker_progress"))
        while (nanosleep(&left, &left) != 0)
            continue;
    dlerror();
#endif
}
