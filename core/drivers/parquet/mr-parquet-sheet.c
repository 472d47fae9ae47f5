#include "base/mr-decimal.h"
#include "base/mr-quoting.h"
#include "drivers/parquet/mr-duckdb.h"
#include "drivers/parquet/mr-parquet-bare.h"
#include "drivers/parquet/mr-parquet.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

typedef struct
{
  MrSheet sheet;
  MrDuck duck;
  int fd;
  FILE *bare;    /* (nullable): see check_nanoseconds() */
  GArray *types; /* MrType */
  MrCell *cells;
  gpointer chunk;      /* (nullable) */
  guint64 row, n_rows; /* within that */
  gint64 total;
} Sheet;

/* In a form, @ stands for the column. */
static const struct
{
  const char *names;
  MrKind kind;
  const char *form; /* (nullable) */
} kinds[] = {
  { " BOOLEAN ", MR_KIND_BOOLEAN },
  { " TINYINT SMALLINT INTEGER BIGINT UTINYINT USMALLINT UINTEGER ", MR_KIND_INTEGER },
  { " FLOAT DOUBLE ", MR_KIND_FLOAT, "CAST(@ AS DOUBLE)" },
  { " BLOB ", MR_KIND_BYTES, "'\\x' || hex(@)" },
  { " DATE ", MR_KIND_DATE },
  { " TIME ", MR_KIND_TIME },
  { " TIMESTAMP TIMESTAMP_S TIMESTAMP_MS TIMESTAMP_NS ", MR_KIND_TIMESTAMP },
  { " TIMESTAMP WITH TIME ZONE ", MR_KIND_TIMESTAMPTZ },
  { " UUID ", MR_KIND_UUID },
  { " JSON ", MR_KIND_JSON },
};

static MrType
parse_type (const char *native, const char **out_form)
{
  g_autofree char *word = g_strconcat (" ", native, " ", NULL);
  MrType type;

  *out_form = NULL;
  for (gsize i = 0; i < G_N_ELEMENTS (kinds); i++)
    if (strstr (kinds[i].names, word) != NULL)
      {
        *out_form = kinds[i].form;
        return mr_type_of (kinds[i].kind);
      }
  if (g_str_equal (native, "UBIGINT"))
    return mr_type_decimal (20, 0);
  if (g_str_equal (native, "DECIMAL(38," G_STRINGIFY (MR_PARQUET_FREE_SCALE) ")"))
    return mr_type_of (MR_KIND_DECIMAL);
  if (g_str_has_prefix (native, "DECIMAL(") && mr_type_parse (native, &type, NULL))
    return type;
  return mr_type_of (MR_KIND_TEXT);
}

static MrCell
get_cell (const Sheet *self, guint column)
{
  const MrDuckCalls *calls = self->duck.calls;
  gpointer vector = calls->data_chunk_get_vector (self->chunk, column);
  const guint64 *valid = calls->vector_get_validity (vector);
  const MrDuckText *text = &calls->vector_get_data (vector)[self->row];

  if (valid != NULL && (valid[self->row / 64] >> self->row % 64 & 1) == 0)
    return (MrCell){ "" };
  return (MrCell){ text->length <= MR_DUCK_SHORT_TEXT
                       ? (const char *) text + G_STRUCT_OFFSET (MrDuckText, start)
                       : text->pointer,
                   text->length, .quoted = TRUE, .typed = TRUE };
}

/* Moves to the next row. At the end, there is no chunk. */
static gboolean
advance (Sheet *self, GError **error)
{
  const MrDuckCalls *calls = self->duck.calls;

  if (self->chunk != NULL && ++self->row < self->n_rows)
    return TRUE;
  calls->destroy_data_chunk (&self->chunk);
  self->chunk = calls->stream_fetch_chunk (self->duck.result);
  self->row = 0;
  self->n_rows = self->chunk != NULL ? calls->data_chunk_get_size (self->chunk) : 0;
  if (self->n_rows == 0)
    calls->destroy_data_chunk (&self->chunk);
  return calls->result_error (&self->duck.result) == NULL
         || mr_duck_fail (calls->result_error (&self->duck.result), error);
}

static gboolean
blame (const Sheet *self, GError **error)
{
  g_prefix_error (error, _ ("Cannot read “%s” as Parquet. "), self->sheet.path);
  return FALSE;
}

