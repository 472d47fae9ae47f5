#include "run/testing/mr-fixture.h"

#include "base/mr-calendar.h"
#include "base/mr-names.h"
#include "drivers/mr-location.h"
#include "edit/mr-edit.h"
#include "model/mr-analysis.h"
#include "model/mr-dependency.h"
#include "model/mr-virtual.h"
#include "run/mr-step-run.h"
#include "sql/mr-parse.h"

/* The connections of a reusable mapping's inputs and output, and the mapping that joins them up. */
#define INPUTS "(input)"
#define OUTPUTS "(output)"
#define CALLER "(test)"

const MrMapping *
mr_mapping_test_find_mapping (const MrProject *project, const MrMappingTest *test, GError **error)
{
  const char *name = mr_object_get (test, "mapping");

  if (name == NULL)
    return mr_fail_null (error, MR_ERROR_INVALID, _ ("The test names no mapping. Set “mapping”."));
  return mr_project_find (project, MR_OBJECT_MAPPING, name, error);
}

static void
add_connection (MrProject *project, const char *name)
{
  MrConnection *connection = mr_object_new (MR_OBJECT_CONNECTION, name);

  g_hash_table_insert (connection->urls, g_strdup (MR_DEFAULT_CONTEXT),
                       g_strconcat (mr_driver_get_embedded ()->technology, ":", name, NULL));
  mr_project_put (project, connection);
}

static void
feed_input (MrProject *project, MrMapping *caller, MrComponent *reuse, const MrNode *input)
{
  MrDatastore *table = mr_datastore_new (INPUTS, input->component->name);
  MrComponent *source = mr_mapping_add (caller, MR_COMPONENT_SOURCE, input->component->name);

  for (guint i = 0; i < input->columns->len; i++)
    mr_datastore_add_column (table, g_array_index (input->columns, MrScopeColumn, i).name,
                             g_array_index (input->columns, MrScopeColumn, i).type);
  mr_properties_set (source->properties, "datastore", table->object.name);
  mr_component_set_input (reuse, reuse->inputs->len, source->name);
  mr_project_put (project, table);
}

/* Returns: (transfer none): a virtual mapping, added to @project, that runs @reusable on tables. */
static const MrMapping *
add_caller (MrProject *project, const MrMapping *reusable, GError **error)
{
  g_autoptr (MrProject) before = mr_project_copy (project);
  g_autoptr (MrAnalysis) analysis = mr_analysis_new (before, reusable);
  g_autoptr (GPtrArray) inputs = mr_analysis_list_inputs (analysis);
  g_autofree char *result = g_strconcat (OUTPUTS ".", reusable->object.name, NULL);
  MrComponent *reuse, *target;
  const GArray *columns;
  MrMapping *caller;

  if (!mr_analysis_check (analysis, error))
    return NULL;
  add_connection (project, INPUTS);
  add_connection (project, OUTPUTS);
  caller = mr_mapping_new (CALLER);
  mr_properties_set (caller->object.properties, "strategy", "virtual");
  reuse = mr_mapping_add (caller, MR_COMPONENT_REUSE, NULL);
  mr_properties_set (reuse->properties, "mapping", reusable->object.name);
  for (guint i = 0; i < inputs->len; i++)
    feed_input (project, caller, reuse, inputs->pdata[i]);
  target = mr_mapping_add (caller, MR_COMPONENT_TARGET, NULL);
  mr_component_set_input (target, 0, reuse->name);
  mr_properties_set (target->properties, "datastore", result);
  columns = mr_analysis_get_output (analysis)->columns;
  for (guint i = 0; i < columns->len; i++)
    {
      const char *name = g_array_index (columns, MrScopeColumn, i).name;
      g_autofree char *text = mr_format_name (name);

      mr_component_add_item (target, MR_ITEM_COLUMN, name, text);
    }
  mr_project_put (project, caller);
  mr_project_follow_mappings (project, before);
  return mr_project_get (project, MR_OBJECT_MAPPING, CALLER);
}

static const MrDatastore *
find_named (const MrProject *project, const MrRowSet *set, GError **error)
{
  g_autofree char *input = set->input != NULL ? g_strconcat (INPUTS ".", set->input, NULL) : NULL;
  const MrDatastore *table =
      mr_project_find (project, MR_OBJECT_DATASTORE, input != NULL ? input : set->datastore,
                       input != NULL ? NULL : error);

  if (table == NULL && input != NULL)
    mr_fail (error, MR_ERROR_NOT_FOUND, _ ("The mapping has no input “%s”."), set->input);
  return table;
}

static gboolean
lists (GPtrArray *names, const char *name)
{
  return g_ptr_array_find_with_equal_func (names, name, g_str_equal, NULL);
}

