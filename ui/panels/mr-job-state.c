#include "panels/mr-job-state.h"

#include "common/mr-format.h"
#include "panels/mr-job-news.h"
#include "run/inspect/mr-rehearse.h"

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
  append_count (text, _ ("%s rejected"), counts->rejected);
  return g_string_free (g_string_append (text, text->len == 0 ? _ ("No changes") : ""), FALSE);
}

void
mr_job_state_take_summary (MrJobState *self, char *summary)
{
  g_free (self->summary);
  self->summary = summary;
}

void
mr_job_state_tell_differences (MrJobState *self, const GPtrArray *differences)
{
  gint64 rows = 0, wrong = 0;
  g_autofree char *count = NULL;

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
      mr_string_add_paragraph (self->details, text);
      if (self->sample == NULL)
        self->sample = each->sample;
    }
  count = mr_rows_describe (wrong > 0 ? wrong : rows);
  mr_job_state_take_summary (
      self, g_strdup_printf (wrong > 0 ? _ ("Differences in %s") : _ ("Verified: %s"), count));
  self->status = wrong > 0 ? MR_STATUS_FAILED : MR_STATUS_DONE;
}

static char *
describe_rehearsal (const MrRehearsal *rehearsal)
{
  const char *title = _ (mr_strategy_get_spec (rehearsal->strategy)->title);
  g_autofree char *changes = mr_count_describe (rehearsal->changes);
  g_autofree char *missing = mr_rows_describe (rehearsal->missing);
  g_autofree char *extra = mr_rows_describe (rehearsal->extra);

  if (rehearsal->error != NULL)
    return g_strdup_printf (_ ("%s failed: %s"), title, rehearsal->error);
  if (mr_rehearsal_is_equal (rehearsal))
    return g_strdup_printf (_ ("%s: the right rows throughout (cycles: %u, changes: %s)."), title,
                            rehearsal->cycles, changes);
  return g_strdup_printf (_ ("%s: after cycle %u the targets lacked %s, and had %s too many."),
                          title, rehearsal->cycles, missing, extra);
}

void
mr_job_state_tell_rehearsals (MrJobState *self, const GArray *rehearsals, guint32 seed)
{
  g_autofree char *scope = g_strdup_printf (
      _ ("This ran on a copy of the sources, with changes made up from the seed %u."), seed);
  gboolean equal = TRUE;

  for (guint i = 0; i < rehearsals->len; i++)
    {
      const MrRehearsal *rehearsal = &g_array_index (rehearsals, MrRehearsal, i);
      g_autofree char *text = describe_rehearsal (rehearsal);

      mr_string_add_paragraph (self->details, text);
      equal &= mr_rehearsal_is_equal (rehearsal);
    }
  mr_string_add_paragraph (self->details, scope);
  mr_job_state_take_summary (
      self, g_strdup (equal ? _ ("All strategies agree") : _ ("The rehearsal failed")));
  self->status = equal ? MR_STATUS_DONE : MR_STATUS_FAILED;
}
