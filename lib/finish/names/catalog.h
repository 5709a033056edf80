/* Unifies what ranks refer to. Entries merge on their way up a tree, rank 0 answers each, and the
 * answers go down the same tree, so a rank only ever holds the entries of its own subtree. */
#pragma once

#include "base/rank_list.h"
#include "finish/names/member_counts.h"
#include "finish/state.h"

#define NO_REFERENCE UINT32_MAX

/* A key starts with its kind. What follows, and the value:
 *   function      name, role                     enum use
 *   site          see sites/site_key.h           enum use
 *   region/marker name                           enum use
 *   comm          name                           struct comm_value
 *   node          clock identity                 struct node_value
 *   note          text                           struct note_value
 *   job           nothing                        the lowest rank's; see references.c */
enum entry_kind {
    ENTRY_FUNCTION,
    ENTRY_SITE,
    ENTRY_REGION,
    ENTRY_MARKER,
    ENTRY_COMM,
    ENTRY_NODE,
    ENTRY_NOTE,
    ENTRY_JOB
};

struct comm_value {
    uint64_t holders; /* members that have it in their trace */
    rank_list collectives;
    struct member_counts counts;
    uint64_t precedence;      /* the lowest one's definition is kept */
    struct cursor definition; /* a record of define_comm */
};

void comm_value_encode(const struct comm_value *value, struct buffer *encoded);
struct comm_value comm_value_decode(struct cursor cursor);

struct node_value {
    uint64_t lowest_rank;
    struct clock_readings clock;
    uint64_t has_events, first_ticks, last_ticks;
};

struct note_value {
    uint64_t lowest_rank, ranks;
};

struct catalog_entry {
    struct buffer value, answer;
};

struct catalog_child {
    uint32_t rank;
    ARRAY(uint32_t) entries;
};

/* All zeros is an empty one. */
struct catalog {
    struct names keys;
    ARRAY(struct catalog_entry) entries;
    ARRAY(struct catalog_child) children;
};

/* Returns the entry's index, which stays. */
uint32_t catalog_add(struct catalog *catalog, struct cursor key, struct cursor value);
void catalog_free(struct catalog *catalog);

static inline enum entry_kind catalog_kind(const struct catalog *catalog, uint32_t index)
{
    return (enum entry_kind)names_text(&catalog->keys, index)[0];
}

/* What follows the kind. */
static inline struct cursor catalog_key(const struct catalog *catalog, uint32_t index)
{
    struct cursor key = names_cursor(&catalog->keys, index);
    return cursor_on(key.next + 1, key.left - 1);
}

/* One level of the tree each. */
void send_entries_up(struct finishing_rank *rank);
void receive_entries(struct finishing_rank *rank, uint32_t from, struct cursor *message);
void send_answers_down(struct finishing_rank *rank);
void receive_answers(struct finishing_rank *rank, uint32_t from, struct cursor *message);
