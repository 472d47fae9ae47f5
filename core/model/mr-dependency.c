#include "model/mr-dependency.h"

#include "base/mr-error.h"
#include "base/mr-names.h"
#include "model/mr-project-memo.h"
#include "model/mr-rules.h"
#include "model/mr-virtual.h"

gboolean
mr_mapping_is_two_way (const MrMapping *mapping)
{
  return g_strcmp0 (mr_object_get (mapping, "two-way"), "no") != 0;
}

static void
add_datastore (const MrProject *project, const char *name, GPtrArray *names)
{
  const MrObject *datastore;

  if (name == NULL || *name == '\0')
    return;

  datastore = mr_project_find (project, MR_OBJECT_DATASTORE, name, NULL);
  if (datastore != NULL)
    name = datastore->name;
  if (!g_ptr_array_find_with_equal_func (names, name, g_str_equal, NULL))
    g_ptr_array_add (names, g_strdup (name));
}

static void
add_reused (const MrProject *project, const char *name, GPtrArray *mappings)
{
  gconstpointer reused =
      name != NULL ? mr_project_find (project, MR_OBJECT_MAPPING, name, NULL) : NULL;

  if (reused != NULL && !g_ptr_array_find (mappings, reused, NULL))
    g_ptr_array_add (mappings, (gpointer) reused);
}

static void
add_looked_into (const MrProject *project, const char *target, GPtrArray *names)
{
  const MrDatastore *datastore =
      target != NULL ? mr_project_find (project, MR_OBJECT_DATASTORE, target, NULL) : NULL;
  g_autoptr (GPtrArray) sources =
      datastore != NULL ? mr_rules_list_sources (project, datastore) : NULL;

  for (guint i = 0; sources != NULL && i < sources->len; i++)
    add_datastore (project, sources->pdata[i], names);
}

static GPtrArray *
list_datastores (const MrProject *project, const MrMapping *mapping, MrComponentKind kind)
{
  GPtrArray *names = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GPtrArray) mappings = g_ptr_array_new ();

  g_ptr_array_add (mappings, (gpointer) mapping);
  for (guint m = 0; m < mappings->len; m++)
    {
      const GPtrArray *components = ((const MrMapping *) mappings->pdata[m])->components;

      for (guint i = 0; i < components->len; i++)
        {
          const MrComponent *component = components->pdata[i];

          if (component->kind == kind)
            add_datastore (project, mr_component_get (component, "datastore"), names);
          else if (component->kind == MR_COMPONENT_REUSE && kind == MR_COMPONENT_SOURCE)
            add_reused (project, mr_component_get (component, "mapping"), mappings);
          else if (component->kind == MR_COMPONENT_TARGET)
            add_looked_into (project, mr_component_get (component, "datastore"), names);
        }
    }
  return names;
}

GPtrArray *
mr_mapping_list_named_sources (const MrProject *project, const MrMapping *mapping)
{
  return list_datastores (project, mapping, MR_COMPONENT_SOURCE);
}

/* Returns: (transfer full): the names of all that @mapping reads, through virtual ones too. */
static GPtrArray *
list_reached (const MrProject *project, const MrMapping *mapping)
{
  GPtrArray *names = mr_mapping_list_named_sources (project, mapping);

  for (guint n = 0; n < names->len; n++)
    {
      const GPtrArray *virtual = mr_project_get_virtual (project, names->pdata[n]);

      for (guint m = 0; virtual != NULL && m < virtual->len; m++)
        {
          g_autoptr (GPtrArray) inner = mr_mapping_list_named_sources (project, virtual->pdata[m]);

          for (guint i = 0; i < inner->len; i++)
            add_datastore (project, inner->pdata[i], names);
        }
    }
  return names;
}

static GPtrArray *
keep_virtual (const MrProject *project, GPtrArray *names, gboolean virtual)
{
  for (guint i = names->len; i-- > 0;)
    if ((mr_project_get_virtual (project, names->pdata[i]) != NULL) != virtual)
      g_ptr_array_remove_index (names, i);
  return names;
}

GPtrArray *
mr_mapping_list_sources (const MrProject *project, const MrMapping *mapping)
{
  return keep_virtual (project, list_reached (project, mapping), FALSE);
}

GPtrArray *
mr_mapping_list_virtual_sources (const MrProject *project, const MrMapping *mapping)
{
  return keep_virtual (project, list_reached (project, mapping), TRUE);
}

GPtrArray *
mr_mapping_list_targets (const MrProject *project, const MrMapping *mapping)
{
  return list_datastores (project, mapping, MR_COMPONENT_TARGET);
}

typedef struct
{
  const MrMapping *mapping;
  GPtrArray *needs; /* Vertex: those that fill its sources */
  guint next;       /* how many of @needs the search has entered */
  gboolean entered, done;
} Vertex;

