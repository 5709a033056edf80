/* Lines up communicator constructors and collective file calls. MPI need not hold a member up in
 * them, so one waited only if its call lasted until the last member's began. */
#include "analysis/dependencies.h"

/* NULL unless all members are there, and call one function. */
static const struct end *last_member(const struct trace *trace, const struct end *parts,
                                     size_t count)
{
    const struct end *last = parts;
    for (const struct end *part = parts; part < parts + count; part++) {
        if (part->posted.at.region != last->posted.at.region)
            return NULL;
        if ((ORDER(part->posted.begin_ns, last->posted.begin_ns)
                 ?: ORDER(last->posted.id, part->posted.id)) > 0)
            last = part;
    }
    return count == member_count(trace, parts->context) ? last : NULL;
}

/* Members that read or write each for themselves leave as far apart as they came. */
static bool left_as_early(const struct call_ref *call, const struct call_ref *last)
{
    return last->end_ns - call->end_ns > (last->begin_ns - call->begin_ns) / 2;
}

static void note_half(struct wait_inquiry *inquiry, enum wait_kind kind, const struct end *part,
                      const struct call_ref *half, const struct call_ref *last)
{
    if (kind == WAIT_FILE && half->begin_ns < last->begin_ns && last->begin_ns <= half->end_ns &&
        (map_find(&inquiry->unsynchronised, &part->posted.at) || left_as_early(half, last)))
        note_unknown_partner(inquiry, half->id);
    else
        note_dependency(inquiry, kind, half, last, false);
}

bool line_up_meeting(struct wait_inquiry *inquiry, struct end *parts, size_t count)
{
    const struct analysis *analysis = inquiry->analysis;
    const struct end *last = last_member(analysis->trace, parts, count);
    bool is_on_file = analysis->trace->regions.items[parts->posted.at.region].kind == CLASS_FILE;
    enum wait_kind kind = is_on_file ? WAIT_FILE : WAIT_ALL_TO_ALL;
    size_t known_sites = inquiry->unsynchronised.count;
    /* MPI may block in either half of a split or non-blocking call. */
    for (const struct end *part = parts; part < parts + count; part++) {
        if (!last) {
            note_unknown_partner(inquiry, part->posted.id);
            note_unknown_partner(inquiry, part->done.id);
            continue;
        }
        if (is_on_file && !inquiry->clocks && ended_before(analysis, &part->done, last))
            map_at(&inquiry->unsynchronised, &part->posted.at, NULL);
        note_half(inquiry, kind, part, &part->posted, &last->posted);
        note_half(inquiry, kind, part, &part->done, &last->posted);
    }
    if (last)
        note_members(inquiry, kind, parts, count);
    return inquiry->unsynchronised.count == known_sites;
}
