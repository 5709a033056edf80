/* The page's messages: each one while they are few enough, and always their matrix. */
#pragma once

#include "lists/sorted.h"
#include "tools/view/catalog.h"

/* One end of a message. Its call's end is counted from the time that the message left. */
struct arrow_end {
    int64_t thread, path, end_ns;
};

struct arrow {
    int64_t left_ns, order; /* its key */
    int64_t bytes, tag, communicator;
    struct arrow_end send, post, recv;
};

struct arrows {
    struct view_catalog *catalog;
    const struct selection *selection;
    uint64_t limit;
    uint64_t sent, under_way; /* in the selection */
    struct sorted_list list;  /* empty if more than the limit are under way */
    uint32_t matrix_block;    /* how many ranks share a row or a column */
    struct map matrix;
};

struct arrows arrows_start(struct view_catalog *catalog, const struct selection *selection,
                           uint64_t limit);
/* A visitor for analysis_each_message. */
void arrows_add(void *arrows, const struct message *message);
/* Sets the tables "messages" and "matrix". */
void arrows_pack(struct arrows *arrows, json_t *tables);
void arrows_free(struct arrows *arrows);
