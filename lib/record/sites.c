#include "record/sites.h"

#include "base/names.h"
#include "record/objects.h"
#include "record/stacks.h"
#include "record/thread.h"

#include <execinfo.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct names described; /* each a line, then a file */
static uint32_t defined_count;

uint64_t site_of(uintptr_t return_address)
{
    const struct code_object *object = object_at(return_address);
    if (!object)
        return OBJECT_UNKNOWN;
    uint64_t bias = site_in(object, 0);
    if (object->permanent && !object->wrappers && !paths_are_recorded()) {
        self.code_begin = object->code_begin;
        self.code_bytes = object->code_bytes;
        self.site_bias = bias;
    }
    return return_address + bias;
}

uintptr_t caller_beyond_wrapper(unsigned function, uintptr_t return_address)
{
    struct code_span wrapper = wrapper_beside(function, return_address);
    if (!wrapper.begin)
        return return_address;
    void *frames[MAX_WRAPPER_FRAMES];
    int count = backtrace(frames, MAX_WRAPPER_FRAMES);
    for (int i = 0; i + 1 < count; i++)
        if ((uintptr_t)frames[i] - wrapper.begin < wrapper.size_bytes)
            return (uintptr_t)frames[i + 1];
    return return_address;
}

static void define_new_sites(void)
{
    for (; recorder.journal && defined_count < described.list.count; defined_count++) {
        uint32_t *line = (uint32_t *)described.list.items[defined_count].bytes;
        struct site_definition site = {.file = (const char *)(line + 1), .line = *line};
        journal_define(recorder.journal, define_site(defined_count, &site));
    }
}

void sites_catch_up(void)
{
    pthread_mutex_lock(&lock);
    define_new_sites();
    pthread_mutex_unlock(&lock);
}

uint64_t site_at_line(const char *file, uint32_t line)
{
    struct buffer description = {0};
    buffer_append(&description, &line, sizeof line);
    buffer_append(&description, file, strlen(file));
    pthread_mutex_lock(&lock);
    uint32_t index = names_add(&described, description.bytes, description.size);
    define_new_sites();
    pthread_mutex_unlock(&lock);
    buffer_free(&description);
    return (uint64_t)OBJECT_LITERAL << 32 | index;
}
