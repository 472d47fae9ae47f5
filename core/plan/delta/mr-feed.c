/* Feeds: how the changes of each source are captured, and its replica is kept. */
#include "plan/delta/mr-feed-private.h"

#include "base/mr-names.h"
#include "drivers/mr-cascade.h"
#include "plan/delta/mr-feed-events.h"
#include "plan/delta/mr-feed-log.h"

#define ROW_COLUMN "mr_row"
#define HASH_COLUMN "mr_hash"

static const char *
name_feed (MrPool *pool, const MrRel *source)
{
  const char *name = source->datastore->object.name;

  if (source->kind == MR_REL_SCAN)
    return name;
  return mr_pool_printf (
      pool, "%s %s", name,
      mr_pool_text (pool, g_compute_checksum_for_string (G_CHECKSUM_MD5, source->sql, -1)));
}

static Feed *
find_feed (MrPlanner *planner, const MrRel *source)
{
  return g_hash_table_lookup (planner->feeds, name_feed (planner->pool, source));
}

static int
find_stored (const MrRel *source, const MrColumn *column)
{
  for (guint i = 0; i < source->stored->len; i++)
    if (g_str_equal (mr_column_get_name (source->stored->pdata[i]), column->name))
      return (int) i;
  return -1;
}

static void
use_column (Feed *self, const MrColumn *column)
{
  MrRel *source = self->source;

  if (find_stored (source, column) >= 0)
    return;
  g_ptr_array_add (source->stored, (gpointer) column);
  g_ptr_array_add (source->columns,
                   mr_pool_column (source->pool, column->name, column->type,
                                   !column->required || column->required_declared));
}

static Feed *
add_feed (MrPlanner *planner, const MrMapping *mapping, const MrRel *source, const char *name)
{
  MrPool *pool = planner->pool;
  Feed *self = mr_pool_alloc (pool, sizeof *self);
  GHashTable *facts = planner->options->sources;
  const MrColumn *stamp = mr_feed_find_declared (source->datastore, "stamp");
  GPtrArray *identity;

  self->feed.index = planner->plan->feeds->len;
  self->feed.name = name;
  self->feed.datastore = source->datastore;
  self->feed.is_native = source->kind == MR_REL_NATIVE;
  self->feed.place = mr_feed_choose_place (planner, self);
  self->feed.mark = stamp != NULL ? stamp->type : mr_type_of (MR_KIND_INTEGER);
  self->mapping = mapping;
  self->facts =
      facts != NULL && !self->feed.is_native ? g_hash_table_lookup (facts, self->feed.name) : NULL;
  self->source = mr_rel_copy (source, NULL);
  self->source->name = "s";
  self->source->columns = mr_pool_list (pool);
  self->source->stored = mr_pool_list (pool);
  identity = mr_feed_list_identity (self, pool);
  for (guint i = 0; i < identity->len; i++)
    use_column (self, identity->pdata[i]);
  self->feed.n_identity = identity->len;
  self->feed.columns = self->source->stored;
  if (self->feed.place->driver->list_parts != NULL)
    use_column (self, mr_feed_new_part_column (pool, source->datastore));
  g_ptr_array_add (planner->plan->feeds, self);
  g_hash_table_insert (planner->feeds, (char *) self->feed.name, self);
  return self;
}

static GPtrArray *
list_sources (MrRel *result)
{
  GPtrArray *sources = mr_pool_list (result->pool);

  mr_rel_collect (result, MR_REL_SCAN, sources);
  mr_rel_collect (result, MR_REL_NATIVE, sources);
  return sources;
}

void
mr_feeds_add (MrPlanner *planner, const MrMapping *mapping, MrRel *result)
{
  GPtrArray *sources = list_sources (result);

  for (guint s = 0; s < sources->len; s++)
    {
      const MrRel *source = sources->pdata[s];
      Feed *self = find_feed (planner, source);

      if (self == NULL)
        self = add_feed (planner, mapping, source, name_feed (planner->pool, source));
      self->n_readers++;
      for (guint i = 0; i < source->stored->len; i++)
        use_column (self, source->stored->pdata[i]);
    }
}

