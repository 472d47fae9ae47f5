#include "plan/target/mr-period.h"

#include "base/mr-calendar.h"
#include "base/mr-names.h"
#include "drivers/mr-location.h"
#include "plan/rel/mr-optimize.h"
#include "plan/sql/mr-sql-search.h"
#include "plan/target/mr-judge.h"
#include "plan/target/mr-own-columns.h"
#include "plan/target/mr-side.h"

/* Further back, the cut-off would lie before the first day of the calendar. */
#define MAX_RETENTION_MONTHS (1000 * 12)

static const char *
get (const MrTargetPlan *self, const char *property)
{
  return mr_component_get (self->node->component, property);
}

static const char *
get_name (const MrTargetPlan *self)
{
  return self->node->datastore->object.name;
}

static MrExpr *
get_date (const MrTargetPlan *self)
{
  return self->stored->columns->pdata[self->dated];
}

static gboolean
find_date (MrTargetPlan *self, GError **error)
{
  const char *name = get (self, "dated-by");
  int index = name != NULL ? mr_name_find (self->columns, mr_column_get_name, name) : -1;
  MrKind kind;

  if (self->target->place != self->target->engine || self->target->module->keeps_versions)
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("“%s” cannot be loaded by period, as it keeps versions or is no table that "
                       "SQL can change in bulk. Filter the mapping instead."),
                    get_name (self));
  if (name == NULL)
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("Nothing says how old a row of “%s” is. Name a date or timestamp with "
                       "“millrace set %s dated-by COLUMN”."),
                    get_name (self), self->target->mapping->object.name);
  if (index < 0)
    return mr_fail (error, MR_ERROR_INVALID, _ ("“%s” is dated by “%s”, which is not mapped.%s"),
                    get_name (self), name,
                    mr_pool_text (self->planner->pool,
                                  mr_name_suggest (self->columns, mr_column_get_name, name)));
  self->dated = (guint) index;
  kind = get_date (self)->type.kind;
  return kind == MR_KIND_DATE || kind == MR_KIND_TIMESTAMP || kind == MR_KIND_TIMESTAMPTZ
         || mr_fail (error, MR_ERROR_INVALID,
                     _ ("“%s” is dated by “%s”, which is of the type %s. Cast it to a date or a "
                        "timestamp."),
                     get_name (self), name, mr_kind_get_name (kind));
}

/* Returns: (nullable): whether a stored row lies before the start of @day, in the context's zone.
 */
static MrExpr *
is_before (const MrTargetPlan *self, const char *day, GError **error)
{
  MrPool *pool = self->planner->pool;
  g_autoptr (GTimeZone) zone =
      mr_context_dup_zone (self->planner->project, self->planner->options->context, error);
  MrType type = mr_type_of (get_date (self)->type.kind);
  MrScratch scratch;
  MrValue value;

  if (!mr_date_is_canonical (day, strlen (day)))
    return mr_fail_null (error, MR_ERROR_INVALID,
                         _ ("“%s” is loaded since “%s”, which is no day. Write one as YYYY-MM-DD."),
                         get_name (self), day);
  if (zone == NULL || !mr_value_parse (type, day, strlen (day), zone, &scratch, &value, error))
    return NULL;
  return mr_pool_call (pool, "<", get_date (self),
                       mr_pool_expr (pool, mr_expr_new_literal (&value, type)), NULL);
}

/* A row without a date is never old. */
static MrExpr *
unless (const MrTargetPlan *self, MrExpr *old)
{
  MrPool *pool = self->planner->pool;

  return mr_pool_call (pool, "or", mr_pool_call (pool, "not", old, NULL),
                       mr_pool_call (pool, "is null", get_date (self), NULL), NULL);
}

static MrExpr *
both (MrPool *pool, MrExpr *first, MrExpr *second)
{
  return first != NULL ? mr_pool_call (pool, "and", first, second, NULL) : second;
}

static MrExpr *
over (const MrTargetPlan *self, MrExpr *condition, const GPtrArray *columns)
{
  MrPool *pool = self->planner->pool;

  return mr_pool_substitute (pool, condition,
                             mr_slots_new_for (pool, self->stored->columns, columns));
}

/* A row whose date moves into the period is still found by its key, so @owned stays. */
static void
narrow (MrTargetPlan *self, MrExpr *condition)
{
  self->period = condition;
  self->current = both (self->planner->pool, self->current, condition);
  self->target->partial = TRUE;
}

static gboolean
apply_chunk (MrTargetPlan *self, const MrChunk *chunk, GError **error)
{
  MrPool *pool = self->planner->pool;
  MrExpr *early = is_before (self, chunk->from, error);
  MrExpr *in_time = early != NULL ? is_before (self, chunk->to, error) : NULL;

  if (in_time != NULL)
    narrow (self, both (pool, mr_pool_call (pool, "not", early, NULL), in_time));
  return in_time != NULL;
}

static gboolean
bind_retention (MrTargetPlan *self, const char *text, GError **error)
{
  MrPool *pool = self->planner->pool;
  MrKind kind = get_date (self)->type.kind;
  MrCutoff *cutoff;
  MrInterval span;

  if (!mr_interval_parse (text, strlen (text), &span) || !g_ascii_isalpha (text[strlen (text) - 1])
      || span.months < 0 || span.days < 0 || span.microseconds < 0
      || mr_interval_compare (span, (MrInterval){ 0 }) == 0
      || mr_interval_compare (span, (MrInterval){ MAX_RETENTION_MONTHS }) > 0)
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("The retention of “%s” is “%s”. Write a length of time with its unit, such "
                       "as “30 days” or “7 years”, of at most 1000 years."),
                    get_name (self), text);
  /* Not every database can count days in every zone, so the runner does. The name tells plans with
   * different retentions apart. */
  cutoff = mr_pool_alloc (pool, sizeof *cutoff);
  *cutoff = (MrCutoff){ mr_pool_printf (pool, "mr_cutoff_%s_%d_%d_%" G_GINT64_FORMAT,
                                        mr_kind_get_name (kind), span.months, span.days,
                                        span.microseconds),
                        kind, span };
  self->target->cutoff = cutoff;
  self->cutoff =
      mr_pool_expr (pool, mr_expr_copy (mr_target_plan_bind (self, "now()", mr_pool_list (pool),
                                                             MR_KIND_TIMESTAMPTZ, NULL)));
  mr_set_string (&self->cutoff->name, cutoff->parameter);
  self->cutoff->type = mr_type_of (kind);
  self->expired = mr_pool_call (pool, "<", get_date (self), self->cutoff, NULL);
  return TRUE;
}

