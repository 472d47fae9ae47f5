/* DDL within a transaction. The server commits before each such statement, even one that does
 * nothing. So one that is not needed is skipped, and one that is needed runs only while no row of a
 * user's table has changed. After that an index can wait for the commit, and the rest is refused.
 */
#include "drivers/mariadb/mr-mariadb-parents.h"
#include "drivers/mariadb/mr-mariadb-role.h"
#include "drivers/mariadb/mr-mariadb-types.h"
#include "drivers/mr-sql-scan.h"

#define NAME "(?:\"(?:[^\"]|\"\")+\"|`[^`]+`|\\w+)"
#define TABLE "(" NAME "(?:\\." NAME ")?)"
#define SHOWN_LENGTH 60
#define UNLOADED "mr_unloaded"
#define REPLACING "CREATE OR REPLACE "

typedef enum
{
  FORM_TEMPORARY,
  FORM_TABLE,
  FORM_INDEX,
  FORM_MARK,
  FORM_WATCH,
  FORM_ALTER,
  FORM_OWN_ROWS,
  N_FORMS,
} Form;

static const char *const patterns[N_FORMS] = {
  "^(?:CREATE(?:\\s+OR\\s+REPLACE)?|DROP)\\s+TEMPORARY\\s",
  "^CREATE\\s+TABLE\\s+IF\\s+NOT\\s+EXISTS\\s+" TABLE,
  "^CREATE\\s+INDEX\\s+IF\\s+NOT\\s+EXISTS\\s+(" NAME ")\\s+ON\\s+" TABLE,
  "^ALTER TABLE " TABLE " ADD CONSTRAINT IF NOT EXISTS (" NAME ")",
  "^CREATE OR REPLACE TRIGGER ((?:" NAME "\\.)?\"mr_\\w+\")",
  "^ALTER\\s+TABLE\\s+" TABLE,
  "^(?:INSERT\\s+INTO|UPDATE|DELETE\\s+FROM)\\s+\"?mr_[^\\s]*\\s+(?!AS c\\b)",
};

/* Returns: (transfer full) (nullable): the whole match and its groups, if @statement has @form. */
static GStrv
match (Form form, const char *statement)
{
  static GRegex *regexes[N_FORMS];
  g_autoptr (GMatchInfo) found = NULL;

  if (g_once_init_enter (&regexes[form]))
    g_once_init_leave (&regexes[form],
                       g_regex_new (patterns[form], G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL));
  return g_regex_match (regexes[form], statement, 0, &found) ? g_match_info_fetch_all (found)
                                                             : NULL;
}

static gboolean
has_form (Form form, const char *statement)
{
  g_auto (GStrv) parts = match (form, statement);

  return parts != NULL;
}

gboolean
mr_mariadb_commits (const char *statement)
{
  static const char *const verbs[] = { "CREATE", "ALTER",    "DROP",  "TRUNCATE", "RENAME",
                                       "GRANT",  "REVOKE",   "LOCK",  "FLUSH",    "ANALYZE",
                                       "REPAIR", "OPTIMIZE", "CHECK", "COMMIT",   "START" };

  for (gsize i = 0; i < G_N_ELEMENTS (verbs); i++)
    if (mr_sql_starts_with (statement, verbs[i]))
      return !has_form (FORM_TEMPORARY, statement);
  /* So does a BEGIN, unless it starts a block. */
  return mr_sql_starts_with (statement, "BEGIN") && strchr (statement, ';') == NULL;
}

gboolean
mr_mariadb_is_definition (const char *statement)
{
  return has_form (FORM_INDEX, statement) || has_form (FORM_MARK, statement)
         || has_form (FORM_WATCH, statement)
         || (has_form (FORM_TABLE, statement) && strstr (statement, "\n) ENGINE = InnoDB") != NULL);
}

gboolean
mr_mariadb_writes_users_table (const char *statement)
{
  return !has_form (FORM_OWN_ROWS, statement) && !has_form (FORM_TEMPORARY, statement);
}

/* Making it again would wait for all readers of its table, and hold up new ones. Renaming a table
 * respells its name in its triggers, perhaps in other quotes. */
