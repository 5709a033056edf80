#include "journal/store/files.h"

#include "base/files.h"
#include "journal/format/definitions.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* A name is RANK.SUFFIX, and for some kinds the index follows. */
static const struct {
    const char *suffix;
    bool indexed;
} names[] = {[FILE_DEFINITIONS] = {".definitions", false},
             [FILE_EARLY_DEFINITIONS] = {".definitions.early", false},
             [FILE_SPOOL] = {".spool", false},
             [FILE_RESIDUE] = {".residue", true},
             [FILE_RING] = {".ring", true},
             [FILE_RING_COPY] = {".copy", true}};

char *store_path(struct journal_file file)
{
    const char *suffix = names[file.kind].suffix;
    return names[file.kind].indexed
               ? format_text("%s/%u%s%u", file.folder, file.rank, suffix, file.index)
               : format_text("%s/%u%s", file.folder, file.rank, suffix);
}

bool store_names_definitions(const char *name, uint32_t *rank)
{
    char *rest;
    unsigned long number = strtoul(name, &rest, 10);
    *rank = number;
    bool plain = isdigit((unsigned char)name[0]) && (name[0] != '0' || rest == name + 1);
    return plain && number < MAX_RANKS && !strcmp(rest, names[FILE_DEFINITIONS].suffix);
}

static int open_file(struct journal_file file, int flags)
{
    SCOPED char *path = store_path(file);
    return open(path, flags | O_CLOEXEC, 0666);
}

bool store_remove(struct journal_file file)
{
    SCOPED char *path = store_path(file);
    return unlink(path) == 0;
}

bool store_rename(struct journal_file from, struct journal_file to)
{
    SCOPED char *old = store_path(from), *new = store_path(to);
    return rename(old, new) == 0;
}

void close_if_open(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

/* Takes back a file that could not be made whole, and keeps errno. */
static void discard(struct journal_file file, int fd)
{
    int cause = errno;
    close_if_open(&fd);
    store_remove(file);
    errno = cause;
}

off_t store_size(struct journal_file file)
{
    SCOPED char *path = store_path(file);
    struct stat status;
    return stat(path, &status) == 0 ? status.st_size : -1;
}

int store_open_to_read(struct journal_file file)
{
    return open_file(file, O_RDONLY | O_NONBLOCK);
}

bool store_read(struct journal_file file, struct buffer *bytes)
{
    off_t size = store_size(file);
    if (size <= 0)
        return size == 0;
    char *path = store_path(file);
    errno = EFBIG;
    bool whole = size <= MAX_WHOLE_FILE_BYTES && read_file(path, bytes);
    free(path);
    return whole;
}

int store_open_to_write(struct journal_file file)
{
    return open_file(file, file.kind == FILE_RESIDUE ? O_WRONLY | O_CREAT : O_RDWR);
}

int store_create(struct journal_file file, struct file_mark mark)
{
    int fd = open_file(file, O_RDWR | O_CREAT | O_EXCL);
    if (fd < 0)
        return -1;
    if (!write_at(fd, &mark, sizeof mark, 0)) {
        discard(file, fd);
        return -1;
    }
    /* Unlike flock, this lock does not live on in a child. */
    if (file.kind == FILE_SPOOL)
        fcntl(fd, F_SETLK, &(struct flock){.l_type = F_WRLCK});
    return fd;
}

/* The space is reserved first: a store to a page that the disk has no room for is a SIGBUS. */
void *store_create_mapped(struct journal_file file, size_t size)
{
    int fd = open_file(file, O_RDWR | O_CREAT | O_EXCL);
    if (fd < 0)
        return NULL;
    void *memory = MAP_FAILED;
    if ((errno = posix_fallocate(fd, 0, (off_t)size)) == 0)
        memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED) {
        discard(file, fd);
        return NULL;
    }
    close(fd);
    return memory;
}

void store_begin_draft(struct journal_file file, struct draft *draft)
{
    SCOPED char *path = store_path(file);
    draft_begin(draft, path);
}
