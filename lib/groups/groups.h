/* Which calls a report counts as one row, and which frame it names them by.
 *
 * A call's site is the innermost frame of its path. Its caller is the innermost frame in the user's
 * own code, and its entry is the library's function that the caller called:
 *
 *     reduce (vec.c:80)  <  VecNorm (vec.c:12)  <  chemistry (app.c:9)  <  main (app.c:30)
 *     site                  entry                  caller
 *
 * Grouping by caller splits a site's calls by caller and entry, and grouping by path splits them by
 * all frames. No group has two sites, so a row's site is true of all its calls.
 *
 * Every number here is an index into the list of sites of sites/paths.h. A set of equal things is
 * named by its first. */
#pragma once

#include "groups/patterns.h"

enum group_by { GROUP_BY_SITE, GROUP_BY_CALLER, GROUP_BY_PATH };

/* What --by and --library ask for. */
struct grouping {
    enum group_by by;
    library_patterns libraries;
};

struct grouped_site {
    uint32_t group, same_frame, same_path;
    uint32_t
        same_label; /* as same_frame, but a function without lines is one, whatever the offset */
    uint32_t outer; /* the next frame of the path, or NO_CALLER */
    uint32_t caller, entry; /* NO_CALLER without own code, and without a library between */
    uint32_t
        branch;     /* of a shared group: the first frame in which its paths differ, or NO_CALLER */
    bool is_cut;    /* the path lacks its outer frames */
    bool is_shared; /* the group is reached by several ways through the user's code */
    bool has_siblings; /* its caller and entry lead to other sites too */
};

struct call_groups {
    enum group_by by;
    const struct frame *frames;
    ARRAY(struct grouped_site) sites;
    bool has_paths;
};

/* The frames must outlive the groups, which the caller frees. Marks the patterns that match. */
struct call_groups groups_make(const struct frame *frames, size_t count,
                               const struct path_links *links, const struct grouping *grouping);
void groups_free(struct call_groups *groups);

static inline bool is_named_without_line(const struct frame *frame)
{
    return !frame->line && *frame->function;
}

/* Of the object's name in the "object+0x1234" of a frame without a line. */
size_t object_size(const struct frame *frame);

/* NULL groups leave each site alone. */
static inline uint32_t group_of(const struct call_groups *groups, uint32_t site)
{
    return groups && site < groups->sites.count ? groups->sites.items[site].group : site;
}

/* The frame that names a call: its caller, or else its site. */
static inline uint32_t leading_site(const struct call_groups *groups, uint32_t site)
{
    uint32_t caller = groups->sites.items[site].caller;
    return groups->by == GROUP_BY_SITE || caller == NO_CALLER ? site : caller;
}

static inline const struct frame *leading_frame(const struct call_groups *groups, uint32_t site)
{
    return &groups->frames[leading_site(groups, site)];
}

/* NULL for a call that has no own code on its path. */
static inline const struct frame *caller_frame(const struct call_groups *groups, uint32_t site)
{
    uint32_t caller = groups->sites.items[site].caller;
    return caller == NO_CALLER ? NULL : &groups->frames[caller];
}

/* The next frame outwards in the user's own code, or NO_CALLER. On a path that has no own code,
 * every frame counts. */
uint32_t next_own_frame(const struct call_groups *groups, uint32_t site);

/* Whether a report has more to say about this call than its site. */
bool is_indirect(const struct call_groups *groups, uint32_t site);

/* How much of a row's time, or of its messages, came by one path. A path may be listed twice. */
struct path_share {
    uint32_t site;
    uint64_t amount;
};

typedef ARRAY(struct path_share) path_shares;
