#include "mpi/imports.h"

#include "journal/format/order_end.h"
#include "mpi/other_tools.h"
#include "mpi/unrecorded.h"
#include "record/mpi_names.h"

#include <errno.h>
#include <fnmatch.h>
#include <strings.h>

struct import_search {
    struct images images;
    const struct dl_phdr_info *tracer, *image;
    const char *first_unwrapped;
};

/* Stops with true once `accept` does. After a static link, the tracer's own imports cannot be told
 * from the program's. */
static bool search_programs_imports(bool (*accept)(const struct symbol_use *, void *search),
                                    struct import_search *search)
{
    bool found = false;
    search->images = images_loaded();
    search->tracer = image_with_code(&search->images, (void *)search_programs_imports);
    ARRAY_EACH (image, &search->images.list) {
        search->image = image;
        if (!image->dlpi_name[0] || (image != search->tracer && !is_part_of_mpi(image)))
            found = found || image_refers_to(image, accept, search);
    }
    ARRAY_FREE(&search->images.list);
    return found;
}

static bool hides_messages(const struct symbol_use *use, void *context)
{
    const struct import_search *search = context;
    const char *name = use->name;
    if (use->defined_there || strncasecmp(name, "pmpi", strlen("pmpi")) != 0)
        return false;
    bool is_redirected = is_stand_in(*use->slot) || is_forwarding_slot(search->tracer, use->slot);
    return !is_redirected && (strcasestr(name, "send") || strcasestr(name, "recv") ||
                              strcasestr(name, "_start") || strcasestr(name, "mprobe"));
}

bool program_may_hide_messages(void)
{
    return stand_ins_missed_calls() ||
           search_programs_imports(hides_messages, &(struct import_search){0});
}

static bool note_if_hiding(const struct symbol_use *use, void *context)
{
    const struct dl_phdr_info *image = ((const struct import_search *)context)->image;
    bool was_never_called = use->may_be_lazy && image_code_at(image, (uintptr_t)*use->slot);
    if (!hides_messages(use, context) || was_never_called ||
        image_function(image, use->name + 1).begin || image_function(image, "MPI_Init").begin ||
        image_function(image, "MPI_Finalize").begin)
        return false;
    recorder_note(NOTE(NOTE_MESSAGES_MAY_HIDE,
                       basename(image->dlpi_name[0] ? image->dlpi_name : program_invocation_name),
                       use->name));
    order_tell(ORDER_HIDES);
    return true;
}

void note_hidden_messages(void)
{
    static bool noted;
    noted = noted || search_programs_imports(note_if_hiding, &(struct import_search){0});
}

/* In any binding's spelling. */
static bool is_left_alone(const char *entry)
{
    for (const char *const *pattern = unwrapped_patterns; *pattern; pattern++) {
        SCOPED char *with_suffix = format_text("%s_*", *pattern);
        if (!fnmatch(*pattern, entry, FNM_CASEFOLD) || !fnmatch(with_suffix, entry, FNM_CASEFOLD))
            return true;
    }
    return false;
}

/* Its profiling twin tells an entry point from a variable, and from others' functions. */
static bool is_unwrapped_entry(const struct import_search *search, const char *name)
{
    if (!is_mpi_symbol(name) || image_function(search->tracer, name).begin || is_left_alone(name))
        return false;
    ARRAY_EACH (image, &search->images.list)
        if (image_function(image, name).begin && has_profiling_entry(image, name))
            return true;
    return false;
}

/* Stops at the second. */
static bool find_unwrapped(const struct symbol_use *use, void *context)
{
    struct import_search *search = context;
    if (use->defined_there || !is_unwrapped_entry(search, use->name))
        return false;
    search->first_unwrapped = search->first_unwrapped ?: use->name;
    return strcmp(search->first_unwrapped, use->name) != 0;
}

void note_unwrapped_entries(void)
{
    static bool noted;
    struct import_search search = {0};
    bool has_others = !noted && search_programs_imports(find_unwrapped, &search);
    if (!search.first_unwrapped)
        return;
    noted = true;
    recorder_note(
        NOTE(NOTE_ENTRIES_UNWRAPPED, search.first_unwrapped, has_others ? " and its like" : ""));
}
