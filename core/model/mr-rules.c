/* Rules become one SELECT, so that the importer draws their subqueries as it does any other. */
#include "model/mr-rules.h"

#include "base/mr-error.h"
#include "base/mr-names.h"
#include "model/mr-rule-form.h"
#include "model/mr-select-import.h"
#include "sql/mr-function.h"
#include "sql/mr-parse.h"

/* Returns: (transfer full): @names, as the columns of @datastore are typed after @qualifier. */
static GPtrArray *
spell_columns (const MrDatastore *datastore, const char *qualifier, const GPtrArray *names,
               GError **error)
{
  g_autoptr (GPtrArray) spelled = g_ptr_array_new_null_terminated (1, g_free, TRUE);

  for (guint i = 0; i < names->len; i++)
    {
      const MrColumn *column = mr_datastore_find_column (datastore, names->pdata[i]);
      g_autofree char *near = NULL;

      if (column != NULL)
        {
          g_ptr_array_add (spelled, mr_format_column (qualifier, column->name));
          continue;
        }
      near = mr_name_suggest (datastore->columns, mr_column_get_name, names->pdata[i]);
      return mr_fail_null (error, MR_ERROR_NOT_FOUND, _ ("“%s” has no column “%s”.%s"),
                           datastore->object.name, (char *) names->pdata[i], near);
    }
  return g_steal_pointer (&spelled);
}

gboolean
mr_datastore_holds_versions (const MrDatastore *datastore)
{
  return g_strcmp0 (mr_object_get (datastore, "key"), "version_key") == 0
         && mr_datastore_find_column (datastore, "is_current") != NULL;
}

static gboolean
append_reference (GString *sql, const MrProject *project, const MrRuleForm *form,
                  const GPtrArray *columns, GError **error)
{
  const MrDatastore *parent = mr_project_find (project, MR_OBJECT_DATASTORE, form->parent, error);
  g_auto (GStrv) key = parent != NULL ? mr_datastore_dup_key (parent) : NULL;
  g_autoptr (GPtrArray) referenced = NULL;
  g_autofree char *table = NULL;

  if (parent == NULL)
    return FALSE;
  /* Facts hold members' keys as often as versions' numbers, and both are commonly integers. */
  if (form->referenced->len == 0 && mr_datastore_holds_versions (parent))
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("“%s” keeps versions, so it has two keys. Say which is meant, in brackets "
                       "after its name: (version_key), or the key of its members."),
                    parent->object.name);
  if (form->referenced->len == 0)
    for (char **name = key; *name != NULL; name++)
      g_ptr_array_add (form->referenced, g_strdup (*name));
  if (form->referenced->len != columns->len)
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("The columns before “references” (%u) do not match those of “%s” (%u). "
                       "List as many in brackets after its name."),
                    columns->len, parent->object.name, form->referenced->len);
  referenced = spell_columns (parent, "mr_parent", form->referenced, error);
  if (referenced == NULL)
    return FALSE;
  table = mr_format_table (parent->object.name);
  g_string_append_printf (sql, "EXISTS (SELECT 1 FROM %s AS mr_parent WHERE ", table);
  for (guint i = 0; i < columns->len; i++)
    g_string_append_printf (sql, "%s%s = %s", i > 0 ? " AND " : "", (char *) referenced->pdata[i],
                            (char *) columns->pdata[i]);
  g_string_append_c (sql, ')');
  return TRUE;
}

static gboolean
append_form (GString *sql, const MrProject *project, const MrDatastore *datastore,
             const MrRuleForm *form, GError **error)
{
  g_autoptr (GPtrArray) columns =
      spell_columns (datastore, mr_datastore_get_short_name (datastore), form->columns, error);
  g_autofree char *list = NULL;

  if (columns == NULL)
    return FALSE;
  for (guint i = 0; i < columns->len; i++)
    g_string_append_printf (sql, "%s IS NULL OR ", (char *) columns->pdata[i]);
  if (form->parent != NULL)
    return append_reference (sql, project, form, columns, error);
  list = g_strjoinv (", ", (char **) columns->pdata);
  g_string_append_printf (sql, "count(*) OVER (PARTITION BY %s) = 1", list);
  return TRUE;
}

