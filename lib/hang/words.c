/* One thread's state in words. */
#include "hang/words.h"
#include "base/safe_text.h"
#include "base/units.h"
#include "report/path_labels.h"

#include <inttypes.h>
#include <stdarg.h>

void append_words(struct buffer *text, const char *format, ...)
{
    struct error piece;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(piece.text, sizeof piece.text, format, arguments);
    va_end(arguments);
    buffer_append(text, piece.text, strlen(piece.text));
}

char *finish_words(struct buffer *text)
{
    buffer_append(text, "", 1);
    return text->bytes;
}

char *activity_text(const struct rank_status *rank, const struct thread_status *thread)
{
    static const char *const words[] = {[IN_CALL] = "",
                                        [POLLING] = "polling ",
                                        [COMPUTING] = "outside MPI",
                                        [OUTSIDE_BRACKET] = "outside its bracket",
                                        [UNSEEN] = "not saved",
                                        [FINALIZING] = "",
                                        [STARTING] = "MPI_Init",
                                        [NO_JOURNAL] = "no journal"};
    return format_text("%s%s%s%s",
                       rank->died      ? "died: "
                       : rank->stopped ? "stopped: "
                       : rank->silent  ? "last seen: "
                                       : "",
                       words[thread->activity],
                       thread->activity == COMPUTING && thread->function ? " after " : "",
                       thread->function ? thread->function : "");
}

char *site_text(const struct job_status *job, uint32_t site)
{
    return site == NO_INDEX ? copy_text("") : leading_label(&job->groups, job->sites[site]);
}

char *path_text(const struct job_status *job, uint32_t site)
{
    const struct grouped_site *call =
        site == NO_INDEX ? NULL : &job->groups.sites.items[job->sites[site]];
    return call && (call->outer != NO_CALLER || call->is_cut)
               ? own_path_label(&job->groups, job->sites[site])
               : copy_text("");
}

char *call_text(const struct job_status *job, const char *function, uint32_t site)
{
    SCOPED char *name = printable_text(function), *place = site_text(job, site);
    SCOPED char *library = site == NO_INDEX ? NULL : library_label(&job->groups, job->sites[site]);
    return format_text("%s%s%s%s%s", name, library ? " in " : "", library ?: "",
                       place[0] ? " at " : "", place);
}

char *bad_argument_text(const struct bad_argument *bad)
{
    static const char *const names[] = {[ARGUMENT_DESTINATION] = "destination",
                                        [ARGUMENT_SOURCE] = "source",
                                        [ARGUMENT_ROOT] = "root",
                                        [ARGUMENT_TAG] = "tag",
                                        [ARGUMENT_COUNT] = "count"};
    struct buffer text = {0};
    append_words(&text, "%s %" PRId64, names[bad->argument], bad->value);
    if (bad->argument <= ARGUMENT_ROOT)
        append_words(&text, " of %" PRIu64 " rank%s", bad->limit, plural(bad->limit));
    else if (bad->value > 0 && bad->limit)
        append_words(&text, " where the largest is %" PRIu64, bad->limit);
    return finish_words(&text);
}

char *comm_text(const struct job_status *job, uint32_t index)
{
    static const char *const kinds[] = {[COMM_PLAIN] = "communicator",
                                        [COMM_WINDOW] = "window",
                                        [COMM_FILE] = "file",
                                        [COMM_GROUP] = "group"};
    if (index == NO_INDEX)
        return copy_text("an unknown communicator");
    const struct job_comm *comm = &job->comms.items[index];
    /* Two communicators with the same members must not read alike: that may be the mistake. */
    return comm->label[0]
               ? printable_text(comm->label)
               : format_text("%s %04x of %d", kinds[comm->kind], (unsigned)(comm->name & 0xffff),
                             comm->local.count + comm->remote.count);
}

