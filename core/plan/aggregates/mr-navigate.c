/* Which mappings can answer queries, and which of them each grouping of a query is read from. */
#include "base/mr-error.h"
#include "base/mr-names.h"
#include "drivers/mr-location.h"
#include "plan/aggregates/mr-flat.h"
#include "plan/rel/mr-optimize.h"
#include "plan/target/mr-target.h"

gboolean
mr_mapping_is_aggregate (const MrMapping *mapping)
{
  gboolean groups = FALSE;

  for (guint i = 0; i < mapping->components->len; i++)
    {
      MrComponentKind kind = ((MrComponent *) mapping->components->pdata[i])->kind;

      groups |= kind == MR_COMPONENT_AGGREGATE || kind == MR_COMPONENT_PIVOT;
    }
  return groups && !mr_mapping_is_virtual (mapping) && !mr_mapping_is_reusable (mapping)
         && !g_str_equal (mr_object_get (mapping, "answers"), "no");
}

/* Returns: (nullable): why the table of @node may hold other rows than the mapping gives. */
static const char *
find_target_obstacle (MrPlanner *planner, const MrNode *node)
{
  static const char *const properties[] = { "scope", "retention", "since", "before", "after" };
  const MrPlace *place = mr_planner_get_place_of (planner, node->datastore, NULL);
  const MrModule *module;

  for (gsize i = 0; i < G_N_ELEMENTS (properties); i++)
    if (mr_component_get (node->component, properties[i]) != NULL)
      return mr_pool_printf (planner->pool, _ ("its target has the property “%s”"), properties[i]);
  if (node->datastore->rules->len > 0 || mr_datastore_rejects_bad_rows (node->datastore))
    return _ ("its target may reject rows");
  if (place == NULL || !mr_driver_is_engine (place->driver) || place->driver->cluster != NULL)
    return _ ("its target is in no database that keeps a record of loads");
  module = mr_planner_find_module (planner, mr_component_get (node->component, "module"),
                                   MR_MODULE_INTEGRATE, place, NULL);
  return module == NULL || !mr_module_mirrors (module)
             ? _ ("its module keeps rows that have left its result")
             : NULL;
}

/* Returns: (nullable): the one target of @mapping, lowered in the pool of @planner. */
static MrTargetPlan *
lower_target (MrPlanner *planner, const MrMapping *mapping, const char **out_obstacle)
{
  MrAnalysis *analysis = mr_pool_keep (planner->pool, mr_analysis_new (planner->project, mapping),
                                       (GDestroyNotify) mr_analysis_unref);
  const GPtrArray *nodes = mr_analysis_get_nodes (analysis);
  MrPlanner *own = mr_pool_alloc (planner->pool, sizeof *own);
  const MrNode *node = NULL;
  guint n_targets = 0;

  for (guint i = 0; i < nodes->len; i++)
    if (((MrNode *) nodes->pdata[i])->component->kind == MR_COMPONENT_TARGET && n_targets++ == 0)
      node = nodes->pdata[i];
  *out_obstacle = _ ("it has errors");
  if (node == NULL || node->datastore == NULL || !mr_analysis_check (analysis, NULL))
    return NULL;
  *out_obstacle =
      n_targets > 1 ? _ ("it has several targets") : find_target_obstacle (planner, node);
  if (*out_obstacle != NULL)
    return NULL;
  *out_obstacle = _ ("it has errors");
  *own = (MrPlanner){ .pool = planner->pool, .project = planner->project, .mapping = mapping };
  return mr_target_plan_new_unstored (own, node, NULL);
}

static void
note_stored (MrSummary *self, const MrTargetPlan *target, const MrFlat *top)
{
  const GPtrArray *columns = ((MrLeaf *) top->leaves->pdata[0])->rel->columns;
  const char *live = mr_object_get (target->target->mapping, "live-from");

  self->stored = mr_pool_list (top->pool);
  self->live = -1;
  g_ptr_array_set_size (self->stored, (int) columns->len);
  for (guint i = 0; i < target->names->len; i++)
    {
      MrColumn *column = mr_datastore_find_column (self->datastore, target->names->pdata[i]);
      MrExpr *expr = mr_slots_get (top->columns, target->result->columns->pdata[i]);
      int index = mr_exprs_find (columns, expr);

      if (index < 0 || column == NULL || column->type.kind != expr->type.kind)
        continue;
      self->stored->pdata[index] = column;
      if (live != NULL && mr_name_equal (live, column->name) && (guint) index < self->n_groups)
        self->live = index;
    }
}

