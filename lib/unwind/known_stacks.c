#include "unwind/known_stacks.h"

#include "base/memory.h"

/* Moves the key to where the stack branches off, and returns how many words come before that. */
static size_t find_branch(const struct known_stacks *stacks, struct stack_key *key)
{
    size_t shared = 0;
    for (const struct known_stack *stack; (stack = stack_with_key(stacks, *key));) {
        const struct stack_word *word = stack->words;
        while (*word->address == word->value)
            word++;
        shared += word - stack->words + 1;
        *key = (struct stack_key){word, *word->address};
    }
    return shared;
}

bool stack_remember(struct known_stacks *stacks, struct stack_key key, const struct walk *walk,
                    struct stack_meaning meaning)
{
    size_t shared = find_branch(stacks, &key);
    size_t count = walk->word_count > shared ? walk->word_count - shared : 0;
    size_t size_words =
        (sizeof(struct known_stack) + (count + 1) * sizeof(struct stack_word)) / sizeof(uintptr_t);
    if (size_words > COUNT_OF(stacks->room) - stacks->used_words)
        return false;
    struct known_stack *stack = (struct known_stack *)(stacks->room + stacks->used_words);
    const struct known_stack **bucket = &stacks->buckets[stack_bucket(key)];
    stacks->used_words += size_words;
    *stack = (struct known_stack){key, *bucket, meaning, stack->words + count};
    if (count)
        memcpy(stack->words, walk->words + shared, count * sizeof *stack->words);
    stack->words[count] = (struct stack_word){&stack->key.value, ~key.value};
    *bucket = stack;
    return true;
}

void stacks_forget(struct known_stacks *stacks)
{
    memset(stacks->buckets, 0, sizeof stacks->buckets);
    stacks->used_words = 0;
}
