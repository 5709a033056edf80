#include "record/paths.h"

#include "base/names.h"
#include "record/recorder.h"

struct path_completer path_completer;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct names texts;
/* A node's number is that of its entry plus 1. Equal texts have one address. */
static struct map nodes = MAP_OF(uint64_t[5], struct path_node);

/* NO_PATH if the node is new and there are `limit` already. */
static uint32_t find_or_add(struct path_node node, size_t limit)
{
    if (node.kind == PATH_LINE) {
        bool is_new = names_find(&texts, node.file, strlen(node.file)) == NAMES_NONE ||
                      names_find(&texts, node.function, strlen(node.function)) == NAMES_NONE;
        if (is_new && nodes.count >= limit)
            return NO_PATH;
        node.file = names_keep(&texts, node.file);
        node.function = names_keep(&texts, node.function);
    }
    const uint64_t key[] = {(uint64_t)node.caller << 32 | node.kind, node.address, node.line,
                            (uintptr_t)node.file, (uintptr_t)node.function};
    struct path_node *kept = map_find(&nodes, key);
    if (!kept && nodes.count < limit) {
        *(kept = map_at(&nodes, key, NULL)) = node;
        journal_define(recorder.journal, define_path(nodes.count, &node));
    }
    return kept ? map_number(&nodes, kept) + 1 : NO_PATH;
}

/* The frames below the cut have a limit too, since an interpreter can make code without end. */
static uint32_t add_to_full_tree(struct path_node node)
{
    static bool told;
    if (!told)
        recorder_note(NOTE(NOTE_TOO_MANY_PATHS, MAX_PATH_NODES));
    told = true;
    node.caller = find_or_add((struct path_node){.kind = PATH_CUT}, SIZE_MAX);
    uint32_t path = node.kind == PATH_CUT ? NO_PATH : find_or_add(node, 2 * (size_t)MAX_PATH_NODES);
    return path ? path : node.caller;
}

uint32_t path_add(struct path_node node)
{
    pthread_mutex_lock(&lock);
    uint32_t path = find_or_add(node, MAX_PATH_NODES);
    if (!path)
        path = add_to_full_tree(node);
    pthread_mutex_unlock(&lock);
    return path;
}

struct path_node path_node_of(uint32_t path)
{
    pthread_mutex_lock(&lock);
    struct path_node node = *(struct path_node *)map_value(&nodes, path - 1);
    pthread_mutex_unlock(&lock);
    return node;
}
