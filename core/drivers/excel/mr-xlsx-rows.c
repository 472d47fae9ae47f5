#include "drivers/excel/mr-xlsx-rows.h"

#include "drivers/excel/mr-xlsx-cell.h"

/* A few bytes of a sheet can name a long shared text many times. */
#define MAX_WAITING_BYTES (32 << 20)

typedef enum
{
  KIND_NUMBER,
  KIND_SHARED,
  KIND_TRUTH,
  KIND_MOMENT, /* in ISO 8601 */
  KIND_TEXT,   /* an error such as #N/A too */
} Kind;

struct _MrXlsxRows
{
  const MrXlsxBook *book;
  const MrXlsxTab *tab;
  MrXlsxPart *part;
  GQueue ready;
  gsize n_waiting_bytes;
  gint64 number;

  MrXlsxRow *row; /* (nullable): the one being read */
  guint next_column;
  MrXlsxValue value;
  Kind kind;
  MrXlsxShows shows;
  MrXlsxRuns runs;
  gboolean in_cell, has_value;
  gboolean past_cells; /* the anchors of buttons follow, which have a “row” too */
};

void
mr_xlsx_row_free (MrXlsxRow *self)
{
  g_array_unref (self->values);
  g_string_free (self->text, TRUE);
  g_free (self);
}

static void
fail_cell (const MrXlsxRows *self, MrXlsxPart *part)
{
  mr_xlsx_part_fail (part, MR_ERROR_DAMAGED,
                     _ ("row %lld of the sheet “%s” is damaged. Save the workbook again."),
                     (long long) self->number, self->tab->name);
}

static void
start_row (MrXlsxRows *self, MrXlsxPart *part)
{
  const char *text = mr_xlsx_part_get (part, "r");
  gint64 number = text != NULL ? g_ascii_strtoll (text, NULL, 10) : self->number + 1;
  gboolean sound = self->row == NULL && number > self->number && number < G_MAXINT32;

  self->number = number;
  if (!sound)
    {
      fail_cell (self, part);
      return;
    }
  self->row = g_new (MrXlsxRow, 1);
  *self->row = (MrXlsxRow){ number, g_array_sized_new (FALSE, FALSE, sizeof (MrXlsxValue), 16),
                            g_string_sized_new (120) };
  self->next_column = 0;
}

static Kind
parse_kind (const char *type)
{
  if (type == NULL || *type == 'n')
    return KIND_NUMBER;
  if (g_str_equal (type, "s"))
    return KIND_SHARED;
  return *type == 'b' ? KIND_TRUTH : *type == 'd' ? KIND_MOMENT : KIND_TEXT;
}

static void
start_cell (MrXlsxRows *self, MrXlsxPart *part)
{
  const GByteArray *styles = self->book->styles;
  const char *text = mr_xlsx_part_get (part, "r");
  guint column = self->next_column;
  guint64 style;

  if ((text != NULL && !mr_xlsx_parse_place (text, &column, NULL)) || column < self->next_column
      || column >= MR_XLSX_MAX_COLUMNS)
    fail_cell (self, part);
  self->next_column = column + 1;
  self->value = (MrXlsxValue){ column, (guint32) self->row->text->len };
  self->kind = parse_kind (mr_xlsx_part_get (part, "t"));
  text = mr_xlsx_part_get (part, "s");
  style = text != NULL ? g_ascii_strtoull (text, NULL, 10) : 0;
  self->shows = style < styles->len ? styles->data[style] : MR_XLSX_NUMBER;
  self->runs = (MrXlsxRuns){ 0 };
  self->in_cell = TRUE;
  self->has_value = FALSE;
}

static void
on_start (MrXlsxPart *part, const char *name, gpointer data)
{
  MrXlsxRows *self = data;

  if (g_str_equal (name, "c") && self->row != NULL)
    start_cell (self, part);
  else if (g_str_equal (name, "row") && !self->past_cells)
    start_row (self, part);
  /* Some programs give the text a second time, before this. */
  else if (self->in_cell && self->kind == KIND_TEXT && g_str_equal (name, "is"))
    g_string_truncate (self->row->text, self->value.start);
  else if (self->in_cell)
    mr_xlsx_runs_start (&self->runs, name);
}

static gboolean
starts_with_any (const GString *text, const char *set)
{
  return strspn (text->str + strspn (text->str, " \t\r\n"), set) > 0;
}

