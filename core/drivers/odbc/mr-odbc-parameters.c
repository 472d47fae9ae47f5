/* Arrays of parameters. Values go as text wherever ODBC converts that, so that no digit is lost. */
#include "drivers/odbc/mr-odbc-session.h"

#define MAX_ROWS 1024
/* Each value of an array takes the room of its longest, so long ones go in short arrays. */
#define MAX_BYTES (4 << 20)
#define LONGEST_SHORT 4000
#define UTC_SUFFIX "+00:00"

typedef struct
{
  const MrOdbcParameter *parameter;
  MrKind kind; /* of its values */
  SQLSMALLINT c_type;
  gsize width;
  char *data;
  SQLLEN *lengths;
} Array;

static void
array_clear (gpointer data)
{
  g_free (((Array *) data)->data);
  g_free (((Array *) data)->lengths);
}

/* Returns: an upper bound. UTF-16 takes at most two bytes for each one of UTF-8. */
static gsize
measure (const MrValue *value)
{
  return mr_kind_is_spelled (value->kind) ? 2 * (gsize) value->length + 8 : 48;
}

static SQLSMALLINT
choose_c_type (const MrOdbc *self, const Array *array)
{
  const MrOdbcColumn *column = array->parameter->column;

  if (array->kind == MR_KIND_BYTES
      || (array->kind == MR_KIND_NULL && column != NULL && mr_odbc_is_binary (column->sql_type)))
    return SQL_C_BINARY;
  /* A driver may spell a double with too few digits, and SQLite may read one a bit amiss. */
  if (array->kind == MR_KIND_FLOAT && (self->product->untyped || !self->product->takes_text))
    return SQL_C_DOUBLE;
  if (self->product->untyped && (array->kind == MR_KIND_INTEGER || array->kind == MR_KIND_BOOLEAN))
    return SQL_C_SBIGINT;
  if (self->product->narrow || (array->kind != MR_KIND_TEXT && array->kind != MR_KIND_JSON))
    return SQL_C_CHAR;
  return SQL_C_WCHAR;
}

static SQLSMALLINT
choose_sql_type (const MrOdbc *self, const Array *array, gsize longest)
{
  static const SQLSMALLINT by_kind[MR_ODBC_N_KINDS] = {
    [MR_KIND_BOOLEAN] = SQL_BIT,
    [MR_KIND_INTEGER] = SQL_DECIMAL,
    [MR_KIND_DECIMAL] = SQL_DECIMAL,
    [MR_KIND_DATE] = SQL_TYPE_DATE,
    [MR_KIND_TIMESTAMP] = SQL_TYPE_TIMESTAMP,
  };
  const MrOdbcColumn *column = array->parameter->column;
  SQLSMALLINT type = column != NULL ? column->sql_type : by_kind[array->kind];
  gboolean is_long = longest > LONGEST_SHORT && !self->product->takes_text;

  if (array->c_type == SQL_C_BINARY)
    return is_long ? SQL_LONGVARBINARY : SQL_VARBINARY;
  if (array->c_type == SQL_C_DOUBLE)
    return SQL_DOUBLE;
  if (array->c_type == SQL_C_SBIGINT)
    return SQL_BIGINT;
  if (array->c_type == SQL_C_WCHAR)
    return is_long ? SQL_WLONGVARCHAR : SQL_WVARCHAR;
  /* ODBC's own time has no fraction, and a product's own types it cannot convert at all. */
  if (self->product->takes_text || type == 0 || type == SQL_TYPE_TIME || type < SQL_GUID
      || mr_odbc_is_text (type))
    return is_long ? SQL_LONGVARCHAR : SQL_VARCHAR;
  return type;
}

static MrValue
spell (const MrOdbc *self, const Array *array, const MrValue *value, MrScratch *scratch)
{
  const MrOdbcColumn *column = array->parameter->column;
  MrValue text = *value;

  if (value->kind == MR_KIND_BOOLEAN)
    return mr_value_text (value->integer ? "1" : "0");
  if (!mr_kind_is_spelled (value->kind))
    return mr_value_spell (value, scratch);
  /* A column without a zone holds the instant in UTC. */
  if (value->kind == MR_KIND_TIMESTAMPTZ && column != NULL && !self->product->takes_text
      && column->sql_type == SQL_TYPE_TIMESTAMP)
    text.length -= strlen (UTC_SUFFIX);
  return text;
}

