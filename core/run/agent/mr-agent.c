#include "base/mr-duration.h"
#include "base/mr-names.h"
#include "run/agent/mr-agent-private.h"
#include "run/mr-history.h"
#include "run/mr-state-folder.h"

#include <errno.h>
#include <sys/resource.h>

#define TICK_MS 250
#define TICKS_PER_SECOND (1000 / TICK_MS)
#define PRUNE_EVERY G_TIME_SPAN_HOUR
/* A hundred first cycles at once would only wait for each other's locks. One that takes long stops
 * counting, so that it holds up no other. */
#define STARTS_AT_ONCE 16
#define LONGEST_START (2 * G_TIME_SPAN_SECOND)
/* For a store that does not answer, as the agent stops. Its leases then end with its connection. */
#define RESIGN_PATIENCE (3 * G_TIME_SPAN_SECOND)

typedef struct
{
  MrEventFunc func;
  gpointer data;
} Listener;

static void
tell_listeners (MrAgent *self, const MrEvent *event)
{
  for (guint i = 0; i < self->listeners->len; i++)
    {
      Listener listener = g_array_index (self->listeners, Listener, i);

      listener.func (event, listener.data);
    }
}

void
mr_agent_tell (MrAgent *self, const MrEvent *event)
{
  g_autoptr (GError) failure = NULL;

  if (mr_event_is_notable (event) && !mr_event_log_write (self->log, event, &failure))
    tell_listeners (
        self, &(MrEvent){ MR_EVENT_AGENT, MR_LEVEL_ERROR, event->time, NULL, failure->message });
  tell_listeners (self, event);
}

void
mr_agent_emit (MrAgent *self, MrEventKind kind, MrLevel level, const char *job, const char *format,
               ...)
{
  g_autofree char *message = NULL;
  va_list arguments;

  va_start (arguments, format);
  message = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  mr_agent_tell (self, &(MrEvent){ kind, level, g_get_real_time (), job, message });
}

void
mr_agent_listen (MrAgent *self, MrEventFunc func, gpointer data)
{
  g_array_append_vals (self->listeners, &(Listener){ func, data }, 1);
}

void
mr_agent_unlisten (MrAgent *self, gpointer data)
{
  for (guint i = self->listeners->len; i-- > 0;)
    if (g_array_index (self->listeners, Listener, i).data == data)
      g_array_remove_index (self->listeners, i);
}

MrKeeper *
mr_agent_get_keeper (MrAgent *self, const char *connection, GError **error)
{
  g_autoptr (MrLeasePlace) place =
      mr_lease_place_new (self->project, connection, self->context, self->state, error);
  MrKeeper *keeper = place != NULL ? g_hash_table_lookup (self->keepers, place->key) : NULL;

  if (place != NULL && keeper == NULL)
    {
      char *key = g_strdup (place->key);

      keeper = mr_keeper_new (g_steal_pointer (&place));
      g_hash_table_insert (self->keepers, key, keeper);
    }
  return keeper;
}

const char *
mr_agent_get_setting (const MrAgent *self, const char *property)
{
  const MrObject *own = mr_project_find (self->project, MR_OBJECT_CONTEXT,
                                         self->context ? self->context : MR_DEFAULT_CONTEXT, NULL);

  if (own == NULL || !mr_properties_is_set (own->properties, property))
    own = mr_project_get (self->project, MR_OBJECT_CONTEXT, MR_DEFAULT_CONTEXT);
  return own != NULL
             ? mr_object_get (own, property)
             : mr_property_spec_find (mr_object_kind_get_specs (MR_OBJECT_CONTEXT), property, NULL)
                   ->fallback;
}

gboolean
mr_agent_has_room (const MrAgent *self, const MrJob *job)
{
  gint64 limit = job->duty->timed
                     ? g_ascii_strtoll (mr_agent_get_setting (self, "concurrency"), NULL, 10)
                     : STARTS_AT_ONCE;
  gint64 lately = g_get_monotonic_time () - LONGEST_START;
  gint64 n_taken = 0;

  for (guint i = 0; i < self->jobs->len; i++)
    {
      const MrJob *other = self->jobs->pdata[i];

      n_taken += other->hand != NULL && other->duty->timed == job->duty->timed
                 && (job->duty->timed || (!other->has_cycled && other->launched > lately));
    }
  return limit == 0 || n_taken < limit;
}