static void
clear_vertex (gpointer data)
{
  g_ptr_array_unref (((Vertex *) data)->needs);
}

/* Returns: (transfer full): datastore name -> an array of the Vertex that fill it. */
static GHashTable *
index_writers (const MrProject *project, GArray *vertices)
{
  GHashTable *writers =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_ptr_array_unref);

  for (guint v = 0; v < vertices->len; v++)
    {
      Vertex *vertex = &g_array_index (vertices, Vertex, v);
      g_autoptr (GPtrArray) targets = mr_mapping_list_targets (project, vertex->mapping);

      for (guint i = 0; i < targets->len; i++)
        {
          if (!g_hash_table_contains (writers, targets->pdata[i]))
            g_hash_table_insert (writers, g_strdup (targets->pdata[i]), g_ptr_array_new ());
          g_ptr_array_add (g_hash_table_lookup (writers, targets->pdata[i]), vertex);
        }
    }
  return writers;
}

static gboolean
reads (const MrProject *project, const Vertex *vertex, const char *datastore)
{
  g_autoptr (GPtrArray) sources = mr_mapping_list_sources (project, vertex->mapping);

  return g_ptr_array_find_with_equal_func (sources, datastore, g_str_equal, NULL);
}

static int
compare_vertices (gconstpointer a, gconstpointer b)
{
  const Vertex *first = *(Vertex *const *) a;
  const Vertex *second = *(Vertex *const *) b;

  return (first > second) - (first < second);
}

/* Of two mappings that copy to each other, the one that makes its target goes first. */
static gboolean
is_way_back (const MrProject *project, const Vertex *filler, const Vertex *reader)
{
  g_autoptr (GPtrArray) targets = NULL;
  const MrObject *target;

  if (!mr_mapping_is_two_way (filler->mapping) || !mr_mapping_is_two_way (reader->mapping))
    return FALSE;
  targets = mr_mapping_list_targets (project, filler->mapping);
  target = mr_project_get (project, MR_OBJECT_DATASTORE, targets->pdata[0]);
  return target == NULL || !mr_properties_get_boolean (target->properties, "generated");
}

static void
find_needs (const MrProject *project, GHashTable *writers, Vertex *vertex, gboolean for_order)
{
  g_autoptr (GPtrArray) sources = mr_mapping_list_sources (project, vertex->mapping);

  for (guint i = 0; i < sources->len; i++)
    {
      GPtrArray *fillers = g_hash_table_lookup (writers, sources->pdata[i]);
      gboolean own = fillers != NULL && g_ptr_array_find (fillers, vertex, NULL);

      /* Mappings that each read the table that they share owe each other no order. */
      for (guint j = 0; fillers != NULL && j < fillers->len; j++)
        if ((!own || !reads (project, fillers->pdata[j], sources->pdata[i]))
            && !(for_order && is_way_back (project, fillers->pdata[j], vertex)))
          g_ptr_array_add (vertex->needs, fillers->pdata[j]);
    }
  g_ptr_array_sort (vertex->needs, compare_vertices);
}

static gboolean
fail_cycle (GPtrArray *path, const Vertex *first, const char *remedy, GError **error)
{
  g_autoptr (GString) names = g_string_new (NULL);
  guint start = 0;

  g_ptr_array_find (path, first, &start);
  g_string_append_printf (names, "“%s”", first->mapping->object.name);
  for (guint i = path->len; i > start; i--)
    g_string_append_printf (names, " → “%s”",
                            ((Vertex *) path->pdata[i - 1])->mapping->object.name);
  return mr_fail (
      error, MR_ERROR_INVALID,
      _ ("These mappings fill each other’s sources, so none of them can run first: %s. %s"),
      names->str, remedy);
}

/* A depth-first search that keeps its own path, as a chain may be thousands of mappings long. */
static gboolean
add_after_needs (Vertex *root, GPtrArray *ordered, const char *remedy, GError **error)
{
  g_autoptr (GPtrArray) path = g_ptr_array_new ();

  if (!root->done)
    g_ptr_array_add (path, root);
  while (path->len > 0)
    {
      Vertex *vertex = path->pdata[path->len - 1];
      Vertex *need;

      vertex->entered = TRUE;
      if (vertex->next == vertex->needs->len)
        {
          vertex->done = TRUE;
          g_ptr_array_add (ordered, (gpointer) vertex->mapping);
          g_ptr_array_remove_index (path, path->len - 1);
          continue;
        }

      need = vertex->needs->pdata[vertex->next++];
      if (need->done)
        continue;
      if (need->entered)
        return fail_cycle (path, need, remedy, error);
      g_ptr_array_add (path, need);
    }
  return TRUE;
}

