/* The three forms in which a report gives its notes. */
#pragma once

#include "base/notes.h"
#include "report/json.h"

/* Wrapped paragraphs that begin "Note:", on stdout. At most max_notes of them, 0 meaning all. */
void print_notes(const struct notes *notes, size_t max_notes);
/* On stderr, for output that has no room for them. */
void say_notes(const struct notes *notes);
/* A new array of their texts. */
json_t *json_notes(const struct notes *notes);
