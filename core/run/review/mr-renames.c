#include "run/review/mr-renames.h"

#include "base/mr-names.h"
#include "edit/mr-edit-canvas.h"
#include "edit/mr-reference.h"
#include "store/mr-object-xml.h"

static GPtrArray *
list_missing (const MrMapping *mapping, const MrMapping *other)
{
  g_autoptr (GHashTable) names = g_hash_table_new (g_str_hash, g_str_equal);
  GPtrArray *missing = g_ptr_array_new ();

  for (guint i = 0; i < other->components->len; i++)
    g_hash_table_add (names, (char *) mr_component_get_name (other->components->pdata[i]));
  for (guint i = 0; i < mapping->components->len; i++)
    if (!g_hash_table_contains (names, mr_component_get_name (mapping->components->pdata[i])))
      g_ptr_array_add (missing, mapping->components->pdata[i]);
  return missing;
}

static gboolean
is_successor (const MrComponent *gone, const MrComponent *come, GHashTable *renames)
{
  if (gone->kind != come->kind || gone->inputs->len != come->inputs->len)
    return FALSE;
  for (const MrPropertySpec *spec = mr_properties_get_specs (gone->properties); spec->name != NULL;
       spec++)
    if (mr_property_spec_get_object_kind (spec) != MR_N_OBJECT_KINDS
        && spec->kind != MR_PROPERTY_MODULE
        && g_strcmp0 (mr_component_get (gone, spec->name), mr_component_get (come, spec->name))
               != 0)
      return FALSE;
  for (guint port = 0; port < gone->inputs->len; port++)
    {
      const char *input = gone->inputs->pdata[port];
      g_autofree char *head = g_strndup (input, strcspn (input, "."));
      const char *renamed = g_hash_table_lookup (renames, head);
      g_autofree char *now =
          g_strconcat (renamed != NULL ? renamed : head, input + strlen (head), NULL);

      if (!g_str_equal (now, come->inputs->pdata[port]))
        return FALSE;
    }
  return TRUE;
}

GHashTable *
mr_mapping_find_renames (const MrMapping *before, const MrMapping *after)
{
  GHashTable *renames = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  g_autoptr (GPtrArray) gone = list_missing (before, after);
  g_autoptr (GPtrArray) come = list_missing (after, before);
  guint known;

  /* One rename may reveal the next one downstream. */
  do
    {
      known = g_hash_table_size (renames);
      for (guint i = 0; i < gone->len; i++)
        for (guint j = 0; gone->pdata[i] != NULL && j < come->len; j++)
          if (is_successor (gone->pdata[i], come->pdata[j], renames))
            {
              g_hash_table_insert (
                  renames, g_strdup (mr_component_get_name (gone->pdata[i])),
                  g_strdup (mr_component_get_name (g_ptr_array_remove_index (come, j))));
              gone->pdata[i] = NULL;
            }
    }
  while (g_hash_table_size (renames) > known);
  return renames;
}

MrMapping *
mr_mapping_dup_renamed (const MrMapping *self, GHashTable *renames)
{
  g_autoptr (MrProject) alone = mr_project_new ("");
  g_autoptr (MrEdit) edit = NULL;
  GHashTableIter iter;
  gpointer name, new_name;

  mr_project_put (alone, mr_object_ref (self));
  edit = mr_edit_new (alone, "");
  for (g_hash_table_iter_init (&iter, renames); g_hash_table_iter_next (&iter, &name, &new_name);)
    mr_edit_rename_component (edit, self->object.name, name, new_name, NULL);
  return mr_object_ref (
      mr_project_get (mr_edit_get_draft (edit), MR_OBJECT_MAPPING, self->object.name));
}

/* Returns: (transfer full): what an object keeps through a rename. */
static char *
dup_essence (const MrObject *object)
{
  g_autoptr (MrObject) nameless = NULL;

  if (object->kind == MR_OBJECT_DATASTORE)
    return g_strdup_printf ("%.*s.%s", (int) strcspn (object->name, "."), object->name,
                            mr_datastore_get_resource ((const MrDatastore *) object));
  if (object->kind == MR_OBJECT_MODULE)
    {
      GString *source = g_string_new (((const MrUserModule *) object)->source);
      g_autofree char *quoted = g_strdup_printf ("\"%s\"", object->name);

      g_string_replace (source, quoted, "", 1);
      return g_string_free (source, FALSE);
    }
  nameless = mr_object_copy (object);
  mr_set_string (&nameless->name, "");
  return mr_object_to_xml (nameless);
}

