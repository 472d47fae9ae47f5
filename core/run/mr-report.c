#include "run/mr-report.h"

static void
free_step (gpointer data)
{
  MrStepReport *step = data;

  g_free (step->name);
  g_free (step->place);
  g_free (step->sql);
  g_free (step->error);
  g_free (step);
}

MrReport *
mr_report_new (const char *mapping)
{
  MrReport *self = g_new0 (MrReport, 1);

  self->mapping = g_strdup (mapping);
  self->context = g_strdup (MR_DEFAULT_CONTEXT);
  self->strategy = MR_STRATEGY_BATCH;
  self->status = MR_STATUS_RUNNING;
  self->started = g_get_real_time ();
  self->steps = g_ptr_array_new_with_free_func (free_step);
  return self;
}

MrReport *
mr_report_copy (const MrReport *self)
{
  MrReport *copy = g_memdup2 (self, sizeof *self);

  copy->mapping = g_strdup (self->mapping);
  copy->context = g_strdup (self->context);
  copy->error = g_strdup (self->error);
  copy->memo = g_strdup (self->memo);
  copy->steps = g_ptr_array_new_with_free_func (free_step);
  for (guint i = 0; i < self->steps->len; i++)
    {
      const MrStepReport *from = self->steps->pdata[i];
      MrStepReport *to = mr_report_add_step (copy, from->name, from->place, from->sql);

      to->rows = from->rows;
      to->outcome = from->outcome;
      to->duration = from->duration;
      to->error = g_strdup (from->error);
    }
  return copy;
}

void
mr_report_free (MrReport *self)
{
  g_free (self->mapping);
  g_free (self->context);
  g_free (self->error);
  g_free (self->memo);
  g_ptr_array_unref (self->steps);
  g_free (self);
}

MrStepReport *
mr_report_add_step (MrReport *self, const char *name, const char *place, const char *sql)
{
  MrStepReport *step = g_new0 (MrStepReport, 1);

  step->name = g_strdup (name != NULL ? name : "");
  step->place = g_strdup (place != NULL ? place : "");
  step->sql = g_strdup (sql != NULL ? sql : "");
  g_ptr_array_add (self->steps, step);
  return step;
}

const char *
mr_outcome_get_name (MrStepOutcome outcome)
{
  static const char *const names[] = { "",        "running",  "retried", "failed",
                                       "stopped", "not run",  "done",    "skipped",
                                       "ignored", "resolved", "kept" };

  return names[outcome];
}

const char *
mr_status_get_name (MrStatus status)
{
  static const char *const names[] = {
    [MR_STATUS_RUNNING] = "running",
    [MR_STATUS_DONE] = "done",
    [MR_STATUS_FAILED] = "failed",
    [MR_STATUS_STOPPED] = "stopped",
  };

  return names[status];
}

MrBalance
mr_counts_get_balance (const MrCounts *self)
{
  gint64 applied = self->inserted + self->updated + self->deleted;
  gint64 rest = self->captured - applied - self->rejected;

  return (MrBalance){ applied, MAX (rest, 0), MAX (-rest, 0) };
}
