/* Who is blamed for a job's end, given when and how each of three ranks ended. */
#include "hang/words.h"
#include "unit.h"

#include <signal.h>

enum { RANKS = 3, NODE_DOUBT_MS = 20, NS_PER_MS = 1000000 };

/* Times are in ms. Every rank made its last move at 1. */
struct fate {
    int end_ms, signal, exit_code;
    enum departure_kind departure; /* at end_ms */
    bool in_call, unseen, absent, finalized;
    int node;
};

#define SIGNAL(number, ms) .end_ms = (ms), .signal = (number)
#define EXITS(ms) .end_ms = (ms), .departure = DEPARTS_BY_EXIT
#define ABORTS(ms) .end_ms = (ms), .departure = DEPARTS_BY_ABORT
#define FAILS(ms) .end_ms = (ms), .exit_code = 15, .in_call = true
#define NOBODY NO_INDEX

static const struct {
    const char *name;
    struct fate fates[RANKS];
    int cancelled_ms;
    uint32_t culprit;
    const char *words;
} cases[] = {
    /* clang-format off */
    {"a fault needs no lead", {{SIGNAL(SIGKILL, 99)}, {SIGNAL(SIGSEGV, 100)}, {SIGNAL(SIGKILL, 99)}},
     0, 1, "rank 1 ended first, outside MPI, after MPI_Send, by signal 11"},
    {"two faults", {{SIGNAL(SIGSEGV, 900)}, {SIGNAL(SIGFPE, 100)}, {SIGNAL(SIGKILL, 999)}},
     0, NOBODY, "; rank 0 failed too, and the times do not show which was first"},
    {"two aborts on one clock", {{ABORTS(101)}, {ABORTS(100)}, {SIGNAL(SIGKILL, 200)}},
     0, 1, "rank 1 called MPI_Abort"},
    {"two aborts on two clocks", {{ABORTS(110), .node = 1}, {ABORTS(100)}, {SIGNAL(SIGKILL, 200)}},
     0, NOBODY, "; rank 0 failed too"},
    {"two aborts far apart", {{ABORTS(190), .node = 1}, {ABORTS(100)}, {SIGNAL(SIGKILL, 200)}},
     0, 1, "rank 1 called MPI_Abort"},
    {"an abort cancels the job", {{SIGNAL(SIGTERM, 102)}, {ABORTS(100)}, {SIGNAL(SIGTERM, 102)}},
     101, 1, "rank 1 called MPI_Abort"},
    {"an abort answers a cancel", {{SIGNAL(SIGKILL, 900)}, {ABORTS(100)}, {SIGNAL(SIGKILL, 900)}},
     99, NOBODY, "told to end"},
    {"all are killed", {{SIGNAL(SIGKILL, 100)}, {SIGNAL(SIGKILL, 400)}, {SIGNAL(SIGKILL, 400)}},
     0, NOBODY, "killed by signal 9 (Killed), and its ranks ended too close together"},
    {"one is killed long before", {{SIGNAL(SIGKILL, 900)}, {SIGNAL(SIGKILL, 900)}, {SIGNAL(SIGKILL, 100)}},
     0, 2, "rank 2 ended first"},
    {"the lead is within the clocks' doubt",
     {{SIGNAL(SIGKILL, 610)}, {SIGNAL(SIGKILL, 610)}, {SIGNAL(SIGKILL, 100), .node = 1}},
     0, NOBODY, "too close together"},
    {"two are killed long before", {{SIGNAL(SIGTERM, 900)}, {SIGNAL(SIGKILL, 100)}, {SIGNAL(SIGKILL, 101)}},
     0, NOBODY, "; rank 2 ended early too"},
    {"a slow launcher", {{SIGNAL(SIGKILL, 100)}, {SIGNAL(SIGKILL, 400)}, {SIGNAL(SIGKILL, 700)}},
     0, NOBODY, "too close together"},
    {"SIGKILL comes before the request", {{SIGNAL(SIGTERM, 101)}, {SIGNAL(SIGKILL, 100)}, {SIGNAL(SIGTERM, 101)}},
     101, 1, "rank 1 ended first"},
    {"SIGKILL comes after the request", {{SIGNAL(SIGTERM, 100)}, {SIGNAL(SIGKILL, 101)}, {SIGNAL(SIGKILL, 101)}},
     0, NOBODY, "too close together"},
    {"others outlive a cancel", {{SIGNAL(SIGTERM, 100)}, {SIGNAL(SIGKILL, 900)}, {SIGNAL(SIGKILL, 900)}},
     110, NOBODY, "told to end"},
    {"one exits", {{SIGNAL(SIGTERM, 101)}, {EXITS(100)}, {SIGNAL(SIGTERM, 101)}},
     0, 1, "rank 1 exited without calling MPI_Finalize"},
    {"all exit", {{EXITS(100)}, {EXITS(101)}, {EXITS(102)}}, 0, NOBODY, "all ranks exited"},
    {"handlers exit", {{EXITS(101), .in_call = true}, {EXITS(100)}, {EXITS(101), .in_call = true}},
     0, NOBODY, "too close together"},
    {"MPI ends one", {{SIGNAL(SIGKILL, 101)}, {EXITS(100), .in_call = true}, {SIGNAL(SIGKILL, 101)}},
     0, 1, "rank 1 ended first, in MPI_Send"},
    {"MPI ends one unannounced", {{SIGNAL(SIGTERM, 100)}, {FAILS(100)}, {SIGNAL(SIGTERM, 101)}},
     0, 1, "rank 1 ended first, in MPI_Send, with exit code 15"},
    {"one alone has a handler", {{SIGNAL(SIGTERM, 100)}, {FAILS(101)}, {SIGNAL(SIGTERM, 101)}},
     0, NOBODY, "too close together"},
    {"all have a handler", {{FAILS(100)}, {FAILS(101)}, {SIGNAL(SIGKILL, 102)}},
     0, NOBODY, "rank 1 ended early too"},
    {"a node falls silent", {{SIGNAL(SIGKILL, 9000)}, {.end_ms = 1000, .unseen = true}, {SIGNAL(SIGKILL, 9600)}},
     0, NOBODY, "nothing was heard of rank 1 for the last 8.60 s"},
    {"one has no journal", {{SIGNAL(SIGTERM, 100)}, {.absent = true}, {SIGNAL(SIGTERM, 101)}},
     0, NOBODY, "whether a rank ended before the others; nothing is known of rank 1"},
    {"no signal is known", {{.end_ms = 101, .in_call = true}, {.end_ms = 100}, {.end_ms = 101, .in_call = true}},
     0, NOBODY, "the first end to be noticed was rank 1's, outside MPI, after MPI_Send"},
    {"killed in MPI_Finalize",
     {{SIGNAL(SIGKILL, 100), .finalized = true}, {.finalized = true}, {SIGNAL(SIGKILL, 100), .finalized = true}},
     0, NOBODY, "the job was killed"},
    /* clang-format on */
};

