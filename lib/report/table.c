#include "report/table.h"

#include "base/safe_text.h"
#include "base/units.h"

#include <inttypes.h>
#include <math.h>

enum { COLUMN_GAP = 2, LEAST_FACTOR = 10, MOST_FACTOR = 1000 };

void table_text(struct table *table, const char *text)
{
    struct cell *cell = ARRAY_PUSH(&table->cells);
    if (text)
        *cell = (struct cell){.type = CELL_TEXT, .text = copy_text(text)};
}

void table_site(struct table *table, const struct frame *site)
{
    struct cell *cell = ARRAY_PUSH(&table->cells);
    if (site)
        *cell = (struct cell){.type = CELL_SITE,
                              .text = copy_text(site->file),
                              .function = copy_text(site->function),
                              .integer = site->line,
                              .last_line = site->last_line};
}

void table_path(struct table *table, const struct call_groups *groups, uint32_t site)
{
    *ARRAY_PUSH(&table->cells) =
        (struct cell){.type = groups ? CELL_PATH : CELL_BLANK, .groups = groups, .integer = site};
}

static struct frame site_in(const struct cell *cell)
{
    return (struct frame){cell->text, cell->function, cell->integer, cell->last_line};
}

void table_integer(struct table *table, int64_t value)
{
    *ARRAY_PUSH(&table->cells) =
        (struct cell){.type = CELL_INTEGER, .integer = value, .real = (double)value};
}

void table_integer_if(struct table *table, bool is_known, int64_t value)
{
    if (is_known)
        table_integer(table, value);
    else
        ARRAY_PUSH(&table->cells)->type = CELL_BLANK;
}

void table_real(struct table *table, double value)
{
    struct cell *cell = ARRAY_PUSH(&table->cells);
    if (isfinite(value))
        *cell = (struct cell){.type = CELL_REAL, .real = value};
}

void table_free(struct table *table)
{
    ARRAY_EACH (cell, &table->cells) {
        free(cell->text);
        free(cell->function);
    }
    ARRAY_FREE(&table->cells);
}

static size_t column_count(const struct table *table)
{
    size_t count = 1;
    while (table->columns[count].heading || table->columns[count].key)
        count++;
    return count;
}

size_t table_row_count(const struct table *table)
{
    return table->cells.count / column_count(table);
}

static struct figure figure_of(const struct cell *cell, enum column_kind kind)
{
    struct figure figure;
    if (kind == COLUMN_BYTES)
        return format_bytes(cell->real);
    if (kind == COLUMN_BANDWIDTH)
        return format_bandwidth(cell->real);
    if (kind == COLUMN_SECONDS)
        return format_seconds(cell->real);
    if (kind == COLUMN_PERCENT)
        return format_percent(cell->real);
    if (cell->type == CELL_REAL)
        snprintf(figure.text, sizeof figure.text, "%.2f", cell->real);
    else if (kind == COLUMN_COUNT)
        return format_count(cell->integer);
    else
        snprintf(figure.text, sizeof figure.text, "%" PRId64, cell->integer);
    return figure;
}

static char *shown_text(const struct cell *cell, const struct column *column)
{
    if (cell->type == CELL_BLANK)
        return copy_text("-");
    if (cell->type == CELL_TEXT)
        return printable_text(cell->text);
    if (cell->type == CELL_SITE)
        return site_label((struct frame[]){site_in(cell)});
    if (cell->type == CELL_PATH)
        return path_label(cell->groups, cell->integer);
    if (column->is_change && column->kind == COLUMN_PERCENT && fabs(cell->real) < LEAST_PERCENT)
        return copy_text(format_percent(0).text);
    /* Growth from next to nothing, as a percentage, is a row of digits that means nothing. */
    if (column->is_change && column->kind == COLUMN_PERCENT && cell->real >= LEAST_FACTOR - 1)
        return cell->real < MOST_FACTOR - 1 ? format_text("%.0fx", cell->real + 1)
                                            : format_text(">%dx", MOST_FACTOR);
    bool plus = column->is_change && cell->real > 0;
    return format_text("%s%s", plus ? "+" : "", figure_of(cell, column->kind).text);
}

static void print_line(const struct table *table, FILE *out, char **texts, const size_t *widths)
{
    size_t blanks = 0;
    for (size_t i = 0, count = column_count(table); i < count; i++) {
        const struct column *column = &table->columns[i];
        if (!column->heading)
            continue;
        size_t padding = widths[i] - text_width(texts[i]);
        bool is_text = column->kind == COLUMN_TEXT || column->kind == COLUMN_SITE ||
                       column->kind == COLUMN_PATH;
        size_t before = is_text ? 0 : padding;
        blanks += before;
        if (*texts[i]) {
            fprintf(out, "%*s%s", (int)blanks, "", texts[i]);
            blanks = 0;
        }
        blanks += padding - before + COLUMN_GAP;
    }
    fputc('\n', out);
}

