#include "mpi/requests.h"

#include <errno.h>
#include <sys/mman.h>

enum { FIRST_BUCKET_BITS = 9, REQUESTS_PER_CHUNK = 128, SEARCH_STEPS = 32 };
enum { CHUNKS_BETWEEN_CHECKS = 64, HEADROOM_BYTES = 8 << 20 };

struct request_table open_requests, matched_messages;

static ARRAY(struct request *) chunks;

static size_t bucket_count(const struct request_table *table)
{
    return (size_t)1 << (64 - table->shift);
}

static void resize(struct request_table *table, unsigned shift)
{
    struct request_table old = *table;
    table->shift = shift;
    table->buckets = allocate(bucket_count(table), sizeof *table->buckets);
    for (size_t i = 0; old.buckets && i < bucket_count(&old); i++) {
        if (old.buckets[i])
            old.buckets[i]->older->newer = NULL;
        for (struct request *request = old.buckets[i], *next; request; request = next) {
            next = request->newer;
            request_put_back(table, request);
        }
    }
    free(old.buckets);
}

void requests_start(void)
{
    resize(&open_requests, 64 - FIRST_BUCKET_BITS);
    resize(&matched_messages, 64 - FIRST_BUCKET_BITS);
}

/* The table grows with the program's requests, and must not take the last memory that MPI has. */
static bool has_headroom(void)
{
    void *room =
        mmap(NULL, HEADROOM_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room != MAP_FAILED)
        munmap(room, HEADROOM_BYTES);
    return room != MAP_FAILED;
}

void requests_grow(void)
{
    int saved_errno = errno;
    if ((chunks.count + 1) % CHUNKS_BETWEEN_CHECKS == 0 && !has_headroom())
        recorder_give_up();
    struct request *chunk = allocate(REQUESTS_PER_CHUNK, sizeof *chunk);
    *ARRAY_PUSH(&chunks) = chunk;
    for (int i = REQUESTS_PER_CHUNK; i-- > 0;)
        request_discard(&chunk[i]);
    if (2 * chunks.count * REQUESTS_PER_CHUNK > bucket_count(&open_requests)) {
        resize(&open_requests, open_requests.shift - 1);
        resize(&matched_messages, open_requests.shift);
    }
    errno = saved_errno;
}

void requests_visit(bool (*visit)(struct request *request))
{
    ARRAY_EACH (chunk, &chunks)
        for (int i = 0; i < REQUESTS_PER_CHUNK; i++)
            if (!visit(*chunk + i))
                return;
}

static bool is_at(const struct request *request, uintptr_t handle, const void *variable)
{
    return request->handle == handle && request->variable == variable;
}

/* A variable that was used twice tells nothing, since the program must have made copies. */
static struct request *found_beside(struct request *found, const struct request *neighbour)
{
    if (UNLIKELY(is_at(neighbour, found->handle, found->variable)))
        found->guessed = true;
    return found;
}

/* Programs mostly complete their oldest or newest request, so the search for the same variable goes
 * a little way in from both ends. Failing that, the oldest with the handle is a guess. */
struct request *request_search(const struct request *oldest, uintptr_t handle, const void *variable)
{
    struct request *from_old = (struct request *)oldest, *from_new = oldest->older, *first = NULL;
    int steps = 0;
    do {
        if (is_at(from_new, handle, variable))
            return found_beside(from_new, from_new->older);
        if (is_at(from_old, handle, variable))
            return found_beside(from_old, from_old->newer);
        if (!first && from_old->handle == handle)
            first = from_old;
        from_old = from_old->newer;
        from_new = from_new->older;
    } while (from_old != oldest && (!first || ++steps < SEARCH_STEPS));
    if (first)
        first->guessed = true;
    return first;
}

struct request *request_take_among_others(struct request_table *table, uintptr_t handle,
                                          const void *variable)
{
    struct request *request = request_find(table, handle, variable);
    if (!request)
        return NULL;
    struct request **oldest = request_bucket(table, handle);
    if (*oldest == request)
        *oldest = request->newer == request ? NULL : request->newer;
    request->older->newer = request->newer;
    request->newer->older = request->older;
    return request;
}

/* From the newest, and only as far as an earlier guess got. */
void request_check_guess(struct request *taken)
{
    struct request *oldest = *request_bucket(&open_requests, taken->handle), *other = oldest;
    taken->guessed = false;
    while (oldest) {
        other = other->older;
        bool shares_handle = other->handle == taken->handle, was_confused = other->confused;
        if (shares_handle)
            taken->confused = other->confused = true;
        if (other == oldest || (shares_handle && was_confused))
            return;
    }
}
