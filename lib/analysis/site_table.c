#include "analysis/site_table.h"

#include "workers/sums.h"

static uint32_t add_call_site(struct analysis *analysis, struct call_site at)
{
    bool is_new;
    uint32_t *number = memo_at(&analysis->call_site_numbers, at.region, at.site, 0, 0, &is_new);
    if (is_new) {
        *number = analysis->call_sites.count;
        *ARRAY_PUSH(&analysis->call_sites) = at;
    }
    return *number;
}

struct site_table site_table_start(struct analysis *analysis)
{
    add_call_site(analysis, (struct call_site){.region = TRACE_NONE});
    *ARRAY_PUSH(&analysis->scoped_sites) = (struct scoped_site){.call_site = EDGE_SITE};
    *ARRAY_PUSH(&analysis->scopes) = (struct region_scope){.region = TRACE_NONE};
    return (struct site_table){analysis, MEMO_OF(uint32_t), MEMO_OF(uint32_t)};
}

void site_table_free(struct site_table *table)
{
    memo_free(&table->scoped_sites);
    memo_free(&table->scopes);
}

uint32_t add_scoped_site(struct analysis *analysis, struct call_site at, uint32_t scope)
{
    const struct trace_region *region = &analysis->trace->regions.items[at.region];
    *ARRAY_PUSH(&analysis->scoped_sites) =
        (struct scoped_site){add_call_site(analysis, at), scope, region->traits, region->kind};
    return analysis->scoped_sites.count - 1;
}

uint32_t scope_inside(struct site_table *table, uint32_t parent, uint32_t region)
{
    struct analysis *analysis = table->analysis;
    uint32_t outer = parent;
    bool is_new;
    uint32_t *scope = memo_at(&table->scopes, parent, region, 0, 0, &is_new);
    if (is_new) {
        while (outer != OUTERMOST_SCOPE && analysis->scopes.items[outer].region != region)
            outer = analysis->scopes.items[outer].parent;
        *scope = outer == OUTERMOST_SCOPE ? analysis->scopes.count : parent;
        if (outer == OUTERMOST_SCOPE)
            *ARRAY_PUSH(&analysis->scopes) =
                (struct region_scope){.parent = parent, .region = region};
    }
    return *scope;
}

void number_call_sites(struct analysis *analysis)
{
    struct map all = analysis->call_site_numbers.map;
    struct call_site *own = analysis->call_sites.items;
    sum_on_first(&all, NULL);
    share_map(&all);
    analysis->call_site_numbers = (struct memo)MEMO_OF(uint32_t);
    memset(&analysis->call_sites, 0, sizeof analysis->call_sites);
    add_call_site(analysis, own[EDGE_SITE]);
    for (size_t i = 0; i < all.count; i++)
        add_call_site(analysis, *(struct call_site *)map_key(&all, i));
    ARRAY_EACH (site, &analysis->scoped_sites)
        site->call_site = add_call_site(analysis, own[site->call_site]);
    map_free(&all);
    free(own);
}
