/* The part of a mailbox through which the keeper watches the rank from outside: it samples the
 * threads that have rings, and reads what the kernel counts.
 *
 * New blocks of samples go into the *box*, where they overwrite the oldest. They move on to the log
 * unless the rank is a flight recorder. A position counts the bytes ever put into the box. */
#pragma once

#include "base/buffer.h"
#include "journal/format/samples.h"
#include "journal/shared/held_times.h"

enum { MAX_WATCHED_RINGS = 256, MOST_BOX_BYTES = 512 << 10, SAMPLED_FILES_BYTES = 128 << 10 };

struct watch {
    /* The rank writes these. */
    uint64_t box_bytes;
    uint64_t most_logged_bytes; /* 0 once it keeps only its newest calls */
    uint32_t threads_before_init;
    uint32_t requests, stop;
    int32_t thread_ids[MAX_WATCHED_RINGS]; /* by ring; 0 if no thread has it */
    struct held_times held;

    /* The keeper writes these. */
    uint32_t answered_requests, stopped;
    uint32_t threads_after_init;
    struct watch_report report; /* which the rank fills in first */
    uint64_t head, tail;        /* both between blocks */
    uint64_t file_count, files_bytes;
    char files[SAMPLED_FILES_BYTES]; /* each as code_file_encode has it */
    char box[MOST_BOX_BYTES];
};

uint64_t watch_files_bytes(const struct watch *watch);
void box_put(struct watch *watch, const struct buffer *block);
/* Appends the blocks from a position on, as far as the box has them. Returns where they begin. */
uint64_t box_get(const struct watch *watch, uint64_t from, struct buffer *blocks);
