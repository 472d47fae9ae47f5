#include "run/service/mr-service-format.h"

#include "base/mr-html.h"
#include "base/mr-quoting.h"
#include "drivers/file/mr-csv-sheet.h"
#include "run/http/mr-json-scan.h"

struct _MrReplyWriter
{
  MrReplyFormat format;
  gboolean spreadsheet;
  GString *out;
  GString *text;     /* room to spell a value in */
  GPtrArray *labels; /* what comes before the value of each column */
  guint n_rows;
};

const char *
mr_reply_format_get_name (MrReplyFormat format)
{
  return (const char *const[]){ "json", "xml", "csv" }[format];
}

const char *
mr_reply_format_get_type (MrReplyFormat format)
{
  return (const char *const[]){ "application/json", "application/xml", "text/csv" }[format];
}

/* Empty text is quoted, which sets it apart from NULL. */
static void
append_csv (const MrReplyWriter *self, const char *text, gsize length, gboolean is_text)
{
  gboolean defused =
      self->spreadsheet && is_text && mr_csv_needs_apostrophe ((MrCell){ text, (guint32) length });
  gsize start = self->out->len;

  if (!defused && length > 0 && strcspn (text, is_text ? ",;\"\t\r\n" : ",\"\r\n") == length)
    g_string_append_len (self->out, text, (gssize) length);
  else
    mr_append_quoted (self->out, text, length, '"');
  if (defused)
    g_string_insert_c (self->out, (gssize) start + 1, '\'');
}

static gboolean
fits_xml (const GString *text)
{
  if (!g_utf8_validate_len (text->str, text->len, NULL))
    return FALSE;
  for (const char *p = text->str; *p != '\0'; p = g_utf8_next_char (p))
    if (((guchar) *p < ' ' && strchr ("\t\n\r", *p) == NULL)
        || (*p == '\xef' && g_utf8_get_char (p) >= 0xfffe))
      return FALSE;
  return TRUE;
}

/* Goes on from within the start tag. A parser would turn a bare carriage return into a line feed.
 */
static void
append_xml (GString *out, const GString *text)
{
  if (!fits_xml (text))
    {
      g_autofree char *encoded = g_base64_encode ((const guchar *) text->str, text->len);

      g_string_append_printf (out, " encoding=\"base64\">%s</value>", encoded);
      return;
    }
  g_string_append_c (out, '>');
  for (const char *p = text->str;; p++)
    {
      gsize plain = strcspn (p, "<>&\r");

      g_string_append_len (out, p, (gssize) plain);
      p += plain;
      if (*p == '\0')
        break;
      g_string_append (out, *p == '<'   ? "&lt;"
                            : *p == '>' ? "&gt;"
                            : *p == '&' ? "&amp;"
                                        : "&#13;");
    }
  g_string_append (out, "</value>");
}

static char *
make_label (MrReplyFormat format, const char *name, gboolean is_first)
{
  GString *label = g_string_new (is_first || format == MR_REPLY_XML ? "" : ",");

  if (format == MR_REPLY_XML)
    mr_html_append (label, "<value column=\"%s\"", name);
  else if (format == MR_REPLY_JSON)
    {
      mr_json_append_text (label, name);
      g_string_append_c (label, ':');
    }
  return g_string_free (label, FALSE);
}

MrReplyWriter *
mr_reply_writer_new (MrReplyFormat format, const MrServiceQuery *query, const char *as_of,
                     GString *out)
{
  g_autofree const char **names = g_new0 (const char *, query->n_shown + 1);

  for (guint i = 0; i < query->n_shown; i++)
    names[i] = mr_column_get_name (query->columns->pdata[i]);
  return mr_reply_writer_new_for_names (format, names, query->spreadsheet, as_of, out);
}

