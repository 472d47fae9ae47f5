#include "drivers/mariadb/binlog/mr-binlog-value.h"

#include "base/mr-calendar.h"

#include <stdio.h>

enum
{
  TYPE_TINY = 1,
  TYPE_SHORT = 2,
  TYPE_LONG = 3,
  TYPE_FLOAT = 4,
  TYPE_DOUBLE = 5,
  TYPE_LONGLONG = 8,
  TYPE_INT24 = 9,
  TYPE_DATE = 10,
  TYPE_YEAR = 13,
  TYPE_VARCHAR = 15,
  TYPE_BIT = 16,
  TYPE_TIMESTAMP = 17,
  TYPE_DATETIME = 18,
  TYPE_TIME = 19,
  TYPE_PACKED_BLOB = 140,
  TYPE_PACKED_VARCHAR = 141,
  TYPE_DECIMAL = 246,
  TYPE_ENUM = 247,
  TYPE_SET = 248,
  TYPE_BLOB = 252,
  TYPE_STRING = 254,
  TYPE_GEOMETRY = 255,
};

#define DECIMAL_DIGITS 65
/* A decimal is held in groups of nine digits, and a shorter one at each end. */
#define GROUP_DIGITS 9
#define ADDRESS_SIZE 16

static const guint8 group_sizes[] = { 0, 1, 1, 2, 2, 3, 3, 4, 4, 4 };
static const guint32 powers[] = { 1,      10,      100,      1000,      10000,
                                  100000, 1000000, 10000000, 100000000, 1000000000 };

static const struct
{
  const char *names;
  guint8 type;
  guint8 size; /* of a value, but for its fraction; 0: it varies */
} types[] = {
  { " tinyint ", TYPE_TINY, 1 },
  { " smallint ", TYPE_SHORT, 2 },
  { " mediumint ", TYPE_INT24, 3 },
  { " int ", TYPE_LONG, 4 },
  { " bigint ", TYPE_LONGLONG, 8 },
  { " float ", TYPE_FLOAT, 4 },
  { " double ", TYPE_DOUBLE, 8 },
  { " decimal ", TYPE_DECIMAL },
  { " bit ", TYPE_BIT },
  { " year ", TYPE_YEAR, 1 },
  { " date ", TYPE_DATE, 3 },
  { " time ", TYPE_TIME, 3 },
  { " datetime ", TYPE_DATETIME, 5 },
  { " timestamp ", TYPE_TIMESTAMP, 4 },
  { " enum ", TYPE_ENUM },
  { " set ", TYPE_SET },
  { " char binary uuid inet4 inet6 ", TYPE_STRING },
  { " varchar varbinary ", TYPE_VARCHAR },
  { " tinytext text mediumtext longtext tinyblob blob mediumblob longblob ", TYPE_BLOB },
  { " geometry point linestring polygon multipoint multilinestring multipolygon "
    "geometrycollection ",
    TYPE_GEOMETRY },
};

static guint
find_type (const char *declared)
{
  g_autofree char *word = g_strconcat (" ", declared, " ", NULL);

  for (gsize i = 0; i < G_N_ELEMENTS (types); i++)
    if (strstr (types[i].names, word) != NULL)
      return types[i].type;
  return 0;
}

gboolean
mr_binlog_knows_type (const char *declared)
{
  return find_type (declared) != 0;
}

MrBinlogColumn *
mr_binlog_column_new (const char *name, const char *declared)
{
  MrBinlogColumn *self = g_new0 (MrBinlogColumn, 1);

  self->name = g_strdup (name);
  self->declared = g_strdup (declared);
  return self;
}

void
mr_binlog_column_free (MrBinlogColumn *self)
{
  g_free (self->name);
  g_free (self->declared);
  g_clear_pointer (&self->labels, g_ptr_array_unref);
  g_free (self);
}

