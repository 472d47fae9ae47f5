/* Plans the search for unseen changes that mr-unseen.h describes. */
#include "plan/delta/mr-state.h"
#include "plan/delta/mr-unseen.h"

#include "base/mr-names.h"
#include "drivers/mr-cascade.h"

static const GPtrArray *
list_cascades (MrPlanner *planner, const MrFeed *feed)
{
  const MrSourceFacts *facts = mr_feed_get_facts (feed);

  if (facts == NULL || facts->cascades == NULL || !mr_feed_is_told (planner, feed))
    return mr_pool_list (planner->pool);
  return facts->cascades;
}

static void
use_columns (MrFeed *feed, const GPtrArray *columns)
{
  for (guint i = 0; i < columns->len; i++)
    mr_feed_use_column (feed, columns->pdata[i]);
}

gboolean
mr_feeds_add_parents (MrPlanner *planner, GError **error)
{
  /* The list grows by the parents that no mapping reads. */
  for (guint f = 0; f < planner->plan->feeds->len; f++)
    {
      MrFeed *feed = planner->plan->feeds->pdata[f];
      const GPtrArray *cascades = list_cascades (planner, feed);

      for (guint i = 0; i < cascades->len; i++)
        {
          const MrCascade *cascade = cascades->pdata[i];
          MrFeed *parent = mr_feeds_get_parent (planner, feed, cascade->parent);

          if (parent->n_identity == 0 || !mr_feed_is_told (planner, parent))
            return mr_fail (
                error, MR_ERROR_INVALID,
                _ ("The foreign key “%s” of “%s” cascades from the table “%s”, whose rows cannot "
                   "be followed one by one. Give that a primary key and the same capture, or use "
                   "the strategy mini."),
                cascade->name, feed->datastore->object.name,
                mr_datastore_get_resource (cascade->parent));
          parent->is_parent = TRUE;
          parent->mirror = feed->mirror = NULL;
          use_columns (parent, cascade->referenced);
          if (feed->n_identity > 0)
            use_columns (feed, cascade->columns);
        }
    }
  return TRUE;
}

static guint
find_column (const MrFeed *feed, const MrColumn *column)
{
  return (guint) mr_name_find (feed->columns, mr_column_get_name, column->name);
}

/* Returns: the columns of @rel, which start as those of @feed do, that stand for @columns. */
static GPtrArray *
pick (const MrRel *rel, const MrFeed *feed, const GPtrArray *columns)
{
  GPtrArray *picked = mr_pool_list (rel->pool);

  for (guint i = 0; i < columns->len; i++)
    g_ptr_array_add (picked, rel->columns->pdata[find_column (feed, columns->pdata[i])]);
  return picked;
}

static GPtrArray *
identity_in (const MrRel *rel, const MrFeed *feed)
{
  return mr_pool_slice (rel->pool, rel->columns, 0, feed->n_identity);
}

static MrRel *
identities (MrRel *rel, const MrFeed *feed)
{
  return mr_rel_project (rel, identity_in (rel, feed), NULL);
}

static guint
count_in_identity (const MrFeed *feed, const GPtrArray *columns)
{
  guint count = 0;

  for (guint i = 0; i < columns->len; i++)
    count += find_column (feed, columns->pdata[i]) < feed->n_identity;
  return count;
}

static MrRel *
read_present (MrPlanner *planner, const MrFeed *feed)
{
  MrRel *touched = mr_planner_read_table (planner, feed->touched, "c");

  return mr_rel_filter (touched, mr_rel_last_column (touched));
}

static MrExpr *
equal (MrPool *pool, const GPtrArray *a, const GPtrArray *b)
{
  GPtrArray *terms = mr_pool_list (pool);

  for (guint i = 0; i < a->len; i++)
    g_ptr_array_add (terms, mr_pool_call (pool, "=", a->pdata[i], b->pdata[i], NULL));
  return mr_pool_and (pool, terms);
}

static MrRel *
look_up (MrPlanner *planner, MrJoinKind kind, MrRel *driver, const GPtrArray *values,
         MrRel *replica, const GPtrArray *keys)
{
  return mr_probe_join (planner, kind, driver, replica, keys, equal (planner->pool, values, keys));
}

static const char *
insert (MrPlanner *planner, const MrTable *table, MrRel *rows)
{
  return mr_pool_printf (planner->pool, "INSERT INTO %s\n%s", table->name,
                         mr_planner_write (planner, rows));
}

