#include "drivers/collection/mr-walk.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC (DIR, closedir)

typedef struct _Level Level;
struct _Level
{
  const Level *above;
  guint depth;
  struct stat status;
};

const char *
mr_path_below (const char *root, const char *path)
{
  return path + strlen (root) + strspn (path + strlen (root), "/");
}

gboolean
mr_fail_unreadable (const char *path, GError **error)
{
  int code = errno;
  g_autofree char *shown = g_filename_display_name (path);

  return mr_fail (error, code == ENOENT ? MR_ERROR_NOT_FOUND : MR_ERROR_IO,
                  _ ("Cannot read “%s”: %s. Check that it is there, and its permissions."), shown,
                  g_strerror (code));
}

static gboolean
is_above (const Level *level)
{
  for (const Level *each = level->above; each != NULL; each = each->above)
    if (each->status.st_dev == level->status.st_dev && each->status.st_ino == level->status.st_ino)
      return TRUE;
  return FALSE;
}

/* Most file systems tell the type in the listing, which saves a call for each of many files. */
static gboolean
find_type (const char *path, const struct dirent *entry, int *out_type, GError **error)
{
  struct stat status;

  if (entry->d_type != DT_LNK && entry->d_type != DT_UNKNOWN)
    *out_type = entry->d_type;
  else if (stat (path, &status) == 0)
    *out_type = IFTODT (status.st_mode);
  else if (errno == ENOENT)
    *out_type = DT_REG;
  else
    return mr_fail_unreadable (path, error);
  return TRUE;
}

static gboolean
walk_below (MrWalk *self, const char *folder, const Level *above, GError **error)
{
  g_autoptr (DIR) dir = opendir (folder);
  Level level = { above, above != NULL ? above->depth + 1 : 0 };
  const struct dirent *entry;

  if (dir == NULL || fstat (dirfd (dir), &level.status) != 0)
    return mr_fail_unreadable (folder, error);
  if (is_above (&level))
    return TRUE;
  if (level.depth > MR_WALK_MAX_DEPTH)
    return mr_fail (error, MR_ERROR_LIMIT,
                    _ ("The folder “%s” lies more than %d folders deep. Connect to a folder nearer "
                       "to it."),
                    folder, MR_WALK_MAX_DEPTH);

  for (errno = 0; (entry = readdir (dir)) != NULL; errno = 0)
    {
      const char *name = entry->d_name;
      g_autofree char *path = g_build_filename (folder, name, NULL);
      int type = DT_UNKNOWN;

      if (g_str_equal (name, ".") || g_str_equal (name, ".."))
        continue;
      if (!find_type (path, entry, &type, *name != '.' ? error : NULL) && *name != '.')
        return FALSE;
      if (type == DT_DIR && self->enters (self, folder, name)
          && !walk_below (self, path, &level, error))
        return FALSE;
      if (type == DT_REG && *name != '.' && !self->visit (self, path, error))
        return FALSE;
    }
  return errno == 0 || mr_fail_unreadable (folder, error);
}

gboolean
mr_walk (MrWalk *self, const char *folder, GError **error)
{
  return walk_below (self, folder, NULL, error);
}
