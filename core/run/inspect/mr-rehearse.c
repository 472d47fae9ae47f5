#include "run/inspect/mr-rehearse.h"

#include "run/inspect/mr-stage.h"
#include "run/load/mr-loader.h"
#include "run/mr-selection.h"

#define SAMPLE_ROWS 20000
#define ROUNDS 6
#define CHANGES_PER_ROUND 40
#define MAX_REFUSED_ROUNDS 12

typedef struct
{
  guint32 seed;
  guint n_changes;
} Round;

typedef struct
{
  const MrRunOptions *options;
  GCancellable *cancellable;
  GPtrArray *mappings;
  MrStage *stage;
  Round rounds[ROUNDS];
  guint n_rounds;
} Script;

static void
rehearsal_clear (gpointer data)
{
  g_free (((MrRehearsal *) data)->error);
}

gboolean
mr_rehearsal_is_equal (const MrRehearsal *self)
{
  return self->missing == 0 && self->extra == 0 && self->error == NULL;
}

static void
show_progress (const Script *self, const MrRehearsal *result)
{
  const MrRunCallbacks *callbacks = &self->options->callbacks;
  g_autofree char *step =
      g_strdup_printf (_ ("Rehearse %s"), mr_strategy_get_name (result->strategy));
  MrProgress progress = { mr_object_get_name (self->mappings->pdata[0]),
                          step,
                          result->strategy - MR_STRATEGY_BATCH,
                          MR_STRATEGY_VIRTUAL - MR_STRATEGY_BATCH,
                          result->changes,
                          (double) result->cycles / (self->n_rounds + 1) };

  if (callbacks->progress != NULL)
    callbacks->progress (&progress, callbacks->data);
}

/* Only a real-time load keeps its connections from cycle to cycle. */
static gboolean
load (MrLoader *loader, MrProject **project, GError **error)
{
  if (!mr_stage_cycle (loader, project, error))
    return FALSE;
  if (mr_loader_get_strategy (loader) != MR_STRATEGY_REALTIME)
    mr_loader_close (loader);
  return TRUE;
}

static gboolean
compare (const Script *self, const MrProject *project, const MrRunOptions *options,
         MrRehearsal *result, GError **error)
{
  for (guint m = 0; m < self->mappings->len; m++)
    {
      g_autoptr (GPtrArray) differences =
          mr_verify (project, mr_object_get_name (self->mappings->pdata[m]), options,
                     self->cancellable, error);

      if (differences == NULL)
        return FALSE;
      for (guint i = 0; i < differences->len; i++)
        {
          result->missing += ((MrDifference *) differences->pdata[i])->missing;
          result->extra += ((MrDifference *) differences->pdata[i])->extra;
        }
    }
  return TRUE;
}

/* Goes through the script from its start, under the strategy of @result. */
static gboolean
play (const Script *self, MrRehearsal *result, GError **error)
{
  MrRunOptions options = { self->options->context, self->options->variables, result->strategy,
                           .allow_deletes = TRUE };
  g_autoptr (MrProject) project = mr_project_ref (mr_stage_get_project (self->stage));
  g_autoptr (GPtrArray) loads =
      mr_split_into_loads (project, self->mappings, options.context, options.strategy, error);
  g_autoptr (GPtrArray) loaders = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_loader_free);

  if (loads == NULL || !mr_stage_reset (self->stage, error))
    return FALSE;
  for (guint i = 0; i < loads->len; i++)
    g_ptr_array_add (loaders, mr_loader_new (loads->pdata[i], &options, self->cancellable));
  while (result->cycles <= self->n_rounds && mr_rehearsal_is_equal (result))
    {
      const Round *round = result->cycles > 0 ? &self->rounds[result->cycles - 1] : NULL;

      show_progress (self, result);
      result->cycles++;
      if (round != NULL
          && !mr_stage_change (self->stage, round->seed, round->n_changes, &result->changes, error))
        return FALSE;
      for (guint i = 0; i < loaders->len; i++)
        if (!load (loaders->pdata[i], &project, error))
          return FALSE;
      if (!compare (self, project, &options, result, error))
        return FALSE;
    }
  return TRUE;
}

/* Changes that even a batch refuses, such as those that repeat a key of the result, say nothing of
 * the strategies. Such a round is replaced by a smaller one, and in the end left out. */
static gboolean
write_script (Script *self, guint32 seed, MrRehearsal *batch, GError **error)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);

  for (self->n_rounds = 0; self->n_rounds < ROUNDS; self->n_rounds++)
    self->rounds[self->n_rounds] = (Round){ g_rand_int (random), CHANGES_PER_ROUND };
  for (guint n_refused = 0;; n_refused++)
    {
      g_autoptr (GError) failure = NULL;

      *batch = (MrRehearsal){ MR_STRATEGY_BATCH };
      if (play (self, batch, &failure))
        return TRUE;
      if (batch->cycles <= 1 || failure->code == MR_ERROR_CANCELLED
          || n_refused > MAX_REFUSED_ROUNDS)
        {
          g_propagate_error (error, g_steal_pointer (&failure));
          return FALSE;
        }
      if (n_refused == MAX_REFUSED_ROUNDS)
        self->n_rounds = batch->cycles - 2;
      for (Round *round = &self->rounds[batch->cycles - 2]; round < self->rounds + ROUNDS; round++)
        *round = (Round){ g_rand_int (random), MAX (round->n_changes / 2, 2) };
    }
}

/* A group that follows changes is loaded whole. */
static GPtrArray *
list_mappings (const MrProject *project, const char *name, const char *context, GError **error)
{
  g_autoptr (GPtrArray) named =
      mr_select_mappings (project, (const char *const[]){ name, NULL }, FALSE, error);
  g_autoptr (GPtrArray) loads =
      named != NULL ? mr_split_into_loads (project, named, context, MR_STRATEGY_MINI, error) : NULL;
  GPtrArray *mappings = loads != NULL ? g_ptr_array_new () : NULL;

  for (guint i = 0; loads != NULL && i < loads->len; i++)
    g_ptr_array_extend (mappings, loads->pdata[i], NULL, NULL);
  return mappings;
}

GArray *
mr_rehearse (const MrProject *project, const char *name, guint32 seed, const MrRunOptions *options,
             GCancellable *cancellable, GError **error)
{
  g_autoptr (GPtrArray) mappings = list_mappings (project, name, options->context, error);
  g_autoptr (MrStage) stage =
      mappings != NULL ? mr_stage_new (project, mappings, SAMPLE_ROWS, options, cancellable, error)
                       : NULL;
  g_autoptr (GArray) results = g_array_new (FALSE, FALSE, sizeof (MrRehearsal));
  Script self = { options, cancellable, mappings, stage };
  MrRehearsal result;

  g_array_set_clear_func (results, rehearsal_clear);
  if (stage == NULL || !write_script (&self, seed, &result, error))
    return NULL;
  g_array_append_val (results, result);
  for (MrStrategy strategy = MR_STRATEGY_MINI; strategy <= MR_STRATEGY_REALTIME; strategy++)
    {
      g_autoptr (GError) failure = NULL;

      result = (MrRehearsal){ strategy };
      if (!play (&self, &result, &failure))
        result.error = g_strdup (failure->message);
      g_array_append_val (results, result);
      if (!mr_check_cancelled (cancellable, error))
        return NULL;
    }
  return g_steal_pointer (&results);
}
