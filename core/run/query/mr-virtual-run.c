#include "run/query/mr-virtual-run.h"

#include "edit/mr-edit.h"
#include "model/mr-dependency.h"
#include "model/mr-virtual.h"
#include "run/capture/mr-journals.h"
#include "run/mr-notice.h"
#include "run/query/mr-query.h"

MrPlan *
mr_virtual_plan (const MrProject *project, const MrMapping *mapping, const MrPlanOptions *options,
                 GError **error)
{
  g_autoptr (GPtrArray) targets = mr_mapping_list_targets (project, mapping);
  g_autoptr (MrMapping) reader = targets->len > 0
                                     ? mr_query_new_reader (mapping->object.name, targets->pdata[0])
                                     : mr_object_ref (mapping);
  MrPlan *plan = mr_plan_new_for_rows (project, reader, targets->len > 0 ? MR_QUERY_READER : NULL,
                                       0, options, error);
  MrStep *last;

  if (plan == NULL)
    return NULL;
  plan->strategy = MR_STRATEGY_VIRTUAL;
  g_ptr_array_insert (plan->notes, 0,
                      (char *) mr_pool_printf (plan->pool,
                                               _ ("%s is virtual, and stores nothing. A query for "
                                                  "all of its rows takes these steps."),
                                               mapping->object.name));
  last = mr_pool_alloc (plan->pool, sizeof *last);
  *last = (MrStep){ .kind = MR_STEP_SQL,
                    .name = _ ("Give the rows"),
                    .mapping = mapping->object.name,
                    .place = plan->rows->place,
                    .sql = plan->rows->sql };
  g_ptr_array_add (plan->steps, last);
  return plan;
}

const char **
mr_virtual_run (const MrProject *project, const char *const *names, const MrRunOptions *options,
                GCancellable *cancellable, GError **error)
{
  g_autofree const char **stored = g_new0 (const char *, g_strv_length ((char **) names) + 1);

  for (guint i = 0, n_stored = 0; names[i] != NULL; i++)
    {
      const MrMapping *mapping = mr_project_find (project, MR_OBJECT_MAPPING, names[i], NULL);
      g_autoptr (MrPlan) plan = NULL;

      if (mapping == NULL || !mr_mapping_is_virtual (mapping))
        {
          stored[n_stored++] = names[i];
          continue;
        }
      /* Its table would be loaded, and then never be read. */
      if (options->strategy != MR_STRATEGY_UNSET && !mr_mapping_require_stored (mapping, error))
        return NULL;
      plan = mr_virtual_plan (project, mapping, &(MrPlanOptions){ .context = options->context },
                              error);
      if (plan == NULL)
        return NULL;
      if (!options->dry_run)
        mr_mapping_retire (project, mapping, options, cancellable);
      mr_notice (options, _ ("%s: it is virtual, so there is nothing to load."),
                 mapping->object.name);
    }
  return g_steal_pointer (&stored);
}

static gboolean
count_rows (MrReader *reader, gint64 *count, GError **error)
{
  g_autoptr (MrBatch) batch = mr_batch_new (reader->n_columns);

  do
    {
      if (!reader->read (reader, batch, error))
        return FALSE;
      *count += batch->n_rows;
    }
  while (batch->n_rows > 0);
  return TRUE;
}

gboolean
mr_virtual_verify (const MrProject *project, const MrMapping *mapping, GPtrArray *differences,
                   const MrRunOptions *options, GCancellable *cancellable, GError **error)
{
  g_autoptr (GPtrArray) targets = mr_mapping_list_targets (project, mapping);

  for (guint i = 0; i < targets->len; i++)
    {
      const MrDatastore *target =
          mr_project_find (project, MR_OBJECT_DATASTORE, targets->pdata[i], error);
      g_autoptr (MrReader) reader =
          target != NULL ? mr_query_read_datastore (project, target, options, cancellable, error)
                         : NULL;
      MrDifference *difference;

      if (reader == NULL)
        return FALSE;
      difference = g_new0 (MrDifference, 1);
      difference->datastore = g_strdup (target->object.name);
      g_ptr_array_add (differences, difference);
      if (!count_rows (reader, &difference->rows, error))
        return FALSE;
    }
  mr_notice (options,
             _ ("%s: it is virtual, so its rows were read and there is no copy to differ."),
             mapping->object.name);
  return TRUE;
}

gboolean
mr_virtual_check_change (const MrProject *before, const MrProject *after, GError **error)
{
  g_autoptr (GArray) changes = mr_project_diff (before, after);
  g_autoptr (MrProject) followed = NULL;

  for (guint i = 0; i < changes->len; i++)
    {
      const MrChange *change = &g_array_index (changes, MrChange, i);
      const MrMapping *mapping = (const MrMapping *) change->after;
      g_autoptr (GError) failure = NULL;

      if (mapping == NULL || mapping->object.kind != MR_OBJECT_MAPPING
          || !mr_mapping_is_virtual (mapping))
        continue;
      if (followed == NULL)
        mr_project_follow_mappings (followed = mr_project_copy (after), before);
      if (mr_virtual_check_mapping (followed, mapping, &failure))
        continue;
      /* Mappings that share a target are switched one at a time. */
      if (failure->code == MR_ERROR_CONFLICT
          || (change->before != NULL
              && !mr_virtual_check_mapping (before, (const MrMapping *) change->before, NULL)))
        continue;
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  return TRUE;
}

void
mr_virtual_retire_switched (const MrProject *before, const MrProject *after,
                            const MrRunOptions *options, GCancellable *cancellable)
{
  g_autoptr (GArray) changes = mr_project_diff (before, after);

  for (guint i = 0; i < changes->len; i++)
    {
      const MrChange *change = &g_array_index (changes, MrChange, i);
      const MrMapping *was = (const MrMapping *) change->before;

      if (was != NULL && change->after != NULL && was->object.kind == MR_OBJECT_MAPPING
          && !mr_mapping_is_virtual (was)
          && mr_mapping_is_virtual ((const MrMapping *) change->after))
        mr_mapping_retire (before, was, options, cancellable);
    }
}
