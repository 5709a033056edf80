#include "run/folder.h"

#include "base/memory.h"
#include "journal/store/folder.h"

#include <sys/stat.h>

bool folder_has(const char *folder, const char *name)
{
    SCOPED char *path = format_text("%s/%s", folder, name);
    struct stat status;
    return lstat(path, &status) == 0;
}

bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

enum run_state run_state(const char *folder, struct error *error)
{
    if (journal_folder_exists(folder))
        return RUN_UNFINISHED;
    if (folder_has(folder, ARCHIVE_ANCHOR))
        return RUN_FINISHED;
    fail(error, "%s holds neither a journal nor an archive", folder);
    return RUN_MISSING;
}
