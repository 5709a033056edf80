/* Finds the same function or call site in two runs. Two things are paired only when each is the
 * other's sole candidate; what is left over counts as gone or new. */
#include "tools/diff/changes.h"

#include "base/buffer.h"

#include <inttypes.h>

#define UNPAIRED SIZE_MAX
enum { LONGEST_PATH_ENDING = 16 };

struct candidate {
    size_t partner;
    const char *name; /* a path, or an MPI function */
    const struct total *total;
    const struct frame *site;                /* the leading frame */
    char *other_functions, *other_positions; /* of the other frames that make its group */
    uint64_t file;                           /* the same number on both sides for paired files */
    uint64_t position;                       /* a line, or without debug information an offset */
    uint64_t procedure_calls, ordinal; /* the procedure's calls in order, and which this one is */
};

typedef ARRAY(struct candidate) candidate_list;
typedef void key_maker(struct buffer *key, const struct candidate *candidate, unsigned detail);

static void pair_by(candidate_list sides[SIDES], key_maker *make_key, unsigned detail)
{
    struct holders {
        size_t count[SIDES], last[SIDES];
    };
    ARRAY(struct holders) by_key = {0};
    struct names keys = {0};
    struct buffer key = {0};
    for (int side = 0; side < SIDES; side++) {
        ARRAY_EACH (candidate, &sides[side]) {
            key.size = 0;
            make_key(&key, candidate, detail);
            uint32_t index = names_add(&keys, key.bytes, key.size);
            struct holders *holders =
                index < by_key.count ? &by_key.items[index] : ARRAY_PUSH(&by_key);
            holders->count[side]++;
            holders->last[side] = candidate - sides[side].items;
        }
    }
    ARRAY_EACH (holders, &by_key) {
        if (holders->count[BEFORE] != 1 || holders->count[AFTER] != 1)
            continue;
        struct candidate *before = &sides[BEFORE].items[holders->last[BEFORE]];
        struct candidate *after = &sides[AFTER].items[holders->last[AFTER]];
        if (before->partner == UNPAIRED && after->partner == UNPAIRED) {
            before->partner = holders->last[AFTER];
            after->partner = holders->last[BEFORE];
        }
    }
    buffer_free(&key);
    names_free(&keys);
    ARRAY_FREE(&by_key);
}

/* The last components of the name; all of it for 0. */
static void name_key(struct buffer *key, const struct candidate *candidate, unsigned components)
{
    const char *name = candidate->name, *start = components ? name + strlen(name) : name;
    while (start > name && (start[-1] != '/' || --components))
        start--;
    buffer_put_text(key, start);
}

enum { SAME_PROCEDURE = 1, SAME_POSITION = 2, SAME_ORDINAL = 4 };

static void site_key(struct buffer *key, const struct candidate *candidate, unsigned sameness)
{
    buffer_put_number(key, candidate->file);
    buffer_put_text(key, candidate->name);
    buffer_put_text(key, candidate->other_functions);
    buffer_put_text(key, sameness & SAME_POSITION ? candidate->other_positions : "");
    buffer_put_text(key, sameness & SAME_PROCEDURE ? candidate->site->function : "");
    buffer_put_number(key, sameness & SAME_POSITION ? candidate->position : 0);
    buffer_put_number(key, sameness & SAME_ORDINAL ? candidate->procedure_calls : 0);
    buffer_put_number(key, sameness & SAME_ORDINAL ? candidate->ordinal : 0);
}

/* The "+0x1234" that ends the file of a frame without a line, or NULL. */
static const char *offset_in(const struct frame *frame)
{
    return frame->line ? NULL : strrchr(frame->file, '+');
}

static uint64_t position_of(const struct frame *frame)
{
    return offset_in(frame) ? strtoull(offset_in(frame) + 1, NULL, 16) : frame->line;
}

/* Gives each site its position, and the number of its file or object among `paths`. */
static void locate(candidate_list *sites, struct names *paths)
{
    ARRAY_EACH (candidate, sites) {
        const char *file = candidate->site->file, *offset = offset_in(candidate->site);
        candidate->file = names_add(paths, file, offset ? (size_t)(offset - file) : strlen(file));
        candidate->position = position_of(candidate->site);
    }
}

/* Source trees move, so files are paired by the longest ending that their paths share. */
static void number_files(candidate_list sites[SIDES])
{
    struct names paths[SIDES] = {0};
    candidate_list files[SIDES] = {0};
    for (int side = 0; side < SIDES; side++) {
        locate(&sites[side], &paths[side]);
        ARRAY_EACH (path, &paths[side].list)
            *ARRAY_PUSH(&files[side]) =
                (struct candidate){.partner = UNPAIRED, .name = path->bytes};
    }
    pair_by(files, name_key, 0);
    for (unsigned components = LONGEST_PATH_ENDING; components; components--)
        pair_by(files, name_key, components);
    ARRAY_EACH (site, &sites[AFTER]) {
        size_t partner = files[AFTER].items[site->file].partner;
        site->file = partner != UNPAIRED ? partner : files[BEFORE].count + site->file;
    }
    for (int side = 0; side < SIDES; side++) {
        ARRAY_FREE(&files[side]);
        names_free(&paths[side]);
    }
}

