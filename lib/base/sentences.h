/* The wording of every note, as a printf format. */
#ifndef MPITRACE_BASE_SENTENCES_H
#define MPITRACE_BASE_SENTENCES_H

#include <inttypes.h>

#define ONLY_THE_NEWEST "from then on the trace kept only the newest calls"

#define SENTENCES(X)                                                                               \
    /* A note from a journal or a profile, which store only the text. */                           \
    X(NOTE_STORED, "%s")                                                                           \
    X(NOTE_ON_ONE_RANK, "rank %" PRIu64 ": %s")                                                    \
    X(NOTE_ON_SOME_RANKS, "rank %" PRIu64 " and %" PRIu64 " more: %s")                             \
    /* Recording */                                                                                \
    X(NOTE_TOO_MANY_REGIONS, "the program used over %d region names; later ones count as one")     \
    X(NOTE_REGION_ENDED_EARLY,                                                                     \
      "unbalanced regions: \"%.200s\" was ended before \"%.200s\" inside it, which ended with it") \
    X(NOTE_REGION_NOT_OPEN,                                                                        \
      "unbalanced regions: the end of \"%.200s\" was ignored, since it was not open")              \
    X(NOTE_BEGIN_TIME_NOT_REACHED, "the program called MPI_Finalize before TRACE_BEGIN_TIME")      \
    X(NOTE_STEP_LINE_UNUSED,                                                                       \
      "TRACE_STEPS: no MPI call was made at %s:%u; the line must hold one, in code built with -g") \
    X(NOTE_STEP_NOT_REACHED,                                                                       \
      "TRACE_STEPS starts at visit %" PRIu64 ", but there were only %" PRIu64)                     \
    X(NOTE_STEP_LINE_UNREADABLE, "TRACE_STEPS: %s")                                                \
    X(NOTE_PIGGYBACK_MISSING, "TRACE_PIGGYBACK: a message of rank %d came without a label, as "    \
                              "one sent by PMPI_Send does; that sender was unknown from then on")  \
    X(NOTE_PIGGYBACK_LOST_TRACK, "TRACE_PIGGYBACK: senders were unknown once %s")                  \
    X(NOTE_PIGGYBACK_CANCELLED,                                                                    \
      "TRACE_PIGGYBACK: a rank that cancelled a send was unknown to that receiver from then on")   \
    /* The journal and its disk */                                                                 \
    X(NOTE_RING_DIR_UNUSED, "TRACE_RING_DIR %s was not used: %s")                                  \
    X(NOTE_RING_IN_MEMORY, "cannot reserve a ring in %.*s: %m; it was kept in memory, where a "    \
                           "crash loses its newest calls (set TRACE_RING_DIR)")                    \
    X(NOTE_RING_OVER_BUDGET, "to keep to the disk budget, rings are smaller than "                 \
                             "TRACE_BUFFER_SIZE (raise TRACE_MAX_SIZE)")                           \
    X(NOTE_RING_WITHOUT_MEMORY,                                                                    \
      "no memory for a ring of TRACE_BUFFER_SIZE; used the smallest one")                          \
    X(NOTE_NO_WATCHER, "cannot start a thread to copy the rings to the run folder")                \
    X(NOTE_BUDGET_TOO_SMALL, "TRACE_MAX_SIZE is too small to keep to: a rank may need %d KiB")     \
    X(NOTE_BUDGET_REACHED,                                                                         \
      "the trace reached its disk budget (raise TRACE_MAX_SIZE); " ONLY_THE_NEWEST)                \
    X(NOTE_FILE_LIMIT_REACHED,                                                                     \
      "the trace reached the limit on the size of a file (raise ulimit -f); " ONLY_THE_NEWEST)     \
    X(NOTE_DISK_NEARLY_FULL,                                                                       \
      "the disk had only enough room left to finish the trace (set TRACE_DIR); " ONLY_THE_NEWEST)  \
    X(NOTE_JOURNAL_UNWRITABLE, "cannot write in %s: %m (set TRACE_DIR); " ONLY_THE_NEWEST)         \
    X(NOTE_FIGURES_LACK_CALLS, "the figures that the program asked for lack early calls: %s")      \
    /* Finishing */                                                                                \
    X(NOTE_FOLDER_REMADE, "the run folder was deleted or moved during the run, and is made anew")  \
    X(NOTE_EVENTS_UNWRITABLE,                                                                      \
      "cannot write in %s: %m; its calls are only in the profile (set TRACE_DIR)")                 \
    X(NOTE_RANK_LEFT_OUT, "%s; that rank is left out")                                             \
    X(NOTE_RING_ONLY_COPIED,                                                                       \
      "a ring is gone or on another node, so any calls after its last copy are missing")           \
    X(NOTE_RING_GONE, "a ring is gone or on another node, so its newest calls are missing")        \
    X(NOTE_CALLS_LOST, "calls are missing from both the trace and the profile, because the disk "  \
                       "failed before the job did")                                                \
    X(NOTE_DEFINITIONS_LOST,                                                                       \
      "names, source lines and arrows may be missing, because the disk failed before the job did") \
    X(NOTE_CHANNELS_FORGOTTEN, "the flight recorder forgot the message counts of some channels, "  \
                               "so any later messages on those have no arrows")                    \
    X(NOTE_NO_ARCHIVE, "there is no archive: %s")                                                  \
    /* Source lines */                                                                             \
    X(NOTE_NO_DEBUG_INFORMATION,                                                                   \
      "%s has no debug information; build it with -g to get source lines")                         \
    X(NOTE_CODE_REBUILT,                                                                           \
      "%s has been rebuilt since the run began, so its calls have no source lines")                \
    X(NOTE_CODE_UNREADABLE, "no source lines for %s: %s")                                          \
    /* Status */                                                                                   \
    X(NOTE_RINGS_SHOWN_FROM_COPIES,                                                                \
      "the rings of %s cannot be seen from this node; shown are their last copies")                \
    X(NOTE_RINGS_SHOWN_FROM_AGED_COPIES,                                                           \
      "the rings of %s cannot be seen from this node; shown are their last copies, up to %s old")  \
    X(NOTE_RINGS_UNSEEN,                                                                           \
      "the rings of %s cannot be seen from this node, and the run folder has no copy of them")     \
    X(NOTE_JOURNALS_TOO_LARGE,                                                                     \
      "the messages of %s cannot be counted: their journals are larger than --max-read")           \
    X(NOTE_NEWEST_CALLS_UNSEEN,                                                                    \
      "the messages of %s cannot be counted: the newest calls cannot be read")                     \
    X(NOTE_COUNTS_FORGOTTEN,                                                                       \
      "the messages of %s cannot be counted: the flight recorder has forgotten some")              \
    X(NOTE_COUNTS_OUTSIDE_TRACE,                                                                   \
      "the messages of %s cannot be counted: some were outside the trace")

#endif
