/* Walks and recognises random chains in each situation, and compares them with the chain's own
 * stack and with the C library's unwinder. usage: without_mpi SEED COUNT */
#include "chain.h"
#include "foreign_stack.h"
#include "unwind/known_stacks.h"

#include <execinfo.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { MOST_FRAMES = 64, STACK_BYTES = 256 << 10 };

struct found_stack {
    uintptr_t frames[MOST_FRAMES];
    int count;
    enum walk_step ending;
};

static struct known_stacks known;
static struct walk walk;
static struct chain random_chain;
static long chain_count, walks, wrong, cut;
static bool has_sound_tables;

__attribute__((noinline)) static struct found_stack *learn(struct stack_key key,
                                                           struct walk_start start)
{
    struct found_stack *found = calloc(1, sizeof *found);
    walk_begin(&walk, start, 0);
    while ((found->ending = walk_to_caller(&walk)) == WALK_GOES_ON && found->count < MOST_FRAMES)
        found->frames[found->count++] = walk.return_address - walk.was_interrupted;
    if (!stack_remember(&known, key, &walk, (struct stack_meaning){.extra = found}))
        stacks_forget(&known);
    walks++;
    return found;
}

__attribute__((noinline)) static const struct found_stack *present_stack(uintptr_t return_address)
{
    struct stack_key key = {__builtin_frame_address(0), return_address};
    const struct stack_meaning *meaning = stack_recognise(&known, key, 0);
    if (meaning)
        return meaning->extra;
    struct walk_start start;
    TAKE_START(start);
    const struct found_stack *found = learn(key, start);
    KEEP_START();
    return found;
}

/* The first two frames are this function's and the last link's. */
void chain_ends(struct chain *chain)
{
    const struct found_stack *found = present_stack((uintptr_t)__builtin_return_address(0));
    bool is_right = found->count >= chain->depth + 2;
    for (int i = 0; is_right && i < chain->depth; i++)
        is_right = found->frames[chain->depth + 1 - i] == (uintptr_t)chain->frames[i].returns_to;
    void *frames[MOST_FRAMES];
    int count = has_sound_tables ? backtrace(frames, MOST_FRAMES) : 0;
    is_right &= !count || count == found->count;
    for (int i = 1; is_right && i < count; i++)
        is_right = found->frames[i] == (uintptr_t)frames[i];
    wrong += !is_right;
    cut += found->ending != WALK_WHOLE;
}

static void run_chains(void)
{
    for (long i = 0; i < chain_count; i++)
        first_link (&random_chain)(&random_chain);
}

static void report(const char *situation)
{
    printf("%s %ld %ld %ld\n", situation, wrong, cut, walks);
    wrong = cut = walks = 0;
}

static void *in_thread(void *unused)
{
    run_chains();
    return unused;
}

static void in_handler(int number)
{
    (void)number;
    run_chains();
}

int main(int argc, char **argv)
{
    (void)argc;
    random_chain.random = atoi(argv[1]);
    chain_count = atoi(argv[2]);
    char *stack = mmap(NULL, 2 * STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
                       -1, 0),
         *top = stack + STACK_BYTES;
    has_sound_tables = true;
    run_chains();
    report("main");

    pthread_t thread;
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
    report("thread");

    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = STACK_BYTES}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = in_handler, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
    report("handler");

    has_sound_tables = false;
    static ucontext_t outside, fibre;
    getcontext(&fibre);
    fibre.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    fibre.uc_link = &outside;
    makecontext(&fibre, run_chains, 0);
    swapcontext(&outside, &fibre);
    report("fibre");

    call_untabled(run_chains);
    report("no_table");

    *(uintptr_t *)top = 0x12345678;
    call_on_stack(run_chains, top);
    report("junk_above_stack");

    mprotect(top, STACK_BYTES, PROT_NONE);
    call_on_stack(run_chains, top);
    report("nothing_above_stack");
    return 0;
}
