/* Records are sorted a run at a time, by the worker that adds them. Runs travel as they are stored,
 * and are merged as they are read. */
#include "lists/sorted.h"

#include "sorting/radix.h"
#include "workers/workers.h"

/* More at a time are slower to sort, since they outgrow the processor's cache. Records that come in
 * order need not leave even its nearest levels. A run must fit into one message. */
enum { MOST_UNSORTED_BYTES = 6 << 20, MOST_ORDERED_BYTES = 1 << 17, FIRST_ROOM = 16 };

/* Stores records as a run, a block at a time. */
struct run_writer {
    struct sorted_list *list;
    struct stored_run run;
    size_t count;
    char block[BLOCK_RECORDS * MAX_RECORD_BYTES];
};

static void begin_run(struct run_writer *writer, struct sorted_list *list, uint32_t worker)
{
    writer->list = list;
    writer->run = (struct stored_run){.worker = worker};
    writer->count = 0;
}

static void end_block(struct run_writer *writer)
{
    if (!writer->count)
        return;
    struct block_place place =
        block_append(&writer->list->space, writer->block, writer->count, writer->list->shape.size);
    writer->run.first = writer->run.first.size ? writer->run.first : place;
    writer->count = 0;
}

static void add_to_run(struct run_writer *writer, const void *record)
{
    size_t size = writer->list->shape.size;
    memcpy(writer->block + writer->count * size, record, size);
    if (++writer->count == BLOCK_RECORDS)
        end_block(writer);
}

static void end_run(struct run_writer *writer)
{
    end_block(writer);
    writer->run.end = writer->list->space.size;
    if (writer->run.first.size)
        *ARRAY_PUSH(&writer->list->runs) = writer->run;
}

static size_t run_bytes(void)
{
    size_t bytes = budget_bytes(PART_FOR_A_RUN);
    return bytes < MOST_UNSORTED_BYTES ? bytes : MOST_UNSORTED_BYTES;
}

static void store_unsorted(struct sorted_list *list)
{
    struct sort_item *items = sort_records(list->unsorted, list->unsorted_count, list->shape);
    struct run_writer writer;
    begin_run(&writer, list, 0);
    for (size_t i = 0; i < list->unsorted_count; i++) {
        const int64_t *key = (const int64_t *)(list->unsorted + items[i].offset);
        while (list->addresses && *key >= list->addresses[writer.run.worker]) {
            end_run(&writer);
            begin_run(&writer, list, writer.run.worker + 1);
        }
        add_to_run(&writer, key);
    }
    memcpy(list->last_key, list->unsorted + items[list->unsorted_count - 1].offset,
           list->shape.key_words * sizeof *list->last_key);
    end_run(&writer);
    free(items);
    list->unsorted_count = 0;
}

/* Returns false unless the records are in order, and begin the first run or continue the last. */
static bool store_ordered(struct sorted_list *list)
{
    size_t size = list->shape.size, count = list->unsorted_count;
    const int64_t *first = (const int64_t *)list->unsorted;
    const int64_t *last = (const int64_t *)(list->unsorted + (count - 1) * size);
    struct stored_run *run = list->runs.count ? &list->runs.items[list->runs.count - 1] : NULL;
    uint32_t worker = run ? run->worker : 0;
    while (list->addresses && *first >= list->addresses[worker])
        worker++;
    if ((run && key_precedes(first, list->last_key, list->shape.key_words)) ||
        (list->addresses && *last >= list->addresses[worker]) ||
        !are_in_order(list->unsorted, count, list->shape))
        return false;
    for (size_t done = 0; done < count; done += BLOCK_RECORDS) {
        struct block_place place =
            block_append(&list->space, list->unsorted + done * size,
                         count - done < BLOCK_RECORDS ? count - done : BLOCK_RECORDS, size);
        if (!run || run->worker != worker || place.offset - run->first.offset > run_bytes() / 4)
            *(run = ARRAY_PUSH(&list->runs)) = (struct stored_run){place, 0, worker};
        run->end = list->space.size;
    }
    memcpy(list->last_key, last, list->shape.key_words * sizeof *last);
    list->unsorted_count = 0;
    return true;
}

