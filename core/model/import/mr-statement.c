/* What stands around plain SELECTs: WITH, set operations and VALUES. */
#include "model/import/mr-import.h"

#define MAX_NESTING 100

gboolean
mr_query_rename (MrQuery *self, const GArray *words)
{
  for (guint i = 0; i < words->len; i++)
    {
      const MrWord *word = &g_array_index (words, MrWord, i);

      if (i >= self->results->len)
        {
          mr_import_fail (self->import, word->span, MR_ERROR_INVALID,
                          _ ("There are more names than columns. Remove “%s”."), word->text);
          return FALSE;
        }
      ((MrResult *) self->results->pdata[i])->name = word->text;
    }
  return TRUE;
}

static MrPin *
get_result_pin (const MrQuery *self, guint index)
{
  return mr_phrase_get_pin (((MrResult *) self->results->pdata[index])->phrase);
}

static gboolean
is_projected (const MrQuery *self)
{
  const GPtrArray *pins = self->flow->pins;
  guint n = self->results->len;

  if (pins->len != n + self->keys->len)
    return FALSE;
  for (guint i = 0; i < pins->len; i++)
    {
      const MrPin *pin = pins->pdata[i];

      if (pin != (i < n ? get_result_pin (self, i) : mr_phrase_get_pin (self->keys->pdata[i - n]))
          || (i < n && !g_str_equal (pin->name, ((MrResult *) self->results->pdata[i])->name))
          || pin->owner != ((MrPin *) pins->pdata[0])->owner)
        return FALSE;
    }
  return TRUE;
}

static void
add_projection (MrQuery *self, const char *name)
{
  MrImport *import = self->import;
  MrDraft *draft =
      mr_draft_new (import, MR_COMPONENT_EXPRESSION, name, self->flow, self->select->span);

  for (guint i = 0; i < self->results->len; i++)
    {
      MrResult *result = self->results->pdata[i];

      result->phrase = mr_phrase_of_pin (
          import, mr_draft_add_column (draft, MR_ITEM_COLUMN, result->name, result->phrase));
    }
  for (guint i = 0; i < self->keys->len; i++)
    self->keys->pdata[i] = mr_phrase_of_pin (
        import, mr_draft_add_column (draft, MR_ITEM_COLUMN,
                                     mr_phrase_get_topic (self->keys->pdata[i], "key"),
                                     self->keys->pdata[i]));
  self->flow = draft;
}

MrDraft *
mr_query_project (MrQuery *self, const char *name)
{
  if (!is_projected (self))
    add_projection (
        self, name != NULL ? name : mr_import_printf (self->import, "from_%s", self->flow->topic));
  return self->flow;
}

/* Returns: (nullable): the one draft of this query that makes all its results under their names. */
static MrDraft *
find_maker (const MrQuery *self)
{
  MrDraft *maker = self->flow->pins->len > 0 ? ((MrPin *) self->flow->pins->pdata[0])->owner : NULL;

  if (maker == NULL || maker->shared || maker->chosen || maker->pins->len != self->flow->pins->len
      || (maker->inputs->len == 0 && maker->kind != MR_COMPONENT_VALUES))
    return NULL;
  for (guint i = 0; i < self->results->len; i++)
    {
      const MrPin *pin = get_result_pin (self, i);

      if (pin == NULL || pin->owner != maker
          || !g_str_equal (pin->name, ((MrResult *) self->results->pdata[i])->name))
        return NULL;
    }
  return maker;
}

/* VALUES has no names of its own, so it takes those of its alias, unless they repeat. */
static void
name_values (MrQuery *self)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new ();

  for (guint i = 0; i < self->results->len; i++)
    {
      const char *name = ((MrResult *) self->results->pdata[i])->name;

      if (mr_name_find (names, NULL, name) != MR_NAME_MISSING)
        return;
      g_ptr_array_add (names, (gpointer) name);
    }
  for (guint i = 0; i < names->len; i++)
    mr_pin_rename (get_result_pin (self, i), names->pdata[i]);
}

