/* The kernel would keep a whole load in memory until the commit, which then waits for the disk.
 * Starting to write it out at once lets the disk work while rows still arrive. SQLite shows its
 * descriptors only to its system calls, and a second descriptor would drop its locks on closing. */
#include "drivers/sqlite/mr-sqlite-session.h"

#include <fcntl.h>
#include <sys/stat.h>

#define STRETCH ((off64_t) 2 * 1024 * 1024)

typedef ssize_t (*WriteFunc) (int fd, const void *bytes, size_t size, off64_t offset);

static WriteFunc plain_write;

static ssize_t
write_and_start_back (int fd, const void *bytes, size_t size, off64_t offset)
{
  ssize_t written = plain_write (fd, bytes, size, offset);
  off64_t reached = (offset + written) / STRETCH;
  struct stat status;

  /* A work file has no name, and need never reach the disk. A failure shows at the commit. */
  if (written > 0 && reached > offset / STRETCH && fstat (fd, &status) == 0 && status.st_nlink > 0)
    sync_file_range (fd, (reached - 1) * STRETCH, STRETCH, SYNC_FILE_RANGE_WRITE);
  return written;
}

void
mr_sqlite_write_back_early (void)
{
  sqlite3_vfs *vfs = sqlite3_vfs_find ("unix");

  plain_write = (WriteFunc) vfs->xGetSystemCall (vfs, "pwrite64");
  if (plain_write != NULL)
    vfs->xSetSystemCall (vfs, "pwrite64", (sqlite3_syscall_ptr) write_and_start_back);
}
