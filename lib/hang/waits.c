/* Turns each thread's intents into the sets of ranks that it waits for. */
#include "hang/traffic.h"

enum set_kind { ONE_RANK, SENDERS, MEMBERS, UNFINALIZED };

struct set_key {
    uint64_t number; /* a rank, or a collective's */
    uint32_t kind, comm;
    int32_t root, operation;
    uint32_t remote, unused;
};

/* For MEMBERS the three of struct intent, and else just the first. */
struct found_sets {
    uint32_t indexes[3];
    uint64_t arrived;
};

struct finder {
    struct job_status *job;
    struct map sets;
};

/* Takes over the list. */
static uint32_t add_awaited_set(struct job_status *job, rank_list ranks, bool any)
{
    if (!ranks.count)
        return NO_INDEX;
    struct awaited_set *set = ARRAY_PUSH(&job->awaited_sets);
    *set = (struct awaited_set){
        .ranks = ranks, .any = any, .size = rank_list_size(&ranks), .counted = true};
    EACH_RANK_IN (rank, &ranks) {
        if (!never_serves(&job->ranks[rank]))
            rank_list_add(&set->living, rank, rank);
        set->counted &= is_counted(&job->ranks[rank]);
        ARRAY_EACH (thread, &job->ranks[rank].threads)
            RAISE(set->settled_ns, thread->since_ns);
    }
    return job->awaited_sets.count - 1;
}

/* `more` may be NULL. */
static rank_list list_of(const struct job_status *job, const struct members *members,
                         const struct members *more)
{
    rank_list list = {0};
    for (; members; members = more, more = NULL)
        for (int32_t i = 0; i < members->count; i++) {
            uint32_t rank = members_at(members, i);
            if (rank < job->size)
                rank_list_append(&list, rank);
        }
    rank_list_tidy(&list);
    return list;
}

static uint32_t awaited_set_of(struct finder *self, struct set_key key)
{
    struct job_status *job = self->job;
    bool added;
    struct found_sets *found = map_at(&self->sets, &key, &added);
    if (!added)
        return found->indexes[0];
    rank_list ranks = {0};
    if (key.kind == ONE_RANK) {
        rank_list_add(&ranks, key.number, key.number);
    } else if (key.kind == SENDERS) {
        const struct job_comm *comm = &job->comms.items[key.comm];
        ranks = list_of(job, key.remote ? &comm->remote : &comm->local, NULL);
    } else {
        for (uint32_t rank = 0; rank < job->size; rank++)
            if (!job->ranks[rank].finalized)
                rank_list_add(&ranks, rank, rank);
    }
    return found->indexes[0] = add_awaited_set(job, ranks, key.kind == SENDERS);
}

static void add_wait(struct thread_status *thread, uint32_t set, bool certain, bool necessary)
{
    if (set != NO_INDEX)
        *ARRAY_PUSH(&thread->waits) = (struct thread_wait){set, certain, necessary, false};
}

static void wait_for_message(struct finder *self, uint32_t rank, struct thread_status *thread,
                             struct intent *intent)
{
    struct job_status *job = self->job;
    struct job_comm *comm = &job->comms.items[intent->comm];
    uint32_t set = awaited_set_of(
        self, intent->peer >= 0
                  ? (struct set_key){.kind = ONE_RANK, .number = intent->peer}
                  : (struct set_key){.kind = SENDERS,
                                     .comm = intent->comm,
                                     .remote = comm->remote.count &&
                                               members_find(&comm->local, (int32_t)rank) >= 0});
    if (set != NO_INDEX && is_examined(job, thread))
        intent->match = match_state_of(job, rank, intent, job->awaited_sets.items[set].counted);
    if (set != NO_INDEX && is_examined(job, thread) && intent->match == UNKNOWN) {
        job->ranks[rank].has_unknown_match = true;
        job->awaited_sets.items[set].has_unknown_match = true;
    }
    if (intent->match == SERVED || intent->match == MET) {
        thread->transferring = true;
        return;
    }
    const struct rank_traffic *traffic = job->ranks[rank].traffic;
    bool cancelled = intent->kind == SLOT_IRECV && traffic && traffic->cancels && !thread->stalled;
    add_wait(thread, set, intent->match == UNSERVED,
             is_send(intent->kind) ? thread->traits & TRAIT_SYNCHRONOUS : !cancelled);
}

/* Whether the result depends on every member. A neighbourhood's collective has the operation of a
 * full one, and once it is a request nothing tells them apart. */
