/* Rows out of MariaDB. A connection carries one result at a time, so a reader that is still open
 * when the next statement is due moves its remaining rows to a file, and goes on from there. */
#include "base/mr-calendar.h"
#include "base/mr-decimal.h"
#include "base/mr-scratch-file.h"
#include "drivers/mariadb/mr-mariadb-parents.h"
#include "drivers/mariadb/mr-mariadb-session.h"
#include "drivers/mariadb/mr-mariadb-syntax.h"

#include <errno.h>

#define BINARY_CHARSET 63
#define SAFE_DIGITS 18
/* A query that is abandoned with more rows than this to go is interrupted. */
#define DRAINED_ROWS 10000

typedef struct
{
  char *name;
  MrType type;
  MrKind sent; /* the kind that the server gives it */
  gboolean is_bits;
  gboolean required;
} Field;

struct _MrMariadbReader
{
  MrReader reader;
  MrMariadb *session;
  MYSQL_RES *result; /* NULL once the wire has no more of it */
  Field *fields;
  guint n_fields;
  GError *failure; /* (nullable): what ended the rows */
  FILE *spool;     /* (nullable): for each row, the lengths of its cells, then their bytes */
  GString *spooled;
  char **cells;
  gulong *lengths;
};

static MrKind
get_sent_kind (const MYSQL_FIELD *field)
{
  switch (field->type)
    {
    case MYSQL_TYPE_TINY:
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
    case MYSQL_TYPE_LONGLONG:
    case MYSQL_TYPE_YEAR:
    case MYSQL_TYPE_BIT:
      return MR_KIND_INTEGER;
    case MYSQL_TYPE_NEWDECIMAL:
      return MR_KIND_DECIMAL;
    case MYSQL_TYPE_FLOAT:
    case MYSQL_TYPE_DOUBLE:
      return MR_KIND_FLOAT;
    case MYSQL_TYPE_DATE:
      return MR_KIND_DATE;
    case MYSQL_TYPE_TIME:
      return MR_KIND_TIME;
    case MYSQL_TYPE_DATETIME:
      return MR_KIND_TIMESTAMP;
    case MYSQL_TYPE_TIMESTAMP:
      return MR_KIND_TIMESTAMPTZ;
    default:
      return field->charsetnr == BINARY_CHARSET ? MR_KIND_BYTES : MR_KIND_TEXT;
    }
}

/* Called when the wire has given its last row. Only then does the server tell of warnings. */
static void
end_result (MrMariadbReader *self)
{
  MrMariadb *session = self->session;
  g_autoptr (GError) failure = NULL;

  session->streaming = NULL;
  g_clear_pointer (&self->result, mysql_free_result);
  /* A procedure may fail after its rows. */
  while (mysql_errno (session->handle) == 0 && mysql_next_result (session->handle) == 0)
    if (mysql_field_count (session->handle) > 0)
      mysql_free_result (mysql_use_result (session->handle));
  if (mysql_errno (session->handle) != 0)
    mr_mariadb_fail (session, &failure);
  else
    mr_mariadb_check_warnings (session, &failure);
  if (self->failure == NULL)
    self->failure = g_steal_pointer (&failure);
}

static void
fail_spool (MrMariadbReader *self)
{
  if (self->failure == NULL)
    mr_fail (&self->failure, MR_ERROR_IO,
             _ ("Cannot keep rows of connection “%s” in a temporary file: %s. Free some space, or "
                "point TMPDIR at a larger disk."),
             self->session->session.location->connection, g_strerror (errno));
}

static gboolean
spool_row (MrMariadbReader *self, MYSQL_ROW row)
{
  const gulong *lengths = mysql_fetch_lengths (self->result);

  if (self->spool == NULL && (self->spool = mr_scratch_file_open ()) == NULL)
    return FALSE;
  for (guint i = 0; i < self->n_fields; i++)
    self->lengths[i] = row[i] != NULL ? lengths[i] : NULL_LENGTH;
  fwrite (self->lengths, sizeof (gulong), self->n_fields, self->spool);
  for (guint i = 0; i < self->n_fields; i++)
    if (row[i] != NULL)
      fwrite (row[i], 1, lengths[i], self->spool);
  return ferror (self->spool) == 0;
}

/* Cancelling outranks the cut connection that it causes. */
static void
leave (MrMariadbReader *self, gulong entry)
{
  g_autoptr (GError) cancelled = NULL;

  if (mr_mariadb_leave (self->session, entry, &cancelled))
    return;
  g_clear_error (&self->failure);
  self->failure = g_steal_pointer (&cancelled);
}

void
mr_mariadb_set_aside (MrMariadb *session)
{
  MrMariadbReader *self = session->streaming;
  MYSQL_ROW row;
  gulong entry;

  if (self == NULL)
    return;
  entry = mr_mariadb_enter (session);
  while ((row = mysql_fetch_row (self->result)) != NULL)
    if (self->failure == NULL && !spool_row (self, row))
      fail_spool (self);
  leave (self, entry);
  if (self->spool != NULL && fseek (self->spool, 0, SEEK_SET) != 0)
    fail_spool (self);
  end_result (self);
}

