/* Between ODBC's types and Millrace's. */
#include "drivers/odbc/mr-odbc-session.h"

/* SQL Server's own. */
#define TIME_WITH_FRACTION (-154)
#define TIMESTAMP_WITH_OFFSET (-155)

/* Known by their names, as some drivers flag each type that merely can be one of them. */
#define SPECIAL_TYPES "unsigned|identity|serial|auto"
#define LONGEST_SHORT 2000
/* For a decimal of any scale, where the product has none: a quotient has 15 digits. */
#define FREE_SCALE 18

enum
{
  INFO_NAME,
  INFO_SQL_TYPE,
  INFO_SIZE,
  INFO_CREATE_PARAMETERS = 5,
};

gboolean
mr_odbc_is_long (SQLSMALLINT sql_type)
{
  return sql_type == SQL_LONGVARCHAR || sql_type == SQL_WLONGVARCHAR
         || sql_type == SQL_LONGVARBINARY;
}

gboolean
mr_odbc_is_text (SQLSMALLINT sql_type)
{
  return sql_type == SQL_CHAR || sql_type == SQL_VARCHAR || sql_type == SQL_LONGVARCHAR
         || sql_type == SQL_WCHAR || sql_type == SQL_WVARCHAR || sql_type == SQL_WLONGVARCHAR;
}

gboolean
mr_odbc_is_binary (SQLSMALLINT sql_type)
{
  return sql_type == SQL_BINARY || sql_type == SQL_VARBINARY || sql_type == SQL_LONGVARBINARY;
}

static gboolean
is_unsigned (const MrOdbcColumn *column)
{
  g_autofree char *native = g_ascii_strdown (column->native, -1);

  return strstr (native, "unsigned") != NULL;
}

MrType
mr_odbc_suggest_type (const MrOdbcColumn *column)
{
  MrType text = mr_type_of (MR_KIND_TEXT);

  switch (column->sql_type)
    {
    case SQL_BIT:
      return mr_type_of (MR_KIND_BOOLEAN);
    case SQL_TINYINT:
    case SQL_SMALLINT:
    case SQL_INTEGER:
      return mr_type_of (MR_KIND_INTEGER);
    case SQL_BIGINT:
      return is_unsigned (column) ? mr_type_decimal (20, 0) : mr_type_of (MR_KIND_INTEGER);
    case SQL_DECIMAL:
    case SQL_NUMERIC:
      if (column->size < 1 || column->size > MR_DECIMAL_MAX_DIGITS || column->digits < 0
          || column->digits > column->size)
        return mr_type_of (MR_KIND_DECIMAL);
      return mr_type_decimal ((int) column->size, column->digits);
    case SQL_REAL:
    case SQL_FLOAT:
    case SQL_DOUBLE:
      /* Oracle's driver calls a NUMBER without a precision a float. */
      return mr_type_of (g_str_equal (column->native, "NUMBER") ? MR_KIND_DECIMAL : MR_KIND_FLOAT);
    case SQL_TYPE_DATE:
      return mr_type_of (MR_KIND_DATE);
    case SQL_TYPE_TIME:
    case TIME_WITH_FRACTION:
      return mr_type_of (MR_KIND_TIME);
    case SQL_TYPE_TIMESTAMP:
      return mr_type_of (MR_KIND_TIMESTAMP);
    case TIMESTAMP_WITH_OFFSET:
      return mr_type_of (MR_KIND_TIMESTAMPTZ);
    case SQL_GUID:
      return mr_type_of (MR_KIND_UUID);
    default:
      if (mr_odbc_is_binary (column->sql_type))
        return mr_type_of (MR_KIND_BYTES);
      if (mr_odbc_is_text (column->sql_type) && !mr_odbc_is_long (column->sql_type)
          && column->size <= G_MAXUINT16)
        text.length = (guint32) MAX (column->size, 0);
      return text;
    }
}

MrType
mr_odbc_get_type (const MrOdbc *self, const MrOdbcColumn *column)
{
  MrType type = mr_odbc_suggest_type (column);

  return self->product->correct_type != NULL ? self->product->correct_type (column->native, type)
                                             : type;
}

/* Returns: (transfer full) (nullable): the first of the driver's types for the first of @wanted, up
 * to a 0, that it has any for. @parameters follow the name of one that takes any. */
static char *
pick_type (const GPtrArray *offers, const SQLSMALLINT *wanted, const char *parameters)
{
  for (; *wanted != 0; wanted++)
    for (guint i = 0; i < offers->len; i++)
      {
        GStrv offer = offers->pdata[i];

        if (g_ascii_strtoll (offer[INFO_SQL_TYPE], NULL, 10) != *wanted
            || g_regex_match_simple (SPECIAL_TYPES, offer[INFO_NAME], G_REGEX_CASELESS, 0))
          continue;
        if (parameters == NULL
            || (*offer[INFO_CREATE_PARAMETERS] == '\0' && !mr_odbc_is_text (*wanted)))
          return g_strdup (offer[INFO_NAME]);
        return g_strdup_printf ("%s(%s)", offer[INFO_NAME], parameters);
      }
  return NULL;
}

