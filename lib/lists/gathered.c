/* When the first worker runs out of another's records, it takes two rounds: it asks each worker for
 * whose next batch it has room, and those answer. A worker makes its next batch while it waits. */
#include "lists/gathered.h"

#include "workers/workers.h"

enum { MAX_BATCH_BYTES = 1 << 20, ASKS_FOR_MORE = 1 };

struct batches {
    struct buffer current, next;
    bool is_exhausted;
};

struct gathering {
    struct sorted_reader *own;
    struct batches *from; /* by worker */
    struct merge merge;
};

/* An empty one is the last. */
static void make_batch(struct sorted_reader *reader, struct buffer *batch)
{
    size_t size = reader->list->shape.size;
    size_t room = budget_bytes(PART_FOR_A_MERGE) / 2 / worker_count();
    LOWER(room, MAX_BATCH_BYTES);
    if (!batch->bytes)
        *batch = (struct buffer){reallocate(NULL, room + size, 1), 0, room + size};
    for (batch->size = 0; batch->size <= room && sorted_first(reader); batch->size += size) {
        memcpy(batch->bytes + batch->size, sorted_first(reader), size);
        sorted_advance(reader);
    }
}

static void note_request(void *context, uint32_t from, struct cursor *message)
{
    *(bool *)context = true;
}

static void serve(struct sorted_reader *reader)
{
    struct buffer batch = {0};
    for (bool is_asked = true;;) {
        if (is_asked)
            make_batch(reader, &batch);
        is_asked = false;
        workers_begin_round(note_request, &is_asked);
        if (!workers_end_round(0))
            break;
        if (is_asked) {
            workers_send(0, batch);
            batch = (struct buffer){0};
        }
        workers_end_round(0);
    }
    buffer_free(&batch);
}

static void receive_batch(void *context, uint32_t from, struct cursor *message)
{
    struct batches *batches = (struct batches *)context + from;
    buffer_append(&batches->next, message->next, message->left);
    batches->is_exhausted = !message->left;
}

static void ask_for_batches(struct batches *from)
{
    for (uint32_t worker = 1; worker < worker_count(); worker++)
        if (!from[worker].next.size && !from[worker].is_exhausted)
            workers_send(worker, (struct buffer){0});
    workers_end_round(ASKS_FOR_MORE);
    workers_begin_round(receive_batch, from);
    workers_end_round(0);
}

static bool take_batch(void *context, struct merge_source *source)
{
    struct gathering *gathering = context;
    struct batches *batches = &gathering->from[source->stream];
    if (!source->stream)
        make_batch(gathering->own, &batches->next);
    else if (!batches->next.size && !batches->is_exhausted)
        ask_for_batches(gathering->from);
    struct buffer used = batches->current;
    batches->current = batches->next;
    batches->next = used;
    batches->next.size = 0;
    source->next = batches->current.bytes;
    source->end = batches->current.size ? source->next + batches->current.size : NULL;
    return source->end;
}

struct gathering *gathering_begin(struct sorted_list *list, const char *activity)
{
    struct gathering *gathering = allocate(1, sizeof *gathering);
    gathering->own = sorted_open(list, activity);
    if (!is_first_worker()) {
        serve(gathering->own);
        return gathering;
    }
    gathering->from = allocate(worker_count(), sizeof *gathering->from);
    gathering->merge = merge_start(list->shape, worker_count(), take_batch, gathering);
    return gathering;
}

const void *gathering_first(const struct gathering *gathering)
{
    return merge_first(&gathering->merge);
}

void gathering_advance(struct gathering *gathering)
{
    merge_advance(&gathering->merge);
}

void gathering_end(struct gathering *gathering)
{
    if (is_first_worker())
        workers_end_round(0);
    for (uint32_t worker = 0; gathering->from && worker < worker_count(); worker++) {
        buffer_free(&gathering->from[worker].current);
        buffer_free(&gathering->from[worker].next);
    }
    free(gathering->from);
    ARRAY_FREE(&gathering->merge.heap);
    sorted_close(gathering->own);
    free(gathering);
}
