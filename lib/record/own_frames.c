#include "record/own_frames.h"

#include "record/objects.h"
#include "record/stacks.h"
#include "record/thread.h"

#include <gnu/libc-version.h>
#include <sys/auxv.h>

static int may_hold_heap(struct dl_phdr_info *image, size_t size, void *address)
{
    (void)size;
    return image_code_at(image, *(uintptr_t *)address) &&
           (image_code_at(image, (uintptr_t)malloc) ||
            image_code_at(image, (uintptr_t)gnu_get_libc_version) || image_has_tracer(image));
}

/* Older C libraries give the program's entry no table. */
static bool is_in_programs_entry(uintptr_t return_address)
{
    enum { ENTRY_BYTES = 64 };
    return return_address - getauxval(AT_ENTRY) < ENTRY_BYTES;
}

void frames_collect(struct stack_frames *frames, struct walk *walk)
{
    frames->count = 0;
    frames->in_handler = frames->may_be_in_malloc = false;
    while ((frames->ending = walk_to_caller(walk)) == WALK_GOES_ON &&
           frames->count < MAX_STACK_FRAMES) {
        frames->list[frames->count++] = (struct stack_frame){
            walk->return_address, walk->stack_pointer, walk->word_count, walk->is_glue};
        if (walk->was_interrupted) {
            frames->in_handler = true;
            frames->may_be_in_malloc |= dl_iterate_phdr(may_hold_heap, &walk->return_address);
        }
    }
    if (frames->ending == WALK_CUT && frames->count &&
        is_in_programs_entry(frames->list[frames->count - 1].return_address)) {
        frames->count--;
        frames->ending = WALK_WHOLE;
    }
}

/* The call's own frame, or the caller of another tool's wrapper. The count, if it was not reached.
 */
static size_t first_frame(const struct stack_frames *frames, unsigned function,
                          uintptr_t return_address)
{
    size_t first = 0;
    while (first < frames->count && frames->list[first].return_address != return_address)
        first++;
    if (function == NOT_AN_MPI_FUNCTION)
        return first;
    struct code_span wrapper = wrapper_beside(function, return_address);
    for (size_t i = first; i + 1 < frames->count && i < first + MAX_WRAPPER_FRAMES; i++)
        if (frames->list[i].return_address - wrapper.begin < wrapper.size_bytes)
            return i + 1;
    return first;
}

/* With the static library, a wrapper is known only by where its call in progress returns to. */
static bool is_tracers(const struct stack_frames *frames, size_t index,
                       const struct code_object *object)
{
    if (object->is_tracer || !object->has_tracer || index + 1 == frames->count)
        return object->is_tracer;
    uintptr_t returns_to = frames->list[index + 1].return_address;
    ARRAY_EACH (outer, &self.details->outer_calls)
        if (outer->return_address == returns_to)
            return true;
    return self.frame && self.return_address == returns_to;
}

/* How far the choice has come. */
struct frame_choice {
    size_t before_mpi;      /* frames kept before MPI's and its helpers' began; 0 outside them */
    size_t before_start_up; /* frames kept up to the last one outside the C library */
};

/* A callback lies inside frames of MPI and of libraries that it uses, up to the tracer's wrapper.
 */
static void consider(struct stack_frames *frames, size_t index, const struct code_object *object,
                     struct frame_choice *choice)
{
    struct own_frames *own = &frames->own;
    if (object->is_mpi && !choice->before_mpi)
        choice->before_mpi = own->count;
    if (is_tracers(frames, index, object)) {
        if (choice->before_mpi)
            choice->before_start_up = own->count = choice->before_mpi;
        choice->before_mpi = 0;
    } else if (!object->is_mpi_core && !frames->list[index].is_glue) {
        own->stack_pointers[own->count] = frames->list[index].stack_pointer;
        own->sites[own->count++] = site_in(object, frames->list[index].return_address);
        if (!object->is_libc)
            choice->before_start_up = own->count;
    }
}

const struct own_frames *frames_choose(struct stack_frames *frames, unsigned function,
                                       uintptr_t return_address, size_t depth)
{
    size_t index = first_frame(frames, function, return_address);
    if (index < frames->count)
        return_address = frames->list[index].return_address;
    const struct code_object *object = object_at(return_address);
    struct own_frames *own = &frames->own;
    own->sites[0] = object ? site_in(object, return_address) : OBJECT_UNKNOWN;
    own->stack_pointers[0] = index < frames->count ? frames->list[index].stack_pointer : 0;
    own->count = 1;
    own->deciding_words = SIZE_MAX;
    own->is_cut = frames->ending != WALK_WHOLE || index == frames->count;
    own->is_too_deep = frames->ending == WALK_GOES_ON;
    own->has_plugin = !object || !object->permanent;
    own->is_provisional = false;
    struct frame_choice choice = {object && object->is_mpi, 1};
    for (index++; index < frames->count; index++) {
        uintptr_t address = frames->list[index].return_address;
        object = frames->may_be_in_malloc ? object_known_at(address) : object_at(address);
        if (!object && frames->list[index].is_glue)
            continue;
        if (!object) {
            own->is_cut = true;
            own->is_provisional = frames->may_be_in_malloc;
            break;
        }
        own->has_plugin |= !object->permanent;
        consider(frames, index, object, &choice);
        if (choice.before_start_up > depth && !choice.before_mpi) {
            own->deciding_words = frames->list[index].word_count;
            break;
        }
    }
    /* The loader's entry, which runs constructors, has no table. */
    if (index == frames->count && frames->ending == WALK_CUT && object && object->is_loader)
        own->is_cut = false;
    if (!own->is_cut)
        own->count = choice.before_start_up;
    if (own->count > depth) {
        own->count = depth;
        own->is_cut = own->is_too_deep = true;
    }
    return own;
}
