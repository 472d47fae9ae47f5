#include "mr-commands.h"

#include "mr-terminal.h"
#include "run/agent/mr-event-log.h"
#include "run/agent/mr-worker.h"
#include "run/alerts/mr-sentry.h"
#include "run/http/mr-api.h"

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
  MrApiOptions listening = { NULL };
  const MrOption options[] = {
    MR_OPTION_CONTEXT (cli),
    { "listen", "[ADDRESS:]PORT", N_ ("Serve the HTTP API, with the token in $MILLRACE_API_TOKEN"),
      .value = &listening.address },
    { "certificate", "FILE", N_ ("Serve it over TLS, with this PEM certificate"),
      .value = &listening.certificate },
    { "key", "FILE", N_ ("The key of that certificate"), .value = &listening.key },
    { "worker", NULL, N_ ("Serve an agent, which starts this by itself"), &is_worker },
    { NULL },
  };
  g_autoptr (MrAgent) agent = NULL;
  g_autoptr (MrApi) api = NULL;
  g_autoptr (MrSentry) sentry = NULL;
  GCancellable *cancellable;

  if (!mr_cli_parse (cli, options, error))
    return FALSE;
  if ((listening.certificate != NULL && listening.address == NULL)
      || (listening.key != NULL && listening.certificate == NULL))
    return mr_fail (error, MR_ERROR_USAGE, _ ("--key needs --certificate, which needs --listen."));
  cancellable = mr_cli_get_cancellable ();
  if (is_worker)
    return mr_worker_main (cancellable, error);
  agent = mr_agent_new (&(MrAgentOptions){ cli->repository, cli->context, worker }, error);
  if (agent == NULL)
    return FALSE;
  mr_agent_listen (agent, show_event, cli);
  if (listening.address != NULL && (api = mr_api_start (agent, &listening, error)) == NULL)
    return FALSE;
  sentry = mr_sentry_start (agent);
  mr_agent_run (agent, cancellable);
  return TRUE;
}

const MrCommand mr_command_agent = {
  .name = "agent",
  .synopsis = "[--listen [ADDRESS:]PORT]",
  .summary = N_ ("Run the schedules, and keep micro-batch and real-time loads going"),
  .details = N_ (
      "It goes on until SIGTERM or Ctrl-C, and takes up changes to the design by itself. A second\n"
      "agent with the same design stands by, and takes over if this one fails. With --format "
      "json,\n"
      "its log goes to standard output, an object to a line."),
  .examples = "--context production\n"
              "-r /etc/millrace/design --format json",
  .run = run,
};