MrNames *
mr_query_make_table (MrQuery *self, const char *name)
{
  MrNames *names = mr_names_new (self->import);
  MrDraft *maker;

  if (self->select->kind == MR_SELECT_VALUES && self->flow->kind == MR_COMPONENT_VALUES)
    name_values (self);
  maker = find_maker (self);
  if (maker == NULL)
    {
      add_projection (self, name);
      maker = self->flow;
    }
  mr_draft_choose_name (maker, name);
  self->flow->topic = name;
  for (guint i = 0; i < self->results->len; i++)
    mr_names_add (names, name, ((MrResult *) self->results->pdata[i])->name,
                  get_result_pin (self, i));
  return names;
}

static gboolean
check_width (MrImport *import, guint first, guint other, MrSpan where)
{
  if (first != other)
    mr_import_fail (
        import, where, MR_ERROR_INVALID,
        _ ("The number of columns here is %u, but at first it is %u. Give each part the "
           "same columns."),
        other, first);
  return first == other;
}

/* Makes the pins of @draft the results, named as those of @model, and then the keys. */
static gboolean
finish_with (MrQuery *self, MrDraft *draft, const MrQuery *model)
{
  guint n = model != NULL ? model->results->len : draft->pins->len;

  self->flow = draft;
  for (guint i = 0; i < draft->pins->len; i++)
    {
      MrPin *pin = draft->pins->pdata[i];

      if (i >= n)
        self->keys->pdata[i - n] = mr_phrase_of_pin (self->import, pin);
      else
        mr_names_add (self->names, NULL,
                      model != NULL ? ((MrResult *) model->results->pdata[i])->name : pin->name,
                      pin);
    }
  if (!mr_query_add_star (self, NULL, self->select->span))
    return FALSE;
  for (guint i = 0; model != NULL && i < n; i++)
    {
      ((MrResult *) self->results->pdata[i])->named =
          ((MrResult *) model->results->pdata[i])->named;
      ((MrResult *) self->results->pdata[i])->span = ((MrResult *) model->results->pdata[i])->span;
    }
  return mr_query_draw_tail (self);
}

/* Returns: (nullable): the rows of @parts, which are queries, as one draft. */
static MrDraft *
stack (MrComponentKind kind, const char *operation, const GPtrArray *parts, MrSpan span)
{
  const MrQuery *first = parts->pdata[0];
  GPtrArray *inputs = mr_import_list (first->import);

  for (guint i = 0; i < parts->len; i++)
    {
      MrQuery *part = parts->pdata[i];

      if (!check_width (part->import, first->results->len, part->results->len, part->select->span))
        return NULL;
      g_ptr_array_add (inputs, mr_query_project (part, NULL));
    }
  return parts->len > 1 ? mr_draft_new_stack (kind, operation, inputs, span) : inputs->pdata[0];
}

static gboolean
has_tail (const MrSelect *select)
{
  return select->order->len > 0 || select->limit != NULL || select->offset != NULL;
}

static gboolean
add_parts (MrQuery *self, const MrSelect *select, GPtrArray *parts)
{
  MrQuery *part;

  /* A chain of unions is one component. */
  if (select == self->select
      || (select->kind == MR_SELECT_SET && g_str_equal (select->operation, self->select->operation)
          && g_str_has_prefix (select->operation, "union") && !has_tail (select)
          && select->ctes->len == 0))
    return add_parts (self, select->left, parts) && add_parts (self, select->right, parts);
  part = mr_import_select (self->level, self->with, select);
  g_ptr_array_add (parts, part);
  return part != NULL;
}

static gboolean
finish_set (MrQuery *self, MrComponentKind kind, const char *operation, const GPtrArray *parts)
{
  MrDraft *draft = stack (kind, operation, parts, self->select->span);

  return draft != NULL && finish_with (self, draft, parts->pdata[0]);
}