gboolean
mr_mariadb_has_trigger (MrMariadb *self, const char *name, const char *definition)
{
  g_autoptr (GPtrArray) rows = mr_mariadb_fetch (self, NULL, "SHOW CREATE TRIGGER %s", name);
  g_autoptr (GString) held = g_string_new (rows != NULL ? ((GStrv) rows->pdata[0])[2] : NULL);
  g_autoptr (GString) wanted = g_string_new (definition);

  g_string_replace (held, "`", "\"", 0);
  g_string_replace (wanted, "`", "\"", 0);
  return g_str_has_suffix (held->str, wanted->str);
}

static gboolean
is_needless (MrMariadb *self, const char *statement)
{
  g_auto (GStrv) table = match (FORM_TABLE, statement);
  g_auto (GStrv) index = match (FORM_INDEX, statement);
  g_auto (GStrv) mark = match (FORM_MARK, statement);
  g_auto (GStrv) watch = match (FORM_WATCH, statement);
  gboolean marked = FALSE;

  if (watch != NULL)
    return mr_mariadb_has_trigger (self, watch[1], statement + strlen (watch[0]));

  if (table != NULL)
    return mr_mariadb_run (self, NULL, "SELECT 1 FROM %s LIMIT 0", table[1]);
  if (index != NULL)
    return mr_mariadb_run (self, NULL, "SELECT 1 FROM %s USE INDEX (%s) LIMIT 0", index[2],
                           index[1]);
  return mark != NULL && mr_mariadb_has_constraint (self, mark[1], mark[2], &marked, NULL)
         && marked;
}

/* A new table is in nobody's way, so another session can make it. */
static gboolean
define_beside (MrMariadb *self, const char *statement, GError **error)
{
  g_autoptr (MrSession) other = mr_mariadb_driver.open (self->session.location, self->access,
                                                        self->session.cancellable, error);

  return other != NULL && mr_mariadb_run ((MrMariadb *) other, error, "%s", statement);
}

