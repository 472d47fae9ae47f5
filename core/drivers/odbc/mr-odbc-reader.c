/* Rows in arrays. A value that outgrows its place there is asked for again; where the driver cannot
 * do that and values may be long, each is asked for by itself. None is ever cut. */
#include "drivers/mr-resource.h"
#include "drivers/odbc/mr-odbc-session.h"

#define MAX_ROWS 1024
#define ARRAY_BYTES (1 << 20)
#define SCALAR_WIDTH 128
#define USUAL_WIDTH 512
#define LONGEST_BOUND 4000
#define LONGEST_VALUE (1000 << 20)
/* SQLGetTypeInfo has the most, and older drivers give fewer than ODBC 3 has. */
#define CATALOG_COLUMNS 19

typedef struct
{
  char *name;
  MrType type;
  gboolean required;
  gboolean padded; /* its trailing blanks mean nothing */
  SQLSMALLINT c_type;
  gsize width;
  char *cells;
  SQLLEN *lengths;
} Column;

typedef struct
{
  MrReader reader;
  MrOdbc *session;
  MrOdbcStatement *statement;
  char *table; /* (nullable): for messages */
  Column *columns;
  gboolean bound, ended;
  SQLULEN n_fetched, next;
  SQLUSMALLINT outcomes[MAX_ROWS];
  GString *whole, *narrowed;
} Reader;

static gsize
measure_terminator (const Column *column)
{
  return column->c_type == SQL_C_WCHAR ? sizeof (SQLWCHAR) : column->c_type == SQL_C_CHAR;
}

/* Gets a value of the current row into @whole, piece by piece. */
static gboolean
get_whole (Reader *self, guint index, gboolean *out_null, GError **error)
{
  const Column *column = &self->columns[index];
  gsize terminator = measure_terminator (column);
  GString *whole = g_string_truncate (self->whole, 0);

  for (gsize room = USUAL_WIDTH;;)
    {
      gsize start = whole->len;
      SQLLEN left = 0;
      SQLRETURN result;

      g_string_set_size (whole, start + room + terminator);
      result = SQLGetData (self->statement->handle, (SQLUSMALLINT) (index + 1), column->c_type,
                           whole->str + start, (SQLLEN) (room + terminator), &left);
      if (!SQL_SUCCEEDED (result) && result != SQL_NO_DATA)
        return mr_odbc_fail (self->session, SQL_HANDLE_STMT, self->statement->handle, error);
      *out_null = left == SQL_NULL_DATA;
      if (result == SQL_NO_DATA || *out_null)
        left = 0;
      if (left != SQL_NO_TOTAL && (gsize) left <= room)
        {
          g_string_truncate (whole, start + (gsize) left);
          return TRUE;
        }
      g_string_truncate (whole, start + room);
      room = left != SQL_NO_TOTAL ? (gsize) left - room : 2 * room;
      if (whole->len + room > LONGEST_VALUE)
        return mr_fail (error, MR_ERROR_LIMIT, _ ("A value is longer than the limit of %d MB."),
                        LONGEST_VALUE >> 20);
    }
}

static gboolean
narrow (GString *out, const SQLWCHAR *units, gsize length)
{
  char *p = g_string_set_size (out, 3 * length)->str;

  for (gsize i = 0; i < length; i++)
    {
      gunichar c = units[i];

      if (c >= 0xd800 && c < 0xdc00 && i + 1 < length && (units[i + 1] & 0xfc00) == 0xdc00)
        c = 0x10000 + ((c - 0xd800) << 10) + (units[++i] - 0xdc00);
      else if (c >= 0xd800 && c < 0xe000)
        return FALSE;
      if (c < 0x80)
        *p++ = (char) c;
      else
        p += g_unichar_to_utf8 (c, p);
    }
  g_string_truncate (out, (gsize) (p - out->str));
  return TRUE;
}