gboolean
mr_binlog_column_fits (const MrBinlogColumn *self, const MrBinlogPacking *packing)
{
  guint type = packing->type == TYPE_PACKED_BLOB      ? TYPE_BLOB
               : packing->type == TYPE_PACKED_VARCHAR ? TYPE_VARCHAR
                                                      : packing->type;

  return type == find_type (self->declared)
         && (self->labels != NULL || (type != TYPE_ENUM && type != TYPE_SET));
}

static guint
measure_digits (guint n_digits)
{
  return n_digits / GROUP_DIGITS * 4 + group_sizes[n_digits % GROUP_DIGITS];
}

/* The real type comes first, with the top bits of the width folded into it. */
static gboolean
read_string_packing (MrBytes *metadata, MrBinlogPacking *self)
{
  guint first = (guint) mr_bytes_little (metadata, 1);

  self->type = (guint8) (first | 0x30);
  self->width = (guint) mr_bytes_little (metadata, 1) | (~first & 0x30) << 4;
  self->counted = self->type == TYPE_STRING;
  self->size = (guint8) (self->counted ? 1 + (self->width > 255) : self->width);
  return self->counted || ((self->type == TYPE_ENUM || self->type == TYPE_SET) && self->width <= 8);
}

static gboolean
read_packing (MrBytes *metadata, MrBinlogPacking *self)
{
  switch (self->type)
    {
    case TYPE_FLOAT:
    case TYPE_DOUBLE:
      return mr_bytes_little (metadata, 1) == self->size;
    case TYPE_TIME:
    case TYPE_DATETIME:
    case TYPE_TIMESTAMP:
      self->scale = (guint8) mr_bytes_little (metadata, 1);
      self->size += (self->scale + 1) / 2;
      return self->scale <= 6;
    case TYPE_DECIMAL:
      self->precision = (guint8) mr_bytes_little (metadata, 1);
      self->scale = (guint8) mr_bytes_little (metadata, 1);
      self->size =
          (guint8) (measure_digits (self->precision - self->scale) + measure_digits (self->scale));
      return self->precision <= DECIMAL_DIGITS && self->scale <= self->precision;
    case TYPE_BIT:
      self->size = mr_bytes_little (metadata, 1) > 0;
      self->size += (guint8) mr_bytes_little (metadata, 1);
      return self->size <= 8;
    case TYPE_VARCHAR:
    case TYPE_PACKED_VARCHAR:
      self->counted = TRUE;
      self->size = 1 + (mr_bytes_little (metadata, 2) > 255);
      return TRUE;
    case TYPE_BLOB:
    case TYPE_PACKED_BLOB:
    case TYPE_GEOMETRY:
      self->counted = TRUE;
      self->size = (guint8) mr_bytes_little (metadata, 1);
      return self->size <= 4;
    case TYPE_STRING:
      return read_string_packing (metadata, self);
    default:
      return TRUE;
    }
}

gboolean
mr_binlog_packing_read (guint8 type, MrBytes *metadata, MrBinlogPacking *out_packing)
{
  *out_packing = (MrBinlogPacking){ type };
  for (gsize i = 0; i < G_N_ELEMENTS (types); i++)
    if (types[i].type == type)
      out_packing->size = types[i].size;
  return read_packing (metadata, out_packing) && !metadata->overrun && out_packing->size > 0;
}

static MrValue
unsigned_value (guint64 number)
{
  if (number > G_MAXINT64)
    return (MrValue){ .kind = MR_KIND_DECIMAL, .digits = number };
  return mr_value_integer ((gint64) number);
}

static MrValue
decode_integer (MrBytes bytes, guint size, gboolean is_unsigned)
{
  guint64 number = mr_bytes_little (&bytes, size);
  guint64 sign = G_GUINT64_CONSTANT (1) << (8 * size - 1);

  return is_unsigned ? unsigned_value (number)
                     : mr_value_integer ((gint64) ((number ^ sign) - sign));
}

