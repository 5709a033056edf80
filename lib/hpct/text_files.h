/* The text files beside the profile: mpi_profile.N in HPCT's layout, and the send matrix. */
#pragma once

#include "base/error.h"
#include "run/links.h"

#include <stdint.h>

#define PROFILE_TEXT_STEM "mpi_profile"
#define PROFILE_TEXT_PREFIX PROFILE_TEXT_STEM "."
#define SEND_MATRIX_FILE "send_matrix.csv"

/* Reads the folder's profile file and writes mpi_profile.N for rank 0, for the ranks with least,
 * median and most communication time, and for each rank that also_wanted accepts.
 * Memory grows with the number of ranks plus the number of sites, not with their product. */
bool profile_write_texts(const char *folder, bool (*also_wanted)(uint32_t rank, void *context),
                         void *context, struct error *error);

bool profile_write_send_matrix(const char *folder, struct error *error);

/* HPCT leaves mpi_profile.N where the job ran, so links to those files stand beside a run folder.
 */
static inline void link_text_profiles(const char *folder)
{
    link_run_files(folder, PROFILE_TEXT_PREFIX);
}

/* Call when a run begins, so that no earlier run's file is taken for its own. */
static inline void unlink_text_profiles(const char *folder)
{
    unlink_run_files(folder, PROFILE_TEXT_PREFIX);
}
