#include "keeper/watch/code_map.h"

#include "base/files.h"
#include "journal/shared/mailbox.h"
#include "sites/code_file.h"
#include "sites/elf_notes.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_SEGMENTS = 64, MOST_NOTE_BYTES = 4096 };

struct known_mapping {
    struct code_mapping where; /* owns its path, which is "" for code of no known file */
    int64_t since_ns;          /* 0 if it was there from the start */
    bool is_checked;           /* in this round */
    bool is_described;
    uint64_t file, link_address; /* 0 if it has none; of `where.begin` */
};

static bool overlap(const struct code_mapping *a, const struct code_mapping *b)
{
    return a->begin < b->end && b->begin < a->end;
}

void code_map_add(struct code_map *map, struct code_mapping mapping, int64_t since_ns)
{
    mapping.path = copy_text(strcmp(mapping.path, "//anon") ? mapping.path : "");
    *ARRAY_PUSH(&map->mappings) = (struct known_mapping){.where = mapping, .since_ns = since_ns};
}

static struct known_mapping *mapping_at(const struct code_map *map, uint64_t address, int64_t ns)
{
    struct known_mapping *newest = NULL;
    ARRAY_EACH (known, &map->mappings)
        if (address >= known->where.begin && address < known->where.end && known->since_ns <= ns &&
            (!newest || known->since_ns >= newest->since_ns))
            newest = known;
    return newest;
}

/* If it replaced other code, and when is not known, samples from the meantime belong to neither. */
static void add_unreported(struct code_map *map, struct code_mapping found)
{
    struct known_mapping *newest = mapping_at(map, found.begin, INT64_MAX);
    if (newest && newest->where.begin == found.begin && newest->where.inode == found.inode) {
        /* The loader first maps a whole library, and then puts its data over the end. */
        newest->where.end = found.end;
        return;
    }
    bool replaces = false;
    int64_t unknown_since_ns = map->round_begin_ns;
    ARRAY_EACH (known, &map->mappings)
        if (overlap(&known->where, &found)) {
            replaces = true;
            RAISE(unknown_since_ns, known->since_ns);
        }
    if (replaces)
        code_map_add(map, (struct code_mapping){found.begin, found.end, .path = ""},
                     unknown_since_ns);
    code_map_add(map, found, replaces ? clock_monotonic_ns() : map->round_begin_ns);
}

/* A line is "BEGIN-END rwxp OFFSET MAJOR:MINOR INODE PATH". */
void code_map_read(struct code_map *map)
{
    if (map->is_read)
        return;
    map->is_read = true;
    SCOPED char *path = format_text("/proc/%d/maps", map->pid), *lines = read_text(path);
    for (char *rest = lines, *line; (line = strsep(&rest, "\n"));) {
        struct code_mapping found;
        int path_at = 0;
        /* NOLINTNEXTLINE(cert-err34-c): the kernel's numbers fit */
        sscanf(line, "%" SCNx64 "-%" SCNx64 " %*2cx%*c %" SCNx64 " %*s %" SCNu64 " %n",
               &found.begin, &found.end, &found.file_offset, &found.inode, &path_at);
        found.path = line + path_at;
        if (path_at)
            add_unreported(map, found);
    }
}

static bool is_still_there(const struct code_map *map, const struct code_mapping *mapping)
{
    SCOPED char *link = format_text("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, map->pid,
                                    mapping->begin, mapping->end);
    char path[PATH_MAX] = "";
    return readlink(link, path, sizeof path - 1) > 0 && !strcmp(path, mapping->path);
}

static char *read_build_id(int fd, const ElfW(Phdr) * segments, size_t count)
{
    uint64_t bytes[MOST_NOTE_BYTES / sizeof(uint64_t)];
    struct cursor note = {0};
    for (const ElfW(Phdr) *segment = segments; !note.next && segment < segments + count; segment++)
        if (segment->p_type == PT_NOTE && segment->p_memsz <= sizeof bytes &&
            read_at(fd, bytes, segment->p_memsz, (off_t)segment->p_offset))
            note = find_elf_note(segment, (const char *)bytes, "GNU", NT_GNU_BUILD_ID);
    return format_build_id(note);
}

