/* A new table is loaded under another name, and gets its own once the load has committed. Until
 * then the session's statements are led there. The commit lists the renaming as due, so that after
 * a crash the next writer carries it out.
 *
 * SQL of the user's may spell the name in any way, or reach the table through a routine. There a
 * temporary table of that name, its shadow, takes the rows until just before the commit. */
#include "drivers/mariadb/mr-mariadb-session.h"
#include "drivers/mariadb/mr-mariadb-types.h"
#include "drivers/mr-parameters.h"
#include "drivers/mr-resource.h"
#include "drivers/mr-sql-scan.h"

#define DUE "mr_renaming"
#define NAME_LETTERS 24

/* Returns: (transfer full): the resource that @name, which is in SQL and all in quotes, stands for.
 */
static char *
unquote (const char *name)
{
  g_autoptr (GString) schema = NULL;
  g_autoptr (GString) part = g_string_new (NULL);

  for (const char *p = name + 1; *p != '\0'; p++)
    if (*p != '"' || *++p == '"')
      g_string_append_c (part, *p);
    else if (*p != '.' || *++p != '"')
      break;
    else
      {
        schema = g_steal_pointer (&part);
        part = g_string_new (NULL);
      }
  return mr_resource_join (schema != NULL ? schema->str : NULL, part->str);
}

static char *
name_stage (const char *resource)
{
  g_autofree char *schema = NULL;
  g_autofree char *name = mr_resource_split (resource, &schema);
  g_autofree char *hash = g_compute_checksum_for_string (G_CHECKSUM_SHA256, name, -1);
  g_autofree char *start = g_utf8_substring (name, 0, MIN (g_utf8_strlen (name, -1), NAME_LETTERS));
  g_autofree char *stage = g_strdup_printf ("mr_new_%s_%.12s", start, hash);

  return mr_resource_join (schema, stage);
}

static char *
quote (const char *resource)
{
  return mr_mariadb_syntax.table_name (resource, MR_TABLE_USER);
}

static const MrValue *
get_plainness (const MrMariadb *self)
{
  GHashTable *parameters = self->session.parameters;

  return parameters != NULL ? g_hash_table_lookup (parameters, MR_PARAMETER_PLAIN_NAMES) : NULL;
}

/* A view sees no temporary table. The catalog may hide what one reads. */
static gboolean
may_have_view (MrMariadb *self, const char *resource)
{
  g_autoptr (GPtrArray) views = mr_mariadb_fetch_about (
      self, resource,
      "SELECT 1 FROM information_schema.VIEWS WHERE TABLE_SCHEMA = :schema AND VIEW_DEFINITION = ''"
      " OR LOCATE(CONCAT('`', :schema, '`.`', :table, '`'), VIEW_DEFINITION) LIMIT 1",
      NULL);

  return views == NULL || views->len > 0;
}

gboolean
mr_mariadb_may_stage (MrMariadb *self, const char *table, const char *statement)
{
  g_autofree char *resource = *table == '"' ? unquote (table) : NULL;
  g_autofree char *again = resource != NULL ? quote (resource) : NULL;
  const MrValue *plain = get_plainness (self);

  return plain != NULL && g_strcmp0 (again, table) == 0
         && (plain->integer != 0
             || (mr_mariadb_is_definition (statement) && !may_have_view (self, resource)));
}

char *
mr_mariadb_stage (MrMariadb *self, const char *table)
{
  g_autofree char *resource = unquote (table);
  g_autofree char *stage = name_stage (resource);
  g_autofree char *literal = mr_mariadb_quote_text (table);
  char *quoted = quote (stage);

  g_hash_table_insert (self->stages, g_strdup (table), quoted);
  self->shadowed = get_plainness (self)->integer == 0;
  return g_strdup_printf ("CREATE TABLE IF NOT EXISTS " DUE
                          " (name VARBINARY(600) PRIMARY KEY) ENGINE = InnoDB;"
                          " DELETE FROM " DUE " WHERE name = %s; DROP TABLE IF EXISTS %s",
                          literal, quoted);
}

char *
mr_mariadb_locate (MrMariadb *self, const char *resource)
{
  g_autofree char *table = g_hash_table_size (self->stages) > 0 ? quote (resource) : NULL;

  return table != NULL && g_hash_table_contains (self->stages, table) ? name_stage (resource)
                                                                      : g_strdup (resource);
}

char *
mr_mariadb_redirect (MrMariadb *self, const char *sql)
{
  return g_hash_table_size (self->stages) > 0
             ? mr_sql_replace_tables (sql, MR_SQL_MARIADB, self->stages)
             : NULL;
}

gboolean
mr_mariadb_cast_shadow (MrMariadb *self, const char *table, GError **error)
{
  const char *stage = self->shadowed ? g_hash_table_lookup (self->stages, table) : NULL;

  return stage == NULL
         || mr_mariadb_run (self, error, "CREATE TEMPORARY TABLE %s LIKE %s", table, stage);
}

