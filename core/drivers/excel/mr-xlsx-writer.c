/* Rows as a workbook of one sheet. What a spreadsheet's numbers cannot hold exactly is text, and
 * text is never a formula. */
#include "drivers/excel/mr-xlsx.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <math.h>
#include <unistd.h>

#include "base/mr-calendar.h"
#include "base/mr-scratch-file.h"
#include "drivers/excel/mr-xlsx-book.h"
#include "drivers/excel/mr-xlsx-cell.h"

#define MAX_TEXT_UNITS 32767
#define MAX_NAME_LENGTH 31
#define EXACT_DIGITS 15
/* 1980-01-02 as DOS has it: a fixed day in no zone, so that the same rows give the same bytes. */
#define STAMP (1 << 5 | 2)

#define XML "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n"
#define SCHEMAS "http://schemas.openxmlformats.org/"
#define MAIN "xmlns=\"" SCHEMAS "spreadsheetml/2006/main\""
#define LINKS SCHEMAS "officeDocument/2006/relationships"
#define LINK(id, kind, target)                                                                     \
  "<Relationship Id=\"" id "\" Type=\"" LINKS "/" kind "\" Target=\"" target "\"/>"
#define LINK_LIST(links)                                                                           \
  XML "<Relationships xmlns=\"" SCHEMAS "package/2006/relationships\">" links "</Relationships>"
#define PART(name, kind)                                                                           \
  "<Override PartName=\"/xl/" name                                                                 \
  ".xml\" ContentType=\"application/vnd.openxmlformats-officedocument.spreadsheetml." kind         \
  "+xml\"/>"
#define STYLE(format, font)                                                                        \
  "<xf numFmtId=\"" format "\" fontId=\"" font "\" applyNumberFormat=\"1\" applyFont=\"1\"/>"

/* In the order of the part below. Text has the format that keeps it text when it is edited. */
enum
{
  STYLE_PLAIN,
  STYLE_HEADER,
  STYLE_TEXT,
  STYLE_DATE,
  STYLE_TIMESTAMP,
  STYLE_TIME,
};

/* clang-format off */
static const char *const fixed_parts[][2] = {
  { "[Content_Types].xml",
    XML "<Types xmlns=\"" SCHEMAS "package/2006/content-types\">"
    "<Default Extension=\"rels\" ContentType=\"application/vnd.openxmlformats-package.relationships+xml\"/>"
    PART ("workbook", "sheet.main") PART ("worksheets/sheet1", "worksheet") PART ("styles", "styles")
    "</Types>" },
  { "_rels/.rels", LINK_LIST (LINK ("rId1", "officeDocument", "xl/workbook.xml")) },
  { "xl/_rels/workbook.xml.rels",
    LINK_LIST (LINK ("rId1", "worksheet", "worksheets/sheet1.xml") LINK ("rId2", "styles", "styles.xml")) },
  { "xl/styles.xml",
    XML "<styleSheet " MAIN "><numFmts><numFmt numFmtId=\"164\" formatCode=\"yyyy-mm-dd\"/>"
    "<numFmt numFmtId=\"165\" formatCode=\"yyyy-mm-dd hh:mm:ss\"/></numFmts>"
    "<fonts><font><sz val=\"11\"/><name val=\"Calibri\"/></font>"
    "<font><b/><sz val=\"11\"/><name val=\"Calibri\"/></font></fonts>"
    "<fills><fill><patternFill patternType=\"none\"/></fill><fill><patternFill patternType=\"gray125\"/></fill></fills>"
    "<borders><border/></borders><cellStyleXfs><xf/></cellStyleXfs><cellXfs>"
    STYLE ("0", "0") STYLE ("49", "1") STYLE ("49", "0") STYLE ("164", "0") STYLE ("165", "0") STYLE ("21", "0")
    "</cellXfs><cellStyles><cellStyle name=\"Normal\" xfId=\"0\" builtinId=\"0\"/></cellStyles></styleSheet>" },
};
/* clang-format on */

typedef struct
{
  MrWriter writer;
  MrOutput *output;
  const GPtrArray *columns;
  const char *name; /* the datastore's */
  char *tab;
  FILE *sheet; /* its XML so far */
  GString *xml;
  gint64 row;
} XlsxWriter;

