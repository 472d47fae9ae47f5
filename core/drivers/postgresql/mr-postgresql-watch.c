/* Triggers by which a load group learns that someone else has changed its target. */
#include "drivers/postgresql/mr-postgresql-ddl.h"

#define SETTING "millrace.loading"

/* Columns are compared as JSON, so that none depends on the trigger, and so that the writer's
 * statement still works when one has been dropped. */
static char *
write_body (const MrDatastore *table, const char *group)
{
  g_autoptr (GString) names = g_string_new (NULL);

  for (guint i = 0; i < table->columns->len; i++)
    {
      g_autofree char *name =
          mr_postgresql_quote_text (mr_column_get_name (table->columns->pdata[i]));

      g_string_append_printf (names, "%s%s", i > 0 ? ", " : "", name);
    }
  return g_strdup_printf (
      "BEGIN\n"
      "  IF TG_OP <> 'UPDATE' OR EXISTS (SELECT FROM unnest(ARRAY[%s]) AS c\n"
      "      WHERE to_jsonb(OLD) -> c IS DISTINCT FROM to_jsonb(NEW) -> c) THEN\n"
      "    UPDATE millrace.mr_group SET disturbed = true WHERE id = '%s' AND NOT disturbed;\n"
      "  END IF;\n"
      "  RETURN NULL;\n"
      "EXCEPTION WHEN undefined_table THEN RETURN NULL;\n"
      "END",
      names->str, group);
}

char *
mr_postgresql_watch (const MrDatastore *table, const char *name, const char *group,
                     const char *pass)
{
  g_autofree char *watched =
      mr_postgresql_table_name (mr_datastore_get_resource (table), MR_TABLE_USER);
  g_autofree char *body = write_body (table, group);
  g_autofree char *literal = mr_postgresql_quote_text (body);
  g_autofree char *action =
      g_strdup_printf ("WHEN (strpos(coalesce(current_setting('" SETTING
                       "', true), ''), '%s') = 0) EXECUTE FUNCTION millrace.%s()",
                       pass, name);

  return g_strdup_printf (
      "CREATE OR REPLACE FUNCTION millrace.%s() RETURNS trigger LANGUAGE plpgsql\n"
      "SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS %s;\n"
      "CREATE OR REPLACE TRIGGER %s_rows AFTER INSERT OR UPDATE OR DELETE ON %s FOR EACH ROW\n%s;\n"
      "CREATE OR REPLACE TRIGGER %s_all AFTER TRUNCATE ON %s FOR EACH STATEMENT\n%s",
      name, literal, name, watched, action, name, watched, action);
}

char *
mr_postgresql_unwatch (const MrDatastore *table, const char *name)
{
  /* The table is named so that a watch on another one does not pass for this. */
  return g_strdup_printf ("DROP FUNCTION IF EXISTS millrace.%s() CASCADE /* %08x */", name,
                          g_str_hash (mr_datastore_get_resource (table)));
}

char *
mr_postgresql_is_unwatched (const MrDatastore *table, const char *name)
{
  g_autofree char *watched =
      mr_postgresql_table_name (mr_datastore_get_resource (table), MR_TABLE_USER);
  g_autofree char *literal = mr_postgresql_quote_text (watched);

  return g_strdup_printf ("SELECT 1 FROM pg_trigger WHERE tgrelid = to_regclass(%s)\n"
                          "  AND tgname IN ('%s_rows', '%s_all') AND tgenabled IN ('O', 'A')\n"
                          "HAVING count(*) <> 2",
                          literal, name, name);
}

char *
mr_postgresql_exempt (const char *passes)
{
  return g_strdup_printf ("SET " SETTING " = '%s'", passes);
}
