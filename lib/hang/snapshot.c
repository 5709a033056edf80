/* What the rings' headers say. This reads a few pages of each rank, however large its journal. */
#include "hang/job.h"
#include "report/progress.h"

enum { RECENT_BYTES = 8192 };
/* The copy of a call that was newer than this may have the next call's intents. */
enum { COPYING_NS = 1000000 };
/* What is allowed for a free-running clock (100 ppm), and for one that NTP steers. */
enum { NS_PER_NS_OF_DRIFT = 10000, STEERED_CLOCK_NS = 10000000 };

struct viewer {
    struct job_status *job;
    struct journal *journal;
    struct timescale scale;
    struct error *error;
};

static uint32_t comm_index(struct job_status *job, const struct comm_definition *comm)
{
    if (!comm)
        return NO_INDEX;
    bool added;
    uint32_t *index = map_at(&job->comm_indexes, &comm->name, &added);
    if (added) {
        *index = job->comms.count;
        *ARRAY_PUSH(&job->comms) = (struct job_comm){
            comm->name, "", comm->kind, members_copy(&comm->local), members_copy(&comm->remote)};
    }
    if (!job->comms.items[*index].label[0])
        job->comms.items[*index].label = names_keep(&job->texts, comm->label);
    return *index;
}

/* Only the tag of a receive may be MPI_ANY_TAG, and none may be lower. */
static struct bad_argument bad_argument_in(const struct slot *intent, const char *function)
{
    enum slot_kind kind = slot_kind(intent);
    struct envelope envelope = part_envelope(intent);
    if (kind == SLOT_BAD_ARGUMENT && part_id(intent) < ARGUMENT_KINDS)
        return (struct bad_argument){true, part_id(intent), (int64_t)intent->a, intent->b};
    if (is_message(kind) && envelope.tag < (is_send(kind) ? 0 : TAG_ANY) &&
        traits_of_function(function).class == CLASS_POINT_TO_POINT)
        return (struct bad_argument){true, ARGUMENT_TAG, envelope.tag, 0};
    return (struct bad_argument){0};
}

static void take_intents(struct viewer *self, struct thread_status *thread,
                         const struct ring_header *header)
{
    uint64_t kept = ring_kept_intents(header);
    for (uint64_t i = 0; i < kept && thread->activity == IN_CALL; i++) {
        thread->bad_argument = bad_argument_in(&header->intents[i], thread->function);
        if (thread->bad_argument.found)
            return;
    }
    thread->unlisted_intents = header->intent_count - kept;
    for (const struct slot *slot = header->intents; slot < header->intents + kept; slot++) {
        struct envelope envelope = part_envelope(slot);
        *ARRAY_PUSH(&thread->intents) = (struct intent){
            .kind = slot_kind(slot),
            .id = part_id(slot),
            .comm = comm_index(self->job, comm_defined(&self->journal->definitions, envelope.comm)),
            .peer = envelope.peer,
            .tag = envelope.tag,
            .bytes = size_in_intent(slot),
            .absent = NO_INDEX,
            .unknown = NO_INDEX,
            .mismatched = NO_INDEX};
    }
}

static void take_call(struct viewer *self, struct thread_status *thread, const struct slot *call)
{
    static const struct function_definition unknown = {"MPI_(unknown)", ROLE_OTHER};
    const struct definitions *definitions = &self->journal->definitions;
    const struct function_definition *function =
        event_function(call) < definitions->functions.count
            ? &definitions->functions.items[event_function(call)]
            : &unknown;
    thread->function = names_keep(&self->job->texts, function->name);
    thread->role = function->role;
    thread->traits = traits_of_function(function->name).traits;
    thread->site = job_add_site(self->job, definitions, call);
    thread->since_ns = timescale_ns(&self->scale, event_begin(call));
}

static void keep_last_call(const struct slot *slots, const struct slot *end, void *last)
{
    for (const struct slot *slot = slots; slot < end; slot++)
        if (slot_is(slot, KIND_CALL))
            *(struct slot *)last = *slot;
        else if (slot_kind(slot) == SLOT_THREAD)
            *(struct slot *)last = (struct slot){0};
}

