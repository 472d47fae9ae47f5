#include "base/mr-type.h"

#include "base/mr-error.h"

#define INTEGER_DIGITS 19
#define MAX_TEXT_LENGTH 1000000000

static const struct
{
  const char *name;
  const char *aliases; /* each between bars */
} kinds[] = {
  [MR_KIND_NULL] = { "null", "" },
  [MR_KIND_BOOLEAN] = { "boolean", "|bool|" },
  [MR_KIND_INTEGER] = { "integer", "|int|int2|int4|int8|smallint|bigint|" },
  [MR_KIND_DECIMAL] = { "decimal", "|numeric|dec|" },
  [MR_KIND_FLOAT] = { "float", "|real|float4|float8|double|double precision|" },
  [MR_KIND_TEXT] = { "text", "|varchar|character varying|char|character|bpchar|" },
  [MR_KIND_BYTES] = { "bytes", "|bytea|blob|" },
  [MR_KIND_DATE] = { "date", "" },
  [MR_KIND_TIME] = { "time", "|time without time zone|" },
  [MR_KIND_TIMESTAMP] = { "timestamp", "|timestamp without time zone|datetime|" },
  [MR_KIND_TIMESTAMPTZ] = { "timestamptz", "|timestamp with time zone|" },
  [MR_KIND_UUID] = { "uuid", "" },
  [MR_KIND_JSON] = { "json", "|jsonb|" },
  [MR_KIND_INTERVAL] = { "interval", "" },
};

const char *
mr_kind_get_name (MrKind kind)
{
  return kinds[kind].name;
}

gboolean
mr_kind_is_number (MrKind kind)
{
  return kind == MR_KIND_INTEGER || kind == MR_KIND_DECIMAL || kind == MR_KIND_FLOAT;
}

gboolean
mr_type_equal (MrType a, MrType b)
{
  return a.kind == b.kind && a.precision == b.precision && a.scale == b.scale
         && a.length == b.length;
}

static MrKind
find_kind (const char *name)
{
  g_autofree char *barred = g_strconcat ("|", name, "|", NULL);

  for (guint kind = MR_KIND_BOOLEAN; kind < G_N_ELEMENTS (kinds); kind++)
    if (g_str_equal (name, kinds[kind].name) || strstr (kinds[kind].aliases, barred) != NULL)
      return (MrKind) kind;
  return MR_KIND_NULL;
}

/* @sizes is what follows the opening bracket. */
static gboolean
parse_sizes (char *sizes, MrType *type)
{
  g_auto (GStrv) parts = NULL;
  guint64 first = 0, second = 0;

  if (!g_str_has_suffix (sizes, ")"))
    return FALSE;
  sizes[strlen (sizes) - 1] = '\0';
  parts = g_strsplit (sizes, ",", 2);
  if (parts[0] == NULL)
    return FALSE;
  g_strstrip (parts[0]);

  if (type->kind == MR_KIND_TEXT && parts[1] == NULL
      && g_ascii_string_to_unsigned (parts[0], 10, 1, MAX_TEXT_LENGTH, &first, NULL))
    {
      type->length = (guint32) first;
      return TRUE;
    }
  if (type->kind != MR_KIND_DECIMAL)
    return FALSE;
  if (!g_str_equal (parts[0], "*")
      && !g_ascii_string_to_unsigned (parts[0], 10, 1, MR_DECIMAL_MAX_DIGITS, &first, NULL))
    return FALSE;
  if (parts[1] != NULL
      && !g_ascii_string_to_unsigned (g_strstrip (parts[1]), 10, 0,
                                      first > 0 ? first : MR_DECIMAL_MAX_DIGITS, &second, NULL))
    return FALSE;
  *type = mr_type_decimal ((int) first, (int) second);
  return TRUE;
}

gboolean
mr_type_parse (const char *text, MrType *out_type, GError **error)
{
  g_autofree char *name = g_strstrip (g_ascii_strdown (text, -1));
  char *sizes = strchr (name, '(');
  MrType type;

  if (sizes != NULL)
    *sizes++ = '\0';
  type = mr_type_of (find_kind (g_strchomp (name)));
  if (type.kind == MR_KIND_NULL)
    return mr_fail (
        error, MR_ERROR_SYNTAX,
        _ ("“%s” is not a type. Use boolean, integer, decimal(10,2), float, text, bytes, "
           "date, time, timestamp, timestamptz, uuid or json."),
        text);
  if (sizes != NULL && !parse_sizes (sizes, &type))
    return mr_fail (
        error, MR_ERROR_SYNTAX,
        _ ("Type “%s” cannot have that size. A decimal takes 1 to 38 digits and a scale "
           "no larger, as in decimal(10,2); text takes a length, as in text(40)."),
        text);
  *out_type = type;
  return TRUE;
}

