/* Lines up the members of each collective, and says who depends on whom in it. */
#include "analysis/matcher.h"
#include "trace/events.h"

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

static struct rule rule_for(const struct analysis *analysis, uint32_t context,
                            const struct series_operation *operation)
{
    if (context >= analysis->trace->communicators.count)
        return (struct rule){WAIT_ONE_SIDED, false};
    if (operation->type >= COUNT_OF(rules) || rules[operation->type].kind == WAIT_NONE)
        return (struct rule){WAIT_ALL_TO_ALL, false};
    struct rule rule = rules[operation->type];
    rule.is_tight &= operation->moves_data || rule.kind == WAIT_BARRIER;
    return rule;
}

struct member_parts {
    uint32_t rank;
    const part_list *parts;
};

/* A communicator's members: those of its first group, then those of any second. */
struct member_list {
    ARRAY(struct member_parts) list;
    size_t first_group_size;
};

static void find_members(const struct analysis *analysis, uint32_t context,
                         struct member_list *members)
{
    static const part_list no_parts;
    const struct trace *trace = analysis->trace;
    const uint32_t *groups =
        trace->communicators.items[communicator_of_context(trace, context)].groups;
    members->list.count = 0;
    members->first_group_size = trace->reader->group_list.items[groups[0]].ranks.count;
    for (int side = 0; side < 2 && groups[side] != TRACE_NONE; side++)
        ARRAY_EACH (rank, &trace->reader->group_list.items[groups[side]].ranks) {
            const part_list *parts = map_find(&analysis->parts.map, (uint32_t[4]){context, *rank});
            *ARRAY_PUSH(&members->list) = (struct member_parts){*rank, parts ? parts : &no_parts};
        }
}

void add_collective_part(struct analysis *analysis, uint32_t rank, const struct end *end)
{
    const struct trace *trace = analysis->trace;
    const struct trace_communicator *communicator =
        &trace->communicators.items[communicator_of_context(trace, end->context)];
    if (trace->reader->group_list.items[communicator->groups[0]].is_self)
        return;
    bool is_new;
    part_list *parts = memo_at(&analysis->parts, end->context, rank, 0, 0, &is_new);
    struct series *series = &analysis->series[end->context];
    if (parts->count == series->operations.count)
        *ARRAY_PUSH(&series->operations) =
            (struct series_operation){end->peer, end->operation, true, false};
    struct series_operation *operation = &series->operations.items[parts->count];
    *ARRAY_PUSH(parts) = end->calls;
    if (operation->root == TRACE_NONE)
        operation->root = end->peer;
    operation->moves_data &= end->bytes > 0;
    operation->is_mismatched |= operation->type != end->operation;
    if (has_trait(analysis, end->calls.posted, TRAIT_NEIGHBOURS))
        mark_partner_unknown(analysis, end->calls.done);
}

/* After a collective that the members disagree about, their lists are out of step for good. */
void finish_collectives(struct analysis *analysis)
{
    struct member_list members = {0};
    for (uint32_t context = 0; context < analysis->context_count; context++) {
        struct series *series = &analysis->series[context];
        if (!series->operations.count)
            continue;
        size_t count = 0;
        while (count < series->operations.count && !series->operations.items[count].is_mismatched)
            count++;
        find_members(analysis, context, &members);
        ARRAY_EACH (member, &members.list)
            LOWER(count, member->parts->count);
        series->whole_count = members.list.count ? count : 0;
    }
    ARRAY_FREE(&members.list);
    for (size_t i = 0; i < analysis->parts.map.count; i++) {
        const uint32_t *context = map_key(&analysis->parts.map, i);
        const part_list *parts = map_value(&analysis->parts.map, i);
        size_t whole_count = analysis->series[*context].whole_count;
        for (size_t k = whole_count; k < parts->count; k++) {
            mark_partner_unknown(analysis, parts->items[k].done);
            analysis->caveats.unpaired++;
            analysis->caveats.unmatched += whole_count > 0;
        }
    }
}

/* One collective, and where its dependencies go. */
struct instance {
    const struct analysis *analysis;
    const struct member_parts *members;
    size_t number;
    struct rule rule;
    uint32_t root;
    dependency_visitor *visit;
    void *context;
};

struct member_range {
    size_t first, end;
};

static struct end_calls part_of(const struct instance *instance, size_t member)
{
    return instance->members[member].parts->items[instance->number];
}

static bool begins_later(const struct instance *instance, size_t member, size_t other)
{
    const struct traced_call *calls = instance->analysis->calls.items;
    return calls[part_of(instance, member).posted].begin_ns >
           calls[part_of(instance, other).posted].begin_ns;
}

