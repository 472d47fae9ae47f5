#include "mr-commands.h"

#include "km/mr-module.h"

static gboolean
read_module (MrCli *cli, const char *name, const char *file, GError **error)
{
  g_autofree char *source = mr_cli_read_file (file, error);
  g_autoptr (MrModule) module = NULL;

  if (source == NULL || !mr_edit_set_module (cli->edit, name, source, error))
    return FALSE;

  module = mr_module_find (mr_edit_get_draft (cli->edit), name, error);
  if (module == NULL)
    g_prefix_error (error, "%s: ", file);
  return module != NULL;
}

static gboolean
run (MrCli *cli, GError **error)
{
  const char *copy = NULL, *file = NULL, *name;
  const MrOption options[] = {
    { "copy", "MODULE", N_ ("Start from a copy of this module"), .value = &copy },
    { "file", "FILE", N_ ("Add or replace it from XML; - is standard input"), .value = &file },
    { NULL },
  };

  if (!mr_cli_parse (cli, options, error))
    return FALSE;
  if (copy != NULL && file != NULL)
    return mr_fail (error, MR_ERROR_USAGE, _ ("Give either --copy or --file."));

  name = mr_cli_get_argument (cli, 0);
  return mr_cli_begin_edit (cli, error)
         && (file != NULL
                 ? read_module (cli, name, file, error)
                 : mr_workspace_copy_module (cli->edit, copy != NULL ? copy : name, name, error))
         && mr_cli_save (cli, error);
}

const MrCommand mr_command_module = {
  .name = "module",
  .synopsis = "NAME [--copy MODULE | --file FILE]",
  .summary = N_ ("Keep a knowledge module in the repository"),
  .details = N_ (
      "With neither option, the built-in module NAME is copied. A module in the repository hides\n"
      "a built-in one of its name. “show module:NAME” prints one, and “list modules” lists all."),
  .examples = "my_sync --copy sync\n"
              "my_sync --file my_sync.xml",
  .min_arguments = 1,
  .max_arguments = 1,
  .run = run,
};
