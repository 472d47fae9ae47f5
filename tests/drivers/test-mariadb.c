/* The contracts of mr-driver.h, on a MariaDB server. */
#include "drivers/mariadb/mr-mariadb.h"
#include "drivers/mr-location.h"
#include "drivers/mr-parameters.h"
#include "mr-test-files.h"
#include "mr-test-mariadb.h"

#define SLOW "SELECT count(*) FROM seq_1_to_9000000000 WHERE seq % 7 = 9"

static const MrDriver *const driver = &mr_mariadb_driver;
static MrTestMariadb *server;

typedef struct
{
  GCancellable *cancellable;
  MrSession *session;
  MrSession *other;
  GError *error;
} Fixture;

static MrSession *
open_session (MrAccess access, GCancellable *cancellable)
{
  g_autoptr (GTimeZone) zone = g_time_zone_new_utc ();
  g_autoptr (GError) error = NULL;
  MrLocation location = { driver, "db", strchr (mr_test_mariadb_get_url (server), '/'), zone };
  MrSession *session = driver->open (&location, access, cancellable, &error);

  g_assert_no_error (error);
  return session;
}

static void
run (MrSession *session, const char *sql)
{
  g_autoptr (GError) error = NULL;

  driver->execute (session, sql, NULL, &error);
  g_assert_no_error (error);
}

static void
assert_failed (Fixture *f, MrError code, const char *text)
{
  g_assert_error (f->error, MR_ERROR, (int) code);
  mr_assert_error_has (f->error, text);
  g_clear_error (&f->error);
}

static void
assert_refuses (Fixture *f, const char *sql, MrError code, const char *text)
{
  g_assert_false (driver->execute (f->session, sql, NULL, &f->error));
  assert_failed (f, code, text);
}

/* Returns: (nullable): the cells, each followed by a bar. */
static char *
ask (MrSession *session, const char *sql, GError **error)
{
  g_autoptr (MrReader) reader = driver->query (session, sql, NULL, error);
  g_autoptr (MrBatch) batch = reader != NULL ? mr_reader_collect (reader, 0, error) : NULL;
  GString *text = g_string_new (NULL);

  for (guint i = 0; batch != NULL && i < batch->n_rows * batch->n_columns; i++)
    {
      mr_value_append (&batch->values[i], text);
      g_string_append_c (text, '|');
    }
  return g_string_free (text, batch == NULL);
}

static void
assert_query (MrSession *session, const char *sql, const char *expected)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *found = ask (session, sql, &error);

  g_assert_no_error (error);
  g_assert_cmpstr (found, ==, expected);
}

static void
set_up (Fixture *f)
{
  f->cancellable = g_cancellable_new ();
  f->session = open_session (MR_ACCESS_WRITE, f->cancellable);
  f->other = open_session (MR_ACCESS_WRITE, NULL);
  run (f->other, "CREATE OR REPLACE TABLE t (id BIGINT PRIMARY KEY, s VARCHAR(9))");
}

static void
tear_down (Fixture *f)
{
  g_assert_no_error (f->error);
  g_clear_pointer (&f->session, mr_session_close);
  mr_session_close (f->other);
  g_object_unref (f->cancellable);
}

static void
test_parameters (Fixture *f, gconstpointer data)
{
  g_autoptr (GHashTable) parameters = g_hash_table_new (g_str_hash, g_str_equal);
  MrValue text = mr_value_text ("\\'; DROP TABLE t; -- é"), number = mr_value_integer (-3);

  g_hash_table_insert (parameters, "text", &text);
  g_hash_table_insert (parameters, "n", &number);
  f->session->parameters = parameters;
  assert_query (f->session, "SELECT :text, 1-:n, ':n'", "\\'; DROP TABLE t; -- é|4|:n|");
  assert_refuses (f, "DO :absent", MR_ERROR_NOT_FOUND, "absent");
}

static void
test_warnings (Fixture *f, gconstpointer data)
{
  g_assert_null (ask (f->session, "SELECT CAST('1x' AS SIGNED)", &f->error));
  assert_failed (f, MR_ERROR_MISFIT, "1x");
  run (f->session, "CREATE TEMPORARY TABLE amounts (d DECIMAL(4,1))");
  assert_refuses (f, "INSERT INTO amounts VALUES (1.25)", MR_ERROR_MISFIT, "column 'd'");
}

