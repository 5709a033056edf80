/* Everything that the job refers to, as rank 0 has numbered it for the profile and the archive. */
#pragma once

#include "finish/names/catalog.h"

/* It encloses each bracket, since Scalasca ignores time that lies outside every region. Its kind
 * is ENTRY_JOB. */
enum { PROGRAM_REGION = 0 };

struct archive_region {
    const char *name;
    enum entry_kind kind;
    enum function_role role;
};

struct archive_comm {
    struct comm_definition definition;
    uint32_t comm, of_its_kind;
    bool creation_recorded;
    size_t end; /* of its bytes in the numbering */
};

/* Texts point into `texts`. */
struct numbering {
    struct names texts;
    struct profile_job profile; /* without the notes */
    bool send_pattern, with_text;
    rank_list text_ranks;
    struct step_definition steps; /* `where` is empty if there are none */

    ARRAY(struct archive_region) regions;
    frame_list sites;
    struct path_links links;
    rank_list sampled_sites;
    struct buffer comms;                   /* packed; see EACH_ARCHIVE_COMM */
    int64_t begin_wall_ns, clock_error_ns; /* the latter is -1 if unknown */
};

/* Answers every entry of rank 0's catalog, and sets the job's numbering. */
void answer_entries(struct finishing_rank *rank);
void numbering_free(const struct numbering *finished);

/* Goes through the numbering's communicators, parents first. The loop must run to its end. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `comm` is being declared */
#define EACH_ARCHIVE_COMM(comm, job)                                                               \
    for (struct archive_comm comm[1] = {0}; next_archive_comm(job, comm);)
/* NOLINTEND(bugprone-macro-parentheses) */
bool next_archive_comm(const struct finishing_job *job, struct archive_comm *comm);
