/* Folds slots into the figures of a profile. */
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "journal/format/decoder.h"
#include "profile/profile.h"

/* Beside enum profile_row_kind. */
enum {
    ROW_PEER = 100,  /* messages sent; the site is the peer */
    ROW_NESTED,      /* time of calls that were made inside other calls */
    ROW_OPEN_AT_END, /* a region that lasts as long as MPI_Finalize, beyond the recording */
    ROW_FILE         /* the site is the file's number, and the function is an enum file_operation */
};

/* A TALLY slot holds this as `head` and `a`, and the calls as `b`. Its FIGURES are bytes, ticks.
 * EXTREMES follow those, unless it is one call that took all the ticks. */
struct tally_key {
    uint64_t head, details;
};

/* A receive moves from no size to its own when it completes, so a part may be negative. */
struct tally {
    uint64_t calls, bytes, ticks;
    struct extremes extremes;
};

struct tallies {
    struct map map;
    struct tally_entry *recent[128][2]; /* to spare most lookups */
    struct repeat *repeats;             /* only once many slots are folded at a time */
};

#define NO_TALLIES                                                                                 \
    {                                                                                              \
        .map = MAP_OF(struct tally_key, struct tally)                                              \
    }

struct slots {
    ARRAY(struct slot) list;
};

static inline void slots_add(struct slots *slots, struct slot slot)
{
    *ARRAY_PUSH(&slots->list) = slot;
}

/* What the slots hold is then undefined. */
static inline void slots_resize(struct slots *slots, size_t count)
{
    if (!slots->list.items || count > slots->list.capacity) {
        slots->list.items = reallocate(slots->list.items, count, sizeof(struct slot));
        slots->list.capacity = count;
    }
    slots->list.count = count;
}

static inline uint64_t tally_details(unsigned row_kind, unsigned region, unsigned bin,
                                     bool throttled)
{
    return region | bin << 16 | row_kind << 24 | (uint64_t)throttled << 32;
}

static inline unsigned tally_row_kind(uint64_t details)
{
    return details >> 24 & 0xff;
}

static inline struct slot extremes_slot(enum scope scope, struct extremes extremes)
{
    return plain_slot(SLOT_EXTREMES, scope, 0, extremes.shortest, extremes.longest);
}

/* Whether the slot stands for calls that were summed and are no longer there one by one. */
static inline bool slot_sums_calls(const struct slot *slot)
{
    return slot_kind(slot) == SLOT_TALLY && tally_row_kind(slot->a) == ROW_CALL;
}

/* The row has the journal's own function and region numbers, and ticks in place of ns. */
struct profile_row tally_row(const struct tallies *tallies, size_t number, uint64_t *site,
                             bool *provisional);

void tallies_fold(struct tallies *tallies, const struct slot *slots, const struct slot *end);
/* The same, up to the first slot that counts elsewhere than in the profile, which it returns. */
const struct slot *tallies_fold_untraced(struct tallies *tallies, const struct slot *slot,
                                         const struct slot *end);
/* Frees what only speeds up folding. */
void tallies_rest(struct tallies *tallies);
/* Appends slots that fold back to the same figures. */
void tallies_encode(const struct tallies *tallies, struct slots *encoded);
void tallies_free(struct tallies *tallies);