static const char *
get_job_name (gconstpointer job)
{
  return ((const MrJob *) job)->status->name;
}

static MrJob *
get_job (const GPtrArray *jobs, const char *name)
{
  for (guint i = 0; i < jobs->len; i++)
    if (g_str_equal (get_job_name (jobs->pdata[i]), name))
      return jobs->pdata[i];
  return NULL;
}

static const MrDuty *
get_latest_duty (const MrJob *job)
{
  return job->successor != NULL ? job->successor : job->duty;
}

/* Jobs that are dismissed stay, at the end, until their workers have let go of them. */
static void
take_design (MrAgent *self)
{
  g_autoptr (GPtrArray) before = self->jobs;
  g_autoptr (GPtrArray) duties = NULL;

  g_clear_pointer (&self->project, mr_project_unref);
  self->project =
      mr_project_ref (mr_workspace_get_project (mr_design_get_workspace (self->design)));
  mr_crew_set_design (self->crew, mr_design_pack (self->project));
  duties = mr_list_duties (self->project, self->context);
  g_ptr_array_set_free_func (duties, NULL);
  g_ptr_array_set_free_func (before, NULL);
  self->jobs = g_ptr_array_new_with_free_func (mr_job_free);
  for (guint i = 0; i < duties->len; i++)
    {
      MrDuty *duty = duties->pdata[i];
      MrJob *job = get_job (before, duty->name);

      if (job == NULL)
        job = mr_job_new (self, duty);
      else if (g_ptr_array_remove (before, job))
        mr_job_reassign (job, duty);
      g_ptr_array_set_size (job->feeders, 0);
      for (guint earlier = 0; earlier < i; earlier++)
        if (mr_duty_feeds (get_latest_duty (self->jobs->pdata[earlier]), duty))
          g_ptr_array_add (job->feeders, self->jobs->pdata[earlier]);
      g_ptr_array_add (self->jobs, job);
    }
  for (guint i = 0; i < before->len; i++)
    {
      MrJob *job = before->pdata[i];

      job->dismissed = TRUE;
      g_ptr_array_set_size (job->feeders, 0);
      g_ptr_array_add (self->jobs, job);
    }
  self->pruned = 0;
}

static void
look_at_design (MrAgent *self)
{
  g_autoptr (GError) failure = NULL;

  if (mr_design_refresh (self->design, &failure))
    {
      g_clear_pointer (&self->design_error, g_free);
      take_design (self);
      mr_agent_emit (self, MR_EVENT_DESIGN, MR_LEVEL_INFO, NULL, _ ("The design has changed."));
    }
  else if (failure != NULL && g_strcmp0 (failure->message, self->design_error) != 0)
    {
      mr_set_string (&self->design_error, failure->message);
      mr_agent_emit (self, MR_EVENT_DESIGN, MR_LEVEL_ERROR, NULL,
                     _ ("The design cannot be read, so the last one stays in force. %s"),
                     failure->message);
    }
}

typedef struct
{
  char *history, *logs;
  gint64 moment;
} Pruning;

/* Whatever keeps the history from being pruned, the runs that write it tell of. */
static gpointer
prune (gpointer data)
{
  g_autofree Pruning *pruning = data;
  g_autofree char *path = pruning->history;
  g_autofree char *logs = pruning->logs;
  g_autoptr (MrHistory) history = mr_history_open (path, NULL);

  mr_event_log_prune (logs, pruning->moment);
  if (history != NULL)
    mr_history_prune (history, pruning->moment, NULL);
  return NULL;
}

static void
start_pruning (MrAgent *self)
{
  gint64 retention;
  Pruning *pruning;

  self->pruned = g_get_monotonic_time ();
  if (!mr_duration_parse (mr_agent_get_setting (self, "retention"), &retention, NULL))
    return;
  pruning = g_new (Pruning, 1);
  *pruning = (Pruning){ g_strdup (self->history), g_build_filename (self->state, "log", NULL),
                        g_get_real_time () - retention };
  g_thread_unref (g_thread_new ("pruning", prune, pruning));
}

