#include "run/agent/mr-process-lock.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#define NAP_US 20000
#define NAPS_OF_GRACE 15
#define MOST_NAPS 150

struct _MrProcessLock
{
  int fd;
  char *path;
};

static const struct flock whole = { .l_type = F_WRLCK, .l_whence = SEEK_SET };

/* Its last holder removes the file, so the one that was opened may no longer be the lock. */
static gboolean
is_current (int fd, const char *path)
{
  struct stat held, named;

  return fstat (fd, &held) == 0 && stat (path, &named) == 0 && held.st_ino == named.st_ino;
}

MrProcessLock *
mr_process_lock_seize (const char *folder, const char *name, GError **error)
{
  g_autofree char *path = g_strdup_printf ("%s/%s.lock", folder, name);

  g_mkdir_with_parents (folder, 0777);
  for (guint n = 0; n < MOST_NAPS; n++)
    {
      int fd = open (path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
      struct flock lock = whole;

      if (fd < 0)
        return mr_fail_null (error, MR_ERROR_IO,
                             _ ("Cannot make the lock “%s”: %s. Check the folder's permissions."),
                             path, g_strerror (errno));
      if (fcntl (fd, F_SETLK, &lock) == 0 && is_current (fd, path))
        return g_memdup2 (&(MrProcessLock){ fd, g_steal_pointer (&path) }, sizeof (MrProcessLock));
      /* A holder in another container or on another machine has no id here. */
      if (n >= NAPS_OF_GRACE && fcntl (fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK
          && lock.l_pid > 0)
        kill (lock.l_pid, SIGKILL);
      close (fd);
      g_usleep (NAP_US);
    }
  return mr_fail_null (error, MR_ERROR_BUSY,
                       _ ("The process that holds “%s” has lost its lease, but cannot be ended "
                          "from here. End it, and run all agents as one user."),
                       path);
}

void
mr_process_lock_free (MrProcessLock *self)
{
  unlink (self->path);
  close (self->fd);
  g_free (self->path);
  g_free (self);
}

gboolean
mr_process_lock_is_held (const char *folder, const char *name)
{
  g_autofree char *path = g_strdup_printf ("%s/%s.lock", folder, name);
  int fd = open (path, O_RDONLY | O_CLOEXEC);
  struct flock lock = whole;
  gboolean held;

  if (fd < 0)
    return errno != ENOENT;
  held = fcntl (fd, F_GETLK, &lock) != 0 || lock.l_type != F_UNLCK;
  close (fd);
  return held;
}
