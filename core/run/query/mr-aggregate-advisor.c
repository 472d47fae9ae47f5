#include "run/query/mr-aggregate-advisor.h"

#include "base/mr-duration.h"
#include "base/mr-names.h"
#include "drivers/mr-location.h"
#include "model/mr-select-import.h"
#include "plan/aggregates/mr-navigate.h"
#include "plan/aggregates/mr-wish.h"
#include "run/query/mr-currency.h"
#include "run/query/mr-query.h"
#include "run/query/mr-usage.h"
#include "sql/mr-parse.h"

#define LEAST_RUNS 2
/* An aggregate is worth keeping if each of its rows stands for this many. */
#define LEAST_SHRINKING 5
/* Each proposal is counted in the sources, so only the most costly are. */
#define MAX_COUNTED 10
/* One that has answered none of this many queries is not needed. */
#define UNUSED_FOR_RUNS 20

/* An aggregate that some queries have wished for. */
typedef struct
{
  char *from;
  GPtrArray *groups, *calls; /* in SQL. Those that are filtered by come first, for the index. */
  gint64 n_runs, spent;
} Draft;

static void
draft_free (gpointer data)
{
  Draft *self = data;

  g_free (self->from);
  g_ptr_array_unref (self->groups);
  g_ptr_array_unref (self->calls);
  g_free (self);
}

static void
advice_free (gpointer data)
{
  MrAggregateAdvice *self = data;

  g_free (self->name);
  g_free (self->reason);
  g_free (self->sql);
  g_free (self->key);
  g_free (self);
}

static gboolean
has (GPtrArray *texts, const char *text)
{
  return g_ptr_array_find_with_equal_func (texts, text, g_str_equal, NULL);
}

static gboolean
has_all (GPtrArray *texts, const GPtrArray *wanted)
{
  for (guint i = 0; i < wanted->len; i++)
    if (!has (texts, wanted->pdata[i]))
      return FALSE;
  return TRUE;
}

static void
add_new (GPtrArray *texts, const char *text)
{
  if (!has (texts, text))
    g_ptr_array_add (texts, g_strdup (text));
}

static Draft *
draft_new (const char *wish, const MrUsage *usage)
{
  g_auto (GStrv) lines = g_strsplit (wish, "\n", 0);
  Draft *self = g_new (Draft, 1);

  /* Nothing says which of a query's groupings took its time. */
  *self = (Draft){ g_strdup (lines[0] != NULL ? lines[0] : ""),
                   g_ptr_array_new_with_free_func (g_free), g_ptr_array_new_with_free_func (g_free),
                   usage->n_runs - usage->n_answered - usage->n_failed,
                   usage->live / g_strv_length (usage->wishes) };
  for (guint i = 1; lines[0] != NULL && lines[i] != NULL; i++)
    if (*lines[i] != '\0')
      add_new (*lines[i] == MR_WISH_CALL ? self->calls : self->groups, lines[i] + 1);
  return self;
}

static int
compare_detail (gconstpointer a, gconstpointer b)
{
  return (int) (*(Draft *const *) b)->groups->len - (int) (*(Draft *const *) a)->groups->len;
}

static int
compare_spent (gconstpointer a, gconstpointer b)
{
  gint64 x = (*(Draft *const *) a)->spent, y = (*(Draft *const *) b)->spent;

  return (x < y) - (x > y);
}

static int
compare_gain (gconstpointer a, gconstpointer b)
{
  gint64 x = (*(MrAggregateAdvice *const *) a)->gain, y = (*(MrAggregateAdvice *const *) b)->gain;

  return (x < y) - (x > y);
}

