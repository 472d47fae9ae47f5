#include "run/rejects/mr-cross-reference.h"

#include "base/mr-names.h"
#include "drivers/mr-location.h"
#include "plan/sql/mr-sql-writer.h"
#include "run/load/mr-step-run.h"
#include "run/query/mr-query.h"
#include "sql/mr-parse.h"

static gboolean
add_column (MrDatastore *self, const char *text, GError **error)
{
  g_auto (GStrv) parts =
      g_regex_split_simple ("^\\s*(\"(?:[^\"]|\"\")+\"|[^\\s\"]+)\\s*", text, 0, 0);
  g_auto (GStrv) name = mr_name_list_parse (g_strv_length (parts) > 1 ? parts[1] : "");
  MrType type = mr_type_of (MR_KIND_TEXT);

  if (name[0] == NULL || mr_datastore_find_column (self, name[0]) != NULL)
    return mr_fail (
        error, MR_ERROR_INVALID,
        _ ("Each column of “%s” needs a name of its own, as in “code text, id integer”."),
        self->object.name);
  if (parts[2] != NULL && *parts[2] != '\0' && !mr_type_parse (g_strchomp (parts[2]), &type, error))
    return FALSE;
  mr_datastore_add_column (self, name[0], type)->declared = TRUE;
  return TRUE;
}

static gboolean
set_key (MrDatastore *self, const char *key, GError **error)
{
  g_auto (GStrv) names = mr_name_list_parse (key != NULL ? key : "");
  g_autoptr (GPtrArray) spelled = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  g_autofree char *list = NULL;

  for (guint i = 0; i == 0 || i < g_strv_length (names); i++)
    {
      MrColumn *column =
          names[0] != NULL ? mr_datastore_find_column (self, names[i]) : self->columns->pdata[0];

      if (column == NULL || column->required)
        return mr_fail (error, MR_ERROR_INVALID,
                        _ ("The key of “%s” must list some of its columns, each once."),
                        self->object.name);
      column->required = TRUE;
      g_ptr_array_add (spelled, column->name);
    }
  list = mr_name_list_format ((const char *const *) spelled->pdata);
  mr_properties_set (self->object.properties, "key", list);
  return TRUE;
}

MrDatastore *
mr_cross_reference_new (const MrProject *project, const char *name, const char *columns,
                        const char *key, GError **error)
{
  g_auto (GStrv) halves = g_strsplit (name, ".", 2);
  /* The comma of decimal(10,2) ends no column. */
  g_auto (GStrv) items =
      g_regex_split_simple (",(?![\\s\\d]*\\))", *columns != '\0' ? columns : " ", 0, 0);
  g_autoptr (MrDatastore) self = NULL;
  const MrObject *connection;

  if (g_strv_length (halves) != 2)
    return mr_fail_null (error, MR_ERROR_INVALID, _ ("“%s” is not of the form CONN.TABLE."), name);
  if ((connection = mr_project_find (project, MR_OBJECT_CONNECTION, halves[0], error)) == NULL)
    return NULL;
  self = mr_datastore_new (connection->name, halves[1]);
  mr_properties_set (self->object.properties, "cross-reference", "true");
  for (char **item = items; *item != NULL; item++)
    if (!add_column (self, *item, error))
      return NULL;
  return set_key (self, key, error) ? g_steal_pointer (&self) : NULL;
}

typedef struct
{
  MrPool *pool;
  const MrDatastore *table;
  MrSession *session;
  const char *name; /* in SQL */
  GStrv key;
} Editor;

/* The cells of one edit, in SQL. */
typedef struct
{
  GPtrArray *names, *values, *sets, *tests;
} Cells;

