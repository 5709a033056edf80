/* The tree of call paths: from calling contexts, or from how instrumented functions nest. */
#include "base/archive_names.h"
#include "sites/own_code.h"
#include "trace/reader.h"

struct nesting {
    uint32_t site, region;
};

uint32_t add_site(struct trace *trace, struct frame frame, uint32_t caller)
{
    *ARRAY_PUSH(&trace->sites) = frame;
    *ARRAY_PUSH(&trace->links.list) = (struct path_link){caller ?: NO_CALLER, .object = ""};
    return trace->sites.count - 1;
}

/* Our source locations each belong to one frame, which events name by it. Others' are shared. */
static uint32_t site_of_context(struct trace *trace, const struct trace_region *region,
                                uint32_t source, uint32_t caller)
{
    if (!source && region_is_mpi(region))
        return caller;
    struct frame frame = trace->sites.items[source];
    frame.function = trace->is_ours && !strcmp(region->name, UNNAMED_FUNCTION) ? "" : region->name;
    if (source)
        trace->sites.items[source] = frame;
    if (trace->is_ours && caller < source) {
        trace->links.list.items[source].caller = caller ?: NO_CALLER;
        return source;
    }
    uint32_t site = add_site(trace, frame, caller);
    trace->links.list.items[site].is_library =
        region->is_library || !frame.line || is_library_by_name(&frame);
    return site;
}

struct calling_context add_context(struct trace *trace, uint32_t region, uint32_t source,
                                   uint32_t caller)
{
    trace->reader->has_paths |= caller != 0;
    uint32_t site = site_of_context(trace, &trace->regions.items[region], source, caller);
    return (struct calling_context){region, site, caller};
}

uint32_t site_within(struct trace *trace, const struct span *outer)
{
    struct trace_reader *reader = trace->reader;
    uint32_t stand_in = reader->region_sites.items[outer->region];
    if (!stand_in || !reader->nestings.key_size)
        return stand_in;
    struct nesting nesting = {outer->site, outer->region};
    const uint32_t *known = map_find(&reader->nestings, &nesting);
    if (known || !reader->is_finding_paths)
        return known ? *known : stand_in;
    uint32_t site = add_site(trace, trace->sites.items[stand_in], outer->site);
    trace->links.list.items[site].is_library = trace->regions.items[outer->region].is_library;
    return *(uint32_t *)map_at(&reader->nestings, &nesting, NULL) = site;
}

static bool pass_over(void *context, const struct span *span)
{
    return true;
}

/* Users of a trace count on its list of sites being whole from the start, so this takes a pass. */
static void find_nestings(struct trace *trace)
{
    struct trace_reader *reader = trace->reader;
    reader->nestings = (struct map)MAP_OF(struct nesting, uint32_t);
    reader->has_paths = reader->is_finding_paths = true;
    /* Whoever reads a damaged thread later is told of it then. */
    for (uint32_t i = 0; i < trace->threads.count; i++)
        trace_read_spans(trace, i, pass_over, NULL, &(struct error){0});
    reader->is_finding_paths = false;
    reader->events_read = 0;
}

void complete_paths(struct trace *trace)
{
    if (trace->reader->is_instrumented && !trace->reader->has_paths)
        find_nestings(trace);
    if (!trace->reader->has_paths)
        ARRAY_FREE(&trace->links.list);
}
