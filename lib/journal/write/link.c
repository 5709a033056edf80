#include "journal/write/link.h"

#include "base/guard.h"
#include "journal/store/node.h"

#include <errno.h>

enum { ALIGNMENT_BYTES = 4096, LEAST_CELL_BYTES = 256, MOST_RESTARTS = 8 };

#define LOOK_NS (NS_PER_SECOND / 20)
#define WATCH_NS (NS_PER_SECOND / 2)
/* For a keeper that gets nowhere although it does not wait for the disk. */
#define PATIENCE_NS (3 * NS_PER_SECOND)

static size_t aligned(size_t size)
{
    return (size + ALIGNMENT_BYTES - 1) / ALIGNMENT_BYTES * ALIGNMENT_BYTES;
}

/* A limit on shared memory or on addresses may still allow a smaller outbox. */
static struct shared_area first_area(struct shared_area (*create)(size_t size), size_t *cell_bytes,
                                     size_t spare_bytes)
{
    for (;; *cell_bytes /= 2) {
        struct shared_area area = create(aligned(mailbox_size(*cell_bytes)) + spare_bytes);
        if (area.memory || *cell_bytes <= LEAST_CELL_BYTES)
            return area;
    }
}

void link_create(struct keeper_link *link, uint32_t rank, size_t outbox_bytes, size_t spare_bytes)
{
    size_t wanted_cell_bytes = outbox_bytes / OUTBOX_CELLS;
    RAISE(wanted_cell_bytes, LEAST_CELL_BYTES);
    size_t cell_bytes = wanted_cell_bytes;
    struct shared_area area = first_area(area_create, &cell_bytes, spare_bytes);
    if (!area.memory) {
        cell_bytes = wanted_cell_bytes;
        area = first_area(area_create, &cell_bytes, 0);
    }
    *link = (struct keeper_link){.failure = area.memory ? 0 : errno};
    if (!area.memory) {
        cell_bytes = wanted_cell_bytes;
        area = first_area(area_create_private, &cell_bytes, 0);
    }
    link->newest = area;
    link->used_bytes = aligned(mailbox_size(cell_bytes));
    struct mailbox *mailbox = link->mailbox = area.memory ?: allocate(link->used_bytes, 1);
    mailbox->journal_version = JOURNAL_VERSION;
    mailbox->rank = rank;
    mailbox->counts_cycles = clock_counts_cycles;
    mailbox->cell_bytes = cell_bytes;
    mailbox->area_ids[mailbox->area_count++] = area.id;
}

static bool keeper_lives(const struct mailbox *mailbox)
{
    return area_exists(SHARED_LOAD(mailbox->keeper.token_id), SHARED_LOAD(mailbox->keeper.pid));
}

/* A new keeper takes over all ranks that the node's state lists. */
static void *replace_dead_keepers(void *context)
{
    const struct keeper_link *link = context;
    struct mailbox *mailbox = link->mailbox;
    for (unsigned restarts = 0; restarts < MOST_RESTARTS;) {
        counter_wait(&mailbox->release, NOT_RELEASED, WATCH_NS);
        bool lives = keeper_lives(mailbox);
        if (SHARED_LOAD(mailbox->release))
            break;
        if (!lives)
            contact_keeper(&link->contact, mailbox->area_ids[0], &(bool){0});
        restarts += !lives;
    }
    return NULL;
}

static bool contact(struct keeper_link *link)
{
    bool started;
    link->failure = contact_keeper(&link->contact, link->mailbox->area_ids[0], &started);
    pthread_t thread;
    /* So only one rank of a node has this thread. */
    if (started && start_quiet_thread(&thread, replace_dead_keepers, link))
        pthread_detach(thread);
    return !link->failure;
}

/* NULL if there is no keeper, and none can be started. */
static struct keeper_board *find_board(struct keeper_link *link)
{
    struct mailbox *mailbox = link->mailbox;
    if (!link->contact.folder)
        return NULL;
    if (!keeper_lives(mailbox)) {
        link->failure = link->failure ?: ESRCH;
        bool never_had_one = !SHARED_LOAD(mailbox->keeper.pid);
        if (never_had_one || mailbox->release == RELEASED_AS_SPENT ||
            SHARED_LOAD(mailbox->let_go) || link->restarts++ >= MOST_RESTARTS || !contact(link))
            return NULL;
    }
    if (!link->board.memory || link->keeper.pid != SHARED_LOAD(mailbox->keeper.pid)) {
        area_detach(&link->board);
        link->keeper = mailbox->keeper;
        link->board = area_attach(link->keeper.board_id, link->keeper.pid);
        link->gave_up = false;
    }
    link->failure = link->board.memory ? 0 : errno;
    return link->board.memory;
}

