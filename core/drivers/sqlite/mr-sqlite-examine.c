/* Widening declared types until they hold what a table really contains. */
#include "base/mr-calendar.h"

#include "drivers/mr-quoted-list.h"
#include "drivers/sqlite/mr-sqlite-column.h"
#include "drivers/sqlite/mr-sqlite-session.h"

/* So many values are read in place sooner than a copy of them is set up. */
#define FEW_VALUES 10000

typedef struct
{
  MrType *type;
  gboolean seen;         /* an earlier value */
  gboolean long_integer; /* one that a float would round */
  gboolean inexact;      /* one that is neither an integer nor a float of at most 15 digits */
} Finding;

/* Columns of the first four kinds are read as they stand, so a conversion is not enough. */
static gboolean
fits (const MrValue *raw, MrType type, GTimeZone *zone)
{
  MrScratch scratch;
  MrValue value;

  switch (type.kind)
    {
    case MR_KIND_NULL:
      return FALSE;
    case MR_KIND_INTEGER:
      return raw->kind == MR_KIND_INTEGER;
    case MR_KIND_FLOAT:
      return mr_kind_is_number (raw->kind);
    case MR_KIND_DATE:
      return raw->kind == MR_KIND_TEXT && mr_date_is_canonical (raw->text, raw->length);
    default:
      return mr_sqlite_from_raw (raw, type, zone, &scratch, &value, NULL);
    }
}

static MrType
widen_decimal (MrType type, const MrValue *raw)
{
  MrScratch scratch;
  MrDecimal decimal;
  MrValue value;
  int scale, digits;

  if (!mr_value_fit (raw, mr_type_of (MR_KIND_DECIMAL), &scratch, &value, NULL))
    return mr_type_of (raw->kind);
  decimal = mr_decimal_normalize (mr_decimal_from_value (&value));
  scale = MAX (type.scale, decimal.scale);
  digits =
      MAX (type.precision - type.scale, mr_decimal_count_digits (decimal) - decimal.scale) + scale;

  /* A stray value does not make a narrow decimal wide, which would store every value as text. */
  if (type.precision == 0
      || digits > (type.precision > MR_DECIMAL_NARROW_DIGITS ? MR_DECIMAL_MAX_DIGITS
                                                             : MR_DECIMAL_NARROW_DIGITS))
    return mr_type_of (MR_KIND_DECIMAL);
  return mr_type_decimal (digits, scale);
}

/* Returns: the next type to try for @raw. It holds all the earlier values. */
static MrType
widen (const Finding *finding, const MrValue *raw)
{
  MrKind kind = finding->type->kind;
  gboolean is_number = mr_kind_is_number (raw->kind);

  if (raw->kind == MR_KIND_BYTES)
    return mr_type_of (MR_KIND_BYTES);
  if (kind == MR_KIND_DECIMAL)
    return widen_decimal (*finding->type, raw);
  if (raw->kind == MR_KIND_TEXT && (kind == MR_KIND_DATE || kind == MR_KIND_TIMESTAMP))
    return mr_type_of (kind == MR_KIND_DATE ? MR_KIND_TIMESTAMP : MR_KIND_TIMESTAMPTZ);
  if (!finding->seen || (is_number && kind == MR_KIND_INTEGER))
    return mr_type_of (raw->kind);
  return mr_type_of (MR_KIND_TEXT);
}

static void
observe (Finding *finding, const MrValue *raw, GTimeZone *zone)
{
  MrDecimal decimal;

  if (raw->kind == MR_KIND_NULL)
    return;
  /* Only 0 and 1 are the same values as integers. */
  if (finding->type->kind == MR_KIND_BOOLEAN && mr_kind_is_number (raw->kind)
      && !fits (raw, *finding->type, zone))
    *finding->type = mr_type_of (finding->inexact ? MR_KIND_TEXT : MR_KIND_INTEGER);
  while (!fits (raw, *finding->type, zone))
    *finding->type = widen (finding, raw);

  finding->seen = TRUE;
  if (raw->kind == MR_KIND_INTEGER)
    finding->long_integer |= (MrInt128) (double) raw->integer != raw->integer;
  else if (!finding->inexact)
    finding->inexact = raw->kind != MR_KIND_FLOAT || !mr_decimal_from_double (raw->real, &decimal)
                       || mr_decimal_to_double (decimal) != raw->real;
}

static gboolean
scan (MrSqlite *self, const MrDatastore *table, const GPtrArray *columns, GError **error)
{
  g_autofree char *list = mr_quote_columns (columns);
  g_autofree char *sql =
      mr_sqlite_format ("SELECT %s FROM \"main\".\"%w\"", list, mr_datastore_get_resource (table));
  g_autoptr (MrSqliteStatement) statement = mr_sqlite_prepare (self, sql, error);
  g_autofree Finding *findings = g_new0 (Finding, columns->len);
  int code;

  if (statement == NULL)
    return FALSE;
  for (guint i = 0; i < columns->len; i++)
    findings[i].type = &((MrColumn *) columns->pdata[i])->type;
  while ((code = sqlite3_step (statement->handle)) == SQLITE_ROW)
    for (guint i = 0; i < columns->len; i++)
      {
        MrValue raw = mr_sqlite_value_get_raw (sqlite3_column_value (statement->handle, (int) i));

        observe (&findings[i], &raw, self->session.location->zone);
      }
  if (code != SQLITE_DONE)
    return mr_sqlite_explain (self, self->link->db, error);

  for (guint i = 0; i < columns->len; i++)
    if (findings[i].type->kind == MR_KIND_FLOAT && findings[i].long_integer)
      *findings[i].type = mr_type_of (findings[i].inexact ? MR_KIND_TEXT : MR_KIND_DECIMAL);
  return TRUE;
}

/* A view may be slow however few its rows are. */
static gboolean
is_short (MrSqlite *self, const MrDatastore *table)
{
  gint64 longer;

  return !mr_properties_get_boolean (table->object.properties, "view")
         && mr_sqlite_fetch_number (
             self, &longer, NULL, "SELECT EXISTS (SELECT 1 FROM \"main\".\"%w\" LIMIT 1 OFFSET %u)",
             mr_datastore_get_resource (table), FEW_VALUES / table->columns->len)
         && longer == 0;
}

gboolean
mr_sqlite_examine (MrSqlite *self, MrDatastore *table, GError **error)
{
  g_autoptr (GPtrArray) columns = g_ptr_array_new ();
  g_autoptr (GPtrArray) tables = g_ptr_array_new ();
  gboolean own_snapshot = sqlite3_get_autocommit (self->link->db);
  gboolean scanned;

  for (guint i = 0; i < table->columns->len; i++)
    {
      MrColumn *column = table->columns->pdata[i];

      if (!column->declared && !mr_sqlite_is_rowid (column))
        g_ptr_array_add (columns, column);
    }
  if (columns->len == 0)
    return TRUE;
  if (is_short (self, table))
    return scan (self, table, columns, error);

  g_ptr_array_add (tables, table);
  scanned =
      mr_sqlite_snapshot (&self->session, tables, error) && scan (self, table, columns, error);
  if (own_snapshot)
    self->session.driver->rollback (&self->session);
  return scanned;
}
