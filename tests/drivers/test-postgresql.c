/* The contracts of mr-driver.h, on a PostgreSQL server. Its own text is the witness for values. */
#include "drivers/mr-location.h"
#include "drivers/postgresql/mr-postgresql.h"
#include "mr-test-files.h"
#include "mr-test-postgres.h"

static const MrDriver *const driver = &mr_postgresql_driver;
static MrTestPostgres *server;

typedef struct
{
  GCancellable *cancellable;
  MrSession *session;
  GError *error;
} Fixture;

static MrSession *
open_in (Fixture *f, MrAccess access, const char *zone_name)
{
  g_autoptr (GTimeZone) zone = g_time_zone_new_identifier (zone_name);
  MrLocation location = { driver, "db", strchr (mr_test_postgres_get_url (server), '/'), zone };
  MrSession *session = driver->open (&location, access, f->cancellable, &f->error);

  g_assert_no_error (f->error);
  return session;
}

static void
run_in (Fixture *f, MrSession *session, const char *sql)
{
  driver->execute (session, sql, NULL, &f->error);
  g_assert_no_error (f->error);
}

static void
run (Fixture *f, const char *sql)
{
  run_in (f, f->session, sql);
}

static void
assert_failed (Fixture *f, MrError code, const char *text)
{
  g_assert_error (f->error, MR_ERROR, (int) code);
  mr_assert_error_has (f->error, text);
  g_clear_error (&f->error);
}

static MrBatch *
fetch (Fixture *f, MrSession *session, const char *sql, const GArray *fields)
{
  g_autoptr (MrReader) reader = driver->query (session, sql, fields, &f->error);

  return reader != NULL ? mr_reader_collect (reader, 0, &f->error) : NULL;
}

/* Compares the cells, each followed by a bar. */
static void
assert_query (Fixture *f, MrSession *session, const char *sql, const char *expected)
{
  g_autoptr (MrBatch) batch = fetch (f, session, sql, NULL);
  g_autoptr (GString) text = g_string_new (NULL);

  g_assert_no_error (f->error);
  for (guint i = 0; i < batch->n_rows * batch->n_columns; i++)
    {
      mr_value_append (&batch->values[i], text);
      g_string_append_c (text, '|');
    }
  g_assert_cmpstr (text->str, ==, expected);
}

static MrDatastore *
describe (Fixture *f, const char *name)
{
  g_autoptr (MrDatastore) known = mr_datastore_new ("db", name);
  MrDatastore *table = driver->describe (f->session, known, FALSE, &f->error);

  g_assert_no_error (f->error);
  return table;
}

static void
write_rows (Fixture *f, const MrDatastore *table, const MrBatch *rows)
{
  g_autoptr (MrWriter) writer =
      driver->write (f->session, table, MR_TABLE_USER, table->columns, &f->error);

  if (writer != NULL && writer->write (writer, rows, &f->error))
    writer->finish (writer, &f->error);
}

/* Both have a column v. A reader and a writer share the session throughout. */
static void
copy_table (Fixture *f, const char *from, const char *to)
{
  g_autoptr (MrDatastore) source = describe (f, from);
  g_autoptr (MrDatastore) target = describe (f, to);
  g_autoptr (MrWriter) writer =
      driver->write (f->session, target, MR_TABLE_USER, source->columns, &f->error);
  g_autoptr (MrReader) reader = driver->read (f->session, source, source->columns, &f->error);
  g_autoptr (MrBatch) batch = mr_batch_new (source->columns->len);

  g_assert_no_error (f->error);
  while (reader->read (reader, batch, &f->error) && batch->n_rows > 0
         && writer->write (writer, batch, &f->error))
    ;
  if (f->error == NULL)
    writer->finish (writer, &f->error);
}

