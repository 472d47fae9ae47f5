/* The steps that write targets with foreign keys between them. */
#include "plan/target/mr-links.h"

#include "base/mr-names.h"
#include "plan/target/mr-target-sql.h"

typedef enum
{
  PHASE_CLEAR, /* children first: rows leave that nothing refers to */
  PHASE_WRITE, /* parents first */
  PHASE_TIE,   /* references that had to wait for their parents */
  PHASE_LEAVE, /* children first: rows leave whose children have now moved or gone */
  PHASE_CLOSE, /* what judges the outcome */
  N_PHASES
} Phase;

/* The SQL that a module was given for one pass. */
typedef struct
{
  MrPool *pool;
  const MrTargetPlan *plan;
  MrTargetSql sql;
  MrTargetSql ids;  /* the same, with the ids that… */
  const char *gone; /* …this query gives, of the rows that left. It ends in a condition on t. */
} Writes;

static Writes
describe_writes (const MrTargetPlan *plan, MrStepPass pass)
{
  MrPool *pool = plan->planner->pool;
  Writes self = { pool, plan, mr_target_sql_new (plan, pool) };
  gboolean touched = pass == MR_PASS_CHANGES && plan->touched != NULL;

  if (touched)
    self.sql.changes = plan->touched;
  self.ids = touched ? mr_target_sql_by_place (&self.sql) : self.sql;
  self.gone = touched ? mr_target_sql_select_touched_gone (&self.ids)
                      : mr_target_sql_select_deleted (&self.ids);
  return self;
}

/* Whether the steps are known to change rows in place, by their key. */
static gboolean
is_adaptable (const MrTargetPlan *plan)
{
  const MrTarget *target = plan->target;

  return target->module->built_in && target->module->updates && !target->module->keeps_versions
         && target->side == NULL && plan->key->len > 0;
}

static MrSqlColumn *
find_column (const Writes *self, const char *name)
{
  for (guint i = 0; i < self->sql.columns->len; i++)
    if (mr_name_equal (((MrSqlColumn *) self->sql.columns->pdata[i])->column->name, name))
      return self->sql.columns->pdata[i];
  return NULL;
}

static const char *
quote (const Writes *self, const char *name)
{
  return mr_planner_quote (self->plan->planner, self->plan->target->engine, name);
}

/* The condition that the child r refers to the parent t. */
static const char *
refers (const Writes *self, const MrLink *link)
{
  GPtrArray *pairs = mr_pool_list (self->pool);

  for (guint i = 0; link->reference->columns[i] != NULL; i++)
    g_ptr_array_add (pairs, (char *) mr_pool_printf (self->pool, "r.%s = t.%s",
                                                     quote (self, link->reference->columns[i]),
                                                     quote (self, link->reference->referenced[i])));
  return mr_pool_join (self->pool, pairs, " AND ");
}

static const char *
has_children (const Writes *self, const MrLink *link, const char *children)
{
  return mr_pool_printf (self->pool, "EXISTS (SELECT 1 FROM %s AS r WHERE %s)", children,
                         refers (self, link));
}

static gboolean
is_in_foreign_key (const Writes *self, const char *name)
{
  const GPtrArray *references = self->plan->facts->table->references;
  gboolean found = FALSE;

  for (guint i = 0; i < references->len; i++)
    found |= g_strv_contains ((const char *const *) ((MrReference *) references->pdata[i])->columns,
                              name);
  for (guint i = 0; i < self->plan->links->len; i++)
    {
      const MrLink *link = self->plan->links->pdata[i];

      found |= link->parent == self->plan
               && g_strv_contains ((const char *const *) link->reference->referenced, name);
    }
  return found;
}

/* Rows that are still to leave, or to change, may hold a unique value that another now needs. The
 * columns of foreign keys are set aside last, as only a deferred key lets that pass. */
static void
add_room (const Writes *self, MrStep *step, gboolean leaving, const char *updated)
{
  step->on_conflict = NULL;
  step->room = mr_pool_list (self->pool);
  for (int tied = FALSE; tied <= TRUE; tied++)
    {
      GPtrArray *sets = mr_pool_list (self->pool);
      MrTargetSql some = self->sql;

      some.columns = mr_pool_list (self->pool);
      for (guint i = 0; i < self->sql.columns->len; i++)
        {
          MrSqlColumn *column = self->sql.columns->pdata[i];

          if (!column->unique || is_in_foreign_key (self, column->column->name) != tied)
            continue;
          g_ptr_array_add (some.columns, column);
          g_ptr_array_add (sets,
                           (char *) mr_pool_printf (self->pool, "%s = %s", column->assigned,
                                                    some.syntax->unlike_any (column->column)));
        }
      if (sets->len > 0 && leaving)
        g_ptr_array_add (
            step->room,
            (char *) mr_pool_text (
                self->pool, some.syntax->without_checks (mr_target_sql_update_by_id (
                                &self->ids, mr_pool_join (self->pool, sets, ", "), self->gone))));
      if (sets->len > 0 && updated != NULL)
        g_ptr_array_add (step->room, (char *) mr_target_sql_set_aside (&some, updated));
    }
}

