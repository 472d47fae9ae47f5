/* The datastores, columns and variables that a rule names, for ordering runs and for renaming. Only
 * their spans are replaced, so the rest stays as typed. */
#include "model/mr-rules.h"

#include "base/mr-names.h"
#include "model/mr-rule-form.h"
#include "sql/mr-parse.h"

/* One item of a FROM, within reach of an expression. */
typedef struct
{
  const char *name;
  gboolean aliased;
  const MrDatastore *datastore; /* (nullable) */
  const MrSelect *select;       /* (nullable) */
} Table;

typedef struct
{
  MrSpan span;
  char *text;
} Splice;

typedef struct
{
  const MrProject *project;
  MrMentionFunc func;
  gpointer data;
  GArray *tables; /* Table, innermost last */
  GPtrArray *ctes;
  GArray *splices;
} Visit;

static void visit_select (Visit *self, const MrSelect *select);

/* Takes @text, which may be NULL. */
static void
splice (Visit *self, MrSpan span, char *text)
{
  Splice added = { span, text };

  if (text != NULL)
    g_array_append_val (self->splices, added);
}

static const MrDatastore *
find_datastore (const MrProject *project, const char *name)
{
  const GPtrArray *all = project != NULL ? mr_project_list (project, MR_OBJECT_DATASTORE) : NULL;

  if (all != NULL && strchr (name, '.') != NULL)
    return mr_project_find (project, MR_OBJECT_DATASTORE, name, NULL);
  for (guint i = 0; all != NULL && i < all->len; i++)
    if (mr_name_equal (mr_datastore_get_short_name (all->pdata[i]), name))
      return all->pdata[i];
  return NULL;
}

static char *
ask_datastore (const Visit *self, const MrDatastore *found, const char *typed)
{
  return self->func (MR_MENTION_DATASTORE, found != NULL ? found->object.name : typed, NULL,
                     self->data);
}

static gboolean
has_column (const Table *table, const MrExpr *column)
{
  if (column->qualifier != NULL)
    return mr_name_equal (column->qualifier, table->name)
           || (table->datastore != NULL
               && mr_name_equal (column->qualifier, table->datastore->object.name));
  for (guint i = 0; table->select != NULL && i < table->select->outputs->len; i++)
    {
      const char *name = ((MrOutput *) table->select->outputs->pdata[i])->name.text;

      if (name != NULL && mr_name_equal (name, column->name))
        return TRUE;
    }
  return table->datastore != NULL
         && mr_datastore_find_column (table->datastore, column->name) != NULL;
}

static void
visit_column (Visit *self, const MrExpr *expr)
{
  const Table *table = NULL;
  g_autofree char *renamed = NULL, *holder = NULL;
  const char *qualifier = expr->qualifier;

  for (guint i = self->tables->len; table == NULL && i-- > 0;)
    if (has_column (&g_array_index (self->tables, Table, i), expr))
      table = &g_array_index (self->tables, Table, i);
  if (table == NULL || table->datastore == NULL || g_str_equal (expr->name, "*"))
    return;
  renamed = self->func (MR_MENTION_COLUMN, expr->name, table->datastore, self->data);
  if (qualifier != NULL && !table->aliased
      && (holder = ask_datastore (self, table->datastore, NULL)) != NULL)
    qualifier = strchr (holder, '.') + 1;
  else if (qualifier != NULL)
    qualifier = table->name;
  /* A bare name must not come to mean a column of another table. */
  for (guint i = 0; renamed != NULL && qualifier == NULL && i < self->tables->len; i++)
    if (has_column (&g_array_index (self->tables, Table, i), &(MrExpr){ .name = renamed }))
      qualifier = table->name;
  if (renamed != NULL || holder != NULL)
    splice (self, expr->span, mr_format_column (qualifier, renamed != NULL ? renamed : expr->name));
}

static void
visit_variable (Visit *self, const MrExpr *argument)
{
  const MrValue *value = mr_expr_get_constant (argument);
  g_autofree char *name = value != NULL ? mr_value_to_string (value) : NULL;
  g_autofree char *renamed =
      name != NULL ? self->func (MR_MENTION_VARIABLE, name, NULL, self->data) : NULL;

  if (renamed != NULL)
    splice (self, argument->span, g_strdup_printf ("'%s'", renamed));
}

static gboolean
visit_node (MrExpr *expr, gpointer data)
{
  if (expr->kind == MR_EXPR_COLUMN)
    visit_column (data, expr);
  else if (expr->kind == MR_EXPR_SUBQUERY)
    visit_select (data, expr->select);
  else if (mr_expr_is_call (expr, "var") && expr->args->len == 1)
    visit_variable (data, expr->args->pdata[0]);
  return TRUE;
}

static void
visit_expr (Visit *self, MrExpr *expr)
{
  if (expr != NULL)
    mr_expr_walk (expr, visit_node, self);
}

static void
visit_list (Visit *self, const GPtrArray *exprs)
{
  for (guint i = 0; i < exprs->len; i++)
    visit_expr (self, exprs->pdata[i]);
}

static void
visit_from (Visit *self, const MrFrom *from)
{
  Table table = { from->alias.text != NULL ? from->alias.text : "", from->alias.text != NULL, NULL,
                  from->select };

  if (from->kind == MR_FROM_JOIN)
    {
      visit_from (self, from->left);
      visit_from (self, from->right);
      visit_expr (self, from->condition);
      return;
    }
  if (from->kind == MR_FROM_SUBQUERY)
    visit_select (self, from->select);
  else if (from->connection != NULL || mr_name_find (self->ctes, NULL, from->table) < 0)
    {
      g_autofree char *typed = from->connection != NULL
                                   ? g_strconcat (from->connection, ".", from->table, NULL)
                                   : g_strdup (from->table);
      g_autofree char *renamed = NULL;

      table.datastore = find_datastore (self->project, typed);
      table.name = table.aliased ? table.name : from->table;
      renamed = ask_datastore (self, table.datastore, typed);
      splice (self, from->span, renamed != NULL ? mr_format_table (renamed) : NULL);
    }
  g_array_append_val (self->tables, table);
}