static gboolean
decode (Reader *self, const Column *column, const char *data, gsize length, MrScratch *scratch,
        MrValue *out, GError **error)
{
  static const char midnight[] = " 00:00:00";

  if (column->c_type == SQL_C_DOUBLE)
    {
      *out = (MrValue){ .kind = MR_KIND_FLOAT };
      memcpy (&out->real, data, sizeof out->real);
      return TRUE;
    }
  if (column->type.kind == MR_KIND_BYTES)
    {
      *out = (MrValue){ .kind = MR_KIND_BYTES, .length = (guint32) length, .text = data };
      return TRUE;
    }
  if (column->c_type == SQL_C_WCHAR)
    {
      if (!narrow (self->narrowed, (gconstpointer) data, length / sizeof (SQLWCHAR)))
        return mr_fail (error, MR_ERROR_MISFIT, _ ("A text is not valid Unicode."));
      data = self->narrowed->str;
      length = self->narrowed->len;
    }
  while (column->padded && length > 0 && data[length - 1] == ' ')
    length--;
  /* Some products keep a date as a timestamp. */
  if (column->type.kind == MR_KIND_DATE && length > strlen (midnight)
      && memcmp (data + length - strlen (midnight), midnight, strlen (midnight)) == 0)
    length -= strlen (midnight);
  return mr_value_parse (column->type, data, length, NULL, scratch, out, error);
}

static gboolean
take_value (Reader *self, guint index, MrBatch *batch, MrValue *out, GError **error)
{
  const Column *column = &self->columns[index];
  SQLLEN length = self->bound ? column->lengths[self->next] : SQL_NO_TOTAL;
  const char *data = self->bound ? column->cells + self->next * column->width : NULL;
  gboolean null = length == SQL_NULL_DATA;
  MrScratch scratch;

  if (!null && (length < 0 || (gsize) length + measure_terminator (column) > column->width))
    {
      if (self->bound && !self->session->product->revisits)
        return mr_fail (error, MR_ERROR_MISFIT, _ ("A value is longer than its column allows."));
      if (self->bound
          && !SQL_SUCCEEDED (SQLSetPos (self->statement->handle, self->next + 1, SQL_POSITION,
                                        SQL_LOCK_NO_CHANGE)))
        return mr_odbc_fail (self->session, SQL_HANDLE_STMT, self->statement->handle, error);
      if (!get_whole (self, index, &null, error))
        return FALSE;
      data = self->whole->str;
      length = (SQLLEN) self->whole->len;
    }
  *out = (MrValue){ .kind = MR_KIND_NULL };
  if (null)
    return !column->required
           || mr_fail (error, MR_ERROR_MISFIT, _ ("It is required, but a row has NULL there."));
  if (!decode (self, column, data, (gsize) length, &scratch, out, error))
    return FALSE;
  mr_batch_keep (batch, out);
  return TRUE;
}

static SQLRETURN
call_fetch (MrOdbcStatement *statement, gpointer data)
{
  return SQLFetch (statement->handle);
}

/* Watching costs more than a single row does, so only one that may be @slow is watched. */
static gboolean
fetch (Reader *self, gboolean slow, GError **error)
{
  MrOdbcStatement *statement = self->statement;

  self->next = 0;
  if (slow && !mr_odbc_call (statement, call_fetch, NULL, NULL, error))
    return FALSE;
  if (!slow)
    statement->result = SQLFetch (statement->handle);
  self->ended = statement->result == SQL_NO_DATA;
  if (!self->ended && !SQL_SUCCEEDED (statement->result))
    return mr_odbc_fail (self->session, SQL_HANDLE_STMT, statement->handle, error);
  if (!self->bound || self->ended)
    self->n_fetched = !self->ended;
  for (SQLULEN i = 0; self->bound && i < self->n_fetched; i++)
    if (self->outcomes[i] == SQL_ROW_ERROR)
      return mr_odbc_fail (self->session, SQL_HANDLE_STMT, self->statement->handle, error);
  return TRUE;
}

