#include "journal/write/budget.h"

#include "journal/store/disk.h"

enum {
    SPACE_CHECK_BYTES = 4 << 20,
    RESERVE_BYTES = 64 << 10,
    RESIDUE_PARTS = 8, /* it may take one of them */
    BYTES_PER_CHANNEL =
        6 * sizeof(struct slot) /* two slots in each of two files, and when sorted */
};

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static uint64_t journal_bytes(const struct journal_writer *writer)
{
    return writer->unpacked_bytes + writer->definitions_bytes + writer->rings_bytes;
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

uint64_t budget_reserve_bytes(const struct journal_options *options)
{
    return least(RESERVE_BYTES, options->share_bytes / RESIDUE_PARTS / 3);
}

struct note budget_refusal(struct journal_writer *writer, uint64_t more_bytes)
{
    const struct journal_options *options = &writer->options;
    if (more_bytes > room_bytes(writer))
        return options->share_is_file_limit ? NOTE(NOTE_FILE_LIMIT_REACHED)
                                            : NOTE(NOTE_BUDGET_REACHED);
    if (writer->unpacked_bytes + more_bytes <= writer->next_space_check)
        return (struct note){0};
    uint64_t free_bytes = disk_room(options->folder) / options->traced_ranks;
    uint64_t needed = journal_bytes(writer) * (DISK_PER_JOURNAL_BYTE - 1);
    uint64_t affordable = (free_bytes - least(free_bytes, needed)) / DISK_PER_JOURNAL_BYTE;
    if (more_bytes > affordable)
        return NOTE(NOTE_DISK_NEARLY_FULL);
    writer->next_space_check = writer->unpacked_bytes + least(SPACE_CHECK_BYTES, affordable / 2);
    return (struct note){0};
}
