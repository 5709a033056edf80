/* Appending to a journal's definitions, and keeping them small in a flight recorder. */
#include "base/files.h"
#include "journal/write/budget.h"

#include <errno.h>

enum { FREED_COMMS_PER_COMPACTION = 1024 };

bool writer_read_definitions(struct journal_writer *writer, struct buffer *bytes)
{
    if (writer->definitions_fd < 0) {
        buffer_append(bytes, writer->definitions.bytes, writer->definitions.size);
        return true;
    }
    bool whole = read_open_file(writer->definitions_fd, bytes);
    LOWER(bytes->size, writer->definitions_bytes);
    return whole;
}

static void move_to_memory(struct journal_writer *writer)
{
    int cause = errno;
    writer_read_definitions(writer, &writer->definitions);
    close_if_open(&writer->definitions_fd);
    errno = cause;
    writer_disk_failed(writer);
    writer_set_unsaved(writer, UNSAVED_DEFINITIONS, true);
}

static bool append_to_file(struct journal_writer *writer, const struct buffer *framed)
{
    uint64_t end = writer->definitions_bytes + framed->size;
    if (!write_at(writer->definitions_fd, framed->bytes, framed->size, writer->definitions_bytes))
        return false;
    if (end >= writer->next_reservation) {
        writer_reserve_ahead(writer, writer->definitions_fd, end);
        writer->next_reservation = end + budget_reserve_bytes(&writer->options) / 2;
    }
    return true;
}

bool writer_store_definitions(struct journal_writer *writer, const struct buffer *all)
{
    struct journal_file file = writer_file(writer, FILE_DEFINITIONS, 0);
    struct draft draft;
    store_begin_draft(file, &draft);
    draft_check(&draft, write_at(draft.fd, all->bytes, all->size, 0));
    if (!draft_finish(&draft, NULL))
        return false;
    close_if_open(&writer->definitions_fd);
    writer->definitions_fd = store_open_to_write(file);
    writer->definitions_bytes = all->size;
    writer->next_reservation = 0;
    buffer_free(&writer->definitions);
    if (writer->definitions_fd < 0)
        buffer_append(&writer->definitions, all->bytes, all->size);
    writer_set_unsaved(writer, UNSAVED_DEFINITIONS, writer->definitions_fd < 0);
    return true;
}

void journal_define(struct journal_writer *writer, struct buffer record)
{
    struct writer_guard guard = writer_enter(writer);
    struct buffer framed = {0};
    definition_frame(&record, &framed);
    if (writer->definitions_fd >= 0 && !append_to_file(writer, &framed))
        move_to_memory(writer);
    if (writer->definitions_fd < 0)
        buffer_append(&writer->definitions, framed.bytes, framed.size);
    writer->definitions_bytes += framed.size;
    buffer_free(&framed);
    buffer_free(&record);
    writer_leave(&guard);
}

void journal_note(struct journal_writer *writer, struct note note)
{
    struct writer_guard guard = writer_enter(writer);
    journal_define(writer, define_note(note.text));
    notes_add(&writer->notes, note);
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

/* If the disk refuses, memory takes over: a flight recorder must not grow. */
static void replace_definitions(struct journal_writer *writer, struct buffer *kept)
{
    if (writer->definitions_fd >= 0 && writer_store_definitions(writer, kept))
        return;
    if (writer->definitions_fd >= 0)
        move_to_memory(writer);
    struct buffer old = writer->definitions;
    writer->definitions = *kept;
    *kept = old;
    writer->definitions_bytes = writer->definitions.size;
}

static void compact(struct journal_writer *writer)
{
    struct buffer all = {0}, kept = {0};
    struct map removed = MAP_OF(uint32_t, bool);
    if (!writer_read_definitions(writer, &all) || all.size < writer->spooled_definitions) {
        buffer_free(&all);
        return;
    }
    mark_referenced(writer);
    buffer_append(&kept, all.bytes, writer->spooled_definitions);
    struct cursor file = cursor_on(all.bytes + kept.size, all.size - kept.size), record;
    for (const char *start = file.next; definition_unframe(&file, &record) == FRAME_WHOLE;
         start = file.next) {
        uint32_t id = cursor_number(&record) == DEFINE_COMM ? cursor_number(&record) : 0;
        const bool *referenced = map_find(&writer->freed_comms, &id);
        if (referenced && !*referenced)
            map_at(&removed, &id, NULL);
        else
            buffer_append(&kept, start, file.next - start);
    }
    replace_definitions(writer, &kept);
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
    buffer_free(&all);
}

void journal_free_comm(struct journal_writer *writer, uint32_t id)
{
    if (!journal_is_dropping(writer))
        return;
    struct writer_guard guard = writer_enter(writer);
    if (writer->freed_comms.count >= writer->next_compaction + FREED_COMMS_PER_COMPACTION) {
        compact(writer);
        writer->next_compaction = writer->freed_comms.count * 5 / 4;
    }
    map_at(&writer->freed_comms, &id, NULL);
    writer_leave(&guard);
}