/* A damaged part must not pass for the end. */
static gboolean
sheet_next (MrSheet *sheet, const MrCell **out_cells, GError **error)
{
  Sheet *self = (Sheet *) sheet;

  *out_cells = NULL;
  if (sheet->line == self->total)
    return TRUE;
  if (!advance (self, error)
      || (self->chunk == NULL
          && !mr_fail (error, MR_ERROR_IO, _ ("It ends after %lld of its %lld rows."),
                       (long long) sheet->line, (long long) self->total)))
    return blame (self, error);
  for (guint i = 0; i < self->types->len; i++)
    self->cells[i] = get_cell (self, i);
  sheet->line++;
  *out_cells = self->cells;
  return TRUE;
}

static double
sheet_get_progress (MrSheet *sheet)
{
  return (double) sheet->line / (double) MAX (((Sheet *) sheet)->total, 1);
}

static void
sheet_free (MrSheet *sheet)
{
  Sheet *self = (Sheet *) sheet;

  if (self->chunk != NULL)
    self->duck.calls->destroy_data_chunk (&self->chunk);
  mr_duck_clear (&self->duck);
  if (self->fd >= 0)
    close (self->fd);
  g_clear_pointer (&self->bare, fclose);
  g_array_unref (self->types);
  g_free (self->cells);
  g_free (self);
}

static char *
dup_cell (const Sheet *self, guint column)
{
  MrCell cell = get_cell (self, column);

  return g_strndup (cell.text, cell.length);
}

static gint64
get_number (const Sheet *self, guint column)
{
  g_autofree char *text = dup_cell (self, column);

  return g_ascii_strtoll (text, NULL, 10);
}

static void
add_column (Sheet *self, GString *select)
{
  g_autofree char *name = dup_cell (self, 0);
  g_autofree char *native = dup_cell (self, 1);
  g_autoptr (GString) quoted = g_string_new (NULL);
  g_autoptr (GString) value = NULL;
  const char *form;
  MrType type = parse_type (native, &form);

  mr_append_quoted (quoted, name, strlen (name), '"');
  value = g_string_new (form != NULL ? form : "@");
  g_string_replace (value, "@", quoted->str, 1);
  g_string_append_printf (select, "%s CAST(%s AS VARCHAR)", self->types->len > 0 ? "," : "SELECT",
                          value->str);
  mr_sheet_add_column (&self->sheet, name, strlen (name));
  g_array_append_val (self->types, type);
}

/* DuckDB makes a float of a longer decimal, and in some versions quite another number. */
static gboolean
check_decimals (Sheet *self, GError **error)
{
  g_autofree char *sql =
      g_strdup_printf ("SELECT name FROM parquet_schema('/proc/self/fd/%d') WHERE precision > %d",
                       self->fd, MR_DECIMAL_MAX_DIGITS);
  g_autofree char *name = NULL;

  if (!mr_duck_run (&self->duck, sql, TRUE, error) || !advance (self, error))
    return FALSE;
  if (self->chunk == NULL)
    return TRUE;
  name = dup_cell (self, 0);
  return mr_fail (error, MR_ERROR_LIMIT,
                  _ ("Its column “%s” is a decimal of more than %d digits. Export that as text."),
                  name, MR_DECIMAL_MAX_DIGITS);
}

/* Where the columns that count nanoseconds are stored, their paths, and for those that are not
 * nested a condition on the bare copy. An INT96 starts with the time of day, low byte first. */
static const char nanosecond_chunks[] =
    "SELECT CAST(least(nullif(dictionary_page_offset, 0), nullif(data_page_offset, 0)) AS VARCHAR),"
    " CAST(total_compressed_size AS VARCHAR), replace(path_in_schema, ', ', '.'),"
    " CASE WHEN name = path_in_schema AND repetition_type <> 'REPEATED' THEN"
    "  replace(CASE WHEN s.type <> 'INT96' THEN '@' ELSE"
    "   'CAST(regexp_replace(hex(@), ''(..)(..)(..)(..)(..)(..)(..)(..).*'','"
    "   || ' ''0x\\8\\7\\6\\5\\4\\3\\2\\1'') AS UBIGINT)' END,"
    "   '@', 'c' || column_id) || ' % 1000 <> 0' END"
    " FROM (SELECT name, type, logical_type, repetition_type,"
    "  row_number() OVER () - 1 AS column_id"
    "  FROM parquet_schema(FILE) WHERE coalesce(num_children, 0) = 0) s"
    " JOIN parquet_metadata(FILE) USING (column_id)"
    " WHERE num_values > 0 AND (s.type = 'INT96' OR contains(logical_type, 'NanoSeconds'))"
    " ORDER BY data_page_offset";

