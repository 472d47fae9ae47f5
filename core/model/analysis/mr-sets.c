/* Components that stack the rows of their inputs: set, and recursive with its previous round. */
#include "model/analysis/mr-analysis-private.h"

/* A step such as amount * 1.05 adds to the scale in every round, so no fixed one would hold. */
#define PASSES_WITH_FIXED_SCALE 2
#define MAX_PASSES 32

/* Returns: (nullable): the expression that gives a column, wherever upstream it is. */
static const MrExpr *
trace_expr (const MrNode *node, guint column)
{
  MrNodeColumn at = { node, column };

  while (g_array_index (at.node->passes, int, at.column) >= 0)
    at = mr_node_locate_slot (at.node, (guint) g_array_index (at.node->passes, int, at.column),
                              NULL);
  return at.node->component->kind != MR_COMPONENT_OUTPUT
             ? mr_node_get_column_expr (at.node, at.column)
             : NULL;
}

/* Returns: (transfer full): the columns of @input that take part. */
static GArray *
list_columns (const MrNode *input, gboolean by_name)
{
  GArray *feed = mr_ints_new ();

  for (int i = 0; i < (int) input->columns->len; i++)
    if (!by_name || !mr_column_at (input->columns, (guint) i)->shadowed)
      g_array_append_val (feed, i);
  return feed;
}

static gboolean
match_names (MrWork *self, const MrNode *input, GArray *feed)
{
  const MrNode *first = self->node.inputs->pdata[0];
  const GArray *first_feed = self->node.feeds->pdata[0];
  g_autoptr (MrColumnIndex) index = mr_column_index_new (input->columns);

  for (guint i = 0; i < feed->len; i++)
    {
      const char *name = mr_column_at (first->columns, g_array_index (first_feed, guint, i))->name;
      g_autoptr (GError) error = NULL;

      g_array_index (feed, int, i) = mr_column_index_find (index, NULL, name, &error);
      if (error != NULL)
        {
          mr_work_fail (self, MR_WHOLE, MR_ERROR_INVALID,
                        _ ("“%s” must have the same columns as “%s”. %s"), input->component->name,
                        first->component->name, error->message);
          return FALSE;
        }
    }
  return TRUE;
}

/* Adds a feed for each input, which is empty where its columns cannot be matched. */
static void
match_inputs (MrWork *self, gboolean by_name)
{
  const MrWork *first = mr_work_get_input (self, 0);

  self->partial = first == NULL || first->partial;
  for (guint port = 0; port < self->node.inputs->len; port++)
    {
      const MrWork *input = mr_work_get_input (self, port);
      gboolean known = input != NULL && (port == 0 || (!input->partial && !self->partial));
      GArray *feed = known ? list_columns (&input->node, by_name) : mr_ints_new ();
      guint width;

      g_ptr_array_add (self->node.feeds, feed);
      width = ((GArray *) self->node.feeds->pdata[0])->len;
      if (!known || port == 0)
        continue;

      if (feed->len != width)
        mr_work_fail (self, MR_WHOLE, MR_ERROR_INVALID,
                      _ ("Its inputs differ in their number of columns: %u in “%s” and %u in “%s”. "
                         "Make them alike with an expression component."),
                      width, first->node.component->name, feed->len, input->node.component->name);
      if (feed->len != width || (by_name && !match_names (self, &input->node, feed)))
        g_array_set_size (feed, 0);
    }
}

