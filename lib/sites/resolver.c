#include "sites/resolver.h"

#include "base/map.h"
#include "sites/symbols.h"

struct file_lookup {
    struct code_file file;
    struct map frames; /* from a return address to its struct frames */
    size_t answered;   /* how many of those are filled */
    enum code_state state;
    const char *cause;
    bool has_lines;
};

void site_key_of_line(struct buffer *key, const char *file, uint32_t line)
{
    buffer_put_number(key, 0);
    buffer_put_text(key, file);
    buffer_put_number(key, line);
}

void site_key_of_stack(struct buffer *key, uint32_t depth, uint32_t level)
{
    buffer_put_number(key, depth);
    buffer_put_number(key, level);
}

void site_key_add_address(struct buffer *key, const struct code_file *file, uint64_t return_address)
{
    struct buffer encoded = {0};
    /* One build has another date on each node that it was copied to, and the build id says more. */
    if (file)
        code_file_encode(file->build_id[0] ? &(struct code_file){file->path, file->build_id, 0, 0}
                                           : file,
                         &encoded);
    buffer_put_bytes(key, encoded.bytes, encoded.size);
    buffer_put_number(key, return_address);
    buffer_free(&encoded);
}

/* Reads a key's next address, and enters it if it is new. NULL if its file is unknown. */
static struct frames *next_address(struct resolver *resolver, struct cursor *key, bool is_first,
                                   struct file_lookup **lookup)
{
    struct cursor file = cursor_bytes(key);
    uint64_t address = cursor_number(key) | (is_first ? ENTERED_TRACER : 0);
    *lookup = NULL;
    if (!file.left)
        return NULL;
    uint32_t index = names_add(&resolver->file_keys, file.next, file.left);
    if (index == resolver->files.count)
        *ARRAY_PUSH(&resolver->files) = (struct file_lookup){
            .file = code_file_decode(&file), .frames = MAP_OF(uint64_t, struct frames)};
    *lookup = &resolver->files.items[index];
    return map_at(&(*lookup)->frames, &address, NULL);
}

uint32_t resolver_add(struct resolver *resolver, struct cursor key)
{
    uint32_t site = names_add(&resolver->keys, key.next, key.left);
    struct cursor kept = names_cursor(&resolver->keys, site);
    struct file_lookup *lookup;
    uint64_t depth = cursor_number(&kept);
    cursor_number(&kept);
    for (uint64_t i = 0; i < depth; i++)
        next_address(resolver, &kept, i == 0, &lookup);
    return site;
}

static void ask_about_new_addresses(struct resolver *resolver, struct file_lookup *lookup)
{
    size_t count = lookup->frames.count - lookup->answered;
    uint64_t *addresses = allocate(count, sizeof *addresses);
    struct frames *found = allocate(count, sizeof *found);
    for (size_t i = 0; i < count; i++)
        addresses[i] = *(uint64_t *)map_key(&lookup->frames, lookup->answered + i);
    struct error error = {0};
    lookup->state =
        symbols_resolve(&lookup->file, addresses, count, found, &resolver->texts, &error);
    lookup->cause = names_keep(&resolver->texts, error.text);
    for (size_t i = 0; i < count; i++) {
        *(struct frames *)map_value(&lookup->frames, lookup->answered++) = found[i];
        lookup->has_lines |= found[i].list.items[found[i].list.count - 1].line != 0;
    }
    free(found);
    free(addresses);
}

static void explain_missing_lines(struct resolver *resolver, const struct file_lookup *lookup)
{
    const char *path = lookup->file.path;
    resolver->lacks_files |= lookup->state != CODE_READ;
    notes_add(&resolver->notes, lookup->state == CODE_READ ? NOTE(NOTE_NO_DEBUG_INFORMATION, path)
                                : lookup->state == CODE_CHANGED
                                    ? NOTE(NOTE_CODE_REBUILT, path)
                                    : NOTE(NOTE_CODE_UNREADABLE, path, lookup->cause));
}

struct frame resolver_frame(struct resolver *resolver, uint32_t site)
{
    const char *nothing = names_keep(&resolver->texts, "");
    struct frame unknown = {nothing, nothing, 0, 0}, chosen = unknown;
    struct cursor key = names_cursor(&resolver->keys, site);
    uint64_t depth = cursor_number(&key);
    if (!depth) {
        chosen.file = names_keep(&resolver->texts, cursor_text(&key));
        chosen.line = cursor_number(&key);
        return chosen;
    }
    struct file_lookup *lookup = NULL;
    for (uint64_t wanted = cursor_number(&key) + 1, i = 0; i < depth && wanted; i++) {
        const struct frames *frames = next_address(resolver, &key, i == 0, &lookup);
        if (frames && !frames->list.count)
            ask_about_new_addresses(resolver, lookup);
        uint64_t taken = !frames ? 1 : frames->list.count < wanted ? frames->list.count : wanted;
        chosen = frames ? frames->list.items[taken - 1] : unknown;
        wanted -= taken;
    }
    if (lookup && !lookup->has_lines)
        explain_missing_lines(resolver, lookup);
    return chosen;
}

void resolver_free(struct resolver *resolver)
{
    ARRAY_EACH (lookup, &resolver->files) {
        for (size_t i = 0; i < lookup->frames.count; i++)
            ARRAY_FREE(&((struct frames *)map_value(&lookup->frames, i))->list);
        map_free(&lookup->frames);
    }
    ARRAY_FREE(&resolver->files);
    names_free(&resolver->keys);
    names_free(&resolver->file_keys);
    names_free(&resolver->texts);
    notes_free(&resolver->notes);
}