static gboolean
draw_set (MrQuery *self)
{
  GPtrArray *parts = mr_import_list (self->import);

  return add_parts (self, self->select, parts)
         && finish_set (self, MR_COMPONENT_SET, self->select->operation, parts);
}

/* Rows with columns or subqueries in them are a union of SELECTs without FROM. */
static gboolean
draw_computed_values (MrQuery *self)
{
  GPtrArray *parts = mr_import_list (self->import);

  for (guint i = 0; i < self->select->rows->len; i++)
    {
      const GPtrArray *row = self->select->rows->pdata[i];
      MrQuery *part = mr_query_new (self->level, self->with, self->select);

      if (part->flow == NULL)
        part->flow = mr_draft_new_single_row (self->import, self->select->span);
      for (guint j = 0; j < row->len; j++)
        {
          MrExpr *value = row->pdata[j];

          if (!mr_query_bind (part, value) || !mr_query_attach (part, value))
            return FALSE;
          mr_query_add_result (part, value, mr_import_printf (self->import, "column%u", j + 1),
                               FALSE, value->span);
          ((MrResult *) part->results->pdata[j])->phrase = mr_query_compose (part, value);
        }
      g_ptr_array_add (parts, part);
    }
  return finish_set (self, MR_COMPONENT_SET, "union all", parts);
}

static gboolean
draw_values (MrQuery *self)
{
  MrImport *import = self->import;
  const GPtrArray *rows = self->select->rows;
  guint width = ((GPtrArray *) rows->pdata[0])->len;
  MrHolds holds = 0;
  MrDraft *draft;

  for (guint i = 0; i < rows->len; i++)
    {
      const GPtrArray *row = rows->pdata[i];

      if (!check_width (import, width, row->len, ((MrExpr *) row->pdata[0])->span))
        return FALSE;
      for (guint j = 0; j < row->len; j++)
        holds |= mr_import_survey (row->pdata[j]);
    }
  if (self->level->domain != NULL || (holds & (MR_HOLDS_COLUMN | MR_HOLDS_SUBQUERY)))
    return draw_computed_values (self);

  draft = mr_draft_new (import, MR_COMPONENT_VALUES, "constants", NULL, self->select->span);
  for (guint i = 0; i < width; i++)
    mr_draft_add_column (draft, MR_ITEM_COLUMN, mr_import_printf (import, "column%u", i + 1),
                         mr_phrase_new (import, MR_STANDS_ALONE, ""));
  for (guint i = 0; i < rows->len; i++)
    mr_draft_add_item (draft, MR_ITEM_ROW,
                       mr_phrase_list (import, mr_query_compose_all (self, rows->pdata[i])));
  return finish_with (self, draft, NULL);
}

static gboolean
draw_series (MrQuery *self)
{
  MrQuery *series = mr_query_new (self->level, self->with, self->select);

  return mr_query_draw_series (series)
         && finish_with (self, mr_query_project (series, "series"), series);
}

static gboolean add_withs (MrQuery *self);

