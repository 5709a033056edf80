#undef free

#include "base/reserve.h"

#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Once there is a shortage, only calls in progress and the steps before finishing ask for more. */
enum { BASIC_BYTES = 4 << 20, LARGE_TABLE_BYTES = 256 << 10 };
enum { KEPT_BYTES = 1 << 20, MPIS_NEED_BYTES = 100 << 10 };

struct reserve_block {
    size_t size;
    _Alignas(max_align_t) char bytes[];
};

/* One mapping, whose pages are not touched before they are needed. */
static struct {
    pthread_mutex_t lock;
    void (*on_shortage)(void);
    char *bytes;
    size_t size, used;
    bool is_in_use; /* so it must not move */
} reserve = {.lock = PTHREAD_MUTEX_INITIALIZER};

static size_t rounded_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

static void grow(size_t size)
{
    int saved_errno = errno;
    pthread_mutex_lock(&reserve.lock);
    if (size > reserve.size && !reserve.is_in_use) {
        void *bytes = reserve.bytes ? mremap(reserve.bytes, reserve.size, size, MREMAP_MAYMOVE)
                                    : mmap(NULL, size, PROT_READ | PROT_WRITE,
                                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (bytes != MAP_FAILED) {
            reserve.bytes = bytes;
            reserve.size = size;
        }
    }
    bool is_short = size > reserve.size;
    pthread_mutex_unlock(&reserve.lock);
    if (is_short)
        reserve.on_shortage();
    errno = saved_errno;
}

void reserve_start(void (*on_shortage)(void))
{
    reserve.on_shortage = on_shortage;
    grow(BASIC_BYTES);
}

void reserve_cover(size_t table_bytes)
{
    if (table_bytes >= LARGE_TABLE_BYTES && reserve.on_shortage)
        grow(BASIC_BYTES + 3 * table_bytes);
}

void reserve_report_shortage(void)
{
    if (reserve.on_shortage)
        reserve.on_shortage();
}

void *reserve_take(size_t size)
{
    reserve_report_shortage();
    struct reserve_block *block = NULL;
    size_t rounded = rounded_up(size, sizeof *block);
    pthread_mutex_lock(&reserve.lock);
    if (size < reserve.size && sizeof *block + rounded <= reserve.size - reserve.used) {
        block = (struct reserve_block *)(reserve.bytes + reserve.used);
        block->size = rounded;
        reserve.used += sizeof *block + rounded;
        __atomic_store_n(&reserve.is_in_use, true, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&reserve.lock);
    return block ? memset(block->bytes, 0, rounded) : NULL;
}

void reserve_share(void)
{
    int saved_errno = errno;
    void *volatile probe = malloc(MPIS_NEED_BYTES);
    bool is_short = !probe;
    free(probe);
    errno = saved_errno;
    if (!is_short)
        return;
    pthread_mutex_lock(&reserve.lock);
    size_t size = reserve.size,
           kept = rounded_up(size - (size - reserve.used) / 4, sysconf(_SC_PAGESIZE));
    if (kept < size && kept - reserve.used >= KEPT_BYTES) {
        __atomic_store_n(&reserve.size, kept, __ATOMIC_RELEASE);
        munmap(reserve.bytes + kept, size - kept);
    }
    pthread_mutex_unlock(&reserve.lock);
}

bool reserve_holds(const void *memory)
{
    return __atomic_load_n(&reserve.is_in_use, __ATOMIC_ACQUIRE) &&
           (uintptr_t)memory - (uintptr_t)reserve.bytes <
               __atomic_load_n(&reserve.size, __ATOMIC_ACQUIRE);
}

size_t reserve_size_of(const void *memory)
{
    return ((const struct reserve_block *)memory - 1)->size;
}

/* Of the reserve's blocks, only the newest can be used again. */
void reserve_or_heap_free(void *memory)
{
    if (!reserve_holds(memory)) {
        free(memory);
        return;
    }
    size_t size = reserve_size_of(memory);
    pthread_mutex_lock(&reserve.lock);
    if ((char *)memory + size == reserve.bytes + reserve.used)
        reserve.used -= sizeof(struct reserve_block) + size;
    pthread_mutex_unlock(&reserve.lock);
}
