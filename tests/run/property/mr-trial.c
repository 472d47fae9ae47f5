/* Running a case, with SQLite as the writer of its sources and the witness of its targets. */
#include "edit/mr-edit-rule.h"
#include "mr-case.h"
#include "mr-test-files.h"
#include "mr-test-sqlite.h"
#include "mr-twin.h"
#include "plan/mr-plan.h"
#include "run/mr-run.h"

/* The last column keeps a row of NULLs from being a blank line. */
#define CSV_HEADER "a,b,s,d,f,t,filler\n"
/* Settles the types of a file, which may well start empty. */
#define CSV_SAMPLE CSV_HEADER "1,1,x,1000.25,1.5e0,2020-01-01,x\n,,,,,,x\n"
#define CSV_ROW "printf('%%s,%%s,%%s,%%s,%%s,%%s,x', a, b, '\"' || s || '\"', d, f, t) || char(10)"

#define N_DATABASES 3

static const char *const mapping_names[] = { "first", "second" };
static const char *const database_names[N_DATABASES] = { "dw", "one", "two" };

typedef struct
{
  const MrCase *subject;
  GString *log;
  MrTestFolder *folder;
  sqlite3 *db;
  MrTestDatabase *servers[N_DATABASES]; /* NULL for SQLite, and where there is no table */
  MrTwin *twins[MR_MAX_TABLES];
  MrProject *project;
  char *columns[2]; /* of each target */
  guint n_mappings;
  guint next;       /* the index of the cycle whose changes are still to be made */
  gboolean checked; /* the cycle before that is */
  gboolean has_files;
  char *subscribers; /* (nullable): after the cycle that was checked last */
  char *notice;      /* (nullable): of a full sync since then */
  GCancellable *cancellable;
  char *failure;
} Trial;

static const MrCaseCycle *
cycle_at (const Trial *self, guint index)
{
  return index < self->subject->cycles->len ? self->subject->cycles->pdata[index] : NULL;
}

static gboolean
is_file (const MrCaseTable *table)
{
  return g_str_equal (table->connection, "files");
}

/* Returns: (nullable): the database of @connection, if that is on a server. */
static MrTestDatabase *
get_server (Trial *self, const char *connection)
{
  const MrPairing *pairing = &self->subject->pairing;
  const char *technology = g_str_equal (connection, "one") ? pairing->source : pairing->target;

  for (guint i = 0; i < N_DATABASES && !g_str_equal (technology, "sqlite"); i++)
    if (g_str_equal (connection, database_names[i]))
      {
        if (self->servers[i] == NULL)
          self->servers[i] = mr_test_database_new (technology);
        return self->servers[i];
      }
  return NULL;
}

static void
write_file (const Trial *self, guint index, const char *text)
{
  g_autofree char *name = g_strdup_printf ("files/t%u.csv", index);

  mr_test_write (self->folder, name, text, -1);
}

static void
add_word (sqlite3_context *context, int n_arguments, sqlite3_value **arguments)
{
  GList **words = sqlite3_aggregate_context (context, sizeof (GList *));
  const char *word = (const char *) sqlite3_value_text (arguments[0]);

  if (word != NULL)
    *words = g_list_insert_sorted (*words, g_strdup (word), (GCompareFunc) strcmp);
}

/* SQLite's own group_concat() takes no order. */
static void
list_words (sqlite3_context *context)
{
  GList **words = sqlite3_aggregate_context (context, sizeof (GList *));
  g_autoptr (GString) text = g_string_new (NULL);

  for (const GList *word = *words; word != NULL; word = word->next)
    g_string_append_printf (text, "-%s", (char *) word->data);
  if (*words != NULL)
    sqlite3_result_text (context, text->str + 1, -1, SQLITE_TRANSIENT);
  g_list_free_full (*words, g_free);
}

static void
reverse (Trial *self, MrEdit *edit, const char *name)
{
  MrTestDatabase *server = get_server (self, name);
  g_autofree char *file = g_strconcat (name, g_str_equal (name, "files") ? "" : ".db", NULL);

  if (server != NULL)
    mr_test_database_reverse (server, edit, name);
  else
    mr_test_reverse (edit, self->folder, file);
}