static gboolean
add_cell (const Editor *self, const char *cell, Cells *cells, GError **error)
{
  MrPool *pool = self->pool;
  const MrSyntax *syntax = self->session->driver->syntax;
  const char *equals = strchr (cell, '=');
  const char *title = mr_pool_text (pool, g_strndup (cell, strcspn (cell, "=")));
  const MrColumn *column = mr_datastore_find_column (self->table, title);
  MrValue value = mr_value_text (NULL);
  const char *name, *sql;
  MrScratch scratch;

  if (equals == NULL || column == NULL)
    return mr_fail (
        error, MR_ERROR_INVALID, _ ("“%s” is not COLUMN=VALUE for one of its columns.%s"), cell,
        mr_pool_text (pool, mr_name_suggest (self->table->columns, mr_column_get_name, title)));
  name = mr_pool_text (pool, mr_dialect_quote_name (syntax->get_dialect (), column->name));
  if (g_ptr_array_find_with_equal_func (cells->names, name, g_str_equal, NULL))
    return mr_fail (error, MR_ERROR_INVALID, _ ("The column “%s” is given twice."), column->name);
  if (equals[1] != '\0'
      && !mr_value_parse (column->type, equals + 1, strlen (equals + 1),
                          self->session->location->zone, &scratch, &value, error))
    {
      g_prefix_error (error, _ ("column “%s”: "), column->name);
      return FALSE;
    }
  sql = mr_expr_to_sql (pool,
                        value.kind == MR_KIND_NULL
                            ? mr_pool_null (pool, column->type)
                            : mr_pool_expr (pool, mr_expr_new_literal (&value, column->type)),
                        syntax, mr_pool_list (pool), mr_pool_list (pool));
  sql = mr_pool_text (pool, syntax->store_column (self->table, column, sql));
  g_ptr_array_add (cells->names, (char *) name);
  g_ptr_array_add (cells->values, (char *) sql);
  g_ptr_array_add (g_strv_contains ((const char *const *) self->key, column->name)
                           && value.kind != MR_KIND_NULL
                       ? cells->tests
                       : cells->sets,
                   (char *) mr_pool_printf (pool, "%s = %s", name, sql));
  return TRUE;
}

static gboolean
apply (const Editor *self, const MrRowEdit *edit, GError **error)
{
  MrPool *pool = self->pool;
  Cells cells = { mr_pool_list (pool), mr_pool_list (pool), mr_pool_list (pool),
                  mr_pool_list (pool) };
  g_autoptr (MrBatch) found = NULL;
  const char *where;

  for (const char *const *cell = edit->cells; *cell != NULL; cell++)
    if (!add_cell (self, *cell, &cells, error))
      return FALSE;
  if (cells.tests->len != g_strv_length (self->key))
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("A row needs a value for each column of the key, %s."),
                    mr_object_get (self->table, "key"));
  where = mr_pool_join (pool, cells.tests, " AND ");
  found = mr_session_fetch (self->session,
                            mr_pool_printf (pool, "SELECT 1 FROM %s WHERE %s", self->name, where),
                            NULL, 2, error);
  if (found == NULL)
    return FALSE;
  if (found->n_rows > 1)
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("Several of its rows have that key. Set its key to columns that tell the "
                       "rows apart."));
  if (edit->removes)
    return found->n_rows > 0
               ? mr_session_run (self->session, error, "DELETE FROM %s WHERE %s", self->name, where)
               : mr_fail (error, MR_ERROR_NOT_FOUND, _ ("It has no row with that key."));
  if (found->n_rows == 0)
    return mr_session_run (self->session, error, "INSERT INTO %s (%s) VALUES (%s)", self->name,
                           mr_pool_join (pool, cells.names, ", "),
                           mr_pool_join (pool, cells.values, ", "));
  if (edit->is_new)
    return mr_fail (error, MR_ERROR_EXISTS,
                    _ ("It has a row with that key already. Change that one."));
  return cells.sets->len == 0
         || mr_session_run (self->session, error, "UPDATE %s SET %s WHERE %s", self->name,
                            mr_pool_join (pool, cells.sets, ", "), where);
}

static gboolean
create_if_missing (const Editor *self, GError **error)
{
  MrSession *session = self->session;
  const MrSyntax *syntax = session->driver->syntax;
  g_autoptr (GError) failure = NULL;
  g_autoptr (MrDatastore) found = session->driver->describe (session, self->table, FALSE, &failure);
  const char *key = mr_pool_text (self->pool, syntax->create_key (self->table, MR_TABLE_USER));

  if (found == NULL && failure->code != MR_ERROR_NOT_FOUND)
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  for (guint i = 0; found != NULL && i < self->table->columns->len; i++)
    if (mr_datastore_find_column (found, mr_column_get_name (self->table->columns->pdata[i]))
        == NULL)
      return mr_fail (error, MR_ERROR_DRIFT,
                      _ ("Its table exists, without the column “%s”. Choose another name, or read "
                         "the table in again."),
                      mr_column_get_name (self->table->columns->pdata[i]));
  return found != NULL
         || (session->driver->execute (
                 session,
                 mr_pool_text (self->pool, syntax->create_table (self->table, MR_TABLE_USER)), NULL,
                 error)
             && (key == NULL || session->driver->execute (session, key, NULL, error)));
}

