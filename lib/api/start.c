#include "api/switches.h"

SWITCH(mt_trace_start, MT_TRACE_START, GATE_TRACE, true);
ALIAS(MT_trace_start, mt_trace_start_entry);
ALIAS(MT_trace_start_, mt_trace_start_entry);
ANNOUNCE_LINKED(MT_trace_start)
