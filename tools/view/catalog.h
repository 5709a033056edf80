/* Numbers what the page's tables refer to.
 *
 * A path is an MPI function or a region with all its frames. A site is a group of paths that the
 * reports count as one. A frame is one of the trace's sites, and a place is its line of source,
 * which frames on several paths share. */
#pragma once

#include "analysis/analysis.h"
#include "base/map.h"
#include "tools/view/sources.h"

struct view_catalog {
    const struct trace *trace;
    struct map paths;
    bool *is_used; /* for each frame */
};

struct view_catalog catalog_start(const struct trace *trace);
/* These two add what is new, and return its number. */
int64_t catalog_path(struct view_catalog *catalog, struct call_site at);
int64_t catalog_frame(struct view_catalog *catalog, uint32_t site);
/* Sets "sites" and "places" of the run, and "paths" and "frames" of its tables. The places' lines
 * are added to `sources`, unless that is NULL. */
void catalog_pack(struct view_catalog *catalog, json_t *run, json_t *tables,
                  struct sources *sources);
void catalog_free(struct view_catalog *catalog);

/* Whether the analysis may count other times for its calls than the trace has: it joins a polling
 * loop with the queries inside it, and lengthens another tracer's MPI_Finalize. */
enum { RESTATED_TRAITS = TRAIT_POLLS | TRAIT_TRIVIAL | TRAIT_FINALIZES };

static inline bool is_restated(const struct trace_region *region)
{
    return region->traits & RESTATED_TRAITS;
}
