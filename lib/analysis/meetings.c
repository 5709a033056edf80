/* Lines up communicator constructors and collective file calls. MPI need not hold a member up in
 * them, so one waited only if its call lasted until the last member's began. */
#include "analysis/model.h"

static uint32_t function_of(const struct analysis *analysis, uint32_t call)
{
    return analysis->call_sites.items[call_site_of(analysis, call)].region;
}

uint32_t add_meeting_part(struct analysis *analysis, const struct span *span, uint32_t call)
{
    struct meeting_part part = {TRACE_NONE, {call, call}};
    if (span->meeting_communicator != TRACE_NONE) {
        struct meeting *meeting = map_at(
            &analysis->meetings, (uint64_t[2]){span->meeting_communicator, span->meeting}, NULL);
        if (!meeting->members++)
            meeting->last = call;
        meeting->is_mismatched |= function_of(analysis, meeting->last) != span->region;
        part.meeting = map_number(&analysis->meetings, meeting);
    }
    *ARRAY_PUSH(&analysis->meeting_parts) = part;
    return analysis->meeting_parts.count - 1;
}

static size_t member_count(const struct trace *trace, uint32_t communicator)
{
    const uint32_t *groups = trace->communicators.items[communicator].groups;
    size_t count = 0;
    for (int side = 0; side < 2 && groups[side] != TRACE_NONE; side++)
        count += trace->reader->group_list.items[groups[side]].ranks.count;
    return count;
}

/* NULL unless all of its members are known. */
static struct meeting *whole_meeting(const struct analysis *analysis, uint32_t number)
{
    if (number == TRACE_NONE)
        return NULL;
    const uint64_t *communicator = map_key(&analysis->meetings, number);
    struct meeting *meeting = map_value(&analysis->meetings, number);
    return !meeting->is_mismatched &&
                   meeting->members == member_count(analysis->trace, *communicator)
               ? meeting
               : NULL;
}

static enum wait_kind kind_of(const struct analysis *analysis, const struct meeting_part *part)
{
    return scoped_site_of(analysis, part->calls.posted)->kind == CLASS_FILE ? WAIT_FILE
                                                                            : WAIT_ALL_TO_ALL;
}

/* Marks the sites of file calls that some member left before the last one came. */
static bool *find_unsynchronised(const struct analysis *analysis)
{
    bool *is_unsynchronised = allocate(analysis->call_sites.count, sizeof *is_unsynchronised);
    ARRAY_EACH (part, &analysis->meeting_parts) {
        const struct meeting *meeting = whole_meeting(analysis, part->meeting);
        if (meeting && kind_of(analysis, part) == WAIT_FILE &&
            ended_before(analysis, part->calls.done, meeting->last))
            is_unsynchronised[call_site_of(analysis, part->calls.posted)] = true;
    }
    return is_unsynchronised;
}

/* Members that read or write each for themselves leave as far apart as they came. */
static bool left_as_early(const struct traced_call *call, const struct traced_call *last)
{
    return last->end_ns - call->end_ns > (last->begin_ns - call->begin_ns) / 2;
}

void each_meeting_dependency(struct analysis *analysis, dependency_visitor *visit, void *context)
{
    const struct traced_call *calls = analysis->calls.items;
    ARRAY_EACH (part, &analysis->meeting_parts) {
        struct meeting *meeting = whole_meeting(analysis, part->meeting);
        if (meeting && calls[part->calls.posted].begin_ns > calls[meeting->last].begin_ns)
            meeting->last = part->calls.posted;
    }
    bool *is_unsynchronised = find_unsynchronised(analysis);
    ARRAY_EACH (part, &analysis->meeting_parts) {
        const struct meeting *meeting = whole_meeting(analysis, part->meeting);
        enum wait_kind kind = kind_of(analysis, part);
        /* MPI may block in either half of a split or non-blocking call. */
        uint32_t halves[] = {part->calls.posted, part->calls.done};
        for (size_t i = 0; i < COUNT_OF(halves); i++) {
            const struct traced_call *half = &calls[halves[i]];
            const struct traced_call *last = meeting ? &calls[meeting->last] : NULL;
            bool is_doubtful = last && kind == WAIT_FILE && half->begin_ns < last->begin_ns &&
                               last->begin_ns <= half->end_ns &&
                               (is_unsynchronised[call_site_of(analysis, part->calls.posted)] ||
                                left_as_early(half, last));
            if (meeting && !is_doubtful)
                visit(context, kind, halves[i], meeting->last, false);
            else
                mark_partner_unknown(analysis, halves[i]);
        }
    }
    free(is_unsynchronised);
}

static int by_meeting(const void *left, const void *right)
{
    const struct meeting_part *a = left, *b = right;
    return ORDER(a->meeting, b->meeting) ?: ORDER(a->calls.posted, b->calls.posted);
}

void find_stalled_meetings(struct analysis *analysis)
{
    part_list parts = {0};
    ARRAY_SORT(&analysis->meeting_parts, by_meeting);
    ARRAY_EACH (part, &analysis->meeting_parts) {
        *ARRAY_PUSH(&parts) = part->calls;
        if (part + 1 < analysis->meeting_parts.items + analysis->meeting_parts.count &&
            part[1].meeting == part->meeting)
            continue;
        if (whole_meeting(analysis, part->meeting))
            find_stalled_members(analysis, kind_of(analysis, part), &parts);
        parts.count = 0;
    }
    ARRAY_FREE(&parts);
}
