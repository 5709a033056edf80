#include "base/stack.h"

#include "base/stack_switch.h"

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>

enum { PLENTY_BYTES = 256 << 10, OWN_STACK_BYTES = 1 << 20, GUARD_BYTES = 64 << 10 };

struct own_stack {
    char guard[GUARD_BYTES], bytes[OWN_STACK_BYTES];
    void (*work)(void *context);
    void *context, *sanitizer_state;
};

/* AddressSanitizer must be told of a switch, if the program was built with it. */
#define OPTIONAL __attribute__((weak, visibility("default")))
/* NOLINTBEGIN(bugprone-reserved-identifier) */
OPTIONAL void __sanitizer_start_switch_fiber(void **saved, const void *bottom, size_t size);
OPTIONAL void __sanitizer_finish_switch_fiber(void *saved, const void **bottom, size_t *size);
/* NOLINTEND(bugprone-reserved-identifier) */

static struct own_stack *spare;
static _Thread_local struct own_stack *current;

/* A garbage collector that scans the stack would be confused by a switch, so there is none without
 * need. A fibre's stack, which lies outside its thread's, is of unknown size. */
static bool has_plenty_of_room(void)
{
    static _Thread_local struct {
        void *bottom;
        size_t size;
    } known;
    pthread_attr_t attributes;
    if (!known.size && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &known.bottom, &known.size);
        pthread_attr_destroy(&attributes);
    }
    uintptr_t room = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)known.bottom;
    return room >= PLENTY_BYTES && room <= known.size;
}

static struct own_stack *take_stack(void)
{
    struct own_stack *stack = __atomic_exchange_n(&spare, NULL, __ATOMIC_ACQUIRE);
    if (stack)
        return stack;
    stack = mmap(NULL, sizeof *stack, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
    if (stack == MAP_FAILED)
        return NULL;
    mprotect(stack->guard, sizeof stack->guard, PROT_NONE);
    return stack;
}

/* One stays mapped, for the time when memory has run out. */
static void give_back(struct own_stack *stack)
{
    struct own_stack *other = __atomic_exchange_n(&spare, stack, __ATOMIC_ACQ_REL);
    if (other)
        munmap(other, sizeof *other);
}

static void run_inside(void)
{
    struct own_stack *stack = current;
    const void *bottom = NULL;
    size_t size = 0;
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(NULL, &bottom, &size);
    stack->work(stack->context);
    if (__sanitizer_start_switch_fiber)
        __sanitizer_start_switch_fiber(NULL, bottom, size);
}

static void run_on(struct own_stack *stack)
{
    if (__sanitizer_start_switch_fiber)
        __sanitizer_start_switch_fiber(&stack->sanitizer_state, stack->bytes, sizeof stack->bytes);
    call_on_stack(run_inside, stack->bytes, sizeof stack->bytes);
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(stack->sanitizer_state, NULL, NULL);
}

void with_room_on_stack(void (*work)(void *context), void *context)
{
    int saved_errno = errno;
    struct own_stack *stack = current || has_plenty_of_room() ? NULL : take_stack();
    if (stack) {
        stack->work = work;
        stack->context = context;
        run_on(current = stack);
        current = NULL;
        give_back(stack);
    } else {
        work(context);
    }
    errno = saved_errno;
}
