#include "journal/store/node.h"

#include "base/files.h"
#include "journal/format/definitions.h"
#include "journal/format/packing.h"
#include "journal/store/processes.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_TRIES = 5, FIRST_PAUSE_MS = 5 };

static const char *const suffixes[] = {[NODE_LOG] = ".log", [NODE_STATE] = ".state"};

char *own_node_name(void)
{
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    for (char *letter = host; *letter; letter++)
        if (!isalnum((unsigned char)*letter) && *letter != '-')
            *letter = '_';
    return format_text("%.64s-%016" PRIx64, host, node_identity());
}

char *node_path(const char *folder, const char *node, enum node_file file)
{
    return format_text("%s/%s%s", folder, node, suffixes[file]);
}

/* A network file system cuts reads at the size that it has cached. */
static uint64_t present_size(int fd)
{
    struct statx status;
    if (statx(fd, "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC, STATX_SIZE, &status) == 0)
        return status.stx_size;
    struct stat cached;
    return fstat(fd, &cached) == 0 ? cached.st_size : 0;
}

int open_afresh(const char *path)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd >= 0)
        present_size(fd);
    return fd;
}

bool pause_before_retry(int tries)
{
    if (tries < MOST_TRIES)
        poll(NULL, 0, FIRST_PAUSE_MS << tries);
    return tries < MOST_TRIES;
}

static bool has_bytes(int fd, uint64_t offset, uint64_t size)
{
    struct stat cached;
    return offset <= INT64_MAX - size &&
           ((fstat(fd, &cached) == 0 && offset + size <= (uint64_t)cached.st_size) ||
            offset + size <= present_size(fd));
}

bool piece_read(int fd, const char *path, const struct state_piece *piece, struct buffer *bytes,
                struct error *error)
{
    if (piece->size > MAX_WHOLE_FILE_BYTES - bytes->size)
        return fail(error, "%s is damaged", path);
    if (!has_bytes(fd, piece->offset, piece->size))
        return fail(error, "%s is cut short", path);
    bytes->capacity = bytes->size + piece->size + PACKING_SLACK;
    bytes->bytes = reallocate(bytes->bytes, bytes->capacity, 1);
    char *start = bytes->bytes + bytes->size;
    memset(start + piece->size, 0, PACKING_SLACK);
    if (!read_at(fd, start, piece->size, (off_t)piece->offset))
        return fail(error, "cannot read %s: %m", path);
    if (hash_bytes(0, start, piece->size) != piece->checksum)
        return fail(error, "%s is damaged", path);
    bytes->size += piece->size;
    return true;
}

/* A keeper writes its first root before it logs anything. */
static bool has_logged(const char *folder, const char *node)
{
    SCOPED char *path = node_path(folder, node, NODE_LOG);
    struct stat status;
    return stat(path, &status) == 0 && status.st_size > (off_t)sizeof(struct file_mark);
}

static bool is_plausible(struct node_time time)
{
    return (uint64_t)time.monotonic_ns < INT64_MAX / 2 && (uint64_t)time.wall_ns < INT64_MAX / 2;
}

static bool read_directory(struct node_state *state, struct error *error)
{
    struct buffer bytes = {0};
    bool sound = piece_read(state->fd, state->path, &state->root.directory, &bytes, error);
    struct cursor cursor = cursor_over(&bytes);
    while (sound && cursor.left) {
        struct state_entry *entry = ARRAY_PUSH(&state->entries);
        cursor_read(&cursor, entry, sizeof *entry);
        if (cursor.failed || entry->rank >= MAX_RANKS || entry->ring_count > MAX_RINGS ||
            !is_plausible(entry->seen))
            sound = fail(error, "%s is damaged", state->path);
    }
    buffer_free(&bytes);
    return sound;
}

