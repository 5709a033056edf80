#include "tools/view/catalog.h"

#include "report/json.h"
#include "report/path_labels.h"
#include "tools/view/columns.h"

struct view_catalog catalog_start(const struct trace *trace)
{
    return (struct view_catalog){trace, MAP_OF(struct call_site, bool),
                                 allocate(trace->sites.count, sizeof(bool))};
}

int64_t catalog_frame(struct view_catalog *catalog, uint32_t site)
{
    const struct grouped_site *frames = catalog->trace->groups->sites.items;
    for (uint32_t at = site; at != NO_CALLER && !catalog->is_used[at]; at = frames[at].outer)
        catalog->is_used[at] = catalog->is_used[frames[at].same_path] = true;
    return frames[site].same_path;
}

int64_t catalog_path(struct view_catalog *catalog, struct call_site at)
{
    at.site = catalog_frame(catalog, at.site);
    return (int64_t)map_number(&catalog->paths, map_at(&catalog->paths, &at, NULL));
}

struct frame_row {
    int64_t place, outer, own, cut;
};

static const struct packed_column frame_columns[] = {
    {"place", offsetof(struct frame_row, place)},
    {"outer", offsetof(struct frame_row, outer)},
    {"own", offsetof(struct frame_row, own)},
    {"cut", offsetof(struct frame_row, cut)},
    {0},
};

static json_t *place_json(const struct frame *frame, bool is_own, struct sources *sources)
{
    json_t *place = json_site(frame);
    SCOPED char *label = frame_label(frame);
    bool has_source = sources && frame->line && *frame->file;
    json_object_set_new(place, "label", json_text(label));
    json_object_set_new(
        place, "source",
        json_integer(has_source ? (int64_t)sources_want(sources, frame, is_own) : -1));
    return place;
}

/* A frame that nothing uses has no place. */
static json_t *pack_frames(const struct view_catalog *catalog, json_t *places,
                           struct sources *sources)
{
    const struct call_groups *groups = catalog->trace->groups;
    struct map numbers = MAP_OF(uint32_t, bool);
    ARRAY(struct frame_row) rows = {0};
    for (uint32_t site = 0; site < groups->sites.count; site++) {
        const struct grouped_site *frame = &groups->sites.items[site];
        struct frame_row *row = ARRAY_PUSH(&rows);
        *row = (struct frame_row){-1, -1, frame->caller == site, frame->is_cut};
        if (!catalog->is_used[site])
            continue;
        bool added;
        row->place = (int64_t)map_number(&numbers, map_at(&numbers, &frame->same_frame, &added));
        if (added)
            json_array_append_new(places, place_json(&groups->frames[site], row->own, sources));
        if (frame->outer != NO_CALLER)
            row->outer = groups->sites.items[frame->outer].same_path;
    }
    json_t *table = PACK_ARRAY(&rows, frame_columns);
    ARRAY_FREE(&rows);
    map_free(&numbers);
    return table;
}

struct path_row {
    int64_t site, frame, leading;
};

static const struct packed_column path_columns[] = {
    {"site", offsetof(struct path_row, site)},
    {"frame", offsetof(struct path_row, frame)},
    {"leading", offsetof(struct path_row, leading)},
    {0},
};

static json_t *site_json(const struct trace *trace, struct call_site at, int64_t leading)
{
    const struct trace_region *region = &trace->regions.items[at.region];
    SCOPED char *library = library_label(trace->groups, at.site);
    return json_pack("{so si so sI sb}", "name", json_text(region->name), "kind", (int)region->kind,
                     "library", json_text(library ?: ""), "frame", (json_int_t)leading,
                     "isRestated", is_restated(region));
}

static json_t *pack_paths(struct view_catalog *catalog, json_t *sites)
{
    const struct call_groups *groups = catalog->trace->groups;
    struct map numbers = MAP_OF(struct call_site, bool);
    ARRAY(struct path_row) rows = {0};
    for (size_t path = 0; path < catalog->paths.count; path++) {
        const struct call_site *at = map_key(&catalog->paths, path);
        struct call_site group = {at->region, group_of(groups, at->site)};
        int64_t leading = catalog_frame(catalog, leading_site(groups, at->site));
        bool added;
        int64_t site = (int64_t)map_number(&numbers, map_at(&numbers, &group, &added));
        if (added)
            json_array_append_new(sites, site_json(catalog->trace, *at, leading));
        *ARRAY_PUSH(&rows) = (struct path_row){site, at->site, leading};
    }
    json_t *table = PACK_ARRAY(&rows, path_columns);
    ARRAY_FREE(&rows);
    map_free(&numbers);
    return table;
}

void catalog_pack(struct view_catalog *catalog, json_t *run, json_t *tables,
                  struct sources *sources)
{
    json_t *sites = json_array(), *places = json_array();
    json_object_set_new(tables, "paths", pack_paths(catalog, sites));
    json_object_set_new(tables, "frames", pack_frames(catalog, places, sources));
    json_object_set_new(run, "sites", sites);
    json_object_set_new(run, "places", places);
}

void catalog_free(struct view_catalog *catalog)
{
    map_free(&catalog->paths);
    free(catalog->is_used);
}
