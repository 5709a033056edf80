#include "sites/symbols.h"

#include "base/clock.h"
#include "base/installation.h"
#include "sites/child.h"
#include "unit.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define MANY_ADDRESSES 200000
#define OWN_BUILD_ID "0123456789abcdef" /* as lib/symbols/local.am tells the linker */

static const char *stand_in;

/* Replaces the one in libbase, since the tests are not installed. */
char *installed_program(const char *name)
{
    return stand_in ? copy_text(stand_in) : format_text("%s/%s", getenv("MPITRACE_BINDIR"), name);
}

static struct code_file own_file(void)
{
    static char path[PATH_MAX];
    struct stat status;
    ck_assert(realpath("/proc/self/exe", path));
    ck_assert_int_eq(stat(path, &status), 0);
    return (struct code_file){.path = path,
                              .build_id = "",
                              .size_bytes = status.st_size,
                              .modified_ns =
                                  status.st_mtim.tv_sec * NS_PER_SECOND + status.st_mtim.tv_nsec};
}

static __attribute__((noinline)) uint64_t return_address(void)
{
    return (uintptr_t)__builtin_return_address(0) - _r_debug.r_map->l_addr;
}

static __attribute__((noinline)) uint64_t known_call(uint32_t *line)
{
    volatile uint64_t address = (*line = __LINE__, return_address());
    return address;
}

static void expect_lines(struct code_file file, size_t count)
{
    uint32_t line = 0;
    uint64_t *addresses = allocate(count, sizeof *addresses);
    struct names texts = {0};
    struct frames *found = allocate(count, sizeof *found);
    for (size_t i = 0; i < count; i++)
        addresses[i] = known_call(&line);
    struct error error = {0};
    ck_assert_int_eq(symbols_resolve(&file, addresses, count, found, &texts, &error), CODE_READ);
    const struct frame *last = found[count - 1].list.items;
    ck_assert_str_eq(last->function, "known_call");
    ck_assert_uint_eq(last->line, line);
    ck_assert(last->file[0] == '/' && strstr(last->file, "/test/unit/symbols.c"));
    for (size_t i = 0; i < count; i++)
        ARRAY_FREE(&found[i].list);
    free(found);
    names_free(&texts);
    free(addresses);
}

static void expect_no_lines(struct code_file file, enum code_state state, const char *cause)
{
    uint32_t line;
    uint64_t address = known_call(&line);
    struct names texts = {0};
    struct frames found;
    struct error error = {0};
    ck_assert_int_eq(symbols_resolve(&file, &address, 1, &found, &texts, &error), state);
    ck_assert_msg(cause ? !!strstr(error.text, cause) : !failed(&error), "%s", error.text);
    char *expected = format_text("symbols+0x%llx", (unsigned long long)address);
    ck_assert_uint_eq(found.list.count, 1);
    ck_assert_str_eq(found.list.items->file, expected);
    ck_assert_str_eq(found.list.items->function, "");
    ck_assert_uint_eq(found.list.items->line, 0);
    ARRAY_FREE(&found.list);
    names_free(&texts);
    free(expected);

    struct code_ranges ranges = {0};
    ck_assert(!symbols_find_line(&file, "symbols.c", line, &ranges, &error));
    ck_assert(failed(&error) && !ranges.list.count);
}

static int lowest_free_descriptor(void)
{
    int fd = open("/dev/null", O_RDONLY);
    close(fd);
    return fd;
}

static void expect_nothing_left(int free_descriptor)
{
    ck_assert(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD);
    ck_assert_int_eq(lowest_free_descriptor(), free_descriptor);
    ck_assert_int_eq(fcntl(free_descriptor + 1, F_GETFD), -1);
}

/* Returns the cause of failure, or "" if the script answered. */
static const char *ask_script(char *script, size_t question_size, int limit_ms)
{
    static struct error error;
    error = (struct error){0};
    struct buffer question = {.bytes = allocate(question_size, 1), .size = question_size};
    struct buffer answer = {0};
    int free_descriptor = lowest_free_descriptor();
    if (ask_child((char *[]){"/bin/sh", "-c", script, NULL}, &question, limit_ms, &answer, &error))
        ck_assert_str_eq(answer.size == 3 ? answer.bytes : "", "ok");
    expect_nothing_left(free_descriptor);
    buffer_free(&question);
    buffer_free(&answer);
    return error.text;
}

START_TEST(a_question_larger_than_any_socket_buffer_is_answered)
{
    int free_descriptor = lowest_free_descriptor();
    expect_lines(own_file(), MANY_ADDRESSES);
    expect_nothing_left(free_descriptor);
}

