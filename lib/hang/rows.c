/* The table of threads, with those in the same state on one row. */
#include "base/units.h"
#include "hang/words.h"

#include <inttypes.h>

enum { SCREEN_LINES = 20, LINES_PER_GROUP = 4, SHOWN_RANGES = 3 };

/* The ways in which threads can be alike, from the closest. */
enum likeness { SAME_PEERS, SAME_OFFSETS, SAME_SITE, LIKENESSES };

struct status_row {
    uint32_t rank;
    const struct thread_status *thread;
    uint32_t keys[LIKENESSES];
};

struct row_group {
    struct status_row first;
    enum likeness likeness;
    rank_list ranks;
    int64_t least_ns, most_ns;
};

struct row_grouping {
    const struct job_status *job;
    const struct row_options *options;
    struct names keys;
    ARRAY(uint32_t) uses; /* of each key */
    ARRAY(struct status_row) rows;
    ARRAY(struct row_group) groups;
};

static uint32_t key_of(struct row_grouping *self, const struct status_row *row,
                       enum likeness likeness)
{
    const struct job_status *job = self->job;
    const struct thread_status *thread = row->thread;
    SCOPED char *activity = activity_text(&job->ranks[row->rank], thread),
                *site = site_text(job, thread->site);
    SCOPED char *path = path_text(job, thread->site);
    SCOPED char *waits = waits_text(job, row->rank, thread, likeness == SAME_OFFSETS,
                                    likeness == SAME_SITE ? 0 : SIZE_MAX);
    SCOPED char *key = format_text("%d %" PRIu64 " %u %s %s %s %s", likeness, thread->number,
                                   self->options->all ? row->rank : 0, activity, site, path,
                                   likeness == SAME_SITE ? "" : waits);
    uint32_t index = names_add_text(&self->keys, key);
    if (index == self->uses.count)
        (void)ARRAY_PUSH(&self->uses);
    self->uses.items[index]++;
    return index;
}

static char *group_waits(const struct row_grouping *self, const struct row_group *group)
{
    return waits_text(self->job, group->first.rank, group->first.thread,
                      group->likeness == SAME_OFFSETS,
                      self->options->all ? SIZE_MAX : LINES_PER_GROUP);
}

static size_t lines_of(const struct row_grouping *self, const struct row_group *group)
{
    SCOPED char *waits = group_waits(self, group);
    size_t lines = !waits[0];
    for (const char *next = waits; *next; next++)
        lines += *next == '\n';
    return lines;
}

static void free_groups(struct row_grouping *self)
{
    ARRAY_EACH (group, &self->groups)
        ARRAY_FREE(&group->ranks);
    ARRAY_FREE(&self->groups);
}

/* Threads that would be in a group smaller than `least` are grouped by their site alone. Returns
 * the number of lines. */
static size_t make_groups(struct row_grouping *self, uint64_t least)
{
    free_groups(self);
    uint32_t *numbers = allocate(self->uses.count, sizeof *numbers);
    const uint32_t *uses = self->uses.items;
    size_t lines = 0;
    ARRAY_EACH (row, &self->rows) {
        enum likeness likeness =
            uses[row->keys[SAME_OFFSETS]] > uses[row->keys[SAME_PEERS]] ? SAME_OFFSETS : SAME_PEERS;
        if (uses[row->keys[likeness]] < least &&
            uses[row->keys[likeness]] < uses[row->keys[SAME_SITE]])
            likeness = SAME_SITE;
        uint32_t *number = &numbers[row->keys[likeness]];
        if (!*number) {
            struct row_group *group = ARRAY_PUSH(&self->groups);
            *group = (struct row_group){*row, likeness, {0}, INT64_MAX, -1};
            *number = self->groups.count;
            lines += lines_of(self, group);
        }
        struct row_group *group = &self->groups.items[*number - 1];
        int64_t ns = duration_ns(row->thread);
        rank_list_add(&group->ranks, row->rank, row->rank);
        group->least_ns = ns >= 0 && ns < group->least_ns ? ns : group->least_ns;
        RAISE(group->most_ns, ns);
    }
    free(numbers);
    return lines;
}

static char *span_text(const struct row_group *group)
{
    if (group->most_ns < 0)
        return copy_text("");
    struct figure least = format_ns(group->least_ns), most = format_ns(group->most_ns);
    return group->least_ns >= group->most_ns - group->most_ns / 20
               ? copy_text(least.text)
               : format_text("%s to %s", least.text, most.text);
}

static json_t *waits_json(const struct row_grouping *self, const struct row_group *group)
{
    SCOPED char *waits = group_waits(self, group);
    char *rest = waits, *line = strsep(&rest, "\n");
    SCOPED char *first =
        group->likeness == SAME_SITE && rank_list_size(&group->ranks) > 1
            ? format_text("varies; for rank %u: %s", group->first.rank, line[0] ? line : "nothing")
            : copy_text(line);
    json_t *lines = json_pack("[o]", json_text(first));
    while ((line = strsep(&rest, "\n")) && line[0])
        json_array_append_new(lines, json_text(line));
    return lines;
}

static json_t *group_json(const struct row_grouping *self, const struct row_group *group)
{
    const struct thread_status *thread = group->first.thread;
    SCOPED char *ranks = rank_list_format(&group->ranks, SHOWN_RANGES);
    SCOPED char *activity = activity_text(&self->job->ranks[group->first.rank], thread);
    SCOPED char *site = site_text(self->job, thread->site), *span = span_text(group);
    SCOPED char *path = path_text(self->job, thread->site);
    return json_pack("{s:s, s:I, s:o, s:o, s:o, s:s, s:o}", "ranks", ranks, "thread",
                     (json_int_t)thread->number, "in", json_text(activity), "site", json_text(site),
                     "path", json_text(path), "for", span, "waits", waits_json(self, group));
}

json_t *thread_rows(const struct job_status *job, const struct row_options *options, size_t *more)
{
    struct row_grouping self = {.job = job, .options = options};
    for (uint32_t rank = 0; rank < job->size; rank++)
        ARRAY_EACH (thread, &job->ranks[rank].threads) {
            if (options->ranks.count && !rank_list_contains(&options->ranks, rank))
                continue;
            struct status_row *row = ARRAY_PUSH(&self.rows);
            *row = (struct status_row){rank, thread, {0}};
            for (enum likeness likeness = 0; likeness < LIKENESSES; likeness++)
                row->keys[likeness] = key_of(&self, row, likeness);
        }
    for (uint64_t least = 1;
         make_groups(&self, least) > SCREEN_LINES && least <= self.rows.count && !options->all;)
        least *= 2;
    json_t *rows = json_array();
    size_t lines = 0;
    ARRAY_EACH (group, &self.groups)
        if (options->all || lines < SCREEN_LINES) {
            json_array_append_new(rows, group_json(&self, group));
            lines += lines_of(&self, group);
        }
    *more = self.groups.count - json_array_size(rows);
    free_groups(&self);
    ARRAY_FREE(&self.rows);
    ARRAY_FREE(&self.uses);
    names_free(&self.keys);
    return rows;
}
