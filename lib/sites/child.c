/* A socket rather than pipes or files: sending to a dead child raises no SIGPIPE, no file size
 * limit applies, and the child's end is seen whatever the program does about SIGCHLD. */
#include "sites/child.h"

#include "base/array.h"
#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define NS_PER_MS 1000000
#define EXIT_LIMIT_MS 1000

struct conversation {
    int socket;
    int64_t deadline_ns;
    const struct buffer *question;
    struct buffer *answer;
    bool answered, late;
};

/* The tracer, and whatever else is preloaded into the program, must not start again in the child.
 */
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

/* If the program has closed its standard streams, their numbers must not become ours. */
static int above_standard_streams(int fd)
{
    if (fd > STDERR_FILENO)
        return fd;
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(fd);
    return moved;
}

/* Returns 0 or an errno. */
static int spawn(char *const command[], char **environment, int socket, pid_t *child)
{
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int cause = posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
    for (int fd = STDOUT_FILENO; !cause && fd <= STDERR_FILENO; fd++)
        cause = posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_WRONLY, 0);
#if __GLIBC_PREREQ(2, 34)
    if (!cause)
        cause = posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
#endif
    if (!cause)
        cause = posix_spawn(child, command[0], &actions, &attributes, command, environment);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return cause;
}

/* Returns our end of the socket, or -1 with the cause in errno. */
static int start(char *const command[], pid_t *child)
{
    char **environment = environment_without_preloads();
    int ends[2] = {-1, -1};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0)
        for (int i = 0; i < 2; i++)
            ends[i] = above_standard_streams(ends[i]);
    int cause = ends[0] < 0 || ends[1] < 0 ? errno : spawn(command, environment, ends[1], child);
    free(environment);
    for (int i = cause ? 0 : 1; i < 2; i++)
        if (ends[i] >= 0)
            close(ends[i]);
    errno = cause;
    return cause ? -1 : ends[0];
}

static bool wait_until_ready(struct conversation *talk, short event)
{
    for (;;) {
        int64_t left_ms = (talk->deadline_ns - clock_monotonic_ns()) / NS_PER_MS;
        talk->late = left_ms <= 0;
        if (talk->late)
            return false;
        if (poll(&(struct pollfd){.fd = talk->socket, .events = event}, 1, left_ms) > 0)
            return true;
    }
}

static bool worth_another_try(ssize_t result)
{
    return result < 0 && (errno == EINTR || errno == EAGAIN);
}

static bool send_question(struct conversation *talk)
{
    for (size_t sent = 0; sent < talk->question->size;) {
        if (!wait_until_ready(talk, POLLOUT))
            return false;
        ssize_t step = send(talk->socket, talk->question->bytes + sent, talk->question->size - sent,
                            MSG_DONTWAIT | MSG_NOSIGNAL);
        if (step > 0)
            sent += step;
        else if (!worth_another_try(step))
            return false;
    }
    return shutdown(talk->socket, SHUT_WR) == 0;
}

static bool receive_answer(struct conversation *talk)
{
    struct buffer *answer = talk->answer;
    while (wait_until_ready(talk, POLLIN)) {
        char piece[8192];
        ssize_t step = recv(talk->socket, piece, sizeof piece, MSG_DONTWAIT);
        if (worth_another_try(step))
            continue;
        if (step <= 0)
            break;
        buffer_append(answer, piece, step);
        struct cursor received = cursor_on(answer->bytes, answer->size);
        struct cursor body = cursor_bytes(&received);
        if (!received.failed) {
            memmove(answer->bytes, body.next, body.left);
            answer->size = body.left;
            return true;
        }
    }
    return false;
}

static void converse(void *context)
{
    struct conversation *talk = context;
    talk->answered = send_question(talk) && receive_answer(talk);
}

/* Also true if the program has reaped the child, or ignores SIGCHLD; *status is then untouched. */
static bool has_ended(pid_t child, int limit_ms, int *status)
{
    int64_t deadline_ns = clock_monotonic_ns() + (int64_t)limit_ms * NS_PER_MS;
    while (waitpid(child, status, WNOHANG) == 0) {
        if (clock_monotonic_ns() >= deadline_ns)
            return false;
        poll(NULL, 0, 1);
    }
    return true;
}

/* Returns the wait status, or 0 if it is unknown. A child stuck in a dead file system outlives even
 * SIGKILL, so no wait is without a limit. */
static int reap(pid_t child, int patience_ms)
{
    int status = 0;
    if (!has_ended(child, patience_ms, &status)) {
        kill(child, SIGKILL);
        has_ended(child, EXIT_LIMIT_MS, &status);
    }
    return status;
}

bool ask_child(char *const command[], const struct buffer *question, int limit_ms,
               struct buffer *answer, struct error *error)
{
    pid_t child = 0;
    struct conversation talk = {.deadline_ns = clock_monotonic_ns() + (int64_t)limit_ms * NS_PER_MS,
                                .socket = start(command, &child),
                                .question = question,
                                .answer = answer};
    if (talk.socket < 0 || child <= 0)
        return fail(error, "cannot start %s: %m", command[0]);
    bool had_memory = with_memory(converse, &talk);
    close(talk.socket);
    int status = reap(child, talk.late ? 0 : EXIT_LIMIT_MS);
    if (talk.answered)
        return true;
    if (!had_memory)
        return fail(error, "no memory for the answer of %s", command[0]);
    if (talk.late)
        return fail(error, "%s gave no answer in %g s", command[0], limit_ms / 1000.0);
    if (WIFSIGNALED(status))
        return fail(error, "%s died of signal %d", command[0], WTERMSIG(status));
    if (WEXITSTATUS(status))
        return fail(error, "%s exited with status %d", command[0], WEXITSTATUS(status));
    return fail(error, "%s ended without an answer", command[0]);
}
