#include "finish/names/catalog.h"

void comm_value_encode(const struct comm_value *value, struct buffer *encoded)
{
    buffer_put_number(encoded, value->holders);
    rank_list_encode(&value->collectives, encoded);
    member_counts_encode(&value->counts, encoded);
    buffer_put_number(encoded, value->precedence);
    buffer_put_bytes(encoded, value->definition.next, value->definition.left);
}

struct comm_value comm_value_decode(struct cursor cursor)
{
    struct comm_value value;
    value.holders = cursor_number(&cursor);
    value.collectives = rank_list_decode(&cursor);
    value.counts = member_counts_decode(&cursor);
    value.precedence = cursor_number(&cursor);
    value.definition = cursor_bytes(&cursor);
    return value;
}

static void merge_comm(struct buffer *value, struct cursor incoming)
{
    struct comm_value kept = comm_value_decode(cursor_over(value)),
                      other = comm_value_decode(incoming);
    kept.holders += other.holders;
    rank_list_intersect(&kept.collectives, &other.collectives);
    member_counts_merge(&kept.counts, &other.counts);
    if (other.precedence < kept.precedence) {
        kept.precedence = other.precedence;
        kept.definition = other.definition;
    }
    struct buffer merged = {0};
    comm_value_encode(&kept, &merged);
    ARRAY_FREE(&kept.collectives);
    ARRAY_FREE(&other.collectives);
    buffer_free(value);
    *value = merged;
}

static void merge_node(struct node_value *kept, struct cursor incoming)
{
    struct node_value other;
    cursor_read(&incoming, &other, sizeof other);
    if (other.lowest_rank < kept->lowest_rank) {
        kept->lowest_rank = other.lowest_rank;
        kept->clock.first = other.clock.first;
    }
    clock_readings_extend(&kept->clock, &other.clock);
    if (other.has_events &&
        (!kept->has_events || ticks_between(kept->first_ticks, other.first_ticks) < 0))
        kept->first_ticks = other.first_ticks;
    if (ticks_between(kept->last_ticks, other.last_ticks) > 0)
        kept->last_ticks = other.last_ticks;
    kept->has_events |= other.has_events;
}

static void merge_note(struct note_value *kept, struct cursor incoming)
{
    struct note_value other;
    cursor_read(&incoming, &other, sizeof other);
    kept->ranks += other.ranks;
    LOWER(kept->lowest_rank, other.lowest_rank);
}

static void merge_job(struct buffer *value, struct cursor incoming)
{
    struct cursor kept = cursor_over(value), other = incoming;
    if (cursor_number(&other) < cursor_number(&kept)) {
        value->size = 0;
        buffer_append(value, incoming.next, incoming.left);
    }
}

uint32_t catalog_add(struct catalog *catalog, struct cursor key, struct cursor value)
{
    uint32_t index = names_add(&catalog->keys, key.next, key.left);
    if (index == catalog->entries.count) {
        buffer_append(&ARRAY_PUSH(&catalog->entries)->value, value.next, value.left);
        return index;
    }
    struct buffer *kept = &catalog->entries.items[index].value;
    enum entry_kind kind = catalog_kind(catalog, index);
    if (kind == ENTRY_COMM)
        merge_comm(kept, value);
    else if (kind == ENTRY_NODE)
        merge_node((struct node_value *)kept->bytes, value);
    else if (kind == ENTRY_NOTE)
        merge_note((struct note_value *)kept->bytes, value);
    else if (kind == ENTRY_JOB)
        merge_job(kept, value);
    else
        kept->bytes[0] |= value.next[0];
    return index;
}

void catalog_free(struct catalog *catalog)
{
    ARRAY_EACH (entry, &catalog->entries) {
        buffer_free(&entry->value);
        buffer_free(&entry->answer);
    }
    ARRAY_EACH (child, &catalog->children)
        ARRAY_FREE(&child->entries);
    ARRAY_FREE(&catalog->entries);
    ARRAY_FREE(&catalog->children);
    names_free(&catalog->keys);
}

void send_entries_up(struct finishing_rank *rank)
{
    struct catalog *catalog = rank->catalog;
    uint32_t parent = rounds_parent(&rank->job->rounds, rank->rank);
    if (parent == rank->rank)
        return;
    struct buffer message = {0};
    for (size_t i = 0; i < catalog->entries.count; i++) {
        struct buffer *value = &catalog->entries.items[i].value;
        buffer_put_bytes(&message, catalog->keys.list.items[i].bytes,
                         catalog->keys.list.items[i].size);
        buffer_put_bytes(&message, value->bytes, value->size);
        buffer_free(value);
    }
    names_free(&catalog->keys);
    rank_send(rank, parent, message);
}

void receive_entries(struct finishing_rank *rank, uint32_t from, struct cursor *message)
{
    struct catalog_child child = {.rank = from};
    while (message->left) {
        struct cursor key = cursor_bytes(message), value = cursor_bytes(message);
        *ARRAY_PUSH(&child.entries) = catalog_add(rank->catalog, key, value);
    }
    *ARRAY_PUSH(&rank->catalog->children) = child;
}

void send_answers_down(struct finishing_rank *rank)
{
    ARRAY_EACH (child, &rank->catalog->children) {
        if (rounds_parent(&rank->job->rounds, child->rank) != rank->rank)
            continue;
        struct buffer message = {0};
        ARRAY_EACH (index, &child->entries) {
            const struct buffer *answer = &rank->catalog->entries.items[*index].answer;
            buffer_put_bytes(&message, answer->bytes, answer->size);
        }
        rank_send(rank, child->rank, message);
    }
}

void receive_answers(struct finishing_rank *rank, uint32_t from, struct cursor *message)
{
    (void)from;
    ARRAY_EACH (entry, &rank->catalog->entries) {
        struct cursor answer = cursor_bytes(message);
        buffer_append(&entry->answer, answer.next, answer.left);
    }
}
