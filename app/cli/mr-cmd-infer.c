#include "mr-commands.h"

#include "edit/mr-edit-dimension.h"

static gboolean
run (MrCli *cli, GError **error)
{
  const char *facts = NULL, *key = NULL;
  const MrOption options[] = {
    { "from", "CONN.TABLE", N_ ("The source of the facts"), .value = &facts },
    { "key", "A,B", N_ ("Its columns that hold the dimension's key"), .value = &key },
    { NULL },
  };

  if (!mr_cli_parse (cli, options, error))
    return FALSE;
  if (facts == NULL || key == NULL)
    return mr_fail (error, MR_ERROR_USAGE, _ ("Give --from and --key."));
  return mr_cli_begin_edit (cli, error)
         && mr_edit_infer (cli->edit, mr_cli_get_argument (cli, 0), facts, key, error)
         && mr_cli_save (cli, error);
}

const MrCommand mr_command_infer = {
  .name = "infer",
  .synopsis = "MAPPING --from CONN.TABLE --key A,B",
  .summary = N_ ("Give a dimension a member for each fact that comes early"),
  .details = N_ ("Such a member has only its key, and is completed when its real row arrives."),
  .examples = "customers --from shop.orders --key customer_id",
  .min_arguments = 1,
  .max_arguments = 1,
  .run = run,
};
