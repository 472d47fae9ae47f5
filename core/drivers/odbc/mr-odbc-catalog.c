/* Tables, columns and keys, from ODBC's catalog calls. */
#include "drivers/mr-resource.h"
#include "drivers/odbc/mr-odbc-session.h"

#include "base/mr-names.h"

/* The columns of the calls' results. The first three are the same in all. */
enum
{
  ROW_CATALOG,
  ROW_SCHEMA,
  ROW_TABLE,
  TABLE_TYPE = 3,
  COLUMN_NAME = 3,
  COLUMN_SQL_TYPE,
  COLUMN_NATIVE,
  COLUMN_SIZE,
  COLUMN_DIGITS = 8,
  COLUMN_NULLABLE = 10,
  KEY_COLUMN = 3,
  KEY_POSITION,
  INDEX_NAME = 5,
  REFERENCE_PARENT_COLUMN = 3,
  REFERENCE_COLUMN = 7,
  REFERENCE_POSITION,
  REFERENCE_NAME = 11,
};

typedef enum
{
  ASK_TABLES,
  ASK_COLUMNS,
  ASK_KEY,
  ASK_REFERENCES,
  ASK_INDEXES,
} Question;

static gint64
to_number (const char *text)
{
  return g_ascii_strtoll (text, NULL, 10);
}

/* Returns: (transfer full) (nullable): a pattern that matches @name, and maybe a few more. */
static char *
escape (const MrOdbc *self, const char *name)
{
  GString *pattern = name != NULL ? g_string_new (NULL) : NULL;

  for (; name != NULL && *name != '\0'; name++)
    if (self->escape != NULL && (*name == '_' || *name == '%' || *name == *self->escape))
      g_string_append_printf (pattern, "%s%c", self->escape, *name);
    else
      g_string_append_c (pattern, *name);
  return pattern != NULL ? g_string_free (pattern, FALSE) : NULL;
}

typedef struct
{
  Question question;
  char *schema, *table; /* (nullable) */
} Inquiry;

static Inquiry *
inquiry_new (const MrOdbc *self, Question question, const char *schema, const char *table)
{
  gboolean takes_patterns = question == ASK_TABLES || question == ASK_COLUMNS;
  Inquiry inquiry = { question, takes_patterns ? escape (self, schema) : g_strdup (schema),
                      takes_patterns ? escape (self, table) : g_strdup (table) };

  return g_memdup2 (&inquiry, sizeof inquiry);
}

static void
inquiry_free (gpointer data)
{
  g_autofree Inquiry *self = data;

  g_free (self->schema);
  g_free (self->table);
}

static SQLRETURN
call (MrOdbcStatement *statement, gpointer data)
{
  const Inquiry *inquiry = data;
  Question question = inquiry->question;
  SQLCHAR *names[] = { (SQLCHAR *) statement->session->catalog, (SQLCHAR *) inquiry->schema,
                       (SQLCHAR *) inquiry->table };
  SQLSMALLINT lengths[3];

  for (int i = 0; i < 3; i++)
    lengths[i] = names[i] != NULL ? SQL_NTS : 0;
  if (question == ASK_TABLES)
    return SQLTables (statement->handle, names[0], lengths[0], names[1], lengths[1], names[2],
                      lengths[2], NULL, 0);
  if (question == ASK_COLUMNS)
    return SQLColumns (statement->handle, names[0], lengths[0], names[1], lengths[1], names[2],
                       lengths[2], NULL, 0);
  if (question == ASK_KEY)
    return SQLPrimaryKeys (statement->handle, names[0], lengths[0], names[1], lengths[1], names[2],
                           lengths[2]);
  if (question == ASK_INDEXES)
    return SQLStatistics (statement->handle, names[0], lengths[0], names[1], lengths[1], names[2],
                          lengths[2], SQL_INDEX_ALL, SQL_QUICK);
  return SQLForeignKeys (statement->handle, NULL, 0, NULL, 0, NULL, 0, names[0], lengths[0],
                         names[1], lengths[1], names[2], lengths[2]);
}

