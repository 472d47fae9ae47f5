#include "drivers/document/mr-document-value.h"

#include "base/mr-calendar.h"
#include "base/mr-decimal.h"
#include "base/mr-quoting.h"
#include "drivers/document/mr-json-parser.h"

#define FLOAT_DIGITS 17
#define FLOAT_EXACT ((gint64) 1 << 53)
#define BIT(kind) (1U << (kind))
#define NUMBERS (BIT (MR_KIND_INTEGER) | BIT (MR_KIND_DECIMAL) | BIT (MR_KIND_FLOAT))

static const char *const form_names[] = { NULL, "empty", "replace", "collapse", "hex" };

const char *
mr_form_get_name (MrForm form)
{
  return form_names[form];
}

MrValueRule
mr_value_rule_for (const MrDatastore *table, const MrColumn *column, GTimeZone *zone)
{
  MrValueRule rule = { column->type, MR_FORM_PLAIN,
                       !column->declared && mr_object_get (table, "schema") == NULL, zone };

  for (guint i = column->declared ? MR_FORM_REPLACE : MR_FORM_EMPTY; i < G_N_ELEMENTS (form_names);
       i++)
    if (g_strcmp0 (column->format, form_names[i]) == 0)
      rule.form = i;
  return rule;
}

static MrToken
normalize (MrToken token, gboolean collapse, GString *buffer)
{
  if (collapse)
    token = mr_token_trim (token);
  g_string_truncate (buffer, 0);
  for (gsize i = 0; i < token.length; i++)
    if (!g_ascii_isspace (token.text[i]))
      g_string_append_c (buffer, token.text[i]);
    else if (!collapse || !g_ascii_isspace (token.text[i - 1]))
      g_string_append_c (buffer, ' ');
  return (MrToken){ token.kind, buffer->str, buffer->len };
}

static gboolean
decode_hex (MrToken token, GString *buffer)
{
  for (gsize i = 0; i < token.length; i += 2)
    {
      if (i + 1 == token.length || !g_ascii_isxdigit (token.text[i])
          || !g_ascii_isxdigit (token.text[i + 1]))
        return FALSE;
      g_string_append_c (buffer, (char) (g_ascii_xdigit_value (token.text[i]) << 4
                                         | g_ascii_xdigit_value (token.text[i + 1])));
    }
  return TRUE;
}

/* GLib's decoder passes over what it does not know. */
static gboolean
decode_base64 (MrToken token, GString *buffer)
{
  gsize n_digits = 0, n_padding = 0;
  int state = 0;
  guint save = 0;

  for (const char *p = token.text; p < token.text + token.length; p++)
    if (*p == '=')
      n_padding++;
    else if (n_padding == 0 && (g_ascii_isalnum (*p) || *p == '+' || *p == '/'))
      n_digits++;
    else if (!g_ascii_isspace (*p))
      return FALSE;
  g_string_set_size (buffer, token.length / 4 * 3 + 3);
  g_string_truncate (buffer, g_base64_decode_step (token.text, token.length, (guchar *) buffer->str,
                                                   &state, &save));
  return (n_digits + n_padding) % 4 == 0 && n_padding <= 2;
}

static gboolean
has_leading_zero (MrToken token)
{
  gsize sign = *token.text == '-';

  return token.length > sign + 1 && token.text[sign] == '0'
         && g_ascii_isdigit (token.text[sign + 1]);
}

/* XML Schema lets a date name the zone in which it is that day. */
static MrToken
drop_zone_of_date (MrToken token)
{
  if ((token.length == 11 && token.text[10] == 'Z')
      || (token.length == 16 && (token.text[10] == '+' || token.text[10] == '-')
          && token.text[13] == ':'))
    token.length = 10;
  return token;
}

