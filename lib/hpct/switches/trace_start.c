#include "hpct/switches/common_names.h"

YIELDING_SWITCH(trace_start, TRACE_START, GATE_TRACE, true)
ANNOUNCE_LINKED(trace_start)
