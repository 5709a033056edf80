/* Longer steps that come at a fixed distance, such as those that write output. */
#pragma once

#include "steps/stages.h"

/* Adds them to the report, without their causes. */
void find_periods(const struct stages *stages, struct step_report *report);

static inline bool is_in_period(const struct step_period *period, const struct step *step)
{
    return step->number >= period->first && (step->number - period->first) % period->every == 0;
}

/* What the report's periods add to a step. */
int64_t periodic_extra_ns(const struct step_report *report, const struct step *step);
struct step_range range_of_period(const step_list *steps, const struct step_period *period);