static int by_procedure(const struct candidate *a, const struct candidate *b)
{
    return ORDER(a->file, b->file) ?: strcmp(a->site->function, b->site->function);
}

static int in_source_order(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    return by_procedure(a, b) ?: ORDER(a->position, b->position) ?: strcmp(a->name, b->name) ?: strcmp(a->other_functions, b->other_functions) ?: strcmp(a->other_positions, b->other_positions);
}

static void number_calls(candidate_list *sites, struct names *sequences)
{
    ARRAY_SORT(sites, in_source_order);
    struct buffer sequence = {0};
    for (size_t first = 0, end = 0; first < sites->count; first = end) {
        sequence.size = 0;
        for (; end < sites->count && !by_procedure(&sites->items[first], &sites->items[end]);
             end++) {
            buffer_put_text(&sequence, sites->items[end].name);
            buffer_put_text(&sequence, sites->items[end].other_functions);
        }
        uint32_t calls = names_add(sequences, sequence.bytes, sequence.size);
        for (size_t i = first; i < end; i++) {
            sites->items[i].procedure_calls = calls;
            sites->items[i].ordinal = i - first;
        }
    }
    buffer_free(&sequence);
}

/* Positions are written with one width, so that their texts sort as the numbers do. */
static void describe_group(struct candidate *candidate, const struct call_groups *groups)
{
    uint32_t site = candidate->total->key.site, leading = leading_site(groups, site);
    struct buffer functions = {0}, positions = {0};
    for (uint32_t at = site; at != NO_CALLER; at = groups->sites.items[at].outer) {
        bool makes_group = groups->by == GROUP_BY_PATH || at == site ||
                           (groups->by == GROUP_BY_CALLER && at == groups->sites.items[site].entry);
        if (at == leading || !makes_group)
            continue;
        SCOPED char *function = format_text("%s;", groups->frames[at].function);
        SCOPED char *position = format_text("%016" PRIx64, position_of(&groups->frames[at]));
        buffer_append(&functions, function, strlen(function));
        buffer_append(&positions, position, strlen(position));
    }
    buffer_append(&functions, "", 1);
    buffer_append(&positions, "", 1);
    candidate->site = &groups->frames[leading];
    candidate->other_functions = functions.bytes;
    candidate->other_positions = positions.bytes;
}

static candidate_list candidates_of(const struct totals *totals, enum profile_row_kind kind,
                                    const struct profile_job *job)
{
    candidate_list list = {0};
    for (size_t i = 0; i < totals->map.count; i++) {
        const struct total *total = map_value(&totals->map, i);
        if (total->key.kind == kind)
            *ARRAY_PUSH(&list) = (struct candidate){
                .partner = UNPAIRED,
                .name = total_name(total, job),
                .total = total,
            };
    }
    return list;
}

static void fill_side(struct change *change, int side, const struct candidate *candidate)
{
    change->name = candidate->name;
    change->is_launch = starts_or_ends_mpi(candidate->name);
    change->figures[side] = *candidate->total;
    change->site[side] = candidate->site;
}

/* Frees the candidates. */
static change_list changes_of(candidate_list sides[SIDES])
{
    change_list changes = {0};
    ARRAY_EACH (after, &sides[AFTER]) {
        struct change *change = ARRAY_PUSH(&changes);
        fill_side(change, AFTER, after);
        if (after->partner < sides[BEFORE].count)
            fill_side(change, BEFORE, &sides[BEFORE].items[after->partner]);
    }
    ARRAY_EACH (before, &sides[BEFORE])
        if (before->partner == UNPAIRED)
            fill_side(ARRAY_PUSH(&changes), BEFORE, before);
    for (int side = 0; side < SIDES; side++) {
        ARRAY_EACH (candidate, &sides[side]) {
            free(candidate->other_functions);
            free(candidate->other_positions);
        }
        ARRAY_FREE(&sides[side]);
    }
    return changes;
}

change_list match_names(const struct summary summaries[SIDES], enum profile_row_kind kind)
{
    candidate_list named[SIDES];
    for (int side = 0; side < SIDES; side++)
        named[side] =
            candidates_of(kind == ROW_CALL ? &summaries[side].functions : &summaries[side].regions,
                          kind, summaries[side].job);
    pair_by(named, name_key, 0);
    return changes_of(named);
}

change_list match_sites(const struct summary summaries[SIDES])
{
    /* Order comes before lines, since an edit can move one call onto the old line of another. */
    static const unsigned rules[] = {SAME_PROCEDURE | SAME_ORDINAL, SAME_PROCEDURE | SAME_POSITION,
                                     SAME_PROCEDURE, SAME_POSITION};
    candidate_list sites[SIDES];
    for (int side = 0; side < SIDES; side++) {
        sites[side] = candidates_of(&summaries[side].sites, ROW_CALL, summaries[side].job);
        ARRAY_EACH (site, &sites[side])
            describe_group(site, &summaries[side].groups);
    }
    number_files(sites);
    struct names sequences = {0};
    for (int side = 0; side < SIDES; side++)
        number_calls(&sites[side], &sequences);
    names_free(&sequences);
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        pair_by(sites, site_key, rules[i]);
    return changes_of(sites);
}
