/* What the names in a SELECT mean, by the rules of SQL. */
#include "model/import/mr-import.h"

MrLevel *
mr_level_new (MrImport *import, MrQuery *outer, MrUse use)
{
  MrLevel *self = mr_import_new (import, MrLevel);

  self->import = import;
  self->outer = outer;
  self->use = use;
  self->refs = mr_import_list (import);
  self->pulled = mr_import_list (import);
  self->inner_keys = mr_import_list (import);
  self->outer_pins = mr_import_list (import);
  self->conditions = mr_import_list (import);
  self->partners = mr_import_list (import);
  return self;
}

MrQuery *
mr_query_new (MrLevel *level, MrWith *with, const MrSelect *select)
{
  MrImport *import = level->import;
  MrQuery *self = mr_import_new (import, MrQuery);

  *self = (MrQuery){ .import = import,
                     .level = level,
                     .with = with,
                     .select = select,
                     .flow = level->domain,
                     .names = mr_names_new (import),
                     .open_joins = mr_import_list (import),
                     .withs_used = mr_import_list (import),
                     .moved = mr_import_table (import),
                     .computed = mr_import_table (import),
                     .results = mr_import_list (import),
                     .keys = mr_import_list (import),
                     .distinct_on = mr_import_list (import),
                     .order = mr_import_array (import, sizeof (MrOrder)) };
  for (guint i = 0; i < level->outer_pins->len; i++)
    {
      g_hash_table_insert (self->moved, level->outer_pins->pdata[i], level->domain->pins->pdata[i]);
      g_ptr_array_add (self->keys, mr_phrase_of_pin (import, level->domain->pins->pdata[i]));
    }
  return self;
}

MrNames *
mr_names_new (MrImport *import)
{
  MrNames *self = mr_import_new (import, MrNames);

  self->columns = mr_import_array (import, sizeof (MrScopeColumn));
  self->pins = mr_import_list (import);
  return self;
}

void
mr_names_add (MrNames *self, const char *qualifier, const char *name, MrPin *pin)
{
  MrScopeColumn column = { .qualifier = (char *) qualifier, .name = (char *) name };

  g_array_append_val (self->columns, column);
  g_ptr_array_add (self->pins, pin);
}

static gboolean
is_from (const MrScopeColumn *column, const char *qualifier)
{
  if (qualifier == NULL)
    return !column->shadowed;
  return column->qualifier != NULL && mr_name_equal (column->qualifier, qualifier);
}

/* With a @qualifier, whether that table is there, whatever its columns. */
static gboolean
has_candidate (const MrNames *self, const char *qualifier, const char *name)
{
  for (guint i = 0; i < self->columns->len; i++)
    {
      const MrScopeColumn *column = &g_array_index (self->columns, MrScopeColumn, i);

      if (is_from (column, qualifier) && (qualifier != NULL || mr_name_equal (column->name, name)))
        return TRUE;
    }
  return FALSE;
}

gboolean
mr_names_have (const MrNames *self, const char *name)
{
  return has_candidate (self, NULL, name);
}

MrNames *
mr_names_join (MrImport *import, const MrNames *a, const MrNames *b, MrSpan where)
{
  MrNames *self = mr_names_new (import);
  const char *checked = NULL;

  for (guint i = 0; i < b->columns->len; i++)
    {
      const char *qualifier = g_array_index (b->columns, MrScopeColumn, i).qualifier;

      if (qualifier != NULL && qualifier != checked && has_candidate (a, qualifier, NULL))
        return mr_import_fail (import, where, MR_ERROR_EXISTS,
                               _ ("Two tables in FROM are named “%s”. Give one another alias."),
                               qualifier);
      checked = qualifier;
    }
  g_array_append_vals (self->columns, a->columns->data, a->columns->len);
  g_array_append_vals (self->columns, b->columns->data, b->columns->len);
  g_ptr_array_extend (self->pins, a->pins, NULL, NULL);
  g_ptr_array_extend (self->pins, b->pins, NULL, NULL);
  return self;
}

/* shop.orders.id is orders.id, unless a table's own name has that dot. */
static const char *
shorten_qualifier (const MrNames *names, const char *qualifier)
{
  const char *dot = qualifier != NULL ? strchr (qualifier, '.') : NULL;

  return dot != NULL && !has_candidate (names, qualifier, NULL) ? dot + 1 : qualifier;
}

MrPin *
mr_query_follow (const MrQuery *self, MrPin *pin)
{
  for (MrPin *next; (next = g_hash_table_lookup (self->moved, pin)) != NULL;)
    pin = next;
  return pin;
}

static MrPin *
fail_unknown (const MrQuery *self, const MrExpr *column, const char *qualifier)
{
  g_autoptr (GArray) all = g_array_new (FALSE, FALSE, sizeof (MrScopeColumn));
  g_autoptr (GError) error = NULL;

  for (const MrQuery *query = self; query != NULL; query = query->level->outer)
    g_array_append_vals (all, query->names->columns->data, query->names->columns->len);
  mr_scope_find (all, qualifier, column->name, &error);
  return mr_import_fail_with (self->import, column->span, error);
}

