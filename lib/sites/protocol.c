#include "sites/protocol.h"

#include <inttypes.h>

void put_frames(struct buffer *buffer, const struct frames *frames)
{
    buffer_put_number(buffer, frames->list.count);
    ARRAY_EACH (frame, &frames->list) {
        buffer_put_text(buffer, frame->file);
        buffer_put_text(buffer, frame->function);
        buffer_put_number(buffer, frame->line);
        buffer_put_number(buffer, frame->last_line);
    }
}

struct frames take_frames(struct cursor *cursor, struct names *texts)
{
    struct frames frames = {0};
    for (size_t left = cursor_count(cursor); left && !cursor->failed; left--) {
        struct frame *frame = ARRAY_PUSH(&frames.list);
        frame->file = names_keep(texts, cursor_text(cursor));
        frame->function = names_keep(texts, cursor_text(cursor));
        frame->line = cursor_number(cursor);
        frame->last_line = cursor_number(cursor);
    }
    return frames;
}

struct frame frame_without_line(const char *object_path, uint64_t return_address,
                                const char *function, struct names *texts)
{
    SCOPED char *file = format_text("%s+0x%" PRIx64, basename(object_path), return_address);
    struct frame frame = {names_keep(texts, file), names_keep(texts, function), 0, 0};
    return frame;
}
