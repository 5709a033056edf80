/* The tracer sees only MPI calls, so it infers a visit from those that are made below the place.
 * One begins with a call below it that follows a call from elsewhere. Where no such call parts
 * two visits, the second begins when the first call of the first is made again by the same route:
 *
 *     Barrier   [ Irecv Wait Allreduce ]   [ Irecv Wait Allreduce ]   Bcast   [ Allreduce ]
 */
#include "record/step_path.h"

#include "base/hash.h"
#include "base/stack.h"
#include "record/paths.h"
#include "record/recorder.h"
#include "record/step_site.h"

/* What a path or one of its native frames has to do with the place. */
struct step_match {
    enum place_relation relation;
    /* A hash of the frames from the place inwards. Those in the place's own function count by
     * their lines, since the compiler may have copied them. */
    uint64_t route;
};

/* A native frame, and the frames that tail calls have left out between it and the next. */
struct frame_question {
    uint64_t site, inner_address;
};

struct path_question {
    const struct steps *steps;
    uint32_t path;
    struct step_match match;
};

static struct map by_path = MAP_OF(uint32_t, struct step_match);
static struct map by_frame = MAP_OF(struct frame_question, struct step_match);
static uint32_t init_path; /* the first of all */
static bool is_found;
static const struct code_object *found_in; /* NULL for Python */
static _Thread_local uint64_t first_call;  /* of the thread's present visit, or 0 */

static uint64_t link_address(uint64_t site)
{
    return object_numbered(site >> 32)->definition.link_address + (uint32_t)site;
}

static bool is_candidate(const struct steps *steps, struct path_node node)
{
    const struct code_object *object =
        node.kind == PATH_NATIVE ? object_numbered(node.address >> 32) : NULL;
    return object && (is_found ? object == found_in : steps_may_be_in(steps, object));
}

static struct frame_question question_about(struct path_node node, struct path_node inner)
{
    bool in_one_file = inner.address >> 32 == node.address >> 32;
    return (struct frame_question){node.address,
                                   in_one_file ? link_address(inner.address) : IN_OTHER_FILE};
}

/* The two lists are the frames of tail calls and the call's own. */
static struct step_match match_frames(const struct steps *steps, const struct frames lists[2],
                                      bool by_address)
{
    struct step_match match = {ELSEWHERE, 0};
    uint64_t route = 0;
    for (int i = 0; i < 2; i++)
        ARRAY_EACH (frame, &lists[i].list) {
            route = hash_mix(hash_text(route, frame->file), frame->line);
            if (steps_name_frame(steps, frame))
                match = (struct step_match){BELOW_PLACE, route};
        }
    return by_address && !match.relation ? (struct step_match){BELOW_PLACE, route} : match;
}

/* Each question costs a process, so it takes in all new frames of the object further out. */
static void resolve_callers(const struct steps *steps, struct path_node inner)
{
    const struct code_object *object = object_numbered(path_node_of(inner.caller).address >> 32);
    ARRAY(struct code_call) calls = {0};
    size_t first = by_frame.count;
    for (struct path_node node; inner.caller; inner = node) {
        node = path_node_of(inner.caller);
        if (node.kind != PATH_NATIVE || node.address >> 32 != object->id)
            continue;
        struct frame_question question = question_about(node, inner);
        bool is_new;
        map_at(&by_frame, &question, &is_new);
        for (int i = 0; is_new && i < 2; i++)
            *ARRAY_PUSH(&calls) =
                (struct code_call){link_address(node.address), i ? 0 : question.inner_address};
    }
    struct frames *found = allocate(calls.count, sizeof *found);
    struct names texts = {0};
    struct error error = {0};
    if (symbols_resolve_calls(&object->definition.file, calls.items, calls.count, found, &texts,
                              &error) == CODE_UNREADABLE)
        recorder_note(NOTE(NOTE_STEP_LINE_UNREADABLE, steps_setting(steps), error.text));
    for (size_t i = 0; i < calls.count; i += 2) {
        *(struct step_match *)map_value(&by_frame, first + i / 2) = match_frames(
            steps, found + i, steps_name_address(steps, object, calls.items[i].return_address));
        ARRAY_FREE(&found[i].list);
        ARRAY_FREE(&found[i + 1].list);
    }
    free(found);
    names_free(&texts);
    ARRAY_FREE(&calls);
}

/* `inner` has no caller if the node is the innermost. A native one is then is_step_site's. */
static struct step_match match_node(const struct steps *steps, struct path_node node,
                                    struct path_node inner)
{
    if (node.kind == PATH_LINE &&
        steps_name_frame(steps, &(struct frame){node.file, node.function, node.line, 0}))
        return (struct step_match){BELOW_PLACE, node.line};
    if (!inner.caller || !is_candidate(steps, node))
        return (struct step_match){ELSEWHERE, 0};
    if (steps->mark == STEPS_BY_ADDRESS)
        return (struct step_match){steps_name_address(steps, object_numbered(node.address >> 32),
                                                      link_address(node.address))
                                       ? BELOW_PLACE
                                       : ELSEWHERE,
                                   0};
    struct frame_question question = question_about(node, inner);
    if (!map_find(&by_frame, &question))
        resolve_callers(steps, inner);
    return *(struct step_match *)map_find(&by_frame, &question);
}

/* Such a frame is visited only once. It may be no call of the user's: gfortran gives some line of
 * the program to the `main` that it makes. */
static bool leads_to_init(uint32_t path)
{
    uint32_t frame = init_path;
    while (frame > path)
        frame = path_node_of(frame).caller;
    return frame == path;
}

/* In a recursion the outermost frame counts. */
static void match_path(void *context)
{
    struct path_question *question = context;
    struct guard guard = guard_begin();
    struct path_node inner = {0};
    uint64_t route = 0;
    for (uint32_t path = question->path; !leads_to_init(path); path = inner.caller) {
        struct path_node node = path_node_of(path);
        struct step_match match = match_node(question->steps, node, inner);
        if (match.relation) {
            question->match = (struct step_match){BELOW_PLACE, hash_mix(route, match.route)};
            found_in = object_numbered(node.address >> 32);
            is_found = true;
        } else if (node.kind == PATH_CUT && !question->match.relation) {
            question->match.relation = MAYBE_BELOW;
        }
        route = hash_mix(route, site_frame_key(path_site(path)));
        inner = node;
    }
    *(struct step_match *)map_at(&by_path, &question->path, NULL) = question->match;
    guard_end(&guard);
}

static struct step_match match_of(const struct steps *steps, uint32_t path)
{
    struct path_question question = {steps, path, {ELSEWHERE, 0}};
    if (!init_path)
        init_path = path;
    const struct step_match *match = map_find(&by_path, &path);
    if (!match)
        with_room_on_stack(match_path, &question);
    return match ? *match : question.match;
}

enum place_relation relation_of_path(const struct steps *steps, uint32_t path)
{
    return match_of(steps, path).relation;
}

bool begins_step_on_path(const struct steps *steps, unsigned function, uintptr_t return_address,
                         uint32_t path)
{
    struct step_match match = match_of(steps, path);
    /* One line of Python may make several calls, whose native frames are not on the path. */
    return begins_visit(&first_call, match.relation,
                        hash_mix(hash_mix(match.route, function), return_address));
}

bool steps_may_be_beside(uintptr_t return_address)
{
    return !is_found || (found_in && return_address - found_in->code_begin < found_in->code_bytes);
}
