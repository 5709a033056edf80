#include "api/switches.h"

SWITCH(mpitrace_trace_start, MPITRACE_TRACE_START, GATE_TRACE, true);
SWITCH(mpitrace_summary_start, MPITRACE_SUMMARY_START, GATE_PROFILE, true);
ANNOUNCE_LINKED(mpitrace_trace_start)
