/* Runs loads in order, and keeps their history. */
#include "run/mr-run.h"

#include "base/mr-names.h"
#include "model/mr-dependency.h"
#include "run/mr-history.h"
#include "run/mr-load.h"
#include "run/mr-selection.h"

typedef struct
{
  MrProject *project;
  const MrRunOptions *options;
  GCancellable *cancellable;
  MrHistory *history;  /* (nullable) */
  GHashTable *spoiled; /* datastores whose load failed in this round */
  GError *failure;     /* the first */
} Run;

static void
run_clear (Run *self)
{
  mr_project_unref (self->project);
  g_clear_pointer (&self->history, mr_history_free);
  g_hash_table_unref (self->spoiled);
  g_clear_error (&self->failure);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Run, run_clear)

/* No load depends on the history, so it goes on without one that cannot be written. */
static void
give_up_history (Run *self, GError *failure)
{
  const MrRunCallbacks *callbacks = &self->options->callbacks;
  g_autofree char *message = g_strdup_printf (_ ("This run is not recorded. %s"), failure->message);

  if (callbacks->notice != NULL)
    callbacks->notice (message, callbacks->data);
  g_clear_pointer (&self->history, mr_history_free);
  g_error_free (failure);
}

static GPtrArray *
begin_reports (Run *self, const GPtrArray *mappings)
{
  GPtrArray *reports = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_report_free);

  for (guint i = 0; i < mappings->len; i++)
    {
      MrReport *report = mr_report_new (mr_object_get_name (mappings->pdata[i]));
      GError *failure = NULL;

      if (self->options->context != NULL)
        mr_set_string (&report->context, self->options->context);
      if (self->history != NULL && !mr_history_begin (self->history, report, &failure))
        give_up_history (self, failure);
      g_ptr_array_add (reports, report);
    }
  return reports;
}

static void
finish_reports (Run *self, const GPtrArray *reports, const GError *failure)
{
  const MrRunCallbacks *callbacks = &self->options->callbacks;
  gint64 now = g_get_real_time ();

  for (guint i = 0; i < reports->len; i++)
    {
      MrReport *report = reports->pdata[i];
      GError *unrecorded = NULL;

      report->duration = now - report->started;
      report->status = failure == NULL                       ? MR_STATUS_DONE
                       : failure->code == MR_ERROR_CANCELLED ? MR_STATUS_STOPPED
                                                             : MR_STATUS_FAILED;
      if (failure != NULL)
        {
          report->error = g_strdup (failure->message);
          report->counts = (MrCounts){ .read = report->counts.read };
        }
      if (self->history != NULL && !mr_history_finish (self->history, report, &unrecorded))
        give_up_history (self, unrecorded);
      if (callbacks->report != NULL)
        callbacks->report (report, callbacks->data);
    }
}

static gboolean
check_upstream (const Run *self, const GPtrArray *mappings, GError **error)
{
  for (guint m = 0; g_hash_table_size (self->spoiled) > 0 && m < mappings->len; m++)
    {
      g_autoptr (GPtrArray) sources = mr_mapping_list_sources (self->project, mappings->pdata[m]);

      for (guint i = 0; i < sources->len; i++)
        if (g_hash_table_contains (self->spoiled, sources->pdata[i]))
          return mr_fail (error, MR_ERROR_FAILED,
                          _ ("Mapping “%s” was not run, as the load of its source “%s” failed."),
                          mr_object_get_name (mappings->pdata[m]), (char *) sources->pdata[i]);
    }
  return TRUE;
}

static void
spoil (Run *self, const GPtrArray *mappings)
{
  for (guint m = 0; m < mappings->len; m++)
    {
      g_autoptr (GPtrArray) targets = mr_mapping_list_targets (self->project, mappings->pdata[m]);

      for (guint i = 0; i < targets->len; i++)
        g_hash_table_add (self->spoiled, g_strdup (targets->pdata[i]));
    }
}

static void
run_load (Run *self, const GPtrArray *mappings)
{
  const MrRunCallbacks *callbacks = &self->options->callbacks;
  g_autoptr (MrProject) before = mr_project_ref (self->project);
  g_autoptr (GPtrArray) reports = begin_reports (self, mappings);
  g_autoptr (GError) failure = NULL;

  if (!check_upstream (self, mappings, &failure)
      || !mr_load (&self->project, mappings, reports, self->options, self->cancellable, &failure))
    spoil (self, mappings);
  if (self->project != before && callbacks->widened != NULL && !self->options->dry_run)
    callbacks->widened (before, self->project, callbacks->data);
  finish_reports (self, reports, failure);
  if (self->failure == NULL)
    self->failure = g_steal_pointer (&failure);
}

/* Returns: FALSE if it was cancelled before @moment, on the monotonic clock. */
static gboolean
wait_until (gint64 moment, GCancellable *cancellable)
{
  GPollFD watch = { .fd = -1 };
  gboolean watching = g_cancellable_make_pollfd (cancellable, &watch);
  gint64 left;

  while (!g_cancellable_is_cancelled (cancellable) && (left = moment - g_get_monotonic_time ()) > 0)
    g_poll (&watch, 1, (int) MIN (left / 1000 + 1, G_MAXINT));
  if (watching)
    g_cancellable_release_fd (cancellable);
  return !g_cancellable_is_cancelled (cancellable);
}

gboolean
mr_run (const MrProject *project, const char *const *names, const MrRunOptions *options,
        GCancellable *cancellable, GError **error)
{
  g_auto (Run) self = { mr_project_ref (project), options, cancellable, NULL,
                        g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL) };
  g_autoptr (GPtrArray) mappings = mr_select_mappings (project, names, FALSE, error);
  g_autoptr (GPtrArray) loads =
      mappings != NULL ? mr_split_into_loads (project, mappings, options->context, error) : NULL;
  GError *unrecorded = NULL;
  gint64 started;

  if (loads == NULL)
    return FALSE;
  if (options->history != NULL && !options->dry_run
      && (self.history = mr_history_open (options->history, &unrecorded)) == NULL)
    give_up_history (&self, unrecorded);
  do
    {
      started = g_get_monotonic_time ();
      g_clear_error (&self.failure);
      g_hash_table_remove_all (self.spoiled);
      for (guint i = 0; i < loads->len && !g_cancellable_is_cancelled (cancellable); i++)
        run_load (&self, loads->pdata[i]);
      if (self.failure == NULL && options->every == 0 && loads->len > 1)
        mr_check_cancelled (cancellable, &self.failure);
    }
  while (options->every > 0 && wait_until (started + options->every, cancellable));

  /* A signal is how a repeating run ends. */
  if (self.failure == NULL || (options->every > 0 && self.failure->code == MR_ERROR_CANCELLED))
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&self.failure));
  return FALSE;
}