char *
mr_mariadb_find_shadow (MrMariadb *self, const char *statement)
{
  GHashTableIter iter;
  gpointer table;

  g_hash_table_iter_init (&iter, self->stages);
  while (self->shadowed && g_hash_table_iter_next (&iter, &table, NULL))
    {
      g_autofree char *resource = unquote (table);
      g_autofree char *name = mr_resource_split (resource, NULL);
      g_autofree char *escaped = g_regex_escape_string (name, -1);
      g_autofree char *pattern = g_strdup_printf ("(?<!\\w)%s(?!\\w)", escaped);

      if (strstr (statement, table) != NULL
          || g_regex_match_simple (pattern, statement, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return g_strdup (table);
    }
  return NULL;
}

char *
mr_mariadb_unstage (MrMariadb *self, const char *table)
{
  const char *stage = g_hash_table_lookup (self->stages, table);
  char *sql = g_strdup_printf (
      "INSERT INTO %s SELECT * FROM %s; DROP TEMPORARY TABLE %s; RENAME TABLE %s TO %s", stage,
      table, table, stage, table);

  g_hash_table_remove (self->stages, table);
  return sql;
}

gboolean
mr_mariadb_lift_shadows (MrMariadb *self, gboolean keep, GError **error)
{
  gboolean done = TRUE;
  GHashTableIter iter;
  gpointer table, stage;

  g_hash_table_iter_init (&iter, self->stages);
  while (self->shadowed && done && g_hash_table_iter_next (&iter, &table, &stage))
    done = (!keep
            || mr_mariadb_run (self, error, "INSERT INTO %s SELECT * FROM %s", (char *) stage,
                               (char *) table))
           && mr_mariadb_run (self, error, "DROP TEMPORARY TABLE IF EXISTS %s", (char *) table);
  /* What a failure has left is for the rollback. */
  self->shadowed = self->shadowed && keep && !done;
  return done;
}

gboolean
mr_mariadb_note_stages (MrMariadb *self, GError **error)
{
  GHashTableIter iter;
  gpointer table;

  g_hash_table_iter_init (&iter, self->stages);
  while (g_hash_table_iter_next (&iter, &table, NULL))
    {
      g_autofree char *literal = mr_mariadb_quote_text (table);

      if (!mr_mariadb_run (self, error, "REPLACE INTO " DUE " VALUES (%s)", literal))
        return FALSE;
    }
  return TRUE;
}

static void
forget (MrMariadb *self, const char *table)
{
  g_autofree char *literal = mr_mariadb_quote_text (table);

  mr_mariadb_run (self, NULL, "DELETE FROM " DUE " WHERE name = %s", literal);
}

/* One statement renames them all at once. Another session may just have done it. */
static gboolean
rename_all (MrMariadb *self, GHashTable *stages, GError **error)
{
  g_autoptr (GString) pairs = g_string_new (NULL);
  GHashTableIter iter;
  gpointer table, stage;

  g_hash_table_iter_init (&iter, stages);
  while (g_hash_table_iter_next (&iter, &table, &stage))
    {
      /* Renaming makes the server forget that its statistics are those of an empty table. */
      mr_mariadb_run (self, NULL, "ANALYZE LOCAL TABLE %s", (char *) stage);
      g_string_append_printf (pairs, "%s%s TO %s", pairs->len > 0 ? ", " : "", (char *) stage,
                              (char *) table);
    }
  if (pairs->len > 0 && !mr_mariadb_run (self, error, "RENAME TABLE IF EXISTS %s", pairs->str))
    return FALSE;
  g_hash_table_iter_init (&iter, stages);
  while (g_hash_table_iter_next (&iter, &table, NULL))
    forget (self, table);
  return TRUE;
}

gboolean
mr_mariadb_unveil (MrMariadb *self, GError **error)
{
  g_autoptr (GHashTable) stages = self->stages;

  self->stages = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  return rename_all (self, stages, error);
}

/* The list is not trusted to hold SQL, and fails to be read where there is none. A table that has
 * taken the name meanwhile stays, and the load that comes to it says whose it is. */
void
mr_mariadb_unveil_due (MrMariadb *self)
{
  g_autoptr (GPtrArray) rows = mr_mariadb_fetch (self, NULL, "SELECT name FROM " DUE);
  g_autoptr (GHashTable) stages = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);

  for (guint i = 0; rows != NULL && i < rows->len; i++)
    {
      const char *table = ((GStrv) rows->pdata[i])[0];
      g_autofree char *resource =
          *table == '"' && g_utf8_validate (table, -1, NULL) ? unquote (table) : NULL;
      g_autofree char *stage = resource != NULL ? name_stage (resource) : NULL;
      g_autofree char *name = resource != NULL ? quote (resource) : NULL;

      if (name != NULL && !mr_mariadb_run (self, NULL, "SELECT 1 FROM %s LIMIT 0", name))
        g_hash_table_insert (stages, g_steal_pointer (&name), quote (stage));
      else
        forget (self, table);
    }
  rename_all (self, stages, NULL);
}
