#include "workers/sums.h"

#include "base/array.h"
#include "workers/workers.h"

enum { MESSAGE_BYTES = 1 << 18 };

struct adding {
    void *items; /* or a map */
    size_t item_size;
    part_adder *add;
};

/* A part in a message may not be aligned. */
static void add_part(const struct adding *adding, void *sum, struct cursor *message)
{
    int64_t part[adding->item_size / sizeof(int64_t) + 1];
    cursor_read(message, part, adding->item_size);
    if (adding->add)
        adding->add(sum, part);
    for (size_t i = 0; !adding->add && i < adding->item_size / sizeof *part; i++)
        ((uint64_t *)sum)[i] += part[i];
}

static void add_items(void *context, uint32_t from, struct cursor *message)
{
    const struct adding *adding = context;
    for (char *sum = adding->items; message->left; sum += adding->item_size)
        add_part(adding, sum, message);
}

static void send_to_first(struct buffer *message)
{
    if (!is_first_worker())
        workers_send(0, *message);
    else
        buffer_free(message);
    *message = (struct buffer){0};
}

void sum_everywhere(void *items, size_t count, size_t item_size, part_adder *add)
{
    struct adding adding = {items, item_size, add};
    struct buffer message = {0};
    workers_begin_round(add_items, &adding);
    buffer_append(&message, items, count * item_size);
    send_to_first(&message);
    workers_end_round(0);
    workers_share(items, count * item_size);
}

static void add_entries(void *context, uint32_t from, struct cursor *message)
{
    const struct adding *adding = context;
    struct map *map = adding->items;
    for (char key[map->key_size]; message->left;) {
        bool is_new;
        cursor_read(message, key, sizeof key);
        void *sum = map_at(map, key, &is_new);
        if (is_new)
            cursor_read(message, sum, map->value_size);
        else
            add_part(adding, sum, message);
    }
}

static void put_entry(struct buffer *message, const struct map *map, size_t number)
{
    buffer_append(message, map_key(map, number), map->key_size);
    buffer_append(message, map_value(map, number), map->value_size);
}

static int by_key(const void *left, const void *right, void *map)
{
    const uint32_t *a = left, *b = right;
    size_t word = 0;
    while (word + 1 < ((struct map *)map)->key_size / sizeof *a && a[word] == b[word])
        word++;
    return ORDER(a[word], b[word]);
}

static struct buffer take_entries(struct map *map)
{
    struct buffer entries = {0};
    for (size_t i = 0; i < map->count; i++)
        put_entry(&entries, map, i);
    map_free(map);
    return entries;
}

static void give_entries(struct map *map, struct buffer *entries)
{
    struct cursor cursor = cursor_over(entries);
    add_entries(&(struct adding){map, map->value_size, NULL}, 0, &cursor);
    buffer_free(entries);
}

void sum_on_first(struct map *map, part_adder *add)
{
    struct adding adding = {map, map->value_size, add};
    struct buffer message = {0};
    workers_begin_round(add_entries, &adding);
    for (size_t i = 0; !is_first_worker() && i < map->count; i++) {
        put_entry(&message, map, i);
        if (message.size > MESSAGE_BYTES || i + 1 == map->count)
            send_to_first(&message);
    }
    workers_end_round(0);
    size_t count = map->count;
    if (!is_first_worker() || !count) {
        map_free(map);
        return;
    }
    struct buffer entries = take_entries(map);
    qsort_r(entries.bytes, count, entries.size / count, by_key, map);
    give_entries(map, &entries);
}

void share_map(struct map *map)
{
    struct buffer entries = take_entries(map);
    workers_share(&entries.size, sizeof entries.size);
    entries.bytes = reallocate(entries.bytes, entries.size, 1);
    workers_share(entries.bytes, entries.size);
    give_entries(map, &entries);
}

static void copy_part(void *items, uint32_t from, struct cursor *message)
{
    char *part = (char *)items + cursor_number(message);
    cursor_read(message, part, message->left);
}

void share_parts(void *items, size_t count, size_t item_size, size_t first, size_t end)
{
    struct buffer message = {0};
    workers_begin_round(copy_part, items);
    buffer_put_number(&message, first * item_size);
    buffer_append(&message, (char *)items + first * item_size, (end - first) * item_size);
    send_to_first(&message);
    workers_end_round(0);
    workers_share(items, count * item_size);
}
