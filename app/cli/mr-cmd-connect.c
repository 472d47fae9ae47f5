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
  .summary = N_ ("Name a database, a folder or a broker"),
  .details = N_ (
      "A database is sqlite:PATH, odbc:DSN, postgresql://USER@HOST:PORT/DATABASE, or the same\n"
      "with mariadb:// or trino://. A folder is file:FOLDER, drop:FOLDER for files that arrive,\n"
      "or text:FOLDER for documents, and a mailbox is mail:PATH. A broker is kafka://HOST:PORT,\n"
      "amqp://USER@HOST/VHOST or amqps://. A relative path counts from the repository's folder.\n"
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
