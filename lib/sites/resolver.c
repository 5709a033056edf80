#include "sites/resolver.h"

#include "sites/own_code.h"
#include "sites/symbols.h"

#include <fnmatch.h>

#define NONE UINT32_MAX

struct file_lookup {
    struct code_file file;
    struct map frames; /* from a struct code_call to its struct frames */
    size_t answered;   /* how many of those are filled */
    enum code_state state;
    const char *cause;
    bool has_lines, is_on_path;
};

struct key_state {
    uint32_t caller, file; /* or NONE */
    uint32_t frame;        /* the innermost that it adds to the tree; NONE for KEY_CUT */
    uint32_t site;         /* NONE until asked for */
    bool is_placed, is_sample;
};

static struct site_key key_at(const struct resolver *resolver, uint32_t number)
{
    return site_key_decode(names_cursor(&resolver->keys, number));
}

uint32_t resolver_add(struct resolver *resolver, struct cursor key)
{
    if (!resolver->keys_by_name.key_size)
        resolver->keys_by_name = (struct map)MAP_OF(uint64_t, uint32_t);
    uint32_t number = names_add(&resolver->keys, key.next, key.left);
    *(uint32_t *)map_at(&resolver->keys_by_name, &(uint64_t){site_key_name(key)}, NULL) = number;
    return number;
}

static uint32_t number_file(struct resolver *resolver, const struct code_file *file)
{
    struct buffer encoded = {0};
    code_file_encode(file, &encoded);
    uint32_t index = names_add(&resolver->file_keys, encoded.bytes, encoded.size);
    if (index == resolver->files.count)
        *ARRAY_PUSH(&resolver->files) =
            (struct file_lookup){.file = *file, .frames = MAP_OF(struct code_call, struct frames)};
    buffer_free(&encoded);
    return index;
}

static struct code_call own_question(const struct site_key *key)
{
    uint64_t mark = key->is_sample ? SAMPLED_ADDRESS : key->is_call ? ENTERED_TRACER : 0;
    return (struct code_call){key->return_address | mark, 0};
}

/* What the caller's file is asked about tail calls on the way to a key. False if there is none. */
static bool tail_question(const struct resolver *resolver, const struct site_key *key,
                          const struct key_state *state, struct code_call *question)
{
    if (!key->is_of_path || state->file == NONE || state->caller == NONE)
        return false;
    uint32_t caller_file = resolver->states.items[state->caller].file;
    *question =
        (struct code_call){key_at(resolver, state->caller).return_address,
                           caller_file == state->file ? key->return_address : IN_OTHER_FILE};
    return caller_file != NONE;
}

static void gather_questions(struct resolver *resolver)
{
    size_t first = resolver->states.count, count = resolver->keys.list.count;
    for (size_t i = first; i < count; i++) {
        struct site_key key = key_at(resolver, i);
        const uint32_t *caller = map_find(&resolver->keys_by_name, &key.caller);
        uint32_t file = key.file.path ? number_file(resolver, &key.file) : NONE;
        *ARRAY_PUSH(&resolver->states) =
            (struct key_state){caller ? *caller : NONE, file, NONE, NONE, false, key.is_sample};
        resolver->has_paths |= key.is_of_path;
    }
    for (size_t i = first; i < count; i++) {
        const struct key_state *state = &resolver->states.items[i];
        struct site_key key = key_at(resolver, i);
        struct code_call question = own_question(&key);
        if (state->file != NONE)
            map_at(&resolver->files.items[state->file].frames, &question, NULL);
        if (tail_question(resolver, &key, state, &question))
            map_at(&resolver->files.items[resolver->states.items[state->caller].file].frames,
                   &question, NULL);
    }
}

