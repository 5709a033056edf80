#include "journal/format/samples.h"

#include "journal/format/definitions.h"

enum { KIND_BITS = 2 };

void sample_block_put(struct buffer *blocks, struct sample_block block,
                      const struct stored_sample *samples, size_t count)
{
    struct buffer record = {0};
    buffer_put_number(&record, block.ring);
    buffer_put_number(&record, block.from_ticks);
    buffer_put_number(&record, block.to_ticks - block.from_ticks);
    uint64_t ticks = block.from_ticks;
    for (size_t i = 0; i < count && samples[i].ticks <= block.to_ticks; i++) {
        const struct stored_sample *sample = &samples[i];
        buffer_put_number(&record, (sample->ticks - ticks) << KIND_BITS | sample->kind);
        ticks = sample->ticks;
        if (sample->kind == STORED_RUNNING) {
            buffer_put_number(&record, sample->site >> SAMPLED_ADDRESS_BITS);
            buffer_put_number(&record, sample->site % (UINT64_C(1) << SAMPLED_ADDRESS_BITS));
        } else {
            buffer_put_number(&record, sample->length);
        }
    }
    definition_frame(&record, blocks);
    buffer_free(&record);
}

bool sample_block_take(struct cursor *blocks, struct sample_block *block)
{
    struct cursor record;
    if (definition_unframe(blocks, &record) != FRAME_WHOLE)
        return false;
    block->ring = cursor_number(&record);
    block->from_ticks = block->last_ticks = cursor_number(&record);
    block->to_ticks = block->from_ticks + cursor_number(&record);
    block->samples = record;
    return !record.failed;
}

bool sample_take(struct sample_block *block, struct stored_sample *sample)
{
    if (!block->samples.left)
        return false;
    uint64_t head = cursor_number(&block->samples), figure = cursor_number(&block->samples);
    block->last_ticks += head >> KIND_BITS;
    *sample = (struct stored_sample){.kind = head % (1 << KIND_BITS), .ticks = block->last_ticks};
    if (sample->kind == STORED_RUNNING)
        sample->site = figure % MAX_SAMPLED_FILES << SAMPLED_ADDRESS_BITS |
                       cursor_number(&block->samples) % (UINT64_C(1) << SAMPLED_ADDRESS_BITS);
    else
        *sample = (struct stored_sample){sample->kind, sample->ticks, figure, sample->kind};
    return !block->samples.failed;
}
