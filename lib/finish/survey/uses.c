/* The functions, sites, regions and communicators that a rank refers to. */
#include "finish/survey/surveyor.h"

static void use(struct survey *survey, enum entry_kind kind, uint64_t number, enum use how)
{
    *(uint8_t *)map_at(&survey->uses, &(uint64_t){use_key(kind, number)}, NULL) |= how;
}

void uses_turn_to_comm(struct surveyor *self, uint32_t id)
{
    self->recent_comm_id = id;
    self->recent_collectives = comm_defined(&self->journal->definitions, id)
                                   ? map_at(&self->survey->comms, &id, NULL)
                                   : NULL;
}

bool uses_is_inter_comm(const struct surveyor *self, uint32_t id)
{
    const struct comm_definition *comm = comm_defined(&self->journal->definitions, id);
    return comm && comm->remote.count;
}

void uses_add_event(struct surveyor *self, struct slot event)
{
    const struct slot *slot = &event;
    enum slot_kind kind = slot_kind(slot);
    if (kind_is(kind, KIND_CALL)) {
        use(self->survey, ENTRY_FUNCTION, event_function(slot), USE_TRACE);
        *recent_call(self, slot) = slot->head;
    } else {
        use(self->survey, kind == SLOT_MARKER ? ENTRY_MARKER : ENTRY_REGION, event_region(slot),
            USE_TRACE);
    }
    use(self->survey, ENTRY_SITE, event_site(slot), USE_TRACE);
    self->survey->has_events = true;
}

static void use_row(struct survey *survey, struct profile_row row, uint64_t site, bool provisional)
{
    enum use how = provisional ? USE_PROVISIONAL : USE_PROFILE;
    if (row.kind > ROW_MARKER && row.kind != ROW_OPEN_AT_END)
        return;
    use(survey, ENTRY_SITE, site, how);
    if (row.kind == ROW_CALL)
        use(survey, ENTRY_FUNCTION, row.function, how);
    if (row.region)
        use(survey, ENTRY_REGION, row.region, how);
}

void uses_end(struct survey *survey)
{
    for (size_t i = 0; i < survey->comms.count; i++)
        rank_list_tidy(map_value(&survey->comms, i));
    for (size_t i = 0; i < survey->tallies.map.count; i++) {
        uint64_t site;
        bool provisional;
        struct profile_row row = tally_row(&survey->tallies, i, &site, &provisional);
        use_row(survey, row, site, provisional);
    }
    ARRAY_EACH (call, &survey->unfinished_calls.list)
        use_row(survey, unfinished_row(call), event_site(call),
                slot_scope(call) == SCOPE_PROVISIONAL);
}
