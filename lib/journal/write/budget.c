#include "journal/write/budget.h"

#include "journal/store/disk.h"

enum {
    OUTBOX_BYTES = 64 << 20,
    SMALL_OUTBOX_BYTES = 8 << 20,
    RESIDUE_PARTS = 8, /* it may take one of them */
    SAMPLE_PARTS = 16,
    BOX_PARTS = 64,
    BYTES_PER_CHANNEL =
        6 * sizeof(struct slot) /* two slots in each of two saves, and when sorted */
};

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static uint64_t journal_bytes(const struct journal_writer *writer)
{
    const struct mailbox *mailbox = writer->link.mailbox;
    uint64_t sample_bytes = mailbox ? mailbox_receipt(mailbox).samples.logged.spool_bytes : 0;
    return writer->unpacked_bytes + writer->definitions.size + writer->rings_bytes + sample_bytes;
}

static uint64_t room_bytes(const struct journal_writer *writer)
{
    uint64_t share = writer->options.share_bytes;
    uint64_t allowed = (share - share / RESIDUE_PARTS) / DISK_PER_JOURNAL_BYTE;
    return allowed - least(allowed, journal_bytes(writer));
}

/* Half of what is left, so that the spool and later threads get something too. */
uint64_t budget_segment_bytes(const struct journal_writer *writer)
{
    uint64_t slots = least(writer->options.ring_bytes, room_bytes(writer) / 2) / RING_SEGMENTS /
                     sizeof(struct slot);
    return (slots > MIN_SEGMENT_SLOTS ? slots : MIN_SEGMENT_SLOTS) * sizeof(struct slot);
}

size_t budget_channels(const struct journal_options *options)
{
    return least(MAX_DROPPED_CHANNELS, options->share_bytes / RESIDUE_PARTS / BYTES_PER_CHANNEL);
}

uint64_t budget_outbox_bytes(const struct journal_options *options)
{
    uint64_t wanted = area_size_counts() ? SMALL_OUTBOX_BYTES : OUTBOX_BYTES;
    RAISE(wanted, options->ring_bytes);
    return options->keep_last ? 0 : least(wanted, options->share_bytes / 2);
}

uint64_t budget_box_bytes(const struct journal_options *options)
{
    return least(MOST_BOX_BYTES, options->share_bytes / BOX_PARTS);
}

uint64_t budget_logged_sample_bytes(const struct journal_options *options)
{
    return options->share_bytes / SAMPLE_PARTS;
}

/* For three saves of packed rings, and for what the log refuses before the rank hears of it. */
uint64_t budget_reserve_bytes(const struct journal_writer *writer)
{
    /* The first ring counts before it is made, so that the keeper's first save reserves for it. */
    uint64_t rings_bytes = writer->rings_bytes ?: RING_SEGMENTS * budget_segment_bytes(writer);
    return rings_bytes / 2 +
           least(2 * (uint64_t)LARGE_WRITE_BYTES, writer->options.share_bytes / RESIDUE_PARTS);
}

struct note budget_refusal(const struct journal_writer *writer, uint64_t more_bytes)
{
    const struct journal_options *options = &writer->options;
    if (more_bytes > room_bytes(writer))
        return options->share_is_file_limit ? NOTE(NOTE_FILE_LIMIT_REACHED)
                                            : NOTE(NOTE_BUDGET_REACHED);
    uint64_t free_bytes = link_disk_room(&writer->link) / options->traced_ranks;
    uint64_t needed = journal_bytes(writer) * (DISK_PER_JOURNAL_BYTE - 1);
    uint64_t affordable = (free_bytes - least(free_bytes, needed)) / DISK_PER_JOURNAL_BYTE;
    return more_bytes > affordable ? NOTE(NOTE_DISK_NEARLY_FULL) : (struct note){0};
}
