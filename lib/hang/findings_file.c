/* The findings in a run folder. A reader takes nothing in the file on trust. */
#include "base/draft.h"
#include "base/files.h"
#include "base/memory.h"
#include "base/safe_text.h"
#include "hang/findings.h"

#include <errno.h>
#include <libgen.h>
#include <string.h>

enum { FINDINGS_VERSION = 1 };

const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

bool findings_write(const char *folder, json_t *findings, struct error *error)
{
    SCOPED char *path = format_text("%s/" FINDINGS_FILE, folder);
    json_t *file = json_pack("{s:i}", "version", FINDINGS_VERSION);
    json_object_update(file, findings);
    SCOPED char *text = json_dumps(file, JSON_STYLE);
    json_decref(file);
    if (!text)
        return fail(error, "cannot write %s: out of memory", path);
    struct draft draft;
    draft_begin_private(&draft, path);
    draft_append(&draft, text, strlen(text));
    draft_append(&draft, "\n", 1);
    return draft_finish(&draft, error);
}

static bool is_usable(json_t *findings, const char *path, struct error *error)
{
    json_int_t version = json_integer_value(json_object_get(findings, "version"));
    if (version > FINDINGS_VERSION)
        return fail(error, "%s is from a later version of mpitrace", path);
    bool whole = json_unpack_ex(findings, NULL, JSON_VALIDATE_ONLY,
                                "{s:s, s:I, s:{s:o, s:s, s:o, s:s}, s:[], s:[], s:[], s:[], s:[], "
                                "s:[], s:I, s:[], s:[]}",
                                "program", "rank_count", "ending", "rank", "kind", "site", "text",
                                "deadlock", "cycles", "stuck", "possible_deadlock", "verdict",
                                "rows", "more_rows", "notes", "evidence") == 0;
    return (whole && version == FINDINGS_VERSION) || fail(error, "%s is damaged", path);
}

json_t *findings_read(const char *folder)
{
    SCOPED char *path = format_text("%s/" FINDINGS_FILE, folder);
    struct buffer bytes = {0};
    struct error error = {0};
    json_t *findings = NULL;
    if (read_file(path, &bytes)) {
        findings = json_loadb(bytes.bytes, bytes.size, 0, NULL);
        is_usable(findings, path, &error);
    } else if (errno != ENOENT && errno != ENOTDIR) {
        fail(&error, "cannot read %s: %m", path);
    }
    buffer_free(&bytes);
    if (!failed(&error))
        return findings;
    say("%s, so it does not show how the job ended", error.text);
    json_decref(findings);
    return NULL;
}

bool findings_are_fuller(const json_t *findings, const json_t *others)
{
    const json_t *own = json_object_get(findings, "evidence"),
                 *other = json_object_get(others, "evidence");
    for (size_t i = 0; i < json_array_size(own); i++) {
        json_int_t first = json_integer_value(json_array_get(own, i)),
                   second = json_integer_value(json_array_get(other, i));
        if (first != second)
            return first > second;
    }
    return false;
}

json_t *ending_beside(const char *path)
{
    SCOPED char *copy = copy_text(path);
    json_t *findings = findings_read(dirname(copy));
    json_t *ending = findings ? json_incref(json_object_get(findings, "ending")) : json_null();
    json_decref(findings);
    return ending;
}

void print_ending(const json_t *ending)
{
    if (!json_is_object(ending))
        return;
    fputs("How it ended: ", stdout);
    print_text(stdout, text_at(ending, "text"));
    fputs(".\n\n", stdout);
}
