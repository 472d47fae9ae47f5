/* Removing a target that was made in vain, but never from under another writer.
 *
 * Each writer holds a read lock on one byte of the *folder*, chosen by the file's name. The file
 * itself will not do: closing any descriptor of it drops the locks that SQLite holds there. */
#include "drivers/sqlite/mr-sqlite-session.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/file.h>

struct _MrSqliteClaim
{
  char *path;
  int folder; /* -1 where it cannot be opened; the file then stays */
  gboolean was_missing;
};

static struct flock
get_range (const MrSqliteClaim *claim, short type)
{
  g_autofree char *name = g_path_get_basename (claim->path);

  return (struct flock){
    .l_type = type, .l_whence = SEEK_SET, .l_start = g_str_hash (name) >> 1, .l_len = 1
  };
}

/* Makes claiming and removing take turns. Either takes an instant, so a longer wait means that some
 * other program locks the folder for its own ends. */
static gboolean
lock_folder (const MrSqliteClaim *claim)
{
  for (int attempt = 0; attempt < 500; attempt++)
    {
      if (flock (claim->folder, LOCK_EX | LOCK_NB) == 0)
        return TRUE;
      if (errno != EWOULDBLOCK)
        break;
      g_usleep (2000);
    }
  return FALSE;
}

MrSqliteClaim *
mr_sqlite_claim_new (const char *path, GError **error)
{
  g_autofree char *folder = g_path_get_dirname (path);
  MrSqliteClaim *claim;
  struct flock range;

  if (g_mkdir_with_parents (folder, 0777) != 0)
    {
      const char *cause = g_strerror (errno);

      return mr_fail_null (
          error, MR_ERROR_IO,
          _ ("Cannot make the folder for database “%s”: %s. Check the path and its permissions."),
          path, cause);
    }
  claim = g_new0 (MrSqliteClaim, 1);
  claim->path = g_strdup (path);
  claim->folder = open (folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  range = get_range (claim, F_RDLCK);

  lock_folder (claim);
  claim->was_missing = fcntl (claim->folder, F_OFD_SETLK, &range) == 0
                       && !g_file_test (path, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK);
  flock (claim->folder, LOCK_UN);
  return claim;
}

static gboolean
is_empty (const char *path)
{
  GStatBuf status;

  return g_stat (path, &status) == 0 && status.st_size == 0;
}

static void
remove_if_unwanted (const MrSqliteClaim *claim, sqlite3 *db)
{
  struct flock range = get_range (claim, F_WRLCK);

  if (!lock_folder (claim) || fcntl (claim->folder, F_OFD_GETLK, &range) != 0
      || range.l_type != F_UNLCK)
    return;
  /* SQLite's own lock tells of other programs. Without a journal, it needs no space on the disk. */
  sqlite3_busy_handler (db, NULL, NULL);
  sqlite3_progress_handler (db, 0, NULL, NULL);
  if (sqlite3_exec (db, "PRAGMA main.journal_mode = MEMORY; BEGIN EXCLUSIVE", NULL, NULL, NULL)
      != SQLITE_OK)
    return;
  if (is_empty (claim->path))
    g_unlink (claim->path);
  sqlite3_exec (db, "ROLLBACK", NULL, NULL, NULL);
}

void
mr_sqlite_claim_release (MrSqliteClaim *claim, sqlite3 *db)
{
  if (claim->was_missing && db != NULL)
    {
      /* After a failed write, it takes a read to play back the journal. */
      sqlite3_exec (db, "PRAGMA main.page_count", NULL, NULL, NULL);
      if (is_empty (claim->path))
        remove_if_unwanted (claim, db);
    }
  if (claim->folder >= 0)
    g_close (claim->folder, NULL);
  g_free (claim->path);
  g_free (claim);
}
