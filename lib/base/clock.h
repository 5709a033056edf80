/* Ticks: the cycle counter where the kernel trusts it, else nanoseconds of the monotonic clock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define NS_PER_SECOND INT64_C(1000000000)

/* One moment on two clocks. */
struct anchor {
    uint64_t ticks;
    int64_t ns;
};

extern __attribute__((visibility("hidden"))) bool clock_counts_cycles;

/* Call once, before the first clock_ticks. */
void clock_choose(bool allow_cycles);
int64_t clock_monotonic_ns(void);
int64_t clock_wall_ns(void);
/* A system call. Negative if it is refused; errno is kept. */
int64_t clock_thread_cpu_ns(void);
/* Ticks beside the monotonic clock. */
struct anchor clock_anchor(void);
/* Equal for processes whose ticks can be compared. */
uint64_t clock_identity(void);

static inline uint64_t clock_ticks(void)
{
#ifdef __x86_64__
    if (__builtin_expect(clock_counts_cycles, 1))
        return __builtin_ia32_rdtsc();
#endif
    return clock_monotonic_ns();
}
