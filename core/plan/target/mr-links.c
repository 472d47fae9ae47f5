/* Which targets refer to each other, and the order that follows from it. */
#include "plan/target/mr-links.h"

#include "base/mr-names.h"
#include "model/mr-dependency.h"
#include "plan/target/mr-procedures.h"

/* Two-way replication writes with the checks off, as the other side has made them. */
static gboolean
may_link (const MrTargetPlan *self)
{
  const MrTarget *target = self->target;

  return self->facts != NULL && self->facts->table != NULL && target->place == target->engine
         && target->place->driver->cluster == NULL && target->outbox == NULL
         && !mr_mapping_is_two_way (target->mapping);
}

/* A catalog leaves out the schema of a table that needs none, which a datastore may still give. */
static gboolean
is_table (const MrTargetPlan *self, const char *resource)
{
  const char *own = mr_datastore_get_resource (self->target->datastore);
  const char *dot = strchr (own, '.');

  return mr_name_equal (own, resource) || (dot != NULL && mr_name_equal (dot + 1, resource));
}

static gboolean
may_read (const MrTargetPlan *self, const MrTargetPlan *other)
{
  const MrPlace *place = other->target->place;

  for (guint i = 0; i < self->reads->len; i++)
    {
      const MrRead *read = self->reads->pdata[i];

      if (read->place == place
          && (mr_properties_get_boolean (read->datastore->object.properties, "view")
              || is_table (other, mr_datastore_get_resource (read->datastore))))
        return TRUE;
    }
  return place->reads_native;
}

/* Whether the mapping of @group must find one of @earlier loaded. A procedure may read anything. */
static gboolean
depends_on (const GPtrArray *group, const GPtrArray *earlier)
{
  for (guint i = 0; i < group->len; i++)
    for (guint e = 0; e < earlier->len; e++)
      if (mr_procedures_exist (group->pdata[i]) || mr_procedures_exist (earlier->pdata[e])
          || may_read (group->pdata[i], earlier->pdata[e]))
        return TRUE;
  return FALSE;
}

static void
add_link (MrTargetPlan *self, MrLink *link)
{
  if (self->links == NULL)
    self->links = mr_pool_list (self->planner->pool);
  g_ptr_array_add (self->links, link);
}

/* Returns: an MrLink for each key from @child to one of @targets. */
static GPtrArray *
list_links (MrTargetPlan *child, const GPtrArray *targets)
{
  const GPtrArray *references = child->facts->table->references;
  GPtrArray *links = mr_pool_list (child->planner->pool);

  for (guint r = 0; r < references->len; r++)
    for (guint i = 0; i < targets->len; i++)
      {
        const MrReference *reference = references->pdata[r];
        MrTargetPlan *parent = targets->pdata[i];
        MrLink *link;

        if (parent->target->place != child->target->place
            || !is_table (parent, strchr (reference->datastore, '.') + 1))
          continue;
        link = mr_pool_alloc (child->planner->pool, sizeof *link);
        *link = (MrLink){ child, parent, reference, TRUE };
        g_ptr_array_add (links, link);
      }
  return links;
}

static void
link_to_parents (MrTargetPlan *child, const GPtrArray *targets)
{
  const GPtrArray *links = list_links (child, targets);

  for (guint i = 0; i < links->len; i++)
    {
      MrLink *link = links->pdata[i];

      add_link (child, link);
      if (link->parent != child)
        add_link (link->parent, link);
    }
}

const char *
mr_link_find_stand_in (const MrLink *self, guint column)
{
  const MrTargetPlan *child = self->child;
  const char *name = self->reference->columns[column];
  const MrColumn *found = mr_datastore_find_column (child->facts->table, name);

  for (guint i = 0; i < child->key->len; i++)
    if (mr_name_equal (mr_column_get_name (child->key->pdata[i]), name))
      return NULL;
  if (found != NULL && !found->required)
    return "";
  return self->parent == child ? self->reference->referenced[column] : NULL;
}

static gboolean
can_wait (const MrLink *self)
{
  for (guint i = 0; self->reference->columns[i] != NULL; i++)
    if (mr_link_find_stand_in (self, i) != NULL)
      return TRUE;
  return FALSE;
}

gboolean
mr_links_are_loose (const MrTargetPlan *target)
{
  for (guint i = 0; target->links != NULL && i < target->links->len; i++)
    if (((MrLink *) target->links->pdata[i])->child == target
        && ((MrLink *) target->links->pdata[i])->loose)
      return TRUE;
  return FALSE;
}

