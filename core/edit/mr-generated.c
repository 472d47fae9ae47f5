/* Generated datastores follow the mappings that fill them. A change marks the datastores that it
 * can reach; each is worked out anew, and marks those downstream only if it comes out differently.
 */
#include "edit/mr-edit-private.h"

#include "base/mr-names.h"
#include "edit/mr-edit-recipe.h"
#include "km/mr-audit-columns.h"
#include "km/mr-module.h"

/* Mappings that feed each other in a circle might never settle. */
#define MAX_VISITS 64

typedef struct
{
  MrProject *project;
  /* Folded name -> an array of MrMapping. */
  GHashTable *readers, *writers, *reusers;
  GPtrArray *queue;    /* names of datastores */
  GHashTable *waiting; /* those in the queue that are still to come */
} Follower;

static gboolean
same_properties (const MrProperties *a, const MrProperties *b)
{
  for (const MrPropertySpec *spec = mr_properties_get_specs (a); spec->name != NULL; spec++)
    if (g_strcmp0 (mr_properties_get (a, spec->name), mr_properties_get (b, spec->name)) != 0)
      return FALSE;
  return TRUE;
}

static gboolean
same_arrays (const GPtrArray *a, const GPtrArray *b, GEqualFunc same)
{
  if (a->len != b->len)
    return FALSE;
  for (guint i = 0; i < a->len; i++)
    if (!same (a->pdata[i], b->pdata[i]))
      return FALSE;
  return TRUE;
}

static gboolean
same_item (gconstpointer first, gconstpointer second)
{
  const MrItem *a = first, *b = second;

  return a->role == b->role && g_strcmp0 (a->name, b->name) == 0 && g_str_equal (a->text, b->text);
}

/* Layout aside. */
static gboolean
same_component (gconstpointer first, gconstpointer second)
{
  const MrComponent *a = first, *b = second;

  return a->kind == b->kind && g_str_equal (a->name, b->name)
         && same_arrays (a->inputs, b->inputs, g_str_equal)
         && same_properties (a->properties, b->properties)
         && same_arrays (a->items, b->items, same_item);
}

static gboolean
same_column (gconstpointer first, gconstpointer second)
{
  const MrColumn *a = first, *b = second;

  return g_str_equal (a->name, b->name) && mr_type_equal (a->type, b->type)
         && !a->type.inexact == !b->type.inexact && !a->required == !b->required;
}

static gboolean
matters (const MrChange *change)
{
  if (change->before == NULL || change->after == NULL || change->after->kind != MR_OBJECT_MAPPING)
    return TRUE;
  return !same_arrays (((MrMapping *) change->before)->components,
                       ((MrMapping *) change->after)->components, same_component);
}

static GHashTable *
index_new (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free,
                                (GDestroyNotify) g_ptr_array_unref);
}

static void
index_add (GHashTable *index, const char *name, const MrMapping *mapping)
{
  g_autofree char *folded = name != NULL ? mr_name_fold (name) : NULL;
  GPtrArray *mappings;

  if (name == NULL)
    return;
  mappings = g_hash_table_lookup (index, folded);
  if (mappings == NULL)
    {
      mappings = g_ptr_array_new ();
      g_hash_table_insert (index, g_steal_pointer (&folded), mappings);
    }
  if (mappings->len == 0 || mappings->pdata[mappings->len - 1] != mapping)
    g_ptr_array_add (mappings, (gpointer) mapping);
}

static const GPtrArray *
index_get (GHashTable *index, const char *name)
{
  static const GPtrArray none = { 0 };
  g_autofree char *folded = mr_name_fold (name);
  const GPtrArray *mappings = g_hash_table_lookup (index, folded);

  return mappings != NULL ? mappings : &none;
}

static void
index_mapping (Follower *self, const MrMapping *mapping)
{
  for (guint i = 0; i < mapping->components->len; i++)
    {
      const MrComponent *component = mapping->components->pdata[i];

      if (component->kind == MR_COMPONENT_SOURCE)
        index_add (self->readers, mr_component_get (component, "datastore"), mapping);
      else if (component->kind == MR_COMPONENT_TARGET)
        index_add (self->writers, mr_component_get (component, "datastore"), mapping);
      else if (component->kind == MR_COMPONENT_REUSE)
        index_add (self->reusers, mr_component_get (component, "mapping"), mapping);
    }
}

