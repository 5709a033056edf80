#include "report/json.h"

#include "base/memory.h"
#include "base/safe_text.h"

#include <math.h>

json_t *json_text(const char *text)
{
    if (!text)
        return json_null();
    SCOPED char *valid = valid_text(text);
    return json_string(valid);
}

json_t *json_figure(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *json_site(const struct frame *site)
{
    if (!site)
        return json_null();
    json_t *json = json_pack("{so sI so}", "file", json_text(site->file), "line",
                             (json_int_t)site->line, "function", json_text(site->function));
    if (site->last_line)
        json_object_set_new(json, "last_line", json_integer(site->last_line));
    return json;
}

void print_json(json_t *value)
{
    json_dumpf(value, stdout, JSON_STYLE | JSON_INDENT(2));
    putchar('\n');
    json_decref(value);
}
