#include "model/mr-virtual.h"

#include "base/mr-names.h"
#include "model/mr-dependency.h"

typedef struct
{
  guint depth, size;
} Extent;

typedef struct
{
  const MrProject *project;
  GPtrArray *path;   /* MrMapping */
  guint depth;       /* of those */
  GHashTable *known; /* MrMapping -> Extent */
} Search;

static gboolean measure_datastore (Search *self, const char *datastore, Extent *total,
                                   GError **error);

static gboolean
fail_cycle (const GPtrArray *path, guint start, GError **error)
{
  g_autoptr (GString) names = g_string_new (NULL);

  for (guint i = start; i < path->len; i++)
    g_string_append_printf (names, "“%s” → ", mr_object_get_name (path->pdata[i]));
  return mr_fail (error, MR_ERROR_INVALID,
                  _ ("Virtual mappings read each other in a circle: %s“%s”. Change one of them, or "
                     "give it a strategy that stores its rows."),
                  names->str, mr_object_get_name (path->pdata[start]));
}

static gboolean
check_extent (const Search *self, const MrMapping *mapping, Extent extent, GError **error)
{
  return (self->depth + extent.depth <= MR_VIRTUAL_MAX_DEPTH
          && extent.size <= MR_VIRTUAL_MAX_EXPANDED)
         || mr_fail (
             error, MR_ERROR_LIMIT,
             _ ("Written out, the virtual mappings around “%s” have more than %d components "
                "in a row, or %d in all. Give one of them a strategy that stores its rows."),
             mapping->object.name, MR_VIRTUAL_MAX_DEPTH, MR_VIRTUAL_MAX_EXPANDED);
}

/* A mapping that reads one datastore twice is written out twice. */
static guint
count_readers (const MrMapping *mapping, const char *datastore)
{
  guint count = 0;

  for (guint i = 0; i < mapping->components->len; i++)
    {
      const MrComponent *component = mapping->components->pdata[i];
      const char *name =
          component->kind == MR_COMPONENT_SOURCE ? mr_component_get (component, "datastore") : NULL;

      count += name != NULL && mr_name_equal (name, datastore);
    }
  return MAX (count, 1);
}

static const Extent *
measure_mapping (Search *self, const MrMapping *mapping, GError **error)
{
  const Extent *known = g_hash_table_lookup (self->known, mapping);
  guint own = mapping->components->len, start;
  g_autoptr (GPtrArray) sources = NULL;
  Extent extent = { own, own };

  if (known != NULL)
    return known;
  if ((g_ptr_array_find (self->path, mapping, &start) && !fail_cycle (self->path, start, error))
      || !check_extent (self, mapping, extent, error))
    return NULL;
  sources = mr_mapping_list_named_sources (self->project, mapping);
  g_ptr_array_add (self->path, (gpointer) mapping);
  self->depth += own;
  for (guint i = 0; i < sources->len; i++)
    {
      Extent inner = { 0 };

      if (!measure_datastore (self, sources->pdata[i], &inner, error))
        return NULL;
      extent.depth = MAX (extent.depth, own + inner.depth);
      extent.size += inner.size * count_readers (mapping, sources->pdata[i]);
    }
  self->depth -= own;
  g_ptr_array_remove_index (self->path, self->path->len - 1);
  if (!check_extent (self, mapping, extent, error))
    return NULL;
  g_hash_table_insert (self->known, (gpointer) mapping, g_memdup2 (&extent, sizeof extent));
  return g_hash_table_lookup (self->known, mapping);
}

