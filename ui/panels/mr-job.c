#include "panels/mr-job.h"

#include "base/mr-duration.h"
#include "base/mr-names.h"
#include "common/mr-format.h"
#include "common/mr-worker.h"
#include "panels/mr-job-news.h"
#include "panels/mr-question.h"
#include "plan/mr-plan.h"
#include "run/inspect/mr-rehearse.h"
#include "run/mr-footprint.h"

#define TICK_MS 100

/* One call of the core. */
typedef struct
{
  MrJob *job;
  MrJobKind kind;
  char *name;
  MrProject *project;
  MrRunOptions options;
  guint ticker;
  guint32 seed;
  GArray *rehearsals; /* (nullable) */
} Task;

struct _MrJob
{
  GObject parent_instance;

  MrDocument *document; /* weak */
  GtkRoot *window;      /* weak */
  char *name;
  MrJobKind kind;
  MrRunOptions options;
  GHashTable *members;       /* the names of the mappings and groups that it works on */
  MrProject *design;         /* while it runs: what it runs on */
  GCancellable *cancellable; /* while it runs */
  gboolean restarting;
  MrJobNews *news; /* (nullable) */
  GPtrArray *differences;
  MrJobState state;
};

static guint changed_signal, ended_signal;

G_DEFINE_FINAL_TYPE (MrJob, mr_job, G_TYPE_OBJECT)

static void launch (MrJob *self);

static gpointer
work (gpointer data, GCancellable *cancellable, GError **error)
{
  Task *task = data;

  if (task->kind == MR_JOB_VERIFY)
    return mr_verify (task->project, task->name, &task->options, cancellable, error);
  if (task->kind == MR_JOB_REHEARSE)
    task->rehearsals =
        mr_rehearse (task->project, task->name, task->seed, &task->options, cancellable, error);
  else
    mr_run (task->project, (const char *[]){ task->name, NULL }, &task->options, cancellable,
            error);
  return NULL;
}

static void
task_free (gpointer data)
{
  Task *task = data;

  g_clear_handle_id (&task->ticker, g_source_remove);
  g_object_unref (task->job);
  g_free (task->name);
  mr_project_unref (task->project);
  g_clear_pointer (&task->rehearsals, g_array_unref);
  g_free (task);
}

static void
save_widenings (MrJob *self)
{
  g_autoptr (GPtrArray) pairs = mr_job_news_take_widenings (self->news);

  for (guint i = 0; i < pairs->len && !mr_document_is_read_only (self->document); i += 2)
    {
      g_autoptr (GError) error = NULL;

      mr_project_unref (self->design);
      self->design = mr_project_ref (pairs->pdata[i + 1]);
      if (!mr_document_apply_projects (self->document, pairs->pdata[i], pairs->pdata[i + 1], NULL,
                                       &error))
        {
          g_prefix_error (&error, _ ("The wider types were not saved: "));
          mr_job_news_add_notice (self->news, error->message);
        }
    }
}

static char *
describe_steady (MrJob *self)
{
  g_autofree char *counts = mr_counts_describe (&self->news->counts);
  g_autofree char *every = mr_duration_describe (self->options.every);

  if (self->state.failing)
    return g_strdup (_ ("Failing, and trying again"));
  if (self->options.every > 0)
    return g_strdup_printf (_ ("Every %s: %s"), every, counts);
  return g_strdup_printf (_ ("Live: %s"), counts);
}

static char *
describe_activity (MrJob *self)
{
  const MrJobNews *news = self->news;
  g_autofree char *rows = news->rows > 0 ? mr_rows_describe (news->rows) : NULL;

  if (g_cancellable_is_cancelled (self->cancellable))
    return g_strdup (self->restarting ? _ ("Restarting…") : _ ("Stopping…"));
  if (self->state.steady)
    return describe_steady (self);
  if (news->step->len > 0)
    return g_strjoin (": ", news->step->str, rows, NULL);
  return g_strdup (self->kind == MR_JOB_VERIFY     ? _ ("Verifying…")
                   : self->kind == MR_JOB_REHEARSE ? _ ("Rehearsing…")
                                                   : _ ("Running…"));
}

static gboolean
has_rejected (MrJob *self)
{
  return self->news->counts.rejected > 0 && self->kind != MR_JOB_DRY_RUN;
}