static gboolean
is_offered (const MrOdbc *self, Question question)
{
  SQLUSMALLINT offered = SQL_TRUE;

  if (self->abandoned)
    return TRUE;
  if (question == ASK_KEY || question == ASK_REFERENCES)
    SQLGetFunctions (self->link,
                     question == ASK_KEY ? SQL_API_SQLPRIMARYKEYS : SQL_API_SQLFOREIGNKEYS,
                     &offered);
  else if (question == ASK_INDEXES)
    SQLGetFunctions (self->link, SQL_API_SQLSTATISTICS, &offered);
  return offered;
}

static GPtrArray *
ask (MrOdbc *self, Question question, const char *schema, const char *table, GError **error)
{
  g_autoptr (MrOdbcStatement) statement = NULL;
  GPtrArray *rows;

  if (!is_offered (self, question))
    return g_ptr_array_new ();
  if ((statement = mr_odbc_statement_new (self, error)) == NULL
      || !mr_odbc_call (statement, call, inquiry_new (self, question, schema, table), inquiry_free,
                        error))
    return NULL;
  rows = mr_odbc_fetch_texts (self, g_steal_pointer (&statement), error);
  /* SQLTables takes the catalog for a pattern too, but not every driver heeds an escape there. */
  for (guint i = rows != NULL && question == ASK_TABLES ? rows->len : 0; i-- > 0;)
    if (self->catalog != NULL && *((GStrv) rows->pdata[i])[ROW_CATALOG] != '\0'
        && !mr_name_equal (((GStrv) rows->pdata[i])[ROW_CATALOG], self->catalog))
      g_ptr_array_remove_index (rows, i);
  return rows;
}

static const char *
get_table (gconstpointer row)
{
  return ((char *const *) row)[ROW_TABLE];
}

/* Returns: (transfer full): the answers about the table @resource, and about no other. */
static GPtrArray *
ask_about (MrOdbc *self, Question question, const char *resource, GError **error)
{
  g_autofree char *schema = NULL;
  g_autofree char *table = mr_resource_split (resource, &schema);
  GPtrArray *rows = ask (self, question, schema != NULL ? schema : self->schema, table, error);
  gboolean exact = FALSE;

  if (rows == NULL || question == ASK_REFERENCES)
    return rows;
  /* Where names match in any letter case, the table may have another. */
  for (guint i = 0; i < rows->len; i++)
    exact |= g_str_equal (get_table (rows->pdata[i]), table);
  for (guint i = rows->len; i-- > 0;)
    if (!(exact ? g_str_equal (get_table (rows->pdata[i]), table)
                : mr_name_equal (get_table (rows->pdata[i]), table)))
      g_ptr_array_remove_index (rows, i);
  return rows;
}

gboolean
mr_odbc_lists_indexes (const MrOdbc *self)
{
  return is_offered (self, ASK_INDEXES);
}

gboolean
mr_odbc_read_mark (MrOdbc *self, const char *resource, char **out_mark, GError **error)
{
  g_autoptr (GPtrArray) rows = ask_about (self, ASK_INDEXES, resource, error);

  *out_mark = NULL;
  for (guint i = 0; rows != NULL && *out_mark == NULL && i < rows->len; i++)
    if (g_str_has_prefix (((GStrv) rows->pdata[i])[INDEX_NAME], MR_ODBC_MARK))
      *out_mark = g_strdup (((GStrv) rows->pdata[i])[INDEX_NAME]);
  return rows != NULL;
}

static void
column_free (gpointer data)
{
  MrOdbcColumn *self = data;

  g_free (self->name);
  g_free (self->native);
  g_free (self);
}

const char *
mr_odbc_column_get_name (gconstpointer column)
{
  return ((const MrOdbcColumn *) column)->name;
}

