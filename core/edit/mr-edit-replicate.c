/* One mapping for each table, to a table of the same name. */
#include "base/mr-names.h"
#include "edit/mr-edit-private.h"
#include "sql/mr-parse.h"

typedef struct
{
  const MrProject *before;
  const char *into;
  GHashTable *copiers; /* dup_route() -> the MrMapping that goes that way */
  GHashTable *names;   /* the folded names of all mappings */
} Replication;

static char *
dup_route (const char *source, const char *connection, const char *table)
{
  g_autofree char *target = g_strconcat (connection, ".", table, NULL);
  g_autofree char *folded = mr_name_fold (target);

  return g_strconcat (source, "\n", folded, NULL);
}

/* Returns: (nullable): the component of @kind, if there is just one. */
static MrComponent *
find_only (const MrMapping *mapping, MrComponentKind kind)
{
  MrComponent *found = NULL;

  for (guint i = 0; i < mapping->components->len; i++)
    if (((const MrComponent *) mapping->components->pdata[i])->kind == kind)
      {
        if (found != NULL)
          return NULL;
        found = mapping->components->pdata[i];
      }
  return found;
}

/* A copier is known by its tables, so it is still found after anything has been renamed. */
static void
index_mapping (Replication *self, const MrMapping *mapping)
{
  const MrComponent *source = find_only (mapping, MR_COMPONENT_SOURCE);
  const MrComponent *target = find_only (mapping, MR_COMPONENT_TARGET);
  const MrDatastore *from =
      source != NULL ? mr_component_find_datastore (source, self->before) : NULL;
  const MrDatastore *to =
      target != NULL ? mr_component_find_datastore (target, self->before) : NULL;
  g_autofree char *connection = to != NULL ? mr_datastore_dup_connection (to) : NULL;

  g_hash_table_add (self->names, mr_name_fold (mapping->object.name));
  if (from == NULL || to == NULL)
    return;
  g_hash_table_insert (self->copiers,
                       dup_route (from->object.name, connection, mr_datastore_get_resource (to)),
                       (gpointer) mapping);
  g_hash_table_insert (self->copiers,
                       dup_route (from->object.name, connection, mr_datastore_get_short_name (to)),
                       (gpointer) mapping);
}

static const MrMapping *
find_copier (const Replication *self, const MrDatastore *datastore)
{
  g_autofree char *by_name =
      dup_route (datastore->object.name, self->into, mr_datastore_get_short_name (datastore));
  g_autofree char *by_resource =
      dup_route (datastore->object.name, self->into, mr_datastore_get_resource (datastore));
  const MrMapping *mapping = g_hash_table_lookup (self->copiers, by_name);

  return mapping != NULL ? mapping : g_hash_table_lookup (self->copiers, by_resource);
}

static gboolean
is_copy (const MrItem *item, const MrComponent *source)
{
  g_autofree char *qualified = mr_format_column (source->name, item->name);
  g_autofree char *bare = mr_format_name (item->name);

  return g_str_equal (item->text, qualified) || g_str_equal (item->text, bare);
}

/* A column that the user has renamed or put into an expression is left alone. */
static void
follow_columns (MrMapping *mapping, const MrDatastore *datastore)
{
  const MrComponent *source = find_only (mapping, MR_COMPONENT_SOURCE);
  MrComponent *target = find_only (mapping, MR_COMPONENT_TARGET);
  g_autoptr (GHashTable) names = mr_string_table_new ();
  g_autoptr (GHashTable) texts = mr_string_table_new ();
  guint place = 0;

  if (mr_mapping_find (mapping, target->inputs->pdata[0]) != source)
    return;

  for (guint i = target->items->len; i-- > 0;)
    {
      const MrItem *item = target->items->pdata[i];

      if (item->role != MR_ITEM_COLUMN || item->name == NULL)
        continue;
      if (is_copy (item, source) && mr_datastore_find_column (datastore, item->name) == NULL)
        {
          g_ptr_array_remove_index (target->items, i);
          continue;
        }
      g_hash_table_insert (names, mr_name_fold (item->name), NULL);
      g_hash_table_insert (texts, g_strdup (item->text), NULL);
      place++;
    }

  for (guint i = 0; i < datastore->columns->len; i++)
    {
      const char *name = mr_column_get_name (datastore->columns->pdata[i]);
      g_autofree char *folded = mr_name_fold (name);
      g_autofree char *text = mr_format_column (source->name, name);

      if (!g_hash_table_contains (names, folded) && !g_hash_table_contains (texts, text))
        g_ptr_array_insert (target->items, (int) place++, mr_item_new (MR_ITEM_COLUMN, name, text));
    }
}

gboolean
mr_mapping_copies_whole (const MrMapping *mapping, const MrDatastore *datastore)
{
  const MrComponent *source = find_only (mapping, MR_COMPONENT_SOURCE);
  const MrComponent *target = find_only (mapping, MR_COMPONENT_TARGET);
  guint n_copied = 0;

  if (source == NULL || target == NULL
      || !mr_names (mr_component_get (source, "datastore"), datastore->object.name)
      || mr_mapping_find (mapping, target->inputs->pdata[0]) != source)
    return FALSE;
  for (guint i = 0; i < target->items->len; i++)
    {
      const MrItem *item = target->items->pdata[i];

      n_copied += item->role == MR_ITEM_COLUMN && item->name != NULL && is_copy (item, source)
                  && mr_datastore_find_column (datastore, item->name) != NULL;
    }
  return n_copied == datastore->columns->len;
}