static void
mark_datastore (Follower *self, const char *name)
{
  char *kept;

  if (name == NULL || g_hash_table_contains (self->waiting, name))
    return;
  kept = g_strdup (name);
  g_ptr_array_add (self->queue, kept);
  g_hash_table_add (self->waiting, kept);
}

/* Marks the targets of @mapping, and of all that reuse it. */
static void
mark_mapping (Follower *self, const MrMapping *mapping)
{
  g_autoptr (GPtrArray) reached = g_ptr_array_new ();

  g_ptr_array_add (reached, (gpointer) mapping);
  for (guint m = 0; m < reached->len; m++)
    {
      const MrMapping *each = reached->pdata[m];
      const GPtrArray *reusers = index_get (self->reusers, each->object.name);

      for (guint i = 0; i < each->components->len; i++)
        if (((const MrComponent *) each->components->pdata[i])->kind == MR_COMPONENT_TARGET)
          mark_datastore (self, mr_component_get (each->components->pdata[i], "datastore"));
      for (guint i = 0; i < reusers->len; i++)
        if (!g_ptr_array_find (reached, reusers->pdata[i], NULL))
          g_ptr_array_add (reached, reusers->pdata[i]);
    }
}

static void
mark_readers (Follower *self, const char *datastore)
{
  const GPtrArray *readers = index_get (self->readers, datastore);

  for (guint i = 0; i < readers->len; i++)
    mark_mapping (self, readers->pdata[i]);
}

/* Targets may have been waiting for their connection. */
static void
mark_targets_in (Follower *self, const MrMapping *mapping, const char *connection)
{
  for (guint i = 0; i < mapping->components->len; i++)
    {
      const MrComponent *component = mapping->components->pdata[i];
      const char *name =
          component->kind == MR_COMPONENT_TARGET ? mr_component_get (component, "datastore") : NULL;
      g_autofree char *head = name != NULL ? g_strndup (name, strcspn (name, ".")) : NULL;

      if (mr_names (head, connection))
        mark_datastore (self, name);
    }
}

static void
mark_change (Follower *self, const MrChange *change)
{
  const MrObject *object = change->after != NULL ? change->after : change->before;
  const GPtrArray *mappings = mr_project_list (self->project, MR_OBJECT_MAPPING);

  if (object->kind == MR_OBJECT_MAPPING)
    mark_mapping (self, (const MrMapping *) object);
  if (object->kind == MR_OBJECT_MAPPING && change->before != NULL)
    mark_mapping (self, (const MrMapping *) change->before);
  if (object->kind == MR_OBJECT_DATASTORE && change->after != NULL)
    {
      if (index_get (self->writers, object->name)->len > 0)
        mark_datastore (self, object->name);
      mark_readers (self, object->name);
    }

  for (guint i = 0; object->kind == MR_OBJECT_VARIABLE && i < mappings->len; i++)
    if (mr_object_rewrite_variable (mappings->pdata[i], object->name, NULL))
      mark_mapping (self, mappings->pdata[i]);

  for (guint i = 0;
       object->kind == MR_OBJECT_CONNECTION && change->before == NULL && i < mappings->len; i++)
    mark_targets_in (self, mappings->pdata[i], object->name);
}

/* All are looked up before any is added, because each addition costs the project its index. */
static void
register_targets (Follower *self)
{
  g_autoptr (GHashTable) missing = mr_string_table_new ();
  GHashTableIter iter;
  gpointer name;

  for (guint i = self->queue->len; i-- > 0;)
    {
      const char *typed = self->queue->pdata[i];

      if (index_get (self->writers, typed)->len > 0
          && mr_project_find (self->project, MR_OBJECT_DATASTORE, typed, NULL) == NULL)
        g_hash_table_insert (missing, mr_name_fold (typed),
                             mr_project_spell_datastore (self->project, typed, NULL));
    }

  g_hash_table_iter_init (&iter, missing);
  while (g_hash_table_iter_next (&iter, NULL, &name))
    if (name != NULL)
      {
        MrObject *datastore = mr_object_new (MR_OBJECT_DATASTORE, name);

        mr_properties_set (datastore->properties, "generated", "true");
        mr_project_put (self->project, datastore);
      }
}

/* A generated datastore as its targets want it. */
typedef struct
{
  const MrDatastore *old;
  MrDatastore *fresh;
  GPtrArray *key; /* names, owned by @fresh */
  gboolean keyless;
  guint n_targets;
} Shape;

