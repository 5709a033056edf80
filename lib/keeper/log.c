#include "keeper/log.h"

#include <errno.h>
#include <unistd.h>

enum { APPEND_BYTES = 4 << 20, SAMPLE_CHUNKS_PER_BOX = 32 };

/* `bytes` will be written at `offset`. The caller appends what the chunk holds. */
static void begin_chunk(struct buffer *bytes, uint64_t offset, uint32_t owner,
                        struct log_receipt *logged, uint64_t size)
{
    if (!offset && !bytes->size)
        buffer_append(bytes, &LOG_MARK, sizeof(struct file_mark));
    struct log_chunk chunk = {.rank = owner,
                              .from = logged->spool_bytes,
                              .size = size,
                              .previous_offset = logged->last_chunk_offset};
    chunk.checksum = chunk_checksum(&chunk);
    *logged = (struct log_receipt){offset + bytes->size, chunk.from + size};
    buffer_append(bytes, &chunk, sizeof chunk);
}

static void add_spool_chunk(struct buffer *bytes, uint64_t offset, const struct mailbox *mailbox,
                            struct log_receipt *logged)
{
    uint64_t from = logged->spool_bytes, to = SHARED_LOAD(mailbox->spool_bytes);
    if (to == from || to - from > outbox_capacity(mailbox))
        return;
    begin_chunk(bytes, offset, mailbox->rank, logged, to - from);
    outbox_get(mailbox, from, to, bytes);
}

/* Takes the blocks whose steps are judged, and appends those of held steps to `held`. */
static void take_settled_blocks(const struct held_times *times, struct cursor *blocks,
                                struct buffer *held)
{
    struct sample_block block;
    for (struct cursor rest = *blocks;
         sample_block_take(&rest, &block) && time_is_settled(times, block.to_ticks); *blocks = rest)
        if (time_may_be_held(times, block.from_ticks, block.to_ticks))
            buffer_append(held, blocks->next, blocks->left - rest.left);
}

/* Until there are enough for a chunk, the state has them. */
static void add_sample_chunk(struct buffer *bytes, uint64_t offset, const struct mailbox *mailbox,
                             struct sample_receipt *receipt)
{
    const struct watch *watch = &mailbox->watch;
    uint64_t waiting = SHARED_LOAD(watch->head) - receipt->passed;
    if (waiting <= watch->box_bytes / SAMPLE_CHUNKS_PER_BOX ||
        receipt->logged.spool_bytes >= SHARED_LOAD(watch->most_logged_bytes))
        return;
    struct buffer waiting_blocks = {0}, blocks = {0};
    receipt->passed = box_get(watch, receipt->passed, &waiting_blocks);
    struct cursor rest = cursor_over(&waiting_blocks);
    take_settled_blocks(&watch->held, &rest, &blocks);
    receipt->passed += waiting_blocks.size - rest.left;
    if (blocks.size)
        begin_chunk(bytes, offset, SAMPLES_OF_RANK | mailbox->rank, &receipt->logged, blocks.size);
    buffer_append(bytes, blocks.bytes, blocks.size);
    buffer_free(&blocks);
    buffer_free(&waiting_blocks);
}

static void add_chunks(struct buffer *bytes, uint64_t offset, struct client *client)
{
    client->next_receipt = mailbox_receipt(client->mailbox);
    add_spool_chunk(bytes, offset, client->mailbox, &client->next_receipt.spool);
    add_sample_chunk(bytes, offset, client->mailbox, &client->next_receipt.samples);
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
            add_chunks(&bytes, *log_bytes, list[next]);
        if (bytes.size && !store(files, &bytes, *log_bytes))
            return false;
        *log_bytes += bytes.size;
        for (size_t i = first; i < next; i++)
            mailbox_give_receipt(list[i]->mailbox, list[i]->next_receipt);
        if (bytes.size)
            files_measure_room(files);
    }
    return true;
}
