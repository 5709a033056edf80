#include "tools/trace/caveats.h"

#include "base/units.h"
#include "machine/findings.h"
#include "tools/trace/labels.h"

static void note_clocks(struct notes *notes, const struct caveats *caveats)
{
    struct figure corrected = format_count(caveats->corrected_messages),
                  all = format_count(caveats->messages);
    if (caveats->largest_shift_ns)
        notes_add(notes, NOTE(NOTE_CLOCKS_MOVED, format_ns(caveats->largest_shift_ns).text));
    if (caveats->clock_error_ns < 0)
        notes_add(notes, NOTE(NOTE_CLOCK_ERROR_UNKNOWN, corrected.text, all.text));
    else if (caveats->clock_error_ns || caveats->corrected_messages)
        notes_add(notes, NOTE(NOTE_CLOCK_ERROR, format_ns(caveats->clock_error_ns).text,
                              corrected.text, all.text));
}

#define ADD_COUNT(notes, code, count)                                                              \
    ((count) ? (void)notes_add(notes, NOTE(code, format_count(count).text)) : (void)0)

struct notes caveat_notes(const struct trace *trace, const struct caveats *caveats)
{
    struct notes notes = {0};
    if (trace->recovered)
        notes_add(&notes, NOTE(NOTE_TRACE_RECOVERED));
    if (trace->has_only_slow_steps)
        notes_add(&notes, NOTE(NOTE_ONLY_SLOW_STEPS));
    if (!trace->event_count)
        notes_add(&notes, NOTE(NOTE_TRACE_EMPTY));
    ADD_COUNT(&notes, NOTE_UNTRACED_RANKS, caveats->untraced_ranks);
    ADD_COUNT(&notes, NOTE_DROPPED_CALLS, caveats->dropped_calls);
    ADD_COUNT(&notes, NOTE_UNFINISHED_CALLS, caveats->unfinished_calls);
    ADD_COUNT(&notes, NOTE_PARTNERS_UNRECORDED,
              caveats->unpaired - caveats->unmatched - caveats->lost);
    ADD_COUNT(&notes, NOTE_MESSAGES_LOST, caveats->lost);
    ADD_COUNT(&notes, NOTE_PARTNERS_MISSING, caveats->unmatched);
    ADD_COUNT(&notes, NOTE_CALLS_WITHOUT_MESSAGE, caveats->bare_calls);
    ADD_COUNT(&notes, NOTE_ORDER_UNKNOWN, caveats->ambiguous);
    ADD_COUNT(&notes, NOTE_PAIRS_DROPPED, caveats->dropped_pairs);
    ADD_COUNT(&notes, NOTE_COLLECTIVES_DROPPED, caveats->dropped_series);
    note_clocks(&notes, caveats);
    return notes;
}

/* Of all ranks, whichever are selected, since any may have made those wait. */
static void note_machine_in(struct notes *notes, const struct trace *trace)
{
    hosted_ranks ranks = {0};
    ARRAY_EACH (rank, &trace->ranks)
        *ARRAY_PUSH(&ranks) =
            (struct rank_on_host){rank - trace->ranks.items, rank->host, &rank->usage};
    note_machine(notes, &ranks);
    ARRAY_FREE(&ranks);
}

static bool is_sampled_throughout(const struct trace *trace, uint32_t number)
{
    const struct trace_rank *rank = &trace->ranks.items[number];
    for (uint32_t i = rank->first_thread; i < rank->first_thread + rank->thread_count; i++)
        if (!trace->threads.items[i].is_sampled)
            return false;
    return trace->is_ours;
}

void add_wait_notes(struct notes *notes, const struct trace *trace, const struct caveats *caveats,
                    const struct wait_report *report)
{
    enum { RECORDED_PER_NOTABLE = 1000 };
    int64_t notable_ns = report->total.elapsed_ns / RECORDED_PER_NOTABLE;
    note_machine_in(notes, trace);
    ADD_COUNT(notes, NOTE_THREADS_LISTEN, caveats->listeners);
    uint64_t threaded_ranks = 0;
    ARRAY_EACH (rank, &report->ranks)
        threaded_ranks +=
            rank->threads > rank->listeners + 1 && !is_sampled_throughout(trace, rank->rank);
    ADD_COUNT(notes, NOTE_THREADS_WORK_TOGETHER, threaded_ranks);
    if (report->total.awaits_threads_ns)
        notes_add(notes, NOTE(NOTE_THREADS_AWAIT_THREADS,
                              format_ns(report->total.awaits_threads_ns).text));
    if (report->causes.estimated_ns)
        notes_add(notes, NOTE(NOTE_CAUSES_ESTIMATED,
                              100 * ratio(report->causes.estimated_ns, report->total.wait_ns)));
    if (caveats->between_polls_ns > notable_ns)
        notes_add(notes, NOTE(NOTE_TIME_BETWEEN_POLLS, format_ns(caveats->between_polls_ns).text));
    if (caveats->work_or_sleep_ns > notable_ns)
        notes_add(notes, NOTE(NOTE_WORK_OR_SLEEP, format_ns(caveats->work_or_sleep_ns).text));
}

void add_caveats_json(json_t *report, const struct caveats *caveats, const struct notes *notes)
{
    json_t *error =
        caveats->clock_error_ns < 0 ? json_null() : json_real(in_seconds(caveats->clock_error_ns));
    json_object_set_new(report, "clocks",
                        json_pack("{so sI sf sf}", "error_s", error, "corrected_messages",
                                  (json_int_t)caveats->corrected_messages, "largest_shift_s",
                                  in_seconds(caveats->largest_shift_ns), "largest_reversal_s",
                                  in_seconds(caveats->largest_reversal_ns)));
    json_object_set_new(
        report, "missing",
        json_pack("{sI sI sI sI sI sI sI}", "untraced_ranks", (json_int_t)caveats->untraced_ranks,
                  "dropped_calls", (json_int_t)caveats->dropped_calls, "unfinished_calls",
                  (json_int_t)caveats->unfinished_calls, "unpaired", (json_int_t)caveats->unpaired,
                  "unmatched", (json_int_t)caveats->unmatched, "ambiguous",
                  (json_int_t)caveats->ambiguous, "dropped_pairs",
                  (json_int_t)caveats->dropped_pairs));
    json_object_set_new(report, "notes", json_notes(notes));
}