GPtrArray *
mr_odbc_list_columns (MrOdbc *self, const char *resource, GError **error)
{
  const char *connection = self->session.location->connection;
  g_autofree char *schema = NULL;
  g_autofree char *table = mr_resource_split (resource, &schema);
  g_autoptr (GPtrArray) rows = NULL;
  GPtrArray *columns;

  if (schema != NULL && self->schema == NULL)
    return mr_fail_null (error, MR_ERROR_INVALID,
                         _ ("Connection “%s” has no schemas. Name the table “%s” by itself."),
                         connection, table);
  if ((rows = ask_about (self, ASK_COLUMNS, resource, error)) == NULL)
    return NULL;
  if (rows->len == 0)
    return mr_fail_null (error, MR_ERROR_NOT_FOUND,
                         _ ("Connection “%s” has no table “%s”, or its user may not see it."),
                         connection, resource);
  columns = g_ptr_array_new_with_free_func (column_free);
  for (guint i = 0; i < rows->len; i++)
    {
      GStrv row = rows->pdata[i];
      MrOdbcColumn column = { g_strdup (row[COLUMN_NAME]),
                              g_strdup (row[COLUMN_NATIVE]),
                              (SQLSMALLINT) to_number (row[COLUMN_SQL_TYPE]),
                              (SQLSMALLINT) to_number (row[COLUMN_DIGITS]),
                              to_number (row[COLUMN_SIZE]),
                              !g_str_equal (row[COLUMN_NULLABLE], G_STRINGIFY (SQL_NO_NULLS)) };

      g_ptr_array_add (columns, g_memdup2 (&column, sizeof column));
    }
  return columns;
}

/* Returns: (transfer full): the resource of the table in the first columns of @row. */
static char *
name_table (const MrOdbc *self, GStrv row)
{
  gboolean is_default = self->schema == NULL || g_str_equal (row[ROW_SCHEMA], self->schema);

  return mr_resource_join (is_default ? NULL : row[ROW_SCHEMA], row[ROW_TABLE]);
}

GPtrArray *
mr_odbc_list (MrSession *session, const char *pattern, GError **error)
{
  MrOdbc *self = (MrOdbc *) session;
  g_autoptr (GPtrArray) rows = ask (self, ASK_TABLES, NULL, NULL, error);
  GPtrArray *tables = rows != NULL ? g_ptr_array_new_with_free_func (mr_object_unref) : NULL;

  for (guint i = 0; rows != NULL && i < rows->len; i++)
    {
      GStrv row = rows->pdata[i];
      gboolean is_view = g_str_has_suffix (row[TABLE_TYPE], "VIEW");
      gboolean is_default = self->schema == NULL || g_str_equal (row[ROW_SCHEMA], self->schema);
      g_autofree char *resource = name_table (self, row);
      MrDatastore *table;

      if ((!is_view && !g_str_has_suffix (row[TABLE_TYPE], "TABLE"))
          || g_str_has_prefix (row[TABLE_TYPE], "SYSTEM")
          || g_ascii_strncasecmp (row[ROW_TABLE], "mr_", 3) == 0
          || (self->product->untyped && g_str_has_prefix (row[ROW_TABLE], "sqlite_"))
          || !mr_resource_matches (pattern, row[ROW_SCHEMA], is_default, row[ROW_TABLE]))
        continue;
      table = mr_datastore_new (session->location->connection, resource);
      mr_properties_set (table->object.properties, "view", is_view ? "true" : NULL);
      g_ptr_array_add (tables, table);
    }
  return tables;
}

static int
compare_positions (gconstpointer a, gconstpointer b)
{
  return (int) (to_number ((*(const GStrv *) a)[KEY_POSITION])
                - to_number ((*(const GStrv *) b)[KEY_POSITION]));
}

static gboolean
describe_key (MrOdbc *self, MrDatastore *table, GError **error)
{
  g_autoptr (GPtrArray) rows = ask_about (self, ASK_KEY, mr_datastore_get_resource (table), error);
  g_autoptr (GPtrArray) names = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  g_autofree char *key = NULL;

  if (rows == NULL)
    return FALSE;
  g_ptr_array_sort (rows, compare_positions);
  for (guint i = 0; i < rows->len; i++)
    {
      MrColumn *column = mr_datastore_find_column (table, ((GStrv) rows->pdata[i])[KEY_COLUMN]);

      if (column == NULL)
        break;
      column->required |=
          !self->product->untyped || (rows->len == 1 && column->type.kind == MR_KIND_INTEGER);
      g_ptr_array_add (names, column->name);
    }
  if (names->len > 0 && names->len == rows->len)
    key = mr_name_list_format ((const char *const *) names->pdata);
  mr_properties_set (table->object.properties, "key", key);
  return TRUE;
}

