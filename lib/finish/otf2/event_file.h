/* Writes a location's file of events with the very bytes that OTF2's writer would give it, in a
 * quarter of the time.
 *
 * A file is a row of chunks of one size, but the last is cut short. A chunk begins with the numbers
 * of its first and last event. An event is its time, if that has changed, a list of any attributes,
 * and a record. A number is a count of bytes and then those bytes; all ones is one byte of ones. */
#pragma once

#include "base/hints.h"
#include "finish/otf2/event_types.h"

#include <string.h>

struct event_file {
    unsigned char *buffer, *next;
    unsigned char *limit;   /* the end of the buffer or of the chunk, whichever comes first */
    uint64_t buffer_offset; /* in the file */
    uint64_t chunk_offset, chunk_size;
    uint64_t events, last_ns;
    struct aiocb *sync; /* under way, or NULL */
    int fd;
    int cause; /* the errno of the first write that failed, or 0 */
};

/* The caller keeps the descriptor. Nothing is written to it before 256 KiB have come together. */
void event_file_begin(struct event_file *file, int fd, uint64_t chunk_size);
/* Adds the marks that end a file. */
void event_file_seal(struct event_file *file);
/* Writes the rest. The descriptor may then be closed. */
void event_file_flush(struct event_file *file);
void event_file_free(struct event_file *file);

/* Whether events of that many bytes, by OTF2's cautious reckoning, fit in the buffer and the chunk.
 */
static inline bool event_file_has_room(const struct event_file *file, size_t most_bytes)
{
    return file->limit - file->next > (ptrdiff_t)most_bytes;
}

/* What follows serves event_file_put, at the end. */

enum { CODE_TIMESTAMP = 5, CODE_ATTRIBUTES = 6, TIMESTAMP_BYTES = 9 };
/* OTF2 ends a chunk when an event might not fit, and reckons with these for a list. */
enum { MOST_LIST_BYTES = 7, MOST_ATTRIBUTE_BYTES = 15 };

struct record_field {
    unsigned width; /* in bytes */
    uint64_t value;
};

void event_file_make_room(struct event_file *file, uint64_t ns, size_t most_bytes);

ALWAYS_INLINE unsigned char *put_timestamp(unsigned char *next, uint64_t ns)
{
    *next = CODE_TIMESTAMP;
    memcpy(next + 1, &ns, sizeof ns);
    return next + TIMESTAMP_BYTES;
}

/* A time of 0 is written again and again. */
ALWAYS_INLINE unsigned char *put_time_if_new(struct event_file *file, uint64_t ns)
{
    if (ns <= file->last_ns && ns)
        return file->next;
    return put_timestamp(file->next, file->last_ns = ns);
}

ALWAYS_INLINE unsigned char *put_counted(unsigned char *next, uint64_t value)
{
    unsigned count = value ? (71 - __builtin_clzll(value)) / 8 : 0;
    *next = count;
    memcpy(next + 1, &value, sizeof value);
    return next + 1 + count;
}

ALWAYS_INLINE unsigned char *put_field(unsigned char *next, struct record_field field)
{
    uint64_t ones = UINT64_MAX >> (64 - 8 * field.width), value = field.value & ones;
    /* Most numbers are small, and counting leading zeros is slow on some processors. */
    if (field.width > 1 && LIKELY(value <= UINT8_MAX)) {
        next[0] = value != 0;
        next[1] = value;
        return next + 1 + (value != 0);
    }
    if (field.width > 1 && value != ones)
        return put_counted(next, value);
    *next = value;
    return next + 1;
}

ALWAYS_INLINE unsigned char *put_attributes(unsigned char *start, const struct event *event)
{
    unsigned char *next = put_counted(start + 2, event->attribute_count);
    for (uint32_t i = 0; i < event->attribute_count; i++) {
        struct attribute attribute = event->attributes[i];
        OTF2_Type type = attribute_type(attribute.id);
        unsigned width = type == OTF2_TYPE_UINT8 ? 1 : type == OTF2_TYPE_UINT64 ? 8 : 4;
        next = put_counted(next, attribute.id);
        *next++ = type;
        next = type == OTF2_TYPE_INT64
                   ? put_counted(next, attribute.value)
                   : put_field(next, (struct record_field){width, attribute.value});
    }
    start[0] = CODE_ATTRIBUTES;
    start[1] = next - start - 2;
    return next;
}

