/* A child that is cloned without an exit signal is hidden from wait(), but exec makes it an
 * ordinary child again. So the hidden child is only a go-between: it starts the helper as its own
 * child, and reports on it. It shares our memory, since copying a large process is slow and may
 * fail, and it runs in place of a thread that is suspended meanwhile. */
#include "base/helper.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/guard.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { REPORTS_FD = 3, STACK_BYTES = 64 << 10, KILL_LIMIT_MS = 1000, NS_PER_MS = 1000000 };

/* Valid until the first report, which is the helper's pid or a negated errno. The second is its
 * wait status. */
struct launch {
    char *const *command;
    char **environment;
    int socket, reports;
    bool own_session, stay;
};

/* The tracer, and whatever else is preloaded into the program, must not start again. */
static char **environment_without_preloads(void)
{
    ARRAY(char *) kept = {0};
    for (char **entry = environ; entry && *entry; entry++)
        if (strncmp(*entry, "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0 &&
            strncmp(*entry, "LD_AUDIT=", strlen("LD_AUDIT=")) != 0)
            *ARRAY_PUSH(&kept) = *entry;
    *ARRAY_PUSH(&kept) = NULL;
    return kept.items;
}

/* Bare system calls, here and below: a preloaded I/O tool would take these descriptors for the
 * program's. */
void close_descriptors_from(int first)
{
#ifdef SYS_close_range
    if (syscall(SYS_close_range, first, ~0U, 0) == 0)
        return;
#endif
    for (long fd = first, end = sysconf(_SC_OPEN_MAX); fd < end && fd < 1 << 20; fd++)
        syscall(SYS_close, fd);
}

static void keep_only(int socket, int reports)
{
    syscall(SYS_dup3, socket, STDIN_FILENO, 0);
    syscall(SYS_dup3, reports, REPORTS_FD, O_CLOEXEC);
    long null = syscall(SYS_openat, AT_FDCWD, "/dev/null", O_WRONLY);
    syscall(SYS_dup3, null, STDOUT_FILENO, 0);
    syscall(SYS_dup3, null, STDERR_FILENO, 0);
    close_descriptors_from(REPORTS_FD + 1);
}

static void report(int reports, int number)
{
    syscall(SYS_sendto, reports, &number, sizeof number, MSG_NOSIGNAL, NULL, 0);
}

static int spawn(const struct launch *launch)
{
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                              (launch->own_session ? POSIX_SPAWN_SETSID : 0));
    pid_t pid;
    int cause = posix_spawn(&pid, launch->command[0], NULL, &attributes, launch->command,
                            launch->environment);
    posix_spawnattr_destroy(&attributes);
    return cause ? -cause : pid;
}

