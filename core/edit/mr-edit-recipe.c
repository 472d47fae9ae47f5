#include "edit/mr-edit-recipe.h"

#include "edit/mr-edit-private.h"
#include "sql/mr-parse.h"

#define KIND(kind) (1U << MR_KIND_##kind)
#define NUMBERS (KIND (INTEGER) | KIND (DECIMAL) | KIND (FLOAT))
#define ORDERED (~(KIND (BOOLEAN) | KIND (JSON)))

static const MrRecipe summaries[] = {
  { N_ ("Sum"), "sum({column})", "sum_{column}", NUMBERS },
  { N_ ("Count"), "count({column})", "count_{column}", 0, "count(*)" },
  { N_ ("Average"), "avg({column})", "average_{column}", NUMBERS },
  { N_ ("Minimum"), "min({column})", "min_{column}", ORDERED },
  { N_ ("Maximum"), "max({column})", "max_{column}", ORDERED },
  { N_ ("Count distinct"), "count(DISTINCT {column})", "distinct_{column}" },
  { 0 },
};

static const MrRecipe windows[] = {
  { N_ ("Row number by"), "row_number() OVER (ORDER BY {column})", "number_by_{column}", ORDERED },
  { N_ ("Rank by"), "rank() OVER (ORDER BY {column} DESC)", "rank_by_{column}", ORDERED },
  { N_ ("Running total"), "sum({column}) OVER (ORDER BY {key})", "running_{column}", NUMBERS },
  { N_ ("Grand total"), "sum({column}) OVER ()", "total_{column}", NUMBERS },
  { N_ ("Previous value"), "lag({column}) OVER (ORDER BY {key})", "previous_{column}" },
  { N_ ("Rows per value"), "count(*) OVER (PARTITION BY {column})", "rows_per_{column}" },
  { 0 },
};

static const MrRecipe orders[] = {
  { N_ ("Lowest first"), "{column}" },
  { N_ ("Highest first"), "{column} DESC NULLS LAST" },
  { 0 },
};

static const MrRecipe conditions[] = {
  { N_ ("Equals"), "{column} = {}" },
  { N_ ("Is at least"), "{column} >= {}", NULL, ORDERED },
  { N_ ("Is at most"), "{column} <= {}", NULL, ORDERED },
  { N_ ("Contains"), "{column} ILIKE '%{}%'", NULL, KIND (TEXT) },
  { N_ ("Is missing"), "{column} IS NULL" },
  { N_ ("Has a value"), "{column} IS NOT NULL" },
  { 0 },
};

static const MrRecipe rules[] = {
  { N_ ("Has a value"), "{column} IS NOT NULL", "{column}_given" },
  { N_ ("Is unique"), "unique ({column})", "{column}_unique" },
  { N_ ("Refers to a table"), "{column} references ", "{column}_known" },
  { N_ ("Is at least"), "{column} >= {}", "{column}_least", ORDERED },
  { N_ ("Is at most"), "{column} <= {}", "{column}_most", ORDERED },
  { N_ ("Is one of"), "{column} IN ('{}')", "{column}_listed", KIND (TEXT) },
  { N_ ("Is not blank"), "trim({column}) <> ''", "{column}_filled", KIND (TEXT) },
  { N_ ("Is an integer"), "fits({column}, 'integer')", "{column}_integer", KIND (TEXT) },
  { N_ ("Is a date"), "fits({column}, 'date')", "{column}_date", KIND (TEXT) },
  { 0 },
};

const MrRecipe *
mr_recipes_get (MrRecipeUse use)
{
  static const MrRecipe *const tables[] = { summaries, windows, orders, conditions, rules };

  return tables[use];
}

static const MrScopeColumn *
column_at (const MrNode *node, int slot)
{
  return &g_array_index (node->scope, MrScopeColumn, slot);
}

static char *
format_slot (const MrNode *node, int slot)
{
  return mr_format_column (column_at (node, slot)->qualifier, column_at (node, slot)->name);
}

gboolean
mr_recipe_takes (const MrRecipe *self, const MrNode *node, int slot)
{
  if (slot == MR_ALL_ROWS)
    return self->of_rows != NULL;
  return self->kinds == 0 || (self->kinds & (1U << column_at (node, slot)->type.kind)) != 0;
}

