#include "record/own_functions.h"

#include "base/array.h"
#include "base/map.h"
#include "record/elf_image.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>

struct question {
    const char *name;
    void *return_address;
};

struct remembered_function {
    void *function;
    uint64_t at_unloads;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map answers = MAP_OF(struct question, struct remembered_function);

struct function_search {
    struct question question;
    ARRAY(char *) callers; /* the objects that the call may come from */
};

static bool is_named(const struct symbol_use *reference, void *wanted)
{
    return !strcmp(reference->name, wanted);
}

/* After a tail call the return address lies in another object, so every one that refers to the name
 * is a candidate, unless the return address is in one of them. */
static int collect_callers(struct dl_phdr_info *image, size_t size, void *context)
{
    (void)size;
    struct function_search *search = context;
    if (!image_refers_to(image, is_named, (void *)search->question.name))
        return false;
    bool certain = image_code_at(image, (uintptr_t)search->question.return_address);
    while (certain && search->callers.count)
        free(search->callers.items[--search->callers.count]);
    *ARRAY_PUSH(&search->callers) = copy_text(image->dlpi_name);
    return certain;
}

static void *unless_ours(void *function)
{
    return function && image_holding(function) != image_holding(&answers) ? function : NULL;
}

/* A plug-in that was opened RTLD_LOCAL may have one that only it can see. */
static void *seen_by(const char *object, const char *name)
{
    void *handle = object[0] ? dlopen(object, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *found = handle ? unless_ours(dlsym(handle, name)) : NULL;
    if (handle)
        dlclose(handle);
    return found;
}

static void *look_up(struct question question)
{
    struct function_search search = {.question = question};
    void *found = unless_ours(dlsym(RTLD_NEXT, question.name));
    if (!found)
        dl_iterate_phdr(collect_callers, &search);
    ARRAY_EACH (caller, &search.callers) {
        if (!found)
            found = seen_by(*caller, question.name);
        free(*caller);
    }
    ARRAY_FREE(&search.callers);
    /* A lookup that failed must not show in the program's next dlerror. */
    dlerror();
    return found;
}

/* The loader is asked outside our lock: a library's constructor may call under the loader's. */
void *programs_own_function(const char *name, void *return_address)
{
    struct question question = {name, return_address};
    uint64_t unloads = images_unloaded();
    pthread_mutex_lock(&lock);
    const struct remembered_function *known = map_find(&answers, &question);
    bool holds = known && known->at_unloads == unloads;
    void *function = holds ? known->function : NULL;
    pthread_mutex_unlock(&lock);
    if (holds)
        return function;
    int saved_errno = errno;
    function = look_up(question);
    pthread_mutex_lock(&lock);
    if (return_address)
        *(struct remembered_function *)map_at(&answers, &question, NULL) =
            (struct remembered_function){function, unloads};
    pthread_mutex_unlock(&lock);
    errno = saved_errno;
    return function;
}
