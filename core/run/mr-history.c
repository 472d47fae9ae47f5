#include "run/mr-history.h"

#include "base/mr-names.h"
#include "store/mr-own-file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define APPLICATION_ID 0x4d524849 /* MRHI */
#define VERSION 1
#define BUSY_MILLISECONDS 10000
/* In the place of a strategy. */
#define WORKFLOW "workflow"

/* A run holds a lock on the byte at its id in the file PATH-lock. Such a lock dies with its
 * process, and unlike a process id it means the same in every container. The history file itself
 * would not do: closing any descriptor of it drops the locks that SQLite holds there. */
struct _MrHistory
{
  MrOwnFile file; /* not open until it exists */
  char *lock_path;
  int holder;      /* the descriptor that holds the locks, or -1 */
  int prober;      /* the one that tests them, since no descriptor sees its own */
  guint n_running; /* the runs begun here and not finished */
  gint64 polled_last, polled_alive;
};

static const char schema[] =
    "CREATE TABLE run (id INTEGER PRIMARY KEY, mapping TEXT NOT NULL, context TEXT,"
    " strategy TEXT NOT NULL, status TEXT NOT NULL, started INTEGER NOT NULL, duration INTEGER,"
    " read INTEGER, inserted INTEGER, updated INTEGER, deleted INTEGER, error TEXT,"
    " rejected INTEGER, captured INTEGER, memo TEXT);"
    "CREATE INDEX run_by_mapping ON run (mapping);"
    "CREATE INDEX run_running ON run (id) WHERE status = 'running';"
    "CREATE TABLE step (run INTEGER NOT NULL REFERENCES run ON DELETE CASCADE, name TEXT,"
    " place TEXT, sql TEXT, rows INTEGER, duration INTEGER, error TEXT, outcome INTEGER);"
    "CREATE INDEX step_by_run ON step (run);"
    "CREATE TABLE rating (mapping TEXT, target TEXT, context TEXT COLLATE NOCASE, number INTEGER,"
    " time INTEGER, run INTEGER, rows INTEGER, rejected INTEGER, cells INTEGER, present INTEGER,"
    " uncounted INTEGER, age INTEGER, goal INTEGER,"
    " PRIMARY KEY (mapping, target, context, number)) WITHOUT ROWID;"
    "PRAGMA application_id = " G_STRINGIFY (APPLICATION_ID) ";"
                                                            "PRAGMA user_version = " G_STRINGIFY (
                                                                VERSION) ";";

/* A run unlocks only after its last commit, which waits for readers. So within one statement, a
 * run that is running and has no lock is dead. */
#define SELECT_RUNS                                                                                \
  "SELECT id, mapping, context, strategy,"                                                         \
  " CASE WHEN status = 'running' AND NOT alive (id) THEN 'stopped' ELSE status END,"               \
  " started, duration, read, inserted, updated, deleted, error, rejected, captured, memo FROM "    \
  "run "

#define OF_TARGET "FROM rating WHERE mapping = ?1 AND target = ?2 AND context = ?3"

static gboolean
fail (const MrOwnFile *file, GError **error)
{
  int code = sqlite3_errcode (file->db);

  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
    return mr_fail (error, MR_ERROR_DAMAGED,
                    _ ("The run history “%s” is damaged. Remove it; no load depends on it."),
                    file->path);
  if (code == SQLITE_FULL || code == SQLITE_IOERR)
    return mr_fail (error, MR_ERROR_IO,
                    _ ("Cannot write the run history “%s”: %s. Make room on its disk; no load "
                       "depends on it."),
                    file->path, sqlite3_errmsg (file->db));
  return mr_fail (error, code == SQLITE_BUSY ? MR_ERROR_BUSY : MR_ERROR_IO,
                  _ ("Cannot use the run history “%s”: %s."), file->path,
                  sqlite3_errmsg (file->db));
}

static gboolean
end_transaction (MrHistory *self, gboolean good, GError **error)
{
  good = mr_own_file_end (&self->file, good, error);
  /* Each job of an agent has the file open, and others will have written it by the next time. */
  sqlite3_db_release_memory (self->file.db);
  return good;
}

