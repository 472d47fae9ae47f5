#include "run/target/mr-vacancy.h"

#include "run/capture/mr-two-way.h"
#include "run/load/mr-step-run.h"

#define POSITION "targets with rows"

static MrSession *
get_engine (const MrLoad *load)
{
  return mr_sessions_get (load->sessions, load->plan->engine, NULL);
}

/* Returns: (transfer full): for each target, 1 if it has rows and else 0. */
static char *
look (const MrLoad *load, GError **error)
{
  g_autoptr (GString) sql = g_string_new ("SELECT ''");
  g_autoptr (MrBatch) row = NULL;

  for (guint i = 0; i < load->plan->targets->len; i++)
    {
      const MrTarget *target = load->plan->targets->pdata[i];

      g_string_append_printf (sql, " || CASE WHEN EXISTS (%s) THEN '1' ELSE '0' END",
                              target->probe);
    }
  row = mr_session_fetch (get_engine (load), sql->str, NULL, 1, error);
  return row != NULL ? mr_value_to_string (&row->values[0]) : NULL;
}

gboolean
mr_vacancy_check (const MrLoad *load, GHashTable *positions, char **out_reason, GError **error)
{
  const char *before = g_hash_table_lookup (positions, POSITION);
  g_autofree char *now = NULL;

  /* Others may empty a two-way target, and the other direction tells of that. */
  if (before == NULL || mr_two_way_is_declared (load->plan))
    return TRUE;
  if ((now = look (load, error)) == NULL)
    return FALSE;
  for (guint i = 0; *out_reason == NULL && before[i] != '\0' && now[i] != '\0'; i++)
    if (before[i] > now[i])
      *out_reason =
          g_strdup_printf (_ ("“%s” was emptied"),
                           ((MrTarget *) load->plan->targets->pdata[i])->datastore->object.name);
  return TRUE;
}

gboolean
mr_vacancy_note (const MrLoad *load, const MrGroup *group, GHashTable *positions, GError **error)
{
  g_autofree char *now = NULL;

  if (!load->plan->engine->driver->syntax->misses_truncation)
    return TRUE;
  if ((now = look (load, error)) == NULL)
    return FALSE;
  return (positions != NULL && g_strcmp0 (now, g_hash_table_lookup (positions, POSITION)) == 0)
         || mr_group_set_position (group, load->sessions, get_engine (load), POSITION, now, error);
}

gboolean
mr_vacancy_had_rows (GHashTable *positions, guint index)
{
  const char *before = g_hash_table_lookup (positions, POSITION);

  return before != NULL && index < strlen (before) && before[index] == '1';
}
