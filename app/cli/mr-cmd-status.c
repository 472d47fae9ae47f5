#include "mr-commands.h"

#include "run/http/mr-operator.h"
#include "run/mr-state-folder.h"

#define COLUMNS "job state strategy schedule lag rows_a_minute rejected next"
/* Scripts get all that there is. */
#define MORE_COLUMNS                                                                               \
  " since succeeded duration cycles failures restarts read inserted updated deleted run worker"

static void
add_moment (MrListing *listing, gint64 moment)
{
  if (moment != 0)
    mr_listing_add_time (listing, moment);
  else
    mr_listing_add_text (listing, NULL);
}

static void
add_job (MrListing *listing, const MrJobStatus *job, gboolean more)
{
  const gint64 numbers[] = {
    job->cycles,         job->failures,       job->restarts, job->counts.read, job->counts.inserted,
    job->counts.updated, job->counts.deleted, job->run,      job->worker
  };
  const char *message = *job->error != '\0' ? job->error : job->note;

  mr_listing_add_text (listing, job->name);
  mr_listing_add_text (listing, mr_job_state_get_name (job->state));
  mr_listing_add_text (listing, job->strategy);
  mr_listing_add_text (listing, *job->schedule != '\0' ? job->schedule : NULL);
  if (job->lag >= 0)
    mr_listing_add_duration (listing, job->lag);
  else
    mr_listing_add_text (listing, NULL);
  mr_listing_add_integer (listing, job->rate);
  if (job->rejected >= 0)
    mr_listing_add_integer (listing, job->rejected);
  else
    mr_listing_add_text (listing, NULL);
  add_moment (listing, job->next);
  if (more)
    {
      add_moment (listing, job->since);
      add_moment (listing, job->succeeded);
      mr_listing_add_duration (listing, job->duration);
      for (gsize i = 0; i < G_N_ELEMENTS (numbers); i++)
        mr_listing_add_integer (listing, numbers[i]);
    }
  mr_listing_add_text (listing, *message != '\0' ? message : NULL);
}

static gboolean
show (MrCli *cli, const MrOperator *agent, GError **error)
{
  gboolean more = cli->format != MR_FORMAT_TABLE, well = TRUE;
  g_autoptr (GPtrArray) jobs = mr_operator_list_jobs (agent, error);
  g_autoptr (MrListing) listing =
      mr_listing_new (cli->format, more ? COLUMNS MORE_COLUMNS " message" : COLUMNS " message");

  if (jobs == NULL)
    return FALSE;
  for (guint i = 0; i < jobs->len; i++)
    {
      add_job (listing, jobs->pdata[i], more);
      well &= ((MrJobStatus *) jobs->pdata[i])->state != MR_JOB_FAILING;
    }
  mr_listing_print (listing);
  return well;
}

/* The design is not read if it can be helped: the agent goes on while that is wrong. */
static MrOperator *
find_local (MrCli *cli, GError **error)
{
  g_autofree char *path =
      cli->repository != NULL ? g_canonicalize_filename (cli->repository, NULL) : NULL;
  g_autofree char *state = NULL;

  if (path == NULL && !mr_cli_open (cli, NULL, error))
    return NULL;
  state = mr_state_folder_dup (path != NULL ? path : mr_workspace_get_path (cli->workspace));
  return mr_operator_new_local (state, NULL);
}

static gboolean
run (MrCli *cli, GError **error)
{
  const char *jobs[MR_CONTROL_RESTART + 1] = { NULL };
  const char *url = NULL, *certificate = NULL;
  const MrOption options[] = {
    { "stop", "JOB", N_ ("Stop a job, until it is started again"),
      .value = &jobs[MR_CONTROL_STOP] },
    { "start", "JOB", N_ ("Start a stopped job, or run a scheduled one now"),
      .value = &jobs[MR_CONTROL_START] },
    { "restart", "JOB", N_ ("Stop a job and start it afresh"), .value = &jobs[MR_CONTROL_RESTART] },
    { "agent", "URL", N_ ("Ask this agent, with the token in $MILLRACE_API_TOKEN"), .value = &url },
    { "certificate", "FILE", N_ ("Trust this PEM certificate for it"), .value = &certificate },
    { NULL },
  };
  g_autoptr (MrOperator) agent = NULL;
  gboolean controlled = FALSE;

  if (!mr_cli_parse (cli, options, error))
    return FALSE;
  agent = url != NULL ? mr_operator_new_remote (url, NULL, certificate, error)
                      : find_local (cli, error);
  if (agent == NULL)
    return FALSE;
  for (MrControl control = 0; control <= MR_CONTROL_RESTART; control++)
    {
      if (jobs[control] != NULL && !mr_operator_control (agent, jobs[control], control, error))
        return FALSE;
      controlled |= jobs[control] != NULL;
    }
  return controlled || show (cli, agent, error);
}

const MrCommand mr_command_status = {
  .name = "status",
  .synopsis = "[--stop|--start|--restart JOB]",
  .summary = N_ ("Show how the agent’s jobs fare, or stop and start them"),
  .details = N_ ("It asks the agents of this design on this machine. The exit status is 1 if there "
                 "is none,\nor if a job is failing."),
  .examples = "--format json\n"
              "--restart sales",
  .run = run,
};