static void
visit_select (Visit *self, const MrSelect *select)
{
  guint n_tables = self->tables->len, n_ctes = self->ctes->len;

  if (select == NULL)
    return;
  for (guint i = 0; i < select->ctes->len; i++)
    {
      const MrCte *cte = select->ctes->pdata[i];

      g_ptr_array_add (self->ctes, cte->name.text);
      visit_select (self, cte->select);
    }
  visit_select (self, select->left);
  visit_select (self, select->right);
  for (guint i = 0; i < select->from->len; i++)
    visit_from (self, select->from->pdata[i]);
  for (guint i = 0; i < select->outputs->len; i++)
    visit_expr (self, ((MrOutput *) select->outputs->pdata[i])->expr);
  for (guint i = 0; i < select->grouping_sets->len; i++)
    visit_list (self, select->grouping_sets->pdata[i]);
  for (guint i = 0; i < select->rows->len; i++)
    visit_list (self, select->rows->pdata[i]);
  for (guint i = 0; i < select->order->len; i++)
    visit_expr (self, g_array_index (select->order, MrOrder, i).expr);
  visit_list (self, select->distinct_on);
  visit_expr (self, select->where);
  visit_expr (self, select->having);
  g_array_set_size (self->tables, n_tables);
  g_ptr_array_set_size (self->ctes, (int) n_ctes);
}

static gboolean
replace (gpointer *place, char *name)
{
  if (name == NULL)
    return FALSE;
  g_free (*place);
  *place = name;
  return TRUE;
}

static char *
visit_form (const Visit *self, const MrDatastore *datastore, MrRuleForm *form)
{
  const MrDatastore *parent =
      form->parent != NULL ? find_datastore (self->project, form->parent) : NULL;
  gboolean changed =
      form->parent != NULL
      && replace ((gpointer *) &form->parent, ask_datastore (self, parent, form->parent));

  for (guint i = 0; i < form->columns->len; i++)
    changed |=
        replace (&form->columns->pdata[i],
                 self->func (MR_MENTION_COLUMN, form->columns->pdata[i], datastore, self->data));
  for (guint i = 0; parent != NULL && i < form->referenced->len; i++)
    changed |=
        replace (&form->referenced->pdata[i],
                 self->func (MR_MENTION_COLUMN, form->referenced->pdata[i], parent, self->data));
  return changed ? mr_rule_form_to_string (form) : NULL;
}

static int
compare_splices (gconstpointer a, gconstpointer b)
{
  return ((const Splice *) b)->span.start - ((const Splice *) a)->span.start;
}

/* Frees the texts of @splices. */
static char *
apply_splices (const char *condition, GArray *splices)
{
  GString *text = g_string_new (condition);
  int skipped = (int) strlen (MR_RULE_PREFIX), done = G_MAXINT;

  g_array_sort (splices, compare_splices);
  for (guint i = 0; i < splices->len; i++)
    {
      const Splice *each = &g_array_index (splices, Splice, i);

      /* The operand of a simple CASE is in the tree once for each WHEN. */
      if (each->span.end <= done)
        {
          g_string_erase (text, each->span.start - skipped, each->span.end - each->span.start);
          g_string_insert (text, each->span.start - skipped, each->text);
          done = each->span.start;
        }
      g_free (each->text);
    }
  return g_string_free (text, splices->len == 0);
}

char *
mr_rule_visit (const MrProject *project, const MrDatastore *datastore, const MrRule *rule,
               MrMentionFunc func, gpointer data)
{
  g_autoptr (MrRuleForm) form = mr_rule_form_parse (rule->condition);
  g_autoptr (MrSelect) select = form == NULL ? mr_rule_parse (rule->condition, NULL) : NULL;
  g_autoptr (GArray) tables = g_array_new (FALSE, FALSE, sizeof (Table));
  g_autoptr (GArray) splices = g_array_new (FALSE, FALSE, sizeof (Splice));
  g_autoptr (GPtrArray) ctes = g_ptr_array_new ();
  Visit self = { project, func, data, tables, ctes, splices };
  Table own = { mr_datastore_get_short_name (datastore), FALSE, datastore };

  if (form != NULL)
    return visit_form (&self, datastore, form);
  g_array_append_val (tables, own);
  visit_select (&self, select);
  return apply_splices (rule->condition, splices);
}

static char *
note_source (MrMentionKind kind, const char *name, const MrDatastore *holder, gpointer names)
{
  if (kind == MR_MENTION_DATASTORE
      && !g_ptr_array_find_with_equal_func (names, name, g_str_equal, NULL))
    g_ptr_array_add (names, g_strdup (name));
  return NULL;
}

GPtrArray *
mr_rules_list_sources (const MrProject *project, const MrDatastore *datastore)
{
  GPtrArray *names = g_ptr_array_new_with_free_func (g_free);

  g_ptr_array_add (names, g_strdup (datastore->object.name));
  for (guint i = 0; i < datastore->rules->len; i++)
    g_free (mr_rule_visit (project, datastore, datastore->rules->pdata[i], note_source, names));
  g_ptr_array_remove_index (names, 0);
  return names;
}