/* Makes @self stand for those of @drafts that can be rolled up from it, and adds them to @taken. */
static void
absorb (Draft *self, const GPtrArray *drafts, GHashTable *covered, GPtrArray *taken)
{
  for (guint i = 0; i < drafts->len; i++)
    {
      const Draft *other = drafts->pdata[i];

      if (g_hash_table_contains (covered, other) || !g_str_equal (other->from, self->from)
          || !has_all (self->groups, other->groups))
        continue;
      for (guint c = 0; c < other->calls->len; c++)
        add_new (self->calls, other->calls->pdata[c]);
      self->n_runs += other->n_runs;
      self->spent += other->spent;
      g_ptr_array_add (taken, (gpointer) other);
    }
}

static const char *
get_text (gconstpointer text)
{
  return text;
}

/* Returns: (transfer full): the words of @sql as a name: sum(t1.qty) gives sum_qty. */
static char *
make_name (const GPtrArray *taken, const char *sql)
{
  g_autoptr (GRegex) noise = g_regex_new (
      "\\bt\\d+\\.|\\b(CAST|FROM|extract|date_trunc)\\b| AS \\w+(\\(.*?\\))?", 0, 0, NULL);
  g_autofree char *bare = g_regex_replace_literal (noise, sql, -1, 0, " ", 0, NULL);
  g_autoptr (GString) name = g_string_new (NULL);

  for (const char *at = bare; at != NULL && *at != '\0' && name->len < 40; at++)
    if (g_ascii_isalnum (*at))
      g_string_append_c (name, g_ascii_tolower (*at));
    else if (name->len > 0 && name->str[name->len - 1] != '_')
      g_string_append_c (name, '_');
  if (g_str_has_suffix (name->str, "_"))
    g_string_truncate (name, name->len - 1);
  return mr_name_make_unique (taken, get_text,
                              g_str_equal (name->str, "count") ? "row_count"
                              : g_ascii_isalpha (*name->str)   ? name->str
                                                               : "value");
}

static void
write_select (const Draft *draft, MrAggregateAdvice *advice, GPtrArray *names)
{
  GString *sql = g_string_new ("SELECT ");
  g_autoptr (GStrvBuilder) key = g_strv_builder_new ();
  g_auto (GStrv) columns = NULL;
  guint n_groups = draft->groups->len;

  for (guint i = 0; i < n_groups + draft->calls->len; i++)
    {
      const char *expr = i < n_groups ? draft->groups->pdata[i] : draft->calls->pdata[i - n_groups];
      char *name = make_name (names, expr);
      g_autofree char *quoted = mr_format_column (NULL, name);

      g_ptr_array_add (names, name);
      g_string_append_printf (sql, "%s%s AS %s", i > 0 ? ", " : "", expr, quoted);
      if (i < n_groups)
        g_strv_builder_add (key, name);
    }
  g_string_append_printf (sql, "\n%s", draft->from);
  for (guint i = 0; i < n_groups; i++)
    g_string_append_printf (sql, "%s%u", i > 0 ? ", " : "\nGROUP BY ", i + 1);
  columns = g_strv_builder_end (key);
  advice->sql = g_string_free (sql, FALSE);
  advice->key = n_groups > 0 ? mr_name_list_format ((const char *const *) columns) : NULL;
}

typedef struct
{
  const MrProject *project;
  const MrRunOptions *options;
  GCancellable *cancellable;
  GPtrArray *advice;
  GPtrArray *taken; /* the names of mappings and tables */
  GArray *permits;  /* each aggregate that there is */
} Advisor;

/* Whether the design has an aggregate that gives the rows of @query already. */
static gboolean
is_there (const Advisor *self, const MrMapping *query)
{
  g_autoptr (GArray) fits = mr_navigate_fit (self->project, query, self->permits,
                                             &(MrPlanOptions){ .context = self->options->context });

  for (guint i = 0; i < fits->len; i++)
    {
      const MrFit *fit = &g_array_index (fits, MrFit, i);

      if (fit->chosen && mr_mapping_get_strategy (fit->mapping) != MR_STRATEGY_BATCH)
        return TRUE;
    }
  return FALSE;
}