#define TYPES(...) ((const SQLSMALLINT[]){ __VA_ARGS__, 0 })

static char *
pick_sized (const GPtrArray *offers, MrKind kind, guint length)
{
  g_autofree char *parameters = g_strdup_printf ("%u", length);

  return pick_type (
      offers, kind == MR_KIND_BYTES ? TYPES (SQL_VARBINARY) : TYPES (SQL_WVARCHAR, SQL_VARCHAR),
      parameters);
}

static char *
pick_decimal (const GPtrArray *offers, int precision, int scale)
{
  g_autofree char *parameters = g_strdup_printf ("%d,%d", precision, scale);

  return pick_type (offers, TYPES (SQL_DECIMAL, SQL_NUMERIC), parameters);
}

/* Returns: (nullable): the type that suits the kind of @type best, if the driver has one. */
static char *
pick_own (const GPtrArray *offers, MrType type)
{
  switch (type.kind)
    {
    case MR_KIND_BOOLEAN:
      return pick_type (offers, TYPES (SQL_BIT, SQL_SMALLINT, SQL_INTEGER), NULL);
    case MR_KIND_INTEGER:
      return pick_type (offers, TYPES (SQL_BIGINT), NULL);
    case MR_KIND_DECIMAL:
      return pick_decimal (offers, type.precision > 0 ? type.precision : MR_DECIMAL_MAX_DIGITS,
                           type.scale != MR_SCALE_ANY ? type.scale : FREE_SCALE);
    case MR_KIND_FLOAT:
      return pick_type (offers, TYPES (SQL_DOUBLE, SQL_FLOAT), NULL);
    case MR_KIND_TEXT:
      return pick_type (offers, TYPES (SQL_WLONGVARCHAR, SQL_LONGVARCHAR), NULL);
    case MR_KIND_BYTES:
      return pick_type (offers, TYPES (SQL_LONGVARBINARY), NULL);
    case MR_KIND_DATE:
      return pick_type (offers, TYPES (SQL_TYPE_DATE), NULL);
    case MR_KIND_TIME:
      return pick_type (offers, TYPES (SQL_TYPE_TIME), NULL);
    case MR_KIND_TIMESTAMP:
      return pick_type (offers, TYPES (SQL_TYPE_TIMESTAMP), NULL);
    default:
      return NULL;
    }
}

static char *
choose_type (const MrOdbcProduct *product, const GPtrArray *offers, MrType type, gboolean in_key)
{
  gboolean unbounded = type.kind == MR_KIND_TEXT || type.kind == MR_KIND_BYTES;
  MrType text = mr_type_of (MR_KIND_TEXT);
  char *name;

  /* A product may count in UTF-16, where a character can take two places. */
  if (unbounded && !product->indexes_long
      && (in_key || (type.length > 0 && type.length <= LONGEST_SHORT / 2)))
    return pick_sized (offers, type.kind,
                       type.length > 0 && !in_key ? 2 * type.length
                                                  : MAX (type.length, MR_ODBC_KEY_LENGTH));
  if (product->types[type.kind] != NULL && type.precision == 0)
    return g_strdup (product->types[type.kind]);
  if ((name = pick_own (offers, type)) != NULL)
    return name;
  if (unbounded)
    return pick_sized (offers, type.kind, LONGEST_SHORT);
  if (type.kind == MR_KIND_INTEGER)
    return pick_decimal (offers, 19, 0);
  if (type.kind == MR_KIND_TIMESTAMPTZ)
    return choose_type (product, offers, mr_type_of (MR_KIND_TIMESTAMP), in_key);
  text.length = type.kind == MR_KIND_JSON || type.kind == MR_KIND_INTERVAL ? 0 : 48;
  return choose_type (product, offers, text, in_key);
}

static SQLRETURN
call_for_types (MrOdbcStatement *statement, gpointer data)
{
  return SQLGetTypeInfo (statement->handle, SQL_ALL_TYPES);
}

char *
mr_odbc_spell_type (MrOdbc *self, MrType type, gboolean in_key, GError **error)
{
  g_autoptr (MrOdbcStatement) statement = NULL;
  g_autoptr (GPtrArray) offers = NULL;
  char *name;

  if (self->product->spell_type != NULL)
    return self->product->spell_type (type);
  if ((statement = mr_odbc_statement_new (self, error)) == NULL
      || !mr_odbc_call (statement, call_for_types, NULL, NULL, error)
      || (offers = mr_odbc_fetch_texts (self, g_steal_pointer (&statement), error)) == NULL)
    return NULL;
  name = choose_type (self->product, offers, type, in_key);
  if (name == NULL)
    mr_fail (
        error, MR_ERROR_INVALID,
        _ ("Connection “%s” offers no type for %s values. Create the table there, and run once "
           "with --adopt."),
        self->session.location->connection, mr_kind_get_name (type.kind));
  return name;
}
