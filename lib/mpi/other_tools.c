#include "mpi/other_tools.h"

#include "mpi/unrecorded.h"
#include "record/mpi_names.h"

#include <dlfcn.h>
#include <errno.h>
#include <strings.h>

struct redirection {
    const struct images *images;
    const struct dl_phdr_info *tracer, *image;
};

/* MPICH's mpi_f08 has pmpir_send_f08_ for mpi_send_f08_. */
static char *wrapper_name(const char *entry_name)
{
    const char *rest = strchr(entry_name, '_');
    if (!rest || strncasecmp(entry_name, "pmpi", strlen("pmpi")) != 0)
        return NULL;
    return format_text("%.3s%s", entry_name + 1, rest);
}

void *later_wrapper_or(void *entry, const char *entry_name)
{
    SCOPED char *name = wrapper_name(entry_name);
    void *next = name ? dlsym(RTLD_NEXT, name) : NULL;
    dlerror();
    if (!next || next == entry)
        return entry;
    struct images images = images_loaded();
    const struct dl_phdr_info *image = image_with_code(&images, next);
    bool is_tool = image && !image_function(image, entry_name).begin && !image_has_tracer(image);
    ARRAY_FREE(&images.list);
    return is_tool ? next : entry;
}

void forward_to_later_tools(void)
{
    for (unsigned id = 0; id < function_count; id++) {
        SCOPED char *entry_name = format_text("P%s", function_table[id].name);
        c_entries[id] = (void (*)(void))later_wrapper_or((void *)c_entries[id], entry_name);
    }
}

const struct dl_phdr_info *sole_tracer(const struct images *images)
{
    const struct dl_phdr_info *own = image_with_code(images, (void *)sole_tracer);
    ARRAY_EACH (image, &images->list)
        if (image != own && image_has_tracer(image))
            return NULL;
    return own;
}

const struct dl_phdr_info *sole_shared_tracer(const struct images *images)
{
    const struct dl_phdr_info *own = sole_tracer(images);
    return own && own->dlpi_name[0] ? own : NULL;
}

bool is_part_of_mpi(const struct dl_phdr_info *image)
{
    return is_named_as_mpi(image->dlpi_name) || image_function(image, "PMPI_Get_version").begin;
}

bool is_forwarding_slot(const struct dl_phdr_info *tracer, void **slot)
{
    return tracer->dlpi_name[0]
               ? image_code_at(tracer, (uintptr_t)*slot) != NULL
               : (uintptr_t)slot - (uintptr_t)c_entries < function_count * sizeof *slot;
}

bool has_profiling_entry(const struct dl_phdr_info *image, const char *name)
{
    SCOPED char *entry_name = format_text("%c%s", name[0] == 'M' ? 'P' : 'p', name);
    SCOPED char *in_mpich_f08 = format_text("pmpir%s", name + strlen("mpi"));
    return image_function(image, entry_name).begin || image_function(image, in_mpich_f08).begin;
}

void *wrapper_bypassed_by(const struct images *images, const char *name, const void *function)
{
    const struct dl_phdr_info *image =
        is_mpi_symbol(name) ? image_with_code(images, function) : NULL;
    if (!image || !has_profiling_entry(image, name))
        return NULL;
    return (void *)image_function(image_with_code(images, (void *)sole_shared_tracer), name).begin;
}

static bool comes_first(const struct dl_phdr_info *image, const char *name)
{
    uintptr_t function = image_function(image, name).begin;
    return function && function == (uintptr_t)dlsym(RTLD_DEFAULT, name);
}

/* Stops at a reference by which the image shows itself as a tool that stands before us. */
static bool is_forwarded_wrapper(const struct symbol_use *reference, void *context)
{
    const struct dl_phdr_info *image = context;
    SCOPED char *name = reference->defined_there ? NULL : wrapper_name(reference->name);
    if (!name)
        return false;
    SCOPED char *in_fortran = fortran_name(name);
    const char *names[] = {name, in_fortran, "MPI_Init"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (comes_first(image, names[i]) && !has_profiling_entry(image, names[i]))
            return true;
    return false;
}

static bool only_asks(const char *name)
{
    for (unsigned id = 0; id < function_count; id++)
        if (!strcmp(name, function_table[id].name))
            return function_table[id].role == ROLE_LOCAL;
    return false;
}

/* Not only the functions that the tool wraps: it may carry out MPI_Send by PMPI_Isend. */
static bool redirect_profiling_entry(const struct symbol_use *reference, void *context)
{
    const struct redirection *job = context;
    SCOPED char *name = reference->defined_there ? NULL : wrapper_name(reference->name);
    void *ours = name ? (void *)image_function(job->tracer, name).begin : NULL,
         *entry = ours ? dlsym(RTLD_DEFAULT, reference->name) : NULL;
    /* If a program at a fixed address takes the entry's address, our own calls use its slot. */
    if (entry && !image_code_at(job->image, (uintptr_t)entry) &&
        (!only_asks(name) || image_function(job->image, name).begin))
        image_redirect(job->image, reference, entry, ours);
    return false;
}

/* Where MPI itself stands before us, it is the callers that are redirected. */
static bool redirect_call(const struct symbol_use *reference, void *context)
{
    const struct redirection *job = context;
    if (reference->defined_there || !is_mpi_symbol(reference->name))
        return false;
    void *first = dlsym(RTLD_DEFAULT, reference->name),
         *ours = wrapper_bypassed_by(job->images, reference->name, first);
    if (ours)
        image_redirect(job->image, reference, first, ours);
    return false;
}

__attribute__((constructor)) static void get_behind_earlier_tools(void)
{
    int saved_errno = errno;
    struct images images = images_loaded();
    struct redirection job = {&images, sole_shared_tracer(&images), NULL};
    ARRAY_EACH (image, &images.list) {
        if (!job.tracer || image == job.tracer)
            continue;
        job.image = image;
        if (image < job.tracer && image_refers_to(image, is_forwarded_wrapper, image))
            image_refers_to(image, redirect_profiling_entry, &job);
        image_refers_to(image, redirect_call, &job);
    }
    redirect_to_stand_ins(&images);
    ARRAY_FREE(&images.list);
    dlerror();
    errno = saved_errno;
}
