/* Fields of fixed size in the DWARF sections that libdwarf misreads, in this machine's byte order.
 */
#pragma once

#include "base/buffer.h"

static inline void skip(struct cursor *cursor, uint64_t size)
{
    if (size > cursor->left)
        cursor_fail(cursor);
    else if (size)
        *cursor = cursor_on(cursor->next + size, cursor->left - size);
}

static inline uint8_t take_byte(struct cursor *cursor)
{
    uint8_t byte;
    cursor_read(cursor, &byte, sizeof byte);
    return byte;
}

/* Of 8 bytes if wide, and else of 4. */
static inline uint64_t take_word(struct cursor *cursor, bool wide)
{
    uint32_t narrow_word = 0;
    uint64_t wide_word = 0;
    cursor_read(cursor, wide ? (void *)&wide_word : &narrow_word, wide ? 8 : 4);
    return wide ? wide_word : narrow_word;
}
