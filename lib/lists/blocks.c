/* The records are cut into columns of 32 bits. A block holds its first record whole, and then for
 * each column the differences from record to record, in as many bytes as the largest needs. */
#include "lists/blocks.h"

#include "base/array.h"

#include <endian.h>

enum { WORD = sizeof(uint32_t), MAX_COLUMNS = MAX_RECORD_BYTES / WORD, LANES = 4 };

typedef uint32_t four_words __attribute__((vector_size(LANES * WORD)));

struct packed_block {
    uint32_t size, count; /* the size includes these two */
    /* A record, each column's width, the differences, and the head of the next block. */
    char bytes[MAX_COLUMNS + BLOCK_RECORDS * MAX_RECORD_BYTES + 2 * WORD];
};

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

struct block_place block_append(struct scratch_space *space, const void *records, size_t count,
                                size_t record_size)
{
    struct packed_block block;
    char *widths = mempcpy(block.bytes, records, record_size), *out = widths + record_size / WORD;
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
    block.size = out - (char *)&block;
    block.count = count;
    scratch_append(space, &block, block.size);
    return (struct block_place){space->size - block.size, block.size};
}

struct block_place block_at(const struct scratch_space *space, uint64_t offset)
{
    uint32_t size;
    scratch_read(space, offset, &size, sizeof size);
    return (struct block_place){offset, size};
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

size_t block_read(const struct scratch_space *space, struct block_place *place, void *records,
                  size_t record_size)
{
    struct packed_block block;
    size_t head_size = offsetof(struct packed_block, bytes);
    bool is_last = place->offset + place->size == space->size;
    scratch_read(space, place->offset, &block, place->size + (is_last ? 0 : head_size));
    place->offset += place->size;
    place->size = is_last ? 0 : word_at((char *)&block + place->size);
    size_t size = block.count * record_size;
    memcpy(records, block.bytes, record_size);
    for (size_t filled = record_size; filled < size; filled *= 2)
        memcpy((char *)records + filled, records, filled < size - filled ? filled : size - filled);
    const char *widths = block.bytes + record_size, *in = widths + record_size / WORD;
    for (size_t column = 0; column < record_size / WORD; column++) {
        char *first = (char *)records + column * WORD;
        size_t width = (unsigned char)widths[column];
        /* The usual widths get loops of their own, without a shift by a variable. */
        if (width == 1)
            unpack_column(in, 1, block.count, first, record_size);
        else if (width == 2)
            unpack_column(in, 2, block.count, first, record_size);
        else if (width)
            unpack_column(in, width, block.count, first, record_size);
        in += width * (block.count - 1);
    }
    return block.count;
}
