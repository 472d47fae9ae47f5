#include "drivers/file/mr-report-rows.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
/* A total has its label in one of the first columns. */
#define N_LABELS 4
#define LONGEST_LABEL 80

typedef struct
{
  guint32 length;
  char text[LONGEST_LABEL];
} Label;

struct _MrReportRows
{
  const MrSheet *sheet;
  const MrFileOptions *options;
  gboolean seeks_headers;
  guint64 starts[256];    /* by first byte: a bit for the length of each name that has it */
  guint n_filled;         /* the cells of the last row of data, counted up to 3 */
  Label groups[N_LABELS]; /* the latest value of each of those columns */
};

static inline guint64
get_length_bit (gsize length)
{
  return G_GUINT64_CONSTANT (1) << (length % 64);
}

MrReportRows *
mr_report_rows_new (const MrSheet *sheet, const MrFileOptions *options)
{
  MrReportRows *self = g_new0 (MrReportRows, 1);

  self->sheet = sheet;
  self->options = options;
  self->seeks_headers = options->header && sheet->types == NULL && sheet->n_named > 0
                        && (options->skips_headers || options->refuses_header);
  self->n_filled = G_MAXUINT;
  for (guint i = 0; i < sheet->n_named; i++)
    {
      const char *name = sheet->names->pdata[i];

      self->starts[(guchar) *name | 0x20] |= get_length_bit (strlen (name));
    }
  return self;
}

void
mr_report_rows_free (MrReportRows *self)
{
  g_free (self);
}

/* Files that were joined keep their byte-order marks, behind which a quote is mere text. */
static inline MrCell
drop_mark (MrCell cell)
{
  if (cell.length < 3 || memcmp (cell.text, BYTE_ORDER_MARK, 3) != 0)
    return cell;
  cell = (MrCell){ cell.text + 3, cell.length - 3 };
  return cell.length >= 2 && *cell.text == '"' ? (MrCell){ cell.text + 1, cell.length - 2 } : cell;
}

/* Rules out nearly all rows without a look-up. */
static inline gboolean
may_be_header (const MrReportRows *self, const MrCell *cells)
{
  for (guint i = 0; i < MIN (self->sheet->n_named, 2); i++)
    {
      MrCell cell = mr_cell_trim (drop_mark (cells[i]));

      if (cell.length > 0
          && (self->starts[(guchar) *cell.text | 0x20] & get_length_bit (cell.length)) != 0)
        return TRUE;
    }
  return FALSE;
}

/* Returns: how many columns @cells name. @out_same: whether each is what the header has. */
static guint
count_names (const MrSheet *sheet, const MrCell *cells, gboolean *out_same)
{
  g_autoptr (GHashTable) named = g_hash_table_new (NULL, NULL);

  *out_same = TRUE;
  for (guint i = 0; i < sheet->names->len; i++)
    {
      MrCell cell = drop_mark (cells[i]);
      g_autofree char *key = mr_sheet_dup_name_key (cell.text, cell.length);
      gpointer index;

      if (key != NULL && g_hash_table_lookup_extended (sheet->indexes, key, NULL, &index))
        g_hash_table_add (named, index);
      *out_same &= g_strcmp0 (key, sheet->heads->pdata[i]) == 0;
    }
  return g_hash_table_size (named);
}

static gboolean
refuse (const MrReportRows *self, const char *reason, GError **error)
{
  g_autofree char *name = mr_file_options_dup_shell_name (self->options);
  g_autoptr (GString) message = g_string_new (reason);

  g_string_replace (message, "{datastore}", name, 1);
  mr_fail (error, MR_ERROR_REFUSED, "%s", message->str);
  return mr_prefix_line (error, self->sheet->path, self->sheet->line);
}

static gboolean
judge_header (const MrReportRows *self, const MrCell *cells, gboolean *out_is_data, GError **error)
{
  const MrSheet *sheet = self->sheet;
  gboolean same;
  guint n_names = count_names (sheet, cells, &same);

  *out_is_data = !same;
  if (!same)
    return n_names < 2 || n_names * 2 <= sheet->n_named
           || refuse (self,
                      _ ("the row looks like another header, with other columns or in another "
                         "order. Split the file there, or run “millrace set {datastore} "
                         "repeated-headers keep” if the row is data."),
                      error);
  if (self->options->skips_headers)
    return TRUE;
  if (sheet->n_named == 1)
    return refuse (self,
                   _ ("the value is the name of the only column. Run “millrace set {datastore} "
                      "repeated-headers skip” if it is the header again, or set “keep” if it is "
                      "data."),
                   error);
  return self->n_filled > (sheet->titled ? 2 : 1) || self->n_filled >= sheet->n_named
         || refuse (self,
                    _ ("the header comes again, below a row that looks like the title or the foot "
                       "of a page. Remove such rows, or run “millrace set {datastore} "
                       "repeated-headers skip” if they are data."),
                    error);
}

