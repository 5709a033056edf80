#include "tools/view/columns.h"

#include "base/array.h"
#include "base/buffer.h"

#define NO_PATHS SIZE_MAX

static json_t *base64_of(const struct buffer *buffer)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    SCOPED char *text = allocate(buffer->size / 3 + 1, 4);
    size_t size = 0;
    unsigned bits = 0, bit_count = 0;
    for (size_t at = 0; at < buffer->size; at++) {
        bits = bits << 8 | (unsigned char)buffer->bytes[at];
        for (bit_count += 8; bit_count >= 6; bit_count -= 6)
            text[size++] = digits[bits >> (bit_count - 6) & 63];
    }
    if (bit_count)
        text[size++] = digits[bits << (6 - bit_count) & 63];
    while (size % 4)
        text[size++] = '=';
    return json_stringn_nocheck(text, size);
}

static void put_repeats(struct buffer *packed, uint64_t repeats)
{
    if (repeats) {
        buffer_put_number(packed, 0);
        buffer_put_number(packed, repeats);
    }
}

struct rows {
    const char *bytes;
    size_t count, size, path_offset;
};

static uint64_t member(const struct rows *rows, size_t row, size_t offset)
{
    uint64_t value;
    memcpy(&value, rows->bytes + row * rows->size + offset, sizeof value);
    return value;
}

static json_t *pack_column(const struct rows *rows, size_t offset)
{
    struct buffer packed = {0};
    ARRAY(uint64_t) previous = {0};
    uint64_t repeats = 0;
    for (size_t row = 0; row < rows->count; row++) {
        uint64_t path = rows->path_offset == NO_PATHS ? 0 : member(rows, row, rows->path_offset);
        while (previous.count <= path)
            *ARRAY_PUSH(&previous) = 0;
        uint64_t step = member(rows, row, offset) - previous.items[path];
        if (!step) {
            repeats++;
            continue;
        }
        put_repeats(&packed, repeats);
        buffer_put_number(&packed, step >> 63 ? ~(step << 1) : step << 1);
        previous.items[path] += step;
        repeats = 0;
    }
    put_repeats(&packed, repeats);
    json_t *text = base64_of(&packed);
    buffer_free(&packed);
    ARRAY_FREE(&previous);
    return text;
}

static json_t *pack_columns(struct rows rows, const struct packed_column *columns)
{
    json_t *packed = json_object();
    for (const struct packed_column *column = columns; column->name; column++)
        json_object_set_new(packed, column->name, pack_column(&rows, column->offset));
    return packed;
}

json_t *pack_table(const void *rows, size_t count, size_t row_size,
                   const struct packed_column *columns)
{
    return json_pack("{sI so}", "rows", (json_int_t)count, "columns",
                     pack_columns((struct rows){rows, count, row_size, NO_PATHS}, columns));
}

void pack_by_path(json_t *table, const void *rows, size_t count, size_t row_size,
                  const struct packed_column *columns, size_t path_offset)
{
    json_object_set_new(table, "byPath",
                        pack_columns((struct rows){rows, count, row_size, path_offset}, columns));
}