/* Returns: (nullable): the object among @gone, by name, that @mapping says it once was. */
static const char *
find_former_name (const MrObject *mapping, GHashTable *gone)
{
  const char *list =
      mapping->kind == MR_OBJECT_MAPPING ? mr_object_get (mapping, "formerly") : NULL;
  g_auto (GStrv) names = mr_name_list_parse (list != NULL ? list : "");

  for (guint i = g_strv_length (names); i-- > 0;)
    if (g_hash_table_contains (gone, names[i]))
      return g_hash_table_lookup (gone, names[i]);
  return NULL;
}

static void
rename_kind (MrEdit *edit, MrObjectKind kind, const MrProject *after, GHashTable *former)
{
  g_autoptr (MrProject) before = mr_project_copy (mr_edit_get_draft (edit));
  g_autoptr (GHashTable) gone = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GHashTable) by_essence = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (guint i = 0; i < mr_project_list (before, kind)->len; i++)
    {
      MrObject *object = mr_project_list (before, kind)->pdata[i];

      if (mr_project_get (after, kind, object->name) != NULL)
        continue;
      g_hash_table_add (gone, object->name);
      g_hash_table_insert (by_essence, dup_essence (object), object->name);
    }
  for (guint i = 0; g_hash_table_size (gone) > 0 && i < mr_project_list (after, kind)->len; i++)
    {
      MrObject *object = mr_project_list (after, kind)->pdata[i];
      g_autofree char *essence = NULL;
      const char *name;

      if (mr_project_get (before, kind, object->name) != NULL)
        continue;
      essence = dup_essence (object);
      name = find_former_name (object, gone);
      if (name == NULL)
        name = g_hash_table_lookup (by_essence, essence);
      if (name != NULL && g_hash_table_remove (gone, name)
          && mr_edit_rename_object (edit, kind, name, object->name, NULL))
        g_hash_table_insert (former, object, g_strdup (name));
    }
}

MrProject *
mr_project_dup_renamed (const MrProject *before, const MrProject *after, GHashTable *former)
{
  g_autoptr (MrEdit) edit = mr_edit_new (before, "");

  /* The kinds are listed so that most name only earlier ones, whose renames they then have. */
  for (guint kind = 0; kind < MR_N_OBJECT_KINDS; kind++)
    rename_kind (edit, kind, after, former);
  return mr_project_copy (mr_edit_get_draft (edit));
}

/* Two contexts or variables are often alike by chance, and so are the tables of one document. */
static gboolean
is_surely (const MrObject *was, const MrObject *is)
{
  if (is->kind == MR_OBJECT_DATASTORE)
    return g_strcmp0 (mr_object_get (was, "path"), mr_object_get (is, "path")) == 0;
  return is->kind != MR_OBJECT_CONTEXT && is->kind != MR_OBJECT_VARIABLE;
}

static void
take_draft (MrProject **project, MrEdit *edit)
{
  MrProject *draft = mr_project_copy (mr_edit_get_draft (edit));

  mr_project_unref (*project);
  *project = draft;
}

static void
carry_rename (MrProject **base, MrProject **follower, const MrObject *object, const char *former)
{
  const MrObject *was = mr_project_get (*base, object->kind, former);
  g_autoptr (MrEdit) in_base = mr_edit_new (*base, "");
  g_autoptr (MrEdit) in_follower = mr_edit_new (*follower, "");

  if (was != NULL && is_surely (was, object)
      && mr_project_get (*follower, object->kind, former) != NULL
      && mr_edit_rename_object (in_base, object->kind, former, object->name, NULL)
      && mr_edit_rename_object (in_follower, object->kind, former, object->name, NULL))
    {
      take_draft (base, in_base);
      take_draft (follower, in_follower);
    }
  /* The follower has removed the mapping. Without its former name, the base makes that a conflict.
   */
  else if (was != NULL && object->kind == MR_OBJECT_MAPPING
           && mr_object_get (object, "formerly") != NULL
           && mr_project_get (*follower, object->kind, former) == NULL
           && mr_project_get (*follower, object->kind, object->name) == NULL
           && mr_edit_rename_object (in_base, object->kind, former, object->name, NULL))
    {
      MrObject *renamed = mr_edit_change (in_base, object->kind, object->name, NULL);

      mr_properties_set (renamed->properties, "formerly", NULL);
      take_draft (base, in_base);
    }
}

void
mr_projects_carry_renames (MrProject **base, const MrProject *renamer, MrProject **follower)
{
  g_autoptr (GHashTable) former = g_hash_table_new_full (NULL, NULL, NULL, g_free);

  mr_project_unref (mr_project_dup_renamed (*base, renamer, former));
  for (guint kind = 0; kind < MR_N_OBJECT_KINDS; kind++)
    for (guint i = 0; i < mr_project_list (renamer, kind)->len; i++)
      {
        const MrObject *object = mr_project_list (renamer, kind)->pdata[i];

        if (g_hash_table_contains (former, object))
          carry_rename (base, follower, object, g_hash_table_lookup (former, object));
      }
}
