#include "keeper/state.h"

#include "keeper/snapshot.h"

#include <errno.h>

static bool write_root(struct keeper_files *files, struct state_root root)
{
    root.mark = STATE_MARK;
    root.checksum = root_checksum(&root);
    return files_write(files, NODE_STATE, &root, sizeof root, 0);
}

static void inherit(struct state_writer *state, const struct node_state *old,
                    struct clientele *clientele)
{
    ARRAY_EACH (entry, &old->entries) {
        if (!(entry->flags & (ENTRY_ENDED | ENTRY_ABANDONED))) {
            /* If it lives, its new entry takes the place of this one. */
            if (!clientele_admit(clientele, entry->process, entry->mailbox_id))
                entry->flags |= ENTRY_ABANDONED;
            entry->seen = old->root.heartbeat;
        }
        *ARRAY_PUSH(&state->inherited) = *entry;
    }
}

bool state_load(struct state_writer *state, struct keeper_files *files, struct clientele *clientele)
{
    if (state->loaded)
        return true;
    uint64_t log_bytes = files_size(files, NODE_LOG), state_bytes = files_size(files, NODE_STATE);
    if (log_bytes == UINT64_MAX || state_bytes == UINT64_MAX)
        return false;
    if (state_bytes) {
        struct node_state old;
        bool sound = node_state_open(&old, files->folder, files->node, &(struct error){0});
        inherit(state, &old, clientele);
        RAISE(log_bytes, old.root.log_bytes);
        node_state_close(&old);
        errno = EIO;
        if (!sound)
            return false;
    } else if (!write_root(files, state->root) ||
               !(files->local || files_sync(files, NODE_STATE))) {
        return false;
    }
    state->root.log_bytes = log_bytes < sizeof(struct file_mark) ? 0 : log_bytes;
    state->inherited_bytes = state_bytes > STATE_ROOT_BYTES ? state_bytes : STATE_ROOT_BYTES;
    files_measure_room(files);
    return state->loaded = true;
}

static int by_start(const void *a, const void *b)
{
    return ORDER(((const struct file_range *)a)->from, ((const struct file_range *)b)->from);
}

static void add_range(struct file_ranges *ranges, uint64_t offset, uint64_t size)
{
    *ARRAY_PUSH(&ranges->list) = (struct file_range){offset, offset + size};
}

/* The first gap that is large enough, which keeps the file small. */
static uint64_t find_room(const struct state_writer *state, uint64_t size)
{
    struct file_ranges taken = {0};
    ARRAY_EACH (range, &state->current.list)
        *ARRAY_PUSH(&taken.list) = *range;
    ARRAY_EACH (range, &state->previous.list)
        *ARRAY_PUSH(&taken.list) = *range;
    ARRAY_SORT(&taken.list, by_start);
    uint64_t offset = state->inherited_bytes;
    for (size_t i = 0; i < taken.list.count && taken.list.items[i].from < offset + size; i++)
        RAISE(offset, taken.list.items[i].to);
    ARRAY_FREE(&taken.list);
    return offset;
}

static struct state_piece placed(struct state_piece piece, uint64_t batch_offset)
{
    if (piece.offset & IN_BATCH)
        piece.offset = (piece.offset & ~IN_BATCH) + batch_offset;
    return piece;
}

/* Gives the old piece if it has the same bytes. */
static struct state_piece renewed(struct state_piece old, enum piece_kind kind, const void *bytes,
                                  size_t size, struct buffer *batch, uint64_t batch_offset)
{
    if (old.kind && old.size == size && old.checksum == hash_bytes(0, bytes, size))
        return old;
    return placed(batch_add(batch, (struct state_piece){.kind = kind, .size = size}, bytes),
                  batch_offset);
}

static bool is_among(const struct client *client, const struct clients *clients)
{
    ARRAY_EACH (other, &clients->list)
        if (*other == client)
            return true;
    return false;
}

struct generation {
    ARRAY(struct state_entry) entries;
    struct file_ranges ranges;
};

