/* Frames of each shape. SET is the prefix of their names. */
#include "chain.h"

#include <alloca.h>

#define JOIN(a, b) a##_##b
#define PREFIXED(a, b) JOIN(a, b)
#define NAMED(name) PREFIXED(SET, name)

#define GO_ON(room)                                                                                \
    do {                                                                                           \
        chain->frames[chain->depth].function = __func__;                                           \
        chain->frames[chain->depth].line = __LINE__;                                               \
        chain->frames[chain->depth++].returns_to = __builtin_return_address(0);                    \
        __asm__ volatile("" : : "r"(room) : "memory");                                             \
        next_link(chain)(chain);                                                                   \
        chain->depth--;                                                                            \
    } while (0)

static void NAMED(bare)(struct chain *chain)
{
    GO_ON(0);
}

static void NAMED(large)(struct chain *chain)
{
    char room[96];
    GO_ON(room);
}

/* What is left in its room may look like the frames of an earlier chain. */
static void NAMED(varying)(struct chain *chain)
{
    GO_ON(alloca(16 + 16 * chain_random(chain, 16)));
}

static void NAMED(aligned)(struct chain *chain)
{
    _Alignas(64) char room[64];
    GO_ON(room);
}

static void NAMED(aligned_and_varying)(struct chain *chain)
{
    _Alignas(64) char fixed[64];
    char room[16 + 64 * chain_random(chain, 4)];
    __asm__ volatile("" : : "r"(fixed));
    GO_ON(room);
}

link_function *const NAMED(links)[LINK_KINDS] = {NAMED(bare), NAMED(large), NAMED(varying),
                                                 NAMED(aligned), NAMED(aligned_and_varying)};
