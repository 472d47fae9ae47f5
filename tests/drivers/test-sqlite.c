#include "drivers/mr-location.h"
#include "drivers/sqlite/mr-sqlite.h"
#include "mr-test-files.h"

#include <signal.h>
#include <sqlite3.h>
#include <sys/resource.h>
#include <sys/stat.h>

#define SERIES(n)                                                                                  \
  "WITH RECURSIVE s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < " #n ") "

static const MrDriver *const driver = &mr_sqlite_driver;

typedef struct
{
  MrTestFolder *folder;
  char *path;
  GCancellable *cancellable;
  MrSession *session;
  GError *error;
} Fixture;

static MrSession *
open_session (Fixture *f, MrAccess access)
{
  g_autoptr (MrLocation) location = mr_location_new_embedded ("db", f->path, NULL);

  return driver->open (location, access, f->cancellable, &f->error);
}

static void
run (Fixture *f, const char *sql)
{
  driver->execute (f->session, sql, NULL, &f->error);
  g_assert_no_error (f->error);
}

static void
set_up (Fixture *f, gconstpointer sql)
{
  f->folder = mr_test_folder_new ();
  f->path = g_build_filename (f->folder, "a b?.db", NULL);
  f->cancellable = g_cancellable_new ();
  f->session = open_session (f, MR_ACCESS_WRITE);
  g_assert_no_error (f->error);
  run (f, sql);
}

static void
tear_down (Fixture *f, gconstpointer sql)
{
  g_assert_no_error (f->error);
  g_clear_pointer (&f->session, mr_session_close);
  g_object_unref (f->cancellable);
  g_free (f->path);
  mr_test_folder_free (f->folder);
}

static void
assert_failed (Fixture *f, MrError code, const char *text)
{
  g_assert_error (f->error, MR_ERROR, (int) code);
  mr_assert_error_has (f->error, text);
  g_clear_error (&f->error);
}

/* Frees @reader, and compares its cells, each followed by a bar. */
static void
assert_cells (Fixture *f, MrReader *reader, const char *expected)
{
  g_autoptr (MrBatch) batch = reader != NULL ? mr_reader_collect (reader, 0, &f->error) : NULL;
  g_autoptr (GString) text = g_string_new (NULL);

  g_assert_no_error (f->error);
  for (guint i = 0; i < batch->n_rows * batch->n_columns; i++)
    {
      mr_value_append (&batch->values[i], text);
      g_string_append_c (text, '|');
    }
  g_assert_cmpstr (text->str, ==, expected);
  mr_reader_free (reader);
}

static void
assert_query (Fixture *f, const char *sql, const char *expected)
{
  assert_cells (f, driver->query (f->session, sql, NULL, &f->error), expected);
}

static MrDatastore *
describe (Fixture *f, const char *name, gboolean examine)
{
  g_autoptr (MrDatastore) known = mr_datastore_new ("db", name);
  MrDatastore *table = driver->describe (f->session, known, examine, &f->error);

  g_assert_no_error (f->error);
  return table;
}

static MrColumn *
add_column (MrDatastore *table, const char *name, const char *type_name)
{
  MrType type;

  g_assert_true (mr_type_parse (type_name, &type, NULL));
  return mr_datastore_add_column (table, name, type);
}

/* Writes @cells, row after row. */
static void
write_cells (Fixture *f, const MrDatastore *table, const char *const *cells, guint n_cells)
{
  g_autoptr (MrWriter) writer =
      driver->write (f->session, table, MR_TABLE_USER, table->columns, &f->error);
  g_autoptr (MrBatch) batch = mr_batch_new (table->columns->len);

  g_assert_no_error (f->error);
  for (guint done = 0; done < n_cells;)
    {
      MrValue *row = mr_batch_add_row (batch);

      for (guint i = 0; i < batch->n_columns; i++)
        {
          MrValue text = mr_value_text (cells[done++]);
          MrScratch scratch;

          row[i] = text;
          if (text.kind != MR_KIND_NULL)
            g_assert_true (mr_value_parse (((MrColumn *) table->columns->pdata[i])->type, text.text,
                                           text.length, NULL, &scratch, &row[i], NULL));
          mr_batch_keep (batch, &row[i]);
        }
      if (done < n_cells && !mr_batch_is_full (batch))
        continue;
      if (!writer->write (writer, batch, &f->error))
        return;
      mr_batch_clear (batch);
    }
  writer->finish (writer, &f->error);
}