static void add_image(struct generation *next, const struct rank_image *image)
{
    *ARRAY_PUSH(&next->entries) = image->entry;
    add_range(&next->ranges, image->entry.index.offset, image->entry.index.size);
    ARRAY_EACH (piece, &image->pieces)
        add_range(&next->ranges, piece->offset, piece->size);
}

static void list_ranks(struct generation *next, const struct state_writer *state,
                       struct clientele *clientele, const struct clients *drafted)
{
    pthread_mutex_lock(&clientele->lock);
    ARRAY_EACH (client, &clientele->all.list)
        if (is_among(*client, drafted))
            add_image(next, &(*client)->draft);
        else if ((*client)->saved.entry.index.kind)
            add_image(next, &(*client)->saved);
    pthread_mutex_unlock(&clientele->lock);
    size_t own_count = next->entries.count;
    ARRAY_EACH (entry, &state->inherited) {
        bool replaced = false;
        for (size_t i = 0; i < own_count; i++)
            replaced |= next->entries.items[i].rank == entry->rank;
        if (!replaced)
            *ARRAY_PUSH(&next->entries) = *entry;
    }
}

/* The batch gets the indexes and the directory too, and goes to the disk in one write. */
static uint64_t most_bytes(const struct state_writer *state, struct clientele *clientele,
                           const struct clients *drafted, const struct buffer *batch)
{
    pthread_mutex_lock(&clientele->lock);
    uint64_t ranks = clientele->all.list.count + state->inherited.count;
    pthread_mutex_unlock(&clientele->lock);
    uint64_t size = batch->size + ranks * sizeof(struct state_entry);
    ARRAY_EACH (client, &drafted->list)
        size += (*client)->draft.pieces.count * sizeof(struct state_piece);
    return size;
}

static void adopt(struct state_writer *state, struct generation *next,
                  const struct clients *drafted)
{
    ARRAY_EACH (client, &drafted->list) {
        struct rank_image old = (*client)->saved;
        (*client)->saved = (*client)->draft;
        (*client)->draft = old;
    }
    struct file_ranges oldest = state->previous;
    state->previous = state->current;
    state->current = next->ranges;
    next->ranges = oldest;
}

bool state_commit(struct state_writer *state, struct keeper_files *files,
                  struct clientele *clientele, const struct clients *drafted, struct buffer *batch,
                  bool sync)
{
    uint64_t offset = find_room(state, most_bytes(state, clientele, drafted, batch));
    ARRAY_EACH (client, &drafted->list) {
        struct rank_image *draft = &(*client)->draft;
        ARRAY_EACH (piece, &draft->pieces)
            *piece = placed(*piece, offset);
        draft->entry.index =
            renewed((*client)->saved.entry.index, PIECE_INDEX, draft->pieces.items,
                    draft->pieces.count * sizeof *draft->pieces.items, batch, offset);
    }
    struct generation next = {0};
    list_ranks(&next, state, clientele, drafted);
    struct state_root root = state->root;
    root.directory = renewed(root.directory, PIECE_DIRECTORY, next.entries.items,
                             next.entries.count * sizeof *next.entries.items, batch, offset);
    add_range(&next.ranges, root.directory.offset, root.directory.size);

    /* A heartbeat need not outlast a loss of power, but a server has to get it. */
    bool has_news = batch->size || state->has_unsynced_news;
    sync = !files->local || (sync && has_news);
    bool stored =
        files_write(files, NODE_STATE, batch->bytes, batch->size, offset) &&
        (!sync || !has_news || (files_sync(files, NODE_LOG) && files_sync(files, NODE_STATE)));
    bool rooted = stored && write_root(files, root) && (!sync || files_sync(files, NODE_STATE));
    state->has_unsynced_news = has_news && !(sync && rooted);
    if (rooted) {
        state->root = root;
        adopt(state, &next, drafted);
    } else if (stored) {
        /* The new root may have got there all the same. */
        add_range(&state->current, offset, batch->size);
    }
    int cause = errno;
    ARRAY_FREE(&next.entries);
    ARRAY_FREE(&next.ranges.list);
    errno = cause;
    return rooted;
}
