#include "base/installation.h"

#include "base/memory.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

static char *own_folder;

/* At load time, because the library's path may be relative and the program may change folder. */
__attribute__((constructor)) static void find_own_folder(void)
{
    Dl_info info;
    struct link_map *object = NULL;
    dladdr1(&own_folder, &info, (void **)&object, RTLD_DL_LINKMAP);
    own_folder = realpath(object && object->l_name[0] ? object->l_name : "/proc/self/exe", NULL);
    if (own_folder)
        *strrchr(own_folder, '/') = '\0';
}

static char *find(const char *name, const char *relative_folder, const char *configured_folder)
{
    const char *folders[] = {".", relative_folder};
    for (size_t i = 0; own_folder && i < COUNT_OF(folders); i++) {
        SCOPED char *guess = format_text("%s/%s/%s", own_folder, folders[i], name);
        char *path = realpath(guess, NULL);
        if (path)
            return path;
    }
    return format_text("%s/%s", configured_folder, name);
}

char *installed_program(const char *name)
{
    return find(name, LIB_TO_BIN, BINDIR);
}

char *installed_library(const char *name)
{
    return find(name, BIN_TO_LIB, LIBDIR);
}
