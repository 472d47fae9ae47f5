#include "run/mr-recorder.h"

#include "base/mr-names.h"
#include "run/mr-notice.h"

/* No load depends on the history, so it goes on without one that cannot be written. Each run tries
 * again, as a full disk may have been given room. */
static void
give_up_history (MrRecorder *self, GError *failure)
{
  if (!self->failing)
    mr_notice (self->options, _ ("This run is not recorded. %s"), failure->message);
  self->failing = TRUE;
  g_error_free (failure);
}

static void
open_history (MrRecorder *self)
{
  GError *failure = NULL;

  if (self->history == NULL && self->options->history != NULL && !self->options->dry_run
      && (self->history = mr_history_open (self->options->history, &failure)) == NULL)
    give_up_history (self, failure);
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
      report->is_workflow = ((MrObject *) mappings->pdata[i])->kind == MR_OBJECT_WORKFLOW;
      if (self->options->context != NULL)
        mr_set_string (&report->context, self->options->context);
      g_ptr_array_add (reports, report);
      mr_herald_begin (self->herald, report);
    }
  open_history (self);
  if (self->history != NULL
      && !mr_history_begin (self->history, (MrReport **) reports->pdata, reports->len, &failure))
    give_up_history (self, failure);
  return reports;
}

void
mr_recorder_save (MrRecorder *self, const MrReport *report, MrStepReport *const *steps,
                  guint n_steps)
{
  GError *failure = NULL;

  if (self->history != NULL && !mr_history_save (self->history, report, steps, n_steps, &failure))
    give_up_history (self, failure);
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
      mr_herald_finish (self->herald, report);
    }
  if (self->history != NULL
      && !mr_history_finish (self->history, (MrReport **) reports->pdata, reports->len,
                             &unrecorded))
    give_up_history (self, unrecorded);
  else if (((MrReport *) reports->pdata[0])->id != 0)
    self->failing = FALSE;
  for (guint i = 0; callbacks->report != NULL && i < reports->len; i++)
    callbacks->report (reports->pdata[i], callbacks->data);
}

void
mr_recorder_init (MrRecorder *self, const MrProject *project, const MrRunOptions *options)
{
  *self = (MrRecorder){ options, .herald = mr_herald_new (project, options) };
  open_history (self);
}

void
mr_recorder_clear (MrRecorder *self)
{
  g_clear_pointer (&self->history, mr_history_free);
  g_clear_pointer (&self->herald, mr_herald_free);
}

static void
fold_steps (GPtrArray *steps)
{
  for (guint i = 0; i < steps->len; i++)
    for (guint j = steps->len - 1; j > i; j--)
      {
        MrStepReport *first = steps->pdata[i];
        const MrStepReport *later = steps->pdata[j];

        if (!g_str_equal (first->name, later->name) || !g_str_equal (first->sql, later->sql))
          continue;
        first->rows += later->rows;
        first->duration += later->duration;
        mr_set_string (&first->error, later->error);
        g_ptr_array_remove_index (steps, j);
      }
}

void
mr_recorder_fold (const GPtrArray *reports)
{
  for (guint i = 0; reports != NULL && i < reports->len; i++)
    fold_steps (((MrReport *) reports->pdata[i])->steps);
}
