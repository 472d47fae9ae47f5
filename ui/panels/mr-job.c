#include "panels/mr-job.h"

#include "base/mr-duration.h"
#include "base/mr-names.h"
#include "common/mr-format.h"
#include "common/mr-worker.h"
#include "run/mr-selection.h"

#define TICK_MS 100
/* A run that lasts for days keeps only its first notices. */
#define MOST_NOTICE_BYTES 16384

/* One call of the core. What follows @lock is the worker's news for the main thread. */
typedef struct
{
  MrJob *job;
  MrJobKind kind;
  char *name;
  MrProject *project;
  MrRunOptions options;
  gboolean endless;
  guint ticker;

  GMutex lock;
  char *step; /* (nullable) between loads */
  double fraction;
  MrCounts counts;
  gboolean loaded;
  GString *notices;
  GPtrArray *widenings; /* pairs of MrProject */
} Task;

struct _MrJob
{
  GObject parent_instance;

  MrDocument *document; /* weak */
  GtkRoot *window;      /* weak */
  char *name;
  MrJobKind kind;
  MrRunOptions options;
  GCancellable *cancellable; /* while it runs */
  GPtrArray *differences;
  MrJobState state;
};

static guint changed_signal, ended_signal;

G_DEFINE_FINAL_TYPE (MrJob, mr_job, G_TYPE_OBJECT)

static void launch (MrJob *self);

static void
append_count (GString *text, const char *format, gint64 count)
{
  g_autofree char *number = mr_count_describe (count);

  if (count == 0)
    return;
  g_string_append (text, text->len > 0 ? ", " : "");
  g_string_append_printf (text, format, number);
}

char *
mr_counts_describe (const MrCounts *counts)
{
  GString *text = g_string_new (NULL);

  append_count (text, _ ("%s inserted"), counts->inserted);
  append_count (text, _ ("%s updated"), counts->updated);
  append_count (text, _ ("%s deleted"), counts->deleted);
  return g_string_free (g_string_append (text, text->len == 0 ? _ ("No changes") : ""), FALSE);
}

static void
add_paragraph (GString *text, const char *paragraph)
{
  g_autofree char *valid = g_utf8_make_valid (paragraph, -1);

  g_string_append_printf (text, "%s%s", text->len > 0 && *valid != '\0' ? "\n\n" : "", valid);
}

/* On the worker thread. */

static void
hear_progress (const MrProgress *progress, gpointer data)
{
  Task *task = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&task->lock);
  g_autofree char *rows = progress->rows > 0 ? mr_rows_describe (progress->rows) : NULL;

  g_free (task->step);
  task->step = g_strjoin (": ", progress->step != NULL ? progress->step : "", rows, NULL);
  task->fraction = progress->fraction >= 0 && progress->n_steps > 0
                       ? (progress->step_index + progress->fraction) / progress->n_steps
                       : -1;
}

static void
hear_notice (const char *message, gpointer data)
{
  Task *task = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&task->lock);

  if (task->notices->len < MOST_NOTICE_BYTES && strstr (task->notices->str, message) == NULL)
    add_paragraph (task->notices, message);
}

static void
hear_report (const MrReport *report, gpointer data)
{
  Task *task = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&task->lock);

  g_clear_pointer (&task->step, g_free);
  task->fraction = -1;
  task->loaded = report->status == MR_STATUS_DONE;
  task->counts.inserted += report->counts.inserted;
  task->counts.updated += report->counts.updated;
  task->counts.deleted += report->counts.deleted;
}

static void
hear_widening (const MrProject *before, const MrProject *after, gpointer data)
{
  Task *task = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&task->lock);

  g_ptr_array_add (task->widenings, mr_project_ref (before));
  g_ptr_array_add (task->widenings, mr_project_ref (after));
}

static gpointer
work (gpointer data, GCancellable *cancellable, GError **error)
{
  Task *task = data;

  if (task->kind == MR_JOB_VERIFY)
    return mr_verify (task->project, task->name, &task->options, cancellable, error);
  mr_run (task->project, (const char *[]){ task->name, NULL }, &task->options, cancellable, error);
  return NULL;
}

/* On the main thread. */

static void
task_free (gpointer data)
{
  Task *task = data;

  g_clear_handle_id (&task->ticker, g_source_remove);
  g_object_unref (task->job);
  g_free (task->name);
  mr_project_unref (task->project);
  g_mutex_clear (&task->lock);
  g_free (task->step);
  g_string_free (task->notices, TRUE);
  g_ptr_array_unref (task->widenings);
  g_free (task);
}

static void
take_summary (MrJob *self, char *summary)
{
  g_free (self->state.summary);
  self->state.summary = summary;
}

static GPtrArray *
projects_new (void)
{
  return g_ptr_array_new_with_free_func ((GDestroyNotify) mr_project_unref);
}

