/* Shields the traced program from the tracer's work. Between the two functions errno and the
 * floating-point flags are the tracer's own, and the thread cannot be cancelled. Passing a file
 * size limit, writing to a closed pipe or an overflow raises no signal. */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

struct guard {
    int saved_errno, cancel_state;
    unsigned float_control;
    sigset_t mask;
};

struct guard guard_begin(void);
void guard_end(const struct guard *guard);

/* Starts a thread that takes none of the program's signals. */
bool start_quiet_thread(pthread_t *thread, void *(*run)(void *), void *context);

/* Whether this thread may be running a signal handler, in which case it may have been interrupted
 * in malloc or under any lock. Async-signal-safe. */
bool may_be_in_signal_handler(void);
