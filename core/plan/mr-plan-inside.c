/* Transfers whose rows need not leave the server that they are in. */
#include "plan/mr-plan-inside.h"

#include "plan/target/mr-cluster-target.h"

#define COUNT "mr_count"

/* Returns: "c1, c2…", for the columns of @flow. */
static const char *
number_columns (MrPool *pool, const MrFlow *flow)
{
  GPtrArray *names = mr_pool_list (pool);

  for (guint i = 0; i < flow->fields->len; i++)
    g_ptr_array_add (names, (char *) mr_pool_printf (pool, "c%u", i + 1));
  return mr_pool_join (pool, names, ", ");
}

static const char *
select_difference (MrPool *pool, const char *numbered, const char *values, const char *except)
{
  return mr_pool_printf (pool,
                         ", mr_except (%s) AS (\n%s\n)\nSELECT %s, sum(" COUNT ")\n"
                         "FROM (SELECT %s, 1 AS " COUNT " FROM mr_read\n"
                         "      UNION ALL SELECT %s, -1 FROM mr_except) AS mr_both\n"
                         "GROUP BY %s HAVING sum(" COUNT ") <> 0",
                         numbered, except, values, numbered, numbered, numbered);
}

const char *
mr_planner_write_inside (MrPlanner *self, const MrStep *step, const MrFlow *except)
{
  MrPool *pool = self->pool;
  const MrTable *into = step->into;
  const MrSyntax *syntax = into->place->driver->syntax;
  GPtrArray *names = mr_pool_list (pool);
  GPtrArray *values = mr_pool_list (pool);
  const char *numbered, *list;

  if (syntax == NULL || !syntax->is_remote || step->read->place != into->place
      || step->read->fields->len == 0 || (except != NULL && except->place != into->place))
    return NULL;
  if (syntax->writes_read_latest && (step->read->from_source || into->role != MR_TABLE_USER))
    return NULL;
  for (guint i = 0; i < into->columns->len; i++)
    {
      const MrColumn *column = into->columns->pdata[i];
      const char *value = mr_pool_printf (pool, "c%u", i + 1);

      g_ptr_array_add (names, (char *) mr_planner_quote (self, into->place, column->name));
      if (into->role == MR_TABLE_USER)
        value = mr_pool_text (pool, syntax->store_column (into->datastore, column, value));
      if (i < step->read->fields->len)
        g_ptr_array_add (values, (char *) value);
    }
  numbered = number_columns (pool, step->read);
  list = mr_pool_join (pool, values, ", ");
  return mr_pool_printf (pool, "INSERT INTO %s (%s)\nWITH mr_read (%s) AS (\n%s\n)%s", into->name,
                         mr_pool_join (pool, names, ", "), numbered, step->read->sql,
                         except != NULL ? select_difference (pool, numbered, list, except->sql)
                                        : mr_pool_printf (pool, "\nSELECT %s FROM mr_read", list));
}

char *
mr_target_select_difference (const MrTarget *target)
{
  const MrFlow *result = target->result;
  g_autoptr (MrPool) pool = NULL;
  const char *numbered;

  if (target->rows == NULL || result->place->driver->cluster == NULL
      || !mr_place_reaches (result->place, target->rows->place))
    return NULL;
  pool = mr_pool_new ();
  numbered = number_columns (pool, result);
  return g_strdup_printf ("WITH mr_read (%s) AS (\n%s\n)%s", numbered, result->sql,
                          select_difference (pool, numbered, numbered, target->rows->sql));
}
