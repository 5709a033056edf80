/* The profile so far, for a program that asks while it runs. Until it does, nothing is folded. */
#include "journal/read/reader.h"
#include "journal/write/state.h"

void writer_tally_running(struct ring *ring)
{
    uint64_t head = __atomic_load_n(&ring->header->head, __ATOMIC_ACQUIRE);
    if (!ring->writer->running)
        return;
    const struct slot *slots = ring_slot_at(ring->header, ring->tallied);
    tallies_fold(ring->writer->running, slots, slots + (head - ring->tallied) / sizeof *slots);
    ring->tallied = head;
}

static void fold(const struct slot *slots, const struct slot *end, void *tallies)
{
    tallies_fold(tallies, slots, end);
}

static void catch_up(struct journal_writer *writer)
{
    struct error error = {0};
    struct journal *journal = journal_open_own(writer, &error);
    writer->running = allocate(1, sizeof *writer->running);
    *writer->running = (struct tallies)NO_TALLIES;
    for (size_t i = 0; i < writer->rings.count; i++) {
        struct ring_header *header =
            journal ? &journal->rings.items[i].header : writer->rings.items[i]->header;
        writer->rings.items[i]->tallied = header->head;
        if (journal)
            header->poll_count = 0;
    }
    if (!journal || !journal_read(journal, fold, writer->running, &error))
        journal_note(writer, NOTE(NOTE_FIGURES_LACK_CALLS, error.text));
    journal_close(journal);
}

static void add_function(struct tally *total, const struct tallies *tallies, unsigned function,
                         bool with_provisional)
{
    for (size_t i = 0; i < tallies->map.count; i++) {
        uint64_t site;
        bool provisional;
        struct profile_row row = tally_row(tallies, i, &site, &provisional);
        if (row.kind == ROW_CALL && row.function == function && (with_provisional || !provisional))
            *total = (struct tally){.calls = total->calls + row.calls,
                                    .bytes = total->bytes + row.bytes,
                                    .ticks = total->ticks + row.ns};
    }
}

struct tally journal_running_total(struct journal_writer *writer, unsigned function,
                                   bool with_provisional)
{
    struct writer_guard guard = writer_enter(writer);
    if (!writer->running)
        catch_up(writer);
    struct tallies polls = NO_TALLIES;
    ARRAY_EACH (ring, &writer->rings) {
        const struct ring_header *header = (*ring)->header;
        writer_tally_running(*ring);
        for (uint64_t i = 0; i < header->poll_count && header->head <= header->polls_position; i++)
            tallies_fold(&polls, header->polls[i], header->polls[i] + 2);
    }
    struct tally total = {0};
    add_function(&total, writer->running, function, with_provisional);
    add_function(&total, &polls, function, with_provisional);
    tallies_free(&polls);
    writer_leave(&guard);
    return total;
}
