/* Putting the rows of a test into its scratch databases, and changing them step by step. */
#include "base/mr-calendar.h"
#include "base/mr-names.h"
#include "run/load/mr-step-run.h"
#include "run/testing/mr-fixture.h"

MrSession *
mr_fixture_get_session (MrFixture *self, const MrDatastore *table, GError **error)
{
  g_autofree char *connection = mr_datastore_dup_connection (table);
  MrSession *session = g_hash_table_lookup (self->sessions, connection);

  if (session == NULL && (session = mr_stage_open (self->stage, connection, error)) != NULL)
    g_hash_table_insert (self->sessions, g_steal_pointer (&connection), session);
  return session;
}

/* Returns: (transfer none): the session of @table, in a transaction that @begun then lists. */
static MrSession *
begin (MrFixture *self, const MrDatastore *table, GPtrArray *begun, GError **error)
{
  MrSession *session = mr_fixture_get_session (self, table, error);

  if (session == NULL || g_ptr_array_find (begun, session, NULL))
    return session;
  g_ptr_array_add (begun, session);
  return session->driver->begin (session, error) ? session : NULL;
}

static gboolean
create_tables (MrFixture *self, GPtrArray *begun, GError **error)
{
  const MrSyntax *syntax = mr_driver_get_embedded ()->syntax;

  g_hash_table_remove_all (self->sessions);
  if (!mr_stage_reset (self->stage, error))
    return FALSE;
  for (guint i = 0; i < self->tables->len; i++)
    {
      MrSession *session = begin (self, self->tables->pdata[i], begun, error);
      g_autofree char *create = syntax->create_table (self->tables->pdata[i], MR_TABLE_USER);
      g_autofree char *key = syntax->create_key (self->tables->pdata[i], MR_TABLE_USER);

      if (session == NULL
          || !mr_session_run (session, error, "%s; %s", create, key != NULL ? key : ""))
        return FALSE;
    }
  return TRUE;
}

/* Returns: (transfer container): the MrColumn of @table in @names. */
static GPtrArray *
find_columns (const MrDatastore *table, GStrv names, GError **error)
{
  g_autoptr (GPtrArray) columns = g_ptr_array_new ();

  for (; *names != NULL; names++)
    {
      MrColumn *column = mr_datastore_find_column (table, *names);
      g_autofree char *suggestion =
          column == NULL ? mr_name_suggest (table->columns, mr_column_get_name, *names) : NULL;

      if (column == NULL)
        return mr_fail_null (error, MR_ERROR_NOT_FOUND, _ ("There is no column “%s”.%s"), *names,
                             suggestion);
      if (g_ptr_array_find (columns, column, NULL))
        return mr_fail_null (error, MR_ERROR_INVALID, _ ("Column “%s” is named twice."), *names);
      g_ptr_array_add (columns, column);
    }
  return g_steal_pointer (&columns);
}

/* Returns: (transfer container): the columns that an insert must have, or that find a row. */
static GPtrArray *
find_key (const MrDatastore *table, const MrRowSet *set, GPtrArray *columns, GError **error)
{
  g_auto (GStrv) own = mr_datastore_dup_key (table);
  g_autoptr (GPtrArray) key = find_columns (table,
                                            set->role == MR_ROWS_DELETE ? set->columns
                                            : *set->key != NULL         ? set->key
                                                                        : own,
                                            error);

  if (key != NULL && key->len == 0 && set->role == MR_ROWS_UPDATE)
    return mr_fail_null (error, MR_ERROR_INVALID,
                         _ ("It has no key. Name the columns that find a row as “key”."));
  for (guint i = 0; key != NULL && i < key->len; i++)
    if (!g_ptr_array_find (columns, key->pdata[i], NULL))
      return mr_fail_null (error, MR_ERROR_INVALID,
                           _ ("The rows lack “%s”, which is in the key. Add it to “columns”."),
                           mr_column_get_name (key->pdata[i]));
  return g_steal_pointer (&key);
}

