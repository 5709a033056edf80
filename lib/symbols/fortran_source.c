#include "symbols/fortran_source.h"

#include <regex.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

/* As gfortran decides by default. */
static bool is_fixed_form(const char *path)
{
    const char *suffix = strrchr(path, '.') ?: "";
    return !strcasecmp(suffix, ".f") || !strcasecmp(suffix, ".for") || !strcasecmp(suffix, ".ftn");
}

/* Ends the line before its comment and trailing blanks, and blanks its quoted texts. */
static void strip(char *line, bool fixed_form)
{
    char quote = 0, *end = line;
    if (*line != '#' && !(fixed_form && *line && strchr("cC*", *line)))
        for (char *at = line; *at && (quote || *at != '!'); at++) {
            if (!strchr(" \t\r\n", *at))
                end = at + 1;
            if (quote ? *at == quote : *at == '"' || *at == '\'')
                quote = quote ? 0 : *at;
            else if (quote && *at != '&')
                *at = ' ';
        }
    *end = '\0';
}

static void read_statements(FILE *file, bool fixed_form, struct fortran_source *source)
{
    regex_t call;
    regcomp(&call, "(^|[^a-z_%])call[ \t]+((mpi|mpix|mt)_)?", REG_EXTENDED | REG_ICASE);
    char *line = NULL;
    size_t capacity = 0;
    bool goes_on = false, in_call = false;
    for (uint32_t number = 1; getline(&line, &capacity, file) > 0; number++) {
        strip(line, fixed_form);
        if (!*line)
            continue;
        in_call &= fixed_form ? strspn(line, " ") == 5 && line[5] != '0' : goes_on;
        goes_on = line[strlen(line) - 1] == '&';
        regmatch_t parts[3];
        for (const char *at = line; regexec(&call, at, 3, parts, 0) == 0; at += parts[0].rm_eo) {
            /* A name on the next line may be any. */
            ARRAY_PUSH(&source->calls)->is_traced =
                parts[2].rm_so >= 0 || at[parts[0].rm_eo] == '&';
            source->calls.items[source->calls.count - 1].last_line = number;
            in_call = true;
        }
        if (in_call)
            source->calls.items[source->calls.count - 1].last_line = number;
    }
    free(line);
    regfree(&call);
}

struct fortran_source read_fortran_source(const char *path, time_t built)
{
    struct fortran_source source = {0};
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_mtime <= built
                     ? fopen(path, "re")
                     : NULL;
    if (!file)
        return source;
    read_statements(file, is_fixed_form(path), &source);
    source.is_known = !ferror(file);
    fclose(file);
    return source;
}
