/* libFuzzer's entry to the reader of mpi_profile text files. Link with lib/base,
 * lib/hpct/text_reader.c and -lm. The folders in test/scenarios/text_profiles are seeds. */
#include "base/buffer.h"
#include "hpct/text_reader.h"

#define NAME "the-file"
#define ROUTINES "MPI Routine #calls avg. bytes time(sec)\n-\n"
#define TOTALS ROUTINES "A 9 8.0 1.0\n-\ntotal communication time = 1\ntotal elapsed time = 2\n"
#define SIZES TOTALS "Message size distributions:\nA #calls\n"

static void try_text(const char *opening, const uint8_t *bytes, size_t size)
{
    struct buffer text = {0};
    buffer_append(&text, opening, strlen(opening));
    buffer_append(&text, bytes, size);
    buffer_append(&text, "", 1);
    struct text_names names = {0};
    struct text_profile profile;
    struct error error = {0};
    bool good = text_profile_parse(text.bytes, text.size - 1, NAME, &names, &profile, &error);
    if (good == (strncmp(error.text, NAME, strlen(NAME)) == 0))
        abort();
    ARRAY_EACH (row, &profile.rank.rows)
        if (row->function >= names.functions.list.count || row->bin >= PROFILE_BINS)
            abort();
    text_profile_free(&profile);
    names_free(&names.functions);
    names_free(&names.hosts);
    buffer_free(&text);
}

/* The openings lead into each of the file's sections. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const char *const openings[] = {"",       "Data for MPI rank ",
                                           ROUTINES, TOTALS,
                                           SIZES,    SIZES "-\ntaskid host comm(s) elapsed(s)\n"};
    for (size_t i = 0; i < COUNT_OF(openings); i++)
        try_text(openings[i], bytes, size);
    return 0;
}
