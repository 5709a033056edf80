/* Gives each node one scale from its ticks to the archive's time, which starts at the first event.
 */
#include "finish/names/numbering.h"
#include "finish/names/references.h"

struct scale {
    double ns_per_tick;
    double error_ns; /* negative if unknown */
};

static struct scale scale_of(const struct node_value *node)
{
    double own = node->baseline.ticks && node->baseline.ns > 0
                     ? (double)node->baseline.ns / (double)node->baseline.ticks
                     : 1;
    double ticks = (double)ticks_between(node->first.anchor.ticks, node->last.anchor.ticks);
    double ns = (double)(node->last.anchor.ns - node->first.anchor.ns);
    /* With a single alignment the drift since then is unknown. */
    if (ticks <= 0 || ns <= 0 || node->first.error_ns < 0 || node->last.error_ns < 0)
        return (struct scale){own, -1};
    double errors_ns = (double)node->first.error_ns + (double)node->last.error_ns,
           drift_ns = ns - own * ticks;
    /* In a very short run, the errors alone would tilt the scale. */
    if (ns < 1000 * errors_ns && drift_ns <= errors_ns && -drift_ns <= errors_ns)
        return (struct scale){own, 2 * errors_ns};
    int64_t worse_ns =
        node->first.error_ns > node->last.error_ns ? node->first.error_ns : node->last.error_ns;
    return (struct scale){ns / ticks, (double)worse_ns};
}

static int64_t wall_ns(const struct node_value *node, uint64_t ticks)
{
    double ns = (double)ticks_between(node->first.anchor.ticks, ticks) * scale_of(node).ns_per_tick;
    return node->first.anchor.ns + (ns > -0x1p60 && ns < 0x1p60 ? (int64_t)ns : 0);
}

void answer_nodes(struct catalog *catalog, struct numbering *numbering)
{
    ARRAY(struct catalog_entry *) nodes = {0};
    for (uint32_t i = 0; i < catalog->entries.count; i++)
        if (catalog_kind(catalog, i) == ENTRY_NODE)
            *ARRAY_PUSH(&nodes) = &catalog->entries.items[i];
    int64_t start_ns = INT64_MAX, begin_ns = INT64_MAX, end_ns = 0;
    double errors_ns[2] = {0}; /* the two worst */
    bool errors_known = true;
    ARRAY_EACH (entry, &nodes) {
        const struct node_value *node = (struct node_value *)(*entry)->value.bytes;
        if (node->first.anchor.ns < start_ns)
            start_ns = node->first.anchor.ns;
        if (node->has_events && wall_ns(node, node->first_ticks) < begin_ns)
            begin_ns = wall_ns(node, node->first_ticks);
        if (wall_ns(node, node->last_ticks) > end_ns)
            end_ns = wall_ns(node, node->last_ticks);
        double error_ns = scale_of(node).error_ns,
               *lesser = &errors_ns[errors_ns[1] < errors_ns[0]];
        errors_known &= error_ns >= 0;
        *lesser = error_ns > *lesser ? error_ns : *lesser;
    }
    numbering->profile.start_ns = nodes.count ? start_ns : 0;
    numbering->begin_wall_ns =
        begin_ns != INT64_MAX && begin_ns > 0 ? begin_ns : numbering->profile.start_ns;
    numbering->clock_error_ns = nodes.count < 2 ? 0
                                : errors_known && errors_ns[0] + errors_ns[1] < 0x1p60
                                    ? (int64_t)(errors_ns[0] + errors_ns[1])
                                    : -1;
    ARRAY_EACH (entry, &nodes) {
        const struct node_value *node = (struct node_value *)(*entry)->value.bytes;
        struct timeline timeline = {
            node->first.anchor.ticks, (double)(node->first.anchor.ns - numbering->begin_wall_ns),
            scale_of(node).ns_per_tick,
            end_ns > numbering->begin_wall_ns ? end_ns - numbering->begin_wall_ns : 0};
        buffer_append(&(*entry)->answer, &timeline, sizeof timeline);
    }
    ARRAY_FREE(&nodes);
}
