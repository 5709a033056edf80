/* libFuzzer's entry to a whole journal: the reader, status, and the finishing of recover.
 *
 * The input is a byte of flags, then files, each as a number and its bytes. The number is the rank
 * times the count of file_names, plus the index of its name. The last two names are those of
 * version 2, and for them the rank stands for a node. */
#include "base/files.h"
#include "base/hash.h"
#include "finish/finish.h"
#include "journal/format/block.h"
#include "journal/format/node_layout.h"
#include "sites/symbols.h"
#include "tools/status/report.h"

#include <poll.h>
#include <unistd.h>

#define REQUIRE(condition) ((condition) ? (void)0 : abort())

/* Finishing takes most of the time, since OTF2 clears megabytes for each location. */
enum { KEEP_CHECKSUMS = 1, SALVAGE = 2, SKIP_FINISHING = 4, MOST_RANKS = 4 };

enum { DEFINITIONS, LAST_WITH_BLOCKS = 3, LOG = 8, STATE };
static const char *const file_names[] = {"definitions", "spool", "residue0", "residue1", "ring0",
                                         "ring1",       "copy0", "copy1",    "log",      "state"};

/* Lines are the work of another program, which would cost a process for each input. */
enum code_state symbols_resolve_calls(const struct code_file *file, const struct code_call *calls,
                                      size_t count, struct frames *found, struct names *texts,
                                      struct error *error)
{
    (void)error;
    for (size_t i = 0; i < count; i++) {
        found[i] = (struct frames){0};
        *ARRAY_PUSH(&found[i].list) =
            (struct frame){names_keep(texts, file->path), names_keep(texts, "main"),
                           (uint32_t)calls[i].return_address, 0};
    }
    return CODE_READ;
}

/* The reader pauses before it tries a damaged state again. */
int poll(struct pollfd *fds, nfds_t count, int limit_ms)
{
    (void)fds, (void)count, (void)limit_ms;
    return 0;
}

static void mend_frames(struct buffer *file, size_t start)
{
    uint32_t frame[3];
    for (size_t at = start; at + sizeof frame <= file->size; at += sizeof frame + frame[0]) {
        memcpy(frame, file->bytes + at, sizeof frame);
        if (frame[0] > file->size - at - sizeof frame)
            return;
        frame[1] = ~frame[0];
        frame[2] = hash_bytes(0, file->bytes + at + sizeof frame, frame[0]);
        memcpy(file->bytes + at, frame, sizeof frame);
    }
}

static void mend_blocks(struct buffer *file, size_t start)
{
    struct block_header block;
    for (size_t at = start; at + sizeof block <= file->size;
         at += sizeof block + block.packed_bytes) {
        memcpy(&block, file->bytes + at, sizeof block);
        if (block.packed_bytes > file->size - at - sizeof block)
            return;
        block.checksum = block_checksum(file->bytes + at, sizeof block + block.packed_bytes);
        memcpy(file->bytes + at, &block, sizeof block);
    }
}

static void mend_log(struct buffer *file)
{
    struct log_chunk chunk;
    for (size_t at = sizeof(struct file_mark); at + sizeof chunk <= file->size;
         at += sizeof chunk + chunk.size) {
        memcpy(&chunk, file->bytes + at, sizeof chunk);
        if (chunk.size > file->size - at - sizeof chunk)
            return;
        chunk.checksum = chunk_checksum(&chunk);
        memcpy(file->bytes + at, &chunk, sizeof chunk);
        mend_blocks(&(struct buffer){.bytes = file->bytes + at + sizeof chunk, .size = chunk.size},
                    0);
    }
}

