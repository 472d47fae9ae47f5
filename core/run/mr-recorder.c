#include "run/mr-recorder.h"

#include "base/mr-names.h"

/* No load depends on the history, so it goes on without one that cannot be written. */
static void
give_up_history (MrRecorder *self, GError *failure)
{
  const MrRunCallbacks *callbacks = &self->options->callbacks;
  g_autofree char *message = g_strdup_printf (_ ("This run is not recorded. %s"), failure->message);

  if (callbacks->notice != NULL)
    callbacks->notice (message, callbacks->data);
  g_clear_pointer (&self->history, mr_history_free);
  g_error_free (failure);
}

GPtrArray *
mr_recorder_begin (MrRecorder *self, const GPtrArray *mappings, MrStrategy strategy)
{
  GPtrArray *reports = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_report_free);
  GError *failure = NULL;

  for (guint i = 0; i < mappings->len; i++)
    {
      MrReport *report = mr_report_new (mr_object_get_name (mappings->pdata[i]));

      report->strategy = strategy;
      if (self->options->context != NULL)
        mr_set_string (&report->context, self->options->context);
      g_ptr_array_add (reports, report);
    }
  if (self->history != NULL
      && !mr_history_begin (self->history, (MrReport **) reports->pdata, reports->len, &failure))
    give_up_history (self, failure);
  return reports;
}

void
mr_recorder_finish (MrRecorder *self, const GPtrArray *reports, const GError *failure)
{
  const MrRunCallbacks *callbacks = &self->options->callbacks;
  gint64 now = g_get_real_time ();
  GError *unrecorded = NULL;

  for (guint i = 0; i < reports->len; i++)
    {
      MrReport *report = reports->pdata[i];

      report->duration = now - report->started;
      report->status = failure == NULL                       ? MR_STATUS_DONE
                       : failure->code == MR_ERROR_CANCELLED ? MR_STATUS_STOPPED
                                                             : MR_STATUS_FAILED;
      report->error = failure != NULL ? g_strdup (failure->message) : NULL;
    }
  if (self->history != NULL
      && !mr_history_finish (self->history, (MrReport **) reports->pdata, reports->len,
                             &unrecorded))
    give_up_history (self, unrecorded);
  for (guint i = 0; callbacks->report != NULL && i < reports->len; i++)
    callbacks->report (reports->pdata[i], callbacks->data);
}

void
mr_recorder_init (MrRecorder *self, const MrRunOptions *options)
{
  GError *failure = NULL;

  *self = (MrRecorder){ options };
  if (options->history != NULL && !options->dry_run
      && (self->history = mr_history_open (options->history, &failure)) == NULL)
    give_up_history (self, failure);
}

void
mr_recorder_clear (MrRecorder *self)
{
  g_clear_pointer (&self->history, mr_history_free);
}