static MrValue
decode_real (MrBytes bytes, guint size)
{
  union
  {
    guint32 narrow_bits;
    float narrow;
    guint64 wide_bits;
    double wide;
  } number;

  if (size == sizeof (float))
    number.narrow_bits = (guint32) mr_bytes_little (&bytes, size);
  else
    number.wide_bits = mr_bytes_little (&bytes, size);
  return (MrValue){ .kind = MR_KIND_FLOAT,
                    .real = size == sizeof (float) ? number.narrow : number.wide };
}

static char *
put_digits (char *out, guint64 number, guint n_digits)
{
  for (guint i = n_digits; i-- > 0; number /= 10)
    out[i] = (char) ('0' + number % 10);
  return out + n_digits;
}

/* The top bit is set for a positive number, and a negative one has all other bits inverted. */
static char *
spell_decimal (const MrBinlogPacking *packing, MrBytes bytes, char *out)
{
  guint8 plain[DECIMAL_DIGITS] = { 0 };
  char digits[DECIMAL_DIGITS];
  gboolean negative = (*bytes.at & 0x80) == 0;
  guint whole = packing->precision - packing->scale;
  guint first = 0;

  for (guint i = 0; i < packing->size; i++)
    plain[i] = (guint8) (bytes.at[i] ^ (negative ? 0xff : 0) ^ (i == 0 ? 0x80 : 0));
  bytes = (MrBytes){ plain, plain + packing->size };
  for (guint done = 0, n; done < packing->precision; done += n)
    {
      n = done == 0 && whole % GROUP_DIGITS > 0 ? whole % GROUP_DIGITS
                                                : MIN (GROUP_DIGITS, packing->precision - done);
      put_digits (digits + done, mr_bytes_big (&bytes, group_sizes[n]), n);
    }
  while (first < whole && digits[first] == '0')
    first++;
  if (negative)
    *out++ = '-';
  if (first == whole)
    *out++ = '0';
  for (guint i = first; i < packing->precision; i++)
    {
      if (i == whole)
        *out++ = '.';
      *out++ = digits[i];
    }
  return out;
}

static char *
put_three (char *out, guint64 first, guint n_digits, guint64 second, guint64 third, char separator)
{
  out = put_digits (out, first, n_digits);
  *out++ = separator;
  out = put_digits (out, second, 2);
  *out++ = separator;
  return put_digits (out, third, 2);
}

/* @clock is hours, then six bits of minutes and six of seconds. Each byte of @fraction holds two
 * digits. */
static char *
put_clock (char *out, guint64 clock, guint64 fraction, guint scale)
{
  out = put_three (out, clock >> 12, clock >> 12 > 99 ? 3 : 2, clock >> 6 & 63, clock & 63, ':');
  if (scale == 0)
    return out;
  *out++ = '.';
  return put_digits (out, fraction / powers[scale % 2], scale);
}

/* With its fraction, a time is one signed number, offset by half of its range. */
static char *
spell_time (const MrBinlogPacking *packing, MrBytes bytes, char *out)
{
  guint64 zero = G_GUINT64_CONSTANT (1) << (8 * packing->size - 1);
  guint64 number = mr_bytes_big (&bytes, packing->size);
  guint shift = 8u * (packing->size - 3u);

  if (number < zero)
    *out++ = '-';
  number = number < zero ? zero - number : number - zero;
  return put_clock (out, number >> shift, number & ((1u << shift) - 1), packing->scale);
}

static char *
spell_datetime (const MrBinlogPacking *packing, MrBytes bytes, char *out)
{
  guint64 number = mr_bytes_big (&bytes, 5);
  guint64 months = number >> 22 & 0x1ffff;

  out = put_three (out, months / 13, 4, months % 13, number >> 17 & 31, '-');
  *out++ = ' ';
  return put_clock (out, number & 0x1ffff, mr_bytes_big (&bytes, packing->size - 5u),
                    packing->scale);
}

