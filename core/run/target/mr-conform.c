#include "run/target/mr-conform.h"

#include "run/load/mr-backfill.h"
#include "run/load/mr-step-run.h"
#include "run/load/mr-turn.h"

gboolean
mr_conform_file_differs (const MrTarget *target, const MrTargetFacts *facts)
{
  const GPtrArray *columns = target->datastore->columns;

  /* Comparing rows does not show that their order changed. */
  if (target->ordered || facts->rekeyed || facts->table == NULL
      || facts->table->columns->len != columns->len)
    return TRUE;
  for (guint i = 0; i < columns->len; i++)
    if (!g_str_equal (mr_column_get_name (columns->pdata[i]),
                      mr_column_get_name (facts->table->columns->pdata[i])))
      return TRUE;
  return FALSE;
}

static gboolean
stores_alike (const MrSyntax *syntax, const MrColumn *wanted, const MrColumn *held)
{
  return syntax->same_storage (wanted->type, held)
         && (syntax->same_native == NULL || syntax->same_native (wanted, held));
}

/* Tells the user, through @sessions unless that is NULL, of each column that is to change.
 * Returns: whether any is, or the key. */
static gboolean
announce (const MrTarget *target, const MrTargetFacts *facts, MrSessions *sessions)
{
  const MrSyntax *syntax = target->engine->driver->syntax;
  const MrDatastore *wanted = target->datastore;
  /* A cluster has no keys. */
  gboolean differs = !facts->adopted && target->engine->driver->cluster == NULL
                     && !mr_datastore_has_key_of (facts->table, wanted);

  for (guint i = 0; i < wanted->columns->len; i++)
    {
      const MrColumn *column = wanted->columns->pdata[i];
      const MrColumn *held = mr_datastore_find_column (facts->table, column->name);
      g_autofree char *type = mr_type_to_string (column->type);

      if (held != NULL && (facts->adopted || stores_alike (syntax, column, held)))
        continue;
      if (sessions != NULL)
        mr_sessions_notice (sessions,
                            held == NULL ? _ ("%s: adding the column “%s”, %s.")
                                         : _ ("%s: changing the column “%s” to %s."),
                            wanted->object.name, column->name, type);
      differs = TRUE;
    }
  return differs;
}

static gboolean
has_users_columns (const MrTarget *target, const MrTargetFacts *facts)
{
  for (guint i = 0; i < facts->table->columns->len; i++)
    {
      const char *name = mr_column_get_name (facts->table->columns->pdata[i]);

      if (mr_datastore_find_column (target->datastore, name) == NULL
          && !g_strv_contains ((const char *const *) facts->dropped, name))
        return TRUE;
    }
  return FALSE;
}

/* Sets the columns that change their type to NULL, but for those that rows are known by. */
static gboolean
empty_retyped_columns (const MrTarget *target, const MrTargetFacts *facts, MrSession *session)
{
  const MrSyntax *syntax = session->driver->syntax;
  g_auto (GStrv) key = mr_datastore_dup_key (target->datastore);

  for (guint i = 0; i < target->datastore->columns->len; i++)
    {
      const MrColumn *column = target->datastore->columns->pdata[i];
      const MrColumn *held = mr_datastore_find_column (facts->table, column->name);
      g_autofree char *name = mr_dialect_quote_name (syntax->get_dialect (), column->name);

      if (held != NULL && !stores_alike (syntax, column, held)
          && !g_strv_contains ((const char *const *) key, column->name)
          && !mr_session_run (session, NULL, "UPDATE %s SET %s = NULL", target->table->name, name))
        return FALSE;
    }
  return TRUE;
}

