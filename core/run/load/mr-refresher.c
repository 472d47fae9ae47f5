#include "run/load/mr-refresher.h"

#include "run/load/mr-variables.h"

/* Real-time cycles may be a millisecond apart, and each query opens its own connections. */
#define REALTIME_PAUSE G_TIME_SPAN_SECOND

void
mr_refresher_clear (MrRefresher *self)
{
  g_clear_pointer (&self->values, g_hash_table_unref);
}

gboolean
mr_refresher_bind (MrRefresher *self, const MrProject *project, const MrPlan *plan,
                   MrSessions *sessions, gboolean *out_changed, GError **error)
{
  g_autoptr (GPtrArray) variables =
      mr_variables_list_queried (project, plan, mr_sessions_get_options (sessions));
  gint64 now = g_get_monotonic_time ();
  gboolean due = plan->strategy != MR_STRATEGY_REALTIME || plan->engine == NULL
                 || now >= self->fetched + REALTIME_PAUSE;

  *out_changed = FALSE;
  if (self->values == NULL)
    self->values = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  for (guint i = 0; i < variables->len; i++)
    {
      const MrVariable *variable = variables->pdata[i];
      gboolean repeats = g_str_equal (mr_object_get (variable, "refresh"), "cycle");
      g_autofree char *name = g_strconcat (MR_PARAMETER_VARIABLE, variable->object.name, NULL);
      const MrValue *last = g_hash_table_lookup (self->values, name);
      const MrValue *value;

      self->repeats |= repeats;
      if (last != NULL && !(repeats && due))
        {
          mr_sessions_bind_value (sessions, name, last);
          continue;
        }
      if ((value = mr_variable_fetch (project, variable, sessions, error)) == NULL)
        return FALSE;
      *out_changed |= last == NULL || mr_value_compare (last, value) != 0;
      g_hash_table_insert (self->values, g_steal_pointer (&name), mr_value_dup (value));
    }
  self->fetched = due ? now : self->fetched;
  return TRUE;
}