static void
test_round_trip (Fixture *f)
{
  static const char *const cases[][2] = {
    { "bool", "'{t,f}'" },
    { "int2", "'{-32768,32767}'" },
    { "int4", "'{-2147483648,0,2147483647}'" },
    { "int8", "'{-9223372036854775808,9223372036854775807}'" },
    { "numeric(38,18)",
      "'{70123456789.000000000000000321,-99999999999999999999.999999999999999999,0}'" },
    { "numeric(5,-2)", "'{1234500,0}'" },
    { "numeric(3,5)", "'{0.00123}'" },
    { "numeric", "'{0.000,1e37,-1e-38,99999999999999999999999999999999999999,10000,0.0001}'" },
    { "numeric", "ARRAY(SELECT round((i * 7919 % 10007 - 5000)::numeric ^ (i % 6) / 10::numeric ^ "
                 "(i % 17), i % 19)"
                 " FROM generate_series(1, 3000) i WHERE i * 7919 % 10007 <> 5000)" },
    { "float8", "'{NaN,-Infinity,-0,5e-324,1.7976931348623157e308,0.1}'" },
    { "float4", "'{NaN,Infinity,0.1,1e-45,3.4028235e38,16777216,1.1754944e-38}'" },
    { "text", "ARRAY['', 'NULL', '\\N', E'a\\tb\\r\\n\\\\.', 'é😀', repeat('x', 300000)]" },
    { "varchar(2)", "ARRAY['éé', 'a ']" },
    { "char(3)", "ARRAY['a', '']" },
    { "bytea", "ARRAY['\\x', '\\x005c0aff']" },
    { "date", "'{0001-01-01,0007-06-21,1999-12-31,9999-12-31}'" },
    { "time(3)", "'{00:00,23:59:59.999,24:00}'" },
    { "timestamp", "'{0001-01-01,\"1969-12-31 23:59:59.999999\",\"9999-12-31 23:59:59.999999\"}'" },
    { "timestamptz", "'{\"2031-03-09 02:30:00.123456+05:30\",\"1800-01-01 00:00Z\"}'" },
    { "interval", "'{\"-1 year 2 days -00:00:00.000001\",0,\"1000000 hours\"}'" },
    { "uuid", "'{00000000-0000-0000-0000-0000000000ff,a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11}'" },
    { "json", "ARRAY[' {\"a\":  1e2, \"a\": \"\\u0000\"}', 'null']" },
    { "jsonb", "ARRAY['{\"b\": [1.50], \"a\": \"\\n\"}']" },
    { "money", "'{12.34,-0.01}'" },
    { "inet", "'{10.0.0.1,10.0.0.0/8}'" },
    { "timetz", "'{08:00+05:30}'" },
    { "tstzrange", "ARRAY['[2031-01-01,)', 'empty']" },
    { "bit(3)", "'{101}'" },
    { "point", "ARRAY['(0.1,2)']" },
  };

  /* The second column, which has no binary form here, makes everything go as text. */
  for (gsize i = 0; i < 2 * G_N_ELEMENTS (cases); i++)
    {
      const char *const *each = cases[i / 2];
      g_autofree char *sql = g_strdup_printf (
          "DROP TABLE IF EXISTS a, b; CREATE TABLE a (v %s, w %s); CREATE TABLE b (LIKE a);"
          "INSERT INTO a SELECT unnest(%s::%s[]) UNION ALL SELECT NULL",
          each[0], i % 2 == 0 ? "int" : "int[]", each[1], each[0]);

      g_test_message ("%s", each[0]);
      run (f, sql);
      copy_table (f, "a", "b");
      g_assert_no_error (f->error);
      assert_query (f, f->session,
                    "SELECT ARRAY(SELECT a::text FROM a ORDER BY 1) = ARRAY(SELECT b::text FROM b "
                    "ORDER BY 1)",
                    "true|");
    }
}

