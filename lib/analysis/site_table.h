/* Numbers an analysis's call sites, its nests of regions, and the pairs of both, as they are met.
 */
#pragma once

#include "analysis/model.h"

struct site_table {
    struct analysis *analysis;
    struct memo scoped_sites, scopes;
};

struct site_table site_table_start(struct analysis *analysis);
void site_table_free(struct site_table *table);

/* For scoped_site_for. */
uint32_t add_scoped_site(struct analysis *analysis, struct call_site at, uint32_t scope);

static inline uint32_t scoped_site_for(struct site_table *table, struct call_site at,
                                       uint32_t scope)
{
    bool is_new;
    uint32_t *scoped_site = memo_at(&table->scoped_sites, at.region, at.site, scope, 0, &is_new);
    if (is_new)
        *scoped_site = add_scoped_site(table->analysis, at, scope);
    return *scoped_site;
}

/* A region that is entered inside itself stays in the parent's scope. */
uint32_t scope_inside(struct site_table *table, uint32_t parent, uint32_t region);

/* Replaces each worker's own numbers by those of all call sites in order. */
void number_call_sites(struct analysis *analysis);