/* Returns: (nullable): what @column holds while its parent is missing: NULL, or the row's own key.
 */
static const char *
find_stand_in (const Writes *self, const MrSqlColumn *column)
{
  for (guint i = 0; i < self->plan->links->len; i++)
    {
      const MrLink *link = self->plan->links->pdata[i];

      for (guint c = 0; link->loose && link->child == self->plan && link->reference->columns[c];
           c++)
        {
          const char *name = mr_link_find_stand_in (link, c);
          const MrSqlColumn *own = name != NULL ? find_column (self, name) : NULL;

          if (name == NULL || find_column (self, link->reference->columns[c]) != column)
            continue;
          if (*name == '\0')
            return "NULL";
          if (own != NULL && own != column)
            return own->stored;
        }
    }
  return NULL;
}

static MrStep *
copy_step (MrPool *pool, const MrStep *like, const char *name, const char *sql)
{
  MrStep *step = mr_pool_alloc (pool, sizeof *step);

  *step = *like;
  step->name = name;
  step->sql = sql;
  step->on_conflict = step->loosened = NULL;
  step->room = NULL;
  return step;
}

/* Gives @step, an update or insert, a form without the references that close a cycle. Returns:
 * (nullable): a step that sets those afterwards. */
static MrStep *
loosen (const Writes *self, MrStep *step)
{
  MrPool *pool = self->pool;
  GString *sql = g_string_append (mr_pool_string (pool), step->sql);
  GPtrArray *sets = mr_pool_list (pool), *same = mr_pool_list (pool);
  MrTargetSql loose = mr_target_sql_new (self->plan, pool);
  MrStep *tie;

  loose.changes = self->sql.changes;
  for (guint i = 0; i < self->sql.columns->len; i++)
    {
      const MrSqlColumn *column = self->sql.columns->pdata[i];
      const char *stand_in = find_stand_in (self, column);
      const char *set = mr_pool_printf (pool, "%s = %s", column->assigned, column->stored);

      if (stand_in == NULL)
        continue;
      ((MrSqlColumn *) loose.columns->pdata[i])->stored = stand_in;
      if (step->counts == MR_COUNTS_UPDATED)
        g_string_replace (sql, set, mr_pool_printf (pool, "%s = %s", column->assigned, stand_in),
                          1);
      g_ptr_array_add (sets, (char *) set);
      g_ptr_array_add (same,
                       (char *) mr_pool_printf (pool, "c.%s %s %s", column->name,
                                                self->sql.syntax->same_operator, column->read));
    }
  if (sets->len == 0)
    return NULL;
  g_string_replace (sql, mr_target_sql_select_inserted (&self->sql),
                    mr_target_sql_select_inserted (&loose), 1);
  step->loosened = sql->str;
  tie = copy_step (
      pool, step, _ ("Set the references that waited for their rows"),
      mr_pool_printf (pool, "UPDATE %s\nSET %s%s\nWHERE c.%s > 0 AND %s\n  AND NOT (%s)",
                      mr_target_sql_list_updated (&self->sql), mr_pool_join (pool, sets, ", "),
                      mr_target_sql_update_from (&self->sql), self->sql.count,
                      mr_target_sql_key_match (&self->sql, self->sql.owned),
                      mr_pool_join (pool, same, " AND ")));
  tie->counts = MR_COUNTS_NOTHING;
  return tie;
}

/* Returns: (nullable): a step after which the rows that @delete takes are in no cycle. */
static MrStep *
untie (const Writes *self, const MrStep *delete)
{
  GPtrArray *sets = mr_pool_list (self->pool);
  MrStep *step;

  for (guint i = 0; i < self->sql.columns->len; i++)
    {
      const MrSqlColumn *column = self->sql.columns->pdata[i];

      if (g_strcmp0 (find_stand_in (self, column), "NULL") == 0)
        g_ptr_array_add (sets, (char *) mr_pool_printf (self->pool, "%s = NULL", column->assigned));
    }
  if (sets->len == 0)
    return NULL;
  step = copy_step (
      self->pool, delete, _ ("Clear the references of the rows that left"),
      mr_target_sql_update_by_id (&self->ids, mr_pool_join (self->pool, sets, ", "), self->gone));
  step->counts = MR_COUNTS_NOTHING;
  /* A check of the user's may forbid that, and the delete may well succeed without it. */
  step->loosened = "";
  return step;
}

