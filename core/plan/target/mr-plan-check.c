/* The steps that divert a target's rejects, and those of the check module that keeps them. */
#include "plan/target/mr-judge.h"

#include "model/mr-dependency.h"
#include "model/mr-rules.h"
#include "plan/delta/mr-delta-detour.h"
#include "plan/delta/mr-events-design.h"
#include "plan/mr-support.h"
#include "plan/sql/mr-sql-search.h"
#include "plan/target/mr-period.h"
#include "plan/target/mr-stuck.h"
#include "plan/target/mr-target-sql.h"

#define MAX_TABLE_NAME 40

static const struct
{
  const char *name;
  MrKind kind;
} reject_columns[MR_N_REJECT_COLUMNS] = {
  [MR_REJECT_ID] = { "id", MR_KIND_INTEGER },
  [MR_REJECT_RULE] = { "rule", MR_KIND_TEXT },
  [MR_REJECT_REASON] = { "reason", MR_KIND_TEXT },
  [MR_REJECT_ORIGINAL] = { "original", MR_KIND_TEXT },
  [MR_REJECT_SOURCE] = { "source", MR_KIND_TEXT },
  [MR_REJECT_PART] = { "part", MR_KIND_TEXT },
  [MR_REJECT_LINE] = { "line", MR_KIND_INTEGER },
  [MR_REJECT_COPIES] = { "copies", MR_KIND_INTEGER },
  [MR_REJECT_RUN] = { "run", MR_KIND_INTEGER },
  [MR_REJECT_TIME] = { "rejected_at", MR_KIND_TIMESTAMPTZ },
  [MR_REJECT_DISCARDED] = { "discarded", MR_KIND_BOOLEAN },
};

GArray *
mr_reject_fields_new (void)
{
  GArray *fields = mr_fields_new ();

  for (guint i = 0; i < MR_N_REJECT_COLUMNS; i++)
    mr_fields_add (fields, reject_columns[i].name, mr_type_of (reject_columns[i].kind));
  return fields;
}

char *
mr_reject_select (const MrCheck *check, const char *condition)
{
  GString *sql = g_string_new ("SELECT ");

  for (guint i = 0; i < MR_N_REJECT_COLUMNS; i++)
    g_string_append_printf (sql, "%s%s", i > 0 ? ", " : "", reject_columns[i].name);
  g_string_append_printf (sql, " FROM %s", check->table->name);
  if (condition != NULL)
    g_string_append_printf (sql, " WHERE %s", condition);
  return g_string_free (sql, FALSE);
}

static GPtrArray *
new_reject_columns (MrPool *pool)
{
  GPtrArray *columns = mr_pool_list (pool);

  for (guint i = 0; i < MR_N_REJECT_COLUMNS; i++)
    g_ptr_array_add (columns,
                     mr_pool_column (pool, reject_columns[i].name,
                                     mr_type_of (reject_columns[i].kind), i != MR_REJECT_ID));
  return columns;
}

/* People query the table, so it has its target's name wherever that is a plain one. */
static const char *
name_table (MrPool *pool, const char *claim)
{
  g_autofree char *plain =
      g_strcanon (g_strndup (claim, MAX_TABLE_NAME), G_CSET_a_2_z G_CSET_DIGITS "_", '_');
  g_autofree char *hash = g_compute_checksum_for_string (G_CHECKSUM_SHA256, claim, -1);

  return g_str_equal (plain, claim) ? mr_pool_printf (pool, "mr_rejects_%s", plain)
                                    : mr_pool_printf (pool, "mr_rejects_%s_%.8s", plain, hash);
}

static gboolean
is_target (const MrProject *project, const MrDatastore *datastore)
{
  const GPtrArray *mappings = mr_project_list (project, MR_OBJECT_MAPPING);

  for (guint i = 0; i < mappings->len; i++)
    {
      g_autoptr (GPtrArray) targets = mr_mapping_list_targets (project, mappings->pdata[i]);

      if (g_ptr_array_find_with_equal_func (targets, datastore->object.name, g_str_equal, NULL))
        return TRUE;
    }
  return FALSE;
}

