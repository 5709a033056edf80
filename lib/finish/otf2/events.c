/* Locations, brackets, calls and regions. call_parts.c writes what lies inside a call. */
#include "finish/otf2/lookups.h"
#include "finish/otf2/plain_calls.h"
#include "finish/pairing/pairing.h"

static void close_call(struct event_writer *self)
{
    if (!self->call.open)
        return;
    if (self->call.has_details || self->call.in_window_collective ||
        self->call.bytes != self->call.implied_bytes)
        finish_parts(self);
    encoder_leave(self->encoder, advance_to(self, self->call.end_ns), self->call.region);
    self->call.open = false;
}

static void leave_down_to(struct event_writer *self, size_t count, uint64_t ns)
{
    for (; self->stack.count > count; self->stack.count--)
        encoder_leave(self->encoder, advance_to(self, ns),
                      self->stack.items[self->stack.count - 1].region);
}

/* `ticks` is 0 if the end is unknown. */
static void end_bracket(struct event_writer *self, uint64_t ticks)
{
    close_call(self);
    if (self->in_bracket) {
        self->location.end_ns = advance_to(self, ticks ? ns_of(self, ticks) : 0);
        leave_down_to(self, 0, self->now_ns);
        encoder_put(self->encoder, self->now_ns, EVT_LEAVE,
                    &(struct event_fields){.handle = PROGRAM_REGION});
    }
    self->in_bracket = self->knows_bracket_begin = false;
    self->new_step = 0;
}

static void open_location(struct event_writer *self)
{
    self->location.rank = self->rank->rank;
    self->location.thread = self->ring;
    self->in_location = true;
    encoder_begin_location(self->encoder, self->ring);
}

static void close_location(struct event_writer *self)
{
    if (self->in_location) {
        self->counts->usage.lost_samples += lost_samples(&self->location);
        self->location.events = encoder_end_location(self->encoder);
        *ARRAY_PUSH(&self->locations) = self->location;
    }
    self->in_location = false;
    self->now_ns = 0;
    self->location = (struct location_report){0};
}

/* A gap is marked only once something follows it, since Scalasca fails on a trailing OFF. */
static void begin_bracket(struct event_writer *self, uint64_t first_event_ns)
{
    uint64_t ns = self->knows_bracket_begin && self->bracket_begin_ns < first_event_ns
                      ? self->bracket_begin_ns
                      : first_event_ns;
    if (self->in_location) {
        encoder_put(self->encoder, self->now_ns, EVT_MEASUREMENT,
                    &(struct event_fields){.tag = OTF2_MEASUREMENT_OFF});
        encoder_put(self->encoder, advance_to(self, ns), EVT_MEASUREMENT,
                    &(struct event_fields){.tag = OTF2_MEASUREMENT_ON});
    } else {
        open_location(self);
        self->location.begin_ns = advance_to(self, ns);
        start_samples_of_location(self);
    }
    encoder_put(self->encoder, self->now_ns, EVT_ENTER,
                &(struct event_fields){.handle = PROGRAM_REGION});
    if (self->after_drop)
        self->location.dropped_until_ns = self->now_ns;
    self->after_drop = false;
    self->in_bracket = true;
}

static void enter(struct event_writer *self, uint32_t region, uint32_t site, uint64_t ns)
{
    if (!self->in_bracket)
        begin_bracket(self, ns);
    if (self->new_step) {
        encoder_attach(self->encoder, AT_STEP, self->new_step);
        self->new_step = 0;
    }
    encoder_enter(self->encoder, advance_to(self, ns), region, site);
}

struct known_head look_up_head(struct event_writer *self, const struct slot *slot)
{
    uint32_t region = reference_to(self->rank, ENTRY_FUNCTION, event_function(slot)).in_archive,
             site = reference_to(self->rank, ENTRY_SITE, event_site(slot)).in_archive;
    struct event event = {0, EVT_ENTER, &(struct event_fields){.handle = region},
                          &(struct attribute){AT_SITE, site}, 1};
    return (struct known_head){slot->head, region, site, event_encode(event)};
}

static void open_call_at(struct event_writer *self, const struct slot *slot, uint64_t begin_ns,
                         uint64_t end_ns)
{
    const struct known_head *known = known_head(self, slot);
    enter(self, known->region, known->site, begin_ns);
    self->call = (struct open_call){.open = true, .region = known->region, .end_ns = end_ns};
}

static void open_call(struct event_writer *self, const struct slot *slot, uint64_t end_ns)
{
    open_call_at(self, slot, ns_of(self, event_begin(slot)), end_ns);
}

static uint64_t end_of(const struct event_writer *self, const struct slot *slot)
{
    return ns_of(self, event_end(slot));
}

/* The recording stops early in MPI_Finalize, which goes on until the last rank has come. */
static uint64_t end_of_call(const struct event_writer *self, const struct slot *slot)
{
    return event_function(slot) == self->finalize_function ? self->timeline.job_end_ns
                                                           : end_of(self, slot);
}

