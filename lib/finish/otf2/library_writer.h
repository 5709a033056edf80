/* Events through OTF2's own writer. That is slower than event_file.h, but it is the measure of what
 * the installed OTF2 means by the format version that it puts into the anchor. */
#pragma once

#include "finish/otf2/event_types.h"

/* `list` is empty before and after. Failures go to the archive's error callback. */
void library_put(OTF2_EvtWriter *writer, OTF2_AttributeList *list, const struct event *event);

/* Whether the installed OTF2 writes each type of event and attribute as event_file.h does. It is
 * tried once in a process, in memory. */
bool library_writes_as_we_do(void);
