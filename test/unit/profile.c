#include "base/files.h"
#include "hpct/text_files.h"
#include "profile/reader.h"
#include "profile/writer.h"
#include "run/folder.h"
#include "unit.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#define RULE "-----------------------------------------------------------------\n"
#define MS UINT64_C(1000000)
enum { RANKS = 6, ABSENT_RANK = 4, SEND = 0, BARRIER = 1 };

static char folder[] = "/tmp/mpitrace-profile-XXXXXX";

static void remove_folder(void)
{
    remove_tree(folder);
}

static void enter_scratch_folder(void)
{
    ck_assert(mkdtemp(folder) && chdir(folder) == 0 && atexit(remove_folder) == 0);
}

static void append_rank(struct profile_writer *writer, uint32_t number)
{
    struct profile_row rows[] = {
        {.function = SEND, .bin = profile_bin(8), .calls = 3, .bytes = 24, .ns = 10 * MS},
        {.function = SEND, .site = 2, .bin = profile_bin(1000), .calls = 1, .bytes = 1000},
        {.function = SEND, .bytes = 16},
        {.function = BARRIER, .site = 1, .calls = 2, .ns = 100 * MS * (RANKS - number)},
        {.kind = ROW_REGION, .region = 1, .calls = 7, .ns = 900 * MS},
    };
    struct profile_peer peers[] = {{5, 1, 1000}, {1, 2, 16}, {5, 1, 8}};
    struct profile_rank rank = {.rank = number,
                                .host = "node",
                                .elapsed_ns = 1000 * MS,
                                .mpi_ns = 100 * MS * (RANKS - number) + 10 * MS,
                                .dropped_calls = UINT64_MAX,
                                .rows = {rows, COUNT_OF(rows), 0},
                                .peers = {peers, number == 2 ? COUNT_OF(peers) : 0, 0}};
    struct buffer encoded = {0};
    profile_encode_rank(&rank, &encoded);
    profile_append(writer, encoded.bytes, encoded.size);
    buffer_free(&encoded);
}

static bool write_profile(struct error *error)
{
    const char *functions[] = {"MPI_Send", "MPI_Barrier"}, *regions[] = {"", "solve"};
    struct frame sites[] = {
        {"/src/a.c", "main", 7, 0}, {"b\n.c", "f", 9, 0}, {"/src/a.c", "main", 7, 0}};
    struct profile_job job = {.program = "app",
                              .rank_count = RANKS,
                              .functions = {functions, COUNT_OF(functions), 0},
                              .regions = {regions, COUNT_OF(regions), 0},
                              .sites = {sites, COUNT_OF(sites), 0}};
    struct profile_writer *writer = profile_create(PROFILE_FILE, error);
    ck_assert_ptr_nonnull(writer);
    for (uint32_t rank = RANKS; rank--;)
        if (rank != ABSENT_RANK)
            append_rank(writer, rank);
    return profile_close(writer, &job, error);
}

static void start_with_profile(void)
{
    enter_scratch_folder();
    ck_assert(write_profile(&(struct error){0}));
}

static void assert_file_holds(const char *path, const char *text)
{
    struct buffer contents = {0};
    ck_assert(read_file(path, &contents));
    buffer_append(&contents, "", 1);
    ck_assert_str_eq(contents.bytes, text);
    buffer_free(&contents);
}

static bool reads_whole(struct error *error)
{
    struct profile_reader *reader = profile_open(PROFILE_FILE, error);
    bool whole = reader;
    for (uint32_t rank = 0; whole && rank < profile_job(reader)->rank_count; rank++)
        whole = profile_read_rank(reader, rank, error);
    profile_release(reader);
    return whole;
}

START_TEST(ranks_written_in_any_order_are_read_by_number)
{
    start_with_profile();
    struct error error = {0};
    struct profile_reader *reader = profile_open(PROFILE_FILE, &error);
    ck_assert_str_eq(profile_job(reader)->regions.items[1], "solve");
    const struct profile_rank *rank = profile_read_rank(reader, 1, &error);
    ck_assert_uint_eq(rank->mpi_ns, 510 * MS);
    ck_assert_uint_eq(rank->dropped_calls, UINT64_MAX);
    ck_assert_uint_eq(rank->rows.items[1].site, 0);
    ck_assert_uint_eq(profile_read_rank(reader, ABSENT_RANK, &error)->ending, ENDING_ABSENT);
    profile_release(reader);
}

START_TEST(every_cut_and_every_changed_byte_is_refused_by_name)
{
    start_with_profile();
    struct buffer file = {0};
    ck_assert(read_file(PROFILE_FILE, &file) && reads_whole(&(struct error){0}));
    for (size_t at = 0; at < file.size; at++) {
        struct error cut = {0}, changed = {0};
        ck_assert(replace_file(PROFILE_FILE, file.bytes, at) && !reads_whole(&cut));
        ck_assert_ptr_nonnull(strstr(cut.text, PROFILE_FILE " is cut short"));
        file.bytes[at] ^= 1;
        ck_assert(replace_file(PROFILE_FILE, file.bytes, file.size) && !reads_whole(&changed));
        ck_assert_ptr_nonnull(strstr(changed.text, PROFILE_FILE));
        file.bytes[at] ^= 1;
    }
    buffer_free(&file);
}

