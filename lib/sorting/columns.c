/* The records are cut into columns of 32 bits. A block holds its first record whole, and then for
 * each column the differences from record to record, in as many bytes as the largest needs. */
#include "sorting/columns.h"

#include "base/array.h"

#include <endian.h>

enum { WORD = sizeof(uint32_t), LANES = 4 };

typedef uint32_t four_words __attribute__((vector_size(LANES * WORD)));

static uint32_t word_at(const char *bytes)
{
    uint32_t word;
    memcpy(&word, bytes, WORD);
    return word;
}

static void find_widths(const char *records, size_t count, size_t record_size, char *widths)
{
    for (size_t column = 0; column < record_size / WORD; column += LANES) {
        LOWER(column, record_size / WORD - LANES);
        const char *next = records + column * WORD;
        four_words before, now, bits = {0};
        memcpy(&before, next, sizeof before);
#pragma GCC unroll 4
        for (size_t i = 1; i < count; i++, before = now) {
            memcpy(&now, next += record_size, sizeof now);
            /* The bits of a signed difference, with one for the sign. */
            four_words difference = now - before;
            bits |= difference << 1 ^ -(difference >> 31);
        }
        for (int lane = 0; lane < LANES; lane++)
            widths[column + lane] = (char)(bits[lane] ? WORD - __builtin_clz(bits[lane]) / 8 : 0);
    }
}

void pack_columns(struct packed_block *block, const void *records, size_t count, size_t record_size)
{
    char *widths = mempcpy(block->bytes, records, record_size), *out = widths + record_size / WORD;
    find_widths(records, count, record_size, widths);
    for (size_t column = 0; column < record_size / WORD; column++) {
        const char *next = (const char *)records + column * WORD;
        size_t width = (unsigned char)widths[column];
        uint32_t before = word_at(next), now;
#pragma GCC unroll 4
        for (size_t left = width ? count - 1 : 0; left; left--, before = now, out += width) {
            now = word_at(next += record_size);
            memcpy(out, &(uint32_t){htole32(now - before)}, WORD);
        }
    }
    block->size = out - (char *)block;
    block->count = count;
}

static inline void unpack_column(const char *in, size_t width, size_t count, char *word,
                                 size_t record_size)
{
    uint32_t now = word_at(word), spare_bits = 8 * (WORD - width);
#pragma GCC unroll 4
    for (; --count; in += width) {
        now += (int32_t)(le32toh(word_at(in)) << spare_bits) >> spare_bits;
        memcpy(word += record_size, &now, WORD);
    }
}

void unpack_columns(const struct packed_block *block, void *records, size_t record_size)
{
    size_t size = block->count * record_size;
    memcpy(records, block->bytes, record_size);
    for (size_t filled = record_size; filled < size; filled *= 2)
        memcpy((char *)records + filled, records, filled < size - filled ? filled : size - filled);
    const char *widths = block->bytes + record_size, *in = widths + record_size / WORD;
    for (size_t column = 0; column < record_size / WORD; column++) {
        char *first = (char *)records + column * WORD;
        size_t width = (unsigned char)widths[column];
        /* The usual widths get loops of their own, without a shift by a variable. */
        if (width == 1)
            unpack_column(in, 1, block->count, first, record_size);
        else if (width == 2)
            unpack_column(in, 2, block->count, first, record_size);
        else if (width)
            unpack_column(in, width, block->count, first, record_size);
        in += width * (block->count - 1);
    }
}