static void
test_misfits (Fixture *f)
{
  static const char *const cases[][4] = {
    { "numeric", "NaN", "numeric", "NaN" },
    { "numeric", "-Infinity", "numeric", "-Infinity" },
    { "numeric", "1e38", "numeric", "100000000000000000000000000000000000000" },
    { "numeric", "1e-39", "numeric", "0.00000000000" },
    { "date", "infinity", "date", "infinity" },
    { "date", "0044-03-15 BC", "date", "0044-03-15 BC" },
    { "timestamptz", "-infinity", "timestamptz", "-infinity" },
    { "timestamp", "12000-01-02 03:00", "timestamp", "12000-01-02 03:00" },
    { "int8", "2147483648", "int4", "2147483648" },
    { "numeric", "1.005", "numeric(10,2)", "1.005" },
    { "numeric", "150", "numeric(5,-2)", "150" },
    { "numeric", "1.5", "int8", "1.5" },
    { "float8", "0.123456789012", "float4", "0.123456789012" },
    { "text", "ab ", "varchar(2)", "'ab '" },
    { "timestamp", "2031-01-01 00:00:00.5", "timestamp(0)", "00.5" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *sql = g_strdup_printf (
          "DROP TABLE IF EXISTS a, b; CREATE TABLE a (id int, v %s); CREATE TABLE b (id int, v %s);"
          "INSERT INTO a VALUES (7, '%s')",
          cases[i][0], cases[i][2], cases[i][1]);

      g_test_message ("%s", sql);
      run (f, sql);
      copy_table (f, "a", "b");
      mr_assert_error_has (f->error, "“v”");
      mr_assert_error_has (f->error, "id = 7");
      assert_failed (f, MR_ERROR_MISFIT, cases[i][3]);
    }
}

static void
test_streams (Fixture *f)
{
  g_autoptr (MrReader) first = NULL;
  g_autoptr (MrReader) failing = NULL;
  g_autoptr (MrBatch) batch = mr_batch_new (1);
  g_autoptr (MrBatch) rest = NULL;

  run (f, "CREATE TABLE a AS SELECT i, md5(i::text) FROM generate_series(1, 40000) i; CREATE TABLE "
          "b (LIKE a)");
  first = driver->query (f->session, "SELECT i FROM a ORDER BY i", NULL, &f->error);
  g_assert_true (first->read (first, batch, &f->error));
  failing = driver->query (f->session, "SELECT 1 / (30000 - i) FROM a", NULL, &f->error);
  copy_table (f, "a", "b");
  g_assert_no_error (f->error);
  assert_query (f, f->session, "SELECT count(*), count(DISTINCT md5) FROM b NATURAL JOIN a",
                "40000|40000|");

  rest = mr_reader_collect (first, 0, &f->error);
  g_assert_cmpuint (batch->n_rows + rest->n_rows, ==, 40000);
  for (guint i = 0; i < rest->n_rows; i++)
    g_assert_cmpint (rest->values[i].integer, ==, batch->n_rows + i + 1);
  g_assert_null (mr_reader_collect (failing, 0, &f->error));
  assert_failed (f, MR_ERROR_MISFIT, "division by zero");

  /* One that is left early is stopped, both as a COPY and when prepared. */
  for (int i = 0; i < 2; i++)
    {
      g_autoptr (MrReader) endless = driver->query (
          f->session,
          i == 0 ? "SELECT generate_series(1, 1e12)" : "SELECT ARRAY[generate_series(1, 1e12)]",
          NULL, &f->error);

      g_assert_true (endless->read (endless, batch, &f->error));
    }
  assert_query (f, f->session, "SELECT count(*) FROM b", "40000|");
}

static void
test_failures_keep_the_transaction (Fixture *f)
{
  g_autoptr (MrDatastore) table = NULL;
  g_autoptr (MrBatch) rows = NULL;
  gint64 count;

  run (
      f,
      "CREATE TABLE t (id int PRIMARY KEY, v text CHECK (v <> '')); INSERT INTO t VALUES (9, 'x')");
  for (int i = 0; i < 3; i++)
    {
      driver->execute (f->session, "INSERT INTO t VALUES (1); INSERT INTO t VALUES (9)", NULL,
                       &f->error);
      assert_failed (f, MR_ERROR_DUPLICATE, "(id)=(9)");
    }
  driver->execute (f->session, "UPDATE t SET v = ''", NULL, &f->error);
  assert_failed (f, MR_ERROR_CONSTRAINT, "t_v_check");
  g_assert_null (fetch (f, f->session, "SELECT nope FROM t", NULL));
  assert_failed (f, MR_ERROR_DRIFT, "nope");

  table = describe (f, "t");
  rows = fetch (f, f->session, "VALUES (2, 'a'), (9, 'b')", NULL);
  write_rows (f, table, rows);
  assert_failed (f, MR_ERROR_DUPLICATE, "(id)=(9)");
  rows->values[3] = (MrValue){ .kind = MR_KIND_TEXT, .length = 5, .text = "ab\0cd" };
  write_rows (f, table, rows);
  mr_assert_error_has (f->error, "Column “v” of “db.t”, in row 2, id = 9");
  assert_failed (f, MR_ERROR_MISFIT, "NUL");

  g_assert_true (driver->execute (f->session, "SELECT 1; UPDATE t SET v = 'y'", &count, &f->error));
  g_assert_cmpint (count, ==, 1);
  assert_query (f, f->session, "TABLE t", "9|y|");
}

/* From the third time on, a few rows go by a prepared INSERT. */
static void
test_few_rows (Fixture *f)
{
  g_autoptr (MrBatch) rows =
      fetch (f, f->session, "VALUES (1, 2, 1.25, 'a'), (2, NULL, 0.5, '')", NULL);
  g_autoptr (MrDatastore) table = NULL;

  run (f, "CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, up int REFERENCES t,"
          " n numeric(5,2), v text)");
  table = describe (f, "t");
  for (int i = 0; i < 4; i++)
    {
      run (f, "DELETE FROM t");
      write_rows (f, table, rows);
      assert_query (f, f->session, "TABLE t", "1|2|1.25|a|2||0.50||");
    }
  assert_query (f, f->session,
                "SELECT count(*) FROM pg_prepared_statements WHERE statement LIKE 'INSERT%'", "1|");
  write_rows (f, table, rows);
  assert_failed (f, MR_ERROR_DUPLICATE, "(id)=(1)");

  run (f, "DELETE FROM t; ALTER TABLE t ALTER n TYPE numeric(5,1)");
  for (int i = 0; i < 4; i++)
    {
      write_rows (f, table, rows);
      assert_failed (f, MR_ERROR_MISFIT, "Column “n”");
    }
  run (f, "ALTER TABLE t ALTER n TYPE numeric(6,3)");
  write_rows (f, table, rows);
  assert_query (f, f->session, "SELECT n FROM t", "1.250|0.500|");
}

/* The BEGIN of a later transaction travels with its first statement. */
static void
test_late_begin (Fixture *f)
{
  run (f, "CREATE TABLE t (id int PRIMARY KEY)");
  for (int i = 0; i < 3; i++)
    {
      g_assert_true (driver->begin (f->session, &f->error));
      driver->execute (f->session, "INSERT INTO t VALUES (1), (1)", NULL, &f->error);
      assert_failed (f, MR_ERROR_DUPLICATE, "(id)=(1)");
      run (f, "INSERT INTO t VALUES (2)");
      assert_query (f, f->session, "SELECT id, current_setting('transaction_isolation') FROM t",
                    "2|repeatable read|");
      driver->rollback (f->session);
      assert_query (f, f->session, "SELECT count(*) FROM t", "0|");
    }
}

static void
test_parameters (Fixture *f)
{
  g_autoptr (GHashTable) parameters = g_hash_table_new (g_str_hash, g_str_equal);
  MrValue value = mr_value_text ("4';");
  const char *sql = "SELECT :p IS NULL, concat(:p), ':p'";

  f->session->parameters = parameters;
  g_hash_table_insert (parameters, "p", &value);
  assert_query (f, f->session, sql, "false|4';|:p|");
  value = mr_value_integer (5);
  assert_query (f, f->session, sql, "false|5|:p|");
  value = mr_value_text (NULL);
  assert_query (f, f->session, sql, "true||:p|");
  value = mr_value_text ("41");
  assert_query (f, f->session, "SELECT 1::bigint + :p", "42|");
  g_assert_null (fetch (f, f->session, "SELECT :absent", NULL));
  assert_failed (f, MR_ERROR_NOT_FOUND, "absent");

  /* What was prepared outlives a change of the table's types. */
  run (f, "CREATE TABLE t AS SELECT 1 AS v");
  assert_query (f, f->session, "TABLE t", "1|");
  assert_query (f, f->session, "TABLE t", "1|");
  run (f, "ALTER TABLE t ALTER v TYPE float8 USING 0.5");
  assert_query (f, f->session, "TABLE t", "0.5|");
}

static void
test_snapshot (Fixture *f)
{
  g_autoptr (MrSession) source = open_in (f, MR_ACCESS_READ, "+05:30");
  g_autoptr (GPtrArray) tables = g_ptr_array_new_with_free_func (mr_object_unref);

  run (f, "CREATE TABLE t AS SELECT 1 AS v; CREATE MATERIALIZED VIEW m AS TABLE t");
  g_assert_true (driver->commit (f->session, &f->error));
  g_ptr_array_add (tables, describe (f, "m"));
  g_ptr_array_add (tables, describe (f, "t"));
  g_assert_true (driver->snapshot (source, tables, &f->error));
  run (f, "INSERT INTO t VALUES (2)");
  f->session->patience = 1000;
  g_assert_true (driver->begin (f->session, &f->error));
  driver->execute (f->session, "TRUNCATE t", NULL, &f->error);
  assert_failed (f, MR_ERROR_BUSY, "MILLRACE_LOCK_WAIT");

  run_in (f, source, "CREATE TEMP TABLE w (v int)");
  run_in (f, source, "INSERT INTO w TABLE t");
  assert_query (f, source, "SELECT v, '2031-01-01 00:00Z'::timestamptz::timestamp FROM w",
                "1|2031-01-01 05:30:00|");
  driver->execute (source, "DELETE FROM t", NULL, &f->error);
  assert_failed (f, MR_ERROR_REFUSED, "read-only");
  g_assert_true (driver->commit (source, &f->error));
  g_assert_null (fetch (f, source, "WITH d AS (DELETE FROM t RETURNING v) TABLE d", NULL));
  assert_failed (f, MR_ERROR_REFUSED, "read-only");
}

static gpointer
cancel_soon (gpointer cancellable)
{
  g_usleep (20000);
  g_cancellable_cancel (cancellable);
  return NULL;
}

static void
test_interruptions (Fixture *f)
{
  g_autoptr (MrSession) other = open_in (f, MR_ACCESS_WRITE, "UTC");
  GThread *thread = g_thread_new ("cancel", cancel_soon, f->cancellable);

  driver->execute (f->session, "SELECT pg_sleep(600)", NULL, &f->error);
  assert_failed (f, MR_ERROR_CANCELLED, "Stopped");
  g_thread_join (thread);
  g_cancellable_reset (f->cancellable);

  /* Rows that are cut off must not look like the last. */
  g_assert_true (driver->lock (other, "group", &f->error));
  g_assert_false (driver->lock (f->session, "group", &f->error));
  assert_failed (f, MR_ERROR_BUSY, "Another runner");
  g_assert_null (
      fetch (f, other,
             "SELECT i, CASE WHEN i = 20000 THEN pg_terminate_backend(pg_backend_pid()) END"
             " FROM generate_series(1, 30000) i",
             NULL));
  assert_failed (f, MR_ERROR_TRANSIENT, "Try again");
  g_assert_false (driver->commit (other, &f->error));
  assert_failed (f, MR_ERROR_TRANSIENT, "was lost");
  run (f, "SET LOCAL lock_timeout = 0");
  g_assert_true (driver->lock (f->session, "group", &f->error));
}

static void
test_conflict (Fixture *f)
{
  g_autoptr (MrSession) other = open_in (f, MR_ACCESS_WRITE, "UTC");

  run_in (f, other, "CREATE TABLE t AS SELECT 1 AS v");
  assert_query (f, f->session, "TABLE t", "1|");
  run_in (f, other, "UPDATE t SET v = 2");
  driver->execute (f->session, "UPDATE t SET v = 3", NULL, &f->error);
  assert_failed (f, MR_ERROR_DEADLOCK, "Try again");
}

static void
test_versions (Fixture *f)
{
  static const char *const changes[] = {
    "ALTER TABLE t ADD x int",
    "CREATE TABLE part PARTITION OF t DEFAULT",
    "CREATE TRIGGER g BEFORE UPDATE ON part FOR EACH ROW EXECUTE FUNCTION "
    "suppress_redundant_updates_trigger()",
    "ALTER TABLE part DISABLE TRIGGER g",
    "DROP TABLE t",
  };
  MrVersions before, after;

  run (f, "CREATE TABLE t (v int) PARTITION BY LIST (v)");
  mr_object_unref (describe (f, "t"));
  for (gsize i = 0; i < G_N_ELEMENTS (changes); i++)
    {
      g_assert_true (driver->get_versions (f->session, &before, &f->error));
      run (f, "DROP TABLE IF EXISTS other; CREATE TABLE other (); ANALYZE t");
      g_assert_true (driver->get_versions (f->session, &after, &f->error));
      g_assert_cmpint (before.schema, ==, after.schema);
      run (f, changes[i]);
      g_assert_true (driver->get_versions (f->session, &after, &f->error));
      g_assert_cmpint (before.schema, !=, after.schema);
    }
}

static char *
give_password (const char *url)
{
  return g_strconcat ("for ", url, NULL);
}

static void
test_password_hook (void)
{
  g_autoptr (MrProject) project = mr_project_new (".");
  MrConnection *connection = mr_object_new (MR_OBJECT_CONNECTION, "c");
  g_autoptr (MrLocation) location = NULL;

  g_hash_table_insert (connection->urls, g_strdup ("default"),
                       g_strdup ("postgresql://me@127.0.0.1/db"));
  mr_project_put (project, connection);
  mr_location_set_password_func (give_password);
  location = mr_location_new (project, "c", NULL, NULL);
  mr_location_set_password_func (NULL);
  g_assert_cmpstr (location->password, ==, "for postgresql://me@127.0.0.1/db");
}

typedef struct
{
  const char *path;
  void (*run) (Fixture *f);
} Test;

/* Each test starts within a transaction, in an empty schema. */
static void
run_test (gconstpointer test)
{
  Fixture f = { 0 };

  if (server == NULL && (server = mr_test_postgres_start ()) == NULL)
    return;
  f.cancellable = g_cancellable_new ();
  f.session = open_in (&f, MR_ACCESS_WRITE, "America/Denver");
  run (&f, "SET LOCAL lock_timeout = 0; DROP SCHEMA public CASCADE; CREATE SCHEMA public");
  g_assert_true (driver->begin (f.session, &f.error));
  ((const Test *) test)->run (&f);
  g_assert_no_error (f.error);
  mr_session_close (f.session);
  g_object_unref (f.cancellable);
}

int
main (int argc, char **argv)
{
  static const Test tests[] = {
    { "/postgresql/round-trip", test_round_trip },
    { "/postgresql/misfits", test_misfits },
    { "/postgresql/streams", test_streams },
    { "/postgresql/failures", test_failures_keep_the_transaction },
    { "/postgresql/few-rows", test_few_rows },
    { "/postgresql/late-begin", test_late_begin },
    { "/postgresql/parameters", test_parameters },
    { "/postgresql/snapshot", test_snapshot },
    { "/postgresql/interruptions", test_interruptions },
    { "/postgresql/conflict", test_conflict },
    { "/postgresql/versions", test_versions },
  };
  int status;

  g_setenv ("MILLRACE_LOCK_WAIT", "0.2", TRUE);
  g_test_init (&argc, &argv, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (tests); i++)
    g_test_add_data_func (tests[i].path, &tests[i], run_test);
  g_test_add_func ("/postgresql/password-hook", test_password_hook);
  status = g_test_run ();
  g_clear_pointer (&server, mr_test_postgres_stop);
  return status;
}
