/* A node's log and state: their names, and finding a rank in them. */
#pragma once

#include "base/array.h"
#include "base/buffer.h"
#include "journal/format/node_layout.h"

enum node_file { NODE_LOG, NODE_STATE, NODE_FILES };

/* The caller frees these two. */
char *own_node_name(void);
char *node_path(const char *folder, const char *node, enum node_file file);

/* Opens a file that another node may be writing, with its present size. -1 with errno. */
int open_afresh(const char *path);

/* One generation of a state. */
struct node_state {
    char *path;
    int fd;
    struct state_root root; /* zeros if the keeper has not written one yet */
    ARRAY(struct state_entry) entries;
};

/* The caller always closes it. */
bool node_state_open(struct node_state *state, const char *folder, const char *node,
                     struct error *error);
void node_state_close(struct node_state *state);
/* NULL if it has none for the rank. */
const struct state_entry *node_state_entry(const struct node_state *state, uint32_t rank);

/* Appends a piece's bytes, and PACKING_SLACK zeros that the buffer's size does not count. While the
 * keeper runs, this fails for a piece that was replaced two saves ago. */
bool piece_read(int fd, const char *path, const struct state_piece *piece, struct buffer *bytes,
                struct error *error);

/* Sleeps before another try at a state that may have changed under its reader, or that a cache has
 * not caught up with. False if `tries` were enough. */
bool pause_before_retry(int tries);

struct rank_home {
    uint32_t rank, node;
};

/* Which node has which rank. */
struct node_list {
    char *folder;
    ARRAY(char *) nodes;
    ARRAY(struct rank_home) homes; /* by rank */
    struct error refusal;          /* of the folder */
    struct error damage;           /* of a state, whose ranks are then unknown */
};

/* The list is kept for the next call, since each rank is looked up in it. Not for threads. */
const struct node_list *list_nodes(const char *folder, bool afresh);
/* NULL if no readable state has the rank. */
const char *node_of_rank(const struct node_list *list, uint32_t rank);