static void
create_sources (Trial *self, MrEdit *edit)
{
  g_autoptr (GHashTable) connections = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GList) names = NULL;
  MrTestDatabase *target = get_server (self, "dw");

  self->db = mr_test_sqlite_open (self->folder, NULL);
  sqlite3_create_function (self->db, "sorted_list", 1, SQLITE_UTF8, NULL, NULL, add_word,
                           list_words);
  /* The witness takes no short cuts, so that a fault in one of SQLite's is not on both sides. */
  sqlite3_test_control (SQLITE_TESTCTRL_OPTIMIZATIONS, self->db, 0xffffffff);
  mr_test_sqlite_run (self->db, "ATTACH ':memory:' AS files; ATTACH '%s/dw.db' AS dw",
                      self->folder);
  g_assert_true (mr_edit_connect (
      edit, "dw", target != NULL ? mr_test_database_get_url (target) : "sqlite:dw.db", NULL, NULL));
  for (guint i = 0; i < self->subject->n_tables; i++)
    {
      const MrCaseTable *table = &self->subject->tables[i];
      const char *name = table->connection;

      if (g_hash_table_add (connections, (char *) name) && !is_file (table)
          && !g_str_equal (name, "dw"))
        mr_test_sqlite_run (self->db, "ATTACH '%s/%s.db' AS %s; PRAGMA %s.journal_mode = %s",
                            self->folder, name, name, name, self->subject->wal ? "wal" : "delete");
      g_string_append_printf (self->log, "CREATE TABLE %s %s;\n", table->name, table->definition);
      mr_test_sqlite_run (self->db, "CREATE TABLE %s %s", table->name, table->definition);
      if (get_server (self, name) != NULL)
        self->twins[i] = mr_twin_new (table, get_server (self, name), self->log);
      self->has_files |= is_file (table);
      if (is_file (table))
        write_file (self, i, CSV_SAMPLE);
    }
  names = g_list_sort (g_hash_table_get_keys (connections), (GCompareFunc) strcmp);
  for (const GList *name = names; name != NULL; name = name->next)
    reverse (self, edit, name->data);
}

static char *
list_columns (guint columns)
{
  GString *list = g_string_new (NULL);

  for (guint i = 0; i < MR_N_COLUMNS; i++)
    if (columns & 1U << i)
      g_string_append_printf (list, "%s%c", list->len > 0 ? ", " : "", MR_COLUMN_NAMES[i]);
  return g_string_free (list, FALSE);
}

#define RULE "b % 3 <> 1"

/* Gives Millrace the mapping, and the witness a view of its query and a model of its target. */
static gboolean
add_mapping (Trial *self, MrEdit *edit, guint index, GError **error)
{
  const MrCaseMapping *mapping = &self->subject->mappings[index];
  const char *name = mapping_names[index];
  const char *tables[MR_MAX_TABLES + 1];
  MrTargetSettings settings = { g_str_equal (mapping->module, "sync") ? NULL : "a",
                                mapping->module };
  g_autofree char *into = g_strconcat ("dw.", name, NULL);
  g_autofree char *plain = NULL, *from = NULL, *sql = NULL;

  for (guint i = 0; i < self->subject->n_tables; i++)
    tables[i] = self->subject->tables[i].name;
  self->columns[index] = list_columns (mapping->columns);
  tables[self->subject->n_tables] = "model_first";
  plain = mr_query_spell_plain (mapping->query, tables);
  mr_test_sqlite_run (self->db,
                      "CREATE TEMP VIEW query_%s AS SELECT * FROM (SELECT %s FROM %s) WHERE %s;"
                      "CREATE TABLE model_%s (%s)",
                      name, self->columns[index], plain,
                      mapping->ruled ? "(" RULE ") IS NOT FALSE" : "true", name,
                      self->columns[index]);
  if (g_str_equal (mapping->module, "scd2"))
    mr_test_sqlite_run (
        self->db, "CREATE TEMP VIEW rejected_%s AS SELECT * FROM (SELECT %s FROM %s) WHERE %s",
        name, self->columns[index], plain, mapping->ruled ? "NOT (" RULE ")" : "false");

  tables[self->subject->n_tables] = "dw.first";
  from = mr_query_spell (mapping->query, tables, edit, self->log, error);
  if (from == NULL)
    return FALSE;
  sql = g_strdup_printf ("SELECT %s FROM %s x", self->columns[index], from);
  g_string_append_printf (self->log, "%s (%s%s%s): %s\n", name, mapping->module,
                          mapping->ruled ? ", " RULE : "",
                          self->subject->grouped ? ", grouped" : "", sql);
  return mr_edit_map (edit, name, sql, into, &settings, error)
         && (!self->subject->grouped || mr_edit_set (edit, name, "group", "both", error))
         && (self->subject->pairing.capture == NULL
             || mr_edit_set (edit, name, "capture", self->subject->pairing.capture, error));
}

