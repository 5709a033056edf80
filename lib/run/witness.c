#include "run/witness.h"

#include "base/helper.h"
#include "base/memory.h"
#include "journal/store/processes.h"

#include <errno.h>
#include <poll.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

/* Holds the name of the witness's socket, which is in the abstract namespace. */
#define VARIABLE "MPITRACE_WITNESS"

enum { LOOK_EVERY_MS = 100 };

/* A zombie counts: its launcher may wait for our standard error to close before it reaps it. */
static bool has_ended(pid_t pid)
{
    return process_facts((struct process_id){.pid = pid}).state == PROCESS_GONE;
}

static int watch_process(pid_t pid)
{
#ifdef SYS_pidfd_open
    return (int)syscall(SYS_pidfd_open, pid, 0);
#else
    (void)pid;
    return -1;
#endif
}

static _Noreturn void keep_watch(int socket, pid_t pid, const char *line)
{
    setsid();
    dup2(socket, STDIN_FILENO);
    close(STDOUT_FILENO);
    close_descriptors_from(STDERR_FILENO + 1);
    struct pollfd events[] = {{STDIN_FILENO, POLLIN, 0}, {watch_process(pid), POLLIN, 0}};
    for (bool ended = false; !ended && !events[0].revents;) {
        ended = events[1].revents || (events[1].fd < 0 && has_ended(pid));
        poll(events, 2, ended ? 0 : events[1].fd < 0 ? LOOK_EVERY_MS : -1);
    }
    if (!events[0].revents)
        say("%s", line);
    _exit(EXIT_SUCCESS);
}

void witness_start(const char *line)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    socklen_t size = sizeof address;
    int listener = adopts_orphans() ? -1 : socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (listener < 0)
        return;
    /* Given no name, the kernel picks a free one. */
    if (bind(listener, (struct sockaddr *)&address, sizeof address.sun_family) == 0 &&
        getsockname(listener, (struct sockaddr *)&address, &size) == 0) {
        pid_t pid = getpid(), child = fork();
        if (!child && !fork())
            keep_watch(listener, pid, line);
        if (!child)
            _exit(EXIT_SUCCESS);
        if (child > 0)
            waitpid(child, NULL, 0);
        setenv(VARIABLE, address.sun_path + 1, 1);
    }
    close(listener);
}

void witness_dismiss(void)
{
    const char *name = getenv(VARIABLE);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (!name || strlen(name) >= sizeof address.sun_path)
        return;
    int saved_errno = errno, sender = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    memcpy(address.sun_path + 1, name, strlen(name));
    if (sender >= 0) {
        sendto(sender, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL, (struct sockaddr *)&address,
               offsetof(struct sockaddr_un, sun_path) + 1 + strlen(name));
        close(sender);
    }
    errno = saved_errno;
}
