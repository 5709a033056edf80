/* What a reader finds of the slots that went through a ring, its spool and its residue. */
#include "base/files.h"
#include "journal/read/reader.h"
#include "journal/write/residue.h"
#include "journal/write/writer.h"
#include "unit.h"

#include <sys/stat.h>

enum { SENDS = 5000, RING_BYTES = 16 << 10 };

static struct journal_writer *start(const char *folder, bool keep_last, uint64_t share_bytes)
{
    ck_assert(make_folders(folder));
    struct journal_writer *writer = journal_create(
        &(struct journal_options){
            .keeper = {format_text("%s/mpitrace-keeper", getenv("MPITRACE_BINDIR")),
                       realpath(folder, NULL), "node"},
            .traced_ranks = 1,
            .ring_bytes = RING_BYTES,
            .share_bytes = share_bytes,
            .keep_last = keep_last},
        &(struct process){.world_size = 1, .host = "", .program = "", .text_ranks = ""});
    journal_define(writer, define_functions(
                               &(struct function_definition){"MPI_Send", ROLE_POINT_TO_POINT}, 1));
    journal_define(writer, define_alignment((struct alignment){0}));
    journal_define(writer, define_comm(&(struct comm_definition){
                               .id = 1, .local = {.count = 1, .stride = 1}, .label = ""}));
    return writer;
}

static struct slot send_on(uint64_t id, uint32_t comm, int32_t tag)
{
    return part_slot(SLOT_SEND, SCOPE_TRACE, id, (struct envelope){comm, 0, tag}, 8);
}

static struct ring *send_with_tags(struct journal_writer *writer, uint64_t tags)
{
    struct ring *ring = journal_add_ring(writer);
    for (uint64_t id = 1; id <= SENDS; id++) {
        ring_put_event(ring, event_slot(SLOT_CALL, SCOPE_TRACE, 0, 0, 0, id, 1));
        ring_put_part(ring, send_on(id, 1, (int32_t)(id % tags)));
        ring_commit(ring);
    }
    return ring;
}

static struct ring *send_all(struct journal_writer *writer)
{
    return send_with_tags(writer, 1);
}

struct findings {
    uint64_t kept, dropped, first_id, last_id, gaps, counted_sends, counts, profiled;
    struct tallies tallies;
};

static void look(const struct slot *slots, const struct slot *end, void *context)
{
    struct findings *found = context;
    tallies_fold(&found->tallies, slots, end);
    for (const struct slot *slot = slots; slot < end; slot++) {
        struct message_end message;
        found->dropped += slot_kind(slot) == SLOT_GAP ? decode_boundary(slot).dropped_calls : 0;
        if (!slot_is(slot, KIND_PART) || !message_end_of(slot, end, &message))
            continue;
        found->counted_sends += message.count;
        found->counts += !message.id;
        if (!message.id)
            continue;
        found->first_id = found->kept++ ? found->first_id : message.id;
        found->gaps += found->last_id && message.id != found->last_id + 1;
        found->last_id = message.id;
    }
}

/* Whatever was dropped, the profile and the channel's count are complete and the newest is there.
 */
static struct findings read_back(struct journal_writer *writer, const char *folder)
{
    journal_release(writer);
    struct error error = {0};
    struct findings found = {.tallies = NO_TALLIES};
    struct journal *journal = journal_open(folder, 0, &error);
    ck_assert_msg(journal && journal_read(journal, look, &found, &error), "%s", error.text);
    for (size_t i = 0; i < found.tallies.map.count; i++) {
        uint64_t site;
        bool provisional;
        struct profile_row row = tally_row(&found.tallies, i, &site, &provisional);
        found.profiled += row.kind == ROW_CALL ? row.calls : 0;
    }
    tallies_free(&found.tallies);
    journal_close(journal);
    ck_assert_uint_eq(found.profiled, SENDS);
    ck_assert_uint_eq(found.counted_sends, SENDS);
    ck_assert_uint_eq(found.kept + found.dropped, SENDS);
    ck_assert_uint_eq(found.last_id, SENDS);
    ck_assert(remove_tree(folder));
    return found;
}

START_TEST(a_spool_keeps_all_that_was_committed)
{
    struct journal_writer *writer = start("spool", false, UINT32_MAX);
    ring_put_event(send_all(writer), event_slot(SLOT_CALL, SCOPE_TRACE, 0, 0, 0, 0, 1));
    struct findings found = read_back(writer, "spool");
    ck_assert(found.kept == SENDS && !found.gaps);
}

START_TEST(a_full_ring_keeps_the_newest_calls)
{
    struct journal_writer *writer = start("recorder", true, UINT32_MAX);
    send_all(writer);
    struct stat log;
    ck_assert(journal_save(writer) && stat("recorder/node.log", &log) == 0 && !log.st_size);
    struct findings found = read_back(writer, "recorder");
    ck_assert(found.kept > RING_BYTES / (2 * sizeof(struct slot)) * 3 / 4 && !found.gaps);
}

