/* The way from a rank's outbox to its node's log, with a real keeper. */
#include "base/files.h"
#include "journal/read/spool.h"
#include "journal/store/disk.h"
#include "journal/store/processes.h"
#include "journal/write/link.h"
#include "keeper/files.h"
#include "unit.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { OUTBOX_BYTES = 64 << 10, BLOCK_WORDS = 125, FRAGMENT_BYTES = 4096, FREE_FRAGMENTS = 1000 };

/* As on a file server, which prefers large transfers but counts in small units. */
int statvfs(const char *path, struct statvfs *disk)
{
    (void)path;
    *disk = (struct statvfs){.f_bsize = 1 << 20,
                             .f_frsize = FRAGMENT_BYTES,
                             .f_blocks = FREE_FRAGMENTS,
                             .f_bavail = FREE_FRAGMENTS};
    return 0;
}

/* Its thread outlives a test's function. */
static struct keeper_link rank;
static uint64_t words_spooled;

static void connect_in(const char *folder)
{
    ck_assert(make_folders(folder));
    words_spooled = 0;
    link_create(&rank, 0, OUTBOX_BYTES, 0);
    link_connect(
        &rank, (struct keeper_contact){format_text("%s/mpitrace-keeper", getenv("MPITRACE_BINDIR")),
                                       realpath(folder, NULL), "node"});
    ck_assert_int_eq(rank.failure, 0);
}

/* The spool counts upwards, in words. */
static enum outbox_outcome spool_block(void)
{
    uint64_t block[BLOCK_WORDS];
    for (size_t i = 0; i < BLOCK_WORDS; i++)
        block[i] = words_spooled + i;
    enum outbox_outcome outcome = link_spool(&rank, block, sizeof block);
    words_spooled += outcome == OUTBOX_TOOK_IT ? BLOCK_WORDS : 0;
    return outcome;
}

static void assert_log_is_whole(void)
{
    while (!link_save(&rank))
        poll(NULL, 0, 10);
    link_release(&rank, RELEASED_TO_SAVE);
    struct error error = {0};
    struct spool spool = {.path = copy_text("the log"), .fd = link_open_log(&rank)};
    ck_assert(spool_find_chunks(&spool, 0, mailbox_receipt(rank.mailbox).spool, &error));
    ck_assert_uint_eq(spool_size(&spool), words_spooled * sizeof(uint64_t));
    uint64_t block[BLOCK_WORDS], wrong = 0;
    for (uint64_t word = 0; word < words_spooled; word += BLOCK_WORDS) {
        spool_read(&spool, block, sizeof block, word * sizeof word, &error);
        for (size_t i = 0; i < BLOCK_WORDS; i++)
            wrong += block[i] != word + i;
    }
    ck_assert_msg(!wrong && !failed(&error), "%s", error.text);
    spool_close(&spool);
}

static void spool_many_outboxes(void)
{
    for (size_t i = 0; i < 20 * OUTBOX_BYTES / BLOCK_WORDS / sizeof(uint64_t); i++)
        ck_assert_int_eq(spool_block(), OUTBOX_TOOK_IT);
}

START_TEST(a_rank_that_outruns_its_keeper_waits_and_loses_nothing)
{
    connect_in("fast");
    spool_many_outboxes();
    assert_log_is_whole();
}

static void stop_keeper(void)
{
    struct process_id keeper = {.pid = rank.keeper.pid};
    kill(rank.keeper.pid, SIGSTOP);
    while (process_facts(keeper).state != PROCESS_STOPPED)
        poll(NULL, 0, 1);
}

START_TEST(a_rank_gives_up_on_a_keeper_that_stands_still_and_keeps_what_it_had)
{
    connect_in("still");
    stop_keeper();
    enum outbox_outcome outcome;
    while ((outcome = spool_block()) == OUTBOX_TOOK_IT)
        continue;
    kill(rank.keeper.pid, SIGCONT);
    ck_assert_int_eq(outcome, OUTBOX_STALLED);
    ck_assert_uint_gt(words_spooled * sizeof(uint64_t), OUTBOX_BYTES * 9 / 10);
    assert_log_is_whole();
}

