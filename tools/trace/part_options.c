/* Apart from part.c, so that mpitrace-summary can parse them without OTF2. */
#include "base/units.h"
#include "tools/trace/part.h"

#include <strings.h>

static bool parse_edge(const char *text, int64_t *ns, uint64_t *step, struct error *error)
{
    *step = 0;
    if (strncasecmp(text, "step", strlen("step")) != 0)
        return parse_time_ns(text, ns, &(struct error){0}) ||
               fail(error,
                    "expected a time, such as 1.5 (seconds) or 20ms, or a step, as step:100");
    text += strlen("step");
    return (option_count(text + (*text == ':' || *text == '='), step, &(struct error){0}) &&
            *step) ||
           fail(error, "expected a step's number from 1 up, as in step:100");
}

bool option_from(const char *text, void *target, struct error *error)
{
    struct run_part *part = target;
    return parse_edge(text, &part->selection->from_ns, &part->from_step, error);
}

bool option_to(const char *text, void *target, struct error *error)
{
    struct run_part *part = target;
    return parse_edge(text, &part->selection->to_ns, &part->to_step, error);
}
