#include "km/mr-module-private.h"

#include "base/mr-names.h"
#include "data/mr-modules.h"

#define INCLUDE "<?include "
#define BUILT_IN_FOLDER "/millrace/modules/"
#define MAX_CACHED 64
#define PINNED "built-in:"

const char *const mr_module_kind_names[] = { "capture", "load", "check", "integrate", NULL };

/* Parsed modules by their XML, so that planning many mappings parses each module once. */
static GMutex cache_lock;
static GHashTable *built_in_cache, *user_cache;
/* Built-in modules by their path, which spares putting their XML together. */
G_LOCK_DEFINE_STATIC (by_path);
static GHashTable *by_path;

/* While one thread makes the first call, GLib 2.74 gives the others NULL. */
static GResource *
get_resource (void)
{
  static GResource *resource;

  if (g_once_init_enter (&resource))
    g_once_init_leave (&resource, mr_modules_get_resource ());
  return resource;
}

MrModule *
mr_module_new (const char *source)
{
  MrModule *self = g_atomic_rc_box_new0 (MrModule);

  self->source = g_strdup (source);
  self->description = g_strdup ("");
  self->code = g_new0 (MrModuleCode, 1);
  self->code->program = mr_program_new ();
  self->code->steps = g_array_new (FALSE, FALSE, sizeof (MrStepCode));
  self->code->options = g_array_sized_new (TRUE, TRUE, sizeof (MrPropertySpec), 1);
  self->code->picks = g_array_new (FALSE, FALSE, sizeof (MrOptionPick));
  self->code->columns = g_array_sized_new (TRUE, TRUE, sizeof (MrModuleColumn), 1);
  self->code->work = g_array_sized_new (TRUE, TRUE, sizeof (MrModuleWork), 1);
  self->code->strings = g_ptr_array_new_with_free_func ((GDestroyNotify) g_strfreev);
  return self;
}

static void
clear_module (gpointer data)
{
  MrModule *self = data;

  mr_program_free (self->code->program);
  g_array_unref (self->code->steps);
  g_array_unref (self->code->options);
  g_array_unref (self->code->picks);
  g_array_unref (self->code->columns);
  g_array_unref (self->code->work);
  g_ptr_array_unref (self->code->strings);
  g_free (self->code);
  g_free (self->name);
  g_free (self->path);
  g_free (self->description);
  g_strfreev (self->technologies);
  g_strfreev (self->strategies);
  g_free (self->source);
}

MrModule *
mr_module_ref (MrModule *self)
{
  return g_atomic_rc_box_acquire (self);
}

void
mr_module_unref (MrModule *self)
{
  g_atomic_rc_box_release_full (self, clear_module);
}

gboolean
mr_module_fail (const MrModule *self, const char *step, MrFault *fault, GError **error)
{
  g_autofree char *message = g_steal_pointer (&fault->message);

  if (fault->line == 0)
    return mr_fail (error, fault->code, "%s", message);
  if (self->name == NULL)
    mr_fail (error, fault->code, _ ("Line %u of the module: %s"), fault->line, message);
  else if (step == NULL)
    mr_fail (error, fault->code, _ ("Module “%s”, line %u: %s"), self->name, fault->line, message);
  else
    mr_fail (error, fault->code, _ ("Module “%s”, step “%s”, line %u: %s"), self->name, step,
             fault->line, message);
  mr_error_set_place (error, (MrTextPlace){ .line = fault->line });
  return FALSE;
}

/* @path is that of a built-in module, or NULL. */
static MrModule *
parse_once (const char *source, const char *path, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&cache_lock);
  GHashTable **cache = path != NULL ? &built_in_cache : &user_cache;
  MrModule *module;

  if (*cache == NULL)
    *cache =
        g_hash_table_new_full (g_str_hash, g_str_equal, NULL, (GDestroyNotify) mr_module_unref);

  module = g_hash_table_lookup (*cache, source);
  if (module == NULL)
    {
      module = mr_module_parse (source, error);
      if (module == NULL)
        return NULL;
      module->built_in = path != NULL;
      module->path = g_strdup (path != NULL ? path : module->name);
      if (g_hash_table_size (*cache) == MAX_CACHED)
        g_hash_table_remove_all (*cache);
      g_hash_table_insert (*cache, module->source, module);
    }
  return mr_module_ref (module);
}

/* Returns: (transfer full) (nullable): a built-in file. One that others share goes in place of the
 * line <?include FILE?>, so that whoever copies or pins a module has all of it. */
