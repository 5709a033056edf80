/* Lines up the members of each collective, and says who depends on whom in it. All parts of one
 * collective come to one worker, which holds only that one in memory. */
#include "analysis/dependencies.h"
#include "workers/sums.h"
#include "workers/workers.h"

/* `is_tight`: when it moves data, a member that waits cannot end before its partners begin. The
 * vector forms may move nothing between two members. */
static const struct rule {
    enum wait_kind kind;
    bool is_tight;
} rules[] = {
    [OTF2_COLLECTIVE_OP_BARRIER] = {WAIT_BARRIER, true},
    [OTF2_COLLECTIVE_OP_BCAST] = {WAIT_LATE_ROOT, true},
    [OTF2_COLLECTIVE_OP_SCATTER] = {WAIT_LATE_ROOT, true},
    [OTF2_COLLECTIVE_OP_SCATTERV] = {WAIT_LATE_ROOT, false},
    [OTF2_COLLECTIVE_OP_GATHER] = {WAIT_EARLY_ROOT, true},
    [OTF2_COLLECTIVE_OP_GATHERV] = {WAIT_EARLY_ROOT, false},
    [OTF2_COLLECTIVE_OP_REDUCE] = {WAIT_EARLY_ROOT, true},
    [OTF2_COLLECTIVE_OP_ALLGATHER] = {WAIT_ALL_TO_ALL, true},
    [OTF2_COLLECTIVE_OP_ALLTOALL] = {WAIT_ALL_TO_ALL, true},
    [OTF2_COLLECTIVE_OP_ALLREDUCE] = {WAIT_ALL_TO_ALL, true},
    [OTF2_COLLECTIVE_OP_SCAN] = {WAIT_SCAN, false},
    [OTF2_COLLECTIVE_OP_EXSCAN] = {WAIT_SCAN, false},
};

/* How many of a context's first collectives have all their members and agree, and how many are
 * possible by the clocks. After one that is not, the members' lists are out of step for good. */
struct series_limits {
    int64_t whole, possible;
};

#define NO_LIMITS ((struct series_limits){INT64_MAX, INT64_MAX})

struct instance {
    struct wait_inquiry *inquiry;
    ARRAY(struct end) parts;
    uint32_t *part_of_rank; /* an index into them, which is stale if that part is another rank's */
    ARRAY(const struct end *) members; /* those of its first group, then those of any second */
    size_t first_group_size;
    struct rule rule;
    uint32_t root;
    bool is_impossible;
    struct map new_limits;
};

size_t member_count(const struct trace *trace, uint32_t context)
{
    const uint32_t *groups =
        trace->communicators.items[communicator_of_context(trace, context)].groups;
    size_t count = 0;
    for (int side = 0; side < 2 && groups[side] != TRACE_NONE; side++)
        count += trace->reader->group_list.items[groups[side]].ranks.count;
    return count;
}

static uint32_t rank_of_part(const struct instance *instance, const struct end *part)
{
    return rank_of_call(instance->inquiry->analysis, part->posted.id);
}

/* Returns false if one is missing or calls something else. */
static bool find_members(struct instance *instance)
{
    const struct trace *trace = instance->inquiry->analysis->trace;
    const struct end *parts = instance->parts.items;
    const uint32_t *groups =
        trace->communicators.items[communicator_of_context(trace, parts->context)].groups;
    ARRAY_EACH (part, &instance->parts) {
        if (part->operation != parts->operation)
            return false;
        instance->part_of_rank[rank_of_part(instance, part)] = part - parts;
    }
    instance->members.count = 0;
    instance->first_group_size = trace->reader->group_list.items[groups[0]].ranks.count;
    for (int side = 0; side < 2 && groups[side] != TRACE_NONE; side++)
        ARRAY_EACH (rank, &trace->reader->group_list.items[groups[side]].ranks) {
            uint32_t index = instance->part_of_rank[*rank];
            if (index >= instance->parts.count || rank_of_part(instance, &parts[index]) != *rank)
                return false;
            *ARRAY_PUSH(&instance->members) = &parts[index];
        }
    return instance->members.count;
}

static void find_rule(struct instance *instance)
{
    const struct end *first = instance->members.items[0];
    bool moves_data = true; /* on every member, so that none can leave early */
    instance->root = TRACE_NONE;
    ARRAY_EACH (member, &instance->members) {
        moves_data &= (*member)->bytes > 0;
        instance->root = instance->root == TRACE_NONE ? (*member)->peer : instance->root;
    }
    if (first->context >= instance->inquiry->analysis->trace->communicators.count)
        instance->rule = (struct rule){WAIT_ONE_SIDED, false};
    else if (first->operation >= COUNT_OF(rules) || rules[first->operation].kind == WAIT_NONE)
        instance->rule = (struct rule){WAIT_ALL_TO_ALL, false};
    else
        instance->rule = rules[first->operation];
    instance->rule.is_tight &= moves_data || instance->rule.kind == WAIT_BARRIER;
}

struct member_range {
    size_t first, end;
};

static bool is_root(const struct instance *instance, size_t member)
{
    return rank_of_part(instance, instance->members.items[member]) == instance->root;
}

static bool begins_later(const struct instance *instance, size_t member, size_t other)
{
    return instance->members.items[member]->posted.begin_ns >
           instance->members.items[other]->posted.begin_ns;
}

static void depend(struct instance *instance, enum wait_kind kind, size_t waiter, size_t cause)
{
    const struct end *const *members = instance->members.items;
    bool is_tight = instance->rule.is_tight;
    if (waiter == cause)
        return;
    instance->is_impossible |= is_tight && ended_before(instance->inquiry->analysis,
                                                        &members[waiter]->done, members[cause]);
    note_dependency(instance->inquiry, kind, &members[waiter]->done, &members[cause]->posted,
                    is_tight);
}

