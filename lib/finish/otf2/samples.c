/* Puts a thread's samples between its events.
 *
 * Inside an MPI call only preemptions are kept. Time off the CPU is cut at every event, and between
 * two events or running samples it is added up, so the archive gets at most one of each kind.
 *
 * Scalasca makes Enter and Leave events of the frames that a sample's unwind distance says are new,
 * which would tangle with ours. So no frame is new, and no sample's context has a parent. */
#include "finish/otf2/event_writer.h"

static void take_next(struct event_writer *self)
{
    struct sample_writer *samples = &self->samples;
    struct stored_sample *next = &samples->next;
    samples->due_ns = UINT64_MAX;
    if (!sample_reader_next(&samples->reader, next))
        return;
    samples->due_ns = timeline_ns(&self->timeline, next->ticks);
    samples->end_ns = next->kind == STORED_UNFOLLOWED
                          ? samples->due_ns
                          : timeline_ns(&self->timeline, next->ticks + next->length);
}

void start_samples_of_ring(struct event_writer *self, uint32_t ring)
{
    sample_reader_free(&self->samples.reader);
    self->samples.reader = journal_sample_reader(self->journal, ring);
    const struct survey *survey = self->rank->survey;
    if (survey->sample_period_ns)
        take_next(self);
    self->samples.is_sampled = survey->sample_period_ns &&
                               (self->samples.reader.has_blocks || !survey->why_no_samples.text);
    if (!self->samples.is_sampled)
        self->samples.due_ns = UINT64_MAX;
}

static bool is_in_mpi(const struct event_writer *self)
{
    return self->call.open ||
           (self->stack.count && self->stack.items[self->stack.count - 1].depth < 0);
}

static uint32_t context_of(const struct event_writer *self, uint64_t site)
{
    uint32_t context = reference_to(self->rank, ENTRY_SITE, SAMPLED_SITE | site).in_archive;
    return context != NO_REFERENCE ? context
                                   : reference_to(self->rank, ENTRY_SITE, SAMPLED_SITE).in_archive;
}

/* A running sample has no duration: it stands for its generator's period. */
static void write_sample(struct event_writer *self, enum stored_kind kind, uint64_t site,
                         uint64_t ns, uint64_t duration_ns)
{
    struct event_fields fields = {
        .handle = context_of(self, site), .tag = kind, .flags = site == SITE_OF_THREAD ? 2 : 1};
    encoder_put_any(self->encoder, &(struct event){ns, EVT_SAMPLE, &fields,
                                                   &(struct attribute){AT_DURATION, duration_ns},
                                                   kind != STORED_RUNNING});
}

/* At the end Scalasca leaves one frame, so a first sample of no length enters one. */
void start_samples_of_location(struct event_writer *self)
{
    if (!self->samples.is_sampled)
        return;
    self->location.sample_period_ns = self->rank->survey->sample_period_ns;
    write_sample(self, STORED_ASLEEP, SITE_OF_THREAD, self->now_ns, 0);
}

struct time_off {
    enum stored_kind kind;
    uint64_t ns, end_ns;
};

/* Of the time since the last event or running sample. */
struct absences {
    uint64_t since_ns;
    struct time_off earlier, later;
};

static void add_absence(struct absences *absences, enum stored_kind kind, uint64_t ns)
{
    if (absences->later.kind != kind) {
        struct time_off other = absences->later;
        absences->later = absences->earlier;
        absences->earlier = other;
    }
    absences->later = (struct time_off){kind, absences->later.ns + ns, absences->since_ns};
}

static void write_absence(struct event_writer *self, struct time_off *absence)
{
    if (absence->ns)
        write_sample(self, absence->kind, absence->kind, absence->end_ns, absence->ns);
    absence->ns = 0;
}

static void write_absences(struct event_writer *self, struct absences *absences)
{
    write_absence(self, &absences->earlier);
    write_absence(self, &absences->later);
}

/* The part of the next sample that lies before `end_ns`. */
static void write_part_of_next(struct event_writer *self, struct absences *absences,
                               uint64_t end_ns)
{
    const struct stored_sample *next = &self->samples.next;
    RAISE(absences->since_ns, self->samples.due_ns);
    uint64_t ns = end_ns - absences->since_ns;
    absences->since_ns = end_ns;
    if (next->kind == STORED_UNFOLLOWED) {
        self->counts->usage.unfollowed_ns +=
            (uint64_t)((double)next->length * self->timeline.scale.ns_per_tick);
    } else if (is_in_mpi(self) && next->kind != STORED_PREEMPTED) {
        return;
    } else if (next->kind == STORED_MISSING) {
        self->location.missing_ns += ns;
    } else if (next->kind == STORED_RUNNING) {
        write_absences(self, absences);
        write_sample(self, STORED_RUNNING, next->site, end_ns, 0);
    } else {
        add_absence(absences, next->kind, ns);
    }
}

void write_samples_until(struct event_writer *self, uint64_t until_ns)
{
    struct sample_writer *samples = &self->samples;
    struct absences absences = {self->now_ns, {.kind = STORED_ASLEEP}, {.kind = STORED_PREEMPTED}};
    while (samples->due_ns < until_ns) {
        uint64_t end_ns = samples->end_ns < until_ns ? samples->end_ns : until_ns;
        if (self->in_bracket && end_ns >= absences.since_ns && end_ns >= samples->due_ns)
            write_part_of_next(self, &absences, end_ns);
        if (samples->end_ns > until_ns)
            samples->due_ns = until_ns;
        else
            take_next(self);
    }
    write_absences(self, &absences);
}