static char *
dup_resource (const char *name, const char *extension)
{
  g_autofree char *file = g_strconcat (BUILT_IN_FOLDER, name, extension, NULL);
  /* A resource ends in a NUL beyond its size. */
  g_autoptr (GBytes) bytes =
      g_resource_lookup_data (get_resource (), file, G_RESOURCE_LOOKUP_FLAGS_NONE, NULL);
  const char *text = bytes != NULL ? g_bytes_get_data (bytes, NULL) : NULL;
  const char *start = text != NULL ? strstr (text, INCLUDE) : NULL;
  GString *whole;

  if (text == NULL)
    return NULL;
  for (whole = g_string_new (NULL); start != NULL; start = strstr (text, INCLUDE))
    {
      g_autofree char *other =
          g_strndup (start + strlen (INCLUDE), strcspn (start + strlen (INCLUDE), "?"));
      g_autofree char *shared = dup_resource (other, "");

      g_string_append (g_string_append_len (whole, text, start - text), shared);
      text = strchr (start, '\n') + 1;
    }
  return g_string_free (g_string_append (whole, text), FALSE);
}

static MrModule *
dup_shipped (const char *path)
{
  g_autofree char *xml = NULL;
  MrModule *module;

  G_LOCK (by_path);
  if (by_path == NULL)
    by_path = g_hash_table_new (g_str_hash, g_str_equal);
  module = g_hash_table_lookup (by_path, path);
  if (module == NULL && (xml = dup_resource (path, ".xml")) != NULL
      && (module = parse_once (xml, path, NULL)) != NULL)
    g_hash_table_insert (by_path, g_strdup (path), module);
  G_UNLOCK (by_path);
  return module != NULL ? mr_module_ref (module) : NULL;
}

static MrModule *
dup_built_in (const MrProject *project, const char *path)
{
  g_autofree char *name = g_strconcat (PINNED, path, NULL);
  const MrUserModule *pinned =
      project != NULL ? mr_project_get (project, MR_OBJECT_MODULE, name) : NULL;

  return pinned != NULL ? parse_once (pinned->source, path, NULL) : dup_shipped (path);
}

static int
compare_names (gconstpointer a, gconstpointer b)
{
  return strcmp (*(const char *const *) a, *(const char *const *) b);
}

/* Returns: (transfer full): the paths of the built-in modules in @folder, "" or ending in a slash,
 * and below it, in order. */
static GPtrArray *
list_paths (const char *folder)
{
  g_autofree char *place = g_strconcat (BUILT_IN_FOLDER, folder, NULL);
  g_auto (GStrv) files =
      g_resource_enumerate_children (get_resource (), place, G_RESOURCE_LOOKUP_FLAGS_NONE, NULL);
  GPtrArray *paths = g_ptr_array_new_with_free_func (g_free);

  for (guint i = 0; files != NULL && files[i] != NULL; i++)
    {
      g_autofree char *path = g_strconcat (folder, files[i], NULL);

      if (g_str_has_suffix (path, "/"))
        g_ptr_array_extend_and_steal (paths, list_paths (path));
      else if (g_str_has_suffix (path, ".xml"))
        g_ptr_array_add (paths, g_strndup (path, strlen (path) - strlen (".xml")));
    }
  g_ptr_array_sort (paths, compare_names);
  return paths;
}

static const char *
name_in (const char *path)
{
  return strchr (path, '/') != NULL ? strrchr (path, '/') + 1 : path;
}

static MrModule *
dup_any_variant (const MrProject *project, const char *name)
{
  g_autoptr (GPtrArray) paths = list_paths ("");

  for (guint i = 0; i < paths->len; i++)
    if (g_str_equal (name_in (paths->pdata[i]), name))
      return dup_built_in (project, paths->pdata[i]);
  return NULL;
}

/* Returns: (transfer full): the name of every module, in order. */
static GPtrArray *
list_names (const MrProject *project)
{
  const GPtrArray *own = mr_project_list (project, MR_OBJECT_MODULE);
  g_autoptr (GPtrArray) paths = list_paths ("");
  GPtrArray *names = g_ptr_array_new_with_free_func (g_free);

  for (guint i = 0; i < own->len; i++)
    if (!g_str_has_prefix (mr_object_get_name (own->pdata[i]), PINNED))
      g_ptr_array_add (names, g_strdup (mr_object_get_name (own->pdata[i])));
  for (guint i = 0; i < paths->len; i++)
    if (!g_ptr_array_find_with_equal_func (names, name_in (paths->pdata[i]), g_str_equal, NULL))
      g_ptr_array_add (names, g_strdup (name_in (paths->pdata[i])));
  g_ptr_array_sort (names, compare_names);
  return names;
}