gboolean
mr_check_vet_sources (const MrTargetPlan *self, GError **error)
{
  for (guint i = 0; i < self->reads->len; i++)
    {
      const MrRead *read = self->reads->pdata[i];
      const MrDriver *driver = read->place->driver;
      const MrObject *object = &read->datastore->object;

      if (driver->events == NULL && driver->adapt_property != NULL
          && mr_datastore_rejects_bad_rows (read->datastore)
          && driver->adapt_property (
                 read->datastore,
                 mr_property_spec_find (mr_properties_get_specs (object->properties), "bad-rows",
                                        NULL))
                 == NULL
          && !is_target (self->planner->project, read->datastore))
        return mr_fail (
            error, MR_ERROR_INVALID,
            _ ("The faults of “%s” cannot be rejected row by row. Run “millrace set %s bad-rows "
               "fail”."),
            object->name, object->name);
    }
  return TRUE;
}

void
mr_check_open (MrTargetPlan *self)
{
  MrPlanner *planner = self->planner;
  MrCheck *check = self->check;
  MrTarget *target = self->target;
  const char *name = name_table (planner->pool, target->claim);
  MrDatastore *shape;

  for (guint i = 0; i < self->reads->len; i++)
    {
      const MrRead *read = self->reads->pdata[i];

      /* An event is rejected once, under the first of its datastores. */
      if (read->place->driver->events != NULL)
        {
          g_autoptr (GPtrArray) family = mr_events_find_family (planner->project, read->datastore);

          g_ptr_array_add (check->sources, (char *) mr_object_get_name (family->pdata[0]));
        }
      else if (read->place->driver->syntax == NULL
               && mr_datastore_rejects_bad_rows (read->datastore))
        {
          g_ptr_array_add (check->sources, read->datastore->object.name);
          check->reads_files = TRUE;
        }
    }
  if (!target->place->driver->is_plain)
    target->rejects = mr_pool_text (
        planner->pool, target->engine->driver->syntax->table_name (name, MR_TABLE_STATE));
  if (self->judged == NULL && check->sources->len == 0)
    return;
  shape = mr_planner_new_shape (planner, target->engine, name, new_reject_columns (planner->pool));
  mr_properties_set (shape->object.properties, "key", "id");
  check->table = mr_planner_add_table (planner, target->engine, shape, MR_TABLE_STATE);
  check->waiting = mr_pool_printf (
      planner->pool, "SELECT coalesce(sum(copies), 0) AS n FROM %s WHERE NOT discarded",
      check->table->name);
  target->check = check;
}

/* Returns: the first @width columns of the rows of @judged whose verdict passes @test. */
static MrFlow *
select_judged (MrPlanner *planner, const MrFlow *judged, guint width, const char *test)
{
  MrPool *pool = planner->pool;
  MrFlow *flow = mr_pool_alloc (pool, sizeof *flow);
  GPtrArray *names = mr_pool_list (pool);

  *flow = (MrFlow){ .place = judged->place, .from_source = judged->from_source };
  flow->fields = mr_pool_keep (pool, mr_fields_new (), (GDestroyNotify) g_array_unref);
  for (guint i = 0; i < width; i++)
    {
      const MrField *field = &g_array_index (judged->fields, MrField, i);

      mr_fields_add (flow->fields, field->name, field->type);
      g_ptr_array_add (names, (char *) mr_planner_quote (planner, judged->place, field->name));
    }
  flow->sql = mr_pool_printf (pool, "SELECT %s\nFROM (\n%s\n) AS judged\nWHERE mr_verdict %s",
                              mr_pool_join (pool, names, ", "), judged->sql, test);
  return flow;
}

static MrFlow *
select_passing (MrTargetPlan *self, MrFlow *judged)
{
  MrFlow *flow = select_judged (self->planner, judged, self->names->len, "IS NULL");

  flow->judged = judged;
  flow->check = self->check;
  g_ptr_array_add (self->planner->flows, flow);
  return flow;
}

