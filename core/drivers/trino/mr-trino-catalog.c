/* Tables, their columns, comments and statistics. Trino knows no keys, and folds all names. */
#include "base/mr-names.h"
#include "drivers/mr-resource.h"
#include "drivers/mr-statistics.h"
#include "drivers/trino/mr-trino-session.h"

/* Starts the line of a table's comment that holds its note. */
#define NOTE "Loaded by Millrace: "

enum
{
  COLUMN_NAME,
  COLUMN_TYPE,
  COLUMN_NULLABLE,
  COLUMN_COMMENT,
  COLUMN_POSITION,
};

enum
{
  STATS_COLUMN,
  STATS_DISTINCT = 2,
  STATS_NULLS,
  STATS_ROWS,
  STATS_LOW,
  STATS_HIGH,
  N_STATS,
};

static char *
quote_folded (const char *name)
{
  g_autofree char *folded = g_utf8_strdown (name, -1);

  return mr_dialect_quote_text (mr_dialect_trino (), folded);
}

GPtrArray *
mr_trino_list (MrSession *session, const char *pattern, GError **error)
{
  MrTrino *self = (MrTrino *) session;
  g_autofree char *information = mr_trino_name_schema (self->settings, "information_schema");
  g_autofree char *own = quote_folded (self->settings->schema);
  g_autofree char *schemas = NULL;
  g_autofree char *names = pattern != NULL ? mr_resource_split (pattern, &schemas) : NULL;
  g_autoptr (GPtrArray) rows = mr_trino_fetch (
      self, error,
      "SELECT table_schema, table_name, table_type FROM %s.tables WHERE table_schema %s %s"
      " AND NOT starts_with(table_name, 'mr_') ORDER BY 1, 2",
      information, schemas != NULL ? "<>" : "=", schemas != NULL ? "'information_schema'" : own);
  GPtrArray *tables = rows != NULL ? g_ptr_array_new_with_free_func (mr_object_unref) : NULL;

  for (guint i = 0; rows != NULL && i < rows->len; i++)
    {
      GStrv row = rows->pdata[i];
      gboolean is_default = g_str_equal (row[0], self->settings->schema);
      g_autofree char *resource = NULL;
      MrDatastore *table;

      if (g_strv_length (row) < 3 || !mr_resource_matches (pattern, row[0], is_default, row[1]))
        continue;
      resource = mr_resource_join (is_default ? NULL : row[0], row[1]);
      table = mr_datastore_new (session->location->connection, resource);
      mr_properties_set (table->object.properties, "view",
                         g_str_equal (row[2], "VIEW") ? "true" : NULL);
      g_ptr_array_add (tables, table);
    }
  return tables;
}

void
mr_trino_comment_free (gpointer data)
{
  MrTrinoComment *self = data;

  g_free (self->table);
  g_free (self->users);
  g_free (self->note);
  g_free (self);
}

MrTrinoComment *
mr_trino_get_comment (MrTrino *self, const MrDatastore *table)
{
  g_autofree char *parameter = mr_trino_name_note (table);
  MrTrinoComment *comment = g_hash_table_lookup (self->comments, parameter);

  if (comment == NULL)
    {
      comment = g_new0 (MrTrinoComment, 1);
      comment->table = mr_trino_name_table (self->settings, mr_datastore_get_resource (table));
      g_hash_table_insert (self->comments, g_steal_pointer (&parameter), comment);
    }
  return comment;
}

char *
mr_trino_comment_quote (const MrTrinoComment *self)
{
  g_autofree char *text = g_strconcat (self->users != NULL ? self->users : "",
                                       self->users != NULL ? "\n" : "", NOTE, self->note, NULL);

  return mr_dialect_quote_text (mr_dialect_trino (), text);
}

static void
take_comment (MrTrinoComment *self, const char *text)
{
  const char *start = strstr (text, NOTE);
  const char *end = start != NULL ? start + strcspn (start, "\n") : NULL;
  g_autoptr (GString) users = g_string_new (text);

  if (self->pending)
    return;
  g_clear_pointer (&self->note, g_free);
  if (start != NULL)
    {
      self->note = g_strndup (start + strlen (NOTE), (gsize) (end - start) - strlen (NOTE));
      g_string_erase (users, start - text, end - start);
    }
  mr_set_string (&self->users, *g_strstrip (users->str) != '\0' ? users->str : NULL);
}

