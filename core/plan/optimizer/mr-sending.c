/* What a source can be asked for: what its driver can do, less what the user withholds, and
 * with what the user grants. */
#include "base/mr-names.h"
#include "plan/mr-support.h"
#include "plan/optimizer/mr-optimizer.h"
#include "plan/target/mr-cluster-target.h"
#include "sql/mr-function.h"

typedef struct
{
  guint work;           /* MrOptimization */
  GPtrArray *functions; /* their names */
  const char *unknown;  /* (nullable): a word that is neither */
} Withheld;

/* What the user vouches that a database does as Millrace would, though its driver cannot know. */
#define GRANT_AGGREGATES "aggregates"
#define GRANT_TEXT_GROUPS "text-groups"

MrPlace *
mr_planner_find_place (MrPlanner *self, const MrRel *rel)
{
  const GPtrArray *tables = self->plan->tables;

  if (rel->kind == MR_REL_SCAN || rel->kind == MR_REL_NATIVE)
    return mr_planner_get_place_of (self, rel->datastore, NULL);
  for (guint i = tables->len; rel->kind == MR_REL_TABLE && i-- > 0;)
    if (g_str_equal (((MrTable *) tables->pdata[i])->name, rel->sql))
      return ((MrTable *) tables->pdata[i])->place;
  return NULL;
}

MrPlace *
mr_planner_first_place (MrPlanner *self, const MrRel *rel)
{
  MrPlace *place = mr_planner_find_place (self, rel);

  for (guint i = 0; place == NULL && i < rel->inputs->len; i++)
    place = mr_planner_first_place (self, mr_rel_input (rel, i));
  return place;
}

static void
add_withheld (MrPool *pool, const char *text, Withheld *withheld)
{
  g_auto (GStrv) words = text != NULL ? mr_name_list_parse (text) : NULL;

  for (guint i = 0; words != NULL && words[i] != NULL; i++)
    {
      const char *word = mr_pool_text (pool, g_ascii_strdown (words[i], -1));
      const MrFunction *function = mr_function_find (word);
      guint work;

      if (mr_optimizations_parse (word, &work, NULL))
        withheld->work |= work;
      else if (function != NULL)
        g_ptr_array_add (withheld->functions, (char *) function->name);
      else
        withheld->unknown = word;
    }
}

/* Several connections may lead to one place, and each has its say. */
static Withheld
find_withheld (MrPlanner *self, const MrPlace *place)
{
  Withheld withheld = { self->options->disabled };
  GHashTableIter iter;
  gpointer name, known;

  for (g_hash_table_iter_init (&iter, self->places); g_hash_table_iter_next (&iter, &name, &known);)
    {
      const MrObject *connection =
          known == place ? mr_project_find (self->project, MR_OBJECT_CONNECTION, name, NULL) : NULL;
      const char *text = connection != NULL ? mr_object_get (connection, "withhold") : NULL;

      if (text != NULL && withheld.functions == NULL)
        withheld.functions = mr_pool_list (self->pool);
      add_withheld (self->pool, text, &withheld);
    }
  return withheld;
}

static GStrv
list_granted (MrPlanner *self, const MrPlace *place)
{
  const MrObject *connection =
      place->connection != NULL
          ? mr_project_find (self->project, MR_OBJECT_CONNECTION, place->connection, NULL)
          : NULL;
  const char *text = connection != NULL ? mr_object_get (connection, "grant") : NULL;

  return mr_name_list_parse (text != NULL ? text : "");
}

static gboolean
check_granted (MrPlanner *self, const MrPlace *place, GError **error)
{
  g_auto (GStrv) words = list_granted (self, place);

  for (guint i = 0; words[i] != NULL; i++)
    if (!g_str_equal (words[i], GRANT_AGGREGATES) && !g_str_equal (words[i], GRANT_TEXT_GROUPS))
      return mr_fail (error, MR_ERROR_INVALID,
                      _ ("The connection “%s” grants “%s”, which is neither %s nor %s. Mend its "
                         "property “grant”."),
                      place->connection, words[i], GRANT_AGGREGATES, GRANT_TEXT_GROUPS);
  return TRUE;
}

