#include "groups/groups.h"

#include "base/map.h"
#include "base/names.h"

#include <fnmatch.h>

#define FIRST_SITES ((struct map)MAP_OF(uint32_t[3], uint32_t))

/* The first site that was given with this key. */
static uint32_t first_with(struct map *firsts, uint32_t a, uint32_t b, uint32_t c, uint32_t site)
{
    bool is_new;
    uint32_t *first = map_at(firsts, (uint32_t[3]){a, b, c}, &is_new);
    if (is_new)
        *first = site;
    return *first;
}

static uint32_t same_frame(const struct call_groups *groups, uint32_t site)
{
    return site == NO_CALLER ? NO_CALLER : groups->sites.items[site].same_frame;
}

static uint32_t same_label(const struct call_groups *groups, uint32_t site)
{
    return site == NO_CALLER ? NO_CALLER : groups->sites.items[site].same_label;
}

size_t object_size(const struct frame *frame)
{
    const char *offset = strrchr(frame->file, '+');
    return offset && !strncmp(offset, "+0x", 3) ? (size_t)(offset - frame->file)
                                                : strlen(frame->file);
}

static void find_equal_frames(struct call_groups *groups, size_t count)
{
    struct names texts = {0}, places = {0};
    struct map frames = FIRST_SITES, functions = FIRST_SITES;
    for (uint32_t site = 0; site < count; site++) {
        const struct frame *frame = &groups->frames[site];
        struct grouped_site *here = ARRAY_PUSH(&groups->sites);
        uint32_t function = names_add_text(&texts, frame->function);
        uint32_t place[] = {names_add_text(&texts, frame->file), function};
        here->same_label = here->same_frame = first_with(
            &frames, names_add(&places, place, sizeof place), frame->line, frame->last_line, site);
        if (is_named_without_line(frame))
            here->same_label = first_with(
                &functions, names_add(&texts, frame->file, object_size(frame)), function, 0, site);
    }
    map_free(&functions);
    map_free(&frames);
    names_free(&places);
    names_free(&texts);
}

/* A frame's caller has a lower index, so one pass sees it first. */
static void follow_links(struct call_groups *groups, const struct path_links *links,
                         const library_patterns *libraries)
{
    struct map paths = FIRST_SITES;
    for (uint32_t site = 0; site < groups->sites.count; site++) {
        struct grouped_site *here = &groups->sites.items[site];
        struct path_link link = path_link_of(links, site);
        struct grouped_site outer = {
            .same_path = NO_CALLER, .caller = NO_CALLER, .is_cut = link.is_cut};
        here->outer = link.caller < site ? link.caller : NO_CALLER;
        if (here->outer != NO_CALLER)
            outer = groups->sites.items[here->outer];
        here->is_cut = outer.is_cut;
        here->same_path = first_with(&paths, here->same_frame, outer.same_path, here->is_cut, site);
        bool is_own =
            !matches_library(libraries, &groups->frames[site], link.object) && !link.is_library;
        here->caller = is_own ? site : outer.caller;
        here->entry = is_own || outer.caller == NO_CALLER ? NO_CALLER
                      : outer.caller == here->outer       ? site
                                                          : outer.entry;
        here->branch = NO_CALLER;
        groups->has_paths |= here->outer != NO_CALLER || here->is_cut;
    }
    map_free(&paths);
}

static void assign_groups(struct call_groups *groups)
{
    struct map firsts = FIRST_SITES;
    for (uint32_t site = 0; site < groups->sites.count; site++) {
        struct grouped_site *here = &groups->sites.items[site];
        here->group = groups->by == GROUP_BY_SITE ? here->same_frame
                      : groups->by == GROUP_BY_PATH
                          ? here->same_path
                          : first_with(&firsts, here->same_frame, same_frame(groups, here->caller),
                                       same_frame(groups, here->entry), site);
    }
    map_free(&firsts);
}