START_TEST(a_full_disk_leaves_no_file)
{
    start_with_profile();
    signal(SIGXFSZ, SIG_IGN);
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    struct error text_error = {0}, error = {0};
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){300, limit.rlim_max});
    bool wrote_texts = profile_write_texts(".", NULL, NULL, &text_error);
    unlink(PROFILE_FILE);
    bool wrote_profile = write_profile(&error);
    setrlimit(RLIMIT_FSIZE, &limit);
    ck_assert(!wrote_texts && !wrote_profile);
    ck_assert_str_eq(text_error.text, "cannot write ./mpi_profile.0: File too large");
    ck_assert_str_eq(error.text, "cannot write " PROFILE_FILE ": File too large");
    ck_assert_int_eq(rmdir(folder), 0);
}

static bool is_rank_3(uint32_t rank, void *context)
{
    (void)context;
    return rank == 3;
}

START_TEST(texts_are_written_for_notable_and_wanted_ranks)
{
    start_with_profile();
    ck_assert(profile_write_texts(".", is_rank_3, NULL, &(struct error){0}));
    ck_assert(!access("mpi_profile.0", F_OK) && !access("mpi_profile.2", F_OK));
    ck_assert(!access("mpi_profile.3", F_OK) && !access("mpi_profile.5", F_OK));
    ck_assert(access("mpi_profile.1", F_OK) && access("mpi_profile.4", F_OK));
}

START_TEST(rank_0s_text_has_the_layout_of_hpct_and_all_tasks)
{
    start_with_profile();
    ck_assert(profile_write_texts(".", NULL, NULL, &(struct error){0}));
    /* clang-format off */
    assert_file_holds("mpi_profile.0",
        "Data for MPI rank 0 of 6: (the calls of all tasks are further down)\n"
        RULE
        "MPI Routine                  #calls     avg. bytes      time(sec)\n"
        RULE
        "MPI_Barrier                       2            0.0          0.600\n"
        "MPI_Send                          4          260.0          0.010\n"
        RULE
        "total communication time = 0.610 seconds.\n"
        "total elapsed time       = 1.000 seconds.\n\n"
        RULE
        "Message size distributions:\n\n"
        "MPI_Send                  #calls    avg. bytes      time(sec)\n"
        "                               3           8.0          0.010\n"
        "                               1        1000.0          0.000\n\n"
        RULE
        "Calls of all tasks:\n\n"
        "     routine                       calls    bytes/call        seconds   tasks\n"
        "all  MPI_Barrier                      10           0.0       1.900000       5\n"
        "all  MPI_Send                         20         260.0       0.050000       5\n\n"
        "Top call sites of all tasks:\n\n"
        "     routine                       calls    bytes/call        seconds   tasks  call site\n"
        "site MPI_Barrier                      10           0.0       1.900000       5  b\\x0a.c:9 in f\n"
        "site MPI_Send                         20         260.0       0.050000       5  /src/a.c:7 in main\n\n"
        RULE
        "\nCommunication summary for all tasks:\n\n"
        "  minimum communication time = 0.110 sec for task 5\n"
        "  median  communication time = 0.410 sec for task 2\n"
        "  maximum communication time = 0.610 sec for task 0\n\n"
        "taskid  host                   elapsed(sec)   total_comm(sec)\n"
        "     0  node                          1.000             0.610\n"
        "     1  node                          1.000             0.510\n"
        "     2  node                          1.000             0.410\n"
        "     3  node                          1.000             0.310\n"
        "     5  node                          1.000             0.110\n\n"
        "MPI tasks sorted by communication time:\n"
        "taskid  host                   elapsed(sec)   total_comm(sec)\n"
        "     5  node                          1.000             0.110\n"
        "     3  node                          1.000             0.310\n"
        "     2  node                          1.000             0.410\n"
        "     1  node                          1.000             0.510\n"
        "     0  node                          1.000             0.610\n");
    /* clang-format on */
}

START_TEST(the_send_matrix_has_a_line_for_each_pair)
{
    start_with_profile();
    ck_assert(profile_write_send_matrix(".", &(struct error){0}));
    assert_file_holds(SEND_MATRIX_FILE, "from,to,messages,bytes\n2,1,2,16\n2,5,2,1008\n");
}

START_TEST(bins_double_and_the_last_takes_the_rest)
{
    ck_assert(profile_bin(0) == 1 && profile_bin(1) == 2);
    ck_assert(profile_bin(1023) == 11 && profile_bin(1024) == 12);
    ck_assert_uint_eq(profile_bin(UINT64_MAX), PROFILE_BINS - 1);
}

RUN_TESTS(ranks_written_in_any_order_are_read_by_number,
          every_cut_and_every_changed_byte_is_refused_by_name, a_full_disk_leaves_no_file,
          texts_are_written_for_notable_and_wanted_ranks,
          rank_0s_text_has_the_layout_of_hpct_and_all_tasks,
          the_send_matrix_has_a_line_for_each_pair, bins_double_and_the_last_takes_the_rest)
