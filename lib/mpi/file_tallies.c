#include "mpi/file_tallies.h"

#include "base/names.h"

enum { MAX_FILE_NAMES = 4096 };

/* The order's lock guards both. */
static struct names names;
static struct pending_transfers {
    uint64_t count;
    uint64_t uncharged_since_ticks;
} pending[MAX_FILE_NAMES + 1];

uint32_t file_number(const char *name)
{
    order_lock();
    uint32_t index = names_find(&names, name, strlen(name));
    if (index == NAMES_NONE && names.list.count < MAX_FILE_NAMES) {
        index = names_add_text(&names, name);
        journal_define(recorder.journal, define_next_file(name));
    }
    order_unlock();
    return index == NAMES_NONE ? 0 : index + 1;
}

/* While transfers are pending, each operation that ends gets the time since the last one did. So
 * ten that overlap in one second take one second. */
static uint64_t charge_pending(uint32_t file)
{
    uint64_t now = clock_ticks();
    int64_t ticks = ticks_between(pending[file].uncharged_since_ticks, now);
    pending[file].uncharged_since_ticks = now;
    return ticks > 0 ? ticks : 0;
}

static void put_tally(struct mpi_call *call, enum scope scope, uint32_t file,
                      enum file_operation operation, uint64_t bytes, uint64_t ticks)
{
    scope = scope == SCOPE_PROVISIONAL ? scope : SCOPE_PROFILE;
    struct slot tally = event_slot(SLOT_TALLY, scope, operation, file, 0, 0, 0);
    tally.a = tally_details(ROW_FILE, 0,
                            operation == FILE_OTHER ? PROFILE_NO_SIZE : profile_bin(bytes), false);
    tally.b = 1;
    call_add_slots(&call->recorded, tally, plain_slot(SLOT_FIGURES, scope, 0, bytes, ticks), 2);
}

void tally_file_call(struct mpi_call *call, uint32_t file, enum file_operation operation,
                     uint64_t bytes)
{
    if (!scope_of(call))
        return;
    order_lock();
    uint64_t ticks = pending[file].count ? charge_pending(file) : event_duration(&call->ended);
    order_unlock();
    put_tally(call, scope_of(call), file, operation, bytes, ticks);
}

void file_transfer_begins(const struct mpi_call *call, uint32_t file)
{
    order_lock();
    if (!pending[file].count++)
        pending[file].uncharged_since_ticks = event_begin(&call->ended);
    order_unlock();
}

void file_transfer_ends(struct mpi_call *call, enum scope scope, uint32_t file,
                        enum file_operation operation, uint64_t bytes)
{
    order_lock();
    uint64_t ticks = charge_pending(file);
    pending[file].count--;
    order_unlock();
    put_tally(call, scope, file, operation, bytes, ticks);
}