static gboolean
count_rows (const Advisor *self, const Draft *draft, MrAggregateAdvice *advice, GError **error)
{
  g_autoptr (GString) sql = g_string_new (NULL);
  g_autoptr (MrRows) rows = NULL;

  g_string_printf (sql, "SELECT count(*), coalesce(sum(n), 0) FROM (SELECT count(*) AS n %s",
                   draft->from);
  for (guint i = 0; i < draft->groups->len; i++)
    g_string_append_printf (sql, "%s%s", i > 0 ? ", " : " GROUP BY ",
                            (char *) draft->groups->pdata[i]);
  g_string_append (sql, ") AS g");
  rows = mr_query (self->project, "size", sql->str, 0, self->options, self->cancellable, error);
  if (rows == NULL)
    return FALSE;
  advice->rows = rows->rows->values[0].integer;
  advice->source_rows = rows->rows->values[1].integer;
  return TRUE;
}

static void
propose (Advisor *self, const Draft *draft, MrAggregateAdvice *advice, const GPtrArray *names)
{
  g_autoptr (GString) name = g_string_new (draft->groups->len > 0 ? "by" : "totals");
  g_autofree char *spent = mr_duration_describe (draft->spent);
  g_autofree char *gain = NULL;

  for (guint i = 0; i < MIN (draft->groups->len, 3) && name->len < 20; i++)
    g_string_append_printf (name, "_%s", (char *) names->pdata[i]);
  advice->name = mr_name_make_unique (self->taken, get_text, name->str);
  advice->n_runs = draft->n_runs;
  advice->spent = draft->spent;
  advice->gain =
      (gint64) ((double) draft->spent * (1 - (double) advice->rows / (double) advice->source_rows));
  gain = mr_duration_describe (advice->gain);
  advice->reason = g_strdup_printf (_ ("It would hold %lld rows in place of %lld. Of the %s that "
                                       "%lld queries took, it would have "
                                       "saved up to %s."),
                                    (long long) advice->rows, (long long) advice->source_rows,
                                    spent, (long long) draft->n_runs, gain);
  g_ptr_array_add (self->taken, advice->name);
  g_ptr_array_add (self->advice, advice);
}

/* Returns: 1 if there is, or now is advised, an aggregate for @draft; 0 if not; -1 on failure. */
static int
consider (Advisor *self, const Draft *draft, guint *n_counted, GError **error)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new_with_free_func (g_free);
  MrAggregateAdvice *advice = g_new0 (MrAggregateAdvice, 1);
  g_autoptr (MrMapping) query = NULL;
  int result = 0;

  write_select (draft, advice, names);
  /* The design may have lost a table or a column since it was asked for. */
  query = mr_mapping_from_select (self->project, "advice", advice->sql, NULL, NULL);
  if (query != NULL && mr_query_check (self->project, "advice", advice->sql, NULL))
    {
      if (is_there (self, query))
        result = 1;
      else if ((*n_counted)++ >= MAX_COUNTED)
        result = 0;
      else if (!count_rows (self, draft, advice, error))
        result = -1;
      else if (advice->source_rows > 0 && advice->rows <= advice->source_rows / LEAST_SHRINKING)
        {
          propose (self, draft, advice, names);
          return 1;
        }
    }
  advice_free (advice);
  return result;
}