static void
append_key (GString *out, const MrNode *node, const char *otherwise)
{
  const MrNode *input = node->inputs->len > 0 ? node->inputs->pdata[0] : NULL;
  guint width = input != NULL && input->key != NULL ? input->key->len : 0;

  for (guint i = 0; i < width; i++)
    {
      g_autofree char *column = format_slot (node, g_array_index (input->key, int, i));

      g_string_append_printf (out, "%s%s", i > 0 ? ", " : "", column);
    }
  if (width == 0)
    g_string_append (out, otherwise);
}

char *
mr_recipe_format (const MrRecipe *self, const MrNode *node, int slot, guint *out_back)
{
  g_autofree char *column = slot != MR_ALL_ROWS ? format_slot (node, slot) : NULL;
  const char *rest = column != NULL ? self->text : self->of_rows;
  GString *out = g_string_new (NULL);
  guint back = 0;

  for (; *rest != '\0'; rest = *rest == '{' ? strchr (rest, '}') + 1 : rest + 1)
    if (g_str_has_prefix (rest, "{column}"))
      g_string_append (out, column);
    else if (g_str_has_prefix (rest, "{key}"))
      append_key (out, node, column);
    else if (g_str_has_prefix (rest, "{}"))
      {
        MrKind kind = column_at (node, slot)->type.kind;

        back = (guint) strlen (rest + 2);
        /* Constants of all other types are written in quotes. */
        if (back == 0 && !mr_kind_is_number (kind) && kind != MR_KIND_BOOLEAN)
          {
            g_string_append (out, "''");
            back = 1;
          }
      }
    else
      g_string_append_c (out, *rest);

  if (out_back != NULL)
    *out_back = back;
  return g_string_free (out, FALSE);
}

int
mr_edit_add_recipe (MrEdit *self, const char *mapping, const MrNode *node, MrItemRole role,
                    const MrRecipe *recipe, int slot, GError **error)
{
  g_autofree char *text = mr_recipe_format (recipe, node, slot, NULL);
  g_autoptr (GString) name = g_string_new (recipe->name);

  g_string_replace (name, "{column}", slot != MR_ALL_ROWS ? column_at (node, slot)->name : "rows",
                    1);
  return mr_edit_add_item (self, mapping, node->component->name, role, name->str, text, error);
}

/* Returns: the slot of the column that is all of the term, or -1. */
static int
get_plain_slot (const MrTerm *term, MrItemRole role)
{
  const MrExpr *expr = term->expr;

  if (term->item->role != role || expr == NULL || !mr_text_is_column (term->item->text))
    return -1;
  /* An unpivot casts its columns to one type. */
  while (expr->kind == MR_EXPR_CALL && expr->args->len == 1 && g_str_equal (expr->name, "cast"))
    expr = expr->args->pdata[0];
  return expr->kind == MR_EXPR_COLUMN ? expr->slot : -1;
}

static const GArray *
get_terms (const MrNode *node, MrItemRole role)
{
  return role == MR_ITEM_GROUP ? node->groups : node->terms;
}

gboolean *
mr_node_dup_picked (const MrNode *node, MrItemRole role)
{
  const GArray *terms = get_terms (node, role);
  gboolean *picked = g_new0 (gboolean, node->scope->len + 1);

  for (guint i = 0; i < terms->len; i++)
    {
      int slot = get_plain_slot (&g_array_index (terms, MrTerm, i), role);

      if (slot >= 0)
        picked[slot] = TRUE;
    }
  return picked;
}

gboolean
mr_edit_pick_column (MrEdit *self, const char *mapping, const MrNode *node, MrItemRole role,
                     guint slot, gboolean picked, GError **error)
{
  const MrComponent *component = node->component;
  const GArray *terms = get_terms (node, role);
  g_autofree char *text = format_slot (node, (int) slot);

  if (picked)
    return mr_edit_add_item (self, mapping, component->name, role,
                             column_at (node, (int) slot)->name, text, error)
           >= 0;

  for (guint i = terms->len; i-- > 0;)
    {
      const MrTerm *term = &g_array_index (terms, MrTerm, i);
      guint item;

      if (get_plain_slot (term, role) == (int) slot
          && g_ptr_array_find (component->items, term->item, &item)
          && !mr_edit_remove_item (self, mapping, component->name, item, error))
        return FALSE;
    }
  return TRUE;
}

