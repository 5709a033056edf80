#include "journal/write/mirror.h"

#include "base/array.h"
#include "base/reserve.h"

enum { LEAST_BYTES = 64 << 10 };

/* Fills the copy that the keeper is not reading, and then turns to it. */
static bool renew(struct mirror_writer *mirror, const void *bytes, size_t size, size_t room_bytes)
{
    struct mirror *shared = mirror->shared;
    unsigned next = (shared->version + 1) % 2;
    struct allotment *copy = &mirror->copies[next], old = *copy;
    if (!copy->memory || copy->size < room_bytes) {
        size_t wanted = LEAST_BYTES + 2 * room_bytes;
        *copy = link_allot(mirror->link, wanted);
        if (!copy->memory)
            *copy = (struct allotment){.memory = allocate(wanted, 1), .size = wanted};
        reserve_cover(wanted);
    }
    __atomic_thread_fence(__ATOMIC_RELEASE);
    if (size)
        memcpy(copy->memory, bytes, size);
    if (old.memory != copy->memory && !is_shared(old.place))
        free(old.memory);
    mirror->current = next;
    mirror->size = size;
    if (!is_shared(copy->place))
        return false;
    shared->copies[next] = (struct mirror_copy){copy->place, size};
    SHARED_STORE(shared->version, shared->version + 1);
    return true;
}

bool mirror_replace(struct mirror_writer *mirror, const void *bytes, size_t size)
{
    return renew(mirror, bytes, size, size);
}

bool mirror_append(struct mirror_writer *mirror, const void *bytes, size_t size)
{
    if (mirror->size + size > mirror->copies[mirror->current].size)
        renew(mirror, mirror_bytes(mirror), mirror->size, mirror->size + size);
    const struct allotment *copy = &mirror->copies[mirror->current];
    memcpy((char *)copy->memory + mirror->size, bytes, size);
    mirror->size += size;
    if (is_shared(copy->place))
        SHARED_STORE(mirror->shared->copies[mirror->current].size, mirror->size);
    return is_shared(copy->place);
}