static gboolean
unspool_row (MrMariadbReader *self)
{
  gsize size = 0;

  if (fread (self->lengths, sizeof (gulong), self->n_fields, self->spool) != self->n_fields)
    return FALSE;
  for (guint i = 0; i < self->n_fields; i++)
    size += self->lengths[i] != NULL_LENGTH ? self->lengths[i] : 0;
  g_string_set_size (self->spooled, size);
  size = 0;
  for (guint i = 0; i < self->n_fields; i++)
    {
      self->cells[i] = self->lengths[i] != NULL_LENGTH ? self->spooled->str + size : NULL;
      size += self->cells[i] != NULL ? self->lengths[i] : 0;
    }
  return fread (self->spooled->str, 1, size, self->spool) == size;
}

static inline gboolean
take_short_integer (const char *text, gsize length, MrValue *cell)
{
  gsize start = length > 1 && text[0] == '-';
  gint64 number = 0;

  if (length > SAFE_DIGITS)
    return FALSE;
  for (gsize i = start; i < length; i++)
    number = number * 10 + (text[i] - '0');
  *cell = (MrValue){ .kind = MR_KIND_INTEGER };
  cell->integer = start > 0 ? -number : number;
  return TRUE;
}

/* The server pads a fraction to as many as 38 digits, whatever is before the point. */
static gsize
drop_padding (const char *text, gsize length)
{
  if (memchr (text, '.', length) == NULL)
    return length;
  while (text[length - 1] == '0')
    length--;
  return length - (text[length - 1] == '.');
}

static gboolean
convert (const Field *field, const char *text, gsize length, MrScratch *scratch, MrValue *cell,
         GError **error)
{
  MrType type = field->type.kind != MR_KIND_NULL ? field->type : mr_type_of (field->sent);
  MrValue number = mr_value_decimal ((MrDecimal){ 0 });

  if (field->is_bits)
    {
      for (gsize i = 0; i < length; i++)
        number.digits = number.digits << 8 | (guchar) text[i];
      return mr_value_fit (&number, type, scratch, cell, error);
    }
  if (type.kind == MR_KIND_BYTES)
    {
      *cell = (MrValue){ .kind = MR_KIND_BYTES, .length = (guint32) length, .text = text };
      return TRUE;
    }
  if (field->sent == MR_KIND_FLOAT && type.kind != MR_KIND_FLOAT)
    return mr_value_parse (mr_type_of (MR_KIND_FLOAT), text, length, NULL, scratch, &number, error)
           && mr_value_fit (&number, type, scratch, cell, error);
  if (field->sent == MR_KIND_DECIMAL && type.kind != MR_KIND_TEXT
      && (type.kind != MR_KIND_DECIMAL || type.scale == MR_SCALE_ANY
          || length > MR_DECIMAL_MAX_DIGITS))
    length = drop_padding (text, length);
  return mr_value_parse (type, text, length, NULL, scratch, cell, error);
}

static gboolean
add_row (MrMariadbReader *self, char *const *cells, const gulong *lengths, MrBatch *batch)
{
  MrValue *row = mr_batch_add_row (batch);

  for (guint i = 0; i < self->reader.n_columns; i++)
    {
      const Field *field = &self->fields[i];
      MrScratch scratch;

      if (cells[i] == NULL && field->required)
        return mr_fail (&self->failure, MR_ERROR_MISFIT,
                        _ ("Column “%s” is required, but is NULL in a row. Correct the row, or run "
                           "`millrace reverse %s`."),
                        field->name, self->session->session.location->connection);
      if (cells[i] == NULL)
        row[i] = (MrValue){ .kind = MR_KIND_NULL };
      else if (field->sent == MR_KIND_INTEGER && field->type.kind == MR_KIND_INTEGER
               && !field->is_bits && take_short_integer (cells[i], lengths[i], &row[i]))
        continue;
      else if (convert (field, cells[i], lengths[i], &scratch, &row[i], &self->failure))
        mr_batch_keep (batch, &row[i]);
      else
        {
          g_prefix_error (&self->failure, _ ("Column “%s”: "), field->name);
          return FALSE;
        }
    }
  return TRUE;
}

static void
read_wire (MrMariadbReader *self, MrBatch *batch)
{
  gulong entry = mr_mariadb_enter (self->session);
  MYSQL_ROW row;

  do
    row = mysql_fetch_row (self->result);
  while (row != NULL && add_row (self, row, mysql_fetch_lengths (self->result), batch)
         && !mr_batch_is_full (batch));
  leave (self, entry);
  if (row == NULL)
    end_result (self);
}

static void
read_spool (MrMariadbReader *self, MrBatch *batch)
{
  while (!mr_batch_is_full (batch) && unspool_row (self))
    if (!add_row (self, self->cells, self->lengths, batch))
      return;
  if (ferror (self->spool) != 0)
    fail_spool (self);
}

