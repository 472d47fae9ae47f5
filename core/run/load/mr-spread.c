/* Rows that come by other connections commit a little before the load does, under another name. A
 * reader whose snapshot is from that time later sees them, but nothing else of the load. So they
 * must be all that the load has to show. */
#include "run/load/mr-spread.h"

#include "run/mr-workload.h"

static MrSession *
get_session (const MrLoad *load)
{
  const MrTarget *target = load->plan->targets->len == 1 ? load->plan->targets->pdata[0] : NULL;

  return target != NULL && target->place == target->engine && target->place->driver->spreads
             ? mr_sessions_get (load->sessions, target->place, NULL)
             : NULL;
}

static gboolean
is_limited (const MrLoad *load, const MrPlace *place)
{
  gconstpointer connection =
      mr_project_get (load->project, MR_OBJECT_CONNECTION, place->connection);

  return mr_object_get_count (connection, "concurrency") > 0
         || mr_object_get_count (connection, "rate") > 0;
}

/* Others may be reading a table that is there, so only a missing one can be swapped unseen. */
static gboolean
is_missing (const MrLoad *load, const MrTarget *target, MrSession *session)
{
  g_autoptr (GError) failure = NULL;
  g_autofree char *sql = g_strdup_printf ("SELECT 1 FROM %s WHERE 1 = 0", target->table->name);

  return !session->driver->execute (session, sql, NULL, &failure)
         && failure->code == MR_ERROR_NOT_FOUND;
}

gboolean
mr_spread_offer (const MrLoad *load)
{
  MrSession *session = get_session (load);
  const MrTarget *target = session != NULL ? load->plan->targets->pdata[0] : NULL;

  if (session != NULL)
    session->spreads = !load->options->dry_run && load->options->chunk == NULL
                       && target->scope == NULL && !is_limited (load, target->place)
                       && is_missing (load, target, session);
  return TRUE;
}

static gboolean
does_more (const MrStep *step)
{
  return step->is_procedure
         || (step->kind == MR_STEP_SQL && step->counts != MR_COUNTS_NOTHING
             && step->pass != MR_PASS_CHANGES
             && (step->when == MR_WHEN_FIRST || step->when == MR_WHEN_CYCLE));
}

void
mr_spread_review (const MrLoad *load)
{
  MrSession *session = get_session (load);

  if (session == NULL)
    return;
  session->spreads &= !((MrTarget *) load->plan->targets->pdata[0])->has_own;
  for (guint i = 0; i < load->plan->steps->len; i++)
    session->spreads &= !does_more (load->plan->steps->pdata[i]);
}
