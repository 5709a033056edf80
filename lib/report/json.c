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

json_t *json_site(const char *file, uint32_t line, const char *function)
{
    return json_pack("{so sI so}", "file", json_text(file), "line", (json_int_t)line, "function",
                     json_text(function));
}

void print_json(json_t *value)
{
    json_dumpf(value, stdout, JSON_STYLE | JSON_INDENT(2));
    putchar('\n');
    json_decref(value);
}
