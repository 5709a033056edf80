#include "record/mpi_names.h"

#include "base/files.h"

bool is_named_as_mpi(const char *path)
{
    static const char *const prefixes[] = {"libmpi.",    "libmpi_", "libmpich",
                                           "libmpifort", "mca_",    "libmca_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (has_prefix(basename(path), prefixes[i]))
            return true;
    return false;
}

bool is_mpi_symbol(const char *name)
{
    return has_prefix(name, "MPI_") || has_prefix(name, "mpi_");
}

char *fortran_name(const char *name)
{
    char *lower = format_text("%s_", name);
    for (char *letter = lower; *letter; letter++)
        if (*letter >= 'A' && *letter <= 'Z')
            *letter += 'a' - 'A';
    return lower;
}
