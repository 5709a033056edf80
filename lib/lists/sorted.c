/* Records are sorted a run at a time, by the worker that adds them. Runs travel as they are stored,
 * and are merged as they are read. */
#include "lists/sorted.h"

#include "lists/radix.h"
#include "workers/workers.h"

/* A longer run is slower to sort, since it outgrows the processor's cache. */
enum { MAX_RUN_BYTES = 6 << 20, FIRST_ROOM = 16 };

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
    writer->run = (struct stored_run){.offset = list->space.size, .worker = worker};
    writer->count = 0;
}

static void end_block(struct run_writer *writer)
{
    if (writer->count)
        block_append(&writer->list->space, writer->block, writer->count, writer->list->shape.size);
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
    if (writer->run.offset < writer->run.end)
        *ARRAY_PUSH(&writer->list->runs) = writer->run;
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
    end_run(&writer);
    free(items);
    list->unsorted_count = 0;
}

void sorted_make_room(struct sorted_list *list)
{
    size_t bytes = budget_bytes(PART_FOR_A_RUN);
    LOWER(bytes, MAX_RUN_BYTES);
    size_t room = list->unsorted_room ? 2 * list->unsorted_room : FIRST_ROOM;
    LOWER(room, FIRST_ROOM + bytes / list->shape.size);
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
    *ARRAY_PUSH(&list->runs) = (struct stored_run){offset, list->space.size, worker_number()};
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
        size_t size = run.end - run.offset;
        struct buffer message = {reallocate(NULL, size, 1), size, size};
        scratch_read(&mail->space, run.offset, message.bytes, size);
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
    if (run->offset == run->end)
        return false;
    uint64_t offset = run->offset;
    source->next = block;
    source->end = block + size * block_read(&reader->list->space, &run->offset, block, size);
    reader->read_bytes += run->offset - offset;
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
        reader->total_bytes += reader->runs[i].end - reader->runs[i].offset;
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
