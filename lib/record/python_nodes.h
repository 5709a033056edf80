/* A thread's memory of which node of the path tree follows from a caller and a Python frame, so
 * that a known call takes no lock and decodes nothing. These functions keep errno. */
#pragma once

#include "record/paths.h"
#include "record/python_frames.h"

struct python_nodes;

/* The calling thread's, freed when it ends. */
struct python_nodes *python_nodes(void);
/* Room for MAX_PATH_DEPTH frames, since the thread's stack may be small. */
struct python_frame *python_scratch(struct python_nodes *nodes);

/* The path from `caller` through the frames, which are given innermost first. */
uint32_t python_add_frames(struct python_nodes *nodes, uint32_t caller, const struct python *python,
                           const struct python_frame *frames, size_t count);
/* The same for nodes whose address and contents never change. */
uint32_t python_add_nodes(struct python_nodes *nodes, uint32_t caller,
                          const struct path_node *added, size_t count);