static char *
spell_timestamp (const MrBinlogPacking *packing, MrBytes bytes, char *out)
{
  guint64 seconds = mr_bytes_big (&bytes, 4);
  guint64 fraction = mr_bytes_big (&bytes, packing->size - 4u);
  MrCivil day =
      seconds + fraction > 0 ? mr_civil_from_days ((gint32) (seconds / 86400)) : (MrCivil){ 0 };

  out = put_three (out, (guint) day.year, 4, (guint) day.month, (guint) day.day, '-');
  *out++ = ' ';
  return put_clock (out, (seconds / 3600 % 24) << 12 | (seconds / 60 % 60) << 6 | seconds % 60,
                    fraction, packing->scale);
}

static char *
spell_date (MrBytes bytes, char *out)
{
  guint64 number = mr_bytes_little (&bytes, 3);

  return put_three (out, number >> 9, 4, number >> 5 & 15, number & 31, '-');
}

static char *
spell_uuid (const guint8 *bytes, char *out)
{
  for (guint i = 0; i < ADDRESS_SIZE; i++)
    out += sprintf (out, i >= 4 && i <= 10 && i % 2 == 0 ? "-%02x" : "%02x", bytes[i]);
  return out;
}

static char *
spell_inet4 (const guint8 *bytes, char *out)
{
  return out + sprintf (out, "%u.%u.%u.%u", bytes[0], bytes[1], bytes[2], bytes[3]);
}

/* Unlike inet_ntop(), the server shortens even a single group of zeros. */
static char *
spell_inet6 (const guint8 *bytes, char *out)
{
  guint groups[8], gap = 0, gap_length = 0;

  for (guint i = 0, run = 0; i < 8; i++)
    {
      groups[i] = (guint) bytes[2 * i] << 8 | bytes[2 * i + 1];
      run = groups[i] == 0 ? run + 1 : 0;
      if (run > gap_length)
        {
          gap_length = run;
          gap = i + 1 - run;
        }
    }
  for (guint i = 0; i < 8; i++)
    if (gap_length > 0 && i == gap)
      {
        out = g_stpcpy (out, i == 0 ? "::" : ":");
        i += gap_length - 1;
      }
    else if (i == 6 && gap == 0 && (gap_length == 6 || (gap_length == 5 && groups[5] == 0xffff)))
      return spell_inet4 (bytes + 12, out);
    else
      out += sprintf (out, i < 7 ? "%x:" : "%x", groups[i]);
  return out;
}

static MrValue
spelled (MrKind kind, const void *text, gsize length)
{
  return (MrValue){ .kind = (guint8) kind, .length = (guint32) length, .text = text };
}

static MrValue
kept (MrBatch *batch, MrKind kind, const void *text, gsize length)
{
  MrValue value = spelled (kind, text, length);

  mr_batch_keep (batch, &value);
  return value;
}

/* The log leaves out the zeros at the end. */
static MrValue
decode_binary (const MrBinlogColumn *column, guint width, MrBytes bytes, MrBatch *batch)
{
  guint8 *whole = (guint8 *) mr_batch_alloc (batch, MAX (width, ADDRESS_SIZE));
  MrScratch scratch;
  const char *end;

  memset (whole, 0, MAX (width, ADDRESS_SIZE));
  memcpy (whole, bytes.at, MIN (width, mr_bytes_left (&bytes)));
  if (g_str_equal (column->declared, "uuid"))
    end = spell_uuid (whole, scratch.text);
  else if (g_str_equal (column->declared, "inet4"))
    end = spell_inet4 (whole, scratch.text);
  else if (g_str_equal (column->declared, "inet6"))
    end = spell_inet6 (whole, scratch.text);
  else
    return spelled (MR_KIND_BYTES, whole, width);
  return kept (batch, MR_KIND_TEXT, scratch.text, (gsize) (end - scratch.text));
}

