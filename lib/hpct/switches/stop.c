#include "hpct/switches/common_names.h"

SWITCH(mpitrace_trace_stop, MPITRACE_TRACE_STOP, GATE_TRACE, false);
SWITCH(mpitrace_summary_stop, MPITRACE_SUMMARY_STOP, GATE_PROFILE, false);
YIELDING_SWITCH(trace_stop, TRACE_STOP, GATE_TRACE, false)
YIELDING_SWITCH(summary_stop, SUMMARY_STOP, GATE_PROFILE, false)
