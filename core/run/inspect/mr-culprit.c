#include "run/inspect/mr-culprit.h"

#include "model/mr-dependency.h"
#include "run/load/mr-step-run.h"
#include "run/load/mr-variables.h"

#define PATIENCE (10 * G_TIME_SPAN_SECOND)
#define FIRST_RANGE 1024
#define RANGE_GROWTH 16
#define LAST_RANGE (G_GINT64_CONSTANT (1) << 38)
/* A row without a key is shown by its first values. */
#define SHOWN_VALUES 8

static void
append_value (GString *text, const char *name, const MrValue *value)
{
  g_autofree char *shown = mr_value_describe (value);

  g_string_append_printf (text, "%s%s = %s", text->len > 0 ? ", " : "", name, shown);
}

static char *
name_row (const char *datastore, const GString *values)
{
  return g_strdup_printf (_ ("the row of “%s” with %s"), datastore, values->str);
}

static void
accuse (GError *failure, const char *rows)
{
  char *message = g_strdup_printf (_ ("%s%s It fails on %s."), failure->message,
                                   g_str_has_suffix (failure->message, ".") ? "" : ".", rows);

  g_free (failure->message);
  failure->message = message;
}

/* A replay has all changes of the feeds before the suspect, some of its own, and no others. */
struct _MrCulprit
{
  MrSessions *sessions;
  MrSession *engine;
  MrReplayFunc replay;
  gpointer data;
  const GError *failure;
  guint suspect;
  gint64 n_kept, n_dropped;
  MrBatch *last; /* (nullable): the last change that was kept */
};

/* The old and the new form of a row stay next to each other. */
static char *
order_changes (const MrCulprit *self, const MrFeed *feed, const MrTable *table)
{
  const MrSyntax *syntax = self->engine->driver->syntax;
  GString *order = g_string_new (NULL);

  for (guint i = 0; i < table->columns->len; i++)
    if (i < feed->n_identity || i + 1 == table->columns->len)
      {
        g_autofree char *name = mr_dialect_quote_name (
            syntax->get_dialect (), mr_column_get_name (table->columns->pdata[i]));

        g_string_append_printf (order, "%s, ", name);
      }
  return g_string_free (g_string_append (order, syntax->row_id), FALSE);
}

gboolean
mr_culprit_thin (MrCulprit *self, const MrFeed *feed, GError **error)
{
  const MrTable *table = feed->touched != NULL ? feed->touched : feed->delta;
  const char *id = self->engine->driver->syntax->row_id;
  g_autofree char *order = order_changes (self, feed, table);
  g_autofree char *thin = g_strdup_printf (
      "DELETE FROM %s WHERE %s NOT IN (SELECT id FROM (SELECT %s AS id FROM %s ORDER BY %s"
      " LIMIT %" G_GINT64_FORMAT ") AS kept)",
      table->name, id, id, table->name, order, self->n_kept);
  g_autofree char *last =
      g_strdup_printf ("SELECT * FROM %s ORDER BY %s LIMIT 1 OFFSET %" G_GINT64_FORMAT, table->name,
                       order, MAX (self->n_kept - 1, 0));

  if (feed->index != self->suspect)
    return feed->index < self->suspect
           || mr_session_run (self->engine, error, "DELETE FROM %s", table->name);
  g_clear_pointer (&self->last, mr_batch_free);
  return self->engine->driver->execute (self->engine, thin, &self->n_dropped, error)
         && (self->last = mr_session_fetch (self->engine, last, NULL, 1, error)) != NULL;
}

static gboolean
replay_fails (MrCulprit *self, gint64 n_kept)
{
  g_autoptr (GError) failure = NULL;

  self->n_kept = n_kept;
  if (!mr_session_run (self->engine, NULL, "SAVEPOINT mr_replay"))
    return FALSE;
  self->replay (self, self->data, &failure);
  mr_session_run (self->engine, NULL, "ROLLBACK TO mr_replay; RELEASE mr_replay");
  return failure != NULL && g_str_equal (failure->message, self->failure->message);
}

