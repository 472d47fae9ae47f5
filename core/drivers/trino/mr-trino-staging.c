/* Rows into the cluster, as a text file under an external table of the Hive connector.
 *
 * Each field is read as text and converted by the query, since Hive lacks some types and reads a
 * bad value as NULL. Text is percent-encoded where the format would change it. */
#include "base/mr-decimal.h"
#include "drivers/trino/mr-trino-session.h"

#include <errno.h>
#include <glib/gstdio.h>

#define SCHEMA "mr_staging"
#define FILE_NAME "rows.txt"
#define SEPARATOR '\001'

typedef struct
{
  MrWriter writer;
  MrTrino *trino;
  MrDatastore *table;
  MrTableRole role;
  GPtrArray *columns; /* MrColumn */
  MrTrinoStaged *staged;
  char *path;
  FILE *file;
  GString *lines;
  gint64 n_rows;
} Writer;

static char *
name_schema (const MrTrino *self)
{
  g_autofree char *catalog =
      mr_dialect_quote_name (mr_dialect_trino (), self->settings->staging_catalog);

  return g_strconcat (catalog, "." SCHEMA, NULL);
}

/* While its table may remain, the folder does too, by which a later run finds it. */
static void
remove_staged (MrTrino *self, const char *name, gboolean is_declared)
{
  g_autofree char *schema = name_schema (self);
  g_autofree char *folder = g_build_filename (self->settings->staging, name, NULL);
  g_autofree char *path = g_build_filename (folder, FILE_NAME, NULL);

  g_unlink (path);
  if (!is_declared || mr_trino_run (self, NULL, NULL, "DROP TABLE IF EXISTS %s.%s", schema, name))
    g_rmdir (folder);
}

void
mr_trino_unstage (MrTrino *self, MrTrinoStaged *staged)
{
  g_autoptr (GCancellable) cancellable = g_steal_pointer (&self->session.cancellable);

  remove_staged (self, staged->name, staged->is_declared);
  self->session.cancellable = g_steal_pointer (&cancellable);
  g_free (staged->name);
  g_free (staged->query);
  g_free (staged);
}

static void
sweep (MrTrino *self)
{
  g_autoptr (GDir) folder = g_dir_open (self->settings->staging, 0, NULL);

  self->swept_files = TRUE;
  for (const char *name; folder != NULL && (name = g_dir_read_name (folder)) != NULL;)
    if (mr_trino_is_abandoned (name))
      remove_staged (self, name, TRUE);
}

static gboolean
fail_file (const Writer *self, GError **error)
{
  return mr_fail (error, MR_ERROR_IO,
                  _ ("Cannot stage rows for “%s” in “%s”: %s. Check that the folder exists, can be "
                     "written and has room."),
                  self->trino->session.location->connection, self->trino->settings->staging,
                  g_strerror (errno));
}

static gboolean
append_text (const MrValue *value, GString *out)
{
  const char *end = value->text + value->length, *start = value->text;
  gboolean wide = FALSE;

  for (const char *p = start; p < end; p++)
    if ((guchar) *p < ' ' || *p == '%' || *p == '+' || *p == '\\')
      {
        g_string_append_printf (g_string_append_len (out, start, p - start), "%%%02X", *p);
        start = p + 1;
      }
    else
      wide |= (guchar) *p >= 0x80;
  g_string_append_len (out, start, end - start);
  return !wide;
}

static gboolean
append_value (const MrValue *value, MrType type, GString *out, GError **error)
{
  gsize start = out->len;
  MrDecimal fitted;

  if (value->kind == MR_KIND_NULL)
    g_string_append (out, "\\N");
  else if (type.kind == MR_KIND_TEXT || type.kind == MR_KIND_JSON || type.kind == MR_KIND_INTERVAL)
    return append_text (value, out)
           || g_utf8_validate_len (out->str + start, out->len - start, NULL)
           || mr_value_fail_misfit (value, type, error);
  else if (type.kind == MR_KIND_DECIMAL && type.scale == MR_SCALE_ANY)
    {
      type = mr_type_decimal (MR_DECIMAL_MAX_DIGITS, MR_TRINO_FREE_SCALE);
      if (!mr_decimal_fit (mr_decimal_from_value (value), type, &fitted))
        return mr_value_fail_misfit (value, type, error);
      mr_value_append (value, out);
    }
  else
    mr_value_append (value, out);
  return TRUE;
}

