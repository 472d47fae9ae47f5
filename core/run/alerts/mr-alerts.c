#include "run/alerts/mr-alerts.h"

#include "base/mr-duration.h"
#include "run/alerts/mr-run-tables.h"
#include "run/mr-notice.h"

#define LONGEST_WAIT (15 * G_TIME_SPAN_MINUTE)
#define MOST_TOLD 20 /* rows, of one evaluation */

static void
tell_rows (const MrAlerts *self, const char *condition, const GPtrArray *rows, gboolean raised)
{
  for (guint i = 0; i < MIN (rows->len, MOST_TOLD); i++)
    {
      g_autofree char *row = mr_row_describe (rows->pdata[i]);

      mr_notice (self->options,
                 raised ? _ ("Condition “%s” has become true: %s")
                        : _ ("Condition “%s” is no longer true: %s"),
                 condition, row);
    }
  if (rows->len > MOST_TOLD)
    mr_notice (self->options, _ ("The same goes for others, %u rows in all."), rows->len);
}

static MrAlertStore *
open_holding (const MrAlerts *self, MrObjectKind kind, const char *name, GError **error)
{
  g_autoptr (MrAlertStore) store = mr_alert_store_open (self->state, self->options->context, error);

  return store != NULL && mr_alert_store_hold (store, kind, name, self->cancellable, error)
             ? g_steal_pointer (&store)
             : NULL;
}

GPtrArray *
mr_alerts_evaluate (const MrAlerts *self, const MrObject *condition, const GPtrArray *jobs,
                    GError **error)
{
  const char *context = self->options->context;
  g_autoptr (MrAlertStore) store = open_holding (self, MR_OBJECT_CONDITION, condition->name, error);
  g_autoptr (GPtrArray) raised = g_ptr_array_new_with_free_func ((GDestroyNotify) g_variant_unref);
  g_autoptr (GPtrArray) cleared = g_ptr_array_new_with_free_func ((GDestroyNotify) g_variant_unref);
  g_autoptr (GPtrArray) findings = store != NULL
                                       ? mr_condition_find (self->project, condition, jobs,
                                                            self->options, self->cancellable, error)
                                       : NULL;
  g_auto (GStrv) unknown = NULL;

  if (findings != NULL && mr_run_tables_is_by_mapping (mr_object_get (condition, "query")))
    unknown = mr_run_tables_list_unknown (context != NULL ? context : MR_DEFAULT_CONTEXT,
                                          self->options->history, jobs);
  if (findings == NULL
      || !mr_alert_store_record (store, self->project, condition, findings,
                                 (const char *const *) unknown, raised, cleared, error))
    return NULL;
  tell_rows (self, condition->name, raised, TRUE);
  tell_rows (self, condition->name, cleared, FALSE);
  return g_steal_pointer (&findings);
}

/* If its action was renamed meanwhile, its condition has the new name. */
static const MrObject *
find_action (const MrProject *project, const MrDelivery *delivery, GError **error)
{
  const MrObject *condition =
      delivery->condition != NULL
          ? mr_project_get (project, MR_OBJECT_CONDITION, delivery->condition)
          : NULL;
  const char *property = g_str_equal (delivery->event, "cleared") ? "cleared" : "action";
  const char *name = delivery->action;

  if (mr_project_find (project, MR_OBJECT_ACTION, name, NULL) == NULL && condition != NULL
      && mr_object_get (condition, property) != NULL)
    name = mr_object_get (condition, property);
  return mr_project_find (project, MR_OBJECT_ACTION, name, error);
}

static gint64
get_wait (const MrObject *action, gint64 attempts)
{
  gint64 first = LONGEST_WAIT, wait;

  if (action != NULL)
    mr_duration_parse (mr_object_get (action, "back-off"), &first, NULL);
  for (wait = first; attempts > 0 && wait < LONGEST_WAIT; attempts--)
    wait *= 2;
  return MAX (first, MIN (wait, LONGEST_WAIT));
}

/* Sets @out_goes_on unless other deliveries of its action would fare no better. */
static gboolean
attempt (const MrAlerts *self, MrAlertStore *store, const MrDelivery *delivery,
         gboolean *out_goes_on, GError **error)
{
  g_autoptr (GError) failure = NULL;
  const MrObject *action = find_action (self->project, delivery, &failure);
  MrCall call = { delivery->id, delivery->row, delivery->condition, delivery->event,
                  delivery->time };
  gint64 wait = get_wait (action, delivery->attempts), next;
  g_autofree char *length = mr_duration_describe (wait);

  *out_goes_on = FALSE;
  if (action != NULL
      && mr_action_perform (self->project, action, &call, self->options, self->cancellable,
                            &failure))
    {
      if (!mr_alert_store_note (store, delivery->number, NULL, 0, error))
        return FALSE;
      mr_notice (self->options, _ ("Action “%s” is done, as delivery %ld."), action->name,
                 (long) delivery->number);
      return *out_goes_on = TRUE;
    }
  next = g_get_real_time () + wait;
  if (!mr_check_cancelled (self->cancellable, error)
      || !mr_alert_store_note (store, delivery->number, failure->message, next, error)
      || (failure->code == MR_ERROR_TRANSIENT
          && !mr_alert_store_defer (store, delivery->action, next, error)))
    return FALSE;
  *out_goes_on = failure->code != MR_ERROR_TRANSIENT;
  return mr_fail (error, (MrError) failure->code,
                  _ ("%s Delivery %ld is kept, and is due again in %s."), failure->message,
                  (long) delivery->number, length);
}

gboolean
mr_alerts_deliver (const MrAlerts *self, const char *action, gboolean eagerly, GError **error)
{
  g_autoptr (MrAlertStore) store = open_holding (self, MR_OBJECT_ACTION, action, error);
  gboolean well = store != NULL, goes_on = well;

  for (gint64 after = 0; goes_on;)
    {
      g_autoptr (GPtrArray) due = mr_alert_store_get_due (
          store, action, after, eagerly ? G_MAXINT64 : g_get_real_time (), well ? error : NULL);

      if (due == NULL || due->len == 0)
        return due != NULL && well;
      after = ((MrDelivery *) due->pdata[0])->number;
      well &= attempt (self, store, due->pdata[0], &goes_on, well ? error : NULL);
    }
  return well;
}

gboolean
mr_alerts_invoke (const MrAlerts *self, const char *name, GVariant *row, GError **error)
{
  const MrObject *action = mr_project_find (self->project, MR_OBJECT_ACTION, name, error);
  g_autoptr (MrAlertStore) store = NULL;
  g_autoptr (GPtrArray) added = NULL;
  gint64 number;

  if (action == NULL || !mr_action_check (self->project, action, row, error)
      || (store = open_holding (self, MR_OBJECT_ACTION, action->name, error)) == NULL
      || !mr_alert_store_add (store, action->name, row, &number, error)
      || (added = mr_alert_store_get (store, number, error)) == NULL)
    return FALSE;
  return added->len == 0 || attempt (self, store, added->pdata[0], &(gboolean){ 0 }, error);
}
