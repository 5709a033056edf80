#include "summary/gaps.h"

#include "base/units.h"
#include "calls/traits.h"

/* The figures of a sentence such as "%s call%s never returned, on %s." */
#define RANKS(list) format_ranks(&(list), NAMED_RANGES).text
#define COUNT_AND_RANKS(count, list) format_count(count).text, plural(count), RANKS(list)

void note_profile_gaps(struct notes *notes, const struct summary *summary)
{
    const struct profile_rank *sum = &summary->sum.figures;
    const rank_list *with = summary->ranks_with;
    notes_add_all(notes, &summary->source->coverage);
    if (with[NO_DATA].count)
        notes_add(notes, NOTE(NOTE_RANKS_ABSENT, RANKS(with[NO_DATA])));
    if (with[EARLY_END].count)
        notes_add(notes, NOTE(NOTE_RANKS_CUT_SHORT, RANKS(with[EARLY_END])));
    if (with[UNFINISHED_CALLS].count)
        notes_add(notes, NOTE(NOTE_RANKS_WITH_UNFINISHED_CALLS,
                              COUNT_AND_RANKS(sum->unfinished_calls, with[UNFINISHED_CALLS])));
    if (with[SEVERAL_THREADS].count)
        notes_add(notes, NOTE(NOTE_RANKS_WITH_THREADS, RANKS(with[SEVERAL_THREADS])));
    notes_add_all(notes, &summary->source->notes);
}

void note_unknown_files(struct notes *notes, const struct summary *summary)
{
    if (summary->files.list.count || !summary->source->format->is_complete)
        return;
    for (size_t i = 0; i < summary->functions.map.count; i++) {
        const struct total *total = map_value(&summary->functions.map, i);
        if (total->bytes && total->key.kind == ROW_CALL &&
            traits_of_function(total_name(total, summary->job)).class == CLASS_FILE)
            notes_add(notes, NOTE(NOTE_FILES_UNKNOWN));
    }
}

void note_archive_gaps(struct notes *notes, const struct summary *summary)
{
    const struct profile_rank *sum = &summary->sum.figures;
    const rank_list *with = summary->ranks_with;
    if (with[DROPPED_CALLS].count)
        notes_add(notes, NOTE(NOTE_RANKS_WITH_DROPPED_CALLS,
                              COUNT_AND_RANKS(sum->dropped_calls, with[DROPPED_CALLS])));
    if (with[OUTSIDE_MESSAGES].count)
        notes_add(notes, NOTE(NOTE_RANKS_WITH_OUTSIDE_MESSAGES,
                              COUNT_AND_RANKS(sum->outside_messages, with[OUTSIDE_MESSAGES])));
    if (with[AMBIGUOUS_MESSAGES].count)
        notes_add(notes, NOTE(NOTE_RANKS_WITH_AMBIGUOUS_MESSAGES,
                              COUNT_AND_RANKS(sum->ambiguous_messages, with[AMBIGUOUS_MESSAGES])));
}
