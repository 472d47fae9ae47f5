/* One pass over a mapping: each node after its inputs, then the mapping as a whole. */
#include "model/analysis/mr-analysis-private.h"

static void (*const analysers[MR_N_COMPONENT_KINDS]) (MrWork *) = {
  [MR_COMPONENT_SOURCE] = mr_analyse_source,
  [MR_COMPONENT_TARGET] = mr_analyse_target,
  [MR_COMPONENT_FILTER] = mr_analyse_filter,
  [MR_COMPONENT_EXPRESSION] = mr_analyse_expression,
  [MR_COMPONENT_JOIN] = mr_analyse_join,
  [MR_COMPONENT_LOOKUP] = mr_analyse_lookup,
  [MR_COMPONENT_AGGREGATE] = mr_analyse_aggregate,
  [MR_COMPONENT_DISTINCT] = mr_analyse_distinct,
  [MR_COMPONENT_SET] = mr_analyse_set,
  [MR_COMPONENT_WINDOW] = mr_analyse_window,
  [MR_COMPONENT_SORT] = mr_analyse_sort,
  [MR_COMPONENT_SPLIT] = mr_analyse_split,
  [MR_COMPONENT_PIVOT] = mr_analyse_pivot,
  [MR_COMPONENT_UNPIVOT] = mr_analyse_unpivot,
  [MR_COMPONENT_REUSE] = mr_analyse_reuse,
  [MR_COMPONENT_INPUT] = mr_analyse_declared,
  [MR_COMPONENT_OUTPUT] = mr_analyse_output,
  [MR_COMPONENT_NATIVE] = mr_analyse_native,
  [MR_COMPONENT_VALUES] = mr_analyse_values,
  [MR_COMPONENT_RECURSIVE] = mr_analyse_recursive,
  [MR_COMPONENT_PREVIOUS] = mr_analyse_previous,
};

static void
fail_mapping (MrAnalysis *self, MrError code, const char *message)
{
  g_ptr_array_add (self->problems, mr_problem_new (self->mapping->object.name, code, message));
}

/* Returns: whether the node is small enough to be analysed. */
static gboolean
take_inputs (MrWork *self)
{
  gsize width = 0;

  self->depth = 1;
  for (guint port = 0; port < self->node.inputs->len; port++)
    {
      const MrWork *input = mr_work_get_input (self, port);

      self->scope_partial |= input == NULL || input->partial;
      if (input == NULL)
        continue;
      self->node.valid &= input->node.valid;
      self->depth = MAX (self->depth, input->depth + 1);
      width += input->node.columns->len;
    }

  if (width > MR_MAPPING_MAX_COLUMNS
      || mr_component_count_items (self->node.component, MR_ITEM_COLUMN) > MR_MAPPING_MAX_COLUMNS)
    {
      mr_work_fail (
          self, MR_WHOLE, MR_ERROR_LIMIT,
          _ ("It has more than %d columns. Pick those that you need with an expression component."),
          MR_MAPPING_MAX_COLUMNS);
      self->partial = TRUE;
      return FALSE;
    }

  for (guint port = 0; port < self->node.inputs->len; port++)
    {
      const MrNode *input = self->node.inputs->pdata[port];

      if (input != NULL)
        g_array_append_vals (self->node.scope, input->columns->data, input->columns->len);
    }
  return TRUE;
}

static void
fail_duplicate (MrWork *self, const char *name)
{
  MrPlace place = MR_WHOLE;

  for (guint i = 0; i < self->node.component->items->len; i++)
    if (mr_work_get_item (self, i)->name != NULL
        && mr_work_get_item (self, i)->role != MR_ITEM_OPTION
        && mr_name_equal (mr_work_get_item (self, i)->name, name))
      place.item = (int) i;
  mr_work_fail (self, place, MR_ERROR_EXISTS,
                _ ("Two of its columns are named “%s”. Rename one of them."), name);
}

/* Own columns come last. They hide passed ones of the same name, and must differ from each other:
 * in a target by more than letter case, which not every database tells apart. */