/* The rows of two references to one table may alternate. Those without a name come in turn. */
static void
add_reference (const MrOdbc *self, MrDatastore *table, const GPtrArray *rows, guint first)
{
  GStrv start = rows->pdata[first];
  g_autofree char *parent = name_table (self, start);
  g_autofree char *name = g_strjoin (".", self->session.location->connection, parent, NULL);
  g_autoptr (GPtrArray) own = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  g_autoptr (GPtrArray) others = g_ptr_array_new_null_terminated (1, NULL, TRUE);

  for (guint i = first; i < rows->len; i++)
    {
      GStrv row = rows->pdata[i];

      if (!g_str_equal (row[REFERENCE_NAME], start[REFERENCE_NAME]))
        continue;
      if (to_number (row[REFERENCE_POSITION]) != own->len + 1)
        break;
      if (*row[REFERENCE_PARENT_COLUMN] == '\0')
        return;
      g_ptr_array_add (own, row[REFERENCE_COLUMN]);
      g_ptr_array_add (others, row[REFERENCE_PARENT_COLUMN]);
    }
  g_ptr_array_add (table->references, mr_reference_new ((const char *const *) own->pdata, name,
                                                        (const char *const *) others->pdata));
}

static gboolean
describe_rest (MrOdbc *self, MrDatastore *table, gboolean examine, GError **error)
{
  const char *resource = mr_datastore_get_resource (table);
  g_autoptr (GPtrArray) kinds = ask_about (self, ASK_TABLES, resource, error);
  g_autoptr (GPtrArray) rows = NULL;
  gboolean is_view;

  if (kinds == NULL
      || (examine && (rows = ask_about (self, ASK_REFERENCES, resource, error)) == NULL))
    return FALSE;
  is_view = kinds->len > 0 && g_str_has_suffix (((GStrv) kinds->pdata[0])[TABLE_TYPE], "VIEW");
  mr_properties_set (table->object.properties, "view", is_view ? "true" : NULL);
  if (examine)
    g_ptr_array_set_size (table->references, 0);
  for (guint i = 0; examine && i < rows->len; i++)
    if (to_number (((GStrv) rows->pdata[i])[REFERENCE_POSITION]) == 1)
      add_reference (self, table, rows, i);
  return TRUE;
}

MrDatastore *
mr_odbc_describe (MrSession *session, const MrDatastore *known, gboolean examine, GError **error)
{
  MrOdbc *self = (MrOdbc *) session;
  g_autoptr (GPtrArray) columns =
      mr_odbc_list_columns (self, mr_datastore_get_resource (known), error);
  g_autoptr (MrDatastore) table = mr_object_copy (known);

  if (columns == NULL)
    return NULL;
  g_ptr_array_set_size (table->columns, 0);
  for (guint i = 0; i < columns->len; i++)
    {
      const MrOdbcColumn *described = columns->pdata[i];
      MrColumn *column =
          mr_datastore_add_column (table, described->name, mr_odbc_get_type (self, described));

      column->required = !described->nullable;
      /* Queries compare a column by its native type, which must then hold of its values. */
      if (!self->product->untyped || column->type.kind == MR_KIND_INTEGER)
        column->native = g_strdup (described->native);
    }
  if (!describe_key (self, table, error) || !describe_rest (self, table, examine, error))
    return NULL;
  return g_steal_pointer (&table);
}

MrSourceFacts *
mr_odbc_describe_source (MrSession *session, const MrDatastore *table, GError **error)
{
  g_autoptr (MrDatastore) found = mr_odbc_describe (session, table, FALSE, error);
  g_auto (GStrv) key = found != NULL ? mr_datastore_dup_key (found) : NULL;
  MrSourceFacts *facts;

  if (found == NULL)
    return NULL;
  facts = g_new0 (MrSourceFacts, 1);
  facts->identity = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_column_free);
  for (guint i = 0; key[i] != NULL; i++)
    {
      const MrColumn *column = mr_datastore_find_column (table, key[i]);

      if (column == NULL || !mr_datastore_find_column (found, key[i])->required)
        {
          g_ptr_array_set_size (facts->identity, 0);
          break;
        }
      g_ptr_array_add (facts->identity, mr_column_copy (column));
      ((MrColumn *) facts->identity->pdata[i])->required = TRUE;
    }
  return facts;
}