static GPtrArray *
name_judged (const MrTargetPlan *self)
{
  GPtrArray *names = mr_pool_concat (self->planner->pool, self->names, NULL);

  while (names->len + 1 < self->judged->columns->len)
    g_ptr_array_add (names,
                     (char *) mr_pool_printf (self->planner->pool, "mr_misfit_%u", names->len));
  g_ptr_array_add (names, (char *) "mr_verdict");
  return names;
}

/* Rows that stream straight from a file, or from a database that lacks what the rules need, would
 * have to be staged for them. Instead, they are judged in passing, in @scratch, which needs only
 * the tables that the rules look into. *@out_flow stays NULL where that cannot be. */
static gboolean
judge_in_passing (MrTargetPlan *self, MrPlace *engine, MrPlace *scratch, MrFlow **out_flow,
                  GError **error)
{
  MrPlanner *planner = self->planner;
  MrPool *pool = planner->pool;
  MrFlow *fed = mr_planner_flow_direct (planner, self->unjudged, self->names, engine);
  GPtrArray *columns = mr_pool_list (pool);
  MrFlow *judged, *flow;
  MrScreening *screening = mr_pool_alloc (pool, sizeof *screening);
  MrTable *stream;
  MrRel *rel;

  if (fed == NULL || fed->place == engine || !fed->from_source || scratch == engine
      || scratch->driver->annotate == NULL)
    return TRUE;
  for (guint i = 0; i < self->names->len; i++)
    g_ptr_array_add (columns, mr_pool_column_for (pool, self->names->pdata[i],
                                                  self->unjudged->columns->pdata[i]));
  g_ptr_array_add (columns, mr_pool_column (pool, "mr_place", mr_type_of (MR_KIND_INTEGER), FALSE));
  stream = mr_planner_add_work_table (planner, scratch, "stream", columns);
  stream->name = mr_planner_quote (planner, scratch, mr_datastore_get_resource (stream->datastore));
  if ((rel = mr_judge_stream (self, mr_planner_read_table (planner, stream, "stream"), screening))
      == NULL)
    return TRUE;
  if ((rel = mr_planner_gather (planner, rel, scratch, error)) == NULL)
    return FALSE;
  judged = mr_planner_flow_in (planner, rel, NULL, scratch);
  screening->rows = fed;
  screening->stream = stream->datastore;
  judged->screening = screening;
  judged->from_source = TRUE;
  *out_flow = flow = mr_pool_alloc (pool, sizeof *flow);
  *flow = (MrFlow){
    fed->place,
    mr_pool_printf (
        pool, "%s;\n%s-- This gives a verdict, in passing, to those that do not plainly pass:\n%s",
        fed->sql,
        screening->uniques->len > 0 ? "-- Values that must be unique are counted. If any repeat, "
                                      "the cycle starts again, and rejects their rows.\n"
                                    : "",
        judged->sql),
    fed->fields,
    .from_source = TRUE,
    .judged = judged,
    .check = self->check
  };
  g_ptr_array_add (planner->flows, flow);
  return TRUE;
}

MrFlow *
mr_check_flow (MrTargetPlan *self, MrPlace *engine, gboolean only_streamed, GError **error)
{
  MrFlow *judged, *flow = NULL;

  if (self->judged == NULL)
    return mr_planner_flow (self->planner, self->result, self->names, engine, error);
  judged = mr_planner_flow_direct (self->planner, self->judged, name_judged (self), engine);
  if (only_streamed && self->unjudged != NULL
      && (!judge_in_passing (self, engine,
                             judged != NULL ? judged->place
                                            : mr_planner_get_engine (self->planner, NULL),
                             &flow, error)
          || flow != NULL))
    return flow;
  if (judged == NULL)
    judged = mr_planner_flow (self->planner, self->judged, name_judged (self), engine, error);
  return judged != NULL ? select_passing (self, judged) : NULL;
}

