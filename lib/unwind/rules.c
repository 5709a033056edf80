/* The formats are those of the LSB ("Exception Frames") and of DWARF 5, section 6.4. */
#include "unwind/rules.h"

#include "base/buffer.h"

#include <link.h>
#include <string.h>

enum {
    CFA_NOP = 0x00,
    CFA_ADVANCE_LOC1 = 0x02,
    CFA_ADVANCE_LOC2 = 0x03,
    CFA_ADVANCE_LOC4 = 0x04,
    CFA_OFFSET_EXTENDED = 0x05,
    CFA_RESTORE_EXTENDED = 0x06,
    CFA_UNDEFINED = 0x07,
    CFA_SAME_VALUE = 0x08,
    CFA_REGISTER = 0x09,
    CFA_REMEMBER_STATE = 0x0a,
    CFA_RESTORE_STATE = 0x0b,
    CFA_DEF_CFA = 0x0c,
    CFA_DEF_CFA_REGISTER = 0x0d,
    CFA_DEF_CFA_OFFSET = 0x0e,
    CFA_DEF_CFA_EXPRESSION = 0x0f,
    CFA_EXPRESSION = 0x10,
    CFA_OFFSET_EXTENDED_SF = 0x11,
    CFA_DEF_CFA_SF = 0x12,
    CFA_DEF_CFA_OFFSET_SF = 0x13,
    CFA_VAL_OFFSET = 0x14,
    CFA_VAL_EXPRESSION = 0x16,
    CFA_NEGATE_RA_STATE = 0x2d,
    CFA_ARGS_SIZE = 0x2e,
    /* These three have an operand in their low six bits. */
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0
};

enum { OP_DEREF = 0x06, OP_LIT0 = 0x30, OP_BREG0 = 0x70 };
enum { MAX_REMEMBERED = 4 };

/* A run through the instructions of one function's entry, and of the common entry before it. */
struct rule_program {
    uint64_t code_factor, distance; /* from the current row to the wanted address */
    int64_t data_factor;
    uintptr_t address;
    bool reached;
    struct frame_rules *rules, initial, remembered[MAX_REMEMBERED];
    unsigned remembered_count;
};

/* Both processors are little-endian. */
static uint64_t fixed_number(struct cursor *cursor, size_t size)
{
    uint64_t number = 0;
    cursor_read(cursor, &number, size);
    return number;
}

static int64_t signed_number(struct cursor *cursor)
{
    size_t left = cursor->left;
    uint64_t number = cursor_number(cursor), bits = 7 * (left - cursor->left);
    if (bits && bits < 64 && number >> (bits - 1))
        number |= UINT64_MAX << bits;
    return (int64_t)number;
}

/* A pointer's bits, with no base added. */
static uint64_t encoded_number(struct cursor *cursor, unsigned encoding)
{
    static const uint8_t sizes[8] = {[0] = sizeof(void *), [2] = 2, [3] = 4, [4] = 8};
    if (!sizes[encoding % 8])
        return cursor_number(cursor);
    return fixed_number(cursor, sizes[encoding % 8]);
}

static struct value_rule rule_from(uint64_t base, int64_t offset, bool is_address)
{
    bool fits = base < REGISTERS && offset == (int32_t)offset;
    return (struct value_rule){fits ? base : BASE_UNKNOWN, is_address, (int32_t)offset};
}

static struct value_rule rule_from_cfa(const struct rule_program *program, int64_t steps,
                                       bool is_address)
{
    return (struct value_rule){BASE_CFA, is_address, (int32_t)(steps * program->data_factor)};
}

/* A signal may come in an entry of x86-64's PLT, which pushes a word at some point of its 16 bytes.
 * The expression then goes on with: + (((rip & 15) >= point) << 3). */
static int64_t pushed_in_plt(struct cursor *expression, uintptr_t address)
{
    static const char before[] = {(char)0x80, 0, 0x3f, 0x1a}, after[] = {0x2a, 0x33, 0x24, 0x22};
    const char *rest = expression->next;
    if (expression->left != sizeof before + 1 + sizeof after ||
        memcmp(rest, before, sizeof before) != 0 ||
        memcmp(rest + sizeof before + 1, after, sizeof after) != 0)
        return 0;
    expression->left = 0;
    return (int)(address % 16) >= rest[sizeof before] - OP_LIT0 ? 8 : 0;
}

