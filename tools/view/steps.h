/* The program's steps, for the page. */
#pragma once

#include "steps/steps.h"
#include "tools/view/contents.h"

/* Fills the contents' lane of steps, and returns a new value of the type Steps of page/data.js. */
json_t *steps_json(struct contents *contents, const struct run_steps *steps,
                   const struct step_report *report);
