#include "tools/common/output.h"

#include "base/safe_text.h"
#include "report/progress.h"
#include "workers/workers.h"

#include <stdlib.h>

bool close_output(FILE *out, const char *name, struct error *error)
{
    bool failed_before = ferror(out);
    return (fclose(out) == 0 && !failed_before) || fail(error, "cannot write %s: %m", name);
}

int close_stdout(void)
{
    struct error error = {0};
    if (close_output(stdout, "standard output", &error))
        return EXIT_SUCCESS;
    say("%s", error.text);
    return EXIT_FAILURE;
}

void leave_the_word_to_first_worker(void)
{
    if (!is_first_worker())
        exit(EXIT_SUCCESS);
}

void exit_with(const struct error *error)
{
    leave_the_word_to_first_worker();
    progress_clear();
    char *reason = printable_text(error->text);
    say("%s", reason);
    free(reason);
    exit(EXIT_FAILURE);
}
