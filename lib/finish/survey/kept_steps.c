#include "finish/survey/kept_steps.h"

#include "base/units.h"
#include "finish/reports.h"

#define LAST_POSSIBLE_STEP (STEPS_LEFT_OUT - 1)
#define ALL_JUDGED STEPS_LEFT_OUT

enum { NAMED_STEP_RANGES = 8 };

struct usual_candidate {
    uint64_t number, ranks;
    uint64_t ns; /* on the rank where it was longest */
};

struct step_ballot {
    uint64_t last_step, first_unjudged;
    uint64_t judges; /* the ranks that have any verdict */
    rank_list slow;
    struct map candidates; /* from a step's number to its struct usual_candidate */
};

static uint64_t last_step_in(const struct journal *journal)
{
    uint64_t last = journal->rings.items[0].header.last_step;
    return last < LAST_POSSIBLE_STEP ? last : LAST_POSSIBLE_STEP;
}

/* What led up to a crash or a hang: the step in progress, and those just before it. */
static uint64_t first_unjudged_in(const struct journal *journal)
{
    uint64_t last = last_step_in(journal);
    if (journal->definitions.ending & ENDED_IN_FINALIZE)
        return ALL_JUDGED;
    return last > STEPS_BEFORE_VERDICT ? last - HELD_NEIGHBOURS : 0;
}

void send_verdicts(struct finishing_rank *rank, const struct journal *journal)
{
    struct buffer message = {0};
    buffer_put_number(&message, last_step_in(journal));
    buffer_put_number(&message, first_unjudged_in(journal));
    ARRAY_EACH (step, &journal->definitions.judged_steps)
        buffer_append(&message, step, sizeof *step);
    report_to_rank_zero(rank, REPORT_VERDICTS, message);
    rank->job->rounds.own_flags |= JOB_SLOW_STEPS;
}

void receive_verdicts(struct finishing_rank *rank, uint32_t from, struct cursor *message)
{
    (void)from;
    struct step_ballot *ballot = rank->job->ballot;
    if (!ballot) {
        ballot = rank->job->ballot = allocate(1, sizeof *ballot);
        ballot->first_unjudged = ALL_JUDGED;
        ballot->candidates = (struct map)MAP_OF(uint64_t, struct usual_candidate);
    }
    uint64_t last_step = cursor_number(message), first_unjudged = cursor_number(message);
    RAISE(ballot->last_step, last_step);
    if (last_step)
        LOWER(ballot->first_unjudged, first_unjudged);
    ballot->judges += message->left > 0;
    for (struct judged_step step; message->left;) {
        cursor_read(message, &step, sizeof step);
        if (step.verdict == STEP_SLOW)
            rank_list_append(&ballot->slow, step.number);
        if (step.verdict != STEP_PERHAPS_USUAL)
            continue;
        struct usual_candidate *candidate = map_at(&ballot->candidates, &step.number, NULL);
        candidate->number = step.number;
        candidate->ranks++;
        RAISE(candidate->ns, step.ns);
    }
}

static int shortest_first(const void *left, const void *right)
{
    const struct usual_candidate *a = left, *b = right;
    return ORDER(a->ns, b->ns) ?: ORDER(a->number, b->number);
}

/* Of the candidates that all ranks hold and that are not kept anyway, or 0. It is their lower
 * quartile, since a disturbance on any one rank lengthens a step. */
static uint64_t usual_step(const struct step_ballot *ballot, const rank_list *kept)
{
    ARRAY(struct usual_candidate) fit = {0};
    for (size_t i = 0; i < ballot->candidates.count; i++) {
        const struct usual_candidate *candidate = map_value(&ballot->candidates, i);
        if (candidate->ranks == ballot->judges && !rank_list_contains(kept, candidate->number))
            *ARRAY_PUSH(&fit) = *candidate;
    }
    ARRAY_SORT(&fit, shortest_first);
    uint64_t number = fit.count ? fit.items[fit.count / 4].number : 0;
    ARRAY_FREE(&fit);
    return number;
}

static rank_list part_of(const rank_list *list, uint64_t first, uint64_t last)
{
    rank_list part = {0};
    if (first <= last)
        rank_list_add(&part, first, last);
    rank_list_intersect(&part, list);
    return part;
}

static void note_choice(struct finishing_job *job, const rank_list *kept, uint64_t usual)
{
    const struct step_ballot *ballot = job->ballot;
    rank_list counted = part_of(kept, 1, ballot->last_step);
    SCOPED char *slow = rank_list_format(&ballot->slow, NAMED_STEP_RANGES);
    SCOPED char *usual_text = format_text("%" PRIu64, usual);
    notes_add(&job->notes, NOTE(NOTE_SLOW_STEPS_KEPT, format_count(rank_list_size(&counted)).text,
                                format_count(ballot->last_step).text, plural(ballot->last_step),
                                ballot->slow.count ? slow : "none", usual ? usual_text : "none"));
    if (ballot->first_unjudged != ALL_JUDGED)
        notes_add(&job->notes, NOTE(NOTE_LAST_STEPS_KEPT, ballot->first_unjudged ?: 1));
    ARRAY_FREE(&counted);
}

