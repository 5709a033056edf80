/* What rank 0 knows of the whole job, and the steps that only it takes. */
#ifndef MPITRACE_FINISH_ROOT_H
#define MPITRACE_FINISH_ROOT_H

#include "base/rank_list.h"
#include "finish/work.h"

struct archive_region {
    const char *name;
    enum entry_kind kind;
    enum function_role role;
};

struct archive_comm {
    struct comm_definition definition;
    uint32_t entry, comm, of_its_kind;
    bool creation_recorded;
};

struct rank_report {
    uint32_t node; /* index into `nodes` */
    bool needs_files;
};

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

/* Texts point into `texts`. */
struct root_work {
    struct names texts;
    struct profile_job profile;
    struct profile_writer *profile_writer;
    bool send_pattern, with_text;
    rank_list text_ranks;

    ARRAY(struct archive_region) regions;
    ARRAY(struct frame) sites;
    ARRAY(struct archive_comm) comms;
    int64_t begin_wall_ns, clock_error_ns; /* the latter is -1 if unknown */

    struct names nodes; /* a host name, a NUL and a clock's identity */
    struct rank_report *ranks;
    ARRAY(struct location_report) locations;

    struct error archive_error, profile_error;
    uint64_t sums[SUMS];
};

const char *root_keep(struct root_work *root, const char *text);
void root_note(struct root_work *root, struct note note);

/* Answers every entry of rank 0's catalog. */
void answer_entries(struct rank_work *rank);

void answer_nodes(struct rank_work *rank);

bool write_global_definitions(struct job_work *job, const char *folder, struct error *error);

void prepare_folder(struct rank_work *rank);
void publish_archive(struct rank_work *rank);
void publish_profile(struct rank_work *rank);
void remove_journal(struct rank_work *rank);
void tell_user(const struct job_work *job);
void tell_of_breakdown(const struct job_work *job);
void root_free(struct root_work *root);

#endif
