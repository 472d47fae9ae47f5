/* GROUP BY, aggregates and HAVING. */
#include "model/import/mr-import.h"

/* One column that comes out of the grouping. */
typedef struct
{
  MrExpr *expr;
  const char *name;
  MrPhrase *phrase; /* over the input */
  GPtrArray *uses;  /* the nodes that it stands for */
} Item;

typedef struct
{
  MrQuery *query;
  GPtrArray *groups;  /* Item: those of all sets */
  GPtrArray *columns; /* Item */
  GPtrArray *sets;    /* lists of groups */
  MrPhrase *having;   /* (nullable): unless it needs a filter */
  gboolean lifting;   /* the aggregates and groups that are met become columns */
  MrExpr *negated;    /* the operand of the last NOT that was met, if that is typed within it */
} Grouping;

static Item *
find_item (const GPtrArray *items, const MrExpr *expr)
{
  for (guint i = 0; i < items->len; i++)
    if (mr_expr_equal (((Item *) items->pdata[i])->expr, expr))
      return items->pdata[i];
  return NULL;
}

static Item *
add_item (Grouping *self, GPtrArray *items, MrExpr *expr)
{
  MrQuery *query = self->query;
  Item *item = find_item (items, expr);

  if (item != NULL)
    return item;
  mr_query_attach (query, expr);
  item = mr_import_new (query->import, Item);
  *item = (Item){ expr, mr_query_name_for (query, expr), mr_query_compose (query, expr),
                  mr_import_list (query->import) };
  g_ptr_array_add (items, item);
  if (items->len > MR_MAPPING_MAX_COLUMNS)
    mr_import_fail (query->import, expr->span, MR_ERROR_LIMIT,
                    _ ("There are more than %d groups or aggregates. Split the SELECT."),
                    MR_MAPPING_MAX_COLUMNS);
  return item;
}

static gboolean
read_sets (Grouping *self)
{
  MrQuery *query = self->query;
  const GPtrArray *sets = query->select->grouping_sets;

  for (guint i = 0; i < MAX (sets->len, 1); i++)
    g_ptr_array_add (self->sets, mr_import_list (query->import));
  for (guint i = 0; i < sets->len; i++)
    for (guint j = 0; j < ((GPtrArray *) sets->pdata[i])->len; j++)
      {
        MrExpr *term = mr_query_bind_term (query, ((GPtrArray *) sets->pdata[i])->pdata[j], TRUE);

        if (query->import->error != NULL)
          return FALSE;
        g_ptr_array_add (self->sets->pdata[i], add_item (self, self->groups, term));
      }
  return query->import->error == NULL;
}

static gboolean
is_outer (const MrQuery *query, const MrPin *pin)
{
  return pin->owner == query->level->domain || !mr_draft_has (query->flow, pin);
}

static Item *
find_group_of_pin (const GPtrArray *groups, const MrPin *pin)
{
  return find_item (groups, &(MrExpr){ .kind = MR_EXPR_COLUMN, .slot = pin->id });
}

/* Whether each set has the whole key of the table that @pin is from. */
static gboolean
follows_from_key (const Grouping *self, const MrPin *pin)
{
  const MrDatastore *datastore = pin->owner->datastore;
  g_auto (GStrv) key = datastore != NULL ? mr_datastore_dup_key (datastore) : NULL;

  for (guint i = 0; key != NULL && key[i] != NULL; i++)
    {
      int column = mr_name_find (datastore->columns, mr_column_get_name, key[i]);

      for (guint j = 0; j < self->sets->len; j++)
        if (column < 0
            || find_group_of_pin (self->sets->pdata[j], pin->owner->pins->pdata[column]) == NULL)
          return FALSE;
    }
  return key != NULL && key[0] != NULL;
}

static void
require_grouped (Grouping *self, MrPin *pin, MrSpan where)
{
  MrImport *import = self->query->import;
  MrExpr *column;

  if (is_outer (self->query, pin) || find_group_of_pin (self->groups, pin) != NULL)
    return;
  if (!follows_from_key (self, pin))
    {
      mr_import_fail (
          import, where, MR_ERROR_INVALID,
          _ ("Column “%s” can differ within a group. Add it to GROUP BY, or put it in an "
             "aggregate such as max()."),
          pin->name);
      return;
    }
  column = mr_import_keep (import, mr_expr_new (MR_EXPR_COLUMN), (GDestroyNotify) mr_expr_unref);
  column->slot = pin->id;
  column->span = where;
  for (guint i = 0; i < self->sets->len; i++)
    g_ptr_array_add (self->sets->pdata[i], add_item (self, self->groups, column));
}

