/* One table, three forms: aligned text with adaptive units, and CSV and JSON with plain numbers. */
#pragma once

#include "base/array.h"
#include "report/json.h"
#include "report/path_labels.h"
#include "report/site_label.h"

#include <stdio.h>

enum column_kind {
    COLUMN_TEXT,      /* table_text */
    COLUMN_SITE,      /* table_site; in CSV the three columns KEY_file, KEY_line, KEY_function */
    COLUMN_PATH,      /* table_path; JSON has KEY_cut too, and CSV has the text */
    COLUMN_ID,        /* table_integer: a rank or a tag, without thousands separators */
    COLUMN_COUNT,     /* table_integer */
    COLUMN_BYTES,     /* table_integer, or table_real for an average */
    COLUMN_BANDWIDTH, /* table_real of bytes a second */
    COLUMN_SECONDS,   /* table_real */
    COLUMN_PERCENT    /* table_real of a fraction, which CSV and JSON give as it is */
};

struct column {
    const char *heading; /* NULL leaves the column out of the text */
    const char *key;     /* NULL leaves it out of CSV and JSON */
    enum column_kind kind;
    bool is_change; /* the text shows a plus sign */
};

struct cell {
    enum { CELL_BLANK, CELL_TEXT, CELL_SITE, CELL_PATH, CELL_INTEGER, CELL_REAL } type;
    char *text, *function;
    const struct call_groups *groups;
    int64_t integer;
    uint32_t last_line;
    double real;
};

/* Start with {.columns = columns}, where the columns end with {0} and outlive the table. */
struct table {
    const struct column *columns;
    ARRAY(struct cell) cells;
    /* A long table may have millions of rows, so sections.h has them made as it prints them. */
    struct {
        size_t count;
        void (*add)(struct table *table, const void *subject, size_t row);
        const void *subject;
    } rows;
    void *owned; /* by a long table, and freed once that is printed */
};

/* Each adds the next cell, row by row. Texts are copied and may hold any bytes. A NULL text or
 * site, and a real that is not finite, give a blank: "-" in text, empty in CSV, null in JSON. */
void table_text(struct table *table, const char *text);
void table_site(struct table *table, const struct frame *site);
/* The groups are not copied. NULL gives a blank. */
void table_path(struct table *table, const struct call_groups *groups, uint32_t site);
void table_integer(struct table *table, int64_t value);
void table_real(struct table *table, double value);
void table_integer_if(struct table *table, bool is_known, int64_t value);

size_t table_row_count(const struct table *table);
/* Prints at most max_rows, 0 meaning all, and then a line that counts the others. */
void table_print(const struct table *table, FILE *out, size_t max_rows);
void table_print_csv(const struct table *table, FILE *out);
/* An array with an object for each row. */
json_t *table_json(const struct table *table);
/* Leaves an empty table with the same columns. */
void table_free(struct table *table);

/* For a CSV file too long to hold: the heading once, then the rows so far, and table_free. */
void table_print_csv_heading(const struct table *table, FILE *out);
void table_print_csv_rows(const struct table *table, FILE *out);
/* One field, quoted if need be, that no spreadsheet takes for a formula. */
void print_csv_text(FILE *out, const char *text);
