/* Joins each of a rank's operations with its completion, and mails it to the worker that pairs it.
 */
#pragma once

#include "analysis/ends.h"

/* A prime, since some tracers' ids of requests are addresses. */
enum { REQUEST_SLOTS = 1021 };

struct request_slot {
    uint64_t id;
    bool is_taken;
    struct end end;
};

/* The two kinds of end whose order counts. */
enum { OF_MESSAGES, OF_COLLECTIVES, ORDERED_KINDS };

struct postings {
    struct wait_inquiry *inquiry;
    uint32_t rank;
    bool has_threads; /* so the order is known only when all of them have been read */
    int64_t next_order;
    struct request_slot *slots; /* open requests, by id */
    size_t taken_slots;
    struct sorted_list halves; /* of requests that found no slot, or another thread's */
    bool defers[ORDERED_KINDS];
    struct sorted_list deferred; /* until the rank's end, when they can be put in order */
    struct memo part_counts;     /* by context */
    struct map locks;            /* that are held */
    struct map transfers;        /* from an open request on a file to its part in a meeting */
    bool posts_transfer;         /* the current call; then this is its request */
    uint64_t transfer[2];
};

struct postings postings_start(struct wait_inquiry *inquiry);
void postings_free(struct postings *postings);
void postings_begin_rank(struct postings *postings, uint32_t rank);
void postings_end_rank(struct postings *postings);

/* In these, `call` is a blank end whose two calls are the one that has just ended. */
void postings_add_record(struct postings *postings, const struct record *record,
                         const struct end *call);
/* `found` has the message's communicator, peer and tag, or TRACE_NONE. */
void postings_add_probe(struct postings *postings, const struct span *found,
                        const struct end *call);
void postings_add_meeting(struct postings *postings, const struct span *span,
                          const struct end *call);

/* Takes an end whose order is final. */
void mail_end(struct postings *postings, const struct end *end);