gboolean
mr_period_apply (MrTargetPlan *self, GError **error)
{
  const MrChunk *chunk = self->planner->options->chunk;
  const char *retention = get (self, "retention");
  const char *since = get (self, "since");
  MrExpr *early = NULL;

  if (chunk == NULL && retention == NULL && since == NULL)
    return TRUE;
  if (!find_date (self, error) || (retention != NULL && !bind_retention (self, retention, error))
      || (since != NULL && (early = is_before (self, since, error)) == NULL))
    return FALSE;
  self->target->since = since;
  if (chunk == NULL && early != NULL)
    narrow (self, unless (self, early));
  /* The live load may be at work on all other rows. */
  if (chunk != NULL && early != NULL)
    self->owned = both (self->planner->pool, self->owned, early);
  return chunk == NULL || apply_chunk (self, chunk, error);
}

/* Returns: @condition over a row of the result. Rules judge the rows of all periods, so that their
 * verdicts and the rejects are the same whichever one is loaded. */
static MrExpr *
admits (const MrTargetPlan *self, MrExpr *condition, const GPtrArray *columns)
{
  MrPool *pool = self->planner->pool;

  condition = over (self, condition, columns);
  if (self->judged == NULL)
    return condition;
  return mr_pool_call (pool, "or", condition,
                       mr_pool_call (pool, "not", mr_judge_passes (pool, columns), NULL), NULL);
}

static MrRel *
filter (const MrTargetPlan *self, MrExpr *condition)
{
  MrRel *rows = self->judged != NULL ? self->judged : self->result;

  return mr_rel_filter (rows, admits (self, condition, rows->columns));
}

static void
replace (MrTargetPlan *self, MrRel *rows)
{
  if (self->judged != NULL)
    mr_judge_replace (self, rows);
  else
    self->result = rows;
}

gboolean
mr_period_narrow (MrTargetPlan *self, GError **error)
{
  MrRel *rows;

  if (self->period == NULL)
    return TRUE;
  /* Rejects are left to the mapping's runs. */
  if (self->planner->options->chunk != NULL)
    self->judged = NULL;
  if ((rows = mr_optimize (filter (self, self->period), error)) != NULL)
    replace (self, rows);
  return rows != NULL;
}

void
mr_period_retain (MrTargetPlan *self)
{
  if (self->expired != NULL)
    replace (self, filter (self, unless (self, self->expired)));
}

MrKept
mr_period_retain_kept (const MrTargetPlan *self, MrKept rows)
{
  if (self->expired == NULL)
    return rows;
  return mr_kept_filter (rows, admits (self, unless (self, self->expired), rows.now->columns));
}

/* Returns: the condition that a row t has expired. No index serves a column that is read through a
 * function, but the dates that Millrace stored there sort as they are spelled. */
static const char *
print_expired (const MrTargetPlan *self)
{
  MrPool *pool = self->planner->pool;
  const MrTable *table = self->target->table;
  const MrSyntax *syntax = table->place->driver->syntax;
  const MrColumn *column = table->columns->pdata[self->dated];
  const char *held = mr_pool_printf (pool, "t.%s", mr_own_columns_quote (self, self->dated));
  const char *exact = mr_fragments_print_condition (self, both (pool, self->owned, self->expired));
  gboolean plain;

  g_free (syntax->read_column (table->datastore, column, held, &plain));
  if (plain || (self->facts != NULL && self->facts->adopted))
    return exact;
  return mr_pool_printf (pool, "%s <= %s AND %s", held,
                         mr_expr_to_sql (pool, self->cutoff, syntax, mr_pool_list (pool), NULL),
                         exact);
}

void
mr_period_add_expiry (MrTargetPlan *self)
{
  MrPool *pool = self->planner->pool;
  const MrTarget *target = self->target;
  const char *expired;

  if (self->expired == NULL || self->planner->options->chunk != NULL)
    return;
  expired = print_expired (self);
  self->planner->plan->timed = TRUE;
  mr_own_add_step (self, _ ("Delete the expired rows"),
                   mr_pool_printf (pool, "%s WHERE %s",
                                   mr_sql_delete_from (pool, target->engine->driver->syntax,
                                                       target->table->name),
                                   expired))
      ->counts = MR_COUNTS_DELETED;
  if (target->side != NULL)
    mr_own_add_step (self, _ ("Delete the expired rows beside the target"),
                     mr_side_write_removal (self, expired))
        ->counts = MR_COUNTS_DELETED;
}

void
mr_period_add_index (MrTargetPlan *self)
{
  const MrTable *table = self->target->table;

  if (self->expired != NULL || self->target->partial)
    mr_own_add_step (
        self, _ ("Index the dates"),
        mr_pool_text (self->planner->pool,
                      table->place->driver->syntax->create_index (
                          table->datastore, table->role, mr_own_columns_quote (self, self->dated))))
        ->pass = MR_PASS_FULL;
}