static void
add_columns (Shape *shape, const GArray *columns)
{
  guint n_earlier = shape->fresh->columns->len;
  g_autoptr (GHashTable) filled = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < columns->len; i++)
    {
      const MrScopeColumn *wanted = &g_array_index (columns, MrScopeColumn, i);
      MrColumn *column =
          n_earlier > 0 ? mr_datastore_find_column (shape->fresh, wanted->name) : NULL;

      if (column == NULL)
        {
          const MrColumn *known = mr_datastore_find_column (shape->old, wanted->name);

          column =
              known != NULL ? mr_column_copy (known) : mr_column_new (wanted->name, wanted->type);
          g_ptr_array_add (shape->fresh->columns, column);
          mr_set_string (&column->name, wanted->name);
          column->type = column->declared ? column->type : wanted->type;
          column->required = shape->n_targets == 0;
        }
      else if (!column->declared)
        {
          MrType both;

          if (mr_type_unify (column->type, wanted->type, &both))
            column->type = both;
        }
      column->required = column->required && !wanted->nullable;
      g_hash_table_add (filled, column);
    }

  for (guint i = 0; i < n_earlier; i++)
    if (!g_hash_table_contains (filled, shape->fresh->columns->pdata[i]))
      ((MrColumn *) shape->fresh->columns->pdata[i])->required = FALSE;
}

static void
add_stored_column (GArray *columns, const char *name, MrType type, gboolean nullable)
{
  MrScopeColumn column = { g_strdup (""), g_strdup (name), type, nullable };

  g_array_append_val (columns, column);
}

/* Returns: (transfer full): the MrScopeColumn of the table, as the module of @node leaves it.
 * @out_key: the index of the module's own key among them, or -1. */
static GArray *
list_stored_columns (const MrProject *project, const MrNode *node, int *out_key)
{
  g_autoptr (MrModule) module =
      mr_module_find (project, mr_component_get (node->component, "module"), NULL);
  g_autoptr (GHashTable) options = mr_component_dup_options (node->component);
  /* An unknown member has no key, and an old version may be from before the present one. */
  gboolean loose =
      module != NULL && (module->keeps_versions || mr_module_get_unknown (module, options) != NULL);
  GArray *columns = mr_scope_columns_new ();

  *out_key = -1;
  for (guint i = 0; i < node->columns->len; i++)
    {
      const MrScopeColumn *given = &g_array_index (node->columns, MrScopeColumn, i);
      /* A row that outlives the result has NULL in the columns that are added after it. */
      gboolean kept =
          module != NULL && !mr_module_mirrors (module) && !mr_node_has_key_column (node, i);

      add_stored_column (columns, given->name, given->type, given->nullable || kept || loose);
    }
  for (guint i = 0; module != NULL && module->columns[i].name != NULL; i++)
    {
      const MrModuleColumn *own = &module->columns[i];
      const char *name = mr_module_name_column (module, own, options);

      if (name == NULL || mr_scope_find (columns, NULL, name, NULL) >= 0)
        continue;
      if (own->is_key)
        *out_key = (int) columns->len;
      add_stored_column (columns, name, own->type, !own->is_key);
    }
  for (const MrModuleColumn *own = mr_audit_columns_get (node->component); own->name != NULL; own++)
    if (mr_scope_find (columns, NULL, own->name, NULL) < 0)
      add_stored_column (columns, own->name, own->type, TRUE);
  return columns;
}

static void
add_to_key (Shape *shape, const GArray *columns, int index)
{
  char *name =
      mr_datastore_find_column (shape->fresh, g_array_index (columns, MrScopeColumn, index).name)
          ->name;

  if (!g_ptr_array_find (shape->key, name, NULL))
    g_ptr_array_add (shape->key, name);
}

static void
add_target (Shape *shape, const MrProject *project, const MrNode *node)
{
  int own_key;
  g_autoptr (GArray) columns = list_stored_columns (project, node, &own_key);

  add_columns (shape, columns);
  shape->n_targets++;
  if (own_key >= 0)
    {
      add_to_key (shape, columns, own_key);
      return;
    }
  /* Within a scope, a key tells apart only that mapping's rows. */
  shape->keyless |= node->key == NULL || node->key->len == 0 || node->condition != NULL;
  for (guint i = 0; !shape->keyless && i < node->key->len; i++)
    add_to_key (shape, columns, g_array_index (node->key, int, i));
}

