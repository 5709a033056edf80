/* A short cut for the bulk of a long trace. A *plain* call has only messages that are paired, or a
 * collective that all members have traced. No sample falls in it, and it needs no attribute but its
 * site. events.c and call_parts.c would write the same bytes for it, more slowly. */
#pragma once

#include "finish/otf2/event_writer.h"

/* Begins at a traced SLOT_CALL, with no call open. Returns the first such slot that it has not
 * written, at the latest the last one before `end`. */
const struct slot *write_plain_calls(struct event_writer *self, const struct slot *slot,
                                     const struct slot *end);