static gboolean
reader_read (MrReader *reader, MrBatch *batch, GError **error)
{
  Reader *self = (Reader *) reader;

  if (!mr_odbc_check_usable (self->session, error))
    return FALSE;
  for (mr_batch_clear (batch); !self->ended && !mr_batch_is_full (batch); self->next++)
    {
      MrValue *row;

      if (self->next >= self->n_fetched && !fetch (self, self->bound || batch->n_rows == 0, error))
        return FALSE;
      if (self->n_fetched == 0)
        continue;
      row = mr_batch_add_row (batch);
      for (guint i = 0; i < reader->n_columns; i++)
        if (!take_value (self, i, batch, &row[i], error))
          {
            g_prefix_error (error, _ ("Column “%s” of “%s”: "), self->columns[i].name,
                            self->table != NULL ? self->table
                                                : self->session->session.location->connection);
            return FALSE;
          }
    }
  return TRUE;
}

static void
free_buffers (gpointer data)
{
  Reader *self = data;

  for (guint i = 0; i < self->reader.n_columns; i++)
    {
      g_free (self->columns[i].name);
      g_free (self->columns[i].cells);
      g_free (self->columns[i].lengths);
    }
  g_free (self->columns);
  g_free (self->table);
  g_string_free (self->whole, TRUE);
  g_string_free (self->narrowed, TRUE);
  g_free (self);
}

static void
reader_free (MrReader *reader)
{
  Reader *self = (Reader *) reader;

  mr_odbc_statement_free (self->statement);
  mr_odbc_release (self->session, free_buffers, self);
}

static SQLRETURN
call_for_columns (MrOdbcStatement *statement, gpointer data)
{
  return SQLNumResultCols (statement->handle, &statement->n_columns);
}

/* Decides how @column, which has its type, is fetched. Returns: whether its width is certain. */
static gboolean
plan_column (const MrOdbc *session, Column *column, const MrOdbcColumn *described, gboolean exact)
{
  const MrOdbcProduct *product = session->product;
  MrKind kind = column->type.kind;
  gboolean recast = exact && product->exact[kind] != NULL;
  gboolean certain = !product->untyped && !mr_odbc_is_long (described->sql_type)
                     && described->size > 0 && described->size <= LONGEST_BOUND;

  column->padded =
      !product->untyped && (described->sql_type == SQL_CHAR || described->sql_type == SQL_WCHAR);
  column->c_type = SQL_C_CHAR;
  column->width = SCALAR_WIDTH;
  if (kind == MR_KIND_FLOAT && !recast && described->sql_type != SQL_REAL)
    {
      column->c_type = SQL_C_DOUBLE;
      column->width = sizeof (double);
    }
  if (kind != MR_KIND_TEXT && kind != MR_KIND_JSON && kind != MR_KIND_BYTES)
    return TRUE;
  if (kind == MR_KIND_BYTES || (recast && product->untyped))
    column->c_type = SQL_C_BINARY;
  else if (!product->narrow)
    column->c_type = SQL_C_WCHAR;
  /* No character takes over four bytes, in either encoding. */
  column->width = certain ? MAX (4 * (gsize) described->size + 4, SCALAR_WIDTH) : USUAL_WIDTH;
  if (session->product->revisits)
    column->width = MIN (column->width, USUAL_WIDTH);
  return certain || session->product->revisits;
}

