/* Rows into MariaDB: many with LOAD DATA LOCAL, from memory, and few with INSERT. LOAD DATA LOCAL
 * turns errors into warnings, so each chunk is checked for those, and its rows are counted. */
#include "base/mr-names.h"
#include "drivers/mariadb/mr-mariadb-session.h"
#include "drivers/mariadb/mr-mariadb-syntax.h"

#include <math.h>

#define CHUNK_BYTES (4 << 20)
#define INSERT_BYTES (256 << 10)
#define FEW_ROWS 32
#define SHOWN_BYTES 100

typedef struct
{
  MrWriter writer;
  MrMariadb *session;
  MrDatastore *table; /* with just the columns that are written, as the server has them */
  MrTableRole role;
  gboolean *guarded; /* for each column: whether its values go through store_column() */
  char *load;
  char *insert;
  GString *lines; /* the rows that wait for LOAD DATA */
  guint n_lines;
} Writer;

static void
append_escaped (const char *text, gsize length, GString *out)
{
  static const char letters[256] = { ['\t'] = 't', ['\n'] = 'n', ['\\'] = '\\', ['\0'] = '0' };
  gsize start = 0;

  for (gsize i = 0; i < length; i++)
    if (G_UNLIKELY (letters[(guchar) text[i]] != 0))
      {
        g_string_append_len (out, text + start, (gssize) (i - start));
        g_string_append_c (out, '\\');
        g_string_append_c (out, letters[(guchar) text[i]]);
        start = i + 1;
      }
  g_string_append_len (out, text + start, (gssize) (length - start));
}

static void
append_line (const MrValue *row, guint n_columns, GString *out)
{
  for (guint i = 0; i < n_columns; i++)
    {
      MrScratch scratch;
      MrValue value = row[i];

      if (value.kind == MR_KIND_NULL)
        g_string_append_len (out, "\\N", 2);
      else if (value.kind == MR_KIND_BOOLEAN)
        g_string_append_c (out, value.integer != 0 ? '1' : '0');
      else if (value.kind == MR_KIND_TIMESTAMPTZ)
        g_string_append_len (out, value.text, (gssize) (value.length - strlen ("+00:00")));
      else if (mr_kind_is_spelled (value.kind))
        append_escaped (value.text, value.length, out);
      else
        {
          value = mr_value_spell (&value, &scratch);
          g_string_append_len (out, value.text, value.length);
        }
      g_string_append_c (out, i + 1 < n_columns ? '\t' : '\n');
    }
}

/* Returns: (transfer full) (nullable): the start of the one of @lines that the server's @message
 * speaks of. Its number, which counts from the chunk, is taken out of @message. */
static char *
take_row (char *message, const char *lines)
{
  char *place = g_strrstr (message, " at row ");
  char *end;
  guint64 number = place != NULL ? g_ascii_strtoull (place + strlen (" at row "), &end, 10) : 0;
  GString *shown;

  if (number == 0)
    return NULL;
  memmove (place, end, strlen (end) + 1);
  for (; number > 1 && strchr (lines, '\n') != NULL; number--)
    lines = strchr (lines, '\n') + 1;
  shown = g_string_new_len (lines, (gssize) MIN (strcspn (lines, "\n"), SHOWN_BYTES));
  g_string_replace (shown, "\t", ", ", 0);
  g_string_replace (shown, "\\N", "NULL", 0);
  return g_string_free (shown, FALSE);
}

static gboolean
fail_chunk (const Writer *self, GError *failure, const char *lines, GError **error)
{
  g_autofree char *row = take_row (failure->message, lines);
  g_autofree char *shown = row != NULL ? g_utf8_make_valid (row, -1) : NULL;
  const char *entry = strstr (failure->message, "Duplicate entry ");
  const char *index = g_strrstr (failure->message, " for key '");
  const char *key = mr_object_get (self->table, "key");
  const char *name = self->table->object.name;

  if (entry != NULL && index > entry && key != NULL
      && (strstr (index, "'PRIMARY'") != NULL || strstr (index, "'" MR_MARIADB_KEY "'") != NULL))
    {
      entry += strlen ("Duplicate entry ");
      return mr_fail (error, MR_ERROR_DUPLICATE,
                      _ ("Two rows for “%s” have the same key: %s = %.*s. Mend the source, choose "
                         "another key, or give the target an order that picks the winner."),
                      name, key, (int) (index - entry), entry);
    }
  if (shown != NULL)
    return mr_fail (error, failure->code, _ ("The row (%s) cannot go into “%s”. %s"), shown, name,
                    failure->message);
  g_propagate_error (error, g_error_copy (failure));
  return FALSE;
}