static void
save_widenings (Task *task)
{
  MrDocument *document = task->job->document;
  g_autoptr (GPtrArray) pairs = NULL;

  g_mutex_lock (&task->lock);
  pairs = task->widenings;
  task->widenings = projects_new ();
  g_mutex_unlock (&task->lock);

  for (guint i = 0; i < pairs->len && !mr_document_is_read_only (document); i += 2)
    {
      g_autoptr (GError) error = NULL;

      if (!mr_document_apply_projects (document, pairs->pdata[i], pairs->pdata[i + 1], NULL,
                                       &error))
        {
          g_prefix_error (&error, _ ("The wider types were not saved: "));
          hear_notice (error->message, task);
        }
    }
}

static char *
describe_activity (Task *task)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&task->lock);
  g_autofree char *counts = mr_counts_describe (&task->counts);

  task->job->state.fraction = task->fraction;
  if (g_cancellable_is_cancelled (task->job->cancellable))
    return g_strdup (_ ("Stopping…"));
  if (task->endless && task->loaded)
    return g_strdup_printf (_ ("Running until stopped: %s"), counts);
  return g_strdup (task->step != NULL            ? task->step
                   : task->kind == MR_JOB_VERIFY ? _ ("Verifying…")
                                                 : _ ("Running…"));
}

static gboolean
tick (gpointer data)
{
  Task *task = data;

  if (task->job->document != NULL)
    {
      save_widenings (task);
      take_summary (task->job, describe_activity (task));
      g_signal_emit (task->job, changed_signal, 0);
    }
  return G_SOURCE_CONTINUE;
}

static void
tell_differences (MrJob *self, GPtrArray *differences)
{
  gint64 rows = 0, wrong = 0;
  g_autofree char *count = NULL;

  self->differences = g_ptr_array_ref (differences);
  for (guint i = 0; i < differences->len; i++)
    {
      const MrDifference *each = differences->pdata[i];
      g_autofree char *missing = mr_rows_describe (each->missing);
      g_autofree char *extra = mr_rows_describe (each->extra);
      g_autofree char *text = NULL;

      rows += each->rows;
      wrong += each->missing + each->extra;
      if (each->missing + each->extra == 0)
        continue;
      text = g_strdup_printf (
          _ ("“%s” lacks %s, and has %s too many. Run the mapping to bring it up to date."),
          each->datastore, missing, extra);
      add_paragraph (self->state.details, text);
      if (self->state.sample == NULL)
        self->state.sample = each->sample;
    }
  count = mr_rows_describe (wrong > 0 ? wrong : rows);
  take_summary (self,
                g_strdup_printf (wrong > 0 ? _ ("Differences in %s") : _ ("Verified: %s"), count));
  self->state.status = wrong > 0 ? MR_STATUS_FAILED : MR_STATUS_DONE;
}

static void
tell_counts (MrJob *self, const Task *task)
{
  g_autofree char *counts = mr_counts_describe (&task->counts);
  g_autofree char *duration = mr_duration_describe (g_get_real_time () - self->state.started);

  self->state.status = MR_STATUS_DONE;
  if (task->kind == MR_JOB_DRY_RUN)
    take_summary (self, g_strdup_printf (_ ("Dry run: %s"), counts));
  else
    take_summary (self, g_strdup_printf (_ ("%s in %s"), counts, duration));
}

static void
tell_failure (MrJob *self, const GError *error)
{
  gboolean stopped = g_error_matches (error, MR_ERROR, MR_ERROR_CANCELLED);

  self->state.status = stopped ? MR_STATUS_STOPPED : MR_STATUS_FAILED;
  take_summary (self, g_strdup (stopped ? _ ("Stopped") : _ ("Failed")));
  if (!stopped)
    add_paragraph (self->state.details, error->message);
}

static void
take_answer (MrJob *self, const char *response)
{
  if (g_str_equal (response, "cancel") || self->document == NULL || mr_job_is_running (self))
    return;
  *(g_str_equal (response, "adopt") ? &self->options.adopt : &self->options.allow_deletes) = TRUE;
  launch (self);
}

/* Returns: whether @error is a refusal that the user can lift, who is then asked. */
static gboolean
ask_permission (MrJob *self, const GError *error)
{
  gboolean adopt = g_error_matches (error, MR_ERROR, MR_ERROR_UNOWNED);
  const char *response = adopt ? "adopt" : "delete";
  AdwMessageDialog *dialog;

  if (self->window == NULL || (!adopt && !g_error_matches (error, MR_ERROR, MR_ERROR_MASS_DELETE)))
    return FALSE;
  dialog = ADW_MESSAGE_DIALOG (adw_message_dialog_new (
      GTK_WINDOW (self->window),
      adopt ? _ ("Take Over the Target?") : _ ("Delete Most of the Rows?"), NULL));
  adw_message_dialog_format_body (
      dialog, "%s\n\n%s", error->message,
      self->kind == MR_JOB_DRY_RUN
          ? _ ("A dry run only counts what would change, and writes nothing.")
      : adopt ? _ ("Rows that are there now may be changed or deleted, which cannot be undone. "
                   "Your answer holds for every target of this run.")
              : _ ("This cannot be undone. Your answer holds for every target of this run."));
  adw_message_dialog_add_responses (dialog, "cancel", _ ("_Cancel"), response,
                                    adopt ? _ ("_Take Over") : _ ("_Delete Rows"), NULL);
  adw_message_dialog_set_response_appearance (dialog, response, ADW_RESPONSE_DESTRUCTIVE);
  adw_message_dialog_set_default_response (dialog, "cancel");
  adw_message_dialog_set_close_response (dialog, "cancel");
  g_signal_connect_object (dialog, "response", G_CALLBACK (take_answer), self, G_CONNECT_SWAPPED);
  gtk_window_present (GTK_WINDOW (dialog));
  return TRUE;
}

