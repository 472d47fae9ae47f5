/* The half of reverse engineering that changes the project. It starts from the datastore as it is
 * now, since the user may have edited it while the data was being read. */
#include "base/mr-names.h"

#include "model/mr-analysis.h"
#include "model/mr-dependency.h"
#include "run/inspect/mr-reverse.h"
#include "store/mr-object-xml.h"

const char *
mr_reversed_state_get_name (MrReversedState state)
{
  static const char *const names[] = { "added", "changed", "unchanged", "gone" };

  return names[state];
}

static void
reversed_free (gpointer data)
{
  MrReversed *self = data;

  g_free (self->datastore);
  g_free (self->detail);
  g_free (self);
}

static void
report (GPtrArray *reports, const char *datastore, MrReversedState state, const char *detail)
{
  MrReversed reversed = { g_strdup (datastore), state, g_strdup (detail) };

  g_ptr_array_add (reports, g_memdup2 (&reversed, sizeof reversed));
}

static void
copy_property (MrDatastore *to, const MrDatastore *from, const char *name)
{
  mr_properties_set (
      to->object.properties, name,
      mr_properties_is_set (from->object.properties, name) ? mr_object_get (from, name) : NULL);
}

/* A driver names the other end of a foreign key after its table; @renamed leads from such a name to
 * that of the datastore. */
static void
take_references (MrDatastore *merged, const MrDatastore *described, GHashTable *renamed)
{
  g_ptr_array_set_size (merged->references, 0);
  for (guint i = 0; i < described->references->len; i++)
    {
      MrReference *reference = mr_reference_copy (described->references->pdata[i]);
      const char *name = g_hash_table_lookup (renamed, reference->datastore);

      if (name != NULL)
        mr_set_string (&reference->datastore, name);
      g_ptr_array_add (merged->references, reference);
    }
}

static MrDatastore *
merge (const MrDatastore *known, const MrDatastore *described, GHashTable *renamed)
{
  MrDatastore *merged = mr_object_copy (known);

  copy_property (merged, described, "resource");
  copy_property (merged, described, "view");
  if (mr_object_get (known, "description") == NULL)
    copy_property (merged, described, "description");
  copy_property (merged, described, "path");
  copy_property (merged, described, "schema");
  copy_property (merged, described, "pick");
  copy_property (merged, described, "encoding");
  copy_property (merged, described, "recursion");
  copy_property (merged, described, "expected");
  copy_property (merged, described, "beside");
  if (!mr_properties_get_boolean (known->object.properties, "key-declared"))
    copy_property (merged, described, "key");
  take_references (merged, described, renamed);

  g_ptr_array_set_size (merged->columns, 0);
  for (guint i = 0; i < described->columns->len; i++)
    {
      MrColumn *column = mr_column_copy (described->columns->pdata[i]);
      const MrColumn *old =
          known != described ? mr_datastore_find_column (known, column->name) : NULL;

      if (old != NULL && old->required_declared)
        {
          column->required_declared = TRUE;
          column->required = old->required;
        }
      if (old != NULL && old->description != NULL)
        mr_set_string (&column->description, old->description);
      /* No database records that a column holds quotients. */
      if (old != NULL && mr_type_equal (old->type, column->type))
        column->type = old->type;
      if (old != NULL && old->declared)
        {
          column->declared = TRUE;
          column->type = old->type;
          if (old->format != NULL)
            mr_set_string (&column->format, old->format);
        }
      g_ptr_array_add (merged->columns, column);
    }
  return merged;
}

static GString *
next_clause (GString *detail)
{
  return g_string_append (detail, detail->len > 0 ? "; " : "");
}

static void
explain (GString *detail, const MrDatastore *known, const MrDatastore *merged)
{
  const char *key = mr_object_get (merged, "key");

  for (guint i = 0; i < merged->columns->len; i++)
    {
      const MrColumn *column = merged->columns->pdata[i];
      const MrColumn *old = mr_datastore_find_column (known, column->name);
      g_autofree char *type = mr_type_to_string (column->type);

      if (old == NULL)
        g_string_append_printf (next_clause (detail), _ ("new column “%s”"), column->name);
      else if (!mr_type_equal (old->type, column->type))
        g_string_append_printf (next_clause (detail), _ ("“%s” is now %s"), column->name, type);
      else if (!old->required != !column->required)
        g_string_append_printf (next_clause (detail),
                                column->required ? _ ("“%s” is now required")
                                                 : _ ("“%s” can now be NULL"),
                                column->name);
    }
  for (guint i = 0; i < known->columns->len; i++)
    if (mr_datastore_find_column (merged, mr_column_get_name (known->columns->pdata[i])) == NULL)
      g_string_append_printf (next_clause (detail), _ ("column “%s” is gone"),
                              mr_column_get_name (known->columns->pdata[i]));

  if (key != NULL && g_strcmp0 (key, mr_object_get (known, "key")) != 0)
    g_string_append_printf (next_clause (detail), _ ("the key is now %s"), key);
  else if (key == NULL && mr_object_get (known, "key") != NULL)
    g_string_append (next_clause (detail), _ ("the key is gone"));
  if (!g_str_equal (mr_datastore_get_resource (known), mr_datastore_get_resource (merged)))
    g_string_append_printf (next_clause (detail), _ ("it now reads “%s”"),
                            mr_datastore_get_resource (merged));
}

