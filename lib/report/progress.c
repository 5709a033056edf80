#include "report/progress.h"

#include "base/clock.h"

#include <stdio.h>
#include <unistd.h>

#define FIRST_DELAY_NS (NS_PER_SECOND / 2)
#define INTERVAL_NS (NS_PER_SECOND / 10)
#define ERASE_LINE "\r\033[K"

static int64_t next_ns;
static bool shown;

void progress_show(const char *activity, uint64_t done, uint64_t total)
{
    int64_t now_ns = clock_monotonic_ns();
    if (!next_ns)
        next_ns = isatty(STDERR_FILENO) ? now_ns + FIRST_DELAY_NS : INT64_MAX;
    if (now_ns < next_ns)
        return;
    next_ns = now_ns + INTERVAL_NS;
    shown = true;
    fprintf(stderr, ERASE_LINE "mpitrace: %s, %.0f%%", activity,
            done < total ? 100.0 * done / total : 100.0);
}

void progress_clear(void)
{
    if (shown)
        fputs(ERASE_LINE, stderr);
    shown = false;
}