static MrStep *
add_sifting (MrTargetPlan *self, MrFlow *failing, MrStepPass pass)
{
  MrStep *step =
      mr_planner_add_step (self->planner, MR_STEP_SIFT,
                           pass == MR_PASS_FULL ? _ ("Find the rejects, unless the load met them")
                                                : _ ("Find the rejects that came or went"),
                           failing->place);

  step->read = failing;
  step->pass = pass;
  return step;
}

MrKept
mr_check_keep (MrTargetPlan *self)
{
  MrPlanner *planner = self->planner;
  MrPool *pool = planner->pool;
  MrTarget *target = self->target;
  GPtrArray *columns;
  MrExpr *passes;
  MrRel *whole;
  MrKept kept;

  if (self->judged == NULL)
    {
      kept = mr_period_retain_kept (self, mr_keep (planner, self->result));
      target->result = mr_planner_flow_in (planner, kept.now, self->names, target->engine);
      return kept;
    }
  kept = mr_keep (planner, mr_detour_isolate (
                               self->judged, mr_driver_get_dialect (target->engine->driver, pool)));
  kept = mr_period_retain_kept (self, kept);
  whole = mr_stuck_matters (self) ? mr_stuck_add_held (self, kept.now) : kept.now;
  target->result = select_passing (
      self, mr_planner_flow_in (planner, whole, name_judged (self), target->engine));
  passes = mr_judge_passes (pool, kept.now->columns);
  if (kept.delta != NULL)
    {
      MrRel *failing = mr_rel_filter (kept.delta, mr_pool_call (pool, "not", passes, NULL));

      add_sifting (self,
                   mr_planner_flow_in (planner, mr_delta_fold (failing), NULL, target->engine),
                   MR_PASS_CHANGES)
          ->needs = kept.needs;
    }
  if (mr_stuck_matters (self))
    return kept;
  columns = mr_pool_slice (pool, kept.now->columns, 0, self->names->len);
  return mr_kept_project (mr_kept_filter (kept, passes), columns, columns);
}

void
mr_check_add_holder (MrTargetPlan *self, guint first)
{
  MrPool *pool = self->planner->pool;
  GPtrArray *steps = self->planner->plan->steps;
  gboolean deletes = FALSE;
  MrTargetSql sql;
  MrStep *step;

  for (guint i = first; i < steps->len; i++)
    deletes |= ((MrStep *) steps->pdata[i])->counts == MR_COUNTS_DELETED;
  /* Without a key, a row that changed would stay beside its new self. */
  if (!self->check->reads_files || !deletes || self->key->len == 0)
    return;
  sql = mr_target_sql_new (self, pool);
  step = mr_planner_add_sql (
      self->planner, _ ("Hold back deletes, if a row cannot be read"), self->target->engine,
      mr_sql_delete_among (
          pool, sql.syntax, sql.changes, sql.syntax->row_id,
          mr_pool_printf (pool,
                          "SELECT c.mr_id FROM (SELECT %s AS mr_id, max(%s) OVER (PARTITION BY %s) "
                          "AS mr_most FROM %s) AS c WHERE c.mr_most < 0",
                          sql.syntax->row_id, sql.count, mr_target_sql_names (&sql, sql.key, ""),
                          sql.changes)));
  step->when = MR_WHEN_LATER;
  g_ptr_array_insert (steps, (int) first, g_ptr_array_steal_index (steps, steps->len - 1));
  self->check->holder = step;
}

/* Returns: the tests as SQL comments. They are a part of the design, so a change syncs in full. */
static const char *
describe_tests (MrPool *pool, const MrCheck *check)
{
  GPtrArray *lines = mr_pool_list (pool);

  for (guint i = 0; i < check->rules->len; i++)
    g_ptr_array_add (lines, (char *) mr_pool_printf (pool, "-- %u, %s: %s", i,
                                                     (char *) check->rules->pdata[i],
                                                     (char *) check->reasons->pdata[i]));
  for (guint i = 0; i < check->sources->len; i++)
    g_ptr_array_add (lines, (char *) mr_pool_printf (pool, "-- %s: %s", MR_RULE_UNREADABLE,
                                                     (char *) check->sources->pdata[i]));
  for (guint i = 0; i < lines->len; i++)
    g_strdelimit (lines->pdata[i], "\r\n", ' ');
  return mr_pool_join (pool, lines, "\n");
}