static gboolean
design (Trial *self, GError **error)
{
  g_autoptr (MrProject) empty = mr_project_new (self->folder);
  g_autoptr (MrEdit) edit = mr_edit_new (empty, "");

  create_sources (self, edit);
  for (guint i = 0; i < self->n_mappings; i++)
    {
      if (!add_mapping (self, edit, i, error))
        return FALSE;
      g_clear_pointer (&self->project, mr_project_unref);
      self->project = mr_project_ref (mr_edit_finish (edit));
      mr_edit_free (edit);
      edit = mr_edit_new (self->project, "");
    }
  for (guint i = 0; i < self->n_mappings; i++)
    {
      g_autofree char *target = g_strconcat ("dw.", mapping_names[i], NULL);

      if (self->subject->mappings[i].ruled && !mr_edit_set_rule (edit, target, "rule", RULE, error))
        return FALSE;
    }
  g_clear_pointer (&self->project, mr_project_unref);
  self->project = mr_project_ref (mr_edit_finish (edit));
  return TRUE;
}

static void
export_file (const Trial *self, guint index)
{
  g_autofree char *text = mr_test_sqlite_ask (
      self->db, "SELECT '" CSV_HEADER "' || coalesce(group_concat(" CSV_ROW ", ''), '') FROM %s",
      self->subject->tables[index].name);

  write_file (self, index, text);
}

/* All changes to one database commit together. */
static void
change_servers (Trial *self)
{
  for (guint d = 0; d < N_DATABASES; d++)
    {
      g_autoptr (GString) script = g_string_new (NULL);

      for (guint i = 0; i < self->subject->n_tables; i++)
        if (self->twins[i] != NULL
            && g_str_equal (self->subject->tables[i].connection, database_names[d]))
          mr_twin_follow (self->twins[i], self->db, script);
      if (script->len > 0)
        mr_test_database_run (self->servers[d], "BEGIN; %sCOMMIT", script->str);
    }
}

static void
make_changes (Trial *self, gboolean same_run)
{
  const MrCaseCycle *cycle = cycle_at (self, self->next++);

  mr_test_sqlite_run (self->db, "BEGIN");
  for (guint i = 0; i < cycle->changes->len; i++)
    {
      int status = sqlite3_exec (self->db, cycle->changes->pdata[i], NULL, NULL, NULL);

      g_string_append_printf (self->log, "%s;\n", (char *) cycle->changes->pdata[i]);
      /* A random change may break a rule of its table, but never one of Millrace's. */
      if (status != SQLITE_OK && self->failure == NULL
          && ((status != SQLITE_CONSTRAINT && status != SQLITE_MISMATCH)
              || strstr (sqlite3_errmsg (self->db), "mr_") != NULL))
        self->failure = g_strdup_printf ("the writer failed: %s", sqlite3_errmsg (self->db));
    }
  mr_test_sqlite_run (self->db, "COMMIT");
  change_servers (self);
  for (guint i = 0; i < self->subject->n_tables; i++)
    if (is_file (&self->subject->tables[i]))
      export_file (self, i);
  g_string_append_printf (self->log, "-- a %s cycle%s\n", mr_strategy_get_name (cycle->strategy),
                          same_run ? " of the same run" : "");
  self->checked = FALSE;
}

static void
update_model (const Trial *self, const char *name, const char *module)
{
  if (g_strv_contains ((const char *const[]){ "sync", "flip", "partition", NULL }, module))
    mr_test_sqlite_run (self->db,
                        "DELETE FROM model_%s; INSERT INTO model_%s SELECT * FROM query_%s", name,
                        name, name);
  else if (g_str_equal (module, "scd2"))
    mr_test_sqlite_run (
        self->db,
        "CREATE TABLE IF NOT EXISTS last_%s AS SELECT * FROM model_%s;"
        "INSERT INTO model_%s SELECT * FROM query_%s EXCEPT SELECT * FROM last_%s;"
        "DELETE FROM last_%s AS l WHERE NOT EXISTS (SELECT 1 FROM rejected_%s r WHERE r.a IS l.a);"
        "INSERT INTO last_%s SELECT * FROM query_%s",
        name, name, name, name, name, name, name, name, name);
  else
    mr_test_sqlite_run (self->db,
                        "INSERT INTO model_%s SELECT * FROM query_%s; DELETE FROM model_%s "
                        "WHERE rowid NOT IN (SELECT %s(rowid) FROM model_%s GROUP BY a)",
                        name, name, name, g_str_equal (module, "merge") ? "max" : "min", name);
}

