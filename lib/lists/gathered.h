/* Reads all workers' sorted lists as one, on the first worker. The records pass through it a batch
 * at a time, so it never holds the whole. */
#pragma once

#include "lists/sorted.h"

struct gathering;

/* All workers call it. On the others it returns only when the first has ended the gathering, which
 * for them is then empty. Meanwhile the first may take part in no other round. */
struct gathering *gathering_begin(struct sorted_list *list, const char *activity);
/* NULL at the end. The address holds until the gathering advances. */
const void *gathering_first(const struct gathering *gathering);
void gathering_advance(struct gathering *gathering);
/* It need not have been read to its end. */
void gathering_end(struct gathering *gathering);

/* NOLINTBEGIN(bugprone-macro-parentheses): `record` is being declared */
/* A loop over all workers' records, which runs on the first. `break` may leave it. */
#define GATHERED_EACH(type, record, list, activity)                                                \
    for (struct gathering *gathering_ = gathering_begin(list, activity); gathering_;               \
         gathering_end(gathering_), gathering_ = NULL)                                             \
        for (const type *record; (record = gathering_first(gathering_));                           \
             gathering_advance(gathering_))
/* NOLINTEND(bugprone-macro-parentheses) */
