#include "mpi/unrecorded.h"

#include "base/files.h"
#include "journal/format/order_end.h"
#include "mpi/other_tools.h"

#include <dlfcn.h>
#include <stdatomic.h>

typedef void *lookup_function(void *handle, const char *name);

static lookup_function *real_dlsym;
static atomic_bool counted_calls, missed_calls;

/* Within another call it may be a tool's or MPI's own way of carrying that one out. */
bool mpi_call_enter_unrecorded(struct mpi_call *call, struct call_room *room, unsigned function,
                               enum binding binding, struct caller caller)
{
    if (gate_read() & GATE_OFF)
        return false;
    if (self.frame > caller.frame) {
        missed_calls = true;
        return false;
    }
    if (!counted_calls && !atomic_exchange(&counted_calls, true))
        order_tell(ORDER_UNRECORDED_CALLS);
    bool was_muted = thread_mute(), entered = mpi_call_enter(call, room, function, binding, caller);
    thread_unmute(was_muted);
    return entered;
}

bool stand_ins_missed_calls(void)
{
    return missed_calls;
}

bool is_stand_in(const void *function)
{
    for (const struct stand_in *row = stand_ins; row->name; row++)
        if (row->function == function)
            return true;
    return false;
}

static const struct stand_in *stand_in_for(const char *name)
{
    for (const struct stand_in *row = stand_ins; has_prefix(name, "PMPI_") && row->name; row++)
        if (row->entry && !strcmp(row->name, name))
            return row;
    return NULL;
}

static void *look_up_stand_in(void *handle, const char *name)
{
    (void)handle;
    return stand_in_for(name)->function;
}

INTERNAL __attribute__((used)) lookup_function *mpitrace_choose_lookup(void *handle,
                                                                       const char *name);
lookup_function *mpitrace_choose_lookup(void *handle, const char *name)
{
    const struct stand_in *row = stand_in_for(name);
    return row && real_dlsym(handle, name) == row->entry ? look_up_stand_in : real_dlsym;
}

/* dlsym's answer depends on its return address, so the chosen function is reached by a jump, which
 * C cannot promise. */
#define DLSYM_STAND_IN(code)                                                                       \
    INTERNAL lookup_function mpitrace_dlsym;                                                       \
    __asm__(".pushsection .text; .balign 16; .globl mpitrace_dlsym; .hidden mpitrace_dlsym\n"      \
            ".type mpitrace_dlsym, %function; mpitrace_dlsym: .cfi_startproc\n" code               \
            "\n.cfi_endproc; .size mpitrace_dlsym, . - mpitrace_dlsym; .popsection")
#if defined __x86_64__
DLSYM_STAND_IN("endbr64; sub $24, %rsp; .cfi_adjust_cfa_offset 24\n"
               "mov %rdi, (%rsp); mov %rsi, 8(%rsp); call mpitrace_choose_lookup\n"
               "mov (%rsp), %rdi; mov 8(%rsp), %rsi\n"
               "add $24, %rsp; .cfi_adjust_cfa_offset -24; jmp *%rax");
#elif defined __aarch64__
DLSYM_STAND_IN("hint 34; stp x0, x1, [sp, -32]!; .cfi_adjust_cfa_offset 32\n"
               "str x30, [sp, 16]; .cfi_offset x30, -16; bl mpitrace_choose_lookup; mov x16, x0\n"
               "ldr x30, [sp, 16]; .cfi_restore x30\n"
               "ldp x0, x1, [sp], 32; .cfi_adjust_cfa_offset -32; br x16");
#else
#define mpitrace_dlsym real_dlsym
#endif

struct watched_image {
    const struct dl_phdr_info *image, *tracer;
    bool watches_dlsym;
};

static bool redirect_reference(const struct symbol_use *reference, void *context)
{
    const struct watched_image *job = context;
    if (reference->defined_there || is_forwarding_slot(job->tracer, reference->slot))
        return false;
    const struct stand_in *row = stand_in_for(reference->name);
    if (row)
        image_redirect(job->image, reference, row->entry, row->function);
    else if (job->watches_dlsym && !strcmp(reference->name, "dlsym"))
        image_redirect(job->image, reference, (void *)real_dlsym, (void *)mpitrace_dlsym);
    return false;
}

static bool is_use_of_mpi(const struct symbol_use *reference, void *unused)
{
    (void)unused;
    return has_prefix(reference->name, "MPI_") || has_prefix(reference->name, "PMPI_");
}

/* Neither MPI, nor a tool that has MPI's profiling entries too, nor one that we forward to. */
static bool is_programs(const struct dl_phdr_info *image, const struct dl_phdr_info *tracer)
{
    if (!image->dlpi_name[0] && image == tracer)
        return true;
    for (const struct stand_in *row = stand_ins; row->name; row++)
        if (image_function(image, row->name).begin ||
            (image >= tracer && image_function(image, row->name + strlen("P")).begin))
            return false;
    return !is_part_of_mpi(image);
}

void redirect_to_stand_ins(const struct images *images)
{
    const struct dl_phdr_info *tracer = sole_tracer(images);
    if (!tracer)
        return;
    for (struct stand_in *row = stand_ins; row->name; row++)
        ARRAY_EACH (image, &images->list)
            row->entry = row->entry ?: (void *)image_function(image, row->name).begin;
    real_dlsym = dlsym;
    ARRAY_EACH (image, &images->list) {
        /* If a program at a fixed address takes dlsym's address, real_dlsym leads through its slot.
         */
        bool watches_dlsym = !image_code_at(image, (uintptr_t)real_dlsym) &&
                             (!image->dlpi_name[0] || image_refers_to(image, is_use_of_mpi, NULL));
        if (is_programs(image, tracer))
            image_refers_to(image, redirect_reference,
                            &(struct watched_image){image, tracer, watches_dlsym});
    }
}