static gboolean
is_needless (gpointer key, gpointer keeper, gpointer data)
{
  return !mr_keeper_is_needed (keeper);
}

/* Real-time jobs are the first to be given room. */
static void
tend_jobs (MrAgent *self)
{
  for (int realtime = TRUE; realtime >= FALSE; realtime--)
    for (guint i = 0; i < self->jobs->len; i++)
      if (((MrJob *) self->jobs->pdata[i])->duty->realtime == realtime)
        mr_job_tend (self->jobs->pdata[i]);
  for (guint i = self->jobs->len; i-- > 0;)
    {
      const MrJob *job = self->jobs->pdata[i];

      if (job->dismissed && job->hand == NULL)
        g_ptr_array_remove_index (self->jobs, i);
    }
}

static gboolean
tick (gpointer data)
{
  MrAgent *self = data;

  if (++self->n_ticks % TICKS_PER_SECOND == 0)
    {
      mr_crew_watch (self->crew);
      g_hash_table_foreach_remove (self->keepers, is_needless, NULL);
      if (!self->stopping)
        look_at_design (self);
      if (self->pruned == 0 || g_get_monotonic_time () - self->pruned > PRUNE_EVERY)
        start_pruning (self);
    }
  tend_jobs (self);
  return G_SOURCE_CONTINUE;
}

static void
on_heard (const char *job, const char *name, GVariant *body, gpointer data)
{
  mr_job_hear (get_job (((MrAgent *) data)->jobs, job), name, body);
}

static void
on_lost (const char *job, const char *why, gpointer data)
{
  mr_job_lose (get_job (((MrAgent *) data)->jobs, job), why);
}

MrAgent *
mr_agent_new (const MrAgentOptions *options, GError **error)
{
  MrDesign *design = mr_design_open (options->repository, error);
  const MrWorkspace *workspace = design != NULL ? mr_design_get_workspace (design) : NULL;
  g_autoptr (MrAgent) self = NULL;
  g_autoptr (GTimeZone) zone = NULL;
  g_autofree char *logs = NULL;

  if (design == NULL)
    return NULL;
  self = g_new0 (MrAgent, 1);
  self->design = design;
  self->context = g_strdup (options->context);
  self->state = mr_state_folder_dup (mr_workspace_get_path (workspace));
  self->history = mr_workspace_get_history_path (workspace) != NULL
                      ? g_strdup (mr_workspace_get_history_path (workspace))
                      : g_build_filename (self->state, "history", NULL);
  logs = g_build_filename (self->state, "log", NULL);
  self->log = mr_event_log_new (logs);
  self->listeners = g_array_new (FALSE, FALSE, sizeof (Listener));
  self->jobs = g_ptr_array_new_with_free_func (mr_job_free);
  self->keepers =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) mr_keeper_release);
  self->crew = mr_crew_new (options->worker, (MrCrewCallbacks){ on_heard, on_lost, self });
  zone = mr_context_dup_zone (mr_workspace_get_project (workspace), options->context, error);
  if (zone == NULL)
    return NULL;
  /* On a full disk the loads must still start, and the socket's error says what is amiss. */
  if (g_mkdir_with_parents (self->state, 0777) != 0 && errno != ENOSPC && errno != EDQUOT)
    return mr_fail_null (error, MR_ERROR_IO,
                         _ ("Cannot make the agent’s folder “%s”: %s. Name another in the "
                            "environment variable MILLRACE_STATE."),
                         self->state, g_strerror (errno));
  take_design (self);
  return g_steal_pointer (&self);
}

void
mr_agent_free (MrAgent *self)
{
  g_clear_pointer (&self->desk, mr_desk_close);
  mr_crew_free (self->crew);
  g_ptr_array_unref (self->jobs);
  g_hash_table_unref (self->keepers);
  g_array_unref (self->listeners);
  mr_event_log_free (self->log);
  g_clear_pointer (&self->project, mr_project_unref);
  mr_design_free (self->design);
  g_free (self->design_error);
  g_free (self->context);
  g_free (self->state);
  g_free (self->history);
  g_free (self);
}

