/* Paths of files that need not exist on this machine. The caller frees the results. */
#pragma once

#include <stdbool.h>

/* `path` as seen from `folder`, which may be "", without "." and inner ".." components. */
char *join_paths(const char *folder, const char *path);
/* The folder that really holds a file, if its path is a symbolic link. */
char *real_folder_of(const char *path);
/* Whether a path that a user typed is `path` or its last components. */
bool path_ends_with(const char *path, const char *typed);
