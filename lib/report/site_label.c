#include "report/site_label.h"

#include "base/memory.h"
#include "base/safe_text.h"

#include <inttypes.h>
#include <string.h>

static char *raw_label(const struct frame *site)
{
    const char *name = *site->file ? basename(site->file) : "?";
    if (site->last_line)
        return format_text("%s:%" PRIu32 "-%" PRIu32, name, site->line, site->last_line);
    if (site->line)
        return format_text("%s:%" PRIu32, name, site->line);
    if (!*site->function)
        return copy_text(name);
    return *site->file ? format_text("%s (%s)", site->function, name) : copy_text(site->function);
}

char *site_label(const struct frame *site)
{
    SCOPED char *label = raw_label(site);
    return printable_text(label);
}