void sorted_make_room(struct sorted_list *list)
{
    if (list->unsorted_count * list->shape.size >= MOST_ORDERED_BYTES && store_ordered(list))
        return;
    size_t room = list->unsorted_room ? 2 * list->unsorted_room : FIRST_ROOM;
    LOWER(room, FIRST_ROOM + run_bytes() / list->shape.size);
    if (room <= list->unsorted_room) {
        store_unsorted(list);
        return;
    }
    list->unsorted = reallocate(list->unsorted, room, list->shape.size);
    list->unsorted_room = room;
}

static void stop_adding(struct sorted_list *list)
{
    if (list->unsorted_count)
        store_unsorted(list);
    free(list->unsorted);
    list->unsorted = NULL;
    list->unsorted_room = 0;
}

static void receive_run(void *context, uint32_t from, struct cursor *message)
{
    struct sorted_list *list = context;
    uint64_t offset = list->space.size;
    scratch_append(&list->space, message->next, message->left);
    *ARRAY_PUSH(&list->runs) =
        (struct stored_run){block_at(&list->space, offset), list->space.size, worker_number()};
}

void sorted_deliver(struct sorted_list *mail)
{
    stop_adding(mail);
    workers_begin_round(receive_run, mail);
    size_t kept = 0;
    for (size_t i = 0, count = mail->runs.count; i < count; i++) {
        struct stored_run run = mail->runs.items[i];
        if (run.worker == worker_number())
            continue;
        size_t size = run.end - run.first.offset;
        struct buffer message = {reallocate(NULL, size, 1), size, size};
        scratch_read(&mail->space, run.first.offset, message.bytes, size);
        workers_send(run.worker, message);
    }
    workers_end_round(0);
    ARRAY_EACH (run, &mail->runs)
        if (run->worker == worker_number())
            mail->runs.items[kept++] = *run;
    mail->runs.count = kept;
}

void sorted_free(struct sorted_list *list)
{
    free(list->unsorted);
    scratch_free(&list->space);
    ARRAY_FREE(&list->runs);
    *list = (struct sorted_list){.shape = list->shape, .addresses = list->addresses};
}

static bool read_block(void *context, struct merge_source *source)
{
    struct sorted_reader *reader = context;
    struct stored_run *run = &reader->runs[source->stream];
    size_t size = reader->list->shape.size;
    char *block = reader->blocks + source->stream * BLOCK_RECORDS * size;
    if (run->first.offset == run->end)
        return false;
    reader->read_bytes += run->first.size;
    source->next = block;
    source->end = block + size * block_read(&reader->list->space, &run->first, block, size);
    if (reader->activity)
        workers_show_progress(reader->activity, reader->read_bytes, reader->total_bytes);
    return true;
}

static struct sorted_reader *open_first_runs(struct sorted_list *list, size_t count,
                                             const char *activity)
{
    struct sorted_reader *reader = allocate(1, sizeof *reader);
    *reader =
        (struct sorted_reader){.list = list,
                               .runs = allocate(count, sizeof *reader->runs),
                               .blocks = reallocate(NULL, count * BLOCK_RECORDS, list->shape.size),
                               .activity = activity};
    for (size_t i = 0; i < count; i++) {
        reader->runs[i] = list->runs.items[i];
        reader->total_bytes += reader->runs[i].end - reader->runs[i].first.offset;
    }
    reader->merge = merge_start(list->shape, count, read_block, reader);
    return reader;
}

static void join_first_runs(struct sorted_list *list, size_t count)
{
    struct sorted_reader *reader = open_first_runs(list, count, "sorting");
    list->runs.count -= count;
    memmove(list->runs.items, list->runs.items + count,
            list->runs.count * sizeof *list->runs.items);
    struct run_writer writer;
    begin_run(&writer, list, worker_number());
    for (const void *record; (record = sorted_first(reader)); sorted_advance(reader))
        add_to_run(&writer, record);
    end_run(&writer);
    sorted_close(reader);
}

struct sorted_reader *sorted_open(struct sorted_list *list, const char *activity)
{
    stop_adding(list);
    size_t most = 2 + budget_bytes(PART_FOR_A_MERGE) / BLOCK_RECORDS / list->shape.size;
    while (list->runs.count > most)
        join_first_runs(list, list->runs.count < 2 * most ? list->runs.count - most + 1 : most);
    return open_first_runs(list, list->runs.count, activity);
}

void sorted_close(struct sorted_reader *reader)
{
    ARRAY_FREE(&reader->merge.heap);
    free(reader->runs);
    free(reader->blocks);
    free(reader);
}
