#include "mr-workflow-listing.h"

static void
add_step (MrListing *listing, const MrWorkflowStep *step)
{
  mr_listing_take_text (listing, mr_workflow_step_describe (step));
  mr_listing_add_text (listing, mr_workflow_step_get (step, "after"));
  mr_listing_take_text (listing, mr_workflow_step_describe_rules (step));
  mr_listing_add_text (listing,
                       step->kind == MR_WORK_SQL ? mr_workflow_step_get (step, "sql") : NULL);
}

MrListing *
mr_listing_new_for_steps (MrFormat format, const MrWorkflow *workflow, const MrWorkflowStep *only)
{
  MrListing *listing = mr_listing_new (format, "step work after settings sql description");

  for (guint i = 0; i < workflow->steps->len; i++)
    {
      const MrWorkflowStep *step = workflow->steps->pdata[i];

      if (only != NULL && only != step)
        continue;
      mr_listing_add_text (listing, step->name);
      add_step (listing, step);
      mr_listing_add_text (listing, mr_workflow_step_get (step, "description"));
    }
  return listing;
}

static int
compare_stages (gconstpointer a, gconstpointer b)
{
  return (int) (*(MrStepNode *const *) a)->stage - (int) (*(MrStepNode *const *) b)->stage;
}

/* @workflow is sound. */
static void
add_in_order (MrListing *listing, const MrProject *project, const MrWorkflow *workflow,
              const char *outer_stage, const char *outer_path)
{
  g_autoptr (GPtrArray) order = mr_workflow_order (workflow, NULL);

  g_ptr_array_sort (order, compare_stages);
  for (guint i = 0; i < order->len; i++)
    {
      const MrStepNode *node = order->pdata[i];
      g_autofree char *stage =
          g_strdup_printf ("%s%s%u", outer_stage, *outer_stage != '\0' ? "." : "", node->stage + 1);
      g_autofree char *path =
          g_strconcat (outer_path, *outer_path != '\0' ? "/" : "", node->step->name, NULL);

      mr_listing_add_text (listing, stage);
      mr_listing_add_text (listing, path);
      add_step (listing, node->step);
      if (node->step->kind == MR_WORK_WORKFLOW)
        add_in_order (listing, project,
                      mr_project_find (project, MR_OBJECT_WORKFLOW,
                                       mr_workflow_step_get_subject (node->step), NULL),
                      stage, path);
    }
}

MrListing *
mr_listing_new_for_order (MrFormat format, const MrProject *project, const MrWorkflow *workflow,
                          const char *context, GError **error)
{
  MrListing *listing;

  if (!mr_workflow_require_sound (project, workflow, context, error))
    return NULL;
  listing = mr_listing_new (format, "stage step work after settings sql");
  add_in_order (listing, project, workflow, "", "");
  return listing;
}

void
mr_listing_add_outcomes (MrListing *self, const MrReport *report)
{
  for (guint i = 0; i < report->steps->len; i++)
    {
      const MrStepReport *step = report->steps->pdata[i];

      mr_listing_add_text (self, step->name);
      mr_listing_add_text (self, step->place);
      mr_listing_add_text (self, mr_outcome_get_name (step->outcome));
      mr_listing_add_integer (self, step->rows);
      mr_listing_add_duration (self, step->duration);
      mr_listing_add_text (self, step->error);
    }
}
