#include "finish/names/timeline.h"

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
        struct timescale scale = timescale_of(&node->clock);
        LOWER(start_ns, scale.origin.ns);
        if (node->has_events && timescale_ns(&scale, node->first_ticks) < begin_ns)
            begin_ns = timescale_ns(&scale, node->first_ticks);
        if (timescale_ns(&scale, node->last_ticks) > end_ns)
            end_ns = timescale_ns(&scale, node->last_ticks);
        double error_ns = scale.error_ns, *lesser = &errors_ns[errors_ns[1] < errors_ns[0]];
        errors_known &= error_ns >= 0;
        RAISE(*lesser, error_ns);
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
            timescale_of(&node->clock),
            end_ns > numbering->begin_wall_ns ? end_ns - numbering->begin_wall_ns : 0};
        timeline.scale.origin.ns -= numbering->begin_wall_ns;
        buffer_append(&(*entry)->answer, &timeline, sizeof timeline);
        buffer_put_number(&(*entry)->answer, node->lowest_rank);
    }
    ARRAY_FREE(&nodes);
}
