/* Values as the server sends and takes them, in binary and as text. */
#pragma once

#include "base/mr-batch.h"
#include "base/mr-decimal.h"
#include "mr-libpq.h"

enum
{
  MR_OID_BOOL = 16,
  MR_OID_BYTEA = 17,
  MR_OID_NAME = 19,
  MR_OID_INT8 = 20,
  MR_OID_INT2 = 21,
  MR_OID_INT4 = 23,
  MR_OID_TEXT = 25,
  MR_OID_OID = 26,
  MR_OID_JSON = 114,
  MR_OID_FLOAT4 = 700,
  MR_OID_FLOAT8 = 701,
  MR_OID_MONEY = 790,
  MR_OID_BPCHAR = 1042,
  MR_OID_VARCHAR = 1043,
  MR_OID_DATE = 1082,
  MR_OID_TIME = 1083,
  MR_OID_TIMESTAMP = 1114,
  MR_OID_TIMESTAMPTZ = 1184,
  MR_OID_INTERVAL = 1186,
  MR_OID_NUMERIC = 1700,
  MR_OID_UUID = 2950,
  MR_OID_JSONB = 3802,
};

/* The server counts days and microseconds from 2000-01-01. */
#define MR_POSTGRESQL_EPOCH_DAYS 10957
/* A binary COPY starts with these bytes, and then eight zeros. */
#define MR_POSTGRESQL_COPY_SIGNATURE "PGCOPY\n\377\r\n"
#define MR_POSTGRESQL_COPY_HEADER_SIZE 19

/* The kind of values of @oid, or MR_KIND_NULL if they can travel only as text. */
MrKind mr_postgresql_get_kind (Oid oid);
Oid mr_postgresql_get_working_oid (MrKind kind);
/* The type of a column of @oid, which is no domain, with the modifier @typmod. */
MrType mr_postgresql_get_type (Oid oid, int typmod);

/* Makes the @length bytes at @data, which is NULL for NULL, a value of @type, with its text in
 * @batch. A @type of MR_KIND_NULL takes any. What does not fit is MR_ERROR_MISFIT. */
gboolean mr_postgresql_decode (Oid oid, gboolean binary, const char *data, gsize length,
                               MrType type, MrBatch *batch, MrValue *out_value, GError **error);

/* A column of a table that values are written to. */
typedef struct
{
  Oid oid;
  int typmod;
  MrType type; /* mr_postgresql_get_type() of those */
  char point;  /* of money, in the server's lc_monetary, whose digits @typmod then counts */
} MrPostgresqlSlot;

/* Appends @value as a field of a COPY, without a separator. A value that the column would round,
 * cut or refuse is MR_ERROR_MISFIT. */
gboolean mr_postgresql_encode (const MrPostgresqlSlot *slot, gboolean binary, const MrValue *value,
                               GString *out, GError **error);

/* Returns: (transfer none): room for @size more bytes at the end of @out, which it then includes.
 */
static inline char *
mr_postgresql_extend (GString *out, gsize size)
{
  gsize start = out->len;

  if (G_LIKELY (start + size < out->allocated_len))
    out->len += size;
  else
    g_string_set_size (out, start + size);
  return out->str + start;
}

/* These write the low @size bytes of @number, in the order of the network. */
static inline void
mr_postgresql_set (char *place, guint64 number, gsize size)
{
  guint64 swapped = GUINT64_TO_BE (number << (64 - 8 * size));

  memcpy (place, &swapped, size);
}

static inline void
mr_postgresql_put (GString *out, guint64 number, gsize size)
{
  mr_postgresql_set (mr_postgresql_extend (out, size), number, size);
}

/* Reads a signed number of @size bytes. */
static inline gint64
mr_postgresql_get (const char *data, gsize size)
{
  guint64 swapped = 0;

  memcpy (&swapped, data, size);
  return (gint64) GUINT64_FROM_BE (swapped) >> (64 - 8 * size);
}

/* Whether a decimal is a value of @type as it stands. */
static inline gboolean
mr_postgresql_decimal_suits (MrInt128 digits, int scale, MrType type)
{
  MrInt128 limit = mr_decimal_power (type.precision > 0 ? type.precision : MR_DECIMAL_MAX_DIGITS);

  return (type.scale == scale || type.scale == MR_SCALE_ANY) && digits < limit && digits > -limit;
}