static void
add_stacked_column (MrWork *self, guint column)
{
  g_autoptr (GArray) feeds = g_array_new (FALSE, FALSE, sizeof (MrFeed));
  g_autoptr (GError) error = NULL;
  const char *name = NULL;
  gboolean nullable = FALSE;
  gboolean known = TRUE;
  MrType type = mr_type_of (MR_KIND_NULL);
  guint fault;

  for (guint port = 0; port < self->node.inputs->len; port++)
    {
      const MrNode *input = self->node.inputs->pdata[port];
      const GArray *feed = self->node.feeds->pdata[port];
      const MrScopeColumn *from;

      if (feed->len == 0)
        continue;
      from = mr_column_at (input->columns, g_array_index (feed, guint, column));
      name = name != NULL ? name : from->name;
      nullable |= from->nullable;
      known &= from->type.kind != MR_KIND_NULL || self->node.valid;
      g_array_append_vals (
          feeds, &(MrFeed){ from->type, trace_expr (input, g_array_index (feed, guint, column)) },
          1);
    }

  if (known && !mr_find_common_type (feeds, &type, &fault, &error))
    mr_work_fail (self, MR_WHOLE, MR_ERROR_INVALID,
                  _ ("Its inputs do not match in column “%s”. %s"), name, error->message);
  mr_work_add_column (self, name, type, nullable, NULL);
}

static void
stack_inputs (MrWork *self, gboolean by_name)
{
  match_inputs (self, by_name);
  for (guint i = 0; i < ((GArray *) self->node.feeds->pdata[0])->len; i++)
    add_stacked_column (self, i);

  self->facts = mr_facts_new (self->node.columns->len);
  if (self->node.valid && !g_str_has_suffix (mr_work_get (self, "operation"), " all"))
    mr_facts_add_leading_key (self->facts, self->node.columns->len);
}

void
mr_analyse_set (MrWork *self)
{
  stack_inputs (self, g_str_equal (mr_work_get (self, "match"), "name"));
}

void
mr_analyse_previous (MrWork *self)
{
  const MrNode *recursive = self->node.recursion;
  const MrWork *seed = recursive != NULL ? recursive->inputs->pdata[0] : NULL;
  const GArray *widened =
      seed != NULL ? g_hash_table_lookup (self->analysis->widened, recursive->component) : NULL;

  self->partial = seed == NULL || seed->partial;
  self->node.valid &= seed != NULL && seed->node.valid;
  for (guint i = 0; seed != NULL && i < seed->node.columns->len; i++)
    {
      const MrScopeColumn *column = mr_column_at (seed->node.columns, i);

      mr_work_add_column (self, column->name,
                          widened != NULL ? g_array_index (widened, MrType, i) : column->type, TRUE,
                          NULL);
    }
}

/* The previous round must have the types of the result, which are known only now. */
static void
settle_types (MrWork *self, const MrNode *previous)
{
  MrAnalysis *analysis = self->analysis;
  g_autoptr (GArray) types = g_array_new (FALSE, FALSE, sizeof (MrType));
  gboolean changed = FALSE;

  for (guint i = 0; i < self->node.columns->len; i++)
    {
      MrType *type = &mr_column_at (self->node.columns, i)->type;
      MrType before = mr_column_at (previous->columns, i)->type;

      if (before.kind == type->kind)
        mr_type_unify (before, *type, type);
      if (!mr_type_equal (before, *type))
        {
          changed = TRUE;
          if (analysis->n_passes >= PASSES_WITH_FIXED_SCALE || type->kind != MR_KIND_DECIMAL)
            *type = mr_type_of (type->kind);
          type->precision = 0;
        }
      g_array_append_val (types, *type);
    }

  if (changed && analysis->n_passes >= MAX_PASSES)
    mr_work_fail (self, MR_WHOLE, MR_ERROR_LIMIT,
                  _ ("The types of its columns change from round to round. Cast the seed’s columns "
                     "to the types of the step’s."));
  else if (changed)
    {
      g_hash_table_insert (analysis->widened, (gpointer) self->node.component,
                           g_steal_pointer (&types));
      analysis->again = TRUE;
    }
}

void
mr_analyse_recursive (MrWork *self)
{
  const MrWork *step = mr_work_get_input (self, 1);

  stack_inputs (self, FALSE);
  if (self->node.valid && step->round == NULL)
    mr_work_fail (self, MR_WHOLE, MR_ERROR_INVALID,
                  _ ("Its step does not read the previous round. Begin the step with a previous "
                     "component, or use a set."));
  if (self->node.valid)
    settle_types (self, &step->round->node);
}
