#include "run/target/mr-sharing.h"

#include "plan/target/mr-watch-name.h"
#include "run/load/mr-step-run.h"
#include "run/target/mr-group.h"
#include "run/target/mr-vacancy.h"

static gboolean
is_shared (const MrTarget *target)
{
  return target->scope != NULL && target->place == target->engine
         && target->place->driver->cluster == NULL;
}

/* Returns: (transfer full): each other MrGroup that watches @target, and is not disturbed yet. */
static GPtrArray *
list_sharers (const MrLoad *load, const MrTarget *target, MrSession *session, GError **error)
{
  g_autofree char *pass = mr_watch_dup_shared_pass (target->datastore);
  GPtrArray *groups = mr_group_list_any (session, error);

  for (guint i = groups != NULL ? groups->len : 0; i-- > 0;)
    {
      const MrGroup *group = groups->pdata[i];

      if (group->disturbed || strstr (group->unwatch, pass) == NULL
          || g_strcmp0 (group->id, load->plan->state) == 0)
        g_ptr_array_remove_index (groups, i);
    }
  return groups;
}

static gboolean
disturb_if_it_had_rows (const MrGroup *group, MrSession *session, GError **error)
{
  g_autoptr (GHashTable) positions = mr_group_find (session, group->id, NULL, error);

  for (guint i = 0; positions != NULL && group->claims[i] != NULL; i++)
    if (mr_vacancy_had_rows (positions, i))
      return mr_group_set_disturbed (group, session, TRUE, error);
  return positions != NULL;
}

/* Once this load has filled it again, the others could not tell that the table was truncated. */
static gboolean
tell_of_truncation (const MrLoad *load, const MrTarget *target, MrSession *session, GError **error)
{
  g_autofree char *sql = g_strdup_printf ("SELECT 1 WHERE EXISTS (%s)", target->probe);
  g_autoptr (GPtrArray) sharers = NULL;
  g_autoptr (MrBatch) row = NULL;

  if (((MrTargetFacts *) load->facts->pdata[target->index])->table == NULL)
    return TRUE;
  if ((row = mr_session_fetch (session, sql, NULL, 1, error)) == NULL || row->n_rows > 0)
    return row != NULL;
  sharers = list_sharers (load, target, session, error);
  for (guint i = 0; sharers != NULL && i < sharers->len; i++)
    if (!disturb_if_it_had_rows (sharers->pdata[i], session, error))
      return FALSE;
  return sharers != NULL;
}

static gboolean
enter (MrLoad *load, const MrTarget *target, GError **error)
{
  MrSession *session = mr_sessions_get (load->sessions, target->engine, NULL);
  const MrSyntax *syntax = session->driver->syntax;

  /* A session that follows changes has had its passes since it was opened. */
  if (syntax->exempt != NULL)
    return (load->plan->engine != NULL || mr_group_exempt (NULL, load->plan, session, error))
           && (!syntax->misses_truncation || tell_of_truncation (load, target, session, error));
  /* A database without passes has one writer, so what disturbs these from now on is this load. */
  return (load->sharers->pdata[target->index] = list_sharers (load, target, session, error))
         != NULL;
}

static void
free_groups (gpointer groups)
{
  if (groups != NULL)
    g_ptr_array_unref (groups);
}

gboolean
mr_sharing_enter (MrLoad *load, GError **error)
{
  const GPtrArray *targets = load->plan->targets;

  g_clear_pointer (&load->sharers, g_ptr_array_unref);
  load->sharers = g_ptr_array_new_with_free_func (free_groups);
  g_ptr_array_set_size (load->sharers, (int) targets->len);
  for (guint i = 0; i < targets->len; i++)
    if (is_shared (targets->pdata[i]) && !enter (load, targets->pdata[i], error))
      return FALSE;
  return TRUE;
}

static gboolean
calm_sharers (const MrLoad *load, const MrTarget *target, GError **error)
{
  const GPtrArray *groups = load->sharers->pdata[target->index];

  for (guint i = 0; groups != NULL && i < groups->len; i++)
    if (!mr_group_set_disturbed (
            groups->pdata[i], mr_sessions_get (load->sessions, target->engine, NULL), FALSE, error))
      return FALSE;
  return TRUE;
}

gboolean
mr_sharing_leave (MrLoad *load, GError **error)
{
  const GPtrArray *targets = load->plan->targets;

  for (guint i = 0; i < targets->len; i++)
    if (!calm_sharers (load, targets->pdata[i], error))
      return FALSE;
  /* A batch passes the watch of its own mapping too, whose state it has not kept up. */
  for (guint i = 0; load->plan->engine == NULL && i < targets->len; i++)
    {
      const MrTarget *target = targets->pdata[i];

      if (is_shared (target) && mr_load_has_changed (load, target)
          && !mr_group_disturb (target, mr_sessions_get (load->sessions, target->engine, NULL),
                                error))
        return FALSE;
    }
  return TRUE;
}
