#include "tools/trace/caveats.h"

#include "base/units.h"
#include "tools/trace/labels.h"

typedef ARRAY(char *) sentences;

static void describe_clocks(sentences *notes, const struct caveats *caveats)
{
    if (caveats->largest_shift_ns)
        *ARRAY_PUSH(notes) = format_text("clocks were moved by up to %s, so that effects follow "
                                         "their causes",
                                         format_ns(caveats->largest_shift_ns).text);
    if (!caveats->clock_error_ns && !caveats->corrected_messages)
        return;
    char *error = caveats->clock_error_ns < 0
                      ? copy_text("the error between the ranks' clocks is not known")
                      : format_text("the ranks' clocks agree to within %s",
                                    format_ns(caveats->clock_error_ns).text);
    *ARRAY_PUSH(notes) = format_text(
        "%s; %s of %s messages had to be corrected for arriving before they left", error,
        format_count(caveats->corrected_messages).text, format_count(caveats->messages).text);
    free(error);
}

static sentences describe(const struct trace *trace, const struct caveats *caveats)
{
    const struct {
        uint64_t count;
        const char *what, *consequence;
    } counts[] = {
        {caveats->untraced_ranks, "ranks with no call in the trace", ""},
        {caveats->dropped_calls, "calls that were dropped from the trace", ""},
        {caveats->unfinished_calls, "calls that never returned", "; their time is unclassified"},
        {caveats->unpaired - caveats->unmatched,
         "sends, receives and collective calls whose partners were not recorded", ""},
        {caveats->unmatched, "sends, receives and collective calls whose partners are missing",
         "; others of their kind may be paired wrongly"},
        {caveats->bare_calls, "sending and receiving calls that have no record of a message",
         "; unless their peer was MPI_PROC_NULL, messages are missing"},
        {caveats->ambiguous, "sends and receives that threads posted in no knowable order",
         "; they are not paired"},
    };
    sentences notes = {0};
    if (trace->recovered)
        *ARRAY_PUSH(&notes) = copy_text("the job did not end normally; its trace was recovered");
    if (!trace->event_count)
        *ARRAY_PUSH(&notes) = copy_text("the trace holds no calls");
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (counts[i].count)
            *ARRAY_PUSH(&notes) =
                format_text("%s: %s%s", counts[i].what, format_count(counts[i].count).text,
                            counts[i].consequence);
    describe_clocks(&notes, caveats);
    return notes;
}

void print_caveats(const struct trace *trace, const struct caveats *caveats, bool on_stderr)
{
    sentences notes = describe(trace, caveats);
    ARRAY_EACH (note, &notes) {
        if (on_stderr)
            say("note: %s", *note);
        else
            printf("Note: %s.\n", *note);
        free(*note);
    }
    ARRAY_FREE(&notes);
}

void add_caveats_json(json_t *report, const struct trace *trace, const struct caveats *caveats)
{
    sentences notes = describe(trace, caveats);
    json_t *list = json_array();
    ARRAY_EACH (note, &notes) {
        json_array_append_new(list, json_text(*note));
        free(*note);
    }
    ARRAY_FREE(&notes);
    json_t *error =
        caveats->clock_error_ns < 0 ? json_null() : json_real(seconds_of(caveats->clock_error_ns));
    json_object_set_new(report, "clocks",
                        json_pack("{so sI sf sf}", "error_s", error, "corrected_messages",
                                  (json_int_t)caveats->corrected_messages, "largest_shift_s",
                                  seconds_of(caveats->largest_shift_ns), "largest_reversal_s",
                                  seconds_of(caveats->largest_reversal_ns)));
    json_object_set_new(
        report, "missing",
        json_pack("{sI sI sI sI sI sI}", "untraced_ranks", (json_int_t)caveats->untraced_ranks,
                  "dropped_calls", (json_int_t)caveats->dropped_calls, "unfinished_calls",
                  (json_int_t)caveats->unfinished_calls, "unpaired", (json_int_t)caveats->unpaired,
                  "unmatched", (json_int_t)caveats->unmatched, "ambiguous",
                  (json_int_t)caveats->ambiguous));
    json_object_set_new(report, "notes", list);
}
