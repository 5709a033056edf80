/* Writing generations of the node's state. A failure is false, with the cause in errno. */
#pragma once

#include "keeper/clients.h"
#include "keeper/files.h"

struct file_range {
    uint64_t from, to;
};

struct file_ranges {
    ARRAY(struct file_range) list;
};

struct state_writer {
    struct state_root root; /* the caller keeps all but the directory up to date */
    bool loaded, has_unsynced_news;
    /* An earlier keeper's ranks that have ended, and the part of the file that holds them. */
    ARRAY(struct state_entry) inherited;
    uint64_t inherited_bytes;
    /* What the root on the disk may lead to, and what a slow reader may still be reading. */
    struct file_ranges current, previous;
};

/* Starts the state, or takes over that of an earlier keeper together with its living ranks. */
bool state_load(struct state_writer *state, struct keeper_files *files,
                struct clientele *clientele);

/* Writes the batch and the drafts of the `drafted` ranks, which then become their saved images. */
bool state_commit(struct state_writer *state, struct keeper_files *files,
                  struct clientele *clientele, const struct clients *drafted, struct buffer *batch,
                  bool sync);
