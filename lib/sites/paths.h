/* Call paths, as a tree over a list of frames.
 *
 * A profile and an archive each have a list of sites. A call refers to the innermost frame of its
 * path, and each frame to the one that called it. So one line of source is in the list once for
 * each path that leads to it:
 *
 *     0 main (app.c:40)    1 advect (app.c:26), from 0    2 norm (app.c:17), from 1
 *     3 main (app.c:41)    4 react (app.c:33), from 3     5 norm (app.c:17), from 4
 */
#pragma once

#include "base/array.h"
#include "sites/frame.h"

#include <stdbool.h>

#define NO_CALLER UINT32_MAX

typedef ARRAY(struct frame) frame_list;

/* What belongs to a frame as a part of a path. */
struct path_link {
    uint32_t caller;    /* a lower index, or NO_CALLER */
    const char *object; /* the path of its program or library; "" for Python, or if unknown */
    bool is_library;    /* not the user's own code, by the default rule */
    bool is_cut;        /* it has no caller here, though it had one in the run */
};

/* In step with the list of sites. It is empty where no paths were recorded. */
struct path_links {
    ARRAY(struct path_link) list;
};

static inline struct path_link path_link_of(const struct path_links *links, uint32_t site)
{
    return site < links->list.count ? links->list.items[site]
                                    : (struct path_link){.caller = NO_CALLER, .object = ""};
}
