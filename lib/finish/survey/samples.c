/* The sites of the samples that the archive may get, and why it may get none. Only these sites are
 * resolved, which spares finishing the code of MPI. */
#include "finish/survey/surveyor.h"

static void take_next(struct surveyor *self)
{
    self->has_sample = sample_reader_next(&self->samples, &self->sample);
    self->has_blocks |= self->samples.has_blocks;
}

void samples_start_ring(struct surveyor *self, uint32_t ring)
{
    sample_reader_free(&self->samples);
    self->samples = journal_sample_reader(self->journal, ring);
    if (self->survey->traced && self->journal->samples.report.period_ns)
        take_next(self);
}

static void use_site(struct survey *survey, uint64_t site)
{
    uint64_t key = use_key(ENTRY_SITE, SAMPLED_SITE | site);
    *(uint8_t *)map_at(&survey->uses, &key, NULL) = USE_TRACE;
}

void samples_pass(struct surveyor *self, uint64_t until_ticks, bool are_used)
{
    for (; self->has_sample && ticks_between(self->sample.ticks, until_ticks) > 0; take_next(self))
        if (are_used && self->sample.kind == STORED_RUNNING)
            use_site(self->survey, self->sample.site);
}

void samples_add_boundary(struct surveyor *self, const struct slot *slot)
{
    struct decoded_boundary boundary = decode_boundary(slot);
    bool ends_ring = slot_kind(slot) == SLOT_THREAD && boundary.thread == NO_THREAD;
    if (self->in_bracket && (boundary.end_ticks || ends_ring))
        samples_pass(self, boundary.end_ticks ?: self->survey->last_ticks + ENDLESS_TICKS, true);
    if (slot_kind(slot) != SLOT_STEP || part_id(slot) == STEPS_LEFT_OUT)
        self->in_bracket = false;
    if (boundary.begin_ticks && !self->in_bracket) {
        samples_pass(self, boundary.begin_ticks, false);
        self->in_bracket = true;
    }
    if (ends_ring)
        samples_start_ring(self, self->samples.ring + 1);
}

static struct note why_no_samples(const struct watch_report *report)
{
    int detail = (int)report->obstacle_detail;
    switch (report->obstacle) {
    case OBSTACLE_SWITCHED_OFF:
        return NOTE(NOTE_SAMPLING_OFF);
    case OBSTACLE_NO_KEEPER:
        return NOTE(NOTE_SAMPLING_WITHOUT_KEEPER);
    case OBSTACLE_PARANOID:
        return NOTE(NOTE_SAMPLING_FORBIDDEN, detail);
    case OBSTACLE_REFUSED:
        return NOTE(NOTE_SAMPLING_REFUSED, strerror(detail));
    case OBSTACLE_NO_BUFFER:
        return NOTE(NOTE_SAMPLING_WITHOUT_BUFFER, strerror(detail));
    default:
        return (struct note){0};
    }
}

void samples_end(struct surveyor *self)
{
    struct survey *survey = self->survey;
    const struct watch_report *report = &self->journal->samples.report;
    sample_reader_free(&self->samples);
    survey->usage = report->usage;
    if (!survey->has_events)
        return;
    survey->why_no_samples = why_no_samples(report);
    if (!self->has_blocks && report->obstacle)
        return;
    survey->sample_period_ns = report->period_ns;
    for (uint64_t site = 0; report->period_ns && site < SITES_WITHOUT_FILE; site++)
        use_site(survey, site);
}
