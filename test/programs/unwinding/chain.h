/* Random chains of calls, which keep a stack of their own to compare with. */
#pragma once

#include <stdint.h>

enum { LINK_KINDS = 5, LONGEST_CHAIN = 12 };

struct chain {
    uint64_t random;
    int wanted, depth;
    struct {
        const char *function;
        int line;
        void *returns_to;
    } frames[LONGEST_CHAIN];
};

typedef void link_function(struct chain *chain);

/* links.c is compiled once for each of these, with other options. */
extern link_function *const plain_links[], *const fast_links[], *const small_links[],
                                                                    *const framed_links[];

/* The test's own: what a chain ends in. */
link_function chain_ends;

static inline unsigned chain_random(struct chain *chain, unsigned limit)
{
    chain->random = chain->random * 6364136223846793005U + 1442695040888963407U;
    return (chain->random >> 33) % limit;
}

static inline link_function *next_link(struct chain *chain)
{
    link_function *const *const sets[] = {plain_links, fast_links, small_links, framed_links};
    if (chain->depth == chain->wanted)
        return chain_ends;
    link_function *const *set = sets[chain_random(chain, 4)];
    return set[chain_random(chain, LINK_KINDS)];
}

/* Most are short, so that they recur and lie on each other's remains. */
static inline link_function *first_link(struct chain *chain)
{
    chain->wanted = 1 + chain_random(chain, chain_random(chain, 8) ? 3 : LONGEST_CHAIN);
    return next_link(chain);
}