MrReplyWriter *
mr_reply_writer_new_for_names (MrReplyFormat format, const char *const *names, gboolean spreadsheet,
                               const char *as_of, GString *out)
{
  MrReplyWriter *self = g_new (MrReplyWriter, 1);

  *self = (MrReplyWriter){ format, spreadsheet, out, g_string_new (NULL),
                           g_ptr_array_new_with_free_func (g_free) };
  if (format == MR_REPLY_CSV && self->spreadsheet)
    g_string_append (out, "\xef\xbb\xbf");
  for (guint i = 0; names[i] != NULL; i++)
    {
      const char *name = names[i];

      g_ptr_array_add (self->labels, make_label (format, name, i == 0));
      if (format != MR_REPLY_CSV)
        continue;
      g_string_append (out, self->labels->pdata[i]);
      append_csv (self, name, strlen (name), TRUE);
    }
  if (format == MR_REPLY_CSV)
    g_string_append (out, "\r\n");
  else if (format == MR_REPLY_JSON && as_of == NULL)
    g_string_append (out, "{\"rows\":[");
  else if (format == MR_REPLY_JSON)
    g_string_append_printf (out, "{\"as_of\":\"%s\",\"rows\":[", as_of);
  else
    {
      g_string_append (out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
      mr_html_append (out, as_of != NULL ? "<rows as-of=\"%s\">\n" : "<rows%s>\n", as_of);
    }
  return self;
}

void
mr_reply_writer_free (MrReplyWriter *self)
{
  g_ptr_array_unref (self->labels);
  g_string_free (self->text, TRUE);
  g_free (self);
}

static void
append_value (MrReplyWriter *self, const MrValue *value)
{
  if (self->format == MR_REPLY_JSON)
    mr_json_append_value (self->out, value);
  else if (value->kind == MR_KIND_NULL)
    g_string_append (self->out, self->format == MR_REPLY_XML ? " null=\"true\"/>" : "");
  else
    {
      mr_value_append (value, g_string_truncate (self->text, 0));
      if (self->format == MR_REPLY_XML)
        append_xml (self->out, self->text);
      else
        append_csv (self, self->text->str, self->text->len,
                    value->kind == MR_KIND_TEXT || value->kind == MR_KIND_JSON);
    }
}

void
mr_reply_writer_add_row (MrReplyWriter *self, const MrValue *row)
{
  static const char *const starts[] = { "\n{", "<row>", "" };
  static const char *const ends[] = { "}", "</row>\n", "\r\n" };

  if (self->n_rows++ > 0 && self->format == MR_REPLY_JSON)
    g_string_append_c (self->out, ',');
  g_string_append (self->out, starts[self->format]);
  for (guint i = 0; i < self->labels->len; i++)
    {
      g_string_append (self->out, self->labels->pdata[i]);
      append_value (self, &row[i]);
    }
  g_string_append (self->out, ends[self->format]);
}

void
mr_reply_writer_end (MrReplyWriter *self, const char *next)
{
  MrValue link = mr_value_text (next);

  if (self->format == MR_REPLY_JSON)
    {
      g_string_append_printf (self->out, "\n],\"count\":%u,\"more\":%s,\"next\":", self->n_rows,
                              next != NULL ? "true" : "false");
      mr_json_append_value (self->out, &link);
      g_string_append (self->out, "}\n");
    }
  else if (self->format == MR_REPLY_XML && next != NULL)
    mr_html_append (self->out, "<end count=\"%d\" more=\"true\" next=\"%s\"/>\n</rows>\n",
                    (int) self->n_rows, next);
  else if (self->format == MR_REPLY_XML)
    mr_html_append (self->out, "<end count=\"%d\" more=\"false\"/>\n</rows>\n", (int) self->n_rows);
}

void
mr_reply_writer_break_off (MrReplyWriter *self, const char *why)
{
  g_autofree char *plain = g_strdelimit (g_strdup (why), "\"<&\r\n", ' ');

  g_string_append_printf (self->out, "%sINCOMPLETE: %s\n",
                          self->format == MR_REPLY_CSV ? "\"" : "\n", plain);
}
