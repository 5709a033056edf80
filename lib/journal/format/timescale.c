#include "journal/format/timescale.h"

#include "journal/format/slot.h"

void clock_readings_extend(struct clock_readings *readings, const struct clock_readings *other)
{
    if (ticks_between(readings->last.anchor.ticks, other->last.anchor.ticks) > 0)
        readings->last = other->last;
    if (other->baseline.ticks > readings->baseline.ticks)
        readings->baseline = other->baseline;
}

struct timescale timescale_of(const struct clock_readings *readings)
{
    struct alignment first = readings->first, last = readings->last;
    struct anchor baseline = readings->baseline;
    double own =
        baseline.ticks && baseline.ns > 0 ? (double)baseline.ns / (double)baseline.ticks : 1;
    double ticks = (double)ticks_between(first.anchor.ticks, last.anchor.ticks);
    double ns = (double)(last.anchor.ns - first.anchor.ns);
    /* With a single alignment the drift since then is unknown. */
    if (ticks <= 0 || ns <= 0 || first.error_ns < 0 || last.error_ns < 0)
        return (struct timescale){first.anchor, own, -1};
    double errors_ns = (double)first.error_ns + (double)last.error_ns, drift_ns = ns - own * ticks;
    /* In a very short run, the errors alone would tilt the scale. */
    if (ns < 1000 * errors_ns && drift_ns <= errors_ns && -drift_ns <= errors_ns)
        return (struct timescale){first.anchor, own, 2 * errors_ns};
    int64_t worse_ns = first.error_ns > last.error_ns ? first.error_ns : last.error_ns;
    return (struct timescale){first.anchor, ns / ticks, (double)worse_ns};
}
