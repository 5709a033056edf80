/* The ranks that a keeper serves, as all of its threads see them. */
#pragma once

#include "base/array.h"
#include "journal/shared/mailbox.h"

#include <pthread.h>

/* A rank in one generation of the state. */
struct rank_image {
    struct state_entry entry;
    ARRAY(struct state_piece) pieces;
    uint64_t definitions_version, definitions_bytes; /* of the mirror, when the rings were read */
};

struct client_end {
    bool seen;
    struct node_time time;
    int wait_status;
};

/* It is never freed, since the state lists it to the end. */
struct client {
    struct process_id process;
    int mailbox_id;
    struct mailbox *mailbox;

    /* Under the lock. */
    struct shared_area areas[MAX_AREAS];
    struct client_end end;
    bool done; /* all is saved, and its areas are let go */
    struct buffer latest_samples;

    bool is_watched; /* until the watching thread clears it */

    int pidfd; /* the receiving thread's; -1 if there is none */

    /* The saving thread's. */
    struct rank_image saved, draft;
    struct rank_receipt next_receipt;
    uint32_t save_requests; /* as the latest save found them */
};

struct clients {
    ARRAY(struct client *) list;
};

struct clientele {
    pthread_mutex_t lock;
    struct clients all;
    int64_t cancelled_wall_ns;
    bool suspended;
    struct keeper_board *board;
    struct keeper_address address;
    int64_t give_up_ns;
    uint32_t unwatched_count; /* a counter to wait for */
};

struct node_time node_time_now(void);

/* Adds the rank unless it is known. False with the cause in errno. */
bool clientele_admit(struct clientele *clientele, struct process_id process, int mailbox_id);
/* Attaches the areas that the ranks have made since. */
void clientele_attach_areas(struct clientele *clientele);
/* Replaces the list with those that are not done. */
void clientele_list_active(struct clientele *clientele, struct clients *active);
/* Ends the process once all ranks are done, or have been gone for too long. */
void clientele_exit_if_idle(struct clientele *clientele);

/* NULL unless the rank has that many bytes there. They stay until client_let_go. */
const void *client_memory(struct clientele *clientele, struct client *client,
                          struct shared_place place, uint64_t size);
struct client_end client_end(struct clientele *clientele, const struct client *client);
void client_let_go(struct clientele *clientele, struct client *client);
