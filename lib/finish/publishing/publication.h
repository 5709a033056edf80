/* Gathers the profile, moves the results into the run folder, and tells the user. */
#pragma once

#include "finish/publishing/results.h"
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
    enum move_outcome move;
    bool retired_journal;
};

/* The steps in their order. The first comes before all other phases, and the last after them. */
void prepare_folder(struct finishing_rank *rank);
void begin_to_sync_events(struct finishing_rank *rank);
void sync_events(struct finishing_rank *rank);
void receive_sync_failure(struct finishing_rank *rank, uint32_t from, struct cursor *message);
void complete_archive(struct finishing_rank *rank);
void send_profile(struct finishing_rank *rank);
void receive_profile(struct finishing_rank *rank, uint32_t from, struct cursor *message);
void complete_profile(struct finishing_rank *rank);
void publish(struct finishing_rank *rank);
void remove_journal(struct finishing_rank *rank);
void remove_files_of_node(struct finishing_rank *rank);
/* Returns whether the run folder has whole results. */
bool clean_up_and_tell_user(const struct finishing_job *job);

/* For a recover: whether the journal is gone, and another finisher's archive is there instead. */
bool is_overtaken(const struct finishing_job *job);