static void append_peer(struct buffer *text, const struct job_status *job, uint32_t rank,
                        int32_t peer, bool relative)
{
    int64_t size = job->size, ahead = (peer - (int64_t)rank + size) % size;
    if (peer == PEER_ANY)
        append_words(text, "any rank");
    else if (peer >= PEER_FOREIGN_BASE)
        append_words(text, "its rank %d", peer - PEER_FOREIGN_BASE);
    else if (relative)
        append_words(text, "rank%+d", (int)(ahead > size / 2 ? ahead - size : ahead));
    else
        append_words(text, "rank %d", peer);
}

static void append_message(struct buffer *text, const struct job_status *job, uint32_t rank,
                           const struct intent *intent, bool relative)
{
    append_words(text, is_send(intent->kind) ? "send to " : "receive from ");
    append_peer(text, job, rank, intent->peer, relative);
    if (intent->tag == TAG_ANY)
        append_words(text, ", any tag");
    else if (intent->tag >= 0)
        append_words(text, ", tag %d", intent->tag);
}

static void append_members(struct buffer *text, const struct job_status *job,
                           const struct intent *intent)
{
    const struct {
        uint32_t set;
        const char *remark;
    } groups[] = {{intent->absent, "not arrived"},
                  {intent->mismatched, "made another collective call in its place"},
                  {intent->unknown, "not seen to arrive"}};
    size_t before = text->size;
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        if (groups[i].set == NO_INDEX)
            continue;
        append_words(text, "%s%s %s", text->size > before ? ", " : "",
                     format_ranks(&job->awaited_sets.items[groups[i].set].ranks, NAMED_RANGES).text,
                     groups[i].remark);
    }
    if (text->size == before)
        append_words(text, intent->match == SERVED ? "all have arrived" : "its members");
    if (root_of(job, intent) >= 0)
        append_words(text, ", root %d", root_of(job, intent));
}

static void append_intent(struct buffer *text, const struct job_status *job, uint32_t rank,
                          const struct thread_status *thread, const struct intent *intent,
                          bool relative)
{
    bool message = is_message(intent->kind);
    if (message)
        append_message(text, job, rank, intent, relative);
    else if (is_collective(intent->kind))
        append_members(text, job, intent);
    else
        append_words(text, intent->kind == SLOT_IO ? "a transfer" : "a one-sided access");
    SCOPED char *comm = comm_text(job, intent->comm);
    append_words(text, ", %s", comm);
    if (message && thread->overflow.happened && intent->bytes == thread->overflow.buffer_bytes)
        append_words(text, " (too large)");
    else if (message && (intent->match == SERVED || intent->match == MET))
        append_words(text, " (under way)");
    else if (message && intent->match == UNKNOWN && is_examined(job, thread))
        append_words(text, " (perhaps done)");
    append_words(text, "\n");
}

char *waits_text(const struct job_status *job, uint32_t rank, const struct thread_status *thread,
                 bool relative, size_t max_lines)
{
    if (thread->bad_argument.found) {
        SCOPED char *argument = bad_argument_text(&thread->bad_argument);
        return format_text("nothing: MPI refuses %s\n", argument);
    }
    struct buffer text = {0};
    /* What has been served matters only if nothing else is left. */
    uint64_t open = 0, shown = 0;
    ARRAY_EACH (intent, &thread->intents)
        open += intent->match != SERVED;
    uint64_t left = thread->unlisted_intents;
    ARRAY_EACH (intent, &thread->intents) {
        bool to_nobody = intent->peer == PEER_NONE && is_message(intent->kind);
        if (to_nobody || (open && intent->match == SERVED) || (thread->traits & TRAIT_POSTS))
            continue;
        if (shown == max_lines) {
            left++;
            continue;
        }
        append_words(&text, "%s", shown++ && thread->role == ROLE_ANY_REQUEST ? "or " : "");
        append_intent(&text, job, rank, thread, intent, relative);
    }
    if (left)
        append_words(&text, "and %s more request%s\n", format_count((int64_t)left).text,
                     plural(left));
    if (thread->activity == FINALIZING && thread->waits.count) {
        append_words(
            &text, "%s not arrived\n",
            format_ranks(&job->awaited_sets.items[thread->waits.items[0].set].ranks, NAMED_RANGES)
                .text);
    }
    return finish_words(&text);
}
