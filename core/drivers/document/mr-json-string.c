/* Apart from the parser, so that what only writes JSON links no library for it. */
#include "drivers/document/mr-json-parser.h"

void
mr_json_append_string (GString *out, const char *text, gsize length)
{
  const char *plain = text;

  g_string_append_c (out, '"');
  for (const char *p = text; p < text + length; p++)
    {
      guchar byte = (guchar) *p;

      if (byte >= ' ' && byte != '"' && byte != '\\')
        continue;
      g_string_append_len (out, plain, p - plain);
      plain = p + 1;
      if (byte >= ' ')
        g_string_append_c (g_string_append_c (out, '\\'), *p);
      else if (byte == '\n' || byte == '\t' || byte == '\r')
        g_string_append (out, byte == '\n' ? "\\n" : byte == '\t' ? "\\t" : "\\r");
      else
        g_string_append_printf (out, "\\u%04x", byte);
    }
  g_string_append_len (out, plain, text + length - plain);
  g_string_append_c (out, '"');
}
