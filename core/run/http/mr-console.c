#include "run/http/mr-console.h"

#include "base/mr-names.h"
#include "run/http/mr-operator.h"
#include "run/mr-state-folder.h"

#define TIMELINE_RUNS 1000
#define JOB_RUNS 30
/* So many of a load group's mappings are asked for their runs. */
#define JOB_MAPPINGS 10

struct _MrConsole
{
  MrOperator *agent;
  char *url;
};

MrConsole *
mr_console_new_local (const char *workspace, const char *history)
{
  g_autofree char *state = mr_state_folder_dup (workspace);
  MrConsole *self = g_atomic_rc_box_new0 (MrConsole);

  self->agent = mr_operator_new_local (state, history);
  return self;
}

MrConsole *
mr_console_new_remote (const char *url, const char *token, const char *certificate, GError **error)
{
  g_autofree char *address = g_strstrip (g_strdup (url));
  g_autoptr (GUri) uri = g_uri_parse (address, G_URI_FLAGS_NONE, NULL);
  MrConsole console = { NULL };

  if (uri == NULL || g_uri_get_host (uri) == NULL || g_uri_get_userinfo (uri) != NULL
      || !g_str_has_prefix (g_uri_get_scheme (uri), "http"))
    return mr_fail_null (
        error, MR_ERROR_INVALID,
        _ ("Give the agent’s URL as https://HOST:PORT, or as http://127.0.0.1:PORT."));
  console.agent = mr_operator_new_remote (address, token, certificate, error);
  if (console.agent == NULL)
    return NULL;
  console.url = g_steal_pointer (&address);
  return g_atomic_rc_box_dup (sizeof console, &console);
}

MrConsole *
mr_console_ref (MrConsole *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear (gpointer data)
{
  mr_operator_free (((MrConsole *) data)->agent);
  g_free (((MrConsole *) data)->url);
}

void
mr_console_unref (MrConsole *self)
{
  g_atomic_rc_box_release_full (self, clear);
}

const char *
mr_console_get_url (const MrConsole *self)
{
  return self->url;
}

gboolean
mr_console_control (const MrConsole *self, const char *job, MrControl control, GError **error)
{
  return mr_operator_control (self->agent, job, control, error);
}

gboolean
mr_job_status_has_run (const MrJobStatus *self, const MrReport *run)
{
  return *self->mappings == NULL
             ? g_str_equal (self->name, run->mapping)
             : g_strv_contains ((const char *const *) self->mappings, run->mapping);
}

void
mr_overview_free (MrOverview *self)
{
  g_ptr_array_unref (self->jobs);
  g_ptr_array_unref (self->runs);
  g_ptr_array_unref (self->job_runs);
  g_clear_pointer (&self->report, mr_report_free);
  g_clear_error (&self->fault);
  g_free (self);
}

static const MrJobStatus *
choose_job (const GPtrArray *jobs, const char *name)
{
  const MrJobStatus *best = NULL;

  for (guint i = 0; i < jobs->len; i++)
    {
      const MrJobStatus *job = jobs->pdata[i];

      if (g_strcmp0 (job->name, name) == 0)
        return job;
      if (best == NULL || (job->state == MR_JOB_FAILING && best->state != MR_JOB_FAILING))
        best = job;
    }
  return best;
}

static gint64
choose_run (const MrOverview *view)
{
  for (guint i = 0; *view->job->error != '\0' && i < view->job_runs->len; i++)
    if (((MrReport *) view->job_runs->pdata[i])->status == MR_STATUS_FAILED)
      return ((MrReport *) view->job_runs->pdata[i])->id;
  return view->job_runs->len > 0 ? ((MrReport *) view->job_runs->pdata[0])->id : 0;
}

static void
add_runs (const MrConsole *self, MrOverview *view, GPtrArray *list, const char *name, guint limit)
{
  GPtrArray *runs =
      view->fault == NULL ? mr_operator_list_runs (self->agent, name, limit, &view->fault) : NULL;

  if (runs != NULL)
    g_ptr_array_extend_and_steal (list, runs);
}

static int
compare_runs (gconstpointer a, gconstpointer b)
{
  gint64 first = (*(MrReport *const *) a)->id, second = (*(MrReport *const *) b)->id;

  return (first < second) - (first > second);
}

/* Returns: the run of a mapping that failed within @workflow as @step did, or 0. */
static gint64
find_inner_run (const MrOverview *view, const MrReport *workflow, const MrStepReport *step)
{
  for (guint i = 0; i < view->runs->len; i++)
    {
      const MrReport *run = view->runs->pdata[i];

      if (!run->is_workflow && run->error != NULL && run->started >= workflow->started
          && run->started - workflow->started <= workflow->duration
          && strstr (step->error, run->error) != NULL)
        return run->id;
    }
  return 0;
}

/* The statement at which a mapping's step failed is in that mapping's own run. */
static void
fill_in_statement (const MrConsole *self, const MrOverview *view, MrStepReport *step)
{
  gint64 id = find_inner_run (view, view->report, step);
  g_autoptr (MrReport) inner = id != 0 ? mr_operator_get_run (self->agent, id, NULL) : NULL;

  for (guint i = 0; inner != NULL && i < inner->steps->len; i++)
    if (((MrStepReport *) inner->steps->pdata[i])->error != NULL)
      mr_set_string (&step->sql, ((MrStepReport *) inner->steps->pdata[i])->sql);
}

/* A busy job may have crowded a nightly one out of the timeline, so its runs are asked for apart.
 */
static void
focus (const MrConsole *self, MrOverview *view, gint64 run)
{
  GStrv mappings = view->job->mappings;

  if (*mappings == NULL)
    add_runs (self, view, view->job_runs, view->job->name, JOB_RUNS);
  for (guint i = 0; mappings[i] != NULL && i < JOB_MAPPINGS; i++)
    add_runs (self, view, view->job_runs, mappings[i], JOB_RUNS);
  g_ptr_array_sort (view->job_runs, compare_runs);
  g_ptr_array_set_size (view->job_runs, (int) MIN (view->job_runs->len, JOB_RUNS));
  if (run == 0)
    run = choose_run (view);
  if (run != 0 && view->fault == NULL)
    view->report = mr_operator_get_run (self->agent, run, &view->fault);
  for (guint i = 0; view->report != NULL && i < view->report->steps->len; i++)
    {
      MrStepReport *step = view->report->steps->pdata[i];

      if (step->outcome == MR_OUTCOME_FAILED && step->error != NULL && *step->sql == '\0')
        fill_in_statement (self, view, step);
    }
}

MrOverview *
mr_console_look (const MrConsole *self, const char *job, gint64 run, GError **error)
{
  GPtrArray *jobs = mr_operator_list_jobs (self->agent, error);
  MrOverview *view;

  if (jobs == NULL)
    return NULL;
  view = g_new0 (MrOverview, 1);
  view->jobs = jobs;
  view->job = choose_job (jobs, job);
  view->runs = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_report_free);
  view->job_runs = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_report_free);
  add_runs (self, view, view->runs, NULL, TIMELINE_RUNS);
  view->to = g_get_real_time ();
  view->from = view->runs->len > 0 ? ((MrReport *) view->runs->pdata[view->runs->len - 1])->started
                                   : view->to;
  view->from = CLAMP (view->from, view->to - G_TIME_SPAN_DAY, view->to - G_TIME_SPAN_MINUTE);
  if (view->job != NULL)
    focus (self, view, run);
  return view;
}
