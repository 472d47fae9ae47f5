/* SQLite enforces no type and converts values by affinity. Guards make both an error. */
#include "base/mr-names.h"

#include "drivers/mr-quoted-list.h"
#include "drivers/sqlite/mr-sqlite-column.h"
#include "drivers/sqlite/mr-sqlite-session.h"

#define MAX_DESCRIBED_CELLS 8

MrSqliteGuard
mr_sqlite_guard_for (const MrDatastore *table, const MrColumn *column)
{
  const char *key = mr_object_get (table, "key");
  const MrColumn *rowid = mr_sqlite_find_integer_key (table);

  return (MrSqliteGuard){
    .datastore = table->object.name,
    .resource = mr_datastore_get_resource (table),
    .key = key != NULL && *key != '\0' ? key : "rowid",
    .name = column->name,
    .type = column->type,
    .affinity = mr_sqlite_get_affinity (column),
    .is_rowid =
        mr_sqlite_is_rowid (column) || (rowid != NULL && g_str_equal (rowid->name, column->name)),
  };
}

gboolean
mr_sqlite_guard_is_open (const MrSqliteGuard *guard)
{
  if (guard->is_rowid)
    return FALSE;
  switch (guard->type.kind)
    {
    case MR_KIND_INTEGER:
      return guard->affinity != MR_AFFINITY_REAL;
    case MR_KIND_DECIMAL:
      return FALSE;
    case MR_KIND_FLOAT:
      return guard->affinity != MR_AFFINITY_TEXT;
    case MR_KIND_TEXT:
    case MR_KIND_JSON:
      return guard->affinity < MR_AFFINITY_NUMERIC && guard->type.length == 0;
    default:
      return TRUE;
    }
}

static const char *
skip_any (const char *p, const char *end, const char *set)
{
  while (p < end && *p != '\0' && strchr (set, *p) != NULL)
    p++;
  return p;
}

/* Whether numeric affinity would take the text for a number. */
static gboolean
looks_numeric (const MrValue *text)
{
  static const char spaces[] = " \t\n\v\f\r";
  const char *end = text->text + text->length;
  const char *start = skip_any (text->text, end, spaces), *p;
  gboolean point;

  start += start < end && (*start == '-' || *start == '+');
  p = skip_any (start, end, G_CSET_DIGITS);
  point = p < end && *p == '.';
  p = skip_any (p + point, end, G_CSET_DIGITS);
  if (p - start == point)
    return FALSE;
  if (p < end && (*p == 'e' || *p == 'E'))
    {
      start = p + 1;
      start += start < end && (*start == '-' || *start == '+');
      p = skip_any (start, end, G_CSET_DIGITS);
      if (p == start)
        return FALSE;
    }
  return skip_any (p, end, spaces) == end;
}

/* Whether @raw reads back the same from a column of a numeric @affinity. */
static gboolean
survives (const MrValue *raw, MrAffinity affinity)
{
  MrScratch scratch;
  MrValue number, back;

  if (raw->kind == MR_KIND_INTEGER && affinity == MR_AFFINITY_REAL)
    return (MrInt128) (double) raw->integer == raw->integer;
  if (raw->kind != MR_KIND_TEXT || !looks_numeric (raw))
    return TRUE;
  if (!mr_value_fit (raw,
                     mr_type_of (affinity == MR_AFFINITY_REAL ? MR_KIND_FLOAT : MR_KIND_INTEGER),
                     &scratch, &number, NULL))
    return FALSE;
  back = mr_value_spell (&number, &scratch);
  return mr_value_compare (raw, &back) == 0;
}

static gboolean
fail_too_wide (const MrSqliteGuard *guard, const MrValue *value, GError **error)
{
  g_autofree char *shown = mr_value_describe (value);

  return mr_fail (error, MR_ERROR_MISFIT,
                  _ ("The value %s has more than the 15 digits that a number keeps in SQLite. "
                     "Declare the column wide: `millrace set %s.%s type \"decimal(38,%d)\"`."),
                  shown, guard->datastore, guard->name, value->scale);
}