/* Returns: the statement for one row, whose values are the parameters :v0, :v1… */
static char *
write_statement (const MrDatastore *table, MrRowRole role, GPtrArray *columns, GPtrArray *key)
{
  const MrSyntax *syntax = mr_driver_get_embedded ()->syntax;
  g_autofree char *quoted = syntax->table_name (mr_datastore_get_resource (table), MR_TABLE_USER);
  g_autoptr (GString) names = g_string_new (NULL);
  g_autoptr (GString) values = g_string_new (NULL);
  g_autoptr (GString) match = g_string_new ("true");

  for (guint i = 0; i < columns->len; i++)
    {
      const MrColumn *column = columns->pdata[i];
      g_autofree char *name = mr_dialect_quote_name (syntax->get_dialect (), column->name);
      g_autofree char *parameter = g_strdup_printf (":v%u", i);
      g_autofree char *value = syntax->store_column (table, column, parameter);

      g_string_append_printf (names, "%s%s", i > 0 ? ", " : "", name);
      g_string_append_printf (values, "%s%s", i > 0 ? ", " : "", value);
      if (g_ptr_array_find (key, column, NULL))
        g_string_append_printf (match, " AND %s %s %s", name, syntax->same_operator, value);
    }
  if (role == MR_ROWS_DELETE)
    return g_strdup_printf ("DELETE FROM %s WHERE %s", quoted, match->str);
  if (role == MR_ROWS_UPDATE)
    return g_strdup_printf ("UPDATE %s SET (%s) = (%s) WHERE %s", quoted, names->str, values->str,
                            match->str);
  return g_strdup_printf ("INSERT INTO %s (%s) VALUES (%s)", quoted, names->str, values->str);
}

static gboolean
change_row (const MrFixture *self, MrSession *session, const char *sql, const GPtrArray *columns,
            const GPtrArray *cells, GError **error)
{
  g_autoptr (GHashTable) values = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  gint64 n_rows = 0;
  gboolean done;

  for (guint i = 0; i < columns->len; i++)
    {
      const MrColumn *column = columns->pdata[i];
      const char *cell = cells->pdata[i];
      MrValue value = { .kind = MR_KIND_NULL };
      MrScratch scratch;

      if (cell == NULL && column->required)
        return mr_fail (error, MR_ERROR_MISFIT, _ ("Column “%s” needs a value."), column->name);
      if (cell != NULL
          && !mr_value_parse (column->type, cell, strlen (cell), self->zone, &scratch, &value,
                              error))
        {
          g_prefix_error (error, _ ("Column “%s”: "), column->name);
          return FALSE;
        }
      g_hash_table_insert (values, g_strdup_printf ("v%u", i), mr_value_dup (&value));
    }
  session->parameters = values;
  done = session->driver->execute (session, sql, &n_rows, error);
  session->parameters = NULL;
  return done
         && (n_rows > 0
             || mr_fail (error, MR_ERROR_NOT_FOUND, _ ("There is no such row to change.")));
}

static gboolean
change_rows (MrFixture *self, const MrDatastore *table, const MrRowSet *set, GPtrArray *begun,
             GError **error)
{
  g_autoptr (GPtrArray) columns = find_columns (table, set->columns, error);
  g_autoptr (GPtrArray) key = NULL;
  g_autofree char *sql = NULL;
  MrSession *session;

  if (columns == NULL || set->rows->len == 0)
    return columns != NULL;
  if ((key = find_key (table, set, columns, error)) == NULL
      || (session = begin (self, table, begun, error)) == NULL)
    return FALSE;
  sql = write_statement (table, set->role, columns, key);
  for (guint i = 0; i < set->rows->len; i++)
    if (!change_row (self, session, sql, columns, set->rows->pdata[i], error))
      {
        g_prefix_error (error, _ ("Row %u: "), i + 1);
        return FALSE;
      }
  return TRUE;
}

static gboolean
set_clock (MrFixture *self, const char *text, GError **error)
{
  self->clock += G_TIME_SPAN_MINUTE;
  return text == NULL || mr_timestamptz_parse (text, strlen (text), self->zone, &self->clock)
         || mr_fail (error, MR_ERROR_INVALID,
                     _ ("The clock “%s” is no time. Write it as 2031-04-02 08:00."), text);
}

gboolean
mr_fixture_enter_step (MrFixture *self, guint index, GError **error)
{
  const MrTestStep *step = self->test->steps->pdata[index];
  g_autoptr (GPtrArray) begun = g_ptr_array_new ();

  if (!set_clock (self, index == 0 ? mr_object_get (self->test, "clock") : step->clock, error)
      || (index == 0 && !create_tables (self, begun, error)))
    return FALSE;
  for (guint i = 0; i < step->sets->len; i++)
    {
      const MrRowSet *set = step->sets->pdata[i];
      const MrDatastore *table;

      if (set->role >= MR_ROWS_EXPECT)
        continue;
      if ((table = mr_fixture_find_table (self, set, error)) == NULL)
        return FALSE;
      if (!change_rows (self, table, set, begun, error))
        {
          g_prefix_error (error, "<%s> %s: ", mr_row_role_get_name (set->role), table->object.name);
          return FALSE;
        }
    }
  for (guint i = 0; i < begun->len; i++)
    if (!((MrSession *) begun->pdata[i])->driver->commit (begun->pdata[i], error))
      return FALSE;
  return TRUE;
}