/* The finest come first, as they answer the coarser too. If one is too large, those have a turn. */
static gboolean
advise_creating (Advisor *self, GPtrArray *drafts, GError **error)
{
  g_autoptr (GHashTable) covered = g_hash_table_new (NULL, NULL);
  guint n_counted = 0;

  g_ptr_array_sort (drafts, compare_spent);
  g_ptr_array_set_size (drafts, (int) MIN (drafts->len, 20 * MAX_COUNTED));
  g_ptr_array_sort (drafts, compare_detail);
  for (guint i = 0; i < drafts->len; i++)
    {
      const Draft *draft = drafts->pdata[i];
      g_autoptr (GPtrArray) calls = g_ptr_array_new_with_free_func (g_free);
      g_autoptr (GPtrArray) taken = g_ptr_array_new ();
      Draft merged = { draft->from, draft->groups, calls };
      int result = 0;

      if (!g_hash_table_contains (covered, draft))
        absorb (&merged, drafts, covered, taken);
      if (merged.n_runs >= LEAST_RUNS && (result = consider (self, &merged, &n_counted, error)) < 0)
        return FALSE;
      for (guint t = 0; result > 0 && t < taken->len; t++)
        g_hash_table_add (covered, taken->pdata[t]);
      g_hash_table_add (covered, (gpointer) draft);
    }
  return TRUE;
}

/* Dropping is for all contexts, so the usage of each counts. */
static void
advise_dropping (Advisor *self, const MrMapping *mapping, const GPtrArray *usages)
{
  const MrDatastore *table = mr_aggregate_find_table (self->project, mapping);
  g_autoptr (GPtrArray) users = table != NULL ? mr_project_list_users (self->project, table) : NULL;
  g_autoptr (GPtrArray) callers = mr_project_list_users (self->project, mapping);
  MrAggregateAdvice *advice;
  gint64 n_runs = 0;

  if (users == NULL || !g_str_equal (mr_object_get (mapping, "answers"), "only"))
    return;
  g_ptr_array_remove (users, (gpointer) mapping);
  for (guint i = 0; i < usages->len; i++)
    {
      const MrUsage *usage = usages->pdata[i];

      if (g_strv_contains ((const char *const *) usage->aggregates, mapping->object.name)
          || g_strv_contains ((const char *const *) usage->sources, table->object.name))
        return;
      /* It may be new, or only out of date, so a query that it could answer counts for it. */
      for (guint w = 0; usage->wishes[w] != NULL; w++)
        {
          Draft *draft = draft_new (usage->wishes[w], usage);
          g_autoptr (GPtrArray) names = g_ptr_array_new_with_free_func (g_free);
          MrAggregateAdvice *wished = g_new0 (MrAggregateAdvice, 1);
          g_autoptr (MrMapping) query = NULL;

          write_select (draft, wished, names);
          query = mr_mapping_from_select (self->project, "advice", wished->sql, NULL, NULL);
          advice_free (wished);
          draft_free (draft);
          if (query != NULL && is_there (self, query))
            return;
        }
      n_runs += usage->n_runs;
    }
  if (n_runs < UNUSED_FOR_RUNS || users->len + callers->len > 0)
    return;
  advice = g_new0 (MrAggregateAdvice, 1);
  advice->drop = TRUE;
  advice->name = g_strdup (mapping->object.name);
  advice->reason =
      g_strdup_printf (_ ("None of the last %lld queries had a use for it, and nothing "
                          "else reads it. Its loads and its capture would be saved."),
                       (long long) n_runs);
  g_ptr_array_add (self->advice, advice);
}

