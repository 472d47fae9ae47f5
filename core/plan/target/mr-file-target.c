/* A file cannot be changed in place. So it is read into a table, which the modules load as they
 * would any other, and that is written out again. */
#include "plan/target/mr-target.h"

/* Returns: the stand-in, as filled in just those columns that the file has. */
static MrTable *
match_columns (const MrTargetPlan *self, GPtrArray *file_columns)
{
  MrPool *pool = self->planner->pool;
  const MrTarget *target = self->target;
  MrTable *table = mr_pool_alloc (pool, sizeof *table);

  *table = *target->table;
  table->columns = mr_pool_list (pool);
  for (guint i = 0; i < target->datastore->columns->len; i++)
    {
      MrColumn *column = target->datastore->columns->pdata[i];

      if (self->facts != NULL
          && mr_datastore_find_column (self->facts->table, column->name) == NULL)
        continue;
      g_ptr_array_add (file_columns, column);
      g_ptr_array_add (table->columns, table->datastore->columns->pdata[i]);
    }
  return table;
}

/* Whether the file holds the mapping's result and nothing else. */
static gboolean
is_whole_mirror (const MrTargetPlan *self)
{
  const MrTarget *target = self->target;

  return mr_module_mirrors (target->module) && target->scope == NULL
         && target->datastore->columns->len == self->columns->len;
}

void
mr_file_target_restore (MrTargetPlan *self)
{
  MrPlanner *planner = self->planner;
  const MrTarget *target = self->target;
  GPtrArray *columns = mr_pool_list (planner->pool);
  MrTable *table;
  MrFlow *flow;

  if (self->facts != NULL && self->facts->table == NULL)
    return;
  /* Its rows may clash under a new key, and the load brings them all back. */
  if (self->facts != NULL && self->facts->rekeyed && !self->facts->adopted
      && is_whole_mirror (self))
    return;
  table = match_columns (self, columns);
  if (columns->len == 0)
    return;
  flow = mr_planner_flow_of_file (planner, target->place, target->datastore, columns);
  flow->from_source = FALSE;
  mr_planner_add_transfer (planner, _ ("Read the file as it is"), flow, table)->restores = TRUE;
}

static gboolean
is_sorted (const MrRel *rel)
{
  while (rel->kind == MR_REL_PROJECT || rel->kind == MR_REL_FILTER)
    rel = mr_rel_input (rel, 0);
  return rel->kind == MR_REL_SORT;
}

static MrStep *
add_writing (MrTargetPlan *self, MrFlow *flow)
{
  const MrTarget *target = self->target;
  MrStep *step = mr_planner_add_transfer (
      self->planner, _ ("Write the file"), flow,
      mr_planner_add_table (self->planner, target->place, target->datastore, MR_TABLE_USER));

  step->publishes = TRUE;
  return step;
}

gboolean
mr_file_target_stream (MrTargetPlan *self)
{
  if (self->planner->options->dry_run || !is_whole_mirror (self) || self->mark != NULL
      || g_hash_table_size (self->options) > 0)
    return FALSE;
  add_writing (self, self->target->result)->counts = MR_COUNTS_INSERTED;
  return TRUE;
}

void
mr_file_target_publish (MrTargetPlan *self, MrRel *result, MrFlow *stream)
{
  MrPlanner *planner = self->planner;
  const MrTarget *target = self->target;
  const MrTable *table = target->table;
  MrFlow *flow = mr_pool_alloc (planner->pool, sizeof *flow);

  /* The stand-in keeps old rows where they were, which would undo the mapping's order. */
  self->target->ordered = is_sorted (result) && is_whole_mirror (self);
  if (target->ordered)
    *flow = *stream;
  else
    {
      *flow = *mr_planner_flow_in (
          planner, mr_rel_table (planner->pool, "t", table->name, table->datastore->columns), NULL,
          target->engine);
      flow->sql = mr_pool_printf (planner->pool, "%s\n  ORDER BY t.%s", flow->sql,
                                  target->engine->driver->syntax->row_id);
    }
  flow->from_source = FALSE;
  add_writing (self, flow);
}
