/* The record of owners, and the marks in it by which a table of a plain database is known again. */
#include "run/target/mr-owner-table.h"

#include "run/load/mr-step-run.h"
#include "run/target/mr-row-sample.h"

const MrOwnTable mr_owner_table = {
  "mr_owner",
  NULL,
  { { "target", MR_KIND_TEXT },
    { "mapping", MR_KIND_TEXT },
    { "part", MR_KIND_INTEGER },
    { "scope", MR_KIND_TEXT },
    { "adopted", MR_KIND_BOOLEAN },
    { "columns", MR_KIND_TEXT },
    { "key_columns", MR_KIND_TEXT },
    { "side", MR_KIND_TEXT },
    { "mark", MR_KIND_TEXT },
    { "checked", MR_KIND_BOOLEAN } },
};

char *
mr_owner_table_dup_condition (const MrSession *session, const MrTarget *target)
{
  g_autofree char *resource = g_utf8_strdown (mr_datastore_get_resource (target->datastore), -1);
  g_autofree char *literal =
      mr_dialect_quote_text (session->driver->syntax->get_dialect (), resource);

  return g_strdup_printf ("\"target\" = %s", literal);
}

gboolean
mr_ownership_create_table (MrSession *session, GError **error)
{
  return mr_own_table_create (&mr_owner_table, session, error);
}

/* Ends a sample that stands in until an index has been tried. */
#define FOR_NOW " for now"

/* Gives the owners of @target that meet @condition a mark: with @indexes an index if it can, or
 * else a fresh sample. */
static gboolean
record_marks (MrSessions *sessions, const MrTarget *target, const char *condition, gboolean indexes,
              GError **error)
{
  MrSession *session = mr_sessions_get (sessions, target->place, NULL);
  const MrDialect *dialect = session->driver->syntax->get_dialect ();
  g_autofree char *name = mr_own_table_dup_name (&mr_owner_table, session);
  g_autofree char *about = mr_owner_table_dup_condition (session, target);
  g_autofree char *wanted = g_strconcat (about, " AND ", condition, NULL);
  g_autoptr (MrBatch) owners = mr_own_table_select (&mr_owner_table, session, wanted, error);
  g_autoptr (MrDatastore) table = NULL;
  g_autofree char *index = NULL;

  if (owners == NULL || owners->n_rows == 0)
    return owners != NULL;
  if ((indexes && !session->driver->find_mark (session, target->datastore, TRUE, &index, error))
      || (index == NULL && (table = mr_sessions_describe_target (sessions, target, error)) == NULL))
    return FALSE;
  for (guint i = 0; i < owners->n_rows; i++)
    {
      const MrValue *owner = mr_batch_get_row (owners, i);
      g_autofree char *columns = mr_value_to_string (&owner[MR_OWNER_COLUMNS]);
      g_autofree char *mapping = mr_value_to_string (&owner[MR_OWNER_MAPPING]);
      g_autofree char *quoted = mr_dialect_quote_text (dialect, mapping);
      g_autofree char *former = mr_value_to_string (&owner[MR_OWNER_MARK]);
      gboolean for_now = !indexes && (former == NULL || g_str_has_suffix (former, FOR_NOW));
      g_autofree char *found = index != NULL
                                   ? g_strdup (index)
                                   : mr_row_sample_take (session, table, columns, for_now, error);
      g_autofree char *mark = g_strconcat (found, for_now ? FOR_NOW : "", NULL);
      g_autofree char *literal = mark != NULL ? mr_dialect_quote_text (dialect, mark) : NULL;

      if (literal == NULL
          || !mr_session_run (
              session, error,
              "UPDATE %s SET \"mark\" = %s WHERE %s AND \"mapping\" = %s AND \"part\" = %d", name,
              literal, about, quoted, (int) owner[MR_OWNER_PART].integer))
        return FALSE;
    }
  return TRUE;
}

gboolean
mr_ownership_resample (const MrPlan *plan, MrSessions *sessions, GError **error)
{
  for (guint i = 0; i < plan->targets->len; i++)
    {
      const MrTarget *target = plan->targets->pdata[i];

      if (target->place->driver->is_plain
          && !record_marks (sessions, target,
                            "(\"mark\" IS NULL OR \"mark\" LIKE '" MR_ROW_SAMPLE "%')", FALSE,
                            error))
        return FALSE;
    }
  return TRUE;
}

void
mr_ownership_mark (const MrPlan *plan, MrSessions *sessions)
{
  for (guint i = 0; i < plan->targets->len; i++)
    {
      const MrTarget *target = plan->targets->pdata[i];

      if (target->place->driver->is_plain)
        record_marks (sessions, target, "\"mark\" LIKE '%" FOR_NOW "'", TRUE, NULL);
    }
}