static void
add_comparing (MrTargetPlan *self, MrTable *found, MrStepPass pass)
{
  MrStep *step =
      mr_planner_add_step (self->planner, MR_STEP_REJECT,
                           _ ("Note how the rejects differ from those kept"), found->place);

  step->sql = describe_tests (self->planner->pool, self->check);
  step->fills = found;
  step->pass = pass;
}

/* A row that is still there may have other copies, another line, or other rules that it breaks. */
static const char *
write_recount (MrPool *pool, const MrSyntax *syntax, const char *table, const char *found)
{
  const char *netted = mr_pool_printf (
      pool,
      "(SELECT id, sum(copies) AS copies, min(line) AS line,\n"
      "  min(CASE WHEN copies > 0 THEN rule END) AS rule,\n"
      "  min(CASE WHEN copies > 0 THEN reason END) AS reason\n  FROM %s GROUP BY id) AS c",
      found);
  const char *t = syntax->joins_to_change ? "t." : "";
  const char *set = mr_pool_printf (
      pool,
      "SET %scopies = t.copies + c.copies, %sline = coalesce(c.line, t.line),\n"
      "  %srule = coalesce(c.rule, t.rule), %sreason = coalesce(c.reason, t.reason)",
      t, t, t, t);
  const char *where =
      "WHERE t.id = c.id\n"
      "  AND (c.copies <> 0 OR c.line <> t.line OR c.rule <> t.rule OR c.reason <> t.reason)";

  if (syntax->joins_to_change)
    return mr_pool_printf (pool, "UPDATE %s %s %s AS t\n%s\n%s", netted, syntax->driven_join, table,
                           set, where);
  return mr_pool_printf (pool, "UPDATE %s AS t\n%s\nFROM %s\n%s", table, set, netted, where);
}

/* Returns: (nullable): a query that gives the number of rejects, if that is past @limit. */
static const char *
write_excess (const MrTargetPlan *self, const MrRejectLimit *limit)
{
  MrPool *pool = self->planner->pool;
  const char *waiting = self->check->waiting;

  if (!limit->is_set)
    return NULL;
  if (!limit->is_share)
    return mr_pool_printf (pool, "SELECT n FROM (%s) AS w WHERE n > %" G_GINT64_FORMAT, waiting,
                           limit->most);
  return mr_pool_printf (pool,
                         "SELECT n FROM (%s) AS w\nWHERE n > 0 AND n * 10000 > %" G_GINT64_FORMAT
                         " * (n + (%s))",
                         waiting, limit->most, self->target->size);
}