static void
settle_names (MrWork *self)
{
  GArray *columns = self->node.columns;
  guint first = columns->len;
  g_autoptr (GArray) own = g_array_new (FALSE, FALSE, sizeof (MrScopeColumn));
  g_autoptr (MrColumnIndex) index = NULL;

  while (first > 0 && g_array_index (self->node.passes, int, first - 1) < 0)
    first--;
  if (first == columns->len)
    return;

  g_array_append_vals (own, mr_column_at (columns, first), columns->len - first);
  index = mr_column_index_new (own);
  for (guint i = 0; i < first; i++)
    mr_column_at (columns, i)->shadowed |=
        mr_column_index_first (index, mr_column_at (columns, i)->name) >= 0;

  for (guint i = 0; i < own->len; i++)
    {
      const char *name = mr_column_at (own, i)->name;
      int other = mr_column_index_next (index, (int) i);

      while (other >= 0 && self->node.component->kind != MR_COMPONENT_TARGET
             && !g_str_equal (mr_column_at (own, (guint) other)->name, name))
        other = mr_column_index_next (index, other);
      if (other >= 0 && *name != '\0')
        {
          fail_duplicate (self, name);
          mr_column_at (columns, first + i)->shadowed = TRUE;
        }
    }
}

static void
analyse_node (MrWork *self)
{
  if (!take_inputs (self))
    return;

  analysers[self->node.component->kind](self);
  settle_names (self);
  g_clear_pointer (&self->index, mr_column_index_free);

  if (self->depth > MR_MAPPING_MAX_DEPTH && self->node.valid)
    mr_work_fail (self, MR_WHOLE, MR_ERROR_LIMIT,
                  _ ("It ends a chain of more than %d components. Split the mapping in two, with a "
                     "table between them."),
                  MR_MAPPING_MAX_DEPTH);
  if (self->facts == NULL)
    self->facts = mr_facts_new (self->node.columns->len);
  if (self->node.component->kind != MR_COMPONENT_TARGET)
    self->node.key = mr_facts_dup_key (self->facts);
}

static void
warn_unused (MrWork *self)
{
  mr_work_fail (self, MR_WHOLE, MR_ERROR_INVALID,
                _ ("Its rows go nowhere. Link it to another component, or remove it."))
      ->warning = TRUE;
  self->node.valid = TRUE;
}

static void
check_role (MrWork *self, gboolean has_end)
{
  MrComponentKind kind = self->node.component->kind;
  const MrWork *output = self->analysis->output;

  if (kind == MR_COMPONENT_OUTPUT && self != output)
    mr_work_fail (self, MR_WHOLE, MR_ERROR_INVALID,
                  _ ("A reusable mapping has one output. Remove this second one."));
  else if (kind == MR_COMPONENT_TARGET && output != NULL)
    mr_work_fail (self, MR_WHOLE, MR_ERROR_INVALID,
                  _ ("A mapping with an output runs only within others, so it cannot have a "
                     "target. Remove one of the two."));
  else if (kind == MR_COMPONENT_INPUT && output == NULL && has_end)
    mr_work_fail (self, MR_WHOLE, MR_ERROR_INVALID,
                  _ ("Only a reusable mapping can have an input. End the mapping in an output, or "
                     "use a source here."));
  else if (kind != MR_COMPONENT_OUTPUT && kind != MR_COMPONENT_TARGET && has_end && !self->used
           && self->node.valid)
    warn_unused (self);
}

static void
analyse_nodes (MrAnalysis *self)
{
  gboolean has_end = FALSE;

  mr_analysis_link (self);
  for (guint i = 0; i < self->nodes->len; i++)
    {
      MrWork *work = self->nodes->pdata[i];

      if (work->node.component->kind == MR_COMPONENT_OUTPUT && self->output == NULL)
        self->output = work;
      has_end |= self->output != NULL || work->node.component->kind == MR_COMPONENT_TARGET;
    }

  self->n_expanded = self->nodes->len;
  for (guint i = 0; i < self->nodes->len; i++)
    {
      MrWork *work = self->nodes->pdata[i];

      /* An input that is at fault must be so before those who read it are analysed. */
      if (work->used)
        check_role (work, has_end);
      analyse_node (work);
      if (!work->used)
        check_role (work, has_end);
    }
  if (!has_end)
    fail_mapping (self, MR_ERROR_INVALID,
                  _ ("The mapping has no target. Add one, or an output to make it reusable."));
}