static gboolean
add_writer (Shape *shape, const MrProject *project, const MrMapping *mapping)
{
  g_autoptr (MrAnalysis) analysis = mr_analysis_new (project, mapping);
  const GPtrArray *nodes = mr_analysis_get_nodes (analysis);

  if (!mr_analysis_check (analysis, NULL))
    return FALSE;
  for (guint i = 0; i < nodes->len; i++)
    {
      const MrNode *node = nodes->pdata[i];

      if (node->component->kind == MR_COMPONENT_TARGET
          && mr_component_find_datastore (node->component, project) == shape->old)
        add_target (shape, project, node);
    }
  return TRUE;
}

/* Returns: (transfer full) (nullable): what @datastore should be, unless a writer has errors. */
static MrDatastore *
derive (const MrProject *project, const MrDatastore *datastore, const GPtrArray *writers)
{
  g_autoptr (MrDatastore) fresh = mr_object_copy (datastore);
  g_autoptr (GPtrArray) key = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  Shape shape = { datastore, fresh, key };
  g_autofree char *list = NULL;

  g_ptr_array_set_size (fresh->columns, 0);
  for (guint i = 0; i < writers->len; i++)
    if (!add_writer (&shape, project, writers->pdata[i]))
      return NULL;
  if (shape.n_targets == 0)
    return NULL;

  for (guint i = 0; i < fresh->columns->len; i++)
    {
      MrColumn *column = fresh->columns->pdata[i];

      if (column->required_declared)
        column->required = mr_datastore_find_column (datastore, column->name)->required;
      /* The table may have been loaded by another version of the design, and only its key refuses
       * NULLs. */
      else if (!g_ptr_array_find_with_equal_func (key, column->name, g_str_equal, NULL))
        column->required = FALSE;
    }
  list = shape.keyless ? NULL : mr_name_list_format ((const char *const *) key->pdata);
  if (!mr_properties_get_boolean (fresh->object.properties, "key-declared"))
    mr_properties_set (fresh->object.properties, "key", list);
  return g_steal_pointer (&fresh);
}

static void
update (Follower *self, const char *name)
{
  const MrDatastore *datastore = mr_project_find (self->project, MR_OBJECT_DATASTORE, name, NULL);
  const GPtrArray *writers = index_get (self->writers, name);
  g_autoptr (MrDatastore) fresh = NULL;

  if (datastore == NULL || !mr_datastore_is_generated (datastore))
    return;
  if (writers->len == 0 && index_get (self->readers, name)->len == 0)
    {
      mr_project_remove (self->project, MR_OBJECT_DATASTORE, datastore->object.name);
      return;
    }

  fresh = derive (self->project, datastore, writers);
  if (fresh == NULL
      || (same_arrays (fresh->columns, datastore->columns, same_column)
          && same_properties (fresh->object.properties, datastore->object.properties)))
    return;
  mr_project_put (self->project, g_steal_pointer (&fresh));
  mark_readers (self, name);
}

static void
follow_changes (MrProject *project, const GPtrArray *changes)
{
  const GPtrArray *mappings = mr_project_list (project, MR_OBJECT_MAPPING);
  g_autoptr (GHashTable) readers = index_new ();
  g_autoptr (GHashTable) writers = index_new ();
  g_autoptr (GHashTable) reusers = index_new ();
  g_autoptr (GPtrArray) queue = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GHashTable) waiting = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GHashTable) visits = g_hash_table_new (g_str_hash, g_str_equal);
  Follower self = { project, readers, writers, reusers, queue, waiting };

  for (guint i = 0; i < mappings->len; i++)
    index_mapping (&self, mappings->pdata[i]);
  for (guint i = 0; i < changes->len; i++)
    mark_change (&self, changes->pdata[i]);
  register_targets (&self);

  for (guint i = 0; i < queue->len; i++)
    {
      char *name = queue->pdata[i];
      guint count = GPOINTER_TO_UINT (g_hash_table_lookup (visits, name)) + 1;

      g_hash_table_remove (waiting, name);
      g_hash_table_insert (visits, name, GUINT_TO_POINTER (count));
      if (count <= MAX_VISITS)
        update (&self, name);
    }
}

void
mr_project_follow_mappings (MrProject *project, const MrProject *before)
{
  g_autoptr (GArray) changes = mr_project_diff (before, project);
  g_autoptr (GPtrArray) relevant = g_ptr_array_new ();

  for (guint i = 0; i < changes->len; i++)
    if (matters (&g_array_index (changes, MrChange, i)))
      g_ptr_array_add (relevant, &g_array_index (changes, MrChange, i));
  if (relevant->len > 0)
    follow_changes (project, relevant);
}