uint32_t next_own_frame(const struct call_groups *groups, uint32_t site)
{
    const struct grouped_site *here = &groups->sites.items[site];
    return here->outer == NO_CALLER || here->caller == NO_CALLER
               ? here->outer
               : groups->sites.items[here->outer].caller;
}

/* After how many own frames two paths part, or `limit` if they go together for that long. */
static uint32_t parting_depth(const struct call_groups *groups, uint32_t a, uint32_t b,
                              uint32_t limit)
{
    a = leading_site(groups, a);
    b = leading_site(groups, b);
    for (uint32_t depth = 0; depth < limit && a != b; depth++) {
        if (same_label(groups, a) != same_label(groups, b))
            return depth;
        a = next_own_frame(groups, a);
        b = next_own_frame(groups, b);
    }
    return limit;
}

static void find_branches(struct call_groups *groups)
{
    uint32_t *depths = allocate(groups->sites.count, sizeof *depths);
    for (uint32_t site = 0; site < groups->sites.count; site++) {
        uint32_t group = group_of(groups, site);
        depths[group] =
            site == group ? UINT32_MAX : parting_depth(groups, group, site, depths[group]);
    }
    for (uint32_t site = 0; site < groups->sites.count; site++) {
        struct grouped_site *here = &groups->sites.items[site];
        here->is_shared = depths[here->group] != UINT32_MAX;
        if (!here->is_shared)
            continue;
        here->branch = leading_site(groups, site);
        for (uint32_t depth = 0; depth < depths[here->group] && here->branch != NO_CALLER; depth++)
            here->branch = next_own_frame(groups, here->branch);
    }
    free(depths);
}

static void find_siblings(struct call_groups *groups)
{
    struct entry_sites {
        uint32_t frame;
        bool are_several;
    };
    struct map entries = MAP_OF(uint32_t[2], struct entry_sites);
    bool *is_outer = allocate(groups->sites.count, sizeof *is_outer);
    ARRAY_EACH (here, &groups->sites)
        if (here->outer != NO_CALLER)
            is_outer[here->outer] = true;
    /* The first pass gathers the sites of each entry, and the second tells each site. */
    for (int pass = 0; pass < 2; pass++)
        ARRAY_EACH (here, &groups->sites) {
            if (here->entry == NO_CALLER || is_outer[here - groups->sites.items])
                continue;
            bool is_new;
            uint32_t key[2] = {same_frame(groups, here->caller), same_frame(groups, here->entry)};
            struct entry_sites *sites = map_at(&entries, key, &is_new);
            sites->are_several |= !is_new && sites->frame != here->same_frame;
            sites->frame = here->same_frame;
            here->has_siblings = sites->are_several;
        }
    free(is_outer);
    map_free(&entries);
}

struct call_groups groups_make(const struct frame *frames, size_t count,
                               const struct path_links *links, const struct grouping *grouping)
{
    struct call_groups groups = {.by = grouping->by, .frames = frames};
    find_equal_frames(&groups, count);
    follow_links(&groups, links, &grouping->libraries);
    assign_groups(&groups);
    if (groups.by == GROUP_BY_CALLER) {
        find_branches(&groups);
        find_siblings(&groups);
    }
    return groups;
}

void groups_free(struct call_groups *groups)
{
    ARRAY_FREE(&groups->sites);
}

bool is_indirect(const struct call_groups *groups, uint32_t site)
{
    const struct grouped_site *here = &groups->sites.items[site];
    if (!groups->has_paths || groups->by == GROUP_BY_SITE)
        return false;
    bool is_in_library = here->caller != site && here->outer != NO_CALLER;
    /* Python reaches MPI through a binding, whose frames are not on the path. */
    bool is_python = !fnmatch("*.py", groups->frames[site].file, 0);
    return groups->by == GROUP_BY_PATH || is_in_library || is_python || here->is_shared ||
           here->is_cut;
}