char *
mr_type_to_string (MrType type)
{
  if (type.kind == MR_KIND_DECIMAL && type.precision > 0)
    return g_strdup_printf ("decimal(%d,%d)", type.precision, type.scale);
  if (type.kind == MR_KIND_DECIMAL && type.scale != MR_SCALE_ANY)
    return g_strdup_printf ("decimal(*,%d)", type.scale);
  if (type.kind == MR_KIND_TEXT && type.length > 0)
    return g_strdup_printf ("text(%u)", type.length);
  return g_strdup (mr_kind_get_name (type.kind));
}

static gboolean
is_wide (MrType type)
{
  return type.precision > MR_DECIMAL_NARROW_DIGITS;
}

/* An integer does not make a narrow decimal wide, which would turn numbers into text on SQLite. */
static MrType
unify_decimals (MrType a, MrType b)
{
  int scale = MAX (a.scale, b.scale);
  int whole_a = a.kind == MR_KIND_INTEGER ? INTEGER_DIGITS : a.precision - a.scale;
  int whole_b = b.kind == MR_KIND_INTEGER ? INTEGER_DIGITS : b.precision - b.scale;
  int precision = MIN (MAX (whole_a, whole_b) + scale, MR_DECIMAL_MAX_DIGITS);

  if (a.scale == MR_SCALE_ANY || b.scale == MR_SCALE_ANY)
    return (MrType){ MR_KIND_DECIMAL, .scale = MR_SCALE_ANY, .inexact = a.inexact || b.inexact };
  if (a.precision > 0 && b.precision > 0)
    return mr_type_decimal (precision, scale);
  if (!is_wide (a) && !is_wide (b))
    return mr_type_decimal (0, scale);
  return mr_type_decimal (a.kind == b.kind ? MR_DECIMAL_MAX_DIGITS : precision, scale);
}

static gboolean
has_date (MrKind kind)
{
  return kind == MR_KIND_DATE || kind == MR_KIND_TIMESTAMP || kind == MR_KIND_TIMESTAMPTZ;
}

gboolean
mr_type_unify (MrType a, MrType b, MrType *out_type)
{
  MrKind later = MAX (a.kind, b.kind);

  if (a.kind == MR_KIND_NULL || b.kind == MR_KIND_NULL)
    *out_type = a.kind == MR_KIND_NULL ? b : a;
  else if (mr_kind_is_number (a.kind) && mr_kind_is_number (b.kind))
    *out_type = later == MR_KIND_DECIMAL ? unify_decimals (a, b) : mr_type_of (later);
  else if (a.kind == b.kind || (has_date (a.kind) && has_date (b.kind)))
    *out_type = (MrType){ .kind = (guint8) later,
                          .length = MIN (a.length, b.length) > 0 ? MAX (a.length, b.length) : 0 };
  else
    return FALSE;
  return TRUE;
}

static gboolean
decimal_holds (MrType wide, MrType narrow)
{
  if (narrow.kind == MR_KIND_INTEGER)
    narrow = mr_type_decimal (INTEGER_DIGITS, 0);
  if (narrow.kind != MR_KIND_DECIMAL)
    return FALSE;
  if (wide.scale == MR_SCALE_ANY)
    return TRUE;
  if (narrow.scale == MR_SCALE_ANY || narrow.scale > wide.scale)
    return FALSE;
  return wide.precision == 0
         || wide.precision - wide.scale
                >= (narrow.precision > 0 ? narrow.precision : MR_DECIMAL_MAX_DIGITS) - narrow.scale;
}

gboolean
mr_type_holds (MrType wide, MrType narrow)
{
  if (narrow.kind == MR_KIND_NULL)
    return TRUE;
  if (wide.kind == MR_KIND_DECIMAL)
    return decimal_holds (wide, narrow);
  if (wide.kind == MR_KIND_TEXT && wide.length == 0)
    return narrow.kind != MR_KIND_BYTES;
  if (wide.kind == MR_KIND_TEXT)
    return narrow.kind == MR_KIND_TEXT && narrow.length > 0 && narrow.length <= wide.length;
  if (wide.kind == MR_KIND_FLOAT && narrow.kind == MR_KIND_DECIMAL)
    return narrow.precision > 0 && !is_wide (narrow);
  return wide.kind == narrow.kind
         || (wide.kind == MR_KIND_TIMESTAMP && narrow.kind == MR_KIND_DATE);
}
