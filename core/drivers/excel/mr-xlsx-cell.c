#include "drivers/excel/mr-xlsx-cell.h"

#include <math.h>

#include "base/mr-calendar.h"
#include "base/mr-value.h"

#define MS_PER_DAY 86400000
#define DAYS_TO_1904 1462
#define ESCAPE_LENGTH 7

/* Returns: the end of the literal or bracketed piece that starts at @at, or else @at. */
static const char *
skip_literal (const char *at)
{
  const char *end = *at == '"' ? strchr (at + 1, '"') : *at == '[' ? strchr (at, ']') : NULL;

  if (end != NULL)
    return end;
  return strchr ("\\_*", *at) != NULL && at[1] != '\0' ? at + 1 : at;
}

MrXlsxShows
mr_xlsx_classify_format (const char *code)
{
  guint shows = 0;
  gboolean has_m = FALSE;

  for (const char *at = code; *at != '\0' && *at != ';'; at = skip_literal (at) + 1)
    {
      char letter = g_ascii_tolower (*at);
      gsize run = letter == '[' ? strspn (at + 1, "hHmMsS") : 0;

      if (run > 0 && at[run + 1] == ']')
        return MR_XLSX_ELAPSED;
      if (g_ascii_strncasecmp (at, "General", strlen ("General")) == 0)
        return MR_XLSX_NUMBER;
      shows |= letter == 'y' || letter == 'd' ? MR_XLSX_DATE : 0;
      shows |= letter == 'h' || letter == 's' ? MR_XLSX_TIME : 0;
      has_m |= letter == 'm';
    }
  return shows == 0 && has_m ? MR_XLSX_DATE : shows;
}

/* Those from 27 on, but for 45 to 47, are East Asian and Thai. */
MrXlsxShows
mr_xlsx_classify_built_in (guint id)
{
  if (id == 22 || id == 77)
    return MR_XLSX_DATE | MR_XLSX_TIME;
  if (id == 46 || id == 79)
    return MR_XLSX_ELAPSED;
  if ((id >= 18 && id <= 21) || id == 32 || id == 33 || id == 45 || id == 47 || id == 75 || id == 76
      || id == 78 || id == 80)
    return MR_XLSX_TIME;
  if ((id >= 14 && id <= 17) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58)
      || (id >= 71 && id <= 74) || id == 81)
    return MR_XLSX_DATE;
  return MR_XLSX_NUMBER;
}

static void
append_time (GString *out, gint64 milliseconds)
{
  MrScratch scratch;

  mr_time_format (milliseconds % MS_PER_DAY * 1000, scratch.text);
  g_string_append_printf (out, "%02" G_GINT64_FORMAT "%s", milliseconds / 3600000,
                          scratch.text + 2);
}

/* The system of 1900 counts a 29 February that never was. It is spelled, so that it fails as a
 * date.
 */
static gboolean
append_moment (GString *out, double serial, MrXlsxShows shows, gboolean from_1904)
{
  gint64 milliseconds = serial >= 0 && serial < 1e7 ? llround (serial * MS_PER_DAY) : -1;
  gint64 day = milliseconds / MS_PER_DAY + (from_1904 ? DAYS_TO_1904 : 0);
  gint64 since_1970 = day - MR_XLSX_EPOCH + (day < MR_XLSX_FIRST_SOUND_DAY);
  MrScratch scratch;

  if (milliseconds < 0 || !mr_date_in_range (since_1970))
    return FALSE;
  if (shows == MR_XLSX_ELAPSED || day == 0 || (shows == MR_XLSX_TIME && milliseconds < MS_PER_DAY))
    {
      append_time (out, milliseconds);
      return TRUE;
    }
  mr_date_format ((gint32) since_1970, scratch.text);
  g_string_append (out, day == MR_XLSX_FIRST_SOUND_DAY - 1 ? "1900-02-29" : scratch.text);
  if ((shows & MR_XLSX_TIME) != 0 || milliseconds % MS_PER_DAY != 0)
    append_time (g_string_append_c (out, ' '), milliseconds % MS_PER_DAY);
  return TRUE;
}

gboolean
mr_xlsx_append_number (GString *out, const char *stored, MrXlsxShows shows, gboolean from_1904)
{
  const char *digits = stored + (*stored == '-');
  gsize n_whole = strspn (digits, G_CSET_DIGITS);
  gsize length =
      n_whole + (digits[n_whole] == '.' ? 1 + strspn (digits + n_whole + 1, G_CSET_DIGITS) : 0);
  char text[G_ASCII_DTOSTR_BUF_SIZE];
  char *end;
  double number;

  /* Some programs write long integers in full, and those are codes to keep. */
  if (shows == MR_XLSX_NUMBER && n_whole > 0 && digits[length] == '\0'
      && (length == n_whole || (length <= 16 && digits[length - 1] > '0')))
    return g_string_append (out, stored) != NULL;
  number = g_ascii_strtod (stored, &end);
  if (end == stored || end[strspn (end, " \t\r\n")] != '\0')
    return FALSE;
  if (shows != MR_XLSX_NUMBER && append_moment (out, number, shows, from_1904))
    return TRUE;
  g_string_append (out, g_ascii_formatd (text, sizeof text, "%.15g", number));
  return TRUE;
}