static MrFlow *
flow_of (MrPlanner *planner, MrRel *rel)
{
  return mr_planner_flow_in (planner, rel, NULL, planner->plan->engine);
}

/* Returns: the lookup of the first @width columns of @feed, by the source's index on @keys. */
static MrFlow *
new_lookup (MrPlanner *planner, const MrFeed *feed, guint width, const GPtrArray *keys)
{
  MrPool *pool = planner->pool;
  const MrSyntax *syntax = feed->place->driver->syntax;
  MrFlow *flow = mr_pool_alloc (pool, sizeof *flow);
  GPtrArray *reads = mr_pool_list (pool), *names = mr_pool_list (pool);

  flow->place = feed->place;
  flow->fields = mr_pool_keep (pool, mr_fields_new (), (GDestroyNotify) g_array_unref);
  for (guint i = 0; i < width; i++)
    {
      const MrColumn *column = feed->columns->pdata[i];

      mr_fields_add (flow->fields, column->name, column->type);
      g_ptr_array_add (reads, (char *) mr_feed_read_column (planner, feed, column));
    }
  for (guint i = 0; i < keys->len; i++)
    g_ptr_array_add (names, (char *) mr_planner_quote (planner, feed->place,
                                                       mr_column_get_name (keys->pdata[i])));
  flow->sql = mr_pool_printf (
      pool, "SELECT %s\nFROM %s AS s WHERE (%s) IN", mr_pool_join (pool, reads, ", "),
      mr_pool_text (
          pool, syntax->table_name (mr_datastore_get_resource (feed->datastore), MR_TABLE_USER)),
      mr_pool_join (pool, names, ", "));
  return flow;
}

/* Returns: whether the replicas hold both sides in one kind. @out_text: the source may take values
 * for equal that are not, byte for byte. */
static gboolean
can_match (const MrFeed *feed, const MrFeed *parent, const MrCascade *cascade, gboolean *out_text)
{
  *out_text = FALSE;
  for (guint i = 0; i < cascade->columns->len; i++)
    {
      const MrColumn *own = cascade->columns->pdata[i];
      const MrColumn *a = feed->columns->pdata[find_column (feed, own)];
      const MrColumn *b =
          parent->columns->pdata[find_column (parent, cascade->referenced->pdata[i])];

      *out_text |= own->type.kind == MR_KIND_TEXT;
      if (a->type.kind != b->type.kind)
        return FALSE;
    }
  return TRUE;
}

/* A stray refers to its parent in another spelling, so it is a suspect whichever one is severed. */
static MrRel *
find_strays (MrPlanner *planner, MrRel *rows, const MrFeed *feed, const MrFeed *parent,
             const MrCascade *cascade)
{
  MrPool *pool = planner->pool;
  MrRel *parents = mr_feed_read_held (planner, parent);
  GPtrArray *values = pick (rows, feed, cascade->columns);

  for (guint i = 0; i < values->len; i++)
    rows = mr_rel_filter (
        rows,
        mr_pool_call (pool, "not", mr_pool_call (pool, "is null", values->pdata[i], NULL), NULL));
  return identities (look_up (planner, MR_JOIN_ANTI, rows, values, parents,
                              pick (parents, parent, cascade->referenced)),
                     feed);
}

static MrRel *
keep_strays (MrPlanner *planner, const MrFeed *feed, MrFeed *parent, const MrCascade *cascade)
{
  MrRel *all = find_strays (planner, mr_feed_read_held (planner, feed), feed, parent, cascade);
  GPtrArray *columns = mr_rel_renumber (all)->columns;
  MrState *strays = mr_state_new (planner, "strays", columns, columns, all);
  MrRel *touched = mr_planner_read_table (planner, feed->touched, "c");

  mr_feed_apply (planner, parent);
  mr_state_replace (strays, planner, columns, touched,
                    &(MrKeys){ identity_in (touched, feed), columns },
                    find_strays (planner, read_present (planner, feed), feed, parent, cascade),
                    mr_pool_list_of (planner->pool, feed->touched, NULL));
  return mr_state_read (strays, planner, columns);
}