typedef bool link_condition(const struct keeper_link *link, size_t figure);

static bool await(struct keeper_link *link, link_condition *is_met, size_t figure, bool needs_disk)
{
    uint32_t seen = 0;
    bool rung = false;
    for (int64_t idle_ns = 0; !is_met(link, figure);) {
        struct keeper_board *board = find_board(link);
        if (!board)
            break;
        if (!rung)
            counter_raise(needs_disk ? &board->bell : &board->area_bell);
        rung = true;
        uint32_t progress = SHARED_LOAD(board->progress);
        idle_ns = progress == seen ? idle_ns : 0;
        seen = progress;
        int64_t now_ns = clock_monotonic_ns(),
                stalled_after_ns = needs_disk ? SHARED_LOAD(board->stalled_after_ns) : 0;
        if (stalled_after_ns && now_ns > stalled_after_ns)
            break;
        link->gave_up = (link->gave_up && link->gave_up_at == progress) ||
                        (!stalled_after_ns && idle_ns > PATIENCE_NS);
        link->gave_up_at = progress;
        if (link->gave_up || is_met(link, figure))
            break;
        counter_wait(&board->progress, progress, LOOK_NS);
        /* The time for which the whole job was suspended does not count. */
        int64_t waited_ns = clock_monotonic_ns() - now_ns;
        idle_ns += waited_ns < LOOK_NS ? waited_ns : LOOK_NS;
    }
    return is_met(link, figure);
}

static int disk_failure(const struct keeper_link *link)
{
    const struct keeper_board *board = link->board.memory;
    return board ? SHARED_LOAD(board->failure) : 0;
}

/* A save may fail for good over another rank's memory, with nothing wrong with the disk. */
static bool is_first_save_over(const struct keeper_link *link, size_t unused)
{
    (void)unused;
    return SHARED_LOAD(link->mailbox->ever_saved) || SHARED_LOAD(link->mailbox->last_save_failed) ||
           disk_failure(link);
}

void link_connect(struct keeper_link *link, struct keeper_contact wanted)
{
    if (link->failure)
        return;
    link->contact = wanted;
    if (contact(link) && find_board(link))
        await(link, is_first_save_over, 0, true);
}

static bool is_let_go(const struct keeper_link *link, size_t unused)
{
    (void)unused;
    return SHARED_LOAD(link->mailbox->let_go) || disk_failure(link);
}

void link_release(struct keeper_link *link, enum journal_release how)
{
    if (link->mailbox->release)
        return;
    counter_set(&link->mailbox->release, how);
    struct keeper_board *board = find_board(link);
    if (board)
        counter_raise(&board->bell);
    /* A file server does not remove a file that the keeper still has open. */
    if (board && (how == RELEASED_TO_SAVE || !SHARED_LOAD(board->local)))
        await(link, is_let_go, 0, true);
}

static bool are_attached(const struct keeper_link *link, size_t area_count)
{
    return SHARED_LOAD(link->mailbox->attached_areas) >= area_count;
}

/* A node has only a few thousand areas for all its programs, so each is as large as all before. */
static bool add_area(struct keeper_link *link, size_t size)
{
    struct mailbox *mailbox = link->mailbox;
    errno = ENOSPC;
    if (mailbox->area_ids[0] == NO_AREA || mailbox->area_count == MAX_AREAS)
        return false;
    struct shared_area area = area_create(size + link->allotted_bytes);
    if (!area.memory && !(area = area_create(size)).memory)
        return false;
    link->newest = area;
    link->used_bytes = 0;
    mailbox->area_ids[mailbox->area_count] = area.id;
    SHARED_STORE(mailbox->area_count, mailbox->area_count + 1);
    /* Until then it would die with the rank. */
    await(link, are_attached, mailbox->area_count, false);
    return true;
}

struct allotment link_allot(struct keeper_link *link, size_t size)
{
    size = aligned(size);
    if (link->used_bytes + size > link->newest.size && !add_area(link, size))
        return (struct allotment){0};
    struct shared_place place = {link->mailbox->area_count - 1, link->used_bytes};
    link->used_bytes += size;
    link->allotted_bytes += size;
    return (struct allotment){(char *)link->newest.memory + place.offset, size, place};
}

static bool has_room(const struct keeper_link *link, size_t size)
{
    return outbox_waiting_bytes(link->mailbox) + size <= outbox_capacity(link->mailbox);
}

static bool has_room_or_failed(const struct keeper_link *link, size_t size)
{
    return has_room(link, size) || disk_failure(link);
}

/* The second half of the outbox must last until the keeper's write has ended or counts as stalled,
 * or else one call would wait for all of that time. So each block takes its share of it: with a
 * second to go and room for 400 more, blocks come at least 2.5 ms apart. */
