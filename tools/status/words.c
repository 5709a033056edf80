/* One thread's state in words. */
#include "base/safe_text.h"
#include "base/units.h"
#include "tools/status/report.h"

#include <stdarg.h>

static PRINTF_LIKE(2) void append(struct buffer *text, const char *format, ...)
{
    struct error piece;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(piece.text, sizeof piece.text, format, arguments);
    va_end(arguments);
    buffer_append(text, piece.text, strlen(piece.text));
}

char *activity_text(const struct rank_status *rank, const struct thread_status *thread)
{
    static const char *const words[] = {[IN_CALL] = "",
                                        [POLLING] = "polling ",
                                        [COMPUTING] = "outside MPI",
                                        [OUTSIDE_BRACKET] = "outside its bracket",
                                        [UNSEEN] = "ring not seen from here",
                                        [FINALIZING] = "",
                                        [STARTING] = "MPI_Init",
                                        [NO_JOURNAL] = "no journal"};
    return format_text("%s%s%s%s",
                       rank->died      ? "died: "
                       : rank->stopped ? "stopped: "
                                       : "",
                       words[thread->activity],
                       thread->activity == COMPUTING && thread->function ? " after " : "",
                       thread->function ? thread->function : "");
}

char *site_text(const struct job_status *job, const struct thread_status *thread)
{
    if (thread->site == NO_INDEX)
        return copy_text("");
    return site_label(job->sites[thread->site].file, job->sites[thread->site].line,
                      job->sites[thread->site].function);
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
        append(text, "any rank");
    else if (peer >= PEER_FOREIGN_BASE)
        append(text, "its rank %d", peer - PEER_FOREIGN_BASE);
    else if (relative)
        append(text, "rank%+d", (int)(ahead > size / 2 ? ahead - size : ahead));
    else
        append(text, "rank %d", peer);
}

static void append_message(struct buffer *text, const struct job_status *job, uint32_t rank,
                           const struct intent *intent, bool relative)
{
    append(text, is_send(intent->kind) ? "send to " : "receive from ");
    append_peer(text, job, rank, intent->peer, relative);
    if (intent->tag == TAG_ANY)
        append(text, ", any tag");
    else if (intent->tag >= 0)
        append(text, ", tag %d", intent->tag);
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
        append(text, "%s%s %s", text->size > before ? ", " : "",
               format_ranks(&job->awaited_sets.items[groups[i].set].ranks, NAMED_RANGES).text,
               groups[i].remark);
    }
    if (text->size == before)
        append(text, intent->match == SERVED ? "all have arrived" : "its members");
    if (root_of(job, intent) >= 0)
        append(text, ", root %d", root_of(job, intent));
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
        append(text, intent->kind == SLOT_IO ? "a transfer" : "a one-sided access");
    SCOPED char *comm = comm_text(job, intent->comm);
    append(text, ", %s", comm);
    if (message && (intent->match == SERVED || intent->match == MET))
        append(text, " (under way)");
    else if (message && intent->match == UNKNOWN && is_examined(job, thread))
        append(text, " (perhaps done)");
    append(text, "\n");
}

char *waits_text(const struct job_status *job, uint32_t rank, const struct thread_status *thread,
                 bool relative, size_t max_lines)
{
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
        append(&text, "%s", shown++ && thread->role == ROLE_ANY_REQUEST ? "or " : "");
        append_intent(&text, job, rank, thread, intent, relative);
    }
    if (left)
        append(&text, "and %s more request%s\n", format_count((int64_t)left).text, plural(left));
    if (thread->activity == FINALIZING && thread->waits.count) {
        append(
            &text, "%s not arrived\n",
            format_ranks(&job->awaited_sets.items[thread->waits.items[0].set].ranks, NAMED_RANGES)
                .text);
    }
    buffer_append(&text, "", 1);
    return text.bytes;
}