static MrPin *
resolve (MrQuery *self, MrExpr *column, const MrQuery *asker)
{
  const char *qualifier = shorten_qualifier (self->names, column->qualifier);
  g_autoptr (GError) error = NULL;
  MrPin *pin;

  if (has_candidate (self->names, qualifier, column->name))
    {
      int index = mr_scope_find (self->names->columns, qualifier, column->name, &error);

      if (index < 0)
        return mr_import_fail_with (self->import, column->span, error);
      return mr_query_follow (self, self->names->pins->pdata[index]);
    }
  if (self->level->outer == NULL)
    return fail_unknown (asker, column, qualifier);
  pin = resolve (self->level->outer, column, asker);
  g_ptr_array_add (self->level->refs, column);
  return pin != NULL ? mr_query_follow (self, pin) : NULL;
}

MrPin *
mr_query_resolve (MrQuery *self, MrExpr *column)
{
  return resolve (self, column, self);
}

static gboolean
bind_column (MrExpr *expr, gpointer data)
{
  MrQuery *self = data;
  const MrPin *pin = expr->kind == MR_EXPR_COLUMN && self->import->error == NULL
                         ? mr_query_resolve (self, expr)
                         : NULL;

  if (pin != NULL)
    expr->slot = pin->id;
  return self->import->error == NULL;
}

gboolean
mr_query_bind (MrQuery *self, MrExpr *expr)
{
  mr_expr_walk (expr, bind_column, self);
  return self->import->error == NULL;
}

void
mr_query_add_result (MrQuery *self, MrExpr *expr, const char *name, gboolean named, MrSpan span)
{
  MrResult *result = mr_import_new (self->import, MrResult);

  *result = (MrResult){ expr, name, named, span, NULL };
  g_ptr_array_add (self->results, result);
  if (self->results->len > MR_MAPPING_MAX_COLUMNS)
    mr_import_fail (self->import, span, MR_ERROR_LIMIT,
                    _ ("The SELECT has more than %d columns. List only those that you need."),
                    MR_MAPPING_MAX_COLUMNS);
}

gboolean
mr_query_add_star (MrQuery *self, const char *qualifier, MrSpan span)
{
  g_autoptr (GError) error = NULL;

  qualifier = shorten_qualifier (self->names, qualifier);
  if (qualifier != NULL && !has_candidate (self->names, qualifier, NULL))
    {
      mr_scope_find (self->names->columns, qualifier, "*", &error);
      mr_import_fail_with (self->import, span, error);
    }
  for (guint i = 0; i < self->names->columns->len; i++)
    {
      const MrScopeColumn *column = &g_array_index (self->names->columns, MrScopeColumn, i);
      MrExpr *expr;

      if (!is_from (column, qualifier))
        continue;
      /* Having no name tells it from a column that was typed. */
      expr = mr_import_keep (self->import, mr_expr_new (MR_EXPR_COLUMN),
                             (GDestroyNotify) mr_expr_unref);
      expr->slot = ((MrPin *) self->names->pins->pdata[i])->id;
      expr->span = span;
      mr_query_add_result (self, expr, column->name, FALSE, span);
    }
  return self->import->error == NULL;
}

/* Returns: (nullable): the result with the name of @term; an exact spelling goes first. */
static MrExpr *
find_named_result (MrQuery *self, const MrExpr *term)
{
  MrExpr *found = NULL;

  for (int exact = TRUE; exact >= FALSE && found == NULL; exact--)
    for (guint i = 0; i < self->results->len; i++)
      {
        const MrResult *result = self->results->pdata[i];

        if (exact ? !g_str_equal (result->name, term->name)
                  : !mr_name_equal (result->name, term->name))
          continue;
        if (found != NULL && !mr_expr_equal (found, result->expr))
          return mr_import_fail (self->import, term->span, MR_ERROR_INVALID,
                                 _ ("Two columns of the select list are named “%s”. Rename one, or "
                                    "write its number."),
                                 term->name);
        found = found != NULL ? found : result->expr;
      }
  return found;
}

static MrExpr *
find_numbered_result (MrQuery *self, const MrExpr *term)
{
  if (term->value->kind != MR_KIND_INTEGER || term->value->integer < 1
      || term->value->integer > self->results->len)
    return mr_import_fail (self->import, term->span, MR_ERROR_INVALID,
                           _ ("A constant here is the number of a column in the select list. Write "
                              "one from 1 to %u, or a name without single quotes."),
                           self->results->len);
  return ((MrResult *) self->results->pdata[term->value->integer - 1])->expr;
}

MrExpr *
mr_query_bind_term (MrQuery *self, MrExpr *term, gboolean inputs_first)
{
  MrExpr *found = NULL;

  if (term->kind == MR_EXPR_LITERAL)
    return find_numbered_result (self, term);
  if (term->kind == MR_EXPR_COLUMN && term->qualifier == NULL
      && !(inputs_first && mr_names_have (self->names, term->name)))
    found = find_named_result (self, term);
  if (found != NULL)
    return found;
  if (!mr_query_bind (self, term))
    return NULL;
  for (guint i = 0; i < self->results->len; i++)
    if (mr_expr_equal (((MrResult *) self->results->pdata[i])->expr, term))
      return ((MrResult *) self->results->pdata[i])->expr;
  return term;
}
