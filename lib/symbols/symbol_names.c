#include "symbols/symbol_names.h"

#include "base/buffer.h"
#include "base/memory.h"

#include <libiberty/demangle.h>
#include <string.h>

#define GFORTRAN_MODULE_MARK "_MOD_"

bool is_mangled(const char *symbol)
{
    return strncmp(symbol, "_Z", 2) == 0 || strncmp(symbol, "_R", 2) == 0 ||
           strncmp(symbol, "_Q", 2) == 0;
}

static void cut(char *begin, const char *end)
{
    memmove(begin, end, strlen(end) + 1);
}

/* The demangler keeps ABI tags, and the parameters of a function around a lambda or local class. */
static void drop_clutter(char *name)
{
    for (char *tag, *end; (tag = strstr(name, "[abi:")) && (end = strchr(tag, ']'));)
        cut(tag, end + 1);
    for (char *close = name; (close = strchr(close, ')')); close++) {
        char *after = close + 1, *open = close;
        if (strncmp(after, " const", strlen(" const")) == 0)
            after += strlen(" const");
        if (strncmp(after, "::", 2) != 0)
            continue;
        for (int depth = 1; depth && open > name;) {
            open--;
            depth += (*open == ')') - (*open == '(');
        }
        if (open > name && strncmp(open, "(anonymous ", strlen("(anonymous ")) != 0) {
            cut(open, after);
            close = open;
        }
    }
}

/* flang writes "_Q", then each scope as a capital letter and a name in lower case: "_QMhaloPsend"
 * is procedure send of module halo. NULL for any other symbol. */
static char *flang_name(const char *symbol)
{
    if (strcmp(symbol, "_QQmain") == 0)
        return copy_text("main");
    if (strncmp(symbol, "_Q", 2) != 0)
        return NULL;
    struct buffer name = {0};
    const char *scope = symbol + 2;
    while (*scope && strchr("MSFP", *scope)) {
        size_t size = strspn(++scope, "abcdefghijklmnopqrstuvwxyz0123456789_$");
        buffer_append(&name, "::", name.size && size ? 2 : 0);
        buffer_append(&name, scope, size);
        scope += size;
    }
    if (*scope || !name.size)
        buffer_free(&name);
    else
        buffer_append(&name, "", 1);
    return name.bytes;
}

char *readable_symbol(const char *symbol)
{
    /* First, since Rust's older symbols are valid in C++ too, and may hold dots. */
    char *name = rust_demangle(symbol, 0) ?: flang_name(symbol);
    if (name)
        return name;
    /* As in "solve.constprop.0", "main.cold" or "memcpy@GLIBC_2.2.5". */
    size_t size = strcspn(symbol, ".@");
    char *plain = size ? format_text("%.*s", (int)size, symbol) : copy_text(symbol);
    char *mark = strstr(plain, GFORTRAN_MODULE_MARK);
    if (is_mangled(plain) && (name = cplus_demangle_v3(plain, DMGL_ANSI)))
        drop_clutter(name);
    else if (strncmp(plain, "__", 2) == 0 && mark && mark > plain + 2)
        name = format_text("%.*s::%s", (int)(mark - plain - 2), plain + 2,
                           mark + strlen(GFORTRAN_MODULE_MARK));
    if (!name)
        return plain;
    free(plain);
    return name;
}
