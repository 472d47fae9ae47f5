/* From SQLite's result codes to errors that name the place and the remedy. */
#include "drivers/sqlite/mr-sqlite-session.h"

#include <errno.h>

const char *
mr_sqlite_get_place (MrSqlite *self)
{
  const MrLocation *location = self->session.location;

  return location->address != NULL ? location->address : location->connection;
}

gboolean
mr_sqlite_fail_no_table (MrSqlite *self, const char *table, GError **error)
{
  return mr_fail (error, MR_ERROR_NOT_FOUND,
                  _ ("Database “%s” has no table “%s”. Restore it, or run `millrace reverse %s` to "
                     "see what is there."),
                  mr_sqlite_get_place (self), table, self->session.location->connection);
}

static gboolean
explain_sql (MrSqlite *self, const char *message, GError **error)
{
  static const char no_table[] = "no such table: ";
  const char *place = mr_sqlite_get_place (self);

  if (g_str_has_prefix (message, no_table))
    return mr_sqlite_fail_no_table (self, message + strlen (no_table), error);
  if (g_str_has_prefix (message, "no such column")
      || strstr (message, " has no column named ") != NULL)
    return mr_fail (
        error, MR_ERROR_DRIFT,
        _ ("Database “%s” reports: %s. If the table has changed, run `millrace reverse %s`."),
        place, message, self->session.location->connection);
  if (g_str_equal (message, "integer overflow"))
    return mr_fail (error, MR_ERROR_MISFIT,
                    _ ("An integer is out of range. Cast the values to decimal."));
  if (g_str_has_prefix (message, "too many ") || strstr (message, "too large") != NULL
      || g_str_has_prefix (message, "at most ") || strstr (message, "stack overflow") != NULL)
    return mr_fail (
        error, MR_ERROR_LIMIT,
        _ ("A statement in database “%s” is past a limit of SQLite: %s. Split the mapping in two."),
        place, message);
  return mr_fail (error, MR_ERROR_FAILED, _ ("Database “%s” refused a statement: %s."), place,
                  message);
}

static gboolean
explain_io (MrSqlite *self, sqlite3 *db, GError **error)
{
  const char *place = mr_sqlite_get_place (self);
  int cause = sqlite3_system_errno (db);

  /* A failed commit leaves its cause only with the file. */
  if (cause == 0)
    sqlite3_file_control (db, "main", SQLITE_FCNTL_LAST_ERRNO, &cause);
  if ((sqlite3_errcode (db) & 0xff) == SQLITE_FULL || cause == ENOSPC || cause == EDQUOT
      || cause == EFBIG)
    return mr_fail (error, MR_ERROR_IO,
                    _ ("The disk is full under database “%s” or its temporary files. Free some "
                       "space, or point TMPDIR at a larger disk."),
                    place);
  return mr_fail (
      error, MR_ERROR_IO,
      _ ("Cannot use database “%s”: %s. Check the file, its folder and the space on their disk."),
      place, cause != 0 ? g_strerror (cause) : sqlite3_errmsg (db));
}

gboolean
mr_sqlite_explain (MrSqlite *self, sqlite3 *db, GError **error)
{
  const char *place = mr_sqlite_get_place (self);
  const char *message = sqlite3_errmsg (db);
  int code = sqlite3_extended_errcode (db);

  if (!mr_check_cancelled (self->session.cancellable, error))
    return FALSE;
  if (code == MR_SQLITE_MISFIT)
    return mr_fail (error, MR_ERROR_MISFIT, "%s", message);
  if (code == SQLITE_CONSTRAINT_PRIMARYKEY || code == SQLITE_CONSTRAINT_UNIQUE
      || code == SQLITE_CONSTRAINT_ROWID)
    return mr_fail (error, MR_ERROR_DUPLICATE,
                    _ ("Two rows have the same key in database “%s”: %s."), place, message);
  if (code == SQLITE_READONLY_ROLLBACK)
    return mr_fail (error, MR_ERROR_IO,
                    _ ("Database “%s” holds a write that was cut off. Open it once with the "
                       "program that writes it, which undoes that write."),
                    place);

  switch (code & 0xff)
    {
    case SQLITE_BUSY:
      return mr_fail (error, MR_ERROR_BUSY,
                      _ ("Database “%s” is locked by another program. Try again when that has "
                         "finished, or set MILLRACE_LOCK_WAIT to the seconds to wait."),
                      place);
    case SQLITE_READONLY:
    case SQLITE_PERM:
      return mr_fail (
          error, MR_ERROR_REFUSED,
          self->access == MR_ACCESS_READ
              ? _ ("Database “%s” is read-only here: it is open as a source, or SQLite may not "
                   "write to its folder.")
              : _ ("Database “%s” is read-only. Allow writing to the file and its folder."),
          place);
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
      return mr_fail (error, MR_ERROR_DAMAGED,
                      _ ("“%s” is damaged, or is not a SQLite database: %s. Check the path, or "
                         "restore the file from a backup."),
                      place, message);
    case SQLITE_FULL:
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN:
      return explain_io (self, db, error);
    case SQLITE_CONSTRAINT:
    case SQLITE_MISMATCH:
      return mr_fail (error, MR_ERROR_CONSTRAINT,
                      _ ("A row breaks a constraint in database “%s”: %s. Correct the data, or the "
                         "constraint."),
                      place, message);
    case SQLITE_TOOBIG:
      return mr_fail (error, MR_ERROR_LIMIT,
                      _ ("A value or row for database “%s” is larger than SQLite's limit of 1 GB."),
                      place);
    default:
      return explain_sql (self, message, error);
    }
}
