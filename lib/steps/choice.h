/* Chooses the place that marks a program's steps. */
#pragma once

#include "steps/steps.h"

/* Fills in `where`, `function`, `shorter` and `longer`, or leaves them if there are no steps. */
bool choose_step(struct trace *trace, struct run_steps *steps, struct error *error);