/* The waiters get their data from the sources: the same members, or an inter-communicator's other
 * group. */
static void visit_side(struct instance *instance, struct member_range waiters,
                       struct member_range sources)
{
    enum wait_kind kind = instance->rule.kind;
    size_t cause = kind == WAIT_LATE_ROOT ? sources.end : sources.first;
    for (size_t source = sources.first; source < sources.end; source++) {
        if (kind == WAIT_SCAN)
            depend(instance, kind, source, cause);
        if (kind == WAIT_LATE_ROOT ? is_root(instance, source)
                                   : begins_later(instance, source, cause))
            cause = source;
    }
    if (kind == WAIT_SCAN || cause == sources.end)
        return;
    bool is_mutual = instance->rule.is_tight && (kind == WAIT_BARRIER || kind == WAIT_ALL_TO_ALL);
    for (size_t waiter = waiters.first; waiter < waiters.end; waiter++) {
        if (kind != WAIT_EARLY_ROOT || is_root(instance, waiter))
            depend(instance, kind, waiter, cause);
        if (is_mutual)
            depend(instance, WAIT_NONE, cause, waiter);
    }
}

/* Returns whether the clocks allow it. */
static bool visit_members(struct instance *instance)
{
    if (traits_at(instance->inquiry->analysis, instance->members.items[0]->posted.at) &
        TRAIT_NEIGHBOURS)
        return true;
    find_rule(instance);
    instance->is_impossible = false;
    struct member_range first = {0, instance->first_group_size};
    struct member_range second = {first.end, instance->members.count};
    bool is_inter = second.first < second.end;
    visit_side(instance, first, is_inter ? second : first);
    if (is_inter)
        visit_side(instance, second, first);
    note_members(instance->inquiry, instance->rule.kind, instance->parts.items,
                 instance->parts.count);
    return !instance->is_impossible;
}

static void lower_limits(void *sum, const void *part)
{
    struct series_limits *limits = sum;
    const struct series_limits *other = part;
    LOWER(limits->whole, other->whole);
    LOWER(limits->possible, other->possible);
}

static void add_limits(struct map *all, const uint32_t *context, const struct series_limits *limits)
{
    bool is_new;
    struct series_limits *known = map_at(all, context, &is_new);
    *known = is_new ? NO_LIMITS : *known;
    lower_limits(known, limits);
}

static void line_up(struct instance *instance)
{
    struct wait_inquiry *inquiry = instance->inquiry;
    struct caveats *caveats = &inquiry->analysis->caveats;
    const struct end *first = instance->parts.items;
    int64_t number = first->key[KEY_SERIES];
    const struct series_limits *limits =
        map_find(&inquiry->series_limits, &first->context) ?: &NO_LIMITS;
    if (number >= limits->whole) {
        caveats->unpaired += instance->parts.count;
        caveats->unmatched += limits->whole ? instance->parts.count : 0;
    }
    if (number >= limits->whole || number >= limits->possible) {
        ARRAY_EACH (part, &instance->parts)
            note_unknown_partner(inquiry, part->done.id);
    } else if (!find_members(instance)) {
        add_limits(&instance->new_limits, &first->context,
                   &(struct series_limits){number, INT64_MAX});
    } else if (!visit_members(instance)) {
        add_limits(&instance->new_limits, &first->context,
                   &(struct series_limits){INT64_MAX, number});
    }
}

static bool read_parts(struct instance *instance, struct sorted_reader *reader)
{
    instance->parts.count = 0;
    for (const struct end *part; (part = sorted_first(reader)); sorted_advance(reader)) {
        if (instance->parts.count && key_precedes(instance->parts.items, part, KEY_ORDER))
            break;
        struct end copy;
        *ARRAY_PUSH(&instance->parts) = *aligned_end(instance->inquiry->analysis, part, &copy);
    }
    return instance->parts.count;
}

static void share_what_was_learnt(struct wait_inquiry *inquiry, const struct map *new_limits)
{
    for (size_t i = 0; i < new_limits->count; i++)
        add_limits(&inquiry->series_limits, map_key(new_limits, i), map_value(new_limits, i));
    sum_on_first(&inquiry->series_limits, lower_limits);
    share_map(&inquiry->series_limits);
    sum_on_first(&inquiry->unsynchronised, NULL);
    share_map(&inquiry->unsynchronised);
}

bool line_up_collectives(struct wait_inquiry *inquiry)
{
    struct analysis *analysis = inquiry->analysis;
    struct instance instance = {
        inquiry, .part_of_rank = allocate(analysis->trace->ranks.count, sizeof(uint32_t)),
        .new_limits = MAP_OF(uint32_t, struct series_limits)};
    struct sorted_reader *reader = sorted_open(&inquiry->parts, "lining up collectives");
    bool has_learnt = false;
    while (read_parts(&instance, reader))
        if (instance.parts.items->type == END_MEETING)
            has_learnt |= !line_up_meeting(inquiry, instance.parts.items, instance.parts.count);
        else
            line_up(&instance);
    sorted_close(reader);
    has_learnt = workers_end_round(has_learnt || instance.new_limits.count);
    if (has_learnt)
        share_what_was_learnt(inquiry, &instance.new_limits);
    for (size_t i = 0; is_first_worker() && i < inquiry->series_limits.count; i++) {
        const struct series_limits *limits = map_value(&inquiry->series_limits, i);
        analysis->caveats.dropped_series += limits->possible < limits->whole;
    }
    map_free(&instance.new_limits);
    free(instance.part_of_rank);
    ARRAY_FREE(&instance.parts);
    ARRAY_FREE(&instance.members);
    return !has_learnt;
}
