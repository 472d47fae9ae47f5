/* The kernel would keep a whole load in memory until the commit, which then waits for the disk.
 * Starting to write it out at once lets the disk work while rows still arrive. SQLite shows its
 * descriptors only to its system calls, and a second descriptor would drop its locks on closing. */
#include "drivers/sqlite/mr-sqlite-session.h"

#include <fcntl.h>
#include <sys/stat.h>

#define STRETCH ((off64_t) 2 * 1024 * 1024)

typedef ssize_t (*WriteFunc) (int fd, const void *bytes, size_t size, off64_t offset);

static WriteFunc plain_write;

typedef struct
{
  int fd;
  off64_t offset;
} Stretch;

/* This is only a hint, so it does no harm if the descriptor was closed or used again meanwhile. A
 * failure to write shows at the commit. */
static void
start_back (gpointer data, gpointer unused)
{
  g_autofree Stretch *stretch = data;
  struct stat status;

  /* A work file has no name, and need never reach the disk. */
  if (fstat (stretch->fd, &status) == 0 && status.st_nlink > 0)
    sync_file_range (stretch->fd, stretch->offset, STRETCH, SYNC_FILE_RANGE_WRITE);
}

static gpointer
make_worker (gpointer unused)
{
  return g_thread_pool_new (start_back, NULL, 1, TRUE, NULL);
}

static ssize_t
write_and_start_back (int fd, const void *bytes, size_t size, off64_t offset)
{
  static GOnce worker = G_ONCE_INIT;
  ssize_t written = plain_write (fd, bytes, size, offset);
  off64_t reached = (offset + written) / STRETCH;

  if (written > 0 && reached > offset / STRETCH && g_once (&worker, make_worker, NULL) != NULL)
    g_thread_pool_push (worker.retval,
                        g_memdup2 (&(Stretch){ fd, (reached - 1) * STRETCH }, sizeof (Stretch)),
                        NULL);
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
