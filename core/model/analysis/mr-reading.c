/* From the text of an item or a property to a checked expression over a node's scope.
 *
 * Names are bound here, through an index, and the type checker sees only the few columns that an
 * expression uses, each under a number. That also lets a name stand for a whole expression. */
#include "model/analysis/mr-analysis-private.h"
#include "sql/mr-function.h"
#include "sql/mr-parse.h"

typedef struct
{
  MrWork *work;
  MrReading reading;
  gboolean own_first; /* a bare name is one of the node's own columns before it is the input's */

  GArray *columns;     /* MrScopeColumn: what the type checker sees */
  GPtrArray *meanings; /* MrExpr: what each of those stands for */
  GHashTable *numbers; /* a slot, or below 0 an own column -> its qualifier in @columns */

  gboolean failed;
  GError *error; /* NULL after a failure that stems from another */
  MrSpan where;
} Binder;

static void
clear_binder (Binder *self)
{
  g_clear_pointer (&self->columns, g_array_unref);
  g_clear_pointer (&self->meanings, g_ptr_array_unref);
  g_clear_pointer (&self->numbers, g_hash_table_unref);
  g_clear_error (&self->error);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Binder, clear_binder)

MrReading
mr_reading_of_constants (void)
{
  static const GArray none = { 0 };

  return (MrReading){ .columns = &none };
}

static int
find_own_column (const Binder *self, const MrExpr *name)
{
  const GArray *columns = self->work->node.columns;

  if (!self->reading.own_names || name->qualifier != NULL)
    return -1;
  return mr_scope_find (columns, NULL, name->name, NULL);
}

static int
find_slot (const Binder *self, const MrExpr *name, GError **error)
{
  const char *qualifier = name->qualifier;

  if (self->reading.index == NULL)
    {
      mr_fail (error, MR_ERROR_INVALID,
               _ ("“%s” is read as a column, but only a constant can stand here. Put text in "
                  "single quotes."),
               name->name);
      return -1;
    }
  if (qualifier != NULL && self->reading.synonym != NULL)
    {
      const char *dot = strchr (self->reading.synonym, '.');

      if (mr_name_equal (qualifier, self->reading.synonym)
          || (dot != NULL && mr_name_equal (qualifier, dot + 1)))
        qualifier = NULL;
    }
  return mr_column_index_find (self->reading.index, qualifier, name->name, error);
}

/* Returns: (transfer full) (nullable): what @name means. @out_id tells one meaning from another. */
static MrExpr *
resolve (Binder *self, const MrExpr *name, int *out_id)
{
  int slot = find_slot (self, name, NULL);
  int own = slot < 0 || self->own_first ? find_own_column (self, name) : -1;
  const MrScopeColumn *column =
      slot >= 0 ? mr_column_at (self->reading.columns, (guint) slot) : NULL;
  MrExpr *meaning = NULL;

  *out_id = own >= 0 ? -1 - own : slot;
  if (own >= 0)
    {
      if (self->work->exprs->pdata[own] != NULL)
        meaning = mr_expr_ref (self->work->exprs->pdata[own]);
    }
  else if (column == NULL)
    {
      if (!self->work->scope_partial || self->reading.columns != self->work->node.scope)
        find_slot (self, name, &self->error);
    }
  else if (column->type.kind != MR_KIND_NULL || self->work->node.valid)
    {
      meaning = mr_expr_new_column (slot, column->type, column->nullable);
      meaning->name = g_strdup (name->name);
      meaning->qualifier = g_strdup (name->qualifier);
      meaning->span = name->span;
    }

  self->failed = meaning == NULL;
  self->where = name->span;
  return meaning;
}

static gboolean
is_aggregate_call (const MrExpr *parsed)
{
  const MrFunction *function =
      parsed->kind == MR_EXPR_CALL ? mr_function_find (parsed->name) : NULL;

  return function != NULL && (function->flags & MR_FUNCTION_AGGREGATE) != 0;
}