static gboolean
measure_datastore (Search *self, const char *datastore, Extent *total, GError **error)
{
  const GPtrArray *mappings = mr_project_get_virtual (self->project, datastore);

  for (guint i = 0; mappings != NULL && i < mappings->len; i++)
    {
      const MrMapping *mapping = mappings->pdata[i];
      const Extent *extent;

      if (!mr_mapping_is_virtual (mapping))
        return mr_fail (error, MR_ERROR_CONFLICT,
                        _ ("The mapping “%s” stores rows in “%s”, which another mapping makes "
                           "virtual. Make all of its mappings virtual, or none."),
                        mapping->object.name, datastore);
      if ((extent = measure_mapping (self, mapping, error)) == NULL)
        return FALSE;
      total->depth = MAX (total->depth, extent->depth);
      total->size += extent->size;
    }
  return TRUE;
}

gboolean
mr_virtual_check_datastore (const MrProject *project, const char *datastore, GError **error)
{
  g_autoptr (GPtrArray) path = g_ptr_array_new ();
  g_autoptr (GHashTable) known = g_hash_table_new_full (NULL, NULL, NULL, g_free);

  return measure_datastore (&(Search){ project, path, 0, known }, datastore, &(Extent){ 0 }, error);
}

static gboolean
is_mapped (const MrProject *project, const GPtrArray *mappings, const MrDatastore *datastore,
           const char *column)
{
  for (guint m = 0; m < mappings->len; m++)
    {
      const GPtrArray *components = ((const MrMapping *) mappings->pdata[m])->components;

      for (guint c = 0; c < components->len; c++)
        {
          const MrComponent *target = components->pdata[c];
          const char *name =
              target->kind == MR_COMPONENT_TARGET ? mr_component_get (target, "datastore") : NULL;

          if (name == NULL
              || mr_project_find (project, MR_OBJECT_DATASTORE, name, NULL) != datastore)
            continue;
          for (guint i = 0; i < target->items->len; i++)
            if (((const MrItem *) target->items->pdata[i])->role == MR_ITEM_COLUMN
                && mr_name_equal (((const MrItem *) target->items->pdata[i])->name, column))
              return TRUE;
        }
    }
  return FALSE;
}

gboolean
mr_virtual_check_columns (const MrProject *project, const MrDatastore *datastore, GError **error)
{
  const GPtrArray *mappings = mr_project_get_virtual (project, datastore->object.name);

  for (guint i = 0; mappings != NULL && i < datastore->columns->len; i++)
    {
      const char *column = mr_column_get_name (datastore->columns->pdata[i]);

      if (!is_mapped (project, mappings, datastore, column))
        return mr_fail (error, MR_ERROR_INVALID,
                        _ ("The mapping “%s” cannot be virtual, as only a stored table has values "
                           "for the column “%s” of “%s”. Map that column, do without the module or "
                           "option that adds it, or keep a strategy that stores the rows."),
                        mr_object_get_name (mappings->pdata[0]), column, datastore->object.name);
    }
  return TRUE;
}

gboolean
mr_virtual_check_mapping (const MrProject *project, const MrMapping *mapping, GError **error)
{
  g_autoptr (GPtrArray) targets = mr_mapping_list_targets (project, mapping);

  for (guint i = 0; i < targets->len; i++)
    {
      const MrDatastore *target = mr_project_get (project, MR_OBJECT_DATASTORE, targets->pdata[i]);

      if (target != NULL && mr_project_get_virtual (project, target->object.name) != NULL
          && (!mr_virtual_check_datastore (project, target->object.name, error)
              || !mr_virtual_check_columns (project, target, error)))
        return FALSE;
    }
  return TRUE;
}

gboolean
mr_mapping_require_stored (const MrMapping *mapping, GError **error)
{
  return !mr_mapping_is_virtual (mapping)
         || mr_fail (error, MR_ERROR_INVALID,
                     _ ("The mapping “%s” is virtual, and stores nothing. Query its target, or "
                        "give it another strategy."),
                     mapping->object.name);
}

GPtrArray *
mr_mappings_drop_virtual (GPtrArray *mappings)
{
  for (guint i = mappings->len; i-- > 0;)
    if (mr_mapping_is_virtual (mappings->pdata[i]))
      g_ptr_array_remove_index (mappings, i);
  return mappings;
}