/* No block waits for long, since none is left to wait for the rest of the time. */
START_TEST(the_outbox_lasts_until_a_stall_is_known)
{
    const int64_t patience_ns = NS_PER_SECOND / 2;
    connect_in("stalled");
    stop_keeper();
    struct keeper_board *board = rank.board.memory;
    int64_t stalled_after_ns = board->stalled_after_ns = clock_monotonic_ns() + patience_ns;
    int64_t full_ns = 0;
    while (spool_block() == OUTBOX_TOOK_IT)
        full_ns = clock_monotonic_ns();
    ck_assert_int_eq(link_depart(&rank), DEPARTS_UNANSWERED);
    board->stalled_after_ns = 0;
    kill(rank.keeper.pid, SIGCONT);
    ck_assert_int_gt(full_ns, stalled_after_ns - patience_ns / 10);
    assert_log_is_whole();
}

static const struct keeper_board *slow_board;
static int64_t allowed_ns;

/* A server that is slow, but gets on. */
int fdatasync(int fd)
{
    (void)fd;
    allowed_ns = slow_board->stalled_after_ns;
    return poll(NULL, 0, 300);
}

START_TEST(a_server_that_has_been_slow_is_given_more_time)
{
    struct keeper_files files = {.board = &(struct keeper_board){0}};
    slow_board = files.board;
    for (int i = 0; i < 2; i++) {
        files.unsynced[NODE_LOG] = true;
        ck_assert(files_sync(&files, NODE_LOG));
    }
    ck_assert_int_ge(allowed_ns - files.step_begin_ns, NS_PER_SECOND * 6 / 5);
}

START_TEST(a_new_keeper_goes_on_with_the_log_of_a_killed_one)
{
    connect_in("killed");
    for (int kills = 0; kills < 3; kills++) {
        spool_many_outboxes();
        kill(rank.keeper.pid, SIGKILL);
    }
    spool_many_outboxes();
    assert_log_is_whole();
}

START_TEST(room_is_counted_in_fragments)
{
    ck_assert_uint_eq(disk_room("."), (uint64_t)FREE_FRAGMENTS * FRAGMENT_BYTES);
}

START_TEST(only_samples_of_held_steps_are_logged_and_only_once_they_are_judged)
{
    static struct held_times times;
    ck_assert(time_is_settled(&times, 5000) && time_may_be_held(&times, 0, 5000));
    for (uint64_t step = 0; step < 10; step++)
        held_times_settle(&times, 100 * (step + 1), step == 3 || step == 4 || step == 8);
    ck_assert(time_is_settled(&times, 1000) && !time_is_settled(&times, 1001));
    ck_assert(time_may_be_held(&times, 250, 310) && time_may_be_held(&times, 490, 600));
    ck_assert(time_may_be_held(&times, 700, 1000) && !time_may_be_held(&times, 901, 1000));
    ck_assert(!time_may_be_held(&times, 0, 299) && !time_may_be_held(&times, 501, 799));
    for (uint64_t step = 10; step < 10 + 2 * MOST_HELD_TIMES; step++)
        held_times_settle(&times, 100 * (step + 1), step % 2);
    ck_assert(time_may_be_held(&times, 310, 320));
}

RUN_TESTS(a_rank_that_outruns_its_keeper_waits_and_loses_nothing,
          a_rank_gives_up_on_a_keeper_that_stands_still_and_keeps_what_it_had,
          the_outbox_lasts_until_a_stall_is_known, a_server_that_has_been_slow_is_given_more_time,
          a_new_keeper_goes_on_with_the_log_of_a_killed_one, room_is_counted_in_fragments,
          only_samples_of_held_steps_are_logged_and_only_once_they_are_judged)
