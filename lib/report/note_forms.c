#include "report/note_forms.h"

#include "base/safe_text.h"

void print_notes(const struct notes *notes, size_t max_notes)
{
    size_t count = notes->list.count, shown = max_notes && max_notes < count ? max_notes : count;
    for (size_t i = 0; i < shown; i++) {
        char *text = printable_text(notes->list.items[i].text);
        printf("Note: %s%s\n", text, *text && text[strlen(text) - 1] == '.' ? "" : ".");
        free(text);
    }
    if (shown < count)
        printf("... and %zu more, which --top 0 shows\n", count - shown);
}

void say_notes(const struct notes *notes)
{
    ARRAY_EACH (note, &notes->list) {
        char *text = printable_text(note->text);
        say("note: %s", text);
        free(text);
    }
}

json_t *json_notes(const struct notes *notes)
{
    json_t *array = json_array();
    ARRAY_EACH (note, &notes->list)
        json_array_append_new(array, json_text(note->text));
    return array;
}
