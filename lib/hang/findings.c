/* Makes the findings from a job's status. */
#include "hang/findings.h"

#include "base/safe_text.h"
#include "hang/words.h"
#include "report/note_forms.h"
#include "report/path_labels.h"

json_t *ranks_json(const rank_list *ranks)
{
    json_t *array = json_array();
    EACH_RANK_IN (rank, ranks)
        json_array_append_new(array, json_integer(rank));
    return array;
}

json_t *site_json(const struct job_status *job, uint32_t site)
{
    return json_site(job_site(job, site));
}

json_t *caller_json(const struct job_status *job, uint32_t site)
{
    return json_site(site == NO_INDEX ? NULL : caller_frame(&job->groups, job->sites[site]));
}

json_t *path_json(const struct job_status *job, uint32_t site)
{
    return site == NO_INDEX ? json_null() : json_path(&job->groups, job->sites[site]);
}

static uint32_t site_of_ending(const struct job_status *job)
{
    const struct ending *ending = &job->ending;
    if (ending->rank == NO_INDEX)
        return NO_INDEX;
    return ending->thread ? ending->thread->site
                          : job->mismatches.items[0].sides.items[0].sites.items[0];
}

static json_t *ending_json(const struct job_status *job)
{
    static const char *const kinds[] = {[CAUSE_BAD_ARGUMENT] = "bad_argument",
                                        [CAUSE_TRUNCATION] = "truncate",
                                        [CAUSE_ABORT] = "abort",
                                        [CAUSE_FAULT] = "crash",
                                        [CAUSE_EXIT] = "exit",
                                        [CAUSE_FIRST_TO_END] = "ended_first",
                                        [CAUSE_MISMATCH] = "mismatch",
                                        [CAUSE_WRONG_TAG] = "tag",
                                        [CAUSE_DEADLOCK] = "deadlock",
                                        [CAUSE_CANCELLED] = "killed",
                                        [CAUSE_KILLED] = "killed",
                                        [CAUSE_UNKNOWN] = "unknown"};
    const struct ending *ending = &job->ending;
    if (!ending->cause)
        return json_null();
    SCOPED char *text = ending_text(job);
    uint32_t culprit = culprit_of(ending), site = site_of_ending(job);
    return json_pack("{s:o, s:s, s:o, s:o, s:o, s:o}", "rank",
                     culprit == NO_INDEX ? json_null() : json_integer(culprit), "kind",
                     kinds[ending->cause], "site", site_json(job, site), "caller",
                     caller_json(job, site), "path", path_json(job, site), "text", json_text(text));
}

static json_t *cycles_json(const struct cycles *cycles)
{
    json_t *array = json_array();
    ARRAY_EACH (cycle, &cycles->list) {
        json_t *circle = json_array();
        ARRAY_EACH (rank, &cycle->circle)
            json_array_append_new(circle, json_integer(*rank));
        json_array_append_new(array, circle);
    }
    return array;
}

/* In the order in which findings_are_fuller compares them. */
static json_t *evidence_json(const struct job_status *job)
{
    json_int_t journals = 0, ring_bytes = 0, ends = 0, lines = 0;
    for (uint32_t rank = 0; rank < job->size; rank++) {
        journals += job->ranks[rank].has_journal;
        ends += job->ranks[rank].end.ns != 0;
        ARRAY_EACH (thread, &job->ranks[rank].threads) {
            ring_bytes = (json_int_t)((ring_bytes + thread->head + (thread->activity == IN_CALL)) &
                                      INT64_MAX);
            lines += thread->site != NO_INDEX && job_site(job, thread->site)->line;
        }
    }
    return json_pack("[I, I, I, I]", journals, ring_bytes, ends, lines);
}

json_t *findings_of(const struct job_status *job, const struct row_options *options)
{
    size_t more_rows;
    json_t *rows = thread_rows(job, options, &more_rows);
    return json_pack("{s:o, s:I, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:I, s:o, s:o, s:o}", "program",
                     json_text(job->program), "rank_count", (json_int_t)job->size, "ending",
                     ending_json(job), "deadlock", ranks_json(&job->deadlocks.ranks), "cycles",
                     cycles_json(&job->deadlocks), "stuck", ranks_json(&job->verdict.stuck),
                     "possible_deadlock", ranks_json(&job->possible_deadlocks.ranks), "verdict",
                     verdict_lines(job), "rows", rows, "more_rows", (json_int_t)more_rows, "notes",
                     json_notes(&job->notes), "outside_mpi", outside_lines(job, &options->ranks),
                     "evidence", evidence_json(job));
}

void findings_keep(const char *folder, bool salvage)
{
    SCOPED char *journal_folder = journal_folder_in(folder);
    struct status_options options = {USUAL_STALL_NS, UINT64_MAX, salvage};
    struct job_status job;
    if (job_examine(&job, journal_folder, options, &(struct error){0}) && !job.running &&
        job.ending.cause) {
        json_t *findings = findings_of(&job, &(struct row_options){0}),
               *kept = findings_read(folder);
        bool is_poorer = kept && findings_are_fuller(kept, findings);
        struct error error = {0};
        if (!is_poorer && !findings_write(folder, findings, &error))
            say("%s; status will not show how the job ended", error.text);
        SCOPED char *text =
            printable_text(text_at(json_object_get(is_poorer ? kept : findings, "ending"), "text"));
        if (job.ending.cause != CAUSE_UNKNOWN)
            say("%s", text);
        json_decref(kept);
        json_decref(findings);
    }
    job_free(&job);
}
