#include "base/draft.h"
#include "hpct/text_files.h"
#include "profile/reader.h"

#include <inttypes.h>

static int by_rank(const void *a, const void *b)
{
    return ORDER(((const struct profile_peer *)a)->rank, ((const struct profile_peer *)b)->rank);
}

static void print_peers(struct draft *file, const struct profile_rank *rank)
{
    ARRAY(struct profile_peer) peers = {0};
    ARRAY_EACH (peer, &rank->peers)
        *ARRAY_PUSH(&peers) = *peer;
    ARRAY_SORT(&peers, by_rank);
    ARRAY_EACH (peer, &peers) {
        if (peer + 1 < peers.items + peers.count && peer[1].rank == peer->rank) {
            peer[1].messages += peer->messages;
            peer[1].bytes += peer->bytes;
        } else {
            draft_print(file, "%" PRIu32 ",%" PRIu32 ",%" PRIu64 ",%" PRIu64 "\n", rank->rank,
                        peer->rank, peer->messages, peer->bytes);
        }
    }
    ARRAY_FREE(&peers);
}

bool profile_write_send_matrix(const char *folder, struct error *error)
{
    struct profile_reader *reader = profile_open_in(folder, error);
    if (!reader)
        return false;
    char *path = format_text("%s/" SEND_MATRIX_FILE, folder);
    struct draft file;
    draft_begin(&file, path);
    free(path);
    draft_print(&file, "from,to,messages,bytes\n");
    for (uint32_t i = 0; i < profile_job(reader)->rank_count && !failed(&file.error); i++) {
        const struct profile_rank *rank = profile_read_rank(reader, i, &file.error);
        if (rank)
            print_peers(&file, rank);
    }
    profile_release(reader);
    return draft_finish(&file, error);
}
