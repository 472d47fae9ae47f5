/* Random queries over tables scattered among SQLite, PostgreSQL, MariaDB and CSV give the rows of
 * the plain query on one PostgreSQL that holds them all, with each optimisation on and off.
 *
 * Most cases get statistics that are made up. Those make the optimiser treat a few rows as it would
 * millions, and show that no result depends on them.
 *
 * Case N has the seed $MILLRACE_PROPERTY_SEED + N, and there are $MILLRACE_PROPERTY_CASES. */
#include <locale.h>

#include "mr-grammar.h"
#include "mr-test-database.h"
#include "mr-test-files.h"
#include "mr-test-sqlite.h"
#include "plan/optimizer/mr-optimization.h"
#include "run/load/mr-measure.h"
#include "run/query/mr-query-engine.h"

#define N_CASES 100
#define N_TABLES 6
#define N_KEYED 2
#define N_USED 3
#define N_SWITCHES 11
#define MAX_FAILURES 5
#define LOAD_EVERY 7
#define PICK(rand, list) (list)[g_rand_int_range ((rand), 0, G_N_ELEMENTS (list))]

enum
{
  PG,
  MARIA,
  MODEST, /* a second PostgreSQL, which withholds some work */
  WITNESS,
  N_SERVERS,
};

typedef struct
{
  MrTestFolder *folder;
  MrTestDatabase *servers[N_SERVERS];
  sqlite3 *lite;
  MrProject *project;
  GHashTable *engines; /* by what they have switched off */
  guint fired;
  guint n_batched, n_fallen_back;
} World;

#define MEASURES "[int of:x] AS b, [int of:y] AS c, [decimal of:xyz] AS d, [int of:xz] AS e"
#define SUMS "count(*) AS b, sum([int:y]) AS c, sum([decimal:z]) AS d, [extreme]([text:xyz]) AS e"

/* Shapes that the optimiser is after, which the general grammar seldom makes. The first few total
 * several facts. */
#define N_FACT_SHAPES 4
static const char *const shapes[] = {
  "SELECT [!int:xyz] AS a, " MEASURES " FROM #0 x #J #1 y ON [equal] #K #2 z ON z.a = [i:xy]"
  "[where:xyz] GROUP BY [!int:xyz]",
  "SELECT x.s, " SUMS " FROM #0 x #J #1 y ON y.b = x.a #K #2 z ON z.b = x.a[where] GROUP BY x.s",
  "SELECT " SUMS ", count([i:z])[filter:xz] AS f, CAST(floor(avg([i:xy]) * 4) AS bigint) AS g"
  " FROM #0 x #J #1 y ON [on] #K #2 z ON [i:z] = [i:x]",
  "SELECT y.s, " SUMS " FROM #0 x #J #0 y ON y.a = x.b JOIN #2 z ON z.s = y.s[where] GROUP BY y.s",
  "SELECT [columns:xyz] FROM #0 x JOIN #1 y ON [equal] #K #2 z ON z.b = [i:xy] AND z.s = @.s"
  " WHERE [condition:xyz]",
  "SELECT [columns:xyz] FROM #0 x #J #1 y ON x.a = y.b JOIN #2 z ON z.b = x.a"
  " WHERE x.a [compare] [n] AND [test:yz]",
  "SELECT [columns:xy] FROM #0 x #J #1 y ON [equal] WHERE [test:x] AND"
  " [not]EXISTS (SELECT 1 FROM #2 z WHERE z.t = x.t)",
  "SELECT x.a, x.n, y.m FROM (SELECT x.a, sum(y.b) AS n FROM #0 x JOIN #1 y ON [equal] GROUP BY "
  "x.a)"
  " x #J (SELECT z.b, count(*) AS m FROM #2 z GROUP BY z.b) y ON y.b = x.a WHERE x.a IN (1, 2, "
  "[n])",
  "SELECT [!int] AS a, [int of] AS b, [decimal of] AS d FROM (SELECT [columns] FROM #0 x UNION ALL"
  " SELECT [columns] FROM #1 x) x GROUP BY [!int]",
  "SELECT count(*) AS a, [int of] AS b FROM (SELECT * FROM #0 x UNION ALL SELECT * FROM #1 x) "
  "x[where]",
  "SELECT * FROM (SELECT * FROM #0 x UNION ALL SELECT [columns] FROM #1 x) x ORDER BY [order]"
  " LIMIT [limit]",
  "SELECT x.a, y.s, y.b FROM #0 x LEFT JOIN #1 y ON [equal] ORDER BY x.a[way], y.s, y.b LIMIT "
  "[limit]",
};

