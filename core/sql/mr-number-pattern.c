#include "sql/mr-number-pattern.h"

#include <string.h>

static void
add_code (MrNumberPattern *format, char code, gboolean *in_fraction)
{
  int place = format->n_whole + format->n_fraction;

  if (code == '0')
    {
      format->first_zero = format->first_zero < 0 ? place : format->first_zero;
      format->last_zero = place;
    }
  if (code == '0' || code == '9')
    (*(*in_fraction ? &format->n_fraction : &format->n_whole))++;
  *in_fraction |= code == '.';
  if (strchr ("SMGR", code) != NULL)
    {
      format->sign = code;
      format->sign_after = place > 0;
    }
  if (code == 'F')
    format->compact = TRUE;
  else
    g_string_append_c (format->items, code);
}

MrNumberPattern
mr_number_pattern_read (const char *text)
{
  static const char *const codes[][2] = {
    { "9", "9" },  { "0", "0" },  { ".", "." },  { "D", "." },  { ",", "," },   { "G", "," },
    { "FM", "F" }, { "MI", "M" }, { "PL", "P" }, { "SG", "G" }, { "PR", "R" },  { "S", "S" },
    { "L", "L" },  { "TH", "T" }, { "V", "" },   { "RN", "" },  { "EEEE", "" },
  };
  MrNumberPattern format = { g_string_new (NULL), .first_zero = -1, .last_zero = -1 };
  gboolean quoted = FALSE, in_fraction = FALSE;

  for (const char *p = text; *p != '\0'; p++)
    {
      gsize i = quoted ? G_N_ELEMENTS (codes) : 0;

      while (i < G_N_ELEMENTS (codes)
             && g_ascii_strncasecmp (p, codes[i][0], strlen (codes[i][0])) != 0)
        i++;
      if (*p == '"')
        quoted = !quoted;
      else if (i == G_N_ELEMENTS (codes))
        g_string_append_len (format.items, (char[]){ MR_NUMBER_LITERAL, *p }, 2);
      else if (codes[i][1][0] == '\0')
        format.refused = format.refused != NULL ? format.refused : codes[i][0];
      else
        {
          add_code (&format, (char) (*p == 't' ? 't' : codes[i][1][0]), &in_fraction);
          p += strlen (codes[i][0]) - 1;
        }
    }
  return format;
}

void
mr_number_pattern_clear (MrNumberPattern *format)
{
  g_string_free (format->items, TRUE);
}
