#include "run/audit/mr-balance.h"

/* The planner's own steps only pass on what the capture module has reported. */
static gboolean
reports_rows (const MrStep *step)
{
  const MrTable *table = step->into != NULL ? step->into : step->fills;
  const MrFeed *feed = step->feed;

  if (step->read != NULL && (step->read->log_part == MR_LOG_PART_NEW || step->read->new_events))
    return TRUE;
  return step->module != NULL && table != NULL
         && (table == feed->touched || table == feed->delta || table == feed->replica);
}

static void
credit_readers (const MrLoad *load, const MrFeed *feed, gint64 n_rows)
{
  const char *credited = NULL;

  for (guint i = 0; i < load->plan->reads->len; i++)
    {
      const MrRead *read = load->plan->reads->pdata[i];
      MrReport *report;

      if (read->datastore != feed->datastore || read->mapping == credited)
        continue;
      if ((report = g_hash_table_lookup (load->by_mapping, read->mapping)) != NULL)
        report->counts.captured += n_rows;
      credited = read->mapping;
    }
}

void
mr_balance_note_step (const MrLoad *load, const MrStep *step, const MrStepResult *result,
                      MrReport *report)
{
  if (step->feed != NULL && result->rows > 0 && reports_rows (step))
    {
      if (step->feed->is_native)
        report->counts.captured += result->rows;
      else
        credit_readers (load, step->feed, result->rows);
    }
  if (step->feed != NULL)
    return;
  if (step->read != NULL ? step->read->from_source : step->kind == MR_STEP_REJECT)
    report->counts.captured += result->read;
  /* A full pass reads no trace of a row that went, and finds it by its absence. */
  if (step->counts == MR_COUNTS_DELETED && !load->follows)
    report->counts.captured += result->rows;
}
