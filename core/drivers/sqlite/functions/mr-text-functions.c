/* Text, counted in characters. */
#include "drivers/sqlite/functions/mr-call.h"
#include "sql/mr-parse.h"

/* Stops at the end of @text. */
static const char *
skip (const char *text, MrInt128 count)
{
  for (; count > 0 && *text != '\0'; count--)
    text = g_utf8_next_char (text);
  return text;
}

static void
run_length (MrCall *call)
{
  mr_call_return_integer (call, g_utf8_strlen (mr_call_text (call, 0), -1));
}

/* GLib leaves out what has a case but is no letter: Roman numerals, circled letters and one mark.
 */
gunichar
mr_change_case (gunichar c, gboolean upper)
{
  static const struct
  {
    gunichar upper, count;
  } runs[] = { { 0x2160, 16 }, { 0x24b6, 26 } };

  for (gsize i = 0; i < G_N_ELEMENTS (runs); i++)
    if (c >= runs[i].upper && c < runs[i].upper + 2 * runs[i].count)
      return runs[i].upper + (c - runs[i].upper) % runs[i].count + (upper ? 0 : runs[i].count);
  if (c == 0x345 && upper)
    return 0x399;
  return upper ? g_unichar_toupper (c) : g_unichar_tolower (c);
}

/* One character for one, as in PostgreSQL: ß stays ß. */
static void
run_case (MrCall *call)
{
  GString *out = g_string_sized_new (32);
  gboolean in_word = FALSE;

  for (const char *p = mr_call_text (call, 0); *p != '\0'; p = g_utf8_next_char (p))
    {
      gboolean upper = call->variant == 'u' || (call->variant == 'i' && !in_word);
      gunichar c = (guchar) *p;

      if (c < 0x80)
        g_string_append_c (out, upper ? g_ascii_toupper (*p) : g_ascii_tolower (*p));
      else
        {
          c = g_utf8_get_char (p);
          g_string_append_unichar (out, mr_change_case (c, upper));
        }
      in_word = call->variant == 'i' && g_unichar_isalnum (c);
    }
  mr_call_return_string (call, out);
}

static void
run_substring (MrCall *call)
{
  MrInt128 from = (MrInt128) mr_call_integer (call, 1) - 1;
  MrInt128 to = call->n_args > 2 ? from + mr_call_integer (call, 2) : G_MAXINT64;

  if (call->n_args > 2 && to < from)
    mr_call_fail (call, _ ("The length of a substring must not be negative."));
  else if (call->variant == MR_KIND_BYTES)
    {
      MrValue bytes = mr_call_bytes (call, 0);

      from = CLAMP (from, 0, bytes.length);
      mr_call_return_bytes (call, bytes.text + from,
                            (gsize) (CLAMP (to, from, bytes.length) - from));
    }
  else
    {
      const char *start = skip (mr_call_text (call, 0), from);

      mr_call_return_text (call, start, skip (start, to - MAX (from, 0)) - start);
    }
}

static void
run_side (MrCall *call)
{
  const char *text = mr_call_text (call, 0);
  MrInt128 count = mr_call_integer (call, 1);

  if (call->variant == 'l')
    mr_call_return_text (call, text,
                         skip (text, count >= 0 ? count : g_utf8_strlen (text, -1) + count) - text);
  else
    mr_call_return_text (call, skip (text, count >= 0 ? g_utf8_strlen (text, -1) - count : -count),
                         -1);
}

static void
run_overlay (MrCall *call)
{
  const char *text = mr_call_text (call, 0), *part = mr_call_text (call, 1);
  MrInt128 from = (MrInt128) mr_call_integer (call, 2) - 1;
  GString *out = g_string_append (g_string_new_len (text, skip (text, from) - text), part);

  if (from < 0)
    mr_call_fail (call, _ ("The start of an overlay must be 1 or more."));
  mr_call_return_string (
      call, g_string_append (
                out, skip (text, from + mr_call_integer_or (call, 3, g_utf8_strlen (part, -1)))));
}

static void
run_pad (MrCall *call)
{
  const char *text = mr_call_text (call, 0), *fill = mr_call_text_or (call, 2, " "), *next = fill;
  gint64 length = MAX (mr_call_integer (call, 1), 0);
  GString *out;

  if (!mr_call_check_size (call, (MrInt128) length * (g_str_is_ascii (fill) ? 1 : 4)))
    return;
  out = g_string_new_len (text, call->variant == 'r' ? skip (text, length) - text : 0);
  for (gint64 missing = length - g_utf8_strlen (text, -1); missing > 0 && *fill != '\0'; missing--)
    {
      g_string_append_unichar (out, g_utf8_get_char (next));
      next = *g_utf8_next_char (next) != '\0' ? g_utf8_next_char (next) : fill;
    }
  if (call->variant == 'l')
    g_string_append_len (out, text, skip (text, length) - text);
  mr_call_return_string (call, out);
}

