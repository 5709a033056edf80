#include "finish/otf2/event_file.h"

#include "base/array.h"
#include "base/files.h"

#include <aio.h>
#include <errno.h>
#include <fcntl.h>

/* The kernel takes whole, aligned pieces in half the time. A buffer holds one, and the event that
 * crosses its end. A number's last store, or a chunk's padding, may reach past that. */
enum { PIECE_BYTES = 256 << 10, MOST_EVENT_BYTES = 512 };
enum { BUFFER_BYTES = PIECE_BYTES + MOST_EVENT_BYTES, SLACK_BYTES = MOST_EVENT_BYTES };
enum { BYTES_PER_WRITEBACK = 4 << 20, CACHED_BYTES = 16 << 20 };
enum { CODE_END_OF_BUFFER = 1, CODE_END_OF_FILE = 2, CODE_CHUNK = 3, MARK_OF_LITTLE_ENDIAN = 0x42 };

struct chunk_header {
    uint8_t code, byte_order;
    uint64_t first_event, last_event; /* counted from 1 */
} __attribute__((packed));

static uint64_t room_in_chunk(const struct event_file *file)
{
    return file->chunk_offset + file->chunk_size - file->buffer_offset -
           (file->next - file->buffer);
}

static void set_limit(struct event_file *file)
{
    uint64_t room = room_in_chunk(file);
    LOWER(room, (uint64_t)(file->buffer + BUFFER_BYTES - file->next));
    file->limit = file->next + room;
}

static void write_bytes(struct event_file *file, const void *bytes, size_t size, uint64_t offset)
{
    if (!file->cause && !write_at(file->fd, bytes, size, (off_t)offset))
        file->cause = errno;
}

static void begin_chunk(struct event_file *file)
{
    struct chunk_header header = {CODE_CHUNK, MARK_OF_LITTLE_ENDIAN, file->events + 1, 0};
    file->chunk_offset = file->buffer_offset;
    file->next = mempcpy(file->buffer, &header, sizeof header);
}

static void complete_header(struct event_file *file)
{
    uint64_t offset = file->chunk_offset + offsetof(struct chunk_header, last_event);
    if (file->chunk_offset == file->buffer_offset)
        memcpy(file->buffer + (offset - file->buffer_offset), &file->events, sizeof file->events);
    else
        write_bytes(file, &file->events, sizeof file->events, offset);
}

void event_file_begin(struct event_file *file, int fd, uint64_t chunk_size)
{
    *file = (struct event_file){.buffer = reallocate(NULL, BUFFER_BYTES + SLACK_BYTES, 1),
                                .chunk_size = chunk_size,
                                .fd = fd};
    begin_chunk(file);
    set_limit(file);
}

static void write_out(struct event_file *file, size_t size)
{
    write_bytes(file, file->buffer, size, file->buffer_offset);
    file->buffer_offset += size;
    file->next -= size;
    memmove(file->buffer, file->buffer + size, file->next - file->buffer);
}

/* Returns whether no sync is under way. The kernel tells of a failed write only once, so that must
 * not be lost here. */
static bool collect_sync(struct event_file *file)
{
    int cause = file->sync ? aio_error(file->sync) : 0;
    if (cause == EINPROGRESS)
        return false;
    if (!file->cause && cause != EINVAL)
        file->cause = cause;
    free(file->sync);
    file->sync = NULL;
    return true;
}

static void begin_sync(struct event_file *file)
{
    file->sync = allocate(1, sizeof *file->sync);
    file->sync->aio_fildes = file->fd;
    file->sync->aio_sigevent.sigev_notify = SIGEV_NONE;
    if (aio_fsync(O_DSYNC, file->sync) != 0) {
        free(file->sync);
        file->sync = NULL;
    }
}

void event_file_flush(struct event_file *file)
{
    write_out(file, file->next - file->buffer);
    while (!collect_sync(file))
        aio_suspend(&(const struct aiocb *){file->sync}, 1, NULL);
}

/* The file is synced in the end, so the disk may as well work meanwhile, and a server or a host
 * empty its cache. Pages that it has taken are given back, since using them again costs the kernel
 * less than finding fresh ones. */
static void pass_to_disk(struct event_file *file)
{
    off_t offset = (off_t)file->buffer_offset - BYTES_PER_WRITEBACK;
    (void)sync_file_range(file->fd, offset, BYTES_PER_WRITEBACK, SYNC_FILE_RANGE_WRITE);
    if (collect_sync(file))
        begin_sync(file);
    if (offset >= CACHED_BYTES)
        (void)posix_fadvise(file->fd, offset - CACHED_BYTES, BYTES_PER_WRITEBACK,
                            POSIX_FADV_DONTNEED);
}

static void end_chunk(struct event_file *file)
{
    size_t padding = room_in_chunk(file);
    memset(file->next, 0, padding);
    file->next += padding;
    complete_header(file);
    write_out(file, file->next - file->buffer);
    if (file->buffer_offset % BYTES_PER_WRITEBACK == 0)
        pass_to_disk(file);
}

void event_file_make_room(struct event_file *file, uint64_t ns, size_t most_bytes)
{
    if (room_in_chunk(file) > most_bytes) {
        write_out(file, PIECE_BYTES);
    } else {
        end_chunk(file);
        begin_chunk(file);
        file->next = put_timestamp(file->next, file->last_ns = ns);
    }
    set_limit(file);
}

struct encoded_event event_encode(struct event event)
{
    unsigned char bytes[MOST_EVENT_BYTES];
    memset(bytes, 0, sizeof(struct encoded_event));
    struct event_file file = {.next = bytes, .last_ns = event.ns = 1};
    event_file_put_in_room(&file, &event);
    struct encoded_event encoded = {.size = file.next - bytes};
    memcpy(encoded.bytes, bytes, sizeof encoded.bytes);
    return encoded;
}

void event_file_seal(struct event_file *file)
{
    *file->next++ = CODE_END_OF_FILE;
    *file->next++ = CODE_END_OF_BUFFER;
    complete_header(file);
}

void event_file_free(struct event_file *file)
{
    free(file->buffer);
    file->buffer = NULL;
}