/* A line starts with an empty field, so that none is blank or starts like a byte order mark. */
static gboolean
writer_write (MrWriter *writer, const MrBatch *batch, GError **error)
{
  Writer *self = (Writer *) writer;

  g_string_truncate (self->lines, 0);
  for (guint r = 0; r < batch->n_rows; r++)
    {
      for (guint i = 0; i < self->columns->len; i++)
        {
          const MrColumn *column = self->columns->pdata[i];

          if (append_value (&mr_batch_get_row (batch, r)[i], column->type,
                            g_string_append_c (self->lines, SEPARATOR), error))
            continue;
          g_prefix_error (error, _ ("Column “%s”: "), column->name);
          return FALSE;
        }
      g_string_append_c (self->lines, '\n');
    }
  self->n_rows += batch->n_rows;
  return fwrite (self->lines->str, 1, self->lines->len, self->file) == self->lines->len
         || fail_file (self, error);
}

static void
append_decoded (MrType type, guint index, GString *out)
{
  g_autofree char *name = mr_trino_name_type (type);

  if (g_str_equal (name, "varchar"))
    g_string_append_printf (out, "url_decode(c%u)", index);
  else if (type.kind == MR_KIND_BYTES)
    g_string_append_printf (out, "from_hex(substr(c%u, 3))", index);
  else
    g_string_append_printf (out, "CAST(c%u AS %s)", index, name);
}

/* A folder that the cluster sees otherwise, or late, must not pass for fewer rows. */
static gboolean
confirm (Writer *self, const char *table, GError **error)
{
  g_autoptr (GPtrArray) rows =
      mr_trino_fetch (self->trino, error, "SELECT count(*) FROM %s", table);

  return rows != NULL
         && ((rows->len == 1 && g_ascii_strtoll (*(GStrv) rows->pdata[0], NULL, 10) == self->n_rows)
             || mr_fail (error, MR_ERROR_IO,
                         _ ("Trino does not find the rows that were written.")));
}

static gboolean
declare (Writer *self, GError **error)
{
  const MrTrinoSettings *settings = self->trino->settings;
  g_autofree char *schema = name_schema (self->trino);
  g_autofree char *table = g_strconcat (schema, ".", self->staged->name, NULL);
  g_autofree char *uri = g_build_path ("/", settings->staging_uri, self->staged->name, NULL);
  g_autofree char *location = mr_dialect_quote_text (mr_dialect_trino (), uri);
  g_autoptr (GString) create = g_string_new (NULL);
  GString *query = g_string_new ("SELECT ");

  g_string_printf (create, "CREATE TABLE %s (c0 varchar", table);
  for (guint i = 0; i < self->columns->len; i++)
    {
      const MrColumn *column = self->columns->pdata[i];

      g_string_append_printf (create, ", c%u varchar", i + 1);
      append_decoded (column->type, i + 1, g_string_append (query, i > 0 ? ", " : ""));
      mr_dialect_append_name (mr_dialect_trino (), column->name, g_string_append (query, " AS "));
    }
  g_string_append_printf (create, ") WITH (format = 'TEXTFILE', external_location = %s)", location);
  g_string_append_printf (query, " FROM %s", table);
  self->staged->query = g_string_free (query, FALSE);
  self->staged->is_declared = TRUE;
  if (mr_trino_create (self->trino, schema, create->str, NULL, error)
      && confirm (self, table, error))
    return TRUE;
  g_prefix_error (error,
                  _ ("Cannot stage rows, for which the Hive catalog “%s” must find the folder “%s” "
                     "at “%s” on each node. "),
                  settings->staging_catalog, settings->staging, settings->staging_uri);
  return FALSE;
}

