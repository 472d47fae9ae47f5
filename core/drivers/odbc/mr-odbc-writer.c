/* INSERT, UPDATE and DELETE, each prepared once and run for arrays of rows. */
#include "drivers/mr-resource.h"
#include "drivers/odbc/mr-odbc-session.h"

#include "base/mr-names.h"

/* Servers limit the statements that a session has open. */
#define MAX_PREPARED 32

/* A NULL is found by IS NULL, so each pattern of NULLs in a match has a statement of its own. */
typedef struct
{
  MrOdbcStatement *statement;
  GArray *parameters;
  GPtrArray *rows; /* those of the present batch that it is yet to run for */
} Prepared;

typedef struct
{
  MrWriter writer;
  MrOdbc *session;
  char *name;            /* of the datastore */
  GPtrArray *described;  /* MrOdbcColumn: all of the table's */
  GString *start;        /* the SQL before WHERE */
  GArray *given, *match; /* MrOdbcParameter */
  GHashTable *prepared;  /* a pattern -> Prepared */
} Writer;

static void
prepared_free (gpointer data)
{
  Prepared *self = data;

  g_clear_pointer (&self->statement, mr_odbc_statement_free);
  g_array_unref (self->parameters);
  g_ptr_array_unref (self->rows);
  g_free (self);
}

static Prepared *
prepare (Writer *self, const char *pattern, GError **error)
{
  g_autoptr (GString) sql = g_string_new (self->start->str);
  Prepared *prepared = g_new (Prepared, 1);
  g_autofree char *text = NULL;

  *prepared = (Prepared){ mr_odbc_statement_new (self->session, error), g_array_copy (self->given),
                          g_ptr_array_new () };
  g_hash_table_insert (self->prepared, g_strdup (pattern), prepared);
  for (guint i = 0; i < self->match->len; i++)
    {
      const MrOdbcParameter *parameter = &g_array_index (self->match, MrOdbcParameter, i);

      mr_dialect_append_name (mr_dialect_odbc (), parameter->column->name,
                              g_string_append (sql, i > 0 ? " AND " : " WHERE "));
      g_string_append (sql, pattern[i] == '0' ? " IS NULL" : " = ?");
      if (pattern[i] != '0')
        g_array_append_vals (prepared->parameters, parameter, 1);
    }
  if (prepared->statement == NULL
      || (text = mr_odbc_translate (self->session, sql->str, error)) == NULL
      || !mr_odbc_prepare (prepared->statement, text, error))
    return NULL;
  return prepared;
}

static gboolean
flush (Writer *self, GError **error)
{
  GHashTableIter iter;
  gpointer value;

  for (g_hash_table_iter_init (&iter, self->prepared);
       g_hash_table_iter_next (&iter, NULL, &value);)
    {
      Prepared *prepared = value;

      /* Without parameters, a statement does all that it can the first time. */
      if (prepared->parameters->len == 0 && prepared->rows->len > 1)
        g_ptr_array_set_size (prepared->rows, 1);
      if (!mr_odbc_execute_rows (self->session, prepared->statement, prepared->parameters,
                                 prepared->rows, error))
        return FALSE;
      g_ptr_array_set_size (prepared->rows, 0);
    }
  return TRUE;
}

static gboolean
add_row (Writer *self, MrValue *row, char *pattern, GError **error)
{
  Prepared *prepared;

  for (guint i = 0; i < self->match->len; i++)
    pattern[i] =
        row[g_array_index (self->match, MrOdbcParameter, i).index].kind == MR_KIND_NULL ? '0' : '1';
  prepared = g_hash_table_lookup (self->prepared, pattern);
  if (prepared == NULL && g_hash_table_size (self->prepared) == MAX_PREPARED)
    {
      if (!flush (self, error))
        return FALSE;
      g_hash_table_remove_all (self->prepared);
    }
  if (prepared == NULL && (prepared = prepare (self, pattern, error)) == NULL)
    return FALSE;
  g_ptr_array_add (prepared->rows, row);
  return TRUE;
}

static gboolean
writer_write (MrWriter *writer, const MrBatch *batch, GError **error)
{
  Writer *self = (Writer *) writer;
  g_autofree char *pattern = g_malloc0 (self->match->len + 1);
  gboolean done = TRUE;

  for (guint r = 0; done && r < batch->n_rows; r++)
    done = add_row (self, mr_batch_get_row (batch, r), pattern, error);
  if (done && flush (self, error))
    return TRUE;
  g_prefix_error (error, _ ("Cannot write to “%s”. "), self->name);
  return FALSE;
}

