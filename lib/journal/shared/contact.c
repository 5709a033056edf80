#include "journal/shared/contact.h"

#include "base/hash.h"
#include "base/helper.h"
#include "journal/format/layout.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { MOST_TRIES = 10, ANSWER_SECONDS = 20, QUEUE_PAUSE_MS = 10 };

struct socket_name {
    struct sockaddr_un address;
    socklen_t size;
};

/* One byte, with one descriptor beside it. */
struct parcel {
    struct msghdr message;
    struct iovec data;
    char byte;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static void parcel_start(struct parcel *parcel)
{
    *parcel = (struct parcel){.message = {.msg_iov = &parcel->data,
                                          .msg_iovlen = 1,
                                          .msg_control = parcel->control,
                                          .msg_controllen = sizeof parcel->control},
                              .data = {&parcel->byte, 1}};
}

static bool send_listener(int channel, int listener)
{
    struct parcel parcel;
    parcel_start(&parcel);
    struct cmsghdr header = {
        .cmsg_len = CMSG_LEN(sizeof listener), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(parcel.control, &header, sizeof header);
    memcpy(parcel.control + CMSG_LEN(0), &listener, sizeof listener);
    return sendmsg(channel, &parcel.message, MSG_NOSIGNAL) == 1;
}

int contact_receive_listener(int channel)
{
    struct parcel parcel;
    parcel_start(&parcel);
    int listener = -1;
    if (recvmsg(channel, &parcel.message, 0) == 1 && parcel.message.msg_controllen)
        memcpy(&listener, parcel.control + CMSG_LEN(0), sizeof listener);
    return listener;
}

pid_t contact_peer(int connection)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    bool known = getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0;
    return known && peer.uid == geteuid() ? peer.pid : 0;
}

static struct socket_name name_of(const struct keeper_contact *contact)
{
    struct socket_name name = {.address.sun_family = AF_UNIX};
    uint64_t key = hash_text(hash_text(JOURNAL_VERSION, contact->folder), contact->node);
    int length = snprintf(name.address.sun_path + 1, sizeof name.address.sun_path - 1,
                          "mpitrace-keeper-%016" PRIx64, key);
    name.size = offsetof(struct sockaddr_un, sun_path) + 1 + length;
    return name;
}

static int close_with(int fd, int failure)
{
    if (fd >= 0)
        close(fd);
    return failure;
}

static int start(const struct keeper_contact *contact, const struct socket_name *name)
{
    int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (listener < 0 || bind(listener, (const void *)&name->address, name->size) != 0 ||
        listen(listener, SOMAXCONN) != 0)
        return close_with(listener, errno);
    char *command[] = {(char *)contact->program, (char *)contact->folder, (char *)contact->node,
                       NULL};
    int channel = helper_start_detached(command);
    int failure = channel >= 0 && send_listener(channel, listener) ? 0 : errno;
    return close_with(listener, close_with(channel, failure));
}

static int await_answer(int connection)
{
    int64_t deadline_ns = clock_monotonic_ns() + ANSWER_SECONDS * NS_PER_SECOND;
    while (poll(&(struct pollfd){.fd = connection, .events = POLLIN}, 1, 1000) <= 0)
        if (clock_monotonic_ns() > deadline_ns)
            return ETIMEDOUT;
    int32_t answer;
    return recv(connection, &answer, sizeof answer, 0) == sizeof answer ? answer : ECONNRESET;
}

/* A node may have more ranks than the socket's queue has room for, and a keeper may be slow to
 * load. */
static bool join_queue(int connection, const struct socket_name *name)
{
    for (int tries = 0; connect(connection, (const void *)&name->address, name->size) != 0;
         tries++) {
        if (errno != EAGAIN || tries == ANSWER_SECONDS * 1000 / QUEUE_PAUSE_MS)
            return false;
        poll(NULL, 0, QUEUE_PAUSE_MS);
    }
    return true;
}

static int introduce(const struct socket_name *name, int32_t mailbox_id)
{
    int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (connection < 0 || !join_queue(connection, name))
        return close_with(connection, errno);
    if (!contact_peer(connection))
        return close_with(connection, EACCES);
    bool sent = send(connection, &mailbox_id, sizeof mailbox_id, MSG_NOSIGNAL) > 0;
    return close_with(connection, sent ? await_answer(connection) : ECONNRESET);
}

/* Another rank is just starting the keeper, or it has just ended. */
static bool may_pass(int failure)
{
    return failure == EADDRINUSE || failure == ECONNRESET || failure == ECONNREFUSED;
}

int contact_keeper(const struct keeper_contact *contact, int mailbox_id, bool *started)
{
    struct socket_name name = name_of(contact);
    for (int tries = 0;; tries++) {
        int failure = introduce(&name, mailbox_id);
        bool starts = failure == ECONNREFUSED && (failure = start(contact, &name)) == 0;
        if (starts)
            failure = introduce(&name, mailbox_id);
        *started = starts && !failure;
        /* A keeper that ends as soon as it starts will do so again. */
        if (starts || !may_pass(failure) || tries == MOST_TRIES)
            return failure;
        poll(NULL, 0, 1 << tries);
    }
}