/* Returns: (nullable): why @mapping can answer no query. Otherwise it fills in the rest. */
static const char *
summarize (MrPlanner *planner, const MrMapping *mapping, MrSummary *self, MrRelPrinter *printer,
           const char **out_print)
{
  MrPool *pool = planner->pool;
  const char *obstacle;
  const MrTargetPlan *target = lower_target (planner, mapping, &obstacle);
  MrRel *pruned = target != NULL ? mr_optimize (target->result, NULL) : NULL;
  const MrRel *aggregate;
  MrFlat top;

  if (pruned == NULL)
    return obstacle;
  top = mr_flat_new (target->result);
  aggregate = ((MrLeaf *) top.leaves->pdata[0])->node;
  if (top.leaves->len > 1 || aggregate->kind != MR_REL_AGGREGATE)
    return _ ("it does not store its groups as they are");
  if (top.conjuncts->len > 0)
    return _ ("it stores only some of its groups");
  *out_print = mr_pool_printf (pool, "%s %s", mr_rel_print (pruned, printer),
                               mr_pool_join (pool, target->names, "\n"));
  if (printer->unsteady)
    return _ ("it depends on the clock, on a variable with a query or on native SQL");
  *self = (MrSummary){ mr_flat_new (mr_rel_input (aggregate, 0)), target->node->datastore,
                       .n_groups = aggregate->n_groups };
  self->exprs = mr_pool_substitute_all (pool, aggregate->exprs, self->flat.columns);
  note_stored (self, target, &top);
  return self->live < 0 && mr_object_get (mapping, "live-from") != NULL
             ? _ ("its property “live-from” names no column that it groups by")
             : NULL;
}

static char *
sign (MrPlanner *planner, const char *print)
{
  g_autoptr (GTimeZone) zone =
      mr_context_dup_zone (planner->project, planner->options->context, NULL);

  return zone == NULL
             ? NULL
             : g_compute_checksum_for_string (
                 G_CHECKSUM_SHA256,
                 mr_pool_printf (planner->pool, "%s %s", g_time_zone_get_identifier (zone), print),
                 -1);
}

char *
mr_aggregate_sign (const MrProject *project, const MrMapping *mapping, const MrPlanOptions *options,
                   MrValueLookup lookup, gconstpointer data)
{
  MrPlanner *planner = mr_planner_new (project, options);
  g_autoptr (MrPlan) plan = planner->plan;
  MrSummary summary;
  const char *print = NULL;

  planner->mapping = mapping;
  return summarize (planner, mapping, &summary, &(MrRelPrinter){ planner, lookup, data }, &print)
                 == NULL
             ? sign (planner, print)
             : NULL;
}

typedef struct
{
  MrRelPrinter printer;
  char *signature;
} Signing;

static MrRel *
sign_rows (MrPlanner *planner, MrRel *rel, gpointer data)
{
  Signing *self = data;

  self->printer.planner = planner;
  self->signature = sign (planner, mr_rel_print (rel, &self->printer));
  return NULL;
}

char *
mr_query_sign (const MrProject *project, const MrMapping *mapping, const MrPlanOptions *options,
               MrValueLookup lookup, gconstpointer data)
{
  Signing self = { { NULL, lookup, data } };

  mr_plan_new_rewritten (project, mapping, NULL, 0, options, sign_rows, &self, NULL);
  return self.signature;
}

typedef struct
{
  MrSummary summary;
  gboolean usable, fits, chosen, merged;
  const char *obstacle;
} Candidate;

typedef struct
{
  const GArray *permits;
  GArray *fits; /* (nullable): they are all that is wanted */
  Candidate *candidates;
  GHashTable *done; /* MrRel -> what it has become */
} Navigation;

/* One that needs no live rows is best, then the one that leaves least to join, then the coarsest.
 */
