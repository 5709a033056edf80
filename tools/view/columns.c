#include "tools/view/columns.h"

#include "base/array.h"
#include "base/buffer.h"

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

struct column_packer {
    const struct packed_column *column;
    struct buffer packed;
    ARRAY(uint64_t) previous; /* by path */
    uint64_t repeats;
};

typedef ARRAY(struct column_packer) column_packers;

static uint64_t member(const void *row, size_t offset)
{
    uint64_t value;
    memcpy(&value, (const char *)row + offset, sizeof value);
    return value;
}

static column_packers start_packers(const struct packed_column *columns)
{
    column_packers packers = {0};
    for (const struct packed_column *column = columns; column && column->name; column++)
        ARRAY_PUSH(&packers)->column = column;
    return packers;
}

static void pack_row(column_packers *packers, const void *row, uint64_t path)
{
    ARRAY_EACH (packer, packers) {
        while (packer->previous.count <= path)
            *ARRAY_PUSH(&packer->previous) = 0;
        uint64_t step = member(row, packer->column->offset) - packer->previous.items[path];
        if (!step) {
            packer->repeats++;
            continue;
        }
        put_repeats(&packer->packed, packer->repeats);
        buffer_put_number(&packer->packed, step >> 63 ? ~(step << 1) : step << 1);
        packer->previous.items[path] += step;
        packer->repeats = 0;
    }
}

static json_t *finish_packers(column_packers *packers)
{
    json_t *columns = json_object();
    ARRAY_EACH (packer, packers) {
        put_repeats(&packer->packed, packer->repeats);
        json_object_set_new(columns, packer->column->name, base64_of(&packer->packed));
        buffer_free(&packer->packed);
        ARRAY_FREE(&packer->previous);
    }
    ARRAY_FREE(packers);
    return columns;
}

json_t *pack_table(const void *rows, size_t count, size_t row_size,
                   const struct packed_column *columns)
{
    column_packers packers = start_packers(columns);
    for (size_t row = 0; row < count; row++)
        pack_row(&packers, (const char *)rows + row * row_size, 0);
    return json_pack("{sI so}", "rows", (json_int_t)count, "columns", finish_packers(&packers));
}

json_t *pack_sorted(struct sorted_list *rows, const struct packed_column *columns,
                    const struct packed_column *more_columns, size_t path_offset)
{
    column_packers packers = start_packers(columns), by_path = start_packers(more_columns);
    json_int_t count = 0;
    SORTED_EACH (void, row, rows, NULL) {
        pack_row(&packers, row, 0);
        pack_row(&by_path, row, member(row, path_offset));
        count++;
    }
    sorted_free(rows);
    return json_pack("{sI so so*}", "rows", count, "columns", finish_packers(&packers), "byPath",
                     more_columns ? finish_packers(&by_path) : NULL);
}
