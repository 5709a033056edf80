/* A thread's last few waits and what they were charged to. They tell when two threads last met,
 * and to whom a thread's own waiting is passed on. */
#pragma once

#include "analysis/comparisons.h"

/* A part of a wait, and the number of the suspect that it is charged to. */
struct charge {
    uint32_t suspect;
    int64_t ns;
};

typedef ARRAY(struct charge) charge_list;

/* Leaves one charge for each suspect whose sum is positive, the largest first, in proportion and
 * adding up to `ns`. */
void scale_charges(charge_list *charges, int64_t ns);

enum { KEPT_CHARGES = 4 };

struct past_wait {
    int64_t begin_ns, end_ns;
    call_id cause; /* NO_CALL where old waits were folded into one */
    struct charge charges[KEPT_CHARGES];
};

/* In order of time. */
typedef ARRAY(struct past_wait) wait_history;

/* By thread; NULL on all workers but the first. */
wait_history *histories_new(const struct analysis *analysis);
void histories_free(const struct analysis *analysis, wait_history *histories);

/* `charges` are as scale_charges leaves them. */
void history_add(const struct analysis *analysis, wait_history *histories,
                 const struct blamed_wait *wait, const charge_list *charges);
/* When one last waited for the other, or both for the same call; INT64_MIN if it does not tell. */
int64_t last_meeting_ns(const wait_history *histories, uint32_t thread, uint32_t other,
                        int64_t until_ns);
/* Appends the charges of the waiting between two times, with a sign of 1 or -1. */
void history_charges(const wait_history *history, int64_t from_ns, int64_t to_ns, int sign,
                     charge_list *charges);