static gboolean
insert (Writer *self, const char *table, GError **error)
{
  g_autoptr (GString) names = g_string_new (NULL);
  g_autoptr (GString) values = g_string_new (NULL);
  g_autofree char *sql = NULL;

  for (guint i = 0; i < self->columns->len; i++)
    {
      const MrColumn *column = self->columns->pdata[i];
      g_autofree char *name = mr_dialect_quote_name (mr_dialect_trino (), column->name);
      g_autofree char *stored = self->role == MR_TABLE_USER
                                    ? mr_trino_syntax.store_column (self->table, column, name)
                                    : g_strdup (name);

      g_string_append_printf (names, "%s%s", i > 0 ? ", " : "", name);
      g_string_append_printf (values, "%s%s", i > 0 ? ", " : "", stored);
    }
  sql = g_strdup_printf ("INSERT INTO %s (%s) SELECT %s FROM (%s)", table, names->str, values->str,
                         self->staged->query);
  return mr_trino_execute (&self->trino->session, sql, NULL, error);
}

static gboolean
writer_finish (MrWriter *writer, GError **error)
{
  Writer *self = (Writer *) writer;
  g_autofree char *table =
      mr_trino_syntax.table_name (mr_datastore_get_resource (self->table), self->role);

  if (fclose (g_steal_pointer (&self->file)) != 0)
    return fail_file (self, error);
  if (!declare (self, error))
    return FALSE;
  if (self->role != MR_TABLE_WORK || self->columns->len != self->table->columns->len
      || !mr_trino_work_adopt (self->trino, table + 1, self->staged))
    return insert (self, table, error);
  self->staged = NULL;
  return TRUE;
}

static void
writer_free (MrWriter *writer)
{
  Writer *self = (Writer *) writer;

  g_clear_pointer (&self->file, fclose);
  if (self->staged != NULL)
    mr_trino_unstage (self->trino, self->staged);
  mr_object_unref (self->table);
  g_ptr_array_unref (self->columns);
  g_string_free (self->lines, TRUE);
  g_free (self->path);
  g_free (self);
}

static gboolean
open_file (Writer *self, GError **error)
{
  g_autofree char *folder = NULL;

  self->staged = g_new0 (MrTrinoStaged, 1);
  self->staged->name = mr_trino_dup_work_name ();
  folder = g_build_filename (self->trino->settings->staging, self->staged->name, NULL);
  self->path = g_build_filename (folder, FILE_NAME, NULL);
  return (g_mkdir (folder, 0777) == 0 && (self->file = fopen (self->path, "wxe")) != NULL)
         || fail_file (self, error);
}

MrWriter *
mr_trino_write (MrSession *session, const MrDatastore *table, MrTableRole role,
                const GPtrArray *columns, GError **error)
{
  MrTrino *trino = (MrTrino *) session;
  g_autoptr (MrWriter) writer = NULL;
  Writer *self;

  if (trino->settings->staging == NULL)
    return mr_fail_null (
        error, MR_ERROR_INVALID,
        _ ("Rows from outside the cluster are staged as files, and the connection “%s” names no "
           "folder for them. Add ?staging=FOLDER&staging-catalog=HIVE to its URL, with a folder "
           "that each node can read."),
        session->location->connection);
  if (!trino->swept_files)
    sweep (trino);
  self = g_new0 (Writer, 1);
  *self = (Writer){ { writer_write, writer_finish, writer_free },
                    trino,
                    mr_object_ref (table),
                    role,
                    g_ptr_array_new (),
                    .lines = g_string_new (NULL) };
  writer = &self->writer;
  g_ptr_array_extend (self->columns, (GPtrArray *) columns, NULL, NULL);
  return open_file (self, error) ? g_steal_pointer (&writer) : NULL;
}
