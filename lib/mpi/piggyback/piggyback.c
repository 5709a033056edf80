#include "mpi/piggyback/piggyback.h"

#include "api/spellings.h"
#include "mpi/piggyback/labels.h"
#include "mpi/posts.h"
#include "record/sites.h"
#include "sites/resolver.h"

#include <errno.h>
#include <stdio.h>

#define UNKNOWN_SOURCE "MPI did not tell where a wildcard receive's message came from"

/* A receive that was posted. Receives match in that order, so they take their labels in it too. */
struct expected {
    struct expected *older, *newer; /* while it has no label */
    struct label_channel channel;
    struct comm *comm; /* for a wildcard, whose request holds it */
    struct request *request;
    MPI_Request handle;
    bool settled; /* it has taken its label, or needs none */
    bool cancelled;
    int index;
    MT_sender sender;
};

struct sender_answer {
    int index;
    MT_sender sender;
};

static struct expected waiting = {.older = &waiting, .newer = &waiting};
static ARRAY(struct expected *) completed;
static ARRAY(struct sender_answer) answers;
static bool lost_track;        /* of which label is whose, so every sender is unknown */
static bool has_owner, shared; /* one thread has posted messages; a second one has */
static pthread_t owner;
static int64_t attached_value;

void piggyback_start(MPI_Comm tracer_comm)
{
    labels_start(tracer_comm);
    order.piggyback = true;
}

void piggyback_stop(void)
{
    if (order.piggyback)
        labels_stop();
    order.piggyback = false;
}

static void lose_track(const char *cause)
{
    if (!lost_track)
        recorder_note(NOTE(NOTE_PIGGYBACK_LOST_TRACK, cause));
    lost_track = true;
}

/* MPI gives the messages of two threads no order that their labels could follow. */
void piggyback_check_thread(void)
{
    if (!has_owner)
        owner = pthread_self();
    has_owner = true;
    if (shared || pthread_equal(owner, pthread_self()))
        return;
    shared = true;
    lose_track("a second thread sent or received");
}

static struct label_channel channel_of(const struct comm *comm, struct envelope envelope)
{
    return (struct label_channel){comm->definition.name, envelope.peer, envelope.tag};
}

void piggyback_send(const struct comm *comm, struct envelope envelope, uintptr_t return_address)
{
    if (!envelope.comm || envelope.peer < 0)
        return;
    int saved_errno = errno;
    uint64_t site = site_of(return_address);
    order_lock();
    if (shared)
        labels_withdraw(envelope.peer);
    else
        labels_send(channel_of(comm, envelope), site,
                    __atomic_load_n(&attached_value, __ATOMIC_RELAXED));
    order_unlock();
    errno = saved_errno;
}

void piggyback_retract(const struct comm *comm, struct envelope envelope)
{
    order_lock();
    if (envelope.comm && envelope.peer >= 0)
        labels_retract(channel_of(comm, envelope));
    order_unlock();
}

void piggyback_withdraw(int32_t peer)
{
    if (peer < 0 || peer >= PEER_FOREIGN_BASE)
        return;
    labels_withdraw(peer);
    static bool labeld;
    if (!labeld)
        recorder_note(NOTE(NOTE_PIGGYBACK_CANCELLED));
    labeld = true;
}

void piggyback_expect(struct request *receive, MPI_Request handle)
{
    order_lock();
    struct expected *expected = receive->expected = allocate(1, sizeof *expected);
    *expected =
        (struct expected){.older = waiting.older,
                          .newer = &waiting,
                          .channel = channel_of(receive->comm, receive->envelope),
                          .comm = receive->comm,
                          .request = receive,
                          .handle = handle,
                          .settled = !receive->envelope.comm || receive->envelope.peer == PEER_NONE,
                          .sender.rank = -1};
    if (!expected->settled)
        expected->older->newer = waiting.older = expected;
    order_unlock();
}

static void settle(struct expected *expected)
{
    expected->settled = true;
    expected->older->newer = expected->newer;
    expected->newer->older = expected->older;
    struct label_channel channel = expected->channel;
    if (!lost_track && !expected->cancelled && channel.peer >= 0 && channel.tag >= 0)
        expected->sender = labels_take(channel);
}

void piggyback_completed(struct request *receive, int index, bool cancelled,
                         const struct envelope *envelope)
{
    struct expected *expected = receive->expected;
    if (order.threaded)
        piggyback_check_thread();
    receive->expected = NULL;
    expected->request = NULL;
    expected->index = index;
    expected->cancelled = cancelled;
    if (envelope) {
        expected->channel.peer = envelope->peer;
        expected->channel.tag = envelope->tag;
    }
    /* A freed receive may not have matched yet, so nothing may wait for its label. */
    if (!expected->settled && !cancelled && (index < 0 || !envelope))
        lose_track(index < 0 ? "a pending receive was freed" : UNKNOWN_SOURCE);
    *ARRAY_PUSH(&completed) = expected;
}