START_TEST(a_lines_code_holds_its_call)
{
    uint32_t line;
    uint64_t address = known_call(&line);
    struct code_file file = own_file();
    struct code_ranges ranges = {0};
    struct error error = {0};
    ck_assert(symbols_find_line(&file, "unit/absent.c", line, &ranges, &error));
    ck_assert_uint_eq(ranges.list.count, 0);
    ck_assert(symbols_find_line(&file, "unit/symbols.c", line, &ranges, &error));
    int holders = 0;
    ARRAY_EACH (range, &ranges.list)
        holders += range->begin < address && address <= range->end;
    ck_assert_int_eq(holders, 1);
    ARRAY_FREE(&ranges.list);
}

START_TEST(the_build_id_decides_whether_a_file_has_changed)
{
    struct code_file file = own_file();
    file.build_id = OWN_BUILD_ID "00";
    expect_no_lines(file, CODE_CHANGED, NULL);
    file.build_id = OWN_BUILD_ID;
    file.modified_ns++;
    expect_lines(file, 1);
}

START_TEST(without_a_build_id_size_and_time_decide)
{
    struct code_file file = own_file();
    file.modified_ns++;
    expect_no_lines(file, CODE_CHANGED, NULL);
    file = own_file();
    file.size_bytes++;
    expect_no_lines(file, CODE_CHANGED, NULL);
}

START_TEST(places_are_filled_whatever_is_missing)
{
    expect_no_lines((struct code_file){.path = "/nonexistent/symbols", .build_id = ""},
                    CODE_UNREADABLE, "/nonexistent/symbols: No such file");
    stand_in = "/nonexistent/reader";
    expect_no_lines(own_file(), CODE_UNREADABLE, "cannot start /nonexistent/reader: No such file");
    stand_in = "/bin/false";
    expect_no_lines(own_file(), CODE_UNREADABLE, "exited with status 1");
}

static void reap_children(int number)
{
    (void)number;
    int saved_errno = errno;
    while (waitpid(-1, NULL, WNOHANG) > 0)
        continue;
    errno = saved_errno;
}

START_TEST(the_programs_signal_handling_does_not_matter)
{
    signal(SIGCHLD, SIG_IGN);
    expect_lines(own_file(), 1);
    struct sigaction without_restart = {.sa_handler = reap_children};
    sigaction(SIGCHLD, &without_restart, NULL);
    sigaction(SIGALRM, &without_restart, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{.tv_usec = 500}, {.tv_usec = 500}}, NULL);
    expect_lines(own_file(), MANY_ADDRESSES);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}

START_TEST(closed_standard_streams_stay_closed)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        close(fd);
    expect_lines(own_file(), 1);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        ck_assert_int_eq(fcntl(fd, F_GETFD), -1);
}

START_TEST(the_child_inherits_no_preload_descriptor_or_signal_mask)
{
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR1);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    signal(SIGUSR1, SIG_IGN);
    setenv("LD_PRELOAD", "libm.so.6", true);
    setenv("KEPT", "yes", true);
    ck_assert_int_eq(dup2(STDERR_FILENO, 77), 77);
    ck_assert_str_eq(ask_script("[ \"$LD_PRELOAD$KEPT\" = yes ] && [ ! -e /proc/$$/fd/77 ] && "
                                "[ /proc/$$/fd/1 -ef /dev/null ] && printf '\\3ok\\0' >&0",
                                0, 20000),
                     "");
    ck_assert(strstr(ask_script("kill -USR1 $$", 0, 20000), "died of signal"));
}

START_TEST(a_child_that_fails_does_no_harm)
{
    ck_assert_str_eq(ask_script("exit 3", 1 << 22, 20000), "/bin/sh exited with status 3");
    ck_assert_str_eq(ask_script("printf '\\3o' >&0", 0, 20000), "/bin/sh ended without an answer");
    ck_assert_str_eq(ask_script("exec sleep 1000", 0, 100), "/bin/sh gave no answer in 0.1 s");
    ck_assert_str_eq(ask_script("exec sleep 1000", 1 << 22, 100),
                     "/bin/sh gave no answer in 0.1 s");
}

RUN_TESTS(a_question_larger_than_any_socket_buffer_is_answered, a_lines_code_holds_its_call,
          the_build_id_decides_whether_a_file_has_changed, without_a_build_id_size_and_time_decide,
          places_are_filled_whatever_is_missing, the_programs_signal_handling_does_not_matter,
          closed_standard_streams_stay_closed,
          the_child_inherits_no_preload_descriptor_or_signal_mask, a_child_that_fails_does_no_harm)