static inline gboolean
store (const MrSqliteGuard *guard, const MrValue *given, MrScratch *scratch, MrValue *out_raw,
       GError **error)
{
  gboolean numeric = guard->affinity >= MR_AFFINITY_NUMERIC;
  g_autofree char *shown = NULL;
  MrValue value;

  if (given->kind == MR_KIND_NULL && guard->is_rowid)
    return mr_fail (
        error, MR_ERROR_MISFIT,
        _ ("It is the key, and cannot be NULL. Filter out such rows, or give them a key."));
  if (!mr_value_fit (given, guard->type, scratch, &value, error))
    return FALSE;
  if (guard->affinity == MR_AFFINITY_TEXT && mr_kind_is_number (value.kind))
    value = mr_value_spell (&value, scratch);
  if (value.kind != MR_KIND_DECIMAL)
    {
      if (!mr_sqlite_to_working (&value, scratch, out_raw, error))
        return FALSE;
    }
  else if (!mr_sqlite_to_stored (&value, numeric ? mr_type_of (MR_KIND_DECIMAL) : guard->type,
                                 scratch, out_raw, NULL))
    return fail_too_wide (guard, &value, error);
  if (!numeric || survives (out_raw, guard->affinity))
    return TRUE;

  shown = mr_value_describe (&value);
  return mr_fail (error, MR_ERROR_MISFIT,
                  _ ("Its declared type would make SQLite change the value %s. Change that type, "
                     "or cast the value."),
                  shown);
}

gboolean
mr_sqlite_guard_store (const MrSqliteGuard *guard, const MrValue *value, MrScratch *scratch,
                       MrValue *out_raw, GError **error)
{
  if (store (guard, value, scratch, out_raw, error))
    return TRUE;
  g_prefix_error (error, _ ("Cannot write column “%s” of “%s”. "), guard->name, guard->datastore);
  return FALSE;
}

char *
mr_sqlite_describe_cells (const char *const *names, const MrValue *values)
{
  GString *out = g_string_new (NULL);
  gsize i;

  for (i = 0; names[i] != NULL && i < MAX_DESCRIBED_CELLS; i++)
    {
      g_autofree char *shown = mr_value_describe (&values[i]);

      g_string_append_printf (out, "%s%s = %s", i > 0 ? ", " : "", names[i], shown);
    }
  if (names[i] != NULL)
    g_string_append (out, ", …");
  return g_string_free (out, FALSE);
}

/* The row is looked up only now, so that the guards need not be handed its key for every row. */
static char *
locate (const MrSqliteGuard *guard, sqlite3 *db, const MrValue *raw)
{
  g_auto (GStrv) key = mr_name_list_parse (guard->key);
  g_autofree char *list = mr_quote_names ((const char *const *) key);
  g_autofree char *sql =
      mr_sqlite_format ("SELECT %s FROM \"main\".\"%w\" WHERE \"%w\" IS ?1 COLLATE BINARY LIMIT 1",
                        list, guard->resource, guard->name);
  g_autofree MrValue *values = g_new0 (MrValue, g_strv_length (key) + 1);
  g_autofree char *cells = NULL;
  sqlite3_stmt *statement = NULL;

  if (sqlite3_prepare_v2 (db, sql, -1, &statement, NULL) == SQLITE_OK
      && mr_sqlite_bind_raw (statement, 1, raw, SQLITE_TRANSIENT) == SQLITE_OK
      && sqlite3_step (statement) == SQLITE_ROW)
    {
      for (int i = 0; key[i] != NULL; i++)
        values[i] = mr_sqlite_value_get_raw (sqlite3_column_value (statement, i));
      /* A view has no rowid. */
      if (values[0].kind != MR_KIND_NULL || !g_str_equal (guard->key, "rowid"))
        cells = mr_sqlite_describe_cells ((const char *const *) key, values);
    }
  sqlite3_finalize (statement);
  return cells != NULL ? g_strdup_printf (_ ("the row with %s"), cells) : g_strdup (_ ("one row"));
}

gboolean
mr_sqlite_guard_fail_read (const MrSqliteGuard *guard, sqlite3 *db, const MrValue *raw,
                           GError **error)
{
  g_autofree char *shown = mr_value_describe (raw);
  g_autofree char *row = locate (guard, db, raw);
  g_autofree char *type = mr_type_to_string (guard->type);
  g_autofree char *connection = g_strndup (guard->datastore, strcspn (guard->datastore, "."));

  if (raw->kind == MR_KIND_NULL)
    return mr_fail (error, MR_ERROR_MISFIT,
                    _ ("Column “%s” of “%s” is required, but is NULL in %s. Correct the row, or "
                       "run `millrace reverse %s`."),
                    guard->name, guard->datastore, row, connection);
  return mr_fail (error, MR_ERROR_MISFIT,
                  _ ("Column “%s” of “%s” holds %s in %s, which does not fit type %s. Correct the "
                     "row, or run `millrace reverse %s` to widen the type."),
                  guard->name, guard->datastore, shown, row, type, connection);
}