/* Returns: the bytes that @text, which is valid UTF-8, takes at @out as UTF-16. */
static gsize
widen (const MrValue *text, SQLWCHAR *out)
{
  gsize n = 0;

  for (const char *p = text->text; p < text->text + text->length; p = g_utf8_next_char (p))
    {
      gunichar c = (guchar) *p < 0x80 ? (gunichar) *p : g_utf8_get_char (p);

      if (c >= 0x10000)
        out[n++] = (SQLWCHAR) (0xd800 + ((c - 0x10000) >> 10));
      out[n++] = (SQLWCHAR) (c >= 0x10000 ? 0xdc00 + (c & 0x3ff) : c);
    }
  return n * sizeof *out;
}

static SQLLEN
put (const MrOdbc *self, const Array *array, const MrValue *value, char *cell)
{
  MrScratch scratch;
  MrValue text;

  if (value->kind == MR_KIND_NULL)
    return SQL_NULL_DATA;
  if (array->c_type == SQL_C_DOUBLE || array->c_type == SQL_C_SBIGINT)
    {
      memcpy (cell, &value->integer, sizeof value->integer);
      return sizeof value->integer;
    }
  text = spell (self, array, value, &scratch);
  if (array->c_type == SQL_C_WCHAR)
    return (SQLLEN) widen (&text, (SQLWCHAR *) (gpointer) cell);
  if (text.length > 0)
    memcpy (cell, text.text, text.length);
  return text.length;
}

static gboolean
bind_array (MrOdbc *self, MrOdbcStatement *statement, guint number, Array *array,
            MrValue *const *rows, guint n_rows)
{
  const MrOdbcColumn *column = array->parameter->column;
  guint index = array->parameter->index;
  SQLULEN size = 1;
  SQLSMALLINT digits = 0;
  SQLSMALLINT sql_type;

  array->kind = MR_KIND_NULL;
  array->width = 8;
  for (guint r = 0; r < n_rows; r++)
    if (rows[r][index].kind != MR_KIND_NULL)
      {
        array->kind = rows[r][index].kind;
        array->width = MAX (array->width, measure (&rows[r][index]));
        if (array->kind == MR_KIND_DECIMAL)
          digits = MAX (digits, rows[r][index].scale);
      }
  array->c_type = choose_c_type (self, array);
  if (array->c_type == SQL_C_DOUBLE || array->c_type == SQL_C_SBIGINT)
    array->width = 8;
  array_clear (array);
  array->data = g_malloc0_n (n_rows, array->width);
  array->lengths = g_new (SQLLEN, n_rows);
  for (guint r = 0; r < n_rows; r++)
    {
      array->lengths[r] = put (self, array, &rows[r][index], array->data + r * array->width);
      size =
          MAX (size, (SQLULEN) MAX (array->lengths[r], 0) / (array->c_type == SQL_C_WCHAR ? 2 : 1));
    }
  sql_type = choose_sql_type (self, array, size);
  if (sql_type == SQL_DECIMAL || sql_type == SQL_NUMERIC)
    size = MR_DECIMAL_MAX_DIGITS;
  if (sql_type == SQL_TYPE_TIMESTAMP)
    {
      digits = column != NULL ? column->digits : 6;
      size = strlen ("yyyy-mm-dd hh:mm:ss") + (digits > 0 ? (gsize) digits + 1 : 0);
    }
  return SQL_SUCCEEDED (SQLBindParameter (statement->handle, (SQLUSMALLINT) number, SQL_PARAM_INPUT,
                                          array->c_type, sql_type, size, digits, array->data,
                                          (SQLLEN) array->width, array->lengths));
}

/* Returns: how many of @rows go in one array. */
static guint
count_fitting (const MrOdbc *self, const GArray *parameters, MrValue *const *rows, guint n_rows)
{
  g_autofree gsize *widths = g_new0 (gsize, parameters->len + 1);
  gsize total = 0;

  for (guint r = 0; r < n_rows; r++)
    {
      for (guint i = 0; i < parameters->len; i++)
        {
          const MrValue *value = &rows[r][g_array_index (parameters, MrOdbcParameter, i).index];
          gsize width = measure (value);

          if (value->kind == MR_KIND_BYTES && self->product->bytes_singly)
            return MAX (r, 1);
          total += width > widths[i] ? width - widths[i] : 0;
          widths[i] = MAX (widths[i], width);
        }
      if (r > 0 && (r + 1) * total > MAX_BYTES)
        return r;
    }
  return n_rows;
}

