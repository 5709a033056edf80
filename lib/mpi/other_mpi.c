#include "mpi/other_mpi.h"

#include "base/names.h"
#include "record/recorder.h"
#include "run/launcher.h"
#include "run/witness.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

/* Every MPI defines it, and no tool does: Darshan, for one, has a PMPI_Init of its own. */
#define MPI_MARK "PMPI_Get_version"
#define MISMATCH "this library is built for " MPI_NAME ", but the program uses %s"

static const char *file_of(const void *address)
{
    Dl_info info;
    return address && dladdr(address, &info) ? info.dli_fname : NULL;
}

/* That function among the dependencies of the object at an address, or NULL. */
static void *mpi_of(const void *address)
{
    const char *file = file_of(address);
    void *handle = file ? dlopen(file, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *found = handle ? dlsym(handle, MPI_MARK) : NULL;
    if (handle)
        dlclose(handle);
    dlerror();
    return found;
}

/* The other MPI's file, or NULL. */
static const char *other_than_ours(void *programs)
{
    void *ours = mpi_of(&recorder);
    return ours && programs && ours != programs ? file_of(programs) : NULL;
}

void refuse_other_mpi(uintptr_t return_address)
{
    const char *other = other_than_ours(mpi_of((void *)return_address));
    if (!other)
        other = other_than_ours(dlsym(RTLD_DEFAULT, MPI_MARK));
    if (!other)
        return;
    say(MISMATCH "; build mpitrace with that MPI's MPICC", other);
    _exit(EXIT_FAILURE);
}

static int collect_file(struct dl_phdr_info *image, size_t size, void *files)
{
    (void)size;
    if (image->dlpi_name[0])
        names_add_text(files, image->dlpi_name);
    return 0;
}

/* The program's MPI may come after ours in the search, if a library of the program brings it. */
static const char *loaded_other_mpi(void)
{
    const char *other = NULL;
    struct names files = {0};
    dl_iterate_phdr(collect_file, &files);
    for (uint32_t i = 0; !other && i < files.list.count; i++) {
        void *handle = strstr(names_text(&files, i), "libmpi")
                           ? dlopen(names_text(&files, i), RTLD_LAZY | RTLD_NOLOAD)
                           : NULL;
        if (handle) {
            other = other_than_ours(dlsym(handle, MPI_MARK));
            dlclose(handle);
        }
    }
    names_free(&files);
    dlerror();
    return other;
}

/* NULL if the library is not in the list. */
static char *preload_without_us(const char *preload)
{
    struct buffer kept = {0};
    bool found = false;
    char *words = copy_text(preload), *rest = words;
    for (char *word; (word = strtok_r(rest, ": ", &rest));) {
        if (strstr(basename(word), "libmpitrace")) {
            found = true;
            continue;
        }
        buffer_append(&kept, ":", kept.size > 0);
        buffer_append(&kept, word, strlen(word));
    }
    buffer_append(&kept, "", 1);
    free(words);
    if (!found)
        buffer_free(&kept);
    return kept.bytes;
}

/* glibc hands a constructor the arguments of main. */
__attribute__((constructor)) static void step_aside_for_other_mpi(int argc, char **argv)
{
    (void)argc;
    const char *preload = getenv("LD_PRELOAD"), *other = preload ? loaded_other_mpi() : NULL;
    char *rest = other ? preload_without_us(preload) : NULL;
    if (!rest)
        return;
    witness_dismiss();
    if (is_first_process())
        say(MISMATCH "; it runs untraced. Build mpitrace with that MPI's MPICC.", other);
    setenv("LD_PRELOAD", rest, 1);
    free(rest);
    SCOPED char *program = realpath("/proc/self/exe", NULL);
    if (program)
        execv(program, argv);
}
