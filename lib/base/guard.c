#include "base/guard.h"

#include <errno.h>
#include <link.h>
#include <time.h>

static sigset_t write_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGXFSZ);
    sigaddset(&signals, SIGPIPE);
    return signals;
}

/* Not by <fenv.h>, which needs libm and uses the x87 unit. Other processors rarely can trap. */
#ifdef __x86_64__
static unsigned mask_float_traps(void)
{
    enum { ALL_MASKED = 0x1f80 };
    unsigned before = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr(ALL_MASKED);
    return before;
}
#define restore_float_control __builtin_ia32_ldmxcsr
#else
#define mask_float_traps() 0
#define restore_float_control(control) (void)(control)
#endif

struct guard guard_begin(void)
{
    struct guard guard = {.saved_errno = errno, .float_control = mask_float_traps()};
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
    restore_float_control(guard->float_control);
    errno = guard->saved_errno;
}

/* The C library takes the program's thread-local data out of each thread's stack, and a Fortran
 * program's threadprivate arrays may leave next to nothing of the default size. */
static size_t thread_stack_bytes = 1 << 20;

static int add_thread_locals(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (int i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_TLS)
            thread_stack_bytes += object->dlpi_phdr[i].p_memsz + object->dlpi_phdr[i].p_align;
    return 0;
}

/* At load time, since a thread may be started under a lock that must not meet the loader's. */
__attribute__((constructor)) static void size_thread_stacks(void)
{
    dl_iterate_phdr(add_thread_locals, NULL);
}

bool start_quiet_thread(pthread_t *thread, void *(*run)(void *), void *context)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, thread_stack_bytes);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(thread, &attributes, run, context);
    pthread_attr_destroy(&attributes);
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
