#include "keeper/files.h"

#include "base/files.h"
#include "journal/store/disk.h"
#include "journal/store/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* A rank gives up on a step that takes longer. A local disk may be slow, but does not go away. */
#define MOST_PATIENCE_NS (20 * NS_PER_SECOND)
#define LEAST_PATIENCE_NS NS_PER_SECOND
enum { STEP_BYTES = 4 << 20, PATIENCE_IN_SLOW_STEPS = 4, FADING_STEPS = 16 };

/* A server that has been slow, but has got on, is given more time. */
static void begin_step(struct keeper_files *files)
{
    int64_t patience_ns =
        files->local ? MOST_PATIENCE_NS : PATIENCE_IN_SLOW_STEPS * files->slow_step_ns;
    RAISE(patience_ns, LEAST_PATIENCE_NS);
    files->step_begin_ns = clock_monotonic_ns();
    SHARED_STORE(files->board->stalled_after_ns, files->step_begin_ns + patience_ns);
}

static bool end_step(struct keeper_files *files, bool result)
{
    int cause = errno;
    int64_t step_ns = clock_monotonic_ns() - files->step_begin_ns;
    files->slow_step_ns -= files->slow_step_ns / FADING_STEPS;
    RAISE(files->slow_step_ns, step_ns);
    LOWER(files->slow_step_ns, MOST_PATIENCE_NS / PATIENCE_IN_SLOW_STEPS);
    SHARED_STORE(files->board->stalled_after_ns, 0);
    counter_raise(&files->board->progress);
    errno = cause;
    return result;
}

bool files_open(struct keeper_files *files)
{
    if (files->fds[NODE_STATE] >= 0)
        return true;
    begin_step(files);
    bool opened = true;
    for (int file = 0; opened && file < NODE_FILES; file++) {
        SCOPED char *path = node_path(files->folder, files->node, file);
        files->fds[file] = open(path, O_RDWR | O_CLOEXEC | (files->exist ? 0 : O_CREAT), 0666);
        opened = files->fds[file] >= 0;
    }
    if (opened) {
        files->exist = true;
        files->local = disk_is_local(files->folder);
        SHARED_STORE(files->board->local, files->local);
        SHARED_STORE(files->board->log_fd, files->fds[NODE_LOG]);
    } else {
        files_close(files);
    }
    return end_step(files, opened);
}

void files_close(struct keeper_files *files)
{
    int cause = errno;
    SHARED_STORE(files->board->log_fd, -1);
    begin_step(files);
    for (int file = 0; file < NODE_FILES; file++)
        close_if_open(&files->fds[file]);
    errno = cause;
    end_step(files, true);
}

uint64_t files_size(struct keeper_files *files, enum node_file file)
{
    struct stat status;
    begin_step(files);
    return end_step(files, fstat(files->fds[file], &status) == 0) ? (uint64_t)status.st_size
                                                                  : UINT64_MAX;
}

bool files_write(struct keeper_files *files, enum node_file file, const void *bytes, size_t size,
                 uint64_t offset)
{
    for (size_t done = 0, step; done < size; done += step) {
        step = size - done < STEP_BYTES ? size - done : STEP_BYTES;
        files->unsynced[file] = true;
        begin_step(files);
        if (!end_step(files, write_at(files->fds[file], (const char *)bytes + done, step,
                                      (off_t)(offset + done))))
            return false;
        /* One sync of it all would take so long that a healthy server would seem to stand still. */
        if (!files->local && done + step < size && !files_sync(files, file))
            return false;
    }
    return true;
}

bool files_sync(struct keeper_files *files, enum node_file file)
{
    if (!files->unsynced[file])
        return true;
    begin_step(files);
    files->unsynced[file] = fdatasync(files->fds[file]) != 0 && errno != EINVAL;
    return end_step(files, !files->unsynced[file]);
}

void files_measure_room(struct keeper_files *files)
{
    begin_step(files);
    SHARED_STORE(files->board->room_bytes, disk_room(files->folder));
    end_step(files, true);
}

void files_reserve(struct keeper_files *files, uint64_t state_bytes)
{
    if (!files->local || state_bytes <= files->reserved_bytes)
        return;
    fallocate(files->fds[NODE_STATE], FALLOC_FL_KEEP_SIZE, 0, (off_t)state_bytes);
    files->reserved_bytes = state_bytes;
    files_measure_room(files);
}

enum departure_order files_claim_departure(struct keeper_files *files)
{
    begin_step(files);
    if (end_step(files, journal_claim_first_word(files->folder, "told")))
        return DEPARTS_FIRST;
    return errno == EEXIST ? DEPARTS_LATER : DEPARTS_IN_DOUBT;
}

static bool is_gone(struct keeper_files *files, const char *path)
{
    begin_step(files);
    return end_step(files, access(path, F_OK) != 0 && errno == ENOENT);
}

static bool restore(struct keeper_files *files, enum node_file file)
{
    SCOPED char *path = node_path(files->folder, files->node, file);
    if (files->fds[file] < 0 || !is_gone(files, path))
        return true;
    uint64_t size = files_size(files, file);
    int deleted = files->fds[file];
    files->fds[file] = open(path, O_RDWR | O_CLOEXEC | O_CREAT | O_EXCL, 0666);
    bool whole = files->fds[file] >= 0;
    SCOPED char *bytes = allocate(STEP_BYTES, 1);
    for (uint64_t done = 0, step; whole && done < size; done += step) {
        step = size - done < STEP_BYTES ? size - done : STEP_BYTES;
        whole = read_at(deleted, bytes, step, (off_t)done) &&
                files_write(files, file, bytes, step, done);
    }
    int cause = errno;
    if (!whole && files->fds[file] >= 0) {
        unlink(path);
        close(files->fds[file]);
    }
    if (!whole)
        files->fds[file] = deleted;
    SHARED_STORE(files->board->log_fd, files->fds[NODE_LOG]);
    if (whole)
        close(deleted);
    errno = cause;
    return whole;
}

bool files_restore(struct keeper_files *files)
{
    if (is_gone(files, files->folder)) {
        begin_step(files);
        if (!end_step(files, make_folders(files->folder)))
            return false;
    }
    return restore(files, NODE_LOG) && restore(files, NODE_STATE);
}
