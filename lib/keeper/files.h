/* The keeper's hold on its node's log and state. A failure is false, with the cause in errno. */
#pragma once

#include "journal/shared/mailbox.h"
#include "journal/store/node.h"

struct keeper_files {
    const char *folder, *node;
    struct keeper_board *board;
    int fds[NODE_FILES]; /* -1 while they are closed */
    bool unsynced[NODE_FILES];
    bool exist; /* they have been open before, so they are never made anew */
    bool local;
    uint64_t reserved_bytes;
    int64_t step_begin_ns, slow_step_ns; /* the latter is the longest of late */
};

bool files_open(struct keeper_files *files);
void files_close(struct keeper_files *files);
uint64_t files_size(struct keeper_files *files, enum node_file file);

/* The board shows how long each of these three takes. */
bool files_write(struct keeper_files *files, enum node_file file, const void *bytes, size_t size,
                 uint64_t offset);
bool files_sync(struct keeper_files *files, enum node_file file);
void files_measure_room(struct keeper_files *files);

/* So that a disk that others fill later still takes the state. Not every file system can. */
void files_reserve(struct keeper_files *files, uint64_t state_bytes);

/* For a rank that leaves without MPI_Finalize. Only the job's first one tells the user. */
enum departure_order files_claim_departure(struct keeper_files *files);

/* Makes the folder and the files anew if they were deleted, from what is still open. */
bool files_restore(struct keeper_files *files);
