#include "mr-commands.h"

#include "mr-terminal.h"
#include "run/mr-reverse.h"

static void
print_results (MrCli *cli, const GPtrArray *results)
{
  const MrProject *project = mr_workspace_get_project (cli->workspace);
  g_autoptr (MrListing) listing =
      mr_listing_new (cli->format, "datastore state columns key detail");

  for (guint i = 0; i < results->len; i++)
    {
      const MrReversed *result = results->pdata[i];
      const MrDatastore *datastore =
          mr_project_get (project, MR_OBJECT_DATASTORE, result->datastore);

      mr_listing_add_text (listing, result->datastore);
      mr_listing_add_text (listing, mr_reversed_state_get_name (result->state));
      mr_listing_add_integer (listing, datastore->columns->len);
      mr_listing_add_text (listing, mr_object_get (datastore, "key"));
      mr_listing_add_text (listing, result->detail);
    }
  mr_listing_print (listing);
}

static gboolean
run (MrCli *cli, GError **error)
{
  const char *as = NULL;
  const MrOption options[] = {
    { "as", "NAME", N_ ("Name the datastore; all files that match become that one"), .value = &as },
    MR_OPTION_CONTEXT (cli),
    { NULL },
  };
  g_autoptr (MrReversal) reversal = NULL;
  g_autoptr (GPtrArray) results = NULL;

  if (!mr_cli_parse (cli, options, error) || !mr_cli_begin_edit (cli, error))
    return FALSE;

  reversal = mr_reverse_read (cli->project, mr_cli_get_argument (cli, 0), cli->context,
                              mr_cli_get_argument (cli, 1), as, mr_cli_get_cancellable (), error);
  if (reversal == NULL)
    return FALSE;
  results = mr_reverse_merge (cli->edit, reversal, error);
  if (results == NULL || !mr_cli_save (cli, error))
    return FALSE;

  print_results (cli, results);
  for (guint i = 0; i < reversal->failures->len; i++)
    mr_terminal_say ("millrace: %s", (const char *) reversal->failures->pdata[i]);
  return reversal->failures->len == 0;
}

const MrCommand mr_command_reverse = {
  .name = "reverse",
  .synopsis = "CONN [PATTERN] [--as NAME]",
  .summary = N_ ("Read tables or files in as datastores"),
  .details = N_ ("The file orders.csv becomes CONN.orders. Reading again keeps what you declared."),
  .examples = "shop\n"
              "shop 'Invoice*'\n"
              "files 'sales-*.csv' --as sales",
  .min_arguments = 1,
  .max_arguments = 2,
  .run = run,
};