static struct flock
lock_of (gint64 id, short type)
{
  return (struct flock){ .l_type = type, .l_whence = SEEK_SET, .l_start = id, .l_len = 1 };
}

static void
is_alive (sqlite3_context *context, int n_arguments, sqlite3_value **arguments)
{
  MrHistory *self = sqlite3_user_data (context);
  struct flock lock = lock_of (sqlite3_value_int64 (arguments[0]), F_WRLCK);

  if (self->prober < 0)
    self->prober = open (self->lock_path, O_RDONLY | O_CLOEXEC);
  sqlite3_result_int (context,
                      fcntl (self->prober, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK);
}

static gboolean
hold (MrHistory *self, gint64 id, GError **error)
{
  struct flock lock = lock_of (id, F_RDLCK);

  if (self->holder < 0)
    self->holder = open (self->lock_path, O_RDONLY | O_CREAT | O_CLOEXEC, 0666);
  if (self->holder < 0 || fcntl (self->holder, F_OFD_SETLK, &lock) != 0)
    return mr_fail (error, MR_ERROR_IO, _ ("Cannot lock “%s”: %s."), self->lock_path,
                    g_strerror (errno));
  return TRUE;
}

static void
release (MrHistory *self, gint64 id)
{
  struct flock lock = lock_of (id, F_UNLCK);

  fcntl (self->holder, F_OFD_SETLK, &lock);
}

static gboolean
connect_file (MrHistory *self, GError **error)
{
  sqlite3 *db;
  gboolean opened;

  if (self->file.db != NULL)
    return TRUE;

  opened = sqlite3_open (self->file.path, &self->file.db) == SQLITE_OK || fail (&self->file, error);
  if (opened)
    {
      sqlite3_busy_timeout (self->file.db, BUSY_MILLISECONDS);
      sqlite3_create_function (self->file.db, "alive", 1, SQLITE_UTF8, self, is_alive, NULL, NULL);
      if (mr_own_file_execute (&self->file, "PRAGMA synchronous = OFF; PRAGMA foreign_keys = ON",
                               error))
        return TRUE;
    }
  db = g_steal_pointer (&self->file.db);
  sqlite3_close (db);
  return FALSE;
}

/* Sets *@out_ready to whether the file has its tables yet. */
static gboolean
check_file (MrHistory *self, gboolean *out_ready, GError **error)
{
  gint64 found[3] = { 0 };

  *out_ready = FALSE;
  if (self->file.db == NULL && !g_file_test (self->file.path, G_FILE_TEST_EXISTS))
    return TRUE;
  if (!connect_file (self, error)
      || !mr_own_file_query (
          &self->file, error, mr_own_row_read_integers, found,
          "SELECT * FROM pragma_schema_version, pragma_application_id, pragma_user_version", ""))
    return FALSE;

  *out_ready = found[0] != 0;
  if (*out_ready && (found[1] != APPLICATION_ID || found[2] != VERSION))
    return mr_fail (error, MR_ERROR_DAMAGED,
                    _ ("“%s” is not a run history of this version of Millrace. Move it away."),
                    self->file.path);
  return TRUE;
}

MrHistory *
mr_history_open (const char *path, GError **error)
{
  g_autoptr (MrHistory) self = g_new0 (MrHistory, 1);
  gboolean ready;

  self->file.path = g_canonicalize_filename (path, NULL);
  self->lock_path = g_strconcat (self->file.path, "-lock", NULL);
  self->holder = self->prober = -1;
  self->polled_last = -1;
  self->file.fail = fail;
  return check_file (self, &ready, error) ? g_steal_pointer (&self) : NULL;
}

void
mr_history_free (MrHistory *self)
{
  mr_own_file_clear (&self->file);
  if (self->holder >= 0)
    close (self->holder);
  if (self->prober >= 0)
    close (self->prober);
  g_free (self->lock_path);
  g_free (self);
}

static gboolean
tidy (MrHistory *self, const char *mapping, GError **error)
{
  /* Once is enough for a load group, each of whose runs would test the locks of all before it. */
  return (self->n_running > 0
          || mr_own_file_execute (
              &self->file,
              "UPDATE run SET status = 'stopped' WHERE status = 'running' AND NOT alive (id)",
              error))
         && mr_own_file_query (
             &self->file, error, NULL, NULL,
             "DELETE FROM run WHERE mapping = ?1 AND status <> 'running' AND id <="
             " (SELECT id FROM run WHERE mapping = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?2)",
             "ti", mapping, (gint64) MR_HISTORY_RUNS_PER_MAPPING);
}

static gboolean
insert_run (MrHistory *self, const MrReport *report, gint64 *out_id, GError **error)
{
  return mr_own_file_query (&self->file, error, mr_own_row_read_integers, out_id,
                            "INSERT INTO run (mapping, context, strategy, status, started)"
                            " VALUES (?, ?, ?, 'running', ?) RETURNING id",
                            "ttti", report->mapping, report->context,
                            report->is_workflow
                                ? WORKFLOW
                                : mr_strategy_get_name (MAX (report->strategy, MR_STRATEGY_BATCH)),
                            report->started)
         && hold (self, *out_id, error) && tidy (self, report->mapping, error);
}

static void
release_all (MrHistory *self, MrReport *const *reports, guint n_reports)
{
  for (guint i = 0; i < n_reports; i++)
    if (reports[i]->id != 0)
      {
        release (self, reports[i]->id);
        self->n_running--;
      }
}

gboolean
mr_history_begin (MrHistory *self, MrReport *const *reports, guint n_reports, GError **error)
{
  gboolean ready, good;

  if (!connect_file (self, error) || !mr_own_file_execute (&self->file, "BEGIN IMMEDIATE", error))
    return FALSE;
  good = check_file (self, &ready, error)
         && (ready || mr_own_file_execute (&self->file, schema, error));
  for (guint i = 0; good && i < n_reports; i++)
    {
      good = insert_run (self, reports[i], &reports[i]->id, error);
      self->n_running += reports[i]->id != 0;
    }
  if (end_transaction (self, good, error))
    return TRUE;
  release_all (self, reports, n_reports);
  for (guint i = 0; i < n_reports; i++)
    reports[i]->id = 0;
  return FALSE;
}

/* Only the steps of a workflow are written more than once. The row is sought within the run, as a
 * transaction that failed leaves ids that others may take. */
static gboolean
write_steps (MrHistory *self, const MrReport *report, MrStepReport *const *steps, guint n_steps,
             GError **error)
{
  for (guint i = 0; i < n_steps; i++)
    {
      MrStepReport *step = steps[i];

      if (!mr_own_file_query (
              &self->file, error, mr_own_row_read_integers, &step->id,
              "REPLACE INTO step (rowid, run, name, place, sql, rows, duration, error, outcome)"
              " VALUES ((SELECT rowid FROM step WHERE rowid = ?1 AND run = ?2 AND name = ?3),"
              " ?2, ?3, ?, ?, ?, ?, ?, ?) RETURNING rowid",
              "iitttiiti", report->is_workflow ? step->id : 0, report->id, step->name, step->place,
              step->sql, step->rows, step->duration, step->error, (gint64) step->outcome))
        return FALSE;
    }
  return report->memo == NULL
         || mr_own_file_query (&self->file, error, NULL, NULL,
                               "UPDATE run SET memo = ? WHERE id = ?", "ti", report->memo,
                               report->id);
}

gboolean
mr_history_save (MrHistory *self, const MrReport *report, MrStepReport *const *steps, guint n_steps,
                 GError **error)
{
  return report->id == 0
         || (mr_own_file_execute (&self->file, "BEGIN IMMEDIATE", error)
             && end_transaction (self, write_steps (self, report, steps, n_steps, error), error));
}

static gboolean
update_run (MrHistory *self, const MrReport *report, GError **error)
{
  const MrCounts *counts = &report->counts;

  if (!write_steps (self, report, (MrStepReport **) report->steps->pdata, report->steps->len,
                    error))
    return FALSE;
  return mr_own_file_query (
      &self->file, error, NULL, NULL,
      "UPDATE run SET status = ?, duration = ?, read = ?, inserted = ?, updated = ?,"
      " deleted = ?, rejected = ?, captured = ?, error = ? WHERE id = ?",
      "tiiiiiiiti", mr_status_get_name (report->status), report->duration, counts->read,
      counts->inserted, counts->updated, counts->deleted, counts->rejected, counts->captured,
      report->error, report->id);
}

gboolean
mr_history_finish (MrHistory *self, MrReport *const *reports, guint n_reports, GError **error)
{
  gboolean saved;

  /* Their beginning could not be recorded, and the caller was told so then. */
  if (n_reports == 0 || reports[0]->id == 0)
    return TRUE;

  saved = mr_own_file_execute (&self->file, "BEGIN IMMEDIATE", error);
  for (guint i = 0; saved && i < n_reports; i++)
    saved = update_run (self, reports[i], error);
  saved = end_transaction (self, saved, error);
  release_all (self, reports, n_reports);
  return saved;
}

static void
read_run (sqlite3_stmt *row, gpointer reports)
{
  MrReport *report = mr_report_new (mr_own_row_get_text (row, 1));

  report->id = sqlite3_column_int64 (row, 0);
  if (*mr_own_row_get_text (row, 2) != '\0')
    mr_set_string (&report->context, mr_own_row_get_text (row, 2));
  mr_strategy_parse (mr_own_row_get_text (row, 3), &report->strategy, NULL);
  while (report->status < MR_STATUS_STOPPED
         && !g_str_equal (mr_status_get_name (report->status), mr_own_row_get_text (row, 4)))
    report->status++;
  report->started = sqlite3_column_int64 (row, 5);
  report->duration = sqlite3_column_int64 (row, 6);
  report->counts = (MrCounts){ sqlite3_column_int64 (row, 7),  sqlite3_column_int64 (row, 8),
                               sqlite3_column_int64 (row, 9),  sqlite3_column_int64 (row, 10),
                               sqlite3_column_int64 (row, 12), sqlite3_column_int64 (row, 13) };
  report->error = g_strdup ((const char *) sqlite3_column_text (row, 11));
  report->is_workflow = g_str_equal (mr_own_row_get_text (row, 3), WORKFLOW);
  report->memo =
      g_strdup ((const char *) sqlite3_column_text (row, sqlite3_column_count (row) - 1));
  g_ptr_array_add (reports, report);
}

static void
read_step (sqlite3_stmt *row, gpointer report)
{
  MrStepReport *step =
      mr_report_add_step (report, mr_own_row_get_text (row, 0), mr_own_row_get_text (row, 1),
                          mr_own_row_get_text (row, 2));

  step->rows = sqlite3_column_int64 (row, 3);
  step->outcome = (MrStepOutcome) CLAMP (sqlite3_column_int (row, 6), 0, MR_OUTCOME_KEPT);
  if (step->outcome == MR_OUTCOME_RUNNING && ((MrReport *) report)->status != MR_STATUS_RUNNING)
    step->outcome = MR_OUTCOME_STOPPED;
  step->duration = sqlite3_column_int64 (row, 4);
  step->error = g_strdup ((const char *) sqlite3_column_text (row, 5));
}

/* @sql takes the text ?1 and the integer ?2. */
static GPtrArray *
list_runs (MrHistory *self, const char *sql, const char *text, gint64 integer, GError **error)
{
  g_autoptr (GPtrArray) reports = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_report_free);
  gboolean ready;

  if (!check_file (self, &ready, error)
      || (ready
          && !mr_own_file_query (&self->file, error, read_run, reports, sql, "ti", text, integer)))
    return NULL;
  return g_steal_pointer (&reports);
}