int
mr_node_get_item_column (const MrNode *node, guint item)
{
  const MrItem *own = node->component->items->pdata[item];

  for (guint i = 0; own->name != NULL && own->role <= MR_ITEM_COLUMN && i < node->columns->len; i++)
    if (g_array_index (node->passes, int, i) < 0
        && g_ascii_strcasecmp (g_array_index (node->columns, MrScopeColumn, i).name, own->name)
               == 0)
      return (int) i;
  return -1;
}

gboolean
mr_node_has_key_column (const MrNode *node, guint column)
{
  for (guint i = 0; node->key != NULL && i < node->key->len; i++)
    if (g_array_index (node->key, int, i) == (int) column)
      return TRUE;
  return FALSE;
}

gboolean
mr_edit_mark_key (MrEdit *self, const char *mapping, const MrNode *node, guint column,
                  gboolean in_key, GError **error)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new ();
  g_autofree char *list = NULL;

  for (guint i = 0; node->key != NULL && i < node->key->len; i++)
    if (g_array_index (node->key, int, i) != (int) column)
      g_ptr_array_add (
          names,
          g_array_index (node->columns, MrScopeColumn, g_array_index (node->key, int, i)).name);
  if (in_key)
    g_ptr_array_add (names, g_array_index (node->columns, MrScopeColumn, column).name);
  if (names->len == 0 && mr_component_get (node->component, "key") == NULL)
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("This is all of the key that the target has by itself. Mark another column "
                       "first."));
  g_ptr_array_add (names, NULL);
  list = mr_name_list_format ((const char *const *) names->pdata);
  return mr_edit_set_component (self, mapping, node->component->name, "key", list, error);
}

char *
mr_condition_extend (const char *condition, const char *addition)
{
  g_autofree char *first = g_strstrip (g_strdup (condition));
  g_autoptr (MrExpr) parsed = mr_parse_expr (first, NULL, NULL);

  if (*first == '\0')
    return g_strdup (addition);
  if (parsed != NULL && parsed->kind == MR_EXPR_CALL && g_str_equal (parsed->name, "or"))
    return g_strdup_printf ("(%s%s)\nAND %s", first, strstr (first, "--") != NULL ? "\n" : "",
                            addition);
  return g_strdup_printf ("%s\nAND %s", first, addition);
}

static gboolean
find_destination (const MrMapping *mapping, const char **out_into, GError **error)
{
  guint n_ends = 0;

  *out_into = NULL;
  for (guint i = 0; i < mapping->components->len; i++)
    {
      const MrComponent *component = mapping->components->pdata[i];

      if (component->kind == MR_COMPONENT_NATIVE || component->kind == MR_COMPONENT_INPUT)
        return mr_fail (
            error, MR_ERROR_REFUSED,
            _ ("No SELECT can stand for component “%s”. Change this mapping on the canvas."),
            component->name);
      if (component->kind == MR_COMPONENT_TARGET)
        *out_into = mr_component_get (component, "datastore");
      n_ends += component->kind == MR_COMPONENT_TARGET || component->kind == MR_COMPONENT_OUTPUT;
    }
  if (n_ends > 1)
    return mr_fail (
        error, MR_ERROR_REFUSED,
        _ ("A SELECT fills one target, and mapping “%s” has several. Change it on the canvas."),
        mapping->object.name);
  return *out_into != NULL || mr_mapping_is_reusable (mapping)
         || mr_fail (error, MR_ERROR_REFUSED,
                     _ ("Mapping “%s” has no target to fill. Add one on the canvas."),
                     mapping->object.name);
}

gboolean
mr_mapping_check_redrawable (const MrMapping *mapping, GError **error)
{
  const char *into;

  return find_destination (mapping, &into, error);
}

gboolean
mr_edit_redraw (MrEdit *self, const char *mapping, const char *sql, GError **error)
{
  const MrMapping *earlier =
      mr_project_find (mr_edit_get_draft (self), MR_OBJECT_MAPPING, mapping, error);
  const char *into;

  return earlier != NULL && find_destination (earlier, &into, error)
         && mr_edit_map (self, mapping, sql, into, NULL, error);
}