static guint
get_setting (const char *name, guint usual)
{
  const char *text = g_getenv (name);

  return text != NULL ? (guint) g_ascii_strtoull (text, NULL, 10) : usual;
}

/* Each place gets the same table, so that a case can take it from any. */
static void
add_table (World *self, GRand *rand, guint index)
{
  g_autoptr (GString) sql = g_string_new (NULL);
  g_autofree char *name = g_strdup_printf ("files/t%u.csv", index);
  g_autofree char *csv = NULL;
  int n_rows = index == N_TABLES - 1 ? 0 : g_rand_int_range (rand, 5, 16);

  g_string_printf (sql,
                   "CREATE TABLE t%u (a integer%s, b bigint, s text, d decimal(8,2), "
                   "f double precision, t date); CREATE INDEX t%u_b ON t%u (b)",
                   index, index < N_KEYED ? " PRIMARY KEY" : "", index, index);
  for (int i = 0; i < n_rows; i++)
    {
      g_autofree char *row = mr_grammar_expand (rand, "[row]");

      g_string_append_printf (sql, "; INSERT INTO t%u VALUES ", index);
      if (index < N_KEYED)
        g_string_append_printf (sql, "(%d%s", i - 1, strchr (row, ','));
      else
        g_string_append (sql, row);
    }
  for (guint i = 0; i < N_SERVERS; i++)
    mr_test_database_run (self->servers[i], "%s", sql->str);
  mr_test_sqlite_run (self->lite, "%s", sql->str);
  /* The last column keeps a row of NULLs from being a blank line. */
  csv =
      mr_test_sqlite_ask (self->lite,
                          "SELECT 'a,b,s,d,f,t,filler' || char(10) || coalesce(group_concat(printf("
                          "'%%s,%%s,%%s,%%s,%%s,%%s,x', a, b, '\"' || s || '\"', d, f, t) || "
                          "char(10), ''), '') FROM t%u",
                          index);
  mr_test_write (self->folder, name, csv, -1);
}

static void
world_init (World *self)
{
  static const char *const settings[][3] = {
    { "pg", "key-batch", "2" },
    { "maria", "key-batch", "1" },
    { "lite", "key-batch", "3" },
    { "modest", "withhold", "aggregates, substr" },
  };
  g_autoptr (GRand) rand = g_rand_new_with_seed (get_setting ("MILLRACE_PROPERTY_SEED", 1));
  g_autoptr (MrProject) empty = mr_project_new (self->folder = mr_test_folder_new ());
  g_autoptr (MrEdit) edit = mr_edit_new (empty, "");

  for (guint i = 0; i < N_SERVERS; i++)
    self->servers[i] = mr_test_database_new (i == MARIA ? "mariadb" : "postgresql");
  self->lite = mr_test_sqlite_open (self->folder, "lite.db");
  for (guint i = 0; i < N_TABLES; i++)
    {
      g_autofree char *name = g_strdup_printf ("files/t%u.csv", i);

      mr_test_write (self->folder, name,
                     "a,b,s,d,f,t,filler\n1,1,x,1000.25,1.5e0,2020-01-01,x\n,,,,,,x\n", -1);
    }
  mr_test_reverse (edit, self->folder, "files");
  for (guint i = 0; i < N_TABLES; i++)
    add_table (self, rand, i);
  mr_test_reverse (edit, self->folder, "lite.db");
  mr_test_database_reverse (self->servers[PG], edit, "pg");
  mr_test_database_reverse (self->servers[MARIA], edit, "maria");
  mr_test_database_reverse (self->servers[MODEST], edit, "modest");
  for (gsize i = 0; i < G_N_ELEMENTS (settings); i++)
    g_assert_true (mr_edit_set (edit, settings[i][0], settings[i][1], settings[i][2], NULL));
  self->project = mr_project_ref (mr_edit_finish (edit));
  self->engines = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) mr_query_engine_free);
}