void
mr_edit_follow_source (MrEdit *self, const MrDatastore *was, const MrDatastore *now)
{
  g_autoptr (MrProject) before = mr_edit_snapshot (self);
  const GPtrArray *mappings = mr_project_list (before, MR_OBJECT_MAPPING);

  for (guint i = 0; i < mappings->len; i++)
    if (mr_mapping_copies_whole (mappings->pdata[i], was))
      follow_columns (mr_edit_own (self, mappings->pdata[i]), now);
}

static MrMapping *
copier_new (Replication *self, const MrDatastore *datastore, const char *group)
{
  const char *table = mr_datastore_get_short_name (datastore);
  g_autofree char *typed = g_strconcat (self->into, ".", table, NULL);
  g_autofree char *into = mr_project_spell_datastore (self->before, typed, NULL);
  g_autofree char *name = g_strdup (table);
  MrComponent *source, *target;
  MrMapping *mapping;

  for (guint n = 1; !g_hash_table_add (self->names, mr_name_fold (name)); n++)
    {
      g_free (name);
      name = n == 1 ? g_strdup_printf ("%s_%s", self->into, table)
                    : g_strdup_printf ("%s_%s_%u", self->into, table, n);
    }

  mapping = mr_mapping_new (name);
  mr_properties_set (mapping->object.properties, "group", group);
  source = mr_mapping_add (mapping, MR_COMPONENT_SOURCE, table);
  mr_properties_set (source->properties, "datastore", datastore->object.name);
  target = mr_mapping_add (mapping, MR_COMPONENT_TARGET, NULL);
  mr_properties_set (target->properties, "datastore", into);
  mr_component_set_input (target, 0, source->name);
  return mapping;
}

/* New copiers join the group of earlier ones, even if the user has given that another name. */
static char *
dup_group (const Replication *self, const GPtrArray *datastores)
{
  g_autofree char *from = mr_datastore_dup_connection (datastores->pdata[0]);

  for (guint i = 0; i < datastores->len; i++)
    {
      const MrMapping *copier = find_copier (self, datastores->pdata[i]);

      if (copier != NULL && mr_object_get (copier, "group") != NULL)
        return g_strdup (mr_object_get (copier, "group"));
    }
  return g_strconcat (from, "_to_", self->into, NULL);
}

static GStrv
replicate (MrEdit *edit, const MrProject *before, const GPtrArray *datastores, const char *into,
           GError **error)
{
  const MrObject *connection = mr_project_find (before, MR_OBJECT_CONNECTION, into, error);
  const GPtrArray *mappings = mr_project_list (before, MR_OBJECT_MAPPING);
  g_autoptr (GHashTable) copiers = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) names = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  Replication self = { before, NULL, copiers, names };
  g_autoptr (GStrvBuilder) made = g_strv_builder_new ();
  g_autofree char *group = NULL;

  if (connection == NULL)
    return NULL;
  self.into = connection->name;
  for (guint i = 0; i < mappings->len; i++)
    index_mapping (&self, mappings->pdata[i]);
  group = datastores->len > 0 ? dup_group (&self, datastores) : NULL;

  for (guint i = 0; i < datastores->len; i++)
    {
      const MrDatastore *datastore = datastores->pdata[i];
      g_autofree char *from = mr_datastore_dup_connection (datastore);
      const MrMapping *earlier = find_copier (&self, datastore);
      MrMapping *mapping;

      if (g_str_equal (from, self.into))
        return mr_fail_null (
            error, MR_ERROR_INVALID,
            _ ("“%s” cannot be copied onto itself. Name another connection to copy it into."),
            datastore->object.name);
      mapping = earlier != NULL ? mr_object_copy (earlier) : copier_new (&self, datastore, group);
      follow_columns (mapping, datastore);
      mr_edit_store (edit, mapping);
      g_strv_builder_add (made, mapping->object.name);
    }
  return g_strv_builder_end (made);
}

GStrv
mr_edit_replicate_datastores (MrEdit *self, const char *const *datastores, const char *into,
                              GError **error)
{
  g_autoptr (MrProject) before = mr_edit_snapshot (self);
  g_autoptr (GPtrArray) chosen = g_ptr_array_new ();

  for (; *datastores != NULL; datastores++)
    {
      gconstpointer datastore = mr_project_find (before, MR_OBJECT_DATASTORE, *datastores, error);

      if (datastore == NULL)
        return NULL;
      if (!g_ptr_array_find (chosen, datastore, NULL))
        g_ptr_array_add (chosen, (gpointer) datastore);
    }
  return replicate (self, before, chosen, into, error);
}

GStrv
mr_edit_replicate (MrEdit *self, const char *connection, const char *pattern, const char *into,
                   GError **error)
{
  g_autoptr (MrProject) before = mr_edit_snapshot (self);
  const MrObject *from = mr_project_find (before, MR_OBJECT_CONNECTION, connection, error);
  g_autoptr (GPtrArray) chosen = NULL;

  if (from == NULL)
    return NULL;
  chosen = mr_project_match_datastores (before, from->name, pattern);
  /* Such a file could not be read in, and would keep the whole group from running. */
  for (guint i = chosen->len; i-- > 0;)
    if (((const MrDatastore *) chosen->pdata[i])->columns->len == 0)
      g_ptr_array_remove_index (chosen, i);
  if (chosen->len == 0)
    return mr_fail_null (error, MR_ERROR_NOT_FOUND,
                         _ ("No datastore of connection “%s” matches “%s”. Read its tables in with "
                            "“millrace reverse”."),
                         from->name, pattern != NULL ? pattern : "*");
  return replicate (self, before, chosen, into, error);
}
