#include "run/inspect/mr-export-check.h"

#include "base/mr-names.h"
#include "edit/mr-edit.h"
#include "edit/mr-reference.h"
#include "km/mr-module.h"
#include "store/mr-xml.h"

typedef struct
{
  const MrProject *project; /* (nullable) */
  GHashTable *modules;      /* the names that are known to exist */
  GArray *found;
  const MrObject *user;
  const char *part;
} Search;

static void
dangling_clear (gpointer data)
{
  g_free (((MrDangling *) data)->name);
}

static GArray *
dangling_list_new (void)
{
  GArray *list = g_array_new (FALSE, FALSE, sizeof (MrDangling));

  g_array_set_clear_func (list, dangling_clear);
  return list;
}

static void
note (Search *self, MrObjectKind kind, const char *noun, const char *name)
{
  MrDangling dangling = { self->user, self->part, kind, noun, g_strdup (name) };

  g_array_append_val (self->found, dangling);
}

static gboolean
has_module (Search *self, const char *name)
{
  g_autoptr (GError) failure = NULL;
  g_autoptr (MrModule) module = NULL;

  if (g_hash_table_contains (self->modules, name))
    return TRUE;
  module = mr_module_find (self->project, name, &failure);
  if (module == NULL && g_error_matches (failure, MR_ERROR, MR_ERROR_NOT_FOUND))
    return FALSE;
  return g_hash_table_add (self->modules, (char *) name);
}

static void
seek (Search *self, MrObjectKind kind, const char *name)
{
  if (mr_project_find (self->project, kind, name, NULL) == NULL
      && (kind != MR_OBJECT_MODULE || !has_module (self, name)))
    note (self, kind, mr_object_kind_get_name (kind), name);
}

static void
seek_connection (Search *self, const char *datastore)
{
  g_autofree char *connection = g_strndup (datastore, strcspn (datastore, "."));

  seek (self, MR_OBJECT_CONNECTION, connection);
}

static void
seek_properties (Search *self, const MrProperties *properties, gboolean makes_datastore)
{
  for (const MrPropertySpec *spec = mr_properties_get_specs (properties);
       self->project != NULL && spec->name != NULL; spec++)
    {
      MrObjectKind kind = mr_property_spec_get_object_kind (spec);
      const char *name =
          kind != MR_N_OBJECT_KINDS ? mr_properties_get (properties, spec->name) : NULL;

      if (name != NULL && kind == MR_OBJECT_DATASTORE && makes_datastore)
        seek_connection (self, name);
      else if (name != NULL)
        seek (self, kind, name);
    }
}

static void
seek_component (Search *self, const char *name)
{
  if (name != NULL && *name != '\0'
      && mr_mapping_find ((const MrMapping *) self->user, name) == NULL)
    note (self, MR_N_OBJECT_KINDS, N_ ("component"), name);
}

static void
search_component (Search *self, const MrComponent *component)
{
  self->part = component->name;
  seek_properties (self, component->properties, component->kind == MR_COMPONENT_TARGET);
  for (guint port = 0; port < component->inputs->len; port++)
    seek_component (self, component->inputs->pdata[port]);
  for (const MrPropertySpec *spec = mr_properties_get_specs (component->properties);
       spec->name != NULL; spec++)
    if (spec->kind == MR_PROPERTY_COMPONENT)
      seek_component (self, mr_component_get (component, spec->name));
}

static void
search_step (Search *self, const MrWorkflowStep *step)
{
  self->part = step->name;
  seek_properties (self, step->properties, FALSE);
  for (MrLink link = 0; link < MR_N_LINKS; link++)
    {
      g_auto (GStrv) names = mr_workflow_step_dup_links (step, link);

      for (char **name = names; *name != NULL; name++)
        if (!g_str_equal (*name, MR_ANY_STEP)
            && mr_workflow_find ((const MrWorkflow *) self->user, *name, NULL) == NULL)
          note (self, MR_N_OBJECT_KINDS, N_ ("step"), *name);
    }
}

static void
search_object (Search *self, gconstpointer object)
{
  const MrMapping *mapping = object;
  const MrWorkflow *workflow = object;

  self->user = object;
  self->part = NULL;
  seek_properties (self, self->user->properties, FALSE);
  if (self->user->kind == MR_OBJECT_DATASTORE && self->project != NULL)
    seek_connection (self, self->user->name);
  for (guint i = 0; self->user->kind == MR_OBJECT_MAPPING && i < mapping->components->len; i++)
    search_component (self, mapping->components->pdata[i]);
  for (guint i = 0; self->user->kind == MR_OBJECT_WORKFLOW && i < workflow->steps->len; i++)
    search_step (self, workflow->steps->pdata[i]);
}

GArray *
mr_project_list_dangling (const MrProject *project)
{
  g_autoptr (GHashTable) modules = g_hash_table_new (g_str_hash, g_str_equal);
  Search search = { project, modules, dangling_list_new () };

  for (guint kind = 0; kind < MR_N_OBJECT_KINDS; kind++)
    for (guint i = 0; i < mr_project_list (project, kind)->len; i++)
      search_object (&search, mr_project_list (project, kind)->pdata[i]);
  return search.found;
}