static void
test_failure_after_rows (Fixture *f, gconstpointer data)
{
  g_assert_null (ask (f->session, "BEGIN NOT ATOMIC SELECT 1; SELECT * FROM gone; END", &f->error));
  assert_failed (f, MR_ERROR_NOT_FOUND, "gone");
  assert_query (f->session, "BEGIN NOT ATOMIC SELECT 1; SELECT 2; END", "1|");
}

static void
test_several_queries (Fixture *f, gconstpointer data)
{
  const char *sql = "SELECT seq, NULLIF(CONCAT('n', seq), 'n9000') FROM seq_1_to_20000";
  g_autoptr (MrReader) first = driver->query (f->session, sql, NULL, &f->error);
  g_autoptr (MrReader) second = NULL;
  g_autoptr (MrBatch) start = mr_batch_new (2);
  g_autoptr (MrBatch) rest = NULL;
  g_autoptr (MrBatch) whole = NULL;

  g_assert_true (first->read (first, start, &f->error));
  second = driver->query (f->session, sql, NULL, &f->error);
  run (f->session, "INSERT INTO t VALUES (1, 'a')");
  rest = mr_reader_collect (first, 0, &f->error);
  whole = mr_reader_collect (second, 0, &f->error);
  g_assert_cmpuint (whole->n_rows, ==, 20000);
  g_assert_cmpuint (start->n_rows + rest->n_rows, ==, 20000);
  g_assert_cmpint (mr_batch_get_row (whole, 8999)[1].kind, ==, MR_KIND_NULL);
  for (guint i = 0; i < 2 * rest->n_rows; i++)
    g_assert_cmpint (mr_value_compare (&rest->values[i], &whole->values[2 * start->n_rows + i]), ==,
                     0);
}

static void
test_abandoned_query (Fixture *f, gconstpointer data)
{
  g_assert_true (driver->begin (f->session, &f->error));
  run (f->session, "INSERT INTO t VALUES (1, 'a')");
  mr_reader_free (driver->query (f->session, "SELECT * FROM seq_1_to_9000000000", NULL, &f->error));
  g_assert_true (driver->commit (f->session, &f->error));
  assert_query (f->other, "SELECT s FROM t", "a|");
}

static void
test_snapshot (Fixture *f, gconstpointer data)
{
  g_autoptr (MrSession) source = open_session (MR_ACCESS_READ, NULL);

  g_assert_true (driver->snapshot (source, NULL, &f->error));
  run (f->other, "INSERT INTO t VALUES (1, 'a')");
  assert_query (source, "SELECT count(*) FROM t", "0|");
  driver->rollback (source);
  assert_query (source, "SELECT count(*) FROM t", "1|");
  g_assert_false (driver->execute (source, "DELETE FROM t", NULL, &f->error));
  assert_failed (f, MR_ERROR_REFUSED, "read-only");
}

/* Writes @count rows, of which the last is @id and @text. */
static gboolean
write_rows (Fixture *f, int count, int id, const char *text)
{
  g_autoptr (MrDatastore) known = mr_datastore_new ("db", "t");
  g_autoptr (MrDatastore) table = driver->describe (f->session, known, FALSE, &f->error);
  g_autoptr (MrWriter) writer =
      driver->write (f->session, table, MR_TABLE_USER, table->columns, &f->error);
  g_autoptr (MrBatch) batch = mr_batch_new (2);

  for (int i = 1; i < count; i++)
    mr_batch_copy_row (batch, (MrValue[]){ mr_value_integer (i), mr_value_text ("é\t\\N\n") });
  mr_batch_copy_row (batch, (MrValue[]){ mr_value_integer (id), mr_value_text (text) });
  return writer->write (writer, batch, &f->error) && writer->finish (writer, &f->error);
}