static void
collect_news (MrJob *self)
{
  MrJobNews *news = self->news;
  MrJobState *state = &self->state;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&news->lock);
  GHashTableIter iter;
  gpointer failure;

  state->fraction = news->fraction;
  state->rejected = has_rejected (self);
  state->failing = state->endless && g_hash_table_size (news->failures) > 0;
  state->steady = state->endless && (news->loaded || state->failing);
  mr_job_state_take_summary (&self->state, describe_activity (self));
  g_string_truncate (state->details, 0);
  /* The members of a load group fail together, for one cause. */
  g_hash_table_iter_init (&iter, news->failures);
  if (g_hash_table_iter_next (&iter, NULL, &failure))
    mr_string_add_paragraph (state->details, failure);
  mr_string_add_paragraph (state->details, news->notices->str);
}

static gboolean
tick (gpointer data)
{
  MrJob *self = data;

  if (self->document != NULL)
    {
      save_widenings (self);
      collect_news (self);
      g_signal_emit (self, changed_signal, 0);
    }
  return G_SOURCE_CONTINUE;
}

static void
tell_counts (MrJob *self)
{
  g_autofree char *counts = mr_counts_describe (&self->news->counts);
  g_autofree char *duration = mr_duration_describe (self->state.ended - self->state.started);

  self->state.status = MR_STATUS_DONE;
  self->state.rejected = has_rejected (self);
  if (self->state.endless)
    mr_job_state_take_summary (&self->state, g_strdup_printf (_ ("Stopped: %s"), counts));
  else if (self->kind == MR_JOB_DRY_RUN)
    mr_job_state_take_summary (&self->state, g_strdup_printf (_ ("Dry run: %s"), counts));
  else
    mr_job_state_take_summary (&self->state, g_strdup_printf (_ ("%s in %s"), counts, duration));
}

static void
tell_failure (MrJob *self, const GError *error)
{
  gboolean stopped = g_error_matches (error, MR_ERROR, MR_ERROR_CANCELLED);

  self->state.status = stopped ? MR_STATUS_STOPPED : MR_STATUS_FAILED;
  mr_job_state_take_summary (&self->state, g_strdup (stopped ? _ ("Stopped") : _ ("Failed")));
  if (!stopped)
    mr_string_add_paragraph (self->state.details, error->message);
}

static void
take_answer (AdwMessageDialog *dialog, const char *response, MrJob *self)
{
  if (self->document == NULL || mr_job_is_running (self))
    return;
  *(gboolean *) g_object_get_data (G_OBJECT (dialog), "permission") = TRUE;
  launch (self);
}

/* Returns: whether @error is a refusal that the user can lift, who is then asked. */
static gboolean
ask_permission (MrJob *self, const GError *error)
{
  gboolean adopt = g_error_matches (error, MR_ERROR, MR_ERROR_UNOWNED);
  g_autofree char *body = NULL;
  AdwMessageDialog *dialog;

  if (self->window == NULL || (!adopt && !g_error_matches (error, MR_ERROR, MR_ERROR_MASS_DELETE)))
    return FALSE;
  body = g_strjoin (
      "\n\n", error->message,
      self->kind == MR_JOB_DRY_RUN
          ? _ ("A dry run only counts what would change, and writes nothing.")
      : adopt ? _ ("Rows that are there now may be changed or deleted, which cannot be undone. "
                   "Your answer holds for every target of this run.")
              : _ ("This cannot be undone. Your answer holds for every target of this run."),
      NULL);
  dialog = mr_question_new (GTK_WIDGET (self->window),
                            adopt ? _ ("Take Over the Target?") : _ ("Delete Most of the Rows?"),
                            body, adopt ? _ ("_Take Over") : _ ("_Delete Rows"), TRUE);
  g_object_set_data (G_OBJECT (dialog), "permission",
                     adopt ? &self->options.adopt : &self->options.allow_deletes);
  g_signal_connect_object (dialog, "response::accept", G_CALLBACK (take_answer), self, 0);
  gtk_window_present (GTK_WINDOW (dialog));
  return TRUE;
}

static void
tell_end (MrJob *self, const Task *task, gpointer result, const GError *error)
{
  gboolean shown;

  self->state.ended = g_get_real_time ();
  self->state.failing = self->state.outdated = FALSE;
  g_string_truncate (self->state.details, 0);
  if (error != NULL)
    tell_failure (self, error);
  else if (task->rehearsals != NULL)
    mr_job_state_tell_rehearsals (&self->state, task->rehearsals, task->seed);
  else if (result != NULL)
    {
      self->differences = g_ptr_array_ref (result);
      mr_job_state_tell_differences (&self->state, result);
    }
  else
    tell_counts (self);
  mr_string_add_paragraph (self->state.details, self->news->notices->str);
  g_signal_emit (self, changed_signal, 0);

  shown = ask_permission (self, error);
  if (!shown)
    g_signal_emit (self, ended_signal, 0, &shown);
  if (!shown)
    {
      g_autofree char *text = g_strdup_printf (
          "%s: %s", self->name, error != NULL ? error->message : self->state.summary);

      mr_document_notify (self->document, text);
    }
}