static gboolean
append_value (MrXlsxRows *self, const GString *text)
{
  GString *out = self->row->text;

  self->value.typed = self->kind != KIND_SHARED && self->kind != KIND_TEXT;
  switch (self->kind)
    {
    case KIND_NUMBER:
      if (!mr_xlsx_append_number (out, text->str, self->shows, self->book->from_1904))
        return FALSE;
      if (self->shows == MR_XLSX_NUMBER && !g_str_equal (out->str + self->value.start, text->str))
        {
          self->value.stored = (guint32) out->len;
          g_string_append_len (out, text->str, (gssize) text->len + 1);
        }
      return TRUE;
    case KIND_SHARED:
      if (self->book->strings != NULL)
        return starts_with_any (text, G_CSET_DIGITS)
               && mr_xlsx_strings_append (self->book->strings,
                                          g_ascii_strtoull (text->str, NULL, 10), out);
      return g_string_append_c (out, '?') != NULL;
    case KIND_TRUTH:
      g_string_append (out, starts_with_any (text, "1tT") ? "true" : "false");
      return starts_with_any (text, "1tT0fF");
    case KIND_MOMENT:
      if (!mr_xlsx_append_iso (out, text->str, self->shows))
        g_string_append (out, text->str);
      return TRUE;
    default:
      mr_xlsx_append_unescaped (out, text);
      return TRUE;
    }
}

static void
end_cell (MrXlsxRows *self)
{
  MrXlsxValue *value = &self->value;

  value->length =
      (value->stored > 0 ? value->stored : (guint32) self->row->text->len) - value->start;
  value->uncomputed &= !self->has_value;
  if (self->has_value || value->uncomputed)
    g_array_append_val (self->row->values, *value);
  self->in_cell = FALSE;
  self->n_waiting_bytes += self->row->text->len - value->start;
}

static void
end_in_cell (MrXlsxRows *self, MrXlsxPart *part, const char *name, const GString *text)
{
  if (g_str_equal (name, "c"))
    end_cell (self);
  else if (g_str_equal (name, "v"))
    {
      if (self->has_value || (text->len == 0 && self->kind != KIND_TEXT))
        return;
      self->has_value = TRUE;
      if (!append_value (self, text))
        fail_cell (self, part);
    }
  else if (g_str_equal (name, "f"))
    self->value.uncomputed = TRUE;
  else if (self->kind == KIND_TEXT)
    {
      self->has_value |= g_str_equal (name, "is");
      mr_xlsx_runs_end (&self->runs, part, name, text, self->row->text);
    }
}

static void
on_end (MrXlsxPart *part, const char *name, const GString *text, gpointer data)
{
  MrXlsxRows *self = data;

  if (self->in_cell)
    end_in_cell (self, part, name, text);
  else if (self->row != NULL && g_str_equal (name, "row"))
    g_queue_push_tail (&self->ready, g_steal_pointer (&self->row));
  else
    self->past_cells |= g_str_equal (name, "sheetData");
  if (self->n_waiting_bytes > MAX_WAITING_BYTES)
    mr_xlsx_part_fail (part, MR_ERROR_LIMIT,
                       _ ("a few rows, up to row %lld of the sheet “%s”, hold more than %d MiB, "
                          "which is the limit."),
                       (long long) self->number, self->tab->name, MAX_WAITING_BYTES >> 20);
}

MrXlsxRows *
mr_xlsx_rows_open (const MrXlsxBook *book, const MrXlsxTab *tab, GError **error)
{
  static const MrXlsxHandler handler = { on_start, on_end };
  g_autoptr (MrXlsxRows) self = g_new0 (MrXlsxRows, 1);

  self->book = book;
  self->tab = tab;
  self->part = mr_xlsx_part_open (book->archive, book->path, tab->part, &handler, self, error);
  return self->part != NULL ? g_steal_pointer (&self) : NULL;
}

void
mr_xlsx_rows_free (MrXlsxRows *self)
{
  g_clear_pointer (&self->part, mr_xlsx_part_free);
  g_clear_pointer (&self->row, mr_xlsx_row_free);
  g_queue_clear_full (&self->ready, (GDestroyNotify) mr_xlsx_row_free);
  g_free (self);
}

gboolean
mr_xlsx_rows_next (MrXlsxRows *self, MrXlsxRow **out_row, GError **error)
{
  while (self->ready.length == 0 && !mr_xlsx_part_is_done (self->part))
    {
      self->n_waiting_bytes = self->row != NULL ? self->row->text->len : 0;
      if (!mr_xlsx_part_step (self->part, error))
        return FALSE;
    }
  *out_row = g_queue_pop_head (&self->ready);
  return TRUE;
}

double
mr_xlsx_rows_get_progress (const MrXlsxRows *self)
{
  return mr_xlsx_part_get_progress (self->part);
}
