/* Preloaded, it runs the shell command TRIP_COMMAND once, just before the TRIP_COUNT-th file
 * operation whose "function path" matches the pattern TRIP_ON. There $PPID is the process.
 *
 * It also stands in for a cluster: open refuses files that match TRIP_OVER_QUOTA, and fsync
 * fails for those that match TRIP_UNSYNCED. With TRIP_NO_LOCKS, flock fails as where the file
 * system has no locks. */
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

static int matches(const char *variable, const char *text)
{
    const char *pattern = getenv(variable);
    return pattern && fnmatch(pattern, text, 0) == 0;
}

static void pass(const char *function, const char *path)
{
    static atomic_int seen;
    const char *count = getenv("TRIP_COUNT");
    char text[4096];
    snprintf(text, sizeof text, "%s %s", function, path);
    if (!matches("TRIP_ON", text) || ++seen != (count ? atoi(count) : 1))
        return;
    unsetenv("LD_PRELOAD");
    if (system(getenv("TRIP_COMMAND")) == -1)
        abort();
}

#define FORWARD(function, path, ...)                                                               \
    pass(#function, path);                                                                         \
    return ((__typeof__(&function))dlsym(RTLD_NEXT, #function))(__VA_ARGS__)

int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    int mode = va_arg(rest, int);
    va_end(rest);
    if (matches("TRIP_OVER_QUOTA", path)) {
        errno = EDQUOT;
        return -1;
    }
    FORWARD(open, path, path, flags, mode);
}

FILE *fopen(const char *path, const char *mode)
{
    FORWARD(fopen, path, path, mode);
}

int rename(const char *from, const char *to)
{
    FORWARD(rename, to, from, to);
}

int remove(const char *path)
{
    FORWARD(remove, path, path);
}

static const char *path_of(int fd, char path[1024])
{
    char link[64];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    ssize_t size = readlink(link, path, 1023);
    path[size > 0 ? size : 0] = '\0';
    return path;
}

ssize_t pwrite(int fd, const void *bytes, size_t size, off_t offset)
{
    char path[1024];
    FORWARD(pwrite, path_of(fd, path), fd, bytes, size, offset);
}

int fsync(int fd)
{
    char path[1024];
    if (matches("TRIP_UNSYNCED", path_of(fd, path))) {
        errno = EIO;
        return -1;
    }
    FORWARD(fsync, path, fd);
}

int flock(int fd, int operation)
{
    if (getenv("TRIP_NO_LOCKS")) {
        errno = ENOLCK;
        return -1;
    }
    return ((__typeof__(&flock))dlsym(RTLD_NEXT, "flock"))(fd, operation);
}