static gboolean
bind_columns (Reader *self, GError **error)
{
  gsize row_bytes = 1;
  SQLULEN n_rows;

  for (guint i = 0; i < self->reader.n_columns; i++)
    row_bytes += self->columns[i].width;
  n_rows = CLAMP (ARRAY_BYTES / row_bytes, 1, MAX_ROWS);
  /* A driver may take fewer rows at a time than it is asked to, or just one. */
  SQLSetStmtAttr (self->statement->handle, SQL_ATTR_ROW_ARRAY_SIZE, MR_ODBC_NUMBER (n_rows), 0);
  if (!SQL_SUCCEEDED (
          SQLSetStmtAttr (self->statement->handle, SQL_ATTR_ROWS_FETCHED_PTR, &self->n_fetched, 0)))
    return mr_odbc_fail (self->session, SQL_HANDLE_STMT, self->statement->handle, error);
  SQLSetStmtAttr (self->statement->handle, SQL_ATTR_ROW_STATUS_PTR, self->outcomes, 0);
  for (guint i = 0; i < self->reader.n_columns; i++)
    {
      Column *column = &self->columns[i];

      column->cells = g_malloc_n (n_rows, column->width);
      column->lengths = g_new0 (SQLLEN, n_rows);
      if (!SQL_SUCCEEDED (SQLBindCol (self->statement->handle, (SQLUSMALLINT) (i + 1),
                                      column->c_type, column->cells, (SQLLEN) column->width,
                                      column->lengths)))
        return mr_odbc_fail (self->session, SQL_HANDLE_STMT, self->statement->handle, error);
    }
  return TRUE;
}

/* With @as_text, all columns are read as text, and few rows are expected. */
static MrReader *
reader_new (MrOdbc *session, MrOdbcStatement *statement, const GArray *fields, gboolean as_text,
            GError **error)
{
  Reader *self = g_new0 (Reader, 1);
  g_autoptr (MrReader) reader = &self->reader;
  int n_given;

  *reader = (MrReader){ reader_read, reader_free, 0, -1 };
  self->session = session;
  self->statement = statement;
  self->whole = g_string_new (NULL);
  self->narrowed = g_string_new (NULL);
  if (!mr_odbc_call (statement, call_for_columns, NULL, NULL, error))
    return NULL;
  n_given = statement->n_columns;
  if (fields != NULL && fields->len > 0 && fields->len != (guint) n_given)
    return mr_fail_null (error, MR_ERROR_DRIFT,
                         _ ("A query on “%s” gives %d columns where %u are expected."),
                         session->session.location->connection, n_given, fields->len);
  reader->n_columns = fields != NULL ? fields->len : (guint) n_given;
  self->columns = g_new0 (Column, reader->n_columns);
  /* A driver that knows no lengths may also deliver arrays badly. */
  self->bound = !as_text && !session->product->untyped && reader->n_columns > 0;
  for (guint i = 0; i < reader->n_columns; i++)
    {
      const MrField *field = fields != NULL ? &g_array_index (fields, MrField, i) : NULL;
      MrOdbcColumn described = { .native = "" };
      Column *column = &self->columns[i];
      char name[256] = "";
      SQLULEN size = 0;

      SQLDescribeCol (statement->handle, (SQLUSMALLINT) (i + 1), (SQLCHAR *) name, sizeof name,
                      NULL, &described.sql_type, &size, &described.digits, NULL);
      described.size = (gint64) MIN (size, G_MAXINT32);
      column->name = field != NULL ? g_strdup (field->name) : g_utf8_make_valid (name, -1);
      column->type = field != NULL ? field->type
                                   : mr_type_of (as_text ? MR_KIND_TEXT
                                                         : mr_odbc_suggest_type (&described).kind);
      self->bound &= plan_column (session, column, &described, field != NULL);
      /* The catalog's numbers cannot be had as wide text from every driver. */
      if (as_text && !mr_odbc_is_text (described.sql_type))
        column->c_type = SQL_C_CHAR;
    }
  return !self->bound || bind_columns (self, error) ? g_steal_pointer (&reader) : NULL;
}

