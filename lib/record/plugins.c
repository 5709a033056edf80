#include "record/plugins.h"

#include <dlfcn.h>
#include <string.h>

#define FINALIZER "__cxa_finalize"

typedef void finalizer(void *object);

bool plugins_in_doubt;
static bool are_watched;

/* The C library comes before us in the loader's search if only a library was linked with us. A
 * plug-in that was opened with RTLD_DEEPBIND may reach us even then. */
static finalizer *next_finalizer(void)
{
    static finalizer *known;
    finalizer *next = __atomic_load_n(&known, __ATOMIC_RELAXED);
    if (!next) {
        next = (finalizer *)(dlsym(RTLD_NEXT, FINALIZER) ?: dlsym(RTLD_DEFAULT, FINALIZER));
        __atomic_store_n(&known, next, __ATOMIC_RELAXED);
    }
    return next;
}

/* Early, since dlsym would wait for another thread's dlopen while the program exits. */
__attribute__((constructor)) static void find_next_finalizer(void)
{
    next_finalizer();
}

static void note_and_finalize(void *object)
{
    if (__atomic_load_n(&are_watched, __ATOMIC_RELAXED))
        __atomic_store_n(&plugins_in_doubt, true, __ATOMIC_RELAXED);
    next_finalizer()(object);
}

EXPORT finalizer exported_finalizer __asm__(FINALIZER) __attribute__((alias("note_and_finalize")));

void plugins_watch(void)
{
    __atomic_store_n(&are_watched, true, __ATOMIC_RELAXED);
}

/* With RTLD_DEEPBIND it leads to the C library's. */
static bool leads_to_our_finalizer(const struct symbol_use *use, void *context)
{
    (void)context;
    return !strcmp(use->name, FINALIZER) && *use->slot == (void *)note_and_finalize;
}

void plugin_met(const struct dl_phdr_info *image)
{
    if (!image_refers_to(image, leads_to_our_finalizer, NULL))
        __atomic_store_n(&plugins_in_doubt, true, __ATOMIC_RELAXED);
}
