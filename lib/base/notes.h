/* A note tells the user what a result lacks, and why. It is a code and figures, and sentences.h has
 * its wording. Code decides by a note's code, never by its text. */
#pragma once

#include "base/names.h"
#include "base/sentences.h"

#define NOTE_CODE(code, sentence) code,
enum note_code { SENTENCES(NOTE_CODE) };

/* One array each, so that the compiler checks a note's figures against its sentence. */
#define NOTE_SENTENCE(code, sentence)                                                              \
    __attribute__((unused)) static const char code##_SENTENCE[] = sentence;
SENTENCES(NOTE_SENTENCE)

/* A function that is given a note by value takes over its text. */
struct note {
    enum note_code code;
    char *text;
};

#define NOTE(code, ...) ((struct note){code, format_text(code##_SENTENCE, ##__VA_ARGS__)})

/* Distinct notes, in the order added. All zeros is an empty list. */
struct notes {
    ARRAY(struct note) list;
    struct names texts;
};

/* Returns false if the list had that note already. */
bool notes_add(struct notes *notes, struct note note);
void notes_add_all(struct notes *notes, const struct notes *others);
void notes_free(struct notes *notes);

static inline struct note note_copy(const struct note *note)
{
    return (struct note){note->code, copy_text(note->text)};
}