/* Padding if the ring has none. */
static struct slot last_call(struct viewer *self, const struct ring_view *ring)
{
    if (ring_view_in_polls(ring))
        return ring->header.polls[ring->header.last_poll][0];
    struct slot last = {0};
    uint64_t reaches[] = {RECENT_BYTES, 2 * ring->header.segment_bytes};
    for (size_t i = 0; i < COUNT_OF(reaches) && !last.head; i++)
        journal_read_recent(self->journal, ring, reaches[i], keep_last_call, &last, self->error);
    return last;
}

static void take_polls(struct viewer *self, struct thread_status *thread,
                       const struct ring_header *header)
{
    thread->activity = POLLING;
    thread->since_ns = timescale_ns(&self->scale, event_begin(header->polls[0]));
    for (uint64_t i = 0; i < header->poll_count; i++)
        thread->polls += slot_calls(header->polls[i], header->polls[i] + 2);
}

/* Returns whether the thread is in a call or a run of polls. */
static bool view_call(struct viewer *self, struct thread_status *thread,
                      const struct ring_view *ring)
{
    const struct ring_header *header = &ring->header;
    bool in_call = ring_view_in_call(ring), in_polls = ring_view_in_polls(ring);
    if (!in_call && !in_polls)
        return false;
    /* The slot of the latest call stays in the header, as its intents do. */
    struct thread_status seen = *thread;
    take_call(self, &seen, &header->call);
    int64_t begin_ns = seen.since_ns;
    if (!in_call &&
        (!(seen.traits & TRAIT_POLLS) || thread->seen_ns - begin_ns >= self->job->options.stall_ns))
        return false;
    *thread = seen;
    thread->activity = IN_CALL;
    if (in_polls && (thread->traits & TRAIT_POLLS))
        take_polls(self, thread, header);
    RAISE(thread->seen_ns, begin_ns);
    if (!ring->torn && (!thread->from_copy || thread->seen_ns - thread->since_ns > COPYING_NS))
        take_intents(self, thread, header);
    return true;
}

static void view_between_calls(struct viewer *self, struct thread_status *thread,
                               const struct ring_view *ring)
{
    const struct ring_view *first = &self->journal->rings.items[0];
    const struct gate_state *gate = &first->header.gate;
    const struct definitions *definitions = &self->journal->definitions;
    bool finalized = definitions->ending & ENDED_IN_FINALIZE;
    bool shut = first->source != RING_UNSEEN && gate->scope == SCOPE_NONE;
    struct slot last = last_call(self, ring);
    struct thread_status seen = *thread;
    if (last.head)
        take_call(self, &seen, &last);
    if (last.head && (finalized ? (seen.traits & TRAIT_FINALIZES) : !shut)) {
        *thread = seen;
        thread->since_ns = finalized ? seen.since_ns : timescale_ns(&self->scale, event_end(&last));
    }
    thread->activity = finalized ? FINALIZING : shut ? OUTSIDE_BRACKET : COMPUTING;
    /* A shut gate's time is 0 until it has been open. */
    int64_t gate_ns =
        gate->since_ticks ? timescale_ns(&self->scale, gate->since_ticks) : self->scale.origin.ns;
    if (!thread->function && (shut || finalized || !ring->header.tail))
        thread->since_ns = finalized && !shut ? 0 : gate_ns;
    if (finalized)
        thread->function = "MPI_Finalize";
}

static void view_ring(struct viewer *self, struct rank_status *rank, uint32_t index)
{
    const struct ring_view *ring = &self->journal->rings.items[index];
    struct thread_status *thread = ARRAY_PUSH(&rank->threads);
    *thread = (struct thread_status){.number = index,
                                     .head = ring->header.head,
                                     .ring = index,
                                     .activity = rank->finalized ? FINALIZING : UNSEEN,
                                     .function = rank->finalized ? "MPI_Finalize" : NULL,
                                     .from_copy = ring->source == RING_COPY,
                                     .site = NO_INDEX};
    if (ring->source == RING_UNSEEN)
        return;
    thread->function = NULL;
    thread->seen_ns = rank->alive && !thread->from_copy
                          ? clock_wall_ns()
                          : timescale_ns(&self->scale, ring->header.anchor.ticks);
    if (rank->finalized || !view_call(self, thread, ring))
        view_between_calls(self, thread, ring);
    RAISE(thread->seen_ns, thread->since_ns);
    if ((thread->activity == COMPUTING || thread->activity == OUTSIDE_BRACKET) && !rank->stopped &&
        thread->seen_ns - thread->since_ns >= self->job->options.stall_ns)
        take_latest_samples(self->job, thread, self->journal, &self->scale);
}

