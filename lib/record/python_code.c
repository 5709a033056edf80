#include "record/python_code.h"

#include "base/buffer.h"

/* The header has two more words than an ASCII text's, and before Python 3.12 three. */
static const char *after_wide_header(const struct python *python, const char *object)
{
    size_t more_words = python->at.ascii_data > python->at.text_state + sizeof(void *) ? 3 : 2;
    return object + python->at.ascii_data + more_words * sizeof(void *);
}

struct python_text python_wide_text(const struct python *python, const char *object)
{
    unsigned state = python_text_state(python, object);
    const char *data = after_wide_header(python, object);
    if (!(state & PYTHON_TEXT_COMPACT))
        data = PYTHON_FIELD(char *, data, 0);
    size_t width = state & PYTHON_TEXT_WIDTH;
    size_t length = PYTHON_FIELD(size_t, object, python->at.object_length);
    return (struct python_text){(const unsigned char *)(data ? data : ""), width * length, width};
}

size_t python_code_fields(const struct python *python, const char *object,
                          const void *fields[MAX_CODE_FIELDS])
{
    const struct python_offsets *at = &python->at;
    const char *name = PYTHON_FIELD(char *, object, at->code_name);
    size_t count = 0;
    fields[count++] = object + at->code_first_line;
    fields[count++] = object + at->code_lines;
    fields[count++] = PYTHON_FIELD(char *, object, at->code_lines) + at->object_length;
    fields[count++] = object + at->code_name;
    fields[count++] = name + at->object_length;
    if (at->text_state)
        fields[count++] = name + at->text_state;
    if (at->text_state && !(python_text_state(python, name) & PYTHON_TEXT_COMPACT))
        fields[count++] = after_wide_header(python, name);
    return count;
}

static uint32_t character_at(const unsigned char *bytes, size_t width)
{
    return width == 4 ? *(const uint32_t *)bytes : width == 2 ? *(const uint16_t *)bytes : *bytes;
}

char *python_encode(struct python_text text)
{
    char *encoded = allocate(2 * text.size_bytes + 1, 1), *next = encoded;
    for (size_t i = 0; i < text.size_bytes; i += text.width ? text.width : 1) {
        uint32_t character = character_at(text.bytes + i, text.width);
        /* Python keeps a byte of a file name that it cannot decode as U+DC80 to U+DCFF. */
        if (!text.width || character < 0x80 || (character >= 0xdc80 && character <= 0xdcff)) {
            *next++ = (char)character;
            continue;
        }
        int following = character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
        *next++ = (char)(0xff80 >> following | character >> 6 * following);
        while (following--)
            *next++ = (char)(0x80 | (character >> 6 * following & 0x3f));
    }
    return encoded;
}

static unsigned next_byte(struct cursor *table)
{
    unsigned char byte;
    cursor_read(table, &byte, 1);
    return byte;
}

/* Up to 3.9, each pair of bytes says how far the address and then the line advance. */
static int line_by_starts(struct cursor *table, int line, int address, bool may_go_back)
{
    while (table->left && (address -= (int)next_byte(table)) >= 0) {
        unsigned step = next_byte(table);
        line += may_go_back ? (int8_t)step : (int)step;
    }
    return line;
}

/* In 3.10, each pair is the size of a range and the step to its line. */
static int line_by_ranges(struct cursor *table, int line, int address)
{
    while (table->left) {
        address -= (int)next_byte(table);
        int step = (int)(next_byte(table) ^ 0x80) - 0x80;
        bool has_line = step != INT8_MIN;
        line += has_line ? step : 0;
        if (address < 0)
            return has_line ? line : 0;
    }
    return 0;
}

/* Six bits a byte, lowest first. The lowest bit of all is the sign. */
static int signed_number(struct cursor *table)
{
    uint32_t number = 0, byte = 64;
    for (unsigned shift = 0; byte & 64 && shift < 32; shift += 6)
        number |= ((byte = next_byte(table)) & 63) << shift;
    return number & 1 ? -(int)(number >> 1) : (int)(number >> 1);
}

/* Since 3.11, an entry begins with the bits 1, four for its form, and three for its length less 1.
 * Its other bytes are below 128. */
static int line_by_locations(struct cursor *table, uint32_t line, int instruction)
{
    enum { SAME_LINE = 10, NO_COLUMNS = 13, LONG_FORM = 14, NO_LOCATION = 15 };
    while (table->left) {
        unsigned head = next_byte(table), form = head >> 3 & 15;
        if (head < 128)
            continue;
        if (form == NO_COLUMNS || form == LONG_FORM)
            line += signed_number(table);
        else if (form > SAME_LINE && form < NO_COLUMNS)
            line += form - SAME_LINE;
        if ((instruction -= (int)(head & 7) + 1) < 0)
            return form == NO_LOCATION ? 0 : (int)line;
    }
    return 0;
}

int python_line(const struct python *python, const struct python_code *code, int instruction,
                size_t *used_bytes)
{
    struct cursor table = cursor_on(code->lines.bytes, code->lines.size_bytes);
    enum python_line_format format = python->line_format;
    int first = code->first_line;
    int line = format == LINES_3_11 ? line_by_locations(&table, first, instruction)
               : format == LINES_3_10
                   ? line_by_ranges(&table, first, 2 * instruction)
                   : line_by_starts(&table, first, instruction, format == LINES_3_6);
    *used_bytes = code->lines.size_bytes - table.left;
    return line > 0 ? line : first;
}
