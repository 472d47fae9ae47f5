#include "mr-commands.h"

#include "mr-terminal.h"

/* Returns: whether there is none. */
static gboolean
show_difference (MrCli *cli, const MrDifference *difference)
{
  if (difference->missing == 0 && difference->extra == 0)
    return TRUE;

  /* CSV and JSON have room for one set of columns only. */
  if (cli->format == MR_FORMAT_TABLE && difference->sample != NULL)
    {
      g_autoptr (MrListing) sample = mr_listing_new_for_rows (cli->format, difference->sample);

      mr_terminal_print ("\n");
      mr_listing_print (sample);
    }
  mr_terminal_say (_ ("“%s” differs from the result. Run its mapping to bring it up to date."),
                   difference->datastore);
  return FALSE;
}

static gboolean
run (MrCli *cli, GError **error)
{
  const MrOption options[] = { MR_OPTION_CONTEXT (cli), MR_OPTION_SET (cli), { NULL } };
  MrRunOptions run_options = { 0 };
  g_autoptr (GPtrArray) differences = NULL;
  g_autoptr (MrListing) listing = NULL;
  gboolean equal = TRUE;

  if (!mr_cli_parse (cli, options, error) || !mr_cli_fill_run_options (cli, &run_options, error)
      || !mr_cli_open (cli, mr_cli_get_names (cli), error))
    return FALSE;

  differences = mr_verify (cli->project, mr_cli_get_argument (cli, 0), &run_options,
                           mr_cli_get_cancellable (), error);
  if (differences == NULL)
    return FALSE;

  listing = mr_listing_new (cli->format, "target rows missing extra");
  for (guint i = 0; i < differences->len; i++)
    {
      const MrDifference *difference = differences->pdata[i];

      mr_listing_add_text (listing, difference->datastore);
      mr_listing_add_integer (listing, difference->rows);
      mr_listing_add_integer (listing, difference->missing);
      mr_listing_add_integer (listing, difference->extra);
    }
  mr_listing_print (listing);

  for (guint i = 0; i < differences->len; i++)
    equal &= show_difference (cli, differences->pdata[i]);
  return equal;
}

const MrCommand mr_command_verify = {
  .name = "verify",
  .synopsis = "NAME",
  .summary = N_ ("Compare the targets of a mapping with a fresh full result"),
  .details = N_ (
      "Nothing is written. The exit status is 1 if they differ, and some of the rows are shown."),
  .examples = "sales",
  .min_arguments = 1,
  .max_arguments = 1,
  .run = run,
};
