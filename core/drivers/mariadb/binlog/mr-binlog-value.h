/* The values in a row image. The log says how each is packed, and the catalog what it means. */
#pragma once

#include "base/mr-batch.h"
#include "drivers/mariadb/binlog/mr-binlog-event.h"

/* How a column is packed, as a table map gives it. */
typedef struct
{
  guint8 type;
  guint8 size;      /* bytes of a value, or of the length before it */
  guint8 precision; /* of a decimal */
  guint8 scale;     /* the digits of a fraction */
  gboolean counted; /* a length comes first */
  guint width;      /* the bytes of a CHAR or BINARY */
} MrBinlogPacking;

/* Reads the packing of a column of @type from the @metadata of a table map. */
gboolean mr_binlog_packing_read (guint8 type, MrBytes *metadata, MrBinlogPacking *out_packing);

/* Returns: the bytes of the next value of @image. */
static inline MrBytes
mr_binlog_packing_take (const MrBinlogPacking *self, MrBytes *image)
{
  return mr_bytes_take (image, self->counted ? mr_bytes_little (image, self->size) : self->size);
}

/* A character set other than UTF-8. */
typedef struct _MrBinlogCharset MrBinlogCharset;
struct _MrBinlogCharset
{
  /* Replaces the bytes of @value by their text, kept in @batch. */
  gboolean (*decode) (MrBinlogCharset *self, MrValue *value, MrBatch *batch, GError **error);
};

/* What the catalog says of a column. */
typedef struct
{
  char *name;
  char *declared; /* the name of its type alone, in lower case */
  gboolean is_unsigned;
  gboolean is_text;
  gboolean is_unique;       /* it is under a unique index, so that other tables may refer to it */
  MrBinlogCharset *charset; /* (nullable) (transfer none) */
  GPtrArray *labels;        /* (nullable): GBytes in UTF-8, for an ENUM or SET */
} MrBinlogColumn;

MrBinlogColumn *mr_binlog_column_new (const char *name, const char *declared);
void mr_binlog_column_free (MrBinlogColumn *self);
/* Whether a column of that type is logged with @packing. */
gboolean mr_binlog_column_fits (const MrBinlogColumn *self, const MrBinlogPacking *packing);
/* Whether the values of a column @declared so can be decoded. */
gboolean mr_binlog_knows_type (const char *declared);

/* Gives an integer, a float, bytes, or else text as SELECT would print it in UTC; a BIGINT past
 * 63 bits is a decimal. Its text lies in @bytes or @batch. The column must fit @packing. */
gboolean mr_binlog_decode (const MrBinlogColumn *column, const MrBinlogPacking *packing,
                           MrBytes bytes, MrBatch *batch, MrValue *out_value, GError **error);