static gboolean
decode_string (const MrBinlogColumn *column, const MrBinlogPacking *packing, MrBytes bytes,
               MrBatch *batch, MrValue *out, GError **error)
{
  MrKind kind = column->is_text ? MR_KIND_TEXT : MR_KIND_BYTES;
  gboolean packed = (packing->type == TYPE_PACKED_BLOB || packing->type == TYPE_PACKED_VARCHAR)
                    && mr_bytes_left (&bytes) > 0;

  if (packing->type == TYPE_STRING && !column->is_text)
    *out = decode_binary (column, packing->width, bytes, batch);
  else if (packed && *bytes.at != 0)
    {
      g_autoptr (GByteArray) buffer = g_byte_array_new ();

      if (!mr_bytes_inflate (&bytes, buffer))
        return mr_binlog_fail (error);
      *out = kept (batch, kind, bytes.at, mr_bytes_left (&bytes));
    }
  else
    *out = spelled (kind, bytes.at + packed, mr_bytes_left (&bytes) - (gsize) packed);
  if (column->charset != NULL && !column->charset->decode (column->charset, out, batch, error))
    return FALSE;
  while (packing->type == TYPE_STRING && column->is_text && out->length > 0
         && out->text[out->length - 1] == ' ')
    out->length--;
  return TRUE;
}

static gboolean
decode_enum (const GPtrArray *labels, guint64 number, MrValue *out)
{
  gsize length = 0;
  const char *text = number > 0 && number <= labels->len
                         ? g_bytes_get_data (labels->pdata[number - 1], &length)
                         : NULL;

  *out = spelled (MR_KIND_TEXT, text != NULL ? text : "", length);
  return number <= labels->len;
}

static gboolean
decode_set (const GPtrArray *labels, guint64 bits, MrBatch *batch, MrValue *out)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint number = 1; bits != 0; number++, bits >>= 1)
    if ((bits & 1) != 0)
      {
        if (!decode_enum (labels, number, out))
          return FALSE;
        g_string_append_len (g_string_append (text, text->len > 0 ? "," : ""), out->text,
                             out->length);
      }
  *out = kept (batch, MR_KIND_TEXT, text->str, text->len);
  return TRUE;
}

gboolean
mr_binlog_decode (const MrBinlogColumn *column, const MrBinlogPacking *packing, MrBytes bytes,
                  MrBatch *batch, MrValue *out_value, GError **error)
{
  MrScratch scratch;
  const char *end;

  if (bytes.overrun)
    return mr_binlog_fail (error);
  if (packing->counted)
    return decode_string (column, packing, bytes, batch, out_value, error);
  switch (packing->type)
    {
    case TYPE_FLOAT:
    case TYPE_DOUBLE:
      *out_value = decode_real (bytes, packing->size);
      return TRUE;
    case TYPE_BIT:
      *out_value = unsigned_value (mr_bytes_big (&bytes, packing->size));
      return TRUE;
    case TYPE_YEAR:
      *out_value = mr_value_integer (*bytes.at > 0 ? 1900 + *bytes.at : 0);
      return TRUE;
    case TYPE_ENUM:
      return decode_enum (column->labels, mr_bytes_little (&bytes, packing->size), out_value)
             || mr_binlog_fail (error);
    case TYPE_SET:
      return decode_set (column->labels, mr_bytes_little (&bytes, packing->size), batch, out_value)
             || mr_binlog_fail (error);
    case TYPE_DECIMAL:
      end = spell_decimal (packing, bytes, scratch.text);
      break;
    case TYPE_DATE:
      end = spell_date (bytes, scratch.text);
      break;
    case TYPE_TIME:
      end = spell_time (packing, bytes, scratch.text);
      break;
    case TYPE_DATETIME:
      end = spell_datetime (packing, bytes, scratch.text);
      break;
    case TYPE_TIMESTAMP:
      end = spell_timestamp (packing, bytes, scratch.text);
      break;
    default:
      *out_value = decode_integer (bytes, packing->size, column->is_unsigned);
      return TRUE;
    }
  *out_value = kept (batch, MR_KIND_TEXT, scratch.text, (gsize) (end - scratch.text));
  return TRUE;
}
