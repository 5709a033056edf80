#include "record/uses.h"

#include "base/array.h"
#include "record/elf_image.h"
#include "record/own_functions.h"

#include <dlfcn.h>
#include <strings.h>

static ARRAY(const char *) linked;
static const char *wanted;
static ARRAY(char *) spellings;

void function_linked(const char *name)
{
    *ARRAY_PUSH(&linked) = name;
}

static bool any_symbol_is(bool (*accept)(const char *symbol))
{
    const struct link_map *own = image_holding(&linked);
    bool linked_statically = !own || !own->l_name[0], found = any_image_imports(accept);
    for (size_t i = 0; linked_statically && i < linked.count; i++)
        found |= accept(linked.items[i]);
    return found;
}

static bool is_wanted(const char *symbol)
{
    size_t size = strlen(wanted);
    return !strncasecmp(symbol, wanted, size) && !symbol[size + strspn(symbol + size, "_")];
}

bool program_uses(const char *name)
{
    wanted = name;
    return any_symbol_is(is_wanted);
}

/* The loader's lock may be held here, so the symbols are only collected. */
static bool collect_spelling(const char *symbol)
{
    if (is_wanted(symbol))
        *ARRAY_PUSH(&spellings) = copy_text(symbol);
    return false;
}

/* A static link does not tell which spelling it pulled a file in for, so Fortran's is tried too. */
static bool is_ours(const char *symbol)
{
    SCOPED char *in_fortran = format_text("%s_", symbol);
    void *first = dlsym(RTLD_DEFAULT, symbol);
    bool ours = (!first || image_holding(first) == image_holding(&linked)) &&
                !programs_own_function(symbol, NULL) && !programs_own_function(in_fortran, NULL);
    dlerror();
    return ours;
}

bool program_uses_our(const char *name)
{
    bool uses = false;
    wanted = name;
    any_symbol_is(collect_spelling);
    ARRAY_EACH (symbol, &spellings) {
        uses = uses || is_ours(*symbol);
        free(*symbol);
    }
    ARRAY_FREE(&spellings);
    return uses;
}

static bool is_getter(const char *symbol)
{
    return !strncasecmp(symbol, "MT_get_mpi_", strlen("MT_get_mpi_"));
}

bool program_reads_figures(void)
{
    return any_symbol_is(is_getter);
}
