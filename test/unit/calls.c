#include "base/array.h"
#include "calls/functions.h"
#include "calls/traits.h"
#include "unit.h"

static void expect(const char *name, enum function_class class, unsigned traits)
{
    struct function_traits found = traits_of_function(name);
    ck_assert_msg(found.class == class && found.traits == traits, "%s has class %d and traits %#x",
                  name, found.class, found.traits);
}

START_TEST(the_functions_of_one_row_keep_their_own_traits)
{
    expect("MPI_Send", CLASS_POINT_TO_POINT, 0);
    expect("MPI_Ssend", CLASS_POINT_TO_POINT, TRAIT_SYNCHRONOUS);
    expect("MPI_Bsend", CLASS_POINT_TO_POINT, TRAIT_BUFFERED | TRAIT_IMMEDIATE | TRAIT_POSTS);
    expect("MPI_Issend", CLASS_POINT_TO_POINT, TRAIT_SYNCHRONOUS | TRAIT_IMMEDIATE | TRAIT_POSTS);
    expect("MPI_Barrier", CLASS_COLLECTIVE, 0);
    expect("MPI_Ibarrier", CLASS_COLLECTIVE, TRAIT_IMMEDIATE | TRAIT_POSTS);
    expect("MPI_Comm_dup", CLASS_COLLECTIVE, TRAIT_CONSTRUCTS);
    expect("MPI_Comm_idup", CLASS_OTHER, TRAIT_POSTS);
}

START_TEST(a_row_overrides_the_class_of_its_group_and_adds_to_its_traits)
{
    expect("MPI_Testany", CLASS_COMPLETION, TRAIT_POLLS);
    expect("MPI_Iprobe", CLASS_POINT_TO_POINT, TRAIT_POLLS | TRAIT_PROBES);
    expect("MPI_Wait", CLASS_COMPLETION, 0);
}

START_TEST(a_name_that_begins_like_another_does_not_get_its_traits)
{
    expect("MPI_Init", CLASS_OTHER, TRAIT_INITIALIZES);
    expect("MPI_Initialized", CLASS_OTHER, 0);
    expect("MPI_Info_create", CLASS_OTHER, 0);
    expect("MPI_Finalize", CLASS_OTHER, TRAIT_FINALIZES);
    expect("MPI_Finalized", CLASS_OTHER, 0);
    expect("MPI_Test_cancelled", CLASS_OTHER, TRAIT_IMMEDIATE | TRAIT_TRIVIAL);
    expect("MPI_Ssend_init", CLASS_POINT_TO_POINT, TRAIT_IMMEDIATE);
    expect("MPI_Comm_set_name", CLASS_OTHER, 0);
    expect("MPI_Sen", CLASS_OTHER, 0);
}

START_TEST(functions_are_known_whether_or_not_they_are_wrapped)
{
    expect("MPI_Wtime", CLASS_OTHER, TRAIT_IMMEDIATE | TRAIT_TRIVIAL);
    expect("MPI_Allreduce_init", CLASS_COLLECTIVE, TRAIT_IMMEDIATE);
    expect("MPI_Isendrecv", CLASS_POINT_TO_POINT, TRAIT_IMMEDIATE | TRAIT_POSTS);
    expect("MPI_Request_get_status_any", CLASS_COMPLETION, TRAIT_POLLS);
}

START_TEST(every_spelling_of_a_name_is_known)
{
    const char *names[] = {"mpi_recv", "mpi_recv_",  "mpi_recv__",
                           "MPI_RECV", "MPI_Recv_c", "MPI_RECV_C_"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        expect(names[i], CLASS_POINT_TO_POINT, TRAIT_RECEIVES);
    expect("", CLASS_NOT_MPI, 0);
    expect("Recv", CLASS_NOT_MPI, 0);
    expect("MPI_", CLASS_OTHER, 0);
}

START_TEST(every_function_of_files_and_windows_has_their_class)
{
    for (unsigned id = 0; id < function_count; id++) {
        const char *name = function_table[id].name;
        if (strstr(name, "MPI_File_"))
            ck_assert_msg(traits_of_function(name).class == CLASS_FILE, "%s", name);
        if (strstr(name, "MPI_Win_"))
            ck_assert_msg(traits_of_function(name).class == CLASS_ONE_SIDED, "%s", name);
    }
}

RUN_TESTS(the_functions_of_one_row_keep_their_own_traits,
          a_row_overrides_the_class_of_its_group_and_adds_to_its_traits,
          a_name_that_begins_like_another_does_not_get_its_traits,
          functions_are_known_whether_or_not_they_are_wrapped, every_spelling_of_a_name_is_known,
          every_function_of_files_and_windows_has_their_class)
