#include "base/installation.h"
#include "tools/summary/open_part.h"

#include <unistd.h>

bool open_part(struct profile_source *source, const char *operand, const struct run_part *part,
               char **argv, struct error *error)
{
    (void)operand, (void)part;
    *source = (struct profile_source){0};
    SCOPED char *program = installed_program("mpitrace-summary-part");
    execv(program, argv);
    return fail(error, "cannot run %s: %m", program);
}
