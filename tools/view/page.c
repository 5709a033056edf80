#include "tools/view/page.h"

#include "report/json.h"

#include <string.h>

/* With no "<" in it, nothing in the data can end its script element or open a comment. */
static int write_inert(const char *text, size_t size, void *out)
{
    for (const char *bracket; (bracket = memchr(text, '<', size)); text = bracket + 1) {
        fwrite(text, 1, bracket - text, out);
        fputs("\\u003c", out);
        size -= bracket + 1 - text;
    }
    fwrite(text, 1, size, out);
    return 0;
}

void page_write(FILE *out, const json_t *run)
{
    fputs(page_before_run, out);
    json_dump_callback(run, write_inert, out, JSON_STYLE | JSON_COMPACT);
    fputc('\n', out);
    fputs(page_after_run, out);
}
