/* What a folder's file system can take. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A byte of journal becomes at most about 1.5 bytes of archive or 2 of sorted message ends. */
enum { DISK_PER_JOURNAL_BYTE = 3 };

/* The free space, or what is left of the user's quota if that is less and the kernel tells it.
 * UINT64_MAX if unknown. */
uint64_t disk_room(const char *folder);

/* Whether it is known to be on this node, and not on a server that may stall or go away. */
bool disk_is_local(const char *folder);
