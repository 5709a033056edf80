#include "base/draft.h"

#include "base/files.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

enum { WRITE_BYTES = 256 * 1024 };

void draft_check(struct draft *draft, bool succeeded)
{
    if (succeeded || failed(&draft->error))
        return;
    draft->cause = errno;
    fail(&draft->error, "cannot write %s: %m", draft->path);
}

static void begin(struct draft *draft, const char *path, char *draft_path, int flags)
{
    *draft = (struct draft){.path = copy_text(path), .draft_path = draft_path};
    draft->fd = open(draft_path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666);
    draft_check(draft, draft->fd >= 0);
}

void draft_begin(struct draft *draft, const char *path)
{
    begin(draft, path, format_text("%s.new", path), O_TRUNC);
}

void draft_begin_private(struct draft *draft, const char *path)
{
    begin(draft, path, format_text("%s.%ld.part", path, (long)getpid()), O_EXCL);
}

static void flush(struct draft *draft)
{
    struct buffer *pending = &draft->pending;
    if (!failed(&draft->error))
        draft_check(draft,
                    write_at(draft->fd, pending->bytes, pending->size, draft->written_bytes));
    draft->written_bytes += pending->size;
    pending->size = 0;
}

void draft_append(struct draft *draft, const void *bytes, size_t size)
{
    buffer_append(&draft->pending, bytes, size);
    if (draft->pending.size >= WRITE_BYTES)
        flush(draft);
}

void draft_print(struct draft *draft, const char *format, ...)
{
    char *text = NULL;
    int size = -1;
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (plain) {
        locale_t previous = uselocale(plain);
        va_list arguments;
        va_start(arguments, format);
        size = vasprintf(&text, format, arguments);
        va_end(arguments);
        uselocale(previous);
        freelocale(plain);
    }
    draft_check(draft, size >= 0);
    if (size >= 0) {
        draft_append(draft, text, size);
        free(text);
    }
}

bool draft_finish(struct draft *draft, struct error *error)
{
    flush(draft);
    if (draft->fd >= 0) {
        draft_check(draft, close(draft->fd) == 0);
        if (!failed(&draft->error))
            draft_check(draft, rename(draft->draft_path, draft->path) == 0);
        if (failed(&draft->error))
            unlink(draft->draft_path);
    }
    buffer_free(&draft->pending);
    free(draft->path);
    free(draft->draft_path);
    if (!failed(&draft->error))
        return true;
    if (error)
        fail(error, "%s", draft->error.text);
    errno = draft->cause;
    return false;
}
