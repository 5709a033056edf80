/* With TRACE_SLOW_STEPS a segment stays in its ring until its room is needed, by when its steps
 * have been judged. Held steps then go to the spool, and the others to the residue.
 *
 * Each block takes the whole residue with it. So the residue stays small, and the disk gets one set
 * of counts and sums for each block. */
#include "base/reserve.h"
#include "journal/write/state.h"

struct sifting {
    struct ring *ring;
    struct ring_loss *loss;
    struct slots *kept;
    bool after_drop;
};

void journal_count_step(struct ring *first_ring, uint64_t number)
{
    first_ring->header->last_step = number;
}

void journal_hold_step(struct journal_writer *writer, struct judged_step step)
{
    struct writer_guard guard = writer_enter(writer);
    struct rank_range held = steps_held_for(&step);
    step.first_whole_step = writer->rings.items[0]->header->first_whole_step;
    journal_define(writer, define_judged_step(step));
    rank_list_add(&writer->held_steps, held.first, held.last);
    writer_leave(&guard);
}

void journal_settle_step(struct journal_writer *writer, uint64_t number, uint64_t end_ticks)
{
    held_times_settle(&writer->link.mailbox->watch.held, end_ticks,
                      rank_list_contains(&writer->held_steps, number));
}

static void follow_thread(struct sifting *self, const struct slot *last)
{
    if (slot_kind(last) == SLOT_THREAD)
        self->loss->thread = decode_boundary(last).thread;
}

/* Says what has changed among the slots that were dropped. */
static void end_drop(struct sifting *self)
{
    struct forgotten forgotten = self->ring->writer->residue.forgotten;
    slots_add(self->kept, plain_slot(SLOT_THREAD, SCOPE_NONE, 0, 0, self->loss->thread));
    if (forgotten.last_comm)
        slots_add(self->kept, forgotten_slot(forgotten));
    self->after_drop = false;
}

static void keep(const struct slot *slots, const struct slot *end, void *context)
{
    struct sifting *self = context;
    struct journal_writer *writer = self->ring->writer;
    if (writer->dropping) {
        residue_absorb(&writer->residue, self->loss, slots, end);
        return;
    }
    if (self->after_drop)
        end_drop(self);
    for (const struct slot *slot = slots; slot < end; slot++)
        if (slot_kind(slot) != SLOT_PADDING)
            slots_add(self->kept, *slot);
    follow_thread(self, end - 1);
}

static void drop(const struct slot *slots, const struct slot *end, void *context)
{
    struct sifting *self = context;
    struct journal_writer *writer = self->ring->writer;
    size_t gap = writer->held_steps.count;
    while (gap && writer->held_steps.items[gap - 1].last >= self->ring->sieve.step)
        gap--;
    /* Once held steps are dropped too, nothing lies between the gaps. */
    if (!writer->dropping)
        writer->residue.gap = gap;
    struct ring_header *first = writer->rings.items[0]->header;
    RAISE(first->first_whole_step, self->ring->sieve.step + 1);
    residue_absorb(&writer->residue, NULL, slots, end);
    follow_thread(self, end - 1);
    self->after_drop = true;
}

/* A segment may be far larger than the reserve. */
static void make_room(void *context)
{
    const struct sifting *self = context;
    slots_resize(self->kept, 2 * self->ring->header->segment_bytes / sizeof(struct slot));
}

static void spool_kept(struct sifting *self, uint64_t to)
{
    struct journal_writer *writer = self->ring->writer;
    size_t own_count = self->kept->list.count;
    if (self->after_drop)
        end_drop(self);
    residue_encode(&writer->residue, self->kept);
    if (ring_spool(self->ring, self->kept->list.items, self->kept->list.count, to)) {
        residue_clear(&writer->residue);
        writer->spooled_definitions = writer->definitions.size;
        return;
    }
    writer_start_dropping(writer);
    struct ring_loss lost = {0};
    residue_absorb(&writer->residue, &lost, self->kept->list.items,
                   self->kept->list.items + own_count);
    self->loss->calls += lost.calls;
}

void ring_sift_oldest_segment(struct ring *ring, struct ring_loss *loss)
{
    struct journal_writer *writer = ring->writer;
    struct ring_header *header = ring->header;
    struct sifting self = {ring, loss, &writer->sifted, .after_drop = !ring->sieve.keeping};
    if (!writer->dropping && !with_memory(make_room, &self)) {
        reserve_report_shortage();
        writer_start_dropping(writer);
    }
    self.kept->list.count = 0;
    struct step_sieve sieve = {&writer->held_steps, keep, drop, &self, &ring->sieve};
    const struct slot *slots = ring_slot_at(header, header->tail);
    sieve_slots(&sieve, slots, slots + header->segment_bytes / sizeof *slots);
    if (self.kept->list.count)
        spool_kept(&self, header->tail + header->segment_bytes);
    header->tail_step = ring->sieve.step;
}
