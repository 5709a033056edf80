/* Builds the tree of paths.h, with each frame once under each caller. */
#pragma once

#include "base/map.h"
#include "sites/paths.h"

/* All zeros is an empty one. */
struct path_tree {
    frame_list frames;
    struct path_links links;
    struct map numbers;
};

/* Returns the frame's index. Texts are not copied, and equal ones must have one address. */
uint32_t path_tree_add(struct path_tree *tree, struct frame frame, struct path_link link);
void path_tree_free(struct path_tree *tree);