static int go_between(void *context)
{
    struct launch launch = *(struct launch *)context;
    /* It must not keep a dead program's memory. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    keep_only(launch.socket, launch.reports);
    int pid = spawn(&launch), status;
    syscall(SYS_close, STDIN_FILENO);
    report(REPORTS_FD, pid);
    if (pid > 0 && launch.stay && syscall(SYS_wait4, pid, &status, 0, NULL) == pid)
        report(REPORTS_FD, status);
    return 0;
}

static int set_flag(void *flag)
{
    *(bool *)flag = true;
    return 0;
}

/* Valgrind gives such a child a copy of our memory, and stops all our threads until it ends, so
 * nobody would talk to the helper. There the go-between is a plain copy. */
static int go_between_flags(char *stack_end)
{
    enum { SHARING = CLONE_VM | CLONE_VFORK };
    bool is_shared = false;
    pid_t pid = clone(set_flag, stack_end, SHARING, &is_shared);
    if (pid > 0)
        waitpid(pid, NULL, __WCLONE);
    return pid < 0 || is_shared ? SHARING : 0;
}

static void *run_go_between(void *context)
{
    _Alignas(16) char stack[STACK_BYTES];
    const struct launch *launch = context;
    int reports = launch->reports;
    bool for_long = launch->own_session && launch->stay;
    char *stack_end = stack + sizeof stack;
    pid_t pid = clone(go_between, stack_end, go_between_flags(stack_end), context);
    if (pid < 0)
        report(reports, -errno);
    else
        waitpid(pid, NULL, __WCLONE);
    /* By then the number may be one of the program's. */
    if (!for_long)
        close(reports);
    return NULL;
}

/* If the program has closed its standard streams, their numbers must not become ours. */
static bool open_sockets(int ends[2])
{
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    for (int i = 0; i < 2; i++)
        if (ends[i] <= STDERR_FILENO) {
            int moved = fcntl(ends[i], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
            close(ends[i]);
            ends[i] = moved;
        }
    return ends[0] >= 0 && ends[1] >= 0;
}

static void close_all(const int *fds, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (fds[i] >= 0)
            close(fds[i]);
}

static bool next_report(const struct helper *helper, int *number)
{
    ssize_t size;
    while ((size = recv(helper->reports, number, sizeof *number, MSG_WAITALL)) < 0 &&
           errno == EINTR)
        continue;
    return size == sizeof *number;
}

static bool start(struct helper *helper, struct launch launch)
{
    int fds[4] = {-1, -1, -1, -1}, pid = -ECHILD;
    launch.environment = environment_without_preloads();
    bool opened = open_sockets(fds) && open_sockets(fds + 2);
    int cause = opened ? EAGAIN : errno;
    *helper = (struct helper){.socket = fds[0], .reports = fds[2]};
    launch.socket = fds[1];
    launch.reports = fds[3];
    bool running = opened && start_quiet_thread(&helper->thread, run_go_between, &launch);
    if (running && next_report(helper, &pid) && pid > 0) {
        helper->pid = pid;
        close(launch.socket);
    } else {
        if (running)
            pthread_join(helper->thread, NULL);
        close_all(fds, running ? 3 : 4);
        errno = running ? -pid : cause;
    }
    free(launch.environment);
    return helper->pid > 0;
}

bool helper_start(struct helper *helper, char *const command[])
{
    return start(helper, (struct launch){.command = command, .stay = true});
}

static bool has_ended(const struct helper *helper, int limit_ms)
{
    int64_t deadline_ns = clock_monotonic_ns() + (int64_t)limit_ms * NS_PER_MS;
    for (int64_t left_ms = limit_ms; left_ms >= 0;
         left_ms = (deadline_ns - clock_monotonic_ns()) / NS_PER_MS - 1)
        if (poll(&(struct pollfd){.fd = helper->reports, .events = POLLIN}, 1, (int)left_ms) > 0)
            return true;
    return false;
}

int helper_end(struct helper *helper, int patience_ms)
{
    int status = 0;
    close(helper->socket);
    if (!has_ended(helper, patience_ms))
        kill(helper->pid, SIGKILL);
    /* A helper that is stuck in a dead file system outlives even SIGKILL. */
    if (has_ended(helper, KILL_LIMIT_MS)) {
        next_report(helper, &status);
        pthread_join(helper->thread, NULL);
    } else {
        pthread_detach(helper->thread);
    }
    close(helper->reports);
    return status;
}

bool adopts_orphans(void)
{
    int subreaper = 0;
    prctl(PR_GET_CHILD_SUBREAPER, &subreaper);
    return subreaper || getpid() == 1;
}

int helper_start_detached(char *const command[])
{
    /* An orphan would come back to a process that adopts orphans, so there it keeps its parent. */
    bool stay = adopts_orphans();
    struct helper helper;
    if (!start(&helper, (struct launch){.command = command, .own_session = true, .stay = stay}))
        return -1;
    if (stay)
        pthread_detach(helper.thread);
    else
        pthread_join(helper.thread, NULL);
    close(helper.reports);
    return helper.socket;
}
