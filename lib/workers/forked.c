/* Each two processes share a socket. A round ends for a process when every other has sent it a
 * last frame, which holds that one's flags. */
#include "workers/forked.h"

#include "base/files.h"
#include "base/memory.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_PROCESSES = 16, NOBODY = MAX_PROCESSES };

struct frame_head {
    uint64_t size;
    uint32_t is_last, flags;
};

struct forked_peer {
    int socket;
    pid_t pid; /* known to the first process */
    bool has_ended_round;
    struct frame_head head;
    char *body;
    size_t received; /* of the head and the body */
};

struct forked_exchange {
    struct exchange exchange;
    uint32_t flags;
    struct forked_peer peers[MAX_PROCESSES];
};

/* The copies leave this to the first process. */
static _Noreturn void mourn(struct forked_exchange *self, uint32_t peer)
{
    while (self->exchange.first_rank)
        pause();
    int status = 0;
    waitpid(self->peers[peer].pid, &status, 0);
    say("one of the command's processes has died: %s",
        WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it exited");
    for (uint32_t i = 1; i < self->exchange.size; i++)
        if (i != peer && kill(self->peers[i].pid, SIGKILL) == 0)
            waitpid(self->peers[i].pid, NULL, 0);
    /* The rounds that exiting takes are then its own alone. */
    *self = (struct forked_exchange){.exchange = self->exchange};
    self->exchange.size = 0;
    exit(EXIT_FAILURE);
}

/* Of the result of send or recv. */
static size_t bytes_moved(struct forked_exchange *self, uint32_t peer, ssize_t result)
{
    if (!result || (result < 0 && errno != EAGAIN && errno != EINTR))
        mourn(self, peer);
    return result < 0 ? 0 : result;
}

static void receive_some(struct forked_exchange *self, uint32_t from)
{
    struct forked_peer *peer = &self->peers[from];
    const size_t head_size = sizeof peer->head;
    bool in_head = peer->received < head_size;
    char *next =
        in_head ? (char *)&peer->head + peer->received : peer->body + (peer->received - head_size);
    size_t left = head_size + (in_head ? 0 : peer->head.size) - peer->received;
    peer->received += bytes_moved(self, from, recv(peer->socket, next, left, MSG_DONTWAIT));
    if (in_head && peer->received == head_size)
        peer->body = reallocate(peer->body, peer->head.size, 1);
    if (peer->received < head_size || peer->received < head_size + peer->head.size)
        return;
    peer->received = 0;
    peer->has_ended_round = peer->head.is_last;
    self->flags |= peer->head.flags;
    if (!peer->head.is_last)
        exchange_deliver(&self->exchange, from, self->exchange.first_rank, peer->body,
                         peer->head.size);
}

/* Sleeps until there is something to receive, which it then does, or room to send to `to`.
 * Returns false if there is nothing to wait for. */
static bool progress(struct forked_exchange *self, uint32_t to)
{
    struct pollfd polls[MAX_PROCESSES];
    uint32_t count = self->exchange.size;
    bool waits = false;
    for (uint32_t i = 0; i < count; i++) {
        const struct forked_peer *peer = &self->peers[i];
        short events = (peer->has_ended_round ? 0 : POLLIN) | (i == to ? POLLOUT : 0);
        polls[i] = (struct pollfd){.fd = events ? peer->socket : -1, .events = events};
        waits |= polls[i].fd >= 0;
    }
    if (waits && poll(polls, count, -1) > 0)
        for (uint32_t i = 0; i < count; i++)
            if (polls[i].revents & ~POLLOUT && !self->peers[i].has_ended_round)
                receive_some(self, i);
    return waits;
}

static void send_bytes(struct forked_exchange *self, uint32_t to, const char *bytes, size_t size)
{
    for (size_t sent = 0; sent < size;) {
        progress(self, to);
        sent += bytes_moved(
            self, to,
            send(self->peers[to].socket, bytes + sent, size - sent, MSG_DONTWAIT | MSG_NOSIGNAL));
    }
}

static void send_message(struct exchange *exchange, uint32_t from, uint32_t to,
                         struct buffer message)
{
    struct forked_exchange *self = (struct forked_exchange *)exchange;
    struct frame_head head = {.size = message.size};
    send_bytes(self, to, (char *)&head, sizeof head);
    send_bytes(self, to, message.bytes, message.size);
    buffer_free(&message);
}

static uint32_t end_round(struct exchange *exchange, uint32_t flags)
{
    struct forked_exchange *self = (struct forked_exchange *)exchange;
    struct frame_head head = {.is_last = true, .flags = flags};
    for (uint32_t to = 0; to < exchange->size; to++)
        if (to != exchange->first_rank)
            send_bytes(self, to, (char *)&head, sizeof head);
    while (progress(self, NOBODY))
        continue;
    for (uint32_t i = 0; i < exchange->size; i++)
        self->peers[i].has_ended_round = false;
    flags |= self->flags;
    self->flags = 0;
    return flags;
}

/* sockets[a][b] is a's end of the socket to b. Returns for how many processes there are any. */
static uint32_t connect_all(int sockets[][MAX_PROCESSES], uint32_t count)
{
    for (uint32_t a = 1; a < count; a++)
        for (uint32_t b = 0; b < a; b++) {
            int ends[2];
            if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
                return a;
            sockets[a][b] = ends[0];
            sockets[b][a] = ends[1];
        }
    return count;
}

/* Sets the exchange's rank and size. The first process sends the size, once it is known. */
static void fork_all(struct forked_exchange *self, int sockets[][MAX_PROCESSES], uint32_t count)
{
    uint32_t *size = &self->exchange.size;
    pid_t parent = getpid();
    fflush(NULL);
    for (*size = 1; *size < count && (self->peers[*size].pid = fork()) >= 0; ++*size)
        if (!self->peers[*size].pid) {
            self->exchange.first_rank = *size;
            if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent ||
                recv(sockets[*size][0], size, sizeof *size, MSG_WAITALL) != sizeof *size)
                _exit(EXIT_FAILURE);
            return;
        }
    for (uint32_t to = 1; to < *size; to++)
        send(sockets[0][to], size, sizeof *size, MSG_NOSIGNAL);
}

struct exchange *forked_exchange_create(uint32_t count)
{
    struct forked_exchange *self = allocate(1, sizeof *self);
    self->exchange =
        (struct exchange){.rank_count = 1, .send = send_message, .end_round = end_round};
    int sockets[MAX_PROCESSES][MAX_PROCESSES];
    memset(sockets, -1, sizeof sockets);
    fork_all(self, sockets, connect_all(sockets, count < MAX_PROCESSES ? count : MAX_PROCESSES));
    for (uint32_t a = 0; a < MAX_PROCESSES; a++)
        for (uint32_t b = 0; b < MAX_PROCESSES; b++)
            if (a == self->exchange.first_rank && b < self->exchange.size)
                self->peers[b].socket = sockets[a][b];
            else
                close_if_open(&sockets[a][b]);
    return &self->exchange;
}

void forked_exchange_close(struct exchange *exchange)
{
    struct forked_exchange *self = (struct forked_exchange *)exchange;
    for (uint32_t i = 0; i < exchange->size; i++) {
        if (i && !exchange->first_rank)
            waitpid(self->peers[i].pid, NULL, 0);
        close_if_open(&self->peers[i].socket);
        free(self->peers[i].body);
    }
    free(self);
}