static bool could_match(const struct expected *expected, struct label_channel channel)
{
    struct label_channel own = expected->channel;
    return own.comm_name == channel.comm_name &&
           (own.peer == PEER_ANY || own.peer == channel.peer) &&
           (own.tag == TAG_ANY || own.tag == channel.tag);
}

/* A later receive got a message that this one could have had. So this one has matched or been
 * cancelled, and its status will come. */
static void learn_outcome(struct expected *expected)
{
    const struct request *request = expected->request;
    if (!request || !(is_wildcard(request->envelope) || request->cancel_asked))
        return;
    expected->request = NULL;
    /* An entry that is not in the table is in the hands of another call, which may free it. */
    if (expected->handle == MPI_REQUEST_NULL ||
        request_find(&open_requests, request->handle, request->variable) != request) {
        lose_track(UNKNOWN_SOURCE);
        return;
    }
    MPI_Status status;
    int64_t since_ns = 0;
    for (int done = false; !done;)
        if (PMPI_Request_get_status(expected->handle, &done, &status) != MPI_SUCCESS ||
            (!done && !labels_patience_lasts(&since_ns))) {
            lose_track(UNKNOWN_SOURCE);
            return;
        }
    struct outcome outcome = outcome_at(&status, 0);
    struct envelope envelope = arrived_on(expected->comm, request->envelope, &outcome);
    expected->cancelled = outcome.cancelled;
    expected->channel.peer = envelope.peer;
    expected->channel.tag = envelope.tag;
}

static void settle_in_order(struct expected *own)
{
    for (struct expected *earlier = waiting.newer, *next;
         !lost_track && !own->cancelled && earlier != own; earlier = next) {
        next = earlier->newer;
        if (could_match(earlier, own->channel))
            learn_outcome(earlier);
        if (!memcmp(&earlier->channel, &own->channel, sizeof own->channel))
            settle_in_order(earlier);
    }
    settle(own);
}

void piggyback_answer(void)
{
    int saved_errno = errno;
    order_lock();
    if (completed.count)
        answers.count = 0;
    ARRAY_EACH (each, &completed) {
        struct expected *expected = *each;
        if (!expected->settled)
            settle_in_order(expected);
        *ARRAY_PUSH(&answers) = (struct sender_answer){expected->index, expected->sender};
    }
    size_t unknown_count = lost_track ? completed.count : 0;
    ARRAY_EACH (each, &completed)
        free(*each);
    completed.count = 0;
    order_unlock();
    for (; unknown_count; unknown_count--)
        labels_discard();
    errno = saved_errno;
}

void piggyback_received(struct comm *comm, struct envelope envelope)
{
    struct request receive = {.comm = comm, .envelope = envelope};
    order_lock();
    piggyback_expect(&receive, MPI_REQUEST_NULL);
    piggyback_completed(&receive, 0, false,
                        is_wildcard(envelope) && envelope.peer != PEER_NONE ? NULL : &envelope);
    order_unlock();
    piggyback_answer();
}

void MT_set_piggyback(long long value)
{
    __atomic_store_n(&attached_value, value, __ATOMIC_RELAXED);
}

int MT_get_sender(int index, MT_sender *sender)
{
    static size_t last;
    *sender = (MT_sender){.rank = -1};
    order_lock();
    /* Programs ask in order, so the search goes on from the last answer. */
    for (size_t step = 0; !shared && index >= 0 && step < answers.count; step++) {
        size_t at = (last + step) % answers.count;
        if (answers.items[at].index == index) {
            *sender = answers.items[last = at].sender;
            break;
        }
    }
    order_unlock();
    return sender->rank >= 0;
}

static struct frame frame_of(long long site)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct resolver resolver;
    struct code_file file;
    uint64_t address;
    order_lock();
    bool known = labels_site(site, &file, &address);
    order_unlock();
    if (!known)
        return UNKNOWN_FRAME;
    struct guard guard = guard_begin();
    struct buffer key = {0};
    site_key_encode(&(struct site_key){.file = file, .return_address = address, .is_call = true},
                    &key);
    pthread_mutex_lock(&lock);
    uint32_t index = resolver_site(&resolver, resolver_add(&resolver, cursor_over(&key)));
    struct frame frame = resolver.tree.frames.items[index];
    pthread_mutex_unlock(&lock);
    buffer_free(&key);
    guard_end(&guard);
    return frame;
}

int MT_get_site(long long site, char *file, size_t file_size)
{
    struct frame frame = frame_of(site);
    snprintf(file, file_size, "%s", frame.file);
    return (int)frame.line;
}

static void site_in_fortran(const long long *site, char *file, int *line, size_t length)
{
    struct frame frame = frame_of(*site);
    fill_fortran_string(file, length, frame.file);
    *line = (int)frame.line;
    CLEAR_FIRST_ARGUMENT();
}

FORTRAN_NAMES(mt_get_site, MT_GET_SITE, site_in_fortran);