static void pace(struct keeper_link *link, size_t size)
{
    struct keeper_board *board = link->board.memory;
    uint64_t capacity = outbox_capacity(link->mailbox),
             room = capacity - outbox_waiting_bytes(link->mailbox);
    int64_t left_ns = board ? SHARED_LOAD(board->stalled_after_ns) - link->spooled_ns : 0;
    if (left_ns <= 0 || size > room)
        return;
    int64_t due_ns = link->spooled_ns + left_ns / (int64_t)(room / size);
    for (;;) {
        uint32_t progress = SHARED_LOAD(board->progress);
        int64_t wait_ns = due_ns - clock_monotonic_ns();
        if (wait_ns <= 0 || has_room(link, capacity / 2))
            return;
        counter_wait(&board->progress, progress, wait_ns);
    }
}

enum outbox_outcome link_spool(struct keeper_link *link, const void *bytes, size_t size)
{
    /* What a full disk refuses goes into the state's reserve, which takes little. */
    if (is_lack_of_room(errno = disk_failure(link)))
        return OUTBOX_UNWRITABLE;
    pace(link, size);
    if (size <= outbox_capacity(link->mailbox))
        await(link, has_room_or_failed, size, true);
    if (!has_room(link, size))
        return (errno = link->failure)        ? OUTBOX_UNATTENDED
               : (errno = disk_failure(link)) ? OUTBOX_UNWRITABLE
                                              : OUTBOX_STALLED;
    outbox_put(link->mailbox, bytes, size);
    link->spooled_ns = clock_monotonic_ns();
    struct keeper_board *board = outbox_is_due(link->mailbox) ? find_board(link) : NULL;
    if (board)
        counter_raise(&board->bell);
    return OUTBOX_TOOK_IT;
}

static bool is_answered(const struct keeper_link *link, size_t request)
{
    return SHARED_LOAD(link->mailbox->answered_requests) == request;
}

bool link_save(struct keeper_link *link)
{
    struct mailbox *mailbox = link->mailbox;
    if (mailbox->release)
        return false;
    SHARED_STORE(mailbox->save_requests, mailbox->save_requests + 1);
    return await(link, is_answered, mailbox->save_requests, true) &&
           !SHARED_LOAD(mailbox->last_save_failed);
}

/* Not await, which may start a keeper and so allocate. */
enum departure_order link_depart(struct keeper_link *link)
{
    struct mailbox *mailbox = link->mailbox;
    struct keeper_board *board = link->board.memory;
    if (!board || link->gave_up)
        return DEPARTS_UNANSWERED;
    SHARED_STORE(mailbox->departs, true);
    counter_raise(&board->bell);
    for (int64_t end_ns = clock_monotonic_ns() + PATIENCE_NS;;) {
        uint32_t progress = SHARED_LOAD(board->progress);
        enum departure_order order = SHARED_LOAD(mailbox->departure_order);
        int64_t now_ns = clock_monotonic_ns();
        if (order || !keeper_lives(mailbox) || now_ns > end_ns ||
            now_ns > (SHARED_LOAD(board->stalled_after_ns) ?: end_ns))
            return order;
        counter_wait(&board->progress, progress, LOOK_NS);
    }
}

void link_alert_watcher(struct keeper_link *link)
{
    struct keeper_board *board = link->board.memory;
    SHARED_STORE(link->mailbox->watch.requests, link->mailbox->watch.requests + 1);
    if (board)
        counter_raise(&board->area_bell);
}

/* The keeper's progress says nothing of that thread, so the wait has a limit of its own. */
static bool has_watcher_answered(const struct keeper_link *link, size_t limit_ns)
{
    const struct watch *watch = &link->mailbox->watch;
    return SHARED_LOAD(watch->answered_requests) == watch->requests ||
           SHARED_LOAD(watch->stopped) || clock_monotonic_ns() > (int64_t)limit_ns;
}

void link_await_watcher(struct keeper_link *link)
{
    await(link, has_watcher_answered, clock_monotonic_ns() + PATIENCE_NS, false);
}

uint64_t link_disk_room(const struct keeper_link *link)
{
    const struct keeper_board *board = link->board.memory;
    return board ? SHARED_LOAD(board->room_bytes) : UINT64_MAX;
}

int link_open_log(struct keeper_link *link)
{
    SCOPED char *path = node_path(link->contact.folder, link->contact.node, NODE_LOG);
    int fd = open_afresh(path), cause = errno;
    const struct keeper_board *board = fd < 0 && cause == ENOENT ? find_board(link) : NULL;
    if (board) {
        SCOPED char *held =
            format_text("/proc/%d/fd/%d", link->keeper.pid, SHARED_LOAD(board->log_fd));
        fd = open_afresh(held);
    }
    errno = cause;
    return fd;
}