/* Realigned frames and signal frames need only a register plus an offset, and perhaps a load. */
static struct value_rule expression_rule(const struct rule_program *program, struct cursor *code,
                                         bool is_address)
{
    struct cursor expression = cursor_bytes(code);
    uint64_t base = fixed_number(&expression, 1) - OP_BREG0;
    int64_t offset = signed_number(&expression);
    offset += pushed_in_plt(&expression, program->address);
    bool loads = !is_address && expression.left == 1 && *expression.next == OP_DEREF;
    return rule_from(base < 32 && expression.left == loads ? base : BASE_UNKNOWN, offset,
                     is_address || loads);
}

/* The instructions that name a register first. */
static void set_register(struct rule_program *program, unsigned operation, uint64_t number,
                         struct cursor *code)
{
    struct value_rule rule = {.base = BASE_UNDEFINED};
    if (operation == CFA_OFFSET_EXTENDED || operation == CFA_VAL_OFFSET)
        rule = rule_from_cfa(program, (int64_t)cursor_number(code), operation != CFA_VAL_OFFSET);
    else if (operation == CFA_OFFSET_EXTENDED_SF)
        rule = rule_from_cfa(program, signed_number(code), true);
    else if (operation == CFA_RESTORE_EXTENDED && number < REGISTERS)
        rule = program->initial.registers[number];
    else if (operation == CFA_SAME_VALUE || operation == CFA_REGISTER)
        rule = rule_from(operation == CFA_REGISTER ? cursor_number(code) : number, 0, false);
    else if (operation == CFA_EXPRESSION || operation == CFA_VAL_EXPRESSION)
        rule = expression_rule(program, code, operation == CFA_EXPRESSION);
    if (number < REGISTERS)
        program->rules->registers[number] = rule;
}

static void set_cfa(struct rule_program *program, unsigned operation, struct cursor *code)
{
    struct value_rule *cfa = &program->rules->cfa;
    bool keeps_base = operation == CFA_DEF_CFA_OFFSET || operation == CFA_DEF_CFA_OFFSET_SF;
    uint64_t base = keeps_base ? cfa->base : cursor_number(code);
    int64_t offset = cfa->offset;
    if (operation == CFA_DEF_CFA || operation == CFA_DEF_CFA_OFFSET)
        offset = (int64_t)cursor_number(code);
    else if (operation != CFA_DEF_CFA_REGISTER)
        offset = signed_number(code) * program->data_factor;
    *cfa = rule_from(base, offset, false);
}

static void advance(struct rule_program *program, uint64_t steps)
{
    program->reached = steps * program->code_factor > program->distance;
    program->distance -= steps * program->code_factor;
}

static void run_instruction(struct rule_program *program, struct cursor *code)
{
    unsigned byte = fixed_number(code, 1), operation = byte & 0xc0 ? byte & 0xc0 : byte;
    switch (operation) {
    case CFA_ADVANCE_LOC:
        advance(program, byte % 64);
        break;
    case CFA_ADVANCE_LOC1:
    case CFA_ADVANCE_LOC2:
    case CFA_ADVANCE_LOC4:
        advance(program, fixed_number(code, 1U << (operation - CFA_ADVANCE_LOC1)));
        break;
    case CFA_OFFSET:
        set_register(program, CFA_OFFSET_EXTENDED, byte % 64, code);
        break;
    case CFA_RESTORE:
        set_register(program, CFA_RESTORE_EXTENDED, byte % 64, code);
        break;
    case CFA_OFFSET_EXTENDED:
    case CFA_OFFSET_EXTENDED_SF:
    case CFA_RESTORE_EXTENDED:
    case CFA_UNDEFINED:
    case CFA_SAME_VALUE:
    case CFA_REGISTER:
    case CFA_EXPRESSION:
    case CFA_VAL_OFFSET:
    case CFA_VAL_EXPRESSION:
        set_register(program, operation, cursor_number(code), code);
        break;
    case CFA_DEF_CFA:
    case CFA_DEF_CFA_SF:
    case CFA_DEF_CFA_REGISTER:
    case CFA_DEF_CFA_OFFSET:
    case CFA_DEF_CFA_OFFSET_SF:
        set_cfa(program, operation, code);
        break;
    case CFA_DEF_CFA_EXPRESSION:
        program->rules->cfa = expression_rule(program, code, false);
        break;
    case CFA_REMEMBER_STATE:
        if (program->remembered_count == MAX_REMEMBERED)
            cursor_fail(code);
        else
            program->remembered[program->remembered_count++] = *program->rules;
        break;
    case CFA_RESTORE_STATE:
        if (!program->remembered_count)
            cursor_fail(code);
        else
            *program->rules = program->remembered[--program->remembered_count];
        break;
    case CFA_ARGS_SIZE:
        cursor_number(code);
        break;
    case CFA_NOP:
    case CFA_NEGATE_RA_STATE: /* every return address has its signature removed */
        break;
    default:
        cursor_fail(code);
    }
}

