#include "mpi/piggyback/labels.h"

#include "base/names.h"
#include "record/objects.h"
#include "record/recorder.h"

#include <limits.h>
#include <sched.h>

enum { LABEL_TAG = 100, MAX_LABEL_BYTES = 2 * PATH_MAX };

/* A retraction or withdrawal follows its label closely, so a receiver reads this many labels past
 * the one it needs. To read all would lift MPI's brake on a sender that is faster than its
 * receiver. */
enum { LOOKAHEAD_LABELS = 64 };

enum label_kind { LABEL_SENT, LABEL_RETRACTED, LABEL_WITHDRAWN, LABEL_LAST };

/* The first label from an object to a rank is followed by the object's description. */
struct label {
    uint64_t comm_name, site;
    int64_t value;
    int32_t tag, kind;
};

struct outgoing {
    MPI_Request request;
    struct outgoing *next;
    struct buffer bytes;
};

struct queued_label {
    MT_sender sender;
    uint64_t number; /* among its source's labels */
};

struct label_queue {
    ARRAY(struct queued_label) labels;
    size_t first;
};

struct label_source {
    uint64_t queued_labels;
    bool unreliable;
};

struct object_key {
    int32_t rank;
    uint32_t object;
};

static MPI_Comm comm;
static struct outgoing *oldest_outgoing, **after_outgoing = &oldest_outgoing;
static struct map recipients = MAP_OF(int32_t, bool); /* to whether we have withdrawn */
static struct map described_to = MAP_OF(struct object_key, bool);

static char incoming[MAX_LABEL_BYTES];
static struct map queues = MAP_OF(struct label_channel, struct label_queue);
static struct map object_numbers = MAP_OF(struct object_key, uint32_t);
static struct map sources = MAP_OF(int32_t, struct label_source);
static struct names descriptions;

void labels_start(MPI_Comm tracer_comm)
{
    comm = tracer_comm;
}

static void reap_outgoing(void)
{
    for (int done = true; oldest_outgoing && done;) {
        struct outgoing *outgoing = oldest_outgoing;
        PMPI_Test(&outgoing->request, &done, MPI_STATUS_IGNORE);
        if (done) {
            oldest_outgoing = outgoing->next;
            buffer_free(&outgoing->bytes);
            free(outgoing);
        }
    }
    if (!oldest_outgoing)
        after_outgoing = &oldest_outgoing;
}

/* Never blocking, since the receiver may not be in MPI. */
static void post(int32_t peer, struct label label)
{
    bool *withdrawn = map_at(&recipients, &peer, NULL);
    bool synchronous = label.kind == LABEL_LAST;
    if (*withdrawn && !synchronous)
        return;
    *withdrawn = label.kind == LABEL_WITHDRAWN;
    struct outgoing *outgoing = allocate(1, sizeof *outgoing);
    buffer_append(&outgoing->bytes, &label, sizeof label);
    const struct code_object *object = object_numbered(label.site >> 32);
    bool added = false;
    if (object)
        map_at(&described_to, &(struct object_key){peer, object->id}, &added);
    if (added) {
        buffer_put_number(&outgoing->bytes, object->definition.link_address);
        code_file_encode(&object->definition.file, &outgoing->bytes);
    }
    int size = outgoing->bytes.size <= sizeof incoming ? outgoing->bytes.size : sizeof label;
    (synchronous ? PMPI_Issend : PMPI_Isend)(outgoing->bytes.bytes, size, MPI_BYTE, peer, LABEL_TAG,
                                             comm, &outgoing->request);
    *after_outgoing = outgoing;
    after_outgoing = &outgoing->next;
    reap_outgoing();
}

void labels_send(struct label_channel channel, uint64_t site, int64_t value)
{
    post(channel.peer, (struct label){channel.comm_name, site, value, channel.tag, LABEL_SENT});
}

void labels_retract(struct label_channel channel)
{
    post(channel.peer, (struct label){.comm_name = channel.comm_name,
                                      .tag = channel.tag,
                                      .kind = LABEL_RETRACTED});
}

void labels_withdraw(int32_t peer)
{
    post(peer, (struct label){.kind = LABEL_WITHDRAWN});
}

static void drop_if_empty(struct label_channel channel, struct label_queue *queue)
{
    if (queue->first < queue->labels.count)
        return;
    ARRAY_FREE(&queue->labels);
    map_remove(&queues, &channel);
}

