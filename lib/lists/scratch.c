#include "lists/scratch.h"

#include "base/array.h"
#include "base/files.h"
#include "workers/workers.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { WRITES_PER_BUDGET = 512 };

static size_t budget = DEFAULT_MEMORY_BUDGET, bytes_in_memory;

void set_memory_budget(size_t bytes)
{
    budget = bytes;
}

size_t budget_bytes(enum budget_part part)
{
    return budget / part;
}

static bool is_on_disk(const char *folder)
{
    struct statfs status;
    return access(folder, W_OK) == 0 && statfs(folder, &status) == 0 &&
           status.f_type != TMPFS_MAGIC;
}

/* Slurm sets TMPDIR to /tmp, so that is nobody's choice. It may well be memory. */
static const char *scratch_folder(void)
{
    const char *chosen = getenv("TMPDIR");
    if (chosen && *chosen && strcmp(chosen, "/tmp") != 0)
        return chosen;
    return is_on_disk("/tmp") ? "/tmp" : is_on_disk("/var/tmp") ? "/var/tmp" : ".";
}

static int open_nameless_file(const char *folder)
{
    /* A limit on file sizes is then an error like any other. */
    signal(SIGXFSZ, SIG_IGN);
    int fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    SCOPED char *path = format_text("%s/mpitrace-scratch-XXXXXX", folder);
    if (fd < 0 && (fd = mkostemp(path, O_CLOEXEC)) >= 0)
        unlink(path);
    return fd;
}

static void give_up(const char *action)
{
    struct error cause = {0}, error = {0};
    fail(&cause, "%m");
    fail(
        &error,
        "cannot %s scratch files in %s: %s; set TMPDIR to a folder with room for twice the archive",
        action, scratch_folder(), cause.text);
    workers_abort(&error);
}

static void spill(struct scratch_space *space)
{
    if (!space->size_in_file)
        space->fd = open_nameless_file(scratch_folder());
    if (space->fd < 0 ||
        !write_at(space->fd, space->rest.bytes, space->rest.size, (off_t)space->size_in_file)) {
        give_up("write");
        return;
    }
    bytes_in_memory -= space->rest.size;
    if (!space->size_in_file)
        buffer_free(&space->rest);
    space->rest.size = 0;
    space->size_in_file = space->size;
}

void scratch_append(struct scratch_space *space, const void *bytes, size_t size)
{
    buffer_append(&space->rest, bytes, size);
    space->size += size;
    bytes_in_memory += size;
    if (space->rest.size > budget / WRITES_PER_BUDGET &&
        (space->size_in_file || bytes_in_memory > budget_bytes(PART_FOR_SCRATCH)))
        spill(space);
}

void scratch_read(const struct scratch_space *space, uint64_t offset, void *bytes, size_t size)
{
    size_t from_file = offset < space->size_in_file ? space->size_in_file - offset : 0;
    LOWER(from_file, size);
    if (from_file && !read_at(space->fd, bytes, from_file, (off_t)offset))
        give_up("read");
    if (from_file < size)
        memcpy((char *)bytes + from_file,
               space->rest.bytes + (offset + from_file - space->size_in_file), size - from_file);
}

void scratch_free(struct scratch_space *space)
{
    if (space->size_in_file)
        close(space->fd);
    bytes_in_memory -= space->rest.size;
    buffer_free(&space->rest);
    *space = (struct scratch_space){0};
}
