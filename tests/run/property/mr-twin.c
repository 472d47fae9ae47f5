#include "mr-twin.h"

/* A row's condition, its values, the same as assignments, and how often the table has it. */
enum
{
  MATCH,
  VALUES,
  SET,
  COPIES,
};

struct _MrTwin
{
  const MrCaseTable *table;
  const char *name;
  GTree *rows; /* by MATCH */
};

static int
compare_texts (gconstpointer a, gconstpointer b, gpointer data)
{
  return strcmp (a, b);
}

static GTree *
rows_new (void)
{
  return g_tree_new_full (compare_texts, NULL, NULL, (GDestroyNotify) g_strfreev);
}

MrTwin *
mr_twin_new (const MrCaseTable *table, MrTestDatabase *database, GString *log)
{
  MrTwin *self = g_new0 (MrTwin, 1);
  g_autofree char *key =
      table->key != NULL ? g_strdup_printf (", PRIMARY KEY (%s)", table->key) : NULL;

  *self = (MrTwin){ table, strchr (table->name, '.') + 1, rows_new () };
  g_string_append_printf (log, "-- in %s, by the key %s\n", mr_test_database_get_url (database),
                          table->key != NULL ? table->key : "none");
  mr_test_database_run (database,
                        "CREATE TABLE %s (a integer, b bigint, s varchar(50), d decimal(8,2), "
                        "f double precision, t date%s)",
                        self->name, key != NULL ? key : "");
  return self;
}

void
mr_twin_free (MrTwin *self)
{
  g_tree_unref (self->rows);
  g_free (self);
}

static int
add_row (gpointer rows, int n_values, char **values, char **names)
{
  GStrv row = g_new0 (char *, n_values + 1);

  for (int i = 0; i < n_values; i++)
    row[i] = g_strdup (values[i]);
  g_tree_insert (rows, row[MATCH], row);
  return 0;
}

/* Returns: SQL that joins @pattern, in which $ is a column, for each letter of @columns. */
static char *
spell (const char *columns, const char *pattern, const char *separator)
{
  GString *sql = g_string_new (NULL);

  for (; *columns != '\0'; columns++)
    if (g_ascii_isalpha (*columns))
      {
        g_string_append_printf (sql, sql->len > 0 ? " || '%s' || " : "%.0s", separator);
        for (const char *at = pattern; *at != '\0'; at++)
          g_string_append_c (sql, *at == '$' ? *columns : *at);
      }
  return g_string_free (sql, FALSE);
}

static GTree *
read_rows (const MrTwin *self, sqlite3 *witness)
{
  const char *key = self->table->key != NULL ? self->table->key : MR_COLUMN_NAMES;
  g_autofree char *match = spell (key, "iif($ IS NULL, '$ IS NULL', '$ = ' || quote($))", " AND ");
  g_autofree char *values = spell (MR_COLUMN_NAMES, "quote($)", ", ");
  g_autofree char *set = spell (MR_COLUMN_NAMES, "'$ = ' || quote($)", ", ");
  g_autofree char *sql = g_strdup_printf ("SELECT %s, %s, %s, count(*) FROM %s GROUP BY 2", match,
                                          values, set, self->table->name);
  GTree *rows = rows_new ();

  g_assert_cmpint (sqlite3_exec (witness, sql, add_row, rows, NULL), ==, SQLITE_OK);
  return rows;
}

static gboolean
is_same (GStrv row, GStrv other)
{
  return other != NULL && g_strv_equal ((const char *const *) row, (const char *const *) other);
}

/* Returns: (nullable): a row of @rows whose key @self lacks. */
static GStrv
find_newcomer (const MrTwin *self, GTree *rows, GHashTable *written)
{
  for (GTreeNode *node = g_tree_node_first (rows); node != NULL; node = g_tree_node_next (node))
    if (g_tree_lookup (self->rows, g_tree_node_key (node)) == NULL
        && !g_hash_table_contains (written, g_tree_node_value (node)))
      return g_tree_node_value (node);
  return NULL;
}

void
mr_twin_follow (MrTwin *self, sqlite3 *witness, GString *script)
{
  g_autoptr (GHashTable) written = g_hash_table_new (NULL, NULL);
  GTree *rows = read_rows (self, witness);

  for (GTreeNode *node = g_tree_node_first (self->rows); node != NULL;
       node = g_tree_node_next (node))
    {
      GStrv old = g_tree_node_value (node);
      GStrv now = g_tree_lookup (rows, old[MATCH]);

      /* A row that left takes the place of one that came, key and all. */
      if (now == NULL)
        now = find_newcomer (self, rows, written);
      if (now == NULL || !g_str_equal (old[COPIES], now[COPIES]))
        {
          g_string_append_printf (script, "DELETE FROM %s WHERE %s;\n", self->name, old[MATCH]);
          continue;
        }
      if (!is_same (old, now))
        g_string_append_printf (script, "UPDATE %s SET %s WHERE %s;\n", self->name, now[SET],
                                old[MATCH]);
      g_hash_table_add (written, now);
    }
  for (GTreeNode *node = g_tree_node_first (rows); node != NULL; node = g_tree_node_next (node))
    {
      GStrv now = g_tree_node_value (node);

      for (gint64 n = g_ascii_strtoll (now[COPIES], NULL, 10);
           n > 0 && !g_hash_table_contains (written, now); n--)
        g_string_append_printf (script, "INSERT INTO %s VALUES (%s);\n", self->name, now[VALUES]);
    }
  g_tree_unref (self->rows);
  self->rows = rows;
}
