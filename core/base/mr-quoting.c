#include "base/mr-quoting.h"

#include <string.h>

#define REPLACEMENT_CHARACTER 0xfffd
/* Up to this many bytes, a loop is quicker than two calls. */
#define SHORT_TEXT 8

void
mr_append_quoted (GString *out, const char *text, gsize length, char quote)
{
  g_string_append_c (out, quote);
  if (length > SHORT_TEXT && memchr (text, quote, length) == NULL)
    g_string_append_len (out, text, (gssize) length);
  else
    for (gsize i = 0; i < length; i++)
      {
        if (text[i] == quote)
          g_string_append_c (out, quote);
        g_string_append_c (out, text[i]);
      }
  g_string_append_c (out, quote);
}

void
mr_append_hex (GString *out, const char *bytes, gsize length)
{
  static const char digits[] = "0123456789abcdef";

  for (gsize i = 0; i < length; i++)
    {
      g_string_append_c (out, digits[(guchar) bytes[i] >> 4]);
      g_string_append_c (out, digits[(guchar) bytes[i] & 15]);
    }
}

static void
append_escape (GString *out, guchar character)
{
  static const char letters[] = {
    ['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n', ['\f'] = 'f', ['\r'] = 'r', ['"'] = '"', ['\\'] = '\\'
  };

  g_string_append_c (out, '\\');
  if (character < sizeof letters && letters[character] != '\0')
    g_string_append_c (out, letters[character]);
  else
    mr_append_hex (g_string_append (out, "u00"), (const char *) &character, 1);
}

/* In UTF-8, the controls U+0080 to U+009F are the byte 0xc2 and then their own number. */
G_ALWAYS_INLINE static inline void
append_escaped (GString *out, const char *text, gsize length, gboolean all_controls)
{
  const char *plain = text;

  for (const char *p = text; p < text + length; p++)
    {
      guchar byte = (guchar) *p;
      gboolean is_pair = all_controls && byte == 0xc2 && (guchar) p[1] < 0xa0;

      if (byte >= ' ' && byte != '"' && byte != '\\' && !is_pair && !(all_controls && byte == 0x7f))
        continue;
      g_string_append_len (out, plain, p - plain);
      p += is_pair;
      append_escape (out, (guchar) *p);
      plain = p + 1;
    }
  g_string_append_len (out, plain, text + length - plain);
}

/* A NUL is valid, though GLib does not think so. */
G_ALWAYS_INLINE static inline void
append_mended (GString *out, const char *text, gsize length, gboolean all_controls)
{
  const char *end = text + length;
  const char *stop;

  g_string_append_c (out, '"');
  for (; !g_utf8_validate_len (text, (gsize) (end - text), &stop); text = stop + 1)
    {
      append_escaped (out, text, (gsize) (stop - text), all_controls);
      if (*stop == '\0')
        append_escape (out, 0);
      else
        g_string_append_unichar (out, REPLACEMENT_CHARACTER);
    }
  append_escaped (out, text, (gsize) (end - text), all_controls);
  g_string_append_c (out, '"');
}

void
mr_json_append_string (GString *out, const char *text, gsize length)
{
  g_string_append_c (out, '"');
  append_escaped (out, text, length, FALSE);
  g_string_append_c (out, '"');
}

void
mr_json_append_mended (GString *out, const char *text, gsize length)
{
  append_mended (out, text, length, FALSE);
}

void
mr_json_append_text (GString *out, const char *text)
{
  mr_json_append_mended (out, text, strlen (text));
}

void
mr_json_append_visible (GString *out, const char *text, gsize length)
{
  append_mended (out, text, length, TRUE);
}
