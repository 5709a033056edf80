/* A report is a title, notes and sections. A section is a table, which is printed among the
 * others or alone, as text, JSON or CSV. These functions free the table. */
#pragma once

#include "report/note_forms.h"
#include "report/table.h"

/* What --json, --csv and --top ask for. */
struct report_form {
    bool json, csv;
    uint64_t top; /* rows of each table in text; 0 for all */
};

#define USUAL_TOP UINT64_MAX

static inline size_t rows_to_show(const struct report_form *form, size_t usual_rows)
{
    return form->top == USUAL_TOP ? usual_rows : form->top;
}

/* As text after an empty line, unless it has no rows. max_rows of 0 means all. */
void print_section(struct table table, size_t max_rows);
/* As the whole output, so the notes go to stderr. */
void print_section_alone(struct table table, const struct report_form *form,
                         const struct notes *notes);
/* An array with an object for each row. Not for a long table. */
json_t *json_section(struct table table);
/* The same of a long table, printed with an object on each line. */
void print_long_section_json(struct table table);
