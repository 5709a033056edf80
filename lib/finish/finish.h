/* Turns a job's journals into its archive and profiles. */
#pragma once

#include "exchange/exchange.h"

struct finishing {
    const char *folder;       /* the run folder, absolute */
    const char *shown_folder; /* the same for messages, as the user would type it */
    struct exchange *exchange;
    struct journal_writer *own; /* this rank's, in MPI_Finalize; NULL to read the folder's files */
    bool salvage;               /* leave out ranks with a damaged journal, in place of failing */
    void (*show_progress)(const char *activity, uint64_t done, uint64_t total); /* or NULL */
    void (*clear_progress)(void);
};

/* All processes of the exchange call it. Rank 0 tells the user how it went, on stderr.
 * Returns whether the results are whole. Only then may the journal have been removed. */
bool finish(const struct finishing *finishing);
