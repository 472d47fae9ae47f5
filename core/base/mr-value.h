/* One value of any type, as it travels between drivers. */
#pragma once

#include "base/mr-type.h"

#include <string.h>

__extension__ typedef __int128 MrInt128 __attribute__ ((aligned (8)));

/* A value borrows its text, which need not end in NUL.
 *
 * Every kind from text on is held as bytes in one canonical spelling, so that equal values have
 * equal bytes, and dates and times sort bytewise:
 *   date         2031-04-02                       years 0001 to 9999
 *   time         08:00:00.25                      no trailing zeros in the fraction
 *   timestamp    2031-04-02 08:00:00.25
 *   timestamptz  2031-04-02 08:00:00.25+00:00     always in UTC
 *   uuid         lower case, with hyphens
 *   interval     as PostgreSQL prints it
 *   json         as written */
typedef struct
{
  guint8 kind;    /* MrKind; MR_KIND_NULL for NULL */
  guint8 scale;   /* decimal: the value is digits / 10^scale */
  guint32 length; /* bytes at @text */
  union
  {
    gint64 integer; /* also boolean, as 0 or 1 */
    double real;
    MrInt128 digits;
    const char *text;
  };
} MrValue;

/* Room for the canonical spelling of any value that is not text, bytes or json. */
typedef struct
{
  char text[96];
} MrScratch;

static inline gboolean
mr_kind_is_spelled (MrKind kind)
{
  return kind >= MR_KIND_TEXT;
}

static inline MrValue
mr_value_integer (gint64 integer)
{
  return (MrValue){ .kind = MR_KIND_INTEGER, .integer = integer };
}

/* Borrows @text. NULL gives a NULL value. */
static inline MrValue
mr_value_text (const char *text)
{
  if (text == NULL)
    return (MrValue){ .kind = MR_KIND_NULL };
  return (MrValue){ .kind = MR_KIND_TEXT, .length = (guint32) strlen (text), .text = text };
}

/* Reads @text as @type, in the spellings that PostgreSQL takes (ISO for dates). Nothing is rounded
 * or cut: what does not fit is MR_ERROR_MISFIT, with the value and the type in the message. A
 * timestamptz without an offset is in @zone (NULL: UTC). The result borrows @text or @scratch;
 * decoded bytes that outgrow @scratch last until the thread next parses such a value. */
gboolean mr_value_parse (MrType type, const char *text, gsize length, GTimeZone *zone,
                         MrScratch *scratch, MrValue *out_value, GError **error);

/* Converts @value to @type where nothing is lost, else fails with MR_ERROR_MISFIT. A float becomes
 * a decimal at 15 digits. A decimal takes the scale of @type, if that has one. */
gboolean mr_value_fit (const MrValue *value, MrType type, MrScratch *scratch, MrValue *out_value,
                       GError **error);

/* Sets MR_ERROR_MISFIT, saying that @value does not fit @type. Returns: FALSE. */
gboolean mr_value_fail_misfit (const MrValue *value, MrType type, GError **error);

/* Returns: @value, which is a boolean or a number, as text in @scratch, with a NUL after it. */
MrValue mr_value_spell (const MrValue *value, MrScratch *scratch);
/* Appends the text that PostgreSQL would print, but true and false for booleans and the canonical
 * spelling for a timestamptz. Appends nothing for NULL. */
void mr_value_append (const MrValue *value, GString *out);
/* Returns: (transfer full) (nullable): the same text, or NULL for NULL. */
char *mr_value_to_string (const MrValue *value);
/* Returns: (transfer full): @value for a message: NULL, 12 or 'text', valid UTF-8 and shortened. */
char *mr_value_describe (const MrValue *value);

/* Orders two values of one kind, or two numbers. NULL equals NULL and comes last. */
int mr_value_compare (const MrValue *a, const MrValue *b);

/* Returns: (transfer full): a copy that owns its text, NUL-terminated. Free it with g_free(). */
MrValue *mr_value_dup (const MrValue *value);
