/* The records are cut into columns of 32 bits. A block holds its first record whole, and then for
 * each column the differences from record to record, in as many bytes as the largest needs. */
#include "lists/blocks.h"

#include "base/array.h"

#include <endian.h>

enum { WORD = sizeof(uint32_t), MAX_COLUMNS = MAX_RECORD_BYTES / WORD, LANES = 4 };

typedef uint32_t four_words __attribute__((vector_size(LANES * WORD)));

struct packed_block {
    uint32_t size, count; /* the size includes these two */
    /* A record, each column's width, the differences, and room to move the last as a word. */
    char bytes[MAX_COLUMNS + BLOCK_RECORDS * MAX_RECORD_BYTES + WORD];
};

/* Makes small negative numbers small. It serves a word, or four. */
#define ZIGZAG(difference) ((difference) << 1 ^ -((difference) >> 31))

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
        for (size_t i = 1; i < count; i++, before = now) {
            memcpy(&now, next += record_size, sizeof now);
            bits |= ZIGZAG(now - before);
        }
        for (int lane = 0; lane < LANES; lane++)
            widths[column + lane] = (char)(bits[lane] ? WORD - __builtin_clz(bits[lane]) / 8 : 0);
    }
}

void block_append(struct scratch_space *space, const void *records, size_t count,
                  size_t record_size)
{
    struct packed_block block;
    char *widths = mempcpy(block.bytes, records, record_size), *out = widths + record_size / WORD;
    find_widths(records, count, record_size, widths);
    for (size_t column = 0; column < record_size / WORD; column++) {
        const char *next = (const char *)records + column * WORD;
        size_t width = (unsigned char)widths[column];
        uint32_t before = word_at(next), now;
        for (size_t left = width ? count - 1 : 0; left; left--, before = now, out += width) {
            now = word_at(next += record_size);
            memcpy(out, &(uint32_t){htole32(ZIGZAG(now - before))}, WORD);
        }
    }
    block.size = out - (char *)&block;
    block.count = count;
    scratch_append(space, &block, block.size);
}

/* One read takes most blocks whole. */
static void fetch(const struct scratch_space *space, uint64_t offset, struct packed_block *block,
                  size_t record_size)
{
    size_t guess = BLOCK_RECORDS * record_size / 4;
    LOWER(guess, space->size - offset);
    scratch_read(space, offset, block, guess);
    if (block->size > guess)
        scratch_read(space, offset + guess, (char *)block + guess, block->size - guess);
}

size_t block_read(const struct scratch_space *space, uint64_t *offset, void *records,
                  size_t record_size)
{
    struct packed_block block;
    fetch(space, *offset, &block, record_size);
    *offset += block.size;
    size_t size = block.count * record_size;
    memcpy(records, block.bytes, record_size);
    for (size_t filled = record_size; filled < size; filled *= 2)
        memcpy((char *)records + filled, records, filled < size - filled ? filled : size - filled);
    const char *widths = block.bytes + record_size, *in = widths + record_size / WORD;
    for (size_t column = 0; column < record_size / WORD; column++) {
        char *next = (char *)records + column * WORD;
        size_t width = (unsigned char)widths[column];
        uint32_t now = word_at(next), mask = (UINT64_C(1) << 8 * width) - 1;
        for (size_t left = width ? block.count - 1 : 0; left; left--, in += width) {
            uint32_t zigzag = le32toh(word_at(in)) & mask;
            now += zigzag >> 1 ^ -(zigzag & 1);
            memcpy(next += record_size, &now, WORD);
        }
    }
    return block.count;
}
