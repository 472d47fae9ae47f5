/* Rows gather as text in a scratch database, which then writes them with their types. */
#include "base/mr-decimal.h"
#include "base/mr-quoting.h"
#include "base/mr-scratch-file.h"
#include "drivers/parquet/mr-duckdb.h"
#include "drivers/parquet/mr-parquet.h"

#include <errno.h>

#define BLOCK_BYTES (1 << 16)

typedef struct
{
  MrWriter writer;
  MrDuck duck;
  MrOutput *output;
  const GPtrArray *columns;
  char *path;
  char *folder; /* (nullable): for scratch files */
  gpointer appender;
  GString *text;
} Writer;

static MrType
store_as (MrType type)
{
  return type.kind == MR_KIND_DECIMAL && type.scale == MR_SCALE_ANY
             ? mr_type_decimal (MR_DECIMAL_MAX_DIGITS, MR_PARQUET_FREE_SCALE)
             : type;
}

static gboolean
blame (const Writer *self, GError **error)
{
  g_prefix_error (error, _ ("Cannot write “%s”. "), self->path);
  return FALSE;
}

static gboolean
check (const Writer *self, int state, GError **error)
{
  return state == 0 || mr_duck_fail (self->duck.calls->appender_error (self->appender), error);
}

/* DuckDB's cast would round a decimal. */
static gboolean
append (Writer *self, const MrValue *value, const MrColumn *column, GError **error)
{
  const MrDuckCalls *calls = self->duck.calls;
  MrDecimal fitted;

  if (value->kind == MR_KIND_NULL)
    return check (self, calls->append_null (self->appender), error);
  if (value->kind == MR_KIND_DECIMAL && column->type.kind == MR_KIND_DECIMAL
      && !mr_decimal_fit (mr_decimal_from_value (value), store_as (column->type), &fitted))
    {
      mr_value_fail_misfit (value, store_as (column->type), error);
      g_prefix_error (error, _ ("Column “%s”: "), column->name);
      return FALSE;
    }
  mr_value_append (value, g_string_truncate (self->text, 0));
  return check (
      self, calls->append_varchar_length (self->appender, self->text->str, self->text->len), error);
}

static gboolean
writer_write (MrWriter *writer, const MrBatch *batch, GError **error)
{
  Writer *self = (Writer *) writer;

  for (guint r = 0; r < batch->n_rows; r++)
    {
      for (guint i = 0; i < self->columns->len; i++)
        if (!append (self, &mr_batch_get_row (batch, r)[i], self->columns->pdata[i], error))
          return blame (self, error);
      if (!check (self, self->duck.calls->appender_end_row (self->appender), error))
        return blame (self, error);
    }
  return TRUE;
}

static void
append_typed (MrType type, guint index, GString *sql)
{
  static const char *const names[MR_KIND_INTERVAL + 1] = {
    [MR_KIND_BOOLEAN] = "BOOLEAN",     [MR_KIND_INTEGER] = "BIGINT",
    [MR_KIND_FLOAT] = "DOUBLE",        [MR_KIND_DATE] = "DATE",
    [MR_KIND_TIME] = "TIME",           [MR_KIND_UUID] = "UUID",
    [MR_KIND_TIMESTAMP] = "TIMESTAMP", [MR_KIND_TIMESTAMPTZ] = "TIMESTAMPTZ",
  };

  if (type.kind == MR_KIND_BYTES)
    g_string_append_printf (sql, "unhex(substr(c%u, 3))", index);
  else if (type.kind == MR_KIND_DECIMAL)
    g_string_append_printf (sql, "CAST(c%u AS DECIMAL(%d, %d))", index, type.precision, type.scale);
  else
    g_string_append_printf (sql, "CAST(c%u AS %s)", index,
                            names[type.kind] != NULL ? names[type.kind] : "VARCHAR");
}

static gboolean
copy_out (const Writer *self, const char *path, GError **error)
{
  g_autofree char *block = g_malloc (BLOCK_BYTES);
  FILE *file = fopen (path, "rbe");
  gboolean well = TRUE;

  if (file == NULL)
    return mr_fail (error, MR_ERROR_IO, "%s.", g_strerror (errno));
  while (well && !feof (file))
    {
      gsize length = fread (block, 1, BLOCK_BYTES, file);

      well = ferror (file) ? mr_fail (error, MR_ERROR_IO, "%s.", g_strerror (errno))
                           : mr_output_write (self->output, block, length, error);
    }
  fclose (file);
  return well;
}

static gboolean
writer_finish (MrWriter *writer, GError **error)
{
  Writer *self = (Writer *) writer;
  g_autofree char *path = g_build_filename (self->folder, "rows.parquet", NULL);
  g_autoptr (GString) sql = g_string_new ("COPY (SELECT ");

  for (guint i = 0; i < self->columns->len; i++)
    {
      const MrColumn *column = self->columns->pdata[i];

      append_typed (store_as (column->type), i, g_string_append (sql, i > 0 ? ", " : ""));
      mr_append_quoted (g_string_append (sql, " AS "), column->name, strlen (column->name), '"');
    }
  mr_append_quoted (g_string_append (sql, " FROM gathered) TO "), path, strlen (path), '\'');
  g_string_append (sql, " (FORMAT parquet, COMPRESSION zstd)");
  return (check (self, self->duck.calls->appender_flush (self->appender), error)
          && mr_duck_run (&self->duck, sql->str, FALSE, error) && copy_out (self, path, error))
         || blame (self, error);
}

static void
writer_free (MrWriter *writer)
{
  Writer *self = (Writer *) writer;

  if (self->appender != NULL)
    self->duck.calls->appender_destroy (&self->appender);
  mr_duck_clear (&self->duck);
  if (self->folder != NULL)
    mr_scratch_folder_remove (self->folder);
  g_free (self->folder);
  g_string_free (self->text, TRUE);
  g_free (self->path);
  g_free (self);
}

static gboolean
start (Writer *self, GError **error)
{
  g_autoptr (GString) create = g_string_new ("CREATE TABLE gathered (");
  g_autoptr (GError) failure = NULL;
  g_autofree char *database = NULL;

  if (g_str_has_suffix (self->path, ".gz"))
    return mr_fail (error, MR_ERROR_INVALID, _ ("Parquet is compressed already. Leave out .gz."));
  if ((self->folder = g_dir_make_tmp ("millrace-parquet-XXXXXX", &failure)) == NULL)
    return mr_fail (error, MR_ERROR_IO, "%s", failure->message);
  database = g_build_filename (self->folder, "scratch.db", NULL);
  for (guint i = 0; i < self->columns->len; i++)
    g_string_append_printf (create, "%sc%u VARCHAR", i > 0 ? ", " : "", i);
  return mr_duck_open (&self->duck, database, error)
         && mr_duck_run (&self->duck, g_string_append_c (create, ')')->str, FALSE, error)
         && check (self,
                   self->duck.calls->appender_create (self->duck.connection, NULL, "gathered",
                                                      &self->appender),
                   error);
}

MrWriter *
mr_parquet_writer_new (MrOutput *output, const char *path, const GPtrArray *columns,
                       const MrFileOptions *options, GError **error)
{
  Writer *self = g_new (Writer, 1);
  g_autoptr (MrWriter) writer = &self->writer;

  *self = (Writer){ { writer_write, writer_finish, writer_free },
                    .output = output,
                    .columns = columns,
                    .path = g_strdup (path),
                    .text = g_string_new (NULL) };
  return start (self, error) || blame (self, error) ? g_steal_pointer (&writer) : NULL;
}