/* Takes @word, with the signs around it, off the start or else the end of @cell. */
static gboolean
take_word (MrCell *cell, const char *word)
{
  guint32 length = (guint32) strlen (word);

  if (cell->length < length)
    return FALSE;
  if (g_ascii_strncasecmp (cell->text, word, length) == 0
      && (cell->length == length || strchr (" :", cell->text[length]) != NULL))
    cell->text += length;
  else if (cell->length == length || cell->text[cell->length - length - 1] != ' '
           || g_ascii_strncasecmp (cell->text + cell->length - length, word, length) != 0)
    return FALSE;
  for (cell->length -= length; cell->length > 0 && strchr (" :-", *cell->text) != NULL;
       cell->length--)
    cell->text++;
  while (cell->length > 0 && strchr (" :-", cell->text[cell->length - 1]) != NULL)
    cell->length--;
  return TRUE;
}

static inline gboolean
is_label (const Label *label, MrCell cell)
{
  return label->length == cell.length && memcmp (label->text, cell.text, cell.length) == 0;
}

static inline gboolean
has_total_in_it (MrCell cell)
{
  for (guint32 i = 0; i + 5 <= cell.length; i++)
    if ((cell.text[i] | 0x20) == 't' && (cell.text[i + 1] | 0x20) == 'o'
        && g_ascii_strncasecmp (cell.text + i, "total", 5) == 0)
      return TRUE;
  return FALSE;
}

/* “East Total” is one only below the rows of East, as “Total Recall” is a name. */
static gboolean
names_total (const MrReportRows *self, MrCell cell)
{
  if (!has_total_in_it (cell))
    return FALSE;
  cell.length -= cell.text[cell.length - 1] == ':';
  if (take_word (&cell, "subtotal") || take_word (&cell, "subtotals")
      || take_word (&cell, "sub-total") || take_word (&cell, "sub total")
      || take_word (&cell, "grand total"))
    return TRUE;
  if (!take_word (&cell, "total") && !take_word (&cell, "totals"))
    return FALSE;
  take_word (&cell, "for");
  for (guint i = 0; i < N_LABELS; i++)
    if (is_label (&self->groups[i], cell))
      return TRUE;
  return cell.length == 0;
}

/* The label is the first value that does not just repeat the group of the rows above. */
static gboolean
is_total (MrReportRows *self, const MrCell *cells)
{
  guint width = self->sheet->names->len;
  gboolean labelled = FALSE;

  for (guint i = 0; i + 1 < width && (i < N_LABELS || !labelled); i++)
    {
      MrCell cell = mr_cell_trim (cells[i]);

      if (cell.length == 0 || (i < N_LABELS && is_label (&self->groups[i], cell)))
        continue;
      if (!labelled && names_total (self, cell))
        return TRUE;
      labelled = TRUE;
      if (i < N_LABELS && cell.length <= LONGEST_LABEL)
        memcpy (self->groups[i].text, cell.text, self->groups[i].length = cell.length);
    }
  return FALSE;
}

gboolean
mr_report_rows_judge (MrReportRows *self, const MrCell *cells, gboolean *out_is_data,
                      GError **error)
{
  const MrFileOptions *options = self->options;

  *out_is_data = TRUE;
  if (self->seeks_headers && may_be_header (self, cells)
      && !judge_header (self, cells, out_is_data, error))
    return FALSE;
  if (*out_is_data && (options->skips_totals || options->refuses_total) && is_total (self, cells))
    {
      *out_is_data = !options->skips_totals;
      return options->skips_totals
             || refuse (self,
                        _ ("the row looks like a total, which would double any sum. Run “millrace "
                           "set {datastore} total-rows skip” and reverse it again, or set “keep” "
                           "if the row is data."),
                        error);
    }
  if (!*out_is_data)
    return TRUE;
  self->n_filled = 0;
  for (guint i = 0; i < self->sheet->names->len && self->n_filled < 3; i++)
    self->n_filled += cells[i].length > 0;
  return TRUE;
}