const MrDatastore *
mr_fixture_find_table (const MrFixture *self, const MrRowSet *set, GError **error)
{
  const MrDatastore *table;

  if (set->datastore == NULL && set->input == NULL)
    return self->targets->len == 1
               ? mr_project_find (self->project, MR_OBJECT_DATASTORE, self->targets->pdata[0],
                                  error)
               : mr_fail_null (error, MR_ERROR_INVALID,
                               _ ("The mapping has %u targets. Name one as “datastore”."),
                               self->targets->len);
  table = find_named (self->project, set, error);
  if (table != NULL && set->role >= MR_ROWS_EXPECT && !lists (self->targets, table->object.name))
    return mr_fail_null (error, MR_ERROR_INVALID, _ ("“%s” is not a target of the mapping."),
                         table->object.name);
  return table;
}

/* Whether some rows of @table come without @column, which must then take NULL. */
static gboolean
is_left_out (const MrProject *project, const GPtrArray *sets, const MrDatastore *table,
             const char *column)
{
  for (guint i = 0; i < sets->len; i++)
    {
      const MrRowSet *set = sets->pdata[i];
      char **name = set->columns;

      if (set->role > MR_ROWS_INSERT || find_named (project, set, NULL) != table)
        continue;
      while (*name != NULL && !mr_name_equal (*name, column))
        name++;
      if (*name == NULL)
        return TRUE;
    }
  return FALSE;
}

/* Whatever it was, it becomes a table. That keeps its name only where native SQL may know it. */
static MrDatastore *
make_table (const MrProject *project, const GPtrArray *sets, const MrDatastore *datastore,
            gboolean is_target)
{
  static const char *const kept[] = { "key",   "key-declared", "generated", "bad-rows",
                                      "check", "reject-limit", NULL };
  g_autofree char *connection = mr_datastore_dup_connection (datastore);
  const MrDriver *driver = mr_connection_get_driver (project, connection, NULL, NULL);
  const char *resource = mr_datastore_get_resource (datastore);
  g_autofree char *name =
      g_strdup (driver != NULL && driver->syntax != NULL && strchr (resource, '.') == NULL
                    ? resource
                    : mr_datastore_get_short_name (datastore));
  MrDatastore *table =
      mr_datastore_copy_plain (datastore, is_target ? kept : (const char *const[]){ "key", NULL });

  mr_properties_set (table->object.properties, "resource", g_strdelimit (name, ".", '_'));
  g_ptr_array_set_size (table->references, 0);
  for (guint i = 0; i < table->columns->len; i++)
    {
      MrColumn *column = table->columns->pdata[i];

      g_clear_pointer (&column->path, g_free);
      if (!is_target && column->required)
        column->required = !is_left_out (project, sets, datastore, column->name);
    }
  return table;
}

/* Adds the datastores that @sets fill to @names. A virtual one among them becomes a table. */
static gboolean
list_filled (MrProject *project, const MrMapping *mapping, const GPtrArray *sets, GPtrArray *names,
             GError **error)
{
  g_autoptr (MrProject) before = mr_project_copy (project);

  for (guint i = 0; i < sets->len; i++)
    {
      const MrRowSet *set = sets->pdata[i];
      const MrDatastore *table;
      const GPtrArray *makers;

      if (set->role >= MR_ROWS_EXPECT)
        continue;
      if ((table = find_named (before, set, error)) == NULL)
        return FALSE;
      if (!lists (names, table->object.name))
        g_ptr_array_add (names, g_strdup (table->object.name));
      makers = mr_project_get_virtual (before, table->object.name);
      for (guint m = 0; makers != NULL && m < makers->len; m++)
        if (makers->pdata[m] != mapping)
          mr_project_remove (project, MR_OBJECT_MAPPING, mr_object_get_name (makers->pdata[m]));
    }
  return TRUE;
}

static void
copy_settings (const MrProject *design, MrProject *project)
{
  for (MrObjectKind kind = 0; kind <= MR_OBJECT_MAPPING; kind++)
    for (guint i = 0; kind != MR_OBJECT_DATASTORE && i < mr_project_list (design, kind)->len; i++)
      {
        gconstpointer object = mr_project_list (design, kind)->pdata[i];
        MrObject *copy;

        if (kind == MR_OBJECT_MAPPING && !mr_mapping_is_reusable (object))
          continue;
        if (kind == MR_OBJECT_CONNECTION)
          copy = mr_object_new (kind, mr_object_get_name (object));
        else if (kind == MR_OBJECT_VARIABLE)
          {
            copy = mr_object_copy (object);
            mr_properties_set (copy->properties, "query", NULL);
          }
        else
          copy = mr_object_ref (object);
        mr_project_put (project, copy);
      }
}

