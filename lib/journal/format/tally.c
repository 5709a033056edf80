#include "journal/format/tally.h"

#include "base/hash.h"
#include "base/hints.h"

/* As the map lays it out. */
struct tally_entry {
    struct tally_key key;
    struct tally tally;
};

/* A loop makes much the same call again and again: its times change, and perhaps its tag and size.
 */
struct repeat {
    uint64_t head;
    struct slot details; /* all else that decides where it is added */
    uint64_t byte_mask;  /* 0 if the call has no size, whatever its part says */
    struct tally *of_call;
    struct tally *other; /* a send's peer, or where a receive was before it had a size */
};

enum { REPEAT_BITS = 8, REPEATS = 1 << REPEAT_BITS, LEAST_SLOTS_FOR_REPEATS = 2 * REPEATS };

static struct tally_entry *find_entry(struct tallies *tallies, struct tally_key key)
{
    size_t buckets_before = tallies->map.bucket_count;
    char *tally = map_at(&tallies->map, &key, NULL);
    if (tallies->map.bucket_count != buckets_before) {
        memset(tallies->recent, 0, sizeof tallies->recent);
        if (tallies->repeats)
            memset(tallies->repeats, 0, REPEATS * sizeof *tallies->repeats);
    }
    return (struct tally_entry *)(tally - offsetof(struct tally_entry, tally));
}

static bool has_key(const struct tally_entry *entry, struct tally_key key)
{
    return entry && entry->key.head == key.head && entry->key.details == key.details;
}

/* Two keys that take turns may have the same place, so each place has room for two. */
ALWAYS_INLINE struct tally *tally_at(struct tallies *tallies, uint64_t head, uint64_t details)
{
    struct tally_key key = {head, details};
    struct tally_entry **recent = tallies->recent[(head ^ details << 30) * HASH_MULTIPLIER >> 57];
    if (LIKELY(has_key(recent[0], key)))
        return &recent[0]->tally;
    if (has_key(recent[1], key))
        return &recent[1]->tally;
    struct tally_entry *entry = find_entry(tallies, key);
    recent[1] = recent[0];
    recent[0] = entry;
    return &entry->tally;
}

ALWAYS_INLINE struct tally *add_to(struct tally *tally, struct tally figures)
{
    tally->calls += figures.calls;
    tally->bytes += figures.bytes;
    tally->ticks += figures.ticks;
    extremes_add(&tally->extremes, figures.extremes);
    return tally;
}

ALWAYS_INLINE struct tally *add(struct tallies *tallies, const struct slot *slot, uint64_t details,
                                struct tally figures)
{
    enum scope scope = slot_scope(slot) == SCOPE_PROVISIONAL ? SCOPE_PROVISIONAL : SCOPE_PROFILE;
    return add_to(tally_at(tallies, slot_as(*slot, SLOT_TALLY, scope).head, details), figures);
}

static struct tally one_call(const struct slot *call, uint64_t bytes)
{
    return (struct tally){1, bytes, event_duration(call), extremes_of(event_duration(call))};
}

static struct extremes extremes_in_sum(uint64_t calls, uint64_t ticks)
{
    return calls == 1 && ticks ? extremes_of(ticks) : UNKNOWN_EXTREMES;
}

static void add_tally(struct tallies *tallies, const struct slot *slot, const struct slot *end)
{
    const struct slot *figures = slot_companion(slot, end, SLOT_FIGURES);
    if (!figures)
        return;
    const struct slot *extremes = slot_companion(figures, end, SLOT_EXTREMES);
    add(tallies, slot, slot->a,
        (struct tally){slot->b, figures->a, figures->b,
                       extremes ? (struct extremes){extremes->a, extremes->b}
                                : extremes_in_sum(slot->b, figures->b)});
}

static uint64_t call_details(const struct slot *slot, unsigned bin, bool throttled)
{
    return tally_details(ROW_CALL, event_region(slot), bin, throttled);
}

/* Whether the call's first part is one that may give it a size. */
ALWAYS_INLINE bool has_sized_part(const struct slot *call, const struct slot *end)
{
    return call + 1 < end && slot_is(call + 1, KIND_SIZED) &&
           slot_scope(call + 1) == slot_scope(call);
}

static bool gives_size(const struct slot *part)
{
    int tag = part_envelope(part).tag;
    return slot_is(part, KIND_COLLECTIVE) ? tag != OP_BARRIER && tag < OP_CREATE : tag >= TAG_ANY;
}

