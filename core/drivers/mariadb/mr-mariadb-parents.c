#include "drivers/mariadb/mr-mariadb-parents.h"

#include "drivers/mariadb/mr-mariadb-role.h"
#include "drivers/mariadb/mr-mariadb-types.h"
#include "drivers/mr-cascade.h"
#include "drivers/mr-resource.h"

#define NAME "\"(?:[^\"]|\"\")+\""
#define NAMES "\\(((?:" NAME "(?:, ?)?)+)\\)"
#define WATCH "((?:" NAME "\\.)?)\"(mr_\\w+_watch_\\w+)_DELETE\""
#define INFIX "_parent_"

/* The groups of a foreign key in a table's definition. */
enum
{
  KEY_COLUMNS = 1,
  KEY_ELSEWHERE,
  KEY_PARENT,
  KEY_REFERENCED,
  KEY_ACTIONS,
};

/* Names are in quotes. */
typedef struct
{
  char *name;
  GString *on_delete, *on_update; /* when the old row takes others along, or empty */
} Parent;

typedef struct
{
  MrMariadb *session;
  char *schema;       /* what goes before the name of each table */
  const char *guard;  /* true for any session but the load's own */
  GPtrArray *parents; /* Parent, with the target first */
  char *obstacle;
} Family;

static void
parent_free (Parent *self)
{
  g_free (self->name);
  g_string_free (self->on_delete, TRUE);
  g_string_free (self->on_update, TRUE);
  g_free (self);
}

static void
family_clear (Family *self)
{
  g_free (self->schema);
  g_clear_pointer (&self->parents, g_ptr_array_unref);
  g_free (self->obstacle);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Family, family_clear)

/* Returns: (transfer full): a GStrv for each match of @pattern, with its groups. */
static GPtrArray *
find_all (const char *pattern, const char *text)
{
  g_autoptr (GRegex) regex = g_regex_new (pattern, G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) found = NULL;
  GPtrArray *all = g_ptr_array_new_with_free_func ((GDestroyNotify) g_strfreev);

  for (g_regex_match (regex, text, 0, &found); g_match_info_matches (found);
       g_match_info_next (found, NULL))
    g_ptr_array_add (all, g_match_info_fetch_all (found));
  return all;
}

static Parent *
get_parent (Family *self, const char *name)
{
  Parent *parent;

  for (guint i = 0; i < self->parents->len; i++)
    if (g_str_equal (((Parent *) self->parents->pdata[i])->name, name))
      return self->parents->pdata[i];
  parent = g_new (Parent, 1);
  *parent = (Parent){ g_strdup (name), g_string_new (NULL), g_string_new (NULL) };
  g_ptr_array_add (self->parents, parent);
  return parent;
}

/* The lock lets the test see past the writer's snapshot, as the cascade does. A load minds the keys
 * between its own targets, but not one that leads back to them through another's table. */
static void
add_key (Family *self, const Parent *child, GStrv key)
{
  g_autoptr (GPtrArray) columns = find_all (NAME, key[KEY_COLUMNS]);
  g_autoptr (GPtrArray) referenced = find_all (NAME, key[KEY_REFERENCED]);
  g_autoptr (GString) test = g_string_new (NULL);
  g_autoptr (GString) same = g_string_new (NULL);
  Parent *parent = get_parent (self, key[KEY_PARENT]);

  if (child == self->parents->pdata[0] || child == parent)
    g_string_printf (test, "%s AND ", self->guard);
  g_string_append_printf (test, "EXISTS (SELECT 1 FROM %s%s AS c", self->schema, child->name);
  for (guint i = 0; i < MIN (columns->len, referenced->len); i++)
    {
      const char *name = *(GStrv) referenced->pdata[i];

      g_string_append_printf (test, " %s c.%s = OLD.%s", i > 0 ? "AND" : "WHERE",
                              *(GStrv) columns->pdata[i], name);
      g_string_append_printf (same, "%sBINARY OLD.%s <=> BINARY NEW.%s", i > 0 ? " AND " : "", name,
                              name);
    }
  g_string_append (test, " LOCK IN SHARE MODE)");
  if (g_regex_match_simple ("DELETE (CASCADE|SET)", key[KEY_ACTIONS], 0, 0))
    g_string_append_printf (parent->on_delete, "%s%s", parent->on_delete->len > 0 ? " OR " : "",
                            test->str);
  if (g_regex_match_simple ("UPDATE (CASCADE|SET)", key[KEY_ACTIONS], 0, 0))
    g_string_append_printf (parent->on_update, "%sNOT (%s) AND %s",
                            parent->on_update->len > 0 ? " OR " : "", same->str, test->str);
}

