#include "base/guard.h"

#include <errno.h>
#include <time.h>

static sigset_t write_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGXFSZ);
    sigaddset(&signals, SIGPIPE);
    return signals;
}

struct guard guard_begin(void)
{
    struct guard guard = {.saved_errno = errno};
    sigset_t signals = write_signals();
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &guard.cancel_state);
    pthread_sigmask(SIG_BLOCK, &signals, &guard.mask);
    return guard;
}

void guard_end(const struct guard *guard)
{
    /* One that the program had blocked itself may be its own, and stays pending. */
    sigset_t ours = write_signals();
    if (sigismember(&guard->mask, SIGXFSZ))
        sigdelset(&ours, SIGXFSZ);
    if (sigismember(&guard->mask, SIGPIPE))
        sigdelset(&ours, SIGPIPE);
    while (sigtimedwait(&ours, NULL, &(struct timespec){0}) > 0)
        continue;
    pthread_sigmask(SIG_SETMASK, &guard->mask, NULL);
    pthread_setcancelstate(guard->cancel_state, NULL);
    errno = guard->saved_errno;
}

bool start_quiet_thread(pthread_t *thread, void *(*run)(void *), void *context)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(thread, NULL, run, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return !failure;
}

/* A signal is blocked while its handler runs, unless the handler was installed with SA_NODEFER. */
bool may_be_in_signal_handler(void)
{
    sigset_t blocked;
    pthread_sigmask(SIG_SETMASK, NULL, &blocked);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigismember(&blocked, number) == 1 ||
            (sigaction(number, NULL, &action) == 0 && (action.sa_flags & SA_NODEFER)))
            return true;
    }
    return false;
}