MrFeed *
mr_feeds_find_unshared (MrPlanner *planner, const MrRel *scan)
{
  Feed *self = find_feed (planner, scan);

  return self->n_readers == 1 ? &self->feed : NULL;
}

void
mr_feeds_offer_mirror (MrFeed *feed, const MrTargetPlan *target, MrRel *rows)
{
  feed->mirror = target->target->table;
  ((Feed *) feed)->shelf = target->shelf;
  ((Feed *) feed)->mirrored = rows;
}

const MrSourceFacts *
mr_feed_get_facts (const MrFeed *feed)
{
  return ((const Feed *) feed)->facts;
}

void
mr_feed_use_column (MrFeed *feed, const MrColumn *column)
{
  const MrColumn *declared = mr_datastore_find_column (feed->datastore, column->name);

  use_column ((Feed *) feed, declared != NULL ? declared : column);
}

MrFeed *
mr_feeds_get_parent (MrPlanner *planner, const MrFeed *child, const MrDatastore *parent)
{
  const GPtrArray *feeds = planner->plan->feeds;
  Feed *self;

  for (guint i = 0; i < feeds->len; i++)
    {
      MrFeed *feed = feeds->pdata[i];

      if (feed->place == child->place && !feed->is_native
          && g_str_equal (mr_datastore_get_resource (feed->datastore),
                          mr_datastore_get_resource (parent)))
        return feed;
    }
  self = add_feed (planner, ((const Feed *) child)->mapping,
                   mr_rel_scan (planner->pool, "s", parent, mr_pool_list (planner->pool)),
                   mr_pool_text (planner->pool, mr_cascade_dup_parent_name (parent)));
  self->child = (const Feed *) child;
  return &self->feed;
}

MrRel *
mr_feed_read_held (MrPlanner *planner, const MrFeed *feed)
{
  const Feed *self = (const Feed *) feed;

  return mr_rel_renumber (feed->mirror != NULL
                              ? self->mirrored
                              : mr_state_read (self->replica, planner, self->columns));
}

static void
add_tables (MrPlanner *planner, Feed *self)
{
  MrPool *pool = planner->pool;
  const MrSyntax *syntax = self->feed.place->driver->syntax;
  const char *name = mr_datastore_get_short_name (self->feed.datastore);
  GPtrArray *touched, *counted;

  if (self->source->columns->len == 0)
    use_column (self, self->feed.datastore->columns->pdata[0]);
  self->columns = mr_pool_list (pool);
  for (guint i = 0; i < self->source->columns->len; i++)
    {
      const MrExpr *column = self->source->columns->pdata[i];
      gboolean hidden = syntax != NULL && g_strcmp0 (column->name, syntax->row_id) == 0;

      g_ptr_array_add (self->columns,
                       mr_pool_column_for (pool, hidden ? ROW_COLUMN : column->name, column));
    }
  self->feed.hashed = mr_feed_needs_hashes (self);
  if (self->feed.hashed)
    g_ptr_array_add (self->columns,
                     mr_pool_column (pool, HASH_COLUMN, mr_type_of (MR_KIND_INTEGER), FALSE));
  touched = mr_pool_concat (pool, self->columns, NULL);
  counted = mr_pool_concat (pool, self->columns,
                            mr_pool_list_of (pool, mr_planner_new_count (planner), NULL));
  /* Beside a mirror, the module is given tables that no step makes or fills. */
  if (self->feed.mirror != NULL)
    {
      self->replica = mr_pool_alloc (pool, sizeof *self->replica);
      self->replica->table =
          mr_planner_add_work_table (planner, planner->plan->engine, name, self->columns);
      self->feed.delta = mr_planner_add_work_table (planner, planner->plan->engine, name, counted);
    }
  else
    {
      self->replica =
          mr_state_new (planner, name, self->columns,
                        mr_pool_slice (pool, self->columns, 0, self->feed.n_identity), NULL);
      self->feed.delta = mr_planner_add_scratch (planner, name, counted);
    }
  self->feed.replica = self->replica->table;
  g_ptr_array_add (touched,
                   mr_pool_column (pool, "mr_present", mr_type_of (MR_KIND_BOOLEAN), FALSE));
  if (self->feed.n_identity > 0)
    self->captured = mr_planner_add_scratch (planner, name, touched);
  if (self->feed.is_parent)
    self->feed.severed = mr_planner_add_scratch (
        planner, name, mr_pool_slice (pool, self->columns, 0, self->feed.n_identity));
}

