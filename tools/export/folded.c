/* Folded stacks, from which flame graphs are drawn: "main;react;norm;MPI_Allreduce 800123456". */
#include "tools/export/export.h"

#include "base/map.h"
#include "base/names.h"
#include "base/safe_text.h"
#include "groups/names.h"
#include "report/path_labels.h"

#include <inttypes.h>

struct folding {
    const struct export_job *job;
    struct map times; /* from struct call_site to nanoseconds */
    ARRAY(int64_t)
    nested_ns; /* by depth: in the calls that the open span above it has held so far */
};

/* A call from a callback has its own stack, so its time is taken from the call around it. */
static void add_span(void *context, uint32_t thread, const struct span *span)
{
    (void)thread;
    struct folding *folding = context;
    while (folding->nested_ns.count < (size_t)span->depth + 2)
        *ARRAY_PUSH(&folding->nested_ns) = 0;
    int64_t *nested_ns = &folding->nested_ns.items[span->depth], ns = nested_ns[1];
    if (span->region != TRACE_NONE &&
        region_is_mpi(&folding->job->trace->regions.items[span->region])) {
        int64_t length_ns = span->end_ns - span->begin_ns;
        ns = selected_ns(folding->job->selection, span->begin_ns, span->end_ns);
        if (span->calls > 1 && span->calls_ns < length_ns)
            ns = (int64_t)((double)ns / (double)length_ns * (double)span->calls_ns + 0.5);
        RAISE(ns, nested_ns[1]);
        struct call_site at = {span->region, span->site};
        *(int64_t *)map_at(&folding->times, &at, NULL) += ns - nested_ns[1];
    }
    nested_ns[0] += ns;
    nested_ns[1] = 0;
}

/* The format has no quoting, so a semicolon is written as a control code would be. */
static void add_frame(struct buffer *stack, const char *name)
{
    SCOPED char *text = printable_text(name);
    if (stack->size)
        buffer_append(stack, ";", 1);
    for (const char *next = text; *next; next++)
        buffer_append(stack, *next == ';' ? "\\x3b" : next, *next == ';' ? 4 : 1);
}

static struct buffer stack_of(const struct trace *trace, struct call_site at)
{
    const struct grouped_site *sites = trace->groups->sites.items;
    ARRAY(const struct frame *) frames = {0};
    for (uint32_t site = at.site; site != NO_CALLER; site = sites[site].outer)
        *ARRAY_PUSH(&frames) = &trace->sites.items[site];
    struct buffer stack = {0};
    if (sites[at.site].is_cut)
        add_frame(&stack, CUT_LABEL);
    while (frames.count) {
        const struct frame *frame = frames.items[--frames.count];
        SCOPED char *name = *frame->function ? brief_function(frame->function) : frame_label(frame);
        add_frame(&stack, name);
    }
    add_frame(&stack, trace->regions.items[at.region].name);
    ARRAY_FREE(&frames);
    return stack;
}

bool write_folded(const struct export_job *job, struct error *error)
{
    struct folding folding = {.job = job, .times = MAP_OF(struct call_site, int64_t)};
    bool whole = each_selected_span(job, add_span, &folding, error);
    struct names stacks = {0};
    int64_t *sums_ns = allocate(folding.times.count, sizeof *sums_ns);
    for (size_t i = 0; whole && i < folding.times.count; i++) {
        struct buffer stack = stack_of(job->trace, *(struct call_site *)map_key(&folding.times, i));
        sums_ns[names_add(&stacks, stack.bytes, stack.size)] +=
            *(int64_t *)map_value(&folding.times, i);
        buffer_free(&stack);
    }
    for (size_t i = 0; i < stacks.list.count; i++)
        fprintf(job->out, "%s %" PRId64 "\n", names_text(&stacks, i), sums_ns[i]);
    free(sums_ns);
    names_free(&stacks);
    map_free(&folding.times);
    ARRAY_FREE(&folding.nested_ns);
    return whole;
}
