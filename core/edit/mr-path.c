/* What a typed path names. Names may hold dots, so every way to split the path is tried. */
#include "edit/mr-edit-private.h"

#include "model/mr-dependency.h"
#include <fnmatch.h>

#define ALL_KINDS ((1U << MR_N_OBJECT_KINDS) - 1)

static void
add_part (const MrObject *object, const char *rest, GArray *found)
{
  MrPath path = { .object = object, .item = -1 };
  const char *dot = strchr (rest, '.');

  if (object->kind == MR_OBJECT_DATASTORE)
    path.column = mr_datastore_find_column ((const MrDatastore *) object, rest);
  else if (object->kind == MR_OBJECT_WORKFLOW)
    path.step = mr_workflow_find ((const MrWorkflow *) object, rest, NULL);
  else
    path.component = mr_mapping_find ((const MrMapping *) object, rest);

  for (guint role = 0; path.component != NULL && dot != NULL && role < MR_N_ITEM_ROLES; role++)
    {
      guint index;

      if (path.item < 0
          && g_ptr_array_find (path.component->items,
                               mr_component_find_item (path.component, role, dot + 1), &index))
        path.item = (int) index;
    }
  if (path.column != NULL || path.step != NULL
      || (path.component != NULL && (dot == NULL || path.item >= 0)))
    g_array_append_val (found, path);
}

/* Returns: (nullable): the last object in which a part was sought, with the part's name. */
static const MrObject *
search (const MrProject *project, MrObjectKind kind, const char *text, GArray *found,
        const char **out_rest)
{
  MrPath whole = { .object = mr_project_find (project, kind, text, NULL), .item = -1 };
  const MrObject *holder = NULL;

  if (whole.object != NULL)
    {
      g_array_append_val (found, whole);
      return NULL;
    }
  if (kind != MR_OBJECT_DATASTORE && kind != MR_OBJECT_MAPPING && kind != MR_OBJECT_WORKFLOW)
    return NULL;

  for (const char *dot = strchr (text, '.'); dot != NULL; dot = strchr (dot + 1, '.'))
    {
      g_autofree char *head = g_strndup (text, (gsize) (dot - text));
      const MrObject *object = mr_project_find (project, kind, head, NULL);

      if (object == NULL)
        continue;
      add_part (object, dot + 1, found);
      holder = object;
      *out_rest = dot + 1;
    }
  return holder;
}

static gboolean
fail_part (const MrObject *holder, const char *rest, GError **error)
{
  const MrComponent *component;

  if (holder->kind == MR_OBJECT_DATASTORE)
    return mr_datastore_require ((const MrDatastore *) holder, rest, error) != NULL;
  if (holder->kind == MR_OBJECT_WORKFLOW)
    return mr_workflow_find ((const MrWorkflow *) holder, rest, error) != NULL;
  component = mr_mapping_require ((const MrMapping *) holder, rest, error);
  return component != NULL
         && mr_fail (error, MR_ERROR_NOT_FOUND,
                     _ ("Component “%s” of mapping “%s” has no column “%s”."), component->name,
                     holder->name, strchr (rest, '.') + 1);
}

static gboolean
fail_missing (const MrProject *project, guint kinds, const char *text, GError **error)
{
  g_autoptr (GPtrArray) objects = g_ptr_array_new ();
  g_autoptr (GPtrArray) members = mr_project_list_group (project, text);
  g_autofree char *suggestion = NULL;

  for (guint kind = 0; kind < MR_N_OBJECT_KINDS; kind++)
    {
      if (kinds == 1U << kind)
        return mr_project_find (project, kind, text, error) != NULL;
      g_ptr_array_extend (objects, (GPtrArray *) mr_project_list (project, kind), NULL, NULL);
    }
  if (members->len > 0)
    return mr_fail (error, MR_ERROR_NOT_FOUND,
                    _ ("“%s” is a load group. Name one of its mappings, such as “%s”, or for "
                       "“remove” all of them, as “group:%s”."),
                    text, mr_object_get_name (members->pdata[0]), text);
  suggestion = mr_name_suggest (objects, mr_object_get_name, text);
  return mr_fail (error, MR_ERROR_NOT_FOUND, _ ("Nothing is named “%s”. %s"), text,
                  *suggestion != '\0' ? g_strchug (suggestion)
                                      : _ ("“millrace list” shows what there is."));
}

gboolean
mr_path_resolve (const MrProject *project, const char *path, MrPath *out_path, GError **error)
{
  g_autoptr (GArray) found = g_array_new (FALSE, FALSE, sizeof (MrPath));
  const MrObject *holder = NULL;
  const char *rest = NULL;
  guint kinds = ALL_KINDS;

  for (guint kind = 0; kinds == ALL_KINDS && kind < MR_N_OBJECT_KINDS; kind++)
    {
      gsize length = strlen (mr_object_kind_get_name (kind));

      if (g_ascii_strncasecmp (path, mr_object_kind_get_name (kind), length) == 0
          && path[length] == ':')
        {
          kinds = 1U << kind;
          path += length + 1;
        }
    }

  for (guint kind = 0; kind < MR_N_OBJECT_KINDS; kind++)
    {
      const MrObject *object =
          (kinds & (1U << kind)) != 0 ? search (project, kind, path, found, &rest) : NULL;

      holder = object != NULL ? object : holder;
    }
  if (found->len == 0)
    return holder != NULL ? fail_part (holder, rest, error)
                          : fail_missing (project, kinds, path, error);

  *out_path = g_array_index (found, MrPath, 0);
  if (found->len == 1 || out_path->object->kind == g_array_index (found, MrPath, 1).object->kind)
    return TRUE;
  return mr_fail (error, MR_ERROR_INVALID,
                  _ ("“%s” names more than one thing. Write “%s:%s” or “%s:%s”."), path,
                  mr_object_kind_get_name (out_path->object->kind), path,
                  mr_object_kind_get_name (g_array_index (found, MrPath, 1).object->kind), path);
}

static gboolean
matches (const char *pattern, const char *name)
{
  return mr_name_equal (pattern, name) || fnmatch (pattern, name, FNM_CASEFOLD) == 0;
}

GPtrArray *
mr_project_match_datastores (const MrProject *project, const char *connection, const char *pattern)
{
  const GPtrArray *datastores = mr_project_list (project, MR_OBJECT_DATASTORE);
  GPtrArray *matching = g_ptr_array_new ();

  for (guint i = 0; i < datastores->len; i++)
    {
      MrDatastore *datastore = datastores->pdata[i];
      g_autofree char *home = mr_datastore_dup_connection (datastore);

      if (mr_name_equal (home, connection)
          && (pattern == NULL || matches (pattern, mr_datastore_get_short_name (datastore))
              || matches (pattern, mr_datastore_get_resource (datastore))))
        g_ptr_array_add (matching, datastore);
    }
  return matching;
}
