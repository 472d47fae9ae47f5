#include "drivers/file/mr-csv-scanner.h"

#include "drivers/file/mr-input.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* A row is scanned only within the buffer. If it runs past the end, the buffer is refilled and the
 * row scanned afresh, so no state has to survive a buffer boundary. A line feed stands after the
 * last byte, which spares the inner loop a test for the end. */
struct _MrCsvScanner
{
  char *path;
  const MrFileOptions *options;
  MrInput *input;
  gboolean ended; /* the buffer holds the rest of the file */

  char *buffer;
  gsize size;
  const char *next, *end;
  gint64 line; /* of @next */

  char separator;
  guint8 ends_field[256];
  MrCell *cells;
  guint max_cells;
  char *unescaped; /* (nullable): as large as the buffer */
};

typedef enum
{
  SCAN_DONE,
  SCAN_SHORT,      /* the buffer ends within the row */
  SCAN_OPEN_QUOTE, /* the buffer ends within quotes */
  SCAN_STRAY_QUOTE,
  SCAN_TOO_WIDE,
} ScanResult;

/* The progress through one row. */
typedef struct
{
  const char *at;
  gint64 line;
  gsize n_unescaped;
} Scan;

static gint64
count_line_ends (const char *text, const char *end)
{
  gint64 n = 0;

  for (; text < end; text++)
    n += *text == '\n' || (*text == '\r' && (text + 1 == end || text[1] != '\n'));
  return n;
}

static gboolean
refill (MrCsvScanner *self, GError **error)
{
  gsize used = (gsize) (self->end - self->next);
  gssize n = 1;

  memmove (self->buffer, self->next, used);
  while (self->size - used >= MR_INPUT_MIN_READ
         && (n = mr_input_read (self->input, self->buffer + used, self->size - used, error)) > 0)
    used += (gsize) n;

  self->ended = n == 0;
  self->next = self->buffer;
  self->end = self->buffer + used;
  self->buffer[used] = '\n';
  return n >= 0
         || mr_prefix_line (error, self->path,
                            self->line + count_line_ends (self->next, self->end));
}

/* Doubling keeps the rescans of a long row linear in its length. */
static void
make_room_for_row (MrCsvScanner *self)
{
  gsize start = (gsize) (self->next - self->buffer);
  gsize used = (gsize) (self->end - self->next);

  if (used <= self->size / 2)
    return;
  self->size = MIN (self->size * 2, MR_CSV_MAX_ROW_BYTES + MR_CSV_BUFFER_BYTES);
  self->buffer = g_realloc (self->buffer, self->size + 1);
  self->next = self->buffer + start;
  self->end = self->next + used;
  g_clear_pointer (&self->unescaped, g_free);
}

MrCsvScanner *
mr_csv_scanner_open (const char *path, const MrFileOptions *options, GError **error)
{
  MrInput *input = mr_input_open (path, options, error);
  MrCsvScanner *self;

  if (input == NULL)
    return NULL;

  self = g_new0 (MrCsvScanner, 1);
  self->path = g_strdup (path);
  self->options = options;
  self->input = input;
  self->size = MR_CSV_BUFFER_BYTES;
  self->next = self->end = self->buffer = g_malloc (self->size + 1);
  self->line = 1;
  if (!refill (self, error))
    g_clear_pointer (&self, mr_csv_scanner_free);
  else if (self->end - self->next >= 3 && memcmp (self->next, BYTE_ORDER_MARK, 3) == 0)
    self->next += 3;
  return self;
}

void
mr_csv_scanner_free (MrCsvScanner *self)
{
  mr_input_free (self->input);
  g_free (self->path);
  g_free (self->buffer);
  g_free (self->cells);
  g_free (self->unescaped);
  g_free (self);
}

double
mr_csv_scanner_get_progress (const MrCsvScanner *self)
{
  return mr_input_get_progress (self->input);
}

void
mr_csv_scanner_set_separator (MrCsvScanner *self, char separator)
{
  self->separator = separator;
  memset (self->ends_field, FALSE, sizeof self->ends_field);
  self->ends_field['\n'] = self->ends_field['\r'] = self->ends_field[(guchar) separator] = TRUE;
}

static inline const char *
skip_padding (const MrCsvScanner *self, const char *at)
{
  while (*at == ' ' && self->separator != ' ')
    at++;
  return at;
}

static void
unescape (MrCsvScanner *self, Scan *scan, MrCell *cell)
{
  char *out;
  guint32 length = 0;

  if (self->unescaped == NULL)
    self->unescaped = g_malloc (self->size);
  out = self->unescaped + scan->n_unescaped;
  for (guint32 i = 0; i < cell->length; i += cell->text[i] == self->options->quote ? 2 : 1)
    out[length++] = cell->text[i];
  *cell = (MrCell){ out, length, TRUE };
  scan->n_unescaped += length;
}

/* @start is just after the opening quote. On a fault, the scan stays on that quote's line. */
static ScanResult
scan_quoted (MrCsvScanner *self, Scan *scan, const char *start, MrCell *cell)
{
  const char quote = self->options->quote;
  gboolean escaped = FALSE;
  const char *close = start;

  while ((close = memchr (close, quote, (gsize) (self->end - close))) != NULL && close[1] == quote)
    {
      escaped = TRUE;
      close += 2;
    }
  if (close == NULL)
    return SCAN_OPEN_QUOTE;

  scan->at = skip_padding (self, close + 1);
  if (!self->ends_field[(guchar) *scan->at])
    return SCAN_STRAY_QUOTE;

  scan->line += count_line_ends (start, close);
  *cell = (MrCell){ start, (guint32) (close - start), TRUE };
  if (escaped)
    unescape (self, scan, cell);
  return SCAN_DONE;
}

