#include "mr-commands.h"

#include "mr-terminal.h"
#include "run/inspect/mr-reverse.h"
#include "run/inspect/mr-schema-tree.h"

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
list_paths (MrCli *cli, const char *schema, const char *path, GError **error)
{
  g_autoptr (MrSchemaTree) tree = NULL;
  g_autoptr (GPtrArray) entries = NULL;
  g_autoptr (MrListing) listing = NULL;

  if (schema == NULL)
    return mr_fail (error, MR_ERROR_USAGE, _ ("--paths lists a schema. Name it with --schema."));
  if (!mr_cli_open (cli, NULL, error)
      || (tree = mr_schema_tree_new (cli->project, schema, error)) == NULL
      || (entries = mr_schema_tree_list (tree, path, error)) == NULL)
    return FALSE;
  listing = mr_listing_new (cli->format, "path type required repeats children");
  for (guint i = 0; i < entries->len; i++)
    {
      const MrSchemaEntry *entry = entries->pdata[i];

      mr_listing_add_text (listing, entry->path);
      mr_listing_add_text (listing, entry->type);
      mr_listing_add_boolean (listing, entry->required);
      mr_listing_add_boolean (listing, entry->repeats);
      mr_listing_add_integer (listing, entry->n_children);
    }
  mr_listing_print (listing);
  return TRUE;
}

static gboolean
run (MrCli *cli, GError **error)
{
  g_autoptr (GPtrArray) paths = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  MrReverseChoices choices = { NULL };
  const char *listed = NULL;
  const MrOption options[] = {
    { "as", "NAME", N_ ("Name the datastore; all files that match become that one"),
      .value = &choices.as },
    { "schema", "XSD", N_ ("Take the datastores from this XML schema, and validate against it"),
      .value = &choices.schema },
    { "path", "PATH", N_ ("Take only this part of the XML or JSON; may be repeated"),
      .values = paths },
    { "paths", "PATH", N_ ("Only list what the schema has within this path"), .value = &listed },
    { "encoding", "NAME", N_ ("The files are in this character set, such as windows-1252"),
      .value = &choices.encoding },
    { "bad-rows", "WHAT",
      N_ ("Whether rows that cannot be read fail or are rejected: fail, reject"),
      .value = &choices.bad_rows },
    MR_OPTION_CONTEXT (cli),
    { NULL },
  };
  g_autoptr (MrReversal) reversal = NULL;
  g_autoptr (GPtrArray) results = NULL;
  g_autoptr (GPtrArray) broken = NULL;

  if (!mr_cli_parse (cli, options, error))
    return FALSE;
  if (choices.bad_rows != NULL && !g_str_equal (choices.bad_rows, "fail")
      && !g_str_equal (choices.bad_rows, "reject"))
    return mr_fail (error, MR_ERROR_USAGE, _ ("--bad-rows takes “fail” or “reject”."));
  if (listed != NULL)
    return list_paths (cli, choices.schema, listed, error);
  if (!mr_cli_begin_edit (cli, error))
    return FALSE;

  choices.paths = paths->len > 0 ? (const char *const *) paths->pdata : NULL;
  reversal = mr_reverse_read_with (cli->project, mr_cli_get_argument (cli, 0), cli->context,
                                   mr_cli_get_argument (cli, 1), &choices,
                                   mr_cli_get_cancellable (), error);
  if (reversal == NULL)
    return FALSE;
  results = mr_reverse_merge (cli->edit, reversal, error);
  if (results == NULL || !mr_cli_save (cli, error))
    return FALSE;

  print_results (cli, results);
  broken = mr_reverse_list_broken (cli->edit, results);
  for (guint i = 0; i < broken->len; i++)
    mr_terminal_say (_ ("This will not run until you mend it, with “map” or “set”. %s"),
                     (const char *) broken->pdata[i]);
  for (guint i = 0; i < reversal->warnings->len; i++)
    mr_terminal_say ("%s", (const char *) reversal->warnings->pdata[i]);
  for (guint i = 0; i < reversal->failures->len; i++)
    mr_terminal_say ("millrace: %s", (const char *) reversal->failures->pdata[i]);
  return reversal->failures->len == 0;
}

const MrCommand mr_command_reverse = {
  .name = "reverse",
  .synopsis = "CONN [PATTERN] [--as NAME] [--schema XSD]",
  .summary = N_ ("Read tables or files in as datastores"),
  .details = N_ ("The file orders.csv becomes CONN.orders. Reading again keeps what you declared."),
  .examples = "shop\n"
              "shop 'Invoice*'\n"
              "files 'sales-*.csv' --as sales\n"
              "files 'ipo_*.xml' --as po --schema files/ipo.xsd",
  .min_arguments = 1,
  .max_arguments = 2,
  .run = run,
};