static gboolean
add_keys (Family *self, Parent *child, GError **error)
{
  g_autoptr (GError) failure = NULL;
  g_autoptr (GPtrArray) rows = mr_mariadb_fetch (self->session, &failure, "SHOW CREATE TABLE %s%s",
                                                 self->schema, child->name);
  g_autoptr (GPtrArray) keys = NULL;

  /* Without foreign_key_checks, a key may name a parent that is not there. */
  if (g_error_matches (failure, MR_ERROR, MR_ERROR_NOT_FOUND))
    {
      g_string_truncate (child->on_delete, 0);
      g_string_truncate (child->on_update, 0);
      return TRUE;
    }
  if (rows == NULL)
    return mr_fail (error, failure->code, "%s", failure->message);
  if (strstr (((GStrv) rows->pdata[0])[1], " FOREIGN KEY ") == NULL)
    return TRUE;
  keys = find_all ("\n  CONSTRAINT " NAME " FOREIGN KEY " NAMES " REFERENCES ((?:" NAME
                   "\\.)?)(" NAME ") " NAMES "([A-Z ]* (?:CASCADE|SET)[A-Z ]*)",
                   ((GStrv) rows->pdata[0])[1]);
  for (guint i = 0; self->obstacle == NULL && i < keys->len; i++)
    {
      GStrv key = keys->pdata[i];

      if (*key[KEY_ELSEWHERE] == '\0')
        add_key (self, child, key);
      else
        self->obstacle = g_strdup_printf (
            _ ("A foreign key of %s cascades from %s%s, in another database. Make it RESTRICT, or "
               "move that table."),
            child->name, key[KEY_ELSEWHERE], key[KEY_PARENT]);
    }
  return TRUE;
}

/* Rights on single tables would hide keys and triggers, and leave triggers that cannot be dropped.
 */
static gboolean
check_rights (Family *self, GError **error)
{
  g_autoptr (GPtrArray) grants = mr_mariadb_fetch (self->session, error, "SHOW GRANTS");
  g_autofree char *any = g_strconcat (self->schema, "t", NULL);
  g_autofree char *schema = NULL;
  const char *database;

  if (grants == NULL)
    return FALSE;
  g_free (mr_resource_split (any, &schema));
  database = schema != NULL ? schema : self->session->database;
  if (!mr_mariadb_has_right (grants, "SELECT", database)
      || !mr_mariadb_has_right (grants, "TRIGGER", database))
    self->obstacle = g_strdup_printf (
        _ ("A foreign key of %s cascades from %s. Grant SELECT and TRIGGER on all of the database "
           "“%s”."),
        ((Parent *) self->parents->pdata[0])->name, ((Parent *) self->parents->pdata[1])->name,
        database);
  return TRUE;
}

static gboolean
trace (Family *self, const char *target, GError **error)
{
  self->parents = g_ptr_array_new_with_free_func ((GDestroyNotify) parent_free);
  if (!add_keys (self, get_parent (self, target), error)
      || (self->obstacle == NULL && self->parents->len > 1 && !check_rights (self, error)))
    return FALSE;
  for (guint i = 1; self->obstacle == NULL && i < self->parents->len; i++)
    if (!add_keys (self, self->parents->pdata[i], error))
      return FALSE;
  return TRUE;
}

/* Renaming a table may have respelled its name in its triggers. */
static char *
requote (const char *name)
{
  g_autoptr (GString) bare = g_string_new_len (name + 1, (gssize) strlen (name) - 2);

  if (*name == '"')
    return g_strdup (name);
  g_string_replace (bare, "``", "`", 0);
  return mr_mariadb_quote_name (bare->str);
}

/* Under LOCK TABLES, the server may refuse to let the triggers for two events write one table,
 * and locking a parent opens the target's triggers too. So deletes have a table to themselves.
 * Returns: (transfer full): @alarm as a statement on that. */
