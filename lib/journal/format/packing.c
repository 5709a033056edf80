#include "journal/format/packing.h"

#include "base/hash.h"
#include "base/hints.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a word is cut to its first bytes");

/* An earlier slot, and how far its head had moved: ids advance. */
struct prediction {
    uint64_t head, a, b, head_step;
};

enum { PREDICTIONS = UINT8_MAX + 1 };

/* Two control bytes make up nearly all of a tight loop, so they have short cuts. The first is for a
 * slot that the next prediction gives exactly, and the second for a call with new times. */
enum { AS_PREDICTED = 0, SHORT_CALL = 3 << 2 | 3 << 5, SHORT_WORD_MASK = 0xffffff };

static unsigned significant_bytes(uint64_t word)
{
    return ((63 ^ __builtin_clzll(word | 1)) >> 3) + (word != 0);
}

static __attribute__((noinline)) unsigned char *put_any(unsigned char *next, uint8_t index,
                                                        struct slot missed)
{
    static const unsigned char head_codes[] = {0, 1, 1, 1, 1, 2, 2, 3, 3},
                               word_codes[] = {0, 1, 2, 3, 4, 5, 6, 7, 7};
    unsigned control = head_codes[significant_bytes(missed.head)] |
                       word_codes[significant_bytes(missed.a)] << 2 |
                       word_codes[significant_bytes(missed.b)] << 5;
    *next++ = control;
    *next++ = index;
    memcpy(next, &missed.head, sizeof missed.head);
    memcpy(next += packed_head_bytes(control), &missed.a, sizeof missed.a);
    memcpy(next += packed_word_bytes(control >> 2), &missed.b, sizeof missed.b);
    return next + packed_word_bytes(control >> 5);
}

size_t pack_slots(const struct slot *slots, size_t count, unsigned char *packed)
{
    struct prediction predictions[PREDICTIONS] = {0};
    unsigned char *next = packed;
    uint8_t index = 0;
    for (const struct slot *slot = slots; slot < slots + count; slot++) {
        uint64_t head = slot->head, a = slot->a, b = slot->b;
        enum slot_kind kind = slot_kind(slot);
        /* A site has a row of predictions: one for its call, and then those of the parts. Paths are
         * numbered in order, and this hash sets such numbers furthest apart. */
        index = kind <= SLOT_MARKER ? event_site(slot) * HASH_MULTIPLIER >> 56 : index + 1U;
        struct prediction *prediction = &predictions[index];
        uint64_t step = head - prediction->head;
        struct slot missed = {step ^ prediction->head_step, a ^ prediction->a, b ^ prediction->b};
        *prediction = (struct prediction){head, a, b, step};
        /* Times that happen to repeat are stored too, or no branch predictor could follow. */
        if (kind > SLOT_RECEIVED && !(missed.head | missed.a | missed.b)) {
            *next++ = AS_PREDICTED;
        } else if (LIKELY(!missed.head && (missed.a | missed.b) <= SHORT_WORD_MASK)) {
            uint64_t whole = SHORT_CALL | (uint64_t)index << 8 | missed.a << 16 | missed.b << 40;
            memcpy(next, &whole, sizeof whole);
            next += sizeof whole;
        } else {
            next = put_any(next, index, missed);
        }
    }
    return next - packed;
}

bool unpack_slots(const unsigned char *packed, size_t size, struct slot *slots, size_t count)
{
    struct prediction predictions[PREDICTIONS] = {0};
    const unsigned char *next = packed;
    uint8_t index = 0;
    for (struct slot *slot = slots; slot < slots + count; slot++) {
        if (next >= packed + size)
            return false;
        uint64_t whole;
        memcpy(&whole, next, sizeof whole);
        uint8_t control = whole;
        struct prediction *prediction;
        if (control == AS_PREDICTED) {
            prediction = &predictions[++index];
            next++;
        } else if (LIKELY(control == SHORT_CALL)) {
            prediction = &predictions[index = whole >> 8];
            prediction->a ^= whole >> 16 & SHORT_WORD_MASK;
            prediction->b ^= whole >> 40;
            next += sizeof whole;
        } else {
            prediction = &predictions[index = whole >> 8];
            next += 2;
            struct slot missed = take_packed_words(&next, control);
            prediction->head_step ^= missed.head;
            prediction->a ^= missed.a;
            prediction->b ^= missed.b;
        }
        prediction->head += prediction->head_step;
        *slot = (struct slot){prediction->head, prediction->a, prediction->b};
    }
    return next == packed + size;
}