static void
world_clear (World *self)
{
  g_hash_table_unref (self->engines);
  mr_project_unref (self->project);
  sqlite3_close (self->lite);
  for (guint i = 0; i < N_SERVERS; i++)
    mr_test_database_free (self->servers[i]);
  mr_test_folder_free (self->folder);
  mr_measure_forget_all ();
}

static MrQueryEngine *
get_engine (World *self, guint without)
{
  MrQueryEngine *engine = g_hash_table_lookup (self->engines, GUINT_TO_POINTER (without));

  if (engine == NULL)
    g_hash_table_insert (
        self->engines, GUINT_TO_POINTER (without),
        engine = mr_query_engine_new (self->project, NULL, &(MrQueryOptions){ without }));
  return engine;
}

/* PostgreSQL has no drawn operators, and makes a full join only on an equality. */
static gboolean
suits_witness (const MrQuery *query)
{
  return query == NULL || query->kind == NULL
         || (query->drawing == NULL
             && (!g_str_equal (query->kind, "full join")
                 || g_regex_match_simple (" ON (x\\.. = y|y\\.. = x)\\..($| AND)", query->text, 0,
                                          0))
             && suits_witness (query->inputs[0]) && suits_witness (query->inputs[1]));
}

/* Returns: (transfer full): a query over the tables #0, #1 and #2. */
static char *
make_query (GRand *rand, gboolean of_facts)
{
  static const char *const tables[] = { "#0", "#1", "#2" };
  static const char *const joins[] = { "JOIN", "JOIN", "LEFT JOIN" };
  static const char *const lists[] = { "*", "a, b", "b, s, d", "a, t" };
  int n_shapes = of_facts ? N_FACT_SHAPES : G_N_ELEMENTS (shapes);
  GString *sql = g_string_new (NULL);
  g_autofree char *text = NULL;
  MrQuery *query = NULL;

  if (of_facts || g_rand_boolean (rand))
    {
      query = g_new0 (MrQuery, 1);
      *query = (MrQuery){ "shape", .text = mr_grammar_expand (
                                       rand, shapes[g_rand_int_range (rand, 0, n_shapes)]) };
      g_string_assign (sql, "SELECT * FROM ");
    }
  while (query == NULL || !suits_witness (query))
    {
      mr_query_free (query);
      query = mr_query_new_random (rand, g_rand_int_range (rand, 1, 5), N_USED);
      g_string_printf (sql, "SELECT %s FROM ", PICK (rand, lists));
    }
  text = mr_query_spell (query, tables, NULL, NULL, NULL);
  mr_query_free (query);
  g_string_append_printf (sql, "%s q", text);
  g_string_replace (sql, "#J", PICK (rand, joins), 0);
  g_string_replace (sql, "#K", PICK (rand, joins), 0);
  return g_string_free (sql, FALSE);
}

static void
make_up_statistics (GRand *rand, const MrPlan *plan, gboolean all_facts)
{
  static const double sizes[] = { 1, 5, 40, 3000, 1e5, 1e7 };
  static const double values[] = { 0, 3, 3, 20, 1000, 1e5 };

  for (guint i = 0; i < plan->reads->len; i++)
    {
      const MrRead *read = plan->reads->pdata[i];
      MrStatistics *statistics = mr_statistics_new (read->datastore);

      statistics->rows = all_facts ? 1e5 : PICK (rand, sizes);
      for (guint c = 0; c < read->datastore->columns->len; c++)
        {
          MrColumnStatistics *column = mr_statistics_get_column (
              statistics, mr_column_get_name (read->datastore->columns->pdata[c]));

          column->distinct = all_facts ? 4 : PICK (rand, values);
          column->indexed = g_rand_boolean (rand);
        }
      mr_measure_remember (read->place, read->datastore, statistics);
    }
}