static bool needs_all(const struct job_status *job, const struct thread_status *thread,
                      const struct intent *intent, bool is_root)
{
    const struct job_comm *comm = &job->comms.items[intent->comm];
    if (comm->kind != COMM_PLAIN || comm->remote.count)
        return false;
    switch (intent->tag) {
    case OP_BARRIER:
    case OP_ALLREDUCE:
    case OP_REDUCE_SCATTER_BLOCK:
    case OP_UNRECORDED:
        return true;
    case OP_ALLGATHER:
    case OP_ALLTOALL:
        return thread->role == ROLE_ALL_TO_ALL;
    case OP_REDUCE:
    case OP_GATHER:
        return is_root;
    default:
        return false;
    }
}

enum arrival { ABSENT, PERHAPS_ABSENT, MISMATCHED, ARRIVED };

/* The groups of an inter-communicator name a root in different ways. */
static enum arrival arrival_with(const struct job_status *job, const struct intent *intent,
                                 int32_t root, int32_t operation)
{
    bool same_root = root == intent->peer || job->comms.items[intent->comm].remote.count;
    return operation == intent->tag && same_root ? ARRIVED : MISMATCHED;
}

/* Constructors are numbered apart from other collectives, and only while they are in progress. */
static enum arrival arrival_at_constructor(const struct rank_status *member,
                                           const struct thread_status *waiter,
                                           const struct intent *intent)
{
    ARRAY_EACH (thread, &member->threads)
        ARRAY_EACH (other, &thread->intents)
            if (other->kind == SLOT_COLLECTIVE && other->tag == OP_UNRECORDED &&
                other->comm == intent->comm)
                return other->id >= intent->id ? ARRIVED : ABSENT;
    return member->traffic && !member->moved && member->traffic->constructed_ns < waiter->since_ns
               ? ABSENT
               : PERHAPS_ABSENT;
}

struct last_collective last_collective_of(const struct rank_status *member, uint32_t comm)
{
    const struct last_collective *listed =
        member->traffic ? map_find(&member->traffic->collectives, &comm) : NULL;
    struct last_collective last = listed ? *listed : (struct last_collective){.time_ns = INT64_MIN};
    ARRAY_EACH (thread, &member->threads)
        ARRAY_EACH (other, &thread->intents) {
            if (!is_collective(other->kind) || other->tag == OP_UNRECORDED || other->comm != comm ||
                other->id < last.number)
                continue;
            if (other->kind == SLOT_COLLECTIVE)
                last = (struct last_collective){other->id, other->peer,      other->tag,
                                                INT64_MAX, thread->function, .site = thread->site};
            else if (other->id > last.number)
                last = (struct last_collective){other->id, other->peer, other->tag,
                                                .time_ns = INT64_MIN};
        }
    return last;
}

static enum arrival arrival_of(const struct job_status *job, const struct rank_status *member,
                               const struct thread_status *waiter, const struct intent *intent)
{
    if (intent->tag == OP_UNRECORDED)
        return arrival_at_constructor(member, waiter, intent);
    struct last_collective last = last_collective_of(member, intent->comm);
    if (last.number >= intent->id)
        return last.number > intent->id ? ARRIVED
                                        : arrival_with(job, intent, last.root, last.operation);
    int64_t known_ns = member->traffic ? member->traffic->collectives_known_ns : INT64_MAX;
    /* Nobody can have left a barrier before the waiter entered it. */
    bool too_early = intent->kind == SLOT_COLLECTIVE && needs_all(job, waiter, intent, false) &&
                     known_ns < waiter->since_ns;
    return too_early || last.time_ns >= known_ns ? ABSENT : PERHAPS_ABSENT;
}

static struct found_sets members_missing(struct finder *self, const struct thread_status *waiter,
                                         const struct intent *intent)
{
    struct job_status *job = self->job;
    struct set_key key = {intent->id, MEMBERS, intent->comm, intent->peer, intent->tag, 0, 0};
    bool added;
    struct found_sets *found = map_at(&self->sets, &key, &added);
    if (!added)
        return *found;
    const struct job_comm *comm = &job->comms.items[intent->comm];
    rank_list members = list_of(job, &comm->local, &comm->remote), lists[ARRIVED + 1] = {0};
    EACH_RANK_IN (member, &members)
        rank_list_add(&lists[arrival_of(job, &job->ranks[member], waiter, intent)], member, member);
    for (int arrival = 0; arrival < ARRIVED; arrival++)
        found->indexes[arrival] = add_awaited_set(job, lists[arrival], false);
    found->arrived = rank_list_size(&lists[ARRIVED]);
    ARRAY_FREE(&lists[ARRIVED]);
    ARRAY_FREE(&members);
    return *found;
}

