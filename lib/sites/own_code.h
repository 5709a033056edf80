/* The default rule that tells the user's own code from libraries. docs/call-paths.md states it. */
#pragma once

#include "base/names.h"
#include "sites/path_tree.h"

/* Sets is_library on every link, and adds to `own_objects` the files of frames without a line that
 * the user seems to build. It looks at the folders around the program and its source. */
void mark_libraries(struct path_tree *tree, struct names *own_objects);
/* The part of the rule that needs only a frame's names. */
bool is_library_by_name(const struct frame *frame);