static MrRel *
find_suspects (MrPlanner *planner, const MrFeed *feed, const MrFeed *parent,
               const MrCascade *cascade)
{
  MrRel *gone = mr_planner_read_table (planner, parent->severed, "g");
  MrRel *children = mr_feed_read_held (planner, feed);
  MrRel *holder = gone;

  if (count_in_identity (parent, cascade->referenced) < cascade->referenced->len)
    {
      holder = mr_feed_read_held (planner, parent);
      gone = look_up (planner, MR_JOIN_INNER, gone, gone->columns, holder,
                      identity_in (holder, parent));
    }
  return mr_rel_project (look_up (planner, MR_JOIN_INNER, gone,
                                  pick (holder, parent, cascade->referenced), children,
                                  pick (children, feed, cascade->columns)),
                         identity_in (children, feed), NULL);
}

static void
add_link (MrPlanner *planner, MrUnseen *self, const MrCascade *cascade)
{
  MrPool *pool = planner->pool;
  const MrFeed *feed = self->feed;
  MrFeed *parent = mr_feeds_get_parent (planner, feed, cascade->parent);
  MrUnseenLink *link = mr_pool_alloc (pool, sizeof *link);
  gboolean text;

  *link = (MrUnseenLink){ parent, cascade->name };
  g_ptr_array_add (self->links, link);
  if (feed->touched == NULL || !can_match (feed, parent, cascade, &text))
    {
      mr_planner_note (planner, feed->datastore->object.name,
                       _ ("a cascade along “%s” brings a full sync."), cascade->name);
      return;
    }
  mr_planner_note (planner, feed->datastore->object.name,
                   _ ("rows that “%s” may have changed are read again."), cascade->name);
  link->suspect = insert (planner, self->suspects, find_suspects (planner, feed, parent, cascade));
  if (text)
    link->suspect = mr_pool_printf (
        pool, "%s;\n%s", link->suspect,
        insert (planner, self->suspects, keep_strays (planner, feed, parent, cascade)));
  if (cascade->follows && count_in_identity (feed, cascade->columns) > 0)
    {
      MrRel *present = read_present (planner, parent);

      link->values = flow_of (
          planner, mr_rel_project (present, pick (present, parent, cascade->referenced), NULL));
      link->holders = new_lookup (planner, feed, feed->n_identity, cascade->columns);
    }
}

static gboolean
overlap (const GPtrArray *a, const GPtrArray *b)
{
  for (guint i = 0; i < a->len; i++)
    if (mr_name_find (b, mr_column_get_name, mr_column_get_name (a->pdata[i])) >= 0)
      return TRUE;
  return FALSE;
}

static void
look_at_children (MrPlanner *planner, MrUnseen *self)
{
  const GPtrArray *own = list_cascades (planner, self->feed);

  for (guint f = 0; f < planner->plan->feeds->len; f++)
    {
      const MrFeed *child = planner->plan->feeds->pdata[f];
      const GPtrArray *cascades = list_cascades (planner, child);

      for (guint i = 0; i < cascades->len; i++)
        {
          const MrCascade *cascade = cascades->pdata[i];

          if (mr_feeds_get_parent (planner, child, cascade->parent) != self->feed)
            continue;
          self->all_sever |= !cascade->severs;
          for (guint o = 0; o < own->len; o++)
            self->relays |= overlap (((MrCascade *) own->pdata[o])->columns, cascade->referenced);
        }
    }
}

/* Work tables have no indexes, and each engine takes a difference of sets without one. */
static MrFlow *
subtract (MrPlanner *planner, MrRel *rows, const char *sql, MrRel *less)
{
  MrFlow *flow = mr_pool_alloc (planner->pool, sizeof *flow);

  *flow = *flow_of (planner, rows);
  flow->sql = mr_pool_printf (planner->pool, "%s\nEXCEPT\n%s", sql != NULL ? sql : flow->sql,
                              mr_planner_write (planner, less));
  return flow;
}

static void
add_rereading (MrPlanner *planner, MrUnseen *self, MrRel *touched)
{
  MrPool *pool = planner->pool;
  const MrFeed *feed = self->feed;
  MrRel *suspects;

  self->suspects = mr_planner_add_scratch (planner, "suspects", touched->columns);
  self->asked = mr_planner_add_scratch (planner, "asked", touched->columns);
  suspects = mr_planner_read_table (planner, self->suspects, "c");
  self->start = mr_pool_printf (pool, "%s;\nDELETE FROM %s",
                                insert (planner, self->suspects, touched), feed->touched->name);
  self->pending =
      subtract (planner, suspects, NULL, mr_planner_read_table (planner, self->asked, "a"));
  self->settle = mr_pool_printf (pool, "%s;\nDELETE FROM %s",
                                 insert (planner, self->asked, suspects), self->suspects->name);
}