static void wait_for_members(struct finder *self, uint32_t rank, struct thread_status *thread,
                             struct intent *intent)
{
    struct found_sets found = members_missing(self, thread, intent);
    int32_t root = root_of(self->job, intent);
    intent->absent = found.indexes[ABSENT];
    intent->unknown = found.indexes[PERHAPS_ABSENT];
    intent->mismatched = found.indexes[MISMATCHED];
    size_t before = thread->waits.count;
    add_wait(thread, intent->absent, true,
             needs_all(self->job, thread, intent, root == (int32_t)rank));
    add_wait(thread, intent->unknown, false, false);
    /* A request may be a persistent one, and those may be started in any order. */
    add_wait(thread, intent->mismatched, true, intent->kind == SLOT_COLLECTIVE);
    intent->match = thread->waits.count == before                                  ? SERVED
                    : intent->absent != NO_INDEX || intent->mismatched != NO_INDEX ? UNSERVED
                                                                                   : UNKNOWN;
    thread->transferring |= intent->match == SERVED;
    thread->in_company |= found.arrived > 1;
    if (root >= 0 && (intent->tag == OP_BCAST || intent->tag == OP_SCATTER) &&
        intent->absent != NO_INDEX &&
        rank_list_contains(&self->job->awaited_sets.items[intent->absent].ranks, root))
        add_wait(thread, awaited_set_of(self, (struct set_key){.kind = ONE_RANK, .number = root}),
                 true, true);
}

static void find_waits_of(struct finder *self, uint32_t rank, struct thread_status *thread)
{
    struct job_status *job = self->job;
    if (thread->activity == FINALIZING && !job->ranks[rank].standalone)
        add_wait(thread, awaited_set_of(self, (struct set_key){.kind = UNFINALIZED}), true, true);
    thread->open_ended = thread->unlisted_intents;
    if (thread->traits & TRAIT_POSTS)
        return;
    ARRAY_EACH (intent, &thread->intents)
        if (has_channel(job, intent)) {
            wait_for_message(self, rank, thread, intent);
        } else if (is_collective(intent->kind) && intent->comm != NO_INDEX) {
            wait_for_members(self, rank, thread, intent);
        } else if (is_message(intent->kind) && intent->peer == PEER_NONE) {
            intent->match = SERVED;
            thread->open_ended |= thread->role == ROLE_ANY_REQUEST;
        } else {
            thread->open_ended = true;
        }
}

int32_t root_of(const struct job_status *job, const struct intent *intent)
{
    const struct job_comm *comm = intent->comm == NO_INDEX ? NULL : &job->comms.items[intent->comm];
    if (!comm || comm->remote.count || intent->peer < 0 || intent->peer >= comm->local.count)
        return -1;
    return members_at(&comm->local, intent->peer);
}

void find_waits(struct job_status *job)
{
    struct finder finder = {job, MAP_OF(struct set_key, struct found_sets)};
    for (uint32_t rank = 0; rank < job->size; rank++)
        ARRAY_EACH (thread, &job->ranks[rank].threads)
            find_waits_of(&finder, rank, thread);
    ARRAY_EACH (set, &job->awaited_sets)
        EACH_RANK_IN (rank, &set->ranks)
            job->ranks[rank].has_unknown_match |= set->has_unknown_match;
    map_free(&finder.sets);
}

/* A wildcard waits for those who could still send, if there are any. */
void add_awaited(const struct job_status *job, uint32_t rank, const struct thread_status *thread,
                 rank_list *ranks)
{
    ARRAY_EACH (wait, &thread->waits) {
        const struct awaited_set *set = &job->awaited_sets.items[wait->set];
        const rank_list *list = &set->ranks;
        bool without_self = set->any && set->size > 1 && job->ranks[rank].threads.count == 1;
        if (set->any && rank_list_size(&set->living) > without_self)
            list = &set->living;
        ARRAY_EACH (range, list) {
            if (!without_self || rank < range->first || rank > range->last) {
                rank_list_add(ranks, range->first, range->last);
                continue;
            }
            if (rank > range->first)
                rank_list_add(ranks, range->first, rank - 1);
            if (rank < range->last)
                rank_list_add(ranks, rank + 1, range->last);
        }
    }
}
