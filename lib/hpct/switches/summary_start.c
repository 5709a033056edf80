#include "hpct/switches/common_names.h"

YIELDING_SWITCH(summary_start, SUMMARY_START, GATE_PROFILE, true)
ANNOUNCE_LINKED(summary_start)