MrAnalysis *
mr_analysis_new_within (const MrProject *project, const MrMapping *mapping, MrSession *session)
{
  MrAnalysis *self = g_atomic_rc_box_new0 (MrAnalysis);
  g_autoptr (GHashTable) widened =
      g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_array_unref);

  self->project = mr_project_ref (project);
  self->mapping = mr_object_ref (mapping);
  self->nodes = g_ptr_array_new ();
  self->by_component = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) mr_work_free);
  self->problems = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_problem_free);

  if (mapping->components->len > MR_MAPPING_MAX_COMPONENTS)
    {
      g_autofree char *message =
          g_strdup_printf (_ ("The mapping has more than %d components. Split it into several."),
                           MR_MAPPING_MAX_COMPONENTS);

      fail_mapping (self, MR_ERROR_LIMIT, message);
      return self;
    }

  self->session = session;
  self->widened = widened;
  g_ptr_array_add (session->path, self->mapping);
  for (self->again = TRUE; self->again; self->n_passes++)
    {
      self->again = FALSE;
      self->output = NULL;
      g_ptr_array_set_size (self->nodes, 0);
      g_ptr_array_set_size (self->problems, 0);
      g_hash_table_remove_all (self->by_component);
      analyse_nodes (self);
    }
  g_ptr_array_remove_index (session->path, session->path->len - 1);
  self->session = NULL;
  self->widened = NULL;
  return self;
}

MrAnalysis *
mr_analysis_new (const MrProject *project, const MrMapping *mapping)
{
  g_autoptr (GPtrArray) path = g_ptr_array_new ();
  g_autoptr (GHashTable) reused =
      g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) mr_analysis_unref);
  MrSession session = { path, reused };

  return mr_analysis_new_within (project, mapping, &session);
}

static void
clear_analysis (gpointer data)
{
  MrAnalysis *self = data;

  g_ptr_array_unref (self->nodes);
  g_hash_table_unref (self->by_component);
  g_ptr_array_unref (self->problems);
  mr_object_unref (self->mapping);
  mr_project_unref (self->project);
}

MrAnalysis *
mr_analysis_ref (MrAnalysis *self)
{
  return g_atomic_rc_box_acquire (self);
}

void
mr_analysis_unref (MrAnalysis *self)
{
  g_atomic_rc_box_release_full (self, clear_analysis);
}

const MrMapping *
mr_analysis_get_mapping (const MrAnalysis *self)
{
  return self->mapping;
}

const MrProject *
mr_analysis_get_project (const MrAnalysis *self)
{
  return self->project;
}

const GPtrArray *
mr_analysis_get_nodes (const MrAnalysis *self)
{
  return self->nodes;
}

const MrNode *
mr_analysis_get_output (const MrAnalysis *self)
{
  return (const MrNode *) self->output;
}

const MrNode *
mr_analysis_find_node (const MrAnalysis *self, const char *name)
{
  return g_hash_table_lookup (self->by_component, mr_mapping_find (self->mapping, name));
}

GPtrArray *
mr_analysis_list_inputs (const MrAnalysis *self)
{
  GPtrArray *inputs = g_ptr_array_new ();

  for (guint i = 0; i < self->mapping->components->len; i++)
    {
      MrNode *node = g_hash_table_lookup (self->by_component, self->mapping->components->pdata[i]);

      if (node != NULL && node->component->kind == MR_COMPONENT_INPUT)
        g_ptr_array_add (inputs, node);
    }
  return inputs;
}

const GPtrArray *
mr_analysis_get_problems (const MrAnalysis *self)
{
  return self->problems;
}

gboolean
mr_analysis_check (const MrAnalysis *self, GError **error)
{
  for (guint i = 0; i < self->problems->len; i++)
    {
      const MrProblem *problem = self->problems->pdata[i];
      g_autofree char *text = NULL;

      if (problem->warning)
        continue;
      text = mr_problem_to_string (problem);
      return mr_fail (error, (MrError) problem->code, _ ("Mapping %s"), text);
    }
  return TRUE;
}