/* Fills @ranges, and @cases with a WHEN for each column, which gives its name. */
static gboolean
find_nanoseconds (Sheet *self, GArray *ranges, GString *cases, GError **error)
{
  g_autofree char *file = g_strdup_printf ("'/proc/self/fd/%d'", self->fd);
  g_autoptr (GString) sql = g_string_new (nanosecond_chunks);
  gboolean well;

  g_string_replace (sql, "FILE", file, 0);
  well = mr_duck_run (&self->duck, sql->str, TRUE, error);
  while (well && (well = advance (self, error)) && self->chunk != NULL)
    {
      MrParquetRange range = { get_number (self, 0), get_number (self, 1) };
      g_autofree char *name = dup_cell (self, 2);
      g_autofree char *condition = dup_cell (self, 3);

      if (*condition == '\0')
        return mr_fail (error, MR_ERROR_LIMIT,
                        _ ("Its nested column “%s” counts nanoseconds, which would be cut. Export "
                           "it in microseconds, or as text."),
                        name);
      g_array_append_val (ranges, range);
      if (strstr (cases->str, condition) != NULL)
        continue;
      g_string_append_printf (cases, " WHEN %s THEN ", condition);
      mr_append_quoted (cases, name, strlen (name), '\'');
    }
  return well;
}

/* DuckDB cuts times to microseconds as it reads them. Only the stored numbers tell what is lost. */
static gboolean
check_nanoseconds (Sheet *self, GError **error)
{
  g_autoptr (GArray) ranges = g_array_new (FALSE, FALSE, sizeof (MrParquetRange));
  g_autoptr (GString) cases = g_string_new (NULL);
  g_autofree char *sql = NULL;
  g_autofree char *name = NULL;
  gboolean well;

  if (!find_nanoseconds (self, ranges, cases, error))
    return FALSE;
  if (ranges->len == 0)
    return TRUE;
  if ((self->bare = mr_parquet_copy_bare (self->fd, ranges, error)) == NULL)
    return FALSE;
  sql = g_strdup_printf ("SELECT CASE%s END AS finer FROM read_parquet('/proc/self/fd/%d')"
                         " WHERE finer IS NOT NULL LIMIT 1",
                         cases->str, fileno (self->bare));
  well = mr_duck_run (&self->duck, sql, TRUE, error) && advance (self, error);
  if (!well || self->chunk == NULL)
    return well;
  name = dup_cell (self, 0);
  return mr_fail (error, MR_ERROR_MISFIT,
                  _ ("Its column “%s” holds a time that is finer than a microsecond. Export it "
                     "rounded to microseconds, or as text."),
                  name);
}

/* By its descriptor, the file stays the same one, and its name is taken for no pattern or URL. */
static gboolean
start (Sheet *self, GError **error)
{
  g_autofree char *from = g_strdup_printf (" FROM read_parquet('/proc/self/fd/%d')", self->fd);
  g_autofree char *describe = g_strconcat ("SELECT * FROM (DESCRIBE SELECT *", from, ")", NULL);
  g_autofree char *count = g_strconcat ("SELECT CAST(count(*) AS VARCHAR)", from, NULL);
  g_autoptr (GString) select = g_string_new (NULL);
  gboolean well = mr_duck_open (&self->duck, NULL, error) && check_decimals (self, error)
                  && check_nanoseconds (self, error)
                  && mr_duck_run (&self->duck, describe, TRUE, error);

  while (well && (well = advance (self, error)) && self->chunk != NULL)
    add_column (self, select);
  if (well && self->types->len > MR_SHEET_MAX_COLUMNS)
    return mr_fail (error, MR_ERROR_LIMIT, _ ("It has more than %d columns."),
                    MR_SHEET_MAX_COLUMNS);
  well = well && mr_duck_run (&self->duck, count, TRUE, error);
  while (well && (well = advance (self, error)) && self->chunk != NULL)
    self->total = get_number (self, 0);
  self->cells = g_new0 (MrCell, self->types->len);
  self->sheet.types = &g_array_index (self->types, MrType, 0);
  return well && mr_duck_run (&self->duck, g_string_append (select, from)->str, TRUE, error);
}

MrSheet *
mr_parquet_sheet_open (const char *path, const MrFileOptions *options, GError **error)
{
  Sheet *self = g_new0 (Sheet, 1);
  g_autoptr (MrSheet) sheet = &self->sheet;

  *sheet = (MrSheet){ sheet_next, sheet_get_progress, sheet_free };
  mr_sheet_init (sheet, path);
  self->types = g_array_new (FALSE, FALSE, sizeof (MrType));
  self->fd = open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if ((self->fd >= 0 || mr_fail (error, MR_ERROR_IO, "%s.", g_strerror (errno)))
      && start (self, error))
    return g_steal_pointer (&sheet);
  blame (self, error);
  return NULL;
}