static void
require_grouped_refs (Grouping *self, const MrExpr *subquery)
{
  const GPtrArray *refs = mr_query_find_refs (self->query, subquery->select);

  for (guint i = 0; refs != NULL && i < refs->len && self->query->import->error == NULL; i++)
    require_grouped (self, mr_query_resolve (self->query, refs->pdata[i]),
                     ((MrExpr *) refs->pdata[i])->span);
}

/* SQL gives an aggregate of outer columns alone to the outer query. */
static void
check_aggregate (const Grouping *self, MrExpr *call)
{
  g_autoptr (GPtrArray) pins = g_ptr_array_new ();

  mr_phrase_list_pins (mr_query_compose (self->query, call), pins);
  for (guint i = 0; i < pins->len; i++)
    if (!is_outer (self->query, pins->pdata[i]))
      return;
  if (pins->len > 0)
    mr_import_fail (self->query->import, call->span, MR_ERROR_INVALID,
                    _ ("This aggregates only columns of an outer query. Compute it there, in a "
                       "subquery in FROM, and use its name here."));
}

static void
check_grouping_call (const Grouping *self, const MrExpr *call)
{
  for (guint i = 0; i < call->args->len; i++)
    if (i >= 31 || find_item (self->groups, call->args->pdata[i]) == NULL)
      mr_import_fail (self->query->import, ((MrExpr *) call->args->pdata[i])->span,
                      MR_ERROR_INVALID,
                      _ ("GROUPING takes up to 31 expressions, each as it is in GROUP BY."));
}

/* A constant, or a test of CASE x WHEN…, cannot be replaced within the text around it. */
static gboolean
is_replaceable (const MrExpr *expr)
{
  if (mr_expr_is_call (expr, "="))
    return ((MrExpr *) expr->args->pdata[0])->span.start >= expr->span.start;
  return expr->kind != MR_EXPR_LITERAL;
}

static gboolean
visit (MrExpr *expr, gpointer data)
{
  Grouping *self = data;
  MrImport *import = self->query->import;
  MrHolds kind = mr_import_classify (expr);
  Item *item =
      expr != self->negated && is_replaceable (expr) ? find_item (self->groups, expr) : NULL;

  if (import->error != NULL)
    return FALSE;
  /* To SQL, x IS NOT NULL is not made of x IS NULL. */
  if (mr_expr_is_call (expr, "not")
      && ((MrExpr *) expr->args->pdata[0])->span.start == expr->span.start)
    self->negated = expr->args->pdata[0];
  if (item == NULL && kind == MR_HOLDS_COLUMN)
    require_grouped (self, import->pins->pdata[expr->slot], expr->span);
  else if (item == NULL && kind == MR_HOLDS_SUBQUERY)
    require_grouped_refs (self, expr);
  else if (kind == MR_HOLDS_AGGREGATE)
    check_aggregate (self, expr);
  else if (kind == MR_HOLDS_GROUPING)
    check_grouping_call (self, expr);

  if (item == NULL && kind != MR_HOLDS_AGGREGATE && kind != MR_HOLDS_GROUPING)
    return TRUE;
  if (self->lifting)
    g_ptr_array_add ((item != NULL ? item : add_item (self, self->columns, expr))->uses, expr);
  return FALSE;
}

static gboolean
fits_in_aggregate (MrExpr *expr)
{
  return !(mr_import_survey (expr) & (MR_HOLDS_WINDOW | MR_HOLDS_SUBQUERY | MR_HOLDS_GROUPING));
}

/* With @whole, an expression that an aggregate component can compute goes into it as it is. */
static void
read_wanted (Grouping *self, MrExpr *expr, gboolean whole)
{
  Item *item;

  self->lifting = !whole || !fits_in_aggregate (expr);
  if (find_item (self->groups, expr) == NULL)
    mr_expr_walk (expr, visit, self);
  item = find_item (self->groups, expr);
  if (item == NULL && !self->lifting && mr_import_survey (expr) != 0)
    item = add_item (self, self->columns, expr);
  if (item != NULL)
    g_ptr_array_add (item->uses, expr);
}

