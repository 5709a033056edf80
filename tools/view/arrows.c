#include "tools/view/arrows.h"

#include "tools/view/columns.h"

enum { MOST_MATRIX_CELLS = 1 << 18 };

#define ARROW(member) offsetof(struct arrow, member)

static const struct packed_column arrow_columns[] = {
    {"left", ARROW(left_ns)},
    {"bytes", ARROW(bytes)},
    {"tag", ARROW(tag)},
    {"communicator", ARROW(communicator)},
    {"sendThread", ARROW(send.thread)},
    {"sendPath", ARROW(send.path)},
    {"sendEnd", ARROW(send.end_ns)},
    {"postThread", ARROW(post.thread)},
    {"postPath", ARROW(post.path)},
    {"postEnd", ARROW(post.end_ns)},
    {"recvThread", ARROW(recv.thread)},
    {"recvPath", ARROW(recv.path)},
    {"recvEnd", ARROW(recv.end_ns)},
    {0},
};

struct matrix_cell {
    int64_t from, to, messages, bytes;
};

static const struct packed_column matrix_columns[] = {
    {"from", offsetof(struct matrix_cell, from)},
    {"to", offsetof(struct matrix_cell, to)},
    {"messages", offsetof(struct matrix_cell, messages)},
    {"bytes", offsetof(struct matrix_cell, bytes)},
    {0},
};

struct arrows arrows_start(struct view_catalog *catalog, const struct selection *selection,
                           uint64_t limit)
{
    return (struct arrows){catalog,
                           selection,
                           limit,
                           .list = SORTED_LIST_OF(struct arrow, 2),
                           .matrix_block = 1,
                           .matrix = MAP_OF(int64_t[2], struct matrix_cell)};
}

static void add_to_matrix(struct arrows *arrows, struct matrix_cell traffic)
{
    int64_t block = arrows->matrix_block;
    int64_t key[2] = {traffic.from / block * block, traffic.to / block * block};
    struct matrix_cell *cell = map_at(&arrows->matrix, key, NULL);
    *cell = (struct matrix_cell){key[0], key[1], cell->messages + traffic.messages,
                                 cell->bytes + traffic.bytes};
}

static void double_matrix_block(struct arrows *arrows)
{
    struct map fine = arrows->matrix;
    arrows->matrix = (struct map)MAP_OF(int64_t[2], struct matrix_cell);
    arrows->matrix_block *= 2;
    for (size_t number = 0; number < fine.count; number++)
        add_to_matrix(arrows, *(struct matrix_cell *)map_value(&fine, number));
    map_free(&fine);
}

static struct arrow_end arrow_end(struct arrows *arrows, const struct call_view *call,
                                  int64_t left_ns)
{
    return (struct arrow_end){call->thread, catalog_path(arrows->catalog, call->at),
                              call->end_ns - left_ns};
}

void arrows_add(void *context, const struct message *message)
{
    struct arrows *arrows = context;
    const struct selection *selection = arrows->selection;
    int64_t left_ns = message->send.begin_ns;
    /* Totals go by the time of sending, as those of `mpitrace messages` do. */
    if (left_ns >= selection->from_ns && left_ns < selection->to_ns) {
        arrows->sent++;
        add_to_matrix(arrows, (struct matrix_cell){message->send.rank, message->recv.rank, 1,
                                                   (int64_t)message->bytes});
    }
    while (arrows->matrix.count > MOST_MATRIX_CELLS)
        double_matrix_block(arrows);
    if (++arrows->under_way > arrows->limit) {
        sorted_free(&arrows->list);
        return;
    }
    struct arrow *arrow = sorted_push(&arrows->list);
    *arrow = (struct arrow){left_ns,
                            (int64_t)arrows->under_way,
                            (int64_t)message->bytes,
                            message->tag,
                            index_or_none(message->communicator),
                            .send = arrow_end(arrows, &message->send, left_ns)};
    arrow->post = arrow_end(arrows, &message->posted, left_ns);
    arrow->recv = arrow_end(arrows, &message->recv, left_ns);
}

void arrows_pack(struct arrows *arrows, json_t *tables)
{
    json_object_set_new(tables, "messages", pack_sorted(&arrows->list, arrow_columns, NULL, 0));
    ARRAY(struct matrix_cell) cells = {0};
    for (size_t number = 0; number < arrows->matrix.count; number++)
        *ARRAY_PUSH(&cells) = *(struct matrix_cell *)map_value(&arrows->matrix, number);
    json_object_set_new(tables, "matrix", PACK_ARRAY(&cells, matrix_columns));
    ARRAY_FREE(&cells);
}

void arrows_free(struct arrows *arrows)
{
    sorted_free(&arrows->list);
    map_free(&arrows->matrix);
}
