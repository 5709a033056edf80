#include "mpi/bypass.h"

#include "base/names.h"
#include "base/stack.h"
#include "hpct/text_files.h"
#include "mpi/binding.h"
#include "mpi/other_tools.h"
#include "record/gate.h"
#include "record/mpi_names.h"
#include "run/launcher.h"
#include "run/links.h"
#include "run/witness.h"

#include <dlfcn.h>
#include <errno.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct names noted;

struct caller_search {
    const struct link_map *first; /* if not NULL, objects that were loaded earlier are skipped */
    struct names found;
};

static bool bypasses(const struct symbol_use *reference, void *images)
{
    return !reference->defined_there && is_mpi_symbol(reference->name) &&
           wrapper_bypassed_by(images, reference->name, *reference->slot);
}

/* The list is made under the loader's lock, so that none of its objects goes meanwhile. */
static int search_images(struct dl_phdr_info *unused, size_t size, void *context)
{
    (void)unused, (void)size;
    struct caller_search *search = context;
    struct images images = images_loaded();
    bool reached = !search->first, can_tell = sole_shared_tracer(&images);
    ARRAY_EACH (image, &images.list) {
        reached = reached || image->dlpi_name == search->first->l_name;
        if (can_tell && reached && !is_named_as_mpi(image->dlpi_name) &&
            image_refers_to(image, bypasses, &images))
            names_add_text(&search->found,
                           image->dlpi_name[0] ? image->dlpi_name : program_invocation_name);
    }
    ARRAY_FREE(&images.list);
    return true;
}

static struct names bypassing_objects(const struct link_map *first)
{
    struct caller_search search = {.first = first};
    dl_iterate_phdr(search_images, &search);
    return search.found;
}

static void note_callers(void *first)
{
    struct guard guard = guard_begin();
    struct names found = bypassing_objects(first);
    pthread_mutex_lock(&lock);
    for (uint32_t i = 0; i < found.list.count; i++) {
        size_t count_before = noted.list.count;
        if (names_add_text(&noted, names_text(&found, i)) == count_before && recorder.journal)
            recorder_note(NOTE(NOTE_CALLS_BYPASS_TRACER, basename(names_text(&found, i))));
    }
    pthread_mutex_unlock(&lock);
    names_free(&found);
    guard_end(&guard);
}

void bypass_note_callers(void)
{
    with_room_on_stack(note_callers, NULL);
}

static int look_before_closing(void *handle)
{
    struct link_map *image;
    if (!(gate_read() & GATE_OFF) && dlinfo(handle, RTLD_DI_LINKMAP, &image) == 0)
        with_room_on_stack(note_callers, image);
    return dlclose(handle);
}

static bool redirect_dlclose(const struct symbol_use *reference, void *image)
{
    if (!reference->defined_there && !strcmp(reference->name, "dlclose"))
        image_redirect(image, reference, (void *)dlclose, (void *)look_before_closing);
    return false;
}

/* A plug-in may be gone by MPI_Finalize. */
__attribute__((constructor)) static void watch_dlclose(void)
{
    struct images images = images_loaded();
    const struct dl_phdr_info *tracer = sole_shared_tracer(&images),
                              *closer = image_with_code(&images, (void *)dlclose);
    ARRAY_EACH (image, &images.list)
        if (tracer && image != tracer && image != closer && !is_named_as_mpi(image->dlpi_name))
            image_refers_to(image, redirect_dlclose, image);
    ARRAY_FREE(&images.list);
}

static void tell_nothing_recorded(const char *reason)
{
    witness_dismiss();
    say("nothing was recorded: %s", reason);
    if (!launched_by_spawn())
        link_no_run(getenv("TRACE_DIR"), PROFILE_TEXT_PREFIX);
}

static void tell_direct_init(void)
{
    struct names found = bypassing_objects(NULL);
    SCOPED char *reason =
        found.list.count
            ? format_text("%s calls MPI directly, as a plug-in opened with RTLD_DEEPBIND does",
                          basename(names_text(&found, 0)))
            : copy_text("MPI was started past the tracer: by PMPI_Init, by a tool that was "
                        "preloaded first, or by a plug-in opened with RTLD_DEEPBIND");
    tell_nothing_recorded(reason);
    names_free(&found);
}

void bypass_tell_missed_init(bool used_sessions)
{
    int started = false;
    PMPI_Initialized(&started);
    if (!(started || used_sessions) || !is_first_process())
        return;
    struct guard guard = guard_begin();
    struct images images = images_loaded();
    if (!started)
        tell_nothing_recorded("the program uses MPI sessions and never called MPI_Init");
    else if (sole_shared_tracer(&images))
        tell_direct_init();
    ARRAY_FREE(&images.list);
    guard_end(&guard);
}