static void
copy_tables (const MrProject *design, const GPtrArray *sets, const GPtrArray *names,
             gboolean are_targets, MrProject *project)
{
  for (guint i = 0; i < names->len; i++)
    {
      const MrDatastore *datastore = mr_project_get (design, MR_OBJECT_DATASTORE, names->pdata[i]);

      if (datastore != NULL)
        mr_project_put (project, make_table (design, sets, datastore, are_targets));
    }
}

/* How it captures and moves rows, and with whom, is a matter of the real connections. */
static MrMapping *
copy_alone (const MrMapping *mapping)
{
  MrMapping *copy = mr_object_copy (mapping);

  mr_properties_free (copy->object.properties);
  copy->object.properties = mr_properties_new (mr_object_kind_get_specs (MR_OBJECT_MAPPING));
  return copy;
}

/* Returns: (transfer full): what @mapping needs of @design. @filled gains its sources. */
static MrProject *
extract (MrFixture *self, const MrProject *design, const MrMapping *mapping, const GPtrArray *sets,
         GPtrArray *filled)
{
  g_autoptr (GPtrArray) sources = mr_mapping_list_sources (design, mapping);
  g_autoptr (GPtrArray) views = mr_mapping_list_virtual_sources (design, mapping);
  MrProject *project = mr_project_new (mr_project_get_folder (design));

  self->targets = mr_mapping_list_targets (design, mapping);
  for (guint i = 0; i < sources->len; i++)
    if (!lists (filled, sources->pdata[i]) && !lists (self->targets, sources->pdata[i]))
      g_ptr_array_add (filled, g_strdup (sources->pdata[i]));
  copy_settings (design, project);
  copy_tables (design, sets, filled, FALSE, project);
  copy_tables (design, sets, views, TRUE, project);
  copy_tables (design, sets, self->targets, TRUE, project);
  for (guint i = 0; i < views->len; i++)
    {
      const GPtrArray *makers = mr_project_get_virtual (design, views->pdata[i]);

      for (guint m = 0; m < makers->len; m++)
        mr_project_put (project, mr_object_ref (makers->pdata[m]));
    }
  mr_project_put (project, copy_alone (mapping));
  return project;
}

static void
close_session (gpointer session)
{
  mr_session_close (session);
}

gboolean
mr_fixture_init (MrFixture *self, const MrProject *design, const MrMappingTest *test,
                 GCancellable *cancellable, GError **error)
{
  const MrMapping *mapping = mr_mapping_test_find_mapping (design, test, error);
  g_autoptr (MrProject) draft = mr_project_copy (design);
  g_autoptr (GPtrArray) sets = mr_mapping_test_list_sets (test);
  g_autoptr (GPtrArray) filled = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (MrProject) part = NULL;

  *self = (MrFixture){
    .test = test,
    .options = { .variables = test->variables,
                 .adopt = TRUE,
                 .allow_deletes = TRUE,
                 .clock = &self->clock },
    .tables = g_ptr_array_new (),
    .sessions = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, close_session),
  };
  if (mapping != NULL && mr_mapping_is_reusable (mapping))
    mapping = add_caller (draft, mapping, error);
  if (mapping == NULL || !list_filled (draft, mapping, sets, filled, error)
      || (self->zone = mr_context_dup_zone (design, NULL, error)) == NULL)
    return FALSE;
  part = extract (self, draft, mapping, sets, filled);
  if ((self->stage = mr_stage_new_blank (part, &self->options, cancellable, error)) == NULL)
    return FALSE;
  self->project = mr_project_ref (mr_stage_get_project (self->stage));
  self->mapping = mr_project_get (self->project, MR_OBJECT_MAPPING, mapping->object.name);
  for (guint i = 0; i < filled->len; i++)
    {
      gconstpointer table =
          mr_project_find (self->project, MR_OBJECT_DATASTORE, filled->pdata[i], error);

      if (table == NULL)
        return FALSE;
      g_ptr_array_add (self->tables, (gpointer) table);
    }
  if (mr_mapping_is_virtual (mapping))
    {
      self->unstored = mr_project_copy (self->project);
      mr_project_put (self->unstored, mr_object_ref (mapping));
    }
  return TRUE;
}

void
mr_fixture_clear (MrFixture *self)
{
  g_clear_pointer (&self->sessions, g_hash_table_unref);
  g_clear_pointer (&self->stage, mr_stage_free);
  g_clear_pointer (&self->project, mr_project_unref);
  g_clear_pointer (&self->unstored, mr_project_unref);
  g_clear_pointer (&self->targets, g_ptr_array_unref);
  g_clear_pointer (&self->tables, g_ptr_array_unref);
  g_clear_pointer (&self->zone, g_time_zone_unref);
}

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
  /* A new database is its maker's alone until that lets go. */
  if (index == 0)
    g_hash_table_remove_all (self->sessions);
  return TRUE;
}
