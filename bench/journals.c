/* Writes the journals of a made-up job through the tracer's own writer: journals FOLDER RANKS
 *
 * The ranks form a grid that is 32 wide, with 64 ranks to a node. Each phase makes new
 * communicators for the rows, the columns and the world. A step is a message to each of four
 * neighbours and a collective on each communicator. Ranks open their brackets at different steps,
 * so all messages have to be sorted to be paired. */
#include "base/files.h"
#include "base/hash.h"
#include "base/installation.h"
#include "journal/format/order_end.h"
#include "journal/write/writer.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WIDTH = 32, RANKS_PER_NODE = 64, PHASES = 8, STEPS = 10, SITES = 20, CALL_TICKS = 1000 };
enum { SENDRECV, ALLREDUCE };
enum { WHOLE, ROW, COLUMN, SHAPES };

struct rank {
    int32_t number, size;
    struct ring *ring;
    uint64_t ticks, last_id;
};

static void put_call(struct rank *rank, unsigned function, unsigned site)
{
    rank->ticks += CALL_TICKS;
    ring_put_event(rank->ring, event_slot(SLOT_CALL, SCOPE_TRACE, function,
                                          (uint64_t)OBJECT_LITERAL << 32 | site, 0, rank->ticks,
                                          CALL_TICKS / 2));
}

static uint32_t comm_id(int phase, int shape)
{
    return 1 + phase * SHAPES + shape;
}

static void define_comms(const struct rank *rank, int phase)
{
    const struct members shapes[] = {
        [WHOLE] = {.count = rank->size, .stride = 1},
        [ROW] = {.count = WIDTH, .first = rank->number / WIDTH * WIDTH, .stride = 1},
        [COLUMN] = {.count = rank->size / WIDTH, .first = rank->number % WIDTH, .stride = WIDTH}};
    for (int shape = 0; shape < SHAPES; shape++) {
        uint32_t id = comm_id(phase, shape);
        journal_define(rank->ring->writer, define_comm(&(struct comm_definition){
                                               .id = id,
                                               .depth = 1,
                                               .name = hash_mix(id, shapes[shape].first),
                                               .parent_name = WORLD_NAME,
                                               .local = shapes[shape],
                                               .label = ""}));
    }
}

static void put_step(struct rank *rank, int phase, int step, bool traced)
{
    static const int32_t offsets[] = {1, -1, WIDTH, -WIDTH};
    struct ring *ring = rank->ring;
    for (int32_t way = 0; way < (int32_t)COUNT_OF(offsets); way++) {
        struct envelope to = {comm_id(phase, WHOLE),
                              (rank->number + rank->size + offsets[way]) % rank->size, way},
                        from = {to.comm, (rank->number + rank->size - offsets[way]) % rank->size,
                                way};
        if (traced) {
            put_call(rank, SENDRECV, (phase + way) % SITES);
            ring_put_part(ring, part_slot(SLOT_SEND, SCOPE_TRACE, ++rank->last_id, to, step));
            ring_put_part(ring, part_slot(SLOT_RECV, SCOPE_TRACE, ++rank->last_id, from, step));
        } else {
            ring_put_part(ring, part_slot(SLOT_OUTSIDE_SENDS, SCOPE_NONE, rank->last_id, to, 1));
            ring_put_part(ring, part_slot(SLOT_OUTSIDE_RECVS, SCOPE_NONE, rank->last_id, from, 1));
        }
    }
    for (int shape = 0; traced && shape < SHAPES; shape++) {
        put_call(rank, ALLREDUCE, SITES - 1 - shape);
        ring_put_part(
            ring, part_slot(SLOT_COLLECTIVE, SCOPE_TRACE, step + 1,
                            (struct envelope){comm_id(phase, shape), PEER_NONE, OP_ALLREDUCE}, 8));
        ring_put(ring, plain_slot(SLOT_TRANSFER, SCOPE_TRACE, 0, 8, 8));
    }
    ring_commit(ring);
}

static void put_phase(struct rank *rank, int phase)
{
    int first_traced = 1 + rank->number % 3;
    define_comms(rank, phase);
    for (int step = 0; step < STEPS; step++) {
        uint64_t previous_end = rank->ticks + CALL_TICKS;
        if (step >= first_traced)
            rank->ticks = (uint64_t)(phase * STEPS + step) * 10 * CALL_TICKS;
        if (step == first_traced)
            ring_put_event(rank->ring,
                           plain_slot(SLOT_BRACKET, SCOPE_TRACE, 0, previous_end, rank->ticks));
        put_step(rank, phase, step, step >= first_traced);
    }
}

static void write_rank(const char *folder, int32_t number, int32_t size)
{
    static const struct function_definition functions[] = {
        [SENDRECV] = {"MPI_Sendrecv", ROLE_POINT_TO_POINT},
        [ALLREDUCE] = {"MPI_Allreduce", ROLE_ALL_TO_ALL}};
    char host[32];
    snprintf(host, sizeof host, "node%d", number / RANKS_PER_NODE);
    struct journal_writer *writer = journal_create(
        &(struct journal_options){.keeper = {installed_program("../mpitrace-keeper"), folder, host},
                                  .rank = number,
                                  .traced_ranks = size,
                                  .ring_bytes = 16 << 10,
                                  .share_bytes = 1 << 20},
        &(struct process){.rank = number,
                          .world_size = size,
                          .host = host,
                          .program = "journals",
                          .clock_identity = number / RANKS_PER_NODE,
                          .text_ranks = ""});
    journal_define(writer, define_functions(functions, COUNT_OF(functions)));
    journal_define(writer, define_alignment((struct alignment){{0, NS_PER_SECOND}, -1}));
    for (uint32_t site = 0; site < SITES; site++)
        journal_define(writer, define_site(site, &(struct site_definition){.file = "grid.c",
                                                                           .line = site + 1}));
    struct rank rank = {number, size, .ring = journal_add_ring(writer)};
    for (int phase = 0; phase < PHASES; phase++)
        put_phase(&rank, phase);
    ring_put_part(rank.ring, order_flags_slot(ORDER_ENDED | ORDER_COMPLETE));
    ring_commit(rank.ring);
    /* The job's clock is made up too. */
    struct ring_header *header = rank.ring->header;
    header->anchor = (struct anchor){rank.ticks, (int64_t)rank.ticks};
    journal_define(writer, define_ending(ENDED_IN_FINALIZE));
    journal_release(writer);
}

/* A journal's shared memory goes only with its process. */
static bool write_in_child(const char *folder, int32_t number, int32_t size)
{
    int status = -1;
    pid_t child = fork();
    if (child == 0) {
        write_rank(folder, number, size);
        _exit(EXIT_SUCCESS);
    }
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

int main(int argc, char **argv)
{
    long size = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    if (size <= 0 || size > MAX_RANKS || size % WIDTH || argv[1][0] != '/') {
        say("usage: journals /FOLDER RANKS, with a multiple of %d ranks", WIDTH);
        return 2;
    }
    char *folder = journal_folder_in(argv[1]);
    bool made = make_folders(folder);
    if (!made)
        say("cannot create %s: %m", folder);
    for (int32_t number = 0; made && number < size; number++)
        made = write_in_child(folder, number, (int32_t)size);
    free(folder);
    return !made;
}