static struct rank_status rank_with(struct fate fate, struct thread_status *thread)
{
    int64_t end_ns = (int64_t)fate.end_ms * NS_PER_MS;
    *thread = (struct thread_status){.activity = fate.in_call ? IN_CALL : COMPUTING,
                                     .function = "MPI_Send",
                                     .site = NO_INDEX,
                                     .since_ns = NS_PER_MS};
    return (struct rank_status){.threads = {.items = thread, .count = 1},
                                .has_journal = !fate.absent,
                                .finalized = fate.finalized,
                                .clock_identity = fate.node,
                                .clock_doubt_ns = (int64_t)NODE_DOUBT_MS * NS_PER_MS,
                                .last_life_ns = end_ns,
                                .end = {.ns = fate.unseen ? 0 : end_ns,
                                        .signal = fate.signal,
                                        .exit_code = fate.exit_code,
                                        .has_exit_code = fate.exit_code},
                                .departure = fate.departure,
                                .departure_ns = fate.departure ? end_ns : 0};
}

START_TEST(a_rank_is_blamed_only_on_evidence)
{
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct thread_status threads[RANKS];
        struct rank_status ranks[RANKS];
        struct job_status job = {.size = RANKS,
                                 .ranks = ranks,
                                 .cancelled_ns = (int64_t)cases[i].cancelled_ms * NS_PER_MS};
        for (int rank = 0; rank < RANKS; rank++) {
            ranks[rank] = rank_with(cases[i].fates[rank], &threads[rank]);
            RAISE(job.now_ns, ranks[rank].last_life_ns);
        }
        find_ending(&job);
        SCOPED char *text = ending_text(&job);
        ck_assert_msg(culprit_of(&job.ending) == cases[i].culprit && strstr(text, cases[i].words),
                      "%s: %s", cases[i].name, text);
        ARRAY_FREE(&job.ending.rivals);
    }
}

RUN_TESTS(a_rank_is_blamed_only_on_evidence)
