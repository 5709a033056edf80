#include "journal/format/layout.h"

#include <string.h>

bool check_mark(const struct file_mark *found, struct file_mark wanted, const char *path,
                struct error *error)
{
    if (memcmp(found->magic, wanted.magic, sizeof wanted.magic) != 0 || !found->version)
        return fail(error, "%s is not a file of an mpitrace journal", path);
    if (found->version > wanted.version)
        return fail(error,
                    "%s has journal version %u and needs a newer mpitrace; this one reads %u", path,
                    found->version, wanted.version);
    return true;
}