static void
test_round_trip (Fixture *f, gconstpointer sql)
{
  static const char *const types[] = { "integer",      "boolean", "decimal(10,2)",
                                       "decimal(*,2)", "decimal", "decimal(38,18)",
                                       "float",        "text(3)", "bytes",
                                       "date",         "time",    "timestamp",
                                       "timestamptz",  "uuid",    "json" };
  static const char *const cells[] = { "1",
                                       "true",
                                       "2.00",
                                       "0.10",
                                       "0.125",
                                       "70123456789.000000000000000321",
                                       "1e+300",
                                       "007",
                                       "\\x00",
                                       "2031-04-02",
                                       "08:00:00",
                                       "2031-04-02 08:00:00.25",
                                       "2031-04-02 08:00:00+00:00",
                                       "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
                                       "1e5" };
  g_autoptr (MrDatastore) table = mr_datastore_new ("db", "order \"é\" 's");
  g_autoptr (MrDatastore) found = NULL;
  g_autoptr (GString) expected = g_string_new (NULL);
  g_autofree char *create = NULL;

  for (gsize i = 0; i < G_N_ELEMENTS (types); i++)
    {
      add_column (table, types[i], types[i])->required = i == 0;
      g_string_append_printf (expected, "%s|", cells[i]);
    }
  mr_properties_set (table->object.properties, "key", "integer");
  create = driver->syntax->create_table (table, MR_TABLE_USER);
  g_assert_true (driver->begin (f->session, NULL));
  run (f, create);
  write_cells (f, table, cells, G_N_ELEMENTS (cells));
  g_assert_true (driver->commit (f->session, NULL));
  assert_query (f, "PRAGMA journal_mode", "wal|");

  found = describe (f, mr_datastore_get_resource (table), TRUE);
  g_assert_cmpstr (mr_object_get (found, "key"), ==, "integer");
  for (guint i = 0; i < table->columns->len; i++)
    {
      MrType type = ((MrColumn *) table->columns->pdata[i])->type;

      g_assert_true (mr_type_equal (type, ((MrColumn *) found->columns->pdata[i])->type));
      g_assert_true (driver->syntax->same_storage (type, found->columns->pdata[i]));
    }
  assert_cells (f, driver->read (f->session, found, found->columns, &f->error), expected->str);
}

