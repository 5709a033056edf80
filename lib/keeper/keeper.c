/* The thread that saves: what it does when. */
#include "keeper/keeper.h"

#include "journal/store/processes.h"
#include "keeper/log.h"
#include "keeper/reception.h"
#include "keeper/snapshot.h"
#include "keeper/state.h"
#include "keeper/watch/perf_events.h"
#include "keeper/watch/watcher.h"

#include <errno.h>
#include <unistd.h>

#define SAVE_INTERVAL_NS NS_PER_SECOND
/* After a rank's arrival the interval starts at this and doubles, so that a short job shows soon.
 */
#define FIRST_INTERVAL_NS (NS_PER_SECOND / 16)
#define RETRY_INTERVAL_NS (NS_PER_SECOND / 4)
/* For the rank that started it. */
#define ARRIVAL_LIMIT_NS (30 * NS_PER_SECOND)

struct keeper {
    struct clientele clientele;
    struct keeper_files files;
    struct state_writer state;
    struct clients active, drafted;
    struct buffer batch;
    int64_t interval_ns, next_save_ns;
    bool awaited; /* a rank waits for the save under way */
};

static bool has_left(struct keeper *self, const struct client *client)
{
    return SHARED_LOAD(client->mailbox->release) || client_end(&self->clientele, client).seen;
}

static bool is_new(const struct client *client)
{
    return !client->saved.entry.index.kind;
}

static void report(struct keeper *self, int failure)
{
    SHARED_STORE(self->clientele.board->failure, failure);
    /* A mount that comes back needs new descriptors. */
    if (failure && !is_lack_of_room(failure))
        files_close(&self->files);
}

static bool get_ready(struct keeper *self)
{
    return files_open(&self->files) && state_load(&self->state, &self->files, &self->clientele);
}

static bool append(struct keeper *self)
{
    return log_append(&self->files, &self->active, &self->state.root.log_bytes);
}

/* Returns whether there was a new one. */
static bool note_signals(struct keeper *self)
{
    struct state_root *root = &self->state.root;
    pthread_mutex_lock(&self->clientele.lock);
    bool news = root->suspended != self->clientele.suspended ||
                root->cancelled_wall_ns != self->clientele.cancelled_wall_ns;
    root->suspended = self->clientele.suspended;
    root->cancelled_wall_ns = self->clientele.cancelled_wall_ns;
    pthread_mutex_unlock(&self->clientele.lock);
    return news;
}

/* Returns whether a rank has asked for this save. */
static bool take_requests(struct keeper *self)
{
    bool asked = false;
    ARRAY_EACH (each, &self->active.list) {
        struct client *client = *each;
        client->save_requests = SHARED_LOAD(client->mailbox->save_requests);
        asked |= client->save_requests != client->mailbox->answered_requests;
        self->awaited |= asked || SHARED_LOAD(client->mailbox->release);
        if (is_new(client))
            self->interval_ns = FIRST_INTERVAL_NS;
    }
    return asked;
}

/* Returns whether the state now has all ranks. *failure is the log's even then. */
static bool write_generation(struct keeper *self, int *failure)
{
    uint64_t reserve_bytes = 0;
    self->state.root.heartbeat = node_time_now();
    self->batch.size = self->drafted.list.count = 0;
    ARRAY_EACH (client, &self->active.list) {
        reserve_bytes += SHARED_LOAD((*client)->mailbox->reserve_bytes);
        if (snapshot_begin(&self->clientele, *client, &self->batch))
            *ARRAY_PUSH(&self->drafted.list) = *client;
        counter_raise(&self->clientele.board->progress);
    }
    files_reserve(&self->files, self->state.inherited_bytes + reserve_bytes);
    *failure = append(self) ? 0 : errno;
    if (*failure && !is_lack_of_room(*failure))
        return false;
    size_t whole = 0;
    ARRAY_EACH (client, &self->drafted.list)
        if (snapshot_end(&self->clientele, *client, *failure, &self->batch))
            self->drafted.list.items[whole++] = *client;
    self->drafted.list.count = whole;
    /* On a local disk a sync only guards against a loss of power, and no rank is to wait for it. */
    if (state_commit(&self->state, &self->files, &self->clientele, &self->drafted, &self->batch,
                     !self->awaited && self->interval_ns == SAVE_INTERVAL_NS))
        return whole == self->active.list.count;
    *failure = errno;
    return false;
}