gboolean
mr_value_rule_read (const MrValueRule *self, const MrToken *token, MrScratch *scratch,
                    GString *buffer, MrValue *out_value)
{
  MrKind kind = self->type.kind;
  MrToken text = *token;

  *out_value = (MrValue){ .kind = MR_KIND_NULL };
  if (token->kind == MR_TOKEN_NULL)
    return TRUE;
  if (kind == MR_KIND_JSON && token->kind != MR_TOKEN_TEXT)
    {
      if (token->kind == MR_TOKEN_STRING)
        {
          mr_json_append_string (g_string_truncate (buffer, 0), token->text, token->length);
          text = (MrToken){ token->kind, buffer->str, buffer->len };
        }
      *out_value = (MrValue){ .kind = kind, .length = (guint32) text.length, .text = text.text };
      return TRUE;
    }
  if (token->kind >= MR_TOKEN_OBJECT
      || (self->form == MR_FORM_EMPTY && mr_token_trim (text).length > 0))
    return FALSE;

  if (kind == MR_KIND_TEXT)
    {
      if (self->form == MR_FORM_REPLACE || self->form == MR_FORM_COLLAPSE)
        text = normalize (text, self->form == MR_FORM_COLLAPSE, buffer);
      *out_value = (MrValue){ .kind = kind, .length = (guint32) text.length, .text = text.text };
      if (self->type.length == 0)
        return TRUE;
    }
  else if (kind == MR_KIND_BYTES)
    {
      gboolean well = (self->form == MR_FORM_HEX ? decode_hex : decode_base64) (
          mr_token_trim (text), g_string_truncate (buffer, 0));

      *out_value = (MrValue){ .kind = kind, .length = (guint32) buffer->len, .text = buffer->str };
      return well;
    }
  else if (mr_token_trim (text).length == 0)
    return TRUE;
  else if (kind != MR_KIND_JSON)
    text = kind == MR_KIND_DATE ? drop_zone_of_date (mr_token_trim (text)) : mr_token_trim (text);

  if (self->guessed && mr_kind_is_number (kind) && (*text.text == '+' || has_leading_zero (text)))
    return FALSE;
  return mr_value_parse (self->type, text.text, text.length, self->zone, scratch, out_value, NULL);
}

static gboolean
parses_as (MrKind kind, MrToken token)
{
  MrScratch scratch;
  MrValue value;

  return mr_value_parse (mr_type_of (kind), token.text, token.length, NULL, &scratch, &value, NULL);
}

/* @token is spelled as a number. */
static MrKind
add_number (MrValueTally *self, MrToken token)
{
  MrDecimal decimal;
  gint64 integer;
  int n_digits = 0;

  if (!mr_decimal_parse (token.text, token.length, &decimal))
    {
      for (const char *p = token.text; p < token.text + token.length && (*p | 0x20) != 'e'; p++)
        n_digits += g_ascii_isdigit (*p) && (n_digits > 0 || *p != '0');
      return n_digits <= FLOAT_DIGITS && parses_as (MR_KIND_FLOAT, token) ? MR_KIND_FLOAT
                                                                          : MR_KIND_TEXT;
    }
  n_digits = mr_decimal_count_digits (decimal);
  self->n_whole = MAX (self->n_whole, (guint) MAX (n_digits - decimal.scale, 0));
  self->scale = MAX (self->scale, (guint) decimal.scale);
  if (parses_as (MR_KIND_INTEGER, token) && mr_decimal_to_integer (decimal, &integer))
    {
      self->beyond_float |= integer > FLOAT_EXACT || integer < -FLOAT_EXACT;
      return MR_KIND_INTEGER;
    }
  while (decimal.digits != 0 && decimal.digits % 10 == 0)
    decimal.digits /= 10;
  self->beyond_float |= mr_decimal_count_digits (decimal) > FLOAT_DIGITS;
  return MR_KIND_DECIMAL;
}

static gsize
skip_digits (MrToken token, gsize at)
{
  while (at < token.length && g_ascii_isdigit (token.text[at]))
    at++;
  return at;
}

