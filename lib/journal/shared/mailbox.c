#include "journal/shared/mailbox.h"

#include "base/array.h"

#include <errno.h>

bool is_lack_of_room(int failure)
{
    return failure == ENOSPC || failure == EDQUOT || failure == EFBIG;
}

struct rank_receipt mailbox_receipt(const struct mailbox *mailbox)
{
    for (;;) {
        uint64_t count = SHARED_LOAD(mailbox->receipt_count);
        struct rank_receipt receipt = mailbox->receipts[count % 2];
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        if (count == SHARED_LOAD(mailbox->receipt_count))
            return receipt;
    }
}

void mailbox_give_receipt(struct mailbox *mailbox, struct rank_receipt receipt)
{
    uint64_t count = mailbox->receipt_count + 1;
    __atomic_thread_fence(__ATOMIC_RELEASE);
    mailbox->receipts[count % 2] = receipt;
    SHARED_STORE(mailbox->receipt_count, count);
}

uint64_t outbox_waiting_bytes(const struct mailbox *mailbox)
{
    uint64_t logged = mailbox_receipt(mailbox).spool.spool_bytes;
    return SHARED_LOAD(mailbox->spool_bytes) - logged;
}

bool outbox_is_due(const struct mailbox *mailbox)
{
    uint64_t waiting = outbox_waiting_bytes(mailbox);
    return waiting >= LARGE_WRITE_BYTES || waiting >= outbox_capacity(mailbox) / 4;
}

static uint8_t lowest_free_cell(const struct mailbox *mailbox, uint64_t stretch)
{
    bool used[OUTBOX_CELLS] = {0};
    for (uint64_t i = mailbox_receipt(mailbox).spool.spool_bytes / mailbox->cell_bytes; i < stretch;
         i++)
        used[mailbox->cells[i % OUTBOX_CELLS]] = true;
    uint8_t cell = 0;
    while (used[cell] && cell < OUTBOX_CELLS - 1)
        cell++;
    return cell;
}

/* Gives the place of a position in the outbox, and lowers *size to what lies there in one piece. */
static size_t locate(const struct mailbox *mailbox, uint64_t position, size_t *size)
{
    uint64_t cell_bytes = mailbox->cell_bytes, inside = position % cell_bytes;
    LOWER(*size, cell_bytes - inside);
    return mailbox->cells[position / cell_bytes % OUTBOX_CELLS] * cell_bytes + inside;
}

void outbox_put(struct mailbox *mailbox, const void *bytes, size_t size)
{
    for (size_t done = 0, step; done < size; done += step) {
        uint64_t position = mailbox->spool_bytes + done, stretch = position / mailbox->cell_bytes;
        if (position % mailbox->cell_bytes == 0)
            mailbox->cells[stretch % OUTBOX_CELLS] = lowest_free_cell(mailbox, stretch);
        step = size - done;
        size_t place = locate(mailbox, position, &step);
        memcpy(mailbox->outbox + place, (const char *)bytes + done, step);
    }
    SHARED_STORE(mailbox->spool_bytes, mailbox->spool_bytes + size);
}

void outbox_get(const struct mailbox *mailbox, uint64_t from, uint64_t to, struct buffer *bytes)
{
    for (size_t step; from < to; from += step) {
        step = to - from;
        size_t place = locate(mailbox, from, &step);
        buffer_append(bytes, mailbox->outbox + place, step);
    }
}
