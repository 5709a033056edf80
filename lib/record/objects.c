#include "record/objects.h"

#include "base/files.h"
#include "base/stack.h"
#include "record/mpi_names.h"
#include "record/plugins.h"
#include "record/recorder.h"

#include <dlfcn.h>
#include <stdio.h>
#include <sys/stat.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct code_object *objects[OBJECT_PATH]; /* read without the lock, up to object_count */
static uint32_t object_count = OBJECT_UNKNOWN + 1;
static struct images first_images;

/* Asked once and early, since dlsym waits for a dlopen in another thread. */
static uintptr_t mpi_core(void)
{
    static bool asked;
    static void *core;
    if (!asked)
        core = dlsym(RTLD_DEFAULT, "PMPI_Get_version");
    asked = true;
    return (uintptr_t)core;
}

__attribute__((constructor)) static void remember_first_images(void)
{
    mpi_core();
    first_images = images_loaded();
}

struct object_search {
    uintptr_t address;
    struct dl_phdr_info image;
    const ElfW(Phdr) * code;
};

static int find_image(struct dl_phdr_info *image, size_t size, void *context)
{
    (void)size;
    struct object_search *search = context;
    search->image = *image;
    search->code = image_code_at(image, search->address);
    return search->code != NULL;
}

/* The kernel's name is absolute. The loader's may be relative to a folder that the program left. */
static char *mapped_path(uintptr_t address, const char *loader_name, bool *replaced)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    char *line = NULL, *path = NULL;
    size_t capacity = 0;
    while (maps && !path && getline(&line, &capacity, maps) > 0) {
        char *rest, *name = strchr(line, '/');
        if (name && address >= strtoull(line, &rest, 16) &&
            address < strtoull(rest + 1, NULL, 16)) {
            char *deleted = strstr(name, " (deleted)\n");
            *(deleted ? deleted : strchrnul(name, '\n')) = '\0';
            path = copy_text(name);
            *replaced = deleted;
        }
    }
    free(line);
    if (maps)
        fclose(maps);
    return path ? path : copy_text(loader_name);
}

static bool mark_function(const struct symbol_use *reference, void *called)
{
    const char *name = reference->name;
    for (unsigned id = 0; !strncmp(name, "MPI_", 4) && id < function_count; id++)
        if (!strcmp(name, function_table[id].name))
            ((bool *)called)[id] = true;
    return false;
}

/* A callback that ends in a tail call also returns into MPI. But MPI can only reach a wrapper
 * through a relocation, so a function that it has none for was called by the program. */
static bool *functions_called_by_mpi(const struct dl_phdr_info *image)
{
    const char *name = image->dlpi_name;
    uintptr_t core = mpi_core();
    bool linked_statically = !core && !name[0],
         part_of_mpi = (image_code_at(image, core) && name[0]) || is_named_as_mpi(name);
    if (!part_of_mpi && !linked_statically)
        return NULL;
    bool *called =
        memset(allocate(function_count, sizeof *called), linked_statically, function_count);
    image_refers_to(image, mark_function, called);
    return called;
}

static struct code_span *wrappers_in(const struct dl_phdr_info *image)
{
    struct code_span *wrappers = NULL;
    for (unsigned id = 0; id < function_count; id++) {
        SCOPED char *in_fortran = fortran_name(function_table[id].name);
        struct code_span span = image_function(image, function_table[id].name);
        if (!span.begin)
            span = image_function(image, in_fortran);
        if (span.begin && !wrappers)
            wrappers = allocate(function_count, sizeof *wrappers);
        if (span.begin)
            wrappers[id] = span;
    }
    return wrappers;
}

static void classify(struct code_object *object, const struct dl_phdr_info *image)
{
    const char *name = basename(image->dlpi_name);
    object->is_loader = has_prefix(name, "ld-linux");
    object->is_libc =
        object->is_loader || has_prefix(name, "libc.so") || has_prefix(name, "libpthread.so");
    object->is_mpi = object->called_by_mpi && name[0];
    object->is_mpi_core = object->is_mpi && image_code_at(image, mpi_core());
    object->has_tracer = image_has_tracer(image);
    object->is_tracer = object->has_tracer && is_tracer_library(name);
}