static char *
divert (const char *alarm)
{
  g_autoptr (GRegex) regex =
      g_regex_new ("UPDATE (.*)mr_group SET .* id = ('\\w+').*;", G_REGEX_RAW, 0, NULL);

  return g_regex_replace (
      regex, alarm, -1, 0,
      "INSERT INTO \\1mr_position (id, feed, reached) VALUES (\\2, '" MR_CASCADE_ALARM "', '')"
      " ON DUPLICATE KEY UPDATE reached = '';",
      0, NULL);
}

/* The target's own trigger tells its table, whom to let pass and how to raise the alarm.
 * Returns: (transfer full): what follows the name in each trigger that the parents need. */
static GPtrArray *
design (MrMariadb *session, GStrv watch, gboolean *out_possible, GError **error)
{
  g_autoptr (GPtrArray) rows = mr_mariadb_fetch (session, NULL, "SHOW CREATE TRIGGER %s", watch[0]);
  g_autoptr (GPtrArray) found =
      find_all ("(" NAME "|`(?:[^`]|``)+`)\\s+FOR EACH ROW\n(BEGIN\n.*\n  IF )(.*) THEN\n((?s:.*))",
                rows != NULL ? ((GStrv) rows->pdata[0])[2] : "");
  g_auto (Family) family = { session, g_strdup (watch[1]) };
  g_autofree char *target = NULL;
  GPtrArray *triggers;
  GStrv own;

  *out_possible = FALSE;
  if (found->len == 0)
    return g_ptr_array_new ();
  own = found->pdata[0];
  target = requote (own[1]);
  family.guard = own[3];
  if (!trace (&family, target, error))
    return NULL;
  *out_possible = family.obstacle == NULL;
  triggers = g_ptr_array_new_with_free_func (g_free);
  for (guint i = 1; *out_possible && i < family.parents->len; i++)
    {
      const Parent *parent = family.parents->pdata[i];
      g_autofree char *diverted = divert (own[4]);
      const char *events[][3] = { { "DELETE", parent->on_delete->str, diverted },
                                  { "UPDATE", parent->on_update->str, own[4] } };

      for (gsize j = 0; j < G_N_ELEMENTS (events); j++)
        if (*events[j][1] != '\0')
          g_ptr_array_add (triggers,
                           g_strdup_printf (" BEFORE %s ON %s%s FOR EACH ROW\n%s%s THEN\n%s",
                                            events[j][0], family.schema, parent->name, own[2],
                                            events[j][1], events[j][2]));
    }
  return triggers;
}

/* Returns: whether @triggers differ from those that @watch needed when last asked. */
static gboolean
remember (MrMariadb *self, const char *watch, const GPtrArray *triggers, gboolean possible)
{
  guint hash = (guint) possible;
  gpointer before = g_hash_table_lookup (self->watches, watch);

  for (guint i = 0; i < triggers->len; i++)
    hash = hash * 31 + g_str_hash (triggers->pdata[i]);
  g_hash_table_insert (self->watches, g_strdup (watch), GUINT_TO_POINTER (hash));
  return hash != GPOINTER_TO_UINT (before);
}

gboolean
mr_mariadb_get_versions (MrSession *session, MrVersions *out_versions, GError **error)
{
  MrMariadb *self = (MrMariadb *) session;
  g_autofree gpointer *watches = g_hash_table_get_keys_as_array (self->watches, NULL);

  for (guint i = 0; watches[i] != NULL; i++)
    {
      g_autoptr (GPtrArray) found = find_all ("^" WATCH, watches[i]);
      gboolean possible;
      g_autoptr (GPtrArray) triggers = design (self, found->pdata[0], &possible, error);

      if (triggers == NULL)
        return FALSE;
      self->n_rekeyings += remember (self, watches[i], triggers, possible);
    }
  *out_versions = (MrVersions){ .schema = self->n_rekeyings };
  return TRUE;
}