static uint64_t length_ns(const struct event_writer *self, uint64_t ticks)
{
    return timescale_ns(&(struct timescale){.ns_per_tick = self->timeline.scale.ns_per_tick},
                        ticks);
}

static void resume_call(struct event_writer *self, const struct slot *slot)
{
    size_t count = self->stack.count;
    while (count && self->stack.items[count - 1].depth >= 0)
        count--;
    if (!count) {
        open_call(self, slot, end_of_call(self, slot));
        return;
    }
    leave_down_to(self, count, end_of(self, slot));
    self->call = (struct open_call){.open = true,
                                    .region = self->stack.items[--self->stack.count].region,
                                    .end_ns = end_of_call(self, slot)};
}

/* Returns the time of the work in a run's pauses, if they fall to an event of this length. */
static uint64_t attach_pauses(struct event_writer *self, const struct slot *pauses, int64_t room_ns)
{
    uint64_t idle_ns = length_ns(self, pauses->a), work_ns = length_ns(self, pauses->b);
    if (room_ns <= 0 || idle_ns + work_ns > (uint64_t)room_ns)
        return 0;
    encoder_attach(self->encoder, AT_IDLE_BETWEEN_CALLS, idle_ns);
    encoder_attach(self->encoder, AT_WORK_BETWEEN_CALLS, work_ns);
    return work_ns;
}

/* The first site's event spans the whole run, which leaves no length for the others. It is entered
 * late by the work between the polls, which other tools would otherwise take for time in MPI. */
static void write_polls(struct event_writer *self, const struct slot *slot, const struct slot *end)
{
    struct decoded_polls polls = decode_polls(slot, end);
    if (!polls.calls)
        return;
    uint64_t end_ns = end_of(self, slot);
    const struct slot *last = end - slot > 2 * MAX_POLL_SITES ? slot + 2 * MAX_POLL_SITES : end;
    const struct slot *next = slot + 2;
    for (; next < last && slot_kind(next) == SLOT_POLLS; next += 2)
        if (slot_scope(next) == SCOPE_TRACE && ns_of(self, event_begin(next)) < end_ns &&
            end_of(self, next) > end_ns)
            end_ns = end_of(self, next);
    encoder_attach(self->encoder, AT_CALLS, polls.calls);
    encoder_attach(self->encoder, AT_TIME_IN_CALLS, length_ns(self, polls.inside_ticks));
    uint64_t begin_ns = ns_of(self, event_begin(slot));
    RAISE(begin_ns, self->now_ns);
    if (next < end && slot_kind(next) == SLOT_PAUSES)
        begin_ns += attach_pauses(self, next, (int64_t)(end_ns - begin_ns));
    open_call_at(self, slot, begin_ns, end_ns);
}

/* A named region never ends a call that it was begun outside of. */
static void leave_regions(struct event_writer *self, int depth, uint64_t ns)
{
    size_t count = self->stack.count;
    while (count && self->stack.items[count - 1].depth >= depth)
        count--;
    leave_down_to(self, count, ns);
}

static void write_named(struct event_writer *self, const struct slot *slot)
{
    enum slot_kind kind = slot_kind(slot);
    uint64_t ns = ns_of(self, event_begin(slot));
    int depth = (int)event_function(slot);
    if (kind != SLOT_MARKER)
        leave_regions(self, depth, ns);
    if (kind == SLOT_REGION_LEAVE)
        return;
    uint32_t region = reference_to(self->rank, kind == SLOT_MARKER ? ENTRY_MARKER : ENTRY_REGION,
                                   event_region(slot))
                          .in_archive;
    enter(self, region, reference_to(self->rank, ENTRY_SITE, event_site(slot)).in_archive, ns);
    if (kind == SLOT_MARKER)
        encoder_leave(self->encoder, self->now_ns, region);
    else
        *ARRAY_PUSH(&self->stack) = (struct open_scope){region, depth};
}

static void write_other_event(struct event_writer *self, const struct slot *slot,
                              const struct slot *end)
{
    const struct known_head *known;
    close_call(self);
    self->counts->traced_calls += slot_calls(slot, end);
    switch (slot_kind(slot)) {
    case SLOT_CALL_ENTER:
        known = known_head(self, slot);
        enter(self, known->region, known->site, ns_of(self, event_begin(slot)));
        *ARRAY_PUSH(&self->stack) = (struct open_scope){known->region, -1};
        break;
    case SLOT_CALL_LEAVE:
        resume_call(self, slot);
        break;
    case SLOT_CALL_UNFINISHED:
        encoder_attach(self->encoder, AT_UNFINISHED, 1);
        open_call(self, slot, end_of_unfinished_calls(self->rank));
        break;
    case SLOT_POLLS:
        write_polls(self, slot, end);
        break;
    case SLOT_REGION_ENTER:
    case SLOT_REGION_LEAVE:
    case SLOT_MARKER:
        write_named(self, slot);
        break;
    default:
        break;
    }
}

