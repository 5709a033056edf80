#include "api/switches.h"

SWITCH(mt_trace_stop, MT_TRACE_STOP, GATE_TRACE, false);
ALIAS(MT_trace_stop, mt_trace_stop_entry);
ALIAS(MT_trace_stop_, mt_trace_stop_entry);
