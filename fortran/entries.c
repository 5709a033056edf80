#include "fortran/entries.h"

#include "mpi/other_tools.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { MAX_LIBRARIES = 8, OWN_STACK_BYTES = 1 << 16 };

static void *libraries[MAX_LIBRARIES];
static size_t library_count;
static _Atomic uintptr_t first_caller;

/* In a static link this keeps MPI's Fortran library, and with it the sharing of its sentinels. The
 * shared library is linked with --gc-sections, which drops the reference. */
void pmpi_init_(void);
static void (*const library_anchor)(void)
    __attribute__((used, section(".data.rel.ro.anchor"))) = pmpi_init_;

/* A library that is opened now must still see the sentinels of a plug-in that was opened locally.
 */
static void *open_beside_caller(const char *path)
{
    Dl_info info;
    void *caller = dladdr((void *)first_caller, &info)
                       ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL)
                       : NULL;
    void *library = dlopen(path, RTLD_LAZY);
    if (caller)
        dlclose(caller);
    return library;
}

/* By name first: that finds a library that is loaded already, even under RTLD_LOCAL. By path if the
 * linker dropped it, as it does when the tracer covers every call. */
static void open_libraries(void)
{
    char *paths = copy_text(MPI_FORTRAN_LIBRARIES), *rest = paths;
    for (char *path; library_count < MAX_LIBRARIES && (path = strtok_r(rest, " ", &rest));) {
        void *library = dlopen(basename(path), RTLD_LAZY | RTLD_NOLOAD);
        if (!library)
            library = open_beside_caller(path);
        if (library)
            libraries[library_count++] = library;
    }
    free(paths);
}

/* For a name that this library defines too, the global scope would give our own wrapper. */
static void *look_up(const char *name, bool is_ours)
{
    void *found = is_ours ? NULL : dlsym(RTLD_DEFAULT, name);
    for (size_t i = 0; !found && i < library_count; i++)
        found = dlsym(libraries[i], name);
    return found;
}

/* Some versions of MPICH count from 0 in mpi_f08. */
static int probe_f08_index_base(void)
{
    static int base = -1;
    if (__atomic_load_n(&base, __ATOMIC_RELAXED) >= 0)
        return base;
    void (*waitany)(int *, MPI_Fint *, int *, void *, int *) = look_up("pmpir_waitany_f08_", false);
    dlerror();
    int index = 1;
    if (waitany) {
        MPI_Request request;
        MPI_Status status;
        PMPI_Irecv(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_SELF, &request);
        waitany(&(int){1}, &(MPI_Fint){MPI_Request_c2f(request)}, &index, &status, &(int){0});
    }
    __atomic_store_n(&base, index, __ATOMIC_RELAXED);
    return index;
}

static const void *pointer_named(const char *name)
{
    const void **variable = look_up(name, false);
    return variable ? *variable : NULL;
}

static void find_sentinels(void)
{
    struct fortran_sentinels *found = &fortran_sentinels;
    found->f08_index_base = probe_f08_index_base;
#ifdef OPEN_MPI
    found->in_place[0] = found->in_place[1] = look_up("mpi_fortran_in_place_", false);
    found->status_ignore[0] = found->status_ignore[1] = pointer_named("MPI_F_STATUS_IGNORE");
    found->statuses_ignore[0] = found->statuses_ignore[1] = pointer_named("MPI_F_STATUSES_IGNORE");
#else
    /* MPICH sets these in its first Fortran call, which our first hook comes before. */
    void (*set_up)(void) = look_up("mpirinitf_", false);
    if (set_up && !pointer_named("MPI_F_STATUS_IGNORE"))
        set_up();
    found->in_place[0] = pointer_named("MPIR_F_MPI_IN_PLACE");
    found->in_place[1] = look_up("MPIR_F08_MPI_IN_PLACE", false);
    found->status_ignore[0] = pointer_named("MPI_F_STATUS_IGNORE");
    found->statuses_ignore[0] = pointer_named("MPI_F_STATUSES_IGNORE");
    found->status_ignore[1] = pointer_named("MPI_F08_STATUS_IGNORE");
    found->statuses_ignore[1] = pointer_named("MPI_F08_STATUSES_IGNORE");
#endif
}

static void prepare(void)
{
    open_libraries();
    find_sentinels();
}

void *find_fortran_entry(const char *name, uintptr_t return_address)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int saved_errno = errno;
    first_caller = return_address;
    pthread_once(&once, prepare);
    void *entry = look_up(name, name[0] != 'p');
    if (!entry) {
        say("cannot find %s of " MPI_NAME " in" MPI_FORTRAN_LIBRARIES, name);
        _exit(EXIT_FAILURE);
    }
    entry = later_wrapper_or(entry, name);
    dlerror();
    errno = saved_errno;
    return entry;
}

void set_unsure_ierror(MPI_Fint *ierror, MPI_Fint result, struct caller caller)
{
    /* Just below the caller's frame lie our own return addresses, and never an argument. */
    uintptr_t address = (uintptr_t)ierror;
    if (!address || address % sizeof *ierror || caller.frame - address - 1 < OWN_STACK_BYTES)
        return;
    /* The kernel does the store, and refuses an address that cannot be written. */
    int saved_errno = errno, ends[2];
    if (pipe2(ends, O_CLOEXEC) == 0) {
        if (write(ends[1], &result, sizeof result) == sizeof result)
            (void)!read(ends[0], ierror, sizeof result);
        close(ends[0]);
        close(ends[1]);
    }
    errno = saved_errno;
}