/* Returns: (transfer full): the condition that the columns @schema_column and table_name name
 * @known. */
static char *
match_table (const MrTrino *self, const MrDatastore *known, const char *schema_column)
{
  g_autofree char *given = NULL;
  g_autofree char *name = mr_resource_split (mr_datastore_get_resource (known), &given);
  g_autofree char *schema = quote_folded (given != NULL ? given : self->settings->schema);
  g_autofree char *table = quote_folded (name);

  return g_strdup_printf ("%s = %s AND table_name = %s", schema_column, schema, table);
}

static int
compare_positions (gconstpointer a, gconstpointer b)
{
  gint64 first = g_ascii_strtoll ((*(const GStrv *) a)[COLUMN_POSITION], NULL, 10);
  gint64 second = g_ascii_strtoll ((*(const GStrv *) b)[COLUMN_POSITION], NULL, 10);

  return (first > second) - (first < second);
}

static GPtrArray *
fetch_columns (MrTrino *self, const MrDatastore *known, GError **error)
{
  g_autofree char *information = mr_trino_name_schema (self->settings, "information_schema");
  g_autofree char *match = match_table (self, known, "table_schema");
  g_autoptr (GPtrArray) rows = mr_trino_fetch (self, error,
                                               "SELECT column_name, data_type, is_nullable, "
                                               "comment, ordinal_position FROM %s.columns WHERE %s",
                                               information, match);

  if (rows == NULL)
    return NULL;
  for (guint i = rows->len; i-- > 0;)
    if (g_strv_length (rows->pdata[i]) <= COLUMN_POSITION)
      g_ptr_array_remove_index (rows, i);
  if (rows->len == 0)
    return mr_fail_null (error, MR_ERROR_NOT_FOUND,
                         _ ("“%s” has no table “%s”, or the user may not see it. Check the name, "
                            "and the catalog and schema in the URL."),
                         self->session.location->connection, mr_datastore_get_resource (known));
  g_ptr_array_sort (rows, compare_positions);
  return g_steal_pointer (&rows);
}

static gboolean
fetch_kind_and_comment (MrTrino *self, MrDatastore *table, GError **error)
{
  g_autofree char *information = mr_trino_name_schema (self->settings, "information_schema");
  g_autofree char *catalog = quote_folded (self->settings->catalog);
  g_autofree char *listed = match_table (self, table, "table_schema");
  g_autofree char *commented = match_table (self, table, "schema_name");
  g_autoptr (GPtrArray) rows = mr_trino_fetch (
      self, error,
      "SELECT table_type, '' FROM %s.tables WHERE %s UNION ALL"
      " SELECT '', comment FROM system.metadata.table_comments WHERE catalog_name = %s AND %s",
      information, listed, catalog, commented);
  const char *view = NULL, *comment = "";

  if (rows == NULL)
    return FALSE;
  for (guint i = 0; i < rows->len; i++)
    {
      GStrv row = rows->pdata[i];

      view = g_str_equal (row[0], "VIEW") ? "true" : view;
      comment = row[1] != NULL && *row[1] != '\0' ? row[1] : comment;
    }
  mr_properties_set (table->object.properties, "view", view);
  take_comment (mr_trino_get_comment (self, table), comment);
  return TRUE;
}

MrDatastore *
mr_trino_describe (MrSession *session, const MrDatastore *known, gboolean examine, GError **error)
{
  MrTrino *self = (MrTrino *) session;
  g_autoptr (GPtrArray) rows = fetch_columns (self, known, error);
  g_autoptr (MrDatastore) table = NULL;

  if (rows == NULL)
    return NULL;
  table = mr_object_copy (known);
  g_ptr_array_set_size (table->columns, 0);
  for (guint i = 0; i < rows->len; i++)
    {
      GStrv row = rows->pdata[i];
      const MrColumn *before = mr_datastore_find_column (known, row[COLUMN_NAME]);
      MrColumn *column =
          mr_datastore_add_column (table, before != NULL ? before->name : row[COLUMN_NAME],
                                   mr_trino_parse_type (row[COLUMN_TYPE]));

      column->native = g_strdup (row[COLUMN_TYPE]);
      column->required = g_str_equal (row[COLUMN_NULLABLE], "NO");
      column->description = *row[COLUMN_COMMENT] != '\0' ? g_strdup (row[COLUMN_COMMENT]) : NULL;
    }
  /* A target is asked about without its columns, and a source with them. */
  if ((examine || known->columns->len == 0) && !fetch_kind_and_comment (self, table, error))
    return NULL;
  return g_steal_pointer (&table);
}

