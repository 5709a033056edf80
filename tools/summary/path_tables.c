/* The calls by their whole paths: as a list, and as a tree from the outermost frames inwards. */
#include "tools/summary/tables.h"

enum { GLANCE_CALLS = 5, MOST_INDENTS = 40 };

static total_list paths_by_time(const struct summary *summary)
{
    return summary->source->format->has_sites
               ? totals_list(&summary->paths, ROW_CALL, ORDER_BY_TIME, summary->job)
               : (total_list){0};
}

struct table paths_table(const struct summary *summary)
{
    static const struct column columns[] = {{"Function", "call", COLUMN_TEXT, false},
                                            FIGURE_COLUMNS,
                                            {"Ranks", "ranks", COLUMN_COUNT, false},
                                            {"Path", "path", COLUMN_PATH, false},
                                            {0}};
    struct table table = {.columns = columns};
    total_list paths = paths_by_time(summary);
    ARRAY_EACH (total, &paths) {
        table_text(&table, total_name(total, summary->job));
        add_figures(&table, total, summary);
        table_integer(&table, total->ranks);
        table_path(&table, &summary->groups, total->key.site);
    }
    ARRAY_FREE(&paths);
    return table;
}

enum node_kind { NODE_FRAME, NODE_CALL, NODE_CUT };

/* Nodes are numbered as the map has them. Node 0 is the root, which is not shown. */
struct tree_key {
    uint32_t parent, kind;
    uint32_t subject; /* a site, or an MPI function */
};

struct tree_node {
    struct total total; /* of all calls below it */
    uint32_t depth, first_child, next_sibling;
    bool is_in_glance;
};

static uint32_t add_to_node(struct map *tree, struct tree_key key, const struct total *total,
                            bool is_in_glance)
{
    uint32_t depth = ((struct tree_node *)map_value(tree, key.parent))->depth + 1;
    struct tree_node *node = map_at(tree, &key, NULL);
    node->depth = depth;
    node->is_in_glance |= is_in_glance;
    node->total.calls += total->calls;
    node->total.bytes += total->bytes;
    node->total.ns += total->ns;
    node->total.unfinished_ns += total->unfinished_ns;
    return map_number(tree, node);
}

/* Grouping by caller shows a library only by its entry. */
static bool is_in_tree(const struct call_groups *groups, uint32_t site)
{
    const struct grouped_site *frame = &groups->sites.items[site];
    return groups->by != GROUP_BY_CALLER || frame->entry == NO_CALLER || frame->entry == site;
}

static void add_to_tree(struct map *tree, const struct call_groups *groups,
                        const struct total *total, bool is_in_glance)
{
    const struct grouped_site *sites = groups->sites.items;
    ARRAY(struct tree_key) inside_out = {0};
    *ARRAY_PUSH(&inside_out) = (struct tree_key){0, NODE_CALL, total->key.function};
    for (uint32_t at = total->key.site; at != NO_CALLER; at = sites[at].outer)
        if (is_in_tree(groups, at))
            *ARRAY_PUSH(&inside_out) = (struct tree_key){
                0, NODE_FRAME,
                groups->by == GROUP_BY_PATH ? sites[at].same_frame : sites[at].same_label};
    if (sites[total->key.site].is_cut)
        *ARRAY_PUSH(&inside_out) = (struct tree_key){0, NODE_CUT, 0};
    for (uint32_t parent = 0; inside_out.count;) {
        struct tree_key key = inside_out.items[--inside_out.count];
        key.parent = parent;
        parent = add_to_node(tree, key, total, is_in_glance);
    }
    ARRAY_FREE(&inside_out);
}

static int shortest_first(const void *left, const void *right, void *tree)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const struct tree_node *first = map_value(tree, a), *second = map_value(tree, b);
    return ORDER(first->total.ns, second->total.ns) ?: ORDER(b, a);
}

