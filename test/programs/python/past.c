/* Imitates as much of Python 3.8 as the tracer reads, to meet cases that are rare in the real one.
 * Link it with -rdynamic as python3.8. usage: python3.8 LAYER.so CASE
 *   cold         a call passes through the evaluator, and another through a part moved out of it
 *   overwritten  the shutdown frees a thread's frame just after the tracer has found it
 *   unmapped     the same, and the frame's page goes too */
#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

/* Words of its objects. */
enum { THREAD_FRAME = 3, FRAME_BACK = 3, FRAME_CODE = 4, PAGE_BYTES = 4096, COMPACT_ASCII = 0x64 };
enum { CODE_FIRST_LINE = 5, CODE_FILE = 13, CODE_NAME = 14, CODE_LINES = 15, CODE_WORDS = 22 };

static struct text {
    uintptr_t head[2], length, hash, state, wide;
    char bytes[8];
} file = {.length = 4, .state = COMPACT_ASCII, .bytes = "a.py"}, no_lines,
  inner = {.length = 5, .state = COMPACT_ASCII, .bytes = "inner"},
  outer = {.length = 5, .state = COMPACT_ASCII, .bytes = "outer"};

const uint64_t PyCode_Type[5] = {[4] = CODE_WORDS * sizeof(uintptr_t)};
static uintptr_t *thread_state[THREAD_FRAME + 1];
static void (*barrier)(void), (*call_back)(void *);
static const char *wanted_case;
static int checks_until_shutdown = -1;

const char *Py_GetVersion(void)
{
    return "3.8.20 (default)";
}

void *PyGILState_GetThisThreadState(void)
{
    return thread_state;
}

/* The shutdown comes between the last check that succeeds and its return. */
int Py_IsInitialized(void)
{
    if (!checks_until_shutdown)
        return 0;
    if (--checks_until_shutdown)
        return 1;
    memset(thread_state[THREAD_FRAME], 0xdd, PAGE_BYTES);
    if (!strcmp(wanted_case, "unmapped"))
        mprotect(thread_state[THREAD_FRAME], PAGE_BYTES, PROT_NONE);
    return 1;
}

static void push_frame(const struct text *name)
{
    uintptr_t *frame =
        mmap(NULL, PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    uintptr_t *code = frame + 32;
    code[CODE_FIRST_LINE] = 1;
    code[CODE_FILE] = (uintptr_t)&file;
    code[CODE_NAME] = (uintptr_t)name;
    code[CODE_LINES] = (uintptr_t)&no_lines;
    frame[FRAME_CODE] = (uintptr_t)code;
    frame[FRAME_BACK] = (uintptr_t)thread_state[THREAD_FRAME];
    thread_state[THREAD_FRAME] = frame;
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
void *_PyEval_EvalFrameDefault(void *name)
{
    push_frame(name);
    if (name == &outer)
        call_back(&inner);
    for (int i = 0; name == &inner && i < (strcmp(wanted_case, "cold") ? 2 : 1); i++) {
        checks_until_shutdown = i ? 2 : -1;
        barrier();
    }
    thread_state[THREAD_FRAME] = NULL;
    return NULL;
}

static void evaluate_in_cold_part(void)
{
    push_frame(&outer);
    call_back(&inner);
}

void *PyObject_CallObject(void *name, void *arguments)
{
    (void)arguments;
    return _PyEval_EvalFrameDefault(name);
}

int main(int argc, char **argv)
{
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &level);
    void *layer = dlopen(argv[1], RTLD_NOW);
    barrier = (void (*)(void))dlsym(layer, "barrier");
    call_back = (void (*)(void *))dlsym(layer, "call_back");
    wanted_case = argv[2];
    pthread_t daemon;
    if (!strcmp(wanted_case, "cold")) {
        _PyEval_EvalFrameDefault(&outer);
        evaluate_in_cold_part();
    } else if (!pthread_create(&daemon, NULL, _PyEval_EvalFrameDefault, &inner)) {
        pthread_join(daemon, NULL);
    }
    return MPI_Finalize();
}
