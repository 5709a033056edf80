#include "journal/store/disk.h"

#include "base/array.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/quota.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

static uint64_t quota_room(const char *folder)
{
    uint64_t room = UINT64_MAX;
#ifdef SYS_quotactl_fd
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct dqblk quota = {0};
    if (fd < 0)
        return room;
    if (syscall(SYS_quotactl_fd, fd, (unsigned)Q_GETQUOTA << 8 | USRQUOTA, geteuid(), &quota) ==
        0) {
        uint64_t limit =
            1024 * (quota.dqb_bsoftlimit ? quota.dqb_bsoftlimit : quota.dqb_bhardlimit);
        if (limit)
            room = limit > quota.dqb_curspace ? limit - quota.dqb_curspace : 0;
    }
    close(fd);
#else
    (void)folder;
#endif
    return room;
}

uint64_t disk_room(const char *folder)
{
    struct statvfs disk;
    uint64_t room = quota_room(folder);
    if (statvfs(folder, &disk) == 0 && disk.f_blocks)
        LOWER(room, (uint64_t)disk.f_bavail * disk.f_frsize);
    return room;
}

bool disk_is_local(const char *folder)
{
    enum { ZFS_MAGIC = 0x2fc12fc1 };
    static const uint32_t local[] = {
        EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC, F2FS_SUPER_MAGIC,
        ZFS_MAGIC,        TMPFS_MAGIC,     RAMFS_MAGIC,       OVERLAYFS_SUPER_MAGIC};
    struct statfs disk;
    if (statfs(folder, &disk) == 0)
        for (size_t i = 0; i < COUNT_OF(local); i++)
            if ((uint32_t)disk.f_type == local[i])
                return true;
    return false;
}