/* Each node goes before its siblings, so the longest ends up first. */
static void link_children(struct map *tree)
{
    uint32_t *order = allocate(tree->count, sizeof *order);
    for (uint32_t i = 1; i < tree->count; i++)
        order[i] = i;
    qsort_r(order + 1, tree->count - 1, sizeof *order, shortest_first, tree);
    for (uint32_t i = 1; i < tree->count; i++) {
        const struct tree_key *key = map_key(tree, order[i]);
        struct tree_node *node = map_value(tree, order[i]), *parent = map_value(tree, key->parent);
        node->next_sibling = parent->first_child;
        parent->first_child = order[i];
    }
    free(order);
}

/* Like the shares, the tree leaves out start-up. */
static struct map tree_of(const struct summary *summary)
{
    struct map tree = MAP_OF(struct tree_key, struct tree_node);
    map_at(&tree, &(struct tree_key){.parent = NO_CALLER}, NULL);
    total_list paths = paths_by_time(summary);
    size_t added = 0;
    ARRAY_EACH (total, &paths)
        if (!summary->is_startup.items[total->key.function])
            add_to_tree(&tree, &summary->groups, total,
                        added++ < GLANCE_CALLS && total->ns >= summary->calls_ns / 100);
    ARRAY_FREE(&paths);
    link_children(&tree);
    return tree;
}

static void add_node_row(struct table *table, const struct summary *summary,
                         const struct tree_key *key, const struct tree_node *node)
{
    const struct frame *frame =
        key->kind == NODE_FRAME ? &summary->groups.frames[key->subject] : NULL;
    const char *call = key->kind == NODE_CALL ? summary->job->functions.items[key->subject] : NULL;
    SCOPED char *name = frame ? frame_label(frame) : copy_text(call ?: CUT_LABEL);
    int indents = node->depth <= MOST_INDENTS ? (int)node->depth - 1 : MOST_INDENTS;
    SCOPED char *indented = format_text("%*s%s", 2 * indents, "", name);
    table_integer(table, node->depth - 1);
    /* Such a node stands for all offsets in its function. */
    bool is_function = frame && summary->groups.by != GROUP_BY_PATH && is_named_without_line(frame);
    SCOPED char *object =
        is_function ? format_text("%.*s", (int)object_size(frame), frame->file) : NULL;
    table_site(table, object ? &(struct frame){object, frame->function, 0, 0} : frame);
    table_text(table, call);
    add_figures(table, &node->total, summary);
    table_text(table, indented);
}

static uint32_t next_in_order(const struct map *tree, uint32_t number)
{
    uint32_t next = ((const struct tree_node *)map_value(tree, number))->first_child;
    for (; number && !next; number = ((const struct tree_key *)map_key(tree, number))->parent)
        next = ((const struct tree_node *)map_value(tree, number))->next_sibling;
    return next;
}

// clang-format off
#define TREE_COLUMNS(heading)                                                                      \
    {NULL, "depth", COLUMN_ID, false}, {NULL, "frame", COLUMN_SITE, false},                        \
    {NULL, "call", COLUMN_TEXT, false}, FIGURE_COLUMNS, {heading, NULL, COLUMN_TEXT, false}
// clang-format on

static struct table table_of_tree(const struct summary *summary, bool is_glance)
{
    static const struct column whole[] = {TREE_COLUMNS("Call tree"), {0}};
    static const struct column glance[] = {
        TREE_COLUMNS("Call tree of the longest (--table tree has all)"), {0}};
    struct table table = {.columns = is_glance ? glance : whole};
    struct map tree = tree_of(summary);
    for (uint32_t number = 0; (number = next_in_order(&tree, number));) {
        const struct tree_node *node = map_value(&tree, number);
        if (!is_glance || node->is_in_glance)
            add_node_row(&table, summary, map_key(&tree, number), node);
    }
    map_free(&tree);
    return table;
}

struct table tree_table(const struct summary *summary)
{
    return table_of_tree(summary, false);
}

struct table tree_glance_table(const struct summary *summary)
{
    struct table table = table_of_tree(summary, true);
    if (!has_indirect_calls(summary))
        table_free(&table);
    return table;
}