/* A key that cascades would otherwise take rows from a target that should have them. */
static MrStep *
check_orphans (const Writes *self, const MrLink *link, const MrStep *delete)
{
  const MrTarget *child = link->child->target;
  const char *leaves = mr_target_sql_select_by_id (&self->ids, self->gone);
  const char *staying = link->child != self->plan
                            ? child->table->name
                            : mr_pool_printf (self->pool, "(SELECT * FROM %s AS t WHERE NOT (%s))",
                                              child->table->name, leaves);
  MrStep *step = copy_step (self->pool, delete, _ ("Check that no row loses its parent"), NULL);

  step->kind = MR_STEP_ASSERT;
  step->counts = MR_COUNTS_NOTHING;
  step->read = mr_pool_alloc (self->pool, sizeof *step->read);
  step->read->place = step->place;
  step->read->sql =
      mr_pool_printf (self->pool, "SELECT %s FROM %s AS t WHERE %s\n  AND %s LIMIT 1",
                      mr_target_sql_names (&self->sql, self->sql.key, "t."), self->sql.table->name,
                      leaves, has_children (self, link, staying));
  step->message = mr_pool_printf (
      self->pool,
      _ ("The row {row} would leave “%s”, but rows of “%s” still refer to it. Mend the source, or "
         "remove the foreign key."),
      self->plan->target->datastore->object.name, child->datastore->object.name);
  return step;
}

static gboolean
fills_reference (const MrLink *link)
{
  const MrTarget *child = link->child->target;

  for (guint i = 0; link->reference->columns[i] != NULL; i++)
    if (mr_datastore_find_column (child->datastore, link->reference->columns[i]) == NULL)
      return FALSE;
  return mr_module_mirrors (child->module) && child->scope == NULL && child->side == NULL;
}

/* Leaves to @step the rows without children. Returns: whether it has left others for later. */
static gboolean
split_delete (const Writes *self, MrStep *step, GPtrArray **phases)
{
  GString *childless = g_string_append (mr_pool_string (self->pool), self->gone);
  MrStep *untying = untie (self, step);

  if (untying != NULL)
    g_ptr_array_add (phases[PHASE_TIE], untying);
  for (guint i = 0; i < self->plan->links->len; i++)
    {
      const MrLink *link = self->plan->links->pdata[i];

      if (link->parent != self->plan)
        continue;
      g_string_append_printf (childless, "\n    AND NOT %s",
                              has_children (self, link, link->child->target->table->name));
      if ((!link->loose || link->child == self->plan) && fills_reference (link))
        g_ptr_array_add (phases[PHASE_LEAVE], check_orphans (self, link, step));
    }
  if (g_str_equal (childless->str, self->gone))
    return FALSE;
  g_ptr_array_add (phases[PHASE_LEAVE],
                   copy_step (self->pool, step, _ ("Delete those that had children"), step->sql));
  step->sql = mr_target_sql_delete_by_id (&self->ids, childless->str);
  return TRUE;
}

static gboolean
is_delete (const MrTargetPlan *plan, const MrStep *step)
{
  return step->counts == MR_COUNTS_DELETED && plan->target->module->built_in
         && mr_module_mirrors (plan->target->module) && plan->target->side == NULL;
}

static void
adapt (const MrTargetPlan *plan, MrStep *step, gboolean *leaving, GPtrArray **phases)
{
  Writes self = describe_writes (plan, step->pass);
  const char *updated = NULL;
  MrStep *tie;

  if (step->counts == MR_COUNTS_DELETED)
    {
      *leaving = is_delete (plan, step) && split_delete (&self, step, phases);
      return;
    }
  if (step->counts == MR_COUNTS_UPDATED)
    updated = self.sql.changes == plan->touched
                  ? mr_target_sql_touched_differs (&self.sql)
                  : mr_pool_printf (self.pool, "c.%s > 0 AND %s", self.sql.count,
                                    mr_target_sql_key_match (&self.sql, self.sql.owned));
  add_room (&self, step, *leaving, updated);
  tie = loosen (&self, step);
  if (tie != NULL && step->counts == MR_COUNTS_INSERTED)
    {
      g_ptr_array_add (phases[PHASE_TIE], tie);
      /* Only rows that come as changes can be gone over twice. */
      plan->target->never_first = TRUE;
    }
}

