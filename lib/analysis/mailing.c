/* Gives each end the key that brings it together with its partners. */
#include "analysis/dependencies.h"
#include "analysis/postings.h"
#include "base/hash.h"

/* Every MPI sends this little at once, without a word with the receiver. */
enum { ALWAYS_EAGER_BYTES = 256 };
/* About this many parts of successive collectives go to one worker. */
enum { PARTS_IN_A_ROW = 1 << 16 };

static bool send_can_wait(const struct analysis *analysis, const struct end *end)
{
    unsigned traits = traits_at(analysis, end->posted.at);
    return end->done.id != NO_CALL && !(traits & TRAIT_BUFFERED) &&
           !(traits_at(analysis, end->done.at) & TRAIT_IMMEDIATE) &&
           (end->bytes > ALWAYS_EAGER_BYTES || traits & (TRAIT_SYNCHRONOUS | TRAIT_ANY_MODE));
}

static struct end *mail_on_channel(const struct trace *trace, struct sorted_list *mail,
                                   const struct end *end, uint32_t from, uint32_t to)
{
    struct end *mailed = sorted_push(mail);
    *mailed = *end;
    mailed->key[KEY_ADDRESS] = first_call(trace->ranks.items[to].first_thread) + from;
    mailed->key[KEY_SERIES] = (int64_t)((uint64_t)end->context << 32 | end->tag);
    mailed->away_ns = 0;
    return mailed;
}

static void mail_part(struct wait_inquiry *inquiry, const struct end *end, int64_t number)
{
    const struct trace *trace = inquiry->analysis->trace;
    int64_t series = 2 * (int64_t)end->context + (end->type == END_MEETING);
    uint64_t row = (uint64_t)number * member_count(trace, end->context) / PARTS_IN_A_ROW;
    struct end *mailed = sorted_push(&inquiry->parts);
    *mailed = *end;
    mailed->key[KEY_ADDRESS] = first_call(hash_mix(series, row) % trace->threads.count) + series;
    mailed->key[KEY_SERIES] = number;
}

static void mail_collective(struct postings *postings, const struct end *end)
{
    struct analysis *analysis = postings->inquiry->analysis;
    const struct trace *trace = analysis->trace;
    const struct trace_communicator *communicator =
        &trace->communicators.items[communicator_of_context(trace, end->context)];
    if (trace->reader->group_list.items[communicator->groups[0]].is_self)
        return;
    bool is_new;
    int64_t *count = memo_at(&postings->part_counts, end->context, 0, 0, 0, &is_new);
    mail_part(postings->inquiry, end, (*count)++);
    if (traits_at(analysis, end->posted.at) & TRAIT_NEIGHBOURS)
        mark_partner_unknown(analysis, end->done.id);
}

void mail_end(struct postings *postings, const struct end *end)
{
    struct analysis *analysis = postings->inquiry->analysis;
    struct end *mailed;
    switch ((enum end_type)end->type) {
    case END_SEND:
    case END_SIGNAL:
        mailed = mail_on_channel(analysis->trace, analysis->sends, end, postings->rank, end->peer);
        if (end->type == END_SEND && !send_can_wait(analysis, end))
            mailed->done = (struct call_ref){.id = NO_CALL};
        break;
    case END_RECEIVE:
    case END_PROBE:
    case END_AWAIT:
        mail_on_channel(analysis->trace, analysis->receives, end, end->peer, postings->rank);
        break;
    case END_COLLECTIVE:
        mail_collective(postings, end);
        break;
    case END_MEETING:
        mail_part(postings->inquiry, end, end->key[KEY_SERIES]);
        break;
    case END_LOST:
        analysis->caveats.unpaired++;
        analysis->caveats.unmatched++;
        mark_partner_unknown(analysis, end->done.id);
        break;
    case END_CANCELLED:
        break;
    }
}
