#include "model/mr-diagram.h"

struct _MrDiagram
{
  MrAnalysis *analysis;
  GPtrArray *cards;
  GHashTable *by_column; /* MrScopeColumn, within a node's columns -> the MrCardColumn behind it */
};

static const MrScopeColumn *
get_column (MrNodeColumn at)
{
  return &g_array_index (at.node->columns, MrScopeColumn, at.column);
}

static void
free_column (gpointer data)
{
  MrCardColumn *column = data;

  g_ptr_array_unref (column->sources);
  g_ptr_array_unref (column->readers);
  g_free (column);
}

static void
free_card (gpointer data)
{
  MrCard *card = data;

  g_free (card->subtitle);
  g_free (card->summary);
  g_free (card->problem);
  g_ptr_array_unref (card->inputs);
  g_ptr_array_unref (card->outputs);
  g_ptr_array_unref (card->columns);
  g_ptr_array_unref (card->flows);
  g_free (card);
}

static MrCardColumn *
add_column (MrCard *card, const char *name, MrType type)
{
  MrCardColumn *column = g_new (MrCardColumn, 1);

  *column = (MrCardColumn){ .card = card,
                            .index = card->columns->len,
                            .name = name,
                            .type = type,
                            .item = -1,
                            .sources = g_ptr_array_new (),
                            .readers = g_ptr_array_new () };
  g_ptr_array_add (card->columns, column);
  return column;
}

static void
add_flow (MrDiagram *self, MrCard *card, MrCardColumn *to, MrNodeColumn entry)
{
  MrCardColumn *from = g_hash_table_lookup (self->by_column, get_column (entry));
  MrFlow *flow;

  if (from == NULL)
    return;
  flow = g_new (MrFlow, 1);
  *flow = (MrFlow){ from, card, to, entry };
  g_ptr_array_add (card->flows, flow);
  g_ptr_array_add (from->readers, flow);
  if (to != NULL)
    g_ptr_array_add (to->sources, flow);
}

/* Returns: (transfer full): the name of each item that makes a column -> its index + 1. */
static GHashTable *
index_items (const MrComponent *component)
{
  GHashTable *items = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (guint i = 0; i < component->items->len; i++)
    {
      const MrItem *item = component->items->pdata[i];

      if (item->name != NULL && (item->role == MR_ITEM_COLUMN || item->role == MR_ITEM_GROUP))
        g_hash_table_insert (items, g_utf8_casefold (item->name, -1), GUINT_TO_POINTER (i + 1));
    }
  return items;
}

static int
find_item (GHashTable *items, const char *name)
{
  g_autofree char *folded = g_utf8_casefold (name, -1);

  return GPOINTER_TO_INT (g_hash_table_lookup (items, folded)) - 1;
}

static MrCardColumn *
add_own_column (MrDiagram *self, MrCard *card, guint index, GHashTable *items)
{
  const MrScopeColumn *own = get_column ((MrNodeColumn){ card->node, index });
  MrCardColumn *column = add_column (card, own->name, own->type);
  g_autoptr (GArray) origins = mr_node_list_origins (card->node, index);

  column->item = find_item (items, own->name);
  if (column->item >= 0)
    column->text = ((const MrItem *) card->node->component->items->pdata[column->item])->text;
  for (guint i = 0; i < origins->len; i++)
    add_flow (self, card, column, g_array_index (origins, MrNodeColumn, i));
  return column;
}

static void
add_unmapped_columns (MrCard *card, GHashTable *items)
{
  const MrDatastore *datastore = card->node->datastore;

  if (card->node->component->kind != MR_COMPONENT_TARGET || datastore == NULL
      || mr_properties_get_boolean (datastore->object.properties, "generated"))
    return;
  for (guint i = 0; i < datastore->columns->len; i++)
    {
      const MrColumn *stored = datastore->columns->pdata[i];

      if (find_item (items, stored->name) < 0)
        add_column (card, stored->name, stored->type)->unmapped = TRUE;
    }
}

static void
add_columns (MrDiagram *self, MrCard *card)
{
  const MrNode *node = card->node;
  g_autoptr (GHashTable) items = index_items (node->component);

  for (guint i = 0; i < node->columns->len; i++)
    {
      int slot = g_array_index (node->passes, int, i);
      MrCardColumn *column =
          slot < 0
              ? add_own_column (self, card, i, items)
              : g_hash_table_lookup (self->by_column,
                                     get_column (mr_node_locate_slot (node, (guint) slot, NULL)));

      g_hash_table_insert (self->by_column, (gpointer) get_column ((MrNodeColumn){ node, i }),
                           column);
    }
  for (guint i = 0; node->key != NULL && i < node->key->len; i++)
    {
      MrCardColumn *column = g_hash_table_lookup (
          self->by_column,
          get_column ((MrNodeColumn){ node, g_array_index (node->key, guint, i) }));

      if (column != NULL && column->card == card)
        column->key = TRUE;
    }
  add_unmapped_columns (card, items);
}