static bool try_to_open(struct node_state *state, const char *folder, const char *node,
                        struct error *error)
{
    *state = (struct node_state){.path = node_path(folder, node, NODE_STATE)};
    state->fd = open_afresh(state->path);
    int cause = errno;
    bool empty = state->fd < 0 ? cause == ENOENT : !has_bytes(state->fd, 0, 1);
    if (empty && !has_logged(folder, node))
        return true;
    errno = cause;
    if (state->fd < 0 || !read_at(state->fd, &state->root, sizeof state->root, 0))
        return errno == ENODATA ? fail(error, "%s is cut short", state->path)
                                : fail(error, "cannot read %s: %m", state->path);
    if (!check_mark(&state->root.mark, STATE_MARK, state->path, error))
        return false;
    if (state->root.checksum != root_checksum(&state->root) ||
        !is_plausible(state->root.heartbeat) ||
        (uint64_t)state->root.cancelled_wall_ns > INT64_MAX / 2)
        return fail(error, "%s is damaged", state->path);
    return read_directory(state, error);
}

bool node_state_open(struct node_state *state, const char *folder, const char *node,
                     struct error *error)
{
    for (int tries = 0;; tries++) {
        struct error attempt = {0};
        if (try_to_open(state, folder, node, &attempt))
            return true;
        if (!pause_before_retry(tries)) {
            ARRAY_FREE(&state->entries);
            return fail(error, "%s", attempt.text);
        }
        node_state_close(state);
    }
}

void node_state_close(struct node_state *state)
{
    close_if_open(&state->fd);
    free(state->path);
    state->path = NULL;
    ARRAY_FREE(&state->entries);
}

const struct state_entry *node_state_entry(const struct node_state *state, uint32_t rank)
{
    ARRAY_EACH (entry, &state->entries)
        if (entry->rank == rank)
            return entry;
    return NULL;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static int by_rank(const void *a, const void *b)
{
    return ORDER(((const struct rank_home *)a)->rank, ((const struct rank_home *)b)->rank);
}

/* Either file names its node, so that the loss of the other is noticed. */
static void find_nodes(struct node_list *list)
{
    DIR *entries = opendir(list->folder);
    if (!entries) {
        fail(&list->refusal, "cannot read %s: %m", list->folder);
        return;
    }
    for (const struct dirent *entry; (entry = readdir(entries));) {
        const char *suffix = strrchr(entry->d_name, '.');
        for (int file = 0; suffix && file < NODE_FILES; file++)
            if (!strcmp(suffix, suffixes[file]))
                *ARRAY_PUSH(&list->nodes) =
                    format_text("%.*s", (int)(suffix - entry->d_name), entry->d_name);
    }
    closedir(entries);
    ARRAY_SORT(&list->nodes, by_name);
    size_t distinct = 0;
    ARRAY_EACH (node, &list->nodes)
        if (distinct && !strcmp(*node, list->nodes.items[distinct - 1]))
            free(*node);
        else
            list->nodes.items[distinct++] = *node;
    list->nodes.count = distinct;
}

static void find_homes(struct node_list *list)
{
    for (uint32_t node = 0; node < list->nodes.count; node++) {
        struct node_state state;
        node_state_open(&state, list->folder, list->nodes.items[node], &list->damage);
        ARRAY_EACH (entry, &state.entries)
            *ARRAY_PUSH(&list->homes) = (struct rank_home){entry->rank, node};
        node_state_close(&state);
    }
    ARRAY_SORT(&list->homes, by_rank);
    for (size_t i = 1; i < list->homes.count; i++)
        if (list->homes.items[i].rank == list->homes.items[i - 1].rank)
            fail(&list->refusal, "%s holds two journals of rank %u", list->folder,
                 list->homes.items[i].rank);
}

const struct node_list *list_nodes(const char *folder, bool afresh)
{
    static struct node_list list;
    if (!afresh && list.folder && !strcmp(list.folder, folder))
        return &list;
    ARRAY_EACH (node, &list.nodes)
        free(*node);
    ARRAY_FREE(&list.nodes);
    ARRAY_FREE(&list.homes);
    free(list.folder);
    memset(&list, 0, sizeof list);
    list.folder = copy_text(folder);
    find_nodes(&list);
    find_homes(&list);
    return &list;
}

const char *node_of_rank(const struct node_list *list, uint32_t rank)
{
    const struct rank_home wanted = {.rank = rank};
    const struct rank_home *home =
        list->homes.count
            ? bsearch(&wanted, list->homes.items, list->homes.count, sizeof wanted, by_rank)
            : NULL;
    return home ? list->nodes.items[home->node] : NULL;
}