GPtrArray *
mr_history_list (MrHistory *self, const char *mapping, guint limit, GError **error)
{
  return list_runs (self,
                    mapping != NULL ? SELECT_RUNS "WHERE mapping = ?1 ORDER BY id DESC LIMIT ?2"
                                    : SELECT_RUNS "ORDER BY id DESC LIMIT ?2",
                    mapping, limit > 0 ? (gint64) limit : -1, error);
}

MrReport *
mr_history_get (MrHistory *self, gint64 id, GError **error)
{
  g_autoptr (GPtrArray) found = list_runs (self, SELECT_RUNS "WHERE id = ?2", NULL, id, error);

  if (found == NULL)
    return NULL;
  if (found->len == 0)
    return mr_fail_null (error, MR_ERROR_NOT_FOUND, _ ("The history has no run %lld."),
                         (long long) id);
  if (!mr_own_file_query (
          &self->file, error, read_step, found->pdata[0],
          "SELECT name, place, sql, rows, duration, error, outcome FROM step WHERE run = ?"
          " ORDER BY rowid",
          "i", id))
    return NULL;
  return g_ptr_array_steal_index (found, 0);
}

gboolean
mr_history_add_rating (MrHistory *self, const char *mapping, const char *target,
                       const char *context, const MrRating *rating, GError **error)
{
  gboolean ready, good;
  gint64 number = 0;

  if (!connect_file (self, error) || !mr_own_file_execute (&self->file, "BEGIN IMMEDIATE", error))
    return FALSE;
  good = check_file (self, &ready, error)
         && (ready || mr_own_file_execute (&self->file, schema, error))
         && mr_own_file_query (&self->file, error, mr_own_row_read_integers, &number,
                               "SELECT max (number) " OF_TARGET, "ttt", mapping, target, context)
         && mr_own_file_query (&self->file, error, NULL, NULL,
                               "INSERT INTO rating VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                               "tttiiiiiiiiii", mapping, target, context, ++number, rating->time,
                               rating->run, rating->rows, rating->rejected, rating->cells,
                               rating->present, rating->uncounted, rating->age, rating->goal)
         && mr_own_file_query (&self->file, error, NULL, NULL,
                               "DELETE " OF_TARGET " AND number <= ?4", "ttti", mapping, target,
                               context, number - MR_HISTORY_RATINGS_PER_TARGET);
  return end_transaction (self, good, error);
}

