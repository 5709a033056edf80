#include "tools/summary/open_part.h"
#include "tools/trace/archive_source.h"

bool open_part(struct profile_source *source, const char *operand, const struct run_part *part,
               char **argv, struct error *error)
{
    (void)argv;
    return archive_source_open(source, operand, part, error);
}