/* Whether some set has a row even for an outer row that matches nothing. */
static gboolean
needs_padding (const Grouping *self, const GPtrArray *set)
{
  return self->query->keys->len > 0 && set->len == 0;
}

static const char *
name_aggregate (const Grouping *self, const MrDraft *draft)
{
  const char *name = "by";

  for (guint i = 0; i < MIN (draft->pins->len, 3); i++)
    name = mr_import_printf (self->query->import, "%s_%s", name,
                             ((MrPin *) draft->pins->pdata[i])->name);
  return draft->pins->len > 0 ? name
                              : mr_import_printf (self->query->import, "%s_totals", draft->topic);
}

static MrPhrase *
compute_grouping (const Grouping *self, GPtrArray *set, const MrExpr *call)
{
  MrImport *import = self->query->import;
  guint bits = 0;

  for (guint i = 0; i < call->args->len; i++)
    bits = bits << 1 | (find_item (set, call->args->pdata[i]) == NULL);
  return mr_phrase_new (import, MR_STANDS_ANYWHERE, "%s", mr_import_printf (import, "%u", bits));
}

static MrPhrase *
compute_column (const Grouping *self, GPtrArray *set, MrDraft *draft, const Item *item)
{
  MrImport *import = self->query->import;
  MrPhrase *phrase;

  if (mr_expr_is_call (item->expr, "grouping"))
    return compute_grouping (self, set, item->expr);
  phrase = mr_phrase_of_pin (import,
                             mr_draft_add_column (draft, MR_ITEM_COLUMN, item->name, item->phrase));
  if (needs_padding (self, set)
      && (mr_expr_is_call (item->expr, "count") || mr_expr_is_call (item->expr, "regr_count")))
    return mr_phrase_new (import, MR_STANDS_ANYWHERE, "coalesce(%a, 0)", phrase);
  return phrase;
}

/* Gives each row of the domain its aggregates, as of no rows where it has none. */
static void
pad (MrQuery *part)
{
  MrImport *import = part->import;
  MrDraft *domain = part->level->domain;
  GPtrArray *conditions = mr_import_list (import);

  for (guint i = 0; i < part->keys->len; i++)
    {
      MrPhrase *key = mr_phrase_of_pin (import, domain->pins->pdata[i]);

      g_ptr_array_add (conditions,
                       mr_phrase_new (import, MR_STANDS_BESIDE_AND, "%o IS NOT DISTINCT FROM %o",
                                      key, part->keys->pdata[i]));
      part->keys->pdata[i] = key;
    }
  part->flow = mr_draft_new_join ("left", domain, part->flow, conditions, part->select->span);
}

static void
add_result (MrQuery *part, const Item *item, MrPhrase *phrase)
{
  mr_query_add_result (part, item->expr, item->name, FALSE, item->expr->span);
  ((MrResult *) part->results->pdata[part->results->len - 1])->phrase = phrase;
}

/* Returns: the rows of one set, whose results are all the groups and then the columns. */
static MrQuery *
draw_set (const Grouping *self, GPtrArray *set)
{
  const MrQuery *query = self->query;
  MrImport *import = query->import;
  MrQuery *part = mr_query_new (query->level, NULL, query->select);
  MrDraft *draft =
      mr_draft_new (import, MR_COMPONENT_AGGREGATE, NULL, query->flow, query->select->span);

  for (guint i = 0; i < self->groups->len; i++)
    {
      const Item *item = self->groups->pdata[i];

      add_result (part, item,
                  g_ptr_array_find (set, item, NULL)
                      ? mr_phrase_of_pin (import, mr_draft_add_column (draft, MR_ITEM_GROUP,
                                                                       item->name, item->phrase))
                      : mr_phrase_new (import, MR_STANDS_ANYWHERE, "NULL"));
    }
  part->keys = mr_import_list (import);
  for (guint i = 0; i < query->keys->len; i++)
    {
      MrPhrase *key = query->keys->pdata[i];
      MrPin *pin =
          mr_draft_add_column (draft, MR_ITEM_GROUP, mr_phrase_get_topic (key, "key"), key);

      g_ptr_array_add (part->keys, mr_phrase_of_pin (import, pin));
    }
  draft->name = name_aggregate (self, draft);
  for (guint i = 0; i < self->columns->len; i++)
    add_result (part, self->columns->pdata[i],
                compute_column (self, set, draft, self->columns->pdata[i]));
  if (draft->pins->len == 0)
    mr_draft_add_column (draft, MR_ITEM_COLUMN, "count",
                         mr_phrase_new (import, MR_STANDS_ANYWHERE, "count(*)"));
  if (self->having != NULL)
    mr_draft_set_phrase (draft, "having", self->having);

  part->flow = draft;
  if (needs_padding (self, set) && !query->level->total)
    pad (part);
  return part;
}

