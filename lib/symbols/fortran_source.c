#include "base/hash.h"
#include "symbols/source.h"

#include <ctype.h>
#include <fnmatch.h>
#include <regex.h>
#include <strings.h>

/* As gfortran decides by default. */
static bool is_fixed_form(const char *path)
{
    const char *suffix = strrchr(path, '.') ?: "";
    return !strcasecmp(suffix, ".f") || !strcasecmp(suffix, ".for") || !strcasecmp(suffix, ".ftn");
}

/* Ends the line before its comment and trailing blanks, blanks its quoted texts, and puts the rest
 * in lower case. */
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
            *at = (char)tolower((unsigned char)*at);
        }
    *end = '\0';
}

static void add_text(struct source_call *call, const char *text, uint32_t line)
{
    for (; *text; text++)
        if (!strchr(" \t&", *text))
            call->text = hash_mix(call->text, *text);
    call->last_line = line;
}

static bool is_like(const char *line, const char *pattern)
{
    return !fnmatch(pattern, line + strspn(line, " \t0123456789"), FNM_EXTMATCH);
}

/* After the line's calls. */
static void follow_context(const char *line, struct source *source)
{
    struct source_context *context = &source->context;
    context->function += is_like(line, "@(contains|end|end*( )@(subroutine|function|procedure)*)");
    context->way += is_like(line, "?(if*[) ])@(else|case|return|exit|cycle|goto|go to)*");
    if (is_like(line, "@(end|else|case|if*[) ]call )*"))
        source_end_block(source);
    context->sum += hash_text(0, line + strspn(line, " \t"));
}

void read_fortran_calls(FILE *file, const char *path, struct source *source)
{
    regex_t call;
    regcomp(&call, "(^|[^a-z_%])call[ \t]+([a-z0-9_]*)", REG_EXTENDED);
    char *line = NULL;
    size_t capacity = 0;
    bool fixed_form = is_fixed_form(path), goes_on = false, in_call = false;
    for (uint32_t number = 1; getline(&line, &capacity, file) > 0; number++) {
        if (*line == '#')
            source_add_directive(source, line, number);
        strip(line, fixed_form);
        if (!*line)
            continue;
        in_call &= fixed_form ? strspn(line, " ") == 5 && line[5] != '0' : goes_on;
        goes_on = line[strlen(line) - 1] == '&';
        if (in_call)
            add_text(&source->calls.items[source->calls.count - 1], line + 6 * fixed_form, number);
        regmatch_t parts[3];
        for (const char *at = line; regexec(&call, at, 3, parts, 0) == 0; at += parts[0].rm_eo) {
            const char *name = at + parts[2].rm_so;
            struct source_call *added =
                source_add_call(source, name, parts[2].rm_eo - parts[2].rm_so, number);
            add_text(added, name, number);
            in_call = true;
        }
        follow_context(line, source);
    }
    free(line);
    regfree(&call);
}
