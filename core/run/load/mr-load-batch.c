/* The one cycle of a load that follows no changes. */
#include "run/load/mr-load.h"

#include "run/load/mr-backfill.h"
#include "run/target/mr-compaction.h"
#include "run/target/mr-ownership.h"
#include "run/target/mr-receipt.h"
#include "run/target/mr-sharing.h"

/* Runs the steps from *@index on that are set-up, or else all that are left. */
static gboolean
run_steps (MrLoad *self, guint *index, gboolean set_up, GError **error)
{
  for (; *index < self->plan->steps->len; ++*index)
    {
      const MrStep *step = self->plan->steps->pdata[*index];

      if (set_up && step->when != MR_WHEN_SET_UP)
        break;
      if (step->pass != MR_PASS_CHANGES && step->when != MR_WHEN_ACKNOWLEDGE
          && !mr_load_run_step (self, *index, NULL, error))
        return FALSE;
    }
  return TRUE;
}

/* An outbox sees to its table itself, once it has noted the snapshot. */
static void
compact_targets (const MrLoad *self)
{
  for (guint i = 0; self->options->shipment == NULL && i < self->plan->targets->len; i++)
    {
      const MrTarget *target = self->plan->targets->pdata[i];
      const MrTargetFacts *facts = self->facts->pdata[i];
      const MrClusterDriver *cluster = target->place->driver->cluster;
      MrSession *session =
          cluster != NULL ? mr_sessions_get (self->sessions, target->place, NULL) : NULL;
      MrTrace trace;

      if (session != NULL && facts->table != NULL && mr_load_has_changed (self, target)
          && cluster->trace (session, target->datastore, NULL, &trace, NULL))
        mr_compaction_consider (session, target->datastore, facts->adopted, &trace, self->sessions);
    }
}

/* Sessions may stay open until the next change, and a snapshot must not. */
static gboolean
commit_batch (MrLoad *self, GError **error)
{
  if (!mr_ownership_resample (self->plan, self->sessions, error)
      || !mr_sessions_commit (self->sessions, self->plan, error))
    return FALSE;
  mr_ownership_mark (self->plan, self->sessions);
  compact_targets (self);
  for (guint i = 0; i < self->plan->reads->len; i++)
    {
      const MrPlace *place = ((MrRead *) self->plan->reads->pdata[i])->place;

      if (!place->written && place->driver->snapshot != NULL && !place->driver->is_path)
        place->driver->rollback (mr_sessions_get (self->sessions, place, NULL));
    }
  return TRUE;
}

/* A real-time run keeps its connections, and an open snapshot would keep its locks. */
static gboolean
end_snapshots (const MrLoad *self)
{
  for (guint i = 0; self->plan->strategy == MR_STRATEGY_REALTIME && i < self->plan->places->len;
       i++)
    {
      const MrPlace *place = self->plan->places->pdata[i];
      MrSession *session = place->written || place->driver->is_path
                               ? NULL
                               : mr_sessions_get (self->sessions, place, NULL);

      if (session != NULL)
        place->driver->rollback (session);
    }
  return TRUE;
}

/* Where DDL commits, a procedure that has any waits until the load is whole. */
static gboolean
run_late_procedures (MrLoad *self, GError **error)
{
  for (guint i = 0; i < self->plan->steps->len; i++)
    {
      const MrStep *step = self->plan->steps->pdata[i];

      if (step->is_procedure && step->when == MR_WHEN_ACKNOWLEDGE
          && !mr_load_run_step (self, i, NULL, error))
        {
          g_prefix_error (error, "%s ", _ ("The rows are loaded, but a procedure failed."));
          return FALSE;
        }
    }
  return TRUE;
}

gboolean
mr_load_run_batch (MrLoad *self, GError **error)
{
  MrReceipt receipt = mr_receipt_begin (self);
  guint index = 0;

  return mr_backfill_enter (self, error) && mr_sharing_enter (self, error)
         && mr_load_conform (self, error)
         && mr_sessions_snapshot (self->sessions, self->plan, error)
         && run_steps (self, &index, TRUE, error) && mr_load_conform_shared (self, error)
         && run_steps (self, &index, FALSE, error) && mr_load_guard_deletes (self, error)
         && mr_sharing_leave (self, error) && mr_backfill_leave (self, error)
         && mr_receipt_leave (&receipt, self, NULL, NULL, TRUE, TRUE, error)
         && (self->options->dry_run || commit_batch (self, error)) && end_snapshots (self)
         && run_late_procedures (self, error);
}