static gboolean
mark_slot (MrExpr *expr, gpointer data)
{
  if (expr->kind == MR_EXPR_COLUMN)
    ((gboolean *) data)[expr->slot] = TRUE;
  return TRUE;
}

static void
mark_terms (const GArray *terms, gboolean *read)
{
  for (guint i = 0; i < terms->len; i++)
    if (g_array_index (terms, MrTerm, i).expr != NULL)
      mr_expr_walk (g_array_index (terms, MrTerm, i).expr, mark_slot, read);
}

/* The columns that choose or order rows. A target's scope reads its own columns, not these. */
static void
add_conditions (MrDiagram *self, MrCard *card)
{
  const MrNode *node = card->node;
  MrComponentKind kind = node->component->kind;
  g_autofree gboolean *read = g_new0 (gboolean, node->scope->len + 1);

  if (node->condition != NULL && kind != MR_COMPONENT_TARGET)
    mr_expr_walk (node->condition, mark_slot, read);
  for (guint i = 0; i < node->order->len; i++)
    if (g_array_index (node->order, MrOrder, i).expr != NULL)
      mr_expr_walk (g_array_index (node->order, MrOrder, i).expr, mark_slot, read);
  if (kind == MR_COMPONENT_SPLIT)
    mark_terms (node->terms, read);
  if (kind == MR_COMPONENT_DISTINCT)
    mark_terms (node->groups, read);

  for (guint slot = 0; slot < node->scope->len; slot++)
    if (read[slot])
      add_flow (self, card, NULL, mr_node_locate_slot (node, slot, NULL));
}

static void
add_ports (MrCard *card)
{
  const MrComponent *component = card->node->component;
  const MrComponentSpec *spec = mr_component_kind_get_spec (component->kind);
  guint n_inputs = card->node->inputs->len;

  if (component->kind == MR_COMPONENT_SET && !g_ptr_array_find (card->node->inputs, NULL, NULL))
    n_inputs++;
  for (guint i = 0; i < n_inputs; i++)
    g_ptr_array_add (card->inputs, spec->variadic ? g_strdup_printf (_ ("input %u"), i + 1)
                                                  : g_strdup (spec->ports[i]));

  for (guint i = 0; i < component->items->len; i++)
    {
      const MrItem *item = component->items->pdata[i];

      if (item->role == MR_ITEM_BRANCH)
        g_ptr_array_add (card->outputs, g_strconcat (component->name, ".", item->name, NULL));
    }
  if (component->kind != MR_COMPONENT_SPLIT && component->kind != MR_COMPONENT_TARGET
      && component->kind != MR_COMPONENT_OUTPUT)
    g_ptr_array_add (card->outputs, g_strdup (component->name));
}

static char *
dup_subtitle (const MrComponent *component)
{
  static const char *const subjects[MR_N_COMPONENT_KINDS] = {
    [MR_COMPONENT_SOURCE] = "datastore", [MR_COMPONENT_TARGET] = "datastore",
    [MR_COMPONENT_JOIN] = "type",        [MR_COMPONENT_SET] = "operation",
    [MR_COMPONENT_REUSE] = "mapping",    [MR_COMPONENT_NATIVE] = "connection",
    [MR_COMPONENT_PREVIOUS] = "of",
  };
  const char *title = _ (mr_component_kind_get_spec (component->kind)->title);
  const char *property = subjects[component->kind];
  const char *subject = property != NULL ? mr_component_get (component, property) : NULL;

  return subject != NULL ? g_strdup_printf ("%s · %s", title, subject) : g_strdup (title);
}

static void
append_line (char **text, const char *line)
{
  g_autofree char *before = *text;

  *text = before != NULL ? g_strconcat (before, "\n", line, NULL) : g_strdup (line);
}

static char *
dup_summary (const MrComponent *component)
{
  const MrComponentSpec *spec = mr_component_kind_get_spec (component->kind);
  g_autoptr (GString) out = g_string_new (NULL);

  for (const MrPropertySpec *p = spec->properties; p->name != NULL; p++)
    {
      const char *value = mr_component_get (component, p->name);

      if (value == NULL || *value == '\0')
        continue;
      if (g_strcmp0 (p->name, spec->body) == 0)
        g_string_append_printf (out, "%s ", value);
      else if (p->kind == MR_PROPERTY_EXPRESSION || p->kind == MR_PROPERTY_COUNT)
        g_string_append_printf (out, "%s %s ", p->name, value);
    }
  for (guint i = 0, n = 0; i < component->items->len; i++)
    {
      const MrItem *item = component->items->pdata[i];

      if (item->role == MR_ITEM_ORDER)
        g_string_append_printf (out, "%s%s", n++ == 0 ? "order by " : ", ", item->text);
    }
  g_strstrip (g_strdelimit (out->str, "\r\n\t", ' '));
  return *out->str != '\0' ? g_strdup (out->str) : NULL;
}

