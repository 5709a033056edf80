/* Decides whether a loop of polls that ended in success was waiting, or working between them. */
#pragma once

#include "analysis/ends.h"

struct polling_loop {
    uint64_t polls;           /* that failed */
    int64_t ns;               /* from the first of them to the end of the last */
    int64_t inside_ns;        /* in them */
    int64_t idle_ns, work_ns; /* in long pauses, as far as the archive tells */
    int64_t last_pause_ns;    /* before the poll that succeeded */
};

struct polling_verdict {
    int64_t waiting_ns;   /* 0 if it did not wait */
    int64_t asleep_ns;    /* the part of waiting_ns that it spent off the CPU */
    bool spins;           /* it waited for no better reason than that it did little else */
    bool may_have_waited; /* inside its polls */
    int64_t work_or_sleep_ns;
};

struct polling_verdict judge_polling(const struct polling_loop *loop, int64_t poll_gap_ns);

/* A loop that does a few nanoseconds of work after each poll looks like one that spins. But it also
 * ends when its work does, and a loop that waits ends only in success. So if the program often
 * gives up the loops of a call site, even those that succeed are not taken to be waiting. */
void count_loop(struct wait_inquiry *inquiry, struct call_site at, bool was_given_up);
void doubt_spins(struct wait_inquiry *inquiry);