static void
run_repeat (MrCall *call)
{
  const char *text = mr_call_text (call, 0);
  gint64 count = *text != '\0' ? mr_call_integer (call, 1) : 0;
  GString *out;

  if (!mr_call_check_size (call, (MrInt128) count * (gint64) strlen (text)))
    return;
  for (out = g_string_new (NULL); count > 0; count--)
    g_string_append (out, text);
  mr_call_return_string (call, out);
}

static void
run_replace (MrCall *call)
{
  const char *text = mr_call_text (call, 0), *old = mr_call_text (call, 1),
             *new = mr_call_text (call, 2);
  GString *out = g_string_new (NULL);
  const char *found;

  for (;
       *old != '\0' && (found = strstr (text, old)) != NULL && mr_call_check_size (call, out->len);
       text = found + strlen (old))
    g_string_append (g_string_append_len (out, text, found - text), new);
  mr_call_return_string (call, g_string_append (out, text));
}

static void
run_translate (MrCall *call)
{
  const char *old = mr_call_text (call, 1), *new = mr_call_text (call, 2);
  GString *out = g_string_new (NULL);

  for (const char *p = mr_call_text (call, 0); *p != '\0'; p = g_utf8_next_char (p))
    {
      const char *found = g_utf8_strchr (old, -1, g_utf8_get_char (p));
      const char *kept = found != NULL ? skip (new, g_utf8_pointer_to_offset (old, found)) : p;

      if (*kept != '\0')
        g_string_append_unichar (out, g_utf8_get_char (kept));
    }
  mr_call_return_string (call, out);
}

static const char *
find_separator (const char *text, const char *separator)
{
  return *separator != '\0' ? strstr (text, separator) : NULL;
}

static void
run_split_part (MrCall *call)
{
  const char *text = mr_call_text (call, 0), *separator = mr_call_text (call, 1), *end;
  gint64 n = mr_call_integer (call, 2);

  if (n == 0)
    mr_call_fail (call, _ ("The fields of split_part count from 1, or from -1 at the end."));
  if (n < 0)
    {
      n += 2;
      for (const char *p = text; (end = find_separator (p, separator)) != NULL;
           p = end + strlen (separator))
        n++;
    }
  for (; (end = find_separator (text, separator)) != NULL && n > 1; n--)
    text = end + strlen (separator);
  mr_call_return_text (call, n == 1 ? text : "", n == 1 && end != NULL ? end - text : -1);
}

static void
run_starts_with (MrCall *call)
{
  mr_call_return_integer (call, g_str_has_prefix (mr_call_text (call, 0), mr_call_text (call, 1)));
}

static void
run_reverse (MrCall *call)
{
  sqlite3_result_text (call->context, g_utf8_strreverse (mr_call_text (call, 0), -1), -1, g_free);
}

static void
run_ascii (MrCall *call)
{
  mr_call_return_integer (call, g_utf8_get_char (mr_call_text (call, 0)));
}

static void
run_chr (MrCall *call)
{
  gint64 code = mr_call_integer (call, 0);
  char bytes[6];

  if (code > 0 && code <= G_MAXINT32 && g_unichar_validate ((gunichar) code))
    mr_call_return_text (call, bytes, g_unichar_to_utf8 ((gunichar) code, bytes));
  else
    mr_call_fail (call, _ ("There is no character with the code %lld."), (long long) code);
}

static void
run_to_hex (MrCall *call)
{
  char text[20];

  mr_call_return_text (
      call, text,
      g_snprintf (text, sizeof text, "%llx", (unsigned long long) mr_call_integer (call, 0)));
}

static void
run_concat (MrCall *call)
{
  GString *out;
  const char *separator = "";

  if (mr_call_is_null (call, 0) || !mr_call_check_arguments (call))
    return;
  out = g_string_new (NULL);
  for (int i = 1; i < call->n_args; i++)
    if (!mr_call_is_null (call, i) && mr_call_check_size (call, out->len + strlen (separator)))
      {
        g_string_append (g_string_append (out, separator), mr_call_text (call, i));
        separator = mr_call_text (call, 0);
      }
  mr_call_return_string (call, out);
}

