#include "tools/trace/labels.h"

#include "base/safe_text.h"
#include "base/units.h"

/* An activity is named by its chief paths, or ranks, alone if they have this much of it. */
#define MOST_PATHS 0.9
#define MOST_RANKS 0.95

const char *region_name(const struct trace *trace, uint32_t region)
{
    return region == TRACE_NONE ? NULL : trace->regions.items[region].name;
}

bool has_place(const struct trace *trace, struct call_site at)
{
    return *leading_frame(trace->groups, at.site)->file;
}

char *call_label(const struct trace *trace, struct call_site at)
{
    const struct frame *site = leading_frame(trace->groups, at.site);
    if (has_place(trace, at) || at.region == TRACE_NONE)
        return leading_label(trace->groups, at.site);
    SCOPED char *text = format_text("%s%s%s", region_name(trace, at.region),
                                    *site->function ? " in " : "", site->function);
    return printable_text(text);
}

/* " in VecNorm", or by path " in" and every frame; "" if the call's own line says it all. */
static char *within_label(const struct trace *trace, struct call_site at)
{
    const struct call_groups *groups = trace->groups;
    if (at.region == TRACE_NONE || !is_indirect(groups, at.site))
        return copy_text("");
    bool is_whole = groups->by == GROUP_BY_PATH;
    SCOPED char *within = is_whole ? path_label(groups, at.site) : library_label(groups, at.site);
    /* Without a place, the call's label already ends in the path's first function. */
    if (is_whole && !has_place(trace, at) && leading_site(groups, at.site) == at.site)
        return copy_text(strstr(within, " < ") ?: "");
    return within ? format_text(" in %s", within) : copy_text("");
}

static bool has_several_callers(const struct trace *trace, struct call_site at)
{
    return at.region != TRACE_NONE && trace->groups->sites.items[at.site].is_shared;
}

/* A stretch has two ends, so a function without lines loses its offset and its outer namespaces. */
static char *short_name(const struct frame *frame)
{
    SCOPED char *name = frame_label(frame);
    const char *class = name, *member = name;
    for (const char *colons; (colons = strstr(member, "::")); member = colons + 2)
        class = member;
    return copy_text(class);
}

static char *short_branch_label(const struct call_groups *groups, uint32_t site)
{
    uint32_t branch = groups->sites.items[site].branch;
    return branch != NO_CALLER && is_named_without_line(&groups->frames[branch])
               ? short_name(&groups->frames[branch])
               : branch_label(groups, site);
}

static bool has_only_name(const struct trace *trace, struct call_site at)
{
    return has_place(trace, at) && is_named_without_line(leading_frame(trace->groups, at.site));
}

static char *stretch_end_label(const struct trace *trace, struct call_site at, bool with_library)
{
    SCOPED char *label = has_only_name(trace, at)
                             ? short_name(leading_frame(trace->groups, at.site))
                             : call_label(trace, at);
    SCOPED char *within = with_library ? within_label(trace, at) : NULL;
    SCOPED char *branch =
        has_several_callers(trace, at) ? short_branch_label(trace->groups, at.site) : NULL;
    return format_text("%s%s%s%s", label, within ?: "", branch ? " from " : "", branch ?: "");
}

static char *inside_label(const struct trace *trace, struct call_site at, const char *site)
{
    SCOPED char *name = printable_text(region_name(trace, at.region));
    return has_place(trace, at)
               ? format_text("inside %s %s %s", name, has_only_name(trace, at) ? "in" : "at", site)
               : format_text("inside %s", site);
}

static char *ends_label(const struct trace *trace, const struct stretch *stretch)
{
    bool has_from = stretch->from.region != TRACE_NONE, has_to = stretch->to.region != TRACE_NONE;
    const struct call_groups *groups = trace->groups;
    /* Between two lines of the user's, the library's functions would only be in the way. */
    bool with_library = groups->by == GROUP_BY_PATH ||
                        groups->sites.items[leading_site(groups, stretch->from.site)].same_frame ==
                            groups->sites.items[leading_site(groups, stretch->to.site)].same_frame;
    SCOPED char *from = stretch_end_label(trace, stretch->from, with_library);
    SCOPED char *to = stretch_end_label(trace, stretch->to, with_library);
    if (stretch->in_call)
        return has_from ? inside_label(trace, stretch->from, from)
                        : copy_text("not being recorded");
    if (has_to && has_only_name(trace, stretch->from) && !strcmp(from, to)) {
        SCOPED char *calls = format_text("%s and %s", region_name(trace, stretch->from.region),
                                         region_name(trace, stretch->to.region));
        SCOPED char *printable = printable_text(calls);
        return format_text("between %s in %s", printable, to);
    }
    if (has_from)
        return format_text("between %s and %s", from, has_to ? to : "the end of the recording");
    return has_to ? format_text("between the start of the recording and %s", to)
                  : copy_text("without MPI calls");
}

char *stretch_label(const struct trace *trace, const struct stretch *stretch)
{
    SCOPED char *ends = ends_label(trace, stretch);
    bool names_callers =
        has_several_callers(trace, stretch->from) || has_several_callers(trace, stretch->to);
    return names_callers && stretch->paths_share < NEARLY_ALL
               ? format_text("%s, %.0f%% by other paths", ends, 100 * (1 - stretch->paths_share))
               : copy_text(ends);
}

/* Without a line the offset would be that of one sample among many. */
static char *function_label(const struct frame *frame)
{
    if (frame->line || !*frame->file)
        return frame_label(frame);
    SCOPED char *object = format_text("%.*s", (int)object_size(frame), frame->file);
    SCOPED char *place = printable_text(basename(object));
    SCOPED char *name = *frame->function ? frame_label(frame) : copy_text("unnamed code");
    return format_text("%s (%s)", name, place);
}