static void queue_label(int32_t rank, struct label_source *source, size_t size)
{
    struct label label;
    memcpy(&label, incoming, sizeof label);
    struct label_channel channel = {label.comm_name, rank, label.tag};
    source->unreliable |= label.kind == LABEL_WITHDRAWN;
    if (source->unreliable || label.kind == LABEL_LAST)
        return;
    struct label_queue *queue = map_at(&queues, &channel, NULL);
    if (label.kind == LABEL_RETRACTED) {
        queue->labels.count -= queue->labels.count > 0;
        drop_if_empty(channel, queue);
        return;
    }
    uint32_t *number = map_at(&object_numbers, &(struct object_key){rank, label.site >> 32}, NULL);
    if (size > sizeof label)
        *number = names_add(&descriptions, incoming + sizeof label, size - sizeof label) + 1;
    *ARRAY_PUSH(&queue->labels) =
        (struct queued_label){{label.value, (long long)*number << 32 | (uint32_t)label.site, rank},
                              source->queued_labels++};
}

/* Returns the label's size, or 0 if none has arrived. */
static size_t receive_label(int rank, char bytes[MAX_LABEL_BYTES])
{
    int arrived;
    MPI_Message message;
    MPI_Status status;
    PMPI_Improbe(rank, LABEL_TAG, comm, &arrived, &message, MPI_STATUS_IGNORE);
    if (!arrived)
        return 0;
    PMPI_Mrecv(bytes, MAX_LABEL_BYTES, MPI_BYTE, &message, &status);
    return outcome_at(&status, 0).bytes;
}

void labels_discard(void)
{
    char bytes[MAX_LABEL_BYTES];
    for (int i = 0; i < LOOKAHEAD_LABELS && receive_label(MPI_ANY_SOURCE, bytes); i++)
        continue;
}

bool labels_patience_lasts(int64_t *since_ns)
{
    int64_t now_ns = clock_monotonic_ns();
    if (!*since_ns)
        *since_ns = now_ns;
    return now_ns - *since_ns < PATIENCE_SECONDS * NS_PER_SECOND;
}

/* NULL if the sender's labels cannot be trusted. */
static struct label_queue *await_label(struct label_channel channel)
{
    struct label_source *source = map_at(&sources, &channel.peer, NULL);
    for (int64_t since_ns = 0; !source->unreliable;) {
        struct label_queue *queue = map_find(&queues, &channel);
        if (queue &&
            source->queued_labels - queue->labels.items[queue->first].number > LOOKAHEAD_LABELS)
            return queue;
        size_t size = receive_label(channel.peer, incoming);
        if (size) {
            queue_label(channel.peer, source, size);
        } else if (queue) {
            return queue;
        } else if (!labels_patience_lasts(&since_ns)) {
            source->unreliable = true;
            recorder_note(NOTE(NOTE_PIGGYBACK_MISSING, channel.peer));
        }
    }
    for (int i = 0; i < LOOKAHEAD_LABELS && receive_label(channel.peer, incoming); i++)
        continue;
    return NULL;
}

MT_sender labels_take(struct label_channel channel)
{
    struct label_queue *queue = await_label(channel);
    if (!queue)
        return (MT_sender){.rank = -1};
    MT_sender sender = queue->labels.items[queue->first++].sender;
    if (queue->first > queue->labels.count / 2) {
        queue->labels.count -= queue->first;
        memmove(queue->labels.items, queue->labels.items + queue->first,
                queue->labels.count * sizeof *queue->labels.items);
        queue->first = 0;
    }
    drop_if_empty(channel, queue);
    return sender;
}

/* A last, synchronous label to each recipient shows that all before it have been received. */
void labels_stop(void)
{
    for (size_t i = 0; i < recipients.count; i++)
        post(*(int32_t *)map_key(&recipients, i), (struct label){.kind = LABEL_LAST});
    MPI_Request barrier = MPI_REQUEST_NULL;
    for (int entered = false, done = false; !done; sched_yield()) {
        labels_discard();
        reap_outgoing();
        if (entered)
            PMPI_Test(&barrier, &done, MPI_STATUS_IGNORE);
        else if ((entered = !oldest_outgoing))
            PMPI_Ibarrier(comm, &barrier);
    }
}

bool labels_site(long long site, struct code_file *file, uint64_t *return_address)
{
    uint64_t number = (uint64_t)site >> 32;
    if (!number || number > descriptions.list.count)
        return false;
    struct cursor cursor = names_cursor(&descriptions, number - 1);
    *return_address = cursor_number(&cursor) + (uint32_t)site;
    *file = code_file_decode(&cursor);
    return true;
}