/* Mends the piece whose description lies at `place`, and all below it. */
static void mend_piece(struct buffer *file, char *place, int depth)
{
    struct state_piece piece;
    memcpy(&piece, place, sizeof piece);
    if (piece.offset > file->size || piece.size > file->size - piece.offset)
        return;
    struct buffer bytes = {.bytes = file->bytes + piece.offset, .size = piece.size};
    size_t step = depth == 0 ? sizeof(struct state_entry) : sizeof piece;
    /* An entry ends in the piece of its index. */
    for (size_t end = step; depth < 2 && end <= bytes.size; end += step)
        mend_piece(file, bytes.bytes + end - sizeof piece, depth + 1);
    if (piece.kind == PIECE_DEFINITIONS)
        mend_frames(&bytes, piece.from ? 0 : sizeof(struct file_mark));
    if (piece.kind == PIECE_RESIDUE || piece.kind == PIECE_BACKLOG)
        mend_blocks(&bytes, 0);
    piece.checksum = hash_bytes(0, bytes.bytes, bytes.size);
    memcpy(place, &piece, sizeof piece);
}

static void mend_state(struct buffer *file)
{
    if (file->size < sizeof(struct state_root))
        return;
    struct state_root *root = (void *)file->bytes;
    /* So long ago that no reader waits to see whether it moves. */
    root->heartbeat.wall_ns = 1;
    mend_piece(file, (char *)&root->directory, 0);
    root->checksum = root_checksum(root);
}

static void write_files(const char *folder, struct cursor input, bool mend)
{
    while (input.left) {
        uint64_t number = cursor_number(&input), name = number % COUNT_OF(file_names);
        struct cursor contents = cursor_bytes(&input);
        if (input.failed)
            return;
        struct buffer file = {0};
        buffer_append(&file, contents.next, contents.left);
        if (mend && name <= LAST_WITH_BLOCKS)
            (name == DEFINITIONS ? mend_frames : mend_blocks)(&file, sizeof(struct file_mark));
        if (mend && name >= LOG)
            (name == LOG ? mend_log : mend_state)(&file);
        char *path =
            format_text("%s/%u.%s", folder, (unsigned)(number / COUNT_OF(file_names) % MOST_RANKS),
                        file_names[name]);
        REQUIRE(replace_file(path, file.bytes, file.size));
        free(path);
        buffer_free(&file);
    }
}

/* Returns 0 if the job is not to be finished. Finishing removes rings from the folder that a
 * journal names, and that must not be a folder of the fuzzer's choice. */
static uint32_t size_to_finish(const char *folder)
{
    uint32_t size = 0;
    bool contained = true;
    for (uint32_t rank = 0; rank < MOST_RANKS; rank++) {
        struct error error = {0};
        struct journal *journal = journal_open(folder, rank, &error);
        REQUIRE(!journal == failed(&error));
        if (journal) {
            size = size ? size : journal->definitions.process.world_size;
            contained &= !journal->definitions.process.ring_folder[0];
        }
        journal_close(journal);
    }
    return contained && size <= MOST_RANKS ? size : 0;
}

static void show_status(const char *folder)
{
    struct job_status job;
    struct error error = {0};
    struct status_options options = {.stall_ns = 1000, .max_read_bytes = UINT64_MAX};
    bool examined = job_examine(&job, folder, options, &error);
    REQUIRE(examined != failed(&error));
    if (examined) {
        json_t *findings = findings_of(&job, &(struct row_options){0});
        REQUIRE(findings);
        print_status_text(findings, "dead");
        print_status_json(findings, &job, "dead", &(rank_list){0});
        json_decref(findings);
    }
    job_free(&job);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (!size)
        return 0;
    const char *temporary = getenv("TMPDIR");
    char *scratch = format_text("%s/mpitrace-fuzz-XXXXXX", temporary ? temporary : "/tmp");
    REQUIRE(mkdtemp(scratch));
    char *run = format_text("%s/run", scratch), *folder = journal_folder_in(run);
    REQUIRE(make_folders(folder));
    write_files(folder, cursor_on(bytes + 1, size - 1), !(bytes[0] & KEEP_CHECKSUMS));
    show_status(folder);
    SCOPED char *draft_name = new_draft_name();
    struct exchange exchange = exchange_in_process(size_to_finish(folder));
    if (exchange.size && !(bytes[0] & SKIP_FINISHING))
        finish(&(struct finishing){.folder = run,
                                   .shown_folder = run,
                                   .draft_name = draft_name,
                                   .exchange = &exchange,
                                   .salvage = bytes[0] & SALVAGE});
    REQUIRE(remove_tree(scratch));
    free(folder);
    free(run);
    free(scratch);
    return 0;
}
