#include "finish/otf2/event_file.h"
#include "base/files.h"
#include "base/hash.h"
#include "finish/otf2/library_writer.h"
#include "finish/otf2/output.h"
#include "unit.h"

#include <aio.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static uint64_t state;

static uint64_t random_bits(void)
{
    return hash_mix(1, ++state);
}

static uint64_t random_number(void)
{
    static const uint64_t edges[] = {0, UINT8_MAX, UINT32_MAX, UINT64_MAX};
    uint64_t choice = random_bits();
    return choice % 4 ? random_bits() >> (choice >> 8 & 63) : edges[choice >> 8 & 3];
}

static void put_random_events(OTF2_EvtWriter *writer, struct event_file *file, uint64_t count)
{
    OTF2_AttributeList *list = OTF2_AttributeList_New();
    for (uint64_t i = 0, ns = 0; i < count; i++) {
        struct event_fields fields = {random_number(), random_number(), random_number(),
                                      random_number(), random_number(), random_number(),
                                      random_number()};
        struct attribute attributes[MAX_EVENT_ATTRIBUTES];
        uint32_t first = random_bits() % ATTRIBUTE_COUNT;
        for (uint32_t k = 0; k < MAX_EVENT_ATTRIBUTES; k++)
            attributes[k] = (struct attribute){(first + k) % ATTRIBUTE_COUNT, random_number()};
        ns += random_bits() % 2 && i > 5 ? random_bits() % 1000 : 0;
        struct event event = {ns, random_bits() % EVENT_TYPE_COUNT, &fields, attributes,
                              random_bits() % 4 ? 0 : 1 + random_bits() % MAX_EVENT_ATTRIBUTES};
        library_put(writer, list, &event);
        event_file_put(file, &event);
    }
    OTF2_AttributeList_Delete(list);
}

static void compare_writers(uint64_t count, uint32_t flags, size_t least_chunks)
{
    char folder[] = "/tmp/mpitrace-events-XXXXXX";
    ck_assert_ptr_nonnull(mkdtemp(folder));
    SCOPED char *our_path = format_text("%s/ours", folder);
    SCOPED char *their_path = format_text("%s/traces/0.evt", folder);
    struct finishing_job job = {&(struct finishing){.shown_folder = folder}, .rounds.flags = flags};
    struct error error = {0};
    struct otf2_output output;
    struct event_file file;
    ck_assert(otf2_output_open(&output, &job, folder, true, &error));
    OTF2_Archive_OpenEvtFiles(output.archive);
    OTF2_EvtWriter *writer = OTF2_Archive_GetEvtWriter(output.archive, 0);
    event_file_begin(&file, open(our_path, O_WRONLY | O_CREAT, 0600), output.event_chunk_bytes);
    put_random_events(writer, &file, count);
    event_file_seal(&file);
    event_file_flush(&file);
    ck_assert(close(file.fd) == 0 && !file.cause && file.events == count);
    event_file_free(&file);
    OTF2_Archive_CloseEvtWriter(output.archive, writer);
    OTF2_Archive_CloseEvtFiles(output.archive);
    ck_assert_msg(otf2_output_close(&output), "%s", error.text);

    struct buffer ours = {0}, theirs = {0};
    ck_assert(read_file(our_path, &ours) && read_file(their_path, &theirs) && remove_tree(folder));
    ck_assert_uint_gt(ours.size, (least_chunks - 1) * output.event_chunk_bytes);
    ck_assert_uint_eq(ours.size, theirs.size);
    ck_assert(!memcmp(ours.bytes, theirs.bytes, ours.size));
    buffer_free(&ours);
    buffer_free(&theirs);
}

START_TEST(short_files_have_the_bytes_of_otf2s_writer)
{
    for (uint64_t count = 0; count < 20; count++)
        compare_writers(count * count, 0, 1);
}
END_TEST

START_TEST(the_bytes_stay_equal_across_the_edges_of_chunks)
{
    compare_writers(600000, 0, 50);
    compare_writers(400000, JOB_LARGE_FILES, 3);
}
END_TEST

START_TEST(the_installed_otf2_passes_the_trial)
{
    ck_assert(library_writes_as_we_do());
}
END_TEST

START_TEST(a_failed_write_keeps_its_cause)
{
    struct event_file file;
    event_file_begin(&file, open("/dev/full", O_WRONLY), OTF2_CHUNK_SIZE_MIN);
    event_file_seal(&file);
    event_file_flush(&file);
    ck_assert_int_eq(file.cause, ENOSPC);
    event_file_free(&file);
}
END_TEST

static bool syncs_fail;

int aio_error(const struct aiocb *request)
{
    int cause = ((__typeof__(aio_error) *)dlsym(RTLD_NEXT, "aio_error"))(request);
    return syncs_fail && !cause ? EIO : cause;
}

START_TEST(so_does_a_sync_that_fails_meanwhile)
{
    struct event_file file;
    FILE *scratch = tmpfile();
    syncs_fail = true;
    event_file_begin(&file, fileno(scratch), OTF2_CHUNK_SIZE_MIN);
    for (uint64_t ns = 1; ns < 500000; ns++)
        event_file_put(&file, &(struct event){ns, EVT_ENTER, &(struct event_fields){0}, NULL, 0});
    event_file_flush(&file);
    syncs_fail = false;
    ck_assert_int_eq(file.cause, EIO);
    event_file_free(&file);
    fclose(scratch);
}
END_TEST

RUN_TESTS(short_files_have_the_bytes_of_otf2s_writer,
          the_bytes_stay_equal_across_the_edges_of_chunks, the_installed_otf2_passes_the_trial,
          a_failed_write_keeps_its_cause, so_does_a_sync_that_fails_meanwhile)
