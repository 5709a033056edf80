/* What pairing tells a call: that it may have waited for another, or that a partner is unknown. */
#pragma once

#include "analysis/ends.h"

/* A standard send that may have been eager, which is known only once all messages are paired. */
struct send_size {
    uint16_t bytes; /* 0 for any other call */
    uint16_t is_local;
};

struct dependency {
    call_id waiter;
    struct call_ref cause;
    uint32_t kind; /* WAIT_UNCLASSIFIED has no cause */
    struct send_size size;
};

/* Mails it, whatever the waiter's times. */
void add_dependency(struct wait_inquiry *inquiry, struct dependency dependency);

/* The call may be NO_CALL. */
static inline void note_unknown_partner(struct wait_inquiry *inquiry, call_id call)
{
    if (call != NO_CALL)
        add_dependency(inquiry, (struct dependency){call, .kind = WAIT_UNCLASSIFIED});
}

/* A call that ended before its partner began did not wait for it, unless the clocks' error explains
 * the difference and that is small beside the call. */
bool lasted_until(const struct analysis *analysis, const struct call_ref *waiter,
                  const struct call_ref *cause);

/* `waiter` may have been held up until `cause` began. If `is_certain`, it cannot have ended before
 * that. WAIT_NONE gives such an order without any wait. */
void note_dependency(struct wait_inquiry *inquiry, enum wait_kind kind,
                     const struct call_ref *waiter, const struct call_ref *cause, bool is_certain);

static inline bool is_eager(const struct wait_inquiry *inquiry, call_id send, struct send_size size)
{
    return size.bytes &&
           size.bytes <=
               inquiry->eager_limits[rank_of_call(inquiry->analysis, send)][size.is_local];
}

/* From here on they are for those who look into a dependency. */

void survey_clocks(struct wait_inquiry *inquiry, const struct call_ref *waiter,
                   const struct call_ref *cause, bool is_message);

/* The awaiting side of a handshake on a window. */
void note_handshake(struct wait_inquiry *inquiry, const struct end *signal,
                    const struct end *await);
struct sorted_list candidate_mail(const struct analysis *analysis);

void note_partner(struct wait_inquiry *inquiry, enum wait_kind kind, const struct call_ref *waiter,
                  const struct end *partner, struct send_size size);
/* It may change their order. */
void note_members(struct wait_inquiry *inquiry, enum wait_kind kind, struct end *parts,
                  size_t count);
struct sorted_list partner_mail(const struct analysis *analysis);

/* The parts of one meeting that are in the archive. Returns false as line_up_collectives does. */
bool line_up_meeting(struct wait_inquiry *inquiry, struct end *parts, size_t count);
size_t member_count(const struct trace *trace, uint32_t context);
