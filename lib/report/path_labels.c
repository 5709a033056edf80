#include "report/path_labels.h"

#include "base/names.h"
#include "base/safe_text.h"
#include "groups/names.h"
#include "report/json.h"
#include "report/site_label.h"

enum { USUAL_PATH_WIDTH = 70, LONGEST_FULL_NAME = 48 };

/* Takes over the part, which may be NULL. The text stays terminated. */
static void add_part(struct buffer *text, const char *separator, char *part)
{
    if (!part)
        return;
    if (text->size)
        buffer_append(text, separator, strlen(separator));
    buffer_append(text, part, strlen(part) + 1);
    text->size--;
    free(part);
}

static char *name_of(const struct frame *frame)
{
    SCOPED char *brief = brief_function(frame->function);
    return printable_text(brief);
}

char *frame_label(const struct frame *frame)
{
    if (!*frame->function)
        return site_label(frame);
    if (!frame->line)
        return name_of(frame);
    SCOPED char *name = name_of(frame);
    SCOPED char *place = site_label(frame);
    return format_text("%s (%s)", name, place);
}

char *leading_label(const struct call_groups *groups, uint32_t site)
{
    struct frame frame = *leading_frame(groups, site);
    SCOPED char *brief =
        strlen(frame.function) > LONGEST_FULL_NAME ? brief_function(frame.function) : NULL;
    frame.function = brief ?: frame.function;
    return site_label(&frame);
}

char *library_label(const struct call_groups *groups, uint32_t site)
{
    const struct grouped_site *call = &groups->sites.items[site];
    const struct frame *innermost = NULL, *outermost = NULL;
    for (uint32_t at = site; at != leading_site(groups, site); at = groups->sites.items[at].outer)
        if (*groups->frames[at].function) {
            outermost = &groups->frames[at];
            innermost = innermost ?: outermost;
        }
    if (!outermost)
        return NULL;
    struct buffer text = {0};
    if (call->has_siblings && strcmp(innermost->function, outermost->function) != 0)
        add_part(&text, "", name_of(innermost));
    add_part(&text, " < ", name_of(outermost));
    return text.bytes;
}

char *branch_label(const struct call_groups *groups, uint32_t site)
{
    const struct grouped_site *call = &groups->sites.items[site];
    if (call->branch != NO_CALLER)
        return frame_label(&groups->frames[call->branch]);
    return copy_text(call->is_cut ? CUT_LABEL : "(no caller)");
}

static char *with_cut(struct buffer *text, const struct call_groups *groups, uint32_t site)
{
    if (groups->sites.items[site].is_cut)
        add_part(text, " < ", copy_text(CUT_LABEL));
    return text->bytes;
}

char *path_label(const struct call_groups *groups, uint32_t site)
{
    struct buffer text = {0};
    for (uint32_t at = site; at != NO_CALLER; at = groups->sites.items[at].outer)
        add_part(&text, " < ", frame_label(&groups->frames[at]));
    return with_cut(&text, groups, site);
}

char *own_path_label(const struct call_groups *groups, uint32_t site)
{
    if (groups->by == GROUP_BY_PATH)
        return path_label(groups, site);
    struct buffer text = {0};
    add_part(&text, "", library_label(groups, site));
    uint32_t at = leading_site(groups, site);
    bool lacks_branch = groups->sites.items[site].is_shared;
    for (bool is_first = true;
         at != NO_CALLER && (is_first || lacks_branch || text.size < USUAL_PATH_WIDTH);
         is_first = false) {
        add_part(&text, is_first ? ", from " : " < ", frame_label(&groups->frames[at]));
        lacks_branch &= at != groups->sites.items[site].branch;
        at = next_own_frame(groups, at);
    }
    if (at != NO_CALLER)
        add_part(&text, " < ", copy_text("..."));
    return with_cut(&text, groups, site);
}

static char *chief_callers(const struct call_groups *groups, const path_shares *shares)
{
    struct chief_labels callers = chief_labels(groups, shares, branch_label);
    struct buffer text = {0};
    for (size_t i = 0; i < callers.count; i++) {
        const struct chief_label *caller = &callers.list[i];
        add_part(&text, ", ",
                 caller->share >= NEARLY_ALL
                     ? format_text("from %s", caller->text)
                     : format_text("%.0f%% from %s", 100 * caller->share, caller->text));
    }
    chief_labels_free(&callers);
    return text.bytes;
}

char *callers_label(const struct call_groups *groups, uint32_t site, const path_shares *shares)
{
    const struct grouped_site *call = &groups->sites.items[site];
    path_shares alone = {&(struct path_share){site, 1}, 1, 1};
    SCOPED char *callers = call->is_shared ? chief_callers(groups, shares ?: &alone) : NULL;
    bool shows_cut =
        groups->by == GROUP_BY_CALLER && call->is_cut && !(callers && call->branch == NO_CALLER);
    return format_text("%s%s%s", callers ? ", " : "", callers ?: "",
                       shows_cut ? " " CUT_LABEL : "");
}

char *context_label(const struct call_groups *groups, const path_shares *shares)
{
    uint32_t site = shares->items[0].site;
    const struct frame *leading = leading_frame(groups, site);
    /* Without a line, the leading label names the function. */
    if (!is_indirect(groups, site))
        return printable_text(leading->line ? leading->function : "");
    if (groups->by == GROUP_BY_PATH)
        return path_label(groups, site);
    struct buffer text = {0};
    add_part(&text, "", library_label(groups, site));
    if (leading->line && *leading->function)
        add_part(&text, ", from ", name_of(leading));
    SCOPED char *callers = callers_label(groups, site, shares);
    add_part(&text, "", copy_text(callers + (text.size ? 0 : strspn(callers, ", "))));
    return text.bytes;
}

struct chief_labels chief_labels(const struct call_groups *groups, const path_shares *shares,
                                 char *(*label_of)(const struct call_groups *, uint32_t))
{
    struct names texts = {0};
    uint64_t *sums = allocate(shares->count, sizeof *sums), total = 0;
    ARRAY_EACH (share, shares) {
        SCOPED char *text = label_of(groups, share->site);
        sums[names_add_text(&texts, text)] += share->amount;
        total += share->amount;
    }
    struct chief_labels labels = {0};
    while (total && labels.count < CHIEF_LABELS) {
        size_t largest = 0;
        for (size_t i = 1; i < texts.list.count; i++)
            largest = sums[i] > sums[largest] ? i : largest;
        double share = (double)sums[largest] / (double)total;
        if (labels.count && share < LEAST_CHIEF_SHARE)
            break;
        labels.list[labels.count++] =
            (struct chief_label){copy_text(names_text(&texts, largest)), share};
        sums[largest] = 0;
    }
    free(sums);
    names_free(&texts);
    return labels;
}

void chief_labels_free(struct chief_labels *labels)
{
    while (labels->count)
        free(labels->list[--labels->count].text);
}

json_t *json_path(const struct call_groups *groups, uint32_t site)
{
    json_t *frames = json_array();
    for (uint32_t at = site; at != NO_CALLER; at = groups->sites.items[at].outer)
        json_array_append_new(frames, json_site(&groups->frames[at]));
    return frames;
}