/* Returns: the @columns of a table of the target, which is Millrace's own or not. */
static char *
list_loaded (const Trial *self, const char *columns, const char *table, gboolean own)
{
  MrTestDatabase *server = self->servers[0];
  g_autofree char *sql = NULL;

  if (server == NULL)
    return mr_test_sqlite_list (self->db, "SELECT %s FROM dw.%s", columns, table);
  sql =
      g_strdup_printf ("SELECT %s FROM %s%s", columns,
                       own && mr_test_database_is (server, "postgresql") ? "millrace." : "", table);
  return mr_test_database_list (server, sql);
}

/* The current versions are the result, and no two of a key overlap or are without length. */
static void
check_history (Trial *self, guint index)
{
  const char *name = mapping_names[index];
  g_autofree char *rows = g_strdup_printf ("%s WHERE is_current", name);
  g_autofree char *broken = g_strdup_printf (
      "%s x WHERE is_current <> (valid_to IS NULL) OR valid_to <= valid_from OR EXISTS (SELECT 1 "
      "FROM %s%s y WHERE (x.a = y.a OR x.a IS NULL AND y.a IS NULL) AND y.version_key > "
      "x.version_key "
      "AND (x.valid_to IS NULL OR y.valid_from < x.valid_to))",
      name, self->servers[0] == NULL ? "dw." : "", name);
  g_autofree char *expected = mr_test_sqlite_list (self->db, "SELECT * FROM last_%s", name);
  g_autofree char *current = list_loaded (self, self->columns[index], rows, FALSE);
  g_autofree char *faults = list_loaded (self, "version_key", broken, FALSE);

  if (!g_str_equal (expected, current) || *faults != '\0')
    self->failure = g_strdup_printf ("wrong history: in %s\nexpected %s\ncurrent  %s\nbroken   %s",
                                     name, expected, current, faults);
}

static void
check_target (Trial *self, guint index)
{
  const char *name = mapping_names[index];
  gboolean viewed = g_str_equal (self->subject->mappings[index].module, "partition");
  g_autofree char *table = g_strconcat (name, viewed ? "_now" : "", NULL);
  g_autofree char *expected = NULL, *found = NULL;

  update_model (self, name, self->subject->mappings[index].module);
  expected = mr_test_sqlite_list (self->db, "SELECT * FROM model_%s", name);
  found = list_loaded (self, self->columns[index], table, FALSE);
  if (!g_str_equal (expected, found))
    self->failure =
        g_strdup_printf ("wrong rows: in %s\nexpected %s\nfound    %s", name, expected, found);
  else if (g_str_equal (self->subject->mappings[index].module, "scd2"))
    check_history (self, index);
}

/* MariaDB has no exact sum of floats, for one, so the plan says that it keeps no state. */
static gboolean
is_beyond_target (const Trial *self, MrStrategy strategy)
{
  g_autoptr (GPtrArray) mappings = g_ptr_array_new ();
  g_autoptr (MrPlan) plan = NULL;

  if (!g_str_equal (self->subject->pairing.target, "mariadb"))
    return FALSE;
  for (guint i = 0; i < self->n_mappings; i++)
    g_ptr_array_add (
        mappings, (gpointer) mr_project_get (self->project, MR_OBJECT_MAPPING, mapping_names[i]));
  plan = mr_plan_new (self->project, mappings, &(MrPlanOptions){ .strategy = strategy }, NULL);
  return plan != NULL && plan->engine == NULL;
}

