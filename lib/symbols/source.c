#include "symbols/source.h"

#include "base/files.h"

#include <strings.h>
#include <sys/stat.h>

struct source_call *source_add_call(struct source *source, const char *name, size_t name_size,
                                    uint32_t line)
{
    struct source_call *call = ARRAY_PUSH(&source->calls);
    call->name = format_text("%.*s", (int)name_size, name);
    call->context = source->context;
    call->line = call->last_line = line;
    call->is_traced = !name_size || !strncasecmp(name, "mpi_", 4) ||
                      !strncasecmp(name, "mpix_", 5) || !strncasecmp(name, "mt_", 3);
    return call;
}

void source_end_block(struct source *source)
{
    for (; source->ended_calls < source->calls.count; source->ended_calls++) {
        struct source_call *call = &source->calls.items[source->ended_calls];
        call->rest = source->context.sum - call->context.sum;
    }
}

void source_add_directive(struct source *source, const char *text, uint32_t line)
{
    text += strspn(text, "# \t");
    if (has_prefix(text, "if") || has_prefix(text, "el") || has_prefix(text, "endif"))
        *ARRAY_PUSH(&source->conditionals) = line;
}

struct source source_read(const char *path, bool is_fortran, time_t built)
{
    struct source source = {0};
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_mtime <= built
                     ? fopen(path, "re")
                     : NULL;
    if (!file)
        return source;
    if (is_fortran)
        read_fortran_calls(file, path, &source);
    else
        read_c_calls(file, &source);
    source.is_known = !ferror(file);
    fclose(file);
    return source;
}

void source_free(struct source *source)
{
    ARRAY_EACH (call, &source->calls)
        free(call->name);
    ARRAY_FREE(&source->calls);
    ARRAY_FREE(&source->conditionals);
}
