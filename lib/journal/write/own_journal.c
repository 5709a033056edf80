/* Shows a writer's state to the reader, as if it had come from the files. */
#include "journal/read/reader.h"
#include "journal/write/state.h"

static void open_spool(struct spool *spool, struct journal_writer *writer, struct error *error)
{
    const struct mailbox *mailbox = writer->link.mailbox;
    struct log_receipt logged = mailbox_receipt(mailbox).spool;
    *spool = (struct spool){.path = copy_text("the rank's spool"), .fd = -1};
    outbox_get(mailbox, logged.spool_bytes, mailbox->spool_bytes, &spool->backlog);
    if (logged.spool_bytes && (spool->fd = link_open_log(&writer->link)) < 0)
        fail(error, "cannot read %s: %m", spool->path);
    else
        spool_find_chunks(spool, mailbox->rank, logged, error);
}

/* A rank is not left out for its samples: those that cannot be read count as missing. */
static void open_samples(struct journal_samples *samples, struct journal_writer *writer)
{
    const struct mailbox *mailbox = writer->link.mailbox;
    const struct watch *watch = &mailbox->watch;
    struct sample_receipt receipt = mailbox_receipt(mailbox).samples;
    struct spool *blocks = &samples->blocks;
    box_get(watch, receipt.passed, &blocks->backlog);
    blocks->path = copy_text("the rank's samples");
    if (receipt.logged.spool_bytes)
        blocks->fd = link_open_log(&writer->link);
    spool_find_chunks(blocks, SAMPLES_OF_RANK | mailbox->rank, receipt.logged, &(struct error){0});
    samples->report = watch->report;
    buffer_append(&samples->file_bytes, watch->files, watch_files_bytes(watch));
    samples_list_files(samples);
}

struct journal *journal_open_own(struct journal_writer *writer, struct error *error)
{
    struct writer_guard guard = writer_enter(writer);
    struct journal *journal = journal_new(NULL, writer->options.rank);
    journal->own = true;
    open_spool(&journal->spool, writer, error);
    open_samples(&journal->samples, writer);
    journal->spool_bytes = spool_size(&journal->spool);
    struct buffer bytes = {0};
    buffer_append(&bytes, mirror_bytes(&writer->definitions), writer->definitions.size);
    definitions_decode(&journal->definitions, bytes, "the rank's definitions", error);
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
