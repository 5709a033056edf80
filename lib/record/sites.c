#include "record/sites.h"

#include "base/names.h"
#include "record/objects.h"
#include "record/thread.h"

#include <execinfo.h>

enum { MAX_OWN_FRAMES = 12 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct names described; /* each a word for the depth or line, then the stack or file */
static uint32_t defined_count;

uint64_t site_of(uintptr_t return_address)
{
    const struct code_object *object = object_at(return_address);
    if (!object)
        return OBJECT_UNKNOWN;
    uint64_t bias = ((uint64_t)object->id << 32) - object->code_begin;
    if (object->permanent && !object->wrappers) {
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
    void *frames[MAX_OWN_FRAMES];
    int count = backtrace(frames, MAX_OWN_FRAMES);
    for (int i = 0; i + 1 < count; i++)
        if ((uintptr_t)frames[i] - wrapper.begin < wrapper.size_bytes)
            return (uintptr_t)frames[i + 1];
    return return_address;
}

static void define_new_sites(void)
{
    for (; recorder.journal && defined_count < described.list.count; defined_count++) {
        uint64_t *words = (uint64_t *)described.list.items[defined_count].bytes;
        struct site_definition site = {
            .line = words[0] >> 32, .depth = (uint32_t)words[0], .stack = words + 1};
        site.file = site.depth ? "" : (const char *)(words + 1);
        journal_define(recorder.journal, define_site(defined_count, &site));
    }
}

void sites_catch_up(void)
{
    pthread_mutex_lock(&lock);
    define_new_sites();
    pthread_mutex_unlock(&lock);
}

static uint64_t site_described(uint64_t object, const void *description, size_t size)
{
    pthread_mutex_lock(&lock);
    uint32_t index = names_add(&described, description, size);
    define_new_sites();
    pthread_mutex_unlock(&lock);
    return object << 32 | index;
}

uint64_t site_with_callers(uintptr_t return_address)
{
    /* glibc's backtrace uses the compiler's unwinder, which needs no frame pointers. */
    void *frames[MAX_OWN_FRAMES + MAX_STACK_DEPTH];
    int wanted = (int)recorder.settings.traceback_level + 1;
    int count = backtrace(frames, MAX_OWN_FRAMES + wanted), first = 0;
    while (first < count && (uintptr_t)frames[first] != return_address)
        first++;
    uint64_t words[1 + MAX_STACK_DEPTH] = {1, site_of(return_address)};
    for (int i = first + 1; i < count && i < first + wanted; i++) {
        /* The C library's start-up code is no caller that anyone means. */
        const struct code_object *object = object_at((uintptr_t)frames[i]);
        if (object && object->is_libc)
            break;
        words[++words[0]] = site_of((uintptr_t)frames[i]);
    }
    return site_described(OBJECT_STACK, words, (1 + words[0]) * sizeof *words);
}

uint64_t site_at_line(const char *file, uint32_t line)
{
    struct buffer description = {0};
    buffer_append(&description, &(uint64_t){(uint64_t)line << 32}, sizeof(uint64_t));
    buffer_append(&description, file, strlen(file));
    uint64_t site = site_described(OBJECT_LITERAL, description.bytes, description.size);
    buffer_free(&description);
    return site;
}
