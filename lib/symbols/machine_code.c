#include "symbols/machine_code.h"

#include <capstone.h>

#if defined __aarch64__

enum { LONGEST_CALL_BYTES = 4, PADDING = ARM64_INS_NOP };

static bool open_decoder(csh *decoder)
{
    return cs_open(CS_ARCH_ARM64, CS_MODE_ARM, decoder) == CS_ERR_OK;
}

static enum instruction_kind kind_of(csh decoder, const cs_insn *decoded)
{
    arm64_cc condition = decoded->detail->arm64.cc;
    if (decoded->id == ARM64_INS_BL || decoded->id == ARM64_INS_BLR)
        return INSTRUCTION_CALL;
    if (decoded->id == ARM64_INS_RET)
        return INSTRUCTION_RETURN;
    if (decoded->id == ARM64_INS_BR ||
        (decoded->id == ARM64_INS_B && (condition == ARM64_CC_INVALID || condition == ARM64_CC_AL)))
        return INSTRUCTION_JUMP;
    return cs_insn_group(decoder, decoded, CS_GRP_JUMP) ? INSTRUCTION_BRANCH : INSTRUCTION_PLAIN;
}

static uint64_t target_of(const cs_insn *decoded)
{
    const cs_arm64 *all = &decoded->detail->arm64;
    const cs_arm64_op *last = all->op_count ? &all->operands[all->op_count - 1] : NULL;
    return last && last->type == ARM64_OP_IMM ? last->imm : 0;
}

static uint64_t slot_of(const cs_insn *decoded)
{
    (void)decoded;
    return 0;
}

#else

enum { LONGEST_CALL_BYTES = 8, PADDING = X86_INS_NOP };

static bool open_decoder(csh *decoder)
{
#ifdef __x86_64__
    return cs_open(CS_ARCH_X86, CS_MODE_64, decoder) == CS_ERR_OK;
#else
    return false;
#endif
}

static enum instruction_kind kind_of(csh decoder, const cs_insn *decoded)
{
    return decoded->id == X86_INS_CALL                    ? INSTRUCTION_CALL
           : decoded->id == X86_INS_RET                   ? INSTRUCTION_RETURN
           : decoded->id == X86_INS_JMP                   ? INSTRUCTION_JUMP
           : cs_insn_group(decoder, decoded, CS_GRP_JUMP) ? INSTRUCTION_BRANCH
                                                          : INSTRUCTION_PLAIN;
}

static uint64_t target_of(const cs_insn *decoded)
{
    const cs_x86 *all = &decoded->detail->x86;
    return all->op_count && all->operands[0].type == X86_OP_IMM ? all->operands[0].imm : 0;
}

static uint64_t slot_of(const cs_insn *decoded)
{
    const cs_x86 *all = &decoded->detail->x86;
    const cs_x86_op *first = all->operands;
    return all->op_count && first->type == X86_OP_MEM && first->mem.base == X86_REG_RIP
               ? decoded->address + decoded->size + first->mem.disp
               : 0;
}

#endif

void decode_instructions(const struct elf_file *file, uint64_t begin, uint64_t end,
                         struct instructions *instructions)
{
    static csh decoder;
    static cs_insn *decoded;
    if (!decoded && open_decoder(&decoder)) {
        cs_option(decoder, CS_OPT_DETAIL, CS_OPT_ON);
        decoded = cs_malloc(decoder);
    }
    struct cursor code = elf_file_code(file, begin, end - begin);
    const uint8_t *next = (const uint8_t *)code.next;
    while (decoded && cs_disasm_iter(decoder, &next, &code.left, &begin, decoded)) {
        enum instruction_kind kind = kind_of(decoder, decoded);
        if (decoded->id != PADDING)
            *ARRAY_PUSH(&instructions->list) =
                (struct instruction){decoded->address, kind ? target_of(decoded) : 0,
                                     kind ? slot_of(decoded) : 0, decoded->size, kind};
    }
    if (begin < end)
        *ARRAY_PUSH(&instructions->list) = (struct instruction){begin, .size = end - begin};
}

/* The first from `begin` on that is not plain, or zeros. */
static struct instruction first_transfer(const struct elf_file *file, uint64_t begin, uint64_t end)
{
    struct instructions all = {0};
    struct instruction first = {0};
    decode_instructions(file, begin, end, &all);
    ARRAY_EACH (instruction, &all.list)
        if (instruction->kind && !first.kind)
            first = *instruction;
    ARRAY_FREE(&all.list);
    return first;
}

/* Read backwards, bytes may give several calls. One that names its callee is hardly an accident. */
struct instruction call_before(const struct elf_file *file, uint64_t return_address)
{
    struct instruction found = {0};
    for (uint64_t size = 2; size <= LONGEST_CALL_BYTES; size++) {
        struct instruction call = first_transfer(file, return_address - size, return_address);
        if (call.kind != INSTRUCTION_CALL || call.size != size)
            continue;
        if (call.slot || (call.target && elf_file_code(file, call.target, 1).left))
            return call;
        if (!call.target)
            found = call;
    }
    return found;
}

uint64_t slot_of_stub(const struct elf_file *file, uint64_t address)
{
    enum { STUB_BYTES = 16 };
    struct instruction jump = first_transfer(file, address, address + STUB_BYTES);
    return jump.kind == INSTRUCTION_JUMP ? jump.slot : 0;
}
