/* Turns a job's journals into its archive and profiles. */
#pragma once

#include "base/error.h"
#include "exchange/exchange.h"

struct finishing {
    const char *folder;       /* the run folder, absolute */
    const char *shown_folder; /* the same for messages, as the user would type it */
    const char *draft_name;   /* for recover: from new_draft_name, the same in all processes */
    struct exchange *exchange;
    struct journal_writer *own; /* this rank's, in MPI_Finalize; NULL to read the folder's files */
    bool salvage;               /* leave out ranks with a damaged journal, in place of failing */
    bool job_may_live;          /* for recover: a rank is not known to be dead; the journal stays */
    bool alone_on_node;         /* for recover: no other is at work in the folder on this node */
    void (*show_progress)(const char *activity, uint64_t done, uint64_t total); /* or NULL */
    void (*clear_progress)(void);
    /* Gives all processes the first one's failure. If NULL, each tells the user of its own. */
    bool (*agree)(struct error *error);
};

/* All processes of the exchange call it. Rank 0 tells the user how it went, on stderr.
 * Returns, where rank 0 is, whether the results are whole. Only then may the journal have been
 * removed. */
bool finish(const struct finishing *finishing);

/* The caller frees it. */
char *new_draft_name(void);

/* Removes what killed finishers have left in a run folder that no longer has a journal. */
void remove_finishing_leftovers(const char *folder);
