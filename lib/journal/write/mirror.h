/* The rank's side of a mirror. Without shared memory the bytes go on in private memory, and the
 * keeper is left with their last shared state. */
#pragma once

#include "journal/write/link.h"

struct mirror_writer {
    struct keeper_link *link;
    struct mirror *shared;
    struct allotment copies[2];
    unsigned current;
    size_t size;
};

static inline const char *mirror_bytes(const struct mirror_writer *mirror)
{
    return mirror->copies[mirror->current].memory;
}

/* Both return whether the keeper can see the result. */
bool mirror_replace(struct mirror_writer *mirror, const void *bytes, size_t size);
bool mirror_append(struct mirror_writer *mirror, const void *bytes, size_t size);
