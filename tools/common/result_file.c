#include "tools/common/result_file.h"

#include "base/memory.h"
#include "tools/common/output.h"

#include <errno.h>
#include <fnmatch.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *name_after_run(const char *anchor_path, const char *suffix)
{
    SCOPED char *path = realpath(anchor_path, NULL);
    char *end = path ? strrchr(path, '/') : NULL;
    if (end)
        *end = '\0';
    return format_text("%s%s", end && end > path ? strrchr(path, '/') + 1 : "trace", suffix);
}

static bool has_signature(const char *path, const char *signature)
{
    enum { LONGEST_FIRST_LINE = 1 << 20 };
    FILE *in = fopen(path, "re");
    if (!in)
        return false;
    SCOPED char *start = allocate(LONGEST_FIRST_LINE + 1, 1);
    start[fread(start, 1, LONGEST_FIRST_LINE, in)] = '\0';
    fclose(in);
    if (*signature != '*')
        return !strncmp(start, signature, strlen(signature));
    *strchrnul(start, '\n') = '\0';
    return !fnmatch(signature, start, FNM_EXTMATCH);
}

static char *volatile open_draft;

static void remove_draft(void)
{
    if (open_draft)
        unlink(open_draft);
}

static void remove_draft_and_end(int signal_number)
{
    remove_draft();
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static FILE *create_draft(struct draft *draft, const char *path)
{
    static const int endings[] = {SIGHUP, SIGINT, SIGTERM};
    draft_begin_private(draft, path);
    if (draft->fd < 0) {
        errno = draft->cause;
        return NULL;
    }
    open_draft = draft->draft_path;
    atexit(remove_draft);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (signal(endings[i], remove_draft_and_end) == SIG_IGN)
            signal(endings[i], SIG_IGN);
    return fdopen(dup(draft->fd), "w");
}

static bool finish_draft(struct result_file *file, struct error *error)
{
    open_draft = NULL;
    if (file->draft.path) {
        draft_check(&file->draft, !failed(error));
        if (!draft_finish(&file->draft, NULL))
            fail(error, "cannot write %s: %m", file->name);
    }
    return !failed(error);
}

bool result_file_open(struct result_file *file, const char *name, const char *signature,
                      struct error *error)
{
    if (strcmp(name, "-") == 0) {
        *file = (struct result_file){.out = stdout, .name = "standard output"};
        return true;
    }
    *file = (struct result_file){.name = name};
    struct stat status;
    bool exists = stat(name, &status) == 0;
    if (exists && !S_ISREG(status.st_mode)) {
        file->out = fopen(name, "we");
    } else if (exists && status.st_size > 0 && !has_signature(name, signature)) {
        return fail(error, "%s holds something else, and is left alone; name another file with -o",
                    name);
    } else {
        SCOPED char *path = exists ? realpath(name, NULL) : copy_text(name);
        file->out = path ? create_draft(&file->draft, path) : NULL;
        if (file->out && exists)
            fchmod(file->draft.fd, status.st_mode & ACCESSPERMS);
    }
    if (file->out)
        return true;
    fail(error, "cannot write %s: %m", name);
    return finish_draft(file, error);
}

bool result_file_close(struct result_file *file, struct error *error)
{
    close_output(file->out, file->name, error);
    return finish_draft(file, error);
}