static gboolean
writer_finish (MrWriter *writer, GError **error)
{
  return TRUE;
}

static void
writer_free (MrWriter *writer)
{
  Writer *self = (Writer *) writer;

  g_hash_table_unref (self->prepared);
  g_clear_pointer (&self->described, g_ptr_array_unref);
  g_array_unref (self->given);
  g_array_unref (self->match);
  g_string_free (self->start, TRUE);
  g_free (self->name);
  g_free (self);
}

/* Adds a parameter to @list for each of @columns, whose values start at @first in a row. */
static gboolean
add_parameters (const Writer *self, GArray *list, const GPtrArray *columns, guint first,
                GError **error)
{
  for (guint i = 0; columns != NULL && i < columns->len; i++)
    {
      const char *name = mr_column_get_name (columns->pdata[i]);
      int index = mr_name_find (self->described, mr_odbc_column_get_name, name);

      if (index < 0)
        return mr_fail (error, MR_ERROR_DRIFT, _ ("“%s” has no column “%s”. Add it to the table."),
                        self->name, name);
      g_array_append_vals (list, &(MrOdbcParameter){ first + i, self->described->pdata[index] }, 1);
    }
  return TRUE;
}

static Writer *
writer_new (MrOdbc *session, const char *verb, const MrDatastore *table, const GPtrArray *columns,
            const GPtrArray *match, GError **error)
{
  const char *resource = mr_datastore_get_resource (table);
  g_autofree char *name = mr_resource_quote (mr_dialect_odbc (), resource);
  Writer *self = g_new (Writer, 1);

  *self = (Writer){ { writer_write, writer_finish, writer_free },
                    session,
                    g_strdup (table->object.name),
                    mr_odbc_list_columns (session, resource, error),
                    g_string_new (NULL),
                    g_array_new (FALSE, FALSE, sizeof (MrOdbcParameter)),
                    g_array_new (FALSE, FALSE, sizeof (MrOdbcParameter)),
                    g_hash_table_new_full (g_str_hash, g_str_equal, g_free, prepared_free) };
  g_string_printf (self->start, "%s %s", verb, name);
  if (self->described != NULL && add_parameters (self, self->given, columns, 0, error)
      && add_parameters (self, self->match, match, columns->len, error))
    return self;
  writer_free (&self->writer);
  return NULL;
}

static void
append_given (Writer *self, const char *first, const char *after)
{
  for (guint i = 0; i < self->given->len; i++)
    {
      mr_dialect_append_name (mr_dialect_odbc (),
                              g_array_index (self->given, MrOdbcParameter, i).column->name,
                              g_string_append (self->start, i > 0 ? ", " : first));
      g_string_append (self->start, after);
    }
}

MrWriter *
mr_odbc_write (MrSession *session, const MrDatastore *table, MrTableRole role,
               const GPtrArray *columns, GError **error)
{
  Writer *self = writer_new ((MrOdbc *) session, "INSERT INTO", table, columns, NULL, error);

  if (self == NULL)
    return NULL;
  append_given (self, " (", "");
  for (guint i = 0; i < columns->len; i++)
    g_string_append (self->start, i > 0 ? ", ?" : ") VALUES (?");
  g_string_append_c (self->start, ')');
  return &self->writer;
}

static gboolean
is_comparable (const MrOdbcProduct *product, const MrOdbcColumn *column)
{
  if (product->incomparable != NULL)
    return !g_strv_contains (product->incomparable, column->native);
  /* A single-precision float does not equal the double that it is read as. */
  return column->sql_type != SQL_REAL
         && (product->compares_long || (!mr_odbc_is_long (column->sql_type) && column->size > 0));
}

MrWriter *
mr_odbc_change (MrSession *session, const MrDatastore *table, const GPtrArray *columns,
                const GPtrArray *match, GError **error)
{
  Writer *self = writer_new ((MrOdbc *) session, columns->len > 0 ? "UPDATE" : "DELETE FROM", table,
                             columns, match, error);

  if (self == NULL)
    return NULL;
  append_given (self, " SET ", " = ?");
  for (guint i = self->match->len; i-- > 0;)
    if (!is_comparable (self->session->product,
                        g_array_index (self->match, MrOdbcParameter, i).column))
      g_array_remove_index (self->match, i);
  return &self->writer;
}