GPtrArray *
mr_aggregates_advise (const MrProject *project, const MrRunOptions *options,
                      GCancellable *cancellable, GError **error)
{
  const GPtrArray *mappings = mr_project_list (project, MR_OBJECT_MAPPING);
  const GPtrArray *datastores = mr_project_list (project, MR_OBJECT_DATASTORE);
  const char *context = options->context != NULL ? options->context : MR_DEFAULT_CONTEXT;
  g_autoptr (GPtrArray) usages = mr_usage_list (options->history, 0, error);
  g_autoptr (GPtrArray) drafts = g_ptr_array_new_with_free_func (draft_free);
  g_autoptr (GPtrArray) advice = g_ptr_array_new_with_free_func (advice_free);
  g_autoptr (GPtrArray) taken = g_ptr_array_new ();
  g_autoptr (GArray) permits = g_array_new (FALSE, FALSE, sizeof (MrPermit));
  Advisor self = { project, options, cancellable, advice, taken, permits };

  if (usages == NULL)
    return NULL;
  for (guint i = 0; i < datastores->len; i++)
    g_ptr_array_add (taken, (char *) mr_datastore_get_short_name (datastores->pdata[i]));
  for (guint i = 0; i < mappings->len; i++)
    {
      g_ptr_array_add (taken, (char *) mr_object_get_name (mappings->pdata[i]));
      if (!mr_mapping_is_aggregate (mappings->pdata[i]))
        continue;
      g_array_set_size (permits, 0);
      g_array_append_vals (permits, &(MrPermit){ mappings->pdata[i] }, 1);
      advise_dropping (&self, mappings->pdata[i], usages);
    }
  g_array_set_size (permits, 0);
  for (guint i = 0; i < mappings->len; i++)
    if (mr_mapping_is_aggregate (mappings->pdata[i]))
      g_array_append_vals (permits, &(MrPermit){ mappings->pdata[i] }, 1);
  for (guint i = 0; i < usages->len; i++)
    {
      const MrUsage *usage = usages->pdata[i];

      for (guint w = 0; usage->wishes[w] != NULL; w++)
        if (usage->live > 0 && mr_name_equal (usage->context, context))
          g_ptr_array_add (drafts, draft_new (usage->wishes[w], usage));
    }
  if (!advise_creating (&self, drafts, error))
    return NULL;
  g_ptr_array_sort (advice, compare_gain);
  return g_steal_pointer (&advice);
}

/* Returns: (transfer full) (nullable): the database that most stored mappings load. */
static char *
find_usual_target (const MrProject *project)
{
  const GPtrArray *mappings = mr_project_list (project, MR_OBJECT_MAPPING);
  g_autoptr (GHashTable) counts = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  char *best = NULL;
  guint most = 0;

  for (guint i = 0; i < mappings->len; i++)
    {
      const MrDatastore *table = mr_aggregate_find_table (project, mappings->pdata[i]);
      g_autofree char *connection = table != NULL ? mr_datastore_dup_connection (table) : NULL;
      const MrDriver *driver =
          connection != NULL ? mr_connection_get_driver (project, connection, NULL, NULL) : NULL;
      guint count;

      if (driver == NULL || !mr_driver_is_engine (driver) || driver->cluster != NULL
          || mr_mapping_is_virtual (mappings->pdata[i]))
        continue;
      count = GPOINTER_TO_UINT (g_hash_table_lookup (counts, connection)) + 1;
      if (count > most)
        mr_set_string (&best, connection);
      most = MAX (most, count);
      g_hash_table_insert (counts, g_steal_pointer (&connection), GUINT_TO_POINTER (count));
    }
  return best;
}

gboolean
mr_aggregate_advice_apply (const MrAggregateAdvice *self, MrEdit *edit, const char *into,
                           GError **error)
{
  g_autofree char *usual = into == NULL ? find_usual_target (mr_edit_get_draft (edit)) : NULL;
  g_autofree char *table = NULL;

  if (self->drop)
    return mr_edit_remove_object (edit, MR_OBJECT_MAPPING, self->name, FALSE, error);
  if (into == NULL && usual == NULL)
    return mr_fail (
        error, MR_ERROR_INVALID,
        _ ("No mapping loads a database yet, so name the connection that is to hold “%s”."),
        self->name);
  table = g_strconcat (into != NULL ? into : usual, ".", self->name, NULL);
  return mr_edit_map (edit, self->name, self->sql, table, &(MrTargetSettings){ .key = self->key },
                      error)
         && mr_edit_set_property (edit, MR_OBJECT_MAPPING, self->name, "strategy", "micro", error)
         && mr_edit_set_property (edit, MR_OBJECT_MAPPING, self->name, "answers", "only", error);
}