static MrExpr *
number_column (MrExpr *expr, gpointer data)
{
  Binder *self = data;
  g_autoptr (MrExpr) meaning = NULL;
  MrExpr *numbered;
  int id;

  if (self->own_first && is_aggregate_call (expr))
    {
      self->own_first = FALSE;
      numbered = mr_expr_rewrite (expr, number_column, self);
      self->own_first = TRUE;
      return numbered;
    }
  if (self->failed || expr->kind != MR_EXPR_COLUMN)
    return NULL;

  meaning = resolve (self, expr, &id);
  if (meaning == NULL)
    return NULL;

  if (!g_hash_table_contains (self->numbers, GINT_TO_POINTER (id)))
    {
      MrScopeColumn column = { .qualifier = g_strdup_printf ("%u", self->columns->len),
                               .name = expr->name,
                               .type = meaning->type,
                               .nullable = meaning->nullable };

      g_hash_table_insert (self->numbers, GINT_TO_POINTER (id), column.qualifier);
      g_array_append_val (self->columns, column);
      g_ptr_array_add (self->meanings, g_steal_pointer (&meaning));
    }
  numbered = mr_expr_copy (expr);
  mr_set_string (&numbered->qualifier, g_hash_table_lookup (self->numbers, GINT_TO_POINTER (id)));
  return numbered;
}

static MrExpr *
restore_column (MrExpr *expr, gpointer data)
{
  const Binder *self = data;
  MrExpr *meaning;

  if (expr->kind != MR_EXPR_COLUMN)
    return NULL;

  meaning = mr_expr_copy (self->meanings->pdata[expr->slot]);
  meaning->span = expr->span;
  return meaning;
}

gboolean
mr_project_find_variable (gconstpointer project, const char *name, const char **out_name,
                          MrType *out_type, GError **error)
{
  const MrObject *variable = mr_project_find (project, MR_OBJECT_VARIABLE, name, error);

  if (variable == NULL)
    return FALSE;
  *out_name = variable->name;
  return mr_type_parse (mr_object_get (variable, "type"), out_type, error);
}

static MrExpr *
bind_and_check (Binder *self, MrExpr *parsed)
{
  MrScope scope = { .allow = self->reading.allow,
                    .find_variable = mr_project_find_variable,
                    .data = self->work->analysis->project };
  g_autoptr (MrExpr) numbered = NULL;
  g_autoptr (MrExpr) checked = NULL;
  int id;

  if (parsed->kind == MR_EXPR_COLUMN)
    return resolve (self, parsed, &id);

  scope.columns = self->columns = g_array_new (FALSE, FALSE, sizeof (MrScopeColumn));
  self->meanings = mr_exprs_new ();
  self->numbers = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  numbered = mr_expr_rewrite (parsed, number_column, self);
  if (self->failed)
    return NULL;

  checked = mr_expr_check (numbered, &scope, self->reading.wanted, &self->where, &self->error);
  return checked != NULL ? mr_expr_rewrite (checked, restore_column, self) : NULL;
}

static gboolean
find_nested_aggregate (MrExpr *expr, gpointer data)
{
  guint *count = data;

  *count += mr_expr_is_aggregate (expr);
  return TRUE;
}

static gboolean
find_ungrouped (MrExpr *expr, gpointer data)
{
  Binder *self = data;
  const GArray *groups = self->work->node.groups;
  guint n_aggregates = 0;

  if (self->failed)
    return FALSE;

  if (mr_expr_is_aggregate (expr))
    {
      mr_expr_walk (expr, find_nested_aggregate, &n_aggregates);
      self->failed = n_aggregates > 1;
      if (self->failed)
        mr_fail (&self->error, MR_ERROR_INVALID,
                 _ ("This aggregates a column that is an aggregate already. Add a second aggregate "
                    "component for it."));
      self->where = expr->span;
      return FALSE;
    }

  for (guint i = 0; i < groups->len; i++)
    {
      const MrExpr *group = g_array_index (groups, MrTerm, i).expr;

      if (group == NULL || mr_expr_equal (group, expr))
        return FALSE;
    }
  if (expr->kind != MR_EXPR_COLUMN)
    return TRUE;

  self->failed = TRUE;
  self->where = expr->span;
  return mr_fail (&self->error, MR_ERROR_INVALID,
                  _ ("Column “%s” can differ within a group. Add it to the groups, or put it in an "
                     "aggregate such as max()."),
                  expr->name);
}

