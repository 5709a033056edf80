#include "sites/path_tree.h"

struct frame_identity {
    const char *file, *function, *object;
    uint32_t line, last_line, caller, is_cut;
};

uint32_t path_tree_add(struct path_tree *tree, struct frame frame, struct path_link link)
{
    if (!tree->numbers.key_size)
        tree->numbers = (struct map)MAP_OF(struct frame_identity, bool);
    struct frame_identity identity = {frame.file,      frame.function, link.object, frame.line,
                                      frame.last_line, link.caller,    link.is_cut};
    bool added;
    uint32_t index = map_number(&tree->numbers, map_at(&tree->numbers, &identity, &added));
    if (added) {
        *ARRAY_PUSH(&tree->frames) = frame;
        *ARRAY_PUSH(&tree->links.list) = link;
    }
    return index;
}

void path_tree_free(struct path_tree *tree)
{
    ARRAY_FREE(&tree->frames);
    ARRAY_FREE(&tree->links.list);
    map_free(&tree->numbers);
}
