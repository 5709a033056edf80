#include "calls/traits.h"

#include <string.h>
#include <strings.h>

struct function_traits traits_of_function(const char *name)
{
    if (strncasecmp(name, "MPI_", strlen("MPI_")) != 0)
        return (struct function_traits){CLASS_NOT_MPI, 0};
    const char *stem = name + strlen("MPI_");
    size_t size = strlen(stem);
    while (size && stem[size - 1] == '_')
        size--;
    if (size > 2 && !strncasecmp(stem + size - 2, "_c", 2))
        size -= 2;
    for (const struct listed_function *listed = listed_functions; listed->name; listed++)
        if (!strncasecmp(listed->name, stem, size) && !listed->name[size])
            return listed->traits;
    return (struct function_traits){CLASS_OTHER, 0};
}
