#include "summary/input.h"

#include "hpct/text_source.h"
#include "run/folder.h"
#include "run/operand.h"

bool source_open(struct profile_source *source, char *const *paths, struct error *error)
{
    *source = (struct profile_source){0};
    if (paths[0] && !paths[1] && is_profile_file(paths[0]))
        return profile_source_open(source, paths[0], error);
    if (paths[0] && (paths[1] || operand_kind(paths[0]) != OPERAND_RUN))
        return text_source_open(source, paths, error);
    SCOPED char *path = find_run_file(paths[0], PROFILE_FILE, error);
    return path && profile_source_open(source, path, error);
}