static MrModule *
find_as_typed (const MrProject *project, const char *name, GError **error)
{
  g_autoptr (GPtrArray) names = list_names (project);
  g_autofree char *suggestion = NULL;
  int index = mr_name_find (names, NULL, name);

  if (index >= 0 && !g_str_equal (names->pdata[index], name))
    return mr_module_find (project, names->pdata[index], error);

  suggestion = mr_name_suggest (names, NULL, name);
  return mr_fail_null (error, MR_ERROR_NOT_FOUND, _ ("There is no module “%s”.%s"), name,
                       suggestion);
}

MrModule *
mr_module_find (const MrProject *project, const char *name, GError **error)
{
  const MrUserModule *own = mr_project_get (project, MR_OBJECT_MODULE, name);
  g_autofree char *quoted = NULL;
  g_autoptr (GError) failure = NULL;
  MrModule *module;

  if (own == NULL)
    {
      if ((module = dup_built_in (project, name)) != NULL
          || (module = dup_any_variant (project, name)) != NULL)
        return module;
      return find_as_typed (project, name, error);
    }

  module = parse_once (own->source, NULL, &failure);
  if (module != NULL)
    return module;

  /* XML that is not well formed does not even give its module's name. */
  quoted = g_strdup_printf (_ ("“%s”"), name);
  if (strstr (failure->message, quoted) == NULL)
    g_prefix_error (&failure, _ ("Cannot read the module “%s”. "), name);
  g_propagate_error (error, g_steal_pointer (&failure));
  return NULL;
}

MrModule *
mr_module_dup_variant (const MrProject *project, const MrModule *self, const char *technology)
{
  g_autofree char *path = g_strconcat (technology, "/", self->name, NULL);
  g_autoptr (MrModule) variant = NULL;

  if (self->built_in || !mr_module_suits (self, technology))
    variant = dup_built_in (project, path);
  if (variant == NULL && !mr_module_suits (self, technology))
    variant = dup_built_in (project, self->name);
  if (variant != NULL && variant->kind == self->kind && mr_module_suits (variant, technology))
    return g_steal_pointer (&variant);
  return mr_module_ref ((MrModule *) self);
}

gboolean
mr_module_pin (MrProject *project, const char *path, const char *source, GError **error)
{
  g_autofree char *name = g_strconcat (PINNED, path, NULL);
  g_autofree char *own = dup_resource (path, ".xml");
  g_autoptr (MrModule) parsed = NULL;
  MrUserModule *module;

  if (g_strcmp0 (own, source) == 0)
    return TRUE;
  if ((parsed = parse_once (source, path, error)) == NULL)
    return FALSE;
  module = mr_object_new (MR_OBJECT_MODULE, name);
  mr_set_string (&module->source, source);
  mr_project_put (project, module);
  return TRUE;
}

GPtrArray *
mr_module_list_built_in (void)
{
  g_autoptr (GPtrArray) paths = list_paths ("");
  GPtrArray *modules = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_module_unref);

  for (guint i = 0; i < paths->len; i++)
    {
      MrModule *module = dup_built_in (NULL, paths->pdata[i]);

      if (module != NULL)
        g_ptr_array_add (modules, module);
    }
  return modules;
}

GPtrArray *
mr_module_list (const MrProject *project)
{
  g_autoptr (GPtrArray) names = list_names (project);
  GPtrArray *modules = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_module_unref);

  for (guint i = 0; i < names->len; i++)
    {
      MrModule *module = mr_module_find (project, names->pdata[i], NULL);

      if (module != NULL)
        g_ptr_array_add (modules, module);
    }
  return modules;
}

const char *
mr_module_kind_get_name (MrModuleKind kind)
{
  return mr_module_kind_names[kind];
}

gboolean
mr_module_suits (const MrModule *self, const char *technology)
{
  return self->technologies[0] == NULL
         || g_strv_contains ((const char *const *) self->technologies, technology);
}

gboolean
mr_module_mirrors (const MrModule *self)
{
  return self->updates && self->deletes && !self->keeps_versions;
}

gboolean
mr_module_may_use (const MrModule *self, const char *name)
{
  return !self->built_in || strstr (self->source, name) != NULL;
}

gboolean
mr_module_serves (const MrModule *self, MrStrategy strategy)
{
  if (self->strategies[0] == NULL)
    return strategy == MR_STRATEGY_BATCH;
  return g_strv_contains ((const char *const *) self->strategies, mr_strategy_get_name (strategy));
}

MrOptionPick
mr_module_get_pick (const MrModule *self, guint option)
{
  return g_array_index (self->code->picks, MrOptionPick, option);
}