GPtrArray *
mr_mappings_order (const MrProject *project, const GPtrArray *mappings, GError **error)
{
  g_autoptr (GArray) vertices = g_array_new (FALSE, FALSE, sizeof (Vertex));
  g_autoptr (GPtrArray) ordered = g_ptr_array_new ();
  g_autoptr (GHashTable) writers = NULL;

  g_array_set_clear_func (vertices, clear_vertex);
  for (guint i = 0; i < mappings->len; i++)
    {
      Vertex vertex = { .mapping = mappings->pdata[i], .needs = g_ptr_array_new () };

      g_array_append_val (vertices, vertex);
    }

  writers = index_writers (project, vertices);
  for (guint i = 0; i < vertices->len; i++)
    find_needs (project, writers, &g_array_index (vertices, Vertex, i), TRUE);
  for (guint i = 0; i < vertices->len; i++)
    if (!add_after_needs (
            &g_array_index (vertices, Vertex, i), ordered,
            _ ("Change one of them, or run them one at a time, as the steps of a workflow."),
            error))
      return NULL;
  return g_steal_pointer (&ordered);
}

/* One that reads more, such as new rows and a mark of how far it came, breaks a ring. */
static gboolean
only_passes_on (const MrProject *project, const MrMapping *mapping)
{
  g_autoptr (GPtrArray) sources = mr_mapping_list_sources (project, mapping);

  return sources->len == 1 || mr_mapping_is_two_way (mapping);
}

/* Two-way partners settle their conflicts. A longer ring has no rule for them. */
static void
drop_partners (const MrProject *project, Vertex *vertex)
{
  g_autoptr (GPtrArray) targets = mr_mapping_list_targets (project, vertex->mapping);

  for (guint i = vertex->needs->len; targets->len > 0 && i-- > 0;)
    {
      const Vertex *need = vertex->needs->pdata[i];

      if (mr_mapping_is_two_way (need->mapping) && reads (project, need, targets->pdata[0]))
        g_ptr_array_remove_index (vertex->needs, i);
    }
}

static gboolean
check_rings (const MrProject *project, const GPtrArray *mappings, GError **error)
{
  const GPtrArray *all = mr_project_list (project, MR_OBJECT_MAPPING);
  g_autoptr (GArray) vertices = g_array_new (FALSE, FALSE, sizeof (Vertex));
  g_autoptr (GHashTable) wanted = g_hash_table_new (NULL, NULL);
  g_autoptr (GPtrArray) ordered = g_ptr_array_new ();
  g_autoptr (GHashTable) writers = NULL;

  g_array_set_clear_func (vertices, clear_vertex);
  for (guint i = 0; i < mappings->len; i++)
    g_hash_table_add (wanted, mappings->pdata[i]);
  for (guint i = 0; i < all->len; i++)
    if (!mr_mapping_is_virtual (all->pdata[i]))
      g_array_append_vals (vertices,
                           &(Vertex){ .mapping = all->pdata[i], .needs = g_ptr_array_new () }, 1);
  writers = index_writers (project, vertices);
  for (guint i = 0; i < vertices->len; i++)
    {
      Vertex *vertex = &g_array_index (vertices, Vertex, i);

      if (only_passes_on (project, vertex->mapping))
        find_needs (project, writers, vertex, FALSE);
      if (mr_mapping_is_two_way (vertex->mapping))
        drop_partners (project, vertex);
    }
  for (guint i = 0; i < vertices->len; i++)
    {
      Vertex *vertex = &g_array_index (vertices, Vertex, i);

      if (g_hash_table_contains (wanted, vertex->mapping)
          && !add_after_needs (vertex, ordered,
                               _ ("Each would overwrite what the next is given. Change or remove "
                                  "one of them, or make a pair of copies two-way."),
                               error))
        return FALSE;
    }
  return TRUE;
}

/* Each step of a workflow and each job of an agent asks, so all are looked at once. */
gboolean
mr_mappings_check_rings (const MrProject *project, const GPtrArray *mappings, GError **error)
{
  int *ringless = mr_project_get_ringless (project);

  if (!g_atomic_int_get (ringless)
      && !check_rings (project, mr_project_list (project, MR_OBJECT_MAPPING), NULL))
    return check_rings (project, mappings, error);
  g_atomic_int_set (ringless, TRUE);
  return TRUE;
}

GPtrArray *
mr_project_list_group (const MrProject *project, const char *group)
{
  const GPtrArray *all = mr_project_list (project, MR_OBJECT_MAPPING);
  GPtrArray *members = g_ptr_array_new ();

  for (guint i = 0; i < all->len; i++)
    {
      const char *own = mr_object_get (all->pdata[i], "group");

      if (own != NULL && mr_name_equal (own, group) && !mr_mapping_is_reusable (all->pdata[i]))
        g_ptr_array_add (members, all->pdata[i]);
    }
  return members;
}
