/* Giving a table other columns and another key, in one ALTER TABLE, which is all or nothing. */
#include "base/mr-names.h"
#include "drivers/mariadb/mr-mariadb-session.h"
#include "drivers/mariadb/mr-mariadb-syntax.h"

typedef struct
{
  MrMariadb *session;
  const MrDatastore *wanted;
  const MrDatastore *found;
  const char *name; /* the table, in SQL */
  GStrv key;
} Alter;

static void add_clause (GString *clauses, const char *format, ...) G_GNUC_PRINTF (2, 3);

static void
add_clause (GString *clauses, const char *format, ...)
{
  va_list arguments;

  g_string_append (clauses, clauses->len > 0 ? ", " : "");
  va_start (arguments, format);
  g_string_append_vprintf (clauses, format, arguments);
  va_end (arguments);
}

/* ALTER TABLE rounds and cuts with no more than a note, when it is too late. */
static gboolean
check_values (const Alter *self, const MrColumn *held, const MrColumn *column, GError **error)
{
  g_autofree char *name = mr_mariadb_quote_name (held->name);
  g_autofree char *old = mr_mariadb_read_column (self->found, held, name, NULL);
  g_autofree char *converted = mr_mariadb_cast (old, column->type);
  g_autofree char *back = mr_mariadb_cast (converted, held->type);
  g_autofree char *type = mr_type_to_string (column->type);
  g_autoptr (GPtrArray) rows = mr_mariadb_fetch (
      self->session, error,
      "SELECT %s FROM %s WHERE NOT (%s <=> %s) OR CHAR_LENGTH(%s) > %u LIMIT 1", old, self->name,
      back, old, converted, column->type.length > 0 ? column->type.length : G_MAXUINT);
  g_autofree char *shown = NULL;
  MrValue value;

  if (rows == NULL || rows->len == 0)
    return rows != NULL;
  value = mr_value_text (((GStrv) rows->pdata[0])[0]);
  shown = mr_value_describe (&value);
  return mr_fail (
      error, MR_ERROR_MISFIT,
      _ ("Column “%s” of “%s” holds %s, which does not fit its new type %s. Correct the "
         "row, or keep the type."),
      held->name, self->wanted->object.name, shown, type);
}

/* MODIFY drops whatever it does not repeat, and users may have added a default or a comment. */
static gboolean
append_extras (const Alter *self, const MrColumn *held, GString *definition, GError **error)
{
  g_autoptr (GPtrArray) rows = mr_mariadb_fetch_about (
      self->session, mr_datastore_get_resource (self->wanted),
      "SELECT COLUMN_NAME, NULLIF(COLUMN_DEFAULT, 'NULL'), COLUMN_COMMENT"
      " FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = :schema AND TABLE_NAME = :table",
      error);

  for (guint i = 0; rows != NULL && i < rows->len; i++)
    {
      GStrv row = rows->pdata[i];
      g_autofree char *comment = mr_mariadb_quote_text (row[2]);

      if (!g_str_equal (row[0], held->name))
        continue;
      if (*row[1] != '\0')
        g_string_append_printf (definition, " DEFAULT (%s)", row[1]);
      if (*row[2] != '\0' && strstr (definition->str, " COMMENT ") == NULL
          && strstr (held->native, " as ") == NULL)
        g_string_append_printf (definition, " COMMENT %s", comment);
    }
  return rows != NULL;
}

/* With @keyed, the key's required columns become NOT NULL. Those of an old key stop being so. */
static gboolean
change_column (const Alter *self, const MrColumn *column, gboolean keyed, GString *clauses,
               GError **error)
{
  const MrColumn *held = mr_datastore_find_column (self->found, column->name);
  g_auto (GStrv) old_key = mr_datastore_dup_key (self->found);
  g_autofree char *name = mr_mariadb_quote_name (column->name);
  g_autofree char *type = mr_mariadb_define_column (self->wanted, column, MR_TABLE_USER);
  g_autoptr (GString) definition = g_string_new (type);
  gboolean in_key = g_strv_contains ((const char *const *) self->key, column->name);
  gboolean required = keyed && in_key && column->required;
  gboolean retyped = held != NULL && !mr_mariadb_same_storage (column->type, held);

  if (held != NULL && !in_key && !g_strv_contains ((const char *const *) old_key, held->name))
    required = held->required;
  g_string_replace (definition, " NOT NULL", "", 0);
  g_string_append (definition, required ? " NOT NULL" : " NULL");
  if (held != NULL && !retyped && held->required == required)
    return TRUE;
  if (column->type.kind != MR_KIND_JSON && mr_mariadb_get_native (column).family == MR_MARIADB_TEXT)
    g_string_append (definition, " COLLATE " MR_MARIADB_BYTEWISE);
  if ((retyped && !check_values (self, held, column, error))
      || (held != NULL && !append_extras (self, held, definition, error)))
    return FALSE;
  add_clause (clauses, "%s COLUMN %s %s", held != NULL ? "MODIFY" : "ADD", name, definition->str);
  return TRUE;
}