static void cross_step(struct event_writer *self, uint64_t number, struct decoded_boundary boundary)
{
    if (number == STEPS_LEFT_OUT) {
        end_bracket(self, boundary.end_ticks);
        return;
    }
    self->new_step = boundary.begin_ticks ? number : 0;
    if (self->new_step && !self->in_bracket && !self->knows_bracket_begin) {
        self->knows_bracket_begin = true;
        self->bracket_begin_ns = ns_of(self, boundary.begin_ticks);
    }
}

static void cross_boundary(struct event_writer *self, const struct slot *slot)
{
    struct decoded_boundary boundary = decode_boundary(slot);
    if (slot_kind(slot) == SLOT_STEP) {
        cross_step(self, part_id(slot), boundary);
        return;
    }
    bool ends_ring = slot_kind(slot) == SLOT_THREAD && boundary.thread == NO_THREAD;
    /* The samples tell what a thread did between its last call and a crash. */
    if (ends_ring && !boundary.end_ticks && self->samples.is_sampled &&
        self->rank->survey->gate.scope == SCOPE_TRACE)
        boundary.end_ticks = self->rank->survey->last_ticks;
    end_bracket(self, boundary.end_ticks);
    if (slot_kind(slot) == SLOT_BRACKET) {
        self->knows_bracket_begin = true;
        self->bracket_begin_ns = ns_of(self, boundary.begin_ticks);
        return;
    }
    if (ends_ring) {
        close_location(self);
        start_samples_of_ring(self, ++self->ring);
    }
    self->after_drop = slot_kind(slot) == SLOT_GAP;
    self->location.dropped_calls += boundary.dropped_calls;
}

static void write_slots(const struct slot *slot, const struct slot *end, void *context)
{
    struct event_writer *self = context;
    const struct error *error = &self->rank->error;
    while (slot < end && !failed(error)) {
        enum slot_kind kind = slot_kind(slot);
        bool traced = slot_scope(slot) == SCOPE_TRACE;
        if (LIKELY(traced && kind == SLOT_CALL)) {
            close_call(self);
            slot = write_plain_calls(self, slot, end);
            self->counts->traced_calls++;
            open_call(self, slot, end_of_call(self, slot));
        } else if (traced && kind_is(kind, KIND_EVENT)) {
            write_other_event(self, slot, end);
        } else if (kind_is(kind, KIND_BOUNDARY)) {
            if (traced || kind == SLOT_THREAD || kind == SLOT_GAP)
                cross_boundary(self, slot);
        } else if (self->call.open && !kind_is(kind, KIND_EVENT)) {
            slot = write_parts(self, slot, end);
            continue;
        }
        slot++;
    }
}

static void write_locations(struct event_writer *self)
{
    struct finishing_rank *rank = self->rank;
    self->journal = rank->survey->has_events ? rank_journal(rank) : NULL;
    self->encoder = encoder_open(rank->job, rank->rank, &rank->error);
    if (self->journal && !failed(&rank->error)) {
        self->has_only_whole_pairs =
            !rank->survey->half_traced.count && pairing_is_complete(rank->pairing);
        start_samples_of_ring(self, 0);
        journal_read(self->journal, write_slots, self, &rank->error);
    }
    close_location(self);
    sample_reader_free(&self->samples.reader);
    /* Every rank has its first location. */
    self->ring = 0;
    if ((!self->locations.count || self->locations.items[0].thread) && !failed(&rank->error)) {
        open_location(self);
        close_location(self);
    }
    encoder_close(self->encoder);
    journal_close(self->journal);
}

/* Provisional time is dropped once any rank has opened a bracket. */
static struct rank_usage recorded_usage(const struct finishing_rank *rank)
{
    const struct survey *survey = rank->survey;
    bool is_dropped = rank->job->rounds.flags & JOB_STARTED && !survey->gate.recorded_ticks &&
                      (survey->gate.scope == SCOPE_NONE || survey->gate.scope == SCOPE_PROVISIONAL);
    return is_dropped ? (struct rank_usage){.peak_bytes = survey->usage.peak_bytes,
                                            .cores = survey->usage.cores}
                      : survey->usage;
}

void write_events(struct finishing_rank *rank)
{
    /* All pairing is over by now, and its scratch file makes room for the events. */
    scratch_close(&rank->job->scratch);
    struct event_writer self = {.rank = rank,
                                .timeline = *rank_timeline(rank),
                                .finalize_function = rank->survey->finalize_function,
                                .counts = allocate(1, sizeof *self.counts)};
    rank->written = self.counts;
    self.counts->threads = rank->survey->threads;
    self.counts->usage = recorded_usage(rank);
    if (rank->survey->can_write && !(rank->job->rounds.flags & JOB_NO_ARCHIVE))
        write_locations(&self);
    send_locations(rank, self.locations.items, self.locations.count);
    ARRAY_FREE(&self.locations);
    ARRAY_FREE(&self.stack);
}
