#include "tools/view/ending.h"

#include "hang/findings.h"
#include "trace/reader.h"

#include <libgen.h>

static json_t *members_json(const struct trace *trace, uint32_t communicator)
{
    json_t *members = json_array();
    const uint32_t *groups = trace->communicators.items[communicator].groups;
    for (size_t side = 0; side < 2 && groups[side] != TRACE_NONE; side++)
        ARRAY_EACH (rank, &trace->reader->group_list.items[groups[side]].ranks)
            json_array_append_new(members, json_integer(*rank));
    return members;
}

void add_ending(json_t *run, const struct trace *trace, const rank_list *communicators)
{
    SCOPED char *path = copy_text(trace->path);
    json_t *findings = findings_read(dirname(path)), *members = json_object();
    json_object_set(run, "ending", json_object_get(findings, "ending") ?: json_null());
    json_object_set_new(run, "cycles",
                        json_incref(json_object_get(findings, "cycles")) ?: json_array());
    json_decref(findings);
    ARRAY_EACH (range, communicators)
        for (uint64_t communicator = range->first; communicator <= range->last; communicator++) {
            SCOPED char *key = format_text("%u", (unsigned)communicator);
            json_object_set_new(members, key, members_json(trace, communicator));
        }
    json_object_set_new(run, "members", members);
}
