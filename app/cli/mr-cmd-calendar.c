#include "mr-commands.h"

#include "edit/mr-edit-dimension.h"

static gboolean
run (MrCli *cli, GError **error)
{
  const char *into = NULL, *first = NULL, *last = NULL, *fiscal = NULL;
  const MrOption options[] = {
    { "into", "CONN.TABLE", N_ ("The table or file to fill"), .value = &into },
    { "from", "DATE", N_ ("The first day"), .value = &first },
    { "to", "DATE", N_ ("The last day"), .value = &last },
    { "fiscal-start", "MONTH",
      N_ ("The first month of the fiscal year, from 1 (the default) to 12"), .value = &fiscal },
    { NULL },
  };
  gint64 month = 1;

  if (!mr_cli_parse (cli, options, error))
    return FALSE;
  if (into == NULL || first == NULL || last == NULL)
    return mr_fail (error, MR_ERROR_USAGE, _ ("Give --into, --from and --to."));
  if (fiscal != NULL && !g_ascii_string_to_signed (fiscal, 10, 0, G_MAXINT, &month, NULL))
    month = 0;
  return mr_cli_begin_edit (cli, error)
         && mr_edit_calendar (cli->edit, mr_cli_get_argument (cli, 0), into, first, last,
                              (int) month, error)
         && mr_cli_save (cli, error);
}

const MrCommand mr_command_calendar = {
  .name = "calendar",
  .synopsis = "NAME --into CONN.TABLE --from DATE --to DATE",
  .summary = N_ ("Make a mapping that fills a date dimension"),
  .details = N_ ("It has a row for each day, with its month, ISO week and fiscal year."),
  .examples = "dates --into dw.dates --from 2020-01-01 --to 2039-12-31 --fiscal-start 7",
  .min_arguments = 1,
  .max_arguments = 1,
  .run = run,
};
