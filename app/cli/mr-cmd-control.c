#include "mr-commands.h"

#include "run/audit/mr-reconcile.h"

/* A control is replaced whole, but for its description. */
static gboolean
declare (MrCli *cli, const MrOption *options, GError **error)
{
  const char *name = mr_cli_get_argument (cli, 0);
  MrEdit *edit = cli->edit;

  if (mr_project_find (cli->project, MR_OBJECT_CONTROL, name, NULL) == NULL
      && !mr_edit_add (edit, mr_object_new (MR_OBJECT_CONTROL, name), error))
    return FALSE;
  if (!mr_edit_set_property (edit, MR_OBJECT_CONTROL, name, "target", mr_cli_get_argument (cli, 1),
                             error))
    return FALSE;
  for (const MrOption *option = options; option->name != NULL; option++)
    if (!mr_edit_set_property (edit, MR_OBJECT_CONTROL, name, option->name, *option->value, error))
      return FALSE;
  if (mr_control_check (mr_edit_get_draft (edit),
                        mr_project_find (mr_edit_get_draft (edit), MR_OBJECT_CONTROL, name, NULL),
                        error))
    return TRUE;
  g_prefix_error (error, _ ("Control “%s”: "), name);
  return FALSE;
}

static gboolean
run (MrCli *cli, GError **error)
{
  const char *values[7] = { NULL };
  const MrOption options[] = {
    { "against", "CONN.TABLE", N_ ("The source or other target to compare with"),
      .value = &values[0] },
    { "totals", "LIST", N_ ("Aggregates over the target (default count(*))"), .value = &values[1] },
    { "by", "LIST", N_ ("Compare them group by group"), .value = &values[2] },
    { "where", "CONDITION", N_ ("Count only these rows of the target"), .value = &values[3] },
    { "against-totals", "LIST", N_ ("The other side's totals, if spelled otherwise"),
      .value = &values[4] },
    { "against-by", "LIST", N_ ("Its groups, if spelled otherwise"), .value = &values[5] },
    { "against-where", "CONDITION", N_ ("Count only these of its rows"), .value = &values[6] },
    { NULL },
  };

  if (!mr_cli_parse (cli, options, error))
    return FALSE;
  if (values[0] == NULL)
    return mr_fail (error, MR_ERROR_USAGE, _ ("Name the datastore to compare with, in --against."));
  return mr_cli_begin_edit (cli, error) && declare (cli, options, error)
         && mr_cli_save (cli, error);
}

const MrCommand mr_command_control = {
  .name = "control",
  .synopsis = "NAME CONN.TABLE --against CONN.TABLE",
  .summary = N_ ("Declare control totals, or replace them"),
  .details = N_ ("“millrace reconcile” compares them."),
  .examples = "all_orders dw.orders --against shop.orders\n"
              "takings dw.sales --against dw.live --totals 'count(*), sum(amount)' --by day",
  .min_arguments = 2,
  .max_arguments = 2,
  .run = run,
};
