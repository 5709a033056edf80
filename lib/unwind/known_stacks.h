/* Recognises a stack that one thread has walked before, by comparing the words that the walk read.
 *
 * Stacks form a tree. A root is found by the frame where the walk starts and a return address.
 * Where a word differs, the comparison goes on in the branch for the value that was found:
 *
 *     root:    norm+17, advect+26, main+40
 *     branch:           react+33,  main+41    (for the second word)
 *
 * So each word is compared once, from the inside out, and only if all before it were as expected.
 * Words further out may not even be mapped, on a fibre's stack. */
#pragma once

#include "base/hash.h"
#include "unwind/walk.h"

enum { STACK_BUCKET_BITS = 13, KNOWN_STACKS_BYTES = 8 << 20 };

/* What the user of the tree keeps with a stack. */
struct stack_meaning {
    uint64_t site;
    void *extra;
    unsigned traits;
};

/* A root's frame and return address, or the word where a branch leaves and the value there. */
struct stack_key {
    const void *place;
    uintptr_t value;
};

struct known_stack {
    struct stack_key key;
    const struct known_stack *next; /* in its bucket */
    struct stack_meaning meaning;
    const struct stack_word *end; /* the last word, which always differs */
    struct stack_word words[];
};

/* All zeros is an empty one. It is large, but only the part in use is touched. */
struct known_stacks {
    const struct known_stack *buckets[1 << STACK_BUCKET_BITS];
    size_t used_words;
    uintptr_t room[KNOWN_STACKS_BYTES / sizeof(uintptr_t)];
};

static inline size_t stack_bucket(struct stack_key key)
{
    return ((uintptr_t)key.place + (key.value << 16)) * HASH_MULTIPLIER >> (64 - STACK_BUCKET_BITS);
}

static inline const struct known_stack *stack_with_key(const struct known_stacks *stacks,
                                                       struct stack_key key)
{
    const struct known_stack *stack = stacks->buckets[stack_bucket(key)];
    while (stack && (stack->key.place != key.place || stack->key.value != key.value))
        stack = stack->next;
    return stack;
}

/* NULL if the stack is new, or if the search meets one with any of the `refused` traits. */
static inline const struct stack_meaning *stack_recognise(const struct known_stacks *stacks,
                                                          struct stack_key key, unsigned refused)
{
    for (;;) {
        const struct known_stack *stack = stack_with_key(stacks, key);
        if (!stack || (stack->meaning.traits & refused))
            return NULL;
        const struct stack_word *word = stack->words;
#pragma GCC unroll 4
        while (*word->address == word->value)
            word++;
        if (word == stack->end)
            return &stack->meaning;
        key = (struct stack_key){word, *word->address};
    }
}

/* For a stack that was not recognised. Returns false if there is no room. A search that this
 * interrupts, in a signal handler, may go on. */
bool stack_remember(struct known_stacks *stacks, struct stack_key key, const struct walk *walk,
                    struct stack_meaning meaning);
void stacks_forget(struct known_stacks *stacks);