/* Returns: 0 if all parents of @self have their place, 1 if it can do without the others, or 2. */
static guint
rate (const MrTargetPlan *self)
{
  guint worst = 0;

  for (guint i = 0; i < self->links->len; i++)
    {
      const MrLink *link = self->links->pdata[i];

      if (link->loose && link->parent != self)
        worst = MAX (worst, can_wait (link) ? 1U : 2U);
    }
  return worst;
}

static MrTargetPlan *
take_next (GPtrArray *left)
{
  guint best = 0;
  MrTargetPlan *next;

  for (guint i = 1; i < left->len && rate (left->pdata[best]) > 0; i++)
    if (rate (left->pdata[i]) < rate (left->pdata[best]))
      best = i;
  next = g_ptr_array_steal_index (left, best);
  for (guint i = 0; i < next->links->len; i++)
    {
      MrLink *link = next->links->pdata[i];

      if (link->parent == next && g_ptr_array_find (left, link->child, NULL))
        link->loose = FALSE;
    }
  return next;
}

static void
add_set (MrPool *pool, GPtrArray *sets, const GPtrArray *targets)
{
  GPtrArray *left = mr_pool_list (pool), *sorted = mr_pool_list (pool);

  for (guint i = 0; i < targets->len; i++)
    link_to_parents (targets->pdata[i], targets);
  for (guint i = 0; i < targets->len; i++)
    if (((MrTargetPlan *) targets->pdata[i])->links != NULL)
      g_ptr_array_add (left, targets->pdata[i]);
  while (left->len > 0)
    g_ptr_array_add (sorted, take_next (left));
  if (sorted->len > 0)
    g_ptr_array_add (sets, sorted);
}

/* Returns: the targets in @groups that refer to any, or that any refers to. */
static GHashTable *
find_linked (MrPool *pool, const GPtrArray *groups)
{
  GHashTable *linked =
      mr_pool_keep (pool, g_hash_table_new (NULL, NULL), (GDestroyNotify) g_hash_table_unref);
  GPtrArray *all = mr_pool_list (pool);

  for (guint g = 0; g < groups->len; g++)
    for (guint i = 0; i < ((GPtrArray *) groups->pdata[g])->len; i++)
      if (may_link (((GPtrArray *) groups->pdata[g])->pdata[i]))
        g_ptr_array_add (all, ((GPtrArray *) groups->pdata[g])->pdata[i]);
  for (guint i = 0; i < all->len; i++)
    link_to_parents (all->pdata[i], all);
  for (guint i = 0; i < all->len; i++)
    if (g_steal_pointer (&((MrTargetPlan *) all->pdata[i])->links) != NULL)
      g_hash_table_add (linked, all->pdata[i]);
  return linked;
}

GPtrArray *
mr_links_find (MrPlanner *planner, const GPtrArray *groups)
{
  MrPool *pool = planner->pool;
  GHashTable *linked = find_linked (pool, groups);
  GPtrArray *sets = mr_pool_list (pool), *together = mr_pool_list (pool);

  for (guint g = 0; g < groups->len; g++)
    {
      const GPtrArray *group = groups->pdata[g];

      if (depends_on (group, together))
        {
          add_set (pool, sets, together);
          g_ptr_array_set_size (together, 0);
        }
      for (guint i = 0; i < group->len; i++)
        if (g_hash_table_contains (linked, group->pdata[i]))
          g_ptr_array_add (together, group->pdata[i]);
    }
  add_set (pool, sets, together);
  return sets;
}

static gboolean
are_written_together (const MrTargetPlan *child, const MrTargetPlan *parent)
{
  for (guint i = 0; child->links != NULL && i < child->links->len; i++)
    if (((MrLink *) child->links->pdata[i])->parent == parent)
      return TRUE;
  return FALSE;
}

GPtrArray *
mr_links_find_late (MrPlanner *planner, const GPtrArray *groups)
{
  GPtrArray *late = mr_pool_list (planner->pool), *earlier = mr_pool_list (planner->pool);

  for (guint g = 0; g < groups->len; g++)
    for (guint i = 0; i < ((GPtrArray *) groups->pdata[g])->len; i++)
      {
        MrTargetPlan *child = ((GPtrArray *) groups->pdata[g])->pdata[i];
        GPtrArray *links;

        if (!may_link (child))
          continue;
        links = list_links (child, earlier);
        for (guint l = 0; l < links->len; l++)
          if (!are_written_together (child, ((MrLink *) links->pdata[l])->parent))
            g_ptr_array_add (late, links->pdata[l]);
        g_ptr_array_add (earlier, child);
      }
  return late;
}
