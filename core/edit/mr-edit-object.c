/* Renaming and removing objects. */
#include "edit/mr-edit-private.h"
#include "edit/mr-edit-rule.h"
#include "edit/mr-edit-workflow.h"

/* An object in the project where it has its old name. */
typedef struct
{
  const MrProject *project;
  const MrObject *object;
  const char *new_name;
} Subject;

/* An MrReferenceFunc. A connection is also named by the names of its datastores. */
static char *
match_subject (MrObjectKind kind, const char *name, gconstpointer data)
{
  const Subject *subject = data;
  g_autofree char *head = NULL;

  if (kind == MR_OBJECT_DATASTORE && subject->object->kind == MR_OBJECT_CONNECTION)
    name = head = g_strndup (name, strcspn (name, "."));
  else if (kind != subject->object->kind)
    return NULL;
  return mr_name_equal (name, subject->object->name)
                 && mr_project_find (subject->project, subject->object->kind, name, NULL)
                        == subject->object
             ? g_strdup (subject->new_name)
             : NULL;
}

static char *
rename_subject (MrObjectKind kind, const char *name, gconstpointer data)
{
  g_autofree char *head = match_subject (kind, name, data);

  if (head != NULL && kind != ((const Subject *) data)->object->kind)
    return g_strconcat (head, name + strcspn (name, "."), NULL);
  return g_steal_pointer (&head);
}

static gboolean
refers (const MrObject *user, const Subject *subject)
{
  if (subject->object->kind == MR_OBJECT_VARIABLE)
    return mr_object_rewrite_variable ((MrObject *) user, subject->object->name, NULL);
  return mr_object_visit_references (user, match_subject, subject, FALSE);
}

static void
follow_name (MrEdit *self, const Subject *subject)
{
  for (guint kind = 0; kind < MR_N_OBJECT_KINDS; kind++)
    for (guint i = 0; i < mr_project_list (subject->project, kind)->len; i++)
      {
        const MrObject *user = mr_project_list (subject->project, kind)->pdata[i];

        if (!refers (user, subject))
          continue;
        if (subject->object->kind == MR_OBJECT_VARIABLE)
          mr_object_rewrite_variable (mr_edit_own (self, user), subject->object->name,
                                      subject->new_name);
        else
          mr_object_visit_references (mr_edit_own (self, user), rename_subject, subject, TRUE);
      }
}

/* Returns: (transfer none): the object under its new name. */
static MrObject *
move_object (MrEdit *self, const MrObject *object, const char *new_name)
{
  MrObject *moved =
      mr_object_copy (mr_project_get (mr_edit_get_draft (self), object->kind, object->name));

  mr_set_string (&moved->name, new_name);
  mr_edit_drop (self, object);
  mr_edit_store (self, moved);
  return moved;
}

/* Moves the datastores of a connection to its new name, or drops them if there is none. */
static void
carry_datastores (MrEdit *self, const Subject *subject, gboolean keep)
{
  const GPtrArray *datastores = mr_project_list (subject->project, MR_OBJECT_DATASTORE);

  for (guint i = 0; i < datastores->len; i++)
    {
      g_autofree char *name =
          rename_subject (MR_OBJECT_DATASTORE, mr_object_get_name (datastores->pdata[i]), subject);

      if (name != NULL && keep)
        move_object (self, datastores->pdata[i], name);
      else if (name != NULL)
        mr_edit_drop (self, datastores->pdata[i]);
    }
}

static void
add_former_name (MrObject *mapping, const char *former)
{
  const char *list = mr_object_get (mapping, "formerly");
  g_auto (GStrv) names = mr_name_list_parse (list != NULL ? list : "");
  g_autoptr (GPtrArray) kept = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  g_autofree char *formatted = NULL;

  for (char **name = names; *name != NULL; name++)
    if (!g_str_equal (*name, mapping->name) && !g_str_equal (*name, former))
      g_ptr_array_add (kept, *name);
  g_ptr_array_add (kept, (gpointer) former);
  formatted = mr_name_list_format ((const char *const *) kept->pdata);
  mr_properties_set (mapping->properties, "formerly", formatted);
}

static char *
dup_datastore_name (const MrProject *project, const MrDatastore *datastore, const char *typed,
                    GError **error)
{
  g_autofree char *connection = mr_datastore_dup_connection (datastore);
  g_autofree char *head = g_strndup (typed, strcspn (typed, "."));
  gboolean dotted = typed[strlen (head)] == '.';

  if (dotted && mr_name_equal (head, connection))
    typed += strlen (head) + 1;
  else if (dotted && mr_project_find (project, MR_OBJECT_CONNECTION, head, NULL) != NULL)
    return mr_fail_null (
        error, MR_ERROR_INVALID,
        _ ("Datastore “%s” cannot move to connection “%s”. Give it a name within “%s”."),
        datastore->object.name, head, connection);
  return g_strconcat (connection, ".", typed, NULL);
}

