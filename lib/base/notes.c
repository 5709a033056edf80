#include "base/notes.h"

bool notes_add(struct notes *notes, struct note note)
{
    uint32_t index = names_add_text(&notes->texts, note.text);
    bool is_new = index == notes->list.count;
    if (is_new)
        *ARRAY_PUSH(&notes->list) = (struct note){note.code, notes->texts.list.items[index].bytes};
    free(note.text);
    return is_new;
}

void notes_add_all(struct notes *notes, const struct notes *others)
{
    ARRAY_EACH (note, &others->list)
        notes_add(notes, note_copy(note));
}

void notes_free(struct notes *notes)
{
    ARRAY_FREE(&notes->list);
    names_free(&notes->texts);
}