static void
test_examine (Fixture *f, gconstpointer sql)
{
  static const struct
  {
    const char *declared, *values, *type;
  } cases[] = {
    { "INT", "(1),(2.5)", "float" },
    { "INT", "(9007199254740993),(2.5)", "decimal" },
    { "INT", "(1),('')", "text" },
    { "NUMERIC(10,2)", "(1.125)", "decimal(11,3)" },
    { "NUMERIC(10,2)", "(1.0/3)", "decimal" },
    { "NVARCHAR(2)", "('abc')", "text" },
    { "DATE", "('2020-01-01'),('2020-01-01T10:00')", "timestamp" },
    { "DATETIME", "('2020-01-01T10:00Z')", "timestamptz" },
    { "DATETIME", "(1700000000)", "integer" },
    { "DATE", "('2020-02-30')", "text" },
    { "BOOLEAN", "(1),(2)", "integer" },
    { "", "(1),(NULL)", "integer" },
    { "", "(NULL)", "text" },
    { "", "(1),(x'00'),('a'),(2)", "bytes" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *create =
          g_strdup_printf ("DROP TABLE IF EXISTS t; CREATE TABLE t (a %s); INSERT INTO t VALUES %s",
                           cases[i].declared, cases[i].values);
      g_autoptr (MrDatastore) table = NULL;
      g_autofree char *type = NULL;

      run (f, create);
      table = describe (f, "t", TRUE);
      type = mr_type_to_string (mr_datastore_find_column (table, "a")->type);
      g_assert_cmpstr (type, ==, cases[i].type);
    }
}

static const char catalog_sql[] = "CREATE TABLE p (a TEXT, b INT, PRIMARY KEY (b, a)); CREATE "
                                  "TABLE mr_own (a); CREATE VIEW v AS SELECT * FROM p;"
                                  "CREATE TABLE c (x INT UNIQUE, y TEXT NOT NULL UNIQUE, z INT AS "
                                  "(x + 1), FOREIGN KEY (x, y) REFERENCES P)";

static void
test_catalog (Fixture *f, gconstpointer sql)
{
  g_autoptr (GPtrArray) tables = driver->list (f->session, NULL, NULL);
  g_autoptr (MrDatastore) child = describe (f, "c", FALSE);
  g_auto (GStrv) unique = driver->list_unique_columns (f->session, child, NULL);
  const MrReference *reference = child->references->pdata[0];

  g_assert_cmpuint (tables->len, ==, 3);
  g_assert_cmpstr (mr_object_get (tables->pdata[2], "view"), ==, "true");
  g_assert_cmpstr (mr_object_get (child, "key"), ==, "y");
  g_assert_cmpuint (child->columns->len, ==, 3);
  g_assert_cmpstr (reference->datastore, ==, "db.p");
  g_assert_cmpstrv (reference->referenced, ((const char *[]){ "b", "a", NULL }));
  g_assert_cmpstrv (unique, ((const char *[]){ "x", "y", NULL }));

  g_assert_true (driver->begin (f->session, NULL));
  run (f, "INSERT INTO c VALUES (1, 'a')");
  driver->commit (f->session, &f->error);
  assert_failed (f, MR_ERROR_CONSTRAINT, "table “c”");
}

static const char guards_sql[] =
    "CREATE TABLE t (id INTEGER PRIMARY KEY, n INT, d NUMERIC(5,2), s TEXT COLLATE NOCASE);"
    "INSERT INTO t VALUES (7, 1, 0.1 + 0.2, 'A')";

static void
test_guards (Fixture *f, gconstpointer sql)
{
  g_autoptr (MrDatastore) table = describe (f, "t", FALSE);
  g_autofree char *check = driver->syntax->check_columns (table, table->columns, "t");
  g_autofree char *d = driver->syntax->read_column (table, table->columns->pdata[2], "d", NULL);
  g_autofree char *s = driver->syntax->read_column (table, table->columns->pdata[3], "s", NULL);
  g_autofree char *id = driver->syntax->store_column (table, table->columns->pdata[0], "NULL");
  g_autofree char *query = g_strdup_printf ("SELECT %s, %s = 'a' FROM t WHERE %s", d, s, check);
  g_autofree char *insert = g_strdup_printf ("INSERT INTO t (id) VALUES (%s)", id);

  assert_query (f, query, "0.3|0|");
  run (f, "UPDATE t SET d = 1.234");
  driver->execute (f->session, query, NULL, &f->error);
  assert_failed (f, MR_ERROR_MISFIT, "“d” of “db.t” holds 1.234 in the row with id = 7");
  run (f, "UPDATE t SET n = 'x'");
  driver->execute (f->session, query, NULL, &f->error);
  assert_failed (f, MR_ERROR_MISFIT, "“n” of “db.t” holds 'x' in the row with id = 7");
  driver->execute (f->session, insert, NULL, &f->error);
  assert_failed (f, MR_ERROR_MISFIT, "cannot be NULL");
  driver->execute (f->session, "SELECT \"gone\" FROM t", NULL, &f->error);
  assert_failed (f, MR_ERROR_DRIFT, "gone");
}

static const char write_sql[] =
    "CREATE TABLE t (id INTEGER PRIMARY KEY, a INTEGER CHECK (a IS NOT 13))";

static void
test_bad_rows (Fixture *f, gconstpointer sql)
{
  static const struct
  {
    const char *type, *cells[2];
    MrError code;
    const char *message;
  } cases[] = {
    { "integer", { NULL, "1" }, MR_ERROR_MISFIT, "cannot be NULL" },
    { "integer", { "1", "13" }, MR_ERROR_CONSTRAINT, "id = 1, a = 13" },
    { "text", { "1", "007" }, MR_ERROR_MISFIT, "change the value '007'" },
    { "float", { "1", "NaN" }, MR_ERROR_MISFIT, "NaN" },
    { "decimal(*,2)",
      { "1", "12345678901234.56" },
      MR_ERROR_MISFIT,
      "millrace set db.t.a type \"decimal(38,2)\"" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (MrDatastore) table = mr_datastore_new ("db", "t");

      add_column (table, "id", "integer");
      add_column (table, "a", cases[i].type);
      write_cells (f, table, cases[i].cells, 2);
      assert_failed (f, cases[i].code, cases[i].message);
    }
}

/* The duplicate is met in a multi-row insert, and then among rows that were set aside for sorting.
 */
static void
test_scattered_keys (Fixture *f, gconstpointer sql)
{
  static const guint places[] = { 100, 39000, 0 };
  g_autoptr (MrDatastore) table = mr_datastore_new ("db", "t");

  add_column (table, "id", "integer");
  for (gsize i = 0; i < G_N_ELEMENTS (places); i++)
    {
      g_autoptr (GPtrArray) cells = g_ptr_array_new_with_free_func (g_free);

      for (guint row = 0; row < 40000; row++)
        g_ptr_array_add (
            cells, g_strdup_printf ("%u", row > 0 && row == places[i] ? 7919 : row * 7919 % 40000));
      g_assert_true (driver->begin (f->session, NULL));
      write_cells (f, table, (const char *const *) cells->pdata, cells->len);
      if (places[i] > 0)
        assert_failed (f, MR_ERROR_DUPLICATE, "same key: id = 7919.");
      else
        assert_query (f, "SELECT count(*), sum(id) FROM t", "40000|799980000|");
      driver->rollback (f->session);
    }
}

/* Keys that count up are left to SQLite only where it would pick the same ones. */
static void
test_counting_keys (Fixture *f, gconstpointer sql)
{
  static const struct
  {
    const char *create;
    int first;
  } cases[] = {
    { "CREATE TABLE c (a, id INTEGER PRIMARY KEY)", 1 },
    { "CREATE TABLE c (a, id INTEGER PRIMARY KEY)", -10000 },
    { "CREATE TABLE c (a, id INTEGER PRIMARY KEY); INSERT INTO c VALUES (NULL, 99999)", 1 },
    { "CREATE TABLE c (a, id INTEGER PRIMARY KEY AUTOINCREMENT); INSERT INTO c VALUES (0, 99999);"
      "DELETE FROM c",
      1 },
  };
  g_autoptr (MrDatastore) table = mr_datastore_new ("db", "c");
  MrValue row[2];

  add_column (table, "a", "integer");
  add_column (table, "id", "integer");
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (MrBatch) batch = mr_batch_new (2);
      g_autoptr (MrWriter) writer = NULL;

      run (f, cases[i].create);
      writer = driver->write (f->session, table, MR_TABLE_USER, table->columns, NULL);
      for (int n = 0; n < 20000; n++)
        {
          row[0] = row[1] = mr_value_integer (cases[i].first + n + n / 777);
          mr_batch_copy_row (batch, row);
          if (batch->n_rows < 1000)
            continue;
          g_assert_true (writer->write (writer, batch, NULL));
          mr_batch_clear (batch);
        }
      g_assert_true (writer->finish (writer, NULL));
      assert_query (f, "SELECT count(*) FROM c WHERE a = id", "20000|");
      run (f, "DROP TABLE c");
    }
}

static const char alter_sql[] =
    "CREATE TABLE t (id INTEGER PRIMARY KEY /* mr_key */, \"a,(\" DECIMAL(5, 2) NOT NULL, mine "
    "TEXT DEFAULT ',');"
    "CREATE TABLE child (id REFERENCES t ON DELETE CASCADE); CREATE INDEX by_mine ON t (mine); "
    "CREATE VIEW v AS SELECT * FROM t;"
    "INSERT INTO t VALUES (1, 1.5, 'kept'); INSERT INTO child VALUES (1);"
    "CREATE TRIGGER note AFTER INSERT ON t BEGIN INSERT INTO child VALUES (new.id); END";

static void
test_alter (Fixture *f, gconstpointer sql)
{
  g_autoptr (MrDatastore) table = mr_datastore_new ("db", "t");
  g_autoptr (MrDatastore) found = NULL;
  MrColumn *amount = add_column (table, "a,(", "integer");

  add_column (table, "id", "integer")->required = TRUE;
  add_column (table, "new", "date");
  mr_properties_set (table->object.properties, "key", "id");
  g_assert_true (driver->begin (f->session, NULL));
  driver->alter (f->session, table, &f->error);
  assert_failed (f, MR_ERROR_MISFIT, "1.5");

  amount->type = mr_type_decimal (38, 3);
  driver->alter (f->session, table, &f->error);
  run (f, "INSERT INTO t (id, \"a,(\") VALUES (2, '2.000')");
  assert_query (f, "SELECT * FROM v", "1|1.500|kept||2|2.000|,||");
  assert_query (f, "SELECT id FROM child UNION ALL SELECT name FROM pragma_index_list('t')",
                "1|2|by_mine|");

  mr_properties_set (table->object.properties, "key", "new");
  driver->alter (f->session, table, &f->error);
  assert_failed (f, MR_ERROR_REFUSED, "“child”");
  run (f, "DROP TRIGGER note; DROP TABLE child");
  g_assert_true (driver->alter (f->session, table, NULL));
  found = describe (f, "t", FALSE);
  g_assert_cmpstr (mr_object_get (found, "key"), ==, "new");
  g_assert_true (driver->commit (f->session, NULL));
}

static void
test_new_file (Fixture *f, gconstpointer sql)
{
  MrSession *second = open_session (f, MR_ACCESS_WRITE);

  mr_session_close (g_steal_pointer (&f->session));
  g_assert_true (g_file_test (f->path, G_FILE_TEST_EXISTS));
  mr_session_close (second);

  g_free (f->path);
  f->path = g_build_filename (f->folder, "deep", "new.db", NULL);
  f->session = open_session (f, MR_ACCESS_WRITE);
  g_assert_true (driver->begin (f->session, NULL));
  run (f, "PRAGMA max_page_count = 20; CREATE TABLE t (a)");
  driver->execute (f->session, "INSERT INTO t VALUES (zeroblob(1000000))", NULL, &f->error);
  assert_failed (f, MR_ERROR_IO, "disk is full");
  mr_session_close (g_steal_pointer (&f->session));
  g_assert_null (open_session (f, MR_ACCESS_READ));
  assert_failed (f, MR_ERROR_NOT_FOUND, "new.db” does not exist");

  mr_test_write (f->folder, "deep/new.db", "This is no database, but a line of text.", -1);
  g_assert_null (open_session (f, MR_ACCESS_READ));
  assert_failed (f, MR_ERROR_DAMAGED, "new.db");
}

static void
test_file_size_limit (Fixture *f, gconstpointer sql)
{
  struct rlimit usual, limited;

  g_assert_cmpint (getrlimit (RLIMIT_FSIZE, &usual), ==, 0);
  limited = (struct rlimit){ 1000000, usual.rlim_max };
  signal (SIGXFSZ, SIG_IGN);
  g_assert_true (driver->begin (f->session, NULL));
  run (f, "CREATE TABLE t (a); INSERT INTO t VALUES (zeroblob(2000000))");
  setrlimit (RLIMIT_FSIZE, &limited);
  driver->commit (f->session, &f->error);
  setrlimit (RLIMIT_FSIZE, &usual);
  assert_failed (f, MR_ERROR_IO, "disk is full");
  mr_session_close (g_steal_pointer (&f->session));
  g_assert_false (g_file_test (f->path, G_FILE_TEST_EXISTS));
}

static void
test_write_while_reading (Fixture *f, gconstpointer sql)
{
  g_autoptr (MrDatastore) table = mr_datastore_new ("db", "w");
  g_autoptr (GHashTable) parameters = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (MrBatch) batch = mr_batch_new (1);
  g_autoptr (MrReader) reader = NULL;
  g_autoptr (MrWriter) writer = NULL;
  g_autofree char *create = NULL;
  MrValue step = mr_value_integer (7919);

  add_column (table, "id", "integer")->required = TRUE;
  mr_properties_set (table->object.properties, "key", "id");
  create = driver->syntax->create_table (table, MR_TABLE_WORK);
  run (f, create);
  g_hash_table_insert (parameters, "step", &step);
  f->session->parameters = parameters;
  reader = driver->query (
      f->session, SERIES (40000) "SELECT i * :step % 40000 FROM s UNION ALL SELECT id FROM t", NULL,
      NULL);
  writer = driver->write (f->session, table, MR_TABLE_WORK, table->columns, NULL);
  while (reader->read (reader, batch, &f->error) && batch->n_rows > 0)
    g_assert_true (writer->write (writer, batch, NULL));
  g_assert_true (writer->finish (writer, NULL));
  assert_query (f, "SELECT count(*), sum(id) FROM temp.w", "40000|799980000|");
  f->session->parameters = NULL;
}

static gpointer
cancel_soon (gpointer cancellable)
{
  g_usleep (20000);
  g_cancellable_cancel (cancellable);
  return NULL;
}

static void
test_lock_and_cancel (Fixture *f, gconstpointer sql)
{
  g_autoptr (MrSession) second = open_session (f, MR_ACCESS_WRITE);
  GThread *thread;

  g_assert_true (driver->begin (f->session, NULL));
  driver->begin (second, &f->error);
  assert_failed (f, MR_ERROR_BUSY, "locked");
  thread = g_thread_new ("cancel", cancel_soon, f->cancellable);
  driver->execute (f->session, SERIES (1e18) "SELECT count(*) FROM s", NULL, &f->error);
  assert_failed (f, MR_ERROR_CANCELLED, "Stopped");
  g_thread_join (thread);
}

static const char snapshot_sql[] =
    "CREATE TABLE t (id INTEGER PRIMARY KEY, a); CREATE INDEX by_id ON t (id);" SERIES (
        5000) "INSERT INTO t SELECT i, zeroblob(1000) FROM s; CREATE TABLE big (a)";

/* The first round copies the file, and the second only the table. */
static void
test_snapshot (Fixture *f, gconstpointer sql)
{
  g_autoptr (GPtrArray) tables = g_ptr_array_new_with_free_func (mr_object_unref);
  sqlite3 *writer;

  g_ptr_array_add (tables, mr_datastore_new ("db", "t"));
  mr_session_close (f->session);
  g_assert_cmpint (sqlite3_open (f->path, &writer), ==, SQLITE_OK);
  g_assert_cmpint (sqlite3_exec (writer, "PRAGMA journal_mode = DELETE; PRAGMA synchronous = OFF",
                                 NULL, NULL, NULL),
                   ==, SQLITE_OK);
  f->session = open_session (f, MR_ACCESS_READ);
  for (int round = 0; round < 2; round++)
    {
      g_assert_true (driver->snapshot (f->session, tables, NULL));
      g_assert_cmpint (
          sqlite3_exec (
              writer,
              round == 0
                  ? "DELETE FROM t WHERE id = 1; INSERT INTO big VALUES (zeroblob(100000000))"
                  : "DELETE FROM t WHERE id = 2",
              NULL, NULL, NULL),
          ==, SQLITE_OK);
      run (f, "CREATE TABLE temp.w AS SELECT min(id) FROM main.t");
      assert_query (f, "SELECT *, (SELECT count(*) FROM main.sqlite_schema) FROM w",
                    round == 0 ? "1|3|" : "2|2|");
      g_assert_true (driver->commit (f->session, NULL));
    }
  driver->execute (f->session, "DELETE FROM t", NULL, &f->error);
  assert_failed (f, MR_ERROR_REFUSED, "read-only");
  sqlite3_close (writer);
}

static void
test_location (void)
{
  g_autoptr (MrProject) project = mr_project_new ("/design");
  MrConnection *connection = mr_object_new (MR_OBJECT_CONNECTION, "shop");
  g_autoptr (MrLocation) location = NULL;
  g_autoptr (GError) error = NULL;

  g_hash_table_insert (connection->urls, g_strdup (MR_DEFAULT_CONTEXT),
                       g_strdup ("sqlite:${MR_TEST_PLACE}/shop.db"));
  mr_project_put (project, connection);
  g_assert_null (mr_location_new (project, "shop", NULL, &error));
  mr_assert_error_has (error, "MR_TEST_PLACE");
  g_setenv ("MR_TEST_PLACE", "data", TRUE);
  location = mr_location_new (project, "shop", NULL, NULL);
  g_assert_cmpstr (location->address, ==, "/design/data/shop.db");
  g_assert_null (mr_location_new (project, "shop", "nowhere", NULL));
  g_assert_null (mr_driver_for_url ("shop.db", NULL));
}

static void
test_foreign_parameters (Fixture *f, gconstpointer sql)
{
  g_assert_null (driver->query (f->session, "SELECT 1 WHERE 1 > @since", NULL, &f->error));
  assert_failed (f, MR_ERROR_INVALID, "@since");
  g_assert_null (driver->query (f->session, "SELECT ?", NULL, &f->error));
  assert_failed (f, MR_ERROR_INVALID, ":name");
  g_assert_false (driver->execute (f->session, "SELECT 1; SELECT $a", NULL, &f->error));
  assert_failed (f, MR_ERROR_INVALID, "$a");
}

static void
test_log_shrinks (Fixture *f, gconstpointer sql)
{
  g_autofree char *log = g_strconcat (f->path, "-wal", NULL);
  struct stat status;

  run (f, "INSERT INTO t VALUES (zeroblob(24000000)); INSERT INTO t VALUES (1)");
  g_assert_cmpint (stat (log, &status), ==, 0);
  g_assert_cmpint (status.st_size, <=, 16 << 20);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_setenv ("MILLRACE_LOCK_WAIT", "0.05", TRUE);
  g_test_add_func ("/sqlite/location", test_location);
  g_test_add ("/sqlite/round-trip", Fixture, "", set_up, test_round_trip, tear_down);
  g_test_add ("/sqlite/examine", Fixture, "", set_up, test_examine, tear_down);
  g_test_add ("/sqlite/catalog", Fixture, catalog_sql, set_up, test_catalog, tear_down);
  g_test_add ("/sqlite/guards", Fixture, guards_sql, set_up, test_guards, tear_down);
  g_test_add ("/sqlite/bad-rows", Fixture, write_sql, set_up, test_bad_rows, tear_down);
  g_test_add ("/sqlite/scattered-keys", Fixture, write_sql, set_up, test_scattered_keys, tear_down);
  g_test_add ("/sqlite/counting-keys", Fixture, "", set_up, test_counting_keys, tear_down);
  g_test_add ("/sqlite/alter", Fixture, alter_sql, set_up, test_alter, tear_down);
  g_test_add ("/sqlite/new-file", Fixture, "", set_up, test_new_file, tear_down);
  g_test_add ("/sqlite/lock-and-cancel", Fixture, write_sql, set_up, test_lock_and_cancel,
              tear_down);
  g_test_add ("/sqlite/snapshot", Fixture, snapshot_sql, set_up, test_snapshot, tear_down);
  g_test_add ("/sqlite/file-size-limit", Fixture, "", set_up, test_file_size_limit, tear_down);
  g_test_add ("/sqlite/write-while-reading", Fixture, write_sql, set_up, test_write_while_reading,
              tear_down);
  g_test_add ("/sqlite/foreign-parameters", Fixture, "", set_up, test_foreign_parameters,
              tear_down);
  g_test_add ("/sqlite/log-shrinks", Fixture, "PRAGMA journal_mode = WAL; CREATE TABLE t (a)",
              set_up, test_log_shrinks, tear_down);
  return g_test_run ();
}