static void save(struct keeper *self)
{
    int64_t start_ns = clock_monotonic_ns();
    bool was_loaded = self->state.loaded;
    self->state.root.heartbeat = node_time_now();
    bool ready = (!take_requests(self) || files_restore(&self->files)) && get_ready(self);
    int failure = ready ? 0 : errno;
    /* It may have taken over the ranks of an earlier keeper. */
    if (ready && !was_loaded) {
        clientele_list_active(&self->clientele, &self->active);
        take_requests(self);
    }
    bool saved = ready && write_generation(self, &failure);
    report(self, failure);
    ARRAY_EACH (client, &self->active.list) {
        struct mailbox *mailbox = (*client)->mailbox;
        SHARED_STORE(mailbox->ever_saved, mailbox->ever_saved || saved);
        SHARED_STORE(mailbox->last_save_failed, !saved);
        SHARED_STORE(mailbox->answered_requests, (*client)->save_requests);
    }
    counter_raise(&self->clientele.board->progress);
    self->awaited = false;
    self->next_save_ns = start_ns + (saved ? self->interval_ns : RETRY_INTERVAL_NS);
    self->interval_ns *= self->interval_ns < SAVE_INTERVAL_NS ? 2 : 1;
}

static bool save_is_due(struct keeper *self)
{
    bool due = note_signals(self) || clock_monotonic_ns() >= self->next_save_ns;
    ARRAY_EACH (client, &self->active.list) {
        const struct mailbox *mailbox = (*client)->mailbox;
        due |= SHARED_LOAD(mailbox->save_requests) != mailbox->answered_requests ||
               is_new(*client) || has_left(self, *client);
    }
    return due;
}

static bool append_is_due(const struct keeper *self)
{
    if (self->clientele.board->failure)
        return false;
    ARRAY_EACH (client, &self->active.list)
        if (outbox_is_due((*client)->mailbox))
            return true;
    return false;
}

static void answer_departures(struct keeper *self)
{
    ARRAY_EACH (client, &self->active.list) {
        struct mailbox *mailbox = (*client)->mailbox;
        if (SHARED_LOAD(mailbox->departs) && !mailbox->departure_order)
            SHARED_STORE(mailbox->departure_order, files_claim_departure(&self->files));
    }
}

static void let_go_of_the_finished(struct keeper *self)
{
    struct clients finished = {0};
    ARRAY_EACH (client, &self->active.list)
        if (SHARED_LOAD((*client)->mailbox->release) == RELEASED_AS_SPENT ||
            ((*client)->saved.entry.flags & ENTRY_ENDED))
            *ARRAY_PUSH(&finished.list) = *client;
    /* Before the last rank goes on, since a file server does not remove a file that is open. */
    if (finished.list.count && finished.list.count == self->active.list.count)
        files_close(&self->files);
    ARRAY_EACH (client, &finished.list)
        client_let_go(&self->clientele, *client);
    ARRAY_FREE(&finished.list);
    clientele_list_active(&self->clientele, &self->active);
}

void keeper_run(int listener, const char *folder, const char *node, struct error *error)
{
    static struct keeper self = {.clientele.lock = PTHREAD_MUTEX_INITIALIZER};
    struct shared_area token = area_create(1), shared = area_create(sizeof(struct keeper_board));
    struct keeper_board *board = self.clientele.board = shared.memory;
    if (!token.memory || !board) {
        fail(error, "cannot get shared memory: %m");
        return;
    }
    clock_choose(true);
    *board = (struct keeper_board){.log_fd = -1, .room_bytes = UINT64_MAX};
    self.clientele.address = (struct keeper_address){getpid(), shared.id, token.id};
    self.files = (struct keeper_files){folder, node, board, .fds = {-1, -1}};
    self.state.root.process_space = process_space();
    self.state.root.keeper.pid = getpid();
    self.state.root.keeper.start_time = process_facts(self.state.root.keeper).start_time;
    self.interval_ns = FIRST_INTERVAL_NS;
    self.clientele.give_up_ns = clock_monotonic_ns() + ARRIVAL_LIMIT_NS;
    perf_events_start();
    if (!reception_start(&self.clientele, listener) || !watcher_start(&self.clientele)) {
        fail(error, "cannot start a thread: %m");
        return;
    }
    for (;;) {
        uint32_t bell = SHARED_LOAD(board->bell);
        clientele_list_active(&self.clientele, &self.active);
        let_go_of_the_finished(&self);
        if (!self.active.list.count) {
            self.next_save_ns = clock_monotonic_ns() + SAVE_INTERVAL_NS;
        } else if (save_is_due(&self)) {
            save(&self);
            let_go_of_the_finished(&self);
        } else if (append_is_due(&self)) {
            report(&self, get_ready(&self) && append(&self) ? 0 : errno);
        }
        answer_departures(&self);
        counter_raise(&board->progress);
        clientele_exit_if_idle(&self.clientele);
        counter_wait(&board->bell, bell, self.next_save_ns - clock_monotonic_ns());
    }
}