static gboolean
has_permission (const MrRunOptions *options)
{
  return options->adopt || options->allow_deletes;
}

static void
finish (gpointer document, gpointer result, const GError *error, gpointer data)
{
  Task *task = data;
  MrJob *self = task->job;
  gboolean goes_on = self->state.endless && has_permission (&task->options) && error == NULL
                     && !g_cancellable_is_cancelled (self->cancellable);

  save_widenings (self);
  g_clear_pointer (&self->design, mr_project_unref);
  g_clear_object (&self->cancellable);
  if (goes_on || self->restarting)
    {
      self->options.full &= self->restarting;
      self->options.adopt = self->options.allow_deletes = self->restarting = FALSE;
      launch (self);
    }
  else
    tell_end (self, task, result, error);
  mr_document_release (document);
}

static void
list_members (MrJob *self)
{
  gboolean loads = self->kind == MR_JOB_RUN || self->kind == MR_JOB_FULL_RUN;
  g_autoptr (GPtrArray) mappings = mr_run_list_mappings (self->design, self->name);

  g_hash_table_remove_all (self->members);
  g_hash_table_add (self->members, g_strdup (self->name));
  for (guint i = 0; loads && i < mappings->len; i++)
    {
      const char *group = mr_object_get (mappings->pdata[i], "group");

      g_hash_table_add (self->members, g_strdup (mr_object_get_name (mappings->pdata[i])));
      if (mappings->len > 1 && group != NULL
          && mr_project_get (self->design, MR_OBJECT_MAPPING, group) == NULL)
        g_hash_table_add (self->members, g_strdup (group));
    }
  self->state.endless =
      loads
      && (self->options.every > 0
          || mr_strategy_for_load (mappings, MR_STRATEGY_UNSET) == MR_STRATEGY_REALTIME);
}

static void
launch (MrJob *self)
{
  static const MrWork steps = { work, finish, task_free, (GDestroyNotify) g_ptr_array_unref };
  Task *task = g_new0 (Task, 1);

  g_clear_pointer (&self->news, mr_job_news_free);
  self->news = mr_job_news_new ();
  self->design = mr_project_ref (mr_document_get_project (self->document));
  list_members (self);

  task->job = g_object_ref (self);
  task->kind = self->kind;
  task->seed = g_random_int_range (1, 1000000);
  task->name = g_strdup (self->name);
  task->project = mr_project_ref (self->design);
  task->options = self->options;
  task->options.callbacks = mr_job_news_get_callbacks (self->news);
  task->ticker = g_timeout_add (TICK_MS, tick, self);
  /* A permission is for the rows that were asked about, so an endless run goes on without it. */
  if (has_permission (&task->options))
    {
      task->options.every = 0;
      task->options.until_idle = TRUE;
    }

  self->cancellable = g_cancellable_new ();
  self->state.started = g_get_real_time ();
  self->state.status = MR_STATUS_RUNNING;
  self->state.context = self->options.context;
  self->state.outdated = FALSE;
  self->state.sample = NULL;
  tick (self);
  g_clear_pointer (&self->differences, g_ptr_array_unref);
  mr_document_hold (self->document);
  mr_worker_run (self->document, &steps, task, self->cancellable);
}

static void
start (MrJob *self, MrJobKind kind, gint64 every, GtkWidget *parent)
{
  if (mr_job_is_running (self))
    return;
  g_set_weak_pointer (&self->window, gtk_widget_get_root (parent));
  self->kind = kind;
  self->options = mr_document_get_run_options (self->document);
  self->options.every = every;
  self->options.full = kind == MR_JOB_FULL_RUN;
  self->options.dry_run = kind == MR_JOB_DRY_RUN;
  self->options.can_ask = TRUE;
  launch (self);
}

void
mr_job_start (MrJob *self, MrJobKind kind, GtkWidget *parent)
{
  start (self, kind, 0, parent);
}

void
mr_job_repeat (MrJob *self, gint64 every, GtkWidget *parent)
{
  start (self, MR_JOB_RUN, every, parent);
}

