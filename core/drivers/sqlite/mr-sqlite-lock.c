/* A lock that outlasts transactions, and dies with its process. It is a file beside the database:
 * closing a second descriptor of the database itself would drop SQLite's own locks. */
#include "drivers/sqlite/mr-sqlite-session.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define NAP_US 20000

/* Returns: the locked descriptor, or -1 with errno set. */
static int
try_lock (const char *path)
{
  int fd = open (path, O_RDONLY | O_CREAT | O_CLOEXEC, 0666);
  struct stat held, named;
  int cause = EWOULDBLOCK;

  if (fd < 0)
    return -1;
  /* Its last holder removes the file, so the one that was opened may no longer be the lock. */
  if (flock (fd, LOCK_EX | LOCK_NB) != 0)
    cause = errno;
  else if (fstat (fd, &held) == 0 && stat (path, &named) == 0 && held.st_ino == named.st_ino)
    return fd;
  close (fd);
  errno = cause;
  return -1;
}

gboolean
mr_sqlite_lock (MrSession *session, const char *name, GError **error)
{
  MrSqlite *self = (MrSqlite *) session;
  g_autofree char *path =
      g_strdup_printf ("%s-%s.lock", sqlite3_db_filename (self->link->db, "main"), name);
  gint64 deadline =
      g_get_monotonic_time () + (session->patience > 0 ? session->patience : self->lock_wait);

  g_return_val_if_fail (self->lock_path == NULL, FALSE);
  while ((self->lock_fd = try_lock (path)) < 0)
    {
      if (errno != EWOULDBLOCK)
        return mr_fail (error, MR_ERROR_IO,
                        _ ("Cannot make the lock “%s”: %s. Check the folder's permissions."), path,
                        g_strerror (errno));
      if (g_get_monotonic_time () >= deadline)
        return mr_fail (
            error, MR_ERROR_BUSY,
            _ ("Another runner is loading it in “%s”. Stop that one, or leave the work to it."),
            mr_sqlite_get_place (self));
      if (!mr_check_cancelled (session->cancellable, error))
        return FALSE;
      g_usleep (NAP_US);
    }
  self->lock_path = g_steal_pointer (&path);
  return TRUE;
}

void
mr_sqlite_unlock (MrSqlite *self)
{
  if (self->lock_path == NULL)
    return;
  unlink (self->lock_path);
  close (self->lock_fd);
  g_clear_pointer (&self->lock_path, g_free);
}