static gboolean
grow_cells (MrCsvScanner *self)
{
  if (self->max_cells == MR_CSV_MAX_FIELDS)
    return FALSE;
  self->max_cells = MAX (self->max_cells * 2, 64);
  self->cells = g_renew (MrCell, self->cells, self->max_cells);
  return TRUE;
}

/* Moves past the line end at @at, unless the buffer ends too early to tell what it is. */
static inline gboolean
end_line (MrCsvScanner *self, const char *at, gint64 line)
{
  if (at + 1 >= self->end && !self->ended)
    return FALSE;
  if (at < self->end)
    at += at[0] == '\r' && at + 1 < self->end && at[1] == '\n' ? 2 : 1;
  self->next = at;
  self->line = line + 1;
  return TRUE;
}

/* On a fault, the line of @row is that of the fault. */
static ScanResult
scan_row (MrCsvScanner *self, MrCsvRow *row)
{
  const char quote = self->options->quote;
  const char *at = self->next;
  Scan scan = { .line = self->line };
  guint n_cells = 0;
  guint n_indented = 0;

  *row = (MrCsvRow){ .line = self->line };
  if (at == self->end)
    return self->ended ? SCAN_DONE : SCAN_SHORT;

  for (;; at++)
    {
      const char *start = at;

      if (G_UNLIKELY (n_cells == self->max_cells) && !grow_cells (self))
        return SCAN_TOO_WIDE;

      at = skip_padding (self, at);
      n_indented += at != start;
      if (*at == quote && quote != 0)
        {
          ScanResult result = scan_quoted (self, &scan, at + 1, &self->cells[n_cells++]);

          if (result != SCAN_DONE)
            {
              row->line = scan.line;
              return result;
            }
          at = scan.at;
        }
      else
        {
          while (!self->ends_field[(guchar) *at])
            at++;
          self->cells[n_cells++] = (MrCell){ start, (guint32) (at - start), FALSE };
        }
      if (*at != self->separator)
        break;
    }

  *row = (MrCsvRow){ self->cells, n_cells, n_indented, row->line };
  return end_line (self, at, scan.line) ? SCAN_DONE : SCAN_SHORT;
}

static gboolean
fail_scan (const MrCsvScanner *self, ScanResult result, gint64 line, GError **error)
{
  g_autofree char *name = mr_file_options_dup_shell_name (self->options);

  if (result == SCAN_TOO_WIDE)
    mr_fail (error, MR_ERROR_LIMIT, _ ("the row has more than %d fields, which is the limit."),
             MR_CSV_MAX_FIELDS);
  else if (result == SCAN_SHORT)
    mr_fail (error, MR_ERROR_LIMIT, _ ("the row is longer than %d MiB, which is the limit."),
             MR_CSV_MAX_ROW_BYTES >> 20);
  else if (result == SCAN_OPEN_QUOTE && !self->ended)
    mr_fail (error, MR_ERROR_LIMIT,
             _ ("a quote opens here and is not closed within %d MiB, the limit for a row."),
             MR_CSV_MAX_ROW_BYTES >> 20);
  else if (result == SCAN_OPEN_QUOTE)
    mr_fail (error, MR_ERROR_SYNTAX,
             _ ("a quote opens here and is never closed. Close it; or, if quotes are plain text in "
                "this file, run “millrace set %s quote none”."),
             name);
  else
    mr_fail (error, MR_ERROR_SYNTAX,
             _ ("a quote opens here and is not closed at the end of a field. Close it, and double "
                "any quote within; or, if quotes are plain text in this file, run “millrace set %s "
                "quote none”."),
             name);
  return mr_prefix_line (error, self->path, line);
}

gboolean
mr_csv_scanner_next (MrCsvScanner *self, MrCsvRow *out_row, GError **error)
{
  ScanResult result;

  while ((result = scan_row (self, out_row)) != SCAN_DONE)
    {
      if (result > SCAN_OPEN_QUOTE || self->ended
          || self->end - self->next > MR_CSV_MAX_ROW_BYTES + 2)
        return fail_scan (self, result, out_row->line, error);
      make_room_for_row (self);
      if (!refill (self, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
mr_csv_scanner_skip_to (MrCsvScanner *self, gint64 line, GError **error)
{
  while (self->line < line && (self->next < self->end || !self->ended))
    {
      while (*self->next != '\n' && *self->next != '\r')
        self->next++;
      if (!end_line (self, self->next, self->line) && !refill (self, error))
        return FALSE;
    }
  return self->ended || refill (self, error);
}

const char *
mr_csv_scanner_peek_text (const MrCsvScanner *self, gsize *out_length)
{
  *out_length = (gsize) (self->end - self->next);
  return self->next;
}

void
mr_csv_scanner_peek_rows (MrCsvScanner *self, char separator,
                          gboolean (*visit) (const MrCsvRow *row, gpointer data), gpointer data)
{
  const char *next = self->next;
  gint64 line = self->line;
  char chosen = self->separator;
  MrCsvRow row;

  mr_csv_scanner_set_separator (self, separator);
  while (scan_row (self, &row) == SCAN_DONE && row.n_cells > 0 && visit (&row, data))
    continue;
  mr_csv_scanner_set_separator (self, chosen);
  self->next = next;
  self->line = line;
}

guint
mr_csv_row_get_extent (const MrCsvRow *self)
{
  guint n = self->n_cells;

  while (n > 0 && mr_cell_trim (self->cells[n - 1]).length == 0)
    n--;
  return n;
}
