#include "drivers/mariadb/mr-mariadb-role.h"

#include "base/mr-quoting.h"
#include "drivers/mariadb/mr-mariadb-parents.h"
#include "drivers/mariadb/mr-mariadb-types.h"
#include "drivers/mr-resource.h"

#define PREFIX "millrace_"
#define RIGHTS "SELECT, INSERT, UPDATE, TRIGGER"
#define MAKING_RIGHTS "SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, DROP"
#define TARGET_RIGHTS MAKING_RIGHTS ", INDEX, CREATE TEMPORARY TABLES"
#define NOTHING "DO 0"

void
mr_mariadb_role_free (MrMariadbRole *self)
{
  g_free (self->name);
  g_free (self->obstacle);
  g_free (self->enter);
  g_free (self->leave);
  g_free (self);
}

char *
mr_mariadb_quote_user (const char *user)
{
  const char *at = strrchr (user, '@');
  g_autofree char *bare = g_strndup (user, (gsize) (at - user));
  g_autofree char *name = mr_mariadb_quote_text (bare);
  g_autofree char *host = mr_mariadb_quote_text (at + 1);

  return g_strconcat (name, "@", host, NULL);
}

/* GRANT takes the name of a database for a pattern. */
static char *
escape_wildcards (const char *database)
{
  GString *pattern = g_string_new (NULL);

  for (const char *p = database; *p != '\0'; p++)
    g_string_append_printf (pattern, "%s%c", strchr ("_%\\", *p) != NULL ? "\\" : "", *p);
  return g_string_free (pattern, FALSE);
}

/* @scope is a pattern, as it stands between the quotes of a GRANT. */
static gboolean
covers (const char *scope, const char *database)
{
  g_autoptr (GString) pattern = g_string_new ("^");

  for (const char *p = scope; *p != '\0'; p++)
    if (*p == '%' || *p == '_')
      g_string_append (pattern, *p == '%' ? ".*" : ".");
    else
      {
        p += (*p == '\\' || *p == '"') && p[1] != '\0';
        g_string_append_printf (pattern, "\\x%02x", (guchar) *p);
      }
  return g_regex_match_simple (g_string_append_c (pattern, '$')->str, database, G_REGEX_RAW, 0);
}

gboolean
mr_mariadb_has_right (const GPtrArray *grants, const char *right, const char *database)
{
  g_autofree char *pattern = g_strdup_printf ("^GRANT (?:[A-Z_ ]+, )*(?:%s|ALL PRIVILEGES)(?:, "
                                              "[A-Z_ ]+)* ON (?:\\*|\"((?:[^\"]|\"\")+)\")\\.\\* ",
                                              right);
  g_autoptr (GRegex) regex = g_regex_new (pattern, G_REGEX_RAW, 0, NULL);

  for (guint i = 0; i < grants->len; i++)
    {
      g_autoptr (GMatchInfo) found = NULL;
      g_autofree char *scope = NULL;

      if (!g_regex_match (regex, ((GStrv) grants->pdata[i])[0], 0, &found))
        continue;
      scope = g_match_info_fetch (found, 1);
      if (scope == NULL || *scope == '\0' || (database != NULL && covers (scope, database)))
        return TRUE;
    }
  return FALSE;
}

static gboolean
has_rights (const GPtrArray *grants, const char *list, const char *database)
{
  g_auto (GStrv) rights = g_strsplit (list, ", ", -1);

  for (guint i = 0; rights[i] != NULL; i++)
    if (!mr_mariadb_has_right (grants, rights[i], database))
      return FALSE;
  return TRUE;
}

static gboolean
may_name_any_definer (const GPtrArray *grants)
{
  return mr_mariadb_has_right (grants, "SUPER|SET USER", NULL);
}

static gboolean
is_administrator (const GPtrArray *grants)
{
  gboolean passes_on = FALSE;

  for (guint i = 0; i < grants->len; i++)
    passes_on |= g_regex_match_simple ("^GRANT [A-Z_, ]+ ON \\*\\.\\* TO .* WITH GRANT OPTION",
                                       ((GStrv) grants->pdata[i])[0], G_REGEX_RAW, 0);
  return passes_on && may_name_any_definer (grants)
         && has_rights (grants, "CREATE USER, " RIGHTS, NULL);
}

/* A user sees the rights only of the role that it has taken. */
static gboolean
try_role (MrMariadb *self, const MrMariadbRole *role, const char *const *databases,
          gboolean *out_fit, GError **error)
{
  g_autoptr (GPtrArray) grants = NULL;

  *out_fit = FALSE;
  if (!mr_mariadb_run (self, NULL, "%s", role->enter))
    return mr_mariadb_run (self, error, NOTHING);
  /* By its name, so that the answer for one role is not remembered for another. */
  grants = mr_mariadb_fetch (self, NULL, "SHOW GRANTS FOR %s", role->name);
  for (*out_fit = grants != NULL; *out_fit && *databases != NULL; databases++)
    *out_fit = has_rights (grants, RIGHTS, *databases);
  return mr_mariadb_run (self, error, "%s", role->leave);
}

/* An administrator's client takes double quotes for text. */
static char *
quote_for_people (const char *name)
{
  GString *quoted = g_string_new (NULL);

  mr_append_quoted (quoted, name, strlen (name), '`');
  return g_string_free (quoted, FALSE);
}

static char *
write_making (const char *const *databases, const char *title, char *(*quote) (const char *name))
{
  g_autofree char *name = quote (title);
  GString *sql = g_string_new (NULL);

  g_string_printf (sql, "CREATE ROLE IF NOT EXISTS %s", name);
  for (; *databases != NULL; databases++)
    {
      g_autofree char *pattern = escape_wildcards (*databases);
      g_autofree char *scope = quote (pattern);

      g_string_append_printf (sql, "; GRANT " RIGHTS " ON %s.* TO %s", scope, name);
    }
  return g_string_free (sql, FALSE);
}

