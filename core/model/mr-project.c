#include "model/mr-project.h"

#include "base/mr-error.h"
#include "base/mr-names.h"
#include "model/mr-dependency.h"
#include "model/mr-project-memo.h"
#include "model/mr-virtual.h"

struct _MrProject
{
  char *folder;
  GPtrArray *objects[MR_N_OBJECT_KINDS];
  /* Case-folded name -> the object, or NULL where several share it. Made on first use, so that a
   * copy stays cheap, and published atomically, because readers share a project. */
  GHashTable *folded[MR_N_OBJECT_KINDS];
  GHashTable *virtual; /* likewise: a virtual datastore's name -> its mappings */
  int ringless;
};

MrProject *
mr_project_new (const char *folder)
{
  MrProject *self = g_atomic_rc_box_new0 (MrProject);

  self->folder = g_strdup (folder);
  for (guint kind = 0; kind < MR_N_OBJECT_KINDS; kind++)
    self->objects[kind] = g_ptr_array_new_with_free_func (mr_object_unref);
  return self;
}

MrProject *
mr_project_copy (const MrProject *self)
{
  MrProject *copy = mr_project_new (self->folder);

  for (guint kind = 0; kind < MR_N_OBJECT_KINDS; kind++)
    for (guint i = 0; i < self->objects[kind]->len; i++)
      g_ptr_array_add (copy->objects[kind], mr_object_ref (self->objects[kind]->pdata[i]));
  return copy;
}

static void
clear_project (gpointer data)
{
  MrProject *self = data;

  g_free (self->folder);
  g_clear_pointer (&self->virtual, g_hash_table_unref);
  for (guint kind = 0; kind < MR_N_OBJECT_KINDS; kind++)
    {
      g_ptr_array_unref (self->objects[kind]);
      g_clear_pointer (&self->folded[kind], g_hash_table_unref);
    }
}

MrProject *
mr_project_ref (const MrProject *self)
{
  return g_atomic_rc_box_acquire ((gpointer) self);
}

void
mr_project_unref (MrProject *self)
{
  g_atomic_rc_box_release_full (self, clear_project);
}

const char *
mr_project_get_folder (const MrProject *self)
{
  return self->folder;
}

const GPtrArray *
mr_project_list (const MrProject *self, MrObjectKind kind)
{
  return self->objects[kind];
}

/* Returns: whether @name is there. @out_index is where it is, or where it would go. */
static gboolean
locate (const GPtrArray *objects, const char *name, guint *out_index)
{
  guint low = 0;
  guint high = objects->len;

  while (low < high)
    {
      guint middle = low + (high - low) / 2;

      if (strcmp (mr_object_get_name (objects->pdata[middle]), name) < 0)
        low = middle + 1;
      else
        high = middle;
    }
  *out_index = low;
  return low < objects->len && g_str_equal (mr_object_get_name (objects->pdata[low]), name);
}

gconstpointer
mr_project_get (const MrProject *self, MrObjectKind kind, const char *name)
{
  guint index;

  return locate (self->objects[kind], name, &index) ? self->objects[kind]->pdata[index] : NULL;
}

static GHashTable *
get_folded (const MrProject *self, MrObjectKind kind)
{
  GHashTable **place = (GHashTable **) &self->folded[kind];
  GHashTable *table = g_atomic_pointer_get (place);

  if (table != NULL)
    return table;

  table = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  for (guint i = 0; i < self->objects[kind]->len; i++)
    {
      MrObject *object = self->objects[kind]->pdata[i];
      char *name = g_utf8_casefold (object->name, -1);

      g_hash_table_insert (table, name, g_hash_table_contains (table, name) ? NULL : object);
    }
  if (!g_atomic_pointer_compare_and_exchange (place, NULL, table))
    g_hash_table_unref (table);
  return g_atomic_pointer_get (place);
}

/* Adds the mappings that are @virtual, or else the others where they share a target with those. */
static void
index_targets (const MrProject *self, GHashTable *table, gboolean virtual)
{
  const GPtrArray *mappings = self->objects[MR_OBJECT_MAPPING];

  for (guint m = 0; m < mappings->len; m++)
    {
      g_autoptr (GPtrArray) targets = mr_mapping_is_virtual (mappings->pdata[m]) == virtual
                                          ? mr_mapping_list_targets (self, mappings->pdata[m])
                                          : NULL;

      for (guint i = 0; targets != NULL && i < targets->len; i++)
        {
          GPtrArray *writers = g_hash_table_lookup (table, targets->pdata[i]);

          if (writers == NULL && virtual)
            g_hash_table_insert (table, g_strdup (targets->pdata[i]), writers = g_ptr_array_new ());
          if (writers != NULL)
            g_ptr_array_add (writers, mappings->pdata[m]);
        }
    }
}