static gboolean
is_better (const MrRollupCost *a, const MrRollupCost *b)
{
  if (a->merged != b->merged)
    return b->merged;
  if (a->n_joined != b->n_joined)
    return a->n_joined < b->n_joined;
  return a->n_groups < b->n_groups;
}

static MrRel *
answer (Navigation *self, const MrRel *aggregate)
{
  Candidate *best = NULL;
  MrRel *result = NULL;
  MrRollupCost least = { 0 };

  for (guint i = 0; i < self->permits->len; i++)
    {
      Candidate *candidate = &self->candidates[i];
      MrRollupCost cost;
      MrRel *rel = candidate->usable
                       ? mr_rollup (aggregate, &candidate->summary, &cost, &candidate->obstacle)
                       : NULL;

      candidate->fits |= rel != NULL;
      if (rel == NULL || (best != NULL && !is_better (&cost, &least)))
        continue;
      best = candidate;
      least = cost;
      result = rel;
    }
  if (best != NULL)
    {
      best->chosen = TRUE;
      best->merged |= least.merged;
    }
  return result;
}

static MrRel *
rewrite (Navigation *self, MrRel *rel)
{
  MrRel *result = g_hash_table_lookup (self->done, rel);
  GPtrArray *inputs;
  gboolean changed = FALSE;

  if (result == NULL && rel->kind == MR_REL_AGGREGATE)
    result = answer (self, rel);
  if (result == NULL)
    {
      inputs = mr_pool_list (rel->pool);
      for (guint i = 0; i < rel->inputs->len; i++)
        {
          g_ptr_array_add (inputs, rewrite (self, mr_rel_input (rel, i)));
          changed |= inputs->pdata[i] != rel->inputs->pdata[i];
        }
      result = changed ? mr_rel_copy (rel, inputs) : rel;
    }
  g_hash_table_insert (self->done, rel, result);
  return result;
}

static MrRel *
navigate (MrPlanner *planner, MrRel *rel, gpointer data)
{
  Navigation *self = data;

  self->candidates = mr_pool_alloc (planner->pool, self->permits->len * sizeof (Candidate));
  self->done = mr_slots_new (planner->pool);
  for (guint i = 0; i < self->permits->len; i++)
    {
      const MrPermit *permit = &g_array_index (self->permits, MrPermit, i);
      Candidate *candidate = &self->candidates[i];
      const char *print;

      candidate->obstacle =
          summarize (planner, permit->mapping, &candidate->summary, &(MrRelPrinter){ 0 }, &print);
      candidate->usable = candidate->obstacle == NULL;
      candidate->summary.until = permit->until;
    }
  rel = rewrite (self, rel);
  for (guint i = 0; self->fits != NULL && i < self->permits->len; i++)
    {
      const Candidate *candidate = &self->candidates[i];
      MrFit *fit = &g_array_index (self->fits, MrFit, i);

      fit->chosen = candidate->chosen;
      fit->merged = candidate->merged;
      if (candidate->fits || candidate->obstacle != NULL)
        mr_set_string (&fit->obstacle, candidate->fits ? NULL : candidate->obstacle);
    }
  return self->fits == NULL ? rel : NULL;
}

static void
fit_clear (gpointer data)
{
  g_free (((MrFit *) data)->obstacle);
}

GArray *
mr_navigate_fit (const MrProject *project, const MrMapping *query, const GArray *permits,
                 const MrPlanOptions *options)
{
  Navigation self = { permits, g_array_new (FALSE, FALSE, sizeof (MrFit)) };

  g_array_set_clear_func (self.fits, fit_clear);
  for (guint i = 0; i < permits->len; i++)
    g_array_append_vals (self.fits,
                         &(MrFit){ g_array_index (permits, MrPermit, i).mapping,
                                   g_strdup (_ ("the query does not group its rows")) },
                         1);
  if (permits->len > 0)
    mr_plan_new_rewritten (project, query, NULL, 0, options, navigate, &self, NULL);
  return self.fits;
}

MrPlan *
mr_plan_new_navigated (const MrProject *project, const MrMapping *query, guint limit,
                       const GArray *permits, const MrPlanOptions *options, GError **error)
{
  return mr_plan_new_rewritten (project, query, NULL, limit, options, navigate,
                                &(Navigation){ permits }, error);
}