static gboolean
send_chunk (Writer *self, const char *sql, guint n_rows, GError **error)
{
  MrMariadb *session = self->session;
  guint64 added;

  if (!mr_mariadb_run (session, error, "%s", sql))
    return FALSE;
  added = mysql_affected_rows (session->handle);
  session->loaded |= session->writing && self->role == MR_TABLE_USER;
  return mr_mariadb_check_warnings (session, error)
         && (added == n_rows
             || mr_fail (error, MR_ERROR_CONSTRAINT,
                         _ ("“%s” took only %u of %u rows. Check its constraints and triggers."),
                         self->table->object.name, (guint) added, n_rows));
}

static gboolean
writer_finish (MrWriter *writer, GError **error)
{
  Writer *self = (Writer *) writer;
  g_autoptr (GError) failure = NULL;
  gboolean done;

  if (self->n_lines == 0)
    return TRUE;
  self->session->infile = self->lines;
  self->session->infile_sent = 0;
  done = send_chunk (self, self->load, self->n_lines, &failure)
         || fail_chunk (self, failure, self->lines->str, error);
  self->session->infile = NULL;
  g_string_truncate (self->lines, 0);
  self->n_lines = 0;
  return done;
}

static void
append_values (const Writer *self, const MrValue *row, GString *sql)
{
  g_string_append_c (sql, '(');
  for (guint i = 0; i < self->table->columns->len; i++)
    {
      gsize start = g_string_append (sql, i > 0 ? ", " : "")->len;

      mr_mariadb_append_literal (&row[i], sql);
      if (self->guarded[i])
        {
          g_autofree char *stored = mr_mariadb_store_column (
              self->table, self->table->columns->pdata[i], sql->str + start);

          g_string_append (g_string_truncate (sql, start), stored);
        }
    }
  g_string_append_c (sql, ')');
}

static gboolean
insert_rows (Writer *self, const MrBatch *batch, GError **error)
{
  g_autoptr (GString) sql = g_string_new (NULL);
  g_autoptr (GError) failure = NULL;

  for (guint first = 0, next = 0; first < batch->n_rows; first = next)
    {
      g_string_assign (sql, self->insert);
      for (; next == first || (next < batch->n_rows && sql->len < INSERT_BYTES); next++)
        append_values (self, mr_batch_get_row (batch, next),
                       g_string_append (sql, next > first ? ", " : ""));
      if (send_chunk (self, sql->str, next - first, &failure))
        continue;
      g_string_truncate (sql, 0);
      for (guint i = first; i < next; i++)
        append_line (mr_batch_get_row (batch, i), batch->n_columns, sql);
      return fail_chunk (self, failure, sql->str, error);
    }
  return TRUE;
}

/* @out_bytes gets the length of all the texts. */
static gboolean
check_values (const Writer *self, const MrBatch *batch, gsize *out_bytes, GError **error)
{
  *out_bytes = 0;
  for (gsize i = 0; i < (gsize) batch->n_rows * batch->n_columns; i++)
    {
      const MrValue *value = &batch->values[i];
      g_autofree char *shown = NULL;

      *out_bytes += mr_kind_is_spelled (value->kind) ? value->length : 0;
      if (G_LIKELY (value->kind != MR_KIND_FLOAT || isfinite (value->real)))
        continue;
      shown = mr_value_describe (value);
      return mr_fail (error, MR_ERROR_MISFIT,
                      _ ("Column “%s” of “%s” cannot hold %s, as MariaDB has only finite numbers. "
                         "Filter out such rows, or cast the value to text."),
                      mr_column_get_name (self->table->columns->pdata[i % batch->n_columns]),
                      self->table->object.name, shown);
    }
  return TRUE;
}

static gboolean
writer_write (MrWriter *writer, const MrBatch *batch, GError **error)
{
  Writer *self = (Writer *) writer;
  gsize bytes;

  if (!check_values (self, batch, &bytes, error))
    return FALSE;
  if (self->session->no_infile || self->table->columns->len == 0
      || (self->n_lines == 0 && batch->n_rows <= FEW_ROWS && bytes < INSERT_BYTES))
    return insert_rows (self, batch, error);
  for (guint i = 0; i < batch->n_rows; i++)
    append_line (mr_batch_get_row (batch, i), batch->n_columns, self->lines);
  self->n_lines += batch->n_rows;
  return self->lines->len < CHUNK_BYTES || writer_finish (writer, error);
}