static void view_end(struct viewer *self, struct rank_status *rank)
{
    const struct rank_life *life = &self->journal->life;
    const struct departure *departure = &self->journal->definitions.departure;
    if (life->seen.ticks)
        rank->last_life_ns = timescale_ns(&self->scale, life->seen.ticks);
    if (life->end_seen)
        rank->end = (struct rank_end){rank->last_life_ns, life->signal, life->exit_code,
                                      !life->signal && life->exit_code != NO_EXIT_CODE};
    if (life->cancelled_wall_ns) {
        int64_t ns = rank->last_life_ns + life->cancelled_wall_ns - life->seen_wall_ns;
        if (!self->job->cancelled_ns || ns < self->job->cancelled_ns)
            self->job->cancelled_ns = ns;
    }
    if (rank->finalized)
        return;
    rank->departure = departure->kind;
    rank->abort_code = departure->code;
    rank->departure_ns = departure->kind ? timescale_ns(&self->scale, departure->ticks) : 0;
    RAISE(rank->last_life_ns, rank->departure_ns);
    /* In MPI_Abort, a rank may wait for the launcher to kill it. */
    rank->died = life->liveness == RANK_DEAD || departure->kind == DEPARTS_BY_ABORT;
}

/* Clocks drift apart after they were aligned in MPI_Init. But a node whose wall clock still shows
 * the common time is kept in step with the others. */
static int64_t clock_doubt_of(const struct journal *journal, const struct rank_status *rank)
{
    const struct alignment *alignment = journal->definitions.alignments.items;
    const struct rank_life *life = &journal->life;
    int64_t drift_ns = llabs(rank->last_life_ns - alignment->anchor.ns) / NS_PER_NS_OF_DRIFT;
    if (life->seen.ticks)
        LOWER(drift_ns, llabs(life->seen_wall_ns - timescale_ns(&rank->scale, life->seen.ticks)) +
                            STEERED_CLOCK_NS);
    return drift_ns + (alignment->error_ns < 0 ? NS_PER_SECOND : alignment->error_ns);
}

static struct timescale shared_scale(struct map *scales, const struct journal *journal)
{
    bool added;
    struct timescale *scale = map_at(scales, &journal->definitions.process.clock_identity, &added);
    struct clock_readings readings = journal_clock_readings(journal);
    if (added)
        *scale = timescale_of(&readings);
    return *scale;
}

static void view_rank(struct job_status *job, struct journal *journal, struct map *scales,
                      struct error *error)
{
    const struct process *process = &journal->definitions.process;
    const struct rank_life *life = &journal->life;
    struct rank_status *rank = &job->ranks[process->rank];
    bool alive = life->liveness == RANK_ALIVE;
    *rank = (struct rank_status){.host = names_keep(&job->texts, process->host),
                                 .pid = process->pid,
                                 .has_journal = true,
                                 .alive = alive,
                                 .silent = life->liveness == RANK_SILENT,
                                 .threaded = process->threaded,
                                 .standalone = process->standalone,
                                 .finalized = journal->definitions.ending & ENDED_IN_FINALIZE,
                                 .stopped = alive && life->stopped,
                                 .clock_identity = process->clock_identity,
                                 .scale = shared_scale(scales, journal),
                                 .spool_bytes = journal->spool_size};
    struct viewer viewer = {job, journal, rank->scale, error};
    view_end(&viewer, rank);
    for (uint32_t i = 0; i < journal->rings.count; i++)
        if (!i || (!rank->finalized && !journal->rings.items[i].header.thread_ended))
            view_ring(&viewer, rank, i);
    if (rank->threads.count > 1 && journal->rings.items[0].header.thread_ended) {
        ARRAY_FREE(&rank->threads.items[0].intents);
        ARRAY_FREE(&rank->threads.items[0].sampled_sites);
        rank->threads.items[0] = rank->threads.items[--rank->threads.count];
    }
    ARRAY_EACH (thread, &rank->threads)
        RAISE(rank->last_life_ns, thread->seen_ns);
    rank->clock_doubt_ns = clock_doubt_of(journal, rank);
    notes_add_all(&job->notes, &journal->definitions.notes);
}

