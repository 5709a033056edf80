#include "tools/messages/filter.h"

bool option_tags(const char *text, void *target, struct error *error)
{
    struct error about_ranks = {0};
    return rank_list_parse(target, text, &about_ranks) ||
           fail(error, "expected tags such as 7 or 0-3,99");
}

/* -1 unless the text is all digits. */
static long long whole_number(const char *text)
{
    return *text && !text[strspn(text, "0123456789")] ? strtoll(text, NULL, 10) : -1;
}

static bool find_communicators(struct filter *filter, const struct trace *trace,
                               struct error *error)
{
    long long number = whole_number(filter->communicator);
    bool found = false;
    filter->communicators = allocate(trace->communicators.count, sizeof(bool));
    for (size_t i = 0; i < trace->communicators.count; i++) {
        filter->communicators[i] =
            (long long)i == number ||
            !strcmp(trace->communicators.items[i].name, filter->communicator);
        found |= filter->communicators[i];
    }
    return found ||
           fail(error, "there is no communicator \"%s\" in %s; --table communicators lists them",
                filter->communicator, trace->path);
}

static bool path_ends_with(const char *path, const char *ending, size_t size)
{
    size_t length = strlen(path);
    return size && size <= length && !memcmp(path + length - size, ending, size) &&
           (size == length || path[length - size - 1] == '/');
}

/* A line, or a range as reports print it. */
static bool parse_lines(const char *text, struct frame *lines)
{
    SCOPED char *first = copy_text(text);
    char *dash = strchr(first, '-');
    if (dash)
        *dash = '\0';
    long long line = whole_number(first), last_line = dash ? whole_number(dash + 1) : line;
    *lines = (struct frame){.line = line, .last_line = last_line};
    return line >= 0 && last_line >= line && last_line <= UINT32_MAX;
}

/* A single line is also found inside a site's range. */
static bool is_at_lines(const struct frame *site, const struct frame *lines)
{
    uint32_t last_line = site->last_line ?: site->line;
    return lines->line == lines->last_line
               ? site->line <= lines->line && lines->line <= last_line
               : site->line == lines->line && last_line == lines->last_line;
}

static bool find_sites(struct filter *filter, const struct trace *trace, struct error *error)
{
    const char *file = filter->line, *colon = strrchr(file, ':');
    while (!strncmp(file, "./", 2))
        file += 2;
    struct frame lines = {0};
    bool has_lines = colon && parse_lines(colon + 1, &lines), found = false;
    size_t size = has_lines ? (size_t)(colon - file) : strlen(file);
    filter->sites = allocate(trace->sites.count, sizeof(bool));
    for (size_t i = 0; i < trace->sites.count; i++) {
        const struct frame *site = &trace->sites.items[i];
        uint32_t outer = trace->groups->sites.items[i].outer;
        filter->sites[i] =
            (outer != NO_CALLER && filter->sites[outer]) ||
            (path_ends_with(site->file, file, size) && (!has_lines || is_at_lines(site, &lines)));
        found |= filter->sites[i];
    }
    return found || fail(error, "there is no MPI call at %s in %s", filter->line, trace->path);
}

bool filter_prepare(struct filter *filter, const struct trace *trace, struct error *error)
{
    return check_ranks_exist(&filter->senders, trace, error) &&
           check_ranks_exist(&filter->receivers, trace, error) &&
           (!filter->communicator || find_communicators(filter, trace, error)) &&
           (!filter->line || find_sites(filter, trace, error));
}

static bool allows(const rank_list *list, uint32_t number)
{
    return !list->count || rank_list_contains(list, number);
}

bool filter_passes(const struct filter *filter, const struct message *message)
{
    const struct selection *selection = &filter->selection;
    const bool *sites = filter->sites;
    return selection->from_ns <= message->send.begin_ns &&
           message->send.begin_ns < selection->to_ns &&
           (selects_rank(selection, message->send.rank) ||
            selects_rank(selection, message->recv.rank)) &&
           allows(&filter->senders, message->send.rank) &&
           allows(&filter->receivers, message->recv.rank) && allows(&filter->tags, message->tag) &&
           (!filter->communicators || filter->communicators[message->communicator]) &&
           (!sites || sites[message->send.at.site] || sites[message->posted.at.site] ||
            sites[message->recv.at.site]);
}

void filter_free(struct filter *filter)
{
    ARRAY_FREE(&filter->selection.ranks);
    ARRAY_FREE(&filter->senders);
    ARRAY_FREE(&filter->receivers);
    ARRAY_FREE(&filter->tags);
    free(filter->communicators);
    free(filter->sites);
}
