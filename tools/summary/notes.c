#include "tools/summary/notes.h"

#include "base/safe_text.h"
#include "base/units.h"
#include "run/folder.h"

enum { NAMED_RANGES = 6, LINE_WIDTH = 100 };

char *ranks_phrase(const rank_list *ranks)
{
    char *list = rank_list_format(ranks, NAMED_RANGES);
    char *phrase = format_text("rank%s %s", plural(rank_list_size(ranks)), list);
    free(list);
    return phrase;
}

static bool is_absent(const struct digest_rank *rank)
{
    return rank->figures.ending == ENDING_ABSENT;
}

static bool was_cut_short(const struct digest_rank *rank)
{
    return rank->figures.ending == ENDING_CUT_SHORT;
}

static bool has_unfinished_calls(const struct digest_rank *rank)
{
    return rank->figures.unfinished_calls;
}

static bool has_threads(const struct digest_rank *rank)
{
    return rank->figures.threads > 1;
}

static bool has_dropped_calls(const struct digest_rank *rank)
{
    return rank->figures.dropped_calls;
}

static bool has_outside_messages(const struct digest_rank *rank)
{
    return rank->figures.outside_messages;
}

static bool has_ambiguous_messages(const struct digest_rank *rank)
{
    return rank->figures.ambiguous_messages;
}

/* The sentence is: a count and its noun, if any; `before`; the ranks that pass the test; `after`.
 */
struct remark {
    bool (*test)(const struct digest_rank *rank);
    uint64_t count;
    const char *noun, *before, *after;
};

static void add_remarks(note_list *notes, const struct digest *digest, const struct remark *remarks,
                        size_t count)
{
    for (const struct remark *remark = remarks; remark < remarks + count; remark++) {
        rank_list ranks = digest_ranks_that(digest, remark->test);
        char *phrase = ranks_phrase(&ranks);
        if (ranks.count && remark->noun)
            *ARRAY_PUSH(notes) =
                format_text("%s %s%s %s %s%s", format_count(remark->count).text, remark->noun,
                            plural(remark->count), remark->before, phrase, remark->after);
        else if (ranks.count)
            *ARRAY_PUSH(notes) = format_text("%s %s%s", remark->before, phrase, remark->after);
        free(phrase);
        ARRAY_FREE(&ranks);
    }
}

static void note_text_coverage(note_list *notes, const struct source *source)
{
    uint32_t rank_count = source->job->rank_count;
    uint64_t with_calls = rank_list_size(&source->with_calls);
    char *phrase =
        source->with_calls.count ? ranks_phrase(&source->with_calls) : copy_text("no rank");
    if (!source->rank_count_is_known)
        *ARRAY_PUSH(notes) =
            format_text("The files cover %s, and do not say how many ranks the job had.", phrase);
    else if (with_calls < rank_count)
        *ARRAY_PUSH(notes) = format_text(
            "The files cover the calls of only %s of %s ranks (%s)%s.",
            format_count(with_calls).text, format_count(rank_count).text, phrase,
            rank_list_size(&source->ranks) > with_calls ? "; of the others they give just the times"
                                                        : "");
    free(phrase);
    char *folder = find_run_folder(source->path, &(struct error){0});
    if (folder && with_calls < rank_count && !folder_has(source->path, ".") &&
        folder_has(folder, PROFILE_FILE))
        *ARRAY_PUSH(notes) = format_text("`mpitrace summary %s` covers every rank.", folder);
    free(folder);
}

void note_profile_gaps(note_list *notes, const struct digest *digest)
{
    if (digest->source->kind == SOURCE_TEXT)
        note_text_coverage(notes, digest->source);
    const struct remark remarks[] = {
        {is_absent, 0, NULL, "There is no data from", "; the figures are those of the others."},
        {was_cut_short, 0, NULL, "MPI_Finalize did not finish on", "."},
        {has_unfinished_calls, digest->sum.figures.unfinished_calls, "call", "never returned, on",
         "."},
        {has_threads, 0, NULL, "Several threads were recorded on",
         ". Their times add up, so a share can exceed 100%."},
    };
    add_remarks(notes, digest, remarks, COUNT_OF(remarks));
    ARRAY_EACH (note, &digest->job->notes)
        *ARRAY_PUSH(notes) = copy_text(*note);
}

void note_archive_gaps(note_list *notes, const struct digest *digest)
{
    const struct profile_rank *sum = &digest->sum.figures;
    const struct remark remarks[] = {
        {has_dropped_calls, sum->dropped_calls, "call", "did not fit in the trace, on",
         ". This profile counts every call."},
        {has_outside_messages, sum->outside_messages, "message", "had an end outside the trace, on",
         ". The archive has no arrow for such a message."},
        {has_ambiguous_messages, sum->ambiguous_messages, "ambiguous message end", "on",
         ": threads used one channel at the same time, so the archive has no arrows for them."},
    };
    add_remarks(notes, digest, remarks, COUNT_OF(remarks));
}

static void print_wrapped(const char *note)
{
    char *text = printable_text(note);
    int indent = printf("Note:"), column = indent;
    for (char *rest = text, *word; (word = strsep(&rest, " "));) {
        int width = 1 + (int)text_width(word);
        if (column > indent && column + width > LINE_WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        printf(" %s", word);
        column += width;
    }
    putchar('\n');
    free(text);
}

void notes_print(const note_list *notes, size_t max_notes)
{
    size_t shown = max_notes && max_notes < notes->count ? max_notes : notes->count;
    if (shown)
        putchar('\n');
    for (size_t i = 0; i < shown; i++)
        print_wrapped(notes->items[i]);
    if (shown < notes->count)
        printf("... and %zu more, which --top 0 shows\n", notes->count - shown);
}

void notes_say(const note_list *notes)
{
    ARRAY_EACH (note, notes) {
        char *text = printable_text(*note);
        say("%s", text);
        free(text);
    }
}

json_t *notes_json(const note_list *notes)
{
    json_t *array = json_array();
    ARRAY_EACH (note, notes)
        json_array_append_new(array, json_text(*note));
    return array;
}

void notes_free(note_list *notes)
{
    ARRAY_EACH (note, notes)
        free(*note);
    ARRAY_FREE(notes);
}
