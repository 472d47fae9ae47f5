#include "mr-commands.h"

#include "run/rejects/mr-cross-reference.h"

/* The table is made first, so that a refusal leaves no datastore behind. */
static gboolean
create (MrCli *cli, const char *columns, const char *key, const MrRunOptions *options,
        GError **error)
{
  const char *name = mr_cli_get_argument (cli, 0);
  MrDatastore *datastore;

  return mr_cli_begin_edit (cli, error)
         && (datastore = mr_cross_reference_new (cli->project, name, columns, key, error)) != NULL
         && mr_edit_add (cli->edit, datastore, error)
         && mr_cross_reference_edit (mr_edit_get_draft (cli->edit), name, NULL, 0, options,
                                     mr_cli_get_cancellable (), error)
         && mr_cli_save (cli, error);
}

static gboolean
show (MrCli *cli, const MrRunOptions *options, GError **error)
{
  g_autoptr (MrRows) rows = mr_preview_datastore (cli->project, mr_cli_get_argument (cli, 0), 0,
                                                  options, mr_cli_get_cancellable (), error);
  g_autoptr (MrListing) listing = rows != NULL ? mr_listing_new_for_rows (cli->format, rows) : NULL;

  if (listing != NULL)
    mr_listing_print (listing);
  return listing != NULL;
}

static gboolean
run (MrCli *cli, GError **error)
{
  const char *columns = NULL, *key = NULL;
  MrRowEdit edit = { 0 };
  const MrOption options[] = {
    { "columns", "LIST", N_ ("Make it, with these names and types"), .value = &columns },
    { "key", "A,B", N_ ("Its key; the first column by default"), .value = &key },
    { "remove", NULL, N_ ("Remove the row with that key"), .flag = &edit.removes },
    MR_OPTION_CONTEXT (cli),
    { NULL },
  };
  MrRunOptions run_options = { 0 };

  if (!mr_cli_parse (cli, options, error) || !mr_cli_fill_run_options (cli, &run_options, error))
    return FALSE;
  edit.cells = mr_cli_get_names (cli) + 1;
  if (columns != NULL ? edit.cells[0] != NULL || edit.removes : key != NULL)
    return mr_fail (error, MR_ERROR_USAGE,
                    _ ("Either make it with --columns and --key, or edit a row of it."));
  if (columns != NULL)
    return create (cli, columns, key, &run_options, error);
  if (!mr_cli_open (cli, NULL, error))
    return FALSE;
  if (edit.cells[0] == NULL && !edit.removes)
    return show (cli, &run_options, error);
  return mr_cross_reference_edit (cli->project, mr_cli_get_argument (cli, 0), &edit, 1,
                                  &run_options, mr_cli_get_cancellable (), error);
}

const MrCommand mr_command_xref = {
  .name = "xref",
  .synopsis = "CONN.TABLE [COLUMN=VALUE...]",
  .summary = N_ ("Make, show or edit a cross-reference: a table of rows supplied by hand"),
  .details = N_ ("The values add a row, or change the one with that key. An empty value is NULL."),
  .examples = "dw.shop_codes --columns 'code text, shop_id integer'\n"
              "dw.shop_codes code=OSL-2 shop_id=7\n"
              "dw.shop_codes code=OSL-2 --remove",
  .min_arguments = 1,
  .max_arguments = G_MAXUINT,
  .run = run,
};
