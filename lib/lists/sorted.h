/* Any number of records in bounded memory, added in any order and read in that of their keys.
 * Records with equal keys come in no fixed order.
 *
 * A list with addresses is *mail*: each worker adds records, and after the delivery each has those
 * whose key begins with a word in its own range. */
#pragma once

#include "lists/blocks.h"
#include "sorting/merge.h"

enum { MAX_KEY_WORDS = 6 };

/* Blocks whose records are in order. */
struct stored_run {
    struct block_place first;
    uint64_t end;
    uint32_t worker;
};

struct sorted_list {
    struct record_shape shape;
    const int64_t *addresses; /* where each worker's range ends, or NULL */
    char *unsorted;
    size_t unsorted_count, unsorted_room;
    struct scratch_space space;
    ARRAY(struct stored_run) runs;
    int64_t last_key[MAX_KEY_WORDS]; /* of the last run that this worker has stored */
};

#define MAIL_OF(type, key_words, range_ends)                                                       \
    ((struct sorted_list){.shape = {sizeof(type), key_words}, .addresses = (range_ends)})
#define SORTED_LIST_OF(type, key_words) MAIL_OF(type, key_words, NULL)

void sorted_make_room(struct sorted_list *list);

/* Adds a record for the caller to fill in. The address holds until the next use of the list. */
static inline void *sorted_push(struct sorted_list *list)
{
    if (list->unsorted_count == list->unsorted_room)
        sorted_make_room(list);
    return list->unsorted + list->unsorted_count++ * list->shape.size;
}

/* All workers call it. It takes one round. */
void sorted_deliver(struct sorted_list *mail);
/* Leaves an empty list that can be used again. */
void sorted_free(struct sorted_list *list);

/* Nothing may be added to a list once it has been delivered or read. It may be read several times.
 */
struct sorted_reader {
    struct merge merge;
    struct sorted_list *list;
    struct stored_run *runs; /* what is left of each */
    char *blocks;
    const char *activity; /* if set, it is shown with the progress */
    uint64_t read_bytes, total_bytes;
};

struct sorted_reader *sorted_open(struct sorted_list *list, const char *activity);
void sorted_close(struct sorted_reader *reader);

/* NULL at the end. The address holds until the reader advances. */
static inline const void *sorted_first(const struct sorted_reader *reader)
{
    return merge_first(&reader->merge);
}

static inline void sorted_advance(struct sorted_reader *reader)
{
    merge_advance(&reader->merge);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `record` is being declared */
/* A loop over a whole list. It must not be left early. */
#define SORTED_EACH(type, record, list, activity)                                                  \
    for (struct sorted_reader *reader_ = sorted_open(list, activity); reader_;                     \
         sorted_close(reader_), reader_ = NULL)                                                    \
        for (const type *record; (record = sorted_first(reader_)); sorted_advance(reader_))
/* NOLINTEND(bugprone-macro-parentheses) */
