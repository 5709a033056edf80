#include "journal/read/reader.h"

struct rank_life journal_life(const char *folder, uint32_t rank)
{
    struct journal *journal = journal_peek(folder, rank, &(struct error){0});
    struct rank_life life = {.liveness = journal_is_alive(folder, rank) ? RANK_ALIVE : RANK_DEAD,
                             .exit_code = NO_EXIT_CODE};
    if (journal)
        life = journal->life;
    journal_close(journal);
    return life;
}

void journal_await_keepers(const char *folder)
{
    (void)folder;
}
