/* Whole reads and writes. Each returns false with the cause in errno. */
#pragma once

#include "base/buffer.h"
#include "base/names.h"

#include <sys/types.h>

bool write_at(int fd, const void *bytes, size_t size, off_t offset);
/* Fails with ENODATA if the file ends early. */
bool read_at(int fd, void *bytes, size_t size, off_t offset);
/* These two append the file's contents to the buffer. */
bool read_open_file(int fd, struct buffer *contents);
bool read_file(const char *path, struct buffer *contents);
/* Empty if it cannot be read. The caller frees it. */
char *read_text(const char *path);
/* Writes a draft (see draft.h) in one step. */
bool replace_file(const char *path, const void *bytes, size_t size);
/* Leaves -1 in its stead. */
void close_if_open(int *fd);
bool make_folders(const char *path);
/* Does not follow links. A path that does not exist counts as removed. */
bool remove_tree(const char *path);
/* Adds the names of the folder's entries, without "." and "..". */
bool list_folder(const char *path, struct names *entries);

/* Waits until a file, or a folder's list of entries, is on stable storage. Where the file system
 * offers no such wait, it succeeds. */
bool sync_path(const char *path);
/* Has the disk begin on a file, without waiting. */
bool begin_to_sync_path(const char *path);

static inline bool has_prefix(const char *name, const char *prefix)
{
    return !strncmp(name, prefix, strlen(prefix));
}