/* A full sync gives its reason, unless it found no state; and then it makes a new subscriber. */
static void
check_followed (Trial *self)
{
  MrStrategy strategy = cycle_at (self, self->next - 1)->strategy;
  g_autofree char *notice = g_steal_pointer (&self->notice);
  g_autofree char *before = g_steal_pointer (&self->subscribers);

  if (strategy == MR_STRATEGY_BATCH || is_beyond_target (self, strategy))
    return;
  self->subscribers = list_loaded (self, "subscriber", "mr_group", TRUE);
  if (before == NULL || cycle_at (self, self->next - 2)->strategy != strategy)
    return;
  if (notice != NULL || *before == '\0' || !g_str_equal (before, self->subscribers))
    self->failure = g_strdup_printf ("changes were not followed: %s",
                                     notice != NULL ? notice : "no state was kept");
}

static void
check (Trial *self)
{
  for (guint i = 0; self->failure == NULL && i < self->n_mappings; i++)
    check_target (self, i);
  if (self->failure == NULL)
    check_followed (self);
  self->checked = TRUE;
}

static void
on_notice (const char *message, gpointer data)
{
  Trial *self = data;

  if (self->notice == NULL && strstr (message, "in full") != NULL)
    self->notice = g_strdup (message);
}

static gboolean
has_twins (const Trial *self)
{
  for (guint i = 0; i < MR_MAX_TABLES; i++)
    if (self->twins[i] != NULL)
      return TRUE;
  return FALSE;
}

/* Goes on with the next changes while the run keeps its connections and statements. */
static void
on_cycle (const MrCycleNews *news, gpointer data)
{
  Trial *self = data;
  const MrCaseCycle *next = cycle_at (self, self->next);
  MrStrategy strategy = cycle_at (self, self->next - 1)->strategy;
  gboolean realtime = strategy == MR_STRATEGY_REALTIME;

  if (self->checked || !g_str_equal (news->mapping, mapping_names[self->n_mappings - 1]))
    return;
  check (self);
  /* A run that ends when idle does not wait to hear of a file, or from a server. */
  if (self->failure == NULL && next != NULL && next->stays_open && next->strategy == strategy
      && !(realtime
           && (self->has_files || has_twins (self) || is_beyond_target (self, strategy)
               || (self->servers[0] != NULL && self->n_mappings > 1 && !self->subject->grouped))))
    make_changes (self, TRUE);
  else if (!realtime)
    g_cancellable_cancel (self->cancellable);
}

static void
on_report (const MrReport *report, gpointer data)
{
  Trial *self = data;

  if (report->status != MR_STATUS_FAILED || self->failure != NULL)
    return;
  self->failure = g_strdup_printf ("the run failed: %s", report->error);
  g_cancellable_cancel (self->cancellable);
}

static void
run (Trial *self)
{
  const MrCaseCycle *cycle = cycle_at (self, self->next);
  const MrCaseCycle *next = cycle_at (self, self->next + 1);
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (GError) error = NULL;
  MrRunOptions options = {
    .strategy = cycle->strategy,
    .until_idle = cycle->strategy == MR_STRATEGY_REALTIME,
    .callbacks = { .notice = on_notice, .report = on_report, .data = self },
  };

  if (next != NULL && next->stays_open)
    {
      options.callbacks.cycle = on_cycle;
      options.every = options.until_idle ? 0 : 1;
    }
  self->cancellable = cancellable;
  make_changes (self, FALSE);
  if (!mr_run (self->project, NULL, &options, cancellable, &error) && self->failure == NULL)
    self->failure = g_strdup_printf ("the run failed: %s", error->message);
  if (!self->checked)
    check (self);
}

char *
mr_case_try (const MrCase *subject, GString *log)
{
  g_autoptr (MrTestFolder) folder = mr_test_folder_new ();
  g_autoptr (GError) error = NULL;
  Trial self = { subject, log, folder, .n_mappings = subject->mappings[1].query != NULL ? 2 : 1 };

  if (!design (&self, &error))
    self.failure = g_strdup_printf ("the mapping was refused: %s", error->message);
  while (self.failure == NULL && self.next < subject->cycles->len)
    run (&self);
  sqlite3_close (self.db);
  for (guint i = 0; i < MR_MAX_TABLES; i++)
    g_clear_pointer (&self.twins[i], mr_twin_free);
  for (guint i = 0; i < N_DATABASES; i++)
    g_clear_pointer (&self.servers[i], mr_test_database_free);
  g_clear_pointer (&self.project, mr_project_unref);
  g_free (self.columns[0]);
  g_free (self.columns[1]);
  g_free (self.subscribers);
  g_free (self.notice);
  return self.failure;
}
