#include "mr-commands.h"

#include "edit/mr-edit-rule.h"
#include "mr-reject-listing.h"

static gboolean
list_rules (MrCli *cli, const char *name, GError **error)
{
  const MrDatastore *datastore = mr_project_find (cli->project, MR_OBJECT_DATASTORE, name, error);
  g_autoptr (MrListing) listing = mr_listing_new (cli->format, "rule condition");

  if (datastore == NULL)
    return FALSE;
  for (guint i = 0; i < datastore->rules->len; i++)
    {
      const MrRule *rule = datastore->rules->pdata[i];

      mr_listing_add_text (listing, rule->name);
      mr_listing_add_text (listing, rule->condition);
    }
  mr_listing_print (listing);
  return TRUE;
}

static gboolean
check_table (MrCli *cli, const char *name, GError **error)
{
  MrRunOptions options = { 0 };
  MrRejectTaker listing;

  if (!mr_cli_fill_run_options (cli, &options, error))
    return FALSE;
  listing = mr_reject_listing_new (cli->format, 0);
  return mr_reject_listing_finish (&listing,
                                   mr_rejects_find_in_table (cli->project, name, &listing, &options,
                                                             mr_cli_get_cancellable (), error))
         && listing.n_taken == 0;
}

static gboolean
run (MrCli *cli, GError **error)
{
  gboolean removes = FALSE, checks = FALSE;
  const char *new_name = NULL;
  const MrOption options[] = {
    { "remove", NULL, N_ ("Remove the rule"), .flag = &removes },
    { "rename", "NEW", N_ ("Give the rule this name"), .value = &new_name },
    { "check", NULL, N_ ("List the rows that break the rules, in the table as it stands"),
      .flag = &checks },
    MR_OPTION_CONTEXT (cli),
    MR_OPTION_SET (cli),
    { NULL },
  };
  const char *table, *name, *condition;

  if (!mr_cli_parse (cli, options, error))
    return FALSE;
  table = mr_cli_get_argument (cli, 0);
  name = mr_cli_get_argument (cli, 1);
  condition = mr_cli_get_argument (cli, 2);
  if ((condition != NULL) + removes + (new_name != NULL) != (name != NULL)
      || (checks && name != NULL))
    return mr_fail (error, MR_ERROR_USAGE,
                    _ ("Follow a rule’s name with its condition, --remove or --rename. Without a "
                       "name, the rules are listed, or with --check applied."));
  if (name == NULL)
    return mr_cli_open (cli, NULL, error)
           && (checks ? check_table : list_rules) (cli, table, error);
  return mr_cli_begin_edit (cli, error)
         && (removes            ? mr_edit_remove_rule (cli->edit, table, name, error)
             : new_name != NULL ? mr_edit_rename_rule (cli->edit, table, name, new_name, error)
                                : mr_edit_set_rule (cli->edit, table, name, condition, error))
         && mr_cli_save (cli, error);
}

const MrCommand mr_command_rule = {
  .name = "rule",
  .synopsis = "CONN.TABLE [NAME CONDITION]",
  .summary = N_ ("Say what each row of a target must satisfy"),
  .details = N_ ("Rows for which the condition is false become rejects, and the others load. With "
                 "--check, the exit status is 1 if the table has such rows."),
  .examples = "dw.sales positive 'qty > 0'\n"
              "dw.sales known_shop 'shop_id references dw.shops'\n"
              "dw.shops one_code 'unique (code)'\n"
              "dw.sales --check",
  .min_arguments = 1,
  .max_arguments = 3,
  .run = run,
};
