#include "base/mr-names.h"
#include "mr-commands.h"
#include "mr-config.h"
#include "mr-terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <langinfo.h>
#include <locale.h>
#include <signal.h>
#include <unistd.h>

#define EXIT_USAGE 2

/* In the order of the help, which is that of a first session. */
static const struct
{
  const char *title;
  const MrCommand *const *commands; /* up to a NULL */
} groups[] = {
  { N_ ("Commands to design:"),
    (const MrCommand *const[]){
        &mr_command_init, &mr_command_connect, &mr_command_reverse, &mr_command_map,
        &mr_command_replicate, &mr_command_calendar, &mr_command_infer, &mr_command_set,
        &mr_command_rule, &mr_command_xref, &mr_command_variable, &mr_command_module,
        &mr_command_workflow, &mr_command_step, &mr_command_rename, &mr_command_remove, NULL } },
  { N_ ("Commands to look:"),
    (const MrCommand *const[]){ &mr_command_list, &mr_command_show, &mr_command_check,
                                &mr_command_plan, &mr_command_preview, &mr_command_query,
                                &mr_command_profile, &mr_command_lineage, &mr_command_docs,
                                NULL } },
  { N_ ("Commands to run:"),
    (const MrCommand *const[]){ &mr_command_run, &mr_command_turn, &mr_command_backfill,
                                &mr_command_schedule, &mr_command_agent, &mr_command_status,
                                &mr_command_runs, &mr_command_journals, &mr_command_compact,
                                NULL } },
  { N_ ("Commands to check and tune loads:"),
    (const MrCommand *const[]){ &mr_command_verify, &mr_command_rejects, &mr_command_control,
                                &mr_command_reconcile, &mr_command_quality, &mr_command_advise,
                                &mr_command_usage, NULL } },
  { N_ ("Commands to alert:"),
    (const MrCommand *const[]){ &mr_command_action, &mr_command_condition, &mr_command_alerts,
                                &mr_command_invoke, &mr_command_deliveries, NULL } },
  { N_ ("Commands to review and ship:"),
    (const MrCommand *const[]){
        &mr_command_export, &mr_command_import, &mr_command_sync, &mr_command_diff, &mr_command_git,
        &mr_command_test, &mr_command_release, &mr_command_releases, &mr_command_rollback, NULL } },
};

static void
print_overview (void)
{
  g_autoptr (GString) out = g_string_new (NULL);

  g_string_append_printf (out, "%s millrace [-r REPO] COMMAND ...\n\n%s\n", _ ("Usage:"),
                          _ ("Millrace loads tables and files from other tables and files."));
  for (gsize i = 0; i < G_N_ELEMENTS (groups); i++)
    {
      g_string_append_printf (out, "\n%s\n", _ (groups[i].title));
      for (const MrCommand *const *command = groups[i].commands; *command != NULL; command++)
        g_string_append_printf (out, "  %-10s %s\n", (*command)->name, _ ((*command)->summary));
    }

  g_string_append_printf (out, "\n%s\n", _ ("Options:"));
  mr_cli_describe_common_options (out);
  g_string_append_printf (out, "  %-23s %s\n", "--version", _ ("Show the version"));
  g_string_append_printf (out,
                          "\n%s\n"
                          "  millrace init work.millrace\n"
                          "  millrace connect shop sqlite:shop.db\n"
                          "  millrace connect dw sqlite:dw.db\n"
                          "  millrace reverse shop\n"
                          "  millrace map big --into dw.big"
                          " --sql 'SELECT * FROM shop.orders WHERE total > 100'\n"
                          "  millrace run big\n\n%s\n",
                          _ ("Examples:"), _ ("“millrace COMMAND --help” tells more of each."));
  mr_terminal_print (out->str);
}

static const char *
get_command_name (gconstpointer command)
{
  return ((const MrCommand *) command)->name;
}

