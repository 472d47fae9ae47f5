/* Work tables. Trino has no temporary ones, and each statement has its price, so one is made only
 * when a statement needs it. One that is just filled with rows from elsewhere is never made:
 * queries read the staged file in its place. */
#include "drivers/trino/mr-trino-session.h"

#define ABANDONED_AFTER (2 * G_TIME_SPAN_DAY / G_USEC_PER_SEC)
#define WORK_STATEMENT                                                                             \
  "^(CREATE TABLE IF NOT EXISTS|CREATE TABLE|INSERT INTO|MERGE INTO|UPDATE|DELETE FROM) :"         \
  "(" MR_TRINO_WORK "\\w+)(.*)"

typedef struct
{
  char *definition;      /* (nullable): its columns, in brackets */
  char *table;           /* (nullable): in SQL, once it is made… */
  MrTrinoStaged *staged; /* (nullable): …or else all its rows */
} Work;

static void
work_free (gpointer data)
{
  g_free (((Work *) data)->definition);
  g_free (data);
}

GHashTable *
mr_trino_work_tables_new (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free, work_free);
}

char *
mr_trino_dup_work_name (void)
{
  return g_strdup_printf (MR_TRINO_WORK "%" G_GINT64_FORMAT "_%08x%08x",
                          g_get_real_time () / G_USEC_PER_SEC, g_random_int (), g_random_int ());
}

gboolean
mr_trino_is_abandoned (const char *name)
{
  return g_regex_match_simple ("^" MR_TRINO_WORK "\\d{1,12}_[0-9a-f]{16}$", name, 0, 0)
         && g_ascii_strtoll (name + strlen (MR_TRINO_WORK), NULL, 10) + ABANDONED_AFTER
                < g_get_real_time () / G_USEC_PER_SEC;
}

static void
sweep (MrTrino *self, const char *schema)
{
  g_autofree char *information = mr_trino_name_schema (self->settings, "information_schema");
  g_autofree char *folded = g_utf8_strdown (self->settings->schema, -1);
  g_autofree char *own = mr_dialect_quote_text (mr_dialect_trino (), folded);
  g_autoptr (GPtrArray) rows =
      mr_trino_fetch (self, NULL,
                      "SELECT table_name FROM %s.tables WHERE table_schema = %s"
                      " AND strpos(table_name, '" MR_TRINO_WORK "') = 1",
                      information, own);

  self->swept_tables = TRUE;
  for (guint i = 0; rows != NULL && i < rows->len; i++)
    if (mr_trino_is_abandoned (*(GStrv) rows->pdata[i]))
      mr_trino_run (self, NULL, NULL, "DROP TABLE IF EXISTS %s.%s", schema,
                    *(GStrv) rows->pdata[i]);
}

static Work *
get_work (MrTrino *self, const char *parameter)
{
  Work *work = g_hash_table_lookup (self->work, parameter);

  if (work == NULL)
    g_hash_table_insert (self->work, g_strdup (parameter), work = g_new0 (Work, 1));
  return work;
}

static void
empty (MrTrino *self, Work *work)
{
  if (work->table != NULL)
    mr_trino_run (self, NULL, NULL, "DROP TABLE IF EXISTS %s", work->table);
  if (work->staged != NULL)
    mr_trino_unstage (self, g_steal_pointer (&work->staged));
  g_clear_pointer (&work->table, g_free);
}

static void
name_table (MrTrino *self, Work *work)
{
  g_autofree char *schema = mr_trino_name_schema (self->settings, NULL);
  g_autofree char *name = mr_trino_dup_work_name ();

  if (!self->swept_tables)
    sweep (self, schema);
  work->table = g_strconcat (schema, ".", name, NULL);
}

static gboolean
make_table (MrTrino *self, const char *parameter, Work *work, GError **error)
{
  g_autofree char *schema = mr_trino_name_schema (self->settings, NULL);
  g_autofree char *sql = NULL;

  if (work->table != NULL)
    return TRUE;
  if (work->definition == NULL && work->staged == NULL)
    return mr_fail (error, MR_ERROR_NOT_FOUND,
                    _ ("The work table “%s” is used before a step has made it."), parameter);
  name_table (self, work);
  sql = g_strconcat ("CREATE TABLE ", work->table, work->staged != NULL ? " AS " : "",
                     work->staged != NULL ? work->staged->query : work->definition, NULL);
  return mr_trino_create (self, schema, sql, NULL, error);
}

gboolean
mr_trino_work_prepare (MrTrino *self, const char *statement, gboolean *out_own, gboolean *out_done,
                       GError **error)
{
  g_autoptr (GRegex) regex = g_regex_new (WORK_STATEMENT, G_REGEX_DOTALL | G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  g_auto (GStrv) parts = NULL;
  Work *work;

  *out_done = FALSE;
  if (!(*out_own = g_regex_match (regex, statement, 0, &match)))
    return TRUE;
  parts = g_match_info_fetch_all (match);
  work = get_work (self, parts[2]);
  if (g_str_has_suffix (parts[1], "EXISTS"))
    {
      g_free (work->definition);
      work->definition = g_strdup (parts[3]);
      *out_done = TRUE;
    }
  else if (g_str_equal (parts[1], "CREATE TABLE"))
    {
      empty (self, work);
      name_table (self, work);
    }
  else if (g_str_equal (parts[1], "DELETE FROM") && *parts[3] == '\0')
    {
      empty (self, work);
      *out_done = TRUE;
    }
  else
    return make_table (self, parts[2], work, error);
  return TRUE;
}

gboolean
mr_trino_work_append (MrTrino *self, const char *parameter, GString *out, GError **error)
{
  Work *work = get_work (self, parameter);

  if (work->table == NULL && work->staged != NULL)
    g_string_append_printf (out, "(%s)", work->staged->query);
  else if (make_table (self, parameter, work, error))
    g_string_append (out, work->table);
  else
    return FALSE;
  return TRUE;
}

gboolean
mr_trino_work_adopt (MrTrino *self, const char *parameter, MrTrinoStaged *staged)
{
  Work *work = get_work (self, parameter);

  if (work->table != NULL || work->staged != NULL)
    return FALSE;
  work->staged = staged;
  return TRUE;
}

/* A run that was asked to stop tidies up too. */
void
mr_trino_work_clear (MrTrino *self)
{
  g_autoptr (GCancellable) cancellable = g_steal_pointer (&self->session.cancellable);
  GHashTableIter iter;
  gpointer work;

  for (g_hash_table_iter_init (&iter, self->work); g_hash_table_iter_next (&iter, NULL, &work);)
    empty (self, work);
  self->session.cancellable = g_steal_pointer (&cancellable);
}