/* SEED UNION STEP under WITH RECURSIVE, where the step may read @with. */
static MrQuery *
draw_recursion (MrLevel *level, MrWith *with, const MrCte *cte)
{
  const MrSelect *select = cte->select;
  MrQuery *self = mr_query_new (level, with, select);
  GPtrArray *parts = mr_import_list (level->import);
  MrQuery *seed = add_withs (self) ? mr_import_select (level, self->with, select->left) : NULL;
  MrQuery *step;

  if (seed == NULL || !mr_query_rename (seed, cte->columns))
    return NULL;
  mr_query_project (seed, mr_import_printf (level->import, "%s_seed", with->name));
  with->draft = mr_draft_new (level->import, MR_COMPONENT_PREVIOUS,
                              mr_import_printf (level->import, "previous_%s", with->name), NULL,
                              cte->name.span);
  with->names = mr_names_new (level->import);
  for (guint i = 0; i < seed->results->len; i++)
    mr_names_add (with->names, with->name, ((MrResult *) seed->results->pdata[i])->name,
                  mr_draft_add_pin (with->draft, get_result_pin (seed, i)->name));

  step = mr_import_select (level, self->with, select->right);
  if (step == NULL)
    return NULL;
  if (with->used && has_tail (select))
    return mr_import_fail (
        level->import, cte->name.span, MR_ERROR_INVALID,
        _ ("A recursive query takes no ORDER BY or LIMIT. Put them where “%s” is read."),
        with->name);
  mr_query_project (step, mr_import_printf (level->import, "%s_step", with->name));
  g_ptr_array_add (parts, seed);
  g_ptr_array_add (parts, step);
  if (!finish_set (self, with->used ? MR_COMPONENT_RECURSIVE : MR_COMPONENT_SET, select->operation,
                   parts))
    return NULL;
  with->draft->recursion = self->flow;
  return self;
}

static gboolean
add_with (MrQuery *self, const MrCte *cte)
{
  MrLevel *level = mr_level_new (self->import, self, MR_USE_TABLE);
  MrWith *with = mr_import_new (self->import, MrWith);
  gboolean recursive = self->select->recursive;
  MrQuery *query;

  *with = (MrWith){ .previous = self->with, .name = cte->name.text };
  if (recursive && cte->select->kind == MR_SELECT_SET
      && g_str_has_prefix (cte->select->operation, "union"))
    query = draw_recursion (level, with, cte);
  else
    query = mr_import_select (level, recursive ? with : self->with, cte->select);
  if (query == NULL || !mr_query_rename (query, cte->columns))
    return FALSE;

  with->names = mr_query_make_table (query, with->name);
  with->draft = query->flow;
  if (with->draft->pins->len > 0)
    ((MrPin *) with->draft->pins->pdata[0])->owner->shared = TRUE;
  self->with = with;
  return TRUE;
}

static gboolean
add_withs (MrQuery *self)
{
  const GPtrArray *ctes = self->select->ctes;
  GPtrArray *names = mr_import_list (self->import);

  for (guint i = 0; i < ctes->len && self->import->error == NULL; i++)
    {
      const MrCte *cte = ctes->pdata[i];

      if (mr_name_find (names, NULL, cte->name.text) != MR_NAME_MISSING)
        mr_import_fail (self->import, cte->name.span, MR_ERROR_EXISTS,
                        _ ("Two WITH queries are named “%s”. Rename one of them."), cte->name.text);
      else if (i >= MR_MAPPING_MAX_COMPONENTS)
        mr_import_fail (
            self->import, cte->name.span, MR_ERROR_LIMIT,
            _ ("There are more than %d WITH queries. Split them into several mappings."),
            MR_MAPPING_MAX_COMPONENTS);
      else if (add_with (self, cte))
        g_ptr_array_add (names, cte->name.text);
    }
  return self->import->error == NULL;
}

MrQuery *
mr_import_select (MrLevel *level, MrWith *with, const MrSelect *select)
{
  static gboolean (*const drawers[]) (MrQuery *) = {
    [MR_SELECT_PLAIN] = mr_query_draw_plain,
    [MR_SELECT_VALUES] = draw_values,
    [MR_SELECT_SET] = draw_set,
    [MR_SELECT_SERIES] = draw_series,
  };
  MrImport *import = level->import;
  MrQuery *self = mr_query_new (level, with, select);

  if (++import->depth > MAX_NESTING)
    mr_import_fail (import, select->span, MR_ERROR_LIMIT,
                    _ ("Subqueries nest more than %d deep. Name some of them in WITH."),
                    MAX_NESTING);
  if (add_withs (self))
    drawers[select->kind](self);
  import->depth--;
  return import->error == NULL ? self : NULL;
}
