#include "tools/status/report.h"

static json_t *seconds_json(int64_t ns)
{
    return ns < 0 ? json_null() : json_figure((double)ns / NS_PER_SECOND);
}

static json_t *number_or_null(int32_t number)
{
    return number < 0 || number >= PEER_FOREIGN_BASE ? json_null() : json_integer(number);
}

static json_t *intent_json(const struct job_status *job, const struct intent *intent)
{
    bool message = is_message(intent->kind);
    SCOPED char *comm = comm_text(job, intent->comm);
    return json_pack(
        "{s:s, s:o, s:o, s:o, s:o}", "kind",
        is_send(intent->kind)         ? "send"
        : message                     ? "receive"
        : is_collective(intent->kind) ? "collective"
        : intent->kind == SLOT_IO     ? "file"
                                      : "one_sided",
        "peer", number_or_null(is_collective(intent->kind) ? root_of(job, intent) : intent->peer),
        "tag", message && intent->tag >= 0 ? json_integer(intent->tag) : json_null(),
        "communicator", intent->comm == NO_INDEX ? json_null() : json_text(comm), "served",
        intent->match == SERVED || intent->match == UNSERVED ? json_boolean(intent->match == SERVED)
                                                             : json_null());
}

static json_t *thread_json(const struct job_status *job, uint32_t rank,
                           const struct thread_status *thread)
{
    static const char *const states[] = {
        [IN_CALL] = "in_call",       [POLLING] = "polling",
        [COMPUTING] = "outside_mpi", [OUTSIDE_BRACKET] = "outside_bracket",
        [UNSEEN] = "unseen",         [FINALIZING] = "finalizing",
        [STARTING] = "starting",     [NO_JOURNAL] = "no_journal"};
    rank_list awaited = {0};
    add_awaited(job, rank, thread, &awaited);
    json_t *requests = json_array();
    ARRAY_EACH (intent, &thread->intents)
        json_array_append_new(requests, intent_json(job, intent));
    bool between = thread->activity == COMPUTING;
    uint32_t site = between ? NO_INDEX : thread->site,
             last_site = between ? thread->site : NO_INDEX;
    json_t *object = json_pack(
        "{s:I, s:s, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:I, s:I, s:o, s:o, s:o, s:b, s:o, s:b}",
        "thread", (json_int_t)thread->number, "state", states[thread->activity], "call",
        json_text(between ? NULL : thread->function), "site", site_json(job, site), "caller",
        caller_json(job, site), "path", path_json(job, site), "seconds",
        seconds_json(duration_ns(thread)), "waits_for", ranks_json(&awaited), "requests", requests,
        "unlisted_requests", (json_int_t)thread->unlisted_intents, "polls",
        (json_int_t)thread->polls, "last_call", json_text(between ? thread->function : NULL),
        "last_site", site_json(job, last_site), "last_path", path_json(job, last_site), "from_copy",
        thread->from_copy, "running_at", running_site_json(job, thread), "asleep", thread->sleeps);
    ARRAY_FREE(&awaited);
    return object;
}

/* A rank is described by its thread that has waited longest, and waits for all that any does. */
static json_t *rank_json(const struct job_status *job, uint32_t number)
{
    const struct rank_status *rank = &job->ranks[number];
    const struct thread_status *chosen = rank->threads.items;
    json_t *threads = json_array();
    rank_list awaited = {0};
    ARRAY_EACH (thread, &rank->threads) {
        json_array_append_new(threads, thread_json(job, number, thread));
        add_awaited(job, number, thread, &awaited);
        if (thread->activity < chosen->activity ||
            (thread->activity == chosen->activity && thread->since_ns < chosen->since_ns))
            chosen = thread;
    }
    json_t *object = json_pack("{s:I}", "rank", (json_int_t)number);
    json_object_update(object, json_array_get(threads, chosen - rank->threads.items));
    json_object_update_new(
        object, json_pack("{s:o, s:o, s:o, s:b, s:b, s:o}", "waits_for", ranks_json(&awaited),
                          "host", json_text(rank->host), "pid",
                          rank->has_journal ? json_integer(rank->pid) : json_null(), "alive",
                          rank->alive, "stopped", rank->stopped, "threads", threads));
    ARRAY_FREE(&awaited);
    return object;
}

static json_t *head_json(const json_t *findings, const struct job_status *job, const char *state)
{
    static const char *const lists[] = {"deadlock", "cycles", "stuck", "possible_deadlock",
                                        "verdict",  "rows",   "notes", "outside_mpi"};
    json_t *ending = json_object_get(findings, "ending");
    json_t *head =
        json_pack("{s:s, s:O, s:o, s:b}", "job", state, "ending", ending ? ending : json_null(),
                  "program", findings ? json_text(text_at(findings, "program")) : json_null(),
                  "suspended", job->suspended);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        json_object_set_new(head, lists[i],
                            json_incref(json_object_get(findings, lists[i])) ?: json_array());
    return head;
}

/* A job may have more ranks than memory has room for their lists, so they are printed one by one.
 */
void print_status_json(const json_t *findings, const struct job_status *job, const char *state,
                       const rank_list *wanted)
{
    json_t *head = head_json(findings, job, state);
    putchar('{');
    json_dumpf(head, stdout, JSON_STYLE | JSON_EMBED);
    fputs(", \"ranks\": [", stdout);
    for (uint32_t rank = 0, printed = 0; rank < job->size; rank++) {
        if (wanted->count && !rank_list_contains(wanted, rank))
            continue;
        json_t *object = rank_json(job, rank);
        fputs(printed++ ? ",\n" : "\n", stdout);
        json_dumpf(object, stdout, JSON_STYLE);
        json_decref(object);
    }
    puts("]}");
    json_decref(head);
}