GPtrArray *
mr_rule_list_unique (const MrDatastore *datastore, const MrRule *rule)
{
  g_autoptr (MrRuleForm) form = mr_rule_form_parse (rule->condition);
  GPtrArray *columns = form != NULL && form->parent == NULL ? g_ptr_array_new () : NULL;

  for (guint i = 0; columns != NULL && i < form->columns->len; i++)
    g_ptr_array_add (columns, mr_datastore_find_column (datastore, form->columns->pdata[i]));
  return columns;
}

/* One NULL among the choices of `a IN (SELECT …)` would let every orphan pass, so it is read as the
 * reference that it stands for. Returns: whether @condition is that. */
static gboolean
append_membership (GString *sql, const char *condition, const MrExpr *expr)
{
  const MrExpr *value = expr->kind == MR_EXPR_SUBQUERY && g_str_equal (expr->name, "any")
                                && g_str_equal (expr->qualifier, "=") && expr->args->len == 1
                            ? expr->args->pdata[0]
                            : NULL;
  g_autofree char *column = NULL;
  const char *rest;

  if (value == NULL || value->kind != MR_EXPR_COLUMN)
    return FALSE;
  rest = condition + value->span.end - strlen (MR_RULE_PREFIX);
  column = g_strstrip (g_strndup (condition, (gsize) (rest - condition)));
  if (!mr_text_is_column (column)
      || !g_regex_match_simple ("^\\s*in\\s*\\(", rest, G_REGEX_CASELESS, 0))
    return FALSE;
  g_string_append_printf (
      sql, "%s IS NULL OR EXISTS (SELECT 1 FROM\n%s\nAS mr_parent (mr_value) WHERE mr_value = %s)",
      column, strchr (rest, '('), column);
  return TRUE;
}

static gboolean
append_condition (GString *sql, const MrProject *project, const MrDatastore *datastore,
                  const char *condition, GError **error)
{
  g_autoptr (MrRuleForm) form = mr_rule_form_parse (condition);
  g_autoptr (MrSelect) select = NULL;

  if (form != NULL)
    return append_form (sql, project, datastore, form, error);
  if ((select = mr_rule_parse (condition, error)) == NULL)
    return FALSE;
  if (!append_membership (sql, condition, ((MrOutput *) select->outputs->pdata[0])->expr))
    g_string_append (sql, condition);
  return TRUE;
}

static gboolean
check_analysis (const MrAnalysis *analysis, guint n_rules, GError **error)
{
  const GPtrArray *nodes = mr_analysis_get_nodes (analysis);
  const GArray *columns;

  if (!mr_analysis_check (analysis, error))
    return FALSE;
  for (guint i = 0; i < nodes->len; i++)
    if (((MrNode *) nodes->pdata[i])->reused != NULL)
      return mr_fail (error, MR_ERROR_INVALID,
                      _ ("A rule can look into datastores, but not into a reusable mapping. Load "
                         "that into a table, and name the table."));
  columns = mr_analysis_get_output (analysis)->columns;
  for (guint i = columns->len - n_rules; i < columns->len; i++)
    if (g_array_index (columns, MrScopeColumn, i).type.kind != MR_KIND_BOOLEAN)
      return mr_fail (error, MR_ERROR_INVALID,
                      _ ("The condition gives %s, where true or false is needed. Compare it with "
                         "something."),
                      mr_kind_get_name (g_array_index (columns, MrScopeColumn, i).type.kind));
  return TRUE;
}

/* The importer's message starts with a mapping and a line that the user never wrote. */
static gpointer
fail_without_place (const GError *cause, GError **error)
{
  const char *colon = strstr (cause->message, ": ");

  return mr_fail_null (error, (MrError) cause->code, "%s",
                       colon != NULL ? colon + 2 : cause->message);
}