static MrCard *
add_card (MrDiagram *self, const MrNode *node)
{
  MrCard *card = g_new0 (MrCard, 1);

  card->node = node;
  card->name = node->component->name;
  card->subtitle = dup_subtitle (node->component);
  card->summary = dup_summary (node->component);
  card->inputs = g_ptr_array_new_with_free_func (g_free);
  card->outputs = g_ptr_array_new_with_free_func (g_free);
  card->columns = g_ptr_array_new_with_free_func (free_column);
  card->flows = g_ptr_array_new_with_free_func (g_free);
  add_ports (card);
  add_columns (self, card);
  add_conditions (self, card);
  card->collapsed =
      node->component->collapsed || (!node->component->placed && card->columns->len > MR_CARD_WIDE);
  g_ptr_array_add (self->cards, card);
  return card;
}

/* A broken input can fail every item of a wide card, and a few lines say as much as all of them. */
#define MAX_PROBLEM_BYTES 600

static void
add_problem (MrCard *card, const MrProblem *problem)
{
  g_autofree char *line =
      problem->item_name != NULL
          ? g_strdup_printf (_ ("In %s: %s"), problem->item_name, problem->message)
          : g_strdup (problem->message);

  if (!problem->warning && !card->failed)
    g_clear_pointer (&card->problem, g_free);
  card->failed |= !problem->warning;
  if (card->problem == NULL
      || (problem->warning != card->failed && strlen (card->problem) < MAX_PROBLEM_BYTES))
    append_line (&card->problem, line);

  for (guint i = 0; problem->item >= 0 && !problem->warning && i < card->columns->len; i++)
    {
      MrCardColumn *column = card->columns->pdata[i];

      column->faulty |= column->item == problem->item;
    }
}

MrDiagram *
mr_diagram_new (MrAnalysis *analysis)
{
  const GPtrArray *nodes = mr_analysis_get_nodes (analysis);
  const GPtrArray *problems = mr_analysis_get_problems (analysis);
  g_autoptr (GHashTable) by_name = g_hash_table_new (g_str_hash, g_str_equal);
  MrDiagram *self = g_new0 (MrDiagram, 1);

  self->analysis = mr_analysis_ref (analysis);
  self->cards = g_ptr_array_new_with_free_func (free_card);
  self->by_column = g_hash_table_new (NULL, NULL);
  for (guint i = 0; i < nodes->len; i++)
    {
      MrCard *card = add_card (self, nodes->pdata[i]);

      g_hash_table_insert (by_name, (gpointer) card->name, card);
    }
  for (guint i = 0; i < problems->len; i++)
    {
      const MrProblem *problem = problems->pdata[i];
      MrCard *card =
          problem->component != NULL ? g_hash_table_lookup (by_name, problem->component) : NULL;

      if (card != NULL)
        add_problem (card, problem);
    }
  return self;
}

void
mr_diagram_free (MrDiagram *self)
{
  g_hash_table_unref (self->by_column);
  g_ptr_array_unref (self->cards);
  mr_analysis_unref (self->analysis);
  g_free (self);
}

const MrAnalysis *
mr_diagram_get_analysis (const MrDiagram *self)
{
  return self->analysis;
}

const GPtrArray *
mr_diagram_get_cards (const MrDiagram *self)
{
  return self->cards;
}

gboolean
mr_card_column_is_in_use (const MrCardColumn *self)
{
  return self->mark != MR_MARK_NONE || self->readers->len > 0 || self->faulty
         || (self->key && self->card->outputs->len == 0);
}

static void
follow (const MrCardColumn *start, gboolean upstream, GPtrArray *path)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);
  g_autoptr (GPtrArray) queue = g_ptr_array_new ();

  g_ptr_array_add (queue, (gpointer) start);
  for (guint i = 0; i < queue->len; i++)
    {
      const MrCardColumn *column = queue->pdata[i];
      const GPtrArray *flows = upstream ? column->sources : column->readers;

      for (guint j = 0; j < flows->len; j++)
        {
          const MrFlow *flow = flows->pdata[j];
          gpointer next = (gpointer) (upstream ? flow->from : flow->to);

          g_ptr_array_add (path, flows->pdata[j]);
          if (next != NULL && g_hash_table_add (seen, next))
            g_ptr_array_add (queue, next);
        }
    }
}

GPtrArray *
mr_card_column_list_path (const MrCardColumn *self)
{
  GPtrArray *path = g_ptr_array_new ();

  follow (self, TRUE, path);
  follow (self, FALSE, path);
  return path;
}

GArray *
mr_flow_list_hops (const MrFlow *self)
{
  GArray *hops = g_array_new (FALSE, FALSE, sizeof (MrHop));
  MrNodeColumn at = self->entry;
  MrHop hop = { self->card->node, 0 };

  /* The previous round of a recursion reads the seed without a link. */
  if (!g_ptr_array_find (hop.node->inputs, at.node, &hop.port))
    return hops;
  g_array_append_val (hops, hop);
  while (at.node != self->from->card->node)
    {
      hop.node = at.node;
      at = mr_node_locate_slot (at.node, g_array_index (at.node->passes, guint, at.column),
                                &hop.port);
      g_array_append_val (hops, hop);
    }
  return hops;
}
