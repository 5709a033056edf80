/* What the keeper stores of a rank's samples and of its use of the machine.
 *
 * Samples come in *blocks*. A block holds all samples of one ring's thread between two times, even
 * if there are none. So time that no block covers is known to be missing, whatever the cause. */
#pragma once

#include "journal/format/node_layout.h"
#include "machine/usage.h"

/* The numbers of these two enums are stored. */
enum stored_kind {
    STORED_RUNNING,
    STORED_ASLEEP,
    STORED_PREEMPTED,
    STORED_UNFOLLOWED, /* for `length` before this, switches were not seen */
    STORED_MISSING     /* never stored: the reader gives it for the time between blocks */
};

enum sampling_obstacle {
    NO_OBSTACLE,
    OBSTACLE_SWITCHED_OFF,
    OBSTACLE_NO_KEEPER,
    OBSTACLE_PARANOID, /* the detail is the value of kernel.perf_event_paranoid */
    OBSTACLE_REFUSED,  /* in these two it is an errno */
    OBSTACLE_NO_BUFFER
};

/* A sampled site is the number of a file, from 1, above a link-time address. A sample without one
 * has its kind for a site. */
enum { SAMPLED_ADDRESS_BITS = 40, MAX_SAMPLED_FILES = 1 << 15 };
enum { SITE_OF_THREAD = STORED_PREEMPTED + 1, SITES_WITHOUT_FILE };

struct stored_sample {
    enum stored_kind kind;
    uint64_t ticks, length; /* a running one has no length */
    uint64_t site;
};

struct sample_block {
    uint32_t ring;
    uint64_t from_ticks, to_ticks;
    struct cursor samples;
    uint64_t last_ticks; /* of the sample before those */
};

/* The log has a chain of chunks for a rank's blocks too, under its number plus this. */
#define SAMPLES_OF_RANK (UINT32_C(1) << 31)

struct sample_receipt {
    struct log_receipt logged;
    uint64_t passed; /* the position in the rank's box up to which the log has what it will get */
};

struct watch_report {
    uint64_t period_ns; /* 0 if no samples were asked for */
    uint64_t obstacle, obstacle_detail;
    struct rank_usage usage;
};

/* The piece PIECE_WATCH starts with this, and goes on with each ring's latest two blocks. */
struct stored_watch {
    struct watch_report report;
    struct sample_receipt receipt;
};

static_assert(sizeof(struct stored_watch) == 272, "a new layout needs a new journal version");

/* Appends a block. The samples are in order of time, and those after its end are left out. */
void sample_block_put(struct buffer *blocks, struct sample_block block,
                      const struct stored_sample *samples, size_t count);
/* These two return false at the end, and at damage. */
bool sample_block_take(struct cursor *blocks, struct sample_block *block);
bool sample_take(struct sample_block *block, struct stored_sample *sample);