static void ask_new_questions(struct resolver *resolver, struct file_lookup *lookup)
{
    size_t count = lookup->frames.count - lookup->answered;
    struct code_call *calls = allocate(count, sizeof *calls);
    struct frames *found = allocate(count, sizeof *found);
    for (size_t i = 0; i < count; i++)
        calls[i] = *(struct code_call *)map_key(&lookup->frames, lookup->answered + i);
    struct error error = {0};
    lookup->state =
        symbols_resolve_calls(&lookup->file, calls, count, found, &resolver->texts, &error);
    lookup->cause = names_keep(&resolver->texts, error.text);
    for (size_t i = 0; i < count; i++) {
        *(struct frames *)map_value(&lookup->frames, lookup->answered++) = found[i];
        ARRAY_EACH (frame, &found[i].list)
            lookup->has_lines |= frame->line != 0;
    }
    free(found);
    free(calls);
}

/* Puts the frame under link->caller, and makes it the caller of the next. */
static void append_frame(struct resolver *resolver, struct frame frame, uint32_t file,
                         struct path_link *link)
{
    frame.file = names_keep(&resolver->texts, frame.file);
    frame.function = names_keep(&resolver->texts, frame.function);
    link->object =
        names_keep(&resolver->texts, file == NONE ? "" : resolver->files.items[file].file.path);
    *link = (struct path_link){.caller = path_tree_add(&resolver->tree, frame, *link)};
    if (link->caller == resolver->file_of_frame.count)
        *ARRAY_PUSH(&resolver->file_of_frame) = file;
}

static void append_answer(struct resolver *resolver, uint32_t file, struct code_call question,
                          struct path_link *link)
{
    struct file_lookup *lookup = &resolver->files.items[file];
    if (lookup->answered < lookup->frames.count)
        ask_new_questions(resolver, lookup);
    const struct frames *frames = map_at(&lookup->frames, &question, NULL);
    for (size_t i = frames->list.count; i--;) {
        struct frame frame = frames->list.items[i];
        /* Without lines, the samples of one function belong together. */
        if (question.return_address & SAMPLED_ADDRESS && !frame.line)
            frame.file = basename(lookup->file.path);
        append_frame(resolver, frame, file, link);
    }
}

/* Its caller has been placed. */
static void place_key(struct resolver *resolver, uint32_t number)
{
    struct key_state *state = &resolver->states.items[number];
    const struct key_state *caller =
        state->caller == NONE ? NULL : &resolver->states.items[state->caller];
    struct site_key key = key_at(resolver, number);
    if (key.kind == KEY_CUT && !key.is_call)
        return;
    struct path_link link = {.caller = caller ? caller->frame : NO_CALLER};
    link.is_cut = key.kind == KEY_CUT || key.is_sample || (caller && caller->frame == NONE);
    struct code_call question;
    if (caller && tail_question(resolver, &key, state, &question))
        append_answer(resolver, caller->file, question, &link);
    if (state->file == NONE)
        append_frame(resolver, key.line, NONE, &link);
    else
        append_answer(resolver, state->file, own_question(&key), &link);
    state->frame = link.caller;
}

static void place_with_callers(struct resolver *resolver, uint32_t number)
{
    ARRAY(uint32_t) unplaced = {0};
    for (; number != NONE && !resolver->states.items[number].is_placed;
         number = resolver->states.items[number].caller) {
        resolver->states.items[number].is_placed = true;
        *ARRAY_PUSH(&unplaced) = number;
    }
    while (unplaced.count)
        place_key(resolver, unplaced.items[--unplaced.count]);
    ARRAY_FREE(&unplaced);
}

/* gfortran calls the program from a `main` of its own making, whose line means nothing. */
static bool is_generated_main(const struct path_tree *tree, uint32_t index)
{
    const struct frame *frame = &tree->frames.items[index];
    const struct path_link *link = &tree->links.list.items[index];
    const char *suffix = strrchr(frame->file, '.');
    return link->caller == NO_CALLER && !link->is_cut && frame->line && suffix &&
           strcmp(frame->function, "main") == 0 &&
           fnmatch(".f?(or|tn|pp|[0-9][0-9])", suffix, FNM_CASEFOLD | FNM_EXTMATCH) == 0;
}

