#include "journal/read/versions.h"
#include "journal/store/node.h"
#include "journal/store/processes.h"

#include <poll.h>

#define SILENCE_NS (SILENCE_SECONDS * NS_PER_SECOND)
/* A keeper whose heartbeat moves on by this much still has ranks to serve. It is counted from the
 * first new heartbeat, whose save may have begun long before the ranks ended. */
#define NEXT_HEARTBEAT_NS (3 * NS_PER_SECOND / 4)

/* No clock of a cluster is taken to be further off. */
#define MOST_SKEW_NS (3600 * NS_PER_SECOND)

enum { FIRST_PAUSE_MS = 2, LONGEST_PAUSE_MS = 128 };

static bool is_on_this_node(const struct state_root *root)
{
    static uint64_t own_space;
    own_space = own_space ?: process_space();
    return root->process_space == own_space;
}

static bool is_gone(struct process_id process)
{
    return process_facts(process).state == PROCESS_GONE;
}

static int64_t age_ns(const struct state_root *root)
{
    return (int64_t)((uint64_t)clock_wall_ns() - (uint64_t)root->heartbeat.wall_ns);
}

static void pause_longer(int *pause_ms)
{
    poll(NULL, 0, *pause_ms);
    *pause_ms *= *pause_ms < LONGEST_PAUSE_MS ? 2 : 1;
}

/* What journal_await_keepers saw of a node. It holds whether or not the nodes' clocks agree. */
struct node_watch {
    uint64_t space;
    struct process_id keeper;
    int64_t first_new_ns, latest_ns; /* heartbeats */
    int64_t moved_ns;                /* on our clock, when the latest one was first seen */
    bool has_moved, over, beats;
};

static ARRAY(struct node_watch) watches;

static bool is_beating(const struct state_root *root)
{
    ARRAY_EACH (watch, &watches)
        if (watch->space == root->process_space && watch->keeper.pid == root->keeper.pid &&
            watch->keeper.start_time == root->keeper.start_time)
            return watch->beats || root->heartbeat.monotonic_ns != watch->latest_ns;
    return age_ns(root) < SILENCE_NS;
}

static bool is_over(const struct state_entry *entry)
{
    return entry->flags & (ENTRY_ENDED | ENTRY_ABANDONED);
}

static void take_wait_status(struct rank_life *life, int status)
{
    if (status != NO_WAIT_STATUS && WIFSIGNALED(status))
        life->signal = WTERMSIG(status);
    else if (status != NO_WAIT_STATUS && WIFEXITED(status))
        life->exit_code = WEXITSTATUS(status);
}

struct rank_life life_in_state(const struct node_state *state, const struct state_entry *entry)
{
    const struct state_root *root = &state->root;
    struct node_time seen = is_over(entry) ? entry->seen : root->heartbeat;
    uint64_t ticks = entry->flags & ENTRY_COUNTS_CYCLES ? seen.cycles : (uint64_t)seen.monotonic_ns;
    struct rank_life life = {.end_seen = entry->flags & ENTRY_ENDED,
                             .seen = {ticks, seen.monotonic_ns},
                             .seen_wall_ns = seen.wall_ns,
                             .exit_code = NO_EXIT_CODE,
                             .cancelled_wall_ns = root->cancelled_wall_ns};
    take_wait_status(&life, entry->wait_status);
    if (is_over(entry))
        return life;
    if (is_on_this_node(root)) {
        enum process_state found = process_facts(entry->process).state;
        life.liveness = found == PROCESS_GONE ? RANK_DEAD : RANK_ALIVE;
        life.stopped = found == PROCESS_STOPPED;
    } else if (is_beating(root)) {
        life.liveness = RANK_ALIVE;
        life.stopped = entry->flags & ENTRY_STOPPED;
    } else {
        life.liveness = root->suspended ? RANK_ALIVE : RANK_SILENT;
        life.stopped = root->suspended;
    }
    return life;
}