static GStrv
list_due (MrMariadb *self, const char *watch, gboolean prunes, gboolean *out_possible,
          GError **error)
{
  g_autoptr (GPtrArray) found = find_all ("^" WATCH, watch);
  g_autoptr (GStrvBuilder) due = g_strv_builder_new ();
  g_autoptr (GPtrArray) triggers = NULL;
  GStrv parts;

  if (found->len == 0)
    return g_strv_builder_end (due);
  parts = found->pdata[0];
  if ((triggers = design (self, parts, out_possible, error)) == NULL)
    return NULL;
  remember (self, watch, triggers, *out_possible);
  for (guint i = 0; prunes || i < triggers->len; i++)
    {
      g_autofree char *name = g_strdup_printf ("%s\"%s" INFIX "%u\"", parts[1], parts[2], i);
      g_autofree char *sql = NULL;

      if (i < triggers->len && !mr_mariadb_has_trigger (self, name, triggers->pdata[i]))
        sql = g_strconcat ("CREATE OR REPLACE TRIGGER ", name, triggers->pdata[i], NULL);
      else if (i < triggers->len)
        continue;
      else if (mr_mariadb_has_trigger (self, name, "END"))
        sql = g_strconcat ("DROP TRIGGER ", name, NULL);
      else
        break;
      g_strv_builder_add (due, sql);
    }
  return g_strv_builder_end (due);
}

GStrv
mr_mariadb_parents_watch (MrMariadb *self, const char *watch, GError **error)
{
  gboolean possible;

  return list_due (self, watch, TRUE, &possible, error);
}

const char *
mr_mariadb_parents_vet (MrMariadb *self, const char *query, GError **error)
{
  g_autofree char *watch = NULL;
  g_auto (GStrv) due = NULL;
  gboolean possible = FALSE;
  const char *start;

  if (!g_str_has_prefix (query, MR_MARIADB_WATCH_QUERY))
    return query;
  start = query + strlen (MR_MARIADB_WATCH_QUERY);
  watch = g_uri_unescape_segment (start, strchr (start, ' '), NULL);
  if ((due = list_due (self, watch != NULL ? watch : "", FALSE, &possible, error)) == NULL)
    return NULL;
  return possible && *due == NULL ? query : "SELECT 1";
}

/* The keys may be gone by now, so the triggers are found by name, in one look at each database. */
gboolean
mr_mariadb_parents_unwatch (MrMariadb *self, const char *script, GError **error)
{
  g_autoptr (GPtrArray) watches = NULL;
  g_autoptr (GPtrArray) rows = NULL;

  if (!g_str_has_prefix (script, "DROP TRIGGER IF EXISTS "))
    return TRUE;
  watches = find_all ("DROP TRIGGER IF EXISTS " WATCH, script);
  for (guint i = 0; i < watches->len; i++)
    {
      GStrv watch = watches->pdata[i];
      g_autofree char *prefix = g_strconcat (watch[2], INFIX, NULL);
      g_autofree char *any = g_strconcat (watch[1], "t", NULL);

      if (i == 0 || !g_str_equal (watch[1], ((GStrv) watches->pdata[i - 1])[1]))
        {
          g_clear_pointer (&rows, g_ptr_array_unref);
          rows = mr_mariadb_fetch_about (self, any,
                                         "SELECT TRIGGER_NAME FROM information_schema.TRIGGERS"
                                         " WHERE EVENT_OBJECT_SCHEMA = :schema"
                                         " AND TRIGGER_NAME RLIKE '^mr_[0-9a-z_]+" INFIX "[0-9]+$'",
                                         error);
        }
      if (rows == NULL)
        return FALSE;
      for (guint j = 0; j < rows->len; j++)
        {
          const char *name = *(GStrv) rows->pdata[j];
          g_autofree char *sql =
              g_strdup_printf ("DROP TRIGGER IF EXISTS %s\"%s\"", watch[1], name);

          if (g_str_has_prefix (name, prefix) && !mr_mariadb_define (self, sql, error))
            return FALSE;
        }
    }
  return TRUE;
}

char *
mr_mariadb_parents_find_obstacle (MrMariadb *self, const MrDatastore *table, GError **error)
{
  g_autofree char *schema = NULL;
  g_autofree char *bare = mr_resource_split (mr_datastore_get_resource (table), &schema);
  g_autofree char *target = mr_mariadb_quote_name (bare);
  g_autofree char *database = mr_mariadb_quote_name (schema != NULL ? schema : self->database);
  g_auto (Family) family = { self, g_strconcat (database, ".", NULL), "" };

  return trace (&family, target, error) ? g_steal_pointer (&family.obstacle) : NULL;
}
