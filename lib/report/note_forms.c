#include "report/note_forms.h"

#include "base/safe_text.h"

enum { LINE_WIDTH = 100 };

static void print_note(const struct note *note)
{
    SCOPED char *text = printable_text(note->text);
    bool has_stop = *text && text[strlen(text) - 1] == '.';
    int indent = printf("Note:"), column = indent;
    for (char *rest = text, *word; (word = strsep(&rest, " "));) {
        const char *stop = rest || has_stop ? "" : ".";
        int width = 1 + (int)(text_width(word) + strlen(stop));
        if (column > indent && column + width > LINE_WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        printf(" %s%s", word, stop);
        column += width;
    }
    putchar('\n');
}

void print_notes(const struct notes *notes, size_t max_notes)
{
    size_t count = notes->list.count, shown = max_notes && max_notes < count ? max_notes : count;
    for (size_t i = 0; i < shown; i++)
        print_note(&notes->list.items[i]);
    if (shown < count)
        printf("... and %zu more, which --top 0 shows\n", count - shown);
}

void say_notes(const struct notes *notes)
{
    ARRAY_EACH (note, &notes->list) {
        SCOPED char *text = printable_text(note->text);
        say("note: %s", text);
    }
}

json_t *json_notes(const struct notes *notes)
{
    json_t *array = json_array();
    ARRAY_EACH (note, &notes->list)
        json_array_append_new(array, json_text(note->text));
    return array;
}