/* @style is a letter of format(). */
static GString *
quote (MrCall *call, int index, char style)
{
  const char *text = mr_call_text (call, index);
  g_autofree char *name = style == 'I' ? mr_format_name (text) : NULL;
  GString *out;

  if (style == 's')
    return g_string_new (text);
  if (mr_call_is_null (call, index))
    {
      if (style == 'I')
        mr_call_fail (call, _ ("NULL cannot be formatted as a name."));
      return g_string_new ("NULL");
    }
  /* PostgreSQL would fold the capitals of a bare name. */
  if (style == 'I'
      && (name[0] == '"' || strspn (name, G_CSET_a_2_z G_CSET_DIGITS "_") == strlen (name)))
    return g_string_new (name);
  if (style == 'I')
    return g_string_append_c (g_string_append (g_string_new ("\""), name), '"');
  out = g_string_new (strchr (text, '\\') != NULL ? "E'" : "'");
  for (; *text != '\0'; text++)
    {
      if (*text == '\'' || *text == '\\')
        g_string_append_c (out, *text);
      g_string_append_c (out, *text);
    }
  return g_string_append_c (out, '\'');
}

static void
run_quote (MrCall *call)
{
  mr_call_return_string (call, quote (call, 0, (char) call->variant));
}

/* Reads [position$][-][width]letter, and returns what follows. */
static const char *
append_field (MrCall *call, const char *spec, gint64 *index, GString *out)
{
  g_autoptr (GString) field = NULL;
  char *end;
  gint64 number = g_ascii_strtoll (spec, &end, 10);
  MrInt128 missing;

  *index = *end == '$' ? number : *index + 1;
  if (*end == '$')
    number = g_ascii_strtoll (end + 1, &end, 10);
  if (*end == '\0' || strchr ("sIL", *end) == NULL)
    mr_call_fail (call, _ ("The template of format takes %%s, %%I, %%L and %%%%."));
  else if (*index < 1 || *index >= call->n_args)
    mr_call_fail (call, _ ("The template of format needs more arguments."));
  if (call->error != NULL || !mr_call_check_size (call, out->len + ABS ((MrInt128) number)))
    return "";

  field = quote (call, (int) *index, *end);
  g_string_append (out, number < 0 ? field->str : "");
  for (missing = ABS (number) - g_utf8_strlen (field->str, -1); missing > 0; missing--)
    g_string_append_c (out, ' ');
  g_string_append (out, number < 0 ? "" : field->str);
  return end + 1;
}

static void
run_format (MrCall *call)
{
  gint64 index = 0;
  GString *out;

  if (mr_call_is_null (call, 0) || !mr_call_check_arguments (call))
    return;
  out = g_string_new (NULL);
  for (const char *p = mr_call_text (call, 0); *p != '\0';)
    if (*p == '%' && *++p != '%')
      p = append_field (call, p, &index, out);
    else
      {
        g_string_append_c (out, *p);
        p++;
      }
  mr_call_return_string (call, out);
}

const MrScalar mr_scalars_text[] = {
  { "mr_length", 1, run_length },
  { "mr_lower", 1, run_case, 'l' },
  { "mr_upper", 1, run_case, 'u' },
  { "mr_initcap", 1, run_case, 'i' },
  { "mr_substring", 2, run_substring, MR_KIND_TEXT },
  { "mr_substring_bytes", 2, run_substring, MR_KIND_BYTES },
  { "mr_left", 2, run_side, 'l' },
  { "mr_right", 2, run_side, 'r' },
  { "mr_overlay", 3, run_overlay },
  { "mr_lpad", 2, run_pad, 'l' },
  { "mr_rpad", 2, run_pad, 'r' },
  { "mr_repeat", 2, run_repeat },
  { "mr_replace", 3, run_replace },
  { "mr_translate", 3, run_translate },
  { "mr_split_part", 3, run_split_part },
  { "mr_starts_with", 2, run_starts_with },
  { "mr_reverse", 1, run_reverse },
  { "mr_ascii", 1, run_ascii },
  { "mr_chr", 1, run_chr },
  { "mr_to_hex", 1, run_to_hex },
  { "mr_quote_literal", 1, run_quote, 'L' },
  { "mr_quote_ident", 1, run_quote, 'I' },
  { "mr_concat_ws", 1, run_concat, 0, MR_CALL_TAKES_NULL },
  { "mr_format", 1, run_format, 0, MR_CALL_TAKES_NULL },
  { NULL },
};
