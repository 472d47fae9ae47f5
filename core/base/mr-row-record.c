#include "base/mr-row-record.h"

#include <math.h>

/* Each value is its kind and then its bytes, in a form that equal values share. After all values
 * comes one byte for each whose form drops something: a decimal's scale, a zero's sign. */
#define MAX_FIXED_BYTES (3 + sizeof (MrInt128))
/* Set in the scale of a decimal that does not fit 64 bits. */
#define WIDE 0x80

static inline gboolean
values_equal (const MrValue *a, const MrValue *b)
{
  if (a->kind != b->kind)
    return FALSE;
  if (mr_kind_is_spelled (a->kind))
    return a->length == b->length && (a->length == 0 || memcmp (a->text, b->text, a->length) == 0);

  switch (a->kind)
    {
    case MR_KIND_NULL:
      return TRUE;
    case MR_KIND_DECIMAL:
      return a->scale == b->scale ? a->digits == b->digits : mr_value_compare (a, b) == 0;
    case MR_KIND_FLOAT:
      return a->real == b->real || (isnan (a->real) && isnan (b->real));
    default:
      return a->integer == b->integer;
    }
}

gboolean
mr_rows_equal (const MrValue *a, const MrValue *b, guint width)
{
  for (guint i = 0; i < width; i++)
    if (!values_equal (&a[i], &b[i]))
      return FALSE;
  return TRUE;
}

static inline guint8 *
encode_number (gint64 number, guint8 *out)
{
  guint64 bits = ((guint64) number << 1) ^ (number < 0 ? G_MAXUINT64 : 0);

  for (; bits >= 0x80; bits >>= 7)
    *out++ = (guint8) (bits | 0x80);
  *out++ = (guint8) bits;
  return out;
}

static inline gint64
decode_number (const guint8 **in)
{
  guint64 bits = 0;
  guint shift = 0;

  for (; **in >= 0x80; shift += 7)
    bits |= (guint64) (*(*in)++ & 0x7f) << shift;
  bits |= (guint64) * (*in)++ << shift;
  return (gint64) ((bits >> 1) ^ -(bits & 1));
}

static guint8 *
encode_decimal (const MrValue *value, guint8 *out)
{
  MrInt128 digits = value->digits;
  guint8 scale = value->scale;
  gint64 narrow;

  /* Dividing 64 bits is several times as quick, and nearly always enough. */
  for (; digits != (gint64) digits; scale--, digits /= 10)
    if (scale == 0 || digits % 10 != 0)
      {
        *out++ = scale | WIDE;
        return mempcpy (out, &digits, sizeof digits);
      }
  for (narrow = (gint64) digits; scale > 0 && narrow % 10 == 0; scale--)
    narrow /= 10;
  *out++ = scale;
  return encode_number (narrow, out);
}

static inline guint8 *
encode_value (const MrValue *value, guint8 *out)
{
  *out++ = value->kind;
  if (value->kind == MR_KIND_NULL)
    return out;
  if (value->kind == MR_KIND_DECIMAL)
    return encode_decimal (value, out);
  if (value->kind == MR_KIND_FLOAT)
    {
      double real = isnan (value->real) ? NAN : value->real + 0.0;

      return mempcpy (out, &real, sizeof real);
    }
  if (!mr_kind_is_spelled (value->kind))
    return encode_number (value->integer, out);

  out = encode_number (value->length, out);
  return value->length == 0 ? out : mempcpy (out, value->text, value->length);
}

static inline const guint8 *
decode_value (const guint8 *in, MrValue *value)
{
  *value = (MrValue){ .kind = *in++ };
  if (value->kind == MR_KIND_DECIMAL)
    {
      value->scale = *in & ~WIDE;
      if ((*in++ & WIDE) != 0)
        {
          memcpy (&value->digits, in, sizeof value->digits);
          return in + sizeof value->digits;
        }
      value->digits = decode_number (&in);
    }
  else if (value->kind == MR_KIND_FLOAT)
    {
      memcpy (&value->real, in, sizeof value->real);
      in += sizeof value->real;
    }
  else if (mr_kind_is_spelled (value->kind))
    {
      value->length = (guint32) decode_number (&in);
      value->text = (const char *) in;
      in += value->length;
    }
  else if (value->kind != MR_KIND_NULL)
    value->integer = decode_number (&in);
  return in;
}

MrRecord *
mr_row_encode (MrRecordBuffer *buffer, const MrValue *row, guint n_key, guint n_given, guint width)
{
  gsize room = sizeof (MrRecord) + 8 + width * MAX_FIXED_BYTES;
  gsize key_length;
  guint8 *out;

  for (guint i = 0; i < n_given; i++)
    room += mr_kind_is_spelled (row[i].kind) ? row[i].length : 0;
  if (room > buffer->room)
    {
      buffer->record = g_realloc (buffer->record, room);
      buffer->room = room;
    }

  out = buffer->record->bytes;
  for (guint i = 0; i < n_key; i++)
    out = encode_value (&row[i], out);
  key_length = (gsize) (out - buffer->record->bytes);
  for (guint i = n_key; i < n_given; i++)
    out = encode_value (&row[i], out);
  for (guint i = n_given; i < width; i++)
    *out++ = MR_KIND_NULL;
  for (guint i = 0; i < n_given; i++)
    if (row[i].kind == MR_KIND_DECIMAL)
      *out++ = row[i].scale;
    else if (row[i].kind == MR_KIND_FLOAT)
      *out++ = signbit (row[i].real) != 0;

  mr_record_seal (buffer->record, key_length, (gsize) (out - buffer->record->bytes));
  return buffer->record;
}

void
mr_row_decode (const guint8 *bytes, guint width, MrValue *out_row)
{
  for (guint i = 0; i < width; i++)
    bytes = decode_value (bytes, &out_row[i]);
  for (MrValue *value = out_row; value < out_row + width; value++)
    if (value->kind == MR_KIND_DECIMAL)
      for (guint8 scale = *bytes++; value->scale < scale; value->scale++)
        value->digits *= 10;
    else if (value->kind == MR_KIND_FLOAT && *bytes++ != 0)
      value->real = copysign (value->real, -1);
}