/* Workers inherit it, and each of their jobs has some files open. */
static void
raise_file_limit (void)
{
  struct rlimit limit;

  if (getrlimit (RLIMIT_NOFILE, &limit) != 0)
    return;
  limit.rlim_cur = MAX (limit.rlim_cur, MIN (limit.rlim_max, 65536));
  setrlimit (RLIMIT_NOFILE, &limit);
}

static void
resign (MrAgent *self)
{
  gint64 deadline = g_get_monotonic_time () + RESIGN_PATIENCE;

  g_ptr_array_set_size (self->jobs, 0);
  g_hash_table_remove_all (self->keepers);
  while (mr_keepers_are_busy () && g_get_monotonic_time () < deadline)
    g_usleep (5 * G_TIME_SPAN_MILLISECOND);
}

void
mr_agent_run (MrAgent *self, GCancellable *cancellable)
{
  guint timer = g_timeout_add (TICK_MS, tick, self);
  g_autoptr (GError) failure = NULL;

  raise_file_limit ();
  mr_agent_emit (self, MR_EVENT_AGENT, MR_LEVEL_INFO, NULL,
                 ngettext ("The agent has started, with %u job.",
                           "The agent has started, with %u jobs.", self->jobs->len),
                 self->jobs->len);
  if ((self->desk = mr_desk_open (self, &failure)) == NULL)
    mr_agent_emit (self, MR_EVENT_AGENT, MR_LEVEL_ERROR, NULL, "%s", failure->message);
  tend_jobs (self);
  while (!g_cancellable_is_cancelled (cancellable))
    g_main_context_iteration (NULL, TRUE);

  self->stopping = TRUE;
  tend_jobs (self);
  while (!mr_crew_is_empty (self->crew))
    g_main_context_iteration (NULL, TRUE);
  g_source_remove (timer);
  g_clear_pointer (&self->desk, mr_desk_close);
  resign (self);
  mr_agent_emit (self, MR_EVENT_AGENT, MR_LEVEL_INFO, NULL, _ ("The agent has stopped."));
}

const MrProject *
mr_agent_get_project (const MrAgent *self)
{
  return self->project;
}

const char *
mr_agent_get_context (const MrAgent *self)
{
  return self->context;
}

const char *
mr_agent_get_state_folder (const MrAgent *self)
{
  return self->state;
}

const char *
mr_agent_get_history_path (const MrAgent *self)
{
  return self->history;
}

/* An agent that cannot reach its leases is not standing by: that is when alerts matter most. */
gboolean
mr_agent_is_leading (const MrAgent *self)
{
  gboolean stands_by = FALSE;

  for (guint i = 0; i < self->jobs->len; i++)
    {
      const MrJob *job = self->jobs->pdata[i];

      if (job->epoch != 0)
        return TRUE;
      stands_by |= job->status->state != MR_JOB_FAILING;
    }
  return !stands_by;
}

GPtrArray *
mr_agent_list_jobs (MrAgent *self)
{
  GPtrArray *all = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_job_status_free);

  for (guint i = 0; i < self->jobs->len; i++)
    g_ptr_array_add (all, mr_job_dup_status (self->jobs->pdata[i]));
  return all;
}

gboolean
mr_agent_control (MrAgent *self, const char *name, MrControl control, GError **error)
{
  int index = mr_name_find (self->jobs, get_job_name, name);
  g_autofree char *near = NULL;

  if (index >= 0)
    return mr_job_control (self->jobs->pdata[index], control, error);
  for (guint i = 0; i < self->jobs->len; i++)
    {
      MrJob *job = self->jobs->pdata[i];

      if (g_strv_contains ((const char *const *) job->status->mappings, name))
        return mr_job_control (job, control, error);
    }
  near = mr_name_suggest (self->jobs, get_job_name, name);
  return mr_fail (error, MR_ERROR_NOT_FOUND,
                  _ ("The agent has no job “%s”.%s A job has a schedule, or the strategy micro or "
                     "realtime."),
                  name, near);
}
