/* Shows a writer's state to the reader, as if it had come from the files. */
#include "journal/read/reader.h"
#include "journal/write/state.h"

struct journal *journal_open_own(struct journal_writer *writer, struct error *error)
{
    struct writer_guard guard = writer_enter(writer);
    struct journal *journal = allocate(1, sizeof *journal);
    journal->own = true;
    journal->rank = writer->options.rank;
    journal->spool_path = copy_text("the rank's spool");
    journal->spool_fd = writer->spool_fd;
    journal->spool_bytes = writer->spool_bytes;
    struct buffer bytes = {0};
    if (!writer_read_definitions(writer, &bytes))
        fail(error, "cannot read back the rank's definitions: %m");
    definitions_decode(&journal->definitions, bytes, "the rank's definitions file", error);
    notes_free(&journal->definitions.notes);
    notes_add_all(&journal->definitions.notes, &writer->notes);
    ARRAY_EACH (ring, &writer->rings)
        *ARRAY_PUSH(&journal->rings) = (struct ring_view){
            .header = *(*ring)->header, .memory = (*ring)->header, .spooled = (*ring)->spooled};
    for (size_t i = 0; i < writer->residue.losses.count; i++)
        journal->rings.items[i].loss = writer->residue.losses.items[i];
    if (!journal->rings.count)
        ARRAY_PUSH(&journal->rings)->source = RING_UNSEEN;
    residue_encode(&writer->residue, &journal->residue);
    writer_leave(&guard);
    if (!failed(error))
        return journal;
    journal_close(journal);
    return NULL;
}
