/* The findings as text, whether they are fresh or from the run folder. */
#include "base/safe_text.h"
#include "base/units.h"
#include "report/note_forms.h"
#include "report/table.h"
#include "tools/status/report.h"

static const char *text_in(const json_t *array, size_t index)
{
    const char *text = json_string_value(json_array_get(array, index));
    return text ? text : "";
}

static void add_row(struct table *table, const json_t *row)
{
    const json_t *waits = json_object_get(row, "waits");
    table_text(table, text_at(row, "ranks"));
    table_integer(table, json_integer_value(json_object_get(row, "thread")));
    table_text(table, text_at(row, "in"));
    table_text(table, text_at(row, "site"));
    table_text(table, text_at(row, "for"));
    table_text(table, text_in(waits, 0));
    for (size_t i = 1; i < json_array_size(waits); i++) {
        for (const struct column *column = table->columns; column[1].key; column++)
            table_text(table, "");
        table_text(table, text_in(waits, i));
    }
}

/* Each path once, with the ranks of all rows that have it. */
static void print_paths(const json_t *rows)
{
    const struct column columns[] = {
        {"Ranks", "ranks", COLUMN_TEXT, false}, {"Call path", "path", COLUMN_TEXT, false}, {0}};
    json_t *lists = json_object(), *list;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *path = text_at(row, "path"), *ranks = text_at(row, "ranks");
        if (!*path)
            continue;
        const char *known = text_at(lists, path);
        if (strcmp(known, ranks) != 0)
            json_object_set_new(lists, path,
                                json_sprintf("%s%s%s", known, *known ? "," : "", ranks));
    }
    if (json_object_size(lists)) {
        struct table table = {.columns = columns};
        const char *path;
        json_object_foreach(lists, path, list)
        {
            table_text(&table, json_string_value(list));
            table_text(&table, path);
        }
        table_print(&table, stdout, 0);
        table_free(&table);
        putchar('\n');
    }
    json_decref(lists);
}

static void print_rows(const json_t *rows, json_int_t more)
{
    bool has_threads = false;
    for (size_t i = 0; i < json_array_size(rows); i++)
        has_threads |= json_integer_value(json_object_get(json_array_get(rows, i), "thread")) != 0;
    const struct column columns[] = {{"Ranks", "ranks", COLUMN_TEXT, false},
                                     {has_threads ? "Thread" : NULL, "thread", COLUMN_ID, false},
                                     {"In", "in", COLUMN_TEXT, false},
                                     {"Site", "site", COLUMN_TEXT, false},
                                     {"For", "for", COLUMN_TEXT, false},
                                     {"Waiting on", "waits", COLUMN_TEXT, false},
                                     {0}};
    struct table table = {.columns = columns};
    for (size_t i = 0; i < json_array_size(rows); i++)
        add_row(&table, json_array_get(rows, i));
    table_print(&table, stdout, 0);
    table_free(&table);
    if (more > 0)
        printf("... and %s more; see --ranks and --all\n", format_count(more).text);
    putchar('\n');
}

static void print_lines(const json_t *lines, const char *indent)
{
    for (size_t i = 0; i < json_array_size(lines); i++) {
        fputs(indent, stdout);
        print_text(stdout, text_in(lines, i));
        putchar('\n');
    }
}

void print_status_text(const json_t *findings, const char *state)
{
    json_int_t size = json_integer_value(json_object_get(findings, "rank_count"));
    print_text(stdout, text_at(findings, "program"));
    printf(", %s rank%s: %s\n\n", format_count(size).text, plural(size), state);
    print_ending(json_object_get(findings, "ending"));
    print_rows(json_object_get(findings, "rows"),
               json_integer_value(json_object_get(findings, "more_rows")));
    print_paths(json_object_get(findings, "rows"));
    const json_t *outside = json_object_get(findings, "outside_mpi");
    if (json_array_size(outside)) {
        puts("By their latest samples");
        print_lines(outside, "  ");
        putchar('\n');
    }
    print_lines(json_object_get(findings, "verdict"), "");
    const json_t *texts = json_object_get(findings, "notes");
    struct notes notes = {0};
    for (size_t i = 0; i < json_array_size(texts); i++)
        notes_add(&notes, NOTE(NOTE_STORED, text_in(texts, i)));
    print_notes(&notes, 0);
    notes_free(&notes);
}
