/* The start functions of IBM's tracers. */
#pragma once

#include "record/uses.h"

static inline bool program_uses_a_start_function_of_ibms(void)
{
    return program_uses("mpitrace_trace_start") || program_uses("mpitrace_summary_start") ||
           program_uses_our("trace_start") || program_uses_our("summary_start");
}
