#include "tools/common/grouping.h"

#include "base/safe_text.h"

bool option_group_by(const char *text, void *target, struct error *error)
{
    static const char *const names[] = {
        [GROUP_BY_SITE] = "site", [GROUP_BY_CALLER] = "caller", [GROUP_BY_PATH] = "path", NULL};
    struct choice choice = {names, 0};
    bool is_known = option_choice(text, &choice, error);
    if (is_known)
        *(enum group_by *)target = choice.index;
    return is_known;
}

bool option_library(const char *text, void *target, struct error *error)
{
    library_patterns *patterns = target;
    return option_text(text, &ARRAY_PUSH(patterns)->text, error);
}

void finish_grouping(struct grouping *grouping)
{
    ARRAY_EACH (pattern, &grouping->libraries) {
        SCOPED char *text = printable_text(pattern->text);
        if (!pattern->has_matched)
            say("--library '%s' matches no object, file or function on any call's path", text);
    }
    ARRAY_FREE(&grouping->libraries);
}
