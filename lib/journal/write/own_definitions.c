/* Appending to a journal's definitions, and keeping them small in a flight recorder. */
#include "journal/write/state.h"

enum { FREED_COMMS_PER_COMPACTION = 1024 };

static void append(struct journal_writer *writer, const struct buffer *record,
                   struct buffer *framed)
{
    struct writer_guard guard = writer_enter(writer);
    definition_frame(record, framed);
    writer_set_unsaved(writer, UNSAVED_DEFINITIONS,
                       !mirror_append(&writer->definitions, framed->bytes, framed->size));
    writer_leave(&guard);
}

void journal_define(struct journal_writer *writer, struct buffer record)
{
    struct buffer framed = {0};
    append(writer, &record, &framed);
    buffer_free(&framed);
    buffer_free(&record);
}

void journal_define_path(struct journal_writer *writer, uint32_t id, const struct path_node *node)
{
    struct buffer record = {0};
    if (node->kind == PATH_LINE) {
        define_path(id, node, &record);
        journal_define(writer, record);
        return;
    }
    char room[2][64]; /* five numbers and a prefix */
    record = (struct buffer){room[0], .capacity = sizeof *room};
    define_path(id, node, &record);
    append(writer, &record, &(struct buffer){room[1], .capacity = sizeof *room});
}

void journal_note(struct journal_writer *writer, struct note note)
{
    struct writer_guard guard = writer_enter(writer);
    if (notes_add(&writer->notes, note_copy(&note)))
        journal_define(writer, define_note(note.text));
    free(note.text);
    writer_leave(&guard);
}

/* Marks the freed communicators that a slot in a ring still refers to. */
static void mark_referenced(struct journal_writer *writer)
{
    ARRAY_EACH (ring, &writer->rings) {
        const struct ring_header *header = (*ring)->header;
        uint64_t head = __atomic_load_n(&header->head, __ATOMIC_ACQUIRE);
        for (uint64_t at = header->tail; at < head; at += sizeof(struct slot)) {
            const struct slot *slot = ring_slot_at(header, at);
            struct envelope envelope = part_envelope(slot);
            uint32_t id = slot_kind(slot) == SLOT_EPOCH ? (uint32_t)envelope.peer : envelope.comm;
            bool *referenced =
                slot_is(slot, KIND_PART) ? map_find(&writer->freed_comms, &id) : NULL;
            if (referenced)
                *referenced = true;
        }
    }
}

static void compact(struct journal_writer *writer)
{
    const char *all = mirror_bytes(&writer->definitions);
    struct buffer kept = {0};
    struct map removed = MAP_OF(uint32_t, bool);
    mark_referenced(writer);
    buffer_append(&kept, all, writer->spooled_definitions);
    struct cursor file = cursor_on(all + kept.size, writer->definitions.size - kept.size), record;
    for (const char *start = file.next; definition_unframe(&file, &record) == FRAME_WHOLE;
         start = file.next) {
        uint32_t id = cursor_number(&record) == DEFINE_COMM ? cursor_number(&record) : 0;
        const bool *referenced = map_find(&writer->freed_comms, &id);
        if (referenced && !*referenced)
            map_at(&removed, &id, NULL);
        else
            buffer_append(&kept, start, file.next - start);
    }
    writer_set_unsaved(writer, UNSAVED_DEFINITIONS,
                       !mirror_replace(&writer->definitions, kept.bytes, kept.size));
    residue_forget_comms(&writer->residue, &removed);
    for (size_t i = writer->freed_comms.count; i-- > 0;) {
        uint32_t id = *(uint32_t *)map_key(&writer->freed_comms, i);
        bool *referenced = map_value(&writer->freed_comms, i);
        if (*referenced)
            *referenced = false;
        else
            map_remove(&writer->freed_comms, &id);
    }
    map_free(&removed);
    buffer_free(&kept);
}

void journal_free_comm(struct journal_writer *writer, uint32_t id)
{
    if (!journal_is_dropping(writer) && !writer->options.only_slow_steps)
        return;
    struct writer_guard guard = writer_enter(writer);
    if (writer->freed_comms.count >= writer->next_compaction + FREED_COMMS_PER_COMPACTION) {
        compact(writer);
        writer->next_compaction = writer->freed_comms.count * 5 / 4;
    }
    map_at(&writer->freed_comms, &id, NULL);
    writer_leave(&guard);
}