GPtrArray *
mr_odbc_fetch_texts (MrOdbc *self, MrOdbcStatement *statement, GError **error)
{
  g_autoptr (MrReader) reader = reader_new (self, statement, NULL, TRUE, error);
  g_autoptr (MrBatch) batch = reader != NULL ? mr_reader_collect (reader, 0, error) : NULL;
  GPtrArray *rows;

  if (batch == NULL)
    return NULL;
  rows = g_ptr_array_new_with_free_func ((GDestroyNotify) g_strfreev);
  for (guint r = 0; r < batch->n_rows; r++)
    {
      GStrv row = g_new0 (char *, CATALOG_COLUMNS + 1);

      for (guint i = 0; i < CATALOG_COLUMNS; i++)
        if (i >= batch->n_columns
            || (row[i] = mr_value_to_string (&mr_batch_get_row (batch, r)[i])) == NULL)
          row[i] = g_strdup ("");
      g_ptr_array_add (rows, row);
    }
  return rows;
}

/* Returns: (transfer full): @sql, within a query for the forms that the driver hands over exactly.
 */
static char *
select_exactly (const MrOdbcProduct *product, const char *sql, const GArray *fields)
{
  g_autoptr (GString) names = g_string_new (NULL);
  g_autoptr (GString) forms = g_string_new (NULL);
  gboolean any = FALSE;

  for (guint i = 0; fields != NULL && i < fields->len; i++)
    {
      const char *exact = product->exact[g_array_index (fields, MrField, i).type.kind];
      g_autofree char *name = g_strdup_printf ("c%u", i + 1);

      g_string_append_printf (names, "%s%s", i > 0 ? ", " : "", name);
      g_string_append_printf (forms, "%s%s", i > 0 ? ", " : "", exact != NULL ? exact : "$");
      g_string_replace (forms, "$", name, 0);
      any |= exact != NULL;
    }
  if (!any)
    return g_strdup (sql);
  /* A driver may stream only what starts with SELECT. */
  return g_strdup_printf (
      "SELECT * FROM (WITH mr_rows (%s) AS (\n%s\n) SELECT %s FROM mr_rows) mr_exact", names->str,
      sql, forms->str);
}

MrReader *
mr_odbc_query (MrSession *session, const char *sql, const GArray *fields, GError **error)
{
  MrOdbc *self = (MrOdbc *) session;
  g_autoptr (MrOdbcStatement) statement = mr_odbc_statement_new (self, error);
  g_autofree char *exact = select_exactly (self->product, sql, fields);

  if (statement != NULL && self->product->stop != NULL)
    {
      g_snprintf (statement->cursor, sizeof statement->cursor, "mr_%08x%08x", g_random_int (),
                  g_random_int ());
      SQLSetCursorName (statement->handle, (SQLCHAR *) statement->cursor, SQL_NTS);
    }
  if (statement == NULL || !mr_odbc_run (self, statement, exact, error))
    return NULL;
  return reader_new (self, g_steal_pointer (&statement), fields, FALSE, error);
}

MrReader *
mr_odbc_read (MrSession *session, const MrDatastore *table, const GPtrArray *columns,
              GError **error)
{
  g_autoptr (GString) sql = g_string_new (columns->len > 0 ? "SELECT " : "SELECT 1");
  g_autofree char *name = mr_resource_quote (mr_dialect_odbc (), mr_datastore_get_resource (table));
  g_autoptr (GArray) fields = mr_fields_new ();
  Reader *self;

  for (guint i = 0; i < columns->len; i++)
    {
      const MrColumn *column = columns->pdata[i];

      /* With its table before it, no product takes the name of a missing column for a string. */
      mr_dialect_append_name (mr_dialect_odbc (), column->name,
                              g_string_append (sql, i > 0 ? ", t." : "t."));
      mr_fields_add (fields, column->name, column->type);
    }
  g_string_append_printf (sql, " FROM %s t", name);
  self = (Reader *) mr_odbc_query (session, sql->str, fields, error);
  if (self == NULL)
    return NULL;
  self->table = g_strdup (table->object.name);
  for (guint i = 0; i < columns->len; i++)
    self->columns[i].required = ((MrColumn *) columns->pdata[i])->required;
  return &self->reader;
}
