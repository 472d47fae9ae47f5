/* The types of columns and expressions. */
#pragma once

#include <glib.h>

typedef enum
{
  MR_KIND_NULL, /* the kind of a NULL value, and the type of a literal that has none yet */
  MR_KIND_BOOLEAN,
  MR_KIND_INTEGER,
  MR_KIND_DECIMAL,
  MR_KIND_FLOAT,
  MR_KIND_TEXT,
  MR_KIND_BYTES,
  MR_KIND_DATE,
  MR_KIND_TIME,
  MR_KIND_TIMESTAMP,
  MR_KIND_TIMESTAMPTZ,
  MR_KIND_UUID,
  MR_KIND_JSON,
  MR_KIND_INTERVAL, /* in expressions only: a target stores one as text */
} MrKind;

#define MR_DECIMAL_MAX_DIGITS 38
/* The digits that survive a trip through a double. */
#define MR_DECIMAL_NARROW_DIGITS 15
#define MR_SCALE_ANY (-1)

/* Passed by value. A decimal has one of three shapes:
 *   decimal(10,2)  declared
 *   decimal(*,2)   precision 0: a sum or product, whose scale alone is known
 *   decimal        precision 0, MR_SCALE_ANY: a quotient, or a column declared without either */
typedef struct
{
  guint8 kind; /* MrKind */
  guint8 precision;
  gint8 scale;
  guint32 length; /* text: the most characters, or 0 for any */
  /* A plain decimal that stems from a quotient, so that arithmetic on it may round to 15 digits.
   * Equality of types ignores it. */
  gboolean inexact;
} MrType;

static inline MrType
mr_type_of (MrKind kind)
{
  return (MrType){ .kind = (guint8) kind, .scale = kind == MR_KIND_DECIMAL ? MR_SCALE_ANY : 0 };
}

static inline MrType
mr_type_decimal (int precision, int scale)
{
  return (MrType){ MR_KIND_DECIMAL, (guint8) precision, (gint8) scale, 0 };
}

const char *mr_kind_get_name (MrKind kind);
gboolean mr_kind_is_number (MrKind kind);

gboolean mr_type_equal (MrType a, MrType b);
/* Reads what mr_type_to_string() writes, and PostgreSQL's names (bigint, varchar(20), numeric). */
gboolean mr_type_parse (const char *text, MrType *out_type, GError **error);
/* Returns: (transfer full): "integer", "decimal(10,2)", "text(40)". */
char *mr_type_to_string (MrType type);

/* The type that holds the values of both, as in CASE and UNION. FALSE where there is none. */
gboolean mr_type_unify (MrType a, MrType b, MrType *out_type);
/* Whether every value of @narrow is a value of @wide, with nothing lost. */
gboolean mr_type_holds (MrType wide, MrType narrow);