static gboolean
fail_scratch (const XlsxWriter *self, const char *cause, GError **error)
{
  return mr_fail (error, MR_ERROR_IO,
                  _ ("Cannot put datastore “%s” together in “%s”: %s. Make room there."),
                  self->name, g_get_tmp_dir (), cause);
}

static GString *
start_cell (XlsxWriter *self, guint column, int style)
{
  mr_xlsx_append_place (g_string_append (self->xml, "<c r=\""), column, self->row);
  g_string_append (self->xml, "\" s=\"");
  return g_string_append_c (g_string_append_c (self->xml, (char) ('0' + style)), '"');
}

static gboolean
append_text (XlsxWriter *self, guint column, int style, const char *text, gsize length,
             GError **error)
{
  gsize n_units = 0;

  for (gsize i = 0; length > MAX_TEXT_UNITS && i < length; i++)
    n_units += ((text[i] & 0xc0) != 0x80) + ((guchar) text[i] >= 0xf0);
  if (n_units > MAX_TEXT_UNITS || !mr_cell_is_valid ((MrCell){ text, (guint32) length }))
    return mr_fail (error, MR_ERROR_MISFIT,
                    _ ("Cannot write row %lld of datastore “%s”: in column “%s”, a cell holds only "
                       "valid text of up to %d characters. Cut it in the mapping, or write CSV."),
                    (long long) self->row, self->name,
                    mr_column_get_name (self->columns->pdata[column]), MAX_TEXT_UNITS);
  g_string_append (start_cell (self, column, style),
                   " t=\"inlineStr\"><is><t xml:space=\"preserve\">");
  mr_xlsx_append_escaped (self->xml, text, length);
  g_string_append (self->xml, "</t></is></c>");
  return TRUE;
}

/* Returns: the style in which @value, spelled as @text, is the number *@out_serial; or else that of
 * text. A spreadsheet counts time in milliseconds. */
static int
find_serial (const MrValue *value, const char *text, double *out_serial)
{
  gint64 usec = 0;

  if (value->kind == MR_KIND_TIME)
    mr_time_parse (text, strlen (text), &usec);
  else if (mr_timestamp_parse (text, strlen (text), &usec))
    usec += MR_XLSX_EPOCH * MR_USEC_PER_DAY;
  *out_serial = (double) usec / (double) MR_USEC_PER_DAY;
  if (usec % 1000 != 0 || (value->kind == MR_KIND_TIME) != (*out_serial < MR_XLSX_FIRST_SOUND_DAY))
    return STYLE_TEXT;
  if (value->kind == MR_KIND_TIME)
    return usec < MR_USEC_PER_DAY ? STYLE_TIME : STYLE_TEXT;
  return value->kind == MR_KIND_DATE ? STYLE_DATE : STYLE_TIMESTAMP;
}

static gboolean
is_exact (const char *number)
{
  const char *end = number + strlen (number);
  int n_digits = 0;

  while (strchr (number, '.') != NULL && end[-1] == '0')
    end--;
  for (const char *at = number + strspn (number, "-0."); at < end; at++)
    n_digits += *at != '.';
  return n_digits <= EXACT_DIGITS;
}

static gboolean
append_value (XlsxWriter *self, guint column, const MrValue *value, GError **error)
{
  g_autofree char *text = NULL;
  char number[G_ASCII_DTOSTR_BUF_SIZE];
  const char *stored;
  int style = STYLE_TEXT;
  double serial;

  if (value->kind == MR_KIND_NULL)
    return TRUE;
  if (value->kind == MR_KIND_TEXT)
    return append_text (self, column, style, value->text, value->length, error);
  stored = text = mr_value_to_string (value);
  if (value->kind == MR_KIND_DATE || value->kind == MR_KIND_TIME
      || value->kind == MR_KIND_TIMESTAMP)
    {
      style = find_serial (value, text, &serial);
      stored = g_ascii_dtostr (number, sizeof number, serial);
    }
  else if (value->kind == MR_KIND_FLOAT
               ? isfinite (value->real)
               : value->kind == MR_KIND_BOOLEAN
                     || (mr_kind_is_number (value->kind) && is_exact (text)))
    style = STYLE_PLAIN;
  if (style == STYLE_TEXT)
    return append_text (self, column, style, text, strlen (text), error);
  start_cell (self, column, style);
  if (value->kind == MR_KIND_BOOLEAN)
    g_string_append_printf (self->xml, " t=\"b\"><v>%d</v></c>", value->integer != 0);
  else
    g_string_append (g_string_append (g_string_append (self->xml, "><v>"), stored), "</v></c>");
  return TRUE;
}

