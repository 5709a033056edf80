#include "tools/view/causes.h"

#include "report/json.h"
#include "tools/trace/labels.h"

static void add_cost(void *context, const struct wait *wait, uint32_t cause, uint32_t rank,
                     int64_t ns)
{
    struct contents *contents = context;
    /* The shares are of the part of the wait that counts. */
    struct thread_part part = analysis_thread_part(contents->analysis, wait->call.thread);
    int64_t begin_ns = wait->call.begin_ns, end_ns = wait->end_ns;
    RAISE(begin_ns, part.from_ns);
    RAISE(begin_ns, part.waits_from_ns);
    LOWER(end_ns, part.to_ns);
    struct interval interval = interval_of(wait->call.thread, begin_ns, end_ns);
    interval.path = catalog_path(&contents->catalog, wait->call.at);
    interval.variant = index_or_none(cause);
    interval.other = cause == TRACE_NONE ? -1 : index_or_none(rank);
    interval.amount = ns;
    interval.details[WAIT_CALL_END] = wait->call.end_ns - begin_ns;
    lane_add(&contents->costs, &interval);
}

struct wait_report *report_with_costs(struct contents *contents)
{
    return wait_report_make_visiting(contents->analysis, add_cost, contents);
}

/* A sampled line, or else the call at which a stretch of code begins or ends; or -1. */
static int64_t frame_of(struct view_catalog *catalog, const struct activity *what)
{
    if (what->kind == ACTIVITY_FUNCTION)
        return catalog_frame(catalog, what->site);
    const struct stretch *stretch = &what->stretch;
    struct call_site call = stretch->from.region != TRACE_NONE ? stretch->from : stretch->to;
    return call.region == TRACE_NONE || what->kind == ACTIVITY_DESCHEDULED
               ? -1
               : catalog_frame(catalog, leading_site(catalog->trace->groups, call.site));
}

json_t *activity_json(struct view_catalog *catalog, const struct activity_time *time)
{
    SCOPED char *label = activity_label(catalog->trace, &time->what);
    bool is_rough = time->what.kind == ACTIVITY_FUNCTION && time->samples < FEW_SAMPLES;
    return json_pack("{so sI sI}", "label", json_text(label), "frame",
                     (json_int_t)frame_of(catalog, &time->what), "fewSamples",
                     (json_int_t)(is_rough ? time->samples : 0));
}

json_t *causes_json(struct view_catalog *catalog, const struct causes *causes)
{
    json_t *list = json_array();
    ARRAY_EACH (cause, &causes->list) {
        json_t *object = activity_json(catalog, &cause->cost);
        SCOPED char *place = activity_place(catalog->trace, &cause->cost.what);
        json_object_set_new(object, "place", json_text(place ?: ""));
        json_object_set_new(object, "chiefRank", json_integer(cause->ranks.list.items[0].rank));
        json_object_set_new(object, "peers",
                            json_integer((json_int_t)rank_list_size(&cause->peers)));
        json_array_append_new(list, object);
    }
    return list;
}
