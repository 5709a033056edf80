/* A rank's samples, one ring at a time. */
#pragma once

#include "journal/format/samples.h"
#include "journal/read/spool.h"
#include "sites/code_file.h"

struct journal_samples {
    struct watch_report report; /* zeros if no keeper watched the rank */
    struct spool blocks;        /* its backlog is what the log lacks */
    struct buffer latest_blocks;
    struct buffer file_bytes;
    ARRAY(struct code_file) files; /* a size of 0 means that only the name is known */
};

/* Once file_bytes is filled. */
void samples_list_files(struct journal_samples *samples);
void samples_free(struct journal_samples *samples);

/* Weeks, yet short enough for ticks_between. */
#define ENDLESS_TICKS (UINT64_C(1) << 54)

/* journal_sample_reader makes one. */
struct sample_reader {
    const struct journal_samples *source;
    uint32_t ring;
    uint64_t covered_ticks;
    bool has_blocks, has_ended;
    size_t next_stretch;
    char *stretch;
    struct cursor blocks;
    struct sample_block block;
};

/* In order of time, with STORED_MISSING for all that no block covers, such as the time after the
 * last. What cannot be read is missing too. */
bool sample_reader_next(struct sample_reader *reader, struct stored_sample *sample);
void sample_reader_free(struct sample_reader *reader);