static void
read_rating (sqlite3_stmt *row, gpointer ratings)
{
  gint64 n[9] = { 0 };
  MrRating rating;

  mr_own_row_read_integers (row, n);
  rating = (MrRating){ n[0], n[1], n[2], n[3], n[4], n[5], n[6], n[7], n[8] };
  g_array_append_val (ratings, rating);
}

GArray *
mr_history_list_ratings (MrHistory *self, const char *mapping, const char *target,
                         const char *context, guint limit, GError **error)
{
  g_autoptr (GArray) ratings = g_array_new (FALSE, FALSE, sizeof (MrRating));
  gboolean ready;

  if (!check_file (self, &ready, error)
      || (ready
          && !mr_own_file_query (
              &self->file, error, read_rating, ratings,
              "SELECT time, run, rows, rejected, cells, present, uncounted, age, goal " OF_TARGET
              " ORDER BY number DESC LIMIT ?4",
              "ttti", mapping, target, context, limit > 0 ? (gint64) limit : -1)))
    return NULL;
  return g_steal_pointer (&ratings);
}

gboolean
mr_history_prune (MrHistory *self, gint64 moment, GError **error)
{
  gboolean ready;

  return check_file (self, &ready, error)
         && (!ready
             || mr_own_file_query (
                 &self->file, error, NULL, NULL,
                 "DELETE FROM run WHERE started < ? AND (status <> 'running' OR NOT alive (id))",
                 "i", moment));
}

gboolean
mr_history_poll (MrHistory *self)
{
  gint64 found[2] = { 0 };
  gboolean ready, read;

  if (self->file.db == NULL && (!check_file (self, &ready, NULL) || !ready))
    return FALSE;

  /* A timer must not wait for a writer; the next tick will see what it wrote. */
  sqlite3_busy_timeout (self->file.db, 0);
  read = mr_own_file_query (&self->file, NULL, mr_own_row_read_integers, found,
                            "SELECT (SELECT max (id) FROM run),"
                            " (SELECT count (*) FROM run WHERE status = 'running' AND alive (id))",
                            "");
  sqlite3_busy_timeout (self->file.db, BUSY_MILLISECONDS);
  if (!read || (found[0] == self->polled_last && found[1] == self->polled_alive))
    return FALSE;

  self->polled_last = found[0];
  self->polled_alive = found[1];
  return TRUE;
}