static gboolean
reader_read (MrReader *reader, MrBatch *batch, GError **error)
{
  MrMariadbReader *self = (MrMariadbReader *) reader;

  mr_batch_clear (batch);
  if (!mr_check_cancelled (self->session->session.cancellable, error))
    return FALSE;
  if (self->failure == NULL && self->result != NULL)
    read_wire (self, batch);
  else if (self->failure == NULL && self->spool != NULL)
    read_spool (self, batch);
  if (self->failure == NULL)
    return TRUE;
  g_propagate_error (error, g_error_copy (self->failure));
  return FALSE;
}

static void
abandon (MrMariadbReader *self)
{
  gulong entry = mr_mariadb_enter (self->session);

  for (guint i = 0; mysql_fetch_row (self->result) != NULL; i++)
    if (i == DRAINED_ROWS)
      mr_mariadb_interrupt (self->session);
  leave (self, entry);
  end_result (self);
}

static void
reader_free (MrReader *reader)
{
  MrMariadbReader *self = (MrMariadbReader *) reader;

  if (self->result != NULL)
    abandon (self);
  for (guint i = 0; i < self->n_fields; i++)
    g_free (self->fields[i].name);
  g_clear_pointer (&self->spool, fclose);
  g_clear_error (&self->failure);
  g_string_free (self->spooled, TRUE);
  g_free (self->fields);
  g_free (self->cells);
  g_free (self->lengths);
  g_free (self);
}

static MrMariadbReader *
reader_new (MrMariadb *session, MYSQL_RES *result)
{
  MrMariadbReader *self = g_new0 (MrMariadbReader, 1);

  self->n_fields = mysql_num_fields (result);
  self->reader = (MrReader){ reader_read, reader_free, self->n_fields, -1 };
  self->session = session;
  self->result = result;
  self->fields = g_new0 (Field, self->n_fields);
  self->cells = g_new0 (char *, self->n_fields);
  self->lengths = g_new0 (gulong, self->n_fields);
  self->spooled = g_string_new (NULL);
  for (guint i = 0; i < self->n_fields; i++)
    {
      const MYSQL_FIELD *field = mysql_fetch_field_direct (result, i);

      self->fields[i] = (Field){ g_strdup (field->name), .sent = get_sent_kind (field),
                                 .is_bits = field->type == MYSQL_TYPE_BIT };
    }
  session->streaming = self;
  return self;
}

MrReader *
mr_mariadb_query (MrSession *session, const char *sql, const GArray *fields, GError **error)
{
  MrMariadb *owner = (MrMariadb *) session;
  const char *vetted = mr_mariadb_parents_vet (owner, sql, error);
  g_autofree char *bound = vetted != NULL ? mr_mariadb_bind (owner, vetted, error) : NULL;
  g_autofree char *whole = bound != NULL ? mr_mariadb_tune (bound) : NULL;
  g_autoptr (MrReader) reader = NULL;
  guint given, count;

  if (bound == NULL || !mr_mariadb_send (owner, whole, error))
    return NULL;
  given = mysql_field_count (owner->handle);
  count = fields != NULL ? fields->len : given;
  if (given > 0)
    reader = &reader_new (owner, mysql_use_result (owner->handle))->reader;
  if (given == 0 || (count != given && count > 0))
    return mr_fail_null (error, MR_ERROR_INVALID,
                         _ ("A query in connection “%s” gives %u columns, where %u are expected."),
                         session->location->connection, given, MAX (count, 1));
  reader->n_columns = count;
  for (guint i = 0; fields != NULL && i < count; i++)
    owner->streaming->fields[i].type = g_array_index (fields, MrField, i).type;
  return g_steal_pointer (&reader);
}

MrReader *
mr_mariadb_read (MrSession *session, const MrDatastore *table, const GPtrArray *columns,
                 GError **error)
{
  g_autoptr (GString) sql = g_string_new (columns->len > 0 ? "SELECT " : "SELECT 1");
  g_autoptr (GArray) fields = mr_fields_new ();
  g_autofree char *name = mr_mariadb_quote_table (table);
  g_autofree char *check = mr_mariadb_check_columns (table, columns, "t");
  MrMariadbReader *self;

  for (guint i = 0; i < columns->len; i++)
    {
      const MrColumn *column = columns->pdata[i];
      g_autofree char *quoted = mr_mariadb_quote_name (column->name);
      g_autofree char *read = mr_mariadb_read_column (table, column, quoted, NULL);

      g_string_append_printf (sql, "%s%s AS %s", i > 0 ? ", " : "", read, quoted);
      mr_fields_add (fields, column->name, column->type);
    }
  g_string_append_printf (sql, " FROM %s AS t WHERE %s", name, check != NULL ? check : "TRUE");
  self = (MrMariadbReader *) mr_mariadb_query (session, sql->str, fields, error);
  if (self == NULL)
    {
      g_prefix_error (error, _ ("Cannot read “%s”. "), table->object.name);
      return NULL;
    }
  for (guint i = 0; i < columns->len; i++)
    self->fields[i].required = ((MrColumn *) columns->pdata[i])->required;
  return &self->reader;
}
