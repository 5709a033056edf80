#include "base/files.h"
#include "journal/store/folder.h"
#include "journal/store/node.h"

#include <errno.h>
#include <unistd.h>

/* The root is from before the rest was read, so all its pieces are there. */
static bool copy_state(const struct node_state *state, const char *path)
{
    struct buffer bytes = {0};
    int fd = open_afresh(state->path);
    bool copied = fd >= 0 && read_open_file(fd, &bytes);
    if (copied && bytes.size >= sizeof state->root)
        memcpy(bytes.bytes, &state->root, sizeof state->root);
    copied = copied && replace_file(path, bytes.bytes, bytes.size);
    int cause = errno;
    close_if_open(&fd);
    buffer_free(&bytes);
    errno = cause;
    return copied;
}

static bool copy_states(const char *folder, const char *frozen_folder)
{
    bool copied = true;
    ARRAY_EACH (node, &list_nodes(folder, false)->nodes) {
        struct node_state state;
        SCOPED char *path = node_path(frozen_folder, *node, NODE_STATE);
        if (node_state_open(&state, folder, *node, &(struct error){0}) && state.fd >= 0)
            copied = copied && copy_state(&state, path);
        node_state_close(&state);
    }
    return copied;
}

/* A log only grows, and its state says how far it counts, so a link to it will do. */
bool journal_freeze(const char *folder, const char *frozen_folder)
{
    struct names entries = {0};
    bool done = make_folders(frozen_folder) && copy_states(folder, frozen_folder) &&
                list_folder(folder, &entries);
    for (uint32_t i = 0; done && i < entries.list.count; i++) {
        SCOPED char *path = format_text("%s/%s", folder, names_text(&entries, i)),
                    *alias = format_text("%s/%s", frozen_folder, names_text(&entries, i));
        /* sshfs refuses to follow an absolute link, and some file systems have no hard ones. */
        done = link(path, alias) == 0 || symlink(path, alias) == 0 || errno == EEXIST;
    }
    names_free(&entries);
    return done;
}