static bool add_journal(struct job_status *job, const struct journal_ranks *listed,
                        struct journal *journal, struct map *scales, struct error *error)
{
    const struct process *process = &journal->definitions.process;
    if (!job->size) {
        if (!journal_check_job(job->journal_folder, listed, process->world_size, error))
            return false;
        job->size = process->world_size;
        job->ranks = allocate(job->size, sizeof *job->ranks);
        job->program = names_keep(&job->texts, process->program);
    }
    if (process->world_size != job->size)
        return fail(error, "in %s the journal of rank %u is from a job of %u ranks, not %u",
                    job->journal_folder, process->rank, process->world_size, job->size);
    view_rank(job, journal, scales, job->options.salvage ? &(struct error){0} : error);
    return !failed(error);
}

/* What can be said only once all ranks have been seen. */
static void relate_ranks(struct job_status *job, const rank_list *starting)
{
    bool any_runs = false, any_ended = false;
    for (uint32_t i = 0; i < job->size; i++) {
        struct rank_status *rank = &job->ranks[i];
        if (!rank->has_journal)
            *ARRAY_PUSH(&rank->threads) = (struct thread_status){
                .activity = rank_list_contains(starting, i) ? STARTING : NO_JOURNAL,
                .site = NO_INDEX};
        job->running |= rank->alive;
        RAISE(job->now_ns, rank->last_life_ns);
        any_runs |= rank->alive && !rank->stopped;
        any_ended |= rank->died;
        job->suspended |= rank->stopped;
        job->silent |= rank->silent;
    }
    job->silent &= !job->running && !any_ended && !job->cancelled_ns;
    job->suspended &= !any_runs;
    if (job->running && clock_wall_ns() > job->now_ns)
        job->now_ns = clock_wall_ns();
    for (uint32_t i = 0; i < job->size; i++) {
        struct rank_status *rank = &job->ranks[i];
        rank->died &= job->running;
        ARRAY_EACH (thread, &rank->threads) {
            if (rank->end.ns)
                RAISE(thread->seen_ns, rank->end.ns);
            else if (!job->running && !thread->from_copy)
                thread->seen_ns = job->now_ns;
            thread->stalled = thread->since_ns && !rank->stopped && !rank->died &&
                              thread->seen_ns - thread->since_ns >= job->options.stall_ns;
        }
    }
}

bool take_snapshot(struct job_status *job, struct error *error)
{
    struct journal_ranks listed = {0};
    rank_list starting = {0};
    struct map scales = MAP_OF(uint64_t, struct timescale);
    journal_list(job->journal_folder, &listed, error);
    for (size_t i = 0; i < listed.list.count && !failed(error); i++) {
        uint32_t rank = listed.list.items[i];
        progress_show("reading rings", i, listed.list.count);
        /* Asked first, since a rank may get through MPI_Init between the two questions. */
        if (journal_is_starting(job->journal_folder, rank)) {
            rank_list_add(&starting, rank, rank);
            job->running |= journal_life(job->journal_folder, rank).liveness == RANK_ALIVE;
            continue;
        }
        struct journal *journal = journal_peek(job->journal_folder, rank,
                                               job->options.salvage ? &(struct error){0} : error);
        if (journal)
            add_journal(job, &listed, journal, &scales, error);
        journal_close(journal);
    }
    progress_clear();
    if (!failed(error))
        relate_ranks(job, &starting);
    map_free(&scales);
    ARRAY_FREE(&starting);
    ARRAY_FREE(&listed.list);
    return !failed(error);
}
