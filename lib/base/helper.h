/* Starts a program of ours from inside a process that belongs to someone else. That process gets no
 * SIGCHLD for it, and its wait() finds no child.
 *
 * A helper's standard input is a socket, and its other two streams are /dev/null. It inherits no
 * other descriptor, no signal mask or disposition, and no preloaded library. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <sys/types.h>

struct helper {
    pid_t pid;
    int socket; /* our end */
    int reports;
    pthread_t thread;
};

/* command[0] is a path. Returns false with the cause in errno. */
bool helper_start(struct helper *helper, char *const command[]);
/* Closes the socket, and kills the helper if it has not ended in time. Returns its wait status, or
 * 0 if that is unknown. */
int helper_end(struct helper *helper, int patience_ms);

/* For a helper that outlives this process, in a session of its own. Returns our end of the socket,
 * which the caller closes, or -1 with the cause in errno. */
int helper_start_detached(char *const command[]);

/* Whether a grandchild whose parent has ended becomes this process's child. */
bool adopts_orphans(void);
void close_descriptors_from(int first);
