#include "record/stacks.h"

#include "base/stack.h"
#include "record/own_frames.h"
#include "record/paths.h"
#include "record/plugins.h"
#include "record/thread.h"
#include "unwind/known_stacks.h"

#include <errno.h>
#include <sys/mman.h>

enum stack_trait {
    HAS_PLUGIN = 1, /* other code may come to lie at its addresses */
    HAS_INTERPRETER = 2
};

/* Mapped, since the thread's stack may be small and malloc may be what a signal interrupted. */
struct thread_stacks {
    struct known_stacks known;
    uint64_t unloads; /* as images_unloaded() was when stacks with plug-ins were learnt */
    bool has_plugins;
    struct walk walk;
    struct stack_frames frames;
};

struct stack_lesson {
    unsigned function;
    struct stack_key key;
    struct walk_start start;
    struct stack_meaning meaning;
};

static void note_lack_of_memory(void *context)
{
    static bool told;
    (void)context;
    if (!__atomic_exchange_n(&told, true, __ATOMIC_RELAXED))
        recorder_note(NOTE(NOTE_NO_MEMORY_FOR_PATHS));
}

bool stacks_prepare(void)
{
    if (self.stacks)
        return true;
    int saved_errno = errno;
    thread_details();
    void *memory = mmap(NULL, sizeof *self.stacks, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) {
        with_room_on_stack(note_lack_of_memory, NULL);
    } else {
        madvise(memory, sizeof *self.stacks, MADV_NOHUGEPAGE);
        self.stacks = memory;
    }
    errno = saved_errno;
    return self.stacks;
}

void stacks_release(void)
{
    struct thread_stacks *stacks = self.stacks;
    self.stacks = NULL;
    if (stacks)
        munmap(stacks, sizeof *stacks);
}

static uint32_t depth_to_keep(void)
{
    bool is_whole = recorder.settings.call_paths != NO && !paths_are_full();
    return is_whole ? MAX_PATH_DEPTH : recorder.settings.traceback_level + 1;
}

static uint32_t path_of(const struct own_frames *own)
{
    uint32_t path = own->is_cut ? path_add((struct path_node){.kind = PATH_CUT}) : NO_PATH;
    for (size_t i = own->count; i--;)
        path = path_add((struct path_node){path, PATH_NATIVE, .address = own->sites[i]});
    return path;
}

static void forget_all(struct thread_stacks *stacks)
{
    stacks_forget(&stacks->known);
    stacks->has_plugins = false;
}

/* A signal handler forgets nothing, since it may have interrupted a search. */
static void remember(struct thread_stacks *stacks, const struct stack_lesson *lesson,
                     uint64_t unloads)
{
    bool may_forget = !stacks->frames.in_handler;
    if (stacks->has_plugins && stacks->unloads != unloads) {
        if (!may_forget)
            return;
        forget_all(stacks);
    }
    if (!stack_remember(&stacks->known, lesson->key, &stacks->walk, lesson->meaning) &&
        may_forget) {
        forget_all(stacks);
        stack_remember(&stacks->known, lesson->key, &stacks->walk, lesson->meaning);
    }
    stacks->unloads = unloads;
    stacks->has_plugins |= lesson->meaning.traits & HAS_PLUGIN;
}

static void learn_without_signals(struct thread_stacks *stacks, struct stack_lesson *lesson)
{
    static bool told_depth;
    uint64_t unloads = images_unloaded();
    walk_begin(&stacks->walk, lesson->start, unloads);
    frames_collect(&stacks->frames, &stacks->walk);
    const struct own_frames *own;
    uint32_t depth, path;
    do { /* again, if this very path fills the tree */
        depth = depth_to_keep();
        own = frames_choose(&stacks->frames, lesson->function, lesson->key.value, depth);
        path = path_of(own);
    } while (depth != depth_to_keep());
    bool may_allocate = !stacks->frames.may_be_in_malloc;
    if (own->is_too_deep && depth == MAX_PATH_DEPTH && may_allocate &&
        !__atomic_exchange_n(&told_depth, true, __ATOMIC_RELAXED))
        recorder_note(NOTE(NOTE_PATH_TOO_DEEP, MAX_PATH_DEPTH));
    void *interpreter =
        path_completer.prepare && may_allocate
            ? path_completer.prepare(path, own->stack_pointers, stacks->frames.in_handler)
            : NULL;
    lesson->meaning = (struct stack_meaning){path_site(path), interpreter,
                                             (own->has_plugin ? HAS_PLUGIN : 0) |
                                                 (interpreter ? HAS_INTERPRETER : 0)};
    if (own->deciding_words < stacks->walk.word_count)
        stacks->walk.word_count = own->deciding_words;
    if (!own->is_provisional)
        remember(stacks, lesson, unloads);
}

static void learn(void *lesson)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    learn_without_signals(self.stacks, lesson);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

__attribute__((noinline)) static uint64_t site_on_other_path(unsigned function,
                                                             uintptr_t return_address, uintptr_t pc,
                                                             uintptr_t sp, const void *frame)
{
    struct thread_stacks *stacks = self.stacks;
    struct stack_lesson lesson = {
        function, {frame, return_address}, {pc, sp, (uintptr_t)frame}, {0}};
    bool is_stale = stacks->has_plugins && plugins_changed_since(stacks->unloads);
    const struct stack_meaning *meaning =
        stack_recognise(&stacks->known, lesson.key, is_stale ? HAS_PLUGIN : 0);
    if (!meaning) {
        with_room_on_stack(learn, &lesson);
        meaning = &lesson.meaning;
    }
    if (meaning->extra)
        return path_site(path_completer.complete(meaning->extra));
    return meaning->site;
}

__attribute__((noinline)) uint64_t site_on_path(unsigned function, uintptr_t return_address)
{
    const void *frame = __builtin_frame_address(0);
    unsigned refused = HAS_INTERPRETER | (plugins_may_have_changed() ? HAS_PLUGIN : 0);
    const struct stack_meaning *meaning =
        stack_recognise(&self.stacks->known, (struct stack_key){frame, return_address}, refused);
    if (LIKELY(meaning))
        return meaning->site;
    struct walk_start start;
    TAKE_START(start);
    uint64_t site = site_on_other_path(function, return_address, start.pc, start.sp, frame);
    KEEP_START();
    return site;
}