static char *
write_obstacle (const char *const *databases, const char *title, const char *user)
{
  g_autofree char *making = write_making (databases, title, quote_for_people);
  g_autofree char *name = quote_for_people (title);
  g_autofree char *account = mr_mariadb_quote_user (user);

  return g_strdup_printf (
      _ ("Triggers need a role to run as, or dropping the user would stop all "
         "writes to their tables. An administrator can run: %s; GRANT %s TO %s;"),
      making, name, account);
}

/* It is named after the first of @databases, and has rights on all. */
static MrMariadbRole *
find_role (MrMariadb *self, const char *const *databases, GError **error)
{
  g_autofree char *title = g_strconcat (PREFIX, *databases, NULL);
  g_autoptr (MrMariadbRole) role = g_new0 (MrMariadbRole, 1);
  g_autoptr (GPtrArray) grants = mr_mariadb_fetch (self, error, "SHOW GRANTS");
  g_autoptr (GPtrArray) rows = NULL;
  g_autofree char *former = NULL;
  gboolean fit;
  GStrv row;

  if (grants == NULL)
    return NULL;
  role->name = mr_mariadb_quote_name (title);
  if (is_administrator (grants))
    {
      role->enter = write_making (databases, title, mr_mariadb_quote_name);
      role->leave = g_strdup (NOTHING);
      return g_steal_pointer (&role);
    }
  if ((rows = mr_mariadb_fetch (self, error, "SELECT CURRENT_USER(), CURRENT_ROLE()")) == NULL)
    return NULL;
  row = rows->pdata[0];
  former = *row[1] != '\0' ? mr_mariadb_quote_name (row[1]) : g_strdup ("NONE");
  role->enter = g_strconcat ("SET ROLE ", role->name, NULL);
  role->leave = g_strconcat ("SET ROLE ", former, NULL);
  if (!try_role (self, role, databases, &fit, error))
    return NULL;
  if (!fit)
    role->obstacle = write_obstacle (databases, title, row[0]);
  /* Taking it would put aside the user's default role, from which SUPER may come. */
  if (may_name_any_definer (grants))
    {
      g_free (role->enter);
      role->enter = g_strdup (NOTHING);
    }
  return g_steal_pointer (&role);
}

MrMariadbRole *
mr_mariadb_find_role (MrMariadb *self, const char *database, GError **error)
{
  return find_role (self, (const char *[]){ database != NULL ? database : self->database, NULL },
                    error);
}

MrMariadbRole *
mr_mariadb_find_watch_role (MrMariadb *self, const char *table, GError **error)
{
  g_autofree char *schema = NULL;

  g_free (mr_resource_split (table, &schema));
  return find_role (self, (const char *[]){ self->database, schema, NULL }, error);
}

char *
mr_mariadb_find_watch_obstacle (MrSession *session, const MrDatastore *table, GError **error)
{
  g_autoptr (MrMariadbRole) role =
      mr_mariadb_find_watch_role ((MrMariadb *) session, mr_datastore_get_resource (table), error);

  if (role != NULL && role->obstacle == NULL)
    return mr_mariadb_parents_find_obstacle ((MrMariadb *) session, table, error);
  return role != NULL ? g_steal_pointer (&role->obstacle) : NULL;
}

static void
append_missing (const GPtrArray *grants, const char *database, const char *user, GString *sql)
{
  g_auto (GStrv) rights = g_strsplit (TARGET_RIGHTS, ", ", -1);
  g_autofree char *pattern = escape_wildcards (database);
  g_autofree char *scope = quote_for_people (pattern);
  g_autofree char *account = mr_mariadb_quote_user (user);
  const char *separator = sql->len > 0 ? " GRANT " : "GRANT ";

  if (has_rights (grants, MAKING_RIGHTS, database))
    return;
  for (guint i = 0; rights[i] != NULL; i++)
    if (!mr_mariadb_has_right (grants, rights[i], database))
      {
        g_string_append_printf (sql, "%s%s", separator, rights[i]);
        separator = ", ";
      }
  g_string_append_printf (sql, " ON %s.* TO %s;", scope, account);
}

/* A new table is filled under another name, so rights on its own name would not do. */
char *
mr_mariadb_list_target_grants (MrSession *session, const MrDatastore *table, GError **error)
{
  MrMariadb *self = (MrMariadb *) session;
  const char *resource = mr_datastore_get_resource (table);
  g_autoptr (GPtrArray) rows = mr_mariadb_fetch_about (
      self, resource,
      "SELECT CURRENT_USER() FROM DUAL WHERE NOT EXISTS (SELECT 1 FROM information_schema.TABLES"
      " WHERE TABLE_SCHEMA = :schema AND TABLE_NAME = :table)",
      error);
  g_autoptr (GPtrArray) grants = NULL;
  g_autofree char *schema = NULL;
  GString *sql;

  if (rows == NULL || rows->len == 0
      || (grants = mr_mariadb_fetch (self, error, "SHOW GRANTS")) == NULL)
    return NULL;
  g_free (mr_resource_split (resource, &schema));
  sql = g_string_new (NULL);
  append_missing (grants, self->database, ((GStrv) rows->pdata[0])[0], sql);
  if (schema != NULL && !g_str_equal (schema, self->database))
    append_missing (grants, schema, ((GStrv) rows->pdata[0])[0], sql);
  return g_string_free (sql, sql->len == 0);
}