static gboolean
tells_of_error (SQLHSTMT handle)
{
  char state[SQL_SQLSTATE_SIZE + 1];
  SQLINTEGER number;
  SQLSMALLINT length;

  for (SQLSMALLINT i = 1;
       i < G_MAXINT16
       && SQL_SUCCEEDED (SQLGetDiagRec (SQL_HANDLE_STMT, handle, i, (SQLCHAR *) state, &number,
                                        NULL, 0, &length));
       i++)
    if (!g_str_has_prefix (state, "00") && !g_str_has_prefix (state, "01")
        && !g_str_has_prefix (state, "02"))
      return TRUE;
  return FALSE;
}

/* A driver need not give a status for each row of an array. One that fails may then show only in
 * the diagnostics, or in a later result, as each row may have its own. */
static SQLRETURN
call_execute (MrOdbcStatement *statement, gpointer is_array)
{
  SQLRETURN result = SQLExecute (statement->handle);

  if (!GPOINTER_TO_INT (is_array))
    return result;
  while (SQL_SUCCEEDED (result))
    if (result == SQL_SUCCESS_WITH_INFO && tells_of_error (statement->handle))
      result = SQL_ERROR;
    else
      result = statement->session->gives_more ? SQLMoreResults (statement->handle) : SQL_NO_DATA;
  return result;
}

static gboolean
execute_array (MrOdbc *self, MrOdbcStatement *statement, guint n_rows, GError **error)
{
  SQLUSMALLINT *outcomes = g_new0 (SQLUSMALLINT, n_rows);
  gboolean done;

  SQLSetStmtAttr (statement->handle, SQL_ATTR_PARAM_STATUS_PTR, outcomes, 0);
  done = mr_odbc_call (statement, call_execute, GINT_TO_POINTER (n_rows > 1), NULL, error);
  /* A driver may go on after a row that fails, and call the whole a success. */
  for (guint r = 0; done && r < n_rows; r++)
    if (outcomes[r] == SQL_PARAM_ERROR)
      done = mr_odbc_fail (self, SQL_HANDLE_STMT, statement->handle, error);
  if (!self->abandoned)
    SQLSetStmtAttr (statement->handle, SQL_ATTR_PARAM_STATUS_PTR, NULL, 0);
  mr_odbc_release (self, g_free, outcomes);
  return done;
}

gboolean
mr_odbc_execute_rows (MrOdbc *self, MrOdbcStatement *statement, const GArray *parameters,
                      const GPtrArray *rows, GError **error)
{
  g_autoptr (GArray) arrays = g_array_new (FALSE, TRUE, sizeof (Array));

  if (!mr_odbc_check_usable (self, error))
    return FALSE;
  g_array_set_clear_func (arrays, array_clear);
  g_array_set_size (arrays, parameters->len);
  for (guint first = 0, n_rows; first < rows->len; first += n_rows)
    {
      MrValue *const *some = (MrValue *const *) rows->pdata + first;

      n_rows = count_fitting (self, parameters, some, MIN (rows->len - first, MAX_ROWS));
      if (SQLSetStmtAttr (statement->handle, SQL_ATTR_PARAMSET_SIZE, MR_ODBC_NUMBER (n_rows), 0)
          != SQL_SUCCESS)
        {
          n_rows = 1;
          SQLSetStmtAttr (statement->handle, SQL_ATTR_PARAMSET_SIZE, MR_ODBC_NUMBER (n_rows), 0);
        }
      for (guint i = 0; i < parameters->len; i++)
        {
          Array *array = &g_array_index (arrays, Array, i);

          array->parameter = &g_array_index (parameters, MrOdbcParameter, i);
          if (!bind_array (self, statement, i + 1, array, some, n_rows))
            return mr_odbc_fail (self, SQL_HANDLE_STMT, statement->handle, error);
        }
      if (!execute_array (self, statement, n_rows, error))
        {
          mr_odbc_release (self, (GDestroyNotify) g_array_unref, g_steal_pointer (&arrays));
          return FALSE;
        }
    }
  return TRUE;
}
