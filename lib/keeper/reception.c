#include "keeper/reception.h"

#include "base/files.h"
#include "journal/shared/contact.h"
#include "journal/store/processes.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

/* How often to look at /proc for a rank that has no pidfd, as before Linux 5.3. */
enum { LOOK_MS = 50, IDLE_MS = 1000 };
enum { LISTENER, SIGNALS, FIRST_CONNECTION };

struct reception {
    struct clientele *clientele;
    ARRAY(struct pollfd) sources; /* the two above, the connections, and during a poll the pidfds */
    struct clients living;
};

/* Since Linux 6.15 a pidfd tells the status also after the parent has collected it. This is
 * PIDFD_GET_INFO of linux/pidfd.h, which older headers lack. */
static int collected_status(int pidfd)
{
    enum { INFO_EXIT = 1 << 3 };
    struct {
        uint64_t mask, cgroup;
        uint32_t ids[11];
        int32_t exit_code;
    } info = {.mask = INFO_EXIT};
    return ioctl(pidfd, _IOWR(0xff, 11, info), &info) == 0 && (info.mask & INFO_EXIT)
               ? info.exit_code
               : NO_WAIT_STATUS;
}

static void look_for_end(struct reception *self, struct client *client, bool certain,
                         struct node_time now)
{
    struct process_facts facts = process_facts(client->process);
    if (!certain && facts.state != PROCESS_GONE)
        return;
    int status =
        facts.wait_status == NO_WAIT_STATUS ? collected_status(client->pidfd) : facts.wait_status;
    close_if_open(&client->pidfd);
    pthread_mutex_lock(&self->clientele->lock);
    client->end = (struct client_end){true, now, status};
    pthread_mutex_unlock(&self->clientele->lock);
    counter_raise(&self->clientele->board->bell);
}

static void open_pidfd(struct client *client)
{
#ifdef SYS_pidfd_open
    client->pidfd = (int)syscall(SYS_pidfd_open, (pid_t)client->process.pid, 0);
    /* The pid may have gone to another process. */
    if (client->pidfd >= 0 && process_facts(client->process).state == PROCESS_GONE)
        close_if_open(&client->pidfd);
#else
    (void)client;
#endif
}

/* Adds a source for each living rank, and returns how long the poll may take. */
static int watch_the_living(struct reception *self)
{
    self->living.list.count = 0;
    pthread_mutex_lock(&self->clientele->lock);
    ARRAY_EACH (client, &self->clientele->all.list)
        if ((*client)->done)
            close_if_open(&(*client)->pidfd);
        else if (!(*client)->end.seen)
            *ARRAY_PUSH(&self->living.list) = *client;
    pthread_mutex_unlock(&self->clientele->lock);
    int limit_ms = IDLE_MS;
    ARRAY_EACH (client, &self->living.list) {
        if ((*client)->pidfd < 0)
            open_pidfd(*client);
        if ((*client)->pidfd < 0)
            limit_ms = LOOK_MS;
        *ARRAY_PUSH(&self->sources) = (struct pollfd){(*client)->pidfd, POLLIN, 0};
    }
    return limit_ms;
}

static void answer(struct reception *self, int connection)
{
    int32_t mailbox_id, failure = 0;
    if (recv(connection, &mailbox_id, sizeof mailbox_id, MSG_DONTWAIT) != sizeof mailbox_id)
        return;
    struct process_id process = {.pid = contact_peer(connection)};
    if (!clientele_admit(self->clientele, process, mailbox_id))
        failure = errno;
    send(connection, &failure, sizeof failure, MSG_DONTWAIT | MSG_NOSIGNAL);
}

/* No signal ends a keeper: it has to outlive its ranks. Slurm sends SIGTSTP before it stops a job.
 */
static void take_signal(struct reception *self)
{
    struct clientele *clientele = self->clientele;
    struct signalfd_siginfo signal;
    if (read(self->sources.items[SIGNALS].fd, &signal, sizeof signal) != sizeof signal)
        return;
    pthread_mutex_lock(&clientele->lock);
    if (signal.ssi_signo == SIGTSTP || signal.ssi_signo == SIGCONT)
        clientele->suspended = signal.ssi_signo == SIGTSTP;
    if ((signal.ssi_signo == SIGTERM || signal.ssi_signo == SIGINT) &&
        !clientele->cancelled_wall_ns)
        clientele->cancelled_wall_ns = clock_wall_ns();
    pthread_mutex_unlock(&clientele->lock);
    counter_raise(&clientele->board->bell);
}

static void serve_once(struct reception *self)
{
    size_t lasting = self->sources.count;
    int limit_ms = watch_the_living(self);
    poll(self->sources.items, self->sources.count, limit_ms);
    struct node_time now = node_time_now();
    if (self->sources.items[SIGNALS].revents)
        take_signal(self);
    for (size_t i = 0; i < self->living.list.count; i++) {
        const struct pollfd *source = &self->sources.items[lasting + i];
        if (source->revents || source->fd < 0)
            look_for_end(self, self->living.list.items[i], source->revents, now);
    }
    self->sources.count = lasting;
    for (size_t i = lasting; i-- > FIRST_CONNECTION;) {
        struct pollfd *source = &self->sources.items[i];
        if (!source->revents)
            continue;
        answer(self, source->fd);
        close(source->fd);
        *source = self->sources.items[--self->sources.count];
    }
    if (!self->sources.items[LISTENER].revents)
        return;
    int connection = accept4(self->sources.items[LISTENER].fd, NULL, NULL, SOCK_CLOEXEC);
    if (connection < 0)
        poll(NULL, 0, LOOK_MS);
    else if (contact_peer(connection))
        *ARRAY_PUSH(&self->sources) = (struct pollfd){connection, POLLIN, 0};
    else
        close(connection);
}

static void *serve(void *reception)
{
    for (struct reception *self = reception;; clientele_exit_if_idle(self->clientele))
        serve_once(self);
    return NULL;
}

/* A thread of its own, since no poll waits for a counter. */
static void *attach_new_areas(void *context)
{
    struct clientele *clientele = context;
    for (;;) {
        uint32_t bell = SHARED_LOAD(clientele->board->area_bell);
        clientele_attach_areas(clientele);
        counter_raise(&clientele->board->progress);
        while (SHARED_LOAD(clientele->board->area_bell) == bell)
            counter_wait(&clientele->board->area_bell, bell, INT32_MAX * NS_PER_SECOND);
    }
    return NULL;
}

bool reception_start(struct clientele *clientele, int listener)
{
    static struct reception self;
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    self.clientele = clientele;
    *ARRAY_PUSH(&self.sources) = (struct pollfd){listener, POLLIN, 0};
    *ARRAY_PUSH(&self.sources) = (struct pollfd){signalfd(-1, &all, SFD_NONBLOCK), POLLIN, 0};
    pthread_t thread;
    return (errno = pthread_create(&thread, NULL, serve, &self)) == 0 &&
           (errno = pthread_create(&thread, NULL, attach_new_areas, clientele)) == 0;
}
