/* Values between a service's text and SQLite's storage classes. */
#include "mr-remote.h"

#define EXACT_IN_A_DOUBLE (G_GINT64_CONSTANT (1) << 53)

const char *
mr_remote_column_get_declared_type (const MrRemoteColumn *self)
{
  switch (self->type.kind)
    {
    case MR_KIND_BOOLEAN:
    case MR_KIND_INTEGER:
      return "INTEGER";
    case MR_KIND_DECIMAL:
      return "NUMERIC";
    case MR_KIND_FLOAT:
      return "REAL";
    case MR_KIND_BYTES:
      return "BLOB";
    default:
      return "TEXT";
    }
}

static guint
count_significant (const char *text)
{
  guint count = 0, zeros = 0;

  for (const char *p = text; *p != '\0'; p++)
    if (*p == '0')
      zeros += count > 0;
    else if (g_ascii_isdigit (*p))
      {
        count += zeros + 1;
        zeros = 0;
      }
  return count;
}

/* A decimal that a double would round stays text. So does NaN, which SQLite would make NULL. */
static gboolean
give_number (MrKind kind, const MrValue *value, sqlite3_context *context)
{
  g_autofree char *text = mr_value_to_string (value);
  gint64 integer;

  if (kind != MR_KIND_FLOAT
      && g_ascii_string_to_signed (text, 10, G_MININT64, G_MAXINT64, &integer, NULL))
    sqlite3_result_int64 (context, integer);
  else if (kind == MR_KIND_FLOAT ? !g_str_equal (text, "NaN")
                                 : count_significant (text) <= MR_DECIMAL_NARROW_DIGITS)
    sqlite3_result_double (context, g_ascii_strtod (text, NULL));
  else
    return FALSE;
  return TRUE;
}

void
mr_remote_column_give (const MrRemoteColumn *self, const MrValue *value, sqlite3_context *context)
{
  MrScratch scratch;
  MrValue bytes;

  if (value->kind == MR_KIND_NULL)
    sqlite3_result_null (context);
  else if (self->type.kind == MR_KIND_BOOLEAN)
    sqlite3_result_int (context, value->length > 0 && *value->text == 't');
  else if (self->type.kind == MR_KIND_BYTES
           && mr_value_parse (self->type, value->text, value->length, NULL, &scratch, &bytes, NULL))
    sqlite3_result_blob64 (context, bytes.length > 0 ? bytes.text : "", bytes.length,
                           SQLITE_TRANSIENT);
  else if (!mr_kind_is_number (self->type.kind) || !give_number (self->type.kind, value, context))
    sqlite3_result_text64 (context, value->length > 0 ? value->text : "", value->length,
                           SQLITE_TRANSIENT, SQLITE_UTF8);
}

GString *
mr_remote_column_spell (const MrRemoteColumn *self, sqlite3_value *value)
{
  GString *out = g_string_new (NULL);
  int storage = sqlite3_value_type (value);
  MrValue plain = { .kind = self->type.kind == MR_KIND_BYTES ? MR_KIND_BYTES : MR_KIND_TEXT };
  char digits[G_ASCII_DTOSTR_BUF_SIZE];

  if (storage == SQLITE_INTEGER)
    plain = mr_value_integer (sqlite3_value_int64 (value));
  else if (storage == SQLITE_FLOAT && self->type.kind == MR_KIND_DECIMAL)
    plain = mr_value_text (
        g_ascii_formatd (digits, sizeof digits, "%.15g", sqlite3_value_double (value)));
  else if (storage == SQLITE_FLOAT)
    plain = (MrValue){ .kind = MR_KIND_FLOAT, .real = sqlite3_value_double (value) };
  else
    {
      plain.text = storage == SQLITE_BLOB ? sqlite3_value_blob (value)
                                          : (const void *) sqlite3_value_text (value);
      plain.length = (guint32) sqlite3_value_bytes (value);
    }
  mr_value_append (&plain, out);
  return out;
}

static gboolean
compares_alike (MrKind kind, sqlite3_value *value, const GString *text)
{
  int storage = sqlite3_value_type (value);
  gint64 integer = storage == SQLITE_INTEGER ? sqlite3_value_int64 (value) : 0;
  MrScratch scratch;
  MrValue parsed;

  if (!g_utf8_validate_len (text->str, text->len, NULL)
      || !mr_value_parse (mr_type_of (kind), text->str, text->len, NULL, &scratch, &parsed, NULL))
    return kind == MR_KIND_JSON && storage == SQLITE_TEXT
           && g_utf8_validate_len (text->str, text->len, NULL);
  switch (kind)
    {
    case MR_KIND_BOOLEAN:
    case MR_KIND_INTEGER:
      return storage == SQLITE_INTEGER;
    case MR_KIND_DECIMAL:
    case MR_KIND_FLOAT:
      return storage == SQLITE_FLOAT
                 ? g_ascii_strtod (text->str, NULL) == sqlite3_value_double (value)
                 : storage == SQLITE_INTEGER && integer > -EXACT_IN_A_DOUBLE
                       && integer < EXACT_IN_A_DOUBLE;
    case MR_KIND_BYTES:
      return storage == SQLITE_BLOB;
    default:
      /* SQLite compares a date as text, which agrees only in the one canonical spelling. */
      return storage == SQLITE_TEXT && kind != MR_KIND_INTERVAL && parsed.length == text->len
             && (text->len == 0 || memcmp (parsed.text, text->str, text->len) == 0);
    }
}

GString *
mr_remote_column_spell_operand (const MrRemoteColumn *self, sqlite3_value *value)
{
  g_autoptr (GString) text =
      sqlite3_value_type (value) != SQLITE_NULL ? mr_remote_column_spell (self, value) : NULL;

  return text != NULL && compares_alike (self->type.kind, value, text) ? g_steal_pointer (&text)
                                                                       : NULL;
}

void
mr_remote_column_append_filter (const MrRemoteColumn *self, const char *filter, const char *text,
                                gsize length, GString *out)
{
  g_autofree char *escaped = g_uri_escape_bytes ((const guint8 *) text, length, NULL);

  g_string_append_uri_escaped (g_string_append_c (out, '&'), self->name, NULL, FALSE);
  g_string_append_printf (out, ".%s=%s", filter, escaped);
}