/* Sets the link address. False unless the open file is the one that was mapped. */
static bool encode_file(int fd, struct known_mapping *known, struct buffer *encoded)
{
    const struct code_mapping *where = &known->where;
    struct stat status;
    ElfW(Ehdr) header;
    ElfW(Phdr) segments[MOST_SEGMENTS];
    if (fstat(fd, &status) != 0 || status.st_ino != where->inode ||
        !read_at(fd, &header, sizeof header, 0) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
        header.e_phnum > MOST_SEGMENTS ||
        !read_at(fd, segments, header.e_phnum * sizeof *segments, (off_t)header.e_phoff))
        return false;
    for (const ElfW(Phdr) *code = segments; code < segments + header.e_phnum; code++) {
        if (code->p_type != PT_LOAD || !(code->p_flags & PF_X) ||
            code->p_offset + code->p_filesz <= where->file_offset)
            continue;
        known->link_address = code->p_vaddr - code->p_offset + where->file_offset;
        SCOPED char *build_id = read_build_id(fd, segments, header.e_phnum);
        code_file_encode(
            &(struct code_file){where->path, build_id, status.st_size,
                                status.st_mtim.tv_sec * NS_PER_SECOND + status.st_mtim.tv_nsec},
            encoded);
        return true;
    }
    return false;
}

/* 0 if the list is full. */
static uint64_t number_file(struct code_map *map, const struct buffer *encoded)
{
    struct watch *watch = map->watch;
    if (!map->files.list.count)
        map->earlier_files = watch->file_count;
    if (names_find(&map->files, encoded->bytes, encoded->size) == NAMES_NONE) {
        uint64_t used_bytes = watch_files_bytes(watch);
        if (encoded->size > SAMPLED_FILES_BYTES - used_bytes)
            return 0;
        memcpy(watch->files + used_bytes, encoded->bytes, encoded->size);
        watch->file_count++;
        SHARED_STORE(watch->files_bytes, used_bytes + encoded->size);
    }
    return map->earlier_files + names_add(&map->files, encoded->bytes, encoded->size) + 1;
}

static void describe(struct code_map *map, struct known_mapping *known)
{
    const char *path = known->where.path;
    struct buffer encoded = {0};
    int fd = *path == '/' ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (fd < 0 || !encode_file(fd, known, &encoded))
        code_file_encode(&(struct code_file){path, "", 0, 0}, &encoded);
    close_if_open(&fd);
    known->file = *path ? number_file(map, &encoded) : 0;
    known->is_described = true;
    buffer_free(&encoded);
}

uint64_t code_map_site(struct code_map *map, uint64_t address, int64_t ns)
{
    struct known_mapping *known = mapping_at(map, address, ns);
    bool is_doubtful = !known;
    if (known && known->since_ns && known->where.inode && !known->is_checked) {
        known->is_checked = true;
        is_doubtful = !is_still_there(map, &known->where);
    }
    if (is_doubtful) {
        code_map_read(map);
        known = mapping_at(map, address, ns);
    }
    if (!known)
        return 0;
    if (!known->is_described)
        describe(map, known);
    uint64_t link_address = known->link_address + address - known->where.begin;
    return known->file && !(link_address >> SAMPLED_ADDRESS_BITS)
               ? known->file << SAMPLED_ADDRESS_BITS | link_address
               : 0;
}

static bool is_replaced(const struct code_map *map, const struct known_mapping *old)
{
    ARRAY_EACH (other, &map->mappings)
        if (overlap(&old->where, &other->where) &&
            (ORDER(other->since_ns, old->since_ns) ?: ORDER(other, old)) > 0)
            return true;
    return false;
}

static void forget_replaced(struct code_map *map)
{
    for (size_t i = map->mappings.count; i--;) {
        struct known_mapping *known = &map->mappings.items[i];
        if (!is_replaced(map, known))
            continue;
        free((char *)known->where.path);
        memmove(known, known + 1, (--map->mappings.count - i) * sizeof *known);
    }
}

void code_map_end_round(struct code_map *map, int64_t now_ns)
{
    bool has_grown = false;
    ARRAY_EACH (known, &map->mappings) {
        has_grown |= known->since_ns >= map->round_begin_ns;
        known->is_checked = false;
    }
    if (has_grown)
        forget_replaced(map);
    map->round_begin_ns = now_ns;
    map->is_read = false;
}

void code_map_free(struct code_map *map)
{
    ARRAY_EACH (known, &map->mappings)
        free((char *)known->where.path);
    ARRAY_FREE(&map->mappings);
    names_free(&map->files);
}
