/* What a folder's file system can take. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A byte of journal becomes at most about 1.5 bytes of archive or 2 of sorted message ends. */
enum { DISK_PER_JOURNAL_BYTE = 3 };

/* The free space or what is left of the user's quota, whichever is less. UINT64_MAX if unknown. */
uint64_t disk_room(const char *folder);

/* Whether a store to a mapped, preallocated file there can neither stall on a network nor fail. */
bool disk_is_safe_to_map(const char *folder);
