/* The wording of every note, as a printf format. */
#pragma once

#include <inttypes.h>

#define NO_SAMPLES "there are no samples, since "
#define ONLY_THE_NEWEST "from then on the trace kept only the newest calls"
#define MESSAGES_CORRECTED "%s of %s messages had to be corrected for arriving before they left"
#define CALLS_MERGED                                                                               \
    "this timeline is an aggregate: %s %s are more than %s, so those shorter than %s are merged "  \
    "by call path"
#define NO_ARROWS "there are too many messages for arrows"
#define VIEW_A_PART                                                                                \
    ". Totals of the whole range are exact. For full detail of a part, give mpitrace view "        \
    "--ranks, --from or --to"

#define SENTENCES(X)                                                                               \
    /* A note from a journal or a profile, which store only the text. */                           \
    X(NOTE_STORED, "%s")                                                                           \
    X(NOTE_ON_ONE_RANK, "rank %" PRIu64 ": %s")                                                    \
    X(NOTE_ON_SOME_RANKS, "rank %" PRIu64 " and %" PRIu64 " more: %s")                             \
    /* Recording */                                                                                \
    X(NOTE_OUT_OF_MEMORY, "memory ran out, and recording ended there; later calls and time are "   \
                          "in neither the trace nor the profile")                                  \
    X(NOTE_SESSION_OUTLIVES_RUN,                                                                   \
      "a session was still open at MPI_Finalize; its later calls are not recorded")                \
    X(NOTE_CALLS_BYPASS_TRACER, "%s calls MPI directly, as a plug-in opened with RTLD_DEEPBIND "   \
                                "does; its calls are in neither the trace nor the profile")        \
    X(NOTE_PYTHON_UNKNOWN,                                                                         \
      "this version or build of Python, %.40s, is unknown to mpitrace, so "                        \
      "call paths have the interpreter's native frames instead of the script's")                   \
    X(NOTE_TOO_MANY_REGIONS, "the program used over %d region names; later ones count as one")     \
    X(NOTE_TOO_MANY_PATHS, "the call paths have over %d frames in all; later paths are cut")       \
    X(NOTE_NO_MEMORY_FOR_PATHS,                                                                    \
      "a thread had no memory for call paths, and its calls have only their sites")                \
    X(NOTE_PATH_TOO_DEEP, "call paths of over %d frames are cut, and keep their innermost ones")   \
    X(NOTE_REGION_ENDED_EARLY,                                                                     \
      "unbalanced regions: \"%.200s\" was ended before \"%.200s\" inside it, which ended with it") \
    X(NOTE_REGION_NOT_OPEN,                                                                        \
      "unbalanced regions: the end of \"%.200s\" was ignored, since it was not open")              \
    X(NOTE_BEGIN_TIME_NOT_REACHED, "the program called MPI_Finalize before TRACE_BEGIN_TIME")      \
    X(NOTE_STEP_PLACE_UNUSED, "%s: no MPI call was made at %s; name a site, function or region "   \
                              "as mpitrace summary shows it")                                      \
    X(NOTE_STEPS_COUNTED_ON,                                                                       \
      "%s: %s was late to call MPI itself, so a closed range of TRACE_STEPS "                      \
      "would number its steps otherwise; name one of its lines")                                   \
    X(NOTE_STEP_NOT_REACHED,                                                                       \
      "TRACE_STEPS starts at visit %" PRIu64 ", but there were only %" PRIu64)                     \
    X(NOTE_STEPS_COUNTED_ANEW,                                                                     \
      "TRACE_STEPS: %s was late to call MPI itself, and its visits were counted "                  \
      "anew from there; name one of its lines for a single stretch")                               \
    X(NOTE_STEP_LINE_UNREADABLE, "%s: %s")                                                         \
    X(NOTE_PIGGYBACK_MISSING, "TRACE_PIGGYBACK: a message of rank %d came without a label, as "    \
                              "one sent by PMPI_Send does; that sender was unknown from then on")  \
    X(NOTE_PIGGYBACK_LOST_TRACK, "TRACE_PIGGYBACK: senders were unknown once %s")                  \
    X(NOTE_PIGGYBACK_CANCELLED,                                                                    \
      "TRACE_PIGGYBACK: a rank that cancelled a send was unknown to that receiver from then on")   \
    X(NOTE_REQUESTS_CONFUSED,                                                                      \
      "requests that finished at once share a handle and were copied, so it is unknown which "     \
      "call completed them; their sends are shown as complete when posted")                        \
    X(NOTE_BRIDGES_CONFUSED, "threads made inter-communicators with one tag at the same time, "    \
                             "which cannot be told apart, so their messages have no arrows")       \
    X(NOTE_MESSAGES_MAY_HIDE, "%s calls %.40s directly. Such calls cannot be counted, so the "     \
                              "messages of ranks that make them have no arrows")                   \
    X(NOTE_TOO_MANY_ACCESSES,                                                                      \
      "over %d accesses were pending on one window, so the archive has "                           \
      "no time of completion for the later ones and ends them with their calls")                   \
    X(NOTE_FREED_TYPE_UNKNOWN, "a datatype whose commit was not seen was freed during a "          \
                               "collective, whose bytes lack its blocks")                          \
    X(NOTE_ENTRIES_UNWRAPPED, "this build has no wrapper for %s%s, which the program uses; such "  \
                              "calls are in neither the trace nor the profile")                    \
    /* The journal and its disk */                                                                 \
    X(NOTE_NO_KEEPER, "cannot start %s with shared memory: %s; the journal stays in memory, "      \
                      "where a crash loses it")                                                    \
    X(NOTE_SPOOL_UNATTENDED,                                                                       \
      "without mpitrace-keeper (%m), the memory for the journal filled up; " ONLY_THE_NEWEST)      \
    X(NOTE_KEEPER_STALLED, "writing in %s stood still until the memory for the journal was full "  \
                           "(set TRACE_DIR); " ONLY_THE_NEWEST)                                    \
    X(NOTE_RING_NOT_SHARED,                                                                        \
      "no shared memory for a ring (see ipcs -l), so a crash loses its newest calls")              \
    X(NOTE_RING_OVER_BUDGET, "to keep to the disk budget, rings are smaller than "                 \
                             "TRACE_BUFFER_SIZE (raise TRACE_MAX_SIZE)")                           \
    X(NOTE_RING_WITHOUT_MEMORY,                                                                    \
      "no memory for a ring of TRACE_BUFFER_SIZE; used the smallest one")                          \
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
    X(NOTE_SLOW_STEPS_KEPT, "TRACE_SLOW_STEPS kept %s of %s step%s; slow: %s; usual: %s")          \
    X(NOTE_LAST_STEPS_KEPT,                                                                        \
      "TRACE_SLOW_STEPS: the job ended early, so all from step %" PRIu64 " on is kept")            \
    X(NOTE_STEPS_TOO_LONG, "TRACE_SLOW_STEPS: steps were too long for the ring, so the trace "     \
                           "lacks some or all of step%s %s (raise TRACE_BUFFER_SIZE)")             \
    X(NOTE_SET_UP_TOO_LONG,                                                                        \
      "TRACE_SLOW_STEPS: the calls before the first step were too many for the ring, "             \
      "so the trace has at most the newest of them")                                               \
    X(NOTE_STEPS_NOT_HELD,                                                                         \
      "TRACE_SLOW_STEPS: the trace lacks step%s %s, since only other ranks were slow there")       \
    X(NOTE_END_UNSEEN, "the keeper did not see the rank end, so any calls after its last save "    \
                       "are missing; it saves every second")                                       \
    X(NOTE_RING_ONLY_COPIED,                                                                       \
      "a ring is gone or on another node, so any calls after its last copy are missing")           \
    X(NOTE_RING_GONE, "a ring is gone or on another node, so its newest calls are missing")        \
    X(NOTE_CALLS_LOST, "calls are missing from both the trace and the profile, because the "       \
                       "journal ran out of room")                                                  \
    X(NOTE_DEFINITIONS_LOST,                                                                       \
      "names, source lines and arrows may be missing, because the journal ran out of room")        \
    X(NOTE_CHANNELS_FORGOTTEN, "the flight recorder forgot the message counts of some channels, "  \
                               "so any later messages on those have no arrows")                    \
    X(NOTE_PAIRS_CONTRADICTED,                                                                     \
      "some messages have no arrows, because the sends and receives on their channel disagree in " \
      "number, size or order; the program may send or receive through PMPI")                       \
    X(NOTE_ORDER_OF_THREADS,                                                                       \
      "some messages have no arrows, because threads used one channel at the same time")           \
    X(NOTE_OUTCOME_UNKNOWN, "some messages have no arrows, because it is unknown what an earlier " \
                            "call on their channel sent or received")                              \
    X(NOTE_RECEIVES_FAILED, "some messages have no arrows, because their receives failed, as "     \
                            "they do when a message is truncated")                                 \
    X(NOTE_RECEIVES_FREED,                                                                         \
      "some messages have no arrows, because their receives were freed before they completed")     \
    X(NOTE_NEVER_RECEIVED, "some messages have no arrows, because they were never received")       \
    X(NOTE_PERHAPS_NEVER_RECEIVED, "a message with an end outside the trace may never have been "  \
                                   "received, since its receiver ended early")                     \
    X(NOTE_COLLECTIVES_OUT_OF_STEP,                                                                \
      "some collectives have no records, because their members do not agree on which call is "     \
      "which: one failed on some of them only, or was made through PMPI")                          \
    X(NOTE_NO_ARCHIVE, "there is no archive: %s")                                                  \
    /* Profiles */                                                                                 \
    X(NOTE_RANKS_ABSENT, "There is no data from %s; the figures are those of the others.")         \
    X(NOTE_RANKS_CUT_SHORT, "MPI_Finalize did not finish on %s.")                                  \
    X(NOTE_RANKS_WITH_UNFINISHED_CALLS, "%s call%s never returned, on %s.")                        \
    X(NOTE_RANKS_WITH_THREADS, "Several threads were recorded on %s. Times add up over threads, "  \
                               "and a share is of all their time.")                                \
    X(NOTE_RANKS_WITH_DROPPED_CALLS,                                                               \
      "%s call%s did not fit in the trace, on %s. This profile counts every call.")                \
    X(NOTE_RANKS_WITH_OUTSIDE_MESSAGES, "%s message%s had an end outside the trace, on %s. The "   \
                                        "archive has no arrow for such a message.")                \
    X(NOTE_RANKS_WITH_AMBIGUOUS_MESSAGES,                                                          \
      "%s ambiguous message end%s on %s: their order on the channel is unknown, so the "           \
      "archive has no arrows for them.")                                                           \
    X(NOTE_TEXTS_LACK_RANK_COUNT,                                                                  \
      "The files cover %s, and do not say how many ranks the job had.")                            \
    X(NOTE_TEXTS_LACK_RANKS, "The files cover the calls of only %s of %s ranks (%s).")             \
    X(NOTE_TEXTS_LACK_CALLS, "The files cover the calls of only %s of %s ranks (%s); of the "      \
                             "others they give just the times.")                                   \
    X(NOTE_TEXTS_BESIDE_PROFILE, "`mpitrace summary %s` covers every rank.")                       \
    X(NOTE_FILES_UNKNOWN, "This profile does not tell which files were read or written.")          \
    X(NOTE_TEXTS_OMIT_IO, "These files leave MPI-IO out of a rank's time in MPI.")                 \
    X(NOTE_ARCHIVE_AS_PROFILE,                                                                     \
      "The archive gives only the calls that its tracer kept, and no bytes.")                      \
    X(NOTE_PART_FROM_ARCHIVE, "This is only %s%s%s. It comes from the trace and not the profile, " \
                              "so it lacks calls that were not traced.")                           \
    /* Comparing runs */                                                                           \
    X(NOTE_ON_ONE_RUN, "%c: %s")                                                                   \
    X(NOTE_ONLY_COMMON_RANKS, "This compares only what all runs have the calls of: %s.")           \
    X(NOTE_RANK_COUNTS_DIFFER, "The runs have different numbers of ranks; figures are sums over "  \
                               "ranks, unless they say otherwise.")                                \
    X(NOTE_WAITING_NOT_COMPARED,                                                                   \
      "Waiting and its causes are not compared, because of run %c: %s.")                           \
    X(NOTE_SITES_NOT_COMPARED, "Call sites are not compared, since a run has none.")               \
    X(NOTE_COMPARED_BY_SITE, "Calls are compared by site, since run %c has no call paths.")        \
    /* Traces */                                                                                   \
    X(NOTE_TRACE_RECOVERED, "the job did not end normally; its trace was recovered")               \
    X(NOTE_ONLY_SLOW_STEPS,                                                                        \
      "the trace holds only the slow steps, their neighbours and a usual one, so "                 \
      "its figures are not those of the whole run")                                                \
    X(NOTE_TRACE_EMPTY, "the trace holds no calls")                                                \
    X(NOTE_UNTRACED_RANKS, "ranks with no call in the trace: %s")                                  \
    X(NOTE_DROPPED_CALLS, "calls that were dropped from the trace: %s")                            \
    X(NOTE_UNFINISHED_CALLS, "calls that never returned: %s; their time is unclassified")          \
    X(NOTE_PARTNERS_UNRECORDED,                                                                    \
      "sends, receives and collective calls whose partners were not recorded: %s")                 \
    X(NOTE_MESSAGES_LOST, "sends and receives that never met their partners, because the receive " \
                          "was never made or completed, failed or was freed: %s")                  \
    X(NOTE_PARTNERS_MISSING, "sends, receives and collective calls whose partners are missing: "   \
                             "%s; others of their kind may be paired wrongly")                     \
    X(NOTE_CALLS_WITHOUT_MESSAGE, "sending and receiving calls that have no record of a message: " \
                                  "%s; unless their peer was MPI_PROC_NULL, messages are missing") \
    X(NOTE_ORDER_UNKNOWN,                                                                          \
      "sends and receives whose order on their channel is unknown: %s; they are not paired")       \
    X(NOTE_PAIRS_DROPPED,                                                                          \
      "pairs that were dropped, because on one clock they arrive before they leave: %s; an end "   \
      "is missing from the archive, so others on their channels may be paired wrongly")            \
    X(NOTE_COLLECTIVES_DROPPED,                                                                    \
      "communicators on which, by one clock, a member left a collective before another entered "   \
      "it: %s; their calls are out of step, and unclassified from there on")                       \
    X(NOTE_CAUSES_ESTIMATED, "the causes of %.1f%% of the waiting, in very many short waits, are " \
                             "estimated from a part of them; "                                     \
                             "mpitrace waits --max-waits 0 looks into all")                        \
    X(NOTE_WORK_OR_SLEEP, "%s between the polls of loops count as outside MPI, since the trace "   \
                          "does not tell work from "                                               \
                          "sleep; if the program only sleeps there, use --poll-gap")               \
    X(NOTE_THREADS_LISTEN, "threads that did nothing but await messages while another worked: "    \
                           "%s; they are left out of the waits and the efficiencies")              \
    X(NOTE_CLOCKS_MOVED, "clocks were moved by up to %s, so that effects follow their causes")     \
    X(NOTE_CLOCK_ERROR, "the ranks' clocks agree to within %s; " MESSAGES_CORRECTED)               \
    X(NOTE_CLOCK_ERROR_UNKNOWN,                                                                    \
      "the error between the ranks' clocks is not known; " MESSAGES_CORRECTED)                     \
    X(NOTE_TIME_BETWEEN_POLLS,                                                                     \
      "%s between the polls of waiting loops count as MPI here, though not in the profile")        \
    X(NOTE_THREADS_WORK_TOGETHER,                                                                  \
      "ranks on which several threads work and call MPI: %s; where one "                           \
      "waits for another outside MPI, the efficiencies and the critical path take that for work")  \
    X(NOTE_THREADS_AWAIT_THREADS,                                                                  \
      "%s outside MPI went on waiting for other threads, as at OpenMP barriers, or on sleep, and " \
      "is not useful time")                                                                        \
    X(NOTE_COLLECTIVE_TOTALS, "the bytes of a collective are those to or from all its members, "   \
                              "since this archive does not give the size of one block")            \
    X(NOTE_VIEW_MERGED, CALLS_MERGED VIEW_A_PART)                                                  \
    X(NOTE_VIEW_WITHOUT_STEPS,                                                                     \
      "steps are left out of a part of a large trace, to save time; --step WHERE brings them in")  \
    X(NOTE_VIEW_WITHOUT_ARROWS, NO_ARROWS VIEW_A_PART)                                             \
    X(NOTE_VIEW_MERGED_WITHOUT_ARROWS, CALLS_MERGED "; " NO_ARROWS VIEW_A_PART)                    \
    /* Steps */                                                                                    \
    X(NOTE_NO_STEPS, "no steps were found: no MPI call or named region comes back four times or "  \
                     "more, equally often on the ranks and through a fair part of the run; if "    \
                     "the program has steps, --step says what begins one")                         \
    X(NOTE_STEPS_FROM_ARCHIVE_START, "the trace lacks a part of the run, so step numbers count "   \
                                     "only its own steps, and are not those of TRACE_STEPS")       \
    X(NOTE_RANKS_WITHOUT_STEPS,                                                                    \
      "the steps' place is never visited on %s, where TRACE_STEPS would record nothing")           \
    X(NOTE_RANKS_WITH_OTHER_STEPS, "the trace holds a different number of steps of %s, whose "     \
                                   "visits do not count for the times")                            \
    X(NOTE_STEP_COUNTS_DIFFER, "the ranks began from %s to %s steps")                              \
    X(NOTE_STEPS_MAY_DIFFER,                                                                       \
      "several calls are made below %s; if they were inlined there or are Python's, TRACE_STEPS "  \
      "may count them otherwise; with enter= before the place it counts the same")                 \
    X(NOTE_STEPS_WITHOUT_SAMPLES, "samples would name the functions that were slow, but %s")       \
    /* The machine */                                                                              \
    X(NOTE_CORES_SHARED,                                                                           \
      "%s share %u core%s (%s) of %s%s: they take turns, which others see as lateness")            \
    X(NOTE_DESCHEDULED,                                                                            \
      "%s had to wait for a core: rank %u was descheduled for %s of its time, in %s preemption%s") \
    X(NOTE_THREADS_LACK_CORES,                                                                     \
      "%s ran more threads than cores: rank %u has %s on %u core%s; see the launcher's binding")   \
    X(NOTE_THREADS_IDLE, "the other threads of %s were mostly idle: the %s threads of rank %u "    \
                         "were busy for %s of the time, and those without MPI calls for %s")       \
    X(NOTE_SAMPLING_OFF, NO_SAMPLES "TRACE_SAMPLE_RATE was 0")                                     \
    X(NOTE_SAMPLING_FORBIDDEN, NO_SAMPLES "kernel.perf_event_paranoid is %d; 2 would allow them")  \
    X(NOTE_SAMPLING_REFUSED,                                                                       \
      NO_SAMPLES "perf_event_open fails (%s); a container's seccomp profile must allow that call") \
    X(NOTE_SAMPLING_WITHOUT_BUFFER, NO_SAMPLES                                                     \
      "their buffers cannot be locked (%s); raise ulimit -l or kernel.perf_event_mlock_kb")        \
    X(NOTE_SAMPLING_WITHOUT_KEEPER,                                                                \
      NO_SAMPLES "no keeper could take them; see man mpitrace-keeper")                             \
    X(NOTE_SAMPLES_LOST, "samples are missing on %s: rank %u lost about %s; the usual cause is a " \
                         "thread that leaves the CPU too often to be sampled cheaply")             \
    X(NOTE_SWITCHES_UNFOLLOWED, "%s left the CPU too often to follow: the samples do not tell "    \
                                "the time off the CPU during %s of rank %u")                       \
    /* Source lines */                                                                             \
    X(NOTE_NO_DEBUG_INFORMATION,                                                                   \
      "%s has no debug information; build it with -g to get source lines")                         \
    X(NOTE_CODE_REBUILT,                                                                           \
      "%s has been rebuilt since the run began, so its calls have no source lines")                \
    X(NOTE_CODE_UNREADABLE, "no source lines for %s: %s")                                          \
    /* Status */                                                                                   \
    X(NOTE_RINGS_SHOWN_FROM_COPIES, "the end of %s was not seen; shown is what was last saved")    \
    X(NOTE_RINGS_SHOWN_FROM_AGED_COPIES, "what is shown of %s was saved up to %s ago")             \
    X(NOTE_RINGS_UNSEEN, "the newest calls of %s have not been saved in the run folder")           \
    X(NOTE_JOURNALS_TOO_LARGE,                                                                     \
      "the messages of %s cannot be counted: their journals are larger than --max-read")           \
    X(NOTE_NEWEST_CALLS_UNSEEN,                                                                    \
      "the messages of %s cannot be counted: the newest calls cannot be read")                     \
    X(NOTE_COUNTS_FORGOTTEN,                                                                       \
      "the messages of %s cannot be counted: the flight recorder has forgotten some")              \
    X(NOTE_COUNTS_OUTSIDE_TRACE,                                                                   \
      "the messages of %s cannot be counted: some were outside the trace")
