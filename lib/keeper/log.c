#include "keeper/log.h"

#include <errno.h>
#include <unistd.h>

enum { APPEND_BYTES = 4 << 20 };

struct appending {
    struct keeper_files *files;
    uint64_t offset;
    struct buffer *bytes;
};

static bool flush(struct appending *self)
{
    bool written =
        files_write(self->files, NODE_LOG, self->bytes->bytes, self->bytes->size, self->offset);
    self->offset += self->bytes->size;
    self->bytes->size = 0;
    return written;
}

static void add_chunk(struct appending *self, struct client *client)
{
    const struct mailbox *mailbox = client->mailbox;
    struct log_receipt logged = client->next_receipt = mailbox_receipt(mailbox);
    uint64_t to = SHARED_LOAD(mailbox->spool_bytes);
    if (to == logged.spool_bytes || to - logged.spool_bytes > outbox_capacity(mailbox))
        return;
    if (!self->offset && !self->bytes->size)
        buffer_append(self->bytes, &LOG_MARK, sizeof(struct file_mark));
    struct log_chunk chunk = {.rank = mailbox->rank,
                              .from = logged.spool_bytes,
                              .size = to - logged.spool_bytes,
                              .previous_offset = logged.last_chunk_offset};
    chunk.checksum = chunk_checksum(&chunk);
    client->next_receipt = (struct log_receipt){self->offset + self->bytes->size, to};
    buffer_append(self->bytes, &chunk, sizeof chunk);
    outbox_get(mailbox, chunk.from, to, self->bytes);
}

bool log_append(struct keeper_files *files, const struct clients *clients, uint64_t *log_bytes)
{
    /* Kept, since fresh pages cost more than the copy does. */
    static struct buffer bytes;
    struct appending self = {files, *log_bytes, &bytes};
    bool written = true;
    for (size_t i = 0; written && i < clients->list.count; i++) {
        add_chunk(&self, clients->list.items[i]);
        if (bytes.size >= APPEND_BYTES)
            written = flush(&self);
    }
    /* A server may refuse a write later, so only a sync shows that it has the bytes. */
    if (!written || !flush(&self) || !(files->local || files_sync(files, NODE_LOG))) {
        int cause = errno;
        if (is_lack_of_room(cause))
            (void)!ftruncate(files->fds[NODE_LOG], (off_t)*log_bytes);
        errno = cause;
        return false;
    }
    if (self.offset == *log_bytes)
        return true;
    *log_bytes = self.offset;
    ARRAY_EACH (client, &clients->list)
        mailbox_give_receipt((*client)->mailbox, (*client)->next_receipt);
    files_measure_room(files);
    return true;
}