void choose_steps(struct finishing_rank *rank)
{
    struct step_ballot *ballot = rank->job->ballot;
    rank_list kept = {0};
    rank_list_tidy(&ballot->slow);
    ARRAY_EACH (slow, &ballot->slow)
        rank_list_add(&kept, steps_around(slow->first, KEPT_NEIGHBOURS).first,
                      steps_around(slow->last, KEPT_NEIGHBOURS).last);
    if (ballot->first_unjudged != ALL_JUDGED)
        rank_list_add(&kept, ballot->first_unjudged, LAST_POSSIBLE_STEP);
    uint64_t usual = usual_step(ballot, &kept);
    if (usual)
        rank_list_add(&kept, usual, usual);
    if (ballot->last_step)
        note_choice(rank->job, &kept, usual);
    rank->kept_steps = kept;
}

void pass_kept_steps_down(struct finishing_rank *rank)
{
    const struct rounds *rounds = &rank->job->rounds;
    for (uint32_t child = rank->rank + rounds->stride;
         child < rank->job->size && rounds_parent(rounds, child) == rank->rank;
         child += rounds->stride) {
        struct buffer message = {0};
        rank_list_encode(&rank->kept_steps, &message);
        rank_send(rank, child, message);
    }
}

void receive_kept_steps(struct finishing_rank *rank, uint32_t from, struct cursor *message)
{
    (void)from;
    rank->kept_steps = rank_list_decode(message);
}

/* A rank that died before its first step has only its set-up to show. */
void keep_set_up_if_alone(struct finishing_rank *rank)
{
    if (rank->survey->ending == ENDING_CUT_SHORT && !rank->survey->has_steps)
        rank_list_add(&rank->kept_steps, 0, 0);
}

/* The steps from `first` to `last` that the list lacks. */
static rank_list others_than(const rank_list *list, uint64_t first, uint64_t last)
{
    rank_list others = {0};
    ARRAY_EACH (range, list) {
        if (range->first > first && first <= last)
            rank_list_add(&others, first, range->first <= last ? range->first - 1 : last);
        RAISE(first, range->last + 1);
    }
    if (first <= last)
        rank_list_add(&others, first, last);
    return others;
}

void note_missing_steps(const struct journal *journal, struct notes *notes)
{
    const struct ring_header *header = &journal->rings.items[0].header;
    if (!header->first_whole_step)
        return;
    if (rank_list_contains(journal->kept_steps, 0) && header->gate.scope == SCOPE_TRACE)
        notes_add(notes, NOTE(NOTE_SET_UP_TOO_LONG));
    rank_list held = {0}, whole = {0};
    ARRAY_EACH (step, &journal->definitions.judged_steps) {
        struct rank_range range = steps_held_for(step);
        rank_list_add(&held, range.first, range.last);
        RAISE(range.first, step->first_whole_step);
        if (range.first <= range.last)
            rank_list_add(&whole, range.first, range.last);
    }
    rank_list_add(&held, first_unjudged_in(journal), ALL_JUDGED);
    uint64_t last_dropped = header->first_whole_step - 1;
    LOWER(last_dropped, last_step_in(journal));
    rank_list cut = others_than(&whole, 1, last_dropped),
              unheld = others_than(&held, 1, last_dropped);
    rank_list_intersect(&cut, &held);
    rank_list_intersect(&cut, journal->kept_steps);
    rank_list_intersect(&unheld, journal->kept_steps);
    SCOPED char *cut_text = rank_list_format(&cut, NAMED_STEP_RANGES);
    SCOPED char *unheld_text = rank_list_format(&unheld, NAMED_STEP_RANGES);
    if (cut.count)
        notes_add(notes, NOTE(NOTE_STEPS_TOO_LONG, plural(rank_list_size(&cut)), cut_text));
    if (unheld.count)
        notes_add(notes, NOTE(NOTE_STEPS_NOT_HELD, plural(rank_list_size(&unheld)), unheld_text));
    ARRAY_FREE(&held);
    ARRAY_FREE(&whole);
    ARRAY_FREE(&cut);
    ARRAY_FREE(&unheld);
}

void step_ballot_free(struct step_ballot *ballot)
{
    if (!ballot)
        return;
    ARRAY_FREE(&ballot->slow);
    map_free(&ballot->candidates);
    free(ballot);
}
