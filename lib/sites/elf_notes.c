#include "sites/elf_notes.h"

#include "base/memory.h"

#include <stdio.h>
#include <string.h>

struct cursor find_elf_note(const ElfW(Phdr) * segment, const char *bytes, const char *owner,
                            uint32_t type)
{
    size_t mask = segment->p_align == 8 ? 7 : 3;
    for (size_t at = 0;
         segment->p_type == PT_NOTE && at + sizeof(ElfW(Nhdr)) <= segment->p_memsz;) {
        const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)(bytes + at);
        size_t data = (at + sizeof *note + note->n_namesz + mask) & ~mask;
        at = (data + note->n_descsz + mask) & ~mask;
        if (note->n_type == type && note->n_namesz == strlen(owner) + 1 &&
            data + note->n_descsz <= segment->p_memsz && !memcmp(note + 1, owner, note->n_namesz))
            return cursor_on(bytes + data, note->n_descsz);
    }
    return (struct cursor){0};
}

char *format_build_id(struct cursor note)
{
    char *hex = allocate(2 * note.left + 1, 1);
    for (size_t i = 0; i < note.left; i++)
        snprintf(hex + 2 * i, 3, "%02x", (unsigned char)note.next[i]);
    return hex;
}