static gboolean
open_table (Editor *self, const MrLocation *location, GCancellable *cancellable, GError **error)
{
  if (!mr_properties_get_boolean (self->table->object.properties, "cross-reference")
      || self->key[0] == NULL)
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("Its rows can be edited only if it has a key, and its property "
                       "“cross-reference” is true."));
  if (!mr_driver_is_engine (location->driver))
    return mr_fail (
        error, MR_ERROR_REFUSED,
        _ ("Millrace cannot edit rows in %s. Keep it in a database, such as the target’s."),
        location->driver->title);
  self->name =
      mr_pool_text (self->pool, location->driver->syntax->table_name (
                                    mr_datastore_get_resource (self->table), MR_TABLE_USER));
  self->session = location->driver->open (location, MR_ACCESS_WRITE, cancellable, error);
  return self->session != NULL && location->driver->begin (self->session, error)
         && create_if_missing (self, error);
}

gboolean
mr_cross_reference_edit (const MrProject *project, const char *datastore, const MrRowEdit *edits,
                         guint n_edits, const MrRunOptions *options, GCancellable *cancellable,
                         GError **error)
{
  const MrDatastore *table = mr_project_find (project, MR_OBJECT_DATASTORE, datastore, error);
  g_autofree char *connection = table != NULL ? mr_datastore_dup_connection (table) : NULL;
  g_autoptr (MrLocation) location =
      table != NULL ? mr_location_new (project, connection, options->context, error) : NULL;
  g_auto (GStrv) key = table != NULL ? mr_datastore_dup_key (table) : NULL;
  g_autoptr (MrPool) pool = mr_pool_new ();
  Editor self = { pool, table, .key = key };
  gboolean done;

  if (location == NULL)
    return FALSE;
  done = open_table (&self, location, cancellable, error);
  for (guint i = 0; done && i < n_edits; i++)
    done = apply (&self, &edits[i], error);
  done = done && location->driver->commit (self.session, error);
  g_clear_pointer (&self.session, mr_session_close);
  if (!done)
    g_prefix_error (error, _ ("Cross-reference “%s”: "), table->object.name);
  return done;
}

static char *
format_listing (const MrDatastore *table, const char *text, guint offset, guint limit)
{
  g_autofree char *name = mr_query_format_datastore (table);
  g_autoptr (GString) sought = g_string_new (text);
  g_auto (GStrv) key = mr_datastore_dup_key (table);
  GString *sql = g_string_new (NULL);

  g_string_replace (sought, "'", "''", 0);
  g_string_printf (sql, "SELECT * FROM %s", name);
  for (guint i = 0; *text != '\0' && i < table->columns->len; i++)
    {
      g_autofree char *column = mr_format_name (mr_column_get_name (table->columns->pdata[i]));

      g_string_append_printf (sql, " %s strpos(lower(CAST(%s AS text)), lower('%s')) > 0",
                              i == 0 ? "WHERE" : "OR", column, sought->str);
    }
  for (guint i = 0; key[i] != NULL; i++)
    {
      g_autofree char *column = mr_format_name (key[i]);

      g_string_append_printf (sql, "%s %s", i == 0 ? " ORDER BY" : ",", column);
    }
  g_string_append_printf (sql, " LIMIT %u OFFSET %u", limit + 1, offset);
  return g_string_free (sql, FALSE);
}

MrRows *
mr_cross_reference_list (const MrProject *project, const char *datastore, const char *text,
                         guint offset, guint limit, const MrRunOptions *options,
                         GCancellable *cancellable, GError **error)
{
  const MrDatastore *table = mr_project_find (project, MR_OBJECT_DATASTORE, datastore, error);
  g_autofree char *sql = table != NULL ? format_listing (table, text, offset, limit) : NULL;
  g_autoptr (GError) failure = NULL;
  MrRows *rows;

  if (table == NULL)
    return NULL;
  rows = mr_query (project, datastore, sql, limit, options, cancellable, &failure);
  if (g_error_matches (failure, MR_ERROR, MR_ERROR_NOT_FOUND))
    {
      rows = g_new (MrRows, 1);
      *rows = (MrRows){ mr_fields_new (), mr_batch_new (0) };
    }
  else if (rows == NULL)
    g_propagate_error (error, g_steal_pointer (&failure));
  return rows;
}
