#include "mr-commands.h"

typedef struct
{
  const char *into, *sql, *file, *strategy;
  gboolean reusable;
  MrTargetSettings settings;
} Request;

static gboolean
check_usage (const Request *request, const GPtrArray *options, GError **error)
{
  if ((request->into != NULL) == request->reusable)
    return mr_fail (error, MR_ERROR_USAGE, _ ("Give either --into or --reusable."));
  if ((request->sql != NULL) == (request->file != NULL))
    return mr_fail (error, MR_ERROR_USAGE, _ ("Give either --sql or --sql-file."));
  if (request->reusable
      && (request->settings.key != NULL || request->settings.module != NULL || options->len > 0
          || request->strategy != NULL))
    return mr_fail (
        error, MR_ERROR_USAGE,
        _ ("A reusable mapping has no target for --key, --module, --option or --strategy."));

  for (guint i = 0; i < options->len; i++)
    if (strchr (options->pdata[i], '=') == NULL)
      return mr_fail (error, MR_ERROR_USAGE, _ ("--option takes K=V, and not “%s”."),
                      (const char *) options->pdata[i]);
  return TRUE;
}

static gboolean
set_strategy (MrCli *cli, const char *strategy, GError **error)
{
  g_autofree char *path = g_strconcat ("mapping:", mr_cli_get_argument (cli, 0), NULL);

  return strategy == NULL || mr_edit_set (cli->edit, path, "strategy", strategy, error);
}

static gboolean
run (MrCli *cli, GError **error)
{
  g_autoptr (GPtrArray) module_options = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  Request request = { 0 };
  const MrOption options[] = {
    { "into", "CONN.TABLE", N_ ("The table or file to fill"), .value = &request.into },
    { "reusable", NULL, N_ ("Fill nothing, and be a part of other mappings"), &request.reusable },
    { "sql", "TEXT", N_ ("The SELECT"), .value = &request.sql },
    { "sql-file", "FILE", N_ ("Read it from a file; - is standard input"), .value = &request.file },
    { "key", "A,B", N_ ("The columns that tell rows apart"), .value = &request.settings.key },
    { "module", "M", N_ ("How to write: sync (the default), merge, append, scd2 or your own"),
      .value = &request.settings.module },
    { "option", "K=V", N_ ("Set an option of the module"), .values = module_options },
    { "strategy", "S", N_ ("batch, mini, micro, realtime, or virtual to store nothing"),
      .value = &request.strategy },
    { NULL },
  };
  g_autofree char *text = NULL;
  gboolean saved;

  if (!mr_cli_parse (cli, options, error) || !check_usage (&request, module_options, error))
    return FALSE;
  if (request.file != NULL && (request.sql = text = mr_cli_read_file (request.file, error)) == NULL)
    return FALSE;
  if (module_options->len > 0)
    request.settings.options = (const char *const *) module_options->pdata;

  saved = mr_cli_begin_edit (cli, error)
          && mr_edit_map (cli->edit, mr_cli_get_argument (cli, 0), request.sql, request.into,
                          &request.settings, error)
          && set_strategy (cli, request.strategy, error) && mr_cli_check_modules (cli, error)
          && mr_cli_save (cli, error);
  if (saved)
    mr_cli_tell_abandoned (cli);
  return saved;
}

const MrCommand mr_command_map = {
  .name = "map",
  .synopsis = "NAME --into CONN.TABLE|--reusable --sql TEXT|--sql-file FILE",
  .summary = N_ ("Turn a SELECT into a mapping, or replace one"),
  .details = N_ ("The SELECT is in PostgreSQL's language, over datastores of any connections.\n"
                 "Nothing is loaded until the mapping is run."),
  .examples = "big --into dw.big --sql 'SELECT * FROM shop.orders WHERE total > 100'\n"
              "people --into dw.people --sql-file people.sql --key id --module merge\n"
              "paid --reusable --sql 'SELECT * FROM shop.orders WHERE paid'",
  .min_arguments = 1,
  .max_arguments = 1,
  .run = run,
};