/* Such a cell is a serial number all the same, so it has no zone, and may have a time of any
 * precision, or one where its format shows none. */
gboolean
mr_xlsx_append_iso (GString *out, const char *stored, MrXlsxShows shows)
{
  const char *mark = strchr (stored, 'T');
  const char *time = mark != NULL ? mark + 1 : stored;
  gint32 day = -MR_XLSX_EPOCH;
  gint64 usec;
  double seconds;
  char *end;

  if ((mark != NULL
       && (!mr_date_parse (stored, (gsize) (mark - stored), &day)
           || day + MR_XLSX_EPOCH < MR_XLSX_FIRST_SOUND_DAY))
      || strnlen (time, 8) < 8 || !mr_time_parse (time, 8, &usec))
    return FALSE;
  seconds = g_ascii_strtod (time + 8, &end) + (double) usec / G_USEC_PER_SEC;
  return (*end == '\0' || g_str_equal (end, "Z"))
         && append_moment (out, day + MR_XLSX_EPOCH + seconds * 1000 / MS_PER_DAY,
                           shows != MR_XLSX_NUMBER ? shows : MR_XLSX_DATE | MR_XLSX_TIME, FALSE);
}

/* Returns: the code of the escape at @at, or -1. */
static int
read_escape (const char *at, const char *end)
{
  int code = 0;

  if (end - at < ESCAPE_LENGTH || at[0] != '_' || at[1] != 'x' || at[ESCAPE_LENGTH - 1] != '_')
    return -1;
  for (int i = 2; i < ESCAPE_LENGTH - 1; i++)
    {
      if (!g_ascii_isxdigit (at[i]))
        return -1;
      code = code * 16 + g_ascii_xdigit_value (at[i]);
    }
  return code;
}

void
mr_xlsx_append_unescaped (GString *out, const GString *text)
{
  const char *end = text->str + text->len;
  const char *at = text->str;

  for (const char *next = at; (next = strstr (next, "_x")) != NULL;)
    {
      int code = read_escape (next, end);
      int low = code >= 0xd800 && code < 0xdc00 ? read_escape (next + ESCAPE_LENGTH, end) : -1;
      gboolean paired = low >= 0xdc00 && low < 0xe000;

      if (paired)
        code = 0x10000 + ((code - 0xd800) << 10) + (low - 0xdc00);
      if (code < 0 || !g_unichar_validate ((gunichar) code))
        {
          next++;
          continue;
        }
      g_string_append_unichar (g_string_append_len (out, at, next - at), (gunichar) code);
      at = next += paired ? 2 * ESCAPE_LENGTH : ESCAPE_LENGTH;
    }
  g_string_append_len (out, at, end - at);
}

void
mr_xlsx_append_escaped (GString *out, const char *text, gsize length)
{
  const char *end = text + length;

  for (const char *at = text; at < end; at = g_utf8_next_char (at))
    {
      gunichar c = (guchar) *at < 0x80 ? (gunichar) *at : g_utf8_get_char (at);

      if (c == '<' || c == '>' || c == '&' || c == '"')
        g_string_append_printf (out, "&#%u;", c);
      /* What follows _x may itself be escaped, and so come to look like the rest of an escape. */
      else if ((c < ' ' && c != '\n' && c != '\t') || c == 0xfffe || c == 0xffff
               || (c == '_' && at + 1 < end && at[1] == 'x'))
        g_string_append_printf (out, "_x%04X_", c);
      else
        g_string_append_unichar (out, c);
    }
}

gboolean
mr_xlsx_parse_place (const char *text, guint *out_column, gint64 *out_row)
{
  guint column = 0;

  for (; g_ascii_isalpha (*text) && column <= MR_XLSX_MAX_COLUMNS; text++)
    column = column * 26 + (guint) (g_ascii_toupper (*text) - 'A') + 1;
  *out_column = column - 1;
  if (out_row != NULL)
    *out_row = g_ascii_strtoll (text, NULL, 10);
  return column > 0 && column <= MR_XLSX_MAX_COLUMNS;
}

void
mr_xlsx_append_place (GString *out, guint column, gint64 row)
{
  gssize start = (gssize) out->len;

  for (guint rest = column + 1; rest > 0; rest = (rest - 1) / 26)
    g_string_insert_c (out, start, (char) ('A' + (rest - 1) % 26));
  g_string_append_printf (out, "%" G_GINT64_FORMAT, row);
}