static void
add_rows (const MrBatch *batch, GPtrArray *rows)
{
  for (guint r = 0; r < batch->n_rows; r++)
    {
      g_autoptr (GPtrArray) texts = g_ptr_array_new_with_free_func (g_free);

      for (guint c = 0; c < batch->n_columns; c++)
        g_ptr_array_add (texts, mr_value_to_string (&mr_batch_get_row (batch, r)[c]));
      mr_test_rows_add (rows, (int) texts->len, (char **) texts->pdata, NULL);
    }
}

static gboolean
is_driven (const MrPlan *plan, const MrQueryPart *part)
{
  for (guint i = 0; i < plan->steps->len; i++)
    {
      const MrStep *step = plan->steps->pdata[i];

      if (step->read != NULL && step->read->drive != NULL
          && g_str_equal (step->read->sql, part->sql))
        return TRUE;
    }
  return FALSE;
}

static void
note_parts (World *self, const MrPlan *plan, const GArray *parts)
{
  for (guint i = 0; i < parts->len; i++)
    {
      const MrQueryPart *part = &g_array_index (parts, MrQueryPart, i);

      self->n_batched += part->n_queries > 1;
      self->n_fallen_back += part->n_keys == 0 && part->rows > 0 && is_driven (plan, part);
    }
}

/* Returns: (transfer full) (nullable): the rows. */
static char *
ask (World *self, const char *sql, guint without, guint *out_used, GError **error)
{
  MrQueryEngine *engine = get_engine (self, without);
  g_autoptr (MrPrepared) prepared = mr_query_engine_prepare (engine, sql, NULL, error);
  g_autoptr (MrCursor) cursor =
      prepared != NULL ? mr_query_engine_open (engine, prepared, NULL, NULL, error) : NULL;
  g_autoptr (GPtrArray) rows = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (MrBatch) batch = NULL;

  if (cursor == NULL)
    return NULL;
  batch = mr_batch_new (mr_cursor_get_fields (cursor)->len);
  do
    {
      if (!mr_cursor_read (cursor, batch, error))
        return NULL;
      add_rows (batch, rows);
    }
  while (batch->n_rows > 0);
  *out_used = mr_cursor_get_plan (cursor)->optimizations;
  g_assert_cmphex (*out_used & without, ==, 0);
  note_parts (self, mr_cursor_get_plan (cursor), mr_cursor_get_stats (cursor)->parts);
  return mr_test_rows_join (rows);
}

/* The same for a stored mapping, whose engine is the database @index, which holds sources too. */
static char *
load (World *self, const char *sql, guint32 seed, guint index, GError **error)
{
  static const char *const connections[] = { [PG] = "pg", [MARIA] = "maria", [2] = "lite" };
  g_autoptr (MrEdit) edit = mr_edit_new (self->project, "");
  g_autofree char *into = g_strdup_printf ("%s.result_%u", connections[index], seed);
  g_autofree char *all = g_strdup_printf ("SELECT * FROM result_%u", seed);

  if (!mr_edit_map (edit, "stored", sql, into, &(MrTargetSettings){ 0 }, error)
      || !mr_run (mr_edit_finish (edit), NULL, &(MrRunOptions){ 0 }, NULL, error))
    return NULL;
  return index <= MARIA ? mr_test_database_list (self->servers[index], all)
                        : mr_test_sqlite_list (self->lite, "%s", all);
}

/* Takes @rows. */
static gboolean
judge (guint32 seed, const char *sql, const char *how, const char *expected, char *rows,
       const GError *error)
{
  gboolean same = g_strcmp0 (rows, expected) == 0;

  if (!same)
    {
      g_test_message ("Case %u fails (%s):\n%s\nexpected %s\n     got %s", seed, how, sql, expected,
                      rows != NULL ? rows : error->message);
      g_test_fail ();
    }
  g_free (rows);
  return same;
}

