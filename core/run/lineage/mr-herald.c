#include "run/lineage/mr-herald.h"

#include "run/lineage/mr-courier.h"
#include "run/lineage/mr-run-event.h"
#include "run/mr-notice.h"

typedef struct
{
  MrRunStory *story;
  MrCounts counts; /* of its reports so far */
} Run;

struct _MrHerald
{
  MrProject *project;
  const MrRunOptions *options;
  MrCourier *courier;
  GHashTable *runs; /* mapping -> Run: those that have started and not ended */
};

static void
free_run (gpointer run)
{
  mr_run_story_free (((Run *) run)->story);
  g_free (run);
}

MrHerald *
mr_herald_new (const MrProject *project, const MrRunOptions *options)
{
  MrCourier *courier = options->dry_run ? NULL : mr_courier_new ();
  MrHerald *self;

  if (courier == NULL)
    return NULL;
  self = g_new (MrHerald, 1);
  *self = (MrHerald){ mr_project_ref (project), options, courier,
                      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, free_run) };
  return self;
}

/* Takes @fault (nullable). */
static void
complain (const MrHerald *self, char *fault)
{
  if (fault != NULL)
    mr_notice (self->options, "%s", fault);
  g_free (fault);
}

static void
tell (MrHerald *self, const Run *run, const char *type, const MrCounts *counts, const char *error)
{
  mr_courier_send (self->courier, mr_run_story_tell (run->story, type, counts, error));
  complain (self, mr_courier_take_fault (self->courier));
}

void
mr_herald_free (MrHerald *self)
{
  GHashTableIter iter;
  gpointer run;

  if (self == NULL)
    return;
  g_hash_table_iter_init (&iter, self->runs);
  while (g_hash_table_iter_next (&iter, NULL, &run))
    tell (self, run, "COMPLETE", &((Run *) run)->counts, NULL);
  complain (self, mr_courier_finish (self->courier));
  g_hash_table_unref (self->runs);
  mr_project_unref (self->project);
  g_free (self);
}

void
mr_herald_begin (MrHerald *self, const MrReport *report)
{
  Run *run;

  if (self == NULL || report->is_workflow || g_hash_table_contains (self->runs, report->mapping)
      || mr_project_get (self->project, MR_OBJECT_MAPPING, report->mapping) == NULL)
    return;
  run = g_new0 (Run, 1);
  run->story = mr_run_story_new (self->project, report);
  g_hash_table_insert (self->runs, g_strdup (report->mapping), run);
  tell (self, run, "START", NULL, NULL);
}

/* The error itself may quote rows, and the server is no place for those. */
static char *
describe_failure (const MrReport *report)
{
  const MrStepReport *failed = NULL;

  for (guint i = 0; i < report->steps->len; i++)
    if (((MrStepReport *) report->steps->pdata[i])->error != NULL)
      failed = report->steps->pdata[i];
  if (failed == NULL)
    return g_strdup (_ ("The run failed. Millrace’s own history and log have the cause."));
  return g_strdup_printf (
      _ ("The step “%s” failed. Millrace’s own history and log have the cause."), failed->name);
}

void
mr_herald_finish (MrHerald *self, const MrReport *report)
{
  Run *run = self != NULL ? g_hash_table_lookup (self->runs, report->mapping) : NULL;
  const MrCounts *counts = &report->counts;

  if (run == NULL)
    return;
  if (report->status != MR_STATUS_DONE)
    {
      g_autofree char *failure =
          report->status == MR_STATUS_FAILED ? describe_failure (report) : NULL;

      tell (self, run, failure != NULL ? "FAIL" : "ABORT", NULL, failure);
      g_hash_table_remove (self->runs, report->mapping);
      return;
    }

  run->counts.read += counts->read;
  run->counts.inserted += counts->inserted;
  run->counts.updated += counts->updated;
  run->counts.deleted += counts->deleted;
  run->counts.rejected += counts->rejected;
  if (report->strategy != MR_STRATEGY_REALTIME)
    {
      tell (self, run, "COMPLETE", &run->counts, NULL);
      g_hash_table_remove (self->runs, report->mapping);
    }
  else if (counts->inserted + counts->updated + counts->deleted + counts->rejected > 0)
    tell (self, run, "RUNNING", &run->counts, NULL);
}
