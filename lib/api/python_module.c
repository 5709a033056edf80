/* Regions and markers for the Python module, which calls these through ctypes. */
#include "record/python.h"
#include "record/regions.h"

#include <string.h>

#define FOR_THE_MODULE __attribute__((visibility("default")))
#define RETURN_ADDRESS ((uintptr_t)__builtin_return_address(0))

/* `function` is NULL, or a decorated function that is about to be called. */
FOR_THE_MODULE void mpitrace_python_begin(const char *name, const char *file, int line,
                                          const char *function);
FOR_THE_MODULE void mpitrace_python_mark(const char *name, const char *file, int line);

void mpitrace_python_begin(const char *name, const char *file, int line, const char *function)
{
    region_begin(region_named(name, strlen(name)),
                 python_site(file, line, function, RETURN_ADDRESS), RETURN_ADDRESS);
}

void mpitrace_python_mark(const char *name, const char *file, int line)
{
    region_mark(region_named(name, strlen(name)), python_site(file, line, NULL, RETURN_ADDRESS),
                RETURN_ADDRESS);
}
