/* Gathers the profile, moves the results into the run folder, and tells the user. */
#pragma once

#include "finish/state.h"

/* Over all ranks, for the closing lines. */
enum {
    SUM_PROFILED,
    SUM_TRACED,
    SUM_DROPPED,
    SUM_UNFINISHED,
    SUM_PAIRED,
    SUM_OUTSIDE,
    SUM_AMBIGUOUS,
    SUM_ABSENT,
    SUMS
};

struct publication {
    struct profile_writer *profile_writer;
    struct error archive_error, profile_error;
    uint64_t sums[SUMS];
};

/* The steps in their order. The first comes before all other phases, and the last after them. */
void prepare_folder(struct finishing_rank *rank);
void publish_archive(struct finishing_rank *rank);
void send_profile(struct finishing_rank *rank);
void receive_profile(struct finishing_rank *rank, uint32_t from, struct cursor *message);
void publish_profile(struct finishing_rank *rank);
void remove_journal(struct finishing_rank *rank);
void clean_up_and_tell_user(const struct finishing_job *job);
