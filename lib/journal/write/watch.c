/* The rank's side of being watched. It only tells the keeper when there is something new to see. */
#include "journal/write/budget.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

/* After so many, the keeper's own rounds must do: each request takes a core from some rank. */
enum { MOST_REQUESTS = 64 };

static int32_t own_thread_id(void)
{
    return (int32_t)syscall(SYS_gettid);
}

void writer_start_watch(struct journal_writer *writer)
{
    struct watch *watch = &writer->link.mailbox->watch;
    watch->report.period_ns = writer->options.sample_period_ns;
    watch->report.obstacle = watch->report.period_ns ? OBSTACLE_NO_KEEPER : OBSTACLE_SWITCHED_OFF;
    watch->box_bytes = budget_box_bytes(&writer->options);
    watch->most_logged_bytes = budget_logged_sample_bytes(&writer->options);
    watch->threads_before_init = writer->options.threads_before_init;
    watch->thread_ids[0] = own_thread_id();
    watch->requests = 1;
}

void journal_alert_watcher(struct journal_writer *writer)
{
    struct watch *watch = &writer->link.mailbox->watch;
    if (SHARED_LOAD(watch->requests) >= MOST_REQUESTS || pthread_mutex_trylock(&writer->lock) != 0)
        return;
    int saved_errno = errno;
    link_alert_watcher(&writer->link);
    errno = saved_errno;
    pthread_mutex_unlock(&writer->lock);
}

void journal_watch_ring(const struct ring *ring, bool is_taken)
{
    struct watch *watch = &ring->writer->link.mailbox->watch;
    int32_t id = is_taken ? own_thread_id() : 0;
    if (ring->index >= MAX_WATCHED_RINGS || watch->thread_ids[ring->index] == id)
        return;
    SHARED_STORE(watch->thread_ids[ring->index], id);
    if (is_taken)
        journal_alert_watcher(ring->writer);
}

void journal_stop_watch(struct journal_writer *writer)
{
    struct writer_guard guard = writer_enter(writer);
    SHARED_STORE(writer->link.mailbox->watch.stop, true);
    link_alert_watcher(&writer->link);
    link_await_watcher(&writer->link);
    writer_leave(&guard);
}