ALWAYS_INLINE struct repeat add_call(struct tallies *tallies, const struct slot *call,
                                     const struct slot *end, bool throttled)
{
    bool sized = has_sized_part(call, end) && gives_size(call + 1);
    uint64_t bytes = sized ? part_bytes(call + 1) : 0;
    uint64_t details = call_details(call, sized ? profile_bin(bytes) : PROFILE_NO_SIZE, throttled);
    return (struct repeat){.byte_mask = sized ? UINT64_MAX : 0,
                           .of_call = add(tallies, call, details, one_call(call, bytes))};
}

/* Returns the peer's tally, or NULL. */
ALWAYS_INLINE struct tally *add_message(struct tallies *tallies, const struct slot *send)
{
    struct envelope envelope = part_envelope(send);
    if (envelope.peer < 0 || envelope.tag < 0)
        return NULL;
    bool cancelled = slot_kind(send) == SLOT_SEND_CANCELLED;
    struct slot peer = event_slot(SLOT_TALLY, slot_scope(send), 0, envelope.peer, 0, 0, 0);
    return add(tallies, &peer, tally_details(ROW_PEER, 0, 0, false),
               (struct tally){.calls = cancelled ? -1 : 1,
                              .bytes = cancelled ? -part_bytes(send) : part_bytes(send)});
}

static struct tally call_taken_back(const struct slot *call)
{
    return (struct tally){.calls = -1, .ticks = -event_duration(call)};
}

ALWAYS_INLINE struct repeat add_received(struct tallies *tallies, const struct slot *slot)
{
    uint64_t bytes = event_begin(slot);
    struct repeat added = {0};
    added.other =
        add(tallies, slot, call_details(slot, PROFILE_NO_SIZE, false), call_taken_back(slot));
    added.of_call =
        add(tallies, slot, call_details(slot, profile_bin(bytes), false), one_call(slot, bytes));
    return added;
}

static bool slot_is_only_profiled(const struct slot *slot)
{
    return slot_scope(slot) == SCOPE_PROFILE || slot_scope(slot) == SCOPE_PROVISIONAL;
}

static __attribute__((noinline)) void add_slot(struct tallies *tallies, const struct slot *slot,
                                               const struct slot *end)
{
    const struct slot *figures;
    enum slot_kind kind = slot_kind(slot);
    if (LIKELY(kind == SLOT_CALL || kind == SLOT_CALL_LEAVE)) {
        add_call(tallies, slot, end, false);
    } else if (kind == SLOT_SEND || kind == SLOT_ISEND || kind == SLOT_SEND_CANCELLED) {
        add_message(tallies, slot);
    } else if (kind >= SLOT_FIGURES) {
        return;
    } else if (kind == SLOT_RECEIVED) {
        add_received(tallies, slot);
    } else if (kind == SLOT_CALL_THROTTLED) {
        add_call(tallies, slot, end, true);
    } else if (kind == SLOT_POLLS && (figures = slot_companion(slot, end, SLOT_FIGURES))) {
        add(tallies, slot, call_details(slot, PROFILE_NO_SIZE, false),
            (struct tally){figures->a, 0, figures->b, extremes_in_sum(figures->a, figures->b)});
    } else if (kind == SLOT_STARTED) {
        add(tallies, slot, call_details(slot, PROFILE_NO_SIZE, false),
            (struct tally){.bytes = event_begin(slot)});
    } else if (kind == SLOT_TALLY) {
        add_tally(tallies, slot, end);
    }
}

/* Adds a CALL with the send that follows it, or a RECEIVED, and remembers where they went. */
static __attribute__((noinline)) void add_first(struct tallies *tallies, const struct slot *slot,
                                                const struct slot *end, struct repeat *repeat,
                                                uint64_t head, uint64_t a, uint64_t b)
{
    size_t buckets_before = tallies->map.bucket_count;
    struct repeat added = slot_kind(slot) == SLOT_CALL ? add_call(tallies, slot, end, false)
                                                       : add_received(tallies, slot);
    added.head = slot->head;
    added.details = (struct slot){head, a, b};
    if (slot_is(&added.details, KIND_SEND))
        added.other = add_message(tallies, slot + 1);
    if (tallies->map.bucket_count == buckets_before)
        *repeat = added;
}

/* NULL if it was not known, and has been added the long way. */
ALWAYS_INLINE const struct repeat *repeat_of(struct tallies *tallies, const struct slot *slot,
                                             const struct slot *end, struct slot details)
{
    details.head |= (uint64_t)event_region(slot) << 24;
    struct repeat *repeat =
        &tallies->repeats[(slot->head + details.a + 3 * details.b) * HASH_MULTIPLIER >>
                          (64 - REPEAT_BITS)];
    if (LIKELY(repeat->head == slot->head) && LIKELY(repeat->details.head == details.head) &&
        LIKELY(repeat->details.a == details.a) && LIKELY(repeat->details.b == details.b))
        return repeat;
    add_first(tallies, slot, end, repeat, details.head, details.a, details.b);
    return NULL;
}