/* 007, +41, 12E5 and runs of digits too long for an integer are as likely codes. */
static gboolean
looks_like_number (MrToken token)
{
  gsize sign = *token.text == '-';
  gsize point = skip_digits (token, sign);
  gsize end =
      point < token.length && token.text[point] == '.' ? skip_digits (token, point + 1) : point;

  if (point == sign || end == point + 1 || has_leading_zero (token))
    return FALSE;
  if (end == token.length)
    return end > point || parses_as (MR_KIND_INTEGER, token);
  return (token.text[end] | 0x20) == 'e' && end + 1 < token.length
         && (end > point || !g_ascii_isdigit (token.text[end + 1]))
         && parses_as (MR_KIND_FLOAT, token);
}

static gboolean
is_word (MrToken token, const char *word)
{
  return token.length == strlen (word) && g_ascii_strncasecmp (token.text, word, token.length) == 0;
}

static MrKind
classify_text (MrToken token)
{
  const char *text = token.text;

  if (token.length >= 10 && mr_date_is_canonical (text, 10))
    {
      if (token.length == 10)
        return MR_KIND_DATE;
      if (token.length < 16 || (text[10] != 'T' && text[10] != ' '))
        return MR_KIND_TEXT;
      if (parses_as (MR_KIND_TIMESTAMP, token))
        return MR_KIND_TIMESTAMP;
      return parses_as (MR_KIND_TIMESTAMPTZ, token) ? MR_KIND_TIMESTAMPTZ : MR_KIND_TEXT;
    }
  if (token.length >= 8 && text[2] == ':' && text[5] == ':' && parses_as (MR_KIND_TIME, token))
    return MR_KIND_TIME;
  if (token.length == 36 && text[8] == '-' && parses_as (MR_KIND_UUID, token))
    return MR_KIND_UUID;
  return MR_KIND_TEXT;
}

static MrKind
classify (MrValueTally *self, MrToken token, MrKind declared)
{
  if (token.kind == MR_TOKEN_NUMBER || declared == MR_KIND_INTEGER || declared == MR_KIND_DECIMAL)
    return add_number (self, token);
  if (token.kind >= MR_TOKEN_BOOLEAN)
    return token.kind == MR_TOKEN_BOOLEAN ? MR_KIND_BOOLEAN : MR_KIND_JSON;
  if (declared == MR_KIND_DATE)
    return classify_text (drop_zone_of_date (token));
  if (declared == MR_KIND_TIME || declared == MR_KIND_TIMESTAMPTZ)
    return classify_text (token);
  if (declared != MR_KIND_NULL)
    return declared;
  if (token.kind == MR_TOKEN_TEXT && looks_like_number (token))
    return add_number (self, token);
  if (token.kind == MR_TOKEN_TEXT && (is_word (token, "true") || is_word (token, "false")))
    return MR_KIND_BOOLEAN;
  return classify_text (token);
}

void
mr_value_tally_add (MrValueTally *self, const MrToken *token, MrKind declared)
{
  MrToken trimmed = mr_token_trim (*token);

  if (token->kind == MR_TOKEN_NULL)
    return;
  self->has_blank |= trimmed.length == 0;
  if (trimmed.length == 0)
    return;
  self->not_digits |= skip_digits (trimmed, 0) < trimmed.length;
  self->kinds |= BIT (classify (self, trimmed, declared));
}

void
mr_value_tally_merge (MrValueTally *self, const MrValueTally *other)
{
  self->kinds |= other->kinds;
  self->n_whole = MAX (self->n_whole, other->n_whole);
  self->scale = MAX (self->scale, other->scale);
  self->beyond_float |= other->beyond_float;
  self->not_digits |= other->not_digits;
  self->has_blank |= other->has_blank;
}