/* The replica holds only the columns in use, so the key is asked of the source. */
static void
append_key (const MrCulprit *self, const MrFeed *feed, GString *text)
{
  const MrSyntax *syntax = feed->place->driver->syntax;
  MrSession *session = mr_sessions_get (self->sessions, feed->place, NULL);
  g_auto (GStrv) key = mr_datastore_dup_key (feed->datastore);

  mr_sessions_bind_row (self->sessions, self->last);
  for (guint i = 0; feed->n_identity == 1 && key[i] != NULL; i++)
    {
      g_autofree char *column = mr_dialect_quote_name (syntax->get_dialect (), key[i]);
      g_autofree char *identity = mr_dialect_quote_name (
          syntax->get_dialect (), mr_column_get_name (feed->columns->pdata[0]));
      g_autofree char *table =
          syntax->table_name (mr_datastore_get_resource (feed->datastore), MR_TABLE_USER);
      g_autofree char *sql =
          g_strdup_printf ("SELECT %s FROM %s WHERE %s = :mr_1", column, table, identity);
      g_autoptr (MrBatch) row = mr_session_fetch (session, sql, NULL, 1, NULL);

      if (row != NULL && row->n_rows > 0)
        append_value (text, key[i], row->values);
    }
}

static char *
name_change (const MrCulprit *self, const MrFeed *feed)
{
  g_autoptr (GString) text = g_string_new (NULL);
  guint first = feed->place->driver->list_parts != NULL ? 1 : 0;
  guint end = feed->n_identity > 1 ? feed->n_identity : MIN (feed->columns->len, SHOWN_VALUES);

  append_key (self, feed, text);
  for (guint i = text->len > 0 ? end : first; i < end; i++)
    append_value (text, mr_column_get_name (feed->columns->pdata[i]), &self->last->values[i]);
  return name_row (feed->datastore->object.name, text);
}

void
mr_culprit_blame_change (const MrPlan *plan, MrSessions *sessions, MrReplayFunc replay,
                         gpointer data, GError *failure)
{
  MrCulprit self = { sessions, mr_sessions_get (sessions, plan->engine, NULL), replay, data,
                     failure };
  g_autofree char *row = NULL;
  gint64 passing = 0;
  gint64 failing;

  while (self.suspect < plan->feeds->len && !replay_fails (&self, G_MAXINT64))
    self.suspect++;
  failing = self.suspect < plan->feeds->len && !replay_fails (&self, 0) ? self.n_dropped : 0;
  while (failing - passing > 1)
    {
      gint64 middle = (passing + failing) / 2;

      *(replay_fails (&self, middle) ? &failing : &passing) = middle;
    }
  if (failing > 0 && replay_fails (&self, failing) && self.last != NULL && self.last->n_rows > 0)
    {
      row = name_change (&self, plan->feeds->pdata[self.suspect]);
      accuse (failure, row);
    }
  g_clear_pointer (&self.last, mr_batch_free);
}

typedef struct
{
  const MrProject *project;
  const MrMapping *mapping;
  const MrRunOptions *options;
  GCancellable *cancellable;
  const GError *failure;
  GHashTable *ranges; /* a datastore's name -> MrRange */
  gint64 deadline;
} Search;

static gboolean
drain (MrSessions *sessions, const MrFlow *flow, GError **error)
{
  g_autoptr (MrReader) reader = mr_sessions_read (sessions, flow, NULL, error);
  g_autoptr (MrBatch) batch = reader != NULL ? mr_batch_new (reader->n_columns) : NULL;

  while (reader != NULL && reader->read (reader, batch, error))
    if (batch->n_rows == 0)
      return TRUE;
  return FALSE;
}

static gboolean
run_steps (const MrPlan *plan, MrSessions *sessions, GError **error)
{
  MrProgress progress = { 0 };
  MrStepResult result;

  for (guint i = 0; i < plan->steps->len; i++)
    if (!mr_step_run (plan->steps->pdata[i], sessions, &progress, 0, &result, error))
      return FALSE;
  return TRUE;
}