/* A size matters only by its bin. Tags from OP_CREATE up are all alike, even as operations. */
ALWAYS_INLINE struct slot details_of_part(const struct slot *part)
{
    int32_t tag = part_envelope(part).tag;
    LOWER(tag, OP_CREATE);
    return (struct slot){slot_kind(part), part->a,
                         (uint32_t)tag | (uint64_t)profile_bin(part_bytes(part)) << 32};
}

/* Returns the next slot that is still to be added. */
ALWAYS_INLINE const struct slot *add_repeated(struct tallies *tallies, const struct slot *slot,
                                              const struct slot *end)
{
    const struct slot *part = slot + 1;
    const struct repeat *repeat;
    enum slot_kind kind = slot_kind(slot);
    if (kind == SLOT_CALL) {
        bool has_part = has_sized_part(slot, end);
        uint64_t bytes = has_part ? part_bytes(part) : 0;
        if ((repeat = repeat_of(tallies, slot, end,
                                has_part ? details_of_part(part) : (struct slot){0}))) {
            add_to(repeat->of_call, one_call(slot, bytes & repeat->byte_mask));
            if (repeat->other)
                add_to(repeat->other, (struct tally){.calls = 1, .bytes = bytes});
        }
        return part + has_part;
    }
    if (kind == SLOT_RECEIVED) {
        uint64_t bytes = event_begin(slot);
        if ((repeat = repeat_of(tallies, slot, end, (struct slot){.a = profile_bin(bytes)}))) {
            add_to(repeat->other, call_taken_back(slot));
            add_to(repeat->of_call, one_call(slot, bytes));
        }
    } else if (kind != SLOT_IRECV && kind != SLOT_SEND_DONE && kind != SLOT_RECV_DONE) {
        add_slot(tallies, slot, end);
    }
    return part;
}

ALWAYS_INLINE const struct slot *fold(struct tallies *tallies, const struct slot *slot,
                                      const struct slot *end, bool only_untraced)
{
    if (!tallies->repeats && end - slot >= LEAST_SLOTS_FOR_REPEATS)
        tallies->repeats = try_allocate(REPEATS, sizeof *tallies->repeats);
    bool has_repeats = tallies->repeats;
    while (slot < end && (!only_untraced || slot_is_only_profiled(slot))) {
        if (UNLIKELY(slot_scope(slot) == SCOPE_NONE))
            slot++;
        else if (LIKELY(has_repeats))
            slot = add_repeated(tallies, slot, end);
        else
            add_slot(tallies, slot++, end);
    }
    return slot;
}

void tallies_fold(struct tallies *tallies, const struct slot *slots, const struct slot *end)
{
    fold(tallies, slots, end, false);
}

const struct slot *tallies_fold_untraced(struct tallies *tallies, const struct slot *slot,
                                         const struct slot *end)
{
    return fold(tallies, slot, end, true);
}

void tallies_rest(struct tallies *tallies)
{
    free(tallies->repeats);
    tallies->repeats = NULL;
}

struct profile_row tally_row(const struct tallies *tallies, size_t number, uint64_t *site,
                             bool *provisional)
{
    const struct tally_key *key = map_key(&tallies->map, number);
    const struct tally *tally = map_value(&tallies->map, number);
    struct slot slot = {.head = key->head};
    *site = event_site(&slot);
    *provisional = slot_scope(&slot) == SCOPE_PROVISIONAL;
    return (struct profile_row){.function = event_function(&slot),
                                .region = key->details & 0xffff,
                                .bin = key->details >> 16 & (PROFILE_BINS - 1),
                                .kind = tally_row_kind(key->details),
                                .throttled = key->details >> 32 & 1,
                                .calls = tally->calls,
                                .bytes = tally->bytes,
                                .ns = tally->ticks,
                                .extremes = tally->extremes};
}

void tallies_encode(const struct tallies *tallies, struct slots *encoded)
{
    for (size_t i = 0; i < tallies->map.count; i++) {
        const struct tally_key *key = map_key(&tallies->map, i);
        const struct tally *tally = map_value(&tallies->map, i);
        slots_add(encoded, (struct slot){key->head, key->details, tally->calls});
        slots_add(encoded, plain_slot(SLOT_FIGURES, SCOPE_PROFILE, 0, tally->bytes, tally->ticks));
        slots_add(encoded, extremes_slot(SCOPE_PROFILE, tally->extremes));
    }
}

void tallies_free(struct tallies *tallies)
{
    tallies_rest(tallies);
    map_free(&tallies->map);
    memset(tallies->recent, 0, sizeof tallies->recent);
}