const GPtrArray *
mr_project_get_virtual (const MrProject *self, const char *datastore)
{
  GHashTable **place = (GHashTable **) &self->virtual;

  if (g_atomic_pointer_get (place) == NULL)
    {
      GHashTable *table = g_hash_table_new_full (g_str_hash, g_str_equal, g_free,
                                                 (GDestroyNotify) g_ptr_array_unref);

      index_targets (self, table, TRUE);
      if (g_hash_table_size (table) > 0)
        index_targets (self, table, FALSE);
      if (!g_atomic_pointer_compare_and_exchange (place, NULL, table))
        g_hash_table_unref (table);
    }
  return g_hash_table_lookup (g_atomic_pointer_get (place), datastore);
}

int *
mr_project_get_ringless (const MrProject *self)
{
  return (int *) &self->ringless;
}

static const char *
get_remedy (MrObjectKind kind)
{
  switch (kind)
    {
    case MR_OBJECT_CONNECTION:
      return _ ("Add it with “millrace connect”.");
    case MR_OBJECT_DATASTORE:
      return _ ("Name it as CONNECTION.TABLE, and read new tables in with “millrace reverse”.");
    default:
      return _ ("“millrace list” shows what there is.");
    }
}

gconstpointer
mr_project_find (const MrProject *self, MrObjectKind kind, const char *name, GError **error)
{
  gpointer object = (gpointer) mr_project_get (self, kind, name);
  g_autofree char *valid = NULL;
  g_autofree char *folded = NULL;
  g_autofree char *suggestion = NULL;
  gboolean known;

  if (object != NULL)
    return object;

  valid = g_utf8_make_valid (name, -1);
  folded = g_utf8_casefold (valid, -1);
  known = g_hash_table_lookup_extended (get_folded (self, kind), folded, NULL, &object);
  if (object != NULL || error == NULL)
    return object;
  if (known)
    return mr_fail_null (
        error, MR_ERROR_INVALID,
        _ ("More than one %s is named “%s” but for letter case. Spell the name exactly."),
        _ (mr_object_kind_get_name (kind)), valid);

  suggestion = mr_name_suggest (self->objects[kind], mr_object_get_name, valid);
  return mr_fail_null (error, MR_ERROR_NOT_FOUND, _ ("There is no %s “%s”. %s"),
                       _ (mr_object_kind_get_name (kind)), valid,
                       *suggestion != '\0' ? g_strchug (suggestion) : get_remedy (kind));
}

const char **
mr_project_list_contexts (const MrProject *self)
{
  const GPtrArray *contexts = mr_project_list (self, MR_OBJECT_CONTEXT);
  const char **names = g_new0 (const char *, contexts->len + 2);
  guint count = 0;

  names[count++] = MR_DEFAULT_CONTEXT;
  for (guint i = 0; i < contexts->len; i++)
    if (!g_str_equal (mr_object_get_name (contexts->pdata[i]), MR_DEFAULT_CONTEXT))
      names[count++] = mr_object_get_name (contexts->pdata[i]);
  return names;
}

void
mr_project_put (MrProject *self, gpointer object)
{
  MrObjectKind kind = ((MrObject *) object)->kind;
  GPtrArray *objects = self->objects[kind];
  guint index;

  if (locate (objects, mr_object_get_name (object), &index))
    g_ptr_array_remove_index (objects, index);
  g_ptr_array_insert (objects, (int) index, object);
  g_clear_pointer (&self->folded[kind], g_hash_table_unref);
  g_clear_pointer (&self->virtual, g_hash_table_unref);
  self->ringless = FALSE;
}

void
mr_project_remove (MrProject *self, MrObjectKind kind, const char *name)
{
  guint index;

  if (!locate (self->objects[kind], name, &index))
    return;
  g_ptr_array_remove_index (self->objects[kind], index);
  g_clear_pointer (&self->folded[kind], g_hash_table_unref);
  g_clear_pointer (&self->virtual, g_hash_table_unref);
  self->ringless = FALSE;
}

static void
clear_change (gpointer data)
{
  MrChange *change = data;

  g_clear_pointer (&change->before, mr_object_unref);
  g_clear_pointer (&change->after, mr_object_unref);
}

static void
diff_lists (const GPtrArray *before, const GPtrArray *after, GArray *changes)
{
  guint i = 0;
  guint j = 0;

  while (i < before->len || j < after->len)
    {
      MrChange change = { 0 };
      int order = i < before->len ? -1 : 1;

      if (i < before->len && j < after->len)
        order =
            strcmp (mr_object_get_name (before->pdata[i]), mr_object_get_name (after->pdata[j]));
      if (order <= 0)
        change.before = mr_object_ref (before->pdata[i++]);
      if (order >= 0)
        change.after = mr_object_ref (after->pdata[j++]);

      if (change.before != change.after)
        g_array_append_val (changes, change);
      else
        clear_change (&change);
    }
}

GArray *
mr_project_diff (const MrProject *before, const MrProject *after)
{
  GArray *changes = g_array_new (FALSE, FALSE, sizeof (MrChange));

  g_array_set_clear_func (changes, clear_change);
  for (guint kind = 0; kind < MR_N_OBJECT_KINDS; kind++)
    diff_lists (before->objects[kind], after->objects[kind], changes);
  return changes;
}
