#include "mr-commands.h"

#include "run/inspect/mr-profile.h"

static void
add_nullable (MrListing *listing, const MrValue *value)
{
  if (value != NULL)
    mr_listing_add_value (listing, value);
  else
    mr_listing_add_text (listing, NULL);
}

static void
add_column (MrListing *listing, const MrProfile *profile, const MrColumnProfile *column)
{
  mr_listing_add_text (listing, column->name);
  mr_listing_take_text (listing, mr_type_to_string (column->type));
  mr_listing_add_integer (listing, profile->rows);
  mr_listing_add_integer (listing, column->nulls);
  mr_listing_add_integer (listing, column->distinct);
  add_nullable (listing, column->min);
  add_nullable (listing, column->max);
}

static void
add_bins (MrListing *listing, const MrColumnProfile *column)
{
  for (guint i = 0; i < column->n_bins; i++)
    {
      mr_listing_add_text (listing, column->name);
      add_nullable (listing, column->bins[i].low);
      add_nullable (listing, column->bins[i].high);
      mr_listing_add_integer (listing, column->bins[i].count);
    }
}

static gboolean
run (MrCli *cli, GError **error)
{
  gboolean histogram = FALSE;
  const MrOption options[] = {
    { "histogram", NULL, N_ ("Show each column’s ranges or most frequent values"),
      .flag = &histogram },
    MR_OPTION_CONTEXT (cli),
    { NULL },
  };
  MrRunOptions run_options = { 0 };
  g_autoptr (MrProfile) profile = NULL;
  g_autoptr (MrListing) listing = NULL;
  const MrDatastore *datastore;

  if (!mr_cli_parse (cli, options, error) || !mr_cli_fill_run_options (cli, &run_options, error)
      || !mr_cli_open (cli, NULL, error))
    return FALSE;
  datastore =
      mr_project_find (cli->project, MR_OBJECT_DATASTORE, mr_cli_get_argument (cli, 0), error);
  if (datastore == NULL)
    return FALSE;
  profile = mr_profile_new (cli->project, datastore, run_options.context, mr_cli_get_cancellable (),
                            error);
  if (profile == NULL)
    return FALSE;

  listing = mr_listing_new (cli->format, histogram ? "column from to rows"
                                                   : "column type rows nulls distinct min max");
  for (guint i = 0; i < profile->n_columns; i++)
    if (histogram)
      add_bins (listing, &profile->columns[i]);
    else
      add_column (listing, profile, &profile->columns[i]);
  mr_listing_print (listing);
  return TRUE;
}

const MrCommand mr_command_profile = {
  .name = "profile",
  .synopsis = "CONN.TABLE [--histogram]",
  .summary = N_ ("Count the NULLs and distinct values of each column, and find its range"),
  .examples = "shop.orders\n"
              "shop.orders --histogram",
  .min_arguments = 1,
  .max_arguments = 1,
  .run = run,
};