void
mr_job_restart (MrJob *self, gboolean full)
{
  if (!mr_job_is_running (self) || !self->state.endless)
    return;
  self->restarting = TRUE;
  self->options.full = full;
  g_cancellable_cancel (self->cancellable);
}

void
mr_job_stop (MrJob *self)
{
  self->restarting = FALSE;
  g_cancellable_cancel (self->cancellable);
}

gboolean
mr_job_is_running (MrJob *self)
{
  return self != NULL && self->cancellable != NULL;
}

const MrJobState *
mr_job_get_state (MrJob *self)
{
  return &self->state;
}

void
mr_job_read_pulse (MrJob *self, MrPulse *out_pulse)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->news->lock);

  *out_pulse = self->news->pulse;
}

static void
follow_rename (MrJob *self, MrObjectKind kind, const char *name, const char *new_name)
{
  if (kind != MR_OBJECT_MAPPING)
    return;
  if (g_hash_table_remove (self->members, name))
    g_hash_table_add (self->members, g_strdup (new_name));
  if (g_str_equal (name, self->name))
    mr_set_string (&self->name, new_name);
}

static void
follow_removal (MrJob *self, MrObjectKind kind, const char *name)
{
  if (kind == MR_OBJECT_MAPPING && g_hash_table_contains (self->members, name))
    mr_job_stop (self);
}

/* Edits are saved as they are made, so restarting unasked would load a half-made design. */
static void
follow_change (MrJob *self)
{
  if (mr_job_is_running (self) && self->state.endless)
    self->state.outdated =
        mr_run_is_outdated (self->design, mr_document_get_project (self->document), self->name);
}

static GPtrArray *
get_jobs (MrDocument *document)
{
  if (g_object_get_data (G_OBJECT (document), "jobs") == NULL)
    g_object_set_data_full (G_OBJECT (document), "jobs",
                            g_ptr_array_new_with_free_func (g_object_unref),
                            (GDestroyNotify) g_ptr_array_unref);
  return g_object_get_data (G_OBJECT (document), "jobs");
}

MrJob *
mr_job_find (MrDocument *document, const char *mapping)
{
  const GPtrArray *jobs = get_jobs (document);
  MrJob *last = NULL;

  for (guint i = 0; i < jobs->len; i++)
    {
      MrJob *job = jobs->pdata[i];

      if (!g_hash_table_contains (job->members, mapping))
        continue;
      if (mr_job_is_running (job))
        return job;
      if (last == NULL || job->state.started > last->state.started)
        last = job;
    }
  return last;
}

MrJob *
mr_job_get (MrDocument *document, const char *name)
{
  GPtrArray *jobs = get_jobs (document);
  MrJob *self;

  for (guint i = 0; i < jobs->len; i++)
    if (g_str_equal (MR_JOB (jobs->pdata[i])->name, name))
      return jobs->pdata[i];

  self = g_object_new (MR_TYPE_JOB, NULL);
  self->name = g_strdup (name);
  g_set_weak_pointer (&self->document, document);
  g_signal_connect_object (document, "renamed", G_CALLBACK (follow_rename), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "removed", G_CALLBACK (follow_removal), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "changed", G_CALLBACK (follow_change), self,
                           G_CONNECT_SWAPPED);
  g_ptr_array_add (jobs, self);
  return self;
}

static void
mr_job_finalize (GObject *object)
{
  MrJob *self = MR_JOB (object);

  g_clear_weak_pointer (&self->document);
  g_clear_weak_pointer (&self->window);
  g_clear_object (&self->cancellable);
  g_clear_pointer (&self->differences, g_ptr_array_unref);
  g_clear_pointer (&self->design, mr_project_unref);
  g_clear_pointer (&self->news, mr_job_news_free);
  g_hash_table_unref (self->members);
  g_free (self->name);
  g_free (self->state.summary);
  g_string_free (self->state.details, TRUE);
  G_OBJECT_CLASS (mr_job_parent_class)->finalize (object);
}

static void
mr_job_class_init (MrJobClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = mr_job_finalize;
  changed_signal =
      g_signal_new ("changed", MR_TYPE_JOB, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
  ended_signal = g_signal_new ("ended", MR_TYPE_JOB, G_SIGNAL_RUN_LAST, 0,
                               g_signal_accumulator_true_handled, NULL, NULL, G_TYPE_BOOLEAN, 0);
}

static void
mr_job_init (MrJob *self)
{
  self->members = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->state.details = g_string_new (NULL);
}