/* Computes the results over the ranges, or with @shown gives the rows of its own range as text. */
static gboolean
probe (const Search *self, const char *shown, GString *text, GError **error)
{
  g_autoptr (MrPlan) plan = NULL;
  g_autoptr (MrSessions) sessions =
      mr_sessions_new (self->project, self->options, self->cancellable, error);
  g_autoptr (MrReader) reader = NULL;
  g_autoptr (MrBatch) row = NULL;
  MrPlanOptions options;

  if (sessions == NULL)
    return FALSE;
  options = mr_sessions_get_plan_options (sessions);
  plan =
      mr_plan_new_for_ranges (self->project, self->mapping, self->ranges, shown, &options, error);
  if (plan == NULL || !mr_variables_fetch_all (self->project, plan, sessions, error)
      || !run_steps (plan, sessions, error))
    return FALSE;
  for (guint i = 0; shown == NULL && i < plan->targets->len; i++)
    if (!drain (sessions, ((MrTarget *) plan->targets->pdata[i])->result, error))
      return FALSE;
  if (plan->rows != NULL && (reader = mr_sessions_read (sessions, plan->rows, NULL, error)) != NULL)
    row = mr_reader_collect (reader, 1, error);
  for (guint i = 0; row != NULL && row->n_rows > 0 && i < MIN (row->n_columns, SHOWN_VALUES); i++)
    append_value (text, g_array_index (plan->rows->fields, MrField, i).name, &row->values[i]);
  return TRUE;
}

/* With @exactly, it must be the very failure that the load had, rather than one of its kind. */
static gboolean
probe_fails (const Search *self, gboolean exactly)
{
  g_autoptr (GError) failure = NULL;

  return g_get_monotonic_time () < self->deadline && !probe (self, NULL, NULL, &failure)
         && failure->code == MR_ERROR_MISFIT
         && (!exactly || g_str_has_suffix (self->failure->message, failure->message));
}

/* Leaves the range of @source at one row that still fails, or else removes it. */
static gboolean
narrow (const Search *self, char *source, gboolean exactly)
{
  MrRange *range = g_new0 (MrRange, 1);
  gboolean found = FALSE;

  g_hash_table_insert (self->ranges, source, range);
  if (probe_fails (self, exactly))
    return FALSE;
  for (gint64 size = FIRST_RANGE; !found && size <= LAST_RANGE; size *= RANGE_GROWTH)
    {
      range->count = size;
      found = probe_fails (self, exactly);
    }
  while (found && range->count > 1)
    {
      range->count /= 2;
      range->start += probe_fails (self, exactly) ? 0 : range->count;
    }
  if (found && probe_fails (self, TRUE))
    return TRUE;
  g_hash_table_remove (self->ranges, source);
  return FALSE;
}

/* Rows that are joined fail together, so each source is narrowed in turn. */
static void
search_mapping (const Search *self, GString *rows)
{
  g_autoptr (GPtrArray) sources = mr_mapping_list_sources (self->project, self->mapping);

  for (guint i = 0; i < sources->len; i++)
    {
      g_autoptr (GString) text = g_string_new (NULL);
      g_autofree char *row = NULL;

      if (!(narrow (self, sources->pdata[i], FALSE) || narrow (self, sources->pdata[i], TRUE))
          || !probe (self, sources->pdata[i], text, NULL) || text->len == 0)
        continue;
      row = name_row (sources->pdata[i], text);
      g_string_append_printf (rows, "%s%s", rows->len > 0 ? _ (", joined to ") : "", row);
    }
  g_hash_table_remove_all (self->ranges);
}

void
mr_culprit_blame_row (const MrProject *project, const GPtrArray *mappings,
                      const MrRunOptions *options, GCancellable *cancellable, GError *failure)
{
  g_autoptr (GHashTable) ranges = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, g_free);
  g_autoptr (GString) rows = g_string_new (NULL);
  MrRunOptions quiet = *options;
  Search self = {
    project, NULL, &quiet, cancellable, failure, ranges, g_get_monotonic_time () + PATIENCE
  };

  quiet.callbacks = (MrRunCallbacks){ 0 };
  for (guint i = 0; rows->len == 0 && i < mappings->len; i++)
    {
      self.mapping = mappings->pdata[i];
      if (mappings->len == 1 || probe_fails (&self, TRUE))
        search_mapping (&self, rows);
    }
  if (rows->len > 0)
    accuse (failure, rows->str);
}
