#include "drivers/excel/mr-xlsx-strings.h"

#include <errno.h>
#include <unistd.h>

#include "base/mr-scratch-file.h"
#include "drivers/excel/mr-xlsx-cell.h"

#define HELD_BYTES (4 << 20)
#define WINDOW_BYTES 4096

/* Bytes that are all added, and then read anywhere. No piece lies partly on disk. */
typedef struct
{
  GString *held;
  FILE *rest; /* (nullable) */
  guint64 size;
  GString *window; /* what was last read from disk, and a little more */
  guint64 window_start;
} Store;

struct _MrXlsxStrings
{
  Store texts;
  Store spans; /* a Span for each */
  MrXlsxRuns runs;
  GString *text;
};

typedef struct
{
  guint64 start, length;
} Span;

static gboolean
store_add (Store *self, gconstpointer bytes, gsize length)
{
  if (self->rest == NULL && self->size + length > HELD_BYTES
      && (self->rest = mr_scratch_file_open ()) == NULL)
    return FALSE;
  self->size += length;
  if (self->rest != NULL)
    return fwrite (bytes, 1, length, self->rest) == length;
  g_string_append_len (self->held, bytes, (gssize) length);
  return TRUE;
}

static gboolean
store_flush (Store *self)
{
  return self->rest == NULL || fflush (self->rest) == 0;
}

/* Returns: (nullable): the bytes, valid until the next call. */
static const char *
store_get (Store *self, guint64 start, gsize length)
{
  gssize n_read;

  if (start + length <= self->held->len)
    return self->held->str + start;
  if (start < self->window_start || start + length > self->window_start + self->window->len)
    {
      g_string_set_size (self->window, MAX (length, WINDOW_BYTES));
      n_read = pread (fileno (self->rest), self->window->str, self->window->len,
                      (off_t) (start - self->held->len));
      g_string_truncate (self->window, (gsize) MAX (n_read, 0));
      self->window_start = start;
      if (self->window->len < length)
        return NULL;
    }
  return self->window->str + (start - self->window_start);
}

static void
store_clear (Store *self)
{
  g_string_free (self->held, TRUE);
  g_string_free (self->window, TRUE);
  g_clear_pointer (&self->rest, fclose);
}

void
mr_xlsx_runs_start (MrXlsxRuns *self, const char *element)
{
  self->in_hint |= g_str_equal (element, "rPh");
}

void
mr_xlsx_runs_end (MrXlsxRuns *self, MrXlsxPart *part, const char *element, const GString *text,
                  GString *out)
{
  if (g_str_equal (element, "rPh"))
    self->in_hint = FALSE;
  if (self->in_hint || !g_str_equal (element, "t"))
    return;
  self->length += text->len;
  if (self->length > MR_XLSX_MAX_TEXT_BYTES)
    mr_xlsx_part_fail (part, MR_ERROR_LIMIT,
                       _ ("a value is longer than %d MiB, which is the limit."),
                       MR_XLSX_MAX_TEXT_BYTES >> 20);
  mr_xlsx_append_unescaped (out, text);
}

static void
fail_store (MrXlsxPart *part)
{
  mr_xlsx_part_fail (part, MR_ERROR_IO, _ ("cannot keep its texts in “%s”: %s. Make room there."),
                     g_get_tmp_dir (), g_strerror (errno));
}

static void
on_start (MrXlsxPart *part, const char *name, gpointer data)
{
  mr_xlsx_runs_start (&((MrXlsxStrings *) data)->runs, name);
}

static void
on_end (MrXlsxPart *part, const char *name, const GString *text, gpointer data)
{
  MrXlsxStrings *self = data;
  Span span = { self->texts.size, self->text->len };

  mr_xlsx_runs_end (&self->runs, part, name, text, self->text);
  if (g_str_equal (name, "sst") && !(store_flush (&self->texts) && store_flush (&self->spans)))
    fail_store (part);
  if (!g_str_equal (name, "si"))
    return;
  if (!store_add (&self->texts, self->text->str, self->text->len)
      || !store_add (&self->spans, &span, sizeof span))
    fail_store (part);
  g_string_truncate (self->text, 0);
  self->runs = (MrXlsxRuns){ 0 };
}

MrXlsxStrings *
mr_xlsx_strings_load (zip_t *archive, const char *path, const char *part, GError **error)
{
  static const MrXlsxHandler handler = { on_start, on_end };
  g_autoptr (MrXlsxStrings) self = g_new (MrXlsxStrings, 1);

  *self = (MrXlsxStrings){ { g_string_new (NULL), .window = g_string_new (NULL) },
                           { g_string_new (NULL), .window = g_string_new (NULL) },
                           .text = g_string_new (NULL) };
  if (part != NULL && !mr_xlsx_part_parse (archive, path, part, &handler, self, error))
    return NULL;
  return g_steal_pointer (&self);
}

void
mr_xlsx_strings_free (MrXlsxStrings *self)
{
  store_clear (&self->texts);
  store_clear (&self->spans);
  g_string_free (self->text, TRUE);
  g_free (self);
}

gboolean
mr_xlsx_strings_append (MrXlsxStrings *self, guint64 index, GString *out)
{
  const char *bytes = index < self->spans.size / sizeof (Span)
                          ? store_get (&self->spans, index * sizeof (Span), sizeof (Span))
                          : NULL;
  Span span;

  if (bytes == NULL)
    return FALSE;
  memcpy (&span, bytes, sizeof span);
  bytes = span.length > 0 ? store_get (&self->texts, span.start, span.length) : "";
  return bytes != NULL && g_string_append_len (out, bytes, (gssize) span.length) != NULL;
}