static char *sampled_label(const struct trace *trace, uint32_t site)
{
    const struct call_groups *groups = trace->groups;
    return groups->by == GROUP_BY_PATH && groups->sites.items[site].outer != NO_CALLER
               ? path_label(groups, site)
               : function_label(&trace->sites.items[site]);
}

char *activity_label(const struct trace *trace, const struct activity *what)
{
    bool is_call = what->stretch.in_call && what->stretch.from.region != TRACE_NONE;
    SCOPED char *region = printable_text(region_name(trace, what->region) ?: "");
    SCOPED char *where = what->stretch.paths_share < MOST_PATHS
                             ? stretch_label(trace, &what->stretch)
                             : ends_label(trace, &what->stretch);
    SCOPED char *function = NULL;
    switch (what->kind) {
    case ACTIVITY_FUNCTION:
        function = sampled_label(trace, what->site);
        return format_text("%s%s%s", function, *region ? " in region " : "", region);
    case ACTIVITY_CODE:
        return *region ? format_text("region %s", region) : format_text("the code %s", where);
    case ACTIVITY_ASLEEP:
        return *region ? format_text("sleeping in region %s", region)
                       : format_text("sleeping %s", where);
    case ACTIVITY_DESCHEDULED:
        return copy_text("being descheduled");
    case ACTIVITY_MPI:
        return format_text("time %s", where);
    case ACTIVITY_WAITING:
        return format_text("waiting %s", where);
    case ACTIVITY_UNKNOWN:
        break;
    }
    return is_call ? format_text("unclassified time %s", where) : copy_text("unknown time");
}

char *activity_place(const struct trace *trace, const struct activity *what)
{
    bool is_library = what->kind == ACTIVITY_FUNCTION && !caller_frame(trace->groups, what->site);
    bool is_region = (what->kind == ACTIVITY_CODE || what->kind == ACTIVITY_ASLEEP) &&
                     what->region != TRACE_NONE;
    if (!is_library && !is_region)
        return NULL;
    struct stretch chief = what->stretch;
    chief.paths_share = 1;
    SCOPED char *label = stretch_label(trace, &chief);
    double share = what->stretch.paths_share;
    return format_text("%s%s", share > 0.9 ? "" : share > 0.5 ? "mostly " : "partly ", label);
}

const struct frame *activity_site(const struct trace *trace, const struct activity *what)
{
    bool has_site = what->kind == ACTIVITY_FUNCTION || what->kind == ACTIVITY_MPI;
    return has_site ? &trace->sites.items[what->site] : NULL;
}

const char *activity_key(const struct activity *what)
{
    static const char *const keys[] = {[ACTIVITY_UNKNOWN] = "unknown",
                                       [ACTIVITY_FUNCTION] = "function",
                                       [ACTIVITY_CODE] = "code",
                                       [ACTIVITY_ASLEEP] = "asleep",
                                       [ACTIVITY_DESCHEDULED] = "descheduled",
                                       [ACTIVITY_MPI] = "mpi",
                                       [ACTIVITY_WAITING] = "waiting"};
    return keys[what->kind];
}

rank_list ranks_among(const struct rank_times *times)
{
    rank_list ranks = {0};
    ARRAY_EACH (time, &times->list)
        rank_list_append(&ranks, time->rank);
    rank_list_tidy(&ranks);
    return ranks;
}

struct rank_times chief_ranks(const struct rank_times *times, int64_t total_ns)
{
    enum { OTHERS_PER_CHIEF = 4 };
    struct rank_times chiefs = *times;
    chiefs.list.count = 0;
    for (int64_t ns = 0;
         chiefs.list.count < times->list.count && (double)ns <= MOST_RANKS * (double)total_ns;)
        ns += times->list.items[chiefs.list.count++].ns;
    return times->list.count - chiefs.list.count >= OTHERS_PER_CHIEF * chiefs.list.count ? chiefs
                                                                                         : *times;
}

char *ranks_label(const struct rank_times *times, int64_t total_ns)
{
    enum { MAX_RANGES = 4 };
    struct rank_times chiefs = chief_ranks(times, total_ns);
    rank_list ranks = ranks_among(&chiefs);
    struct ranks_phrase all = format_ranks(&ranks, MAX_RANGES);
    ARRAY_FREE(&ranks);
    if (chiefs.list.count < times->list.count)
        return format_text("%s (and a little on %s more)", all.text,
                           format_count(times->list.count - chiefs.list.count).text);
    return times->list.count > 1 && times->list.items[0].ns > total_ns / 3 * 2
               ? format_text("%s (mostly %u)", all.text, times->list.items[0].rank)
               : copy_text(all.text);
}

void table_call(struct table *table, const struct trace *trace, struct call_site at)
{
    const struct frame *site = &trace->sites.items[at.site];
    table_text(table, region_name(trace, at.region));
    table_site(table, at.region == TRACE_NONE ? NULL : site);
}

void table_call_path(struct table *table, const struct trace *trace, struct call_site at)
{
    bool is_call = at.region != TRACE_NONE;
    table_site(table, is_call ? caller_frame(trace->groups, at.site) : NULL);
    table_path(table, is_call ? trace->groups : NULL, at.site);
}

void table_call_label(struct table *table, const struct trace *trace, struct call_site at,
                      const path_shares *paths)
{
    SCOPED char *label = call_label(trace, at);
    SCOPED char *within = within_label(trace, at);
    SCOPED char *callers = callers_label(trace->groups, at.site, paths);
    bool is_placed = has_place(trace, at);
    SCOPED char *text =
        format_text("%s%s%s%s%s", label, is_placed ? " " : "",
                    is_placed ? region_name(trace, at.region) : "", within, callers);
    table_text(table, text);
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
