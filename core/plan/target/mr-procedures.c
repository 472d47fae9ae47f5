#include "plan/target/mr-procedures.h"

#include "drivers/mr-sql-scan.h"
#include "model/mr-variable-calls.h"

static const char *const properties[] = { "before", "after" };

static const char *
get_text (const MrTargetPlan *self, MrProcedure which)
{
  return mr_component_get (self->node->component, properties[which]);
}

/* Returns: (transfer full) */
static GStrv
split (const MrTargetPlan *self, MrProcedure which)
{
  const MrSyntax *syntax = self->target->place->driver->syntax;
  const char *text = get_text (self, which);

  return mr_sql_split (text != NULL && syntax != NULL ? text : "",
                       syntax != NULL ? syntax->script_rules : MR_SQL_STANDARD);
}

static gboolean
commits (const MrTargetPlan *self, MrProcedure which)
{
  const MrSyntax *syntax = self->target->place->driver->syntax;
  g_auto (GStrv) statements = split (self, which);

  for (guint i = 0; statements[i] != NULL; i++)
    if (syntax->commits != NULL && syntax->commits (statements[i]))
      return TRUE;
  return FALSE;
}

/* A load's own session is exempt from the watch on its target, so such writes would go unhealed. */
static gboolean
writes_target (const MrTargetPlan *self, MrProcedure which)
{
  const char *text = get_text (self, which);
  const char *resource = mr_datastore_get_resource (self->target->datastore);
  const char *dot = strrchr (resource, '.');
  g_autofree char *table = g_regex_escape_string (dot != NULL ? dot + 1 : resource, -1);
  g_autofree char *pattern = g_strdup_printf (
      "\\b(DELETE\\s+FROM|TRUNCATE(\\s+TABLE)?|INTO|UPDATE(\\s+OR\\s+\\w+|\\s+IGNORE)?)\\s+"
      "(ONLY\\s+)?(\\S+\\.)?[\"`[]?%s(?!\\w)",
      table);

  return text != NULL && g_regex_match_simple (pattern, text, G_REGEX_CASELESS, 0);
}

gboolean
mr_procedures_exist (const MrTargetPlan *self)
{
  return get_text (self, MR_PROCEDURE_BEFORE) != NULL
         || get_text (self, MR_PROCEDURE_AFTER) != NULL;
}

gboolean
mr_procedures_exist_in (const MrMapping *mapping)
{
  for (guint i = 0; i < mapping->components->len; i++)
    for (guint which = 0; which < G_N_ELEMENTS (properties); which++)
      {
        const MrComponent *component = mapping->components->pdata[i];

        if (component->kind == MR_COMPONENT_TARGET
            && mr_component_get (component, properties[which]) != NULL)
          return TRUE;
      }
  return FALSE;
}

const char *
mr_procedures_find_obstacle (const MrTargetPlan *self)
{
  if (!mr_procedures_exist (self))
    return NULL;
  for (MrProcedure which = 0; which <= MR_PROCEDURE_AFTER; which++)
    {
      if (writes_target (self, which))
        return _ ("a procedure writes the target");
      if (commits (self, which))
        return _ ("a procedure has a statement that commits");
    }
  return NULL;
}

static gboolean
controls_transaction (const char *statement)
{
  static const char *const words[] = { "COMMIT", "ROLLBACK", "END", "ABORT", "START", "XA" };

  for (gsize i = 0; i < G_N_ELEMENTS (words); i++)
    if (mr_sql_starts_with (statement, words[i]))
      return TRUE;
  /* A block starts with BEGIN too, and has statements within it. */
  return mr_sql_starts_with (statement, "BEGIN") && strchr (statement, ';') == NULL;
}

typedef struct
{
  const MrProject *project;
  MrPool *pool;
  const MrSyntax *syntax;
  GError *failure;
} Binding;

static char *
bind_variable (const char *name, gpointer data)
{
  Binding *self = data;
  MrPool *pool = self->pool;
  MrExpr *parameter = mr_pool_expr (pool, mr_expr_new (MR_EXPR_PARAMETER));
  const char *known;

  if (self->failure != NULL
      || !mr_project_find_variable (self->project, name, &known, &parameter->type, &self->failure))
    return NULL;
  parameter->name = g_strconcat (MR_PARAMETER_VARIABLE, known, NULL);
  parameter->nullable = TRUE;
  return g_strdup (
      mr_expr_to_sql (pool, parameter, self->syntax, mr_pool_list (pool), mr_pool_list (pool)));
}

const char *
mr_procedure_compile (const MrProject *project, MrPool *pool, const MrSyntax *syntax,
                      const char *text, GError **error)
{
  g_auto (GStrv) statements = syntax != NULL ? mr_sql_split (text, syntax->script_rules) : NULL;
  Binding binding = { project, pool, syntax };
  const char *sql;

  if (syntax == NULL)
    return mr_fail_null (error, MR_ERROR_INVALID, _ ("A file runs no SQL. Remove the procedure."));
  for (guint i = 0; statements[i] != NULL; i++)
    if (controls_transaction (statements[i]))
      return mr_fail_null (error, MR_ERROR_INVALID,
                           _ ("“%s” would start or end a transaction, and Millrace has its own. "
                              "Remove that statement."),
                           statements[i]);
  sql = mr_pool_text (pool, mr_variable_calls_replace (text, bind_variable, &binding));
  if (binding.failure == NULL)
    return sql;
  g_propagate_error (error, binding.failure);
  return NULL;
}

gboolean
mr_procedure_add_step (MrTargetPlan *self, MrProcedure which, GError **error)
{
  gboolean is_before = which == MR_PROCEDURE_BEFORE;
  const char *sql;
  MrStep *step;

  if (get_text (self, which) == NULL)
    return TRUE;
  if ((sql = mr_procedure_compile (self->planner->project, self->planner->pool,
                                   self->target->place->driver->syntax, get_text (self, which),
                                   error))
      == NULL)
    {
      g_prefix_error (error, _ ("The procedure “%s” of “%s”: "), properties[which],
                      self->target->datastore->object.name);
      return FALSE;
    }
  /* What it does may outlast a rollback. */
  if (self->planner->options->dry_run)
    return TRUE;
  step = mr_planner_add_sql (self->planner,
                             is_before ? _ ("Run the procedure before the load")
                                       : _ ("Run the procedure after the load"),
                             self->target->place, sql);
  step->is_procedure = TRUE;
  if (commits (self, which))
    step->when = is_before ? MR_WHEN_SET_UP : MR_WHEN_ACKNOWLEDGE;
  return TRUE;
}