/* Returns: (transfer full): @text with tables in it. *@out_plain gets the same for the witness. */
static char *
scatter (GRand *rand, const char *text, char **out_plain)
{
  static const char *const places[] = { "pg",   "pg",   "maria",  "maria",
                                        "lite", "lite", "modest", "files" };
  GString *sql = g_string_new (text);
  GString *plain = g_string_new (text);

  for (guint i = 0; i < N_USED; i++)
    {
      const char *place = PICK (rand, places);
      /* The last table is empty, and seldom worth asking. */
      int table = g_rand_int_range (rand, 0, 4 * N_TABLES - 3) / 4;
      g_autofree char *hole = g_strdup_printf ("#%u", i);
      g_autofree char *name = g_strdup_printf ("t%d", table);
      g_autofree char *placed = g_strdup_printf (
          g_str_equal (place, "files") ? "(SELECT a, b, s, d, f, t FROM %s.%s)" : "%s.%s", place,
          name);

      g_string_replace (sql, hole, placed, 0);
      g_string_replace (plain, hole, name, 0);
    }
  *out_plain = g_string_free (plain, FALSE);
  return g_string_free (sql, FALSE);
}

static gboolean
try_seed (World *self, guint32 seed)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (seed);
  gboolean of_facts = g_rand_int_range (rand, 0, 5) == 0;
  g_autofree char *text = make_query (rand, of_facts);
  g_autofree char *plain = NULL;
  g_autofree char *sql = scatter (rand, text, &plain);
  g_autofree char *expected = mr_test_database_list (self->servers[WITNESS], plain);
  g_autoptr (GError) error = NULL;
  g_autoptr (MrPrepared) prepared =
      mr_query_engine_prepare (get_engine (self, 0), sql, NULL, &error);
  guint used = 0, unused;
  char *rows;

  mr_measure_forget_all ();
  if (prepared != NULL && g_rand_int_range (rand, 0, 8) > 0)
    make_up_statistics (rand, mr_prepared_get_plan (prepared), of_facts);
  rows = prepared != NULL ? ask (self, sql, 0, &used, &error) : NULL;
  if (!judge (seed, sql, "with all", expected, rows, error))
    return FALSE;
  self->fired |= used;
  for (guint i = 0; i <= N_SWITCHES; i++)
    {
      guint without = i < N_SWITCHES ? used & 1U << i : MR_OPTIMIZE_ALL;
      g_autofree char *names = mr_optimizations_to_string (without);
      g_autofree char *how = g_strconcat ("without ", names, NULL);

      if (without == 0)
        continue;
      rows = ask (self, sql, without, &unused, &error);
      if (!judge (seed, sql, how, expected, rows, error))
        return FALSE;
    }
  if (seed % LOAD_EVERY != 0)
    return TRUE;
  rows = load (self, sql, seed, seed / LOAD_EVERY % 3, &error);
  return judge (seed, sql, "stored", expected, rows, error);
}

static void
test_random_cases (void)
{
  guint first = get_setting ("MILLRACE_PROPERTY_SEED", 1);
  guint n_cases = get_setting ("MILLRACE_PROPERTY_CASES", N_CASES);
  World world = { 0 };
  guint n_failures = 0;

  if (!mr_test_server_need ("postgresql") || !mr_test_server_need ("mariadb"))
    return;
  world_init (&world);
  for (guint i = 0; i < n_cases && n_failures < MAX_FAILURES; i++)
    n_failures += !try_seed (&world, first + i);
  world_clear (&world);
  g_test_message ("%u reads came in batches, and %u fell back", world.n_batched,
                  world.n_fallen_back);
  if (n_cases >= N_CASES && n_failures == 0)
    {
      g_assert_cmphex (world.fired, ==, MR_OPTIMIZE_ALL);
      g_assert_cmpuint (world.n_batched, >, 0);
      g_assert_cmpuint (world.n_fallen_back, >, 0);
    }
}

int
main (int argc, char **argv)
{
  int status;

  setlocale (LC_CTYPE, "");
  mr_test_keep_folders_in_memory ();
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/scatter/random", test_random_cases);
  status = g_test_run ();
  mr_test_servers_stop ();
  return status;
}