static void
take_statistics (MrStatistics *statistics, GStrv row)
{
  const MrColumn *column = mr_datastore_find_column (statistics->table, row[STATS_COLUMN]);
  MrColumnStatistics *entry;

  if (*row[STATS_COLUMN] == '\0' && *row[STATS_ROWS] != '\0')
    statistics->rows = g_ascii_strtod (row[STATS_ROWS], NULL);
  if (column == NULL)
    return;
  entry = mr_statistics_get_column (statistics, column->name);
  entry->distinct = g_ascii_strtod (row[STATS_DISTINCT], NULL);
  entry->nulls = g_ascii_strtod (row[STATS_NULLS], NULL);
  for (int i = STATS_LOW; i <= STATS_HIGH; i++)
    mr_statistics_add_bound (statistics, column->name, *row[i] != '\0' ? row[i] : NULL);
}

gboolean
mr_trino_measure (MrSession *session, const GPtrArray *tables, GError **error)
{
  MrTrino *self = (MrTrino *) session;

  for (guint i = 0; i < tables->len; i++)
    {
      MrStatistics *statistics = tables->pdata[i];
      g_autofree char *name =
          mr_trino_name_table (self->settings, mr_datastore_get_resource (statistics->table));
      g_autoptr (GPtrArray) rows = mr_trino_fetch (self, NULL, "SHOW STATS FOR %s", name);

      for (guint r = 0; rows != NULL && r < rows->len; r++)
        if (g_strv_length (rows->pdata[r]) >= N_STATS)
          take_statistics (statistics, rows->pdata[r]);
    }
  return mr_check_cancelled (session->cancellable, error);
}

/* Iceberg changes a type only to a wider one of its kind. */
static gboolean
may_retype (const MrColumn *column, const MrColumn *held, const MrDatastore *table, GError **error)
{
  g_autofree char *type = mr_trino_name_type (column->type);

  if (mr_trino_syntax.same_storage (column->type, held)
      || (column->type.kind == MR_KIND_DECIMAL && held->type.kind == MR_KIND_DECIMAL
          && column->type.scale == held->type.scale && mr_type_holds (column->type, held->type)))
    return TRUE;
  return mr_fail (
      error, MR_ERROR_DRIFT,
      _ ("The column “%s” of “%s” is %s, which Iceberg cannot change to %s. Cast its "
         "values in the mapping, or drop the column or the table to have it made anew."),
      column->name, table->object.name, held->native, type);
}

gboolean
mr_trino_alter (MrSession *session, const MrDatastore *wanted, GError **error)
{
  MrTrino *self = (MrTrino *) session;
  g_autoptr (MrDatastore) table = mr_trino_describe (session, wanted, FALSE, error);
  g_autofree char *name = mr_trino_name_table (self->settings, mr_datastore_get_resource (wanted));
  g_autoptr (GString) script = g_string_new (NULL);

  for (guint i = 0; table != NULL && i < wanted->columns->len; i++)
    {
      const MrColumn *column = wanted->columns->pdata[i];
      const MrColumn *held = mr_datastore_find_column (table, column->name);
      g_autofree char *quoted = mr_dialect_quote_name (mr_dialect_trino (), column->name);
      g_autofree char *type = mr_trino_name_type (column->type);

      if (held == NULL)
        g_string_append_printf (script, "ALTER TABLE %s ADD COLUMN %s %s;", name, quoted, type);
      else if (column->native != NULL)
        continue;
      else if (!may_retype (column, held, wanted, error))
        return FALSE;
      else if (!mr_trino_syntax.same_storage (column->type, held))
        g_string_append_printf (script, "ALTER TABLE %s ALTER COLUMN %s SET DATA TYPE %s;", name,
                                quoted, type);
    }
  return table != NULL && mr_trino_execute (session, script->str, NULL, error);
}