static GVariant *
make_globals (const MrTargetPlan *self, const MrTable *found, const MrRejectLimit *limit)
{
  MrPlanner *planner = self->planner;
  MrPool *pool = planner->pool;
  const MrTable *table = self->check->table;
  const MrSyntax *syntax = table->place->driver->syntax;
  const char *key = mr_pool_text (pool, syntax->create_key (table->datastore, table->role));
  GVariantBuilder all = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);
  GVariantBuilder target = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);
  GVariantBuilder rejects = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);
  GVariantBuilder work = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);

  mr_globals_add (&target, "name", self->target->datastore->object.name);
  mr_globals_add (&target, "technology", table->place->driver->technology);
  mr_globals_add (&rejects, "table", table->name);
  mr_globals_add (&rejects, "create", mr_planner_create_table (planner, table));
  mr_globals_add (&rejects, "create_key", key);
  mr_globals_add (&rejects, "recount", write_recount (pool, syntax, table->name, found->name));
  mr_globals_add (
      &rejects, "delete",
      mr_sql_delete_among (
          pool, syntax, table->name, "id",
          mr_pool_printf (
              pool, "SELECT c.id FROM %s AS c %s %s AS r\nWHERE r.id = c.id AND r.copies <= 0",
              found->name, syntax->joins_to_change ? syntax->driven_join : "CROSS JOIN",
              table->name)));
  mr_globals_add (&rejects, "limit", mr_object_get (self->node->datastore, "reject-limit"));
  mr_globals_add (&rejects, "excess", write_excess (self, limit));
  mr_globals_add (&work, "table", found->name);
  mr_globals_add (&all, "mapping", self->target->mapping->object.name);
  g_variant_builder_add (&all, "{sv}", "target", g_variant_builder_end (&target));
  g_variant_builder_add (&all, "{sv}", "rejects", g_variant_builder_end (&rejects));
  g_variant_builder_add (&all, "{sv}", "found", g_variant_builder_end (&work));
  return g_variant_builder_end (&all);
}

gboolean
mr_check_add_steps (MrTargetPlan *self, GError **error)
{
  MrPlanner *planner = self->planner;
  MrPool *pool = planner->pool;
  MrTarget *target = self->target;
  GPtrArray *steps = planner->plan->steps;
  const char *name = mr_object_get (self->node->datastore, "check");
  MrFlow *judged = self->judged != NULL ? target->result->judged : NULL;
  const MrModule *module;
  MrRejectLimit limit;
  MrTable *found;
  guint first;

  if (target->check == NULL)
    return TRUE;
  module = mr_planner_find_module (planner, name != NULL ? name : "rules", MR_MODULE_CHECK,
                                   target->engine, error);
  if (module == NULL
      || !mr_reject_limit_parse (mr_object_get (self->node->datastore, "reject-limit"), &limit,
                                 error))
    return FALSE;
  if (judged != NULL && judged->screening != NULL)
    add_sifting (self, judged, MR_PASS_FULL);
  else if (judged != NULL)
    add_sifting (self, select_judged (planner, judged, judged->fields->len, "IS NOT NULL"),
                 MR_PASS_FULL);
  found = mr_planner_add_work_table (planner, target->engine, "rejects", new_reject_columns (pool));
  mr_planner_add_sql (planner, _ ("Prepare a work table"), target->engine,
                      mr_planner_create_table (planner, found))
      ->when = MR_WHEN_SET_UP;
  add_comparing (self, found, MR_PASS_FULL);
  if (planner->plan->engine != NULL)
    add_comparing (self, found, MR_PASS_CHANGES);
  first = steps->len;
  if (!mr_planner_add_module (planner, module, make_globals (self, found, &limit), NULL,
                              target->engine, target->engine, error))
    return FALSE;
  /* A share takes a count of the target, which only a change among the rejects is worth. */
  for (guint i = first; planner->plan->engine != NULL && i < steps->len; i++)
    if (((MrStep *) steps->pdata[i])->kind != MR_STEP_ASSERT || limit.is_share)
      ((MrStep *) steps->pdata[i])->needs = mr_pool_list_of (pool, found, NULL);
  return TRUE;
}

MrPlan *
mr_plan_new_for_rejects (const MrProject *project, const MrMapping *mapping,
                         const MrPlanOptions *options, GError **error)
{
  MrPlanner *planner = mr_planner_new (project, options);
  g_autoptr (MrPlan) plan = planner->plan;
  GPtrArray *targets = mr_target_plans_new (planner, mapping, error);

  for (guint i = 0; targets != NULL && i < targets->len; i++)
    {
      MrTargetPlan *each = targets->pdata[i];

      each->target->result =
          mr_check_flow (each, mr_planner_get_engine (planner, NULL), FALSE, error);
      if (each->target->result == NULL)
        return mr_planner_blame (planner, error);
    }
  return targets != NULL ? g_steal_pointer (&plan) : NULL;
}