/* Whether each grouping in @rel is one that @place, which takes plain SQL, has been granted. */
static gboolean
is_granted (MrPlanner *self, MrRel *rel, const MrPlace *place)
{
  GPtrArray *groupings = mr_pool_list (self->pool);
  g_auto (GStrv) words = NULL;

  mr_rel_collect (rel, MR_REL_AGGREGATE, groupings);
  if (groupings->len == 0)
    return TRUE;
  words = list_granted (self, place);
  for (guint g = 0; g < groupings->len; g++)
    {
      const MrRel *grouping = groupings->pdata[g];

      for (guint i = 0; i < grouping->n_groups; i++)
        if (((MrExpr *) grouping->exprs->pdata[i])->type.kind == MR_KIND_TEXT
            && !g_strv_contains ((const char *const *) words, GRANT_TEXT_GROUPS))
          return FALSE;
    }
  return self->plan->engine == NULL
         && g_strv_contains ((const char *const *) words, GRANT_AGGREGATES);
}

gboolean
mr_planner_check_withheld (MrPlanner *self, const MrPlace *place, GError **error)
{
  const char *unknown = find_withheld (self, place).unknown;

  if (!check_granted (self, place, error))
    return FALSE;
  return unknown == NULL
         || mr_fail (error, MR_ERROR_INVALID,
                     _ ("The connection “%s” withholds “%s”, which is neither a function nor one "
                        "of: %s, all. Mend its property “withhold”."),
                     place->connection, unknown,
                     mr_pool_text (self->pool, mr_optimizations_to_string (MR_OPTIMIZE_ALL)));
}

gboolean
mr_planner_allows (MrPlanner *self, const MrPlace *place, MrOptimization what)
{
  return ((place != NULL ? find_withheld (self, place).work : self->options->disabled) & what) == 0;
}

static gboolean
lies_in (MrPlanner *self, const MrRel *rel, const MrPlace *place)
{
  const MrPlace *own = mr_planner_find_place (self, rel);

  for (guint i = 0; i < rel->inputs->len; i++)
    if (!lies_in (self, mr_rel_input (rel, i), place))
      return FALSE;
  return own == NULL || own == place || (rel->kind == MR_REL_SCAN && mr_place_reaches (place, own));
}

const MrExpr *
mr_place_find_unsupported (const MrPlace *place, const MrRel *rel, gboolean deep)
{
  if (place->driver == mr_driver_get_embedded ())
    return NULL;
  return mr_rel_find_unsupported (rel, mr_driver_get_dialect (place->driver, rel->pool), deep);
}

gboolean
mr_planner_runs_in (MrPlanner *self, MrRel *rel, const MrPlace *place)
{
  if (!lies_in (self, rel, place))
    return FALSE;
  if (place->driver->is_plain)
    return is_granted (self, rel, place)
           && mr_rel_to_plain_sql (rel, place->driver->syntax) != NULL;
  return mr_place_find_unsupported (place, rel, TRUE) == NULL;
}

guint
mr_rel_list_work (const MrRel *rel)
{
  static const guint by_kind[MR_REL_PREVIOUS + 1] = {
    [MR_REL_FILTER] = MR_OPTIMIZE_FILTERS,       [MR_REL_JOIN] = MR_OPTIMIZE_JOINS,
    [MR_REL_AGGREGATE] = MR_OPTIMIZE_AGGREGATES, [MR_REL_UNION] = MR_OPTIMIZE_JOINS,
    [MR_REL_WINDOW] = MR_OPTIMIZE_WINDOWS,       [MR_REL_SORT] = MR_OPTIMIZE_LIMITS,
    [MR_REL_RECURSIVE] = MR_OPTIMIZE_JOINS,
  };
  guint work = by_kind[rel->kind];

  for (guint i = 0; rel->kind == MR_REL_PROJECT && i < rel->exprs->len; i++)
    if (((MrExpr *) rel->exprs->pdata[i])->kind == MR_EXPR_CALL)
      work |= MR_OPTIMIZE_PROJECTIONS;
  for (guint i = 0; i < rel->inputs->len; i++)
    work |= mr_rel_list_work (mr_rel_input (rel, i));
  return work;
}

typedef struct
{
  GPtrArray *names;
  gboolean found;
} Search;

static gboolean
find_call (MrExpr *expr, gpointer data)
{
  Search *search = data;

  search->found |=
      expr->kind == MR_EXPR_CALL
      && g_ptr_array_find_with_equal_func (search->names, expr->function->name, g_str_equal, NULL);
  return !search->found;
}

