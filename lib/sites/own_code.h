/* The default rule that tells the user's own code from libraries. docs/call-paths.md states it. */
#pragma once

#include "sites/path_tree.h"

/* Sets is_library on every link. It looks at the folders around the program's source. */
void mark_libraries(struct path_tree *tree);
/* The part of the rule that needs only a frame's names. */
bool is_library_by_name(const struct frame *frame);
/* Whether a package manager installed this program or library, so the user does not build it. */
bool is_packaged(const char *object);
