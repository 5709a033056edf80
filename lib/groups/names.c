#include "groups/names.h"

#include "base/memory.h"

#include <ctype.h>
#include <string.h>

static bool begins_with(const char *text, const char *beginning)
{
    return !strncmp(text, beginning, strlen(beginning));
}

/* What follows the bracket that closes this one, or NULL. */
static const char *after_brackets(const char *open)
{
    char close = *open == '(' ? ')' : '>';
    size_t depth = 0;
    for (const char *next = open; *next; next++) {
        depth += *next == *open;
        if (*next == close && !--depth)
            return next + 1;
    }
    return NULL;
}

/* The brackets of "operator()" and "operator<<" are a part of the name. */
static size_t operator_size(const char *text)
{
    if (!begins_with(text, "operator"))
        return 0;
    const char *sign = text + strlen("operator");
    return sign - text + (begins_with(sign, "()") ? 2 : strspn(sign, "<>=-"));
}

char *brief_function(const char *function)
{
    static const char unnamed[] = "(anonymous namespace)::", qualifier[] = " const";
    char *brief = allocate(strlen(function) + 1, 1), *end = brief;
    /* Python's "<module>" and "solve.<locals>.step" have brackets that follow no name. */
    bool follows_name = false;
    for (const char *next = function, *after; *next;) {
        if (begins_with(next, unnamed)) {
            next += strlen(unnamed);
        } else if (follows_name && strchr("(<", *next) && (after = after_brackets(next))) {
            next = after + (*next == '(' && begins_with(after, qualifier) ? strlen(qualifier) : 0);
        } else {
            size_t size = operator_size(next) ?: 1;
            follows_name = size > 1 || isalnum((unsigned char)*next) || strchr("_]", *next);
            end = mempcpy(end, next, size);
            next += size;
        }
    }
    return brief;
}