static void depend(const struct instance *instance, enum wait_kind kind, size_t waiter,
                   size_t cause)
{
    if (waiter != cause)
        instance->visit(instance->context, kind, part_of(instance, waiter).done,
                        part_of(instance, cause).posted, instance->rule.is_tight);
}

/* The waiters get their data from the sources: the same members, or an inter-communicator's other
 * group. */
static void visit_side(const struct instance *instance, struct member_range waiters,
                       struct member_range sources)
{
    enum wait_kind kind = instance->rule.kind;
    size_t cause = kind == WAIT_LATE_ROOT ? sources.end : sources.first;
    for (size_t source = sources.first; source < sources.end; source++) {
        if (kind == WAIT_SCAN)
            depend(instance, kind, source, cause);
        if (kind == WAIT_LATE_ROOT ? instance->members[source].rank == instance->root
                                   : begins_later(instance, source, cause))
            cause = source;
    }
    if (kind == WAIT_SCAN || cause == sources.end)
        return;
    bool is_mutual = instance->rule.is_tight && (kind == WAIT_BARRIER || kind == WAIT_ALL_TO_ALL);
    for (size_t waiter = waiters.first; waiter < waiters.end; waiter++) {
        if (kind != WAIT_EARLY_ROOT || instance->members[waiter].rank == instance->root)
            depend(instance, kind, waiter, cause);
        if (is_mutual)
            depend(instance, WAIT_NONE, cause, waiter);
    }
}

/* Visits a context's collectives until *stop is set, and returns how many came before that. */
static size_t visit_series(const struct analysis *analysis, uint32_t index,
                           dependency_visitor *visit, void *context, const bool *stop)
{
    const struct series *series = &analysis->series[index];
    if (!series->whole_count)
        return 0;
    struct member_list members = {0};
    find_members(analysis, index, &members);
    struct member_range first = {0, members.first_group_size};
    struct member_range second = {first.end, members.list.count};
    size_t number = 0;
    for (; second.end && number < series->whole_count; number++) {
        const struct series_operation *operation = &series->operations.items[number];
        struct instance instance = {analysis,        members.list.items,
                                    number,          rule_for(analysis, index, operation),
                                    operation->root, visit,
                                    context};
        if (has_trait(analysis, part_of(&instance, 0).posted, TRAIT_NEIGHBOURS))
            continue;
        bool is_inter = second.first < second.end;
        visit_side(&instance, first, is_inter ? second : first);
        if (is_inter)
            visit_side(&instance, second, first);
        if (*stop)
            break;
    }
    ARRAY_FREE(&members.list);
    return number;
}

void each_collective_dependency(const struct analysis *analysis, dependency_visitor *visit,
                                void *context)
{
    for (uint32_t index = 0; index < analysis->context_count; index++)
        visit_series(analysis, index, visit, context, &(bool){false});
}

void find_stalled_collectives(struct analysis *analysis)
{
    struct member_list members = {0};
    part_list parts = {0};
    for (uint32_t index = 0; index < analysis->context_count; index++) {
        const struct series *series = &analysis->series[index];
        if (series->whole_count)
            find_members(analysis, index, &members);
        for (size_t number = 0; number < series->whole_count; number++) {
            parts.count = 0;
            ARRAY_EACH (member, &members.list)
                *ARRAY_PUSH(&parts) = member->parts->items[number];
            if (parts.count && !has_trait(analysis, parts.items[0].posted, TRAIT_NEIGHBOURS))
                find_stalled_members(
                    analysis, rule_for(analysis, index, &series->operations.items[number]).kind,
                    &parts);
        }
    }
    ARRAY_FREE(&parts);
    ARRAY_FREE(&members.list);
}

struct order_check {
    const struct analysis *analysis;
    bool is_broken;
};

static void check_order(void *context, enum wait_kind kind, uint32_t waiter, uint32_t cause,
                        bool is_certain)
{
    struct order_check *check = context;
    check->is_broken |= is_certain && ended_before(check->analysis, waiter, cause);
}

void drop_impossible_collectives(struct analysis *analysis)
{
    struct member_list members = {0};
    for (uint32_t index = 0; index < analysis->context_count; index++) {
        struct series *series = &analysis->series[index];
        struct order_check check = {analysis, false};
        size_t sound_count = visit_series(analysis, index, check_order, &check, &check.is_broken);
        if (!check.is_broken)
            continue;
        find_members(analysis, index, &members);
        ARRAY_EACH (member, &members.list)
            for (size_t number = sound_count; number < series->whole_count; number++)
                mark_partner_unknown(analysis, member->parts->items[number].done);
        series->whole_count = sound_count;
        analysis->caveats.dropped_series++;
    }
    ARRAY_FREE(&members.list);
}
