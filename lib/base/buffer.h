/* Packs numbers and texts into bytes, and reads them back without trusting them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All zeros is an empty buffer. */
struct buffer {
    char *bytes;
    size_t size, capacity;
};

void buffer_append(struct buffer *buffer, const void *bytes, size_t size);
/* Seven bits a byte, lowest first. */
void buffer_put_number(struct buffer *buffer, uint64_t number);
/* The size as a number, then the bytes. */
void buffer_put_bytes(struct buffer *buffer, const void *bytes, size_t size);
/* As bytes, with the NUL. */
void buffer_put_text(struct buffer *buffer, const char *text);
void buffer_free(struct buffer *buffer);

/* A read past the end sets `failed`; it and all later reads give zeros or empty texts. */
struct cursor {
    const char *next;
    size_t left;
    bool failed;
};

static inline struct cursor cursor_on(const void *bytes, size_t size)
{
    return (struct cursor){.next = bytes, .left = size};
}

static inline struct cursor cursor_over(const struct buffer *buffer)
{
    return cursor_on(buffer->bytes, buffer->size);
}

void cursor_fail(struct cursor *cursor);
void cursor_read(struct cursor *cursor, void *bytes, size_t size);
uint64_t cursor_number(struct cursor *cursor);
/* A number of items still to come, each of a byte or more. */
size_t cursor_count(struct cursor *cursor);
/* These two point into the cursor's bytes. */
struct cursor cursor_bytes(struct cursor *cursor);
const char *cursor_text(struct cursor *cursor);