static void
finish (gpointer document, gpointer result, const GError *error, gpointer data)
{
  Task *task = data;
  MrJob *self = task->job;
  gboolean shown;

  save_widenings (task);
  g_clear_object (&self->cancellable);
  if (error != NULL)
    tell_failure (self, error);
  else if (result != NULL)
    tell_differences (self, result);
  else
    tell_counts (self, task);
  add_paragraph (self->state.details, task->notices->str);
  g_signal_emit (self, changed_signal, 0);

  shown = ask_permission (self, error);
  if (!shown)
    g_signal_emit (self, ended_signal, 0, &shown);
  if (!shown)
    {
      g_autofree char *text = g_strdup_printf (
          "%s: %s", self->name, error != NULL ? error->message : self->state.summary);

      mr_document_notify (document, text);
    }
  mr_document_release (document);
}

static gboolean
is_endless (const MrProject *project, const char *name)
{
  g_autoptr (GPtrArray) mappings =
      mr_select_mappings (project, (const char *[]){ name, NULL }, FALSE, NULL);

  for (guint i = 0; mappings != NULL && i < mappings->len; i++)
    if (mr_mapping_get_strategy (mappings->pdata[i]) == MR_STRATEGY_REALTIME)
      return TRUE;
  return FALSE;
}

static void
launch (MrJob *self)
{
  static const MrWork steps = { work, finish, task_free, (GDestroyNotify) g_ptr_array_unref };
  Task *task = g_new0 (Task, 1);

  task->job = g_object_ref (self);
  task->kind = self->kind;
  task->name = g_strdup (self->name);
  task->project = mr_project_ref (mr_document_get_project (self->document));
  task->options = self->options;
  task->options.callbacks = (MrRunCallbacks){ .progress = hear_progress,
                                              .notice = hear_notice,
                                              .report = hear_report,
                                              .widened = hear_widening,
                                              .data = task };
  task->endless = is_endless (task->project, task->name);
  task->fraction = -1;
  task->notices = g_string_new (NULL);
  task->widenings = projects_new ();
  task->ticker = g_timeout_add (TICK_MS, tick, task);
  g_mutex_init (&task->lock);

  self->cancellable = g_cancellable_new ();
  self->state.started = g_get_real_time ();
  self->state.status = MR_STATUS_RUNNING;
  self->state.sample = NULL;
  g_string_truncate (self->state.details, 0);
  g_clear_pointer (&self->differences, g_ptr_array_unref);
  mr_document_hold (self->document);
  tick (task);
  mr_worker_run (self->document, &steps, task, self->cancellable);
}

void
mr_job_start (MrJob *self, MrJobKind kind, GtkWidget *parent)
{
  if (mr_job_is_running (self))
    return;
  g_set_weak_pointer (&self->window, gtk_widget_get_root (parent));
  self->kind = kind;
  self->options = mr_document_get_run_options (self->document);
  self->options.full = kind == MR_JOB_FULL_RUN;
  self->options.dry_run = kind == MR_JOB_DRY_RUN;
  self->options.can_ask = TRUE;
  launch (self);
}

void
mr_job_stop (MrJob *self)
{
  g_cancellable_cancel (self->cancellable);
}

gboolean
mr_job_is_running (MrJob *self)
{
  return self->cancellable != NULL;
}

const MrJobState *
mr_job_get_state (MrJob *self)
{
  return &self->state;
}

static void
follow_rename (MrJob *self, MrObjectKind kind, const char *name, const char *new_name)
{
  if (kind == MR_OBJECT_MAPPING && g_str_equal (name, self->name))
    mr_set_string (&self->name, new_name);
}

/* Nothing would be left to stop it with. */
static void
follow_removal (MrJob *self, MrObjectKind kind, const char *name)
{
  if (kind == MR_OBJECT_MAPPING && g_str_equal (name, self->name))
    mr_job_stop (self);
}

MrJob *
mr_job_get (MrDocument *document, const char *name)
{
  GPtrArray *jobs = g_object_get_data (G_OBJECT (document), "jobs");
  MrJob *self;

  if (jobs == NULL)
    {
      jobs = g_ptr_array_new_with_free_func (g_object_unref);
      g_object_set_data_full (G_OBJECT (document), "jobs", jobs,
                              (GDestroyNotify) g_ptr_array_unref);
    }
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
  self->state.details = g_string_new (NULL);
}
