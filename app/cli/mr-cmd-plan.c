#include "mr-commands.h"

#include "mr-terminal.h"
#include "mr-workflow-listing.h"
#include "run/load/mr-measure.h"
#include "run/load/mr-sessions.h"
#include "run/mr-selection.h"
#include "run/query/mr-virtual-run.h"

static void
print_scripts (const GPtrArray *plans)
{
  for (guint i = 0; i < plans->len; i++)
    {
      g_autofree char *script = mr_plan_to_string (plans->pdata[i]);

      mr_terminal_print (i > 0 ? "\n" : "");
      mr_terminal_print_text (script);
    }
}

static void
add_steps (MrListing *listing, const MrPlan *plan)
{
  for (guint i = 0; i < plan->steps->len; i++)
    {
      const MrStep *step = plan->steps->pdata[i];

      mr_listing_add_integer (listing, i + 1);
      mr_listing_add_text (listing, step->name);
      mr_listing_add_text (listing, step->mapping);
      mr_listing_add_text (listing, step->module);
      mr_listing_take_text (listing, mr_step_describe_place (step));
      mr_listing_take_text (listing, mr_step_describe_when (step));
      mr_listing_take_text (listing, mr_step_describe_sql (step));
    }
  for (guint i = 0; i < plan->notes->len; i++)
    mr_terminal_say ("%s", (const char *) plan->notes->pdata[i]);
}

static void
print_steps (MrCli *cli, const GPtrArray *plans)
{
  g_autoptr (MrListing) listing =
      mr_listing_new (cli->format, "step name mapping module place when sql");

  for (guint i = 0; i < plans->len; i++)
    add_steps (listing, plans->pdata[i]);
  mr_listing_print (listing);
}

/* Returns: (transfer full): an MrPlan for each commit that a run would make. */
static GPtrArray *
make_plans (MrCli *cli, const MrPlanOptions *options, GError **error)
{
  g_autoptr (GPtrArray) plans = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_plan_free);
  const MrMapping *named =
      mr_project_find (cli->project, MR_OBJECT_MAPPING, mr_cli_get_argument (cli, 0), NULL);
  g_autoptr (GPtrArray) mappings =
      mr_select_mappings (cli->project, mr_cli_get_names (cli), named != NULL, error);
  g_autoptr (GPtrArray) loads =
      mappings != NULL
          ? mr_split_into_loads (cli->project, mappings, cli->context, options->strategy, error)
          : NULL;

  if (loads == NULL)
    return NULL;
  for (guint i = 0; i < loads->len; i++)
    {
      MrPlan *plan =
          named != NULL && mr_mapping_is_virtual (named) && options->strategy == MR_STRATEGY_UNSET
              ? mr_virtual_plan (cli->project, named, options, error)
              : mr_plan_new_measured (cli->project, loads->pdata[i], options,
                                      mr_cli_get_cancellable (), error);

      if (plan == NULL)
        return NULL;
      g_ptr_array_add (plans, plan);
    }
  return g_steal_pointer (&plans);
}

static gboolean
print_workflow (MrCli *cli, const MrWorkflow *workflow, GError **error)
{
  g_autoptr (MrListing) listing =
      mr_listing_new_for_order (cli->format, cli->project, workflow, cli->context, error);

  if (listing != NULL)
    mr_listing_print (listing);
  return listing != NULL;
}

static gboolean
run (MrCli *cli, GError **error)
{
  const char *strategy = NULL;
  const MrOption options[] = {
    { "strategy", "S", N_ ("Plan with this strategy instead of its own"), .value = &strategy },
    MR_OPTION_CONTEXT (cli),
    { NULL },
  };
  MrPlanOptions plan_options = { .identify = mr_sessions_identify };
  g_autoptr (GPtrArray) plans = NULL;
  const MrWorkflow *workflow;

  if (!mr_cli_parse (cli, options, error)
      || !mr_cli_parse_strategy (strategy, &plan_options.strategy, error)
      || !mr_cli_open (cli, mr_cli_get_names (cli), error))
    return FALSE;

  if ((workflow = mr_project_find_workflow (cli->project, mr_cli_get_argument (cli, 0))) != NULL)
    return print_workflow (cli, workflow, error);
  plan_options.context = cli->context;
  plans = make_plans (cli, &plan_options, error);
  if (plans == NULL)
    return FALSE;

  if (cli->format == MR_FORMAT_TABLE)
    print_scripts (plans);
  else
    print_steps (cli, plans);
  return TRUE;
}

const MrCommand mr_command_plan = {
  .name = "plan",
  .synopsis = "NAME [--strategy S]",
  .summary = N_ ("Show the steps of a mapping, load group or workflow, and their SQL"),
  .examples = "sales\n"
              "sales --context production --format json",
  .min_arguments = 1,
  .max_arguments = 1,
  .run = run,
};