ALWAYS_INLINE void put_record(struct event_file *file, const struct event *event, bool has_room,
                              unsigned code, bool has_length, const struct record_field *fields,
                              size_t count)
{
    size_t most_bytes = TIMESTAMP_BYTES + 1 + has_length;
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        most_bytes += fields[i].width + (fields[i].width > 1);
    if (event->attribute_count)
        most_bytes += MOST_LIST_BYTES + event->attribute_count * MOST_ATTRIBUTE_BYTES;
    if (!has_room && UNLIKELY(!event_file_has_room(file, most_bytes)))
        event_file_make_room(file, event->ns, most_bytes);
    unsigned char *next = put_time_if_new(file, event->ns);
    if (event->attribute_count)
        next = put_attributes(next, event);
    unsigned char *start = next;
    next += 1 + has_length;
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        next = put_field(next, fields[i]);
    start[0] = code;
    if (has_length)
        start[1] = next - start - 2;
    file->next = next;
    file->events++;
}

#define U8(value)                                                                                  \
    {                                                                                              \
        1, value                                                                                   \
    }
#define U32(value)                                                                                 \
    {                                                                                              \
        4, value                                                                                   \
    }
#define U64(value)                                                                                 \
    {                                                                                              \
        8, value                                                                                   \
    }
/* The first field is there only so that no array is empty. */
#define PUT_RECORD(type, Record, code, has_length, ...)                                            \
    case type: {                                                                                   \
        const struct record_field fields[] = {{0, 0}, __VA_ARGS__};                                \
        put_record(file, event, has_room, code, has_length, fields + 1,                            \
                   sizeof fields / sizeof *fields - 1);                                            \
        break;                                                                                     \
    }

ALWAYS_INLINE void put_event(struct event_file *file, const struct event *event, bool has_room)
{
    switch (event->type) {
        EVENT_TYPES(PUT_RECORD, *event->fields)
    }
}

/* Its time must not be before the last one's. */
ALWAYS_INLINE void event_file_put(struct event_file *file, const struct event *event)
{
    put_event(file, event, false);
}

/* After event_file_has_room. It changes only `next`, `events` and `last_ns`, so on a copy of the
 * struct the event can be taken back. */
ALWAYS_INLINE void event_file_put_in_room(struct event_file *file, const struct event *event)
{
    put_event(file, event, true);
}

/* The bytes of an event but for its time, for one that comes again and again. They hold an Enter
 * with its site, or a record of a message. */
struct encoded_event {
    unsigned char bytes[31], size;
};

struct encoded_event event_encode(struct event event);

/* These two are as event_file_put_in_room, and need room for the whole struct. */
ALWAYS_INLINE void event_file_put_encoded(struct event_file *file, uint64_t ns,
                                          const struct encoded_event *event)
{
    file->next =
        (unsigned char *)memcpy(put_time_if_new(file, ns), event, sizeof *event) + event->size;
    file->events++;
}

/* For a send or a receive that was encoded with 0 for its last fields: the tag, the bytes and any
 * request. Each 0 took one byte. */
ALWAYS_INLINE void event_file_put_message(struct event_file *file, uint64_t ns,
                                          const struct encoded_event *event, enum event_type type,
                                          const struct event_fields *fields)
{
    bool has_request = type == EVT_MPI_ISEND || type == EVT_MPI_IRECV;
    event_file_put_encoded(file, ns, event);
    unsigned char *start = file->next - event->size, *next = file->next - 2 - has_request;
    next = put_field(next, (struct record_field)U32(fields->tag));
    next = put_field(next, (struct record_field)U64(fields->bytes));
    file->next = has_request ? put_field(next, (struct record_field)U64(fields->id)) : next;
    start[1] = file->next - start - 2;
}

#undef PUT_RECORD
#undef U8
#undef U32
#undef U64
