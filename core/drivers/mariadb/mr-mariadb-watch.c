/* Triggers by which a load group learns that someone else has changed its target. */
#include "drivers/mariadb/mr-mariadb-parents.h"
#include "drivers/mariadb/mr-mariadb-syntax.h"
#include "drivers/mr-resource.h"

#define VARIABLE "@mr_loading"

static const char *const events[] = { "INSERT", "UPDATE", "DELETE" };

/* A trigger lies in the database of its table. */
static char *
name_trigger (const MrDatastore *table, const char *name, const char *event)
{
  g_autofree char *schema = NULL;
  g_autofree char *trigger = g_strconcat (name, "_", event, NULL);
  g_autofree char *resource = NULL;

  g_free (mr_resource_split (mr_datastore_get_resource (table), &schema));
  resource = mr_resource_join (schema, trigger);
  return mr_resource_quote (mr_dialect_mariadb (), resource);
}

static gboolean
lies_elsewhere (const MrDatastore *table)
{
  g_autofree char *schema = NULL;

  g_free (mr_resource_split (mr_datastore_get_resource (table), &schema));
  return schema != NULL;
}

static char *
test_difference (const MrDatastore *table)
{
  GString *sql = g_string_new (" AND NOT (");

  for (guint i = 0; i < table->columns->len; i++)
    {
      const MrColumn *column = table->columns->pdata[i];
      g_autofree char *name = mr_mariadb_quote_name (column->name);
      const char *cast = *mr_mariadb_get_native (column).collation != '\0' ? "BINARY " : "";

      g_string_append_printf (sql, "%s%sOLD.%s <=> %sNEW.%s", i > 0 ? " AND " : "", cast, name,
                              cast, name);
    }
  return g_string_free (g_string_append_c (sql, ')'), FALSE);
}

/* A column or table that has been dropped meanwhile must not fail the writer's statement. */
char *
mr_mariadb_watch (const MrDatastore *table, const char *name, const char *group, const char *pass)
{
  g_autofree char *watched = mr_mariadb_quote_table (table);
  g_autofree char *difference = test_difference (table);
  GString *sql = g_string_new (NULL);

  for (gsize i = 0; i < G_N_ELEMENTS (events); i++)
    {
      g_autofree char *trigger = name_trigger (table, name, events[i]);

      g_string_append_printf (
          sql,
          "%sCREATE OR REPLACE TRIGGER %s AFTER %s ON %s FOR EACH ROW\n"
          "BEGIN\n"
          "  DECLARE EXIT HANDLER FOR 1054, 1146 BEGIN END;\n"
          "  IF COALESCE(LOCATE(_binary '%s', " VARIABLE "), 0) = 0%s THEN\n"
          "    UPDATE %smr_group SET disturbed = TRUE WHERE id = '%s' AND NOT disturbed;\n"
          "  END IF;\n"
          "END",
          i > 0 ? ";\n" : "", trigger, events[i], watched, pass,
          g_str_equal (events[i], "UPDATE") ? difference : "",
          lies_elsewhere (table) ? ":" MR_MARIADB_HOME "." : "", group);
    }
  return g_string_free (sql, FALSE);
}

/* The table is named so that a watch on another one does not pass for this. */
char *
mr_mariadb_unwatch (const MrDatastore *table, const char *name)
{
  GString *sql = g_string_new (NULL);

  for (gsize i = 0; i < G_N_ELEMENTS (events); i++)
    {
      g_autofree char *trigger = name_trigger (table, name, events[i]);

      g_string_append_printf (sql, "%sDROP TRIGGER IF EXISTS %s /* %08x */", i > 0 ? ";\n" : "",
                              trigger, g_str_hash (mr_datastore_get_resource (table)));
    }
  return g_string_free (sql, FALSE);
}

char *
mr_mariadb_is_unwatched (const MrDatastore *table, const char *name)
{
  g_autofree char *schema = NULL;
  g_autofree char *own = mr_resource_split (mr_datastore_get_resource (table), &schema);
  g_autofree char *database = schema != NULL ? mr_mariadb_quote_text (schema) : NULL;
  g_autofree char *literal = mr_mariadb_quote_text (own);
  g_autofree char *trigger = name_trigger (table, name, "DELETE");
  g_autofree char *watch = g_uri_escape_string (trigger, "\"", FALSE);

  return g_strdup_printf (
      MR_MARIADB_WATCH_QUERY "%s */\nFROM information_schema.TRIGGERS\n"
                             "WHERE EVENT_OBJECT_SCHEMA = %s AND EVENT_OBJECT_TABLE = %s\n"
                             "  AND TRIGGER_NAME IN ('%s_INSERT', '%s_UPDATE', '%s_DELETE')\n"
                             "HAVING count(*) <> 3",
      watch, database != NULL ? database : "DATABASE()", literal, name, name, name);
}

char *
mr_mariadb_exempt (const char *passes)
{
  return g_strdup_printf ("SET " VARIABLE " = '%s'", passes);
}
