/* Copies node-local rings to the run folder, so that a hang can be read from another node and after
 * the nodes are gone. */
#include "journal/write/state.h"

#include <time.h>

/* A call that lasts is copied again after this long, and then ever more rarely. */
enum { WATCH_SECONDS = 1, FIRST_RENEWAL_SECONDS = 2, RENEWAL_GROWTH = 4 };

struct watched {
    uint64_t seen_head, copied_head, copied_call;
    int64_t copied_ns, renewal_seconds;
};

struct watcher {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    bool stopping;
};

static void look_at(const struct ring *ring, struct watched *watched)
{
    const struct ring_header *header = ring->header;
    uint64_t head = __atomic_load_n(&header->head, __ATOMIC_ACQUIRE);
    /* What a stalled thread does: one call, a run of polls, or nothing, in or outside a bracket. */
    uint64_t call = header->poll_count ? 1 : header->call_position == head ? header->call.a : 0;
    call += header->gate.since_ticks;
    int64_t now_ns = clock_monotonic_ns();
    bool stalled = head == watched->seen_head;
    bool news = head != watched->copied_head || call != watched->copied_call;
    bool waits =
        !news && header->call_position == head && watched->renewal_seconds < HEARTBEAT_SECONDS;
    int64_t wait_seconds = waits ? watched->renewal_seconds : HEARTBEAT_SECONDS;
    watched->seen_head = head;
    if ((stalled && news) || now_ns - watched->copied_ns >= wait_seconds * NS_PER_SECOND) {
        /* An unchanged ring needs no new slots, but its time stamp is the sign of life. */
        writer_copy_ring(ring);
        *watched = (struct watched){head, head, call, now_ns,
                                    news ? FIRST_RENEWAL_SECONDS : RENEWAL_GROWTH * wait_seconds};
    }
}

static void *watch(void *context)
{
    struct journal_writer *writer = context;
    struct watcher *watcher = writer->watcher;
    ARRAY(struct watched) watched = {0};
    pthread_mutex_lock(&watcher->lock);
    while (!watcher->stopping) {
        struct writer_guard guard = writer_enter(writer);
        for (size_t i = 0; i < writer->rings.count && writer->spool_fd >= 0; i++) {
            if (i == watched.count)
                ARRAY_PUSH(&watched)->copied_ns = INT64_MIN / 2;
            look_at(writer->rings.items[i], &watched.items[i]);
        }
        writer_leave(&guard);
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec += WATCH_SECONDS;
        pthread_cond_timedwait(&watcher->wake, &watcher->lock, &until);
    }
    pthread_mutex_unlock(&watcher->lock);
    ARRAY_FREE(&watched);
    return NULL;
}

void journal_start_watcher(struct journal_writer *writer)
{
    struct watcher *watcher = writer->watcher = allocate(1, sizeof *watcher);
    *watcher =
        (struct watcher){.lock = PTHREAD_MUTEX_INITIALIZER, .wake = PTHREAD_COND_INITIALIZER};
    if (!start_quiet_thread(&watcher->thread, watch, writer)) {
        journal_note(writer, NOTE(NOTE_NO_WATCHER));
        free(watcher);
        writer->watcher = NULL;
    }
}

void journal_stop_watcher(struct journal_writer *writer)
{
    struct watcher *watcher = writer->watcher;
    if (!watcher)
        return;
    pthread_mutex_lock(&watcher->lock);
    watcher->stopping = true;
    pthread_cond_signal(&watcher->wake);
    pthread_mutex_unlock(&watcher->lock);
    pthread_join(watcher->thread, NULL);
    free(watcher);
    writer->watcher = NULL;
}