START_TEST(a_large_residue_is_saved_as_a_whole_and_additions)
{
    enum { TAGS = 1000 };
    struct journal_writer *writer = start("additions", true, UINT32_MAX);
    send_with_tags(writer, TAGS);
    struct findings found = read_back(writer, "additions");
    ck_assert_uint_gt(found.counts, TAGS);
    ck_assert_uint_le(found.counts, TAGS * 8 / 5);
}

START_TEST(past_its_share_a_journal_keeps_the_first_calls_and_the_newest)
{
    struct journal_writer *writer = start("share", false, 256 << 10);
    send_all(writer);
    struct findings found = read_back(writer, "share");
    ck_assert(found.first_id == 1 && found.gaps == 1);
}

START_TEST(a_journal_that_was_deleted_is_written_again)
{
    struct journal_writer *writer = start("deleted", false, 256 << 10);
    send_all(writer);
    ck_assert(journal_save(writer) && remove_tree("deleted") && journal_save(writer));
    ck_assert_uint_eq(read_back(writer, "deleted").first_id, 1);
}

START_TEST(readers_find_no_journal_before_its_first_ring)
{
    struct journal_writer *writer = start("early", false, UINT32_MAX);
    ck_assert(journal_is_starting("early", 0) && !journal_exists("early", 0));
    send_all(writer);
    read_back(writer, "early");
}

START_TEST(a_full_residue_says_which_channels_it_may_have_forgotten)
{
    struct residue residue;
    residue_start(&residue, 2);
    struct slot sends[] = {send_on(1, 1, 0), send_on(2, 2, 0), send_on(3, 3, 7), send_on(4, 3, 9)};
    residue_absorb(&residue, NULL, sends, sends + COUNT_OF(sends));
    struct slot slot = forgotten_slot(residue.forgotten);
    struct forgotten forgotten = forgotten_in(&slot);
    ck_assert_uint_eq(forgotten.after_id, 3);
    ck_assert(may_be_forgotten(&forgotten, (struct envelope){3, 0, 7}));
    ck_assert(may_be_forgotten(&forgotten, (struct envelope){3, 0, 9}));
    ck_assert(!may_be_forgotten(&forgotten, (struct envelope){3, 0, 10}));
    ck_assert(!may_be_forgotten(&forgotten, (struct envelope){4, 0, 7}));

    /* With room again, a forgotten channel must not get a count that lacks its early messages. */
    struct map freed = MAP_OF(uint32_t, bool);
    map_at(&freed, &(uint32_t){2}, NULL);
    residue_forget_comms(&residue, &freed);
    residue_absorb(&residue, NULL, sends + 2, sends + 3);
    ck_assert_uint_eq(residue.channels.count, 1);
    map_free(&freed);
    residue_free(&residue);
}

START_TEST(an_addition_has_no_count_for_a_channel_that_the_whole_has_forgotten)
{
    struct residue residue;
    residue_start(&residue, 1);
    struct slot sends[] = {send_on(1, 1, 0), send_on(2, 1, 7), send_on(3, 1, 7), send_on(4, 1, 0)};
    residue_absorb(&residue, NULL, sends, sends + 2);
    residue_begin_addition(&residue);
    residue_absorb(&residue, NULL, sends + 2, sends + 4);
    struct slots encoded = {0};
    residue_encode(residue.addition, &encoded);
    const struct slot *end = encoded.list.items + encoded.list.count;
    ck_assert_uint_eq(residue.addition->channels.count, 1);
    ck_assert(slot_kind(end - 3) == SLOT_DROPPED_SENDS && part_envelope(end - 3).tag == 0);
    ck_assert_uint_eq(part_bytes(end - 3), 1);
    ck_assert_uint_eq(forgotten_in(end - 1).after_id, 2);
    ARRAY_FREE(&encoded.list);
    residue_free(&residue);
}

START_TEST(every_kind_of_slot_is_of_exactly_one_class)
{
    unsigned classes[] = {KIND_PADDING,      KIND_EVENT,     KIND_BOUNDARY,
                          KIND_PROFILE_ONLY, KIND_COMPANION, KIND_PART};
    for (uint64_t head = 0; head < 64; head++) {
        int count = 0;
        for (size_t i = 0; i < COUNT_OF(classes); i++)
            count += slot_is(&(struct slot){.head = head}, classes[i]);
        ck_assert_int_eq(count, head < SLOT_KINDS);
    }
}

RUN_TESTS(every_kind_of_slot_is_of_exactly_one_class, a_spool_keeps_all_that_was_committed,
          a_full_ring_keeps_the_newest_calls, a_large_residue_is_saved_as_a_whole_and_additions,
          an_addition_has_no_count_for_a_channel_that_the_whole_has_forgotten,
          past_its_share_a_journal_keeps_the_first_calls_and_the_newest,
          a_journal_that_was_deleted_is_written_again,
          readers_find_no_journal_before_its_first_ring,
          a_full_residue_says_which_channels_it_may_have_forgotten)
