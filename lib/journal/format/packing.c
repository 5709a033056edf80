#include "journal/format/packing.h"

#include "base/hash.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a word is cut to its first bytes");

enum { CONTEXT_BITS = 7 };

/* A slot's head and a, so that one instruction serves both. */
typedef uint64_t word_pair __attribute__((vector_size(16)));

/* The last slot in a context, and how far its first two words had moved: ids and times advance. */
struct prediction {
    word_pair last, step;
    uint64_t last_b;
    uint64_t next_context, next_index; /* for unpacking: what followed the last slot */
} __attribute__((aligned(64)));

static struct prediction *prediction_in(struct prediction *predictions, uint64_t context)
{
    return &predictions[context * HASH_MULTIPLIER >> (64 - CONTEXT_BITS)];
}

/* The context is the last event's head, plus how many slots have followed it. */
static uint64_t context_after(uint64_t context, const struct slot *slot)
{
    return slot_is(slot, KIND_EVENT | KIND_BOUNDARY | KIND_PADDING) ? slot->head : context + 1;
}

/* A control byte has a code for each word: 2 bits for head, then 3 each for a and b. */
static const unsigned char head_sizes[] = {0, 4, 6, 8}, word_sizes[] = {0, 1, 2, 3, 4, 5, 6, 8};

/* The control byte and size of a call in a tight loop, whose two times differ in 3 bytes at most.
 * Where speed matters nearly every slot is this or all zeros, and no branch predictor can tell
 * which, so the two share a short cut. */
enum { SHORT_CALL = 3 << 2 | 3 << 5, SHORT_CALL_BYTES = 6 };

static unsigned significant_bytes(uint64_t word)
{
    return ((63 ^ __builtin_clzll(word | 1)) >> 3) + (word != 0);
}

static __attribute__((noinline)) unsigned char *put_any(unsigned char *next, uint64_t head,
                                                        uint64_t a, uint64_t b)
{
    static const unsigned char head_codes[] = {0, 1, 1, 1, 1, 2, 2, 3, 3},
                               word_codes[] = {0, 1, 2, 3, 4, 5, 6, 7, 7};
    unsigned head_code = head_codes[significant_bytes(head)];
    unsigned a_code = word_codes[significant_bytes(a)], b_code = word_codes[significant_bytes(b)];
    *next++ = head_code | a_code << 2 | b_code << 5;
    memcpy(next, &head, sizeof head);
    memcpy(next += head_sizes[head_code], &a, sizeof a);
    memcpy(next += word_sizes[a_code], &b, sizeof b);
    return next + word_sizes[b_code];
}

size_t pack_slots(const struct slot *slots, size_t count, unsigned char *packed)
{
    struct prediction predictions[1 << CONTEXT_BITS] = {0};
    unsigned char *next = packed;
    uint64_t context = 0;
    /* Carried from slot to slot, or else gcc works its address out twice. */
    struct prediction *prediction = prediction_in(predictions, context);
    for (const struct slot *slot = slots; slot < slots + count; slot++) {
        word_pair words;
        memcpy(&words, slot, sizeof words);
        word_pair step = words - prediction->last, missed = step ^ prediction->step;
        uint64_t head = missed[0], a = missed[1], b = slot->b ^ prediction->last_b;
        prediction->last = words;
        prediction->step = step;
        prediction->last_b = slot->b;
        context = context_after(context, slot);
        prediction = prediction_in(predictions, context);
        if (!(head | (a | b) >> 24)) {
            uint64_t differs = -(uint64_t)((a | b) != 0),
                     whole = (SHORT_CALL & differs) | a << 8 | b << 32;
            memcpy(next, &whole, sizeof whole);
            next += 1 + (SHORT_CALL_BYTES & differs);
        } else {
            next = put_any(next, head, a, b);
        }
    }
    return next - packed;
}

static uint64_t take_word(const unsigned char **next, unsigned size)
{
    static const uint64_t masks[] = {
        0, 0xff, 0xffff, 0xffffff, 0xffffffff, 0xffffffffff, 0xffffffffffff, 0, UINT64_MAX};
    uint64_t word;
    memcpy(&word, *next, sizeof word);
    *next += size;
    return word & masks[size];
}

bool unpack_slots(const unsigned char *packed, size_t size, struct slot *slots, size_t count)
{
    struct prediction predictions[1 << CONTEXT_BITS] = {0};
    const unsigned char *next = packed;
    uint64_t context = 0;
    struct prediction *prediction = prediction_in(predictions, context);
    for (struct slot *slot = slots; slot < slots + count; slot++) {
        if (next >= packed + size)
            return false;
        unsigned control = *next++;
        uint64_t differs = -(uint64_t)(control != 0), both;
        if (control == (SHORT_CALL & differs)) {
            memcpy(&both, next, sizeof both);
            next += SHORT_CALL_BYTES & differs;
            prediction->step ^= (word_pair){0, both & differs & 0xffffff};
            prediction->last_b ^= (both & differs) >> 24 & 0xffffff;
        } else {
            uint64_t head = take_word(&next, head_sizes[control & 3]);
            prediction->step ^= (word_pair){head, take_word(&next, word_sizes[control >> 2 & 7])};
            prediction->last_b ^= take_word(&next, word_sizes[control >> 5]);
        }
        prediction->last += prediction->step;
        *slot = (struct slot){prediction->last[0], prediction->last[1], prediction->last_b};
        context = context_after(context, slot);
        /* The processor guesses this branch, and so goes on before the context is known. */
        if (__builtin_expect(context != prediction->next_context, 0)) {
            prediction->next_context = context;
            prediction->next_index = prediction_in(predictions, context) - predictions;
        }
        prediction = &predictions[prediction->next_index];
    }
    return next == packed + size;
}
