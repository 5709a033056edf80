#include "journal/read/samples.h"

void samples_list_files(struct journal_samples *samples)
{
    for (struct cursor rest = cursor_over(&samples->file_bytes); rest.left;)
        *ARRAY_PUSH(&samples->files) = code_file_decode(&rest);
}

void samples_free(struct journal_samples *samples)
{
    spool_close(&samples->blocks);
    buffer_free(&samples->latest_blocks);
    buffer_free(&samples->file_bytes);
    ARRAY_FREE(&samples->files);
}

static bool load_stretch(struct sample_reader *reader)
{
    const struct spool *spool = &reader->source->blocks;
    size_t index = reader->next_stretch++;
    if (index >= spool->stretches.count) {
        reader->blocks = cursor_over(&spool->backlog);
        return index == spool->stretches.count;
    }
    const struct spool_stretch *stretch = &spool->stretches.items[index];
    reader->stretch = reallocate(reader->stretch, stretch->size, 1);
    bool read =
        spool_read(spool, reader->stretch, stretch->size, stretch->from, &(struct error){0});
    reader->blocks = cursor_on(reader->stretch, read ? stretch->size : 0);
    return true;
}

static bool load_block(struct sample_reader *reader)
{
    do {
        struct sample_block block;
        while (sample_block_take(&reader->blocks, &block))
            if (block.ring == reader->ring) {
                reader->block = block;
                return reader->has_blocks = true;
            }
    } while (load_stretch(reader));
    return false;
}

bool sample_reader_next(struct sample_reader *reader, struct stored_sample *sample)
{
    while (!reader->has_ended && !sample_take(&reader->block, sample)) {
        *sample = (struct stored_sample){STORED_MISSING, reader->covered_ticks, ENDLESS_TICKS, 0};
        reader->has_ended = !load_block(reader);
        if (reader->has_ended)
            return true;
        int64_t gap = ticks_between(reader->covered_ticks, reader->block.from_ticks);
        reader->covered_ticks = reader->block.to_ticks;
        sample->length = gap;
        if (gap > 0)
            return true;
    }
    return !reader->has_ended;
}

void sample_reader_free(struct sample_reader *reader)
{
    free(reader->stretch);
}