static gboolean
define_between (MrMariadb *self, const char *statement, GError **error)
{
  g_autoptr (GError) failure = NULL;
  gboolean done;

  /* The transaction ends whether the statement fails or not. */
  self->writing = FALSE;
  done = mr_mariadb_run (self, error, "%s", statement);
  self->writing = TRUE;
  if (mr_mariadb_run (self, &failure, "START TRANSACTION"))
    return done;
  if (self->broken == NULL)
    self->broken = g_error_copy (failure);
  if (done)
    g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

static gboolean
define_each (MrMariadb *self, const char *sql, GError **error)
{
  g_auto (GStrv) statements = mr_sql_split (sql, MR_SQL_MARIADB);

  for (guint i = 0; statements[i] != NULL; i++)
    if (!define_between (self, statements[i], error))
      return FALSE;
  return TRUE;
}

/* An application may come to write a target, as after a migration, so the watch runs as the role
 * too. Without one there is no watch, and the check for it makes each run start with a full sync.
 */
static gboolean
define_watch (MrMariadb *self, const char *statement, const char *name, GError **error)
{
  g_autoptr (MrMariadbRole) role = mr_mariadb_find_watch_role (self, name, error);
  g_autofree char *drop = g_strconcat ("DROP TRIGGER IF EXISTS ", name, NULL);
  g_autofree char *sql = NULL;
  gboolean done;

  if (role == NULL)
    return FALSE;
  if (role->obstacle != NULL)
    return TRUE;
  sql = g_strconcat (REPLACING "DEFINER = ", role->name, " ", statement + strlen (REPLACING), NULL);
  /* Replacing fails where the old one has gone with a table that was renamed. */
  done = define_each (self, role->enter, error) && define_between (self, drop, error)
         && define_between (self, sql, error);
  return mr_mariadb_run (self, done ? error : NULL, "%s", role->leave) && done;
}

/* A new table without a stage is there for all to see before its rows are, and stays if the process
 * is killed. So it is on a list, from the commit that its creation brings about until that of its
 * first load. */
static gboolean
note_unloaded (MrMariadb *self, const char *table, GError **error)
{
  g_autofree char *literal = mr_mariadb_quote_text (table);

  return define_between (self,
                         "CREATE TABLE IF NOT EXISTS " UNLOADED
                         " (name VARBINARY(600) PRIMARY KEY) ENGINE = InnoDB",
                         error)
         && mr_mariadb_run (self, error, "REPLACE INTO " UNLOADED " VALUES (%s)", literal);
}

static gboolean
make_way (MrMariadb *self, const char *table, const char *statement, GError **error)
{
  g_autofree char *sql = NULL;

  if (!mr_mariadb_may_stage (self, table, statement))
    return note_unloaded (self, table, error);
  sql = mr_mariadb_stage (self, table);
  return define_each (self, sql, error);
}

/* What the user defines on a table needs the real one, which then has to show. */
static gboolean
reveal_named (MrMariadb *self, const char *statement, GError **error)
{
  for (;;)
    {
      g_autofree char *table = mr_mariadb_find_shadow (self, statement);
      g_autofree char *sql = NULL;

      if (table == NULL || !note_unloaded (self, table, error))
        return table == NULL;
      sql = mr_mariadb_unstage (self, table);
      if (!define_each (self, sql, error))
        return FALSE;
    }
}

gboolean
mr_mariadb_is_unloaded (MrMariadb *self, const char *table)
{
  g_autofree char *literal = mr_mariadb_quote_text (table);
  g_autoptr (GPtrArray) rows = mr_mariadb_fetch (
      self, NULL, "SELECT 1 FROM " UNLOADED " WHERE name = %s AND NOT EXISTS (SELECT 1 FROM %s)",
      literal, table);

  return rows != NULL && rows->len > 0;
}

/* It fails where there is no list, and the commit tells of anything worse. */
void
mr_mariadb_note_loaded (MrMariadb *self)
{
  for (guint i = 0; i < self->targets->len; i++)
    {
      g_autofree char *literal = mr_mariadb_quote_text (self->targets->pdata[i]);

      mr_mariadb_run (self, NULL, "DELETE FROM " UNLOADED " WHERE name = %s", literal);
    }
}

/* Hides @table behind a temporary copy, unless it is temporary itself. */
static gboolean
stand_in (MrMariadb *self, const char *table, GError **error)
{
  g_autoptr (GPtrArray) rows = mr_mariadb_fetch (self, error, "SHOW CREATE TABLE %s", table);

  return rows != NULL
         && (has_form (FORM_TEMPORARY, ((GStrv) rows->pdata[0])[1])
             || (mr_mariadb_run (self, error, "CREATE TEMPORARY TABLE mr_copy LIKE %s", table)
                 && mr_mariadb_run (self, error, "INSERT INTO mr_copy SELECT * FROM %s", table)
                 && mr_mariadb_run (self, error, "ALTER TABLE mr_copy RENAME TO %s", table)));
}

/* Nothing may last, so tables are made and altered as temporary ones, and the rest is left out.
 * Even altering those commits, so the records that the run has written so far are undone first. */
static gboolean
rehearse (MrMariadb *self, const char *statement, GError **error)
{
  g_auto (GStrv) altered = match (FORM_ALTER, statement);
  gboolean done;

  if (has_form (FORM_TABLE, statement))
    return mr_mariadb_run (self, error, "CREATE TEMPORARY%s", statement + strlen ("CREATE"));
  if (altered == NULL || (has_form (FORM_MARK, statement) && strchr (statement, '\n') == NULL))
    return TRUE;
  self->writing = FALSE;
  done = mr_mariadb_run (self, error, "ROLLBACK") && stand_in (self, altered[1], error);
  self->writing = TRUE;
  if (!done)
    mr_mariadb_run (self, NULL, "START TRANSACTION");
  return done && define_between (self, statement, error);
}

static gboolean
define (MrMariadb *self, const char *statement, GError **error)
{
  g_auto (GStrv) table = match (FORM_TABLE, statement);
  g_auto (GStrv) watch = match (FORM_WATCH, statement);
  gboolean is_users = table != NULL && !g_str_has_prefix (table[1] + (table[1][0] == '"'), "mr_");
  gboolean is_own = mr_mariadb_is_definition (statement) && strstr (statement, "\"mr_") != NULL;
  gboolean awaits_names = g_hash_table_size (self->stages) > 0 && !self->shadowed
                          && g_str_has_prefix (statement, REPLACING "VIEW ");
  g_autofree char *staged = NULL;

  if (!self->writing)
    return mr_mariadb_run (self, error, "%s", statement);
  if (is_users)
    g_ptr_array_add (self->targets, g_strdup (table[1]));
  if (is_needless (self, statement))
    return TRUE;
  if (self->session.rehearses)
    return rehearse (self, statement, error);
  if (awaits_names || (self->loaded && has_form (FORM_INDEX, statement)))
    {
      g_ptr_array_add (self->deferred, g_strdup (statement));
      return TRUE;
    }
  if (self->loaded && table == NULL)
    {
      g_autofree char *start =
          g_utf8_make_valid (statement, MIN (strlen (statement), SHOWN_LENGTH));

      return mr_fail (error, MR_ERROR_REFUSED,
                      _ ("“%s…” would commit a part of the load in connection “%s”, as all DDL "
                         "does on MariaDB. Move it to a set-up step, before any row is written."),
                      start, self->session.location->connection);
    }
  if ((!is_own && !self->loaded && !reveal_named (self, statement, error))
      || (is_users && !self->loaded && !make_way (self, table[1], statement, error)))
    return FALSE;
  staged = self->shadowed ? mr_mariadb_redirect (self, statement) : NULL;
  if (staged == NULL)
    staged = g_strdup (statement);
  if (watch != NULL)
    return define_watch (self, staged, watch[1], error);
  if (!(self->loaded ? define_beside : define_between) (self, staged, error))
    return FALSE;
  if (!is_users)
    /* A shadow needs the indexes of its stage. */
    return !has_form (FORM_INDEX, statement) || g_str_equal (staged, statement)
           || define_between (self, statement, error);
  g_ptr_array_add (self->created, g_strdup (table[1]));
  return mr_mariadb_cast_shadow (self, table[1], error);
}

gboolean
mr_mariadb_define (MrMariadb *self, const char *statement, GError **error)
{
  g_auto (GStrv) watch = match (FORM_WATCH, statement);
  g_auto (GStrv) due = NULL;

  if (!define (self, statement, error))
    return FALSE;
  if (watch == NULL || self->session.rehearses)
    return TRUE;
  due = mr_mariadb_parents_watch (self, watch[1], error);
  for (guint i = 0; due != NULL && due[i] != NULL; i++)
    if (!define (self, due[i], error))
      return FALSE;
  return due != NULL;
}

static void
forget_definitions (MrMariadb *self)
{
  g_ptr_array_set_size (self->deferred, 0);
  g_ptr_array_set_size (self->unkeyed, 0);
  g_ptr_array_set_size (self->targets, 0);
  g_ptr_array_set_size (self->created, 0);
}

/* The load has committed whatever happens here, and the next full load makes up for a failure. Only
 * that of a view is told, as readers depend on it. */
gboolean
mr_mariadb_finish_definitions (MrMariadb *self, GError **error)
{
  gboolean done = TRUE;

  for (guint i = 0; i < self->deferred->len; i++)
    {
      const char *statement = self->deferred->pdata[i];
      gboolean counts = done && !has_form (FORM_INDEX, statement);

      done &= mr_mariadb_run (self, counts ? error : NULL, "%s", statement) || !counts;
    }
  for (guint i = 0; i < self->unkeyed->len; i++)
    mr_mariadb_alter (&self->session, self->unkeyed->pdata[i], NULL);
  forget_definitions (self);
  return done;
}

/* A target that was never loaded must not pass for one that has no rows. */
void
mr_mariadb_undo_definitions (MrMariadb *self)
{
  for (guint i = 0; i < self->created->len; i++)
    {
      const char *table = self->created->pdata[i];
      g_autoptr (GPtrArray) rows = mr_mariadb_fetch (self, NULL, "SELECT 1 FROM %s LIMIT 1", table);

      if (rows != NULL && rows->len == 0)
        mr_mariadb_run (self, NULL, "DROP TABLE %s", table);
    }
  forget_definitions (self);
}
