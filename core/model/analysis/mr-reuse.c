/* Reusable mappings: their output, and the component that calls one. */
#include "model/analysis/mr-analysis-private.h"

void
mr_analyse_output (MrWork *self)
{
  self->partial = !mr_work_require_items (self, MR_ITEM_COLUMN);
  mr_work_add_terms (self, MR_ITEM_COLUMN, (MrReading){ 0 });
  if (self->node.valid)
    self->facts = mr_work_project_facts (self);
}

/* By name, because the mapping at the start of the path may be an edited copy. */
static gboolean
check_path (MrWork *self, const MrMapping *mapping)
{
  const GPtrArray *path = self->analysis->session->path;
  MrPlace place = mr_work_at_property (self, "mapping");
  g_autoptr (GString) cycle = g_string_new (NULL);

  for (guint i = 0; i < path->len; i++)
    if (cycle->len > 0 || g_str_equal (mr_object_get_name (path->pdata[i]), mapping->object.name))
      g_string_append_printf (cycle, "“%s” → ", mr_object_get_name (path->pdata[i]));

  if (cycle->len > 0)
    mr_work_fail (self, place, MR_ERROR_INVALID,
                  _ ("A mapping cannot use itself: %s“%s”. Break this cycle."), cycle->str,
                  mapping->object.name);
  else if (path->len > MR_MAPPING_MAX_NESTING)
    mr_work_fail (
        self, place, MR_ERROR_LIMIT,
        _ ("Reusable mappings are nested more than %d deep. Load one of them into a table."),
        MR_MAPPING_MAX_NESTING);
  return cycle->len == 0 && path->len <= MR_MAPPING_MAX_NESTING;
}

/* Returns: (transfer none) (nullable) */
static MrAnalysis *
analyse_reused (MrWork *self)
{
  MrSession *session = self->analysis->session;
  const MrMapping *mapping = mr_work_require_object (self, "mapping", MR_OBJECT_MAPPING);
  MrAnalysis *reused;

  if (mapping == NULL || !check_path (self, mapping))
    return NULL;
  if (!mr_mapping_is_reusable (mapping))
    {
      mr_work_fail (
          self, mr_work_at_property (self, "mapping"), MR_ERROR_INVALID,
          _ ("“%s” is not reusable. End it in an output, or read its target with a source."),
          mapping->object.name);
      return NULL;
    }

  reused = g_hash_table_lookup (session->reused, mapping);
  if (reused == NULL)
    {
      reused = mr_analysis_new_within (self->analysis->project, mapping, session);
      g_hash_table_insert (session->reused, (gpointer) mapping, reused);
    }
  return reused;
}

static void
feed_parameter (MrWork *self, const MrWork *input, const MrNode *parameter)
{
  GArray *feed = mr_ints_new ();
  g_autoptr (MrColumnIndex) index = NULL;

  g_ptr_array_add (self->node.feeds, feed);
  if (input == NULL || input->partial)
    return;

  index = mr_column_index_new (input->node.columns);
  for (guint i = 0; i < parameter->columns->len; i++)
    {
      const MrScopeColumn *wanted = mr_column_at (parameter->columns, i);
      g_autoptr (GError) error = NULL;
      int column = mr_column_index_find (index, NULL, wanted->name, &error);
      MrType type =
          column >= 0 ? mr_column_at (input->node.columns, (guint) column)->type : wanted->type;

      if (column < 0)
        mr_work_fail (self, MR_WHOLE, MR_ERROR_INVALID,
                      _ ("“%s” must have the columns of input “%s”. %s"),
                      input->node.component->name, parameter->component->name, error->message);
      else if (type.kind != MR_KIND_NULL && wanted->type.kind != MR_KIND_NULL
               && !mr_type_can_fit (type, wanted->type))
        mr_work_fail (
            self, MR_WHOLE, MR_ERROR_INVALID,
            _ ("Column “%s” of “%s” is of type %s, but input “%s” takes %s. Convert it first."),
            wanted->name, input->node.component->name, mr_kind_get_name (type.kind),
            parameter->component->name, mr_kind_get_name (wanted->type.kind));
      g_array_append_val (feed, column);
    }
}

static void
feed_parameters (MrWork *self)
{
  g_autoptr (GPtrArray) parameters = mr_analysis_list_inputs (self->node.reused);

  if (parameters->len != self->node.inputs->len)
    {
      mr_work_fail (
          self, MR_WHOLE, MR_ERROR_INVALID,
          _ ("The number of its inputs is %u, but “%s” takes %u. Link one component for each."),
          self->node.inputs->len, self->node.reused->mapping->object.name, parameters->len);
      return;
    }
  for (guint port = 0; port < parameters->len; port++)
    feed_parameter (self, mr_work_get_input (self, port), parameters->pdata[port]);
}

static void
count_expansion (MrWork *self)
{
  const MrAnalysis *reused = self->node.reused;

  self->depth += reused->output->depth;
  self->analysis->n_expanded += reused->n_expanded;
  if (self->analysis->n_expanded > MR_MAPPING_MAX_EXPANDED)
    mr_work_fail (self, MR_WHOLE, MR_ERROR_LIMIT,
                  _ ("With its reusable mappings written out, the mapping has more than %d "
                     "components. Load some of them into tables."),
                  MR_MAPPING_MAX_EXPANDED);
}

void
mr_analyse_reuse (MrWork *self)
{
  MrAnalysis *reused = analyse_reused (self);
  g_autoptr (GError) error = NULL;

  self->partial = reused == NULL || reused->output == NULL || reused->output->partial;
  if (reused != NULL && !mr_analysis_check (reused, &error))
    mr_work_fail_with (self, mr_work_at_property (self, "mapping"), error);
  if (reused == NULL || reused->output == NULL)
    return;

  self->node.reused = mr_analysis_ref (reused);
  feed_parameters (self);
  for (guint i = 0; i < reused->output->node.columns->len; i++)
    {
      const MrScopeColumn *column = mr_column_at (reused->output->node.columns, i);

      mr_work_add_column (self, column->name, column->type, column->nullable, NULL);
    }
  if (!self->node.valid)
    return;

  count_expansion (self);
  self->facts = mr_facts_copy (reused->output->facts);
}