/* Of many mirrors few may have changes, and each work table costs a statement, and on a server
 * locks. Real time has them all ready. */
static void
defer_touched (MrPlanner *planner, MrFeed *feed)
{
  if (feed->touched == NULL || feed->place == planner->plan->engine
      || planner->plan->strategy == MR_STRATEGY_REALTIME)
    return;
  for (guint i = 0; i < feed->steps->len; i++)
    if (mr_step_mentions (feed->steps->pdata[i], feed->touched->name))
      return;
  feed->touched->create = mr_planner_create_table (planner, feed->touched);
}

/* An outline renders modules only to see whether they fail. */
static gboolean
skips_module (const MrPlanner *planner, const MrFeed *feed)
{
  return planner->options->outline && feed->mirror != NULL && !feed->module->needs_log
         && !mr_module_may_use (feed->module, "fail(");
}

static gboolean
add_capture (MrPlanner *planner, Feed *self, GError **error)
{
  MrPlace *engine = planner->plan->engine;
  GPtrArray *steps = planner->plan->steps;
  gboolean fills_touched = FALSE;
  guint first;
  MrFlow *flow;

  planner->mapping = self->mapping;
  self->feed.module = mr_feed_choose_module (planner, self, error);
  if (self->feed.module == NULL)
    return FALSE;
  self->feed.picked = mr_object_get (self->mapping, "capture") != NULL;
  /* A mirror is loaded in the session of its datastore's place, so the position must be too. */
  if (!self->feed.module->keeps_nothing
      || self->feed.place != mr_planner_get_place_of (planner, self->feed.datastore, NULL))
    self->feed.mirror = NULL;
  /* The reader of a log looks rows up by the table's own key, which old versions share. */
  if (self->feed.mirror != NULL && self->feed.module->needs_log
      && mr_rel_input (self->mirrored, 0)->kind == MR_REL_FILTER)
    self->feed.mirror = NULL;
  add_tables (planner, self);
  if (skips_module (planner, &self->feed))
    {
      self->feed.steps = mr_pool_list (planner->pool);
      self->feed.touched = self->captured;
      self->feed.subscribes = mr_module_may_use (self->feed.module, "when=\"subscribe\"");
      return TRUE;
    }
  /* A lookup that the module is offered may ask for an index, which is built after its steps. */
  if (self->feed.mirror == NULL)
    {
      mr_state_index_here (self->replica, planner);
      g_ptr_array_remove (steps, self->replica->indexing);
    }
  flow = mr_planner_flow_direct (planner, self->source, NULL, engine);
  flow->place = self->feed.place;
  first = steps->len;
  if (!mr_planner_add_module (planner, self->feed.module, mr_feed_describe (planner, self, flow),
                              NULL, self->feed.place, engine, error))
    return FALSE;
  for (guint i = steps->len; self->feed.mirror != NULL && i-- > first;)
    if (((MrStep *) steps->pdata[i])->into == self->feed.replica)
      g_ptr_array_remove_index (steps, i);
  self->feed.steps = mr_pool_slice (planner->pool, steps, first, steps->len);
  for (guint i = first; i < steps->len; i++)
    {
      MrStep *step = steps->pdata[i];

      step->feed = &self->feed;
      step->name =
          mr_pool_printf (planner->pool, "%s: %s", self->feed.datastore->object.name, step->name);
      fills_touched |= step->fills != NULL && step->fills == self->captured;
      self->feed.journalled |= step->kind == MR_STEP_POSITION && !step->is_watermark;
      self->feed.subscribes |= step->when == MR_WHEN_INSTALL || step->when == MR_WHEN_SUBSCRIBE;
      /* Lists of files, of identities and of checksums are not rows. */
      if (step->into != NULL)
        step->read->from_source = step->read->place == self->feed.place && !step->read->lists_parts
                                  && step->read->fields->len >= self->columns->len
                                  && step->into != self->feed.severed
                                  && (step->except == NULL || step->into == self->feed.delta);
    }
  if (!fills_touched)
    self->captured = NULL;
  self->feed.touched = self->captured;
  if (self->feed.place->driver->is_plain && planner->plan->strategy > MR_STRATEGY_MINI)
    mr_planner_note (planner, self->feed.place->connection,
                     _ ("%s offers neither a log nor triggers, so each cycle asks for its changes "
                        "as under the strategy mini."),
                     self->feed.place->driver->title);
  if (self->feed.mirror != NULL)
    {
      defer_touched (planner, &self->feed);
      mr_planner_note (planner, self->feed.datastore->object.name,
                       _ ("captured by the module %s. Its target holds its rows as they are, so it "
                          "needs no replica."),
                       self->feed.module->name);
      return TRUE;
    }
  g_ptr_array_add (steps, self->replica->indexing);
  mr_planner_note (planner, self->feed.datastore->object.name,
                   _ ("captured by the module %s, into the replica %s."), self->feed.module->name,
                   self->replica->table->name);
  return TRUE;
}

