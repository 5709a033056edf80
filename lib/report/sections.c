#include "report/sections.h"

#include "base/units.h"

/* A long table's text comes in pages, each aligned under its own heading. */
enum { ROWS_PER_PAGE = 10000 };

static void print_long_text(struct table *table, size_t max_rows)
{
    size_t count = table->rows.count;
    size_t shown = max_rows && max_rows < count ? max_rows : count, row = 0;
    do {
        for (size_t end = row + ROWS_PER_PAGE; row < shown && row < end; row++)
            table->rows.add(table, table->rows.subject, row);
        table_print(table, stdout, 0);
        table_free(table);
    } while (row < shown && !ferror(stdout));
    if (shown < count)
        printf("... and %s more (--top 0 shows them)\n", format_count(count - shown).text);
}

static void print_as_text(struct table *table, size_t max_rows)
{
    if (table->rows.add)
        print_long_text(table, max_rows);
    else
        table_print(table, stdout, max_rows);
    table_free(table);
    free(table->owned);
}

static void print_as_csv(struct table *table)
{
    table_print_csv(table, stdout);
    table_free(table);
    for (size_t row = 0; row < table->rows.count && !ferror(stdout); row++) {
        table->rows.add(table, table->rows.subject, row);
        table_print_csv_rows(table, stdout);
        table_free(table);
    }
    free(table->owned);
}

json_t *json_section(struct table table)
{
    json_t *rows = table_json(&table);
    table_free(&table);
    return rows;
}

void print_long_section_json(struct table table)
{
    putchar('[');
    for (size_t row = 0; row < table.rows.count && !ferror(stdout); row++) {
        struct table one_row = {.columns = table.columns};
        table.rows.add(&one_row, table.rows.subject, row);
        json_t *rows = json_section(one_row);
        printf("%s\n  ", row ? "," : "");
        json_dumpf(json_array_get(rows, 0), stdout, JSON_STYLE);
        json_decref(rows);
    }
    printf("\n]");
    free(table.owned);
}

void print_section(struct table table, size_t max_rows)
{
    if (table.rows.count || table_row_count(&table)) {
        putchar('\n');
        print_as_text(&table, max_rows);
    } else {
        free(table.owned);
    }
}

void print_section_alone(struct table table, const struct report_form *form,
                         const struct notes *notes)
{
    say_notes(notes);
    if (form->csv) {
        print_as_csv(&table);
    } else if (!form->json) {
        print_as_text(&table, rows_to_show(form, 0));
    } else if (table.rows.add) {
        print_long_section_json(table);
        putchar('\n');
    } else {
        print_json(json_section(table));
    }
}
