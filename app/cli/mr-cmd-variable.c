#include "mr-commands.h"

#include "run/query/mr-query.h"

static gboolean
run (MrCli *cli, GError **error)
{
  const char *type = NULL, *query = NULL;
  const MrOption options[] = {
    { "type", "T", N_ ("Its type; a new variable is text"), .value = &type },
    { "query", "SELECT", N_ ("Take the value from this query, before each cycle"),
      .value = &query },
    { "context", "C", N_ ("Set the value for this context only"), .value = &cli->context },
    { NULL },
  };
  const char *name;

  if (!mr_cli_parse (cli, options, error))
    return FALSE;
  name = mr_cli_get_argument (cli, 0);
  if (cli->arguments->len < 2 && query == NULL)
    return mr_fail (error, MR_ERROR_USAGE, _ ("Give the variable a value, or --query."));
  if (!mr_cli_begin_edit (cli, error)
      || !mr_edit_set_variable (cli->edit, name, type, mr_cli_get_argument (cli, 1), cli->context,
                                error))
    return FALSE;
  if (query != NULL
      && ((*query != '\0' && !mr_query_check (mr_edit_get_draft (cli->edit), name, query, error))
          || !mr_edit_set_property (cli->edit, MR_OBJECT_VARIABLE, name, "query", query, error)))
    return FALSE;
  return mr_cli_save (cli, error);
}

const MrCommand mr_command_variable = {
  .name = "variable",
  .synopsis = "NAME [VALUE] [--query SELECT] [--type T] [--context C]",
  .summary = N_ ("Make or change a variable"),
  .details =
      N_ ("A mapping reads it as var('NAME'). “run --set NAME=VALUE” overrides it for one run."),
  .examples = "since 2031-01-01 --type date\n"
              "region north --context test\n"
              "last --query 'SELECT max(id) FROM dw.events'",
  .min_arguments = 1,
  .max_arguments = 2,
  .run = run,
};
