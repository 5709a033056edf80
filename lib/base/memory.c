#include "base/memory.h"

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

/* Pieces this small lie in malloc's heap, where they can be used again even if the system will
 * give no more. They are never touched, so they cost little but addresses. */
enum { PIECE_BYTES = 120 << 10, PIECE_COUNT = 34, PIECES_AT_ONCE = PIECE_COUNT / 4 };
enum { LARGE_BYTES = 256 << 10, PATIENCE_NAPS = 1000, NAP_NS = 10000000 };

static _Thread_local jmp_buf *way_out;

static struct {
    void (*on_shortage)(void);
    void *pieces[PIECE_COUNT], *pin;
    /* Room for the largest table to double: a mapping that begins with its size. */
    size_t *headroom, largest_bytes;
} reserve;

void memory_keep_reserve(void (*on_shortage)(void))
{
    for (int i = 0; i < PIECE_COUNT; i++)
        reserve.pieces[i] = malloc(PIECE_BYTES);
    /* Keeps the pieces off the top of the heap, which free() returns to the system. */
    reserve.pin = malloc(PIECE_BYTES);
    reserve.on_shortage = on_shortage;
}

static bool replace_headroom(size_t *mapping)
{
    size_t *old = __atomic_exchange_n(&reserve.headroom, mapping, __ATOMIC_ACQ_REL);
    return old && munmap(old, *old) == 0;
}

static void keep_headroom(size_t size_bytes)
{
    if (size_bytes < LARGE_BYTES || !reserve.on_shortage || way_out ||
        size_bytes <= __atomic_load_n(&reserve.largest_bytes, __ATOMIC_RELAXED))
        return;
    __atomic_store_n(&reserve.largest_bytes, size_bytes, __ATOMIC_RELAXED);
    int saved_errno = errno;
    size_t *mapping =
        mmap(NULL, 3 * size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) {
        reserve.on_shortage();
        replace_headroom(NULL);
    } else {
        *mapping = 3 * size_bytes;
        replace_headroom(mapping);
    }
    errno = saved_errno;
}

/* Only a part at a time, since MPI_Finalize will need some too. */
static bool draw_on_reserve(void)
{
    int freed = 0;
    for (int i = 0; i < PIECE_COUNT && freed < PIECES_AT_ONCE; i++) {
        void *piece = __atomic_exchange_n(&reserve.pieces[i], NULL, __ATOMIC_ACQ_REL);
        freed += piece != NULL;
        free(piece);
    }
    return replace_headroom(NULL) || freed;
}

/* After a failed attempt. It returns only if another is worth making. */
static void find_memory(int *naps)
{
    if (way_out)
        longjmp(*way_out, 1);
    if (reserve.on_shortage) {
        reserve.on_shortage();
        if (draw_on_reserve())
            return;
        /* Another thread took what was set aside, and may give it back. */
        if (++*naps <= PATIENCE_NAPS) {
            nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
            return;
        }
    }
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
    void *memory;
    for (int naps = 0; !(memory = try_allocate(count, item_size));)
        find_memory(&naps);
    keep_headroom(count * item_size);
    return memory;
}

void *reallocate(void *memory, size_t count, size_t item_size)
{
    int saved_errno = errno;
    void *moved;
    for (int naps = 0; !(moved = reallocarray(memory, count ? count : 1, item_size));)
        find_memory(&naps);
    keep_headroom(count * item_size);
    errno = saved_errno;
    return moved;
}

char *copy_text(const char *text)
{
    size_t size = strlen(text) + 1;
    return memcpy(allocate(size, 1), text, size);
}

char *format_text(const char *format, ...)
{
    /* "%m" must mean the same at each attempt. */
    for (int naps = 0, saved_errno = errno;; errno = saved_errno) {
        char *text;
        va_list arguments;
        va_start(arguments, format);
        int size = vasprintf(&text, format, arguments);
        va_end(arguments);
        if (size >= 0)
            return text;
        find_memory(&naps);
    }
}

bool with_memory(void (*work)(void *context), void *context)
{
    jmp_buf here, *outer = way_out;
    if (setjmp(here)) {
        way_out = outer;
        return false;
    }
    way_out = &here;
    work(context);
    way_out = outer;
    return true;
}
