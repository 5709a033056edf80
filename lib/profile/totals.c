#include "profile/totals.h"

void totals_add(struct totals *totals, const struct profile_rank *rank)
{
    unsigned grouping = totals->grouping;
    ARRAY_EACH (row, &rank->rows) {
        bool is_call = row->kind == ROW_CALL;
        struct total_key key = {
            .kind = row->kind,
            .function = grouping & BY_FUNCTION ? row->function : 0,
            .site = grouping & BY_SITE ? row->site : 0,
            .region = grouping & BY_REGION || !is_call ? row->region : 0,
            .bin = grouping & BY_BIN ? row->bin : 0,
        };
        bool is_new;
        struct total *total = map_at(&totals->map, &key, &is_new);
        if (is_new || total->last_rank != rank->rank) {
            total->key = key;
            total->ranks++;
            total->last_rank = rank->rank;
            total->last_rank_ns = 0;
        }
        total->calls += row->calls;
        total->bytes += row->bytes;
        total->ns += row->ns;
        extremes_add(&total->extremes, row->extremes);
        total->unfinished_ns += row->calls ? 0 : row->ns;
        total->throttled_calls += row->throttled ? row->calls : 0;
        total->last_rank_ns += row->ns;
        if (is_new || total->last_rank_ns > total->max_ns) {
            total->max_ns = total->last_rank_ns;
            total->max_rank = rank->rank;
        }
    }
}

const char *total_name(const struct total *total, const struct profile_job *job)
{
    return total->key.kind == ROW_CALL ? job->functions.items[total->key.function]
                                       : job->regions.items[total->key.region];
}

static int by_name(const void *left, const void *right, void *job)
{
    const struct total *a = left, *b = right;
    int order = strcmp(total_name(a, job), total_name(b, job));
    if (!order)
        order = ORDER(a->key.bin, b->key.bin);
    if (!order)
        order = ORDER(a->key.site, b->key.site);
    return order ? order : ORDER(a->key.region, b->key.region);
}

static int by_time(const void *left, const void *right, void *job)
{
    const struct total *a = left, *b = right;
    return ORDER(b->ns, a->ns) ?: by_name(a, b, job);
}

total_list totals_list(const struct totals *totals, enum profile_row_kind kind,
                       enum total_order order, const struct profile_job *job)
{
    total_list list = {0};
    for (size_t i = 0; i < totals->map.count; i++) {
        const struct total *total = map_value(&totals->map, i);
        if (total->key.kind == kind)
            *ARRAY_PUSH(&list) = *total;
    }
    if (list.count)
        qsort_r(list.items, list.count, sizeof *list.items,
                order == ORDER_BY_TIME ? by_time : by_name, (void *)job);
    return list;
}

int compare_mpi_time(const void *profile_rank_a, const void *profile_rank_b)
{
    const struct profile_rank *a = profile_rank_a, *b = profile_rank_b;
    return ORDER(a->mpi_ns, b->mpi_ns) ?: ORDER(a->rank, b->rank);
}