/* Returns: (transfer full): CONNECTION.RESOURCE -> name, where no datastore has the former as its
 * name for that table. */
static GHashTable *
index_renamed (const MrProject *project)
{
  const GPtrArray *datastores = mr_project_list (project, MR_OBJECT_DATASTORE);
  GHashTable *renamed = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);

  for (guint i = 0; i < datastores->len; i++)
    {
      const MrDatastore *datastore = datastores->pdata[i];
      g_autofree char *connection = mr_datastore_dup_connection (datastore);
      g_autofree char *table =
          g_strconcat (connection, ".", mr_datastore_get_resource (datastore), NULL);
      const MrDatastore *plain = mr_project_get (project, MR_OBJECT_DATASTORE, table);

      if (plain == NULL
          || !g_str_equal (mr_datastore_get_resource (plain),
                           mr_datastore_get_resource (datastore)))
        g_hash_table_insert (renamed, g_steal_pointer (&table), g_strdup (datastore->object.name));
    }
  return renamed;
}

static gboolean
merge_one (MrEdit *edit, const MrDatastore *described, GHashTable *renamed, GPtrArray *reports,
           GError **error)
{
  const char *name = described->object.name;
  const MrDatastore *known = mr_project_get (mr_edit_get_draft (edit), MR_OBJECT_DATASTORE, name);
  g_autoptr (MrDatastore) merged = merge (known != NULL ? known : described, described, renamed);
  g_autoptr (GString) detail = g_string_new (NULL);

  if (known != NULL
      && (mr_properties_get_boolean (known->object.properties, "generated")
          || mr_object_equal (known, merged)))
    {
      report (reports, name, MR_REVERSED_UNCHANGED, "");
      return TRUE;
    }
  if (known != NULL)
    explain (detail, known, merged);
  report (reports, name, known != NULL ? MR_REVERSED_CHANGED : MR_REVERSED_ADDED, detail->str);
  return mr_edit_put (edit, g_steal_pointer (&merged), error);
}

GPtrArray *
mr_reverse_merge (MrEdit *edit, const MrReversal *reversal, GError **error)
{
  g_autoptr (GPtrArray) reports = g_ptr_array_new_with_free_func (reversed_free);
  g_autoptr (GHashTable) renamed = index_renamed (mr_edit_get_draft (edit));

  /* Two files of one folder, dropped together, each bring the same new connection. */
  if (reversal->connection != NULL
      && !mr_object_equal (reversal->connection,
                           mr_project_get (mr_edit_get_draft (edit), MR_OBJECT_CONNECTION,
                                           reversal->connection->object.name))
      && !mr_edit_add (edit, mr_object_ref (reversal->connection), error))
    return NULL;
  for (guint i = 0; i < reversal->datastores->len; i++)
    if (!merge_one (edit, reversal->datastores->pdata[i], renamed, reports, error))
      return NULL;
  for (guint i = 0; i < reversal->gone->len; i++)
    report (reports, reversal->gone->pdata[i], MR_REVERSED_GONE, "");
  return g_steal_pointer (&reports);
}

GPtrArray *
mr_reverse_list_broken (MrEdit *edit, const GPtrArray *results)
{
  const MrProject *project = mr_edit_get_draft (edit);
  const GPtrArray *mappings = mr_project_list (project, MR_OBJECT_MAPPING);
  g_autoptr (GHashTable) changed = g_hash_table_new (g_str_hash, g_str_equal);
  GPtrArray *messages = g_ptr_array_new_with_free_func (g_free);

  for (guint i = 0; i < results->len; i++)
    if (((const MrReversed *) results->pdata[i])->state == MR_REVERSED_CHANGED)
      g_hash_table_add (changed, ((const MrReversed *) results->pdata[i])->datastore);
  for (guint m = 0; g_hash_table_size (changed) > 0 && m < mappings->len; m++)
    {
      g_autoptr (GPtrArray) sources = mr_mapping_list_sources (project, mappings->pdata[m]);
      g_autoptr (MrAnalysis) analysis = NULL;
      g_autoptr (GError) failure = NULL;

      for (guint i = 0; analysis == NULL && i < sources->len; i++)
        if (g_hash_table_contains (changed, sources->pdata[i]))
          analysis = mr_analysis_new (project, mappings->pdata[m]);
      if (analysis != NULL && !mr_analysis_check (analysis, &failure))
        g_ptr_array_add (messages, g_strdup (failure->message));
    }
  return messages;
}