static bool has_more_to_save(const struct node_state *state)
{
    if (is_on_this_node(&state->root) && is_gone(state->root.keeper))
        return false;
    ARRAY_EACH (entry, &state->entries)
        if (!is_over(entry))
            return true;
    return false;
}

static void look_at(struct node_watch *watch, const struct node_state *state)
{
    const struct state_root *root = &state->root;
    int64_t now_ns = clock_monotonic_ns(), heartbeat_ns = root->heartbeat.monotonic_ns;
    if (!watch->has_moved)
        watch->first_new_ns = heartbeat_ns;
    watch->has_moved |= watch->moved_ns && heartbeat_ns != watch->latest_ns;
    if (!watch->moved_ns || heartbeat_ns != watch->latest_ns)
        watch->moved_ns = now_ns;
    watch->space = root->process_space;
    watch->keeper = root->keeper;
    watch->latest_ns = heartbeat_ns;
    watch->beats = (uint64_t)heartbeat_ns - (uint64_t)watch->first_new_ns >= NEXT_HEARTBEAT_NS;
    /* A heartbeat that looks old may come from a node whose clock is behind. */
    bool looks_old = !watch->has_moved && age_ns(root) > SILENCE_NS;
    watch->over = watch->beats || !has_more_to_save(state) ||
                  now_ns - watch->moved_ns >= (looks_old ? SILENCE_NS / 2 : SILENCE_NS);
}

static void watch_nodes(const struct node_list *list)
{
    watches.count = 0;
    while (watches.count < list->nodes.count)
        (void)ARRAY_PUSH(&watches);
    for (int pause_ms = FIRST_PAUSE_MS;; pause_longer(&pause_ms)) {
        bool all_over = true;
        for (size_t i = 0; i < watches.count; i++) {
            struct node_watch *watch = &watches.items[i];
            if (watch->over)
                continue;
            struct node_state state;
            if (node_state_open(&state, list->folder, list->nodes.items[i], &(struct error){0}))
                look_at(watch, &state);
            else
                watch->over = true;
            node_state_close(&state);
            all_over &= watch->over;
        }
        if (all_over)
            return;
    }
}

void journal_await_keepers(const char *folder)
{
    watch_nodes(list_nodes(folder, true));
}

/* Either the keeper is gone, or its clock and ours disagree. Only watching it tells which. */
static bool is_in_doubt(const struct state_root *root, const struct state_entry *entry)
{
    int64_t off_ns = llabs(age_ns(root));
    return !is_over(entry) && !is_on_this_node(root) && !root->suspended && off_ns >= SILENCE_NS &&
           off_ns < MOST_SKEW_NS;
}

static bool is_being_saved(const struct state_root *root, const struct state_entry *entry)
{
    return !is_over(entry) && is_on_this_node(root) && age_ns(root) < SILENCE_NS &&
           is_gone(entry->process) && !is_gone(root->keeper);
}

const struct state_entry *open_state_of(struct node_state *state, const char *folder, uint32_t rank,
                                        struct error *error)
{
    const struct node_list *list = list_nodes(folder, false);
    const char *node = node_of_rank(list, rank);
    *state = (struct node_state){.fd = -1};
    if (!node && failed(&list->damage))
        fail(error, "%s", list->damage.text);
    for (int pause_ms = FIRST_PAUSE_MS; node && node_state_open(state, folder, node, error);) {
        const struct state_entry *entry = node_state_entry(state, rank);
        if (!entry)
            break;
        if (!watches.count && is_in_doubt(&state->root, entry))
            watch_nodes(list);
        else if (is_being_saved(&state->root, entry))
            pause_longer(&pause_ms);
        else
            return entry;
        node_state_close(state);
    }
    fail(error, "%s holds no journal of rank %u", folder, rank);
    return NULL;
}

struct rank_life journal_life(const char *folder, uint32_t rank)
{
    return version_in(folder)->life(folder, rank);
}