static gboolean
key_changes (const Alter *self)
{
  g_auto (GStrv) old = mr_datastore_dup_key (self->found);

  if (g_strv_length (old) != g_strv_length (self->key))
    return TRUE;
  for (guint i = 0; old[i] != NULL; i++)
    {
      const MrColumn *held = mr_datastore_find_column (self->found, old[i]);
      const MrColumn *column = mr_datastore_find_column (self->wanted, self->key[i]);

      if (!mr_name_equal (old[i], self->key[i]) || held->required != column->required
          || !mr_mariadb_same_storage (column->type, held))
        return TRUE;
    }
  return FALSE;
}

/* Until the load has put the rows right they need numbers, as no key may tell them apart. Those
 * serve as row ids only in a table without a primary key. */
static void
change_key (const Alter *self, gboolean keyed, GString *clauses)
{
  g_auto (GStrv) old = mr_datastore_dup_key (self->found);
  g_auto (GStrv) indexes = mr_mariadb_define_key (self->wanted, FALSE);
  g_autofree char *lookup = mr_mariadb_define_lookup (self->wanted);

  add_clause (clauses, "DROP INDEX IF EXISTS \"PRIMARY\", DROP INDEX IF EXISTS " MR_MARIADB_KEY
                       ", DROP INDEX IF EXISTS " MR_MARIADB_LOOKUP
                       ", ADD COLUMN IF NOT EXISTS " MR_MARIADB_ROW_DEFINITION
                       ", ADD UNIQUE KEY IF NOT EXISTS " MR_MARIADB_ROW " (" MR_MARIADB_ROW ")");
  for (guint i = 0; keyed && indexes[i] != NULL; i++)
    add_clause (clauses, "ADD %s", indexes[i]);
  if (!keyed && self->key[0] != NULL)
    add_clause (clauses, "ADD %s", lookup);
  /* A column that is no longer filled cannot stay required. */
  for (guint i = 0; old[i] != NULL; i++)
    if (mr_datastore_find_column (self->wanted, old[i]) == NULL)
      {
        g_autofree char *name = mr_mariadb_quote_name (old[i]);
        g_autofree char *type = mr_mariadb_spell_type (
            mr_datastore_find_column (self->found, old[i])->type, MR_TABLE_USER);

        add_clause (clauses, "MODIFY COLUMN %s %s NULL", name, type);
      }
}

static gboolean
has_key_columns (const Alter *self)
{
  for (guint i = 0; self->key[i] != NULL; i++)
    if (mr_datastore_find_column (self->found, self->key[i]) == NULL)
      return FALSE;
  return TRUE;
}

static gboolean
alter (const Alter *self, gboolean rekeys, gboolean keyed, GError **error)
{
  g_autoptr (GString) clauses = g_string_new (NULL);
  g_autofree char *sql = NULL;

  for (guint i = 0; i < self->wanted->columns->len; i++)
    if (!change_column (self, self->wanted->columns->pdata[i], keyed, clauses, error))
      return FALSE;
  if (rekeys)
    change_key (self, keyed, clauses);
  if (clauses->len == 0)
    return TRUE;
  /* The rows of a mirror that did not suit the new design may just have been cleared for this. */
  self->session->loaded = FALSE;
  sql = g_strdup_printf ("ALTER TABLE %s %s", self->name, clauses->str);
  return mr_mariadb_define (self->session, sql, error);
}

/* If the old rows cannot have the new key, the table goes without until the load has committed. */
gboolean
mr_mariadb_alter (MrSession *session, const MrDatastore *wanted, GError **error)
{
  g_autoptr (MrDatastore) probe = mr_object_copy (wanted);
  g_autoptr (MrDatastore) found = NULL;
  g_autofree char *name = mr_mariadb_quote_table (wanted);
  g_auto (GStrv) key = mr_datastore_dup_key (wanted);
  Alter self = { (MrMariadb *) session, wanted, NULL, name, key };

  g_ptr_array_set_size (probe->columns, 0);
  if ((self.found = found = mr_mariadb_describe (session, probe, FALSE, error)) == NULL)
    return FALSE;
  if (!key_changes (&self))
    return alter (&self, FALSE, TRUE, error);
  if (has_key_columns (&self) && alter (&self, TRUE, TRUE, NULL))
    return TRUE;
  if (!alter (&self, TRUE, FALSE, error))
    return FALSE;
  if (self.session->writing)
    g_ptr_array_add (self.session->unkeyed, mr_object_copy (wanted));
  return TRUE;
}
