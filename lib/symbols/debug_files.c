#include "symbols/debug_files.h"

#include "symbols/paths.h"

#include <zlib.h>

/* The checksum decides only where there is no build id. */
struct identity {
    const char *build_id;
    uint32_t crc;
};

static const char *debug_root(void)
{
    const char *root = getenv("MPITRACE_DEBUG_ROOT");
    return root && *root ? root : "/usr/lib/debug";
}

static bool has_identity(const struct elf_file *file, struct identity wanted)
{
    if (*wanted.build_id)
        return strcmp(file->build_id, wanted.build_id) == 0;
    size_t size = 0;
    const char *bytes = elf_rawfile(file->handle, &size);
    return bytes && crc32_z(0, (const Bytef *)bytes, size) == wanted.crc;
}

/* Frees the path. */
static struct elf_file *open_if_matching(char *path, struct identity wanted)
{
    struct elf_file *file = elf_file_open(path, &(struct error){0});
    free(path);
    if (file &&
        (elf_file_has_section(file, ".debug_info") || elf_file_has_section(file, ".debug_str")) &&
        has_identity(file, wanted))
        return file;
    elf_file_close(file);
    return NULL;
}

static struct elf_file *open_by_build_id(const char *build_id)
{
    if (!*build_id)
        return NULL;
    char *path = format_text("%s/.build-id/%.2s/%s.debug", debug_root(), build_id, build_id + 2);
    return open_if_matching(path, (struct identity){.build_id = build_id});
}

/* Both kinds of link begin with a file's name. Returns it or NULL, and leaves the rest. */
static const char *take_link_name(struct cursor *link)
{
    const char *name = link->next, *end = link->left ? memchr(name, '\0', link->left) : NULL;
    if (!end)
        return NULL;
    *link = cursor_on(end + 1, link->left - (end + 1 - name));
    return name;
}

struct elf_file *open_separate_debug_file(struct elf_file *program)
{
    struct elf_file *file = open_by_build_id(program->build_id);
    struct identity wanted = {.build_id = program->build_id};
    struct cursor link = elf_file_section(program, ".gnu_debuglink");
    const char *name = take_link_name(&link);
    if (file || !name || link.left < sizeof wanted.crc)
        return file;
    memcpy(&wanted.crc, link.next + link.left - sizeof wanted.crc, sizeof wanted.crc);

    SCOPED char *folder = real_folder_of(program->path);
    const struct {
        const char *before, *after;
    } folders[] = {{"", ""}, {"", "/.debug"}, {debug_root(), ""}};
    for (size_t i = 0; !file && i < COUNT_OF(folders); i++)
        file = open_if_matching(
            format_text("%s%s%s/%s", folders[i].before, folder, folders[i].after, name), wanted);
    return file;
}

struct elf_file *open_common_debug_file(struct elf_file *debug_file)
{
    struct cursor link = elf_file_section(debug_file, ".gnu_debugaltlink");
    const char *name = take_link_name(&link);
    if (!name || !link.left)
        return NULL;
    SCOPED char *build_id = hex_text(link), *folder = real_folder_of(debug_file->path);
    struct elf_file *file =
        open_if_matching(join_paths(folder, name), (struct identity){.build_id = build_id});
    if (!file)
        file = open_by_build_id(build_id);
    return file;
}