static const MrCommand *
find_command (const char *name, GError **error)
{
  g_autoptr (GPtrArray) all = g_ptr_array_new ();
  g_autofree char *suggestion = NULL;

  for (gsize i = 0; i < G_N_ELEMENTS (groups); i++)
    for (const MrCommand *const *command = groups[i].commands; *command != NULL; command++)
      {
        if (g_str_equal ((*command)->name, name))
          return *command;
        g_ptr_array_add (all, (gpointer) *command);
      }
  suggestion = mr_name_suggest (all, get_command_name, name);
  return mr_fail_null (error, MR_ERROR_USAGE, _ ("Unknown command “%s”.%s"), name, suggestion);
}

static gboolean
dispatch (MrCli *cli, GError **error)
{
  gboolean version = FALSE;

  for (guint i = 0; cli->words[i] != NULL; i++)
    if (!g_utf8_validate (cli->words[i], -1, NULL))
      return mr_fail (error, MR_ERROR_USAGE, _ ("Argument %u is not UTF-8 text."), i + 1);

  if (!mr_cli_parse_leading (cli, &version, error))
    return FALSE;
  if (version)
    {
      mr_terminal_print ("millrace " MR_VERSION "\n");
      return TRUE;
    }

  if (g_strcmp0 (*cli->words, "help") == 0)
    {
      cli->helped = TRUE;
      cli->words++;
    }
  if (*cli->words == NULL && !cli->helped)
    return mr_fail (error, MR_ERROR_USAGE, _ ("Name a command."));
  if (*cli->words == NULL)
    {
      print_overview ();
      return TRUE;
    }

  cli->command = find_command (*cli->words++, error);
  return cli->command != NULL && (cli->command->run (cli, error) || cli->helped);
}

static int
report (const MrCommand *command, gboolean done, const GError *error)
{
  int failure = mr_terminal_get_failure ();

  mr_terminal_hide_progress ();
  if (error != NULL)
    mr_terminal_say ("millrace: %s", error->message);
  /* A reader such as `head` that has seen enough needs no explanation. */
  if (failure != 0 && failure != EPIPE)
    mr_terminal_say (_ ("millrace: Cannot write the results: %s."), g_strerror (failure));

  if (!g_error_matches (error, MR_ERROR, MR_ERROR_USAGE))
    return done && error == NULL && failure == 0 ? EXIT_SUCCESS : EXIT_FAILURE;

  if (command != NULL)
    mr_terminal_say (_ ("Usage: millrace %s %s\nSee “millrace %s --help”."), command->name,
                     command->synopsis, command->name);
  else
    mr_terminal_say (_ ("See “millrace --help”."));
  return EXIT_USAGE;
}

static void
prepare_process (void)
{
  const char *catalogs = g_getenv ("MILLRACE_LOCALEDIR");

  /* Schedulers start programs in the C locale, and names are UTF-8 there too. */
  setlocale (LC_ALL, "");
  if (!g_str_equal (nl_langinfo (CODESET), "UTF-8"))
    setlocale (LC_CTYPE, "C.UTF-8");
  bindtextdomain (GETTEXT_PACKAGE, catalogs != NULL ? catalogs : MR_LOCALEDIR);
  bind_textdomain_codeset (GETTEXT_PACKAGE, "UTF-8");
  textdomain (GETTEXT_PACKAGE);

  /* Both then fail the write that caused them, which is reported and rolled back. */
  signal (SIGXFSZ, SIG_IGN);
  signal (SIGPIPE, SIG_IGN);

  /* With a standard stream closed, a target file would get its number, and the messages. */
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
    if (fcntl (stream, F_GETFD) < 0 && open ("/dev/null", O_RDONLY) != stream)
      exit (EXIT_FAILURE);
}

int
main (int argc, char **argv)
{
  g_autoptr (GPtrArray) arguments = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  g_autoptr (GPtrArray) settings = g_ptr_array_new ();
  g_autoptr (GHashTable) variables = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GError) error = NULL;
  MrCli cli = {
    .words = argv + MIN (argc, 1),
    .arguments = arguments,
    .settings = settings,
    .variables = variables,
  };
  gboolean done;

  prepare_process ();
  done = dispatch (&cli, &error);

  g_clear_pointer (&cli.edit, mr_edit_free);
  g_clear_pointer (&cli.project, mr_project_unref);
  g_clear_pointer (&cli.workspace, mr_workspace_free);
  return report (cli.command, done, error);
}