static gboolean
alter (const MrTarget *target, const MrTargetFacts *facts, MrSession *session, MrSessions *sessions,
       GError **error)
{
  g_autoptr (GError) failure = NULL;
  gboolean renewable;

  if (session->driver->alter (session, target->datastore, &failure))
    return TRUE;
  /* A mirror holds nothing that the load will not bring back, so values that do not suit the new
   * shape can go. So can whole rows, unless users keep columns of their own beside them. */
  renewable = (failure->code == MR_ERROR_MISFIT || failure->code == MR_ERROR_DUPLICATE)
              && mr_module_mirrors (target->module) && !facts->adopted && target->scope == NULL
              && !target->partial;
  if (renewable && empty_retyped_columns (target, facts, session)
      && session->driver->alter (session, target->datastore, NULL))
    return TRUE;
  if (renewable && !target->has_own && !has_users_columns (target, facts))
    {
      mr_sessions_notice (sessions,
                          _ ("%s: loading all rows again, as they do not suit the new design."),
                          target->datastore->object.name);
      return session->driver->execute (session, target->clear, NULL, error)
             && session->driver->alter (session, target->datastore, error);
    }
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

static gboolean
reshape (const MrTarget *target, const MrTargetFacts *facts, MrSession *session,
         MrSessions *sessions, GError **error)
{
  /* Until a turn, readers would find the old rows with nothing in the new columns. */
  if (target->side != NULL && facts->side != NULL)
    mr_turn_hasten (target, session);
  if (target->since != NULL)
    mr_sessions_notice (sessions,
                        _ ("%s: rows before %s stay as they were loaded. Bring them up to date "
                           "with “millrace backfill %s --from DAY --restart”."),
                        target->datastore->object.name, target->since,
                        target->mapping->object.name);
  return alter (target, facts, session, sessions, error);
}

/* A column that the mapping no longer fills would hold stale values. */
static void
drop_columns (const MrTarget *target, const MrTargetFacts *facts, MrSession *session,
              MrSessions *sessions)
{
  const MrDialect *dialect = session->driver->syntax->get_dialect ();

  for (guint i = 0; facts->dropped[i] != NULL; i++)
    {
      g_autofree char *name = mr_dialect_quote_name (dialect, facts->dropped[i]);
      gboolean dropped = mr_session_run (session, NULL, "ALTER TABLE %s DROP COLUMN %s",
                                         target->table->name, name);

      mr_sessions_notice (sessions,
                          dropped
                              ? _ ("%s: dropping the column “%s”, which is no longer mapped.")
                              : _ ("%s: the column “%s” is no longer mapped, but stays as it is "
                                   "because an index, view or trigger uses it."),
                          target->datastore->object.name, facts->dropped[i]);
    }
}

/* A plain database gets no ALTER TABLE, as each product has its own, and many commit with it. */
static gboolean
check_plain (const MrTarget *target, const MrTargetFacts *facts, MrSessions *sessions,
             GError **error)
{
  const MrDatastore *wanted = target->datastore;

  for (guint i = 0; i < wanted->columns->len; i++)
    {
      const MrColumn *column = wanted->columns->pdata[i];
      g_autofree char *type = mr_type_to_string (column->type);

      if (mr_datastore_find_column (facts->table, column->name) == NULL)
        return mr_fail (
            error, MR_ERROR_DRIFT,
            _ ("“%s” lacks the column “%s”, %s, and no table is altered through %s. Add "
               "the column, or drop the table to have it made anew."),
            wanted->object.name, column->name, type, target->place->driver->title);
    }
  for (guint i = 0; facts->dropped[i] != NULL; i++)
    mr_sessions_notice (sessions,
                        _ ("%s: the column “%s” is no longer mapped, and keeps its old values."),
                        wanted->object.name, facts->dropped[i]);
  return TRUE;
}

/* The comparison that follows gathers again whatever is deleted here. */
static gboolean
conform_side (const MrTarget *target, const MrTargetFacts *facts, MrSession *session,
              GError **error)
{
  MrTarget side = { .engine = target->engine, .datastore = target->side->datastore };
  MrTargetFacts found = { facts->side };
  gboolean differs = announce (&side, &found, NULL);

  if (facts->table != NULL && !facts->rekeyed
      && (!differs || session->driver->alter (session, side.datastore, NULL)))
    return TRUE;
  if (!mr_session_run (session, error, "DELETE FROM %s", target->side->name))
    return FALSE;
  if (!differs || session->driver->alter (session, side.datastore, error))
    return TRUE;
  if (facts->view != NULL)
    g_prefix_error (error, _ ("Drop the view “%s”, which the next run makes again. "),
                    target->view);
  return FALSE;
}

gboolean
mr_conform_target (const MrTarget *target, const MrTargetFacts *facts, MrSessions *sessions,
                   GError **error)
{
  MrSession *session = mr_sessions_get (sessions, target->engine, NULL);

  if (facts->table == NULL && target->partial && !mr_backfill_forget (target, session, error))
    return FALSE;
  if (target->side != NULL && facts->side != NULL && !conform_side (target, facts, session, error))
    return FALSE;
  if (facts->table != NULL && target->place->driver->is_plain)
    return check_plain (target, facts, sessions, error);
  if (facts->table == NULL || target->place != target->engine)
    return TRUE;
  if (announce (target, facts, sessions)
          ? !reshape (target, facts, session, sessions, error)
          : facts->dropped[0] != NULL
                && !session->driver->alter (session, target->datastore, error))
    return FALSE;
  drop_columns (target, facts, session, sessions);
  return TRUE;
}

gboolean
mr_conform_is_needed (const MrTarget *target, const MrTargetFacts *facts)
{
  return facts->table == NULL || (target->side != NULL && facts->side == NULL) || facts->rekeyed
         || announce (target, facts, NULL);
}
