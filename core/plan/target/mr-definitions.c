#include "plan/target/mr-definitions.h"

#include "drivers/mr-sql-scan.h"
#include "plan/mr-pool.h"

static gboolean
may_define (const MrStep *step)
{
  const MrSyntax *syntax = step->place->driver->syntax;

  return syntax != NULL && syntax->is_definition != NULL && step->place->written
         && !step->is_procedure && step->kind == MR_STEP_SQL && step->sql != NULL
         && step->pass != MR_PASS_CHANGES
         && (step->when == MR_WHEN_SET_UP || step->when == MR_WHEN_CYCLE);
}

/* Returns: (nullable): a step with the definitions of @step, which keeps the rest of its SQL. */
static MrStep *
take_definitions (MrPool *pool, MrStep *step)
{
  GStrv statements =
      mr_pool_keep (pool, mr_sql_split (step->sql, MR_SQL_MARIADB), (GDestroyNotify) g_strfreev);
  GPtrArray *definitions = mr_pool_list (pool);
  GPtrArray *others = mr_pool_list (pool);
  MrStep *early;

  for (guint i = 0; statements[i] != NULL; i++)
    g_ptr_array_add (step->place->driver->syntax->is_definition (statements[i]) ? definitions
                                                                                : others,
                     statements[i]);
  if (definitions->len == 0)
    return NULL;
  early = mr_pool_alloc (pool, sizeof *early);
  *early = (MrStep){ .kind = MR_STEP_SQL,
                     .name = step->name,
                     .place = step->place,
                     .mapping = step->mapping,
                     .target = step->target,
                     .module = step->module,
                     .when = MR_WHEN_SET_UP,
                     .pass = step->pass,
                     .sql = mr_pool_join (pool, definitions, ";\n") };
  step->sql = mr_pool_join (pool, others, ";\n");
  return early;
}

void
mr_plan_hoist_definitions (MrPlan *plan)
{
  GPtrArray *steps = plan->steps;
  guint n_early = 0;

  for (guint i = 0; i < steps->len; i++)
    {
      MrStep *step = steps->pdata[i];
      MrStep *early = may_define (step) ? take_definitions (plan->pool, step) : NULL;

      if (early == NULL)
        continue;
      if (*step->sql == '\0')
        g_ptr_array_remove_index (steps, i);
      else
        i++;
      g_ptr_array_insert (steps, (int) n_early++, early);
    }
}
