#include "journal/format/site_keys.h"

#include "journal/format/samples.h"
#include "journal/format/slot.h"
#include "sites/site_key.h"

static struct site_key key_of_address(const struct definitions *definitions, uint64_t address)
{
    const struct object_definition *object =
        map_find(&definitions->objects, &(uint32_t){address >> 32});
    return object ? (struct site_key){.file = object->file,
                                      .return_address = object->link_address + (uint32_t)address}
                  : (struct site_key){0};
}

static struct site_key key_of_node(const struct definitions *definitions,
                                   const struct path_node *node)
{
    struct site_key key = {.kind = KEY_CUT};
    if (node->kind == PATH_NATIVE)
        key = key_of_address(definitions, node->address);
    else if (node->kind == PATH_LINE)
        key = (struct site_key){KEY_LINE, .line = {node->file, node->function, node->line, 0}};
    key.is_of_path = true;
    return key;
}

/* *caller names the key's caller, and afterwards the key. */
static uint32_t add_key(struct site_describer *self, struct site_key key, uint64_t *caller)
{
    struct buffer encoded = {0};
    key.caller = *caller;
    site_key_encode(&key, &encoded);
    *caller = site_key_name(cursor_over(&encoded));
    uint32_t number = self->add(self->context, cursor_over(&encoded));
    buffer_free(&encoded);
    return number;
}

/* Returns the name of the innermost one's key, or 0 for NO_PATH. */
static uint64_t add_callers(struct site_describer *self, uint32_t id)
{
    ARRAY(uint32_t) unnamed = {0};
    const uint64_t *known = NULL;
    for (; id != NO_PATH && !(known = map_find(&self->names, &id));
         id = path_defined(self->definitions, id)->caller)
        *ARRAY_PUSH(&unnamed) = id;
    uint64_t name = known ? *known : 0;
    while (unnamed.count) {
        id = unnamed.items[--unnamed.count];
        add_key(self, key_of_node(self->definitions, path_defined(self->definitions, id)), &name);
        *(uint64_t *)map_at(&self->names, &id, NULL) = name;
    }
    ARRAY_FREE(&unnamed);
    return name;
}

uint32_t describe_site(struct site_describer *describer, uint64_t site)
{
    const struct definitions *definitions = describer->definitions;
    const struct path_node *node =
        site >> 32 == OBJECT_PATH ? path_defined(definitions, site) : NULL;
    const struct site_definition *defined =
        site >> 32 >= OBJECT_STACK ? map_find(&definitions->sites, &(uint32_t){site}) : NULL;
    struct site_key key;
    uint64_t caller = 0;
    if (node) {
        caller = add_callers(describer, node->caller);
        key = key_of_node(definitions, node);
    } else if (defined && defined->depth) {
        for (uint32_t i = defined->depth; --i;)
            add_key(describer, key_of_address(definitions, defined->stack[i]), &caller);
        key = key_of_address(definitions, defined->stack[0]);
    } else if (defined) {
        key = (struct site_key){KEY_LINE, .line = {defined->file, "", defined->line, 0}};
    } else {
        key = key_of_address(definitions, site);
    }
    key.is_call = true;
    key.level = node || defined ? definitions->process.traceback_level : 0;
    return add_key(describer, key, &caller);
}

uint32_t describe_sampled_site(struct site_describer *describer, const struct code_file *files,
                               size_t file_count, uint64_t site)
{
    static const char *const names[] = {[STORED_RUNNING] = "",
                                        [STORED_ASLEEP] = "(asleep)",
                                        [STORED_PREEMPTED] = "(preempted)",
                                        [SITE_OF_THREAD] = "(sampled thread)"};
    uint64_t number = site >> SAMPLED_ADDRESS_BITS;
    const struct code_file *file = number && number <= file_count ? &files[number - 1] : NULL;
    struct site_key key = {KEY_LINE, .line = UNKNOWN_FRAME};
    if (file && is_tracer_library(file->path))
        key.line.function = "(mpitrace itself)";
    else if (file && file->size_bytes)
        key = (struct site_key){.file = *file,
                                .return_address = site - (number << SAMPLED_ADDRESS_BITS) + 1};
    else if (file)
        key.line.function = basename(file->path);
    else if (site < SITES_WITHOUT_FILE)
        key.line.function = names[site];
    key.is_sample = true;
    return add_key(describer, key, &(uint64_t){0});
}

void site_describer_free(struct site_describer *describer)
{
    map_free(&describer->names);
}