static void leave_out_generated_mains(struct path_tree *tree)
{
    /* Callees first, since each that is unlinked becomes a root itself. */
    for (size_t i = tree->frames.count; i--;) {
        struct path_link *link = &tree->links.list.items[i];
        if (link->caller != NO_CALLER && is_generated_main(tree, link->caller))
            link->caller = NO_CALLER;
    }
}

uint32_t resolver_site(struct resolver *resolver, uint32_t number)
{
    struct site_key key = key_at(resolver, number);
    if (!key.is_call && !key.is_sample)
        return NO_CALLER;
    if (number < resolver->states.count && resolver->states.items[number].site != NONE)
        return resolver->states.items[number].site;
    gather_questions(resolver);
    place_with_callers(resolver, number);
    uint32_t site = resolver->states.items[number].frame;
    const struct path_link *links = resolver->tree.links.list.items;
    for (uint32_t level = 0; level < key.level && links[site].caller != NO_CALLER; level++)
        if (!key.is_of_path || !is_generated_main(&resolver->tree, links[site].caller))
            site = links[site].caller;
    if (key.is_sample ? !resolver->has_paths : !key.is_of_path) {
        struct path_link alone = {.caller = NO_CALLER, .is_cut = true};
        append_frame(resolver, resolver->tree.frames.items[site],
                     resolver->file_of_frame.items[site], &alone);
        site = alone.caller;
    }
    return resolver->states.items[number].site = site;
}

static void explain_missing_lines(struct resolver *resolver, const struct file_lookup *lookup,
                                  const struct names *own_objects)
{
    const char *path = lookup->file.path;
    resolver->lacks_files |= lookup->state != CODE_READ;
    if (lookup->state != CODE_READ)
        notes_add(&resolver->notes, lookup->state == CODE_CHANGED
                                        ? NOTE(NOTE_CODE_REBUILT, path)
                                        : NOTE(NOTE_CODE_UNREADABLE, path, lookup->cause));
    else if (names_find(own_objects, path, strlen(path)) != NAMES_NONE)
        notes_add(&resolver->notes, NOTE(NOTE_NO_DEBUG_INFORMATION, path));
}

void resolver_conclude(struct resolver *resolver)
{
    struct names own_objects = {0};
    mark_libraries(&resolver->tree, &own_objects);
    leave_out_generated_mains(&resolver->tree);
    const struct path_link *links = resolver->tree.links.list.items;
    bool *is_seen = allocate(resolver->tree.frames.count, sizeof *is_seen);
    ARRAY_EACH (state, &resolver->states)
        for (uint32_t at = state->is_sample ? NO_CALLER : state->site;
             at != NO_CALLER && !is_seen[at]; at = links[at].caller) {
            is_seen[at] = true;
            uint32_t file = resolver->file_of_frame.items[at];
            if (file != NONE)
                resolver->files.items[file].is_on_path = true;
        }
    ARRAY_EACH (lookup, &resolver->files)
        if (lookup->is_on_path && !lookup->has_lines)
            explain_missing_lines(resolver, lookup, &own_objects);
    names_free(&own_objects);
    free(is_seen);
}

void resolver_free(struct resolver *resolver)
{
    ARRAY_EACH (lookup, &resolver->files) {
        for (size_t i = 0; i < lookup->frames.count; i++)
            ARRAY_FREE(&((struct frames *)map_value(&lookup->frames, i))->list);
        map_free(&lookup->frames);
    }
    ARRAY_FREE(&resolver->files);
    ARRAY_FREE(&resolver->states);
    ARRAY_FREE(&resolver->file_of_frame);
    path_tree_free(&resolver->tree);
    map_free(&resolver->keys_by_name);
    names_free(&resolver->keys);
    names_free(&resolver->file_keys);
    names_free(&resolver->texts);
    notes_free(&resolver->notes);
}
