/* A stable pass for each digit that varies, from the key's last word to its first. */
#include "sorting/radix.h"

enum { DIGIT_BITS = 11, DIGIT_MASK = (1 << DIGIT_BITS) - 1 };

/* Returns the bits in which the words differ, or 0 if they are in order already. */
static uint64_t load_words(const char *words, struct sort_item *items, size_t count)
{
    uint64_t before = 0, varying = 0;
    bool is_sorted = true;
    for (size_t i = 0; i < count; i++) {
        uint64_t word = *(const uint64_t *)(words + items[i].offset) ^ UINT64_C(1) << 63;
        items[i].word = word;
        is_sorted &= word >= before;
        varying |= word ^ items[0].word;
        before = word;
    }
    return is_sorted ? 0 : varying;
}

static void sort_by_digit(const struct sort_item *from, struct sort_item *to, size_t count,
                          int shift)
{
    uint32_t places[DIGIT_MASK + 1] = {0};
    for (size_t i = 0; i < count; i++)
        places[from[i].word >> shift & DIGIT_MASK]++;
    for (uint32_t digit = 0, total = 0; digit <= DIGIT_MASK; digit++) {
        total += places[digit];
        places[digit] = total - places[digit];
    }
    for (size_t i = 0; i < count; i++)
        to[places[from[i].word >> shift & DIGIT_MASK]++] = from[i];
}

bool are_in_order(const char *records, size_t count, struct record_shape shape)
{
    for (size_t i = 1; i < count; i++, records += shape.size)
        if (key_precedes(records + shape.size, records, shape.key_words))
            return false;
    return true;
}

struct sort_item *sort_records(const char *records, size_t count, struct record_shape shape)
{
    struct sort_item *items = reallocate(NULL, count, sizeof *items);
    struct sort_item *spare = reallocate(NULL, count, sizeof *items);
    bool is_sorted = are_in_order(records, count, shape);
    for (size_t i = 0; i < count; i++)
        items[i].offset = i * shape.size;
    for (uint32_t word = shape.key_words; !is_sorted && word--;)
        for (uint64_t varying = load_words(records + word * sizeof(int64_t), items, count);
             varying;) {
            int shift = __builtin_ctzll(varying);
            varying &= ~((uint64_t)DIGIT_MASK << shift);
            struct sort_item *sorted = spare;
            sort_by_digit(items, sorted, count, shift);
            spare = items;
            items = sorted;
        }
    free(spare);
    return items;
}
