#include "tools/trace/labels.h"

#include "base/safe_text.h"
#include "base/units.h"

const char *region_name(const struct trace *trace, uint32_t region)
{
    return region == TRACE_NONE ? NULL : trace->regions.items[region].name;
}

char *call_label(const struct trace *trace, struct call_site at)
{
    const struct frame *site = &trace->sites.items[at.site];
    if (*site->file || at.region == TRACE_NONE)
        return site_label(site);
    SCOPED char *text = format_text("%s%s%s", region_name(trace, at.region),
                                    *site->function ? " in " : "", site->function);
    return printable_text(text);
}

static char *inside_label(const struct trace *trace, struct call_site at, const char *site)
{
    SCOPED char *name = printable_text(region_name(trace, at.region));
    return *trace->sites.items[at.site].file ? format_text("inside %s at %s", name, site)
                                             : format_text("inside %s", site);
}

char *stretch_label(const struct trace *trace, const struct stretch *stretch)
{
    bool has_from = stretch->from.region != TRACE_NONE, has_to = stretch->to.region != TRACE_NONE;
    char *from = call_label(trace, stretch->from), *to = call_label(trace, stretch->to), *label;
    if (stretch->in_call)
        label =
            has_from ? inside_label(trace, stretch->from, from) : copy_text("not being recorded");
    else if (has_from)
        label = format_text("between %s and %s", from, has_to ? to : "the end of the recording");
    else
        label = has_to ? format_text("between the start of the recording and %s", to)
                       : copy_text("in code without MPI calls");
    free(from);
    free(to);
    return label;
}

void table_call(struct table *table, const struct trace *trace, struct call_site at)
{
    const struct frame *site = &trace->sites.items[at.site];
    table_text(table, region_name(trace, at.region));
    table_site(table, at.region == TRACE_NONE ? NULL : site);
}

void table_call_label(struct table *table, const struct trace *trace, struct call_site at)
{
    SCOPED char *label = call_label(trace, at);
    SCOPED char *text = *trace->sites.items[at.site].file
                            ? format_text("%s %s", label, region_name(trace, at.region))
                            : copy_text(label);
    table_text(table, text);
}

json_t *json_call_site(const struct trace *trace, struct call_site at)
{
    const struct frame *site = &trace->sites.items[at.site];
    return json_site(at.region == TRACE_NONE ? NULL : site);
}

void print_trace_title(const struct trace *trace, const struct selection *selection)
{
    enum { MAX_RANGES = 8 };
    printf("%s rank%s in ", format_count(trace->ranks.count).text, plural(trace->ranks.count));
    print_text(stdout, trace->path);
    if (!trace->is_ours && *trace->creator) {
        printf(", written by ");
        print_text(stdout, trace->creator);
    }
    putchar('\n');
    if (selection->ranks.count)
        printf("Showing only %s\n", format_ranks(&selection->ranks, MAX_RANGES).text);
    if (selection->from_ns != INT64_MIN || selection->to_ns != INT64_MAX)
        printf("Showing only the time from %s to %s\n",
               selection->from_ns == INT64_MIN ? "the start" : format_ns(selection->from_ns).text,
               selection->to_ns == INT64_MAX ? "the end" : format_ns(selection->to_ns).text);
}