static gboolean
finish_rename (MrEdit *self, const Subject *subject, MrObject *moved, GError **error)
{
  const char *resource;

  switch (moved->kind)
    {
    case MR_OBJECT_CONNECTION:
      carry_datastores (self, subject, TRUE);
      return TRUE;
    case MR_OBJECT_DATASTORE:
      resource = mr_datastore_get_resource ((const MrDatastore *) subject->object);
      mr_properties_set (moved->properties, "resource",
                         g_str_equal (resource, mr_datastore_get_short_name ((MrDatastore *) moved))
                             ? NULL
                             : resource);
      return TRUE;
    case MR_OBJECT_MAPPING:
      add_former_name (moved, subject->object->name);
      return TRUE;
    case MR_OBJECT_MODULE:
      return mr_edit_set_module (self, moved->name, ((MrUserModule *) moved)->source, error);
    default:
      return TRUE;
    }
}

gboolean
mr_edit_rename_object (MrEdit *self, MrObjectKind kind, const char *name, const char *new_name,
                       GError **error)
{
  g_autoptr (MrProject) before = mr_edit_snapshot (self);
  const MrObject *object = mr_project_find (before, kind, name, error);
  g_autofree char *full = NULL;
  Subject subject = { before, object };

  if (object == NULL)
    return FALSE;
  if (kind == MR_OBJECT_CONTEXT
      && (mr_names (name, MR_DEFAULT_CONTEXT) || mr_names (new_name, MR_DEFAULT_CONTEXT)))
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("Context “%s” is the one that the others fall back on, and keeps its name."),
                    MR_DEFAULT_CONTEXT);
  full = kind == MR_OBJECT_DATASTORE
             ? dup_datastore_name (before, (const MrDatastore *) object, new_name, error)
             : g_strdup (new_name);
  if (full == NULL || !mr_edit_check_free (self, kind, full, object, error))
    return FALSE;
  if (g_str_equal (full, object->name))
    return TRUE;

  subject.new_name = full;
  mr_edit_follow_into_rules (self, before, object, NULL, full);
  follow_name (self, &subject);
  return finish_rename (self, &subject, move_object (self, object, full), error);
}

gboolean
mr_edit_rename (MrEdit *self, const char *path, const char *new_name, GError **error)
{
  g_autoptr (MrProject) before = mr_edit_snapshot (self);
  MrPath place;

  if (!mr_path_resolve (before, path, &place, error))
    return FALSE;
  if (place.step != NULL)
    return mr_edit_rename_step (self, place.object->name, place.step->name, new_name, error);
  if (place.column != NULL)
    return mr_edit_rename_column (self, place.object->name, place.column->name, new_name, error);
  if (place.component == NULL)
    return mr_edit_rename_object (self, place.object->kind, place.object->name, new_name, error);
  if (place.item < 0)
    return mr_edit_rename_component (self, place.object->name, place.component->name, new_name,
                                     error);
  return mr_edit_rename_item (self, place.object->name, place.component->name, (guint) place.item,
                              new_name, error);
}

GPtrArray *
mr_project_list_users (const MrProject *project, gconstpointer object)
{
  Subject subject = { project, object, "" };
  GPtrArray *users = g_ptr_array_new ();

  /* The default context exists without an object, and a foreign key only proposes joins. */
  if (subject.object->kind == MR_OBJECT_CONTEXT
      && g_str_equal (subject.object->name, MR_DEFAULT_CONTEXT))
    return users;
  for (guint kind = 0; kind < MR_N_OBJECT_KINDS; kind++)
    for (guint i = 0; kind != MR_OBJECT_DATASTORE && i < mr_project_list (project, kind)->len; i++)
      {
        gpointer user = mr_project_list (project, kind)->pdata[i];

        if (user != object && refers (user, &subject))
          g_ptr_array_add (users, user);
      }
  mr_project_add_rule_users (project, object, NULL, users);
  return users;
}

static gboolean
check_unused (const char *name, const GPtrArray *users, MrNameFunc get_name, GError **error)
{
  const guint most = 8;
  g_autoptr (GString) list = g_string_new (NULL);

  for (guint i = 0; i < MIN (users->len, most); i++)
    g_string_append_printf (list, _ ("%s“%s”"), i > 0 ? ", " : "", get_name (users->pdata[i]));
  if (users->len > most)
    g_string_append_printf (list, _ (" and %u more"), users->len - most);
  return users->len == 0
         || mr_fail (error, MR_ERROR_REFUSED,
                     _ ("“%s” cannot be removed: it is used by %s. Change or remove those first."),
                     name, list->str);
}

