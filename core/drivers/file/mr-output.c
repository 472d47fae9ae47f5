#include "drivers/file/mr-output.h"

#include "drivers/file/mr-folder.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

struct _MrOutput
{
  char *path;
  char *folder;
  char *hidden;    /* (nullable): its name until it is published */
  GPtrArray *made; /* folders, outermost first */
  int fd;
  gzFile stream;
};

static gboolean
fail_write (const MrOutput *self, GError **error)
{
  int code = errno;

  if (code == ENOSPC || code == EDQUOT || code == EFBIG)
    return mr_fail (
        error, MR_ERROR_IO,
        _ ("Cannot write the file “%s”: the disk is full (%s). Make room and run again."),
        self->path, g_strerror (code));
  return mr_fail (error, MR_ERROR_IO, _ ("Cannot write the file “%s”: %s."), self->path,
                  g_strerror (code));
}

static gboolean
make_folder (MrOutput *self, const char *folder)
{
  g_autofree char *parent = g_path_get_dirname (folder);

  if (g_file_test (folder, G_FILE_TEST_EXISTS) || g_str_equal (parent, folder))
    return TRUE;
  if (!make_folder (self, parent))
    return FALSE;
  if (g_mkdir (folder, 0777) != 0)
    return errno == EEXIST;
  g_ptr_array_add (self->made, g_strdup (folder));
  return TRUE;
}

static char *
dup_hidden_name (const MrOutput *self)
{
  g_autofree char *id = g_uuid_string_random ();

  return g_strconcat (self->folder, "/.millrace-", id, NULL);
}

/* A file without a name goes with the process, however that ends. It can be given one only through
 * /proc, and not every file system has such files. */
static gboolean
open_temporary (MrOutput *self)
{
  if (g_file_test ("/proc/self/fd", G_FILE_TEST_IS_DIR))
    self->fd = open (self->folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  if (self->fd < 0)
    {
      self->hidden = dup_hidden_name (self);
      self->fd = open (self->hidden, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    }
  return self->fd >= 0;
}

static gboolean
copy_permissions (const MrOutput *self)
{
  struct stat old;

  if (stat (self->path, &old) != 0)
    return TRUE;
  if (!S_ISREG (old.st_mode))
    {
      errno = S_ISDIR (old.st_mode) ? EISDIR : EINVAL;
      return FALSE;
    }
  /* Only root can keep the owner, and only a member the group. Another group gains nothing. */
  if (fchown (self->fd, old.st_uid, old.st_gid) != 0
      && fchown (self->fd, (uid_t) -1, old.st_gid) != 0)
    old.st_mode &= ~(mode_t) S_IRWXG | (old.st_mode & S_IRWXO) << 3;
  /* Some file systems have no permissions to set. */
  return fchmod (self->fd, old.st_mode & 0777) == 0 || errno == EPERM || errno == ENOTSUP;
}

MrOutput *
mr_output_new (const char *path, GError **error)
{
  MrOutput *self = g_new0 (MrOutput, 1);
  char *real = realpath (path, NULL);

  /* A symbolic link stays, and the file behind it is replaced. */
  self->path = g_strdup (real != NULL ? real : path);
  free (real);
  self->folder = g_path_get_dirname (self->path);
  self->made = g_ptr_array_new_with_free_func (g_free);
  self->fd = -1;

  if (make_folder (self, self->folder) && open_temporary (self) && copy_permissions (self))
    self->stream = gzdopen (fcntl (self->fd, F_DUPFD_CLOEXEC, 0),
                            mr_path_is_compressed (path) ? "wb3" : "wbT");
  if (self->stream == NULL)
    {
      fail_write (self, error);
      g_clear_pointer (&self, mr_output_free);
    }
  return self;
}

void
mr_output_free (MrOutput *self)
{
  if (self->stream != NULL)
    gzclose_w (self->stream);
  if (self->fd >= 0)
    close (self->fd);
  if (self->hidden != NULL)
    g_unlink (self->hidden);
  /* This fails, as it should, on a folder that has gained any file. */
  for (guint i = self->made->len; i > 0; i--)
    g_rmdir (self->made->pdata[i - 1]);

  g_ptr_array_unref (self->made);
  g_free (self->hidden);
  g_free (self->folder);
  g_free (self->path);
  g_free (self);
}

gboolean
mr_output_write (MrOutput *self, const char *bytes, gsize length, GError **error)
{
  return gzfwrite (bytes, 1, length, self->stream) == length || fail_write (self, error);
}

gboolean
mr_output_finish (MrOutput *self, GError **error)
{
  return (gzclose_w (g_steal_pointer (&self->stream)) == Z_OK && fsync (self->fd) == 0)
         || fail_write (self, error);
}

gboolean
mr_output_prepare (MrOutput *self, GError **error)
{
  g_autofree char *handle = g_strdup_printf ("/proc/self/fd/%d", self->fd);

  if (self->hidden != NULL)
    return TRUE;
  self->hidden = dup_hidden_name (self);
  return linkat (AT_FDCWD, handle, AT_FDCWD, self->hidden, AT_SYMLINK_FOLLOW) == 0
         || fail_write (self, error);
}

static gboolean
same_content (const char *first, const char *second)
{
  int fds[] = { open (first, O_RDONLY | O_CLOEXEC), open (second, O_RDONLY | O_CLOEXEC) };
  char blocks[2][16384];
  gssize length = 1;
  gboolean same = fds[0] >= 0 && fds[1] >= 0;

  while (same && length > 0)
    {
      length = read (fds[0], blocks[0], sizeof blocks[0]);
      same = length >= 0 && read (fds[1], blocks[1], sizeof blocks[1]) == length
             && memcmp (blocks[0], blocks[1], (gsize) length) == 0;
    }
  for (gsize i = 0; i < G_N_ELEMENTS (fds); i++)
    if (fds[i] >= 0)
      close (fds[i]);
  return same;
}

gboolean
mr_output_publish (MrOutput *self, GError **error)
{
  int folder;

  /* Programs that watch the file are not woken for nothing. */
  if (same_content (self->hidden, self->path))
    return TRUE;
  if (g_rename (self->hidden, self->path) != 0)
    return fail_write (self, error);
  g_clear_pointer (&self->hidden, g_free);

  /* The file is in place by now, so a folder that cannot be synced is no failure. */
  folder = open (self->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder >= 0)
    {
      fsync (folder);
      close (folder);
    }
  return TRUE;
}
