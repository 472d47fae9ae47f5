#include "run/testing/mr-fixture.h"

#include "base/mr-names.h"
#include "drivers/mr-location.h"
#include "edit/mr-edit.h"
#include "model/mr-analysis.h"
#include "model/mr-dependency.h"
#include "model/mr-virtual.h"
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