static struct code_object *describe(const struct object_search *search, char *build_id)
{
    struct code_object *object = allocate(1, sizeof *object);
    bool replaced = false;
    struct code_file file = {.path =
                                 mapped_path(search->address, search->image.dlpi_name, &replaced),
                             .build_id = build_id};
    struct stat status;
    /* The size and date of a file that has replaced it would vouch for the wrong code. */
    if (!replaced && stat(file.path, &status) == 0) {
        file.size_bytes = status.st_size;
        file.modified_ns = status.st_mtim.tv_sec * NS_PER_SECOND + status.st_mtim.tv_nsec;
    }
    *object = (struct code_object){
        .code_begin = search->image.dlpi_addr + search->code->p_vaddr,
        .code_bytes = search->code->p_memsz < UINT32_MAX ? search->code->p_memsz : UINT32_MAX,
        .checked_at_unloads = search->image.dlpi_subs,
        .definition = {file, search->code->p_vaddr},
        .loader_name = copy_text(search->image.dlpi_name),
        .called_by_mpi = functions_called_by_mpi(&search->image)};
    classify(object, &search->image);
    if (!object->called_by_mpi && !object->has_tracer)
        object->wrappers = wrappers_in(&search->image);
    ARRAY_EACH (image, &first_images.list)
        object->permanent |= image->dlpi_phdr == search->image.dlpi_phdr;
    if (!object->permanent)
        plugin_met(&search->image);
    return object;
}

static struct code_object *known_again(const struct object_search *search, const char *build_id)
{
    for (uint32_t id = object_count - 1; id > OBJECT_UNKNOWN; id--) {
        struct code_object *object = objects[id];
        if (object->code_begin == search->image.dlpi_addr + search->code->p_vaddr &&
            !strcmp(object->loader_name, search->image.dlpi_name) &&
            !strcmp(object->definition.file.build_id, build_id)) {
            __atomic_store_n(&object->checked_at_unloads, search->image.dlpi_subs,
                             __ATOMIC_RELAXED);
            return object;
        }
    }
    return NULL;
}

/* The loader is asked outside our lock: a library's constructor may call MPI under the loader's. */
static const struct code_object *look_up(uintptr_t address)
{
    struct object_search search = {.address = address};
    if (!dl_iterate_phdr(find_image, &search))
        return NULL;
    char *build_id = image_build_id(&search.image);
    pthread_mutex_lock(&lock);
    struct code_object *object = known_again(&search, build_id);
    bool full = object_count == OBJECT_PATH;
    pthread_mutex_unlock(&lock);
    if (object || full) {
        free(build_id);
        return object;
    }
    struct guard guard = guard_begin();
    object = describe(&search, build_id);
    pthread_mutex_lock(&lock);
    if (object_count < OBJECT_PATH) {
        objects[object->id = object_count] = object;
        journal_define(recorder.journal, define_object(object->id, &object->definition));
        __atomic_store_n(&object_count, object->id + 1, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&lock);
    guard_end(&guard);
    return object;
}

struct lookup {
    uintptr_t address;
    const struct code_object *object;
};

static void run_lookup(void *context)
{
    struct lookup *lookup = context;
    lookup->object = look_up(lookup->address);
}

const struct code_object *object_known_at(uintptr_t address)
{
    for (uint32_t id = __atomic_load_n(&object_count, __ATOMIC_ACQUIRE) - 1; id > OBJECT_UNKNOWN;
         id--) {
        const struct code_object *object = objects[id];
        if (address - object->code_begin >= object->code_bytes)
            continue;
        if (object->permanent ||
            !plugins_changed_since(__atomic_load_n(&object->checked_at_unloads, __ATOMIC_RELAXED)))
            return object;
    }
    return NULL;
}

const struct code_object *object_at(uintptr_t address)
{
    struct lookup lookup = {address, object_known_at(address)};
    if (lookup.object)
        return lookup.object;
    with_room_on_stack(run_lookup, &lookup);
    const struct code_object *object = lookup.object;
    return object && address - object->code_begin < object->code_bytes ? object : NULL;
}

struct code_span wrapper_beside(unsigned function, uintptr_t address)
{
    /* Without asking the loader, which a call from a plug-in may have done already. */
    for (uint32_t id = __atomic_load_n(&object_count, __ATOMIC_ACQUIRE) - 1; id > OBJECT_UNKNOWN;
         id--)
        if (address - objects[id]->code_begin < objects[id]->code_bytes && !objects[id]->wrappers)
            return (struct code_span){0};
    const struct code_object *object = object_at(address);
    return object && object->wrappers ? object->wrappers[function] : (struct code_span){0};
}

const struct code_object *object_numbered(uint32_t id)
{
    return id < __atomic_load_n(&object_count, __ATOMIC_ACQUIRE) ? objects[id] : NULL;
}

bool mpi_itself_calls(unsigned function, uintptr_t return_address)
{
    const struct code_object *object = object_at(return_address);
    /* Another tool's wrapper only carries out the call that is in progress. */
    if (object && object->wrappers)
        return object->loader_name[0] || object->wrappers[function].begin;
    return object && object->called_by_mpi && object->called_by_mpi[function];
}
