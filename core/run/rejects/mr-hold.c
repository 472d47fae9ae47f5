#include "run/rejects/mr-hold.h"

#include "run/rejects/mr-sifter.h"

#define POSITION "deletes held back"

gboolean
mr_hold_is_holder (const MrStep *step)
{
  return step->target != NULL && step->target->check != NULL && step->target->check->holder == step;
}

gboolean
mr_hold_is_due (const MrLoad *load, const MrTarget *target, gboolean *out_due, GError **error)
{
  *out_due = FALSE;
  return load->options->allow_deletes
         || mr_sifter_find_waiting (mr_sessions_get_sifter (load->sessions), target->check,
                                    mr_sessions_get (load->sessions, target->engine, NULL), out_due,
                                    error);
}

void
mr_hold_tell (MrLoad *load, const MrTarget *target, gint64 n_rows)
{
  if (n_rows == 0)
    return;
  load->held = TRUE;
  mr_sessions_notice (load->sessions,
                      _ ("“%s” keeps rows that may be among the unreadable ones, instead of "
                         "deleting them: %lld. Mend or discard what “millrace rejects %s” lists."),
                      target->datastore->object.name, (long long) n_rows,
                      target->mapping->object.name);
}

gboolean
mr_hold_guard (const MrLoad *load, const MrTarget *target, gint64 n_deleted, GError **error)
{
  const char *name = target->mapping->object.name;
  g_autofree char *message = NULL;

  if (n_deleted == 0 || target->check == NULL || target->check->holder != NULL
      || !mr_sifter_met_new (mr_sessions_get_sifter (load->sessions), target->check))
    return TRUE;
  message = g_strdup_printf (
      _ ("Mapping “%s”: the load would delete rows of “%s” (%lld), which may only have become "
         "unreadable. Mend what “millrace preview %s --rejects” shows.%s"),
      name, target->datastore->object.name, (long long) n_deleted, name,
      load->options->can_ask ? "" : _ (" If they are right, run with --allow-deletes."));
  if (!load->options->dry_run)
    return mr_fail (error, MR_ERROR_MASS_DELETE, "%s", message);
  mr_sessions_notice (load->sessions, "%s", message);
  return TRUE;
}

gboolean
mr_hold_note (const MrLoad *load, const MrGroup *group, GError **error)
{
  return !load->held
         || mr_group_set_position (group, load->sessions,
                                   mr_sessions_get (load->sessions, load->plan->engine, NULL),
                                   POSITION, "true", error);
}

void
mr_hold_check (GHashTable *positions, char **out_reason)
{
  if (*out_reason == NULL && positions != NULL && g_hash_table_contains (positions, POSITION))
    *out_reason = g_strdup (_ ("deletes were held back"));
}
