/* Regions and markers for the Python module, which calls these through ctypes. */
#include "journal/format/slot.h"
#include "record/paths.h"
#include "record/python.h"
#include "record/regions.h"
#include "record/sites.h"

#include <errno.h>

#define FOR_THE_MODULE __attribute__((visibility("default")))
#define RETURN_ADDRESS ((uintptr_t)__builtin_return_address(0))

/* `function` is NULL, or a decorated function that is about to be called. */
FOR_THE_MODULE void mpitrace_python_begin(const char *name, const char *file, int line,
                                          const char *function);
FOR_THE_MODULE void mpitrace_python_mark(const char *name, const char *file, int line);

/* The module's file and line serve where there is no path, as before MPI_Init. */
static uint64_t site_in_script(const char *file, int line, const char *function,
                               uintptr_t return_address)
{
    int saved_errno = errno;
    uint64_t site = python_site(return_address);
    struct path_node node = {(uint32_t)site, PATH_LINE, .file = file, .function = function,
                             .line = line};
    if (!site)
        site = site_at_line(file, line);
    else if (function)
        site = (uint64_t)OBJECT_PATH << 32 | path_add(node);
    errno = saved_errno;
    return site;
}

void mpitrace_python_begin(const char *name, const char *file, int line, const char *function)
{
    region_begin(region_named(name, strlen(name)),
                 site_in_script(file, line, function, RETURN_ADDRESS), RETURN_ADDRESS);
}

void mpitrace_python_mark(const char *name, const char *file, int line)
{
    region_mark(region_named(name, strlen(name)), site_in_script(file, line, NULL, RETURN_ADDRESS),
                RETURN_ADDRESS);
}