static MrQuery *
draw_sets (const Grouping *self)
{
  MrImport *import = self->query->import;
  GPtrArray *inputs = mr_import_list (import);
  MrQuery *part = NULL;

  if (self->sets->len == 1)
    return draw_set (self, self->sets->pdata[0]);
  for (guint i = 0; i < self->sets->len; i++)
    {
      part = draw_set (self, self->sets->pdata[i]);
      g_ptr_array_add (
          inputs, mr_query_project (part, mr_import_printf (import, "%s_rows", part->flow->name)));
      if (import->error != NULL)
        return NULL;
    }
  g_return_val_if_fail (part != NULL, NULL);
  part->flow = mr_draft_new_stack (MR_COMPONENT_SET, "union all", inputs, part->select->span);
  part->flow->name = "grouping_sets";
  for (guint i = 0; i < part->flow->pins->len; i++)
    {
      MrPhrase *phrase = mr_phrase_of_pin (import, part->flow->pins->pdata[i]);

      if (i < part->results->len)
        ((MrResult *) part->results->pdata[i])->phrase = phrase;
      else
        part->keys->pdata[i - part->results->len] = phrase;
    }
  return part;
}

static void
note_move (MrQuery *query, const MrPhrase *before, const MrPhrase *after)
{
  MrPin *from = mr_phrase_get_pin (before);
  MrPin *to = mr_phrase_get_pin (after);

  if (from != NULL && to != NULL && from != to)
    g_hash_table_insert (query->moved, from, to);
}

/* Makes the query go on from the rows of @grouped. */
static void
go_on (const Grouping *self, const MrQuery *grouped)
{
  MrQuery *query = self->query;

  for (guint i = 0; i < query->keys->len; i++)
    note_move (query, query->keys->pdata[i], grouped->keys->pdata[i]);
  for (guint i = 0; i < grouped->results->len; i++)
    {
      gboolean group = i < self->groups->len;
      const Item *item =
          group ? self->groups->pdata[i] : self->columns->pdata[i - self->groups->len];
      MrPhrase *phrase = ((MrResult *) grouped->results->pdata[i])->phrase;

      if (group)
        note_move (query, item->phrase, phrase);
      for (guint j = 0; j < item->uses->len; j++)
        g_hash_table_insert (query->computed, item->uses->pdata[j], phrase);
    }
  query->keys = grouped->keys;
  query->flow = grouped->flow;
}

gboolean
mr_query_draw_aggregation (MrQuery *query)
{
  MrImport *import = query->import;
  Grouping self = { query, mr_import_list (import), mr_import_list (import),
                    mr_import_list (import) };
  MrExpr *having = query->select->having;
  const GPtrArray *wanted = mr_query_list_wanted (query);
  const MrQuery *grouped;
  gboolean whole;

  if (!read_sets (&self) || !mr_query_bind (query, having))
    return FALSE;
  /* What HAVING is to guard, such as a division, must not be computed before its filter. */
  whole = self.sets->len == 1 && !needs_padding (&self, self.sets->pdata[0])
          && fits_in_aggregate (having);
  for (guint i = 0; i < wanted->len && import->error == NULL; i++)
    read_wanted (&self, wanted->pdata[i], whole);
  self.lifting = !whole;
  mr_expr_walk (having, visit, &self);
  if (whole && having != NULL)
    self.having = mr_query_compose (query, having);

  grouped = import->error == NULL ? draw_sets (&self) : NULL;
  if (grouped == NULL)
    return FALSE;
  go_on (&self, grouped);
  return whole || having == NULL
         || mr_query_filter (query, having, mr_import_split (import, having));
}