static gboolean
flush (XlsxWriter *self, GError **error)
{
  gboolean written = fwrite (self->xml->str, 1, self->xml->len, self->sheet) == self->xml->len;

  g_string_truncate (self->xml, 0);
  return written || fail_scratch (self, g_strerror (errno), error);
}

static gboolean
start_row (XlsxWriter *self, GError **error)
{
  if (++self->row > MR_XLSX_MAX_ROWS)
    return mr_fail (
        error, MR_ERROR_LIMIT,
        _ ("Cannot write datastore “%s”: a sheet holds at most %d rows. Filter them, or "
           "write CSV."),
        self->name, MR_XLSX_MAX_ROWS);
  g_string_append_printf (self->xml, "<row r=\"%" G_GINT64_FORMAT "\">", self->row);
  return TRUE;
}

static gboolean
xlsx_writer_write (MrWriter *writer, const MrBatch *batch, GError **error)
{
  XlsxWriter *self = (XlsxWriter *) writer;

  for (guint row = 0; row < batch->n_rows; row++)
    {
      if (!start_row (self, error))
        return FALSE;
      for (guint i = 0; i < self->columns->len; i++)
        if (!append_value (self, i, &mr_batch_get_row (batch, row)[i], error))
          return FALSE;
      g_string_append (self->xml, "</row>");
    }
  return flush (self, error);
}

static gboolean
add_part (zip_t *archive, const char *name, zip_source_t *source)
{
  zip_int64_t index = source != NULL ? zip_file_add (archive, name, source, 0) : -1;

  if (index < 0)
    zip_source_free (source);
  return index >= 0
         && zip_set_file_compression (archive, (zip_uint64_t) index, ZIP_CM_DEFLATE, 3) == 0
         && zip_file_set_dostime (archive, (zip_uint64_t) index, 0, STAMP, 0) == 0;
}

static gboolean
pack (XlsxWriter *self, const char *path, GError **error)
{
  g_autofree char *book = g_markup_printf_escaped (
      XML "<workbook " MAIN " xmlns:r=\"" LINKS "\"><sheets>"
          "<sheet name=\"%s\" sheetId=\"1\" r:id=\"rId1\"/></sheets></workbook>",
      self->tab);
  zip_t *archive = zip_open (path, ZIP_CREATE | ZIP_TRUNCATE, NULL);
  gboolean packed = archive != NULL;

  for (gsize i = 0; packed && i < G_N_ELEMENTS (fixed_parts); i++)
    packed =
        add_part (archive, fixed_parts[i][0],
                  zip_source_buffer (archive, fixed_parts[i][1], strlen (fixed_parts[i][1]), 0));
  if (packed
      && add_part (archive, "xl/workbook.xml", zip_source_buffer (archive, book, strlen (book), 0))
      && add_part (archive, "xl/worksheets/sheet1.xml",
                   zip_source_filep (archive, g_steal_pointer (&self->sheet), 0, -1))
      && zip_close (archive) == 0)
    return TRUE;
  fail_scratch (self, archive != NULL ? zip_strerror (archive) : g_strerror (errno), error);
  zip_discard (archive);
  return FALSE;
}

static gboolean
copy_out (XlsxWriter *self, const char *path, GError **error)
{
  g_autoptr (GFile) file = g_file_new_for_path (path);
  g_autoptr (GFileInputStream) stream = g_file_read (file, NULL, error);
  char block[65536];
  gssize length = stream != NULL ? 1 : -1;

  while (
      length > 0
      && (length = g_input_stream_read (G_INPUT_STREAM (stream), block, sizeof block, NULL, error))
             > 0)
    if (!mr_output_write (self->output, block, (gsize) length, error))
      return FALSE;
  return length == 0;
}

