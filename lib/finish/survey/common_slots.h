/* Most slots of a long journal are of a few kinds, traced, and without a companion. A pass over it
 * compiles its general code once more for each of those, where all that the others need falls away.
 */
#pragma once

#include "journal/format/slot.h"

#define COMMON_SLOT(kind, common, any, self, slot, end)                                            \
    case TRACED_KIND(kind):                                                                        \
        if (kind_is(kind, KIND_PART) && (slot) + 1 < (end) && slot_is((slot) + 1, KIND_COMPANION)) \
            any(self, slot, end);                                                                  \
        else                                                                                       \
            common(self, (const struct slot[]){slot_as(*(slot), kind, SCOPE_TRACE)});              \
        break;

/* Calls common(self, slot), which must be inlined, or else any(self, slot, end). */
#define HANDLE_SLOT(common, any, self, slot, end)                                                  \
    switch ((slot)->head & 255) {                                                                  \
        COMMON_SLOT(SLOT_CALL, common, any, self, slot, end)                                       \
        COMMON_SLOT(SLOT_RECEIVED, common, any, self, slot, end)                                   \
        COMMON_SLOT(SLOT_SEND, common, any, self, slot, end)                                       \
        COMMON_SLOT(SLOT_ISEND, common, any, self, slot, end)                                      \
        COMMON_SLOT(SLOT_RECV, common, any, self, slot, end)                                       \
        COMMON_SLOT(SLOT_COLLECTIVE, common, any, self, slot, end)                                 \
        COMMON_SLOT(SLOT_IRECV, common, any, self, slot, end)                                      \
        COMMON_SLOT(SLOT_SEND_DONE, common, any, self, slot, end)                                  \
        COMMON_SLOT(SLOT_RECV_DONE, common, any, self, slot, end)                                  \
    default:                                                                                       \
        any(self, slot, end);                                                                      \
    }