static MrAnalysis *
analyse (const MrProject *base, const MrDatastore *datastore, const MrRule *const *rules,
         guint n_rules, GError **error)
{
  g_autoptr (MrProject) project = mr_project_copy (base);
  g_autoptr (GString) sql = g_string_new ("SELECT *");
  g_autofree char *table = mr_format_table (datastore->object.name);
  g_autoptr (MrMapping) mapping = NULL;
  g_autoptr (MrAnalysis) analysis = NULL;
  g_autoptr (GError) cause = NULL;

  mr_project_put (project, mr_object_ref (datastore));
  for (guint i = 0; i < n_rules; i++)
    {
      g_string_append (sql, ", (\n");
      if (!append_condition (sql, project, datastore, rules[i]->condition, error))
        return NULL;
      g_string_append_printf (sql, "\n) AS mr_rule_%u", i + 1);
    }
  g_string_append_printf (sql, " FROM %s", table);
  mapping = mr_mapping_from_select (project, "rules", sql->str, NULL, &cause);
  if (mapping == NULL)
    return fail_without_place (cause, error);
  analysis = mr_analysis_new (project, mapping);
  return check_analysis (analysis, n_rules, error) ? g_steal_pointer (&analysis) : NULL;
}

static gboolean
find_fault (MrExpr *expr, gpointer data)
{
  GError **fault = data;
  const MrValue *named = mr_expr_is_call (expr, "fits") && expr->args->len == 2
                             ? mr_expr_get_constant (expr->args->pdata[1])
                             : NULL;
  g_autofree char *text = named != NULL ? mr_value_to_string (named) : NULL;
  const MrFunction *function = expr->kind == MR_EXPR_CALL ? mr_function_find (expr->name) : NULL;
  MrType type;

  if (*fault == NULL && function != NULL && function->flags & MR_FUNCTION_AGGREGATE
      && expr->over == NULL)
    mr_fail (fault, MR_ERROR_INVALID,
             _ ("A rule is about one row, so “%s” needs OVER (…) or a subquery."), expr->name);
  return *fault == NULL && (text == NULL || mr_type_parse (text, &type, fault));
}

gboolean
mr_rule_check (const MrProject *project, const MrDatastore *datastore, const MrRule *rule,
               GError **error)
{
  g_autoptr (GError) fault = NULL;
  g_autoptr (MrAnalysis) analysis = NULL;
  g_autoptr (MrSelect) select = mr_rule_parse (rule->condition, NULL);

  if (select != NULL)
    mr_expr_walk (((MrOutput *) select->outputs->pdata[0])->expr, find_fault, &fault);
  if (fault == NULL)
    analysis = analyse (project, datastore, &rule, 1, &fault);
  return fault == NULL
         || mr_fail (error, (MrError) fault->code, _ ("Rule “%s” of “%s”: %s"), rule->name,
                     datastore->object.name, fault->message);
}

MrAnalysis *
mr_rules_analyse (const MrProject *project, const MrDatastore *datastore, GError **error)
{
  const GPtrArray *rules = datastore->rules;
  g_autoptr (GError) cause = NULL;
  MrAnalysis *analysis;

  if (rules->len > MR_RULES_MAX)
    return mr_fail_null (error, MR_ERROR_LIMIT,
                         _ ("“%s” has more than %d rules, which is the limit. Join some with AND."),
                         datastore->object.name, MR_RULES_MAX);
  analysis = analyse (project, datastore, (const MrRule *const *) rules->pdata, rules->len, &cause);
  if (analysis != NULL)
    return analysis;
  for (guint i = 0; i < rules->len; i++)
    if (!mr_rule_check (project, datastore, rules->pdata[i], error))
      return NULL;
  return mr_fail_null (error, (MrError) cause->code, _ ("The rules of “%s”: %s"),
                       datastore->object.name, cause->message);
}

gboolean
mr_reject_limit_parse (const char *text, MrRejectLimit *out_limit, GError **error)
{
  *out_limit = (MrRejectLimit){ text != NULL, text != NULL && g_str_has_suffix (text, "%") };
  if (text == NULL)
    return TRUE;
  if (!g_regex_match_simple ("^([0-9]{1,15}|([0-9]{1,2}([.][0-9]{1,2})?|100) ?%)$", text, 0, 0))
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("“%s” is no reject limit. Write a number of rows, such as 100, or a share, "
                       "such as 2.5%%."),
                    text);
  out_limit->most = out_limit->is_share ? (gint64) (g_ascii_strtod (text, NULL) * 1000 + 5) / 10
                                        : g_ascii_strtoll (text, NULL, 10);
  return TRUE;
}
