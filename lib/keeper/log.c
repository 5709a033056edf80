#include "keeper/log.h"

#include <errno.h>
#include <unistd.h>

enum { APPEND_BYTES = 4 << 20 };

/* `bytes` will be written at `offset`. */
static void add_chunk(struct buffer *bytes, uint64_t offset, struct client *client)
{
    const struct mailbox *mailbox = client->mailbox;
    struct log_receipt logged = client->next_receipt = mailbox_receipt(mailbox);
    uint64_t to = SHARED_LOAD(mailbox->spool_bytes);
    if (to == logged.spool_bytes || to - logged.spool_bytes > outbox_capacity(mailbox))
        return;
    if (!offset && !bytes->size)
        buffer_append(bytes, &LOG_MARK, sizeof(struct file_mark));
    struct log_chunk chunk = {.rank = mailbox->rank,
                              .from = logged.spool_bytes,
                              .size = to - logged.spool_bytes,
                              .previous_offset = logged.last_chunk_offset};
    chunk.checksum = chunk_checksum(&chunk);
    client->next_receipt = (struct log_receipt){offset + bytes->size, to};
    buffer_append(bytes, &chunk, sizeof chunk);
    outbox_get(mailbox, chunk.from, to, bytes);
}

/* A server may refuse a write later, so only a sync shows that it has the bytes. */
static bool store(struct keeper_files *files, const struct buffer *bytes, uint64_t offset)
{
    if (files_write(files, NODE_LOG, bytes->bytes, bytes->size, offset) &&
        (files->local || files_sync(files, NODE_LOG)))
        return true;
    int cause = errno;
    if (is_lack_of_room(cause))
        (void)!ftruncate(files->fds[NODE_LOG], (off_t)offset);
    errno = cause;
    return false;
}

bool log_append(struct keeper_files *files, const struct clients *clients, uint64_t *log_bytes)
{
    /* Kept, since fresh pages cost more than the copy does. */
    static struct buffer bytes;
    struct client **list = clients->list.items;
    for (size_t next = 0; next < clients->list.count;) {
        size_t first = next;
        for (bytes.size = 0; next < clients->list.count && bytes.size < APPEND_BYTES; next++)
            add_chunk(&bytes, *log_bytes, list[next]);
        if (!bytes.size)
            break;
        if (!store(files, &bytes, *log_bytes))
            return false;
        *log_bytes += bytes.size;
        for (size_t i = first; i < next; i++)
            mailbox_give_receipt(list[i]->mailbox, list[i]->next_receipt);
        files_measure_room(files);
    }
    return true;
}
