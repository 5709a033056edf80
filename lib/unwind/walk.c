#include "unwind/walk.h"

#include "base/hash.h"
#include "base/memory.h"

#include <errno.h>
#include <linux/futex.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

enum { SMALLEST_PAGE = 4096 };

/* Where a function that makecontext started returns to. No call precedes it, so the tables would
 * describe the code before it. */
static uintptr_t end_of_fibre;

static void never_runs(void)
{
}

__attribute__((constructor(101))) static void find_end_of_fibre(void)
{
    static ucontext_t fibre;
    static uintptr_t stack[32];
    getcontext(&fibre);
    fibre.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&fibre, never_runs, 0);
#if defined(__x86_64__)
    end_of_fibre = *(uintptr_t *)fibre.uc_mcontext.gregs[REG_RSP];
#elif defined(__aarch64__)
    end_of_fibre = fibre.uc_mcontext.regs[LINK_REGISTER];
#endif
}

/* The kernel reads the word for us, to compare it before it wakes and moves no threads. */
static bool is_readable(uintptr_t address)
{
    return syscall(SYS_futex, address, FUTEX_CMP_REQUEUE_PRIVATE, 0, NULL, address, 0) == 0 ||
           errno == EAGAIN;
}

__attribute__((no_sanitize_address)) static bool load(struct walk *walk, struct lazy_register *lazy)
{
    if (lazy->state != REGISTER_SAVED)
        return lazy->state == REGISTER_KNOWN;
    uintptr_t address = lazy->value, page = address / SMALLEST_PAGE;
    if (address % sizeof address || walk->word_count == MAX_WALK_WORDS ||
        (page != walk->readable_page && !is_readable(address)))
        return false;
    walk->readable_page = page;
    *lazy = (struct lazy_register){REGISTER_KNOWN, *(const uintptr_t *)address};
    walk->words[walk->word_count++] = (struct stack_word){(const uintptr_t *)address, lazy->value};
    return true;
}

static struct lazy_register apply(struct walk *walk, struct value_rule rule,
                                  struct lazy_register cfa)
{
    if (rule.base > BASE_CFA)
        return (struct lazy_register){REGISTER_LOST, 0};
    struct lazy_register *base = rule.base == BASE_CFA ? &cfa : &walk->registers[rule.base];
    if (!rule.offset && !rule.is_address)
        return *base;
    if (!load(walk, base))
        return (struct lazy_register){REGISTER_LOST, 0};
    return (struct lazy_register){rule.is_address ? REGISTER_SAVED : REGISTER_KNOWN,
                                  base->value + rule.offset};
}

/* On aarch64 the code that ends a handler has no table, and is known by its two instructions. */
static bool find_signal_rules(uintptr_t pc, struct frame_rules *rules)
{
#ifdef __aarch64__
    static const uint32_t code[] = {0xd2800008 | SYS_rt_sigreturn << 5, 0xd4000001};
    if (pc % 4 || !is_readable(pc) || !is_readable(pc + 4) ||
        memcmp((const void *)pc, code, sizeof code) != 0)
        return false;
    *rules = (struct frame_rules){
        .cfa.base = STACK_POINTER, .return_register = PROGRAM_COUNTER, .is_signal_frame = true};
    /* The stack pointer and the program counter follow the 31 others. */
    size_t offset = sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.regs);
    for (unsigned number = 0; number < REGISTERS; number++)
        rules->registers[number] = (struct value_rule){STACK_POINTER, true, offset + 8 * number};
    return true;
#else
    (void)pc, (void)rules;
    return false;
#endif
}

static enum rules_state find_rules(struct walk *walk, uintptr_t return_address)
{
    struct frame_rules *rules = &walk->rules;
    struct kept_rules *kept = &walk->kept[hash_mix(0, return_address) % COUNT_OF(walk->kept)];
    if (return_address && kept->return_address == return_address &&
        kept->unloads == walk->unloads) {
        *rules = kept->rules;
        return RULES_FOUND;
    }
    enum rules_state state = rules_at(return_address - 1, rules);
    if ((state != RULES_FOUND || rules->is_signal_frame) &&
        find_signal_rules(return_address, rules))
        state = RULES_FOUND;
    if (state == RULES_FOUND)
        *kept = (struct kept_rules){return_address, walk->unloads, *rules};
    return state;
}

/* Returns whether there is code at the address. */
static bool come_to(struct walk *walk, uintptr_t return_address)
{
    const struct frame_rules *rules = &walk->rules;
    enum rules_state state = find_rules(walk, return_address);
    walk->return_address = return_address;
    walk->has_rules = state == RULES_FOUND;
    walk->is_glue =
        return_address == end_of_fibre ||
        (walk->has_rules && (rules->is_signal_frame ||
                             rules->registers[rules->return_register].base == BASE_UNDEFINED));
    return state != NOT_CODE;
}

void walk_begin(struct walk *walk, struct walk_start start, uint64_t unloads)
{
    walk->unloads = unloads;
    memset(walk->registers, 0, sizeof walk->registers);
    walk->registers[STACK_POINTER] = (struct lazy_register){REGISTER_KNOWN, start.sp};
    walk->registers[FRAME_POINTER] = (struct lazy_register){REGISTER_KNOWN, start.fp};
    walk->word_count = 0;
    walk->readable_page = start.sp / SMALLEST_PAGE;
    walk->was_interrupted = false;
    come_to(walk, start.pc + 1);
}

static bool step(struct walk *walk)
{
    const struct frame_rules *rules = &walk->rules;
    struct lazy_register cfa = apply(walk, rules->cfa, (struct lazy_register){REGISTER_LOST, 0});
    if (!load(walk, &cfa))
        return false;
    struct lazy_register outer[REGISTERS];
    for (unsigned number = 0; number < REGISTERS; number++)
        outer[number] = apply(walk, rules->registers[number], cfa);
    struct lazy_register pc = outer[rules->return_register];
    outer[rules->return_register].state = REGISTER_LOST; /* the call overwrote it */
    memcpy(walk->registers, outer, sizeof outer);
    walk->was_interrupted = rules->is_signal_frame;
    if (!load(walk, &walk->registers[STACK_POINTER]) || !load(walk, &pc))
        return false;
    walk->stack_pointer = walk->registers[STACK_POINTER].value;
    return come_to(walk, without_signature(pc.value) + walk->was_interrupted);
}

enum walk_step walk_to_caller(struct walk *walk)
{
    if (walk->is_glue && (walk->return_address == end_of_fibre || !walk->rules.is_signal_frame))
        return WALK_WHOLE;
    size_t trusted = walk->word_count;
    uintptr_t trusted_page = walk->readable_page;
    if (walk->has_rules && step(walk))
        return WALK_GOES_ON;
    /* What led nowhere may lie beyond the stack's end, in a page that is unmapped later. */
    while (trusted < walk->word_count &&
           (uintptr_t)walk->words[trusted].address / SMALLEST_PAGE == trusted_page)
        trusted++;
    walk->word_count = trusted;
    return WALK_CUT;
}
