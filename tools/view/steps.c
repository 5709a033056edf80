#include "tools/view/steps.h"

#include "report/json.h"
#include "tools/view/causes.h"

enum { MOST_SLOW_STEPS = 10000 };

static bool has_step(const struct contents *contents, const struct step *step)
{
    return selected_ns(contents->selection, step->begin_ns, step->end_ns) > 0;
}

static json_t *slow_step_json(struct contents *contents, const struct slow_step *slow)
{
    const struct step_cause *cause = &slow->cause;
    return json_pack("{sI sI sI sI sI sI so}", "number", (json_int_t)slow->step.number, "begin",
                     (json_int_t)slow->step.begin_ns, "end", (json_int_t)slow->step.end_ns, "usual",
                     (json_int_t)slow->usual_ns, "period", (json_int_t)slow->period, "rank",
                     (json_int_t)index_or_none(cause->rank), "cause",
                     cause->rank == TRACE_NONE ? json_null()
                                               : activity_json(&contents->catalog, &cause->excess));
}

json_t *steps_json(struct contents *contents, const struct run_steps *steps,
                   const struct step_report *report)
{
    LIST_EACH (struct step, step, &steps->list) {
        struct interval interval = interval_of(0, step->begin_ns, step->end_ns);
        interval.unfinished = step->is_partial;
        interval.details[STEP_NUMBER] = (int64_t)step->number;
        if (has_step(contents, step))
            lane_add(&contents->steps, &interval);
    }
    json_t *list = json_array();
    json_int_t count = 0;
    LIST_EACH (struct slow_step, slow, &report->slow)
        if (has_step(contents, &slow->step) && ++count <= MOST_SLOW_STEPS)
            json_array_append_new(list, slow_step_json(contents, slow));
    return json_pack("{so sI so sI}", "where", json_text(steps->where ?: ""), "usual",
                     (json_int_t)report->usual_ns, "slow", list, "slowCount", count);
}
