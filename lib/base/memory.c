#include "base/memory.h"

#include "base/reserve.h"

#include <errno.h>
#include <malloc.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local jmp_buf *way_out;

/* After malloc has failed. */
static void *last_resort(size_t count, size_t item_size)
{
    if (way_out)
        longjmp(*way_out, 1);
    size_t size;
    void *memory = __builtin_mul_overflow(count, item_size, &size) ? NULL : reserve_take(size);
    if (memory)
        return memory;
    say("out of memory");
    exit(EXIT_FAILURE);
}

void *try_allocate(size_t count, size_t item_size)
{
    int saved_errno = errno;
    void *memory = calloc(count ? count : 1, item_size);
    errno = saved_errno;
    return memory;
}

void *allocate(size_t count, size_t item_size)
{
    void *memory = try_allocate(count, item_size) ?: last_resort(count, item_size);
    if (!way_out)
        reserve_cover(count * item_size);
    return memory;
}

void *reallocate(void *memory, size_t count, size_t item_size)
{
    int saved_errno = errno;
    bool is_reserves = reserve_holds(memory);
    void *moved = is_reserves ? NULL : reallocarray(memory, count ? count : 1, item_size);
    size_t size = count * item_size;
    errno = saved_errno;
    if (moved) {
        if (!way_out)
            reserve_cover(size);
        return moved;
    }
    moved = allocate(count, item_size);
    if (memory) {
        size_t old_size = is_reserves ? reserve_size_of(memory) : malloc_usable_size(memory);
        memcpy(moved, memory, old_size < size ? old_size : size);
        free(memory);
    }
    return moved;
}

char *copy_text(const char *text)
{
    size_t size = strlen(text) + 1;
    return memcpy(allocate(size, 1), text, size);
}

char *format_text(const char *format, ...)
{
    int saved_errno = errno;
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length >= 0)
        return text;
    errno = saved_errno; /* for "%m" */
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    text = allocate(size, 1);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

bool with_memory(void (*work)(void *context), void *context)
{
    jmp_buf here, *outer = way_out;
    if (setjmp(here)) {
        way_out = outer;
        reserve_share();
        return false;
    }
    way_out = &here;
    work(context);
    way_out = outer;
    return true;
}
