/* Gives each distinct text or byte string a dense index. All zeros is an empty table. */
#pragma once

#include "base/array.h"
#include "base/buffer.h"

#include <stdint.h>

#define NAMES_NONE UINT32_MAX

struct name {
    char *bytes; /* followed by a NUL; the address holds until names_free */
    size_t size;
};

struct names {
    ARRAY(struct name) list;
    uint32_t *buckets;
    size_t bucket_count;
};

/* Copies the bytes if they are new. */
uint32_t names_add(struct names *names, const void *bytes, size_t size);
uint32_t names_add_text(struct names *names, const char *text);
/* NAMES_NONE if absent. */
uint32_t names_find(const struct names *names, const void *bytes, size_t size);
void names_free(struct names *names);

static inline const char *names_text(const struct names *names, uint32_t index)
{
    return names->list.items[index].bytes;
}

static inline struct cursor names_cursor(const struct names *names, uint32_t index)
{
    return cursor_on(names->list.items[index].bytes, names->list.items[index].size);
}

/* The table's own copy of a text. */
static inline const char *names_keep(struct names *names, const char *text)
{
    return names_text(names, names_add_text(names, text));
}
