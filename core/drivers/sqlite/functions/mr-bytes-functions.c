/* Hashes and encodings. */
#include "drivers/sqlite/functions/mr-call.h"

#define BASE64_LINE 76
#define SPACES " \t\r\n"

static void
run_hash (MrCall *call)
{
  g_autoptr (GChecksum) checksum = g_checksum_new ((GChecksumType) call->variant);
  MrValue bytes = mr_call_bytes (call, 0);
  guint8 digest[64];
  gsize length = sizeof digest;

  g_checksum_update (checksum, (const guchar *) bytes.text, bytes.length);
  if (call->variant == G_CHECKSUM_MD5)
    {
      mr_call_return_text (call, g_checksum_get_string (checksum), -1);
      return;
    }
  g_checksum_get_digest (checksum, digest, &length);
  mr_call_return_bytes (call, digest, length);
}

/* Returns the first letter of the format. */
static char
get_format (MrCall *call)
{
  const char *format = mr_call_text (call, 1);

  if (g_ascii_strcasecmp (format, "hex") != 0 && g_ascii_strcasecmp (format, "base64") != 0
      && g_ascii_strcasecmp (format, "escape") != 0)
    mr_call_fail (call, _ ("There is no format “%.40s”. Use hex, base64 or escape."), format);
  return g_ascii_tolower (format[0]);
}

static void
append_base64 (const MrValue *bytes, GString *out)
{
  const guint32 per_line = BASE64_LINE / 4 * 3;

  for (guint32 i = 0; i < bytes->length; i += per_line)
    {
      g_autofree char *line =
          g_base64_encode ((const guchar *) bytes->text + i, MIN (per_line, bytes->length - i));

      g_string_append (g_string_append (out, line), bytes->length - i >= per_line ? "\n" : "");
    }
}

static void
run_encode (MrCall *call)
{
  static const char digits[] = "0123456789abcdef";
  MrValue bytes = mr_call_bytes (call, 0);
  char format = get_format (call);
  GString *out = g_string_new (NULL);

  if (format == 'b')
    append_base64 (&bytes, out);
  for (guint32 i = 0; i < bytes.length && format != 'b'; i++)
    {
      guchar byte = (guchar) bytes.text[i];

      if (format == 'h')
        g_string_append_len (out, (char[]){ digits[byte >> 4], digits[byte & 15] }, 2);
      else if (byte == 0 || byte >= 0x80)
        g_string_append_printf (out, "\\%03o", byte);
      else
        g_string_append_len (out, byte == '\\' ? "\\\\" : bytes.text + i, byte == '\\' ? 2 : 1);
    }
  mr_call_return_string (call, out);
}

static gboolean
decode_base64 (MrCall *call, const char *text)
{
  g_autoptr (GString) packed = g_string_new (NULL);
  g_autofree guchar *bytes = NULL;
  gsize length;

  for (; *text != '\0'; text++)
    if (strchr (SPACES, *text) == NULL)
      g_string_append_c (packed, *text);
  length = strspn (packed->str, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+/");
  if (packed->len % 4 != 0 || packed->len - length > 2
      || strspn (packed->str + length, "=") != packed->len - length)
    return FALSE;
  bytes = g_base64_decode (packed->str, &length);
  mr_call_return_bytes (call, bytes, length);
  return TRUE;
}

static void
run_decode (MrCall *call)
{
  const char *text = mr_call_text (call, 0);
  char format = get_format (call);
  g_autofree char *literal = g_strconcat (format == 'h' ? "\\x" : "", text, NULL);
  MrScratch scratch;
  MrValue value;

  if (format == 'b' && !decode_base64 (call, text))
    mr_call_fail (call, _ ("The text “%.40s” is not valid base64."), text);
  else if (format != 'b' && call->error == NULL
           && mr_value_parse (mr_type_of (MR_KIND_BYTES), literal, strlen (literal), NULL, &scratch,
                              &value, &call->error))
    mr_sqlite_result (call->context, &value);
}

static void
run_convert (MrCall *call)
{
  gboolean to_text = call->variant;
  MrValue given = mr_call_bytes (call, 0);
  const char *name = mr_call_text (call, 1);
  g_autofree char *encoding = g_ascii_strncasecmp (name, "WIN12", 5) == 0
                                  ? g_strconcat ("CP", name + 3, NULL)
                                  : g_strdup (name);
  g_autoptr (GError) error = NULL;
  gsize length;
  g_autofree char *result = g_convert (given.text, given.length, to_text ? "UTF-8" : encoding,
                                       to_text ? encoding : "UTF-8", NULL, &length, &error);

  if (result == NULL)
    mr_call_fail (call, _ ("Cannot convert with encoding “%.40s”: %s."), name, error->message);
  else if (!to_text)
    mr_call_return_bytes (call, result, length);
  else if (g_utf8_validate_len (result, length, NULL))
    mr_call_return_text (call, result, (gssize) length);
  else
    mr_call_fail_misfit (call, 0, MR_KIND_TEXT);
}

const MrScalar mr_scalars_bytes[] = {
  { "mr_md5", 1, run_hash, G_CHECKSUM_MD5 },
  { "mr_sha256", 1, run_hash, G_CHECKSUM_SHA256 },
  { "mr_sha384", 1, run_hash, G_CHECKSUM_SHA384 },
  { "mr_sha512", 1, run_hash, G_CHECKSUM_SHA512 },
  { "mr_encode", 2, run_encode },
  { "mr_decode", 2, run_decode },
  { "mr_convert_to", 2, run_convert, FALSE },
  { "mr_convert_from", 2, run_convert, TRUE },
  { NULL },
};