void table_print(const struct table *table, FILE *out, size_t max_rows)
{
    size_t columns = column_count(table), rows = table_row_count(table);
    size_t shown = max_rows && max_rows < rows ? max_rows : rows;
    size_t text_count = (shown + 1) * columns;
    char **texts = allocate(text_count, sizeof *texts);
    size_t *widths = allocate(columns, sizeof *widths);
    for (size_t i = 0; i < text_count; i++) {
        const struct column *column = &table->columns[i % columns];
        if (!column->heading)
            continue;
        texts[i] = i < columns ? printable_text(column->heading)
                               : shown_text(&table->cells.items[i - columns], column);
        size_t width = text_width(texts[i]);
        RAISE(widths[i % columns], width);
    }
    for (size_t line = 0; line <= shown; line++)
        print_line(table, out, texts + line * columns, widths);
    if (shown < rows)
        fprintf(out, "... and %s more\n", format_count(rows - shown).text);
    for (size_t i = 0; i < text_count; i++)
        free(texts[i]);
    free(texts);
    free(widths);
}

void print_csv_text(FILE *out, const char *text)
{
    SCOPED char *field = printable_text(text);
    char first = field[strspn(field, " ")];
    bool formula = first && strchr("=+-@", first);
    /* Spreadsheets in some languages split at semicolons. */
    bool quoted = formula || strpbrk(field, "\",;");
    fputs(formula ? "\"'" : quoted ? "\"" : "", out);
    for (const char *next = field; *next; next++) {
        if (*next == '"')
            fputc('"', out);
        fputc(*next, out);
    }
    if (quoted)
        fputc('"', out);
}

void table_print_csv_heading(const struct table *table, FILE *out)
{
    const char *comma = "";
    for (size_t i = 0, count = column_count(table); i < count; i++) {
        const char *key = table->columns[i].key;
        if (!key)
            continue;
        if (table->columns[i].kind == COLUMN_SITE)
            fprintf(out, "%s%s_file,%s_line,%s_function", comma, key, key, key);
        else
            fprintf(out, "%s%s", comma, key);
        comma = ",";
    }
    fputc('\n', out);
}

static void print_csv_cell(const struct cell *cell, enum column_kind kind, FILE *out)
{
    switch (cell->type) {
    case CELL_BLANK:
        fputs(kind == COLUMN_SITE ? ",," : "", out);
        break;
    case CELL_TEXT:
        print_csv_text(out, cell->text);
        break;
    case CELL_SITE:
        print_csv_text(out, cell->text);
        fprintf(out, ",%" PRId64, cell->integer);
        /* A spreadsheet would take "3-5" for a date. */
        if (cell->last_line)
            fprintf(out, "..%" PRIu32, cell->last_line);
        fputc(',', out);
        print_csv_text(out, cell->function);
        break;
    case CELL_PATH: {
        SCOPED char *label = path_label(cell->groups, cell->integer);
        print_csv_text(out, label);
        break;
    }
    case CELL_INTEGER:
        fprintf(out, "%" PRId64, cell->integer);
        break;
    case CELL_REAL:
        fprintf(out, kind == COLUMN_SECONDS ? "%.9f" : "%.15g", cell->real);
        break;
    }
}

void table_print_csv_rows(const struct table *table, FILE *out)
{
    size_t columns = column_count(table);
    for (size_t row = 0; row < table->cells.count / columns; row++) {
        const char *comma = "";
        for (size_t i = 0; i < columns; i++) {
            if (!table->columns[i].key)
                continue;
            fputs(comma, out);
            print_csv_cell(&table->cells.items[row * columns + i], table->columns[i].kind, out);
            comma = ",";
        }
        fputc('\n', out);
    }
}

void table_print_csv(const struct table *table, FILE *out)
{
    table_print_csv_heading(table, out);
    table_print_csv_rows(table, out);
}

static json_t *cell_json(const struct cell *cell)
{
    switch (cell->type) {
    case CELL_TEXT:
        return json_text(cell->text);
    case CELL_SITE:
        return json_site((struct frame[]){site_in(cell)});
    case CELL_PATH:
        return json_path(cell->groups, cell->integer);
    case CELL_INTEGER:
        return json_integer(cell->integer);
    case CELL_REAL:
        return json_real(cell->real);
    default:
        return json_null();
    }
}

static void add_member(json_t *object, const struct column *column, const struct cell *cell)
{
    json_object_set_new(object, column->key, cell_json(cell));
    if (column->kind == COLUMN_PATH) {
        SCOPED char *key = format_text("%s_cut", column->key);
        bool is_cut = cell->groups && cell->groups->sites.items[cell->integer].is_cut;
        json_object_set_new(object, key, json_boolean(is_cut));
    }
}

json_t *table_json(const struct table *table)
{
    json_t *rows = json_array();
    size_t columns = column_count(table);
    for (size_t row = 0; row < table->cells.count / columns; row++) {
        json_t *object = json_object();
        for (size_t i = 0; i < columns; i++)
            if (table->columns[i].key)
                add_member(object, &table->columns[i], &table->cells.items[row * columns + i]);
        json_array_append_new(rows, object);
    }
    return rows;
}
