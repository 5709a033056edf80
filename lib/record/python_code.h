/* Reads a Python code object. Its fields never change, so no lock is needed while it lives. */
#pragma once

#include "record/python_layout.h"

#define PYTHON_FIELD(type, object, offset) (*(type const *)((object) + (offset)))

/* The contents of a str or bytes object. */
struct python_text {
    const unsigned char *bytes;
    size_t size_bytes;
    size_t width; /* bytes for each character, or 0 if it needs no encoding */
};

struct python_code {
    struct python_text file, name, lines;
    int first_line;
};

static inline struct python_text python_bytes(const struct python *python, const char *object)
{
    return (struct python_text){(const unsigned char *)object + python->at.bytes_data,
                                PYTHON_FIELD(size_t, object, python->at.object_length), 0};
}

/* For any str but a compact one in ASCII. */
struct python_text python_wide_text(const struct python *python, const char *object);

enum { PYTHON_TEXT_WIDTH = 7, PYTHON_TEXT_COMPACT = 8, PYTHON_TEXT_ASCII = 16 };

static inline unsigned python_text_state(const struct python *python, const char *object)
{
    return PYTHON_FIELD(uint32_t, object, python->at.text_state) >> python->text_kind_shift;
}

static inline struct python_text python_str(const struct python *python, const char *object)
{
    if (!python->at.text_state)
        return python_bytes(python, object);
    if (~python_text_state(python, object) & (PYTHON_TEXT_COMPACT | PYTHON_TEXT_ASCII))
        return python_wide_text(python, object);
    return (struct python_text){(const unsigned char *)object + python->at.ascii_data,
                                PYTHON_FIELD(size_t, object, python->at.object_length), 0};
}

/* The result points into the object. */
static inline struct python_code python_code_at(const struct python *python, const char *object)
{
    const struct python_offsets *at = &python->at;
    return (struct python_code){
        .file = python_str(python, PYTHON_FIELD(char *, object, at->code_file)),
        .name = python_str(python, PYTHON_FIELD(char *, object, at->code_name)),
        .lines = python_bytes(python, PYTHON_FIELD(char *, object, at->code_lines)),
        .first_line = PYTHON_FIELD(int, object, at->code_first_line)};
}

enum { MAX_CODE_FIELDS = 7 };

/* The addresses of the fields from which the first line, and the place and size of the name and of
 * the line table, follow. Each lies in the code or in an object that an earlier one leads to.
 * Returns their number. */
size_t python_code_fields(const struct python *python, const char *object,
                          const void *fields[MAX_CODE_FIELDS]);

/* In UTF-8. The caller frees it. */
char *python_encode(struct python_text text);

/* The line of an instruction, which is counted as the version's frames count it. One without a
 * line gets the code's first. *used_bytes is how much of the line table decided that. */
int python_line(const struct python *python, const struct python_code *code, int instruction,
                size_t *used_bytes);
