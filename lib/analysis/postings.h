/* Puts one rank's operations in the order posted, each joined with its completion, and hands them
 * to the matcher. */
#pragma once

#include "analysis/matcher.h"
#include "trace/events.h"

enum { REQUEST_SLOTS = 64 };

/* An open request, and its position among all the rank's ends, counted from 1. */
struct request_slot {
    uint64_t id;
    size_t position;
};

struct postings {
    struct matcher *matcher;
    uint32_t rank;
    bool has_threads; /* so the order is known only when all of them have been read */
    ARRAY(struct end) ends;
    size_t handed_in, next_flush;
    struct request_slot slots[REQUEST_SLOTS]; /* by id: much quicker than a map */
    struct map requests;                      /* those whose slot was taken */
    struct map early; /* completions of requests that a thread not yet read has posted */
    struct map locks; /* that are held */
};

struct postings postings_start(struct matcher *matcher, uint32_t rank);
void postings_add_record(struct postings *postings, const struct record *record, uint32_t call);
/* `found` has the message's communicator, peer and tag, or TRACE_NONE. */
void postings_add_probe(struct postings *postings, const struct span *found, uint32_t call);
/* Hands in the rest, and frees the postings. */
void postings_finish(struct postings *postings);