static void
writer_free (MrWriter *writer)
{
  Writer *self = (Writer *) writer;

  mr_object_unref (self->table);
  g_string_free (self->lines, TRUE);
  g_free (self->guarded);
  g_free (self->load);
  g_free (self->insert);
  g_free (self);
}

/* The lines are read as bytes, which only a column of another character set or a guard must be told
 * the meaning of. Returns: (nullable): what such a column is set to, from @variable. */
static char *
convert_field (Writer *self, guint index, const char *variable)
{
  const MrColumn *column = self->table->columns->pdata[index];
  g_autofree char *text = g_strdup_printf ("CONVERT(%s USING utf8mb4)", variable);
  g_autofree char *value =
      mr_mariadb_cast (column->type.kind == MR_KIND_BYTES ? variable : text, column->type);
  g_autofree char *stored = mr_mariadb_store_column (self->table, column, value);

  self->guarded[index] = !g_str_equal (stored, value);
  return self->guarded[index] ? g_steal_pointer (&stored) : NULL;
}

static void
write_statements (Writer *self)
{
  g_autofree char *table =
      mr_mariadb_syntax.table_name (mr_datastore_get_resource (self->table), self->role);
  g_autoptr (GString) names = g_string_new (NULL);
  g_autoptr (GString) fields = g_string_new (NULL);
  g_autoptr (GString) sets = g_string_new (NULL);

  for (guint i = 0; i < self->table->columns->len; i++)
    {
      g_autofree char *name =
          mr_mariadb_quote_name (mr_column_get_name (self->table->columns->pdata[i]));
      g_autofree char *variable = g_strdup_printf ("@mr_%u", i);
      g_autofree char *value =
          self->role == MR_TABLE_USER ? convert_field (self, i, variable) : NULL;

      g_string_append_printf (names, "%s%s", i > 0 ? ", " : "", name);
      g_string_append_printf (fields, "%s%s", i > 0 ? ", " : "", value != NULL ? variable : name);
      if (value != NULL)
        g_string_append_printf (sets, "%s%s = %s", sets->len > 0 ? ", " : " SET ", name, value);
    }
  self->insert = g_strdup_printf ("INSERT INTO %s (%s) VALUES ", table, names->str);
  self->load = g_strdup_printf ("LOAD DATA LOCAL INFILE 'millrace' INTO TABLE %s CHARACTER SET "
                                "binary FIELDS TERMINATED BY x'09' ESCAPED BY x'5c' LINES "
                                "TERMINATED BY x'0a' (%s)%s",
                                table, fields->str, sets->str);
}

MrWriter *
mr_mariadb_write (MrSession *session, const MrDatastore *table, MrTableRole role,
                  const GPtrArray *columns, GError **error)
{
  Writer *self = g_new0 (Writer, 1);
  g_autoptr (MrWriter) writer = &self->writer;
  g_autoptr (GPtrArray) held = NULL;

  self->writer = (MrWriter){ writer_write, writer_finish, writer_free };
  self->session = (MrMariadb *) session;
  self->role = role;
  self->lines = g_string_new (NULL);
  self->guarded = g_new0 (gboolean, columns->len);
  self->table = mr_object_copy (table);
  g_ptr_array_set_size (self->table->columns, 0);
  /* The catalog does not list the stand-ins of a rehearsal. */
  if (role == MR_TABLE_USER && !session->rehearses
      && (held = mr_mariadb_list_columns (self->session, mr_datastore_get_resource (table), error))
             == NULL)
    return NULL;
  for (guint i = 0; i < columns->len; i++)
    {
      const MrColumn *column = columns->pdata[i];
      int found = held != NULL ? mr_name_find (held, mr_column_get_name, column->name) : -1;
      MrColumn *copy;

      if (held != NULL && found < 0)
        return mr_fail_null (
            error, MR_ERROR_DRIFT,
            _ ("The table of “%s” has no column “%s”. Add it, or leave it out of the mapping."),
            table->object.name, column->name);
      copy = mr_column_copy (held != NULL ? held->pdata[found] : column);
      copy->type = column->type;
      g_ptr_array_add (self->table->columns, copy);
    }
  write_statements (self);
  return g_steal_pointer (&writer);
}
