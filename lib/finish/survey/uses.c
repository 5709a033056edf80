/* The functions, sites, regions and communicators that a rank refers to. */
#include "finish/survey/surveyor.h"

static void use(struct survey *survey, enum entry_kind kind, uint64_t number, enum use how)
{
    *(uint8_t *)map_at(&survey->uses, &(uint64_t){use_key(kind, number)}, NULL) |= how;
}

/* Returns its collectives, or NULL if the journal does not define it. */
static rank_list *use_comm(struct surveyor *self, uint32_t id)
{
    if (id != self->recent_comm_id) {
        self->recent_comm_id = id;
        self->recent_collectives = comm_defined(&self->journal->definitions, id)
                                       ? map_at(&self->survey->comms, &id, NULL)
                                       : NULL;
    }
    return self->recent_collectives;
}

void uses_add_event(struct surveyor *self, const struct slot *slot)
{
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

void uses_add_part(struct surveyor *self, const struct slot *slot, bool is_whole)
{
    enum slot_kind kind = slot_kind(slot);
    /* Some readers refuse an archive with an inter-communicator, so making one is no use of it. */
    if (kind == SLOT_MEETING) {
        const struct comm_definition *comm =
            comm_defined(&self->journal->definitions, part_envelope(slot).comm);
        if (comm && comm->remote.count)
            return;
    }
    rank_list *collectives = use_comm(self, part_envelope(slot).comm);
    if (kind == SLOT_EPOCH)
        use_comm(self, part_envelope(slot).peer);
    else if ((kind_is(kind, KIND_COLLECTIVE) || kind == SLOT_COLLECTIVE_DONE) && is_whole &&
             collectives)
        rank_list_append(collectives, part_id(slot));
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
