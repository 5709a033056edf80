#include "base/clock.h"

#include "base/files.h"
#include "base/hash.h"

#include <errno.h>
#include <sys/utsname.h>
#include <time.h>

bool clock_counts_cycles;

void clock_choose(bool allow_cycles)
{
    struct buffer source = {0};
    read_file("/sys/devices/system/clocksource/clocksource0/current_clocksource", &source);
    clock_counts_cycles = allow_cycles && source.size == 4 && !memcmp(source.bytes, "tsc\n", 4);
    buffer_free(&source);
}

static int64_t read_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

int64_t clock_monotonic_ns(void)
{
    return read_ns(CLOCK_MONOTONIC);
}

int64_t clock_wall_ns(void)
{
    return read_ns(CLOCK_REALTIME);
}

struct anchor clock_anchor(void)
{
    /* The tightest of a few tries, since any one may be interrupted. */
    struct anchor best = {0};
    uint64_t least = UINT64_MAX;
    for (int i = 0; i < 4; i++) {
        uint64_t before = clock_ticks();
        int64_t ns = clock_monotonic_ns();
        uint64_t took = clock_ticks() - before;
        if (took < least) {
            least = took;
            best = (struct anchor){before + took / 2, ns};
        }
    }
    return best;
}

uint64_t clock_identity(void)
{
    struct buffer facts = {0};
    struct utsname system;
    uname(&system);
    buffer_put_text(&facts, system.nodename);
    read_file("/proc/sys/kernel/random/boot_id", &facts);
    read_file("/proc/self/timens_offsets", &facts);
    uint64_t identity = hash_bytes(clock_counts_cycles, facts.bytes, facts.size);
    buffer_free(&facts);
    return identity;
}

int64_t clock_thread_cpu_ns(void)
{
    struct timespec used;
    int saved_errno = errno, refused = clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    errno = saved_errno;
    return refused ? -1 : used.tv_sec * NS_PER_SECOND + used.tv_nsec;
}
