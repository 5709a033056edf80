#include "journal/shared/area.h"

#include "base/clock.h"
#include "base/files.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static const struct shared_area none = {.id = NO_AREA};

static struct shared_area attach(int id, size_t size)
{
    void *memory = shmat(id, NULL, 0);
    return (intptr_t)memory == -1 ? none : (struct shared_area){memory, size, id};
}

struct shared_area area_create(size_t size)
{
    int id = shmget(IPC_PRIVATE, size, IPC_CREAT | SHM_NORESERVE | 0600);
    if (id < 0)
        return none;
    struct shared_area area = attach(id, size);
    int cause = errno;
    /* Linux lets others attach it even so. */
    shmctl(id, IPC_RMID, NULL);
    errno = cause;
    /* A core dump would fill in every untouched page. */
    if (area.memory)
        madvise(area.memory, size, MADV_DONTDUMP);
    return area;
}

struct shared_area area_create_private(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? none : (struct shared_area){memory, size, NO_AREA};
}

/* MPI and the program draw on the same total, and a node may have hundreds of ranks. */
static bool is_total_scarce(void)
{
    enum { PLENTY_GIB = 64 };
    struct shminfo limits;
    return shmctl(0, IPC_INFO, (void *)&limits) >= 0 &&
           limits.shmall < ((uint64_t)PLENTY_GIB << 30) / (uint64_t)sysconf(_SC_PAGESIZE);
}

bool area_size_counts(void)
{
    struct rlimit addresses;
    struct buffer mode = {0};
    read_file("/proc/sys/vm/overcommit_memory", &mode);
    bool strict = mode.size && mode.bytes[0] == '2';
    buffer_free(&mode);
    return strict || is_total_scarce() ||
           (getrlimit(RLIMIT_AS, &addresses) == 0 && addresses.rlim_cur != RLIM_INFINITY);
}

static size_t size_if_made_by(int id, pid_t creator)
{
    struct shmid_ds facts;
    errno = EIDRM;
    return shmctl(id, IPC_STAT, &facts) == 0 && facts.shm_cpid == creator ? facts.shm_segsz : 0;
}

struct shared_area area_attach(int id, pid_t creator)
{
    size_t size = size_if_made_by(id, creator);
    return size ? attach(id, size) : none;
}

bool area_exists(int id, pid_t creator)
{
    return size_if_made_by(id, creator);
}

void area_detach(struct shared_area *area)
{
    if (area->memory && area->id == NO_AREA)
        munmap(area->memory, area->size);
    else if (area->memory)
        shmdt(area->memory);
    *area = none;
}

static void wake_all(uint32_t *counter)
{
    syscall(SYS_futex, counter, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

void counter_raise(uint32_t *counter)
{
    __atomic_add_fetch(counter, 1, __ATOMIC_SEQ_CST);
    wake_all(counter);
}

void counter_set(uint32_t *counter, uint32_t value)
{
    __atomic_store_n(counter, value, __ATOMIC_SEQ_CST);
    wake_all(counter);
}

void counter_wait(uint32_t *counter, uint32_t seen, int64_t limit_ns)
{
    struct timespec limit = {limit_ns / NS_PER_SECOND, limit_ns % NS_PER_SECOND};
    if (limit_ns > 0)
        syscall(SYS_futex, counter, FUTEX_WAIT, seen, &limit, NULL, 0);
}