static MrUnseen *
plan_feed (MrPlanner *planner, const MrFeed *feed)
{
  MrPool *pool = planner->pool;
  const MrSourceFacts *facts = mr_feed_get_facts (feed);
  const GPtrArray *cascades = list_cascades (planner, feed);
  gboolean empties = facts != NULL && facts->empties && !feed->logged && feed->touched != NULL
                     && mr_feed_is_told (planner, feed);
  MrUnseen *self;

  if (!empties && cascades->len == 0 && !feed->is_parent)
    return NULL;
  self = mr_pool_alloc (pool, sizeof *self);
  *self = (MrUnseen){ feed, mr_pool_list (pool) };
  look_at_children (planner, self);
  if (feed->touched != NULL)
    {
      MrRel *touched = identities (mr_planner_read_table (planner, feed->touched, "c"), feed);
      MrRel *kept = identities (mr_feed_read_held (planner, feed), feed);

      self->rows = new_lookup (planner, feed, feed->columns->len,
                               mr_pool_slice (pool, feed->columns, 0, feed->n_identity));
      if (feed->severed != NULL)
        self->sever = insert (planner, feed->severed, touched);
      if (cascades->len > 0)
        add_rereading (planner, self, touched);
      if (empties)
        self->witness = subtract (planner, kept,
                                  mr_pool_printf (pool, "SELECT * FROM (%s LIMIT :mr_1) AS r",
                                                  mr_planner_write (planner, kept)),
                                  touched);
    }
  for (guint i = 0; i < cascades->len; i++)
    add_link (planner, self, cascades->pdata[i]);
  return self;
}

static void
describe (const MrUnseen *self, GString *out)
{
  for (guint i = 0; i < self->links->len; i++)
    {
      const MrUnseenLink *link = self->links->pdata[i];

      if (link->suspect != NULL)
        g_string_append_printf (out, "%s;\n", link->suspect);
      if (link->holders != NULL)
        g_string_append_printf (out, "%s (\n%s);\n", link->holders->sql, link->values->sql);
    }
  if (self->pending != NULL)
    g_string_append_printf (out, "%s;\n%s (\n%s);\n%s;\n", self->start, self->rows->sql,
                            self->pending->sql, self->settle);
  if (self->witness != NULL)
    g_string_append_printf (out, "%s (\n%s LIMIT 1);\n", self->rows->sql, self->witness->sql);
}

void
mr_feeds_find_unseen (MrPlanner *planner)
{
  MrPool *pool = planner->pool;
  GPtrArray *steps = planner->plan->steps;
  GPtrArray *all = mr_pool_list (pool);
  GString *text = mr_pool_string (pool);
  guint first = steps->len;
  MrStep *step;

  for (guint i = 0; i < planner->plan->feeds->len; i++)
    {
      MrFeed *feed = planner->plan->feeds->pdata[i];
      MrUnseen *unseen = plan_feed (planner, feed);

      if (unseen == NULL)
        continue;
      /* The search reads and fills it by statements of its own. */
      if (feed->touched != NULL)
        feed->touched->create = NULL;
      if (feed->is_parent)
        mr_feed_apply (planner, feed);
      g_ptr_array_add (all, unseen);
      describe (unseen, text);
    }
  if (all->len == 0)
    return;
  step = mr_planner_add_step (planner, MR_STEP_UNSEEN, _ ("Find cascades and emptied tables"),
                              ((MrUnseen *) all->pdata[0])->feed->place);
  step->pass = MR_PASS_CHANGES;
  step->unseen = all;
  step->sql = mr_pool_text (pool, g_strndup (text->str, text->len - MIN (text->len, 2)));
  /* It comes before the replicas change, but after the set-up of its work tables. */
  for (guint i = first; i < steps->len; i++)
    if (steps->pdata[i] == step || ((MrStep *) steps->pdata[i])->when == MR_WHEN_SET_UP)
      g_ptr_array_insert (steps, (int) first++, g_ptr_array_steal_index (steps, i));
}
