/* What differs between the versions of the journal, for the files of this folder alone. */
#pragma once

#include "journal/read/reader.h"

struct journal_version {
    bool (*list)(const char *folder, struct journal_ranks *ranks, struct error *error);
    bool (*exists)(const char *folder, uint32_t rank);
    bool (*is_starting)(const char *folder, uint32_t rank);
    struct rank_life (*life)(const char *folder, uint32_t rank);
    /* Returns NULL with the reason in *error. */
    struct journal *(*open)(const char *folder, uint32_t rank, bool whole, struct error *error);
    /* Appends the next ring, which may be RING_UNSEEN. */
    bool (*add_ring)(struct journal *journal, struct error *error);
    /* Gives the slots from a position to ring_run_end, or none if a live writer was faster. */
    bool (*load_slots)(struct journal *journal, const struct ring_view *ring, uint64_t from,
                       struct slots *slots, struct error *error);
};

extern const struct journal_version version1, version2;

const struct journal_version *version_in(const char *folder);

/* The steps of opening that both versions take. */
bool journal_have_rings(struct journal *journal, uint64_t count, struct error *error);
/* Takes over the bytes. */
bool journal_take_definitions(struct journal *journal, struct buffer bytes, struct error *error);
/* Sets spool_bytes to where the whole blocks end. */
bool journal_scan_spool(struct journal *journal, struct error *error);
/* Adds a block's slots to the residue. */
bool journal_take_residue(struct journal *journal, const struct slots *slots, size_t ring_count,
                          struct error *error);
/* The residue's last slot, if it has forgotten any channels; else NULL. */
const struct slot *journal_forgotten_slot(const struct journal *journal);
/* Nothing leaves a ring before it was in it. */
bool journal_check_heads(const struct journal *journal, struct error *error);

struct node_state;
/* The rule of life.h, for a rank in a state that has been read. */
struct rank_life life_in_state(const struct node_state *state, const struct state_entry *entry);
/* Opens the state that has the rank. If that has just ended on this node, it waits for the save.
 * Returns NULL with the reason in *error. The caller always closes the state. */
const struct state_entry *open_state_of(struct node_state *state, const char *folder, uint32_t rank,
                                        struct error *error);
