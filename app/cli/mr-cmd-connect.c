#include "mr-commands.h"

static gboolean
run (MrCli *cli, GError **error)
{
  const MrOption options[] = {
    { "context", "C", N_ ("Set the URL for this context only"), .value = &cli->context },
    { NULL },
  };

  return mr_cli_parse (cli, options, error) && mr_cli_begin_edit (cli, error)
         && mr_workspace_connect (cli->edit, mr_cli_get_argument (cli, 0),
                                  mr_cli_get_argument (cli, 1), cli->context, error)
         && mr_cli_save (cli, error);
}

const MrCommand mr_command_connect = {
  .name = "connect",
  .synopsis = "NAME URL [--context C]",
  .summary = N_ ("Name a database or a folder of files"),
  .details = N_ (
      "A URL is sqlite:PATH, file:FOLDER, postgresql://USER@HOST:PORT/DATABASE, the same with\n"
      "mariadb://, trino:// or odbc:DSN. A relative path counts from the repository's folder.\n"
      "${VARIABLE} is read from the environment whenever the connection is used. A password is\n"
      "never stored: write USER:${VARIABLE}@, or use ~/.pgpass or ~/.my.cnf."),
  .examples = "shop sqlite:shop.db\n"
              "files file:incoming\n"
              "dw 'postgresql://etl:${DW_PASSWORD}@localhost/dw?sslmode=require'\n"
              "shop 'sqlite:${DATA}/shop.db' --context production",
  .min_arguments = 2,
  .max_arguments = 2,
  .run = run,
};
