/* In C and C++ a call is a name before a parenthesis, within braces that follow a parenthesis. */
#include "base/hash.h"
#include "symbols/source.h"

#include <ctype.h>

struct c_reader {
    struct source *source;
    uint32_t line;
    size_t braces; /* that are open within the function; 0 outside */
    enum {
        DECLARES_DATA,
        DECLARES_FUNCTION,
        DECLARES_NAMESPACE
    } declaration;   /* as it seems so far */
    bool in_bare_if; /* an `if`, and no brace since */
    bool in_comment;
    const char *name; /* the last token, if it is a name */
    size_t name_size;
    ARRAY(size_t) open; /* for each open parenthesis, 1 + the index of its call, or 0 */
};

static size_t name_size(const char *text)
{
    size_t size = 0;
    while (isalnum((unsigned char)text[size]) || text[size] == '_')
        size++;
    return size;
}

/* A name, a number, a quoted text or one character. */
static size_t token_size(const char *text)
{
    size_t size = name_size(text);
    if (size || !strchr("\"'", *text))
        return size ? size + (isdigit((unsigned char)*text) && text[size] == '\'') : 1;
    for (size = 1; text[size] && text[size] != *text; size++)
        size += text[size] == '\\' && text[size + 1];
    return size + (text[size] != '\0');
}

/* `words` has a blank on either side of each. */
static bool name_is_one_of(const struct c_reader *self, const char *words)
{
    SCOPED char *word = self->name ? format_text(" %.*s ", (int)self->name_size, self->name) : NULL;
    return word && strstr(words, word);
}

static void open_parenthesis(struct c_reader *self)
{
    bool is_call =
        self->name && self->braces && !name_is_one_of(self, " if for while switch return sizeof ");
    if (is_call) {
        struct source_call *call =
            source_add_call(self->source, self->name, self->name_size, self->line);
        call->text = hash_text(0, call->name);
    }
    *ARRAY_PUSH(&self->open) = is_call ? self->source->calls.count : 0;
}

static void follow_context(struct c_reader *self, const char *token, size_t size)
{
    struct source_context *context = &self->source->context;
    context->way += name_is_one_of(self, " else case default return break continue goto ");
    context->sum += *token == '}' ? 0 : hash_bytes(0, token, size);
    if (strchr(";{}", *token))
        self->declaration = DECLARES_DATA;
    else if (name_is_one_of(self, " namespace "))
        self->declaration = DECLARES_NAMESPACE;
    else if (*token == ')' && self->declaration == DECLARES_DATA)
        self->declaration = DECLARES_FUNCTION;
    if (*token == '}' || (*token == ';' && self->in_bare_if))
        source_end_block(self->source);
    self->in_bare_if = name_is_one_of(self, " if ") || (self->in_bare_if && !strchr(";{", *token));
}

static void take_token(struct c_reader *self, const char *token, size_t size)
{
    ARRAY_EACH (open, &self->open)
        if (*open) {
            struct source_call *call = &self->source->calls.items[*open - 1];
            call->text = hash_bytes(call->text, token, size);
            call->last_line = self->line;
        }
    if (*token == '(')
        open_parenthesis(self);
    else if (*token == ')' && self->open.count)
        self->open.count--;
    else if (*token == '{' && (self->braces || self->declaration == DECLARES_FUNCTION))
        self->source->context.function += !self->braces++;
    else if (*token == '}' && self->braces && !--self->braces)
        self->open.count = 0;
    self->name = name_size(token) ? token : NULL;
    self->name_size = size;
    follow_context(self, token, size);
}

static void take_line(struct c_reader *self, const char *at)
{
    self->name = NULL;
    for (size_t size; *at; at += size) {
        size = 1;
        if (!strncmp(at, self->in_comment ? "*/" : "/*", 2)) {
            self->in_comment = !self->in_comment;
            size = 2;
        } else if (self->in_comment || isspace((unsigned char)*at)) {
            continue;
        } else if (!strncmp(at, "//", 2)) {
            return;
        } else {
            take_token(self, at, size = token_size(at));
        }
    }
}

void read_c_calls(FILE *file, struct source *source)
{
    struct c_reader self = {.source = source, .line = 1};
    char *line = NULL;
    size_t capacity = 0;
    for (bool in_directive = false; getline(&line, &capacity, file) > 0; self.line++) {
        if (!in_directive && !self.in_comment && line[strspn(line, " \t")] == '#') {
            source_add_directive(source, line, self.line);
            in_directive = true;
        }
        if (in_directive)
            in_directive = strstr(line, "\\\n") || strstr(line, "\\\r");
        else
            take_line(&self, line);
    }
    free(line);
    ARRAY_FREE(&self.open);
}