static MrType
type_of_numbers (const MrValueTally *self)
{
  guint n_digits = self->n_whole + self->scale;

  if (self->kinds == BIT (MR_KIND_INTEGER))
    return mr_type_of (MR_KIND_INTEGER);
  if ((self->kinds & BIT (MR_KIND_FLOAT)) != 0 || n_digits > MR_DECIMAL_MAX_DIGITS)
    return mr_type_of (self->beyond_float ? MR_KIND_TEXT : MR_KIND_FLOAT);
  return mr_type_decimal (n_digits <= MR_DECIMAL_NARROW_DIGITS ? MR_DECIMAL_NARROW_DIGITS
                                                               : MR_DECIMAL_MAX_DIGITS,
                          (int) self->scale);
}

MrType
mr_value_tally_get_type (const MrValueTally *self, MrType declared)
{
  guint kinds = self->kinds;

  if (kinds == 0)
    return declared.kind != MR_KIND_NULL ? declared : mr_type_of (MR_KIND_TEXT);
  if ((kinds & BIT (MR_KIND_JSON)) != 0)
    return mr_type_of (MR_KIND_JSON);
  if (declared.kind == MR_KIND_DECIMAL && (kinds & ~NUMBERS) == 0
      && (declared.precision > 0 || self->n_whole + self->scale <= MR_DECIMAL_NARROW_DIGITS))
    return declared;
  if (kinds == BIT (declared.kind) && declared.kind != MR_KIND_DECIMAL
      && declared.kind != MR_KIND_INTEGER)
    return declared;
  if ((kinds & ~NUMBERS) == 0)
    {
      MrValueTally numbers = *self;

      numbers.kinds |= declared.kind == MR_KIND_DECIMAL ? BIT (MR_KIND_DECIMAL) : 0;
      return type_of_numbers (&numbers);
    }
  if (kinds == (BIT (MR_KIND_DATE) | BIT (MR_KIND_TIMESTAMP)))
    return mr_type_of (MR_KIND_TIMESTAMP);
  /* Without a schema to allow both, the zone of the times that name none would be a guess. */
  if (kinds == (BIT (MR_KIND_TIMESTAMP) | BIT (MR_KIND_TIMESTAMPTZ))
      && declared.kind != MR_KIND_NULL)
    return declared;
  return mr_type_of ((kinds & (kinds - 1)) == 0 ? g_bit_nth_lsf (kinds, -1) : MR_KIND_TEXT);
}

static MrType
widen_number (const MrValueTally *self, MrType old, MrType seen)
{
  MrValueTally both = *self;
  MrType wide;

  if (seen.kind == MR_KIND_TEXT && old.kind == MR_KIND_INTEGER && !self->not_digits)
    return seen;
  if ((seen.kind != MR_KIND_DECIMAL && seen.kind != MR_KIND_INTEGER)
      || (seen.kind == old.kind && seen.precision == 0))
    return old;
  both.kinds = BIT (MR_KIND_DECIMAL);
  both.scale = MAX (self->scale, (guint) MAX (old.scale, 0));
  wide = type_of_numbers (&both);
  wide.precision = MAX (wide.precision, old.precision);
  return wide.kind != MR_KIND_DECIMAL ? old : wide;
}

gboolean
mr_value_tally_widen (const MrValueTally *self, MrType declared, MrColumn *column)
{
  MrType old = column->type;
  MrType seen = mr_value_tally_get_type (self, declared);

  if (column->declared || self->kinds == 0)
    return FALSE;
  if (g_strcmp0 (column->format, form_names[MR_FORM_EMPTY]) == 0)
    {
      g_clear_pointer (&column->format, g_free);
      column->type = seen;
      return TRUE;
    }
  if (old.kind == MR_KIND_INTEGER || old.kind == MR_KIND_DECIMAL)
    column->type = widen_number (self, old, seen);
  else if ((old.kind == MR_KIND_DATE && seen.kind == MR_KIND_TIMESTAMP)
           || (old.kind == MR_KIND_TIMESTAMP && seen.kind == MR_KIND_TIMESTAMPTZ
               && declared.kind != MR_KIND_NULL))
    column->type = seen;
  return !mr_type_equal (old, column->type);
}
