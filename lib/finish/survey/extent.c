/* How far a rank's journal reaches: in time, in threads and in size. */
#include "finish/names/references.h"
#include "finish/survey/surveyor.h"

/* Under 4 MiB of events for certain. */
enum { SMALL_SLOT_COUNT = 32768 };

void extent_add_boundary(struct surveyor *self, const struct slot *slot, bool traced)
{
    struct decoded_boundary boundary = decode_boundary(slot);
    if (slot_kind(slot) == SLOT_BRACKET || slot_kind(slot) == SLOT_STEP) {
        if (boundary.begin_ticks)
            extent_add(self, boundary.begin_ticks, boundary.begin_ticks, traced);
        return;
    }
    if (boundary.thread < UINT32_MAX && boundary.thread >= self->survey->threads)
        self->survey->threads = boundary.thread + 1;
    self->calling_threads += self->thread_calls;
    self->thread_calls = false;
}

/* A ring passes from a thread that ends to the next one, so there are as many as ever ran at once.
 * Calls that were summed no longer tell their thread. */
static uint32_t concurrent_threads(const struct surveyor *self)
{
    uint32_t count = self->survey->threads;
    if (!self->sums_calls)
        LOWER(count, self->calling_threads + self->thread_calls);
    LOWER(count, self->journal->rings.count);
    return count;
}

static uint32_t finalize_function(const struct definitions *definitions)
{
    ARRAY_EACH (function, &definitions->functions)
        if (!strcmp(function->name, "MPI_Finalize"))
            return function - definitions->functions.items;
    return NO_REFERENCE;
}

uint64_t end_of_unfinished_calls(const struct finishing_rank *rank)
{
    const struct timeline *timeline = rank_timeline(rank);
    return rank->survey->end_seen ? timeline_ns(timeline, rank->survey->last_ticks)
                                  : timeline->job_end_ns;
}

void extent_end(struct surveyor *self)
{
    self->survey->end_seen = self->journal->life.end_seen;
    self->survey->rings = self->journal->rings.count;
    self->survey->concurrent_threads = concurrent_threads(self);
    self->survey->finalize_function = finalize_function(&self->journal->definitions);
    ARRAY_EACH (ring, &self->journal->rings)
        if (ring->source != RING_UNSEEN)
            extent_add(self, 0, ring->header.anchor.ticks, false);
    if (self->survey->gate.since_ticks)
        extent_add(self, 0, self->survey->gate.since_ticks, false);
    if (self->slot_count > SMALL_SLOT_COUNT)
        self->job->rounds.own_flags |= JOB_LARGE_FILES;
}
