#include "symbols/default_file.h"

#include "base/memory.h"
#include "symbols/dwarf_fields.h"

#include <dwarf.h>

/* Leaves the cursor at the first opcode. Returns the first special opcode, and in `operands` how
 * many each standard one takes. */
static uint8_t take_header(struct cursor *table, uint8_t operands[UINT8_MAX])
{
    bool wide = take_word(table, false) == UINT32_MAX;
    skip(table, (wide ? 8 : 0) + 4); /* the rest of the size; version, address and segment sizes */
    uint64_t header_size = take_word(table, wide);
    struct cursor header = *table;
    skip(table, header_size);
    skip(&header, 5); /* what sets the steps of addresses and lines */
    uint8_t first_special = take_byte(&header);
    for (unsigned opcode = 1; opcode < first_special; opcode++)
        operands[opcode] = take_byte(&header);
    return first_special;
}

bool *rows_in_default_file(struct cursor section, uint64_t offset, size_t row_count)
{
    bool *flags = allocate(row_count, sizeof *flags), in_default = true;
    uint8_t operands[UINT8_MAX] = {0};
    skip(&section, offset);
    uint8_t first_special = take_header(&section, operands);
    for (size_t row = 0; row < row_count && section.left;) {
        uint8_t opcode = take_byte(&section);
        if (opcode >= first_special || opcode == DW_LNS_copy) {
            flags[row++] = in_default;
        } else if (opcode == 0) {
            struct cursor extended = cursor_bytes(&section);
            if (take_byte(&extended) == DW_LNE_end_sequence) {
                row++;
                in_default = true;
            }
        } else if (opcode == DW_LNS_fixed_advance_pc) {
            skip(&section, sizeof(uint16_t));
        } else {
            in_default &= opcode != DW_LNS_set_file;
            for (unsigned left = operands[opcode]; left;)
                left -= take_byte(&section) < 0x80;
        }
    }
    return flags;
}