static gboolean
xlsx_writer_finish (MrWriter *writer, GError **error)
{
  XlsxWriter *self = (XlsxWriter *) writer;
  g_autofree char *folder = NULL;
  g_autofree char *path = NULL;
  gboolean done;

  g_string_append (self->xml, "</sheetData></worksheet>");
  if (!flush (self, error))
    return FALSE;
  if (fseek (self->sheet, 0, SEEK_SET) != 0
      || (folder = g_dir_make_tmp ("millrace-XXXXXX", NULL)) == NULL)
    return fail_scratch (self, g_strerror (errno), error);
  path = g_build_filename (folder, "book.xlsx", NULL);
  done = pack (self, path, error) && copy_out (self, path, error);
  g_unlink (path);
  g_rmdir (folder);
  return done;
}

static void
xlsx_writer_free (MrWriter *writer)
{
  XlsxWriter *self = (XlsxWriter *) writer;

  g_clear_pointer (&self->sheet, fclose);
  g_string_free (self->xml, TRUE);
  g_free (self->tab);
  g_free (self);
}

/* A workbook that is there keeps the name of its sheet. */
static char *
name_tab (const char *path, const MrFileOptions *options, GError **error)
{
  g_autoptr (MrXlsxBook) old = mr_xlsx_book_open (path, NULL);
  const char *name = mr_object_get (options->datastore, "path");
  const MrXlsxTab *tab = old != NULL && old->tabs->len > 0 ? old->tabs->pdata[0] : NULL;

  if (tab != NULL && (old->tabs->len > 1 || (name != NULL && !g_str_equal (name, tab->name))))
    return mr_fail_null (error, MR_ERROR_REFUSED,
                         _ ("Cannot write datastore “%s”: the file “%s” has other sheets, which "
                            "would be lost. Load a file of its own."),
                         options->datastore->object.name, path);
  if (name != NULL
      && (g_utf8_strlen (name, -1) > MAX_NAME_LENGTH || strpbrk (name, "[]:*?/\\") != NULL))
    return mr_fail_null (error, MR_ERROR_INVALID,
                         _ ("Cannot write datastore “%s”: the name of a sheet has at most %d "
                            "characters, and none of []:*?/\\. Change its “path” property."),
                         options->datastore->object.name, MAX_NAME_LENGTH);
  return g_strdup (tab != NULL ? tab->name : name != NULL ? name : "Sheet1");
}

static gboolean
write_header (XlsxWriter *self, const MrFileOptions *options, GError **error)
{
  g_string_append (self->xml, XML "<worksheet " MAIN "><cols>");
  for (guint i = 0; i < self->columns->len; i++)
    {
      const MrColumn *column = self->columns->pdata[i];
      gboolean is_wide =
          mr_kind_is_spelled (column->type.kind) && column->type.kind != MR_KIND_DATE;

      g_string_append_printf (
          self->xml, "<col min=\"%u\" max=\"%u\" width=\"%ld\" customWidth=\"1\"/>", i + 1, i + 1,
          CLAMP (g_utf8_strlen (column->name, -1) + 3, is_wide ? 20 : 12, 60));
    }
  g_string_append (self->xml, "</cols><sheetData>");
  self->row = CLAMP (options->skip, 0, MR_XLSX_MAX_ROWS);
  if (!options->header)
    return TRUE;
  if (!start_row (self, error))
    return FALSE;
  for (guint i = 0; i < self->columns->len; i++)
    {
      const char *name = mr_column_get_name (self->columns->pdata[i]);

      if (!append_text (self, i, STYLE_HEADER, name, strlen (name), error))
        return FALSE;
    }
  g_string_append (self->xml, "</row>");
  return TRUE;
}

MrWriter *
mr_xlsx_writer_new (MrOutput *output, const char *path, const GPtrArray *columns,
                    const MrFileOptions *options, GError **error)
{
  XlsxWriter *self = g_new (XlsxWriter, 1);
  g_autoptr (MrWriter) writer = &self->writer;

  *self = (XlsxWriter){ { xlsx_writer_write, xlsx_writer_finish, xlsx_writer_free },
                        output,
                        columns,
                        options->datastore->object.name,
                        name_tab (path, options, error),
                        .xml = g_string_new (NULL) };
  if (self->tab == NULL)
    return NULL;
  if ((self->sheet = mr_scratch_file_open ()) == NULL)
    fail_scratch (self, g_strerror (errno), error);
  return self->sheet != NULL && write_header (self, options, error) ? g_steal_pointer (&writer)
                                                                    : NULL;
}
