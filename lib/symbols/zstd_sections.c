#include "symbols/zstd_sections.h"

#include "base/files.h"

#include <link.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

/* ELFCOMPRESS_ZSTD, which older headers lack. */
enum { COMPRESSED_WITH_ZSTD = 2, SECTION_ALIGNMENT = 16 };

static bool is_zstd(Elf_Scn *section)
{
    GElf_Chdr compression;
    return gelf_getchdr(section, &compression) && compression.ch_type == COMPRESSED_WITH_ZSTD;
}

bool has_zstd_sections(Elf *elf)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (is_zstd(section))
            return true;
    return false;
}

/* Returns NULL, or why it failed. */
static const char *append_plain(int fd, const Elf_Data *packed, off_t *end)
{
    char piece[1 << 16];
    ZSTD_DStream *stream = ZSTD_createDStream();
    ZSTD_inBuffer in = {packed->d_buf, packed->d_size, sizeof(ElfW(Chdr))};
    const char *problem = NULL;
    for (size_t wanted = 1; !problem && (wanted || in.pos < in.size);) {
        ZSTD_outBuffer out = {piece, sizeof piece, 0};
        wanted = ZSTD_decompressStream(stream, &out, &in);
        if (ZSTD_isError(wanted))
            problem = ZSTD_getErrorName(wanted);
        else if (wanted && !out.pos && in.pos == in.size)
            problem = "a section is cut short";
        else if (!write_at(fd, piece, out.pos, *end))
            problem = "no memory";
        *end += (off_t)out.pos;
    }
    ZSTD_freeDStream(stream);
    return problem;
}

int copy_without_zstd(Elf *elf, const char *path, struct error *error)
{
    size_t size;
    const char *image = elf_rawfile(elf, &size);
    GElf_Ehdr file;
    gelf_getehdr(elf, &file);
    int fd = memfd_create("debug sections", MFD_CLOEXEC);
    const char *problem = fd >= 0 && write_at(fd, image, size, 0) ? NULL : "no memory";
    off_t end = (off_t)size;
    for (Elf_Scn *section = NULL; !problem && (section = elf_nextscn(elf, section));) {
        if (!is_zstd(section))
            continue;
        ElfW(Shdr) header;
        off_t header_offset = (off_t)(file.e_shoff + elf_ndxscn(section) * sizeof header);
        read_at(fd, &header, sizeof header, header_offset);
        header.sh_offset = end += -end & (SECTION_ALIGNMENT - 1);
        problem = append_plain(fd, elf_rawdata(section, NULL), &end);
        header.sh_size = end - header.sh_offset;
        header.sh_flags &= ~SHF_COMPRESSED;
        write_at(fd, &header, sizeof header, header_offset);
    }
    if (!problem)
        return fd;
    fail(error, "cannot decompress the debug information in %s: %s", path, problem);
    if (fd >= 0)
        close(fd);
    return -1;
}