/* Few rows go by INSERT, and many by LOAD DATA, which would only warn. */
static void
test_writing (Fixture *f, gconstpointer data)
{
  int count = GPOINTER_TO_INT (data);
  g_autofree char *expected = g_strdup_printf ("%d|E9095C4E0A|", count - 1);
  static const struct
  {
    int id;
    const char *text;
    MrError code;
    const char *message;
  } cases[] = {
    { 1, "a", MR_ERROR_DUPLICATE, "same key: id = '1'" },
    { 0, "far too long", MR_ERROR_MISFIT, "(0, far too long)" },
    { 0, "too long   ", MR_ERROR_MISFIT, "column 's'" },
    { 0, "日本", MR_ERROR_MISFIT, "latin1" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_assert_true (driver->begin (f->session, &f->error));
      g_assert_false (write_rows (f, count, cases[i].id, cases[i].text));
      assert_failed (f, cases[i].code, cases[i].message);
      driver->rollback (f->session);
    }
  g_assert_true (write_rows (f, count, 0, NULL));
  assert_query (f->other, "SELECT count(*), HEX(s) FROM t WHERE s IS NOT NULL GROUP BY 2",
                expected);
}

static void
test_no_local_file (Fixture *f, gconstpointer data)
{
  g_autoptr (MrTestFolder) folder = mr_test_folder_new ();
  g_autofree char *sql = g_strdup_printf ("LOAD DATA LOCAL INFILE '%s/own' INTO TABLE t", folder);

  mr_test_write (folder, "own", "1\tprivate\n", -1);
  assert_refuses (f, sql, MR_ERROR_FAILED, "no local file");
  assert_query (f->other, "SELECT count(*) FROM t", "0|");
}

static void
test_users_ddl_reaches_the_real_table (Fixture *f, gconstpointer data)
{
  g_autoptr (GHashTable) parameters = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (MrDatastore) table = mr_datastore_new ("c", "fresh");
  g_autofree char *create = NULL;
  MrValue plain = { .kind = MR_KIND_BOOLEAN };

  mr_datastore_add_column (table, "n", mr_type_of (MR_KIND_INTEGER));
  create = driver->syntax->create_table (table, MR_TABLE_USER);
  g_hash_table_insert (parameters, MR_PARAMETER_PLAIN_NAMES, &plain);
  f->session->parameters = parameters;
  g_assert_true (driver->begin (f->session, &f->error));
  run (f->session, create);
  assert_query (f->other, "SHOW TABLES LIKE 'fresh'", "");
  run (f->session, "CREATE INDEX IF NOT EXISTS by_n ON fresh (n); INSERT INTO fresh VALUES (7)");
  g_assert_true (driver->commit (f->session, &f->error));
  f->session->parameters = NULL;
  assert_query (f->other, "SELECT n FROM fresh FORCE INDEX (by_n)", "7|");
}

static void
test_ddl_commits_no_rows (Fixture *f, gconstpointer data)
{
  g_assert_true (driver->begin (f->session, &f->error));
  run (f->session, "CREATE TABLE IF NOT EXISTS early (n INT); INSERT INTO t VALUES (1, 'a');"
                   "CREATE TABLE IF NOT EXISTS t (n INT); CREATE TABLE IF NOT EXISTS late (n INT);"
                   "CREATE INDEX IF NOT EXISTS by_s ON t (s); INSERT INTO late VALUES (1)");
  assert_refuses (f, "ALTER TABLE t ADD n INT", MR_ERROR_REFUSED, "set-up step");
  assert_refuses (f, "BEGIN", MR_ERROR_REFUSED, "would commit");
  assert_query (f->other, "SELECT count(*) FROM t", "0|");
  driver->rollback (f->session);
  assert_query (f->other, "SHOW TABLES", "mr_unloaded|t|");

  g_assert_true (driver->begin (f->session, &f->error));
  run (f->session, "INSERT INTO t VALUES (1, 'a'); CREATE INDEX IF NOT EXISTS by_s ON t (s)");
  g_assert_true (driver->commit (f->session, &f->error));
  assert_query (f->other, "SELECT s FROM t FORCE INDEX (by_s)", "a|");
}

static void
await (MrSession *session, const char *sql)
{
  for (;; g_usleep (5 * G_TIME_SPAN_MILLISECOND))
    {
      g_autofree char *found = ask (session, sql, NULL);

      if (*found != '\0')
        return;
    }
}

static gpointer
cancel_when_busy (gpointer data)
{
  Fixture *f = data;

  await (f->other, "SELECT 1 FROM information_schema.PROCESSLIST WHERE INFO = '" SLOW "'");
  g_cancellable_cancel (f->cancellable);
  return NULL;
}

static void
test_cancelling_frees_locks (Fixture *f, gconstpointer data)
{
  GThread *thread;

  g_assert_true (driver->lock (f->session, "job", &f->error));
  g_setenv ("MILLRACE_LOCK_WAIT", "0.01", TRUE);
  {
    g_autoptr (MrSession) hasty = open_session (MR_ACCESS_WRITE, NULL);

    g_assert_false (driver->lock (hasty, "job", &f->error));
    assert_failed (f, MR_ERROR_BUSY, "Another runner");
  }
  g_unsetenv ("MILLRACE_LOCK_WAIT");
  thread = g_thread_new (NULL, cancel_when_busy, f);
  g_assert_null (ask (f->session, SLOW, &f->error));
  g_thread_join (thread);
  assert_failed (f, MR_ERROR_CANCELLED, "");
  g_assert_true (driver->lock (f->other, "job", &f->error));
}

static void
test_cut_read (Fixture *f, gconstpointer data)
{
  g_autofree char *id = ask (f->session, "SELECT CONNECTION_ID()", NULL);
  g_autofree char *sql = g_strconcat ("KILL ", g_strdelimit (id, "|", ' '), NULL);
  g_autoptr (MrReader) reader =
      driver->query (f->session, "SELECT * FROM seq_1_to_9000000000", NULL, &f->error);

  run (f->other, sql);
  g_assert_null (mr_reader_collect (reader, 0, &f->error));
  assert_failed (f, MR_ERROR_TRANSIENT, "“db”");
}

static gpointer
take_first_row (gpointer data)
{
  run (data, "UPDATE t SET s = 'other' WHERE id = 1");
  return NULL;
}

/* The server gives up the smaller transaction, whichever of the two closes the circle. */
static void
test_deadlock (Fixture *f, gconstpointer data)
{
  GThread *thread;

  run (f->other, "INSERT INTO t SELECT seq, 'old' FROM seq_1_to_50");
  g_assert_true (driver->begin (f->session, &f->error) && driver->begin (f->other, &f->error));
  run (f->session, "UPDATE t SET s = 'mine' WHERE id = 1");
  run (f->other, "UPDATE t SET s = 'other' WHERE id > 1");
  thread = g_thread_new (NULL, take_first_row, f->other);
  assert_refuses (f, "UPDATE t SET s = 'mine' WHERE id = 2", MR_ERROR_DEADLOCK, "Deadlock");
  g_thread_join (thread);
  assert_refuses (f, "INSERT INTO t VALUES (99, 'mine')", MR_ERROR_DEADLOCK, "Deadlock");
  g_assert_false (driver->commit (f->session, &f->error));
  assert_failed (f, MR_ERROR_DEADLOCK, "Deadlock");
  assert_query (f->other, "SELECT DISTINCT s FROM t", "other|");
}

typedef struct
{
  const char *path;
  void (*test) (Fixture *f, gconstpointer data);
  int data;
} Case;

static void
run_case (gconstpointer data)
{
  const Case *self = data;
  Fixture f = { 0 };

  if (server == NULL && (server = mr_test_mariadb_start ()) == NULL)
    return;
  set_up (&f);
  self->test (&f, GINT_TO_POINTER (self->data));
  tear_down (&f);
}

int
main (int argc, char **argv)
{
  static const Case tests[] = {
    { "/mariadb/parameters", test_parameters },
    { "/mariadb/warnings", test_warnings },
    { "/mariadb/failure-after-rows", test_failure_after_rows },
    { "/mariadb/several-queries", test_several_queries },
    { "/mariadb/abandoned-query", test_abandoned_query },
    { "/mariadb/snapshot", test_snapshot },
    { "/mariadb/writing-few", test_writing, 3 },
    { "/mariadb/writing-many", test_writing, 500 },
    { "/mariadb/no-local-file", test_no_local_file },
    { "/mariadb/ddl-commits-no-rows", test_ddl_commits_no_rows },
    { "/mariadb/users-ddl", test_users_ddl_reaches_the_real_table },
    { "/mariadb/cancelling-frees-locks", test_cancelling_frees_locks },
    { "/mariadb/cut-read", test_cut_read },
    { "/mariadb/deadlock", test_deadlock },
  };
  int status;

  g_test_init (&argc, &argv, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (tests); i++)
    g_test_add_data_func (tests[i].path, &tests[i], run_case);
  status = g_test_run ();
  g_clear_pointer (&server, mr_test_mariadb_stop);
  return status;
}
