#include "base/files.h"

#include "base/draft.h"
#include "base/memory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool write_at(int fd, const void *bytes, size_t size, off_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t step = pwrite(fd, (const char *)bytes + done, size - done, offset + done);
        if (step < 0 && errno != EINTR)
            return false;
        done += step > 0 ? step : 0;
    }
    return true;
}

bool read_at(int fd, void *bytes, size_t size, off_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t step = pread(fd, (char *)bytes + done, size - done, offset + done);
        if (step == 0)
            errno = ENODATA;
        if (step <= 0 && errno != EINTR)
            return false;
        done += step > 0 ? step : 0;
    }
    return true;
}

bool read_open_file(int fd, struct buffer *contents)
{
    char piece[8192];
    for (off_t offset = 0;;) {
        ssize_t size = pread(fd, piece, sizeof piece, offset);
        if (size > 0) {
            buffer_append(contents, piece, size);
            offset += size;
        } else if (size == 0 || errno != EINTR) {
            return size == 0;
        }
    }
}

bool read_file(const char *path, struct buffer *contents)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    bool whole = read_open_file(fd, contents);
    close(fd);
    return whole;
}

char *read_text(const char *path)
{
    struct buffer text = {0};
    read_file(path, &text);
    buffer_append(&text, "", 1);
    return text.bytes;
}

bool replace_file(const char *path, const void *bytes, size_t size)
{
    struct draft draft;
    draft_begin(&draft, path);
    draft_check(&draft, write_at(draft.fd, bytes, size, 0));
    return draft_finish(&draft, NULL);
}

void close_if_open(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

bool make_folders(const char *path)
{
    SCOPED char *prefix = format_text("%s/", path);
    bool made = true;
    for (char *end = prefix + 1; made && (end = strchr(end, '/')); end++) {
        *end = '\0';
        made = access(prefix, F_OK) == 0 || mkdir(prefix, 0777) == 0 || errno == EEXIST;
        *end = '/';
    }
    return made;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path) != 0 && errno != ENOENT;
}

bool remove_tree(const char *path)
{
    return nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT;
}

bool list_folder(const char *path, struct names *entries)
{
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    for (const struct dirent *entry; (errno = 0, entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            names_add_text(entries, entry->d_name);
    int cause = errno;
    closedir(folder);
    errno = cause;
    return !cause;
}

static bool with_open_path(const char *path, int (*work)(int fd))
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    int cause = TEMP_FAILURE_RETRY(work(fd)) == 0 ? 0 : errno;
    close(fd);
    errno = cause;
    return !cause || cause == EINVAL || cause == ENOTSUP || cause == ENOSYS;
}

bool sync_path(const char *path)
{
    return with_open_path(path, fsync);
}

static int begin_to_write_back(int fd)
{
    return sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
}

bool begin_to_sync_path(const char *path)
{
    return with_open_path(path, begin_to_write_back);
}
