#include "run/inspect/mr-run-costs.h"

#include "base/mr-names.h"

/* Older runs were of smaller tables. */
#define MOST_RUNS 200

typedef struct
{
  MrStrategy strategy;
  gint64 started, duration, rows, changes;
  gboolean loads_all; /* the first under its strategy */
} Sample;

static gboolean
captures (MrStrategy strategy)
{
  return strategy == MR_STRATEGY_MICRO || strategy == MR_STRATEGY_REALTIME;
}

/* The members of a load group begin within a moment of each other, and end together. */
static Sample *
find_sample (GArray *samples, const MrReport *run)
{
  for (guint i = 0; i < samples->len; i++)
    {
      Sample *sample = &g_array_index (samples, Sample, i);

      if (sample->started + sample->duration == run->started + run->duration)
        return sample;
    }
  return NULL;
}

/* Adds the runs of a group's first member as samples, oldest first, and the others' to those. */
static void
add_samples (GArray *samples, const GPtrArray *runs, const char *context, gboolean is_first)
{
  for (guint i = runs->len; i-- > 0;)
    {
      const MrReport *run = runs->pdata[i];
      Sample fresh = { run->strategy, run->started, run->duration };
      Sample *sample;

      if (run->status != MR_STATUS_DONE || run->is_workflow
          || !mr_name_equal (run->context, context))
        continue;
      fresh.loads_all =
          samples->len == 0
          || g_array_index (samples, Sample, samples->len - 1).strategy != run->strategy;
      if (is_first)
        g_array_append_val (samples, fresh);
      if ((sample = find_sample (samples, run)) == NULL)
        continue;
      sample->rows += MAX (run->counts.read, run->counts.captured);
      sample->changes += captures (run->strategy) ? run->counts.captured
                                                  : mr_counts_get_balance (&run->counts).applied;
    }
}

static int
compare_numbers (gconstpointer a, gconstpointer b)
{
  return (*(const double *) a > *(const double *) b) - (*(const double *) a < *(const double *) b);
}

/* Empties @numbers. */
static double
take_median (GArray *numbers)
{
  double median;

  g_array_sort (numbers, compare_numbers);
  median = numbers->len > 0 ? g_array_index (numbers, double, numbers->len / 2) : 0;
  g_array_set_size (numbers, 0);
  return median;
}

/* A line through the medians of slopes and offsets, which a few slow runs do not bend. A batch does
 * the same work whatever has changed. */
static MrCycleCost
fit (const GArray *all, MrStrategy strategy)
{
  g_autoptr (GPtrArray) own = g_ptr_array_new ();
  g_autoptr (GArray) numbers = g_array_new (FALSE, FALSE, sizeof (double));
  MrCycleCost cost = { 0 };

  for (guint i = 0; i < all->len; i++)
    if (g_array_index (all, Sample, i).strategy == strategy
        && (!g_array_index (all, Sample, i).loads_all || strategy == MR_STRATEGY_BATCH))
      g_ptr_array_add (own, &g_array_index (all, Sample, i));
  for (guint i = 0; strategy != MR_STRATEGY_BATCH && i < own->len; i++)
    for (guint j = 0; j < own->len; j++)
      {
        const Sample *a = own->pdata[i], *b = own->pdata[j];
        double slope;

        if (a->changes <= b->changes)
          continue;
        slope = (double) (a->duration - b->duration) / (double) (a->changes - b->changes);
        g_array_append_val (numbers, slope);
      }
  cost.per_change = take_median (numbers);
  cost.per_change = MAX (cost.per_change, 0);
  for (guint i = 0; i < own->len; i++)
    {
      const Sample *sample = own->pdata[i];
      double offset = (double) sample->duration - cost.per_change * (double) sample->changes;

      g_array_append_val (numbers, offset);
    }
  cost.fixed = take_median (numbers);
  cost.fixed = MAX (cost.fixed, G_TIME_SPAN_MILLISECOND);
  cost.n_runs = own->len;
  return cost;
}

/* A real-time run takes in changes until it ends, and any other those up to its start. */
static gint64
get_horizon (const Sample *sample)
{
  return sample->started + (sample->strategy == MR_STRATEGY_REALTIME ? sample->duration : 0);
}

gboolean
mr_run_costs_read (MrRunCosts *self, MrHistory *history, const GPtrArray *mappings,
                   const char *context, GError **error)
{
  g_autoptr (GArray) samples = g_array_new (FALSE, FALSE, sizeof (Sample));

  *self = (MrRunCosts){ .at_sources = TRUE };
  for (guint m = 0; m < mappings->len; m++)
    {
      g_autoptr (GPtrArray) runs =
          mr_history_list (history, mr_object_get_name (mappings->pdata[m]), MOST_RUNS, error);

      if (runs == NULL)
        return FALSE;
      add_samples (samples, runs, context != NULL ? context : MR_DEFAULT_CONTEXT, m == 0);
    }
  for (guint i = 0; i < samples->len; i++)
    {
      const Sample *sample = &g_array_index (samples, Sample, i);

      if (sample->strategy == MR_STRATEGY_BATCH)
        self->rows = sample->rows;
      if (sample->loads_all)
        continue;
      self->changes += sample->changes;
      self->span += MAX (get_horizon (sample) - get_horizon (sample - 1), 0);
      self->at_sources &= captures (sample->strategy);
    }
  /* The record of a real-time run is of a stretch of time, and tells nothing of its cycles. */
  for (MrStrategy strategy = MR_STRATEGY_BATCH; strategy < MR_STRATEGY_REALTIME; strategy++)
    self->costs[strategy] = fit (samples, strategy);
  return TRUE;
}
