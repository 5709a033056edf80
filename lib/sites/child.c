#include "sites/child.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/helper.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#define NS_PER_MS 1000000
#define EXIT_LIMIT_MS 1000

struct conversation {
    int socket;
    int64_t deadline_ns;
    const struct buffer *question;
    struct buffer *answer;
    bool answered, late;
};

static bool wait_until_ready(struct conversation *talk, short event)
{
    for (;;) {
        int64_t left_ms = (talk->deadline_ns - clock_monotonic_ns()) / NS_PER_MS;
        talk->late = left_ms <= 0;
        if (talk->late)
            return false;
        if (poll(&(struct pollfd){.fd = talk->socket, .events = event}, 1, left_ms) > 0)
            return true;
    }
}

static bool worth_another_try(ssize_t result)
{
    return result < 0 && (errno == EINTR || errno == EAGAIN);
}

static bool send_question(struct conversation *talk)
{
    for (size_t sent = 0; sent < talk->question->size;) {
        if (!wait_until_ready(talk, POLLOUT))
            return false;
        ssize_t step = send(talk->socket, talk->question->bytes + sent, talk->question->size - sent,
                            MSG_DONTWAIT | MSG_NOSIGNAL);
        if (step > 0)
            sent += step;
        else if (!worth_another_try(step))
            return false;
    }
    return shutdown(talk->socket, SHUT_WR) == 0;
}

static bool receive_answer(struct conversation *talk)
{
    struct buffer *answer = talk->answer;
    while (wait_until_ready(talk, POLLIN)) {
        char piece[8192];
        ssize_t step = recv(talk->socket, piece, sizeof piece, MSG_DONTWAIT);
        if (worth_another_try(step))
            continue;
        if (step <= 0)
            break;
        buffer_append(answer, piece, step);
        struct cursor received = cursor_on(answer->bytes, answer->size);
        struct cursor body = cursor_bytes(&received);
        if (!received.failed) {
            memmove(answer->bytes, body.next, body.left);
            answer->size = body.left;
            return true;
        }
    }
    return false;
}

static void converse(void *context)
{
    struct conversation *talk = context;
    talk->answered = send_question(talk) && receive_answer(talk);
}

bool ask_child(char *const command[], const struct buffer *question, int limit_ms,
               struct buffer *answer, struct error *error)
{
    struct helper child;
    if (!helper_start(&child, command))
        return fail(error, "cannot start %s: %m", command[0]);
    struct conversation talk = {.deadline_ns = clock_monotonic_ns() + (int64_t)limit_ms * NS_PER_MS,
                                .socket = child.socket,
                                .question = question,
                                .answer = answer};
    bool had_memory = with_memory(converse, &talk);
    int status = helper_end(&child, talk.late ? 0 : EXIT_LIMIT_MS);
    if (talk.answered)
        return true;
    if (!had_memory)
        return fail(error, "no memory for the answer of %s", command[0]);
    if (talk.late)
        return fail(error, "%s gave no answer in %g s", command[0], limit_ms / 1000.0);
    if (WIFSIGNALED(status))
        return fail(error, "%s died of signal %d", command[0], WTERMSIG(status));
    if (WEXITSTATUS(status))
        return fail(error, "%s exited with status %d", command[0], WEXITSTATUS(status));
    return fail(error, "%s ended without an answer", command[0]);
}
