#include "base/draft.h"

#include "base/files.h"
#include "base/memory.h"

#include <fcntl.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

enum { WRITE_BYTES = 256 * 1024 };

static void check(struct draft *draft, bool succeeded)
{
    if (!succeeded)
        fail(&draft->error, "cannot write %s: %m", draft->path);
}

void draft_begin(struct draft *draft, const char *path)
{
    *draft = (struct draft){.path = copy_text(path), .draft_path = format_text("%s.new", path)};
    draft->fd = open(draft->draft_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    check(draft, draft->fd >= 0);
}

static void flush(struct draft *draft)
{
    struct buffer *pending = &draft->pending;
    if (!failed(&draft->error))
        check(draft, write_at(draft->fd, pending->bytes, pending->size, draft->written_bytes));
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
    check(draft, size >= 0);
    if (size >= 0) {
        draft_append(draft, text, size);
        free(text);
    }
}

bool draft_finish(struct draft *draft, struct error *error)
{
    flush(draft);
    if (draft->fd >= 0) {
        check(draft, close(draft->fd) == 0);
        if (!failed(&draft->error))
            check(draft, rename(draft->draft_path, draft->path) == 0);
        if (failed(&draft->error))
            unlink(draft->draft_path);
    }
    buffer_free(&draft->pending);
    free(draft->path);
    free(draft->draft_path);
    return !failed(&draft->error) || fail(error, "%s", draft->error.text);
}