static bool run(struct rule_program *program, struct cursor code)
{
    while (code.left && !program->reached)
        run_instruction(program, &code);
    return !code.failed;
}

static struct cursor entry_at(const char *entry)
{
    uint32_t size;
    memcpy(&size, entry, sizeof size);
    return cursor_on(entry + sizeof size, size == UINT32_MAX ? 0 : size);
}

/* Leaves the cursor at the instructions. Returns how the functions' entries encode addresses. */
static unsigned read_common_entry(struct rule_program *program, struct cursor *common,
                                  bool *has_extras)
{
    fixed_number(common, 4);
    unsigned version = fixed_number(common, 1), encoding = 0;
    const char *letters = common->left ? common->next : "";
    while (fixed_number(common, 1))
        continue;
    program->code_factor = cursor_number(common);
    program->data_factor = signed_number(common);
    uint64_t return_register = version == 1 ? fixed_number(common, 1) : cursor_number(common);
    program->rules->return_register = return_register;
    *has_extras = *letters == 'z';
    if (version > 3 || return_register >= REGISTERS || (*letters && !*has_extras))
        cursor_fail(common);
    struct cursor extras = *has_extras ? cursor_bytes(common) : cursor_on("", 0);
    for (; *letters && !common->failed; letters++)
        if (*letters == 'R')
            encoding = fixed_number(&extras, 1);
        else if (*letters == 'L')
            fixed_number(&extras, 1);
        else if (*letters == 'P')
            encoded_number(&extras, fixed_number(&extras, 1));
        else if (*letters == 'S')
            program->rules->is_signal_frame = true;
    return encoding;
}

/* `distance` is that of the wanted address from the function's start. */
static bool read_function_entry(const char *entry, uintptr_t address, uintptr_t distance,
                                struct frame_rules *rules)
{
    *rules = (struct frame_rules){.cfa.base = BASE_UNKNOWN};
    for (unsigned number = 0; number < REGISTERS; number++)
        rules->registers[number].base = number == STACK_POINTER ? BASE_CFA : number;
    struct rule_program program = {
        .address = address, .distance = distance, .rules = rules, .initial = *rules};
    struct cursor own = entry_at(entry);
    if (!own.left)
        return false;
    struct cursor common = entry_at(entry + 4 - fixed_number(&own, 4));
    bool has_extras;
    unsigned encoding = read_common_entry(&program, &common, &has_extras);
    encoded_number(&own, encoding);
    if (distance >= encoded_number(&own, encoding) || !run(&program, common))
        return false;
    if (has_extras)
        cursor_bytes(&own);
    program.initial = *rules;
    return run(&program, own);
}

/* .eh_frame_hdr, in the one layout that linkers write. Its offsets count from its own start. */
struct sorted_entries {
    uint8_t layout[4];
    int32_t entries;
    uint32_t count;
    struct {
        int32_t function, entry;
    } rows[];
};

static bool look_up(const struct sorted_entries *table, uintptr_t address,
                    struct frame_rules *rules)
{
    static const uint8_t usual_layout[] = {1, 0x1b, 0x03, 0x3b};
    if (!table || memcmp(table->layout, usual_layout, sizeof usual_layout) != 0)
        return false;
    intptr_t offset = (intptr_t)(address - (uintptr_t)table);
    uint32_t low = 0, high = table->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (table->rows[middle].function <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low && read_function_entry((const char *)table + table->rows[low - 1].entry, address,
                                      offset - table->rows[low - 1].function, rules);
}

struct table_search {
    uintptr_t address;
    const struct sorted_entries *table;
};

static int find_table(struct dl_phdr_info *image, size_t size, void *context)
{
    (void)size;
    struct table_search *search = context;
    bool has_address = false;
    search->table = NULL;
    for (int i = 0; i < image->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &image->dlpi_phdr[i];
        uintptr_t begin = image->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_GNU_EH_FRAME)
            search->table = (const struct sorted_entries *)begin;
        else if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X))
            has_address |= search->address - begin < segment->p_memsz;
    }
    return has_address;
}

enum rules_state rules_at(uintptr_t address, struct frame_rules *rules)
{
    struct table_search search = {.address = address};
    if (!dl_iterate_phdr(find_table, &search))
        return NOT_CODE;
    return look_up(search.table, address, rules) ? RULES_FOUND : RULES_MISSING;
}