/* Shares out @steps, which are those of @plan from its module's first on. */
static void
sort_steps (const MrTargetPlan *plan, const GPtrArray *steps, GPtrArray **phases)
{
  gboolean leaving = FALSE, closing = FALSE;
  guint end_of_writes = 0;

  for (guint i = 0; i < steps->len; i++)
    if (((MrStep *) steps->pdata[i])->counts != MR_COUNTS_NOTHING)
      end_of_writes = i + 1;
  for (guint i = 0; i < steps->len; i++)
    {
      MrStep *step = steps->pdata[i];
      Phase phase = is_delete (plan, step) ? PHASE_CLEAR : PHASE_WRITE;

      closing |= i >= end_of_writes && step->kind != MR_STEP_SQL;
      if (step->counts != MR_COUNTS_NOTHING && step->kind == MR_STEP_SQL && is_adaptable (plan))
        adapt (plan, step, &leaving, phases);
      g_ptr_array_add (phases[closing || step->is_procedure ? PHASE_CLOSE : phase], step);
    }
}

static gboolean
starts_writing (const MrStep *step)
{
  return step->into == step->target->table
         || g_strcmp0 (step->module, step->target->module->name) == 0;
}

void
mr_links_arrange (const GPtrArray *targets)
{
  MrPlanner *planner = ((MrTargetPlan *) targets->pdata[0])->planner;
  MrPool *pool = planner->pool;
  GPtrArray *steps = planner->plan->steps;
  GPtrArray *all = mr_pool_concat (pool, steps, NULL), *after = mr_pool_list (pool);
  g_autofree GPtrArray **taken = g_new0 (GPtrArray *, planner->plan->targets->len);
  g_autofree GPtrArray **phases = g_new (GPtrArray *, (gsize) targets->len * N_PHASES);

  for (guint i = 0; i < targets->len; i++)
    taken[((MrTargetPlan *) targets->pdata[i])->target->index] = mr_pool_list (pool);
  g_ptr_array_set_size (steps, 0);
  for (guint i = 0; i < all->len; i++)
    {
      MrStep *step = all->pdata[i];
      GPtrArray *own = step->target != NULL ? taken[step->target->index] : NULL;
      gboolean moves = own != NULL && step->when != MR_WHEN_SET_UP
                       && step->when != MR_WHEN_TEAR_DOWN
                       && (own->len > 0 || starts_writing (step));

      g_ptr_array_add (moves ? own : after, step);
      if (!moves)
        continue;
      g_ptr_array_extend (steps, after, NULL, NULL);
      g_ptr_array_set_size (after, 0);
    }
  for (guint i = 0; i < targets->len; i++)
    {
      const MrTargetPlan *plan = targets->pdata[i];
      GPtrArray **own = &phases[(gsize) i * N_PHASES];

      for (Phase phase = 0; phase < N_PHASES; phase++)
        own[phase] = mr_pool_list (pool);
      sort_steps (plan, taken[plan->target->index], own);
    }
  for (Phase phase = 0; phase < N_PHASES; phase++)
    for (guint i = 0; i < targets->len; i++)
      {
        gsize index = phase == PHASE_CLEAR || phase == PHASE_LEAVE ? targets->len - 1 - i : i;

        g_ptr_array_extend (steps, phases[index * N_PHASES + phase], NULL, NULL);
      }
  g_ptr_array_extend (steps, after, NULL, NULL);
}

/* The database lets such a delete pass, and the child's changes would not tell what it has done. */
static MrStep *
foresee_action (const Writes *self, const MrLink *late, const MrStep *delete)
{
  MrStep *step = check_orphans (self, late, delete);

  step->kind = MR_STEP_RESYNC;
  step->pass = MR_PASS_CHANGES;
  step->message = _ ("a row left that a foreign key still referred to");
  return step;
}

void
mr_link_untie_late (const MrLink *late)
{
  const MrTargetPlan *parent = late->parent;
  MrPlan *plan = parent->planner->plan;
  const char *column = NULL;

  for (guint i = 0; column == NULL && late->reference->columns[i] != NULL; i++)
    if (mr_link_find_stand_in (late, i) != NULL)
      column = late->reference->columns[i];
  if (!is_adaptable (parent) || !fills_reference (late) || late->child->target->since != NULL)
    return;
  for (guint i = 0; i < plan->steps->len; i++)
    {
      MrStep *step = plan->steps->pdata[i];
      Writes self;

      if (step->target != parent->target || step->kind != MR_STEP_SQL || !is_delete (parent, step))
        continue;
      self = describe_writes (parent, step->pass);
      if (late->reference->acts && plan->engine != NULL && step->pass != MR_PASS_FULL)
        g_ptr_array_insert (plan->steps, (int) i++, foresee_action (&self, late, step));
      if (column == NULL)
        continue;
      step->loosened = mr_pool_printf (
          self.pool,
          "UPDATE %s AS r SET %s = NULL\nWHERE EXISTS (SELECT 1 FROM %s AS t WHERE %s AND %s);\n%s",
          late->child->target->table->name, quote (&self, column), self.sql.table->name,
          refers (&self, late), mr_target_sql_select_by_id (&self.ids, self.gone),
          step->loosened != NULL ? step->loosened : step->sql);
    }
}
