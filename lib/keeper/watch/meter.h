/* Adds up what the kernel counts of a rank, over the intervals between readings that were recorded.
 */
#pragma once

#include "base/map.h"
#include "journal/shared/watch.h"

/* All zeros is one that has read nothing yet. */
struct usage_meter {
    struct anchor read_at;
    uint64_t cpu_ns;
    struct gate_state gate;
    struct map threads; /* from an id to its last reading */
};

/* Adds to *usage. `gate` is as ring 0 shows it now. */
void meter_read(struct usage_meter *meter, int pid, struct watch *watch, struct anchor now,
                struct gate_state gate, struct rank_usage *usage);
void meter_free(struct usage_meter *meter);