static MrExpr *
attempt (Binder *self, MrExpr *parsed)
{
  g_autoptr (MrExpr) checked = bind_and_check (self, parsed);

  if (checked != NULL && self->reading.grouped)
    mr_expr_walk (checked, find_ungrouped, self);
  return self->failed ? NULL : g_steal_pointer (&checked);
}

MrExpr *
mr_work_check (MrWork *self, MrPlace place, MrExpr *parsed, MrReading reading)
{
  g_auto (Binder) first = { .work = self };
  g_auto (Binder) second = { .work = self, .own_first = TRUE };
  Binder *last = &first;
  MrExpr *checked;

  if (reading.columns == NULL)
    {
      if (self->index == NULL)
        self->index = mr_column_index_new (self->node.scope);
      reading.columns = self->node.scope;
      reading.index = self->index;
    }
  first.reading = second.reading = reading;

  /* With total = sum(total), "total > 10" makes sense only of the node's own column. */
  checked = attempt (&first, parsed);
  if (checked == NULL && reading.own_names && first.error != NULL)
    {
      last = &second;
      checked = attempt (&second, parsed);
    }
  if (last->error != NULL)
    mr_work_fail_with (self, place, last->error)->where = last->where;
  return checked;
}

static gboolean
require_text (MrWork *self, MrPlace place)
{
  if (!mr_is_blank (place.text))
    return TRUE;
  mr_work_fail (self, place, MR_ERROR_INVALID, _ ("It is empty. Type an expression."));
  return FALSE;
}

MrExpr *
mr_work_parse (MrWork *self, MrPlace place)
{
  g_autoptr (GError) error = NULL;
  MrSpan where = { 0 };
  MrExpr *parsed = require_text (self, place) ? mr_parse_expr (place.text, &where, &error) : NULL;

  if (error != NULL)
    mr_work_fail_with (self, place, error)->where = where;
  return parsed;
}

MrExpr *
mr_work_read (MrWork *self, MrPlace place, MrReading reading)
{
  g_autoptr (MrExpr) parsed = mr_work_parse (self, place);

  return parsed != NULL ? mr_work_check (self, place, parsed, reading) : NULL;
}

MrExpr *
mr_work_read_condition (MrWork *self, MrPlace place, MrReading reading)
{
  g_autoptr (MrExpr) condition = NULL;

  reading.wanted = MR_KIND_BOOLEAN;
  condition = mr_work_read (self, place, reading);
  if (condition == NULL || condition->type.kind == MR_KIND_BOOLEAN)
    return g_steal_pointer (&condition);

  mr_work_fail (
      self, place, MR_ERROR_INVALID,
      _ ("A condition must be true or false, but this is of type %s. Compare it with something."),
      mr_kind_get_name (condition->type.kind));
  return NULL;
}

static void
read_order_item (MrWork *self, MrPlace place)
{
  g_autoptr (GError) error = NULL;
  MrSpan where = { 0 };
  g_autoptr (GArray) order =
      require_text (self, place) ? mr_parse_order (place.text, &where, &error) : NULL;
  MrReading reading = { .own_names = self->node.component->kind == MR_COMPONENT_TARGET };

  if (error != NULL)
    mr_work_fail_with (self, place, error)->where = where;
  for (guint i = 0; order != NULL && i < order->len; i++)
    {
      const MrOrder *term = &g_array_index (order, MrOrder, i);
      MrExpr *checked = mr_work_check (self, place, term->expr, reading);

      if (checked != NULL)
        mr_order_add (self->node.order, checked, term->descending, term->nulls_first);
    }
}

void
mr_work_read_order (MrWork *self)
{
  for (guint i = 0; i < self->node.component->items->len; i++)
    if (mr_work_get_item (self, i)->role == MR_ITEM_ORDER)
      read_order_item (self, mr_work_at_item (self, i));
}
