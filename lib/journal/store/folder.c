#include "journal/store/folder.h"

#include "base/files.h"
#include "base/memory.h"
#include "journal/store/node.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define LIVE_FOLDER "%s/journal"
#define RETIRED_FOLDER "%s/.spent-journal"

char *journal_folder_in(const char *run_folder)
{
    return format_text(LIVE_FOLDER, run_folder);
}

bool journal_folder_exists(const char *run_folder)
{
    SCOPED char *folder = journal_folder_in(run_folder);
    return access(folder, F_OK) == 0;
}

bool journal_folder_make(const char *run_folder)
{
    SCOPED char *folder = journal_folder_in(run_folder);
    return mkdir(folder, 0777) == 0;
}

/* A change cannot be answered from a cache. */
bool journal_folder_refresh(const char *run_folder)
{
    SCOPED char *folder = journal_folder_in(run_folder);
    return utimensat(AT_FDCWD, folder, NULL, 0) == 0 || (errno != ENOENT && errno != ESTALE);
}

bool journal_folder_retire(const char *run_folder)
{
    SCOPED char *folder = journal_folder_in(run_folder),
                *retired = format_text(RETIRED_FOLDER, run_folder);
    return rename(folder, retired) == 0 || errno == ENOENT;
}

void journal_remove_retired_node(const char *run_folder, const char *node)
{
    SCOPED char *retired = format_text(RETIRED_FOLDER, run_folder);
    for (enum node_file file = 0; file < NODE_FILES; file++) {
        SCOPED char *path = node_path(retired, node, file);
        remove(path);
    }
}

void journal_remove_retired_folder(const char *run_folder)
{
    SCOPED char *retired = format_text(RETIRED_FOLDER, run_folder);
    remove_tree(retired);
}

bool journal_claim_first_word(const char *folder, const char *topic)
{
    SCOPED char *path = format_text("%s/%s", folder, topic);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd >= 0)
        close(fd);
    return fd >= 0;
}
