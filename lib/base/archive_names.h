/* The names and conventions that mpitrace adds to OTF2, shared by the writer and the readers. */
#pragma once

#include <stdint.h>

#define ARCHIVE_NAME "traces"
#define ARCHIVE_ANCHOR ARCHIVE_NAME ".otf2"

/* Properties of the anchor file. */
#define ARCHIVE_VERSION 2
#define PROPERTY_VERSION "MPITRACE::FORMAT_VERSION"
#define PROPERTY_CLOCK_ERROR "MPITRACE::CLOCK_ERROR_NS"
#define PROPERTY_RECOVERED "MPITRACE::RECOVERED"
#define PROPERTY_STEP_PLACE "MPITRACE::STEP_PLACE"
#define PROPERTY_SLOW_STEPS "MPITRACE::SLOW_STEPS"
#define PROPERTY_NOT_SAMPLED "MPITRACE::NOT_SAMPLED"

/* Properties of a location, all UINT64. */
#define PROPERTY_RECORDED_BEGIN "mpitrace::recorded_begin"
#define PROPERTY_RECORDED_END "mpitrace::recorded_end"
#define PROPERTY_DROPPED_CALLS "mpitrace::dropped_calls"
#define PROPERTY_DROPPED_UNTIL "mpitrace::dropped_until"
#define PROPERTY_SAMPLED "mpitrace::sampled"
#define PROPERTY_LOST_SAMPLES "mpitrace::lost_samples"
/* A text. Like the figures of machine/usage.h, it belongs to a rank's first location. */
#define PROPERTY_CORES "mpitrace::cores"

/* Properties of a calling context. */
#define PROPERTY_LAST_LINE "MPITRACE::LAST_LINE"
#define PROPERTY_OBJECT "MPITRACE::OBJECT"
#define PROPERTY_LIBRARY "MPITRACE::LIBRARY"
#define PROPERTY_CUT "MPITRACE::CUT"
#define PROPERTY_INLINED_IN "MPITRACE::INLINED_IN"

/* The region of a frame whose function has no name. */
#define UNNAMED_FUNCTION "(unnamed function)"

/* The interrupt generators, and the attribute of a sample that does not stand for one period. */
#define GENERATOR_RUNNING "running"
#define GENERATOR_ASLEEP "asleep"
#define GENERATOR_PREEMPTED "preempted"
#define ATTRIBUTE_DURATION "duration"

/* Attributes of Enter. */
#define ATTRIBUTE_SITE "SOURCE_CODE_LOCATION"
#define ATTRIBUTE_CALLS "calls"
#define ATTRIBUTE_TIME_IN_CALLS "time_in_calls"
#define ATTRIBUTE_IDLE_BETWEEN_CALLS "idle_between_calls"
#define ATTRIBUTE_WORK_BETWEEN_CALLS "work_between_calls"
#define ATTRIBUTE_UNFINISHED "unfinished"
#define ATTRIBUTE_STEP "step"

/* Attributes of Leave, for what has no record of its own. */
#define ATTRIBUTE_PEER "peer"
#define ATTRIBUTE_TAG "tag"
#define ATTRIBUTE_BYTES "bytes"
#define ATTRIBUTE_COMMUNICATOR "communicator"
#define ATTRIBUTE_UNPAIRED "unpaired"
#define ATTRIBUTE_LOST "lost"
#define ATTRIBUTE_AMBIGUOUS "ambiguous"
#define ATTRIBUTE_MEETING "meeting"
#define ATTRIBUTE_MEETING_COMMUNICATOR "meeting_communicator"

/* The size of a blocking collective's block, unless its Leave has `bytes`. */
static inline uint64_t implied_block_bytes(uint64_t sent, uint64_t received, uint64_t peers)
{
    if (sent == received)
        return peers ? sent / peers : 0;
    return !sent || (received && received < sent) ? received : sent;
}