gboolean
mr_feeds_capture (MrPlanner *planner, MrRel *result, GError **error)
{
  const MrMapping *mapping = planner->mapping;
  GPtrArray *sources = result != NULL ? list_sources (result) : planner->plan->feeds;

  for (guint i = 0; i < sources->len; i++)
    {
      Feed *self = result != NULL ? find_feed (planner, sources->pdata[i]) : sources->pdata[i];

      mr_pool_use_shelf (planner->pool, self->shelf);
      if (self->replica == NULL && (result != NULL || self->feed.place != planner->plan->engine)
          && !add_capture (planner, self, error))
        return mr_planner_blame (planner, error) != NULL;
      mr_pool_use_shelf (planner->pool, NULL);
    }
  planner->mapping = mapping;
  return TRUE;
}

/* Turns rows as they are now into changes. One to a column that is not in use ends here. */
static void
add_diff (MrPlanner *planner, Feed *self)
{
  MrPool *pool = planner->pool;
  guint width = self->columns->len;
  MrRel *touched = mr_planner_read_table (planner, self->captured, "c");
  MrRel *replica = mr_state_read (self->replica, planner, self->columns);
  GPtrArray *keys = mr_pool_slice (pool, self->columns, 0, self->feed.n_identity);
  MrRel *both = mr_probe_join (
      planner, MR_JOIN_LEFT, touched, replica, keys,
      mr_pool_same (pool, mr_pool_slice (pool, touched->columns, 0, self->feed.n_identity), keys));
  GPtrArray *rows[] = { mr_pool_slice (pool, both->columns, width + 1, both->columns->len),
                        mr_pool_slice (pool, both->columns, 0, width) };
  MrExpr *exists[] = { mr_pool_call (pool, "not",
                                     mr_pool_call (pool, "is null", rows[0]->pdata[0], NULL), NULL),
                       mr_rel_last_column (touched) };
  GPtrArray *tests = mr_pool_list_of (pool, exists[0], exists[1], NULL);
  MrExpr *differs;

  for (guint i = self->feed.n_identity; i < width; i++)
    g_ptr_array_add (tests, mr_pool_call (pool, "is not distinct from", rows[0]->pdata[i],
                                          rows[1]->pdata[i], NULL));
  differs = mr_pool_call (pool, "not", mr_pool_and (pool, tests), NULL);
  for (int side = 0; side < 2; side++)
    mr_planner_fill (
        planner,
        mr_pool_printf (pool, side == 0 ? _ ("%s: find the old rows") : _ ("%s: find the new rows"),
                        self->feed.datastore->object.name),
        self->feed.delta,
        mr_delta_new (mr_rel_filter (both, mr_pool_call (pool, "and", exists[side], differs, NULL)),
                      rows[side], mr_pool_integer (pool, 2 * side - 1)),
        mr_pool_list_of (pool, self->captured, NULL), NULL);
}

