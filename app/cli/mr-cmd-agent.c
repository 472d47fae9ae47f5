#include "mr-commands.h"

#include "mr-terminal.h"
#include "run/agent/mr-event-log.h"
#include "run/agent/mr-worker.h"

static void
show_event (const MrEvent *event, gpointer data)
{
  const MrCli *cli = data;
  g_autoptr (GDateTime) time = NULL;
  g_autofree char *text = NULL;

  if (!mr_event_is_notable (event))
    return;
  if (cli->format == MR_FORMAT_JSON)
    {
      text = mr_event_to_json (event);
      mr_terminal_print (text);
      return;
    }
  time = g_date_time_new_from_unix_local (event->time / G_USEC_PER_SEC);
  text = g_date_time_format (time, "%F %T");
  mr_terminal_say ("%s %s", text, event->message);
}

static gboolean
run (MrCli *cli, GError **error)
{
  /* The running program, even once an upgrade has replaced its file. */
  static const char *const worker[] = { "/proc/self/exe", "millrace", "agent", "--worker", NULL };
  gboolean is_worker = FALSE;
  const MrOption options[] = {
    MR_OPTION_CONTEXT (cli),
    { "worker", NULL, N_ ("Serve an agent, which starts this by itself"), &is_worker },
    { NULL },
  };
  g_autoptr (MrAgent) agent = NULL;
  GCancellable *cancellable;

  if (!mr_cli_parse (cli, options, error))
    return FALSE;
  cancellable = mr_cli_get_cancellable ();
  if (is_worker)
    return mr_worker_main (cancellable, error);
  agent = mr_agent_new (&(MrAgentOptions){ cli->repository, cli->context, worker }, error);
  if (agent == NULL)
    return FALSE;
  mr_agent_listen (agent, show_event, cli);
  mr_agent_run (agent, cancellable);
  return TRUE;
}

const MrCommand mr_command_agent = {
  .name = "agent",
  .synopsis = "",
  .summary = N_ ("Run the schedules, and keep micro-batch and real-time loads going"),
  .details = N_ (
      "It goes on until SIGTERM or Ctrl-C, and takes up changes to the design by itself. A second\n"
      "agent with the same design stands by, and takes over if this one fails. With --format json,\n"
      "its log goes to standard output, an object to a line."),
  .examples = "--context production\n"
              "-r /etc/millrace/design --format json",
  .run = run,
};