gboolean
mr_edit_remove_object (MrEdit *self, MrObjectKind kind, const char *name, gboolean force,
                       GError **error)
{
  g_autoptr (MrProject) before = mr_edit_snapshot (self);
  const MrObject *object = mr_project_find (before, kind, name, error);
  g_autoptr (GPtrArray) users = object != NULL ? mr_project_list_users (before, object) : NULL;
  Subject subject = { before, object, "" };

  if (object == NULL || (!force && !check_unused (object->name, users, mr_object_get_name, error)))
    return FALSE;
  for (guint i = 0; kind == MR_OBJECT_CONTEXT && i < users->len; i++)
    g_hash_table_remove (mr_object_get_by_context (mr_edit_own (self, users->pdata[i])),
                         object->name);
  if (kind == MR_OBJECT_CONNECTION)
    carry_datastores (self, &subject, FALSE);
  mr_edit_drop (self, object);
  return TRUE;
}

static gboolean
remove_component (MrEdit *self, const MrPath *place, gboolean force, GError **error)
{
  const MrMapping *mapping = (const MrMapping *) place->object;
  g_autoptr (GPtrArray) users = g_ptr_array_new ();

  for (guint i = 0; !force && i < mapping->components->len; i++)
    {
      MrComponent *user = mapping->components->pdata[i];

      for (guint port = 0; port < user->inputs->len; port++)
        if (mr_mapping_find (mapping, user->inputs->pdata[port]) == place->component
            && !g_ptr_array_find (users, user, NULL))
          g_ptr_array_add (users, user);
    }
  return check_unused (place->component->name, users, mr_component_get_name, error)
         && mr_edit_remove_component (self, place->object->name, place->component->name, error);
}

static gboolean
remove_column (MrEdit *self, const MrProject *before, const MrPath *place, gboolean force,
               GError **error)
{
  const char *name = place->column->name;
  g_autoptr (GPtrArray) users = g_ptr_array_new ();
  g_autoptr (MrEdit) trial = mr_edit_new (before, NULL);
  g_autofree char *other = mr_name_make_unique (((const MrDatastore *) place->object)->columns,
                                                mr_column_get_name, name);
  g_autofree char *key = mr_name_list_replace (mr_object_get (place->object, "key"), name, other);
  g_autoptr (GArray) changes = NULL;
  MrDatastore *own;

  /* The users of a column are the mappings that renaming it would change. */
  if (!mr_edit_rename_column (trial, place->object->name, name, other, error))
    return FALSE;
  changes = mr_project_diff (before, mr_edit_get_draft (trial));
  for (guint i = 0; !force && i < changes->len; i++)
    if (g_array_index (changes, MrChange, i).before->kind == MR_OBJECT_MAPPING)
      g_ptr_array_add (users, g_array_index (changes, MrChange, i).before);
  if (!force)
    mr_project_add_rule_users (before, place->object, name, users);
  if (!check_unused (name, users, mr_object_get_name, error))
    return FALSE;

  own = mr_edit_own (self, place->object);
  if (mr_names (mr_object_get (own, "flag"), name))
    mr_properties_set (own->object.properties, "flag", NULL);
  g_ptr_array_remove (own->columns, mr_datastore_find_column (own, name));
  return (key == NULL
          || mr_edit_set_property (self, MR_OBJECT_DATASTORE, own->object.name, "key", NULL, error))
         && (!mr_names (mr_object_get (own, "stamp"), name)
             || mr_edit_set_property (self, MR_OBJECT_DATASTORE, own->object.name, "stamp", NULL,
                                      error));
}

gboolean
mr_edit_remove (MrEdit *self, const char *path, gboolean force, GError **error)
{
  g_autoptr (MrProject) before = mr_edit_snapshot (self);
  MrPath place;

  if (!mr_path_resolve (before, path, &place, error))
    return FALSE;
  if (place.step != NULL)
    return mr_edit_remove_step (self, place.object->name, place.step->name, error);
  if (place.column != NULL)
    return remove_column (self, before, &place, force, error);
  if (place.component == NULL)
    return mr_edit_remove_object (self, place.object->kind, place.object->name, force, error);
  if (place.item < 0)
    return remove_component (self, &place, force, error);
  return mr_edit_remove_item (self, place.object->name, place.component->name, (guint) place.item,
                              error);
}