static void
find_calls (const MrRel *rel, Search *search)
{
  if (rel->condition != NULL)
    mr_expr_walk (rel->condition, find_call, search);
  for (guint i = 0; rel->kind != MR_REL_VALUES && rel->exprs != NULL && i < rel->exprs->len; i++)
    mr_expr_walk (rel->exprs->pdata[i], find_call, search);
  for (guint i = 0; rel->order != NULL && i < rel->order->len; i++)
    mr_expr_walk (g_array_index (rel->order, MrOrder, i).expr, find_call, search);
  for (guint i = 0; i < rel->inputs->len; i++)
    find_calls (mr_rel_input (rel, i), search);
}

gboolean
mr_planner_can_send (MrPlanner *self, MrRel *rel, const MrPlace *place, const MrPlace *engine)
{
  Withheld withheld;
  Search search;

  if (!mr_planner_runs_in (self, rel, place))
    return FALSE;
  /* Capture has its own statements, which are not the optimiser's to choose. */
  if (place == engine || place->embedded || self->plan->engine != NULL)
    return TRUE;
  withheld = find_withheld (self, place);
  search = (Search){ withheld.functions };
  if (search.names != NULL)
    find_calls (rel, &search);
  return !search.found && (withheld.work == 0 || (withheld.work & mr_rel_list_work (rel)) == 0);
}

gboolean
mr_rel_contains (const MrRel *rel, MrRelKind kind)
{
  for (guint i = 0; i < rel->inputs->len; i++)
    if (mr_rel_contains (mr_rel_input (rel, i), kind))
      return TRUE;
  return rel->kind == kind;
}

/* Whether @rel pairs each row with every other, which is far more to move than its inputs. */
static gboolean
multiplies (const MrRel *rel)
{
  if (rel->kind == MR_REL_AGGREGATE || rel->inputs->len == 0)
    return FALSE;
  if (rel->kind == MR_REL_JOIN && rel->join == MR_JOIN_INNER
      && (rel->condition == NULL || multiplies (mr_rel_input (rel, 1))))
    return TRUE;
  return multiplies (mr_rel_input (rel, 0));
}

MrPlace *
mr_planner_find_home (MrPlanner *self, MrRel *rel, MrPlace *engine)
{
  MrPlace *place = mr_planner_first_place (self, rel);

  if (place != NULL && place != engine && mr_place_reaches (engine, place)
      && mr_planner_runs_in (self, rel, engine))
    return engine;
  if (place == NULL || place == engine)
    return mr_planner_runs_in (self, rel, engine) ? engine : NULL;
  if (place->driver->syntax == NULL
      || (mr_rel_contains (rel, MR_REL_PREVIOUS) && !mr_rel_contains (rel, MR_REL_RECURSIVE)))
    return NULL;
  return !multiplies (rel) && mr_planner_can_send (self, rel, place, engine) ? place : NULL;
}

static gboolean
widens (const MrExpr *cast)
{
  MrType from = ((MrExpr *) cast->args->pdata[0])->type;

  return mr_type_holds (cast->type, from)
         || (from.kind == MR_KIND_INTEGER && cast->type.kind == MR_KIND_DECIMAL
             && cast->type.precision == 0)
         || (from.kind == MR_KIND_DATE && cast->type.kind == MR_KIND_TIMESTAMP)
         || (from.kind == MR_KIND_TIMESTAMP && cast->type.kind == MR_KIND_DATE);
}

/* Sums and products fail only past 64 bits or 38 digits, where a total would fail as well. */
static gboolean
check_harmless (MrExpr *expr, gpointer data)
{
  static const char *const names[] = {
    "=",       "<>",       "<",       "<=",       ">",
    ">=",      "and",      "or",      "not",      "in",
    "between", "is null",  "is true", "is false", "is not distinct from",
    "case",    "coalesce", "nullif",  "least",    "greatest",
    "lower",   "upper",    "length",  "extract",  "date_trunc",
    "sum",     "count",    "min",     "max",      "bool_and",
    "bool_or", NULL,
  };
  static const char *const arithmetic[] = { "+", "-", "*", "neg", "abs", NULL };
  gboolean *harmless = data;

  if (expr->kind == MR_EXPR_CALL && !g_strv_contains (names, expr->name))
    *harmless &= mr_expr_is_call (expr, "cast") ? widens (expr)
                                                : g_strv_contains (arithmetic, expr->name)
                                                      && mr_kind_is_number (expr->type.kind);
  return *harmless;
}

gboolean
mr_expr_is_harmless (MrExpr *expr)
{
  gboolean harmless = TRUE;

  mr_expr_walk (expr, check_harmless, &harmless);
  return harmless;
}