GArray *
mr_object_list_dangling (gconstpointer object)
{
  Search search = { .found = dangling_list_new () };

  search_object (&search, object);
  return search.found;
}

gboolean
mr_dangling_is_among (const MrDangling *self, const GArray *list)
{
  for (guint i = 0; i < list->len; i++)
    {
      const MrDangling *other = &g_array_index (list, MrDangling, i);

      if (other->kind == self->kind && other->user->kind == self->user->kind
          && g_str_equal (other->user->name, self->user->name)
          && g_str_equal (other->name, self->name))
        return TRUE;
    }
  return FALSE;
}

char *
mr_dangling_describe (const MrDangling *self)
{
  return g_strdup_printf (
      _ ("“%s” names the %s “%s”, which does not exist. Restore that, or name another."),
      self->part != NULL ? self->part : self->user->name, _ (self->noun), self->name);
}

/* Objects do not remember their lines, so the file is looked for once something is wrong. */
static gboolean
fail_at (const MrObject *object, const char *part, const char *message, GHashTable *files,
         const char *origin, GError **error)
{
  GHashTableIter iter;
  gpointer file, contents;

  for (g_hash_table_iter_init (&iter, files); g_hash_table_iter_next (&iter, &file, &contents);)
    {
      g_autofree char *path = g_build_filename (origin, file, NULL);
      g_autoptr (MrXmlTree) tree = NULL;
      const MrElement *root;
      MrObjectKind kind;
      gboolean is_layout;

      if (!mr_export_classify (file, &kind, &is_layout) || is_layout || kind != object->kind)
        continue;
      tree = mr_xml_tree_parse (path, g_bytes_get_data (contents, NULL),
                                g_bytes_get_size (contents), NULL);
      root =
          tree != NULL ? mr_xml_tree_get_root (tree, mr_object_kind_get_name (kind), NULL) : NULL;
      if (root == NULL || g_strcmp0 (mr_element_get (root, "name"), object->name) != 0)
        continue;
      for (const MrElement *child = root->children; part != NULL && child != NULL;
           child = child->next)
        if (g_strcmp0 (mr_element_get (child, "name"), part) == 0)
          return mr_element_fail (child, error, "%s", message);
      return mr_element_fail (root, error, "%s", message);
    }
  return mr_fail (error, MR_ERROR_DAMAGED, "%s: %s", origin, message);
}

gboolean
mr_dangling_fail (const MrDangling *self, GHashTable *files, const char *origin, GError **error)
{
  g_autofree char *message = mr_dangling_describe (self);

  return fail_at (self->user, self->part, message, files, origin, error);
}

static gboolean
lacks_a_target (const MrProject *project, const MrMapping *mapping)
{
  for (guint i = 0; i < mapping->components->len; i++)
    {
      const MrComponent *component = mapping->components->pdata[i];
      const char *name =
          component->kind == MR_COMPONENT_TARGET ? mr_component_get (component, "datastore") : NULL;

      if (name != NULL && mr_project_find (project, MR_OBJECT_DATASTORE, name, NULL) == NULL)
        return TRUE;
    }
  return FALSE;
}

/* Generates the targets of mappings that were written by hand. Analysing every mapping would slow
 * each command on a large folder. */
static void
register_targets (MrProject *project)
{
  g_autoptr (MrProject) before = mr_project_copy (project);
  const GPtrArray *mappings = mr_project_list (project, MR_OBJECT_MAPPING);

  for (guint i = 0; i < mappings->len; i++)
    if (lacks_a_target (project, mappings->pdata[i]))
      mr_project_remove (before, MR_OBJECT_MAPPING, mr_object_get_name (mappings->pdata[i]));
  mr_project_follow_mappings (project, before);
}

MrProject *
mr_export_read_checked (GHashTable *files, const char *origin, const char *home, GError **error)
{
  g_autoptr (MrProject) project = mr_project_from_files (files, origin, home, error);
  g_autoptr (GError) cause = NULL;

  for (guint kind = 0; project != NULL && kind < MR_N_OBJECT_KINDS; kind++)
    for (guint i = 0; i < mr_project_list (project, kind)->len; i++)
      if (!mr_edit_check_object (mr_project_list (project, kind)->pdata[i], &cause))
        {
          fail_at (mr_project_list (project, kind)->pdata[i], NULL, cause->message, files, origin,
                   error);
          if (error != NULL)
            (*error)->code = cause->code;
          return NULL;
        }
  if (project != NULL)
    register_targets (project);
  return g_steal_pointer (&project);
}

MrProject *
mr_export_accept (GHashTable *files, const char *origin, const char *home, GError **error)
{
  g_autoptr (MrProject) project = mr_export_read_checked (files, origin, home, error);
  g_autoptr (GArray) dangling = project != NULL ? mr_project_list_dangling (project) : NULL;

  if (dangling == NULL || dangling->len == 0)
    return g_steal_pointer (&project);
  mr_dangling_fail (&g_array_index (dangling, MrDangling, 0), files, origin, error);
  return NULL;
}

MrProject *
mr_export_accept_folder (const char *folder, GError **error)
{
  g_autoptr (GHashTable) files = mr_export_read_files (folder, error);
  g_autofree char *home = mr_export_dup_home (folder);

  return files != NULL ? mr_export_accept (files, folder, home, error) : NULL;
}
