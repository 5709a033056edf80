/* A plug-in is an object that was opened with dlopen. Once it is closed, other code may come to lie
 * at its addresses. Asking the loader whether that has happened takes a global lock.
 *
 * Nobody need ask until a plug-in is closed, and it tells us that itself: the compiler's start
 * files make it call __cxa_finalize, however dlclose was reached. */
#pragma once

#include "record/elf_image.h"
#include "record/recorder.h"

extern INTERNAL bool plugins_in_doubt;

/* From now on, closing any plug-in puts all in doubt. */
void plugins_watch(void);
/* Before anything is remembered of it. One that would not tell us puts all in doubt. */
void plugin_met(const struct dl_phdr_info *image);

static inline bool plugins_may_have_changed(void)
{
    return __atomic_load_n(&plugins_in_doubt, __ATOMIC_RELAXED);
}

/* Whether a plug-in that was met may have gone, since images_unloaded() gave this count. */
static inline bool plugins_changed_since(uint64_t unloads)
{
    return plugins_may_have_changed() && images_unloaded() != unloads;
}
