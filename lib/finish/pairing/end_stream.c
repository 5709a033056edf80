/* A message is the rank's clock and then its ends. A run is a stretch of consecutive numbers on a
 * channel, and only its first end names the channel. */
#include "finish/pairing/end_stream.h"

enum { MESSAGE_BYTES = 48 << 10 };

void end_outbox_send(struct end_outbox *outbox)
{
    if (outbox->message.size)
        rank_send(outbox->rank, outbox->last.channel.peer_and_direction / 2, outbox->message);
    outbox->message = (struct buffer){0};
}

void end_outbox_add(struct end_outbox *outbox, const struct numbered_end *end)
{
    struct buffer *message = &outbox->message;
    const struct numbered_end *last = &outbox->last;
    if (message->size >= MESSAGE_BYTES ||
        last->channel.peer_and_direction / 2 != end->channel.peer_and_direction / 2)
        end_outbox_send(outbox);
    bool starts_run = !message->size || compare_channels(&last->channel, &end->channel) ||
                      last->number + 1 != end->number;
    if (!message->size)
        buffer_put_number(message, outbox->rank->survey->clock_identity);
    bool has_whole_time = starts_run || end->ticks < last->ticks;
    buffer_put_number(message, 4 * end->state + 2 * has_whole_time + starts_run);
    if (starts_run) {
        buffer_append(message, &end->channel, sizeof end->channel);
        buffer_put_number(message, end->number);
    }
    buffer_put_number(message, end->bytes);
    buffer_put_number(message, end->ticks - (has_whole_time ? 0 : last->ticks));
    outbox->last = *end;
}

void take_peers_ends(const struct finishing_rank *rank, uint32_t from, struct cursor *message,
                     struct sorter *ends)
{
    bool one_clock = cursor_number(message) == rank->survey->clock_identity;
    struct sorted_end end = {.count = 1};
    for (uint64_t ticks = 0; message->left; end.last++) {
        uint64_t head = cursor_number(message);
        if (head & 1) {
            cursor_read(message, &end.channel, sizeof end.channel);
            end.channel.peer_and_direction = 2 * from + !(end.channel.peer_and_direction % 2);
            end.last = cursor_number(message);
        }
        end.id = head / 4;
        end.first = end.id == STATE_TOTAL ? LAST_PLACE : end.last;
        end.bytes = cursor_number(message);
        ticks = cursor_number(message) + (head & 2 ? 0 : ticks);
        end.ticks = one_clock ? ticks : 0;
        sorter_add(ends, end);
    }
}
