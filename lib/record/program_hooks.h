/* The functions that a program may define to configure the tracer, in C or Fortran. */
#pragma once

#include <stdbool.h>

bool program_filters_calls(void);
bool program_traces_call(int function);

/* Runs MT_output_trace and MT_output_text, and returns their effect as enum ending_flags. */
unsigned program_run_output_hooks(int rank);
