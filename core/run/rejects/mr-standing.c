#include "run/rejects/mr-standing.h"

#include "plan/target/mr-plan-check.h"
#include "run/load/mr-step-run.h"

/* Users discard rejects between cycles. Looking for that takes at most this part of the time. */
#define SHARE 200

/* Returns: -1 on failure. */
static gint64
count (const MrLoad *load, const MrTarget *target)
{
  MrSession *session =
      target->check != NULL ? mr_sessions_get (load->sessions, target->engine, NULL) : NULL;
  g_autoptr (GArray) fields = mr_fields_new ();
  g_autoptr (MrBatch) row = NULL;

  if (target->check == NULL)
    return 0;
  mr_fields_add (fields, "n", mr_type_of (MR_KIND_INTEGER));
  if (session != NULL)
    row = mr_session_fetch (session, target->check->waiting, fields, 1, NULL);
  return row != NULL && row->n_rows > 0 ? row->values[0].integer : -1;
}

void
mr_standing_tell (MrStanding *self, const MrLoad *load)
{
  const MrRunCallbacks *callbacks = &load->options->callbacks;
  gint64 started = g_get_monotonic_time ();
  gboolean any = FALSE;

  if (callbacks->standing == NULL || load->options->dry_run
      || (load->follows && !load->sifted && started < self->due))
    return;
  for (guint i = 0; i < load->plan->targets->len; i++)
    {
      const MrTarget *target = load->plan->targets->pdata[i];
      g_autofree char *name =
          g_strconcat (target->mapping->object.name, " ", target->component, NULL);
      MrStandingNews news = { name, count (load, target) };

      any |= news.n_rows != 0;
      if (news.n_rows >= 0)
        callbacks->standing (&news, callbacks->data);
    }
  self->due = any ? started + SHARE * (g_get_monotonic_time () - started) : G_MAXINT64;
}
