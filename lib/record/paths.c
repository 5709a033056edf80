#include "record/paths.h"

#include "base/hash.h"
#include "base/names.h"
#include "record/recorder.h"

/* Cut paths have a limit too, since an interpreter can make code without end. */
enum { MAX_NODES_WITH_CUT = 2 * MAX_PATH_NODES };

struct tree_entry {
    struct path_node node; /* equal texts have one address */
    uint32_t next;         /* in its bucket */
    uint32_t depth;
    bool is_cut;
};

struct path_completer path_completer;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct names texts;
/* Of a fixed size, so that a signal handler that interrupted malloc may add native frames. */
static struct tree_entry entries[MAX_NODES_WITH_CUT + 1];
static uint32_t buckets[MAX_PATH_NODES / 4], count;
static bool is_full;

static bool keep_text(const char **text, bool may_add)
{
    if (!may_add && names_find(&texts, *text, strlen(*text)) == NAMES_NONE)
        return false;
    *text = names_keep(&texts, *text);
    return true;
}

static bool are_equal(const struct path_node *a, const struct path_node *b)
{
    return a->caller == b->caller && a->kind == b->kind && a->address == b->address &&
           a->line == b->line && a->file == b->file && a->function == b->function;
}

static uint64_t frame_key(const struct path_node *node)
{
    if (node->kind == PATH_NATIVE)
        return node->address;
    return hash_mix(hash_mix(node->line, (uintptr_t)node->file), (uintptr_t)node->function);
}

/* NO_PATH if the node is new and there are `limit` already. */
static uint32_t find_or_add(struct path_node node, uint32_t limit)
{
    if (node.kind == PATH_LINE &&
        !(keep_text(&node.file, count < limit) && keep_text(&node.function, count < limit)))
        return NO_PATH;
    uint64_t hash = hash_mix(frame_key(&node), node.caller);
    uint32_t *bucket = &buckets[hash % COUNT_OF(buckets)], path = *bucket;
    while (path && !are_equal(&entries[path].node, &node))
        path = entries[path].next;
    if (path || count >= limit)
        return path;
    const struct tree_entry *caller = &entries[node.caller];
    entries[++count] = (struct tree_entry){node, *bucket, caller->depth + (node.kind != PATH_CUT),
                                           caller->is_cut || node.kind == PATH_CUT};
    journal_define_path(recorder.journal, count, &node);
    return *bucket = count;
}

static uint32_t add_to_full_tree(struct path_node node)
{
    if (!__atomic_exchange_n(&is_full, true, __ATOMIC_RELAXED))
        recorder_note(NOTE(NOTE_TOO_MANY_PATHS, MAX_PATH_NODES));
    uint32_t cut = find_or_add((struct path_node){.kind = PATH_CUT}, MAX_NODES_WITH_CUT);
    if (node.kind == PATH_CUT)
        return cut;
    const struct tree_entry *caller = &entries[node.caller];
    if (!caller->is_cut || caller->depth > recorder.settings.traceback_level)
        node.caller = cut;
    uint32_t path = find_or_add(node, MAX_NODES_WITH_CUT);
    return path ? path : cut;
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

uint32_t path_extend(uint32_t path, const struct path_node *added, size_t length)
{
    while (length--) {
        struct path_node node = added[length];
        node.caller = path;
        path = path_add(node);
    }
    return path;
}

struct path_node path_node_of(uint32_t path)
{
    return entries[path].node;
}

uint64_t site_frame_key(uint64_t site)
{
    return site >> 32 == OBJECT_PATH ? frame_key(&entries[(uint32_t)site].node) : site;
}

bool paths_are_full(void)
{
    return __atomic_load_n(&is_full, __ATOMIC_RELAXED);
}