static void
add_apply (MrPlanner *planner, Feed *self)
{
  MrPool *pool = planner->pool;
  MrRel *delta = mr_planner_read_table (planner, self->feed.delta, "c");
  MrExpr *count = mr_rel_last_column (delta);
  MrExpr *zero = mr_pool_integer (pool, 0);
  MrKeys keys = { mr_pool_slice (pool, delta->columns, 0, self->feed.n_identity),
                  mr_pool_slice (pool, self->columns, 0, self->feed.n_identity) };

  if (self->feed.n_identity == 0)
    mr_state_apply (self->replica, planner, self->columns, keys.keys, self->feed.delta);
  else
    self->replacing = mr_state_replace (
        self->replica, planner, self->columns,
        mr_rel_filter (delta, mr_pool_call (pool, "<", count, zero, NULL)), &keys,
        mr_rel_project (mr_rel_filter (delta, mr_pool_call (pool, ">", count, zero, NULL)),
                        mr_pool_slice (pool, delta->columns, 0, self->columns->len), NULL),
        mr_pool_list_of (pool, self->feed.delta, NULL));
}

void
mr_feed_apply (MrPlanner *planner, MrFeed *feed)
{
  Feed *self = (Feed *) feed;

  if (!self->applied && self->captured != NULL)
    add_diff (planner, self);
  if (!self->applied)
    add_apply (planner, self);
  self->applied = TRUE;
}

MrKept
mr_feeds_read (MrPlanner *planner, MrRel *source)
{
  MrPool *pool = planner->pool;
  Feed *self = find_feed (planner, source);
  GPtrArray *columns =
      mr_rel_renumber (mr_state_read (self->replica, planner, self->columns))->columns;
  GPtrArray *picked = mr_pool_list (pool);
  MrKept kept = {
    mr_state_read (self->replica, planner, columns),
    mr_planner_read_as (
        planner, self->feed.delta,
        mr_pool_concat (pool, columns,
                        mr_pool_list_of (pool, mr_planner_new_count (planner), NULL))),
    mr_pool_list_of (pool, self->feed.delta, NULL),
  };

  mr_feed_apply (planner, &self->feed);
  kept.now->name = kept.delta->name = source->name;
  for (guint i = 0; i < source->stored->len; i++)
    g_ptr_array_add (picked, columns->pdata[find_stored (self->source, source->stored->pdata[i])]);
  return mr_kept_project (kept, picked, source->columns);
}

void
mr_feeds_finish (MrPlanner *planner)
{
  for (guint i = 0; i < planner->plan->feeds->len; i++)
    {
      Feed *self = planner->plan->feeds->pdata[i];
      const char *sql = self->replacing != NULL
                            ? mr_state_write_upsert (self->replica, planner, self->feed.delta)
                            : NULL;

      if (sql != NULL)
        self->replacing->sql = sql;
      if (self->feed.place->driver->events != NULL)
        mr_feed_spare_replica (planner, &self->feed, self->replacing);
    }
}
