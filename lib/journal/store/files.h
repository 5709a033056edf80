/* The files of one rank's journal, for its writer and its reader. Only this folder knows their
 * names. A failure is false, NULL or -1, with the cause in errno. */
#pragma once

#include "base/draft.h"
#include "journal/format/layout.h"

#include <sys/types.h>

enum journal_file_kind {
    FILE_DEFINITIONS,
    FILE_EARLY_DEFINITIONS, /* until MPI_Init has written them */
    FILE_SPOOL,
    FILE_RESIDUE,
    FILE_RING,
    FILE_RING_COPY
};

struct journal_file {
    const char *folder;
    enum journal_file_kind kind;
    uint32_t rank;
    uint32_t index; /* of the ring, or which of the two residues */
};

/* For messages. The caller frees it. */
char *store_path(struct journal_file file);
/* Whether a name in the folder is that of a rank's definitions, and whose. */
bool store_names_definitions(const char *name, uint32_t *rank);

/* A device counts as empty. */
off_t store_size(struct journal_file file);
/* These two never block, whatever lies under the name. */
int store_open_to_read(struct journal_file file);
bool store_read(struct journal_file file, struct buffer *bytes);

/* Keeps what the file holds. A residue is created if it is missing. */
int store_open_to_write(struct journal_file file);
/* A new file that holds just the mark. A spool's descriptor holds the lock for journal_is_alive. */
int store_create(struct journal_file file, struct file_mark mark);
void *store_create_mapped(struct journal_file file, size_t size);
bool store_rename(struct journal_file from, struct journal_file to);
bool store_remove(struct journal_file file);

/* Leaves -1 in its stead. */
void close_if_open(int *fd);

/* Readers see the old file until the caller's draft_finish. */
void store_begin_draft(struct journal_file file, struct draft *draft);
