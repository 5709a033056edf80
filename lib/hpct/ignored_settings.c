#include "hpct/ignored_settings.h"

#include "base/memory.h"

#include <string.h>

#define NO_COUNTERS "hardware counters are not read"
#define SAMPLED "ranks are sampled by default; see TRACE_SAMPLE_RATE"
#define BY_SITE "every profile has call paths; see mpitrace summary --by"
#define AFTER_FAILURE "after a failure, mpitrace status gives its cause"

static const struct {
    const char *name, *instead;
} ignored[] = {
    {"ADD_TIMESTAMP", "every run gets a folder with its date and time"},
    {"COLLECTIVE_BARRIER", "mpitrace waits measures the waiting in collectives"},
    {"COLLECT_ALL_COUNTS", NO_COUNTERS},
    {"ENABLE_TRACING", "MPI_Pcontrol(1) always traces"},
    {"HPM_EVENT_LIST", NO_COUNTERS},
    {"HPM_GROUP", NO_COUNTERS},
    {"HPM_GROUP_LIST", NO_COUNTERS},
    {"HPM_PROFILE_EVENT", SAMPLED},
    {"HPM_PROFILE_HANDLER", SAMPLED},
    {"HPM_PROFILE_THRESHOLD", SAMPLED},
    {"MAX_PROFILE_BLOCKS", NO_COUNTERS},
    {"MAX_REPORTED_STACKS", BY_SITE},
    {"MAX_STACK_DEPTH", BY_SITE},
    {"MT_BASIC_TRACE", "the rank limits always apply"},
    {"PG_PROFILE", SAMPLED},
    {"PROFILE_BEGIN_TIME", "use TRACE_BEGIN_TIME"},
    {"PROFILE_BY_CALL_SITE", BY_SITE},
    {"PROFILE_BY_CALL_STACK", BY_SITE},
    {"PROFILE_BY_COMMUNICATOR", "the archive has each call's communicator"},
    {"PROFILE_END_TIME", "use TRACE_END_TIME"},
    {"PROFILE_SHAREDLIB", SAMPLED},
    {"SWAP_BYTES", "OTF2 archives can be read on any machine"},
    {"TRACEBACK_ABORT", AFTER_FAILURE},
    {"TRACEBACK_ERRORS", AFTER_FAILURE},
    {"TRACE_ALL_RANKS", "use TRACE_ALL_TASKS"},
    {"TRANSLATE_RANKS", "the send matrix always has ranks of MPI_COMM_WORLD"},
    {"VPROF_PROFILE", SAMPLED},
};

void settings_name_ignored(void)
{
    for (size_t i = 0; i < COUNT_OF(ignored); i++) {
        const char *value = getenv(ignored[i].name);
        if (value && value[strspn(value, " \t\r\n")])
            say("%s is a setting of IBM's tracers and has no effect here: %s", ignored[i].name,
                ignored[i].instead);
    }
}
